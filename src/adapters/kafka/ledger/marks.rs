//! The ledger's rows that say which records are done.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::super::admin::Admin;
use super::super::ffi::Topic;
use super::ranges::Ranges;
use super::{Ledger, Stored, put};
use crate::broker::Removal;
use crate::error::{Error, Result};
use crate::message::LetterHash;

pub const KIND: &str = "marks";
/// A run rewrites its row until it has this many ranges, so compaction leaves few rows.
const RANGES_A_ROW: usize = 64;
const LONGEST_WHY: usize = 1000;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// A recreated topic has a new ID, to which old marks do not apply.
    topic_id: Option<String>,
    run: String,
    action: String,
    actor: String,
    at: Timestamp,
    why: Option<String>,
    /// By partition.
    offsets: BTreeMap<i32, Ranges>,
    /// Where topics have no ID, one marked record of each partition: its offset and hash.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    witnesses: BTreeMap<i32, (i64, LetterHash)>,
}

impl Entry {
    fn applies_to(&self, topic: &Topic) -> bool {
        self.topic_id.is_none() || self.topic_id == topic.id
    }
}

/// The offsets that are done, for each partition of a topic.
pub struct Marks(pub Vec<Ranges>);

impl Marks {
    /// An upper bound, since an offset may hold no record.
    pub fn depth(&self, spans: &[Range<i64>]) -> u64 {
        let partitions = self.0.iter().zip(spans);
        partitions.map(|(done, span)| done.missing_from(span)).sum()
    }
}

impl Ledger {
    /// `spans` must be newer than the last `catch_up`, or a run's marks could lie beyond them.
    pub fn marks(&self, admin: &Admin, topic: &Topic, spans: &[Range<i64>]) -> Result<Marks> {
        let mismatch = || {
            let (ledger, topic) = (&self.name, &topic.name);
            Error::failed(format!(
                "the ledger {ledger} marks records that {topic} does not have, so the topic was \
                 recreated or has lost its tail"
            ))
            .hint("start afresh with another --ledger; its old marks would hide new records")
        };
        let mut pairs = vec![Vec::new(); spans.len()];
        let mut witnesses = BTreeMap::new();
        for row in self.each_row::<Entry>(KIND, &topic.name) {
            let entry = row?.value;
            if !entry.applies_to(topic) {
                continue;
            }
            for (&partition, done) in &entry.offsets {
                let span = spans.get(partition as usize).ok_or_else(mismatch)?;
                if done.end() > span.end {
                    return Err(mismatch());
                }
                pairs[partition as usize].extend_from_slice(done.pairs());
            }
            for (partition, witness) in entry.witnesses {
                let latest = witnesses.entry(partition).or_insert(witness);
                *latest = witness.max(*latest);
            }
        }
        for (partition, (offset, hash)) in witnesses {
            let kept = (spans.get(partition as usize)).is_some_and(|span| span.contains(&offset));
            if kept && hash_at(admin, topic, partition, offset)?.is_some_and(|now| now != hash) {
                return Err(mismatch());
            }
        }
        Ok(Marks(pairs.into_iter().map(Ranges::from).collect()))
    }

    /// Deletes the marks of records that retention has taken, and of the topic's former lives.
    pub fn trim(&self, topic: &Topic, starts: &[i64]) -> Result<()> {
        if !self.log.is_trimmable() {
            return Ok(());
        }
        let is_gone = |(&partition, done): (&i32, &Ranges)| {
            (starts.get(partition as usize)).is_some_and(|&start| done.end() <= start)
        };
        let mut spent = Vec::new();
        for row in self.each_row::<Entry>(KIND, &topic.name) {
            let Stored {
                key, value: entry, ..
            } = row?;
            if topic.id.is_some() && !entry.applies_to(topic) || entry.offsets.iter().all(is_gone) {
                spent.push(key);
            }
        }
        self.delete(spent)
    }
}

fn hash_at(
    admin: &Admin,
    topic: &Topic,
    partition: i32,
    offset: i64,
) -> Result<Option<LetterHash>> {
    let record = admin.record(&topic.name, partition, offset)?;
    Ok(record.map(|message| message.hash()))
}

/// Writes one run's marks.
pub struct Marker {
    topic: Topic,
    /// Differs between a run and its resumption, which must not overwrite the run's rows.
    nonce: u64,
    rows: u64,
    entry: Entry,
}

impl Marker {
    pub fn new(topic: &Topic, removal: Removal<'_>) -> Self {
        let why = removal
            .why
            .map(|why| why.chars().take(LONGEST_WHY).collect());
        Self {
            topic: topic.clone(),
            nonce: fastrand::u64(..),
            rows: 0,
            entry: Entry {
                topic_id: topic.id.clone(),
                run: removal.claim.run.clone(),
                action: removal.claim.action.clone(),
                actor: removal.claim.actor.clone(),
                at: Timestamp::now(),
                why,
                offsets: BTreeMap::new(),
                witnesses: BTreeMap::new(),
            },
        }
    }

    /// Returns once these offsets are durably marked. A range of records ends with a record.
    pub fn mark(
        &mut self,
        admin: &Admin,
        ledger: &Ledger,
        done: &[(i32, Range<i64>)],
    ) -> Result<()> {
        let (topic, entry) = (&self.topic, &mut self.entry);
        let ranges = entry.offsets.values().map(|done| done.pairs().len());
        if ranges.sum::<usize>() > RANGES_A_ROW + entry.offsets.len() {
            entry.offsets.clear();
            entry.witnesses.clear();
            self.rows += 1;
        }
        let mut added = BTreeMap::<i32, Vec<_>>::new();
        for (partition, range) in done {
            added
                .entry(*partition)
                .or_default()
                .push((range.start, range.end));
        }
        for (&partition, pairs) in &added {
            let offset = pairs[0].1 - 1;
            if topic.id.is_none()
                && !entry.witnesses.contains_key(&partition)
                && let Some(hash) = hash_at(admin, topic, partition, offset)?
            {
                entry.witnesses.insert(partition, (offset, hash));
            }
        }
        for (partition, pairs) in added {
            entry.offsets.entry(partition).or_default().add(pairs);
        }
        entry.at = Timestamp::now();
        let key = format!("{KIND}/{}/{:016x}-{}", topic.name, self.nonce, self.rows);
        ledger.log.append(&[put(key, entry)]).map(drop)
    }
}
