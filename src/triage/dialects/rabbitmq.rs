//! RabbitMQ's own record of a death.

use jiff::Timestamp;

use super::facts::{Facts, Field::*, fill, time, time_of};
use super::{Evidence, HEADERS, HeaderDialect, json};
use crate::message::{Death, Fields, Payload, Text, Value, Width};
use crate::triage::Undone;

pub static NATIVE: HeaderDialect = HeaderDialect {
    name: "rabbitmq-native",
    signs: &[
        "x-death",
        "x-first-death-queue",
        "x-delivery-count",
        "x-acquired-count",
    ],
    read,
    strip: &[
        "x-death",
        "x-first-death-*",
        "x-last-death-*",
        "x-delivery-count",
        "x-acquired-count",
    ],
    ..HEADERS
};

/// Newest first.
fn deaths(headers: &Fields) -> impl Iterator<Item = &Fields> {
    let entries = match headers.get("x-death") {
        Some(Value::Array(entries)) => &entries[..],
        _ => &[],
    };
    entries.iter().filter_map(|entry| match entry {
        Value::Table(fields) => Some(fields),
        _ => None,
    })
}

fn read(evidence: &Evidence, facts: &mut Facts) {
    let number = |entry: &Fields, name| entry.get(name)?.as_i64();
    let time = |entry: &Fields| time_of(entry.get("time")?);
    if let Some(history) = &mut facts.history {
        history
            .deaths
            .extend(deaths(evidence.headers).map(|entry| Death {
                queue: entry.text("queue").map(Text::from),
                reason: entry.text("reason").map(Text::from),
                count: number(entry, "count").and_then(|count| count.try_into().ok()),
                at: time(entry),
            }));
    }
    // Expiry is how waiting queues pass a message on, and a queue is not its own source.
    let detour = |entry: &&Fields| {
        let is_here = entry.text("queue") == Some(&evidence.queue.name);
        (is_here, entry.text("reason") == Some("expired"))
    };
    let Some(entry) = deaths(evidence.headers).min_by_key(detour) else {
        let summary = &[
            ("x-last-death-queue", Source),
            ("x-last-death-reason", BrokerReason),
            ("x-first-death-queue", Source),
            ("x-first-death-reason", BrokerReason),
        ];
        return facts.map(evidence.headers, summary);
    };
    facts.map(
        entry,
        &[
            ("queue", Source),
            ("reason", BrokerReason),
            ("exchange", Exchange),
        ],
    );
    if let Some(Value::Array(keys)) = entry.get("routing-keys") {
        facts.set_from(RoutingKey, keys.first().and_then(Value::as_str));
    }
    let (envelope, count) = (&mut facts.envelope, number(entry, "count"));
    if entry.text("reason") == Some("rejected") {
        fill(&mut envelope.attempts, || count?.try_into().ok());
    }
    // The time is that of the first such death.
    fill(&mut envelope.first_failed_at, || time(entry));
    if count.is_none_or(|count| count == 1) {
        fill(&mut envelope.failed_at, || time(entry));
    }
}

/// Replaces a framework's wrapper by the message in it, whose properties are given as JSON.
pub fn unwrap<'a>(
    undone: &mut Undone,
    body: Payload,
    properties: impl Iterator<Item = (&'static str, &'a str)>,
    headers: Fields,
) {
    let message = &mut undone.message;
    message.body = Some(body);
    for wrappers_own in ["type", "content_type", "content_encoding"] {
        message.properties.remove(wrappers_own);
    }
    for (name, json) in properties {
        let value = match (name, json::value(json)) {
            (_, Value::Null) => continue,
            ("delivery_mode" | "priority", Value::Int(number, _)) => Value::Int(number, Width::U8),
            ("timestamp", _) => match json::scalar(json).and_then(|text| sent_at(&text)) {
                Some(seconds) => Value::Timestamp(seconds),
                None => continue,
            },
            (_, value) => value,
        };
        message.properties.set(name, value);
    }
    message
        .headers
        .remove_where(|name| headers.iter().any(|(own, _)| own == name));
    message.headers.0.extend(headers.0);
    NATIVE.strip_from(&mut message.headers);
}

/// A number, or a time as Ruby prints it: `2026-11-14 10:15:30 +0200`.
fn sent_at(text: &str) -> Option<u64> {
    let printed = || {
        Timestamp::strptime("%F %T %z", text)
            .ok()
            .or_else(|| time(text))
    };
    text.parse()
        .ok()
        .or_else(|| printed()?.as_second().try_into().ok())
}
