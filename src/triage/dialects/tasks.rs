//! Task queues: Celery, Dramatiq and Sneakers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;

use super::facts::{Facts, Field::*, time};
use super::json::{self, Object};
use super::{BODY, BodyDialect, Evidence, HEADERS, HeaderDialect, common, rabbitmq};
use crate::message::{Payload, Value, Width};
use crate::triage::Undone;

pub static CELERY: HeaderDialect = HeaderDialect {
    name: "celery",
    signs: &["task"],
    needs: &["id", "lang"],
    fields: &[("id", Id), ("task", EventType), ("retries", Retries)],
    undo: |undone| {
        let is_past = |value: &Value| {
            value
                .as_str()
                .and_then(time)
                .is_some_and(|t| t <= Timestamp::now())
        };
        for (name, value) in &mut undone.message.headers.0 {
            match (&name[..], &*value) {
                (b"retries", Value::Int(_, width)) => *value = Value::Int(0, *width),
                (b"retries", _) => *value = Value::Int(0, Width::I32),
                (b"eta", _) => *value = Value::Null,
                (b"expires", expires) if is_past(expires) => *value = Value::Null,
                _ => {}
            }
        }
        Ok(())
    },
    ..HEADERS
};

const DRAMATIQ_BOOKKEEPING: [&str; 4] = ["retries", "traceback", "requeue_timestamp", "eta"];

pub static DRAMATIQ: BodyDialect = BodyDialect {
    name: "dramatiq",
    signs: &["actor_name", "queue_name", "message_id", "options"],
    read: |body, _, facts| {
        facts.map(
            &body.child("options"),
            &[("retries", Retries), ("traceback", Trace)],
        );
    },
    fields: &[
        ("message_id", Id),
        ("queue_name", Source),
        ("actor_name", Consumer),
        ("message_timestamp", SentAt),
    ],
    undo: |body, undone| {
        let old = body.child("options");
        if DRAMATIQ_BOOKKEEPING.iter().any(|name| old.has(name)) {
            let options =
                old.rewritten(|name, json| (!DRAMATIQ_BOOKKEEPING.contains(&name)).then_some(json));
            let fresh =
                body.rewritten(|name, json| Some(if name == "options" { &options } else { json }));
            json::replace_body(&mut undone.message, fresh);
        }
        Ok(())
    },
    ..BODY
};

pub static SNEAKERS: HeaderDialect = HeaderDialect {
    name: "sneakers",
    signs: &["retry_info"],
    read: |evidence, facts| {
        if let Some(info) = evidence.headers.text("retry_info").and_then(newest_info) {
            read_sneakers(&info, evidence, facts);
        }
    },
    undo: |undone| {
        let text = undone.message.headers.text("retry_info").map(str::to_owned);
        if let Some(info) = text.as_deref().and_then(newest_info) {
            let body = undone.message.body.take().unwrap_or_default();
            restore_sneakers(&info, body, undone);
            undone.message.headers.remove("retry_info");
        }
        Ok(())
    },
    ..HEADERS
};

/// Older releases, which wrap the message.
pub static SNEAKERS_BODY: BodyDialect = BodyDialect {
    name: "sneakers",
    signs: &["num_attempts", "failed_at", "payload", "error"],
    read: read_sneakers,
    undo: |info, undone| {
        let body = ruby_base64(info, "payload").ok_or("its Sneakers wrapper holds no message")?;
        restore_sneakers(info, body.into(), undone);
        Ok(())
    },
    ..BODY
};

/// After a second death it is an array, newest first.
fn newest_info(json: &str) -> Option<Object<'_>> {
    let info = Object::parse(json::items(json).first().copied().unwrap_or(json))?;
    info.has("num_attempts").then_some(info)
}

fn ruby_base64(info: &Object, name: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD
        .decode(info.text(name)?.replace(['\r', '\n'], ""))
        .ok()
}

/// The original properties as JSON: an object, or one in base64.
fn sneakers_properties(info: &Object) -> String {
    let encoded = ruby_base64(info, "properties").and_then(|bytes| String::from_utf8(bytes).ok());
    encoded.unwrap_or_else(|| info.raw("properties").unwrap_or_default().to_owned())
}

fn read_sneakers(info: &Object, evidence: &Evidence, facts: &mut Facts) {
    let table = &[
        ("error_class", Exception),
        ("error_message", Error),
        ("error", Error),
        ("num_attempts", Attempts),
        ("failed_at", FailedAt),
    ];
    facts.map(info, table);
    if let Some(properties) = Object::parse(&sneakers_properties(info)) {
        facts.map(&properties, common::AMQP_PROPERTIES);
    }
    if let (Some(history), Some(frames)) = (&mut facts.history, info.raw("backtrace")) {
        let lines: Vec<_> = json::items(frames)
            .into_iter()
            .filter_map(json::scalar)
            .collect();
        history.stack_trace = json::scalar(frames)
            .map(Into::into)
            .or(Some(lines.join("\n")));
    }
    facts.source_by_name = evidence.queue.name.strip_suffix("-error").map(Into::into);
    facts.came_another_way = true;
}

fn restore_sneakers(info: &Object, body: Payload, undone: &mut Undone) {
    const NAMES: [&str; 11] = [
        "content_type",
        "content_encoding",
        "delivery_mode",
        "priority",
        "correlation_id",
        "reply_to",
        "message_id",
        "timestamp",
        "type",
        "user_id",
        "app_id",
    ];
    let json = sneakers_properties(info);
    let Some(original) = Object::parse(&json) else {
        undone.message.body = Some(body);
        return;
    };
    let properties = NAMES
        .iter()
        .filter_map(|name| Some((*name, original.raw(name)?)));
    rabbitmq::unwrap(
        undone,
        body,
        properties,
        original.child("headers").to_fields(),
    );
}
