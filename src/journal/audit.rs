//! The audit file: append-only, hash-chained JSON Lines.

use crate::error::Result;

#[derive(Clone)]
pub struct Audit {}

pub struct Event<'a> {
    /// Starts with the command's name: `inspect`, `replay.start`, ...
    pub action: &'a str,
    pub queue: &'a str,
    pub operation: Option<&'a str>,
    /// More members, as a JSON object. Never a payload value or a credential.
    pub details: serde_json::Value,
}

impl Audit {
    /// Appends the event durably, with time and actor. Returns the new head hash.
    pub fn record(&self, _event: Event<'_>) -> Result<String> {
        todo!()
    }

    pub fn head(&self) -> Result<Option<String>> {
        todo!()
    }
}
