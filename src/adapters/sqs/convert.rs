//! SQS messages to ours and back, with every attribute's type and bytes.

use aws_sdk_sqs::primitives::Blob;
use aws_sdk_sqs::types::{
    self as sqs, MessageAttributeValue, MessageSystemAttributeNameForSends,
    MessageSystemAttributeValue, SendMessageBatchRequestEntry,
};
use jiff::Timestamp;

use crate::broker::{Letter, Outgoing, Purpose, Receipt};
use crate::message::{BrokerKind, Fields, LetterHash, Message, Payload, Value};

pub const MESSAGE_ID: &str = "MessageId";
pub const SENT_AT: &str = "SentTimestamp";
pub const SOURCE_ARN: &str = "DeadLetterQueueSourceArn";
pub const MAX_ATTRIBUTES: usize = 10;

/// Made from the `MessageId`, so that every delivery of a message has the same one.
pub fn receipt(message: &Message) -> Option<Receipt> {
    let id = message.properties.get(MESSAGE_ID)?.as_bytes()?;
    let hash = u128::from_le_bytes(LetterHash::of_bytes(id).0);
    Some(Receipt((hash >> 64) as u64, hash as u64))
}

/// The letter, and the handle of this delivery.
pub fn letter(received: sqs::Message) -> Option<(Letter, String)> {
    let system = received.attributes.into_iter().flatten();
    let system = system.map(|(name, text)| (name.as_str().to_owned(), Value::text(text)));
    let id = (MESSAGE_ID.to_owned(), Value::text(received.message_id?));
    let properties = sorted(system.chain([id]));
    let attributes = received.message_attributes.into_iter().flatten();
    let message = Message {
        broker: BrokerKind::Sqs,
        key: properties
            .text("MessageGroupId")
            .map(|group| group.to_owned().into()),
        headers: sorted(attributes.map(|(name, attribute)| (name, value(attribute)))),
        body: Some(received.body.unwrap_or_default().into()),
        properties,
    };
    let sent_at = message.properties.get(SENT_AT).and_then(Value::as_i64);
    let letter = Letter {
        receipt: receipt(&message)?,
        stored_at: sent_at.and_then(|ms| Timestamp::from_millisecond(ms).ok()),
        message,
        sealed: None,
        hash: None,
    };
    Some((letter, received.receipt_handle?))
}

/// SQS gives attributes in no order, and a message's hash must not vary.
fn sorted(fields: impl Iterator<Item = (String, Value)>) -> Fields {
    let mut fields: Fields = fields.collect();
    fields.0.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    fields
}

fn value(attribute: MessageAttributeValue) -> Value {
    let text = attribute.string_value.map(String::into_bytes);
    let bytes = text.or(attribute.binary_value.map(Blob::into_inner));
    let value = bytes.unwrap_or_default().into();
    match attribute.data_type.as_str() {
        "String" => Value::Text(value),
        "Binary" => Value::Bytes(value),
        other => Value::Typed {
            data_type: other.into(),
            value,
        },
    }
}

fn typed(value: &Value) -> Option<(&str, &[u8])> {
    match value {
        Value::Text(bytes) => Some(("String", bytes)),
        Value::Bytes(bytes) => Some(("Binary", bytes)),
        Value::Typed { data_type, value } => Some((data_type, value)),
        _ => None,
    }
}

/// As SQS counts it against its limits.
pub fn size(message: &Message) -> usize {
    let attributes = message.headers.iter().map(|(name, value)| {
        name.len() + typed(value).map_or(0, |(data_type, bytes)| data_type.len() + bytes.len())
    });
    message.body_bytes().len() + attributes.sum::<usize>()
}

/// Text as SQS allows it.
fn text(bytes: &[u8]) -> Option<&str> {
    let text = std::str::from_utf8(bytes).ok()?;
    let is_control = |byte: &u8| *byte < b' ' && !b"\t\n\r".contains(byte);
    let forbidden =
        bytes.iter().any(is_control) || !text.is_ascii() && text.contains(['\u{fffe}', '\u{ffff}']);
    (!text.is_empty() && !forbidden).then_some(text)
}

fn is_attribute_name(name: &[u8]) -> bool {
    let allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let reserved = |prefix: &[u8]| {
        name.get(..prefix.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let mut parts = name.split(|byte| *byte == b'.');
    name.len() <= 256
        && !reserved(b"aws.")
        && !reserved(b"amazon.")
        && parts.all(|part| !part.is_empty() && part.iter().all(allowed))
}

/// Why SQS would refuse the message whatever its size.
pub fn flaw(message: &Message) -> Option<&'static str> {
    let is_value = |value| match typed(value) {
        Some((data_type, bytes)) if data_type.starts_with("Binary") => !bytes.is_empty(),
        other => other.is_some_and(|(_, bytes)| text(bytes).is_some()),
    };
    let headers = &message.headers;
    if text(message.body_bytes()).is_none() {
        Some("its body is empty or has characters that SQS does not accept")
    } else if headers.len() > MAX_ATTRIBUTES {
        Some("it has more than the 10 attributes that SQS accepts")
    } else if !headers.iter().all(|(name, _)| is_attribute_name(name)) {
        Some("it has an attribute whose name SQS reserves or does not accept")
    } else if !headers.iter().all(|(_, value)| is_value(value)) {
        Some("it has an attribute whose value SQS does not accept")
    } else {
        None
    }
}

/// A prepared message as a batch entry, whose `id` and body the caller sets.
pub fn entry(outgoing: &Outgoing, fifo: bool) -> Option<SendMessageBatchRequestEntry> {
    let message = &outgoing.message;
    let owned = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).ok();
    std::str::from_utf8(message.body_bytes()).ok()?;
    let mut entry = SendMessageBatchRequestEntry::builder()
        .id("")
        .message_body("")
        .set_message_group_id(message.key.as_ref().map(Payload::expose).and_then(owned))
        .set_message_deduplication_id(fifo.then(|| deduplication_id(outgoing)));
    for (name, value) in message.headers.iter() {
        let (data_type, bytes) = typed(value)?;
        let attribute = MessageAttributeValue::builder().data_type(data_type);
        let attribute = if data_type.starts_with("Binary") {
            attribute.binary_value(Blob::new(bytes))
        } else {
            attribute.string_value(owned(bytes)?)
        };
        entry = entry.message_attributes(owned(name)?, attribute.build().ok()?);
    }
    if let Some(trace) = message.properties.text("AWSTraceHeader") {
        let header = MessageSystemAttributeValue::builder().data_type("String");
        entry = entry.message_system_attributes(
            MessageSystemAttributeNameForSends::AwsTraceHeader,
            header.string_value(trace).build().ok()?,
        );
    }
    entry.build().ok()
}

/// SQS confirms and drops a send that repeats a recent ID. This one names the dead letter itself,
/// so only a repeat of this very send is dropped: a message that dies again has a new `MessageId`.
fn deduplication_id(outgoing: &Outgoing) -> String {
    let message = &outgoing.message;
    match message.properties.text(MESSAGE_ID) {
        Some(id) if outgoing.purpose == Purpose::Replay => format!("dlq-{id}"),
        // Parking can put one archived message in one queue twice, by separate operations.
        _ => {
            let once = format!("{} {}", outgoing.run, message.hash());
            format!("dlq-{}", LetterHash::of_bytes(once.as_bytes()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_sqs_would_refuse_is_known_beforehand() {
        let message = |body: &'static str, name: &'static str, value: &str| Message {
            body: Some(body.into()),
            headers: [(name, Value::text(value))].into_iter().collect(),
            ..Message::default()
        };
        assert_eq!(flaw(&message("é\t\r\n😀", "a.b-c_1", "x")), None);
        for body in ["", "a\0", "\u{ffff}"] {
            assert!(flaw(&message(body, "a", "x")).unwrap().contains("body"));
        }
        for name in ["AWS.x", "amazon.x", ".a", "a.", "a..b", "a b"] {
            assert!(flaw(&message("x", name, "x")).unwrap().contains("name"));
        }
        assert!(flaw(&message("x", "a", "")).unwrap().contains("value"));
    }
}
