//! Kafka Connect, Kafka Streams, share groups, SmallRye and Karafka.

use super::facts::Field::*;
use super::{HEADERS, HeaderDialect};
use crate::message::{Payload, Value};

pub static CONNECT: HeaderDialect = HeaderDialect {
    name: "kafka-connect",
    signs: &["__connect.errors.topic", "__connect.errors.connector.name"],
    fields: &[
        ("__connect.errors.topic", Source),
        ("__connect.errors.partition", Partition),
        ("__connect.errors.offset", Offset),
        ("__connect.errors.connector.name", Consumer),
        ("__connect.errors.exception.class.name", Exception),
        ("__connect.errors.exception.message", Error),
        ("__connect.errors.exception.stacktrace", Trace),
    ],
    strip: &["__connect.errors.*"],
    ..HEADERS
};

pub static STREAMS: HeaderDialect = HeaderDialect {
    name: "kafka-streams",
    signs: &["__streams.errors.topic", "__streams.errors.exception"],
    fields: &[
        ("__streams.errors.topic", Source),
        ("__streams.errors.partition", Partition),
        ("__streams.errors.offset", Offset),
        ("__streams.errors.exception", Exception),
        ("__streams.errors.message", Error),
        ("__streams.errors.stacktrace", Trace),
    ],
    strip: &["__streams.errors.*"],
    ..HEADERS
};

pub static SMALLRYE: HeaderDialect = HeaderDialect {
    name: "smallrye",
    signs: &["dead-letter-topic", "dead-letter-exception-class-name"],
    fields: &[
        ("dead-letter-topic", Source),
        ("dead-letter-partition", Partition),
        ("dead-letter-offset", Offset),
        ("dead-letter-cause-class-name", Exception),
        ("dead-letter-exception-class-name", Exception),
        ("dead-letter-cause", Error),
        ("dead-letter-reason", Error),
    ],
    strip: &[
        "dead-letter-*",
        "delayed-retry-*",
        "deserialization-failure-*",
    ],
    ..HEADERS
};

/// A record with neither key nor value only points to its original, which the adapter fetches.
pub static SHARE_GROUP: HeaderDialect = HeaderDialect {
    name: "kafka-share-group",
    signs: &["__dlq.errors.topic"],
    read: |evidence, facts| {
        let message = evidence.headers.text("__dlq.errors.message");
        let words = message.unwrap_or_default().to_lowercase();
        if words.contains("rejected") {
            facts.set(BrokerReason, "rejected");
        } else if words.contains("delivery count") {
            facts.set(BrokerReason, "delivery_limit");
        }
    },
    fields: &[
        ("__dlq.errors.topic", Source),
        ("__dlq.errors.partition", Partition),
        ("__dlq.errors.offset", Offset),
        ("__dlq.errors.group", Consumer),
        ("__dlq.errors.delivery.count", Attempts),
        ("__dlq.errors.message", Error),
    ],
    strip: &["__dlq.errors.*"],
    ..HEADERS
};

pub static KARAFKA: HeaderDialect = HeaderDialect {
    name: "karafka",
    signs: &["source_topic"],
    needs: &["source_partition", "source_offset"],
    fields: &[
        ("source_topic", Source),
        ("source_partition", Partition),
        ("source_offset", Offset),
        ("source_consumer_group", Consumer),
        ("source_attempts", Attempts),
    ],
    strip: &[
        "source_topic",
        "source_partition",
        "source_offset",
        "source_consumer_group",
        "source_key",
        "source_attempts",
        "source_trace_id",
    ],
    ..HEADERS
};

/// Before 2.5, which put the partition's number in place of the key.
pub static KARAFKA_OLD: HeaderDialect = HeaderDialect {
    name: "karafka",
    signs: &["original_topic"],
    needs: &["original_partition", "original_offset"],
    fields: &[
        ("original_topic", Source),
        ("original_partition", Partition),
        ("original_offset", Offset),
        ("original_consumer_group", Consumer),
        ("original_attempts", Attempts),
        ("original_key", Key),
    ],
    undo: |undone| {
        let message = &mut undone.message;
        if let Some(key) = message.headers.get("original_key").map(Value::as_bytes) {
            let key = key.filter(|key| !key.is_empty());
            message.key = key.map(|key| Payload::from(key.to_vec()));
        }
        Ok(())
    },
    strip: &[
        "original_topic",
        "original_partition",
        "original_offset",
        "original_consumer_group",
        "original_key",
        "original_attempts",
    ],
    ..HEADERS
};
