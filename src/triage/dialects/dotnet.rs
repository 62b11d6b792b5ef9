//! MassTransit, NServiceBus, Rebus, Wolverine and EasyNetQ.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::facts::{Facts, Field::*, Lookup};
use super::json::{self, Object};
use super::{BODY, BodyDialect, Evidence, HEADERS, HeaderDialect, Undo};
use crate::message::{Fields, Value, Width};
use crate::triage::Undone;

pub static MASSTRANSIT: HeaderDialect = HeaderDialect {
    name: "masstransit",
    signs: &["MT-Reason", "MT-Fault-Message"],
    read: |evidence, facts| {
        let (headers, queue) = (evidence.headers, &evidence.queue.name);
        let stem = ["_error", "_skipped"]
            .iter()
            .find_map(|end| queue.strip_suffix(end));
        facts.source_by_name = stem.map(Into::into);
        facts.came_another_way = true;
        if headers.text("MT-Reason") == Some("dead-letter") {
            facts.set(Code, "skipped");
        } else if headers.get("MT-Fault-ExceptionType").is_some() {
            // The counter is left out when it is zero.
            facts.set(
                Retries,
                &headers.lookup("MT-Fault-RetryCount").unwrap_or("0".into()),
            );
        }
        // The header names the type that was consumed; the body lists all that the message has.
        if let Some(consumed) = headers.text("MT-Fault-MessageType") {
            facts
                .envelope
                .event_type
                .take_if(|listed| listed.replace('+', ".") != consumed);
        }
    },
    fields: &[
        ("MT-Fault-InputAddress", SourceAddress),
        ("MT-Fault-ExceptionType", Exception),
        ("MT-Fault-Message", Error),
        ("MT-Fault-StackTrace", Trace),
        ("MT-Fault-Timestamp", FailedAt),
        ("MT-Fault-ConsumerType", Consumer),
        ("MT-Fault-MessageType", DotnetType),
        ("MT-Host-AssemblyVersion", ConsumerVersion),
    ],
    strip: &[
        "MT-Reason",
        "MT-Fault-*",
        "MT-Host-*",
        "MT-Redelivery-Count",
    ],
    spare: &["MT-Fault-Address"],
    ..HEADERS
};

pub static MASSTRANSIT_BODY: BodyDialect = BodyDialect {
    name: "masstransit",
    signs: &["messageType", "messageId", "message"],
    confirm: |body| {
        body.raw("messageType")
            .is_some_and(|types| types.contains("urn:message:"))
    },
    read: |body, _, facts| {
        let types = json::items(body.raw("messageType").unwrap_or_default());
        let urn = types.first().and_then(|first| json::scalar(first));
        let name = urn
            .as_deref()
            .and_then(|urn| urn.strip_prefix("urn:message:"));
        facts.set_from(EventType, name.map(|name| name.replace(':', ".")));
    },
    fields: &[
        ("messageId", Id),
        ("correlationId", CorrelationId),
        ("sentTime", SentAt),
    ],
    ..BODY
};

pub static NSERVICEBUS: HeaderDialect = HeaderDialect {
    name: "nservicebus",
    signs: &["NServiceBus.FailedQ", "NServiceBus.MessageId"],
    read: |evidence, facts| {
        // `2026-03-04 05:06:07:123456 Z` has a colon before the fraction.
        for (name, field) in [
            ("NServiceBus.TimeOfFailure", FailedAt),
            ("NServiceBus.TimeSent", SentAt),
        ] {
            facts.set_from(
                field,
                evidence.headers.text(name).and_then(|time| time.get(..19)),
            );
        }
    },
    fields: &[
        ("NServiceBus.MessageId", Id),
        ("NServiceBus.FailedQ", Source),
        ("NServiceBus.CorrelationId", CorrelationId),
        ("NServiceBus.ProcessingEndpoint", Consumer),
        ("NServiceBus.EnclosedMessageTypes", DotnetType),
        ("NServiceBus.ExceptionInfo.InnerExceptionType", Exception),
        ("NServiceBus.ExceptionInfo.ExceptionType", Exception),
        ("NServiceBus.ExceptionInfo.Message", Error),
        ("NServiceBus.ExceptionInfo.StackTrace", Trace),
    ],
    strip: &[
        "NServiceBus.Retries*",
        "NServiceBus.FailedQ",
        "NServiceBus.TimeOfFailure",
        "NServiceBus.ExceptionInfo.*",
    ],
    ..HEADERS
};

const SQS_HEADERS: &str = "NServiceBus.AmazonSQS.Headers";

pub static NSERVICEBUS_ATTRIBUTE: HeaderDialect = HeaderDialect {
    name: "nservicebus-sqs",
    signs: &[SQS_HEADERS],
    read: |evidence, facts| {
        if let Some(headers) = evidence.headers.text(SQS_HEADERS).and_then(Object::parse) {
            evidence.read_inner(&headers.to_fields(), &[], facts);
        }
    },
    undo: |undone| {
        let attributes = &mut undone.message.headers;
        let headers = attributes.text(SQS_HEADERS).and_then(Object::parse);
        if let Some(fresh) = headers.as_ref().map(without_failure) {
            attributes.set(SQS_HEADERS, Value::text(fresh));
        }
        Ok(())
    },
    ..HEADERS
};

pub static NSERVICEBUS_BODY: BodyDialect = BodyDialect {
    name: "nservicebus-sqs",
    signs: &["Headers", "Body"],
    confirm: |body| {
        body.raw("Headers")
            .is_some_and(|json| json.contains("\"NServiceBus."))
    },
    read: |body, evidence, facts| {
        evidence.read_inner(&body.child("Headers").to_fields(), &[], facts)
    },
    undo: |body, undone| {
        let old = body.child("Headers");
        if old
            .members()
            .any(|(name, _)| NSERVICEBUS.strips(name.as_bytes()))
        {
            let headers = without_failure(&old);
            let fresh =
                body.rewritten(|name, json| Some(if name == "Headers" { &headers } else { json }));
            json::replace_body(&mut undone.message, fresh);
        }
        Ok(())
    },
    ..BODY
};

fn without_failure(headers: &Object) -> String {
    headers.rewritten(|name, json| (!NSERVICEBUS.strips(name.as_bytes())).then_some(json))
}

pub static REBUS: HeaderDialect = HeaderDialect {
    name: "rebus",
    signs: &["rbs2-msg-id", "rbs2-error-details", "rbs2-source-queue"],
    read: read_rebus_details,
    fields: &[
        ("rbs2-msg-id", Id),
        ("rbs2-source-queue", Source),
        ("rbs2-corr-id", CorrelationId),
        ("rbs2-msg-type", DotnetType),
        ("rbs2-senttime", SentAt),
    ],
    strip: &[
        "rbs2-error-details",
        "rbs2-source-queue",
        "rbs2-delivery-count",
        "rbs2-defer-count",
    ],
    ..HEADERS
};

/// `<N> unhandled exceptions: <time>: <exception>`, then a block for each further attempt.
fn read_rebus_details(evidence: &Evidence, facts: &mut Facts) {
    let Some(details) = evidence.headers.lookup("rbs2-error-details") else {
        return;
    };
    let details = details.replace("\r\n", "\n");
    let mut blocks = &details[..];
    if let Some((count, rest)) = details.split_once(" unhandled exceptions: ") {
        facts.set(Attempts, count.rsplit(' ').next().unwrap_or(count));
        blocks = rest;
    }
    // The time follows the machine's locale, but always has digits and never a colon and a space.
    let exception = |block: &str| {
        let (time, _) = block.lines().next()?.split_once(": ")?;
        let is_time = time.starts_with(|c: char| c.is_ascii_digit()) && time.contains([':', '.']);
        is_time.then_some(time.len() + 2)
    };
    let starts = blocks
        .rmatch_indices("\n\n")
        .map(|(at, _)| at + 2)
        .chain([0]);
    let last = starts
        .filter_map(|at| Some(&blocks[at + exception(&blocks[at..])?..]))
        .next();
    let last = last.unwrap_or(blocks);
    facts.take([(Error, last.into()), (Trace, last.into())].into_iter());
}

pub static WOLVERINE: HeaderDialect = HeaderDialect {
    name: "wolverine",
    signs: &["exception-type"],
    needs: &["exception-message"],
    fields: &[
        ("original-destination", SourceAddress),
        ("original-partition", Partition),
        ("original-offset", Offset),
        ("exception-type", Exception),
        ("exception-message", Error),
        ("exception-stack", Trace),
        ("failed-at", FailedAt),
        ("attempts", Attempts),
    ],
    strip: &[
        "exception-type",
        "exception-message",
        "exception-stack",
        "failed-at",
        "original-destination",
        "attempts",
        "original-partition",
        "original-offset",
    ],
    ..HEADERS
};

pub static EASYNETQ: BodyDialect = BodyDialect {
    name: "easynetq",
    signs: &["BasicProperties", "Exception", "Message", "RoutingKey"],
    read: |body, _, facts| {
        let table = &[
            ("MessageId", Id),
            ("CorrelationId", CorrelationId),
            ("Type", DotnetType),
        ];
        facts.map(&body.child("BasicProperties"), table);
        facts.came_another_way = true;
    },
    fields: &[
        ("Queue", Source),
        ("Exchange", Exchange),
        ("RoutingKey", RoutingKey),
        ("Exception", Error),
        ("Exception", Trace),
        ("DateTime", FailedAt),
    ],
    undo: unwrap_easynetq,
    ..BODY
};

const EASYNETQ_PROPERTIES: [(&str, &str); 12] = [
    ("ContentType", "content_type"),
    ("ContentEncoding", "content_encoding"),
    ("DeliveryMode", "delivery_mode"),
    ("Priority", "priority"),
    ("CorrelationId", "correlation_id"),
    ("ReplyTo", "reply_to"),
    ("MessageId", "message_id"),
    ("Timestamp", "timestamp"),
    ("Type", "type"),
    ("UserId", "user_id"),
    ("AppId", "app_id"),
    ("ClusterId", "cluster_id"),
];

fn unwrap_easynetq(wrapper: &Object, undone: &mut Undone) -> Undo {
    let body = wrapper
        .text("Message")
        .ok_or("its EasyNetQ wrapper holds no message")?;
    if body.contains(char::REPLACEMENT_CHARACTER) {
        return Err("EasyNetQ damaged its binary body by storing it as text");
    }
    let original = wrapper.child("BasicProperties");
    let properties = EASYNETQ_PROPERTIES.iter().filter_map(|(theirs, ours)| {
        // Older releases write every property, and a flag for those that were set.
        let is_set = original.raw(&format!("{theirs}Present")) != Some("false");
        Some((
            *ours,
            original.raw(theirs).filter(|json| is_set && *json != "0")?,
        ))
    });
    let headers = easynetq_table(&original.child("Headers"), 0);
    super::rabbitmq::unwrap(undone, body.into_owned().into(), properties, headers);
    Ok(())
}

fn easynetq_table(table: &Object, depth: u8) -> Fields {
    let header = |(name, json): (&str, &str)| (name.to_owned(), easynetq_value(json, depth));
    table.members().map(header).collect()
}

/// `{"Type": n, "Value": v}`, or the value bare.
fn easynetq_value(json: &str, depth: u8) -> Value {
    const MAX_DEPTH: u8 = 16;
    let typed = || {
        let tagged = Object::parse(json).filter(|_| depth < MAX_DEPTH)?;
        let (kind, json) = (
            tagged.raw("Type")?.parse::<u8>().ok()?,
            tagged.raw("Value")?,
        );
        let integer = |width| Some(Value::Int(json.parse().ok()?, width));
        match kind {
            // The client hands AMQP strings to EasyNetQ as bytes.
            14 => Some(Value::Text(
                BASE64_STANDARD.decode(&*json::scalar(json)?).ok()?.into(),
            )),
            6 => integer(Width::I32),
            _ if json.starts_with('[') => {
                let items = json::items(json).into_iter();
                Some(Value::Array(
                    items.map(|item| easynetq_value(item, depth + 1)).collect(),
                ))
            }
            _ => Some(match Object::parse(json) {
                Some(table) => Value::Table(easynetq_table(&table, depth + 1)),
                None => json::value(json),
            }),
        }
    };
    typed().unwrap_or_else(|| json::value(json))
}
