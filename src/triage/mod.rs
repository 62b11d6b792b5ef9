//! From a raw dead letter to its cause.

pub mod body;
pub mod common;
pub mod groups;
pub mod redact;

use crate::broker::{Letter, QueueInfo};
use crate::error::Result;
use crate::message::{Death, Envelope, Message};

/// A queue's section of the config, as far as triage is concerned: house format, source, key
/// field, class overrides.
#[derive(Clone, Debug, Default, serde::Deserialize)]
pub struct Rules {}

/// Reads and undoes the failure data of one queue's messages. Shared between threads.
pub struct Triage {}

impl Triage {
    pub fn new(_queue: &QueueInfo, _rules: &Rules) -> Result<Self> {
        todo!()
    }

    /// Never fails and never panics; fills in `group` and `class` too.
    pub fn envelope(&self, _letter: &Letter) -> Envelope {
        todo!()
    }

    /// The message as its consumer should get it again, or why it cannot be replayed.
    pub fn undo(&self, _message: &Message) -> Result<Undone, String> {
        todo!()
    }

    /// The longer parts of the failure data, for showing one message in full.
    pub fn history(&self, _message: &Message) -> History {
        todo!()
    }
}

pub struct Undone {
    pub message: Message,
    /// Something to tell the operator first. Equal texts are counted together.
    pub warning: Option<&'static str>,
}

#[derive(Default)]
pub struct History {
    pub dialects: Vec<&'static str>,
    pub deaths: Vec<Death>,
    pub stack_trace: Option<String>,
}

/// One line on what to do about a class.
pub fn advice(_class: crate::message::Class) -> &'static str {
    todo!()
}
