//! How much a scan fetches ahead. librdkafka unpacks a fetch whole, and repeated stack traces pack
//! several hundredfold, so a scan starts with small fetches and sees what they unpack to.

/// What one fetch should unpack to, and what may wait in front of it.
const FETCH_GOAL: usize = 24 << 20;
const QUEUE_GOAL: usize = 8 << 20;
/// With this much waiting, the records are no longer like the sample.
const EXCESS: usize = 96 << 20;
const SAMPLE_BYTES: usize = 1 << 20;
/// Further partitions are started while fewer records than this are left, so that small ones share
/// a fetch.
const AHEAD_WHILE_SAMPLING: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefetch {
    /// The most that one fetch asks for, as the broker stores it.
    pub bytes: usize,
    /// The next fetch goes out when fewer records than this are waiting.
    pub records: usize,
}

impl Prefetch {
    /// One small fetch at a time.
    pub const CAUTIOUS: Self = Self {
        bytes: 128 << 10,
        records: 1,
    };
    pub const WIDEST: Self = Self {
        bytes: 2 << 20,
        records: 8192,
    };
}

#[derive(Default)]
pub struct Gauge {
    /// `None` while sampling.
    chosen: Option<Prefetch>,
    records: usize,
    bytes: usize,
    /// The most records that one cautious fetch has brought.
    burst: usize,
}

impl Gauge {
    pub fn prefetch(&self) -> Prefetch {
        self.chosen.unwrap_or(Prefetch::CAUTIOUS)
    }

    pub fn records_ahead(&self) -> usize {
        self.chosen
            .map_or(AHEAD_WHILE_SAMPLING, |chosen| chosen.records)
    }

    /// Takes note of a record, and says whether `prefetch` has changed. `waiting` counts the
    /// records fetched behind it. `is_typical` is false if the fetch may not have been full.
    pub fn observe(
        &mut self,
        weight: usize,
        waiting: impl Fn() -> usize,
        is_typical: bool,
    ) -> bool {
        if self.chosen.is_none() {
            if !is_typical {
                return false;
            }
            self.burst = self.burst.max(waiting() + 1);
        }
        self.records += 1;
        self.bytes += weight;
        if self.bytes < SAMPLE_BYTES {
            return false;
        }
        let (before, average) = (self.chosen, self.bytes / self.records);
        let chosen = match before {
            None => {
                let (least, most) = (Prefetch::CAUTIOUS, Prefetch::WIDEST);
                let growth = FETCH_GOAL / (self.burst * average);
                Some(Prefetch {
                    bytes: (least.bytes * growth).clamp(least.bytes, most.bytes),
                    records: (QUEUE_GOAL / average).clamp(least.records, most.records),
                })
            }
            Some(chosen) if chosen.bytes > Prefetch::CAUTIOUS.bytes => {
                before.filter(|_| waiting() * average < EXCESS)
            }
            Some(_) => before,
        };
        *self = Self {
            chosen,
            ..Self::default()
        };
        chosen != before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settle(gauge: &mut Gauge, weight: usize, waiting: usize) -> Prefetch {
        assert!((0..10_000).any(|_| gauge.observe(weight, || waiting, true)));
        gauge.prefetch()
    }

    #[test]
    fn fetches_widen_only_as_far_as_they_unpack_within_bounds() {
        let mut gauge = Gauge::default();
        assert_eq!(settle(&mut gauge, 2000, 64).bytes, Prefetch::WIDEST.bytes);
        // The topic goes on with records that pack four hundredfold.
        assert_eq!(settle(&mut gauge, 20_000, 40_000), Prefetch::CAUTIOUS);
        let packed = settle(&mut gauge, 20_000, 2500);
        assert_eq!(packed.bytes, Prefetch::CAUTIOUS.bytes);
        assert!(packed.records * 20_000 <= QUEUE_GOAL);
    }
}
