//! The guard: from what was sent and what the brokers show, it decides how fast to go, and when
//! to stop. It does no input or output; the engine feeds it.

mod cleared;
mod failures;
mod lane;
mod returns;

use std::time::Duration;

use tokio::time::Instant;

use self::failures::Failures;
use self::lane::Lane;
pub use self::returns::Returns;
use super::limits::GuardLimits;
use super::request::{Period, Rate};
use crate::broker::Load;
use crate::journal::run::Seqs;
use crate::message::Text;

/// Sending waits while a signal is older than this, and stops when it is older than `BLIND`.
const STALE: Duration = Duration::from_secs(3);
const BLIND: Duration = Duration::from_secs(15);
/// With `--rate max`, the ramp climbs to this before it lets go.
const TOP_OF_MAX: u32 = 4000;
/// A larger canary is paced and judged like the ramp, so that it is no way round the guard.
const HANDFUL: u64 = 10;
const BASELINE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Learning the dead-letter queue's own inflow, because returns will not be readable.
    Baseline,
    Canary,
    Ramp(Rate),
    LastWatch,
    Over,
}

pub struct Guard {
    limits: GuardLimits,
    ceiling: Rate,
    stage: Stage,
    since: Instant,
    canary: u64,
    lanes: Vec<Lane>,
    failures: Failures,
    arrivals_seen: Instant,
    /// When the latest look for them began. A watch is over only if a look has followed it.
    arrivals_asked: Instant,
    /// Recent arrivals are still to be read, and at least how many.
    pub unread: Option<u64>,
    /// If those are returns, the run must stop, so sending waits until they are read or counted.
    in_doubt_since: Option<Instant>,
    /// The targets' backlog when the rate last changed.
    backlog_then: u64,
    /// The last moment at which a consumer was behind.
    behind_at: Instant,
    /// Watched to the end, but a return of theirs could still be hidden behind the backlog.
    unconfirmed: Seqs,
    notes: Vec<String>,
}

impl Guard {
    /// `hidden_returns`: the dead-letter queue's tail cannot be read yet.
    pub fn new(
        limits: GuardLimits,
        ceiling: Rate,
        canary: usize,
        hidden_returns: bool,
        opened: Instant,
    ) -> Self {
        let now = Instant::now();
        let mut guard = Self {
            failures: Failures::new(opened, limits.counter_lag),
            limits,
            ceiling,
            stage: Stage::Baseline,
            since: now,
            canary: canary as u64,
            lanes: Vec::new(),
            arrivals_seen: now,
            arrivals_asked: now,
            unread: None,
            in_doubt_since: None,
            backlog_then: 0,
            behind_at: now,
            unconfirmed: Seqs::default(),
            notes: Vec::new(),
        };
        if !hidden_returns {
            guard.begin(now);
        }
        guard
    }

    /// Lanes are numbered in the order they are added.
    pub fn add_lane(&mut self, target: Text, load: Load) {
        self.lanes.push(Lane::new(target, load, Instant::now()));
    }

    pub fn stage(&self) -> Stage {
        self.stage
    }

    pub fn rate(&self) -> Rate {
        match self.stage {
            Stage::Ramp(rate) => rate,
            Stage::Canary if self.canary > HANDFUL => first_rate(self.ceiling),
            _ => self.ceiling,
        }
    }

    pub fn backlog(&self) -> Option<u64> {
        self.lanes
            .iter()
            .filter_map(Lane::waiting)
            .reduce(|a, b| a + b)
    }

    /// How many more may be handed to this lane now.
    pub fn room(&self, lane: usize) -> u64 {
        let now = Instant::now();
        let allowed = match self.stage {
            _ if self.in_doubt_since.is_some() || now - self.arrivals_seen > STALE => 0,
            Stage::Canary => self.canary.saturating_sub(self.handed()),
            Stage::Ramp(_) => u64::MAX,
            _ => 0,
        };
        allowed.min(self.lanes[lane].room(now, &self.limits))
    }

    pub fn hand(&mut self, lane: usize) {
        self.lanes[lane].hand();
    }

    /// The broker's answer for a message that was handed over.
    pub fn settle(&mut self, lane: usize, seq: u64, confirmed: bool) {
        let now = Instant::now();
        self.lanes[lane].settle(now, seq, confirmed);
        if confirmed {
            self.failures.sent(now);
        }
    }

    pub fn observe_load(&mut self, lane: usize, asked: Instant, load: Load) {
        self.lanes[lane].observe(asked, Instant::now(), load, self.limits.counter_lag);
    }

    /// `ours` of the `read` new arrivals were sent by this session.
    pub fn observe_arrivals(&mut self, asked: Instant, read: u64, ours: u64, unseen: u64) {
        (self.arrivals_asked, self.arrivals_seen) = (asked, Instant::now());
        self.failures
            .arrivals(self.arrivals_seen, read, ours, unseen);
    }

    /// Nothing more will be sent, and every send is settled.
    pub fn sending_is_over(&mut self) {
        if self.stage != Stage::Canary {
            return self.enter(Stage::LastWatch, Instant::now());
        }
        self.canary = self.canary.min(self.handed());
    }

    /// Moves the run on, or says why it must stop.
    pub fn tick(&mut self) -> Result<(), String> {
        let now = Instant::now();
        if now - self.arrivals_seen > BLIND {
            return Err(format!(
                "lost sight of the dead-letter queue for {}",
                Period(BLIND)
            ));
        }
        for lane in &mut self.lanes {
            lane.judge(
                self.arrivals_asked,
                self.limits.watch,
                &mut self.unconfirmed,
            );
        }
        let at_least = if self.stage == Stage::Canary {
            self.canary.min(HANDFUL)
        } else {
            0
        };
        let most = self.limits.max_failure_percent;
        let doubtful = (self.unread)
            .filter(|unread| self.failures.check(now, at_least, most, *unread).is_err());
        self.in_doubt_since = doubtful.map(|_| self.in_doubt_since.unwrap_or(now));
        if let (Some(unread), Some(since)) = (doubtful, self.in_doubt_since)
            && now - since > BLIND
        {
            return Err(format!(
                "{unread} new dead letters, which may be returns, could not be read for {}",
                Period(BLIND)
            ));
        }
        self.failures
            .check(now, at_least, most, 0)
            .map_err(|why| match self.stage {
                Stage::Canary => format!("the canary failed: {why}"),
                _ => why,
            })?;
        if self.stage != Stage::LastWatch {
            self.lanes
                .iter()
                .try_for_each(|lane| lane.check(now, &self.limits))?;
        }
        match self.stage {
            Stage::Baseline if now - self.since >= BASELINE + self.limits.counter_lag => {
                self.begin(now)
            }
            // A verdict waits a little for arrivals that are about to be read.
            Stage::Canary | Stage::LastWatch
                if self.unread.is_some() && now - self.since < self.limits.watch + BLIND => {}
            Stage::Canary
                if self.handed() >= self.canary && self.lanes.iter().all(Lane::is_judged) =>
            {
                let verdict = match self.lanes.iter().all(Lane::gives_verdicts) {
                    true => "passed",
                    false => "did not come back, but is unverified",
                };
                self.notes
                    .push(format!("the canary of {} {verdict}", self.handed()));
                self.enter(Stage::Ramp(first_rate(self.ceiling)), now);
            }
            Stage::Ramp(rate) => self.steer(rate, now),

            Stage::LastWatch
                if self.lanes.iter().all(|lane| {
                    lane.is_judged() || lane.is_stalled(now, &self.limits) || lane.is_blind(now)
                }) =>
            {
                self.stage = Stage::Over;
            }
            _ => {}
        }
        Ok(())
    }

    /// Messages that a consumer took, and that did not come back within the watch.
    pub fn take_resolved(&mut self) -> Seqs {
        if self.unread.is_some() || self.failures.some_are_unseen() {
            Seqs::default()
        } else {
            std::mem::take(&mut self.unconfirmed)
        }
    }

    /// Lines for the timeline.
    pub fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }

    fn handed(&self) -> u64 {
        self.lanes.iter().map(Lane::handed).sum()
    }

    fn unfinished(&self) -> u64 {
        self.lanes.iter().map(Lane::unfinished).sum()
    }

    fn begin(&mut self, now: Instant) {
        self.failures.end_baseline(now);
        self.enter(
            if self.canary > 0 {
                Stage::Canary
            } else {
                Stage::Ramp(first_rate(self.ceiling))
            },
            now,
        );
    }

    fn enter(&mut self, stage: Stage, now: Instant) {
        if matches!(self.stage, Stage::LastWatch | Stage::Over) {
            return;
        }
        match (self.stage, stage) {
            (Stage::Ramp(old), Stage::Ramp(new)) if new < old => {
                self.notes.push(format!(
                    "eased off to {new} a second: the backlog was growing"
                ));
            }
            (_, Stage::Ramp(Rate::Max)) => self.notes.push("sending at full speed".to_owned()),
            (_, Stage::Ramp(rate)) => self.notes.push(format!("sending {rate} a second")),
            _ => {}
        }
        (self.stage, self.since, self.backlog_then) = (stage, now, self.unfinished());
    }

    fn steer(&mut self, rate: Rate, now: Instant) {
        let tolerance = self.limits.tolerance;
        if self.lanes.iter().any(|lane| lane.is_behind(now, tolerance)) {
            self.behind_at = now;
            let slower = Rate::of(rate.per_second().map_or(TOP_OF_MAX, |rate| rate / 2));
            if slower < rate
                && now - self.since >= tolerance
                && self.unfinished() > self.backlog_then
            {
                self.enter(Stage::Ramp(slower), now);
            }
        } else if rate < self.ceiling && now - self.since.max(self.behind_at) >= self.limits.watch {
            self.enter(Stage::Ramp(next_rate(rate, self.ceiling)), now);
        }
    }
}

fn first_rate(ceiling: Rate) -> Rate {
    Rate::of(ceiling.per_second().unwrap_or(TOP_OF_MAX).div_ceil(8))
}

fn next_rate(rate: Rate, ceiling: Rate) -> Rate {
    match rate.per_second() {
        Some(rate) if ceiling != Rate::Max || rate < TOP_OF_MAX => {
            Rate::of(rate.saturating_mul(2)).min(ceiling)
        }
        _ => Rate::Max,
    }
}

/// How long `count` messages take if the consumer keeps up; `None` where no rate bounds it.
pub fn expected_duration(
    count: u64,
    ceiling: Rate,
    guard: Option<&GuardLimits>,
) -> Option<Duration> {
    let top = f64::from(ceiling.per_second()?);
    let Some(guard) = guard.filter(|_| count > 0) else {
        return Some(Duration::from_secs_f64(count as f64 / top));
    };
    let watch = guard.watch.as_secs_f64();
    let mut left = count.saturating_sub(guard.canary as u64) as f64;
    let mut seconds = watch * f64::from(u8::from(guard.canary > 0) + u8::from(left > 0.0));
    let mut rate = first_rate(ceiling);
    while left > 0.0 {
        let per_second = f64::from(rate.per_second()?);
        let sent = if rate < ceiling {
            left.min(per_second * watch)
        } else {
            left
        };
        (seconds, left, rate) = (
            seconds + sent / per_second,
            left - sent,
            next_rate(rate, ceiling),
        );
    }
    Duration::try_from_secs_f64(seconds).ok()
}

#[cfg(test)]
mod tests;
