//! The share of recent messages that died again. Returns that can be read are counted; for those
//! behind a deep backlog, growth beyond the queue's own inflow stands in.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// "Recent" is this long, and at least this many messages. At the default threshold, a consumer
/// that breaks outright crosses it in half a second.
const RECENT: Duration = Duration::from_secs(5);
const FEWEST: usize = 30;

/// Running totals at one look at the dead-letter queue.
#[derive(Clone, Copy)]
struct Totals {
    at: Instant,
    sent: u64,
    read: u64,
    ours: u64,
    unseen: u64,
}

impl Totals {
    fn arrivals(&self) -> u64 {
        self.read + self.unseen
    }
}

pub struct Failures {
    lag: Duration,
    now: Totals,
    earlier: VecDeque<Totals>,
    last_sends: VecDeque<Instant>,
    opened: Instant,
    /// Arrivals a second that are not ours. `None` until it has been measured.
    inflow: Option<f64>,
}

impl Failures {
    pub fn new(opened: Instant, lag: Duration) -> Self {
        let now = Totals {
            at: opened,
            sent: 0,
            read: 0,
            ours: 0,
            unseen: 0,
        };
        Self {
            lag,
            now,
            earlier: VecDeque::new(),
            last_sends: VecDeque::new(),
            opened,
            inflow: None,
        }
    }

    pub fn end_baseline(&mut self, now: Instant) {
        let seconds = (now - self.opened)
            .saturating_sub(self.lag)
            .as_secs_f64()
            .max(1.0);
        self.inflow = Some(self.now.arrivals() as f64 / seconds);
        self.earlier = [Totals {
            at: now,
            ..self.now
        }]
        .into();
    }

    pub fn sent(&mut self, now: Instant) {
        self.now.sent += 1;
        if self.last_sends.len() == FEWEST {
            self.last_sends.pop_front();
        }
        self.last_sends.push_back(now);
    }

    pub fn arrivals(&mut self, at: Instant, read: u64, ours: u64, unseen: u64) {
        self.now = Totals {
            at,
            read: self.now.read + read,
            ours: self.now.ours + ours,
            unseen,
            ..self.now
        };
        self.earlier.push_back(self.now);
    }

    pub fn some_are_unseen(&self) -> bool {
        self.now.unseen > 0
    }

    /// `at_least` is the size of a canary that may not all be out yet. `suspected` further arrivals
    /// are judged as if they were unseen.
    pub fn check(
        &mut self,
        now: Instant,
        at_least: u64,
        max_percent: f64,
        suspected: u64,
    ) -> Result<(), String> {
        let (Some(&last), Some(&first), Some(inflow)) =
            (self.last_sends.back(), self.last_sends.front(), self.inflow)
        else {
            return Ok(());
        };
        // Counters that lag move in steps, so their growth is judged over a longer span.
        let [short, long] = [RECENT, RECENT + self.lag * 2].map(|span| span.max(last - first));
        while self
            .earlier
            .get(1)
            .is_some_and(|totals| totals.at + long < last)
        {
            self.earlier.pop_front();
        }
        for (span, with_growth) in [(short, false), (long, true)] {
            // Failures come back late, so the latest returns are set against as long a span of
            // the latest sends, even when sending has paused.
            let sent = self.now.sent - self.totals_before(last, span).sent;
            let then = self.totals_before(now, span);
            let arrived = (self.now.arrivals() + suspected).saturating_sub(then.arrivals());
            let expected = inflow * (now - then.at).as_secs_f64();
            let usual = (expected * 1.25 + 3.0 * expected.sqrt()).ceil() as u64;
            // A return that was counted while it was unseen is not new when it is read at last.
            let came_back = (self.now.ours - then.ours).min(arrived);
            let grown = (self.now.unseen + suspected)
                .saturating_sub(then.unseen)
                .min(arrived.saturating_sub(usual + came_back));
            judge(
                came_back,
                if with_growth { grown } else { 0 },
                sent.max(at_least),
                max_percent,
            )?;
        }
        // Returns that trickle in from a slow consumer never fill one span.
        judge(self.now.ours, 0, self.now.sent.max(at_least), max_percent)
    }

    fn totals_before(&self, end: Instant, span: Duration) -> Totals {
        let later = self
            .earlier
            .partition_point(|totals| totals.at + span < end);
        self.earlier[later.saturating_sub(1)]
    }
}

fn judge(came_back: u64, unexplained: u64, sent: u64, max_percent: f64) -> Result<(), String> {
    let (failed, sent) = (came_back + unexplained, sent.max(1));
    let percent = (failed as f64 * 100.0 / sent as f64).min(100.0);
    if percent <= max_percent {
        return Ok(());
    }
    let seen = match unexplained {
        0 => format!("{} of the last {sent} sent came back", came_back.min(sent)),
        _ => format!(
            "the dead-letter queue grew by {failed} more than its usual inflow while the last {sent} were sent"
        ),
    };
    Err(format!(
        "{seen}, a failure rate of {percent:.0}%, over --max-failure-rate {max_percent}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends 1,000 at 50 a second. From `broken_from`, every `nth` comes back `delay` sends later.
    fn first_stop(broken_from: u64, nth: u64, delay: u64) -> Option<u64> {
        let start = Instant::now();
        let mut failures = Failures::new(start, Duration::ZERO);
        failures.end_baseline(start);
        (0..1000 + delay).find(|&step| {
            let now = start + Duration::from_millis(20 * step);
            if step < 1000 {
                failures.sent(now);
            }
            let failed = step
                .checked_sub(delay)
                .is_some_and(|sent| sent >= broken_from && sent % nth == nth - 1);
            failures.arrivals(now, failed.into(), failed.into(), 0);
            failures.check(now, 0, 10.0, 0).is_err()
        })
    }

    #[test]
    fn unread_arrivals_cast_doubt_only_if_they_would_cross_the_threshold() {
        let now = Instant::now();
        let mut failures = Failures::new(now, Duration::ZERO);
        failures.end_baseline(now);
        (0..1000).for_each(|_| failures.sent(now));
        failures.arrivals(now + Duration::from_millis(1), 0, 0, 60);
        let mut doubts = |unread| failures.check(now, 0, 10.0, unread).is_err();
        assert_eq!([0, 40, 41].map(&mut doubts), [false, false, true]);
    }

    #[test]
    fn few_failures_that_come_back_late_are_no_stop() {
        assert_eq!(first_stop(0, 25, 1000), None);
    }

    #[test]
    fn a_consumer_that_breaks_halfway_is_noticed_within_a_second() {
        assert!(first_stop(500, 1, 0).is_some_and(|step| (500..550).contains(&step)));
    }
}
