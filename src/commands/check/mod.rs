//! `dlq check`: thresholds for cron, CI and monitoring, with monitoring's exit codes.

mod prometheus;
mod replays;
mod report;
mod scan;

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;

use self::report::{Checked, Checkup};
use super::context::Context;
use super::look::ScanArgs;
use super::watched::{survey, unread};
use crate::error::{Exit, Kind, Result};
use crate::replay::request::Period;
use crate::ui;
use crate::watch::Thresholds;
use crate::watch::discover::{Watched, dead_letter_queues};
use crate::watch::figures::{self, Figure};
use crate::watch::judge::{Figures, Problem, Status, judge};
use crate::watch::names;
use crate::watch::samples::Samples;

/// Check queues against thresholds, for cron, CI and monitoring
///
/// Exits 0 for ok, 1 for warning, 2 for critical and 3 for unknown, which includes every failure.
/// With no threshold in flags or config, any dead letter is a warning, and one that retention is
/// known to delete within a day is critical. No message is read without --scan.
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Examples:
  dlq check
  dlq check orders.dlq --critical-depth 100 --depth-for 10m --warn-inflow 5
  dlq check orders.dlq --scan --warn-age 4h --critical-time-left 1d
  dlq check --format prometheus
  dlq check --watch")]
pub struct Args {
    /// The queues to check [default: every dead-letter queue]
    #[arg(value_name = "QUEUE")]
    queues: Vec<String>,
    /// Check again and again, in place at a terminal, until Ctrl-C
    #[arg(long, conflicts_with = "scan")]
    watch: bool,
    /// The pause between checks under --watch
    #[arg(long, value_name = "DURATION", default_value = "5s")]
    interval: Period,
    /// Read the messages, for their ages and causes; it costs what `dlq group` does
    #[arg(long)]
    scan: bool,
    #[command(flatten)]
    reading: ScanArgs,
    #[command(flatten)]
    thresholds: Thresholds,
    /// Critical when a message has waited longer than this, or than the config allows
    #[arg(long, value_name = "DURATION", help_heading = "Thresholds")]
    review_deadline: Option<Period>,
}

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let format = context.format.unwrap_or_default();
    let mut last = Status::Unknown;
    loop {
        let checkup = match check(&args, context).await {
            Err(error) if args.watch && error.kind == Kind::Interrupted => break,
            outcome => outcome.unwrap_or_else(|error| Checkup::failed(&error)),
        };
        last = checkup.status;
        match checkup.print(format, args.watch) {
            Err(error) if error.kind == Kind::ClosedPipe => break,
            printed => printed?,
        }
        let pause = tokio::time::sleep(args.interval.0.max(SHORTEST_INTERVAL));
        if !args.watch || context.interrupt.run_until_cancelled(pause).await.is_none() {
            break;
        }
    }
    Ok(Exit(last.code()))
}

async fn check(args: &Args, context: &Context) -> Result<Checkup> {
    let mut named = args.queues.clone();
    named.sort();
    named.dedup();
    let surveyed = survey(context, "check", &named).await?;
    let mut gaps = surveyed.gaps;
    let mut queues = surveyed.queues;
    if named.is_empty() {
        let dead: Vec<_> = dead_letter_queues(&queues)
            .iter()
            .map(|dead| dead.queue.clone())
            .collect();
        let found: HashSet<_> = dead.iter().map(|dead| &dead.facts.name).collect();
        // Any of these could be a dead-letter queue, or lead to one.
        let others = queues
            .iter()
            .filter(|queue| !found.contains(&queue.facts.name));
        let unread: Vec<_> = others.filter_map(unread).collect();
        gaps.extend((!unread.is_empty()).then(|| names::some_of(&unread)));
        if dead.is_empty() {
            gaps.push("no dead-letter queue was found; name one, or run `dlq doctor`".to_owned());
        }
        queues = dead;
    }
    // A name and a URL can mean one queue, and a repeated series would spoil a metrics file.
    queues.sort_by(|a, b| a.facts.address.cmp(&b.facts.address));
    queues.dedup_by(|a, b| a.facts.address == b.facts.address);

    let origin = context.origin()?;
    let state = context.state();
    let facts = queues.iter().map(|queue| &queue.facts);
    let samples = state
        .clone()
        .and_then(|state| Samples::record(state.dir(), &origin.url, facts));
    if let Err(error) = &samples {
        ui::notice(&format!("No sample was stored: {error}"));
    }
    let replays = state.and_then(|state| replays::latest(&state, &origin));

    let mut checked = Vec::new();
    for mut queue in queues {
        let deadlines = [
            queue.policy.queue.review_deadline,
            args.review_deadline.map(|period| period.0),
        ];
        queue.policy.queue.review_deadline = deadlines.into_iter().flatten().min();
        let series = samples
            .as_ref()
            .ok()
            .and_then(|samples| samples.series(&queue.facts.address));
        let inflow = match (&samples, series) {
            (Err(error), _) => Figure::Unknown(error.message.clone()),
            (_, Some(series)) if queue.facts.depth.is_some() => series.inflow(),
            _ => Figure::Unknown("the queue could not be counted".to_owned()),
        };
        let replay_failures = replays::failure_percent(&replays, &queue.facts.name);
        let mut figures = measure(&queue, inflow, replay_failures);
        let (mut problems, mut scan) = (Vec::new(), None);
        if args.scan && queue.facts.depth.is_some_and(|depth| depth > 0) {
            match scan::read(context, &queue, &args.reading, &mut figures).await {
                Ok(causes) => scan = Some(causes),
                Err(error) if error.kind == Kind::Interrupted => return Err(error),
                Err(error) => {
                    let text = format!("the scan failed: {}", report::in_full(&error));
                    problems.push(Problem {
                        check: "scan",
                        status: Status::Unknown,
                        text,
                    });
                }
            }
        }
        let thresholds = args.thresholds.clone().or(queue.thresholds.clone());
        problems.extend(judge(&figures, series, &thresholds));
        checked.push(Checked::new(queue, figures, problems, scan));
    }
    Ok(Checkup::new(
        origin.profile.unwrap_or(origin.url),
        checked,
        gaps,
    ))
}

fn measure(queue: &Watched, inflow: Figure, replay_failures: Figure) -> Figures {
    let now = Timestamp::now();
    let age = figures::age(&queue.facts, now);
    let overdue = match (queue.policy.queue.review_deadline, &age) {
        (None, _) => Figure::Moot,
        (Some(deadline), Figure::Is(age)) => Figure::Is((age - deadline.as_secs_f64()).max(0.0)),
        (Some(_), other) => other.clone(),
    };
    Figures {
        depth: figures::depth(&queue.facts),
        inflow_per_minute: inflow,
        oldest_age_seconds: age,
        time_left_seconds: figures::time_left(&queue.facts, now),
        review_overdue_seconds: overdue,
        replay_failure_percent: replay_failures,
    }
}
