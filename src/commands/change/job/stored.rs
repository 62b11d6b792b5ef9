//! Jobs that come from something stored: a plan, a stopped run, an archive.

use std::path::Path;

use jiff::Timestamp;

use super::{Basis, ChangeArgs, Earlier, Job, Request};
use crate::commands::context::Context;
use crate::error::{Doing, Error, Kind, Result};
use crate::journal::run::{Action, Record, Run, entries};
use crate::message::LetterHash;
use crate::replay::plan_file::PlanFile;
use crate::replay::request::{Flags, by_hash};
use crate::replay::wanted::Wanted;
use crate::select::Selection;
use crate::ui;

impl Job {
    pub(super) async fn of_plan(
        context: &Context,
        action: Action,
        path: &Path,
        args: &ChangeArgs,
        given: Flags,
    ) -> Result<Self> {
        let on_record = |refusal: Error| match refusal.kind {
            Kind::Refused => context.on_record(
                refusal,
                action.name(),
                &PlanFile::parse(path)
                    .map(|file| file.plan.queue)
                    .unwrap_or_default(),
            ),
            _ => refusal,
        };
        let file = PlanFile::read(path).map_err(on_record)?;
        expect_action(
            file.plan.action,
            action,
            "--plan",
            &path.display().to_string(),
        )?;
        let approver = context.approver(&file, action.name())?;
        let (id, plan) = (file.id(), file.plan);
        context.broker_of(&plan.origin).await.map_err(on_record)?;
        if (Flags {
            edit: None,
            probe: None,
            ..given.clone()
        }) != Flags::default()
        {
            return Err(on_record(
                Error::refused("a plan fixes its targets and limits")
                    .hint("leave the other flags out, or make a new plan"),
            ));
        }
        let edit = match (given.edit, &plan.edit) {
            (None, Some(edit)) => {
                let opened = context
                    .state()?
                    .unseal(&edit.sealed)
                    .map_err(|error| error.hint("pass the plan's own --edit expression again"))?;
                Some(String::from_utf8(opened).doing(|| "reading the plan's edit")?)
            }
            (given, _) => given,
        };
        let same_edit = edit
            .as_ref()
            .map(|text| LetterHash::of_bytes(text.as_bytes()))
            == plan.edit.map(|edit| edit.expression_hash);
        // A probe is a command, and could hold a secret: the plan has only its hash.
        let same_probe =
            plan.flags.probe.is_none() || given.probe.as_deref().map(by_hash) == plan.flags.probe;
        if !same_edit || !same_probe {
            let flag = if same_edit { "--probe" } else { "--edit" };
            return Err(on_record(
                Error::refused(format!("{flag} is not what the plan was made with"))
                    .hint(format!("pass the same {flag}, or make a new plan")),
            ));
        }
        let request = Request {
            scan: args.scan.clone(),
            flags: Flags {
                edit,
                probe: given.probe,
                ..plan.flags
            },
            yes: args.yes,
            planned: Some(plan.letters),
            plan_expires: Some(plan.expires),
            approver,
            ..Request::default()
        };
        let basis = Basis::Plan {
            id,
            selection: plan.selection,
        };
        Ok(Self {
            action,
            address: plan.address,
            why: plan.why.or(args.why.clone()),
            request,
            basis,
        })
    }

    pub(super) async fn resumed(
        context: &Context,
        action: Action,
        id: &str,
        args: &ChangeArgs,
        given: &Flags,
    ) -> Result<Self> {
        let state = context.state()?;
        let run = lock(Run::open(&state, id)?)?;
        let (record, history) = (&run.record, &run.history);
        expect_action(record.action, action, "--resume", id)?;
        if history.counts().restored > 0 {
            return Err(Error::refused(format!(
                "{id} was undone by a restore, so it cannot be resumed"
            ))
            .hint("start a new run"));
        }
        let mut request = Request::of_run(&state, record)?;
        let expired = request
            .plan_expires
            .is_some_and(|end| end < Timestamp::now());
        if record.plan.is_some() && (expired || !history.can_resume()) {
            let state = if expired {
                "has expired"
            } else {
                "was already used to the end"
            };
            let refusal =
                Error::refused(format!("the plan of {id} {state}")).hint("make a new plan");
            return Err(context.on_record(refusal, action.name(), &record.queue));
        }
        let retuned = request.flags.clone().retuned(given);
        if Flags::default().retuned(given) != *given
            || record.plan.is_some() && retuned != request.flags
        {
            let fixed = if record.plan.is_some() {
                "a plan fixes every flag"
            } else {
                "only its pace and thresholds can change"
            };
            return Err(
                Error::usage(format!("--resume keeps the flags of the run: {fixed}"))
                    .hint("leave the other flags out"),
            );
        }
        request.flags = retuned;
        request.yes = args.yes || request.yes && !ui::is_interactive();
        context.broker_of(&record.origin).await?;
        let mut wanted = Wanted::of_run(
            history,
            request.selection.limit.is_some() || request.planned.is_some(),
            entries(&run.operation)?,
        )?;
        if let Some(planned) = request.planned.clone() {
            wanted.add_rest_of_plan(planned, entries(&run.operation)?)?;
        }
        let earlier = Earlier {
            id: record.id.clone(),
            wanted,
            selected: history.counts().selected,
            started: record.started,
            boundary: record.boundary.clone(),
            backlog: record
                .depth
                .map(|depth| depth.saturating_sub(history.counts().done)),
        };
        let (address, why) = (record.address.clone(), record.why.clone());
        Ok(Self {
            action,
            address,
            why,
            request,
            basis: Basis::Resumed {
                run: Some(Box::new(run)),
                earlier: Box::new(earlier),
            },
        })
    }

    pub async fn restoring(
        context: &Context,
        id: &str,
        why: Option<String>,
        yes: bool,
    ) -> Result<Self> {
        let run = lock(Run::open(&context.state()?, id)?)?;
        let record = &run.record;
        if record.action == Action::Restore {
            return Err(Error::usage(format!("{id} is itself a restore"))
                .hint("name the replay or discard that it undid"));
        }
        context.broker_of(&record.origin).await?;
        let selection = Selection {
            all: true,
            ..Selection::default()
        };
        let request = Request {
            selection,
            yes,
            ..Request::default()
        };
        let (address, of, undoes) = (record.address.clone(), record.id.clone(), record.action);
        Ok(Self {
            action: Action::Restore,
            address,
            why,
            request,
            basis: Basis::Archive {
                of,
                undoes,
                run: Some(Box::new(run)),
            },
        })
    }
}

fn lock(mut run: Run) -> Result<Run> {
    if run.try_lock()? {
        return Ok(run);
    }
    let Record {
        id,
        actor,
        queue,
        started,
        ..
    } = &run.record;
    Err(Error::new(
        Kind::Held,
        format!("{id} is going on: {actor} has held {queue} since {started:.0}"),
    )
    .hint(format!("wait for it, or end it with `dlq stop {queue}`")))
}

fn expect_action(stored: Action, asked: Action, flag: &str, value: &str) -> Result<()> {
    if stored == asked {
        return Ok(());
    }
    let next = match stored {
        Action::Restore => "run the same `dlq restore` again".to_owned(),
        _ => format!("run `dlq {} {flag} {value}`", stored.name()),
    };
    Err(Error::usage(format!(
        "{value} is a {}, not a {}",
        stored.name(),
        asked.name()
    ))
    .hint(next))
}
