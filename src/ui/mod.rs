//! Tables, progress, prompts and output formats. Text from a message stays text in all of them.

use crate::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Jsonl,
    Markdown,
    Csv,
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

pub fn print(_format: Format, _report: &impl Report) -> Result<()> {
    todo!()
}

/// A page on stderr, such as the plan before a question.
pub fn show(_page: &Page) {
    todo!()
}

/// A line on stderr.
pub fn notice(_text: &str) {
    todo!()
}

pub fn is_interactive() -> bool {
    todo!()
}

/// Defaults to no. Ctrl-C gives `Kind::Interrupted`.
pub async fn confirm(_question: String) -> Result<bool> {
    todo!()
}

/// The indexes of the chosen items.
pub async fn pick(_question: String, _items: Vec<String>) -> Result<Vec<usize>> {
    todo!()
}

pub async fn ask(_question: String) -> Result<String> {
    todo!()
}

/// The text as saved in `$EDITOR`; `None` if it was not saved.
pub async fn edit(_text: String) -> Result<Option<String>> {
    todo!()
}

/// A bar with rate and time left at a terminal; in a log, a plain line now and then. Cleared on drop.
pub struct Progress {}

impl Progress {
    pub fn start(_label: &str, _total: Option<u64>) -> Self {
        todo!()
    }

    pub fn update(&self, _done: u64, _total: Option<u64>, _detail: &str) {
        todo!()
    }
}

/// `12,345`.
pub fn count(_number: u64) -> String {
    todo!()
}

/// `2m 5s`.
pub fn duration(_duration: std::time::Duration) -> String {
    todo!()
}
