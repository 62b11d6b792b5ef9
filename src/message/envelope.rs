//! What a dead letter says about itself, in the same words whichever framework wrote it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub type Text = compact_str::CompactString;

/// Whether a replay can help.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    Transient,
    Permanent,
    Backpressure,
    #[default]
    Unknown,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Transient => "transient",
            Self::Permanent => "permanent",
            Self::Backpressure => "backpressure",
            Self::Unknown => "unknown",
        }
    }
}

/// A field that no dialect records is `None`. Text is as the message has it, not yet redacted.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Envelope {
    pub id: Option<Text>,
    /// The broker chose `id`, so a plain copy of the message would not carry it.
    pub id_is_assigned: bool,
    /// The queue or topic that a replay goes to.
    pub source: Option<Text>,
    pub source_partition: Option<i32>,
    pub source_offset: Option<i64>,
    /// The exchange and routing key under which the source received it.
    pub exchange: Option<Text>,
    pub routing_key: Option<Text>,
    pub reason: Option<Text>,
    pub class: Class,
    /// The cause's short ID, the same on every machine.
    pub group: Text,
    pub error: Option<String>,
    pub attempts: Option<u32>,
    pub first_failed_at: Option<Timestamp>,
    pub failed_at: Option<Timestamp>,
    /// When the producer sent it, where that is recorded.
    pub sent_at: Option<Timestamp>,
    pub consumer: Option<Text>,
    pub consumer_version: Option<Text>,
    pub event_type: Option<Text>,
    pub schema_version: Option<Text>,
    pub correlation_id: Option<Text>,
    /// What order is kept by: the Kafka key, the SQS message group, or the configured field.
    pub key: Option<Text>,
    /// How often `dlq` has replayed it already.
    pub replays: u32,
}

/// Errors and keys quote payload values, so they stay out of logs and panics.
impl fmt::Debug for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Envelope")
            .field("source", &self.source)
            .field("group", &self.group)
            .finish_non_exhaustive()
    }
}

/// One entry in a message's history of failures.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Death {
    pub queue: Option<Text>,
    pub reason: Option<Text>,
    pub count: Option<u64>,
    pub at: Option<Timestamp>,
}
