use super::change::{self, ChangeArgs, Job};
use super::context::Context;
use crate::error::{Exit, Result};
use crate::journal::run::Action;
use crate::replay::request::Flags;

const EXAMPLES: &str = "\
Examples:
  dlq replay orders.dlq                            pick groups, see the plan, confirm
  dlq replay orders.dlq --group GROUP --why 'fixed in 4.2.1'
  dlq replay orders.dlq --since 2h --rate 200 --probe ./checkout-is-healthy --yes
  dlq replay orders.dlq --reason BAD_CURRENCY --edit '.currency = \"EUR\"'
  dlq replay orders.dlq --all --no-guard --rate max --yes      a bulk redrive
  dlq replay --resume ID";

/// Send messages back to the queue that they failed in, slowly at first, and stop if they fail again
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Repair the one selected message in $EDITOR
    #[arg(long, conflicts_with_all = ["edit", "plan", "resume"])]
    editor: bool,

    #[command(flatten)]
    change: ChangeArgs,

    #[command(flatten)]
    flags: Flags,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let job = Job::new(context, Action::Replay, args.change, args.flags).await?;
    change::run_with(context, job, args.editor).await
}
