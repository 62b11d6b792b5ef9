//! The fields of a sample of one group's messages: counts and hashes, never the messages.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use indexmap::IndexMap;

use crate::broker::Letter;
use crate::message::Envelope;
use crate::triage::body::{self, Body, Content, Json};
use crate::triage::groups::Field;
use crate::triage::redact::{self, Redactor};

/// The first this many messages are all sampled; after them the gaps grow with the count, so that
/// the sample reaches the end of the queue, and is about 550 of a million.
const SAMPLE_DENSITY: u64 = 50;
const MAX_SUBJECTS: usize = 300;
const MAX_PATH: usize = 200;
const MAX_ITEMS: usize = 5;
const MAX_VISITS: usize = 2_000;
const MAX_VALUES: usize = 12;
const LONGEST_VALUE: usize = 100;

#[derive(Default)]
pub struct Profile {
    offered: u64,
    next: u64,
    sampled: u32,
    subjects: IndexMap<Subject, Stats>,
    /// Some fields went uncounted, so none can be called missing.
    is_partial: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subject {
    pub place: Place,
    path: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Envelope(Field),
    Header,
    Body,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Empty,
    InvalidJson,
    /// A JSON type, `text` or `binary`.
    Of(&'static str),
}

/// Counts are of messages: the items of an array count once for each kind among them.
#[derive(Default)]
pub struct Stats {
    present: Count,
    kinds: Vec<(Kind, Count)>,
    values: Vec<(u64, Count)>,
    /// Its first value, if that may be shown.
    pub shown: Option<String>,
    /// The operator asked to see it, so one value throughout is news even with no other group.
    pub is_notable_alone: bool,
}

#[derive(Clone, Copy, Default)]
struct Count {
    messages: u32,
    last_message: u32,
}

impl Count {
    fn note(&mut self, message: u32) {
        self.messages += u32::from(self.last_message != message);
        self.last_message = message;
    }
}

impl Profile {
    pub fn offer(&mut self, letter: &Letter, envelope: &Envelope, redactor: &Redactor) {
        self.offered += 1;
        if self.offered < self.next {
            return;
        }
        self.next = self.offered + 1 + self.offered / SAMPLE_DENSITY;
        self.sampled += 1;
        let message = &letter.message;
        for &field in Field::TELLING {
            if let Some(value) = field.value(message, envelope) {
                self.note(Place::Envelope(field), "", Kind::Of("string"), Some(&value));
            }
        }
        if letter.sealed.is_some() {
            return;
        }
        for (name, value) in message.headers.iter().take(MAX_SUBJECTS / 3) {
            let name = String::from_utf8_lossy(name);
            if !redact::is_bookkeeping(&name) && !redact::is_failure_field(&name) {
                let text = value
                    .as_str()
                    .map_or_else(|| redact::header_value(value).to_string(), String::from);
                let kind = if text.is_empty() {
                    Kind::Empty
                } else {
                    Kind::Of("string")
                };
                let value = Some(&*text).filter(|text| !is_known(text, envelope));
                if let Some(stats) = self.note(Place::Header, &name, kind, value) {
                    stats.show(&text, redactor.shows_header(&name), redactor);
                }
            }
        }
        self.note_body(&Body::of(message), envelope, redactor);
    }

    fn note_body(&mut self, body: &Body<'_>, envelope: &Envelope, redactor: &Redactor) {
        let kind = match &body.content {
            Content::Json(json) => return self.note_json(json, envelope, redactor),
            Content::Absent => Kind::Null,
            Content::Empty => Kind::Empty,
            Content::BrokenJson(_) => Kind::InvalidJson,
            Content::Text => Kind::Of("text"),
            Content::Binary => Kind::Of("binary"),
            Content::Unread(_) => Kind::Of("too large to decode"),
        };
        let wrappings = body.wrappings.join("+");
        let value = Some(&*wrappings).filter(|text| !text.is_empty());
        if let Some(stats) = self.note(Place::Body, "", kind, value) {
            stats.show(&wrappings, value.is_some(), redactor);
        }
    }

    fn note_json(&mut self, json: &Json, envelope: &Envelope, redactor: &Redactor) {
        let mut visits = 0;
        body::walk(json, MAX_ITEMS, &mut |path, value| {
            let kind = match value {
                Json::Null => Kind::Null,
                Json::TStr(text) if text.is_empty() => Kind::Empty,
                Json::Arr(items) if items.is_empty() => Kind::Empty,
                Json::Obj(members) if members.is_empty() => Kind::Empty,
                _ => Kind::Of(body::type_name(value)),
            };
            let is_scalar = matches!(kind, Kind::Of("string" | "number" | "boolean"));
            let text = is_scalar.then(|| body::spelling(value));
            let text = text.as_deref().filter(|text| !is_known(text, envelope));
            if !redact::is_failure_field(path)
                && let Some(stats) = self.note(Place::Body, path, kind, text)
                && let Some(text) = text
            {
                stats.show(text, redactor.shows_path(path), redactor);
                if matches!(value, Json::Bool(_)) {
                    stats.shown = Some(text.to_owned());
                }
            }
            visits += 1;
            visits < MAX_VISITS
        });
        self.is_partial |= visits == MAX_VISITS;
    }

    /// Gives the subject's counts the first time that it is seen.
    fn note(
        &mut self,
        place: Place,
        path: &str,
        kind: Kind,
        value: Option<&str>,
    ) -> Option<&mut Stats> {
        let subject = Subject {
            place,
            path: path.to_owned(),
        };
        let is_new = !self.subjects.contains_key(&subject);
        if is_new && (self.subjects.len() == MAX_SUBJECTS || path.len() > MAX_PATH) {
            self.is_partial = true;
            return None;
        }
        let stats = self.subjects.entry(subject).or_default();
        stats.present.note(self.sampled);
        note_in(&mut stats.kinds, kind, self.sampled);
        if let Some(value) = value {
            note_in(
                &mut stats.values,
                FixedState::default().hash_one(value),
                self.sampled,
            );
        }
        is_new.then_some(stats)
    }

    pub fn sampled(&self) -> u32 {
        self.sampled
    }

    pub(super) fn share(&self, messages: u32) -> f64 {
        f64::from(messages) / f64::from(self.sampled)
    }

    pub(super) fn subjects(&self) -> impl Iterator<Item = (&Subject, &Stats)> {
        self.subjects.iter()
    }

    pub(super) fn get(&self, subject: &Subject) -> Option<&Stats> {
        self.subjects.get(subject)
    }

    pub(super) fn present(&self, subject: &Subject) -> u32 {
        self.get(subject).map_or(0, Stats::present)
    }

    /// How many messages lack a header, or lack a member although they have its parent object.
    pub(super) fn absent(&self, subject: &Subject) -> Option<u32> {
        let expected = match subject.place {
            _ if self.is_partial || subject.path.ends_with(']') => return None,
            Place::Envelope(_) => return None,
            Place::Header => self.sampled,
            Place::Body => {
                let start = if subject.path.ends_with('"') {
                    ".\""
                } else {
                    "."
                };
                let parent = Subject {
                    place: Place::Body,
                    path: subject.path.rsplit_once(start)?.0.to_owned(),
                };
                self.get(&parent)?.count(Kind::Of("object"))
            }
        };
        expected.checked_sub(self.present(subject))
    }
}

/// A value that the envelope has is reported from there.
fn is_known(value: &str, envelope: &Envelope) -> bool {
    redact::is_in_envelope(value, envelope)
        || [envelope.key.as_deref(), envelope.error.as_deref()].contains(&Some(value))
}

/// When the list is full its rarest item makes way, so a value that turns up late is still counted.
fn note_in<T: PartialEq>(counts: &mut Vec<(T, Count)>, item: T, message: u32) {
    if let Some((_, count)) = counts.iter_mut().find(|(known, _)| *known == item) {
        return count.note(message);
    }
    if counts.len() == MAX_VALUES {
        counts.sort_by_key(|(_, count)| std::cmp::Reverse((count.messages, count.last_message)));
        counts.pop();
    }
    let mut count = Count::default();
    count.note(message);
    counts.push((item, count));
}

fn count_in<T: PartialEq>(counts: &[(T, Count)], item: &T) -> u32 {
    let found = counts.iter().find(|(known, _)| known == item);
    found.map_or(0, |(_, count)| count.messages)
}

impl Stats {
    fn show(&mut self, value: &str, is_shown: bool, redactor: &Redactor) {
        if is_shown && value.len() <= LONGEST_VALUE {
            self.shown = Some(value.to_owned());
            self.is_notable_alone = !redactor.reveals();
        }
    }

    pub fn present(&self) -> u32 {
        self.present.messages
    }

    pub fn kinds(&self) -> impl Iterator<Item = (Kind, u32)> {
        self.kinds
            .iter()
            .map(|(kind, count)| (*kind, count.messages))
    }

    pub fn count(&self, kind: Kind) -> u32 {
        count_in(&self.kinds, &kind)
    }

    pub fn having(&self, hash: u64) -> u32 {
        count_in(&self.values, &hash)
    }

    pub fn only_value(&self) -> Option<u64> {
        match self.values[..] {
            [(hash, count)] if count.messages == self.present() => Some(hash),
            _ => None,
        }
    }
}

impl Subject {
    pub fn name(&self, redactor: &Redactor) -> String {
        match self.place {
            Place::Envelope(field) => field.name(),
            Place::Header => format!("header:{}", redactor.name(&self.path)),
            Place::Body if self.path.is_empty() => "body".into(),
            Place::Body => redactor.name(&self.path),
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Empty => "empty",
            Self::InvalidJson => "invalid JSON",
            Self::Of(name) => name,
        }
    }
}
