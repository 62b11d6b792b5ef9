//! `dlq inspect`: the messages themselves.

mod page;

use serde::Serialize;

use super::context::Context;
use super::look::{Look, ScanArgs};
use crate::error::{Exit, Result};
use crate::message::Death;
use crate::select::{Selection, Sifted};
use crate::triage::redact::{self, Redactor, View};
use crate::triage::{Triage, body};
use crate::ui::{self, Block, Format, Listing, Page};

const DEFAULT_LIMIT: u64 = 20;

const EXAMPLES: &str = "\
Examples:
  dlq inspect orders.dlq
  dlq inspect orders.dlq --group k7rw2xqd --limit 5
  dlq inspect orders.dlq --id order-1042 --reveal
  dlq inspect orders.dlq --where '.currency == null' --all --format jsonl";

/// List messages, 20 unless --limit or --all is given; with --id, show one in full
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The dead-letter queue or topic
    queue: String,
    /// Show payload values and secrets; this is audited
    #[arg(long)]
    reveal: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    scan: ScanArgs,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    view: View,
    #[serde(flatten)]
    detail: Option<Detail>,
}

/// What `--id` adds.
#[derive(Serialize)]
struct Detail {
    dialects: Vec<&'static str>,
    deaths: Vec<Death>,
    stack_trace: Option<String>,
}

#[derive(Serialize)]
struct Summary<'a> {
    queue: &'a str,
    total: u64,
    complete: bool,
    incomplete: Option<&'a str>,
    /// More messages may match than the limit let through.
    limited: bool,
    read: u64,
    depth: Option<u64>,
}

enum Output {
    Data(Listing),
    Pages(page::Pages),
}

impl Output {
    fn add(&mut self, rows: Vec<Row>) -> Result<()> {
        match self {
            _ if rows.is_empty() => Ok(()),
            Self::Data(listing) => listing.print(&rows),
            Self::Pages(pages) => pages.add(rows),
        }
    }
}

enum Prepared {
    Row(Box<Row>),
    /// A revealed or compressed body can grow manyfold, so only one at a time is decoded.
    Later(Box<Sifted>),
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let Args {
        queue,
        reveal,
        selection,
        scan,
    } = args;
    let format = context.format.unwrap_or_default();
    let look = Look::begin(context, "inspect", &queue, &selection, &scan, reveal).await?;
    let in_full = !selection.id.is_empty();
    let limit = selection
        .limit
        .or((!selection.all && !in_full).then_some(DEFAULT_LIMIT));
    let output = match format {
        Format::Json | Format::Jsonl | Format::Csv => {
            Output::Data(Listing::new(format, "messages"))
        }
        _ => Output::Pages(page::Pages::new(format, in_full || reveal)),
    };
    let (redactor, triage) = (look.redactor.clone(), look.queue.triage.clone());
    let row = move |item: &Sifted| Row {
        view: redactor.view_letter(&item.letter, &item.envelope),
        detail: in_full.then(|| detail(item, &redactor, &triage)),
    };
    let row_in_turn = row.clone();
    let may_be_vast =
        move |item: &Sifted| reveal || body::is_gzip(item.letter.message.body_bytes());
    let prepare = move |item: Sifted| match may_be_vast(&item) {
        true => Prepared::Later(Box::new(item)),
        false => Prepared::Row(Box::new(row(&item))),
    };
    let show = move |output: &mut Output, batch: &mut Vec<Prepared>| {
        let mut rows = Vec::with_capacity(batch.len());
        for prepared in batch.drain(..) {
            match prepared {
                Prepared::Row(row) => rows.push(*row),
                Prepared::Later(item) => {
                    rows.push(row_in_turn(&item));
                    output.add(std::mem::take(&mut rows))?;
                }
            }
        }
        output.add(rows)
    };
    let reading = look.read_prepared(context, limit, prepare, output, show);
    let (output, seen) = reading.await?;
    let summary = Summary {
        queue: &look.queue.info.name,
        total: seen.selected,
        complete: seen.complete(),
        incomplete: seen.cut_short.as_deref(),
        limited: seen.limited,
        read: seen.read,
        depth: seen.depth,
    };
    match output {
        Output::Data(listing) => {
            listing.finish(&summary)?;
            if seen.limited && selection.limit.is_none() {
                ui::notice(&page::tally(&summary));
            }
        }
        Output::Pages(pages) => {
            let (mut blocks, first_id) = pages.finish();
            blocks.push(Block::Heading(page::tally(&summary)));
            blocks.extend(seen.caveat().map(Block::Line));
            blocks.extend(next_step(context, &look, in_full, first_id).filter(|_| seen.read > 0));
            ui::print_page(format, &Page { blocks })?;
        }
    }
    Ok(seen.exit())
}

fn detail(item: &Sifted, redactor: &Redactor, triage: &Triage) -> Detail {
    let message = &item.letter.message;
    let shown = redactor.envelope_of(message, &item.envelope);
    let mut history = triage.history(message);
    for death in history.deaths.iter_mut().filter(|_| !redactor.reveals()) {
        for text in [&mut death.queue, &mut death.reason].into_iter().flatten() {
            *text = redact::scrub_id(text).as_ref().into();
        }
    }
    let trace = history.stack_trace.as_deref();
    Detail {
        dialects: history.dialects,
        deaths: history.deaths,
        stack_trace: trace.map(|trace| redactor.failure_text(trace, message, &shown)),
    }
}

fn next_step(context: &Context, look: &Look, in_full: bool, id: Option<String>) -> Option<Block> {
    let (label, command) = match id {
        Some(_) if in_full => (
            "Rehearse a replay",
            look.next_command(context, "dry-run", |_| true),
        ),
        Some(id) => {
            let only_that = |selection: &mut Selection| {
                *selection = Selection::default();
                selection.id.push(id);
                true
            };
            (
                "See one in full",
                look.next_command(context, "inspect", only_that),
            )
        }
        None => ("", None),
    };
    let causes = || {
        (
            "See the causes",
            context.command_line(&["group", &look.queue.address]),
        )
    };
    let (label, command) = command.map_or_else(causes, |command| (label, command));
    Some(Block::Next {
        label: label.into(),
        command,
    })
}
