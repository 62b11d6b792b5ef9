//! What a change would do, summed up from its candidates: what a dry-run prints, and what the
//! operator is asked about.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use tokio_util::sync::CancellationToken;

use super::intake::{Candidate, Intake, Step, Taken};
use super::plan_file::PlannedGroup;
use super::policy::Subject;
use crate::broker::Coverage;
use crate::error::{Error, Result};
use crate::message::{Class, Envelope, Message, Payload, Text};

/// The most that selected messages may weigh in memory. A larger selection streams.
pub const MEMORY_BUDGET: usize = 48 << 20;
const SAMPLES: usize = 3;
const MOST_GROUPS: usize = 200;
const MOST_KEYS: usize = 1_000_000;
const MOST_TEXTS: usize = 50;
const EXAMPLES: usize = 5;
const OFTEN_REPLAYED: u32 = 3;

#[derive(Default)]
pub struct Plan {
    pub selected: u64,
    pub bytes: u64,
    /// How the reading ended.
    pub reach: Reach,
    /// By route number.
    pub routes: Vec<RouteShare>,
    pub groups: IndexMap<(Text, Option<Text>), PlannedGroup>,
    pub left: Counted,
    pub notes: Counted,
    pub hazards: Counted,
    /// How many messages each rule gave a partition.
    pub partition_rules: IndexMap<&'static str, u64>,
    pub subjects: IndexSet<Subject>,
    pub edited: u64,
    pub edited_fields: IndexSet<String>,
    pub samples: Vec<Sample>,
    keys: foldhash::HashSet<u64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Reach {
    /// The memory budget was reached, and the rest will be read as the run goes.
    #[default]
    Streaming,
    Full(String),
    End(Coverage),
}

#[derive(Clone, Copy, Default)]
pub struct RouteShare {
    pub count: u64,
    /// Some of them died because that queue was full or slow.
    pub backpressure: bool,
}

pub struct Sample {
    pub message: Message,
    pub envelope: Arc<Envelope>,
    pub edited: Option<Payload>,
}

/// How many messages each text applies to, with some of their names.
#[derive(Default)]
pub struct Counted(pub IndexMap<String, (u64, Vec<Text>)>);

impl Counted {
    fn add(&mut self, text: &str, candidate: &Candidate) {
        let text = if self.0.len() < MOST_TEXTS || self.0.contains_key(text) {
            text
        } else {
            "other reasons"
        };
        if !self.0.contains_key(text) {
            self.0.insert(text.to_owned(), Default::default());
        }
        let (count, names) = &mut self.0[text];
        *count += 1;
        if names.len() < EXAMPLES {
            names.push(candidate.entry.name());
        }
    }

    pub fn total(&self) -> u64 {
        self.0.values().map(|(count, _)| count).sum()
    }
}

impl Plan {
    /// Reads until the selection ends or `take` has had enough.
    pub async fn gather(
        intake: &mut Intake,
        interrupt: &CancellationToken,
        mut take: impl FnMut(Vec<Candidate>, u64) -> Result<bool>,
    ) -> Result<Self> {
        let mut plan = Self::default();
        loop {
            let taken = interrupt
                .run_until_cancelled(intake.next())
                .await
                .ok_or_else(Error::interrupted)?;
            match taken? {
                Taken::Candidates(candidates) => {
                    candidates.iter().for_each(|candidate| plan.add(candidate));
                    if take(candidates, intake.found.read)? {
                        continue;
                    }
                }
                Taken::Full(why) => plan.reach = Reach::Full(why),
                Taken::End(coverage) => plan.reach = Reach::End(coverage),
            }
            plan.routes
                .resize(intake.routes.all().len(), RouteShare::default());
            return Ok(plan);
        }
    }

    pub fn is_complete(&self) -> bool {
        self.reach == Reach::End(Coverage::Complete)
    }

    fn add(&mut self, candidate: &Candidate) {
        if matches!(candidate.step, Step::Excuse) {
            return;
        }
        let envelope = &candidate.envelope;
        self.selected += 1;
        self.bytes += candidate.letter.message.body_bytes().len() as u64;
        if !self.subjects.contains(&candidate.subject) {
            self.subjects.insert(candidate.subject.clone());
        }
        let first_of_group = self.count_group(candidate);
        let mut edited = None;
        match &candidate.step {
            Step::Leave(why) => self.left.add(why, candidate),
            Step::Send { outgoing, route } => {
                self.routes
                    .resize(self.routes.len().max(route + 1), RouteShare::default());
                self.routes[*route].count += 1;
                self.routes[*route].backpressure |= envelope.class == Class::Backpressure;
                candidate
                    .notes
                    .iter()
                    .for_each(|note| self.notes.add(note, candidate));
                if let Some(hazard) = &candidate.hazard {
                    self.hazards.add(hazard, candidate);
                }
                if let Some(rule) = candidate.partition_rule {
                    *self.partition_rules.entry(rule).or_default() += 1;
                }
                if envelope.replays >= OFTEN_REPLAYED && outgoing.mark.replay_seq.is_some() {
                    self.notes
                        .add("already replayed three times or more", candidate);
                }
                let follows = self.keys.len() < MOST_KEYS
                    && candidate.key.is_some_and(|key| !self.keys.insert(key));
                if follows && envelope.replays > 0 && outgoing.mark.replay_seq.is_some() {
                    self.notes.add("came back from an earlier replay, so goes before the other dead letters of its key", candidate);
                }
                if let Some(revision) = &candidate.revision {
                    self.edited += 1;
                    let room = MOST_TEXTS.saturating_sub(self.edited_fields.len());
                    self.edited_fields
                        .extend(revision.fields.iter().take(room).cloned());
                    edited.clone_from(&outgoing.message.body);
                }
            }
            Step::Retire | Step::Excuse => {}
        }
        // The first few, but a new cause or the first edit is worth more than a repeat.
        if self.samples.len() == SAMPLES
            && (first_of_group && self.groups.len() <= SAMPLES
                || edited.is_some() && self.edited == 1)
        {
            self.samples
                .remove(SAMPLES - self.groups.len().clamp(1, SAMPLES - 1));
        }
        if self.samples.len() < SAMPLES {
            self.samples.push(Sample {
                message: candidate.letter.message.clone(),
                envelope: Arc::clone(envelope),
                edited,
            });
        }
    }

    fn count_group(&mut self, candidate: &Candidate) -> bool {
        let envelope = &candidate.envelope;
        let key = (envelope.group.clone(), candidate.entry.target.clone());
        if let Some(group) = self.groups.get_mut(&key) {
            group.count += 1;
            return false;
        }
        if self.groups.len() < MOST_GROUPS {
            let (group, target) = key.clone();
            let reason = envelope
                .reason
                .as_deref()
                .map(|reason| crate::triage::redact::scrub(reason).into());
            self.groups.insert(
                key,
                PlannedGroup {
                    group,
                    reason,
                    class: envelope.class,
                    target,
                    count: 1,
                },
            );
        }
        true
    }
}

/// Puts candidates in the order of sending, and returns the size of the canary that leads it: at
/// least `canary`, and one of every group and target that can go first without overtaking its key.
pub fn arrange(candidates: &mut Vec<Candidate>, canary: usize) -> usize {
    restore_key_order(candidates);
    if canary == 0 {
        return 0;
    }
    let kind = |candidate: &Candidate| match &candidate.step {
        Step::Send { route, .. } => Some((candidate.envelope.group.clone(), *route)),
        _ => None,
    };
    let mut untried: IndexSet<_> = candidates.iter().filter_map(kind).collect();
    untried.truncate(MOST_GROUPS);
    let mut spare = canary.saturating_sub(untried.len());
    let mut passed_keys = foldhash::HashSet::default();
    let (mut front, mut rest, mut size) = (Vec::new(), Vec::new(), 0);
    for candidate in candidates.drain(..) {
        let free = candidate.key.is_none_or(|key| !passed_keys.contains(&key));
        let chosen = match kind(&candidate) {
            Some(kind) if free && untried.swap_remove(&kind) => true,
            Some(_) if free && spare > 0 => {
                spare -= 1;
                true
            }
            Some(_) => false,
            None => {
                front.push(candidate);
                continue;
            }
        };
        size += usize::from(chosen);
        passed_keys.extend(candidate.key.filter(|_| !chosen));
        if chosen { &mut front } else { &mut rest }.push(candidate);
    }
    *candidates = front;
    candidates.append(&mut rest);
    size.max(canary)
}

/// A message that died again stands at the tail, behind the later ones of its key that were held
/// back for it. It goes before them again.
fn restore_key_order(candidates: &mut [Candidate]) {
    let replays = |candidate: &Candidate| candidate.key.map_or(0, |_| candidate.envelope.replays);
    if candidates.iter().any(|candidate| replays(candidate) > 0) {
        candidates.sort_by_key(|candidate| std::cmp::Reverse(replays(candidate)));
        let mut places: Vec<_> = candidates.iter().map(|candidate| candidate.place).collect();
        places.sort_unstable();
        candidates
            .iter_mut()
            .zip(places)
            .for_each(|(candidate, place)| candidate.place = place);
    }
}
