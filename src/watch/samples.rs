//! What earlier checks saw, from which inflow and the time spent above a depth are worked out.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::figures::Figure;
use crate::broker::survey::QueueFacts;
use crate::error::{Doing, Error, Result};
use crate::journal::{open_private, unwritable, write_private};

const VERSION: u32 = 1;
const MOST_SAMPLES: usize = 48;
const MINUTE_MS: i64 = 60_000;
const INFLOW_WINDOW_MS: i64 = 5 * MINUTE_MS;
/// A queue that no check has seen for this long is forgotten.
const FORGET_AFTER_MS: i64 = 31 * 24 * 60 * MINUTE_MS;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Sample {
    at_ms: i64,
    depth: u64,
    /// The least depth seen since the sample before, which thinning would otherwise lose.
    low: u64,
    arrived: Option<u64>,
}

/// One queue's samples, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series(Vec<Sample>);

/// How long every check has seen the depth above a limit.
#[derive(Debug, PartialEq)]
pub struct Held {
    pub seconds: f64,
    /// False if the samples do not reach back to when it rose.
    pub saw_it_rise: bool,
}

impl Series {
    pub fn add(&mut self, at: Timestamp, depth: u64, arrived: Option<u64>) {
        let at_ms = at.as_millisecond();
        // After the clock is set back, later samples would give negative spans.
        self.0.retain(|sample| sample.at_ms < at_ms);
        self.0.push(Sample {
            at_ms,
            depth,
            low: depth,
            arrived,
        });
        // Drop the sample that leaves the smallest hole for its age, so recent ones stay dense.
        let hole = |index: usize| {
            let span = self.0[index + 1].at_ms - self.0[index - 1].at_ms;
            span as f64 / (at_ms - self.0[index].at_ms) as f64
        };
        if self.0.len() > MOST_SAMPLES
            && let Some(index) = (1..self.0.len() - 1).min_by(|&a, &b| hole(a).total_cmp(&hole(b)))
        {
            let dropped = self.0.remove(index);
            self.0[index].low = self.0[index].low.min(dropped.low);
        }
    }

    pub fn held_above(&self, limit: u64) -> Held {
        let dip = self.0.iter().rposition(|sample| sample.low <= limit);
        let since = self.0[dip.unwrap_or(0)..]
            .iter()
            .find(|sample| sample.depth > limit);
        let span_ms = since
            .zip(self.0.last())
            .map_or(0, |(since, last)| last.at_ms - since.at_ms);
        Held {
            seconds: (span_ms / 1000) as f64,
            saw_it_rise: dip.is_some(),
        }
    }

    /// Arrivals a minute, over the last five minutes or since the check before.
    pub fn inflow(&self) -> Figure {
        let [first, .., last] = self.0[..] else {
            return Figure::Unknown("it takes two checks to measure".into());
        };
        let start = self
            .0
            .iter()
            .rposition(|sample| last.at_ms - sample.at_ms >= INFLOW_WINDOW_MS);
        let began_ms = start.map_or(first.at_ms, |start| self.0[start].at_ms);
        let (mut counted, mut grown, mut hidden) = (0, 0, false);
        for pair in self.0[start.unwrap_or(0)..].windows(2) {
            let rise = pair[0]
                .arrived
                .zip(pair[1].arrived)
                .and_then(|(from, to)| to.checked_sub(from));
            counted += rise.unwrap_or(0);
            grown += pair[1].depth.saturating_sub(pair[0].depth);
            hidden |= rise.is_none() && pair[1].depth < pair[0].depth;
        }
        // Scaling a few seconds up to a minute would turn one message into a flood.
        let minutes = (last.at_ms - began_ms).max(MINUTE_MS) as f64 / MINUTE_MS as f64;
        let inflow = Figure::Is(counted.max(grown) as f64 / minutes);
        if hidden {
            inflow.at_best("the queue is being drained, which hides arrivals here")
        } else {
            inflow
        }
    }
}

/// The samples of one broker, by queue address.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    version: u32,
    queues: BTreeMap<String, Series>,
}

impl Samples {
    /// Adds a sample of each queue whose depth is known to the broker's file in `dir`.
    pub fn record<'a>(
        dir: &Path,
        broker: &str,
        queues: impl Iterator<Item = &'a QueueFacts>,
    ) -> Result<Self> {
        let path = dir.join(format!(
            "samples-{}.json",
            &blake3::hash(broker.as_bytes()).to_hex()[..16]
        ));
        let lock_path = dir.join("samples.lock");
        let lock = open_private(&lock_path)?;
        lock.lock().map_err(|cause| unwritable(lock_path, &cause))?;
        let mut samples = match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Self::default(),
            read => Self::parse(
                &read.doing(|| format!("cannot read {}", path.display()))?,
                &path,
            )?,
        };
        // Read under the lock, so that checks running at once write in order of time.
        let now = Timestamp::now();
        for facts in queues {
            if let Some(depth) = facts.depth {
                samples
                    .queues
                    .entry(facts.address.clone())
                    .or_default()
                    .add(now, depth, facts.arrived);
            }
        }
        let is_recent = |sample: &Sample| now.as_millisecond() - sample.at_ms < FORGET_AFTER_MS;
        samples
            .queues
            .retain(|_, series| series.0.last().is_some_and(is_recent));
        samples.version = VERSION;
        write_private(
            &path,
            &serde_json::to_vec(&samples).doing(|| "encoding the samples")?,
        )?;
        Ok(samples)
    }

    pub fn series(&self, address: &str) -> Option<&Series> {
        self.queues.get(address)
    }

    fn parse(json: &[u8], path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let damaged = || format!("{} is damaged; delete it to start afresh", path.display());
        if serde_json::from_slice::<Head>(json).doing(damaged)?.version > VERSION {
            return Err(
                Error::failed(format!("{} is from a newer dlq", path.display()))
                    .hint("upgrade dlq"),
            );
        }
        serde_json::from_slice(json).doing(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From (second, depth, arrived).
    fn series(samples: impl IntoIterator<Item = (i64, u64, Option<u64>)>) -> Series {
        let mut series = Series::default();
        for (second, depth, arrived) in samples {
            series.add(Timestamp::from_second(second).unwrap(), depth, arrived);
        }
        series
    }

    #[test]
    fn a_counter_shows_inflow_while_the_queue_drains() {
        let drained = series([(0, 900, Some(1000)), (120, 10, Some(1060))]);
        assert_eq!(drained.inflow(), Figure::Is(30.0));
    }

    #[test]
    fn inflow_is_not_zero_where_it_cannot_be_seen() {
        assert!(matches!(
            series([(0, 5, None)]).inflow(),
            Figure::Unknown(_)
        ));
        for (before, after) in [(None, None), (Some(900), Some(10))] {
            let drained = series([(0, 900, before), (120, 10, after)]);
            assert!(matches!(drained.inflow(), Figure::AtBest(..)));
        }
    }

    #[test]
    fn inflow_forgets_an_old_burst_and_does_not_magnify_a_short_span() {
        let calm = series([(0, 0, None), (60, 500, None), (400, 500, None)]);
        assert_eq!(calm.inflow(), Figure::Is(0.0));
        assert_eq!(
            series([(0, 0, None), (1, 2, None)]).inflow(),
            Figure::Is(2.0)
        );
    }

    #[test]
    fn thinning_bounds_the_samples_and_never_forgets_a_dip() {
        let day = series(
            (0..1440).map(|minute| (minute * 60, if minute == 700 { 0 } else { 200 }, None)),
        );
        assert_eq!(day.0.len(), MOST_SAMPLES);
        let held = day.held_above(100);
        assert!(
            held.saw_it_rise && (500.0 * 60.0..=738.0 * 60.0).contains(&held.seconds),
            "{held:?}"
        );
    }

    #[test]
    fn the_first_stored_format_opens_and_a_newer_one_is_refused() {
        let path = Path::new("samples.json");
        let samples = Samples::parse(
            include_bytes!("../../tests/fixtures/v1/check-samples.json"),
            path,
        )
        .unwrap();
        let series = samples.series("orders.dlq").unwrap();
        assert_eq!(series.inflow(), Figure::Is(6.0));
        assert_eq!(
            series.held_above(100),
            Held {
                seconds: 600.0,
                saw_it_rise: true
            }
        );
        let newer = Samples::parse(br#"{"version": 2, "queues": []}"#, path).unwrap_err();
        assert!(newer.message.contains("newer"));
    }
}
