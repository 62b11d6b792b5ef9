//! Bringing a replay's outcomes up to date after it has ended.

use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::examine::{Arrival, Trace};
use crate::broker::{Broker, Letter, Purpose, Route};
use crate::error::Result;
use crate::journal::State;
use crate::journal::run::{Entry, Event, Fate, Likeness, Log, Run, Seqs, entries, records};
use crate::message::{LetterHash, Text};
use crate::triage::Triage;

const MOST_UNMARKED: usize = 200_000;

/// What a later look at the dead-letter queue shows of one replay.
pub struct Sightings {
    run: String,
    started: Timestamp,
    returned: Seqs,
    /// Dead letters without its mark that failed since it began.
    unmarked: Vec<Option<(Arrival, LetterHash)>>,
    /// Indexes into `unmarked`, by likeness.
    alike: HashMap<u64, Vec<usize>>,
}

impl Sightings {
    pub fn new(run: &Run) -> Self {
        Self {
            run: run.record.id.clone(),
            started: run.record.started,
            returned: Seqs::default(),
            unmarked: Vec::new(),
            alike: HashMap::default(),
        }
    }

    pub fn add(&mut self, letter: &Letter, triage: &Triage) {
        let arrival = Arrival::of(letter, triage, &self.run);
        match arrival.trace {
            Trace::Ours(seq) if seq != u64::MAX => self.returned.push(seq),
            Trace::Unmarked(likeness)
                if arrival.failed_at > Some(self.started)
                    && self.unmarked.len() < MOST_UNMARKED =>
            {
                for key in likeness.arrival_keys() {
                    self.alike.entry(key).or_default().push(self.unmarked.len());
                }
                self.unmarked.push(Some((arrival, letter.message.hash())));
            }
            _ => {}
        }
    }

    /// Whether an unmarked dead letter is this message again. Each one accounts for one message.
    fn claim(&mut self, entry: &Entry) -> bool {
        let target = entry.target.as_deref().unwrap_or_default();
        entry
            .likeness
            .into_iter()
            .flat_map(Likeness::sent_keys)
            .any(|key| {
                let Some(indexes) = self.alike.get_mut(&key) else {
                    return false;
                };
                let fits = |(arrival, hash): &mut (Arrival, LetterHash)| {
                    *hash != entry.hash && arrival.may_be_from(target)
                };
                let found = indexes
                    .iter()
                    .rposition(|index| self.unmarked[*index].take_if(fits).is_some());
                found
                    .map(|position| indexes.swap_remove(position))
                    .is_some()
            })
    }
}

/// The targets of a replay that have nothing unfinished, and so have consumed all that it sent. They
/// are looked at before the dead-letter queue is, so that no failure slips between the two looks.
pub async fn drained_targets(
    run: &Run,
    broker: &dyn Broker,
) -> Result<HashSet<(Text, Option<Text>)>> {
    let watch = run.record.watch_ms.map(Duration::from_millis);
    let quiet_since = run
        .history
        .timeline
        .last()
        .map_or(run.record.started, |moment| moment.at);
    let quiet = quiet_since.duration_until(Timestamp::now()).unsigned_abs();
    let mut targets = HashSet::default();
    // An unwatched replay is never shown as resolved.
    if watch.is_some_and(|watch| quiet >= watch) {
        run.each_entry(|_, entry, fate| {
            targets.extend(
                entry
                    .target
                    .filter(|_| fate == Fate::Done)
                    .map(|target| (target, entry.consumer)),
            )
        })?;
    }
    let mut drained = HashSet::default();
    for (target, consumer) in targets {
        let route = Route {
            target: target.clone(),
            consumer: consumer.clone(),
            purpose: Purpose::Replay,
        };
        let load = broker
            .target(&run.record.address, &route)
            .await?
            .info()
            .load;
        if load.waiting == Some(0) && matches!(load.unfinished(), Some((0, age)) if age <= quiet) {
            drained.insert((target, consumer));
        }
    }
    Ok(drained)
}

/// Journals what has changed. `drained` is empty unless the whole queue was read. `run` is locked.
pub async fn update(
    run: &mut Run,
    state: &State,
    mut sightings: Sightings,
    drained: &HashSet<(Text, Option<Text>)>,
) -> Result<()> {
    let mut returned: HashSet<u64> = sightings.returned.iter().collect();
    // A return may have been taken out of the queue again since.
    for later in records(state)? {
        let (operation, record) = later?;
        if record.started < run.record.started {
            break;
        }
        let had_returns =
            record.queue == run.record.queue || run.record.fails_to.contains(&record.queue);
        if had_returns && record.id != run.record.id {
            for entry in entries(&operation)? {
                returned.extend(
                    entry?
                        .1
                        .returned_from
                        .filter(|(id, _)| *id == run.record.id)
                        .map(|(_, seq)| seq),
                );
            }
        }
    }
    let (mut failed, mut resolved) = (Seqs::default(), Seqs::default());
    run.each_entry(|seq, entry, fate| {
        if fate == Fate::FailedAgain && !returned.contains(&seq) {
            sightings.claim(&entry);
        }
    })?;
    run.each_entry(|seq, entry, fate| {
        let came_back =
            returned.contains(&seq) || run.history.is_restorable(seq) && sightings.claim(&entry);
        match fate {
            Fate::Done | Fate::Resolved if came_back => failed.push(seq),
            Fate::Done
                if entry
                    .target
                    .is_some_and(|target| drained.contains(&(target, entry.consumer))) =>
            {
                resolved.push(seq)
            }
            _ => {}
        }
    })?;
    let log = Log::open(&run.operation, std::mem::take(&mut run.history))?;
    if !failed.is_empty() {
        log.note(&Event::Returned { seqs: failed });
    }
    if !resolved.is_empty() {
        log.note(&Event::Resolved { seqs: resolved });
    }
    let written = log.sync().await;
    run.history = log.take_history();
    written
}
