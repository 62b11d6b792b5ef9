//! Reading a known range of one partition to its end. Transaction markers, aborted records and
//! compaction leave gaps, so the last offset may never arrive.

use std::ops::Range;
use std::time::Duration;

use super::ffi::{Client, Code, Fault, Feed, Fetched, Record};

const STALL: Duration = Duration::from_secs(20);
const WAIT: Duration = Duration::from_millis(20);

pub struct Cursor {
    feed: Feed,
    pub partition: i32,
    /// The offsets not yet passed.
    pub rest: Range<i64>,
    /// How long the partition may give nothing before its end counts as out of reach.
    pub patience: Duration,
    idle: Duration,
}

pub enum Step<'a> {
    Record(Record<'a>),
    /// Nothing came for a moment.
    Idle,
    /// The range holds no more records.
    Done,
}

impl Cursor {
    pub fn open(
        client: &Client,
        topic: &str,
        partition: i32,
        range: Range<i64>,
    ) -> Result<Self, Fault> {
        Ok(Self {
            feed: client.feed(topic, &[(partition, range.start)])?,
            partition,
            rest: range,
            patience: STALL,
            idle: Duration::ZERO,
        })
    }

    pub fn waiting(&self) -> usize {
        self.feed.waiting()
    }

    pub fn step(&mut self) -> Result<Step<'_>, Fault> {
        if self.rest.is_empty() {
            return Ok(Step::Done);
        }
        match self.feed.next(WAIT) {
            Some(Fetched::Record(record)) if record.offset() < self.rest.end => {
                (self.rest.start, self.idle) = (record.offset() + 1, Duration::ZERO);
                Ok(Step::Record(record))
            }
            Some(Fetched::Record(_)) => Ok(Step::Done),
            Some(Fetched::End(offset)) if offset >= self.rest.end => Ok(Step::Done),
            Some(Fetched::Fault(fault)) => Err(fault),
            _ if self.idle > self.patience => Err(Fault::new(Code::OperationTimedOut, "timed out")),
            Some(Fetched::End(_)) | None => {
                self.idle += WAIT;
                Ok(Step::Idle)
            }
        }
    }

    /// The next record, as `read` makes it, or `None` at the end.
    pub fn next<T>(&mut self, read: impl Fn(&Record<'_>) -> T) -> Result<Option<T>, Fault> {
        loop {
            match self.step()? {
                Step::Record(record) => return Ok(Some(read(&record))),
                Step::Idle => {}
                Step::Done => return Ok(None),
            }
        }
    }
}
