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

    /// `at_least` is the size of a canary that may not all be out yet.
    pub fn check(&mut self, now: Instant, at_least: u64, max_percent: f64) -> Result<(), String> {
        let (Some(&last), Some(&first), Some(inflow)) =
            (self.last_sends.back(), self.last_sends.front(), self.inflow)
        else {
            return Ok(());
        };
        let start = |span: Duration| {
            last.checked_sub(span)
                .map_or(self.opened, |start| start.min(first))
        };
        // Counters that lag move in steps, so their growth is judged over a longer span.
        let (short, long) = (start(RECENT), start(RECENT + self.lag * 2));
        while self.earlier.get(1).is_some_and(|totals| totals.at < long) {
            self.earlier.pop_front();
        }
        let before_short = self
            .earlier
            .partition_point(|totals| totals.at < short)
            .saturating_sub(1);
        for (index, with_growth) in [(before_short, false), (0, true)] {
            let then = self.earlier[index];
            let arrived = self.now.arrivals().saturating_sub(then.arrivals());
            let expected = inflow * (now - then.at).as_secs_f64();
            let usual = (expected * 1.25 + 3.0 * expected.sqrt()).ceil() as u64;
            // A return that was counted while it was unseen is not new when it is read at last.
            let came_back = (self.now.ours - then.ours).min(arrived);
            let grown = self
                .now
                .unseen
                .saturating_sub(then.unseen)
                .min(arrived.saturating_sub(usual + came_back));
            let unexplained = if with_growth { grown } else { 0 };
            let sent = (self.now.sent - then.sent).max(at_least).max(1);
            let percent = ((came_back + unexplained) as f64 * 100.0 / sent as f64).min(100.0);
            if percent > max_percent {
                let seen = match unexplained {
                    0 => format!("{} of the last {sent} sent came back", came_back.min(sent)),
                    _ => format!(
                        "the dead-letter queue grew by {} more than its usual inflow while the last {sent} were sent",
                        came_back + unexplained
                    ),
                };
                return Err(format!(
                    "{seen}, a failure rate of {percent:.0}%, over --max-failure-rate {max_percent}"
                ));
            }
        }
        Ok(())
    }
}
