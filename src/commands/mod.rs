//! The command line: a file for each command, each with `Args` and
//! `async fn run(args: Args, context: &Context) -> Result<Exit>`.

mod approve;
mod audit;
mod change;
mod check;
mod completions;
pub mod context;
mod demo;
mod discard;
mod doctor;
mod dry_run;
mod export;
mod global;
mod group;
mod inspect;
mod list;
pub mod look;
mod process;
mod prune;
mod quarantine;
mod replay;
mod report;
mod restore;
mod status;
mod stop;
mod watched;

pub use process::main;

use crate::error::{Exit, Result};
use context::Context;

const EXAMPLES: &str = "\
Examples:
  dlq demo                                     try it, with no broker
  export DLQ_BROKER=amqp://oncall@localhost    or sqs://REGION, kafka://HOST:PORT, file:DIR
  dlq group orders.dlq                         why did they die?
  dlq dry-run orders.dlq --group GROUP         what would a replay do?
  dlq replay orders.dlq --group GROUP          send them back, watching

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 stopped, 4 partial, 5 queue held,
6 refused, 130 interrupted.";

/// See why dead letters died, replay them safely and retire the rest on the record
#[derive(clap::Parser)]
#[command(name = "dlq", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    global: global::Global,
}

#[derive(clap::Subcommand)]
enum Command {
    Group(group::Args),
    Inspect(inspect::Args),
    DryRun(dry_run::Args),
    Replay(replay::Args),
    Discard(discard::Args),
    Quarantine(quarantine::Args),
    Restore(restore::Args),
    Status(status::Args),
    Stop(stop::Args),
    Report(report::Args),
    Export(export::Args),
    Approve(approve::Args),
    Audit(audit::Args),
    Prune(prune::Args),
    Demo(demo::Args),
    Completions(completions::Args),
    List(list::Args),
    Check(Box<check::Args>),
    Doctor(doctor::Args),
}

impl Command {
    async fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Self::DryRun(args) => dry_run::run(args, context).await,
            Self::Replay(args) => replay::run(args, context).await,
            Self::Discard(args) => discard::run(args, context).await,
            Self::Quarantine(args) => quarantine::run(args, context).await,
            Self::Restore(args) => restore::run(args, context).await,
            Self::Status(args) => status::run(args, context).await,
            Self::Stop(args) => stop::run(args, context).await,
            Self::Report(args) => report::run(args, context).await,
            Self::Approve(args) => approve::run(args, context).await,
            Self::Export(args) => export::run(args, context).await,
            Self::Group(args) => group::run(args, context).await,
            Self::Inspect(args) => inspect::run(args, context).await,
            Self::Audit(args) => audit::run(args, context).await,
            Self::Prune(args) => prune::run(args, context).await,
            Self::Demo(args) => demo::run(args, context).await,
            Self::Completions(args) => completions::run(args, context).await,
            Self::List(args) => list::run(args, context).await,
            Self::Check(args) => check::run(*args, context).await,
            Self::Doctor(args) => doctor::run(args, context).await,
        }
    }
}
