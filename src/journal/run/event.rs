//! The lines of a run's journal. A message is numbered once, when it is selected; later events
//! name it by that number.

use std::io::BufRead;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Doing, Result};
use crate::message::{Envelope, LetterHash, Text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The run began, or was resumed.
    Began {
        at: Timestamp,
        actor: String,
    },
    /// These are numbered from `first`.
    Selected {
        first: u64,
        letters: Vec<Entry>,
    },
    /// Every message of the selection is now listed.
    Listed,
    Revised {
        seq: u64,
        revision: Revision,
    },
    /// Archived, confirmed by the target if there is one, and about to be removed.
    Done {
        at: Timestamp,
        seqs: Seqs,
        /// The IDs that the broker gave the copies, in the same order.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        new_ids: Vec<Option<Text>>,
    },
    /// Done, but the removal failed.
    Stuck {
        seqs: Seqs,
    },
    Left {
        seqs: Seqs,
        why: String,
        examples: Vec<Text>,
    },
    Resolved {
        seqs: Seqs,
    },
    Returned {
        seqs: Seqs,
    },
    /// Put back from the archive by that operation.
    Restored {
        by: String,
        seqs: Seqs,
    },
    /// A line for the timeline.
    Note {
        at: Timestamp,
        text: String,
    },
    Ended {
        at: Timestamp,
        /// Why it stopped early.
        stopped: Option<String>,
        /// Why part of the queue was not read.
        unread: Option<String>,
        /// The broker has made every removal final.
        settled: bool,
    },
}

impl Event {
    /// The most consecutive message numbers that it names.
    pub(super) fn longest_stretch(&self) -> u64 {
        match self {
            Self::Done { seqs, .. }
            | Self::Stuck { seqs }
            | Self::Left { seqs, .. }
            | Self::Resolved { seqs }
            | Self::Returned { seqs }
            | Self::Restored { seqs, .. } => seqs.0.iter().map(|run| run.1).max().unwrap_or(0),
            _ => 0,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub hash: LetterHash,
    /// Scrubbed, as it would be shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Text>,
    /// The broker's name for it, where that is not `id`: `PARTITION:OFFSET`, or a `MessageId`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consumer: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likeness: Option<Likeness>,
    /// The earlier replay that it came back from, and its number there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub returned_from: Option<(Text, u64)>,
}

impl Entry {
    pub fn of(hash: LetterHash) -> Self {
        Self {
            hash,
            id: None,
            at: None,
            target: None,
            consumer: None,
            likeness: None,
            returned_from: None,
        }
    }

    /// What to call it in a report.
    pub fn name(&self) -> Text {
        match (&self.id, &self.at) {
            (Some(id), Some(at)) => compact_str::format_compact!("{id} ({at})"),
            (Some(name), None) | (None, Some(name)) => name.clone(),
            (None, None) => self.hash.to_string().into(),
        }
    }
}

/// Hashes of the producer's ID and of the body, by which a message is recognised when a consumer
/// has dead-lettered it again without its headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Likeness(Option<u64>, u64);

impl Likeness {
    pub fn of(envelope: &Envelope, body: &[u8]) -> Self {
        let short = |bytes: &[u8]| u128::from_le_bytes(LetterHash::of_bytes(bytes).0) as u64;
        let id = envelope.id.as_ref().filter(|_| !envelope.id_is_assigned);
        Self(id.map(|id| short(id.as_bytes())), short(body))
    }

    /// The keys to file a sent message under. An equal body counts unless both messages have
    /// IDs of their own, and those differ.
    pub fn sent_keys(self) -> [u64; 2] {
        [self.0.unwrap_or(!self.1), self.1]
    }

    /// The keys to look an arrival up by, best first.
    pub fn arrival_keys(self) -> [u64; 2] {
        [self.0.unwrap_or(self.1), !self.1]
    }
}

/// What an edit changed, without any value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revision {
    /// Scrubbed paths, such as `.amount.currency`.
    pub fields: Vec<String>,
    pub before: LetterHash,
    pub after: LetterHash,
}

/// Message numbers in the order given, stored as `[first, count]` runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seqs(Vec<(u64, u64)>);

impl Seqs {
    pub fn push(&mut self, seq: u64) {
        match self.0.last_mut() {
            Some((first, count)) if *first + *count == seq => *count += 1,
            _ => self.0.push((seq, 1)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0
            .iter()
            .flat_map(|&(first, count)| first..first.saturating_add(count))
    }
}

impl FromIterator<u64> for Seqs {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut seqs = Self::default();
        numbers.into_iter().for_each(|seq| seqs.push(seq));
        seqs
    }
}

/// Parses a journal. A last line without its newline was torn by a crash, and nothing was done on
/// the strength of it; damage anywhere else is an error.
pub fn events(mut reader: impl BufRead, name: String) -> impl Iterator<Item = Result<Event>> {
    let mut line = Vec::new();
    (1..).map_while(move |number: u64| {
        line.clear();
        let place = || format!("cannot read line {number} of {name}");
        match reader.read_until(b'\n', &mut line).doing(place) {
            Err(error) => Some(Err(error)),
            Ok(_) => line
                .ends_with(b"\n")
                .then(|| serde_json::from_slice(&line).doing(place)),
        }
    })
}
