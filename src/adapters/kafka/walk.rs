//! Reading a topic one partition after another, so that the order is the same each time and what is
//! fetched ahead does not grow with the number of partitions.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::admin::Admin;
use super::cursor::{Cursor, Step};
use super::fault::{self, is_denial};
use super::ffi::{Client, Code, Edge, Fault};
use super::ledger::marks::Marks;
use super::prefetch::Gauge;
use super::{convert, lock};
use crate::broker::{Coverage, Letter, PORTION_BYTES, Portion};
use crate::error::Result;

/// Records that the ledger hides count too, so that a long stretch of them can be interrupted.
const MOST_STEPS: usize = 4096;

/// Ranges of offsets, each with its partition.
pub type Spans = Vec<(i32, Range<i64>)>;

pub struct Walk {
    pub admin: Arc<Admin>,
    /// Made for a cautious prefetch.
    pub client: Client,
    pub topic: String,
    pub marks: Marks,
    /// Receives the offsets after each partition's last record.
    pub trailing_gaps: Arc<Mutex<Spans>>,
    /// How many the first portion needs at most.
    pub wanted: Option<u64>,
    /// Why some records will not be seen.
    pub shortfall: Option<String>,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    unstarted: VecDeque<(i32, Range<i64>)>,
    started: VecDeque<Cursor>,
    gauge: Gauge,
    end: Option<Result<Coverage>>,
}

impl Progress {
    pub fn over(spans: Spans) -> Self {
        Self {
            unstarted: spans.into(),
            ..Self::default()
        }
    }
}

enum Pause {
    /// The portion is full, or nothing more is at hand.
    Portion,
    Done,
    /// The gauge asks for another prefetch.
    Retune,
}

impl Walk {
    pub fn next(&mut self) -> Result<Portion<'static>> {
        if let Some(end) = &self.progress.end {
            return end.clone().map(Portion::End);
        }
        let mut letters = Vec::with_capacity(128);
        self.progress.end = match self.read(&mut letters) {
            Ok(true) => None,
            Ok(false) => Some(Ok(
                (self.shortfall.take()).map_or(Coverage::Complete, Coverage::Partial)
            )),
            Err(cause) if is_denial(&cause) => Some(Err(fault::denied("Read", &self.topic))),
            Err(cause) => {
                let error = fault::explain(&self.client, &cause, "Read", &self.topic);
                Some(Ok(Coverage::Partial(error.message)))
            }
        };
        // Those may not have been the ones selected, so the rest comes in full portions.
        self.wanted.take_if(|_| !letters.is_empty());
        Ok(Portion::of(letters))
    }

    /// False if there is no more to read.
    fn read(&mut self, letters: &mut Vec<Letter>) -> Result<bool, Fault> {
        self.start_ahead()?;
        let Some(mut cursor) = self.progress.started.pop_front() else {
            return Ok(false);
        };
        match self.read_partition(&mut cursor, letters) {
            Err(cause) if is_denial(&cause) || cause.code == Code::OperationTimedOut => {
                return Err(cause);
            }
            Err(cause) => self.pass_over(cursor, &cause),
            Ok(Pause::Portion) => self.progress.started.push_front(cursor),
            Ok(Pause::Retune) => self.retune(cursor)?,
            Ok(Pause::Done) => {}
        }
        Ok(true)
    }

    fn start_ahead(&mut self) -> Result<(), Fault> {
        let progress = &mut self.progress;
        let room = progress.gauge.records_ahead();
        let length = |range: &Range<i64>| range.end - range.start;
        let started = progress.started.iter().map(|cursor| length(&cursor.rest));
        let mut waiting = started.sum::<i64>();
        while waiting < room as i64
            && let Some((partition, span)) = progress.unstarted.pop_front()
        {
            waiting += length(&span);
            let cursor = Cursor::open(&self.client, &self.topic, partition, span)?;
            progress.started.push_back(cursor);
        }
        Ok(())
    }

    fn read_partition(
        &mut self,
        cursor: &mut Cursor,
        letters: &mut Vec<Letter>,
    ) -> Result<Pause, Fault> {
        let (partition, end, mut bytes) = (cursor.partition, cursor.rest.end, 0);
        for _ in 0..MOST_STEPS {
            let expected = cursor.rest.start;
            let letter = match cursor.step()? {
                Step::Record(record)
                    if self.marks.0[partition as usize].contains(record.offset()) =>
                {
                    continue;
                }
                Step::Record(record) => convert::letter(&record, record.offset() - expected),
                Step::Idle => break,
                Step::Done => {
                    if expected < end {
                        lock(&self.trailing_gaps).push((partition, expected..end));
                    }
                    return Ok(Pause::Done);
                }
            };
            let Ok(letter) = letter else {
                let offset = cursor.rest.start - 1;
                self.note(format!(
                    "the headers of the record at {partition}:{offset} cannot be parsed"
                ));
                continue;
            };
            let weight = letter.message.weight();
            bytes += weight;
            letters.push(letter);
            // Partitions that are read together share their fetches.
            let is_typical = self.progress.started.is_empty();
            if (self.progress.gauge).observe(weight, || cursor.waiting(), is_typical) {
                return Ok(Pause::Retune);
            }
            if bytes >= PORTION_BYTES || self.wanted == Some(letters.len() as u64) {
                break;
            }
        }
        Ok(Pause::Portion)
    }

    /// A prefetch is fixed for a client, so the scan goes on with a new one.
    fn retune(&mut self, current: Cursor) -> Result<(), Fault> {
        let progress = &mut self.progress;
        for cursor in progress.started.drain(..).rev().chain([current]) {
            (progress.unstarted).push_front((cursor.partition, cursor.rest.clone()));
        }
        let client = self.admin.settings.reader(progress.gauge.prefetch());
        self.client = client.map_err(|error| Fault::new(Code::Fail, error.message))?;
        Ok(())
    }

    /// Gives up what cannot be read of a partition. If retention overtook the scan, goes on from
    /// where the partition now starts.
    fn pass_over(&mut self, cursor: Cursor, cause: &Fault) {
        let (partition, rest) = (cursor.partition, cursor.rest.clone());
        drop(cursor);
        let starts = self
            .client
            .offsets(&[(&self.topic, partition)], Edge::Start);
        let (topic, from) = (&self.topic, rest.start);
        match starts.as_deref() {
            Ok(&[Ok(start)]) if start > from => {
                self.note(format!(
                    "records of {topic} from {partition}:{from} on were deleted during the scan"
                ));
                if start < rest.end {
                    self.progress
                        .unstarted
                        .push_front((partition, start..rest.end));
                }
            }
            _ => self.note(format!(
                "{topic} cannot be read from {partition}:{from} on: {cause}"
            )),
        }
    }

    fn note(&mut self, shortfall: String) {
        self.shortfall.get_or_insert(shortfall);
    }
}
