//! The record of one change to a queue: `run.json` says what was asked, and `journal.jsonl` what
//! became of each message. Neither holds a payload value.

mod event;
mod history;
mod log;

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use event::{Entry, Event, Likeness, Revision, Seqs, events};
pub use history::{Counts, Ending, Fate, History, LeftGroup, Moment};
pub use log::{Log, Sink};

use super::{Operation, Origin, State, write_private};
use crate::error::{Doing, Error, Result};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Replay,
    Discard,
    Quarantine,
    Restore,
}

impl Action {
    /// The command's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Replay => "replay",
            Self::Discard => "discard",
            Self::Quarantine => "quarantine",
            Self::Restore => "restore",
        }
    }

    /// What has happened to a message once it has left the queue.
    pub fn done(self) -> &'static str {
        match self {
            Self::Replay => "sent",
            Self::Discard => "discarded",
            Self::Quarantine => "quarantined",
            Self::Restore => "restored",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub action: Action,
    pub origin: Origin,
    /// The queue's plain name, and the name, URL or ARN that reaches it.
    pub queue: String,
    pub address: String,
    pub actor: String,
    /// The actor, where policy asked for no other.
    pub approver: String,
    /// The ID of the plan that it ran.
    pub plan: Option<String>,
    pub started: Timestamp,
    pub why: Option<String>,
    /// The selection and flags as words, with expressions by hash.
    pub selection: Vec<String>,
    pub flags: Vec<String>,
    /// The whole request, encrypted, for `--resume`.
    pub sealed_request: String,
    /// How long a message was watched for; `None` for a run that was not watched.
    pub watch_ms: Option<u64>,
    /// Where the first pass over the queue ended, for brokers that can name it.
    pub boundary: Option<String>,
    /// How many messages that pass began with.
    pub depth: Option<u64>,
    /// The other queues that a second failure lands in.
    #[serde(default)]
    pub fails_to: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    record: T,
}

impl Record {
    pub fn write(&self, operation: &Operation) -> Result<()> {
        let json = serde_json::to_vec_pretty(&Versioned {
            version: VERSION,
            record: self,
        })
        .doing(|| "encoding the run")?;
        write_private(&operation.dir().join("run.json"), &json)
    }

    /// `None` for an operation that never got as far as a change, or that only renewed a queue.
    pub fn read(operation: &Operation) -> Result<Option<Self>> {
        let path = operation.dir().join("run.json");
        let reading = || format!("cannot read {}", path.display());
        let json = match std::fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.doing(reading)?,
        };
        let head: Versioned<serde::de::IgnoredAny> =
            serde_json::from_slice(&json).doing(reading)?;
        if head.version > VERSION {
            return Err(
                Error::failed(format!("{} is from a newer dlq", path.display()))
                    .hint("upgrade dlq"),
            );
        }
        serde_json::from_slice(&json).map(Some).doing(reading)
    }
}

/// A stored run, with its journal folded up.
pub struct Run {
    pub operation: Operation,
    pub record: Record,
    pub history: History,
    /// How much of the journal `history` covers.
    read_len: u64,
}

impl Run {
    pub fn open(state: &State, id: &str) -> Result<Self> {
        Self::load(state.operation(id)?)?.ok_or_else(|| {
            Error::missing(format!("operation {id} took no message out of a queue"))
                .hint("`dlq status` lists the operations that did")
        })
    }

    pub fn load(operation: Operation) -> Result<Option<Self>> {
        let Some(record) = Record::read(&operation)? else {
            return Ok(None);
        };
        let read_len = journal_len(&operation);
        let history = History::of(journal(&operation)?)?;
        Ok(Some(Self {
            operation,
            record,
            history,
            read_len,
        }))
    }

    /// Takes the run's lock, so that it can be added to. False while it is going on.
    pub fn try_lock(&mut self) -> Result<bool> {
        let locked = self.operation.try_lock()?;
        if locked && journal_len(&self.operation) != self.read_len {
            self.history = History::of(journal(&self.operation)?)?;
        }
        Ok(locked)
    }

    /// Calls `visit` with each selected message, in order.
    pub fn each_entry(&self, mut visit: impl FnMut(u64, Entry, Fate)) -> Result<()> {
        for entry in entries(&self.operation)? {
            let (seq, entry) = entry?;
            visit(seq, entry, self.history.fate(seq));
        }
        Ok(())
    }
}

/// The runs in the state folder, newest first, without reading their journals.
pub fn records(state: &State) -> Result<impl Iterator<Item = Result<(Operation, Record)>>> {
    let (ids, state) = (state.operation_ids()?, state.clone());
    let read = move |id: String| {
        let operation = state.operation(&id)?;
        Ok(Record::read(&operation)?.map(|record| (operation, record)))
    };
    Ok(ids
        .into_iter()
        .rev()
        .filter_map(move |id| read(id).transpose()))
}

/// The events of an operation's journal, oldest first.
pub fn journal(
    operation: &Operation,
) -> Result<impl Iterator<Item = Result<Event>> + Send + use<>> {
    let path = journal_path(operation);
    let file = File::open(&path).doing(|| format!("cannot read {}", path.display()))?;
    Ok(events(
        BufReader::with_capacity(1 << 18, file),
        path.display().to_string(),
    ))
}

/// Each selected message with its number, in order.
pub fn entries(
    operation: &Operation,
) -> Result<impl Iterator<Item = Result<(u64, Entry)>> + Send + use<>> {
    Ok(journal(operation)?.flat_map(|event| match event {
        Ok(Event::Selected { first, letters }) => (first..).zip(letters).map(Ok).collect(),
        Ok(_) => Vec::new(),
        Err(error) => vec![Err(error)],
    }))
}

fn journal_path(operation: &Operation) -> PathBuf {
    operation.dir().join("journal.jsonl")
}

fn journal_len(operation: &Operation) -> u64 {
    journal_path(operation)
        .metadata()
        .map_or(0, |metadata| metadata.len())
}
