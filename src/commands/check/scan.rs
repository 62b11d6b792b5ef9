//! `check --scan`: the ages and causes that only the messages themselves can tell.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::Serialize;

use crate::broker::survey::expiry;
use crate::commands::context::Context;
use crate::commands::look::{Look, ScanArgs};
use crate::error::Result;
use crate::message::Text;
use crate::replay::policy::Policies;
use crate::select::{Selection, Sifted};
use crate::triage::redact::scrub_id;
use crate::ui;
use crate::watch::discover::Watched;
use crate::watch::figures::{Figure, seconds_between};
use crate::watch::judge::Figures;

/// The most values of one label for one queue, besides [`OTHER`].
const LABELS: usize = 20;
const LABEL_CHARS: usize = 100;
/// The most distinct values counted while reading.
const TRACKED: usize = 10_000;
const OTHER: &str = "(other)";
const NONE: &str = "(none)";

/// Counts by redacted value, commonest first.
#[derive(Serialize)]
pub struct Causes {
    pub read: u64,
    pub complete: bool,
    pub by_reason: IndexMap<String, u64>,
    pub by_event_type: IndexMap<String, u64>,
    pub by_consumer_version: IndexMap<String, u64>,
}

/// Reads the queue, and improves `figures` with what its messages say.
pub async fn read(
    context: &Context,
    queue: &Watched,
    args: &ScanArgs,
    figures: &mut Figures,
) -> Result<Causes> {
    let look = Look::begin(
        context,
        "check",
        &queue.facts.address,
        &Selection::default(),
        args,
        false,
    )
    .await?;
    let retention = look.queue.info.retention.or(queue.facts.retention());
    let tally = Tally {
        policy: queue.policy.clone(),
        ..Tally::default()
    };
    let (tally, seen) = look
        .read(context, None, tally, |tally, batch: &[Sifted]| {
            batch.iter().for_each(|sifted| tally.add(sifted));
            Ok(())
        })
        .await?;
    let now = Timestamp::now();
    let improve = |figure: &mut Figure, seconds: Option<f64>| match seconds {
        Some(seconds) if seen.complete() => *figure = Figure::Is(seconds),
        Some(seconds) if figure.value().is_none() => {
            *figure = Figure::AtBest(seconds, "the scan read only part of the queue".to_owned());
        }
        None if matches!(figure, Figure::Unknown(_)) => {
            *figure = Figure::Unknown("neither the broker nor the messages tell".to_owned());
        }
        _ => {}
    };
    improve(
        &mut figures.oldest_age_seconds,
        tally.oldest.map(|oldest| seconds_between(oldest, now)),
    );
    improve(
        &mut figures.review_overdue_seconds,
        tally.due.map(|due| seconds_between(due, now)),
    );
    // Where the broker names the moment itself, it knows better than a message's own time.
    if queue.facts.expires.is_none() {
        improve(
            &mut figures.time_left_seconds,
            expiry(tally.first_stored, retention).map(|at| seconds_between(now, at)),
        );
    }
    let [by_reason, by_event_type, by_consumer_version] = tally.counts.map(Counter::commonest);
    Ok(Causes {
        read: seen.read,
        complete: seen.complete(),
        by_reason,
        by_event_type,
        by_consumer_version,
    })
}

#[derive(Default)]
struct Tally {
    policy: Policies,
    oldest: Option<Timestamp>,
    first_stored: Option<Timestamp>,
    /// The earliest review deadline of any message.
    due: Option<Timestamp>,
    counts: [Counter; 3],
}

impl Tally {
    fn add(
        &mut self,
        Sifted {
            letter, envelope, ..
        }: &Sifted,
    ) {
        let since = envelope.failed_at.or(letter.stored_at).or(envelope.sent_at);
        let is_of_type = |pattern: &wildmatch::WildMatch| {
            envelope
                .event_type
                .as_ref()
                .is_some_and(|name| pattern.matches(name))
        };
        let by_type = self
            .policy
            .event_types
            .iter()
            .filter(|(pattern, _)| is_of_type(pattern));
        let policies = by_type
            .map(|(_, policy)| policy)
            .chain([&self.policy.queue]);
        let deadline = policies.filter_map(|policy| policy.review_deadline).min();
        for (earliest, time) in [
            (&mut self.oldest, since),
            (&mut self.first_stored, letter.stored_at),
            (&mut self.due, expiry(since, deadline)),
        ] {
            *earliest = earliest.iter().copied().chain(time).min();
        }
        let values = [
            &envelope.reason,
            &envelope.event_type,
            &envelope.consumer_version,
        ];
        for (counter, value) in self.counts.iter_mut().zip(values) {
            counter.add(value.as_deref().unwrap_or(NONE));
        }
    }
}

#[derive(Default)]
struct Counter(HashMap<Text, u64>);

impl Counter {
    fn add(&mut self, value: &str) {
        // A value too long to be a name is free text, and no use as a label.
        let fits = value.len() <= 4 * LABEL_CHARS
            && (self.0.len() < TRACKED || self.0.contains_key(value));
        *self
            .0
            .entry(if fits { value } else { OTHER }.into())
            .or_default() += 1;
    }

    /// Values are merged after redaction, since two equal series would spoil the whole file.
    fn commonest(self) -> IndexMap<String, u64> {
        let mut counts = IndexMap::<String, u64>::new();
        for (value, count) in self.0 {
            *counts
                .entry(
                    ui::plain(&scrub_id(&value))
                        .chars()
                        .take(LABEL_CHARS)
                        .collect(),
                )
                .or_default() += count;
        }
        let mut other = counts.swap_remove(OTHER).unwrap_or(0);
        counts.sort_by_cached_key(|value, count| (Reverse(*count), value.clone()));
        other += counts
            .drain(LABELS.min(counts.len())..)
            .map(|(_, count)| count)
            .sum::<u64>();
        counts.extend((other > 0).then(|| (OTHER.to_owned(), other)));
        counts
    }
}
