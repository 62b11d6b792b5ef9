//! One target, and how far its consumer has got through what we sent. Brokers give only counts,
//! so every figure here is a lower bound: a message is never taken for consumed on a guess.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::cleared::Cleared;
use super::{BLIND, STALE};
use crate::broker::Load;
use crate::journal::run::Seqs;
use crate::message::Text;
use crate::replay::limits::GuardLimits;
use crate::replay::request::Period;

pub struct Lane {
    target: Text,
    /// Before anything was sent.
    baseline: Load,
    latest: Load,
    seen_at: Instant,
    /// Handed to the broker, less those it refused.
    handed: u64,
    /// Confirmed and not yet judged, oldest first; `judged` came before them.
    watched: VecDeque<(u64, Instant)>,
    judged: u64,
    /// How many of ours a consumer has taken, and how many of those it seems to have finished.
    taken: u64,
    finished: u64,
    /// The pace follows `finished`. Verdicts wait for the part of it that `cleared` bears out.
    proven: u64,
    most_proven: u64,
    cleared: Cleared,
    /// The most messages seen in progress that cannot have been ours.
    others: u64,
    proven_over_time: VecDeque<(Instant, u64)>,
    /// How many messages of anyone's have left the target, which shows progress on a target that
    /// live traffic never lets run empty.
    drained: u64,
    /// Once `drained` reaches the second number, that many of ours (the first) have been taken.
    milestones: VecDeque<(u64, u64)>,
    handed_at_last_look: u64,
    progress_at: Instant,
}

impl Lane {
    pub fn new(target: Text, load: Load, now: Instant) -> Self {
        Self {
            target,
            baseline: load,
            latest: load,
            seen_at: now,
            handed: 0,
            watched: VecDeque::new(),
            judged: 0,
            taken: 0,
            finished: 0,
            proven: 0,
            most_proven: 0,
            cleared: Cleared::new(load.unfinished().map_or(0, |(count, _)| count)),
            others: load.in_progress.unwrap_or(0),
            proven_over_time: VecDeque::new(),
            drained: 0,
            milestones: VecDeque::new(),
            handed_at_last_look: 0,
            progress_at: now,
        }
    }

    pub fn waiting(&self) -> Option<u64> {
        self.latest.waiting
    }

    pub fn handed(&self) -> u64 {
        self.handed
    }

    pub fn unfinished(&self) -> u64 {
        self.handed.saturating_sub(self.finished)
    }

    pub fn is_judged(&self) -> bool {
        self.judged == self.handed
    }

    pub fn hand(&mut self) {
        self.handed += 1;
    }

    pub fn settle(&mut self, now: Instant, seq: u64, confirmed: bool) {
        if confirmed {
            self.watched.push_back((seq, now));
        } else {
            self.handed -= 1;
        }
    }

    /// Whether the broker shows that a consumer is done with a message.
    pub fn gives_verdicts(&self) -> bool {
        self.latest.unfinished().is_some()
    }

    /// How many of ours were confirmed at least `lag` before `asked`.
    fn landed(&self, asked: Instant, lag: Duration) -> u64 {
        self.judged + self.watched.partition_point(|(_, at)| *at + lag <= asked) as u64
    }

    pub fn observe(&mut self, asked: Instant, now: Instant, load: Load, lag: Duration) {
        let landed = self.landed(asked, lag);
        match (self.latest.waiting, load.waiting) {
            (Some(_), None) => return,
            (_, None) => self.taken = landed,
            (before, Some(waiting)) => self.count_taken(now, landed, before, waiting),
        }
        let in_progress = load.in_progress.unwrap_or(0);
        self.others = self.others.max(in_progress.saturating_sub(self.handed));
        // Live traffic comes and goes, so only what is well beyond it is laid at our door.
        let live = if self.others > 0 {
            self.others * 2 + 10
        } else {
            0
        };
        let busy = in_progress.saturating_sub(live);
        self.finished = self.taken.saturating_sub(busy);
        self.proven = match load.unfinished().filter(|_| load.in_progress.is_some()) {
            Some((unfinished, age)) => {
                let landed = self.landed(asked, lag + age);
                (self.cleared.observe(landed, self.handed, unfinished)).min(self.finished)
            }
            None => self.finished,
        };
        if self.proven > self.most_proven {
            (self.most_proven, self.progress_at) = (self.proven, now);
        }
        self.proven_over_time.push_back((now, self.proven));
        (self.latest, self.seen_at, self.handed_at_last_look) = (load, now, self.handed);
    }

    fn count_taken(&mut self, now: Instant, landed: u64, before: Option<u64>, waiting: u64) {
        let added = landed.saturating_sub(self.handed_at_last_look);
        let drained = before.map_or(0, |before| (before + added).saturating_sub(waiting));
        if drained > 0 && self.taken < landed {
            self.progress_at = now;
        }
        self.drained += drained;
        if landed
            > self
                .milestones
                .back()
                .map_or(self.taken, |milestone| milestone.0)
        {
            self.milestones.push_back((landed, self.drained + waiting));
        }
        self.taken = self.taken.max(landed.saturating_sub(waiting));
        while let Some(&(ours, needed)) = self.milestones.front()
            && (needed <= self.drained || ours <= self.taken)
        {
            self.taken = self.taken.max(ours);
            self.milestones.pop_front();
        }
    }

    /// Ends the watch of messages that were finished a whole watch ago. On a target that does not
    /// show that, the watch ends too, but with no verdict.
    pub fn judge(&mut self, now: Instant, watch: Duration, resolved: &mut Seqs) {
        while let Some(&(at, proven)) = self.proven_over_time.front()
            && at + watch <= now
        {
            self.proven_over_time.pop_front();
            while self.judged < proven.min(self.proven)
                && let Some((seq, _)) = self.watched.pop_front()
            {
                self.judged += 1;
                if self.gives_verdicts() {
                    resolved.push(seq);
                }
            }
        }
    }

    /// How long our message after the first `count` had been at the target when we last looked.
    fn age_after(&self, count: u64) -> Duration {
        let oldest = self.watched.get(count.saturating_sub(self.judged) as usize);
        oldest.map_or(Duration::ZERO, |(_, at)| {
            self.seen_at.saturating_duration_since(*at)
        })
    }

    pub fn is_behind(&self, now: Instant, tolerance: Duration) -> bool {
        self.age_after(self.finished) > tolerance || now - self.seen_at > STALE
    }

    pub fn is_stalled(&self, now: Instant, limits: &GuardLimits) -> bool {
        let age = (self.latest.unfinished()).map_or(Duration::ZERO, |(_, age)| age);
        self.age_after(self.proven).min(now - self.progress_at) > limits.patience() + age
    }

    pub fn is_blind(&self, now: Instant) -> bool {
        now - self.seen_at > BLIND
    }

    /// Our own sends fill at most half of the room that `--max-backlog` leaves, and wait for a
    /// consumer that is well behind.
    pub fn room(&self, now: Instant, limits: &GuardLimits) -> u64 {
        if now - self.seen_at > STALE || self.age_after(self.taken) > limits.tolerance * 2 {
            return 0;
        }
        let Some(standing) = self.baseline.waiting else {
            return u64::MAX;
        };
        let credit = (limits.max_backlog.saturating_sub(standing) / 2).max(1);
        credit.saturating_sub(self.unfinished())
    }

    pub fn check(&self, now: Instant, limits: &GuardLimits) -> Result<(), String> {
        let target = &self.target;
        let rounded =
            |time: Duration| Period(Duration::from_millis(time.as_millis() as u64 / 100 * 100));
        if self.is_blind(now) {
            return Err(format!(
                "lost sight of the backlog of {target} for {}",
                Period(BLIND)
            ));
        }
        if let Some(waiting) = self
            .latest
            .waiting
            .filter(|waiting| *waiting > limits.max_backlog)
        {
            return Err(format!(
                "the backlog of {target} is {waiting}, over --max-backlog {}",
                limits.max_backlog
            ));
        }
        let wait = self
            .age_after(self.taken)
            .saturating_sub(limits.counter_lag);
        if let Some(most) = limits.max_latency.filter(|most| wait > *most) {
            return Err(format!(
                "a message has waited {} in {target}, over --max-latency {}",
                rounded(wait),
                Period(most)
            ));
        }
        if self.is_stalled(now, limits) {
            return Err(format!(
                "the consumer of {target} has finished nothing for {}, with a backlog of {} from this \
                 replay; if it is only slow, raise --max-latency",
                Period(limits.patience()),
                self.handed.saturating_sub(self.proven),
            ));
        }
        Ok(())
    }
}
