use std::num::NonZeroUsize;

use super::change::{self, ChangeArgs, Job};
use super::context::Context;
use crate::error::{Exit, Result};
use crate::journal::run::Action;
use crate::replay::request::{Flags, Rate};

const EXAMPLES: &str = "\
Examples:
  dlq discard orders.dlq --group GROUP --why 'test orders from the load test'
  dlq discard orders.dlq --until 2026-01-01 --why 'past the refund period' --yes
  dlq restore ID                                   undo it";

/// Archive messages and remove them, on the record
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pace: Pace,

    #[command(flatten)]
    change: ChangeArgs,
}

/// The pace of a change that reaches no consumer.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Pace {
    /// Most messages a second [default: max]
    #[arg(long, value_name = "N|max")]
    rate: Option<Rate>,

    /// Most messages in hand at once [default: 10000]
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
}

impl Pace {
    pub fn flags(&self) -> Flags {
        Flags {
            rate: self.rate,
            batch: self.batch,
            ..Flags::default()
        }
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let job = Job::new(context, Action::Discard, args.change, args.pace.flags()).await?;
    change::run(context, job).await
}
