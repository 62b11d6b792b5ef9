//! What a check found, as status lines and in the usual formats.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde::Serialize;

use super::prometheus;
use super::scan::Causes;
use crate::commands::process::printable;
use crate::commands::watched::{cell, count_cell};
use crate::error::{Doing, Error, Result};
use crate::ui::{self, Block, Format, Page, Report, Table};
use crate::watch::discover::Watched;
use crate::watch::judge::{Figures, Problem, Status, span};

#[derive(Serialize)]
pub struct Checkup {
    pub status: Status,
    pub at: Timestamp,
    /// The profile's name, or else the URL.
    pub broker: Option<String>,
    /// Worst first.
    pub queues: Vec<Checked>,
    /// What kept the check as a whole from being complete.
    pub unknown: Vec<String>,
}

#[derive(Serialize)]
pub struct Checked {
    pub queue: String,
    pub status: Status,
    pub owner: Option<String>,
    pub runbook: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
    pub problems: Vec<Problem>,
    pub scan: Option<Causes>,
}

impl Checked {
    pub fn new(
        queue: Watched,
        figures: Figures,
        mut problems: Vec<Problem>,
        scan: Option<Causes>,
    ) -> Self {
        problems.sort_by_key(|problem| Reverse(problem.status));
        Self {
            queue: queue.facts.name,
            status: problems
                .first()
                .map_or(Status::Ok, |problem| problem.status),
            owner: queue.policy.queue.owner,
            runbook: queue.policy.queue.runbook,
            figures,
            problems,
            scan,
        }
    }

    fn line(&self) -> String {
        let mut parts: Vec<_> = self
            .problems
            .iter()
            .map(|problem| problem.text.clone())
            .collect();
        if !self.problems.iter().any(|problem| problem.check == "depth") {
            parts.push(format!("depth {}", count_cell(&self.figures.depth)));
        }
        for (label, value) in [("owner", &self.owner), ("runbook", &self.runbook)] {
            parts.push(
                value
                    .as_ref()
                    .map_or(format!("no {label}"), |value| format!("{label} {value}")),
            );
        }
        format!(
            "{} {}: {}",
            self.status.label(),
            self.queue,
            parts.join("; ")
        )
    }

    fn cells(&self) -> Vec<String> {
        vec![
            self.queue.clone(),
            self.status.label().to_owned(),
            count_cell(&self.figures.depth),
            count_cell(&self.figures.inflow_per_minute),
            cell(&self.figures.oldest_age_seconds, span),
            cell(&self.figures.time_left_seconds, span),
        ]
    }
}

impl Checkup {
    pub fn new(broker: String, mut queues: Vec<Checked>, unknown: Vec<String>) -> Self {
        queues.sort_by_key(|queue| {
            Reverse((
                queue.status,
                queue.figures.depth.value().map(|depth| depth as u64),
            ))
        });
        let least = if unknown.is_empty() {
            Status::Ok
        } else {
            Status::Unknown
        };
        let status = queues
            .first()
            .map_or(least, |worst| worst.status.max(least));
        Self {
            status,
            at: Timestamp::now(),
            broker: Some(broker),
            queues,
            unknown,
        }
    }

    pub fn failed(error: &Error) -> Self {
        Self {
            broker: None,
            ..Self::new(String::new(), Vec::new(), vec![in_full(error)])
        }
    }

    /// A line for each queue in trouble, worst first, since monitoring shows the first line.
    fn lines(&self) -> Vec<String> {
        let troubled = self
            .queues
            .iter()
            .filter(|queue| queue.status != Status::Ok || self.queues.len() == 1);
        let mut lines: Vec<_> = troubled.map(|queue| (queue.status, queue.line())).collect();
        lines.extend(
            self.unknown
                .iter()
                .map(|why| (Status::Unknown, format!("UNKNOWN: {why}"))),
        );
        lines.sort_by_key(|(status, _)| Reverse(*status));
        if lines.is_empty() {
            let queues = ui::count(self.queues.len() as u64);
            return vec![format!(
                "OK: {queues} dead-letter queues are within their thresholds"
            )];
        }
        lines.into_iter().map(|(_, line)| line).collect()
    }

    pub fn print(&self, format: Format, watching: bool) -> Result<()> {
        let terminal = console::Term::stdout();
        match format {
            Format::Table if watching && terminal.is_term() => {
                terminal
                    .clear_screen()
                    .doing(|| "cannot clear the terminal")?;
                ui::print(format, self)
            }
            Format::Table => {
                let lines = self.lines();
                ui::write(
                    &lines
                        .iter()
                        .map(|line| format!("{}\n", ui::plain(line)))
                        .collect::<String>(),
                )
            }
            Format::Json | Format::Markdown => ui::print(format, self),
            // These have rows or series for queues only.
            Format::Jsonl | Format::Csv | Format::Prometheus => {
                self.unknown
                    .iter()
                    .for_each(|why| ui::notice(&format!("UNKNOWN: {why}")));
                match format {
                    Format::Prometheus => ui::write(&prometheus::render(self)),
                    _ => ui::print(format, self),
                }
            }
        }
    }
}

impl Report for Checkup {
    fn page(&self) -> Page {
        let heading = format!(
            "{} at {}",
            self.status.label(),
            self.at.strftime("%F %T UTC")
        );
        let mut blocks = vec![Block::Heading(heading), Block::Bullets(self.lines())];
        if !self.queues.is_empty() {
            blocks.push(Block::Table(Table {
                columns: vec!["Queue", "Status", "Depth", "In/min", "Oldest", "Expires in"],
                rows: self.queues.iter().map(Checked::cells).collect(),
            }));
        }
        Page { blocks }
    }

    fn rows_member(&self) -> Option<&'static str> {
        Some("queues")
    }
}

/// The cause and the next step, on one line.
pub fn in_full(error: &Error) -> String {
    let hint = error.hint.as_ref().map(|hint| format!(" ({hint})"));
    printable(&format!("{error}{}", hint.unwrap_or_default()))
}
