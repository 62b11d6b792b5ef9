//! From a raw dead letter to its cause.

pub mod body;
mod class;
pub mod common;
mod dialects;
mod fingerprint;
pub mod groups;
pub mod redact;
mod rules;
mod trace;

use wildmatch::WildMatch;

use crate::broker::{Letter, QueueInfo};
use crate::error::Result;
use crate::message::{Class, Death, Envelope, Message};

pub use class::advice;
pub use rules::Rules;

/// Reads and undoes the failure data of one queue's messages. Shared between threads.
pub struct Triage {
    reader: dialects::Reader,
    classes: Vec<(WildMatch, Class)>,
}

impl Triage {
    pub fn new(queue: &QueueInfo, rules: &Rules) -> Result<Self> {
        let classes = rules.classes.iter();
        Ok(Self {
            reader: dialects::Reader::new(queue, rules),
            classes: classes
                .map(|(pattern, class)| (WildMatch::new(pattern), *class))
                .collect(),
        })
    }

    /// Never fails and never panics; fills in `group` and `class` too.
    pub fn envelope(&self, letter: &Letter) -> Envelope {
        let mut envelope = match &letter.sealed {
            Some(sealed) => sealed.0.clone(),
            None => {
                let facts = self.reader.read(&letter.message, None);
                let mut envelope = facts.envelope;
                (envelope.group, envelope.class) = fingerprint::cause(&envelope, facts.is_coded);
                envelope
            }
        };
        let matches = |pattern: &WildMatch| {
            let reason = envelope.reason.as_ref();
            pattern.matches(&envelope.group) || reason.is_some_and(|text| pattern.matches(text))
        };
        if let Some((_, class)) = self.classes.iter().find(|(pattern, _)| matches(pattern)) {
            envelope.class = *class;
        }
        envelope
    }

    /// The message as its consumer should get it again, or why it cannot be replayed.
    pub fn undo(&self, message: &Message) -> Result<Undone, String> {
        self.reader.undo(message).map_err(str::to_owned)
    }

    /// The longer parts of the failure data, for showing one message in full.
    pub fn history(&self, message: &Message) -> History {
        let facts = self.reader.read(message, Some(History::default()));
        let (mut history, envelope) = (facts.history.unwrap_or_default(), facts.envelope);
        if history.deaths.is_empty() && (envelope.reason.is_some() || envelope.error.is_some()) {
            history.deaths.push(Death {
                queue: envelope.source,
                reason: envelope.reason,
                count: envelope.attempts.map(u64::from),
                at: envelope.failed_at,
            });
        }
        history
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
