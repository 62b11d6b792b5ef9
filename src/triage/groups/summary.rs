//! The finished groups, redacted and ready to print.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashMap;
use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use super::by::Label;
use super::{Example, Field, Groups, Histogram, Tally, Timeline};
use crate::message::{Class, Message, Text};
use crate::triage::advice;
use crate::triage::common::{Common, Comparison};
use crate::triage::redact::whole_seconds;

/// Only the largest groups are compared with the rest.
const COMPARED_GROUPS: usize = 100;

#[derive(Serialize)]
pub struct Grouping {
    pub total: u64,
    /// Messages in groups too small to keep, once there were too many.
    pub ungrouped: u64,
    /// Biggest first.
    pub groups: Vec<Group>,
}

/// Under `--by`, a field that the messages do not agree on is `None`.
#[derive(Serialize)]
pub struct Group {
    pub group: Option<Text>,
    pub reason: Option<Text>,
    pub source: Option<Text>,
    pub class: Option<Class>,
    pub count: u64,
    /// False if some of its messages may be among the ungrouped.
    pub count_is_exact: bool,
    pub share: f64,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub by: IndexMap<String, Option<String>>,
    /// The error of its first message.
    pub error: Option<String>,
    pub example_id: Option<Text>,
    pub first_failed_at: Option<Timestamp>,
    pub last_failed_at: Option<Timestamp>,
    pub first_sent_at: Option<Timestamp>,
    pub last_sent_at: Option<Timestamp>,
    /// When retention deletes the oldest.
    pub expires_at: Option<Timestamp>,
    pub timeline: Option<Timeline>,
    pub common: Vec<Common>,
    /// How many messages `common` rests on, where it is about bodies and headers.
    pub sampled: u64,
    pub advice: Option<&'static str>,
}

impl Tally {
    fn agrees_on(&self, field: Field) -> bool {
        let mut tracked = Field::TRACKED.iter().zip(&self.agreed);
        tracked.any(|(tracked, agreed)| *tracked == field && agreed.is_some())
    }
}

impl Groups {
    pub fn finish(self, retention: Option<Duration>) -> Grouping {
        let described = self
            .tallies
            .values()
            .filter_map(|t| Some((&**t, t.example.as_deref()?)));
        let mut tallies: Vec<(&Tally, &Example)> = described.collect();
        tallies.sort_by_cached_key(|(tally, Example { envelope, labels })| {
            let labels: Vec<_> = labels.iter().map(Label::text).collect();
            (
                Reverse(tally.count),
                labels,
                &envelope.group,
                &envelope.source,
                &envelope.id,
            )
        });
        let mut axis = Histogram::default();
        tallies
            .iter()
            .for_each(|(tally, _)| axis.span(&tally.histogram));
        let profiles = tallies
            .iter()
            .filter_map(|(t, _)| Some((t.count, t.profile.as_ref()?)));
        let comparison = Comparison::new(profiles.take(COMPARED_GROUPS).collect(), &self.redactor);
        let mut numbers = vec![HashMap::default(); self.by.len()];
        let mut groups = Vec::with_capacity(tallies.len());
        for (rank, (tally, Example { envelope, labels })) in tallies.into_iter().enumerate() {
            let labels = labels
                .iter()
                .zip(&mut numbers)
                .map(|(label, seen)| label.numbered(seen));
            let is_one_cause = tally.agrees_on(Field::Group);
            let class = Some(envelope.class).filter(|_| tally.agrees_on(Field::Class));
            let agreed = |field: Field| {
                let is_news = !self.by.contains(&super::By::Field(field));
                let value = field.value(&Message::default(), envelope)?;
                (is_news && tally.agrees_on(field)).then(|| value.into_owned())
            };
            let profile = tally.profile.as_ref().filter(|_| rank < COMPARED_GROUPS);
            let expiry = |(at, retention): (Timestamp, Duration)| at.checked_add(retention).ok();
            groups.push(Group {
                group: is_one_cause.then(|| envelope.group.clone()),
                reason: envelope
                    .reason
                    .clone()
                    .filter(|_| tally.agrees_on(Field::Reason)),
                source: envelope
                    .source
                    .clone()
                    .filter(|_| tally.agrees_on(Field::Source)),
                class,
                count: tally.count,
                count_is_exact: !tally.is_late,
                share: tally.count as f64 / self.total as f64,
                by: self.by.iter().map(super::By::name).zip(labels).collect(),
                error: envelope.error.clone().filter(|_| is_one_cause),
                example_id: envelope.id.clone(),
                first_failed_at: tally.first_failed.first().map(whole_seconds),
                last_failed_at: tally
                    .failed
                    .last()
                    .map(|at| tally.first_failed.last().map_or(at, |first| first.max(at)))
                    .map(whole_seconds),
                first_sent_at: tally.sent.first().map(whole_seconds),
                last_sent_at: tally.sent.last().map(whole_seconds),
                expires_at: tally
                    .stored
                    .first()
                    .zip(retention)
                    .and_then(expiry)
                    .map(whole_seconds),
                timeline: tally.histogram.on(&axis),
                common: profile.map_or_else(Vec::new, |profile| comparison.of(profile, &agreed)),
                sampled: profile.map_or(0, |profile| profile.sampled().into()),
                advice: class.map(advice),
            });
        }
        Grouping {
            total: self.total,
            ungrouped: self.total - groups.iter().map(|group| group.count).sum::<u64>(),
            groups,
        }
    }
}

impl Label {
    fn text(&self) -> Option<&str> {
        match self {
            Self::Absent => None,
            Self::Shown(text) | Self::Hidden(text, _) => Some(text),
        }
    }

    /// Hidden values are numbered by rank, since a hash of a short value could be guessed.
    fn numbered(&self, seen: &mut HashMap<u64, usize>) -> Option<String> {
        match self {
            Self::Hidden(text, hash) => {
                let next = seen.len() + 1;
                Some(format!("{text} #{}", seen.entry(*hash).or_insert(next)))
            }
            _ => self.text().map(String::from),
        }
    }
}
