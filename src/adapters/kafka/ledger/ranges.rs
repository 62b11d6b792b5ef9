//! A set of offsets, as ranges.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Sorted pairs of a first offset and the one after the last, which neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(i64, i64)>")]
pub struct Ranges(Vec<(i64, i64)>);

impl From<Vec<(i64, i64)>> for Ranges {
    fn from(mut pairs: Vec<(i64, i64)>) -> Self {
        pairs.retain(|(start, end)| start < end);
        pairs.sort_unstable();
        pairs.dedup_by(|later, kept| {
            let joins = later.0 <= kept.1;
            if joins {
                kept.1 = kept.1.max(later.1);
            }
            joins
        });
        pairs.shrink_to_fit();
        Self(pairs)
    }
}

impl Ranges {
    pub fn pairs(&self) -> &[(i64, i64)] {
        &self.0
    }

    pub fn add(&mut self, mut pairs: Vec<(i64, i64)>) {
        pairs.append(&mut self.0);
        *self = pairs.into();
    }

    /// The offset after the highest.
    pub fn end(&self) -> i64 {
        self.0.last().map_or(0, |&(_, end)| end)
    }

    pub fn contains(&self, offset: i64) -> bool {
        self.around(offset).is_some()
    }

    fn around(&self, offset: i64) -> Option<(i64, i64)> {
        let index = self.0.partition_point(|&(_, end)| end <= offset);
        (self.0.get(index).copied()).filter(|&(start, _)| start <= offset)
    }

    /// `span` without the offsets at either end of it that are in the set.
    pub fn trim(&self, span: &Range<i64>) -> Range<i64> {
        let start = self.around(span.start).map_or(span.start, |(_, end)| end);
        let end = self
            .around(span.end - 1)
            .map_or(span.end, |(start, _)| start);
        start..end.max(start)
    }

    /// How many offsets of `span` are not in the set.
    pub fn missing_from(&self, span: &Range<i64>) -> u64 {
        let overlap =
            |&(start, end): &(i64, i64)| (end.min(span.end) - start.max(span.start)).max(0);
        (span.end - span.start - self.0.iter().map(overlap).sum::<i64>()).max(0) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_agree_with_a_plain_set() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let mut pair = || (random.i64(0..40), random.i64(0..6));
            let pairs: Vec<_> = (0..8).map(|_| pair()).map(|(at, n)| (at, at + n)).collect();
            let mut ranges = Ranges::from(pairs[..4].to_vec());
            ranges.add(pairs[4..].to_vec());
            let held = |offset: &i64| pairs.iter().any(|(a, b)| (a..b).contains(&offset));
            assert!((0..50).all(|offset| ranges.contains(offset) == held(&offset)));

            let span = random.i64(0..20)..random.i64(20..45);
            let open: Vec<_> = span.clone().filter(|offset| !held(offset)).collect();
            assert_eq!(ranges.missing_from(&span), open.len() as u64);
            let trimmed = ranges.trim(&span);
            assert_eq!(trimmed.clone().next(), open.first().copied());
            assert_eq!(trimmed.last(), open.last().copied());
        }
    }
}
