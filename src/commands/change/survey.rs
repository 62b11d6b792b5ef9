//! Selection and preflight: reading a queue for a job, and judging what was found.

use std::sync::Arc;

use tokio::time::Instant;

use super::{Basis, Job};
use crate::broker::{Claim, Consent, Scan};
use crate::commands::context::Context;
use crate::commands::look::Queue;
use crate::error::{Error, Result};
use crate::journal::run::Action;
use crate::message::{BrokerKind, Mark, Text};
use crate::replay::examine::{Aim, Examiner, NO_SOURCE};
use crate::replay::intake::{Batches, Candidate, Found, Intake, Routes};
use crate::replay::plan::Plan;
use crate::replay::policy::Act;
use crate::replay::preflight::{Findings, Preflight};
use crate::replay::restore::ArchiveScan;
use crate::replay::signals::Signal;
use crate::replay::wanted::Wanted;
use crate::triage::redact::scrub;
use crate::ui::{self, Progress};

/// Stands for the ID in a dry-run, and is as long as one, since sizes are checked.
const NO_RUN: &str = "00000000-000000-dry-run";

pub struct Survey {
    /// Its scan is open.
    pub intake: Intake,
    pub plan: Plan,
    pub preflight: Preflight,
    pub findings: Findings,
    pub signals: Vec<Signal>,
    pub opened: Instant,
    /// The quarantine queue, if it does not exist yet.
    pub to_create: Option<String>,
    /// Nothing but a limit narrows the selection.
    everything: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Run(&'a Claim),
    DryRun { saves_plan: bool },
}

impl Survey {
    /// `keep` takes each batch, and says whether to read on.
    pub async fn take(
        context: &Context,
        queue: &Queue,
        job: &mut Job,
        occasion: Occasion<'_>,
        mut keep: impl FnMut(Vec<Candidate>) -> Result<bool>,
    ) -> Result<Self> {
        let opened = Instant::now();
        let mut intake = open(context, queue, job, occasion).await?;
        let depth = intake.scan.depth();
        let progress = Progress::start("Selecting", depth);
        let by_hand = job.request.by_hand.as_ref().map(|(hash, _)| *hash);
        let take = |batch: Vec<Candidate>, read| {
            progress.update(read, depth, "");
            if by_hand
                .is_some_and(|hash| batch.iter().any(|candidate| candidate.entry.hash != hash))
            {
                return Err(
                    Error::refused("the queue changed while the message was being edited")
                        .hint("run the command again"),
                );
            }
            keep(batch)
        };
        let plan = match Plan::gather(&mut intake, &context.interrupt, take).await {
            Ok(plan) => plan,
            Err(error) => return intake.scan.close().await.and(Err(error)),
        };
        drop(progress);
        intake
            .examiner
            .filter
            .iter()
            .flat_map(|filter| filter.notices())
            .for_each(|text| ui::notice(&text));

        let request = &job.request;
        let act = Act {
            action: job.action,
            edits: request.edits(),
            unattended: job.is_unattended(),
            approved: request.approver.is_some(),
        };
        let routes = intake.routes.all();
        let preflight = Preflight::new(
            act,
            &request.flags,
            queue.settings.policy.clone(),
            &plan,
            routes,
            queue.broker.kind(),
            &queue.info,
        );
        let mut findings = preflight.of_plan(&plan, routes, &queue.info);
        // A name that was typed just now is never created: it could be a typo.
        let creatable = job.action == Action::Quarantine && request.flags.to.is_none();
        let missing = routes
            .first()
            .filter(|routed| creatable && routed.is_missing());
        if let Some(routed) = missing {
            findings.refusals.retain(|text| {
                !routed
                    .target
                    .info()
                    .findings
                    .iter()
                    .any(|finding| finding.text == *text)
            });
            findings.warnings.insert(format!(
                "the quarantine queue {} will be created",
                routed.route.target
            ));
        }
        let to_create = missing.map(|routed| routed.route.target.to_string());
        if let Basis::Archive { undoes, .. } = job.basis {
            weigh_restore(undoes, queue, &mut findings);
        }

        if preflight.limits.guard.is_some() {
            findings
                .warnings
                .extend(intake.routes.elsewhere.warning().await);
        }

        let mut signals = Vec::new();
        for name in &preflight.limits.flags {
            let flag = Signal::Flag(name.clone(), context.flag(name)?);
            findings.refusals.extend(flag.check().await.err());
            signals.push(flag);
        }
        signals.extend(
            preflight
                .limits
                .guard
                .as_ref()
                .and_then(|guard| guard.probe.clone())
                .map(Signal::Probe),
        );
        if request.flags.no_guard && request.flags.tunes_the_guard() {
            findings.warnings.insert("--no-guard turns the canary, the watch and every health stop off, so their flags do nothing".to_owned());
        }
        let unfiltered = matches!(job.basis, Basis::Fresh | Basis::Archive { .. })
            && !request.selection.has_filter();
        let everything = depth
            .filter(|_| unfiltered)
            .map(|depth| depth.min(request.selection.limit.unwrap_or(u64::MAX)));
        Ok(Self {
            intake,
            plan,
            preflight,
            findings,
            signals,
            opened,
            to_create,
            everything,
        })
    }

    /// How many the run will come to, where that is known.
    pub fn expected_total(&self) -> Option<u64> {
        if self.plan.is_complete() {
            Some(self.plan.selected)
        } else {
            self.everything
        }
    }

    pub fn lacks_a_source(&self) -> bool {
        self.plan.left.0.contains_key(NO_SOURCE)
    }

    pub fn refusal(&self, context: &Context, job: &Job) -> Option<Error> {
        let findings = &self.findings;
        let all: Vec<_> = findings
            .refusals
            .iter()
            .chain(&findings.approvals)
            .map(String::as_str)
            .collect();
        let refusal = (!all.is_empty()).then(|| {
            Error::refused(format!(
                "refused, and nothing was changed: {}",
                all.join("; and ")
            ))
        })?;
        if findings.approvals.is_empty() {
            return Some(refusal);
        }
        let dry_run = job.words("dry-run").map(|mut words| {
            words
                .extend((job.action != Action::Replay).then(|| format!("--{}", job.action.name())));
            words.extend(["--save-plan", "plan.json"].map(str::to_owned));
            format!("save a plan with `{}`, ", context.command_line(&words))
        });
        let save = dry_run
            .filter(|_| matches!(job.basis, Basis::Fresh))
            .unwrap_or_default();
        Some(refusal.hint(format!("{save}have someone else sign the plan with `dlq approve FILE`, and run it with --plan FILE")))
    }
}

fn weigh_restore(undoes: Action, queue: &Queue, findings: &mut Findings) {
    let policies = &queue.settings.policy;
    let guarded = policies.queue.approve_release
        || policies
            .event_types
            .iter()
            .any(|(_, policy)| policy.approve_release);
    match undoes {
        Action::Quarantine if guarded => findings.refusals.insert("policy lets a message leave quarantine only by an approved plan, and a restore would pass that by".to_owned()),
        Action::Quarantine => findings.warnings.insert("the copies in the quarantine queue stay there; discard them if they are not wanted".to_owned()),
        Action::Replay => findings.warnings.insert("these were replayed, so their consumer may have acted on them already".to_owned()),
        _ => false,
    };
}

async fn open(
    context: &Context,
    queue: &Queue,
    job: &mut Job,
    occasion: Occasion<'_>,
) -> Result<Intake> {
    let (claim, keeps_all) = match occasion {
        Occasion::Run(claim) => (Some(claim), false),
        // Under a limit or for a plan they are held instead, so that the run finds them first.
        Occasion::DryRun { saves_plan } => {
            let is_open_ended =
                matches!(job.basis, Basis::Fresh) && job.request.selection.limit.is_none();
            (
                None,
                job.request.scan.rotate && is_open_ended && !saves_plan,
            )
        }
    };
    let mut run = Text::from(claim.map_or(NO_RUN, |claim| &claim.run));
    let (request, action) = (&job.request, job.action);
    let command = if claim.is_some() {
        action.name()
    } else {
        "dry-run"
    };
    let mut options = queue.scan_options(context, command, &request.scan)?;
    options.leased = claim.is_some();
    options.watched = options.leased && job.is_guarded();
    let (mut wanted, mut next_seq, mut cutoff) = (
        request
            .planned
            .clone()
            .map(Wanted::of_plan)
            .unwrap_or_default(),
        0,
        None,
    );
    let (mut archive, mut backlog) = (None, None);
    match &mut job.basis {
        Basis::Fresh => {
            options.wanted = request
                .selection
                .limit
                .filter(|_| !request.selection.has_filter() && !options.watched)
        }
        Basis::Plan { .. } => {}
        Basis::Resumed { earlier, .. } => {
            (wanted, next_seq, run) = (
                std::mem::take(&mut earlier.wanted),
                earlier.selected,
                earlier.id.as_str().into(),
            );
            if earlier.boundary.is_none() {
                (cutoff, backlog) = (Some(earlier.started), earlier.backlog);
            }
            (options.resuming, options.boundary) = (true, earlier.boundary.clone());
        }
        Basis::Archive { run, .. } => archive = run.take(),
    }
    let examiner = Examiner {
        aim: aim(context, queue, job, &run)?,
        run,
        triage: Arc::clone(&queue.triage),
        filter: (!wanted.exact)
            .then(|| job.request.selection.compile(job.request.asked_at))
            .transpose()?,
        named: wanted.hashes(),
        cutoff,
    };
    let scan: Arc<dyn Scan> = match archive {
        Some(run) => Arc::new(ArchiveScan::open(*run)?),
        None => queue.broker.scan(&queue.address, options).await?,
    };
    let flags = &job.request.flags;
    Ok(Intake {
        scan,
        examiner: Arc::new(examiner),
        batches: Batches::default(),
        routes: Routes::new(
            Arc::clone(&queue.broker),
            &queue.address,
            &queue.info.name,
            action,
        ),
        wanted,
        policies: queue.settings.policy.clone(),
        consent: Consent {
            unmarked: flags.allow_unmarked,
            drop_user_id: flags.drop_user_id,
        },
        limit: job
            .request
            .selection
            .limit
            .map(|limit| limit.saturating_sub(next_seq)),
        next_seq,
        backlog,
        strict_order: queue.info.strict_order && !flags.allow_reorder,
        keeps_all,
        found: Found::default(),
    })
}

fn aim(context: &Context, queue: &Queue, job: &Job, run: &Text) -> Result<Aim> {
    let (request, policy) = (&job.request, &queue.settings.policy.queue);
    let to = request.flags.to.as_deref().map(Text::from);
    Ok(match job.action {
        Action::Discard => Aim::Discard,
        Action::Restore => Aim::Park {
            to: queue.address.as_str().into(),
            mark: Mark::default(),
        },
        Action::Replay => Aim::Replay {
            to,
            fallback: request.fallback.as_deref().map(Text::from),
            edit: request.edit()?,
            watched: job.is_guarded(),
        },
        Action::Quarantine => {
            let usual = policy
                .quarantine_queue
                .clone()
                .unwrap_or_else(|| quarantine_name(queue.broker.kind(), &queue.info.name));
            if queue.settings.policy.restrict_changes()
                && to.as_ref().is_some_and(|to| *to != usual)
            {
                return Err(Error::refused(format!(
                    "policy follows these messages to the quarantine queue {usual}, so no other may stand in"
                ))
                .hint("leave --to out"));
            }
            if !queue
                .settings
                .policy
                .approvals_hold_in(&context.settings(&usual)?.policy)
            {
                return Err(Error::refused(format!(
                    "policy asks for fewer approvals in the quarantine queue {usual} than here"
                ))
                .hint(format!(
                    "give [queues.\"{usual}\"] the same require_approval in the config"
                )));
            }
            let owner = request
                .owner
                .as_ref()
                .or(policy.owner.as_ref())
                .unwrap_or(&context.actor);
            let mark = Mark {
                quarantine_id: Some(run.clone()),
                quarantine_why: job.why.as_deref().map(|why| scrub(why).into()),
                quarantine_owner: Some(owner.into()),
                quarantine_from: Some(queue.address.as_str().into()),
                ..Mark::default()
            };
            Aim::Park {
                to: to.unwrap_or(usual.into()),
                mark,
            }
        }
    })
}

/// SQS allows no dot in a name, but for the ending that a FIFO queue must have.
fn quarantine_name(broker: BrokerKind, queue: &str) -> String {
    match (broker, queue.strip_suffix(".fifo")) {
        (BrokerKind::Sqs, Some(stem)) => format!("{stem}-quarantine.fifo"),
        (BrokerKind::Sqs, None) => format!("{queue}-quarantine"),
        _ => format!("{queue}.quarantine"),
    }
}
