//! Tables, progress, prompts and output formats. Text from a message stays text in all of them.

mod data;
mod markdown;
mod message;
mod progress;
mod prompt;
mod terminal;
mod text;

use std::io::{self, Write};

pub use data::Listing;
pub use message::{cause, message_blocks};
pub use progress::Progress;
pub use prompt::{ask, confirm, edit, is_interactive, pick};
pub use terminal::width;
pub use text::{bytes, clip, count, counted, duration, moment, plain, share, sparkline};

use crate::error::{Error, Kind, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Jsonl,
    Markdown,
    Csv,
    /// For `check` only
    Prometheus,
}

/// A result as people read it. Cells and lines are plain text; each format escapes them.
#[derive(Default)]
pub struct Page {
    pub blocks: Vec<Block>,
}

pub enum Block {
    Heading(String),
    Line(String),
    /// Label and value.
    Facts(Vec<(&'static str, String)>),
    Bullets(Vec<String>),
    Table(Table),
    /// Lines kept as they are, such as a body or a diff.
    Code(Vec<String>),
    /// A command to paste, never wrapped.
    Next {
        label: String,
        command: String,
    },
}

pub struct Table {
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

/// What a command prints on stdout. JSON is `Self` with `version` added.
pub trait Report: serde::Serialize {
    /// For `table` and `markdown`.
    fn page(&self) -> Page;

    /// For `jsonl` and `csv`: the member whose items are the rows; `None` makes the whole one row.
    fn rows_member(&self) -> Option<&'static str> {
        None
    }
}

pub fn print(format: Format, report: &impl Report) -> Result<()> {
    match format {
        Format::Table | Format::Markdown => print_page(format, &report.page()),
        Format::Json => write(&data::document(report)?),
        Format::Jsonl | Format::Csv => data::print_rows(format, report),
        Format::Prometheus => Err(Error::usage("only `dlq check` has --format prometheus")
            .hint("use table, json, jsonl, markdown or csv")),
    }
}

/// A page on stdout: Markdown if that is the format, and otherwise for a terminal.
pub fn print_page(format: Format, page: &Page) -> Result<()> {
    write(&match format {
        Format::Markdown => markdown::render(page),
        _ => terminal::render(page, &console::Term::stdout()),
    })
}

/// Text on stdout, as it is. A reader that has gone gives `Kind::ClosedPipe`.
pub fn write(text: &str) -> Result<()> {
    progress::suspend(|| {
        let mut out = io::stdout().lock();
        out.write_all(text.as_bytes()).and_then(|()| out.flush())
    })
    .map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Error::new(Kind::ClosedPipe, "the output was closed"),
        _ => Error::failed(format!("cannot write the output: {cause}")),
    })
}

/// A page on stderr, such as the plan before a question.
pub fn show(page: &Page) {
    write_aside(&terminal::render(page, &console::Term::stderr()));
}

/// A line on stderr.
pub fn notice(text: &str) {
    let lines: Vec<_> = text.lines().map(plain).collect();
    write_aside(&(lines.join("\n") + "\n"));
}

/// A closed stderr is no reason to abandon the work.
fn write_aside(text: &str) {
    let _ = progress::suspend(|| io::stderr().write_all(text.as_bytes()));
}
