//! What a change is to do, whether it comes from flags, a plan or an earlier run.

mod stored;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::commands::context::Context;
use crate::commands::look::{Queue, ScanArgs};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::journal::run::{Action, History, Record, Run, records};
use crate::journal::{Operation, State};
use crate::message::LetterHash;
use crate::replay::edit::Edit;
use crate::replay::plan_file::PlannedLetter;
use crate::replay::request::Flags;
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

    pub fn is_guarded(&self) -> bool {
        self.action == Action::Replay && !self.request.flags.no_guard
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
