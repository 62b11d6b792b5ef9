//! The thread that reads a topic, one partition after another, so that the order is the same each
//! time and what is fetched ahead does not grow with the number of partitions.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::Sender;

use super::admin::Admin;
use super::cursor::{Cursor, Step};
use super::fault::{self, is_denial};
use super::ffi::{Client, Code, Edge, Fault};
use super::ledger::marks::Marks;
use super::prefetch::Gauge;
use super::{convert, lock};
use crate::broker::{Coverage, Letter, Read};
use crate::error::Result;

const BATCH_LETTERS: usize = 2048;
const BATCH_BYTES: usize = 2 << 20;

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
    pub wanted: Option<u64>,
    /// Why some records will not be seen.
    pub shortfall: Option<String>,
    pub out: Sender<Result<Read>>,
}

#[derive(Default)]
struct Progress {
    unstarted: VecDeque<(i32, Range<i64>)>,
    started: VecDeque<Cursor>,
    batch: Vec<Letter>,
    batch_bytes: usize,
    gauge: Gauge,
}

enum Pause {
    Done,
    /// The gauge asks for another prefetch.
    Retune,
}

impl Walk {
    pub fn run(mut self, spans: Spans) {
        let mut progress = Progress {
            unstarted: spans.into(),
            ..Progress::default()
        };
        let walked = self.read_all(&mut progress);
        self.flush(&mut progress);
        let end = match walked {
            Ok(()) => Ok(self.shortfall.map_or(Coverage::Complete, Coverage::Partial)),
            Err(cause) if is_denial(&cause) => Err(fault::denied("Read", &self.topic)),
            Err(cause) => {
                let error = fault::explain(&self.client, &cause, "Read", &self.topic);
                Ok(Coverage::Partial(error.message))
            }
        };
        let _ = self.out.blocking_send(end.map(Read::End));
    }

    fn read_all(&mut self, progress: &mut Progress) -> Result<(), Fault> {
        while !self.out.is_closed() {
            self.start_ahead(progress, 0)?;
            let Some(mut cursor) = progress.started.pop_front() else {
                break;
            };
            match self.read_partition(&mut cursor, progress) {
                Err(cause) if is_denial(&cause) || cause.code == Code::OperationTimedOut => {
                    return Err(cause);
                }
                Err(cause) => self.pass_over(cursor, &cause, progress),
                Ok(Pause::Retune) => self.retune(cursor, progress)?,
                Ok(Pause::Done) => {}
            }
        }
        Ok(())
    }

    /// `current` is how many offsets are left in the partition being read.
    fn start_ahead(&self, progress: &mut Progress, current: i64) -> Result<(), Fault> {
        let room = progress.gauge.records_ahead();
        let length = |range: &Range<i64>| range.end - range.start;
        let started = progress.started.iter().map(|cursor| length(&cursor.rest));
        let mut waiting = current + started.sum::<i64>();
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
        progress: &mut Progress,
    ) -> Result<Pause, Fault> {
        let (partition, end) = (cursor.partition, cursor.rest.end);
        loop {
            let expected = cursor.rest.start;
            let letter = match cursor.step()? {
                Step::Record(record)
                    if self.marks.0[partition as usize].contains(record.offset()) =>
                {
                    continue;
                }
                Step::Record(record) => Some(convert::letter(&record, record.offset() - expected)),
                Step::Idle => None,
                Step::Done => {
                    if expected < end {
                        lock(&self.trailing_gaps).push((partition, expected..end));
                    }
                    return Ok(Pause::Done);
                }
            };
            match letter {
                Some(Ok(letter)) => {
                    if progress.add(letter, cursor) {
                        return Ok(Pause::Retune);
                    }
                    let count = progress.batch.len();
                    let enough = self.wanted == Some(count as u64);
                    if count < BATCH_LETTERS && progress.batch_bytes < BATCH_BYTES && !enough {
                        continue;
                    }
                }
                Some(Err(_)) => {
                    let offset = cursor.rest.start - 1;
                    self.note(format!(
                        "the headers of the record at {partition}:{offset} cannot be parsed"
                    ));
                }
                None => {}
            }
            self.start_ahead(progress, end - cursor.rest.start)?;
            self.flush(progress);
            if self.out.is_closed() {
                return Ok(Pause::Done);
            }
        }
    }

    /// A prefetch is fixed for a client, so the scan goes on with a new one.
    fn retune(&mut self, current: Cursor, progress: &mut Progress) -> Result<(), Fault> {
        for cursor in progress.started.drain(..).rev().chain([current]) {
            (progress.unstarted).push_front((cursor.partition, cursor.rest.clone()));
        }
        self.flush(progress);
        let client = self.admin.settings.reader(progress.gauge.prefetch());
        self.client = client.map_err(|error| Fault::new(Code::Fail, error.message))?;
        Ok(())
    }

    /// Gives up what cannot be read of a partition. If retention overtook the scan, goes on from
    /// where the partition now starts.
    fn pass_over(&mut self, cursor: Cursor, cause: &Fault, progress: &mut Progress) {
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
                    progress.unstarted.push_front((partition, start..rest.end));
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

    fn flush(&mut self, progress: &mut Progress) {
        if !progress.batch.is_empty() {
            let room = Vec::with_capacity(progress.batch.len());
            let letters = mem::replace(&mut progress.batch, room);
            // Those may not have been the ones selected, so the rest comes in full batches.
            self.wanted = None;
            progress.batch_bytes = 0;
            let _ = self.out.blocking_send(Ok(Read::Letters(letters)));
        }
    }
}

impl Progress {
    /// Returns whether the prefetch is to change.
    fn add(&mut self, letter: Letter, from: &Cursor) -> bool {
        let weight = letter.message.weight();
        self.batch_bytes += weight;
        self.batch.push(letter);
        // Partitions that are read together share their fetches.
        (self.gauge).observe(weight, || from.waiting(), self.started.is_empty())
    }
}
