//! `dlq list`: the dead-letter queues of a broker, most urgent first.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use super::context::Context;
use super::watched::{cell, count_cell, survey, unread};
use crate::error::{Exit, Result};
use crate::ui::{self, Block, Page, Report, Table};
use crate::watch::discover::{DeadLetterQueue, FoundBy, dead_letter_queues};
use crate::watch::figures::{self, Figure};
use crate::watch::judge::{NEAR_EXPIRY, span};
use crate::watch::names;

/// Find the dead-letter queues, most urgent first
///
/// Follows the broker's dead-letter routes and the names that frameworks use. No message is read.
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Examples:
  dlq --broker amqp://localhost list
  dlq --profile prod list --format json")]
pub struct Args {}

#[derive(Serialize)]
struct Listing {
    complete: bool,
    queues: Vec<Row>,
    unknown: Vec<String>,
    #[serde(skip)]
    surveyed: usize,
    #[serde(skip)]
    next: (&'static str, String),
}

#[derive(Serialize)]
struct Row {
    queue: String,
    depth: Figure,
    oldest_age_seconds: Figure,
    time_left_seconds: Figure,
    sources: Vec<String>,
    found_by: FoundBy,
    owner: Option<String>,
    runbook: Option<String>,
}

pub async fn run(_: Args, context: &Context) -> Result<Exit> {
    let surveyed = survey(context, "list", &[]).await?;
    let now = Timestamp::now();
    let mut queues: Vec<_> = dead_letter_queues(&surveyed.queues)
        .iter()
        .map(|dead| Row::of(dead, now))
        .collect();
    queues.sort_by_cached_key(Row::urgency);
    let mut unknown = surveyed.gaps;
    unknown.extend(surveyed.queues.iter().filter_map(unread));
    let next = match queues.iter().find(|row| row.depth.value() > Some(0.0)) {
        Some(row) => (
            "See why they died",
            context.command_line(&["group", &row.queue]),
        ),
        None => ("Audit the set-up", context.command_line(&["doctor"])),
    };
    let listing = Listing {
        complete: unknown.is_empty(),
        queues,
        unknown,
        surveyed: surveyed.queues.len(),
        next,
    };
    context.print(&listing)?;
    if listing.complete {
        return Ok(Exit::DONE);
    }
    ui::notice(&format!(
        "The list may be incomplete. {}",
        names::some_of(&listing.unknown)
    ));
    Ok(Exit::PARTIAL)
}

impl Row {
    fn of(dead: &DeadLetterQueue, now: Timestamp) -> Self {
        let (facts, policy) = (&dead.queue.facts, &dead.queue.policy.queue);
        Self {
            queue: facts.name.clone(),
            depth: figures::depth(facts),
            oldest_age_seconds: figures::age(facts, now),
            time_left_seconds: figures::time_left(facts, now),
            sources: dead
                .sources
                .iter()
                .map(|source| source.facts.name.clone())
                .collect(),
            found_by: dead.found_by,
            owner: policy.owner.clone(),
            runbook: policy.runbook.clone(),
        }
    }

    /// About to lose messages, then the deepest, then those that cannot be counted, then the empty.
    fn urgency(&self) -> impl Ord + use<> {
        let left = self
            .time_left_seconds
            .value()
            .filter(|&left| left < NEAR_EXPIRY.as_secs_f64());
        let depth = self.depth.value().map(|depth| depth as u64);
        (
            left.map_or(u64::MAX, |left| left as u64),
            depth == Some(0),
            Reverse(depth),
            self.queue.clone(),
        )
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.queue.clone(),
            count_cell(&self.depth),
            cell(&self.oldest_age_seconds, span),
            cell(&self.time_left_seconds, span),
            if self.sources.is_empty() {
                "unknown".to_owned()
            } else {
                names::some_of(&self.sources)
            },
            self.owner.clone().unwrap_or_else(|| "none".to_owned()),
        ]
    }
}

impl Report for Listing {
    fn page(&self) -> Page {
        let [found, surveyed] =
            [self.queues.len(), self.surveyed].map(|number| ui::count(number as u64));
        let mut blocks = vec![Block::Line(format!(
            "Dead-letter queues: {found}, of {surveyed} in all"
        ))];
        if !self.queues.is_empty() {
            blocks.push(Block::Table(Table {
                columns: vec!["Queue", "Depth", "Oldest", "Expires in", "Sources", "Owner"],
                rows: self.queues.iter().map(Row::cells).collect(),
            }));
        }
        blocks.push(Block::Next {
            label: self.next.0.to_owned(),
            command: self.next.1.clone(),
        });
        Page { blocks }
    }

    fn rows_member(&self) -> Option<&'static str> {
        Some("queues")
    }
}
