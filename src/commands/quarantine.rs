use super::change::{self, ChangeArgs, Job};
use super::context::Context;
use super::discard::Pace;
use crate::error::{Exit, Result};
use crate::journal::run::Action;
use crate::replay::request::Flags;

const EXAMPLES: &str = "\
Examples:
  dlq quarantine payments.dlq --group GROUP --why 'possible double charge' --owner risk
  dlq group payments.dlq.quarantine                every command works on them there";

/// Set messages aside for review, with their failure data and source
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Who is to review them [default: the queue's owner in the config, or you]
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,

    /// An existing queue to move them to
    /// [default: QUEUE.quarantine, on SQS QUEUE-quarantine, created if need be]
    #[arg(long, value_name = "QUEUE")]
    to: Option<String>,

    /// SQS: move a message that has no room for the attribute that keeps its ID and source
    #[arg(long)]
    allow_unmarked: bool,

    /// RabbitMQ: move a message without a user_id that this login may not claim
    #[arg(long)]
    drop_user_id: bool,

    #[command(flatten)]
    pace: Pace,

    #[command(flatten)]
    change: ChangeArgs,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let flags = Flags {
        to: args.to,
        allow_unmarked: args.allow_unmarked,
        drop_user_id: args.drop_user_id,
        ..args.pace.flags()
    };
    let mut job = Job::new(context, Action::Quarantine, args.change, flags).await?;
    job.request.owner = args.owner.or(job.request.owner);
    change::run(context, job).await
}
