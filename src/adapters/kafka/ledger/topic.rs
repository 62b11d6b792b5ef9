//! The ledger as the first partition of a compacted topic.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::super::admin::{Admin, has_policy};
use super::super::cursor::Cursor;
use super::super::ffi::{Config, Draft, Edge, Outcome, Producer, Record, Topic};
use super::super::{fault, lock};
use super::{Change, Log, Row, RowText, Table, is_row_key, unreadable};
use crate::broker::{Concern, Finding};
use crate::error::{Error, Kind, Result};
use crate::message::Fields;

const BATCH_BYTES: usize = 500_000;
const REQUIRED: &[(&str, &str)] = &[("cleanup.policy", "compact")];
const PREFERRED: &[(&str, &str)] = &[
    // Claims lapse by the broker's clock, so operators' clocks need not agree.
    ("message.timestamp.type", "LogAppendTime"),
    // Only closed segments are compacted, and every command reads the open one whole.
    ("segment.bytes", "8388608"),
    ("segment.ms", "14400000"),
    ("min.cleanable.dirty.ratio", "0.1"),
];

/// Whether a topic is a ledger that `--ledger` does not name: one that `dlq` made, or was made for it.
pub fn is_a_ledger(name: &str, config: &Config) -> bool {
    let is_set = |(key, value): &(&str, &str)| config.get(*key).is_some_and(|set| set == value);
    REQUIRED.iter().all(is_set)
        && (name.to_ascii_lowercase().contains("ledger") || PREFERRED.iter().all(is_set))
}

pub struct TopicLog {
    admin: Arc<Admin>,
    name: String,
    /// The topic, once it exists, and the next offset to read.
    reading: Mutex<Option<(Topic, i64)>>,
    writer: Mutex<Option<Producer>>,
    created: AtomicBool,
}

impl TopicLog {
    pub fn new(admin: Arc<Admin>, name: &str) -> Self {
        Self {
            admin,
            name: name.to_owned(),
            reading: Mutex::default(),
            writer: Mutex::default(),
            created: AtomicBool::new(false),
        }
    }

    fn describe(&self) -> Result<Option<Topic>> {
        match self.admin.readable(&self.name) {
            Ok(topic) => Ok(Some(Topic {
                partitions: 1,
                ..topic
            })),
            Err(error) if error.kind == Kind::Missing => Ok(None),
            Err(error) => Err(about_ledger(error)),
        }
    }

    fn with_writer<T>(&self, act: impl FnOnce(&mut Producer) -> T) -> Result<T> {
        let mut slot = lock(&self.writer);
        let writer = match slot.take() {
            Some(writer) => writer,
            None => self.admin.settings.writer(BATCH_BYTES)?,
        };
        Ok(act(slot.insert(writer)))
    }
}

/// A denial names a topic that the operator may never have heard of.
fn about_ledger(mut error: Error) -> Error {
    if error.kind == Kind::Denied {
        error.message += ", the ledger of what has been replayed or discarded";
        error.hint =
            (error.hint).map(|hint| hint + ", or name another with --ledger TOPIC|file:PATH");
    }
    error
}

fn row(record: &Record<'_>) -> Option<(String, Option<Row>)> {
    let key = str::from_utf8(record.key()?).ok()?;
    let row = record.value().map(|value| Row {
        value: RowText::of(value),
        order: record.offset(),
        written_ms: record.timestamp().unwrap_or_default(),
    });
    is_row_key(key).then(|| (key.to_owned(), row))
}

impl Log for TopicLog {
    fn catch_up(&self, table: &Mutex<Table>) -> Result<()> {
        let (admin, name) = (&self.admin, &self.name);
        let mut reading = lock(&self.reading);
        if reading.is_none()
            && let Some(topic) = self.describe()?
        {
            let start = admin.offsets(&topic, Edge::Start)?[0];
            *reading = Some((topic, start));
        }
        let Some((topic, next)) = &mut *reading else {
            return Ok(());
        };
        let end = admin.offsets(topic, Edge::Stable)?[0];
        if end < *next {
            return Err(unreadable(
                name,
                "it has lost rows since this command began",
            ));
        }
        if end > *next {
            let failed = |cause| about_ledger(admin.explain(&cause, "Read", name));
            let mut cursor = Cursor::open(&admin.client, name, 0, *next..end).map_err(failed)?;
            while let Some(row) = cursor.next(row).map_err(failed)? {
                let foreign = || unreadable(name, "it holds records that dlq did not write");
                let (key, row) = row.ok_or_else(foreign)?;
                lock(table).apply(&key, row);
            }
            *next = end;
        }
        Ok(())
    }

    fn prepare(&self) -> Result<()> {
        let (admin, name) = (&self.admin, &self.name);
        match self.describe()? {
            Some(topic) if !topic.may_write => {
                return Err(about_ledger(fault::denied("Write", name)));
            }
            Some(_) => {}
            None => {
                let created = admin.create(name, 1, REQUIRED, PREFERRED);
                self.created
                    .store(created.map_err(about_ledger)?, Ordering::Relaxed);
            }
        }
        // A failure to open shows when it is written.
        let _ = self.with_writer(|writer| writer.open(name))?;
        match admin.config(name) {
            Ok(config) if has_policy(&config, "delete") => Err(Error::refused(format!(
                "retention deletes from the ledger {name}, which would bring back records that are done"
            ))
            .hint("set its cleanup.policy to compact alone, or check --ledger")),
            _ => Ok(()),
        }
    }

    fn append(&self, changes: &[Change]) -> Result<i64> {
        let headers = Fields::default();
        let drafts: Vec<_> = (changes.iter())
            .map(|(key, value)| Draft {
                topic: &self.name,
                partition: 0,
                timestamp: None,
                key: Some(key.as_bytes()),
                value: value.as_deref(),
                headers: &headers,
            })
            .collect();
        let mut written_ms = 0;
        for outcome in self.with_writer(|writer| writer.send(&drafts))?.wait() {
            match outcome {
                Outcome::Stored { timestamp } => written_ms = timestamp,
                Outcome::Refused(cause) | Outcome::Unknown(cause) => {
                    return Err(about_ledger(
                        self.admin.explain(&cause, "Write", &self.name),
                    ));
                }
            }
        }
        Ok(written_ms)
    }

    fn finding(&self) -> Option<Finding> {
        let when = if self.created.load(Ordering::Relaxed) {
            "was just created"
        } else if lock(&self.reading).is_none() {
            "will be created"
        } else {
            return None;
        };
        let text = format!(
            "the ledger topic {} {when}: Kafka cannot remove a record, so dlq marks there the ones \
             that are done",
            self.name
        );
        Some(Finding::new(Concern::Warning, text))
    }

    fn is_trimmable(&self) -> bool {
        true
    }
}
