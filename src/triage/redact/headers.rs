//! Headers as they are shown.

use base64::Engine;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::{scrub, scrub_id};
use crate::message::{Mark, Value};
use crate::triage::body;

/// How the names start under which brokers and frameworks keep their failure data.
const FAMILIES: &[&str] = &[
    "x-death",
    "x-first-death-",
    "x-last-death-",
    "x-delivery-count",
    "x-acquired-count",
    "x-original-",
    "x-exception-",
    "kafka_dlt-",
    "kafka_original-",
    "kafka_exception-",
    "kafka_deliveryattempt",
    "retry_topic-",
    "__connect.errors.",
    "__streams.errors.",
    "__dlq.errors.",
    "dead-letter-",
    "mt-",
    "nservicebus.",
    "rbs2-",
    "x-message-stamp-",
    "exception-",
    "retry_info",
    "retry-count",
    "retries",
    "attempts",
    "failed-at",
    "source_",
];
/// How the names end, within those families, whose values are never payload.
const FACTS: &[&str] = &[
    "topic",
    "partition",
    "offset",
    "timestamp",
    "timestamp-type",
    "queue",
    "exchange",
    "death-reason",
    "count",
    "attempt",
    "attempts",
    "retries",
    "fqcn",
    "class-name",
    "class.name",
    "exceptiontype",
    "stage",
    "task.id",
    "consumer-group",
    "failed-at",
    "timeoffailure",
];
/// The members of an `x-death` entry that the broker wrote from its own knowledge.
const DEATH_FACTS: &[&str] = &["queue", "reason", "count", "time", "exchange"];
const LONGEST_FACT: usize = 256;
const MAX_ITEMS: usize = 100;

/// Whether the header records the failure or a replay, and so is not the application's own.
pub fn is_bookkeeping(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    Mark::owns(name.as_bytes())
        || name == Mark::SQS_ATTRIBUTE
        || FAMILIES.iter().any(|start| lower.starts_with(start))
}

pub fn is_fact(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    Mark::owns(name.as_bytes())
        || matches!(
            lower.as_str(),
            "content-type" | "content-encoding" | "contenttype"
        )
        || is_bookkeeping(name) && FACTS.iter().any(|end| lower.ends_with(end))
}

/// The value with nothing hidden.
pub fn revealed(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => json!(flag),
        Value::Int(number, _) => json!(number),
        Value::F32(bits) => json!(f32::from_bits(*bits)),
        Value::F64(bits) => json!(f64::from_bits(*bits)),
        Value::Decimal { scale, value } => json!(f64::from(*value) / 10f64.powi((*scale).into())),
        Value::Timestamp(seconds) => value
            .as_i64()
            .and_then(|seconds| Timestamp::from_second(seconds).ok())
            .map_or_else(|| json!(seconds), |at| json!(at)),
        Value::Text(bytes) | Value::Bytes(bytes) | Value::Typed { value: bytes, .. } => {
            if body::is_text(bytes) {
                json!(String::from_utf8_lossy(bytes))
            } else {
                json!({ "$base64": base64::prelude::BASE64_STANDARD.encode(bytes) })
            }
        }
        Value::Array(items) => items.iter().map(revealed).collect(),
        Value::Table(fields) => fields
            .iter()
            .map(|(name, value)| (String::from_utf8_lossy(name), revealed(value)))
            .collect(),
    }
}

/// The number in a header that Spring writes as big-endian bytes.
pub fn binary_number(name: &str, value: &Value) -> Option<Json> {
    let bytes = value.as_bytes()?;
    let is_spring = ["kafka_", "retry_topic-", "x-original-"]
        .iter()
        .any(|s| name.starts_with(s));
    let is_number = ["partition", "offset", "timestamp", "attempts", "Attempt"];
    let is_number = is_number.iter().any(|end| name.ends_with(end));
    let is_binary = (1..=8).contains(&bytes.len()) && !bytes.iter().all(u8::is_ascii_graphic);
    (is_spring && is_number && is_binary).then(|| {
        json!(
            bytes
                .iter()
                .fold(0, |number, byte| number << 8 | i64::from(*byte))
        )
    })
}

/// The value of a header that [`is_fact`].
pub fn fact(value: &Value) -> Json {
    match (value, value.as_bytes()) {
        (Value::Array(_) | Value::Table(_), _) => masked(value, false),
        (_, Some(bytes)) if body::is_text(bytes) && bytes.len() <= LONGEST_FACT => {
            json!(scrub_id(&String::from_utf8_lossy(bytes)))
        }
        (_, Some(_)) => masked(value, false),
        (_, None) => revealed(value),
    }
}

/// The value's type and length.
pub fn masked(value: &Value, is_death: bool) -> Json {
    match value {
        Value::Null | Value::Bool(_) => revealed(value),
        Value::Timestamp(_) => json!("<timestamp>"),
        Value::Array(items) => {
            let shown = items.iter().take(MAX_ITEMS);
            shown.map(|item| masked(item, is_death)).collect()
        }
        Value::Table(fields) => fields
            .iter()
            .take(MAX_ITEMS)
            .map(|(name, value)| {
                let name = String::from_utf8_lossy(name);
                let shown = if is_death && DEATH_FACTS.contains(&&*name) {
                    fact(value)
                } else {
                    masked(value, false)
                };
                (scrub(&name).into_owned(), shown)
            })
            .collect(),
        _ => match value.as_bytes() {
            None => json!("<number>"),
            Some([]) => json!(""),
            Some(bytes) => json!(super::shape::placeholder(bytes)),
        },
    }
}
