//! `dlq group`: the causes, biggest first.

mod page;

use serde::Serialize;

use super::context::Context;
use super::look::{Look, ScanArgs, Seen};
use crate::error::{Error, Exit, Result};
use crate::message::Class;
use crate::select::{Selection, Sifted};
use crate::triage::groups::{By, Field, Group, Grouping, Groups};
use crate::ui::{self, Block, Page};

const EXAMPLES: &str = "\
Examples:
  dlq group orders.dlq
  dlq group orders.dlq --since 2h
  dlq group orders.dlq --by consumer_version,event_type
  dlq group orders.dlq --reason max_receives --by shape
  dlq group orders.dlq --format markdown";

/// Show why the messages died: the causes, biggest first
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The dead-letter queue or topic
    queue: String,
    /// Group by these instead of the cause: envelope fields (source, event_type, key, ...),
    /// header:NAME, a .path in the body, or the body's shape
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    by: Vec<By>,
    /// Show payload values and secrets; this is audited
    #[arg(long)]
    reveal: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    scan: ScanArgs,
}

#[derive(Serialize)]
struct Report {
    queue: String,
    complete: bool,
    /// Why not, if it is not complete.
    incomplete: Option<String>,
    read: u64,
    depth: Option<u64>,
    #[serde(flatten)]
    grouping: Grouping,
    #[serde(skip)]
    seen: Seen,
    #[serde(skip)]
    lists_all: bool,
    #[serde(skip)]
    next: Vec<(String, String)>,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args {
        queue,
        by,
        reveal,
        selection,
        scan,
    } = args;
    let look = Look::begin(context, "group", &queue, &selection, &scan, reveal).await?;
    let needs_messages = by.iter().any(|by| !matches!(by, By::Field(_)));
    let groups = Groups::new(by.clone(), look.redactor.clone());
    let count = move |groups: &mut Groups, batch: &[Sifted]| {
        if needs_messages && batch.iter().any(|item| item.letter.sealed.is_some()) {
            return Err(
                Error::failed("this export is encrypted, so --by cannot see its messages")
                    .hint("read it with the key that it was written for, or use an envelope field"),
            );
        }
        groups.add_all(batch, |item| (&item.letter, &item.envelope));
        Ok(())
    };
    let (groups, seen) = look.read(context, selection.limit, groups, count).await?;
    let grouping = groups.finish(look.queue.info.retention);
    let report = Report {
        queue: look.queue.info.name.clone(),
        complete: seen.complete(),
        incomplete: seen.cut_short.clone(),
        read: seen.read,
        depth: seen.depth,
        next: next_steps(context, &look, &by, &grouping.groups),
        lists_all: selection.all,
        grouping,
        seen,
    };
    context.print(&report)?;
    Ok(report.seen.exit())
}

/// What to do about the biggest group: rehearse a replay where one can help, and otherwise look.
fn next_steps(
    context: &Context,
    look: &Look,
    by: &[By],
    groups: &[Group],
) -> Vec<(String, String)> {
    let Some(biggest) = groups.first() else {
        return Vec::new();
    };
    let step = |label: &str, command: &str| {
        let line = look.next_command(context, command, |selection| {
            narrow(selection, biggest, by, groups)
        });
        line.map(|line| (label.to_owned(), line))
    };
    let mut steps = vec![step("See the biggest group's messages", "inspect")];
    if matches!(biggest.class, Some(Class::Transient | Class::Backpressure)) {
        steps.push(step("Rehearse their replay", "dry-run"));
    } else if by.is_empty() && biggest.common.iter().any(|common| common.share < 1.0) {
        let split = step("Split them by the shape of their bodies", "group");
        steps.push(split.map(|(label, line)| (label, line + " --by shape")));
    }
    let mut steps: Vec<_> = steps.into_iter().flatten().collect();
    if steps.is_empty() {
        let words = ["inspect", &look.queue.address];
        steps.push(("See the messages".into(), context.command_line(&words)));
    }
    steps
}

/// Narrows the selection to exactly that group; false if no flags can.
fn narrow(selection: &mut Selection, group: &Group, by: &[By], groups: &[Group]) -> bool {
    if by.is_empty() {
        selection.group = group.group.iter().map(ToString::to_string).collect();
        if groups
            .iter()
            .filter(|other| other.group == group.group)
            .count()
            > 1
        {
            selection.source = group.source.iter().map(ToString::to_string).collect();
            return group.source.is_some();
        }
    }
    by.iter().all(|by| {
        let Some(Some(value)) = group.by.get(&by.name()) else {
            return false;
        };
        let flag = match by {
            By::Field(Field::Class) => {
                selection.class = group.class.into_iter().collect();
                return true;
            }
            By::Field(Field::Group) => &mut selection.group,
            By::Field(Field::Reason) => &mut selection.reason,
            By::Field(Field::Source) => &mut selection.source,
            By::Field(Field::EventType) => &mut selection.event_type,
            By::Field(Field::SchemaVersion) => &mut selection.schema_version,
            By::Field(Field::Consumer) => &mut selection.consumer,
            By::Field(Field::ConsumerVersion) => &mut selection.consumer_version,
            _ => return false,
        };
        *flag = vec![value.clone()];
        !value.contains('<') && ui::plain(value) == *value
    })
}

impl ui::Report for Report {
    fn page(&self) -> Page {
        let mut blocks = page::blocks(self);
        let next = self.next.iter().cloned();
        blocks.extend(next.map(|(label, command)| Block::Next { label, command }));
        Page { blocks }
    }

    fn rows_member(&self) -> Option<&'static str> {
        Some("groups")
    }
}
