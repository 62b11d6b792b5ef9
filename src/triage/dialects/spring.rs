//! Spring AMQP, Spring Kafka and Spring Cloud Stream.

use super::facts::{Facts, Field::*, epoch_time, fill, time_of};
use super::{Evidence, HEADERS, HeaderDialect};
use crate::message::{BrokerKind, Mark, Value};

pub static TYPE_ID: HeaderDialect = HeaderDialect {
    signs: &["__TypeId__"],
    fields: &[("__TypeId__", EventType)],
    ..HEADERS
};

pub static AMQP: HeaderDialect = HeaderDialect {
    name: "spring-amqp",
    signs: &[
        "x-original-routingKey",
        "x-original-exchange",
        "x-exception-message",
        "x-exception-stacktrace",
    ],
    read: read_amqp_source,
    fields: &[
        ("x-exception-message", Error),
        ("x-exception-stacktrace", Trace),
        ("x-original-exchange", Exchange),
        ("x-original-routingKey", RoutingKey),
    ],
    strip: &[
        "x-exception-message",
        "x-exception-stacktrace",
        "x-original-exchange",
        "x-original-routingKey",
        "retry-count",
        "retry_count",
    ],
    ..HEADERS
};

/// No queue is recorded. The default exchange routes by queue name, and Spring Cloud Stream calls
/// its dead-letter queue `<exchange>.<group>.dlq`.
fn read_amqp_source(evidence: &Evidence, facts: &mut Facts) {
    let Some(exchange) = evidence.headers.text("x-original-exchange") else {
        return;
    };
    facts.came_another_way = true;
    if exchange.is_empty() {
        facts.set_from(Source, evidence.headers.text("x-original-routingKey"));
    } else if let Some(stem) = evidence.queue.name.strip_suffix(".dlq") {
        let group = stem
            .strip_prefix(exchange)
            .and_then(|rest| rest.strip_prefix('.'));
        if group.is_some() {
            facts.begin("spring-cloud-stream-rabbit");
        }
        if group.is_some() || evidence.queue.sources == [stem] {
            facts.source_by_name = Some(stem.into());
        }
    }
}

const KAFKA_BOOKKEEPING: &[&str] = &[
    "kafka_dlt-*",
    "kafka_original-*",
    "kafka_exception-*",
    "kafka_key-exception-*",
    "kafka_deliveryAttempt",
    "retry_topic-*",
    "springDeserializerException*",
];

pub static KAFKA_DLT: HeaderDialect = HeaderDialect {
    name: "spring-kafka-dlt",
    signs: &[
        "kafka_dlt-original-topic",
        "kafka_dlt-exception-fqcn",
        "kafka_dlt-key-exception-fqcn",
    ],
    read: |evidence, facts| {
        let names = [
            "kafka_dlt-original-topic",
            "kafka_dlt-original-partition",
            "kafka_dlt-original-offset",
            "kafka_dlt-original-timestamp",
        ];
        read_origin(names.map(|name| evidence.headers.get(name)), facts);
        read_record_time(evidence, facts);
    },
    fields: &[
        ("kafka_dlt-original-consumer-group", Consumer),
        ("kafka_dlt-exception-cause-fqcn", Exception),
        ("kafka_dlt-exception-fqcn", Exception),
        ("kafka_dlt-exception-message", Error),
        ("kafka_dlt-exception-stacktrace", Trace),
        ("kafka_dlt-key-exception-fqcn", Exception),
        ("kafka_dlt-key-exception-message", Error),
        ("kafka_dlt-key-exception-stacktrace", Trace),
    ],
    strip: KAFKA_BOOKKEEPING,
    ..HEADERS
};

pub static KAFKA_RETRY: HeaderDialect = HeaderDialect {
    name: "spring-kafka-retry",
    signs: &[
        "kafka_original-topic",
        "kafka_exception-fqcn",
        "retry_topic-attempts",
    ],
    read: |evidence, facts| {
        // Later values name the retry topics and their groups.
        let first = |name| evidence.headers.all(name).next();
        let names = [
            "kafka_original-topic",
            "kafka_original-partition",
            "kafka_original-offset",
            "kafka_original-timestamp",
        ];
        read_origin(names.map(first), facts);
        facts.set_from(
            Consumer,
            first("kafka_dlt-original-consumer-group").and_then(Value::as_str),
        );
        let next_try = evidence
            .headers
            .get("retry_topic-attempts")
            .and_then(big_endian);
        fill(&mut facts.envelope.attempts, || {
            u32::try_from(next_try?).ok()?.checked_sub(1)
        });
        read_record_time(evidence, facts);
    },
    fields: &[
        ("kafka_exception-cause-fqcn", Exception),
        ("kafka_exception-fqcn", Exception),
        ("kafka_exception-message", Error),
        ("kafka_exception-stacktrace", Trace),
    ],
    strip: KAFKA_BOOKKEEPING,
    ..HEADERS
};

pub static CLOUD_STREAM_KAFKA: HeaderDialect = HeaderDialect {
    name: "spring-cloud-stream-kafka",
    signs: &["x-original-topic"],
    read: |evidence, facts| {
        let names = [
            "x-original-topic",
            "x-original-partition",
            "x-original-offset",
            "x-original-timestamp",
        ];
        read_origin(names.map(|name| evidence.headers.get(name)), facts);
        let group = || {
            let rest = evidence.queue.name.strip_prefix("error.")?;
            rest.strip_prefix(evidence.headers.text("x-original-topic")?)?
                .strip_prefix('.')
        };
        facts.set_from(Consumer, group());
    },
    fields: &[
        ("x-exception-fqcn", Exception),
        ("x-exception-message", Error),
        ("x-exception-stacktrace", Trace),
    ],
    strip: &[
        "x-original-topic",
        "x-original-partition",
        "x-original-offset",
        "x-original-timestamp",
        "x-original-timestamp-type",
        "x-exception-fqcn",
        "x-exception-message",
        "x-exception-stacktrace",
    ],
    ..HEADERS
};

fn read_origin([topic, partition, offset, time]: [Option<&Value>; 4], facts: &mut Facts) {
    if facts.envelope.source.is_some() {
        return;
    }
    facts.set_from(Source, topic.and_then(Value::as_str));
    let envelope = &mut facts.envelope;
    envelope.source_partition = partition
        .and_then(big_endian)
        .and_then(|n| n.try_into().ok());
    envelope.source_offset = offset.and_then(big_endian);
    fill(&mut envelope.sent_at, || epoch_time(big_endian(time?)?));
}

/// Spring stamps the dead letter as it writes it.
fn read_record_time(evidence: &Evidence, facts: &mut Facts) {
    let message = evidence.message;
    if message.broker == BrokerKind::Kafka {
        // A copy in quarantine has the time of its move.
        if message.headers.get("dlq-quarantine-id").is_some() {
            facts.set_from(FailedAt, Mark::read(message).original_time);
        }
        fill(&mut facts.envelope.failed_at, || {
            time_of(message.properties.get("timestamp")?)
        });
    }
}

/// Other producers borrow these header names and write decimal text. No real partition, offset or
/// time is large enough for its bytes to be all digits.
fn big_endian(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| {
        let bytes = value
            .as_bytes()
            .filter(|bytes| (1..=8).contains(&bytes.len()))?;
        let number = bytes
            .iter()
            .fold(0, |number, byte| number << 8 | u64::from(*byte));
        number.try_into().ok()
    })
}
