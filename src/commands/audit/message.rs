//! What happened to a message. The audit file has a line for each step of an operation, not for
//! each message, so the operations' journals are searched.

use std::collections::BTreeMap;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::journal::State;
use crate::journal::run::{self, Entry, Event, Record, Revision, Run};
use crate::message::Text;
use crate::triage::redact::scrub_id;
use crate::ui::{self, Block, Table};

#[derive(Serialize)]
pub struct Outcome {
    id: Text,
    outcome: &'static str,
    target: Option<Text>,
    /// The ID that the broker gave the copy.
    new_id: Option<Text>,
    why_left: Option<String>,
    revision: Option<Revision>,
    restored: bool,
}

pub struct Trail {
    /// Each ID as a JSON string, as an event that names it has it.
    quoted_ids: Vec<String>,
    by_operation: BTreeMap<String, Vec<Outcome>>,
    /// False if an operation could not be searched.
    pub complete: bool,
}

impl Trail {
    pub fn find(state: &State, ids: &[String], interrupt: &CancellationToken) -> Result<Self> {
        let quoted_ids = ids
            .iter()
            .map(|id| serde_json::Value::from(id.as_str()).to_string())
            .collect();
        let mut trail = Self {
            quoted_ids,
            by_operation: BTreeMap::new(),
            complete: true,
        };
        if ids.is_empty() {
            return Ok(trail);
        }
        if ids.iter().any(|id| scrub_id(id) != id.as_str()) {
            ui::notice(
                "An ID that looks like private data is masked in the record, so it cannot be searched for.",
            );
            trail.complete = false;
        }
        for operation in state.operation_ids()? {
            if interrupt.is_cancelled() {
                return Err(Error::interrupted());
            }
            match outcomes(state, &operation, ids) {
                Ok(found) if found.is_empty() => {}
                Ok(found) => drop(trail.by_operation.insert(operation, found)),
                Err(error) => {
                    ui::notice(&format!("Operation {operation} was not searched: {error}"));
                    trail.complete = false;
                }
            }
        }
        Ok(trail)
    }

    /// Whether an event belongs to an operation on the message, or names it, as `inspect --id` does.
    pub fn touches(&self, operation: Option<&str>, line: &[u8]) -> bool {
        self.quoted_ids.is_empty()
            || operation.is_some_and(|id| self.by_operation.contains_key(id))
            || self
                .quoted_ids
                .iter()
                .any(|id| memchr::memmem::find(line, format!("\"--id\",{id}").as_bytes()).is_some())
    }

    pub fn outcomes_in(&self, operation: &str) -> Option<&[Outcome]> {
        self.by_operation.get(operation).map(Vec::as_slice)
    }

    pub fn blocks(&self) -> Vec<Block> {
        let rows = self.by_operation.iter().flat_map(|(operation, outcomes)| {
            outcomes.iter().map(|outcome| {
                vec![
                    outcome.id.to_string(),
                    operation.clone(),
                    outcome.describe(),
                ]
            })
        });
        let rows: Vec<_> = rows.collect();
        if rows.is_empty() {
            return Vec::new();
        }
        vec![
            Block::Heading("What became of it".to_owned()),
            Block::Table(Table {
                columns: vec!["Message", "Operation", "Outcome"],
                rows,
            }),
        ]
    }
}

impl Outcome {
    fn describe(&self) -> String {
        let parts = [
            Some(self.outcome.to_owned()),
            self.why_left.clone(),
            self.revision
                .as_ref()
                .map(|revision| format!("edited {}", revision.fields.join(" "))),
            self.target
                .as_ref()
                .map(|target| format!("target {target}")),
            self.new_id.as_ref().map(|id| format!("new ID {id}")),
            self.restored.then(|| "restored since".to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

#[derive(Default)]
struct Sighting {
    entry: Option<Entry>,
    new_id: Option<Text>,
    revision: Option<Revision>,
}

fn outcomes(state: &State, id: &str, wanted: &[String]) -> Result<Vec<Outcome>> {
    let operation = state.operation(id)?;
    if Record::read(&operation)?.is_none() {
        return Ok(Vec::new());
    }
    let is_wanted = |name: &Option<Text>| {
        name.as_ref()
            .is_some_and(|name| wanted.iter().any(|id| name == id))
    };
    let mut sightings = BTreeMap::<u64, Sighting>::new();
    for event in run::journal(&operation)? {
        match event? {
            Event::Selected { first, letters } => {
                for (seq, entry) in (first..).zip(letters) {
                    if is_wanted(&entry.id) || is_wanted(&entry.at) {
                        sightings.entry(seq).or_default().entry = Some(entry);
                    }
                }
            }
            Event::Revised { seq, revision } => {
                if let Some(sighting) = sightings.get_mut(&seq) {
                    sighting.revision = Some(revision);
                }
            }
            Event::Done { seqs, new_ids, .. } => {
                for (seq, new_id) in seqs.iter().zip(new_ids) {
                    if sightings.contains_key(&seq) || is_wanted(&new_id) {
                        sightings.entry(seq).or_default().new_id = new_id;
                    }
                }
            }
            _ => {}
        }
    }
    if sightings.is_empty() {
        return Ok(Vec::new());
    }
    let Run {
        record, history, ..
    } = Run::open(state, id)?;
    let outcome = |(seq, sighting): (u64, Sighting)| Outcome {
        id: sighting
            .entry
            .as_ref()
            .map(Entry::name)
            .or(sighting.new_id.clone())
            .unwrap_or_default(),
        outcome: history.fate(seq).name(record.action),
        target: sighting.entry.and_then(|entry| entry.target),
        new_id: sighting.new_id,
        why_left: history.why_left(seq).map(str::to_owned),
        revision: sighting.revision,
        restored: history.is_restored(seq),
    };
    Ok(sightings.into_iter().map(outcome).collect())
}
