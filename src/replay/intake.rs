//! From a scan to numbered candidates: reading, selecting, routing and checking, in the queue's
//! order. It can reach no target, so a dry-run and a replay share it.

mod batches;
mod order;
mod routes;

use std::sync::Arc;

use compact_str::ToCompactString;
use jiff::Timestamp;

use self::batches::Batch;
pub use self::batches::Batches;
use self::order::Skips;
pub use self::order::{HELD_BACK, Holds};
pub use self::routes::{Routed, Routes};
use super::examine::{Draft, Examination, Examined, Examiner};
use super::policy::{Policies, Subject};
use super::wanted::{Identity, Wanted, Wish};
use crate::broker::{Consent, Coverage, Letter, Outgoing, Scan, Verdict};
use crate::error::Result;
use crate::journal::run::{Entry, Revision};
use crate::message::Envelope;

/// A selected dead letter.
pub struct Candidate {
    pub seq: u64,
    /// Its place in the queue, as this scan found it.
    pub place: u64,
    pub key: Option<u64>,
    pub letter: Letter,
    pub envelope: Arc<Envelope>,
    pub entry: Entry,
    /// An earlier session has it in the journal already.
    pub listed: bool,
    pub revision: Option<Revision>,
    pub subject: Subject,
    pub step: Step,
    /// What the operator should know about sending it.
    pub notes: Vec<String>,
    /// Why it may be sent only under `--no-guard`.
    pub hazard: Option<Box<str>>,
    /// What chose its partition.
    pub partition_rule: Option<&'static str>,
    pub weight: usize,
}

pub enum Step {
    Send {
        outgoing: Box<Outgoing>,
        route: usize,
    },
    /// Archived and removed: a discard.
    Retire,
    /// Confirmed in an earlier session, so only removed.
    Excuse,
    Leave(String),
}

pub enum Taken {
    /// Perhaps none, if nothing in a batch was selected.
    Candidates(Vec<Candidate>),
    /// Nothing more until something is removed, and why.
    Full(String),
    End(Coverage),
}

pub struct Intake {
    pub scan: Arc<dyn Scan>,
    pub examiner: Arc<Examiner>,
    pub batches: Batches,
    pub routes: Routes,
    pub wanted: Wanted,
    pub policies: Policies,
    pub consent: Consent,
    /// How many more the filter may select.
    pub limit: Option<u64>,
    pub next_seq: u64,
    /// For a resumed run: how many of the messages that it began with are still to be read. Past
    /// them, a message with no time of failure is a later arrival.
    pub backlog: Option<u64>,
    /// Passing over a message holds back the later ones of its key.
    pub strict_order: bool,
    /// Selected messages stay too, so a rotation must move them with the rest.
    pub keeps_all: bool,
    pub found: Found,
}

/// What an intake has come across besides candidates.
#[derive(Default)]
pub struct Found {
    pub read: u64,
    /// Messages that an earlier session of this run sent and that died again, with their keys.
    pub returned: Vec<(u64, Option<u64>)>,
    holds: Holds,
    skips: Skips,
}

impl Intake {
    /// The future may be dropped, but only just before the scan is closed.
    pub async fn next(&mut self) -> Result<Taken> {
        if self.limit == Some(0) && self.wanted.is_served() {
            return Ok(Taken::End(Coverage::Complete));
        }
        // A resumed run or a plan can need messages beyond that many matches.
        let enough = self
            .limit
            .filter(|_| self.backlog.is_none() && self.examiner.named.is_empty());
        let batch = match self
            .batches
            .next(&*self.scan, &self.examiner, enough)
            .await?
        {
            Batch::Examined(batch) => batch,
            Batch::Full(why) => return Ok(Taken::Full(why)),
            Batch::End(coverage) => return Ok(Taken::End(coverage)),
        };
        let is_wanted = |one: &&Examined| matches!(one.finding, Examination::Wanted(_));
        let mut candidates = Vec::with_capacity(batch.iter().filter(is_wanted).count());
        let (mut kept, now) = (Vec::new(), Timestamp::now());
        for Examined { key, finding } in batch {
            self.found.read += 1;
            let letter = match finding {
                Examination::Wanted(mut draft) => {
                    let dated = draft
                        .envelope
                        .failed_at
                        .or(draft.letter.stored_at)
                        .is_some();
                    draft.matches &= dated || self.backlog != Some(0);
                    if let Some(wish) = self.choose(&draft) {
                        if !matches!(wish, Some(Wish::Excused { .. })) {
                            self.count_off_backlog();
                        }
                        kept.extend(self.keeps_all.then(|| draft.letter.clone()));
                        candidates.push(self.admit(key, *draft, wish, now).await?);
                        continue;
                    }
                    Some(draft.letter)
                }
                Examination::Unwanted { letter, returned } => {
                    self.found.returned.extend(returned.map(|seq| (seq, key)));
                    letter.map(|letter| *letter)
                }
            };
            self.count_off_backlog();
            if self.routes.keep_order() {
                self.found.skips.add(key);
            }
            kept.extend(letter);
        }
        if !kept.is_empty() {
            self.scan.keep(kept).await?;
        }
        Ok(Taken::Candidates(candidates))
    }

    /// Examines the targets again, now that they exist, and readies the candidates for them.
    pub async fn reroute(&mut self, candidates: &mut [Candidate]) -> Result<()> {
        self.routes.forget();
        for candidate in candidates {
            candidate.step = match std::mem::replace(&mut candidate.step, Step::Retire) {
                Step::Send { outgoing, .. } => self.route(outgoing, candidate).await?,
                other => other,
            };
        }
        Ok(())
    }

    fn count_off_backlog(&mut self) {
        self.backlog = self.backlog.map(|left| left.saturating_sub(1));
    }

    /// `Some(None)`: chosen by the filter.
    fn choose(&mut self, draft: &Draft) -> Option<Option<Wish>> {
        let identity = match &draft.envelope.id {
            _ if draft.entry.at.is_some() || draft.envelope.id_is_assigned => Identity::Unique,
            Some(_) => Identity::Named,
            None => Identity::Anonymous,
        };
        if let Some(wish) = self.wanted.claim(draft.entry.hash, identity) {
            return Some(Some(wish));
        }
        if !draft.matches || self.limit == Some(0) {
            return None;
        }
        self.limit = self.limit.map(|left| left - 1);
        Some(None)
    }

    async fn admit(
        &mut self,
        key: Option<u64>,
        draft: Draft,
        wish: Option<Wish>,
        now: Timestamp,
    ) -> Result<Candidate> {
        if let Some(queue) = &draft.quarantined_from {
            self.routes.may_fail_to(queue);
        }
        let earlier_seq = match wish {
            Some(Wish::Pending { seq, .. } | Wish::Excused { seq }) => Some(seq),
            _ => None,
        };
        let seq = earlier_seq.unwrap_or(self.next_seq);
        self.next_seq += u64::from(earlier_seq.is_none());
        let mut candidate = Candidate {
            seq,
            place: self.found.read,
            key,
            subject: self.policies.subject(
                &draft.envelope,
                draft.letter.stored_at,
                draft.quarantined,
                now,
            ),
            weight: draft.weight,
            letter: draft.letter,
            envelope: draft.envelope,
            entry: draft.entry,
            listed: earlier_seq.is_some(),
            revision: draft.revision,
            step: Step::Retire,
            hazard: None,
            partition_rule: None,
            notes: draft.warning.map(str::to_owned).into_iter().collect(),
        };
        candidate.subject.redirected = candidate.entry.target != candidate.envelope.source;
        let edited = candidate.revision.as_ref().map(|revision| revision.after);
        candidate.step = match draft.outgoing {
            _ if matches!(wish, Some(Wish::Excused { .. })) => Step::Excuse,
            Err(why) => Step::Leave(why),
            _ if !self.wanted.allows(
                candidate.entry.hash,
                candidate.entry.target.as_ref(),
                edited,
            ) =>
            {
                Step::Leave("its target or its edited body is not what the plan fixed".to_owned())
            }
            Ok(None) => Step::Retire,
            Ok(Some(outgoing)) => self.route(outgoing, &mut candidate).await?,
        };
        if matches!(candidate.step, Step::Leave(_)) && self.routes.keep_order() {
            self.found.holds.hold(key, candidate.place);
        }
        Ok(candidate)
    }

    async fn route(
        &mut self,
        mut outgoing: Box<Outgoing>,
        candidate: &mut Candidate,
    ) -> Result<Step> {
        if self.routes.keep_order() {
            if self.found.holds.holds(candidate.key, candidate.place) {
                return Ok(Step::Leave(HELD_BACK.to_owned()));
            }
            if self.found.skips.contains(candidate.key) {
                if self.strict_order {
                    return Ok(Step::Leave(order::BLOCKED.to_owned()));
                }
                candidate.notes.push(order::OVERTAKES.to_owned());
            }
            outgoing.mark.replay_seq = Some(candidate.seq.to_compact_string());
        }
        let route = match self.routes.find(&outgoing).await? {
            Ok(route) => route,
            Err(why) => return Ok(Step::Leave(why)),
        };
        let routed = self.routes.get(route);
        candidate.entry.consumer.clone_from(&routed.route.consumer);
        if candidate.revision.is_some() {
            candidate.weight += outgoing.message.body_bytes().len();
        }
        // The plan says what is wrong with the target; preparing for it would only say it again.
        if routed.is_reachable() {
            match routed.target.prepare(&mut outgoing, self.consent).await? {
                Verdict::Send => {}
                Verdict::SendByRule(rule) => candidate.partition_rule = Some(rule),
                Verdict::SendNoting(note) => candidate.notes.push(note),
                Verdict::SendUnguarded(why) => candidate.hazard = Some(why.into()),
                Verdict::Leave(why) => return Ok(Step::Leave(why)),
            }
        }
        Ok(Step::Send { outgoing, route })
    }
}
