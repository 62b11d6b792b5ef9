//! The pace and thresholds of a run, with every default settled.

use std::time::Duration;

use super::request::{Flags, Rate};
use crate::broker::QueueInfo;
use crate::journal::run::Action;
use crate::message::BrokerKind;

/// The most messages that are ever sent but not yet removed.
pub const MAX_WINDOW: usize = 10_000;
const DEFAULT_RATE: u32 = 50;
const SHORTEST_DEFAULT_WATCH: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub struct Limits {
    pub rate: Rate,
    /// `--batch`. Without it, the window follows the rate and the round trip.
    pub window: Option<usize>,
    pub widest_window: usize,
    pub flags: Vec<String>,
    pub guard: Option<GuardLimits>,
}

#[derive(Clone, Debug)]
pub struct GuardLimits {
    pub canary: usize,
    pub watch: Duration,
    pub max_failure_percent: f64,
    pub max_backlog: u64,
    pub max_latency: Option<Duration>,
    pub probe: Option<String>,
    /// How far behind the broker's counters may be.
    pub counter_lag: Duration,
    /// How long a message can seem to wait although its consumer keeps up.
    pub tolerance: Duration,
}

impl GuardLimits {
    /// How long a target may take nothing before the run stops.
    pub fn patience(&self) -> Duration {
        self.max_latency
            .unwrap_or_default()
            .max(self.watch * 3)
            .max(Duration::from_secs(15))
    }
}

/// What policy allows at most, and demands.
#[derive(Clone, Debug, Default)]
pub struct Ceilings {
    pub rate: Option<u32>,
    pub batch: Option<usize>,
    pub flags: Vec<String>,
}

pub struct Surroundings<'a> {
    pub broker: BrokerKind,
    pub queue: &'a QueueInfo,
    /// The longest that a failure takes to come back from any target, where known.
    pub retry_cycle: Option<Duration>,
}

impl Limits {
    /// Defaults give way to a ceiling. A flag above one is kept, for policy to refuse.
    pub fn settle(
        action: Action,
        flags: &Flags,
        ceilings: Ceilings,
        around: &Surroundings<'_>,
    ) -> Self {
        let replaying = action == Action::Replay;
        let default = if replaying {
            Rate::of(DEFAULT_RATE)
        } else {
            Rate::Max
        };
        let rate = flags.rate.unwrap_or(
            ceilings
                .rate
                .map_or(default, |most| default.min(Rate::of(most))),
        );
        let mut required = [ceilings.flags, flags.require_flag.clone()].concat();
        required.sort();
        required.dedup();
        Self {
            rate,
            window: flags.batch.map(|batch| batch.get().min(MAX_WINDOW)),
            widest_window: ceilings.batch.unwrap_or(MAX_WINDOW).clamp(1, MAX_WINDOW),
            flags: required,
            guard: (replaying && !flags.no_guard).then(|| guard(flags, rate, around)),
        }
    }

    /// The window at this rate, when sending and removing a message takes `round_trip`.
    pub fn window_at(&self, rate: Rate, round_trip: Duration) -> usize {
        let seconds = (round_trip.as_secs_f64() * 1.5).clamp(0.1, 3.0);
        let needed = rate.per_second().map_or(MAX_WINDOW, |rate| {
            (f64::from(rate) * seconds).ceil() as usize
        });
        self.window.unwrap_or(needed.min(self.widest_window))
    }
}

pub fn max_backlog(flags: &Flags, rate: Rate) -> u64 {
    let twenty_seconds = rate
        .per_second()
        .map_or(100_000, |rate| u64::from(rate) * 20);
    flags
        .max_backlog
        .unwrap_or(twenty_seconds.clamp(1000, 100_000))
}

fn guard(flags: &Flags, rate: Rate, around: &Surroundings<'_>) -> GuardLimits {
    let counter_lag = around.queue.counter_lag;
    let retries = around.retry_cycle.map_or(Duration::ZERO, |cycle| {
        Duration::from_secs((cycle + cycle / 4).as_secs() + 2)
    });
    // Kafka lag moves only when the consumer commits, by default every five seconds.
    let tolerance = Duration::from_secs(if around.broker == BrokerKind::Kafka {
        7
    } else {
        1
    });
    GuardLimits {
        canary: flags.canary.unwrap_or(5),
        watch: flags
            .watch
            .map_or(retries.max(SHORTEST_DEFAULT_WATCH) + counter_lag, |watch| {
                watch.0
            }),
        max_failure_percent: flags.max_failure_rate.unwrap_or(10.0),
        max_backlog: max_backlog(flags, rate),
        max_latency: flags.max_latency.map(|latency| latency.0),
        probe: flags.probe.clone(),
        counter_lag,
        tolerance: tolerance + counter_lag,
    }
}
