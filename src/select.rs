//! Which messages a command is about.

use crate::broker::Letter;
use crate::error::Result;
use crate::message::Envelope;

/// The selection flags as typed.
#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
pub struct Selection {
    #[arg(long)]
    pub group: Vec<String>,
    #[arg(long)]
    pub limit: Option<u64>,
    #[arg(long)]
    pub all: bool,
}

impl Selection {
    /// No filter, no `--limit` and no `--all`.
    pub fn is_empty(&self) -> bool {
        todo!()
    }

    /// Whether `--grep` or `--where` is given.
    pub fn reads_payloads(&self) -> bool {
        todo!()
    }

    /// The flags as words for the audit file, plans and reports: expressions and keys by hash.
    pub fn describe(&self) -> Vec<String> {
        todo!()
    }

    /// The flags as words for a command to paste; `None` if they could hold payload values.
    pub fn words(&self) -> Option<Vec<String>> {
        todo!()
    }

    /// Relative times count back from `now`.
    pub fn compile(&self, _now: jiff::Timestamp) -> Result<Filter> {
        todo!()
    }
}

/// Shared between threads. The caller applies `--limit`.
pub struct Filter {}

impl Filter {
    /// An error ends the command (a filter past its time limit, a sealed message).
    pub fn matches(&self, _letter: &Letter, _envelope: &Envelope) -> Result<bool> {
        todo!()
    }
}
