use super::change::{self, Job};
use super::context::Context;
use super::discard::Pace;
use crate::error::{Exit, Result};
use crate::replay::request::Flags;

const EXAMPLES: &str = "\
Examples:
  dlq status                                       find the operation's ID
  dlq restore ID --why 'discarded the wrong group'";

/// Put an operation's archived originals back in their dead-letter queue, each at most once
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The discard, replay or quarantine to undo
    id: String,

    /// The reason, for the record
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,

    /// Do not ask; needed without a terminal
    #[arg(long, short = 'y')]
    yes: bool,

    /// SQS: restore a message that has no room for the attribute that keeps its ID and source
    #[arg(long)]
    allow_unmarked: bool,

    /// RabbitMQ: restore a message without a user_id that this login may not claim
    #[arg(long)]
    drop_user_id: bool,

    #[command(flatten)]
    pace: Pace,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut job = Job::restoring(context, &args.id, args.why, args.yes).await?;
    job.request.flags = Flags {
        allow_unmarked: args.allow_unmarked,
        drop_user_id: args.drop_user_id,
        ..args.pace.flags()
    };
    change::run(context, job).await
}
