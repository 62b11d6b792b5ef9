//! When a group's messages failed, in a fixed number of cells however long the span.

use jiff::Timestamp;
use serde::Serialize;

const CELLS: i64 = 32;

/// Cells are a power of two seconds long, so that neighbours merge exactly as the span grows.
#[derive(Clone, Default)]
pub struct Histogram {
    shift: u32,
    first_cell: i64,
    counts: Vec<u64>,
}

/// Messages in each step of time. Every group of one result has the same start and step.
#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub start: Timestamp,
    pub step_seconds: u64,
    pub counts: Vec<u64>,
}

impl Histogram {
    pub fn add(&mut self, at: Timestamp) {
        let second = at.as_second();
        if self.cell(second).is_none() {
            self.cover(second, 0);
        }
        if let Some(count) = self.cell(second) {
            *count += 1;
        }
    }

    /// Widens the axis to take in another's.
    pub fn span(&mut self, other: &Self) {
        for (second, _) in other.cells() {
            self.cover(second, other.shift);
        }
    }

    /// These counts on an axis that spans them.
    pub fn on(&self, axis: &Self) -> Option<Timeline> {
        let mut scaled = axis.clone();
        for (second, count) in self.cells() {
            *scaled.cell(second)? += count;
        }
        let start = Timestamp::from_second(axis.first_cell << axis.shift).ok()?;
        (!self.counts.is_empty()).then_some(Timeline {
            start,
            step_seconds: 1 << axis.shift,
            counts: scaled.counts,
        })
    }

    fn cell(&mut self, second: i64) -> Option<&mut u64> {
        let index = usize::try_from((second >> self.shift) - self.first_cell).ok()?;
        self.counts.get_mut(index)
    }

    /// The second at which each cell starts, and its count.
    fn cells(&self) -> impl Iterator<Item = (i64, u64)> {
        let starts = (self.first_cell..).map(|cell| cell << self.shift);
        starts.zip(self.counts.iter().copied())
    }

    fn cover(&mut self, second: i64, least_shift: u32) {
        if least_shift <= self.shift && self.cell(second).is_some() {
            return;
        }
        let widen = |(first, last): (i64, i64), (start, _)| (first.min(start), last.max(start));
        let (first, last) = self.cells().fold((second, second), widen);
        let mut shift = self.shift.max(least_shift);
        while (last >> shift) - (first >> shift) >= CELLS {
            shift += 1;
        }
        let first_cell = first >> shift;
        let mut counts = vec![0; ((last >> shift) - first_cell + 1) as usize];
        for (start, count) in self.cells() {
            counts[((start >> shift) - first_cell) as usize] += count;
        }
        *self = Self {
            shift,
            first_cell,
            counts,
        };
    }
}
