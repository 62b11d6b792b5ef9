//! Counting messages by cause, in memory that does not grow with the queue.

mod by;
mod summary;
mod timeline;

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::RandomState;
use jiff::Timestamp;
use rayon::prelude::*;

pub use by::{By, Field};
pub use summary::{Group, Grouping};
use timeline::Histogram;
pub use timeline::Timeline;

use super::common::Profile;
use super::redact::{self, Redactor};
use crate::broker::Letter;
use crate::message::Envelope;

/// When there are this many groups, the smaller half is given up.
pub const MAX_GROUPS: usize = 10_000;
/// From then on, a group is worth redacting an example for once it has this many messages.
const LATE_EXAMPLE: u64 = 8;
/// This many groups are sampled from their first message, and as many again once they are large.
const SAMPLED_GROUPS: usize = 200;
const LARGE: u64 = 50;
const LONGEST_TEXT: usize = 1_000;

pub struct Groups {
    by: Vec<By>,
    redactor: Redactor,
    hasher: RandomState,
    tallies: HashMap<u64, Box<Tally>>,
    total: u64,
    profiles: usize,
    has_overflowed: bool,
}

/// What is kept of one group. It refers to no message, since one would pin its whole batch.
#[derive(Default)]
struct Tally {
    count: u64,
    /// Messages of this group may have been given up before it was counted anew.
    is_late: bool,
    example: Option<Box<Example>>,
    /// For each of [`Field::TRACKED`], the hash of its value for as long as all messages agree.
    agreed: [Option<u64>; Field::TRACKED.len()],
    first_failed: Extremes,
    failed: Extremes,
    sent: Extremes,
    stored: Extremes,
    histogram: Histogram,
    profile: Option<Profile>,
}

/// One message's redacted envelope, and its value for each `--by`.
struct Example {
    envelope: Envelope,
    labels: Vec<by::Label>,
}

#[derive(Clone, Copy, Default)]
struct Extremes(Option<(Timestamp, Timestamp)>);

impl Extremes {
    fn include(&mut self, at: Option<Timestamp>) {
        if let Some(at) = at {
            let (first, last) = self.0.unwrap_or((at, at));
            self.0 = Some((first.min(at), last.max(at)));
        }
    }

    fn first(self) -> Option<Timestamp> {
        self.0.map(|(first, _)| first)
    }

    fn last(self) -> Option<Timestamp> {
        self.0.map(|(_, last)| last)
    }
}

impl Groups {
    /// With no `by`, messages are grouped by cause and source.
    pub fn new(by: Vec<By>, redactor: Redactor) -> Self {
        Self {
            by,
            redactor,
            hasher: RandomState::default(),
            tallies: HashMap::default(),
            total: 0,
            profiles: 0,
            has_overflowed: false,
        }
    }

    pub fn add(&mut self, letter: &Letter, envelope: &Envelope) {
        self.count(self.key(letter, envelope), letter, envelope);
    }

    /// As [`Self::add`], decoding bodies on every core where `--by` needs them.
    pub fn add_all<T: Sync>(&mut self, items: &[T], parts: fn(&T) -> (&Letter, &Envelope)) {
        let key = |item| {
            let (letter, envelope) = parts(item);
            self.key(letter, envelope)
        };
        let keys: Vec<u64> = if self.by.iter().any(By::reads_body) {
            items.par_iter().map(key).collect()
        } else {
            items.iter().map(key).collect()
        };
        for (key, (letter, envelope)) in keys.into_iter().zip(items.iter().map(parts)) {
            self.count(key, letter, envelope);
        }
    }

    fn key(&self, letter: &Letter, envelope: &Envelope) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        if self.by.is_empty() {
            (&envelope.group, &envelope.source).hash(&mut hasher);
        }
        for by in &self.by {
            by.value(&letter.message, envelope).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn count(&mut self, key: u64, letter: &Letter, envelope: &Envelope) {
        if self.tallies.len() >= MAX_GROUPS && !self.tallies.contains_key(&key) {
            self.give_up_smaller_half();
        }
        self.total += 1;
        let message = &letter.message;
        let tally = self.tallies.entry(key).or_default();
        tally.count += 1;
        let is_first = tally.count == 1;
        tally.is_late |= is_first && self.has_overflowed;
        for (field, agreed) in Field::TRACKED.iter().zip(&mut tally.agreed) {
            if is_first || agreed.is_some() {
                let hash = self.hasher.hash_one(field.value(message, envelope));
                *agreed = (is_first || *agreed == Some(hash)).then_some(hash);
            }
        }
        tally
            .first_failed
            .include(envelope.first_failed_at.or(envelope.failed_at));
        tally.failed.include(envelope.failed_at);
        tally.sent.include(envelope.sent_at);
        tally.stored.include(letter.stored_at);
        if let Some(at) = envelope
            .failed_at
            .or(envelope.first_failed_at)
            .or(envelope.sent_at)
        {
            tally.histogram.add(at);
        }
        if tally.count == if tally.is_late { LATE_EXAMPLE } else { 1 } {
            tally.example = Some(Box::new(Example::of(
                letter,
                envelope,
                &self.by,
                &self.redactor,
            )));
        }
        let room = if tally.count < LARGE {
            SAMPLED_GROUPS
        } else {
            2 * SAMPLED_GROUPS
        };
        if tally.profile.is_none()
            && self.profiles < room
            && !(tally.is_late && tally.count < LARGE)
        {
            self.profiles += 1;
            tally.profile = Some(Profile::default());
        }
        if let Some(profile) = &mut tally.profile {
            profile.offer(letter, envelope, &self.redactor);
        }
    }

    /// A large cause survives this wherever in the queue it starts.
    fn give_up_smaller_half(&mut self) {
        let mut ranks: Vec<_> = self
            .tallies
            .iter()
            .map(|(key, tally)| (tally.count, *key))
            .collect();
        let (smaller, ..) = ranks.select_nth_unstable(MAX_GROUPS / 2);
        for (_, key) in smaller {
            let had_profile = self
                .tallies
                .remove(key)
                .is_some_and(|tally| tally.profile.is_some());
            self.profiles -= usize::from(had_profile);
        }
        self.has_overflowed = true;
    }
}

impl Example {
    fn of(letter: &Letter, envelope: &Envelope, by: &[By], redactor: &Redactor) -> Self {
        let mut shown = redactor.envelope_of(&letter.message, envelope);
        shown.error = shown.error.as_deref().map(shortened);
        for text in redact::names_mut(&mut shown).into_iter().flatten() {
            if text.len() > LONGEST_TEXT {
                *text = shortened(text).into();
            }
        }
        Self {
            labels: by
                .iter()
                .map(|by| by.label(&letter.message, envelope, &shown, redactor))
                .collect(),
            envelope: shown,
        }
    }
}

/// For text that is redacted already: cutting first could hide a secret from the patterns.
fn shortened(text: &str) -> String {
    match text.floor_char_boundary(LONGEST_TEXT) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}
