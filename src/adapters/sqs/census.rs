//! What a scan has seen, set against the queue's counters. An empty receive does not prove an
//! empty queue and the counters are approximate, so neither is believed alone.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

use super::holds::{Tally, hold_time};
use super::queue::Counters;

/// Three empty polls of two seconds.
const LONG_QUIET: Duration = Duration::from_millis(5_900);
/// One empty poll, which is enough where exact counters agree with it.
const SHORT_QUIET: Duration = Duration::from_millis(900);
/// How much longer to poll for messages that the counters show.
const SEARCH: Duration = Duration::from_secs(20);
/// An arrival that can be read has been by then.
const TIME_TO_READ: Duration = Duration::from_secs(1);
/// On a busy FIFO queue it can take longer, until a poll has come back short.
const MOST_TIME_TO_READ: Duration = Duration::from_secs(10);
/// An arrival that is unread for longer may be a return that belies a verdict.
const MOMENT: Duration = Duration::from_millis(150);
/// With readings further apart, an arrival that is new to the counters may not be recent.
const GAP: Duration = Duration::from_millis(700);

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    Partial(String),
    /// Until something is removed.
    Blocked(String),
}

#[derive(Default)]
pub struct Census {
    pub fifo: bool,
    pub leased: bool,
    pub resuming: bool,
    pub lag: Duration,
    pub at_start: Counters,
    /// Messages seen that were sent before this scan began.
    pub earlier: u64,
    /// Messages seen that were sent since.
    pub later: u64,
    /// Messages given to the reader.
    pub letters: u64,
    /// How long polls have gone on without progress.
    pub quiet: Duration,
    pub growth: Growth,
}

#[derive(Default)]
pub struct Growth {
    removed: History,
    /// Read or not.
    arrived: History,
    just_arrived: History,
    /// At the last reading, some arrivals had not been read; this many of them may yet be.
    pub unread: Option<u64>,
    /// When all that could be received had been, or no more was wanted.
    pub drained_at: Option<Instant>,
    /// The most that lagging counters showed while they still told of the time before the run.
    baseline: u64,
}

/// A count at each recent reading of the counters.
#[derive(Default)]
struct History(VecDeque<(Instant, u64)>);

impl History {
    /// Adds a count, and gives the latest that is at least `age` old.
    fn delay(&mut self, now: Instant, count: u64, age: Duration) -> Option<u64> {
        self.0.push_back((now, count));
        let is_old = |(at, _): &(Instant, u64)| *at + age <= now;
        while self.0.get(1).is_some_and(is_old) {
            self.0.pop_front();
        }
        self.0.front().filter(|one| is_old(one)).map(|one| one.1)
    }
}

impl Census {
    /// How many of the messages counted at the start have not been seen.
    pub fn missing(&self) -> u64 {
        self.at_start.total().saturating_sub(self.earlier)
    }

    pub fn poll_wait(&self) -> Duration {
        Duration::from_secs(if self.lag.is_zero() { 1 } else { 2 })
    }

    pub fn is_quiet(&self) -> bool {
        let exact = self.lag.is_zero();
        self.quiet >= if exact { SHORT_QUIET } else { LONG_QUIET }
    }

    /// Judges a quiet scan; `None` means keep polling. `steady` says that nothing was being
    /// removed while the counters were read.
    pub fn ending(&self, now: Counters, tally: Tally, steady: bool) -> Option<Ending> {
        let (exact, depth) = (self.lag.is_zero(), self.at_start.total());
        let hidden = now.hidden_beyond(tally.held.saturating_sub(tally.removing));
        let holds_letters = self.letters > tally.removed;
        let behind_heads = self.fifo && holds_letters;
        // Counters that missed some of what was seen may also miss what stands behind it.
        let uncounted = behind_heads && !exact && self.earlier > depth;
        if now.visible + hidden == 0 && !uncounted {
            return Some(Ending::Complete);
        }
        // Exact counters can tell that a message hidden at the start is hidden still.
        let all_seen = self.missing() == 0 && (!exact || self.at_start.hidden_beyond(0) == 0);
        // Whatever stands behind a later arrival in its group is later still.
        let only_later = self.fifo && !holds_letters && tally.held > 0 && hidden == 0;
        if (all_seen || only_later) && !uncounted {
            let sure = self.quiet >= LONG_QUIET || all_seen && behind_heads;
            return sure.then_some(Ending::Complete);
        }
        let waited = self.quiet >= self.patience(now);
        if !steady {
            None
        } else if behind_heads && (now.visible > 0 || !exact) {
            (hidden == 0 || !exact || !self.leased || waited).then(|| {
                Ending::Blocked(
                    "a FIFO queue shows only the head of each message group, at most 10 \
                     messages, until those are replayed, discarded or quarantined"
                        .to_owned(),
                )
            })
        } else if !waited {
            None
        } else if hidden > 0 {
            Some(Ending::Partial(format!(
                "about {hidden} are in flight with another reader, or delayed; \
                 try again when they are visible"
            )))
        } else {
            let why = format!(
                "SQS counts about {} more but does not deliver them; try again shortly",
                now.visible
            );
            // At its cap on messages in flight, SQS just answers with nothing.
            Some(if self.leased && holds_letters {
                Ending::Blocked(why)
            } else {
                Ending::Partial(why)
            })
        }
    }

    fn patience(&self, now: Counters) -> Duration {
        if self.resuming {
            hold_time(self.at_start.in_flight) + SEARCH + self.lag
        } else if self.leased {
            SEARCH + self.lag
        } else if self.lag.is_zero() && (now.visible == 0 || self.fifo && now.in_flight > 0) {
            // A look does not wait for another reader.
            SHORT_QUIET
        } else {
            LONG_QUIET + SEARCH
        }
    }

    /// At least how many arrivals the counters show that cannot be read. `removed` is the count
    /// from before they were `asked` for: a removal that they may not show yet is no arrival.
    pub fn unseen(&mut self, now: Counters, asked: Instant, removed: u64) -> u64 {
        let growth = &mut self.growth;
        let Some(removed) = growth.removed.delay(asked, removed, self.lag) else {
            growth.baseline = now.total().max(growth.baseline);
            return 0;
        };
        let backlog = self.at_start.total().max(self.earlier).max(growth.baseline);
        let arrived = (now.total() + removed).saturating_sub(backlog);
        let follows_gap = (growth.just_arrived.0.back()).is_some_and(|(at, _)| asked - *at > GAP);
        let recent = growth.just_arrived.delay(asked, arrived, MOMENT);
        let recent = if follows_gap { Some(arrived) } else { recent };
        let unread = recent.unwrap_or(0).min(arrived).saturating_sub(self.later);
        let busy = growth.drained_at.filter(|_| self.fifo).map(|at| asked - at);
        let time = busy
            .unwrap_or_default()
            .clamp(TIME_TO_READ, MOST_TIME_TO_READ);
        let long_here = growth.arrived.delay(asked, arrived, time);
        let long_here = long_here.unwrap_or(0).min(arrived);
        let unseen = long_here.saturating_sub(self.later).min(now.visible);
        growth.unread = (unread > 0).then(|| unread.saturating_sub(unseen));
        unseen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn counters(visible: u64, in_flight: u64) -> Counters {
        Counters {
            visible,
            in_flight,
            delayed: 0,
        }
    }

    /// A scan on AWS that holds all it has seen, while the counters still show the start.
    fn lagging(fifo: bool, at_start: Counters, seen: u64, quiet: u64) -> Option<Ending> {
        let census = Census {
            fifo,
            lag: MINUTE,
            at_start,
            earlier: seen,
            letters: seen,
            quiet: Duration::from_secs(quiet),
            ..Census::default()
        };
        let tally = Tally {
            held: seen,
            ..Tally::default()
        };
        census.ending(at_start, tally, true)
    }

    #[test]
    fn lagging_counters_never_make_a_short_scan_complete() {
        let ending = lagging(false, counters(50, 0), 50, 6);
        assert_eq!(ending, Some(Ending::Complete));
        assert_eq!(lagging(false, counters(50, 0), 40, 6), None);
        let ending = lagging(false, counters(40, 10), 40, 26);
        assert!(matches!(ending, Some(Ending::Partial(_))));
        for counted in [0, 30] {
            let ending = lagging(true, counters(counted, 0), 10, 6);
            assert!(matches!(ending, Some(Ending::Blocked(_))));
        }
    }

    #[test]
    fn an_arrival_is_unseen_only_if_it_stays_unread() {
        let mut census = Census {
            at_start: counters(100, 0),
            ..Census::default()
        };
        let start = Instant::now();
        assert_eq!(census.unseen(counters(110, 0), start, 0), 0);
        census.later = 7;
        assert_eq!(census.unseen(counters(108, 7), start + TIME_TO_READ, 0), 3);
    }

    #[test]
    fn an_arrival_first_counted_after_a_slow_reading_is_not_taken_for_recent() {
        for (wait, unread) in [(MOMENT, None), (GAP * 2, Some(5))] {
            let mut census = Census {
                at_start: counters(100, 0),
                ..Census::default()
            };
            let start = Instant::now();
            census.unseen(counters(100, 0), start, 0);
            census.unseen(counters(105, 0), start + wait, 0);
            assert_eq!(census.growth.unread, unread);
        }
    }

    #[test]
    fn only_real_arrivals_are_unseen_however_late_the_counters_are() {
        for (late, arriving) in [(0, 0), (30, 0), (60, 0), (0, 40), (60, 40)] {
            let mut census = Census {
                lag: MINUTE,
                // The queue was still filling, and 500 were not counted yet.
                at_start: counters(19_500, 0),
                ..Census::default()
            };
            let start = Instant::now();
            let mut unseen = 0;
            for second in 0..300_u64 {
                let then = second.saturating_sub(late);
                let uncounted = if second < late / 2 { 500 } else { 0 };
                let shown = counters(20_000 - uncounted - 50 * then + arriving * then, 0);
                unseen = census.unseen(shown, start + Duration::from_secs(second), 50 * second);
                assert!(unseen <= arriving * second);
            }
            assert_eq!(unseen > 0, arriving > 0);
        }
    }
}
