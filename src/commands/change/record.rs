//! Putting a change on the record before it begins.

use jiff::Timestamp;
use serde_json::json;

use super::{Basis, Change, Survey};
use crate::error::{Doing, Result};
use crate::journal::audit::Event;
use crate::journal::run::{History, Log, Record};
use crate::triage::redact::scrub;

impl Change<'_> {
    /// Returns the audit file's new head.
    pub(super) fn audit(&self, step: &str, details: serde_json::Value) -> Result<String> {
        self.state.audit().record(Event {
            action: &format!("{}.{step}", self.job.action.name()),
            queue: &self.queue.info.name,
            operation: Some(self.operation.id()),
            details,
        })
    }

    pub(super) fn begin(&mut self, survey: &Survey) -> Result<(Record, Log)> {
        let (job, plan) = (&self.job, &survey.plan);
        let request = serde_json::to_vec(&job.request).doing(|| "encoding the request")?;
        let (mut record, history) = match self.earlier.take() {
            Some(earlier) => earlier,
            None => (self.new_record(survey)?, History::default()),
        };
        record.flags = job.request.flags.describe();
        record.sealed_request = self.state.seal(&request)?;
        record.watch_ms = survey
            .preflight
            .limits
            .guard
            .as_ref()
            .map(|guard| guard.watch.as_millis() as u64);
        for queue in survey.intake.routes.elsewhere.queues() {
            if !record.fails_to.iter().any(|known| *known == queue) {
                record.fails_to.push(queue.into());
            }
        }
        // A record without a journal would be unreadable, so the journal comes first.
        let log = Log::open(&self.operation, history)?;
        record.write(&self.operation)?;

        let mut details = json!({
            "why": record.why,
            "approver": record.approver,
            "plan": record.plan,
            "selection": record.selection,
            "flags": record.flags,
            "selected": plan.selected,
            "complete": plan.is_complete(),
            "groups": plan.groups.values().collect::<Vec<_>>(),
            "warnings": survey.findings.warnings,
        });
        if plan.edited > 0 {
            details["edited_fields"] = json!(plan.edited_fields);
        }
        if let Basis::Archive { of, .. } = &job.basis {
            details["restores"] = json!(of);
        }
        self.audit(
            if matches!(job.basis, Basis::Resumed { .. }) {
                "resume"
            } else {
                "start"
            },
            details,
        )?;
        self.started = true;
        Ok((record, log))
    }

    fn new_record(&self, survey: &Survey) -> Result<Record> {
        let (job, actor) = (&self.job, &self.context.actor);
        let (plan, selection) = match &job.basis {
            Basis::Plan { id, selection } => (Some(id.clone()), selection.clone()),
            Basis::Archive { of, .. } => (None, vec![of.clone()]),
            _ => (None, job.request.selection.describe()),
        };
        Ok(Record {
            id: self.operation.id().to_owned(),
            action: job.action,
            origin: self.context.origin()?,
            queue: self.queue.info.name.clone(),
            address: self.queue.address.clone(),
            actor: actor.clone(),
            approver: job.request.approver.as_ref().unwrap_or(actor).clone(),
            plan,
            started: Timestamp::now(),
            why: job.why.as_deref().map(|why| scrub(why).into_owned()),
            selection,
            boundary: survey.intake.scan.boundary(),
            depth: survey.intake.scan.depth(),
            ..Record::default()
        })
    }
}
