//! Conventions that hold on any broker, and what is read when no dialect says more.

use bstr::ByteSlice;

use super::facts::{Facts, Field::*, Table, fill, text_of, time_of};
use super::{BODY, BodyDialect, HEADERS, HeaderDialect};
use crate::message::{BrokerKind, Fields, Mark, Message, Value};

pub static CLOUDEVENT: HeaderDialect = HeaderDialect {
    name: "cloudevents",
    signs: &["ce_id", "ce-id", "cloudEvents_id", "cloudEvents:id"],
    read: |evidence, facts| {
        for (name, value) in evidence.headers.iter().rev() {
            let prefixes = ["ce_", "ce-", "cloudEvents_", "cloudEvents:"];
            let attribute = prefixes
                .iter()
                .find_map(|p| name.strip_prefix(p.as_bytes()));
            let is_it = |(known, _): &&(&str, _)| Some(known.as_bytes()) == attribute;
            if let Some((_, field)) = CLOUDEVENT_FIELDS.iter().find(is_it) {
                facts.set_from(*field, text_of(value));
            }
        }
    },
    ..HEADERS
};

pub static CLOUDEVENT_BODY: BodyDialect = BodyDialect {
    name: "cloudevents",
    signs: &["specversion", "id", "source", "type"],
    fields: CLOUDEVENT_FIELDS,
    ..BODY
};

const CLOUDEVENT_FIELDS: Table = &[
    ("id", Id),
    ("type", EventType),
    ("correlationid", CorrelationId),
    ("time", SentAt),
];

pub static WATERMILL: HeaderDialect = HeaderDialect {
    name: "watermill",
    signs: &[
        "reason_poisoned",
        "topic_poisoned",
        "_watermill_message_uuid",
    ],
    fields: &[
        ("_watermill_message_uuid", Id),
        ("reason_poisoned", Error),
        ("topic_poisoned", Source),
        ("handler_poisoned", Consumer),
    ],
    strip: &[
        "reason_poisoned",
        "topic_poisoned",
        "handler_poisoned",
        "subscriber_poisoned",
    ],
    ..HEADERS
};

pub const AMQP_PROPERTIES: Table = &[
    ("message_id", Id),
    ("correlation_id", CorrelationId),
    ("type", DotnetType),
];

/// The broker's own fields, and what `dlq` noted when it last moved the message.
pub fn read_basics(message: &Message, mark: Mark, facts: &mut Facts) {
    let properties = &message.properties;
    facts.map(properties, AMQP_PROPERTIES);
    if facts.envelope.id.is_none() {
        facts.set_from(
            Id,
            mark.original_id.as_deref().or(properties.text("MessageId")),
        );
        facts.envelope.id_is_assigned = facts.envelope.id.is_some();
    }
    facts.set_from(Source, mark.source);
    facts.set_from(BrokerReason, mark.reason);
    facts.set_from(SentAt, mark.original_time);
    let envelope = &mut facts.envelope;
    envelope.exchange = mark.original_exchange.or(envelope.exchange.take());
    envelope.replays = mark.replay_count.and_then(|n| n.parse().ok()).unwrap_or(0);
    fill(&mut envelope.sent_at, || {
        let name = if message.broker == BrokerKind::Sqs {
            "SentTimestamp"
        } else {
            "timestamp"
        };
        time_of(properties.get(name)?)
    });
    if let Some(key) = &message.key {
        match std::str::from_utf8(key.expose()) {
            Ok(text) => facts.set(Key, text),
            Err(_) => facts.set(Key, &format!("hex:{}", hex::encode(key.expose()))),
        }
    }
    facts.set_from(Key, properties.text("MessageGroupId"));
    read_correlation(&message.headers, facts);
    if facts.envelope.correlation_id.is_none() {
        facts.set_from(CorrelationId, trace_id(message));
    }
}

pub fn read_correlation(headers: &Fields, facts: &mut Facts) {
    for name in ["correlation_id", "correlationId", "x-correlation-id"] {
        if facts.envelope.correlation_id.is_none() {
            facts.set_from(CorrelationId, in_any_case(headers, name).and_then(text_of));
        }
    }
}

fn in_any_case<'a>(headers: &'a Fields, name: &str) -> Option<&'a Value> {
    let found = headers
        .iter()
        .rfind(|(key, _)| key.eq_ignore_ascii_case(name.as_bytes()));
    found.map(|(_, value)| value)
}

fn trace_id(message: &Message) -> Option<&str> {
    let header = |name| in_any_case(&message.headers, name)?.as_str();
    let is_id = |id: &&str| {
        matches!(id.len(), 16 | 32)
            && id.bytes().all(|byte| byte.is_ascii_hexdigit())
            && id.as_bytes().find_not_byteset("0").is_some()
    };
    let x_ray = || {
        let mut parts = message.properties.text("AWSTraceHeader")?.split(';');
        parts.find_map(|part| part.trim().strip_prefix("Root="))
    };
    let w3c = header("traceparent").and_then(|text| text.split('-').nth(1));
    w3c.filter(is_id)
        .or_else(|| header("b3")?.split('-').next().filter(is_id))
        .or_else(|| header("X-B3-TraceId").filter(is_id))
        .or_else(x_ray)
}
