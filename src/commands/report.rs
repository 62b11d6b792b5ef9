use serde::Serialize;

use super::change::{Outcome, Request};
use super::context::Context;
use super::look::Look;
use crate::error::{Exit, Kind, Result};
use crate::journal::run::{Action, Run};
use crate::replay::refresh::{self, Sightings};
use crate::select::{Selection, Sifted};
use crate::ui::{self, Format, Page, Report};

const EXAMPLES: &str = "\
Examples:
  dlq report ID                    Markdown, to paste
  dlq report ID --format json";

/// Write up an operation for the incident channel, with its outcomes brought up to date
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The ID that the operation printed; `dlq status` lists them
    id: String,

    /// Use only what is on record, without looking at the broker
    #[arg(long)]
    offline: bool,
}

#[derive(Serialize)]
struct WriteUp(Outcome);

impl Report for WriteUp {
    fn page(&self) -> Page {
        self.0.full_page()
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let run = Run::open(&context.state()?, &args.id)?;
    let outcome = outcome(context, "report", run, !args.offline).await?;
    ui::print(
        context.format.unwrap_or(Format::Markdown),
        &WriteUp(outcome),
    )?;
    Ok(Exit::DONE)
}

/// How a run stands now. If the broker cannot be looked at, it says so and gives what is on record.
pub async fn outcome(
    context: &Context,
    command: &'static str,
    mut run: Run,
    refresh: bool,
) -> Result<Outcome> {
    context.require(crate::config::Role::Metadata, command, &run.record.queue)?;
    let running = !run.try_lock()?;
    let counts = run.history.counts();
    if refresh
        && !running
        && run.record.action == Action::Replay
        && counts.done > counts.failed_again
    {
        match bring_up_to_date(context, command, &mut run).await {
            Err(error) if error.kind == Kind::Interrupted => return Err(error),
            Err(error) => ui::notice(&format!(
                "These outcomes are as last recorded, not as of now: {error}"
            )),
            Ok(()) => {}
        }
    }
    let head = context.state()?.audit().head()?;
    Ok(Outcome::new(
        context,
        &run.operation,
        &run.record,
        &run.history,
        None,
        running,
    )
    .with_audit_head(head))
}

async fn bring_up_to_date(context: &Context, command: &'static str, run: &mut Run) -> Result<()> {
    let broker = context.broker_of(&run.record.origin).await?;
    let state = context.state()?;
    let mut scan = Request::of_run(&state, &run.record)
        .map(|request| request.scan)
        .unwrap_or_default();
    scan.rotate = false;
    let mut drained = refresh::drained_targets(run, &*broker).await?;
    let mut sightings = Sightings::new(run);
    for queue in std::iter::once(&run.record.address).chain(&run.record.fails_to) {
        let look =
            Look::begin(context, command, queue, &Selection::default(), &scan, false).await?;
        let triage = look.queue.triage.clone();
        let add = move |sightings: &mut Sightings, batch: &[Sifted]| {
            batch
                .iter()
                .for_each(|item| sightings.add(&item.letter, &triage));
            Ok(())
        };
        let seen;
        (sightings, seen) = look.read(context, None, sightings, add).await?;
        if !seen.complete() {
            ui::notice(&format!(
                "Only {} dead letters could be read, so more may have come back.",
                seen.extent()
            ));
            drained.clear();
        }
    }
    refresh::update(run, &state, sightings, &drained).await
}
