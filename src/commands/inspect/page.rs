//! Messages as people read them: a table, or each one in full.

use indexmap::IndexMap;

use super::{Detail, Row, Summary};
use crate::error::Result;
use crate::message::{Death, Text};
use crate::triage::redact::View;
use crate::ui::{self, Block, Format, Page, Table};

/// A longer table is printed in parts of this many rows, each with its heading.
const ROWS_PER_TABLE: usize = 1_000;
const MAX_CAUSES: usize = 20;
const CAUSE_COLUMNS: usize = 200;
const HEADER_COLUMNS: usize = 200;

pub struct Pages {
    format: Format,
    in_full: bool,
    lines: Vec<Line>,
    /// What each group in the table stands for.
    causes: IndexMap<Text, String>,
    first_id: Option<String>,
}

/// ID, time and group, then the columns that are shown if there is room.
struct Line([String; 3], [Option<String>; 4]);

impl Pages {
    pub fn new(format: Format, in_full: bool) -> Self {
        Self {
            format,
            in_full,
            lines: Vec::new(),
            causes: IndexMap::new(),
            first_id: None,
        }
    }

    pub fn add(&mut self, rows: Vec<Row>) -> Result<()> {
        for Row { view, detail } in rows {
            if self.first_id.is_none() {
                let can_be_typed = |id: &&str| !id.contains('<') && ui::plain(id) == *id;
                self.first_id = view.name().filter(can_be_typed).map(String::from);
            }
            if self.in_full {
                self.print(full(&view, detail.as_ref()))?;
                continue;
            }
            if self.lines.len() == ROWS_PER_TABLE {
                let table = table(&std::mem::take(&mut self.lines));
                self.print(vec![table])?;
            }
            if self.causes.len() < MAX_CAUSES {
                self.causes
                    .entry(view.group.clone())
                    .or_insert_with(|| cause(&view));
            }
            self.lines.push(line(&view));
        }
        Ok(())
    }

    fn print(&self, blocks: Vec<Block>) -> Result<()> {
        ui::print_page(self.format, &Page { blocks })?;
        ui::write("\n")
    }

    /// What is left to print, and an ID that `--id` would find.
    pub fn finish(self) -> (Vec<Block>, Option<String>) {
        if self.lines.is_empty() {
            return (Vec::new(), self.first_id);
        }
        let causes = self
            .causes
            .into_iter()
            .map(|(group, cause)| vec![group.into(), cause]);
        let legend = Block::Table(Table {
            columns: vec!["GROUP", "CAUSE"],
            rows: causes.collect(),
        });
        (vec![table(&self.lines), legend], self.first_id)
    }
}

pub fn tally(summary: &Summary<'_>) -> String {
    let Summary {
        queue, total, read, ..
    } = *summary;
    let shown = ui::counted(total, "message");
    match summary.depth {
        _ if read == 0 && summary.complete => format!("{queue} has no dead letters"),
        _ if total == 0 => format!(
            "{queue}: none of {} matches",
            ui::counted(read, "dead letter")
        ),
        Some(depth) if summary.limited => {
            format!(
                "{queue}: {shown} of about {}; --limit N or --all shows more",
                ui::count(depth)
            )
        }
        None if summary.limited => format!("{queue}: the first {shown}; --all shows more"),
        _ if total < read => format!("{queue}: {shown} of {}", ui::count(read)),
        _ => format!("{queue}: {shown}"),
    }
}

fn cause(view: &View) -> String {
    let cause = ui::clip(
        &ui::cause(view.reason.as_deref(), view.error.as_deref()),
        CAUSE_COLUMNS,
    );
    match &view.source {
        Some(source) => format!(
            "{cause} ({}, from {})",
            view.class.name(),
            ui::clip(source, 80)
        ),
        None => format!("{cause} ({})", view.class.name()),
    }
}

fn line(view: &View) -> Line {
    let short = |text: &Option<Text>| text.as_ref().map(|text| ui::clip(text, 40));
    let failed = view
        .failed_at
        .map(|at| at.strftime("%Y-%m-%d %H:%M").to_string());
    Line(
        [
            ui::clip(view.name().unwrap_or("-"), 128),
            failed.unwrap_or_else(|| "-".into()),
            view.group.to_string(),
        ],
        [
            short(&view.reason),
            short(&view.key),
            view.attempts.map(|attempts| attempts.to_string()),
            Some(ui::bytes(view.size)),
        ],
    )
}

fn table(lines: &[Line]) -> Block {
    let mut table = Table {
        columns: vec!["ID", "FAILED (UTC)", "GROUP"],
        rows: lines.iter().map(|line| line.0.to_vec()).collect(),
    };
    for (index, name) in ["REASON", "KEY", "TRIES", "SIZE"].into_iter().enumerate() {
        let cells = || lines.iter().map(|line| line.1[index].as_deref());
        if cells().any(|cell| cell.is_some()) {
            table.add_if_it_fits(
                name,
                cells().map(|cell| cell.unwrap_or("-").into()).collect(),
                0,
            );
        }
    }
    Block::Table(table)
}

fn full(view: &View, detail: Option<&Detail>) -> Vec<Block> {
    let mut blocks = ui::message_blocks(view);
    let mut section =
        |title: &str, block: Block| blocks.extend([Block::Heading(title.into()), block]);
    if !view.headers.is_empty() {
        section(
            "Headers",
            Block::Bullets(view.headers.iter().map(header).collect()),
        );
    }
    if let Some(Detail {
        deaths,
        stack_trace,
        ..
    }) = detail
    {
        if !deaths.is_empty() {
            section("Deaths", Block::Bullets(deaths.iter().map(death).collect()));
        }
        if let Some(trace) = stack_trace {
            section(
                "Stack trace",
                Block::Code(trace.lines().map(String::from).collect()),
            );
        }
    }
    blocks
}

fn header(pair: &serde_json::Value) -> String {
    let text = |value: &serde_json::Value| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), String::from);
        ui::clip(&text, HEADER_COLUMNS)
    };
    format!("{}: {}", text(&pair[0]), text(&pair[1]))
}

fn death(death: &Death) -> String {
    let parts = [
        death.reason.as_ref().map(ToString::to_string),
        death.queue.as_ref().map(|queue| format!("in {queue}")),
        death.count.map(|count| ui::counted(count, "time")),
        death.at.map(ui::moment),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
