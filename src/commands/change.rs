//! The course of every command that changes a queue:
//!
//! ```text
//! lease -> select -> preflight -> confirm -> run -> report
//! ```
//!
//! A dry-run takes the second and third steps alone.

mod job;
mod outcome;
mod pick;
mod preview;
mod record;
mod survey;

use std::sync::Arc;

use serde_json::json;

pub use self::job::{Basis, ChangeArgs, Job, Request};
pub use self::outcome::Outcome;
pub use self::preview::Preview;
pub use self::survey::{Occasion, Survey};
use super::context::Context;
use super::look::Queue;
use crate::broker::{Claim, Lease, Removal, Vault};
use crate::error::{Error, Exit, Kind, Result};
use crate::journal::run::{Action, History, Record};
use crate::journal::{Operation, State};
use crate::message::BrokerKind;
use crate::replay::engine::{Engine, Snapshot, Start, Stop};
use crate::replay::guard::Stage;
use crate::replay::intake::Candidate;
use crate::replay::plan::MEMORY_BUDGET;
use crate::replay::request::Rate;
use crate::replay::restore::AlreadyArchived;
use crate::ui::{self, Progress};

pub async fn run(context: &Context, job: Job) -> Result<Exit> {
    run_with(context, job, false).await
}

/// `editor` has the operator repair the one selected message first.
pub async fn run_with(context: &Context, mut job: Job, editor: bool) -> Result<Exit> {
    job.check_usage()?;
    let queue = job.open_queue(context, job.action.name()).await?;
    if job.needs_a_selection() {
        job.request.selection.group = pick::groups(context, &queue, &job).await?;
    }
    if editor {
        job.request.by_hand = Some(pick::edit_by_hand(context, &queue, &job).await?);
    }
    let state = context.state()?;
    let (operation, earlier) = match job.take_resumed() {
        Some((operation, record, history)) => (operation, Some((record, history))),
        None => (state.begin_operation()?, None),
    };
    let claim = Claim::new(operation.id(), job.action.name(), &context.actor);
    let mut change = Change {
        context,
        state,
        queue,
        job,
        operation,
        earlier,
        claim,
        started: false,
    };
    let ended = change.under_lease().await;
    let Change {
        operation,
        started,
        job,
        queue,
        ..
    } = change;
    if !started && !matches!(job.basis, Basis::Resumed { .. }) {
        operation.abandon();
    }
    match ended {
        Err(refusal) if refusal.kind == Kind::Refused => {
            Err(context.on_record(refusal, job.action.name(), &queue.info.name))
        }
        other => other,
    }
}

struct Change<'a> {
    context: &'a Context,
    state: State,
    queue: Queue,
    job: Job,
    operation: Operation,
    /// The run that is being resumed.
    earlier: Option<(Record, History)>,
    claim: Claim,
    /// The run is on the record, so its folder stays.
    started: bool,
}

impl Change<'_> {
    async fn under_lease(&mut self) -> Result<Exit> {
        let details = json!({ "selection": self.job.request.selection.describe() });
        self.audit("select", details)?;
        let lease = self
            .queue
            .broker
            .lease(&self.queue.address, &self.claim)
            .await?;
        let ended = self.leased(&*lease).await;
        lease.release().await;
        let (record, history, stop) = ended?;

        let outcome = Outcome::new(
            self.context,
            &self.operation,
            &record,
            &history,
            Some(&self.job.request),
            false,
        );
        let head = self.audit("end", outcome.summary());
        let outcome = outcome.with_audit_head(head.as_ref().ok().cloned());
        match self.context.print(&outcome) {
            // The exit code still says how the change went.
            Err(error) if error.kind == Kind::ClosedPipe => {}
            printed => printed?,
        }
        outcome.tell(self.context.format.unwrap_or_default());
        head?;
        Ok(stop.map_or_else(|| outcome.exit(), |stop| stop.exit()))
    }

    async fn leased(&mut self, lease: &dyn Lease) -> Result<(Record, History, Option<Stop>)> {
        lease.report("selecting".to_owned());
        self.job.refuse_a_used_plan(&self.state)?;
        // Taking the lease can change them: it creates Kafka's ledger.
        let queue = &mut self.queue;
        if !queue.info.findings.is_empty() {
            queue.info.findings = queue.broker.queue(&queue.address).await?.findings;
        }
        // Permission to send is settled before a read can cost a message anything.
        let publisher = match self.job.action {
            Action::Discard => None,
            _ => Some(lease.publisher().await.map_err(as_refusal)?),
        };
        let vault: Box<dyn Vault> = match self.job.action {
            Action::Restore => Box::new(AlreadyArchived),
            _ => Box::new(self.operation.archive()?),
        };
        let (mut survey, mut candidates) = self.select().await?;
        let scan = Arc::clone(&survey.intake.scan);
        let ready = async {
            self.agree(&survey, lease).await?;
            if let Some(name) = survey.to_create.take() {
                lease.create_sibling(&name).await?;
                survey.intake.reroute(&mut candidates).await?;
            }
            self.begin(&survey)
        };
        let (record, log) = match ready.await {
            Ok(begun) => begun,
            Err(error) => return scan.close().await.and(Err(error)),
        };

        let total = survey.expected_total();
        let progress = Progress::start(self.job.action.name(), total);
        let action = self.job.action;
        let show = |snapshot: &Snapshot| {
            let (counts, line) = (snapshot.counts, describe(action, snapshot));
            progress.update(
                counts.done,
                if snapshot.listed {
                    Some(counts.selected)
                } else {
                    total
                },
                &line,
            );
            lease.report(format!(
                "{} {} of {}, {line}",
                action.done(),
                counts.done,
                counts.selected
            ));
        };
        let Survey {
            intake,
            plan,
            preflight,
            signals,
            opened,
            ..
        } = survey;
        let engine = Engine {
            preflight: &preflight,
            lease,
            vault: &*vault,
            log: &log,
            removal: Removal {
                claim: &self.claim,
                why: record.why.as_deref(),
            },
            signals: &signals,
            interrupt: &self.context.interrupt,
            show: &show,
            remote: self.queue.broker.kind() != BrokerKind::File,
            reading_holds: self.queue.info.reading_holds,
        };
        let stop = engine
            .run(Start {
                intake,
                candidates,
                reach: plan.reach,
                opened,
                publisher,
            })
            .await;
        Ok((record, log.take_history(), stop))
    }

    /// Reads as much of the selection as fits in memory, asking for a source that no message names.
    async fn select(&mut self) -> Result<(Survey, Vec<Candidate>)> {
        loop {
            // Where reading holds messages, returns can be read only once the backlog is in hand.
            let watched = self.job.is_guarded();
            let holds = watched && self.queue.info.reading_holds;
            let budget = MEMORY_BUDGET * if holds { 2 } else { 1 };
            let (mut candidates, mut weight) = (Vec::new(), 0);
            let keep = |batch: Vec<Candidate>| {
                weight += batch
                    .iter()
                    .map(|candidate| candidate.weight)
                    .sum::<usize>();
                candidates.extend(batch);
                Ok(weight < budget)
            };
            let survey = Survey::take(
                self.context,
                &self.queue,
                &mut self.job,
                Occasion::Run(&self.claim),
                keep,
            )
            .await?;
            if !survey.lacks_a_source()
                || self.job.is_unattended()
                || !matches!(self.job.basis, Basis::Fresh)
            {
                return Ok((survey, candidates));
            }
            survey.intake.scan.close().await?;
            self.job.request.fallback = Some(pick::source(&self.queue).await?);
        }
    }

    async fn agree(&self, survey: &Survey, lease: &dyn Lease) -> Result<()> {
        let preview = Preview::new(&self.queue, &self.job, survey, false);
        if survey.plan.selected > 0 || !survey.plan.is_complete() {
            ui::show(&preview.brief());
        }
        survey
            .refusal(self.context, &self.job)
            .map_or(Ok(()), Err)?;
        if survey.plan.selected == 0 || self.job.is_unattended() {
            return Ok(());
        }
        lease.report("waiting for the operator to confirm".to_owned());
        let answer = ui::confirm(preview.question());
        if self.context.until_interrupted(answer).await? {
            Ok(())
        } else {
            Err(Error::refused("not confirmed; nothing was changed"))
        }
    }
}

fn as_refusal(mut error: Error) -> Error {
    if error.kind == Kind::Denied {
        error.kind = Kind::Refused;
    }
    error
}

fn describe(action: Action, snapshot: &Snapshot) -> String {
    let pace = match snapshot.rate {
        Rate::Max => "full speed".to_owned(),
        rate => format!("at {rate}/s"),
    };
    let stage = match snapshot.stage {
        None if action == Action::Replay => return format!("unguarded, {pace}"),
        None => return pace,
        Some(Stage::Baseline) => "measuring inflow".to_owned(),
        Some(Stage::Canary) => "canary".to_owned(),
        Some(Stage::Ramp(_)) => format!("ramp {pace}"),
        Some(Stage::LastWatch | Stage::Over) => "last watch".to_owned(),
    };
    let backlog = snapshot.backlog.map_or("unknown".to_owned(), ui::count);
    format!(
        "{stage}, came back {}, backlog {backlog}",
        ui::count(snapshot.counts.failed_again)
    )
}
