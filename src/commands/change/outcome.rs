//! How a run went: what a change prints at its end, and what `report` and `status` print later.

mod next;
mod page;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use self::next::Next;
use super::Request;
use crate::commands::context::Context;
use crate::error::Exit;
use crate::journal::Operation;
use crate::journal::run::{Action, Counts, History, LeftGroup, Moment, Record};

#[derive(Serialize)]
pub struct Outcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    replay_id: Option<String>,
    operation_id: String,
    action: Action,
    queue: String,
    pub broker: String,
    state: &'static str,
    selected: u64,
    #[serde(flatten)]
    done: Done,
    left: u64,
    stopped: Option<String>,
    /// Every message that the selection asks for was found.
    complete: bool,
    incomplete: Option<String>,
    left_reasons: Vec<LeftGroup>,
    actor: String,
    approver: String,
    why: Option<String>,
    plan: Option<String>,
    selection: Vec<String>,
    flags: Vec<String>,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    timeline: Vec<Moment>,
    /// Since put back in the queue by a restore.
    put_back: u64,
    /// Its archive has been deleted, so it cannot be restored.
    pruned: bool,
    audit_head: Option<String>,
    next: Vec<Next>,
    #[serde(skip)]
    counts: Counts,
    #[serde(skip)]
    stuck: u64,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Done {
    Replay {
        sent: u64,
        resolved: u64,
        failed_again: u64,
        unverified: u64,
        edited: u64,
    },
    Discard {
        discarded: u64,
    },
    Quarantine {
        quarantined: u64,
    },
    Restore {
        restored: u64,
    },
}

impl Outcome {
    pub fn new(
        context: &Context,
        operation: &Operation,
        record: &Record,
        history: &History,
        request: Option<&Request>,
        running: bool,
    ) -> Self {
        let (counts, ending) = (history.counts(), history.ending.as_ref());
        let stopped = match ending {
            Some(ending) => ending.stopped.clone(),
            None => (!running).then(|| "the process ended without a word".to_owned()),
        };
        let done = match record.action {
            Action::Replay => Done::Replay {
                sent: counts.done,
                resolved: counts.resolved,
                failed_again: counts.failed_again,
                unverified: counts.unverified(),
                edited: counts.edited,
            },
            Action::Discard => Done::Discard {
                discarded: counts.done,
            },
            Action::Quarantine => Done::Quarantine {
                quarantined: counts.done,
            },
            Action::Restore => Done::Restore {
                restored: counts.done,
            },
        };
        let mut outcome = Self {
            replay_id: (record.action == Action::Replay).then(|| record.id.clone()),
            operation_id: record.id.clone(),
            action: record.action,
            queue: record.queue.clone(),
            broker: record.origin.url.clone(),
            state: if running {
                "running"
            } else if stopped.is_some() {
                "stopped"
            } else {
                "finished"
            },
            selected: counts.selected,
            done,
            left: counts.left(),
            stopped,
            complete: history.listed,
            incomplete: ending.and_then(|ending| ending.unread.clone()),
            left_reasons: history.left(),
            actor: record.actor.clone(),
            approver: record.approver.clone(),
            why: record.why.clone(),
            plan: record.plan.clone(),
            selection: record.selection.clone(),
            flags: record.flags.clone(),
            started_at: record.started,
            ended_at: ending.map(|ending| ending.at),
            timeline: history.timeline.clone(),
            put_back: counts.restored,
            pruned: operation.is_pruned(),
            audit_head: None,
            next: Vec::new(),
            counts,
            stuck: history.stuck(),
        };
        outcome.suggest(context, record, history, request);
        outcome
    }

    #[must_use]
    pub fn with_audit_head(self, audit_head: Option<String>) -> Self {
        Self { audit_head, ..self }
    }

    /// For a run that was not stopped.
    pub fn exit(&self) -> Exit {
        if self.left > 0 || !self.complete {
            Exit::PARTIAL
        } else {
            Exit::DONE
        }
    }

    /// The members of the closing audit record.
    pub fn summary(&self) -> serde_json::Value {
        let mut summary = json!(self.done);
        let rest = [
            ("selected", json!(self.selected)),
            ("left", json!(self.left)),
            ("stopped", json!(self.stopped)),
            ("complete", json!(self.complete)),
            ("why", json!(self.why)),
            ("approver", json!(self.approver)),
        ];
        rest.into_iter()
            .for_each(|(name, value)| summary[name] = value);
        summary
    }
}
