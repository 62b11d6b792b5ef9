//! A message as its broker holds it, with nothing lost, and the envelope read from it.

mod envelope;
mod hash;
pub mod line;
mod mark;
mod value;

use std::fmt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub use envelope::{Class, Death, Envelope, Text};
pub use hash::LetterHash;
pub use mark::Mark;
pub use value::{Fields, Value, Width};

/// Whose conventions a message follows. A message in a file keeps those of its origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BrokerKind {
    RabbitMq,
    Sqs,
    Kafka,
    #[default]
    File,
}

/// Bytes that may be someone's private data: no `Display`, and `Debug` gives only the length.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Payload(Bytes);

impl Payload {
    pub fn expose(&self) -> &[u8] {
        &self.0
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Into<Bytes>> From<T> for Payload {
    fn from(bytes: T) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.0.len())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub broker: BrokerKind,
    /// The Kafka key or the SQS message group.
    pub key: Option<Payload>,
    /// RabbitMQ: the basic properties in snake_case, and the delivery's `exchange` and
    /// `routing_key`. SQS: `MessageId` and the system attributes, as text. Kafka: `partition`,
    /// `offset` and `timestamp` (ms), as integers.
    pub properties: Fields,
    /// AMQP headers, Kafka headers or SQS message attributes, in order.
    pub headers: Fields,
    /// `None` is a Kafka tombstone, which differs from an empty body.
    pub body: Option<Payload>,
}

impl Message {
    pub fn body_bytes(&self) -> &[u8] {
        self.body.as_ref().map_or(&[], Payload::expose)
    }

    /// Roughly what keeping this message costs in memory, for byte budgets.
    pub fn weight(&self) -> usize {
        let key = self.key.as_ref().map_or(0, Payload::len);
        self.body_bytes().len() + key + self.properties.weight() + self.headers.weight()
    }

    /// Where a Kafka record stands, as `PARTITION:OFFSET`: a name for one that has no ID.
    pub fn position(&self) -> Option<String> {
        let number = |name| self.properties.get(name)?.as_i64();
        Some(format!("{}:{}", number("partition")?, number("offset")?))
    }
}
