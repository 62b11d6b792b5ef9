use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::json;

use super::change::{Basis, ChangeArgs, Job, Occasion, Preview, Survey};
use super::context::Context;
use super::look::Queue;
use crate::config::Role;
use crate::error::{Error, Exit, Result};
use crate::journal::audit::Event;
use crate::journal::run::Action;
use crate::message::LetterHash;
use crate::replay::intake::{Candidate, Step};
use crate::replay::plan_file::{MAX_LETTERS, PlanFile, PlannedEdit, PlannedLetter, SavedPlan};
use crate::replay::request::{Flags, Period, by_hash};
use crate::triage::redact::scrub;

const COMMAND: &str = "dry-run";
const EXAMPLES: &str = "\
Examples:
  dlq dry-run orders.dlq --group GROUP
  dlq dry-run orders.dlq --reason BAD_CURRENCY --edit '.currency = \"EUR\"'
  dlq dry-run payments.dlq --group GROUP --why 'gateway is back' --save-plan plan.json
  dlq dry-run payments.dlq --group GROUP --discard --why duplicates --save-plan plan.json";

/// Show what replay would do with the same flags; sends nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Plan a discard instead
    #[arg(long)]
    discard: bool,

    /// Plan a quarantine instead
    #[arg(long, conflicts_with = "discard")]
    quarantine: bool,

    /// Save the exact messages, targets, edits and limits, for `approve` and --plan
    #[arg(long, value_name = "FILE", conflicts_with_all = ["plan", "resume"])]
    save_plan: Option<PathBuf>,

    /// How long the saved plan can be approved and run
    #[arg(
        long,
        value_name = "DURATION",
        default_value = "24h",
        requires = "save_plan"
    )]
    plan_expires: Period,

    /// Show payload values in the sample and the diff (audited)
    #[arg(long)]
    reveal: bool,

    #[command(flatten)]
    change: ChangeArgs,

    #[command(flatten)]
    flags: Flags,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let action = match (args.discard, args.quarantine) {
        (true, _) => Action::Discard,
        (_, true) => Action::Quarantine,
        _ => args
            .change
            .plan
            .as_deref()
            .and_then(|path| PlanFile::parse(path).ok())
            .map_or(Action::Replay, |file| file.plan.action),
    };
    if action != Action::Replay && args.flags.is_for_a_consumer()
        || args.discard && args.flags.to.is_some()
    {
        return Err(
            Error::usage(format!("a {} reaches no consumer", action.name()))
                .hint("leave out --to, --edit and the guard's flags"),
        );
    }
    let mut job = Job::new(context, action, args.change, args.flags).await?;
    if args.save_plan.is_some() {
        job.check_why()?;
    }
    let queue = job.open_queue(context, COMMAND).await?;
    if args.reveal {
        context.require(Role::Payload, COMMAND, &queue.info.name)?;
    }
    queue.refuse_if_held().await?;
    let details = json!({ "selection": job.request.selection.describe(), "flags": job.request.flags.describe() });
    audit(
        context,
        &queue,
        if args.reveal {
            "dry-run.reveal"
        } else {
            COMMAND
        },
        details,
    )?;

    let mut letters = Vec::new();
    let keep = |batch: Vec<Candidate>| {
        if args.save_plan.is_some() {
            letters.extend(batch.iter().filter_map(planned));
        }
        if letters.len() > MAX_LETTERS {
            return Err(
                Error::refused(format!("a plan holds {MAX_LETTERS} messages at most"))
                    .hint("narrow the selection, or add --limit"),
            );
        }
        Ok(true)
    };
    let occasion = Occasion::DryRun {
        saves_plan: args.save_plan.is_some(),
    };
    let mut survey = Survey::take(context, &queue, &mut job, occasion, keep).await?;
    survey.intake.scan.close().await?;
    let needs_approval = !survey.findings.approvals.is_empty();
    if args.save_plan.is_some() {
        let approvals = std::mem::take(&mut survey.findings.approvals);
        survey.findings.warnings.extend(approvals);
    }

    let refusal = survey.refusal(context, &job);
    let mut preview = Preview::new(&queue, &job, &survey, args.reveal);
    let mut suggest = |label: &str, words: &[String]| {
        preview
            .next
            .push((label.to_owned(), context.command_line(words)))
    };
    match (&args.save_plan, &refusal) {
        (_, Some(_)) => {}
        (Some(path), None) => {
            let file = path.display().to_string();
            if needs_approval {
                suggest(
                    "Saved. Someone else signs it with",
                    &["approve".to_owned(), file.clone()],
                );
            }
            suggest(
                "To run the plan",
                &[action.name().to_owned(), "--plan".to_owned(), file],
            );
            let file = plan_file(context, &queue, &job, &survey, letters, args.plan_expires)?;
            let details =
                json!({ "plan": file.id(), "plans": action, "selected": file.plan.letters.len() });
            audit(context, &queue, "dry-run.save-plan", details)?;
            file.write(path)?;
        }
        (None, None) => {
            let words = job
                .words(action.name())
                .filter(|_| matches!(job.basis, Basis::Fresh) && survey.plan.selected > 0);
            if let Some(words) = words {
                suggest("To go ahead", &words);
            }
        }
    }
    context.print(&preview)?;
    match refusal {
        Some(refusal) => Err(refusal),
        None if survey.plan.is_complete() => Ok(Exit::DONE),
        None => Ok(Exit::PARTIAL),
    }
}

fn planned(candidate: &Candidate) -> Option<PlannedLetter> {
    let entry = &candidate.entry;
    (!matches!(candidate.step, Step::Leave(_))).then(|| PlannedLetter {
        hash: entry.hash,
        id: entry.id.clone().or(entry.at.clone()),
        target: entry.target.clone(),
        edited: candidate.revision.as_ref().map(|revision| revision.after),
    })
}

fn plan_file(
    context: &Context,
    queue: &Queue,
    job: &Job,
    survey: &Survey,
    letters: Vec<PlannedLetter>,
    lifetime: Period,
) -> Result<PlanFile> {
    let (flags, state) = (&job.request.flags, context.state()?);
    let edit = flags.edit.as_ref().map(|expression| {
        Ok::<_, Error>(PlannedEdit {
            expression_hash: LetterHash::of_bytes(expression.as_bytes()),
            sealed: state.seal(expression.as_bytes())?,
            fields: survey.plan.edited_fields.iter().cloned().collect(),
        })
    });
    let created = Timestamp::now();
    Ok(PlanFile::new(SavedPlan {
        action: job.action,
        origin: context.origin()?,
        queue: queue.info.name.clone(),
        address: queue.address.clone(),
        author: context.actor.clone(),
        created,
        expires: created.checked_add(lifetime.0).unwrap_or(Timestamp::MAX),
        why: job.why.as_deref().map(|why| scrub(why).into_owned()),
        selection: job.request.selection.describe(),
        flags: Flags {
            edit: None,
            probe: flags.probe.as_deref().map(by_hash),
            rate: Some(survey.preflight.limits.rate),
            ..flags.clone()
        },
        edit: edit.transpose()?,
        groups: survey.plan.groups.values().cloned().collect(),
        warnings: survey.findings.warnings.iter().cloned().collect(),
        letters,
    }))
}

fn audit(context: &Context, queue: &Queue, action: &str, details: serde_json::Value) -> Result<()> {
    context.state()?.audit().record(Event {
        action,
        queue: &queue.info.name,
        operation: None,
        details,
    })?;
    Ok(())
}
