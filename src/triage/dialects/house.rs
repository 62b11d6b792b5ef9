//! House formats: two common JSON envelopes, and whatever the config describes.

use super::facts::{Facts, Field, Field::*, Lookup};
use super::json::{self, Object};
use super::{BODY, BodyDialect, Undo, is_listed};
use crate::message::{Fields, Mark, Message};
use crate::triage::rules::{HouseField, JsonPath, Place};
use crate::triage::{Rules, Undone};

pub static ENVELOPE_A: BodyDialect = BodyDialect {
    name: "envelope-a",
    signs: &["failure"],
    confirm: |body| body.child("failure").has("reason_code"),
    read: |body, _, facts| {
        let table = &[
            ("reason_code", Code),
            ("consumer", Consumer),
            ("consumer_version", ConsumerVersion),
            ("attempt", Attempts),
            ("first_failed_at", FirstFailedAt),
            ("last_failed_at", FailedAt),
        ];
        facts.map(&body.child("failure"), table);
    },
    fields: &[
        ("message_id", Id),
        ("event_type", EventType),
        ("schema_version", SchemaVersion),
        ("occurred_at", SentAt),
        ("correlation_id", CorrelationId),
    ],
    ..BODY
};

pub static ENVELOPE_B: BodyDialect = BodyDialect {
    name: "envelope-b",
    signs: &["failureClass", "eventId"],
    fields: &[
        ("eventId", Id),
        ("eventName", EventType),
        ("consumer", Consumer),
        ("attempts", Attempts),
        ("failureClass", Code),
        ("failedAt", FailedAt),
    ],
    ..BODY
};

fn meaning(field: HouseField) -> Field {
    match field {
        HouseField::Id => Id,
        HouseField::Source => Source,
        HouseField::Reason => Code,
        HouseField::Exception => Exception,
        HouseField::Error => Error,
        HouseField::StackTrace => Trace,
        HouseField::Attempts => Attempts,
        HouseField::FirstFailedAt => FirstFailedAt,
        HouseField::FailedAt => FailedAt,
        HouseField::Consumer => Consumer,
        HouseField::ConsumerVersion => ConsumerVersion,
        HouseField::EventType => EventType,
        HouseField::SchemaVersion => SchemaVersion,
        HouseField::CorrelationId => CorrelationId,
        HouseField::Key => Key,
    }
}

fn object(body: &[u8]) -> Option<Object<'_>> {
    Object::parse(std::str::from_utf8(body).ok()?)
}

pub fn read(rules: &Rules, message: &Message, body: &[u8], facts: &mut Facts) {
    if rules.fields.is_empty() {
        return;
    }
    let parsed = std::cell::LazyCell::new(|| object(body));
    let values = rules.fields.iter().filter_map(|(field, place)| {
        let text = match place {
            Place::Header(name) => message.headers.lookup(name),
            Place::Property(name) => message.properties.lookup(name),
            Place::Body(path) => json::scalar(parsed.as_ref()?.at(&path.0)?),
        };
        Some((meaning(*field), text?))
    });
    let mut values = values.peekable();
    if values.peek().is_some() {
        facts.begin("configured");
        facts.take(values);
    }
}

pub fn unwrap(path: &JsonPath, body: &[u8], undone: &mut Undone) -> Undo {
    match object(body)
        .and_then(|body| body.at(&path.0))
        .filter(|json| *json != "null")
    {
        Some(json) => {
            let payload = json::scalar(json).unwrap_or(json.into());
            json::replace_body(&mut undone.message, payload.into_owned());
            Ok(())
        }
        // An earlier replay unwrapped it, and the broker sent it back bare.
        None if Mark::read(&undone.message).replay_id.is_some() => Ok(()),
        None => Err("its body has nothing at the path that `unwrap` names in the config"),
    }
}

/// Removes the listed headers, and those that the config says describe the failure.
pub fn strip(rules: &Rules, headers: &mut Fields) {
    for (field, place) in &rules.fields {
        if let (
            Code | Exception | Error | Trace | Attempts | FirstFailedAt | FailedAt,
            Place::Header(name),
        ) = (meaning(*field), place)
        {
            headers.remove(name);
        }
    }
    headers.remove_where(|name| is_listed(&rules.strip, name));
}
