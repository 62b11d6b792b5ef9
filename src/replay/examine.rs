//! The work on one dead letter that needs no other: is it selected, and what would be sent?

use std::hash::BuildHasher;
use std::sync::Arc;

use compact_str::ToCompactString;
use foldhash::HashSet;
use foldhash::quality::FixedState;
use jiff::Timestamp;

use super::edit::Edit;
use crate::broker::{Letter, Outgoing, Purpose};
use crate::error::{Error, Result};
use crate::journal::run::{Entry, Likeness, Revision};
use crate::message::{Envelope, LetterHash, Mark, Text};
use crate::select::Filter;
use crate::triage::Triage;
use crate::triage::redact::scrub_id;

pub const NO_SOURCE: &str = "it does not say which queue it came from; name one with --to QUEUE";
/// What a candidate costs in memory beyond its message: the envelope, the entry, the copy's lists.
const OVERHEAD: usize = 1800;

/// What is to become of the selected messages.
pub enum Aim {
    Replay {
        to: Option<Text>,
        fallback: Option<Text>,
        edit: Option<Edit>,
        watched: bool,
    },
    Discard,
    /// Moved as they are. `mark` has what a quarantine adds.
    Park {
        to: Text,
        mark: Mark,
    },
}

pub struct Examiner {
    pub run: Text,
    pub triage: Arc<Triage>,
    pub aim: Aim,
    /// `None` when only the `named` ones are wanted.
    pub filter: Option<Filter>,
    pub named: HashSet<LetterHash>,
    /// For a resumed run: whatever failed after this arrived after the run began.
    pub cutoff: Option<Timestamp>,
}

pub struct Examined {
    /// Stands for the key that order is kept by.
    pub key: Option<u64>,
    pub finding: Examination,
}

pub enum Examination {
    Unwanted {
        /// If the scan wants it back.
        letter: Option<Box<Letter>>,
        /// This very run sent it, under that number.
        returned: Option<u64>,
    },
    Wanted(Box<Draft>),
}

pub struct Draft {
    pub letter: Letter,
    pub weight: usize,
    /// It matches the filter, whether or not it is also named.
    pub matches: bool,
    pub envelope: Arc<Envelope>,
    pub entry: Entry,
    pub quarantined: bool,
    pub quarantined_from: Option<Text>,
    /// `None` for a discard. The error is why it cannot be sent.
    pub outgoing: Result<Option<Box<Outgoing>>, String>,
    pub revision: Option<Revision>,
    pub warning: Option<&'static str>,
}

impl Examiner {
    /// `keeps` says whether the scan wants unwanted letters back. Blocks.
    pub fn all(&self, letters: Vec<Letter>, keeps: bool) -> Result<Vec<Examined>> {
        let runs_jq = self.edits_by_jq() || self.filter.as_ref().is_some_and(Filter::runs_jq);
        crate::jq::filter_map(runs_jq, letters, |letter| self.one(letter, keeps).map(Some))
    }

    /// See [`Filter::minds_reading_ahead`].
    pub fn minds_reading_ahead(&self) -> bool {
        self.edits_by_jq()
            || self
                .filter
                .as_ref()
                .is_some_and(Filter::minds_reading_ahead)
    }

    fn edits_by_jq(&self) -> bool {
        matches!(&self.aim, Aim::Replay { edit: Some(edit), .. } if edit.runs_jq())
    }

    fn one(&self, letter: Letter, keeps: bool) -> Result<Examined> {
        if letter.sealed.is_some() {
            return Err(
                Error::refused("this export is encrypted, and its key is not here")
                    .hint("run the command where the export was made, or with its age identity"),
            );
        }
        let envelope = self.triage.envelope(&letter);
        let key = order_key(&envelope);
        let mark = Mark::read(&letter.message);
        let unwanted = |letter, returned| Examination::Unwanted {
            letter: keeps.then(|| Box::new(letter)),
            returned,
        };
        if let Some(seq) = own_number(&mark, &self.run) {
            let finding = unwanted(letter, Some(seq));
            return Ok(Examined { key, finding });
        }
        let later = self
            .cutoff
            .is_some_and(|cutoff| envelope.failed_at.max(letter.stored_at) > Some(cutoff));
        let matches = match &self.filter {
            Some(filter) if !later => filter.matches(&letter, &envelope)?,
            _ => false,
        };
        let hash = (matches || !self.named.is_empty())
            .then(|| letter.hash.unwrap_or_else(|| letter.message.hash()));
        let finding = match hash.filter(|hash| matches || self.named.contains(hash)) {
            Some(hash) => {
                Examination::Wanted(self.draft(letter, Arc::new(envelope), mark, hash, matches))
            }
            None => unwanted(letter, None),
        };
        Ok(Examined { key, finding })
    }

    fn draft(
        &self,
        letter: Letter,
        envelope: Arc<Envelope>,
        mark: Mark,
        hash: LetterHash,
        matches: bool,
    ) -> Box<Draft> {
        let message = &letter.message;
        let id = envelope.id.as_deref().map(|id| Text::from(scrub_id(id)));
        let at = message
            .position()
            .map(Text::from)
            .or_else(|| message.properties.text("MessageId").map(Text::from));
        let entry = Entry {
            at: at.filter(|at| Some(at) != id.as_ref()),
            id,
            returned_from: mark.replay_id.clone().zip(number(&mark)),
            ..Entry::of(hash)
        };
        let quarantined = mark.quarantine_id.is_some();
        let mut draft = Box::new(Draft {
            weight: message.weight() + envelope.error.as_ref().map_or(0, String::len) + OVERHEAD,
            letter,
            matches,
            envelope,
            entry,
            quarantined,
            quarantined_from: mark.quarantine_from.clone(),
            outgoing: Ok(None),
            revision: None,
            warning: None,
        });
        draft.outgoing = match &self.aim {
            Aim::Discard => Ok(None),
            Aim::Replay {
                to,
                fallback,
                edit,
                watched,
            } => {
                let target = to
                    .as_ref()
                    .or(draft.envelope.source.as_ref())
                    .or(fallback.as_ref())
                    .cloned();
                draft.entry.target.clone_from(&target);
                target
                    .ok_or_else(|| NO_SOURCE.to_owned())
                    .and_then(|target| {
                        let outgoing = self.replayed(target, mark, edit.as_ref(), &mut draft)?;
                        draft.entry.likeness = watched
                            .then(|| Likeness::of(&draft.envelope, outgoing.message.body_bytes()));
                        Ok(Some(outgoing))
                    })
            }
            Aim::Park { to, mark: added } => {
                draft.entry.target = Some(to.clone());
                Ok(Some(Box::new(self.parked(
                    &draft.letter,
                    to,
                    mark,
                    added,
                    &draft.envelope,
                ))))
            }
        };
        draft
    }

    fn replayed(
        &self,
        target: Text,
        earlier: Mark,
        edit: Option<&Edit>,
        draft: &mut Draft,
    ) -> Result<Box<Outgoing>, String> {
        let undone = self.triage.undo(&draft.letter.message)?;
        let mut message = undone.message;
        draft.warning = undone.warning;
        if let Some((body, revision)) = edit
            .map(|edit| edit.apply(message.body_bytes()))
            .transpose()?
            .flatten()
        {
            message.body = Some(body.into());
            draft.revision = Some(revision);
        }
        let mark = Mark {
            replay_id: Some(self.run.clone()),
            replay_count: Some(draft.envelope.replays.saturating_add(1).to_compact_string()),
            original_id: earlier.original_id,
            original_time: earlier.original_time,
            original_exchange: earlier.original_exchange,
            ..Mark::default()
        };
        let envelope = Arc::clone(&draft.envelope);
        Ok(Box::new(Outgoing {
            target,
            purpose: Purpose::Replay,
            message,
            envelope,
            mark,
            run: self.run.clone(),
        }))
    }

    fn parked(
        &self,
        letter: &Letter,
        to: &Text,
        mut mark: Mark,
        added: &Mark,
        envelope: &Arc<Envelope>,
    ) -> Outgoing {
        if added.quarantine_id.is_some() {
            // The source may be known only from the name or the config of the queue it leaves.
            mark.source.clone_from(&envelope.source);
            mark.quarantine_id.clone_from(&added.quarantine_id);
            mark.quarantine_why.clone_from(&added.quarantine_why);
            mark.quarantine_owner.clone_from(&added.quarantine_owner);
            mark.quarantine_from = mark
                .quarantine_from
                .or_else(|| added.quarantine_from.clone());
        }
        Outgoing {
            target: to.clone(),
            purpose: Purpose::Park,
            message: letter.message.clone(),
            envelope: Arc::clone(envelope),
            mark,
            run: self.run.clone(),
        }
    }
}

/// A later arrival in the dead-letter queue, as far as recognising it goes.
pub struct Arrival {
    pub key: Option<u64>,
    pub failed_at: Option<Timestamp>,
    source: Option<Text>,
    pub trace: Trace,
}

pub enum Trace {
    /// Marked by the run, with this number.
    Ours(u64),
    Unmarked(Likeness),
}

impl Arrival {
    pub fn of(letter: &Letter, triage: &Triage, run: &str) -> Self {
        let envelope = triage.envelope(letter);
        let trace = own_number(&Mark::read(&letter.message), run).map_or_else(
            || {
                let undone = triage.undo(&letter.message).ok();
                let message = undone
                    .as_ref()
                    .map_or(&letter.message, |undone| &undone.message);
                Trace::Unmarked(Likeness::of(&envelope, message.body_bytes()))
            },
            Trace::Ours,
        );
        Self {
            key: order_key(&envelope),
            failed_at: envelope.failed_at,
            source: envelope.source,
            trace,
        }
    }

    /// Whether it can have died in this target, which may be named by a URL or an ARN.
    pub fn may_be_from(&self, target: &str) -> bool {
        self.source.as_ref().is_none_or(|source| {
            target
                .strip_suffix(source.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', ':']))
        })
    }
}

/// A key orders messages only within their source.
fn order_key(envelope: &Envelope) -> Option<u64> {
    envelope
        .key
        .as_ref()
        .map(|key| FixedState::default().hash_one((&envelope.source, key)))
}

fn number(mark: &Mark) -> Option<u64> {
    mark.replay_seq.as_ref()?.parse().ok()
}

/// A mark whose number a consumer has dropped gives one that no message has.
fn own_number(mark: &Mark, run: &str) -> Option<u64> {
    (mark.replay_id.as_deref() == Some(run)).then(|| number(mark).unwrap_or(u64::MAX))
}
