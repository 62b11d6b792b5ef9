//! `dlq audit`: who did what, and whether the record is intact.

mod message;
mod verify;

use std::borrow::Cow;
use std::collections::VecDeque;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use super::context::Context;
use crate::config::Role;
use crate::error::{Error, Exit, Result};
use crate::select::time;
use crate::ui::{self, Block, Format, Listing, Page};
use message::Trail;

const EXAMPLES: &str = "\
Examples:
  dlq audit --since 2h                         the incident so far
  dlq audit --queue 'payments.*' --action discard
  dlq audit --id order-1042                    what happened to this message?
  dlq audit verify --head HASH                 with the hash that a report printed";

const TABLE_ROWS: usize = 50;
const BATCH_ROWS: usize = 1000;
const MAIN_MEMBERS: [&str; 5] = ["at", "actor", "action", "queue", "operation"];
/// The details that people are shown; the other formats have them all.
const SUMMARY_MEMBERS: [&str; 15] = [
    "cause",
    "why",
    "selection",
    "flags",
    "selected",
    "sent",
    "resolved",
    "failed_again",
    "discarded",
    "quarantined",
    "restored",
    "left",
    "stopped",
    "author",
    "approver",
];

/// Show who did what on this machine, or check that the record is intact
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    /// Events from this time on: an age (2h), a date or a timestamp
    #[arg(long, value_name = "TIME")]
    since: Option<String>,

    /// Events before this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,

    /// Events by this person; repeat any filter for any-of
    #[arg(long, value_name = "NAME")]
    actor: Vec<String>,

    /// Events on this queue; * matches anything
    #[arg(long, value_name = "QUEUE")]
    queue: Vec<String>,

    /// Events of this command (replay), of this step (refused) or both (replay.refused)
    #[arg(long, value_name = "ACTION")]
    action: Vec<String>,

    /// Events of this operation
    #[arg(long, value_name = "ID")]
    operation: Vec<String>,

    /// Events that touched this message, with what became of it
    #[arg(long, value_name = "ID")]
    id: Vec<String>,

    /// Only the latest N [default: 50 in a table, otherwise all]
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,

    /// Every matching event, in a table too
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    Verify(verify::Args),
}

/// What the filters need, which is much quicker to read than the whole line.
#[derive(Deserialize)]
struct Head<'a> {
    at: Timestamp,
    #[serde(borrow)]
    actor: Cow<'a, str>,
    #[serde(borrow)]
    action: Cow<'a, str>,
    queue: Option<String>,
    operation: Option<String>,
}

struct Filter<'a> {
    args: &'a Args,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    queues: Vec<WildMatch>,
}

impl<'a> Filter<'a> {
    fn new(args: &'a Args) -> Result<Self> {
        let now = Timestamp::now();
        let moment = |flag, text: &Option<String>| {
            text.as_ref()
                .map(|text| time::parse(flag, text, now))
                .transpose()
        };
        Ok(Self {
            args,
            since: moment("--since", &args.since)?,
            until: moment("--until", &args.until)?,
            queues: args
                .queue
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
        })
    }

    fn matches(&self, head: &Head<'_>) -> bool {
        fn any<T>(wanted: &[T], test: impl Fn(&T) -> bool) -> bool {
            wanted.is_empty() || wanted.iter().any(test)
        }
        self.since.is_none_or(|since| head.at >= since)
            && self.until.is_none_or(|until| head.at < until)
            && any(&self.args.actor, |actor| {
                actor.eq_ignore_ascii_case(&head.actor)
            })
            && any(&self.queues, |pattern| {
                head.queue
                    .as_ref()
                    .is_some_and(|queue| pattern.matches(queue))
            })
            && any(&self.args.operation, |id| {
                head.operation.as_ref() == Some(id)
            })
            && any(&self.args.action, |action| {
                *action == head.action || head.action.split('.').any(|part| part == action)
            })
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    context.require(Role::Metadata, "audit", "")?;
    match &args.command {
        Some(Command::Verify(args)) => verify::run(args, context),
        None => list(&args, context),
    }
}

fn list(args: &Args, context: &Context) -> Result<Exit> {
    let (filter, state) = (Filter::new(args)?, context.state()?);
    let format = context.format.unwrap_or_default();
    let trail = Trail::find(&state, &args.id, &context.interrupt)?;
    let mut listing = matches!(format, Format::Json | Format::Jsonl | Format::Csv)
        .then(|| Listing::new(format, "events"));
    let usual_limit = (listing.is_none() && !args.all).then_some(TABLE_ROWS);
    let limit = args.limit.map(usize::from).or(usual_limit);
    let rows = |lines: VecDeque<Vec<u8>>| -> Vec<_> {
        lines.iter().map(|line| row(line, &trail, format)).collect()
    };

    let (mut kept, mut total, mut damaged) = (VecDeque::new(), 0, 0);
    let mut lines = state.audit().lines()?;
    while let Some((number, line)) = lines.next_line()? {
        if number % BATCH_ROWS as u64 == 0 && context.interrupt.is_cancelled() {
            return Err(Error::interrupted());
        }
        let Ok(head) = serde_json::from_slice::<Head<'_>>(line) else {
            damaged += 1;
            continue;
        };
        if !filter.matches(&head) || !trail.touches(head.operation.as_deref(), line) {
            continue;
        }
        total += 1;
        kept.push_back(line.to_vec());
        match (limit, &mut listing) {
            (Some(limit), _) if kept.len() > limit => drop(kept.pop_front()),
            (None, Some(listing)) if kept.len() == BATCH_ROWS => {
                listing.print(&rows(std::mem::take(&mut kept)))?
            }
            _ => {}
        }
    }

    let complete = damaged == 0 && trail.complete;
    if let Some(mut listing) = listing {
        listing.print(&rows(kept))?;
        listing.finish(&json!({ "total": total, "complete": complete }))?;
    } else {
        ui::print_page(format, &page(&rows(kept), total, &trail))?;
    }
    if damaged > 0 {
        let verify = context.command_line(&["audit", "verify"]);
        ui::notice(&format!(
            "Could not read {}; `{verify}` finds them.",
            ui::counted(damaged, "line")
        ));
    }
    Ok(if complete { Exit::DONE } else { Exit::PARTIAL })
}

fn row(line: &[u8], trail: &Trail, format: Format) -> Map<String, Value> {
    let mut event: Map<String, Value> = serde_json::from_slice(line).unwrap_or_default();
    event.shift_remove("version");
    if let Some(outcomes) = event
        .get("operation")
        .and_then(|id| trail.outcomes_in(id.as_str()?))
    {
        event.insert("messages".to_owned(), json!(outcomes));
    }
    if format != Format::Csv {
        return event;
    }
    // Events differ in their members, and a spreadsheet needs the same columns in every row.
    let main = MAIN_MEMBERS.map(|name| {
        (
            name.to_owned(),
            event.shift_remove(name).unwrap_or_default(),
        )
    });
    main.into_iter()
        .chain([("details".to_owned(), event.into())])
        .collect()
}

/// A log and not a grid, whose columns would break IDs and times across lines.
fn page(events: &[Map<String, Value>], total: u64, trail: &Trail) -> Page {
    let mut lines = Vec::new();
    for event in events {
        let member = |name: &str| event.get(name).map(text).filter(|text| !text.is_empty());
        let at = member("at")
            .and_then(|at| at.parse::<Timestamp>().ok())
            .map(|at| format!("{at:.0}"));
        let main = at
            .into_iter()
            .chain(MAIN_MEMBERS[1..].iter().filter_map(|name| member(name)));
        lines.push(main.collect::<Vec<_>>().join("  "));
        let details = SUMMARY_MEMBERS
            .iter()
            .filter_map(|name| Some(format!("{name}: {}", member(name)?)));
        let details: Vec<_> = details.collect();
        lines.extend((!details.is_empty()).then(|| format!("    {}", details.join("; "))));
    }
    let mut blocks = vec![if lines.is_empty() {
        Block::Line("No event matches.".to_owned())
    } else {
        Block::Code(lines)
    }];
    if total > events.len() as u64 {
        let total = ui::counted(total, "event");
        blocks.push(Block::Line(format!(
            "The latest {} of {total}; --all shows every one.",
            events.len()
        )));
    }
    blocks.extend(trail.blocks());
    Page { blocks }
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
