//! What a change is to do, whether it comes from flags, a plan or an earlier run.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::commands::context::Context;
use crate::commands::look::{Queue, ScanArgs};
use crate::config::Role;
use crate::error::{Doing, Error, Kind, Result};
use crate::journal::run::{Action, History, Record, Run, entries, records};
use crate::journal::{Operation, State};
use crate::message::LetterHash;
use crate::replay::edit::Edit;
use crate::replay::plan_file::{PlanFile, PlannedLetter};
use crate::replay::request::{Flags, by_hash};
use crate::replay::wanted::Wanted;
use crate::select::Selection;
use crate::ui;

/// The arguments that replay, discard, quarantine and dry-run share.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ChangeArgs {
    /// The dead-letter queue
    #[arg(required_unless_present_any = ["plan", "resume"])]
    pub queue: Option<String>,

    /// The reason, for the record
    #[arg(long, value_name = "TEXT")]
    pub why: Option<String>,

    /// Do not ask; needed without a terminal
    #[arg(long, short = 'y')]
    pub yes: bool,

    /// Run a plan saved by `dlq dry-run --save-plan`
    #[arg(long, value_name = "FILE", conflicts_with = "resume")]
    pub plan: Option<PathBuf>,

    /// Continue a run that was stopped, with its ID, selection and flags
    #[arg(long, value_name = "ID")]
    pub resume: Option<String>,

    #[command(flatten)]
    pub selection: Selection,

    #[command(flatten)]
    pub scan: ScanArgs,
}

/// All that `--resume` needs. It can hold payload values, so it is stored encrypted.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub selection: Selection,
    /// What relative times in the selection count back from.
    pub asked_at: Timestamp,
    pub scan: ScanArgs,
    pub flags: Flags,
    pub yes: bool,
    /// The operator's answer for messages that name no source.
    pub fallback: Option<String>,
    /// The one message that was edited by hand, and its new body.
    pub by_hand: Option<(LetterHash, String)>,
    /// Who is to review what is quarantined.
    pub owner: Option<String>,
    pub planned: Option<Vec<PlannedLetter>>,
    /// Who signed the plan.
    pub approver: Option<String>,
    pub plan_expires: Option<Timestamp>,
}

pub struct Job {
    pub action: Action,
    pub address: String,
    pub why: Option<String>,
    pub request: Request,
    pub basis: Basis,
}

pub enum Basis {
    Fresh,
    Plan {
        id: String,
        selection: Vec<String>,
    },
    Resumed {
        run: Option<Box<Run>>,
        earlier: Box<Earlier>,
    },
    /// A restore of the operation `of`.
    Archive {
        of: String,
        undoes: Action,
        run: Option<Box<Run>>,
    },
}

/// Where the earlier sessions of a run got to.
pub struct Earlier {
    pub id: String,
    pub wanted: Wanted,
    pub selected: u64,
    pub started: Timestamp,
    pub boundary: Option<String>,
    /// How many of the messages that the run began with are still in the queue.
    pub backlog: Option<u64>,
}

impl Job {
    pub async fn new(
        context: &Context,
        action: Action,
        args: ChangeArgs,
        flags: Flags,
    ) -> Result<Self> {
        let stored = args.plan.is_some() || args.resume.is_some();
        if stored && !args.selection.is_empty() {
            return Err(
                Error::usage("--plan and --resume bring their own selection")
                    .hint("leave the selection flags out"),
            );
        }
        let given_queue = args.queue.clone();
        let job = match (&args.plan, &args.resume) {
            (Some(path), _) => Self::of_plan(context, action, path, &args, flags).await?,
            (_, Some(id)) => Self::resumed(context, action, id, &args, &flags).await?,
            _ => {
                let ChangeArgs {
                    queue,
                    why,
                    yes,
                    selection,
                    scan,
                    ..
                } = args;
                let request = Request {
                    selection,
                    asked_at: Timestamp::now(),
                    scan,
                    flags,
                    yes,
                    ..Request::default()
                };
                Self {
                    action,
                    address: queue.unwrap_or_default(),
                    why,
                    request,
                    basis: Basis::Fresh,
                }
            }
        };
        if let Some(given) = given_queue.filter(|given| *given != job.address) {
            return Err(
                Error::usage(format!("that is about {}, not {given}", job.address))
                    .hint("leave the queue out"),
            );
        }
        // Mistakes in expressions are reported before anything is connected to.
        job.request.selection.compile(job.request.asked_at)?;
        job.request.edit()?;
        Ok(job)
    }

    async fn of_plan(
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

    async fn resumed(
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

    pub fn is_unattended(&self) -> bool {
        self.request.yes || !ui::is_interactive()
    }

    pub fn needs_a_selection(&self) -> bool {
        matches!(self.basis, Basis::Fresh) && self.request.selection.is_empty()
    }

    pub fn check_why(&self) -> Result<()> {
        let needed = matches!(self.action, Action::Discard | Action::Quarantine);
        if needed && self.why.as_ref().is_none_or(|why| why.trim().is_empty()) {
            return Err(Error::usage(format!(
                "a {} needs a reason for the record",
                self.action.name()
            ))
            .hint("add --why TEXT"));
        }
        Ok(())
    }

    pub fn check_usage(&self) -> Result<()> {
        let name = self.action.name();
        self.check_why()?;
        if self.needs_a_selection() && self.is_unattended() {
            return Err(Error::usage(format!("say which messages to {name}")).hint(
                "add a selection such as --group ID (`dlq group QUEUE` lists them), or --all",
            ));
        }
        if !self.request.yes && !ui::is_interactive() {
            return Err(
                Error::usage(format!("there is no terminal to confirm this {name} at"))
                    .hint("add --yes to go ahead without being asked"),
            );
        }
        Ok(())
    }

    /// Opens the queue, if the actor's roles allow `command`.
    pub async fn open_queue(&self, context: &Context, command: &str) -> Result<Queue> {
        let queue = Queue::open(context, context.broker().await?, &self.address).await?;
        let role = match (self.action, &self.basis) {
            _ if command == "dry-run" => Role::Metadata,
            (Action::Replay, _)
            | (
                _,
                Basis::Archive {
                    undoes: Action::Replay,
                    ..
                },
            ) => Role::Replay,
            _ => Role::Discard,
        };
        context.require(role, command, &queue.info.name)?;
        // A queue of one's choice may be one that has a consumer.
        if self.action == Action::Quarantine && self.request.flags.to.is_some() {
            context.require(Role::Replay, command, &queue.info.name)?;
        }
        let chosen_now = matches!(self.basis, Basis::Fresh);
        if chosen_now && (self.request.selection.reads_payloads() || self.request.edits()) {
            context.require(Role::Payload, command, &queue.info.name)?;
        }
        Ok(queue)
    }

    pub fn take_resumed(&mut self) -> Option<(Operation, Record, History)> {
        let Basis::Resumed { run, .. } = &mut self.basis else {
            return None;
        };
        run.take()
            .map(|run| (run.operation, run.record, run.history))
    }

    pub fn refuse_a_used_plan(&self, state: &State) -> Result<()> {
        let Basis::Plan { id, .. } = &self.basis else {
            return Ok(());
        };
        for run in records(state)? {
            let (_, record) = run?;
            if record.plan.as_ref() == Some(id) {
                return Err(Error::refused(format!(
                    "this plan was already used, by {} as {}",
                    record.actor, record.id
                ))
                .hint(format!(
                    "continue that run with `dlq {} --resume {}`, or make a new plan",
                    record.action.name(),
                    record.id
                )));
            }
        }
        Ok(())
    }

    /// The words of this change as a command; `None` if they could hold payload values.
    pub fn words(&self, command: &str) -> Option<Vec<String>> {
        self.request
            .words(command, &self.address, self.why.as_deref())
    }
}

impl Request {
    pub fn of_run(state: &State, record: &Record) -> Result<Self> {
        serde_json::from_slice(&state.unseal(&record.sealed_request)?).map_err(|_| {
            Error::failed(format!(
                "the stored request of {} cannot be read",
                record.id
            ))
            .hint("start a new run")
        })
    }

    pub fn edits(&self) -> bool {
        self.flags.edit.is_some() || self.by_hand.is_some()
    }

    pub fn edit(&self) -> Result<Option<Edit>> {
        match &self.by_hand {
            Some((_, body)) => Ok(Some(Edit::replacement(body.clone().into_bytes()))),
            None => self.flags.edit.as_deref().map(Edit::jq).transpose(),
        }
    }

    pub fn words(&self, command: &str, address: &str, why: Option<&str>) -> Option<Vec<String>> {
        if self.planned.is_some() || self.by_hand.is_some() {
            return None;
        }
        let mut words = vec![command.to_owned(), address.to_owned()];
        words.extend(if self.selection.is_empty() {
            vec!["--all".to_owned()]
        } else {
            self.selection.words()?
        });
        words.extend(self.scan.words());
        words.extend(self.flags.words()?);
        words.extend(why.into_iter().flat_map(|why| {
            [
                "--why".to_owned(),
                crate::triage::redact::scrub(why).into_owned(),
            ]
        }));
        Some(words)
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
