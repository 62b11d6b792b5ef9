//! One or more dead letters of every dialect, read and undone.

use dlq::message::{Value, Width};

use super::{Case, body_text, header_names};

#[test]
fn every_case_reads_as_expected() {
    let cases = Case::all();
    assert_eq!(cases.len(), 44);
    for case in cases {
        case.reads(&case.json["expect"]);
    }
}

#[test]
fn every_case_names_its_dialect() {
    for case in Case::all() {
        let dialects = case.triage().history(&case.message).dialects;
        let expected = match case.json["dialect"].as_str().unwrap() {
            "trace-context" => continue,
            "masstransit-sqs" => "masstransit",
            name => name,
        };
        assert!(dialects.contains(&expected), "{}: {dialects:?}", case.name);
    }
}

/// The headers that a replay keeps; other cases keep none.
const KEPT: [(&str, &str); 15] = [
    ("spring-amqp-default-exchange", "__TypeId__"),
    (
        "nservicebus-error",
        "NServiceBus.MessageId NServiceBus.CorrelationId NServiceBus.ConversationId \
         NServiceBus.MessageIntent NServiceBus.ContentType NServiceBus.Version \
         NServiceBus.EnclosedMessageTypes NServiceBus.ProcessingEndpoint",
    ),
    (
        "rebus-error",
        "rbs2-msg-id rbs2-corr-id rbs2-msg-type rbs2-content-type rbs2-senttime",
    ),
    ("easynetq-wrapper", "tenant"),
    ("wolverine-enhanced", "source"),
    (
        "celery-rejected-after-retries",
        "lang task id root_id parent_id retries eta expires timelimit argsrepr kwargsrepr",
    ),
    ("symfony-stamp-headers", "type"),
    ("watermill-poison", "_watermill_message_uuid correlation_id"),
    ("spring-kafka-dlt", "__TypeId__"),
    ("sqs-redrive", "tenant"),
    ("s3-pointer", "ExtendedPayloadSize"),
    ("nservicebus-sqs-wrapped", "NServiceBus.MessageId"),
    ("masstransit-sqs", "Content-Type"),
    (
        "cloudevents-binary-kafka",
        "ce_specversion ce_id ce_source ce_type ce_time ce_correlationid content-type",
    ),
    ("traceparent", "traceparent"),
];

/// The bodies that a replay changes.
const BODIES: [(&str, &str); 4] = [
    ("easynetq-wrapper", r#"{"LeadId":664}"#),
    ("lambda-destination", r#"{"postcode":"12"}"#),
    (
        "dramatiq-xq",
        r#"{"queue_name":"mail","actor_name":"send_receipt","args":[3317],"kwargs":{},"options":{},"message_id":"b5bc37ea-5764-4542-96a7-32d1d1faca65","message_timestamp":1794457800000}"#,
    ),
    (
        "nservicebus-sqs-wrapped",
        r#"{"Headers":{"NServiceBus.MessageId":"dfa3c90a-0169-4951-b56a-7d2b7c36bc8b","NServiceBus.CorrelationId":"b945679a-b831-4407-a983-78a1eafa1748","NServiceBus.ConversationId":"a905bb97-aaf0-41cf-87fd-d9e299637d25","NServiceBus.MessageIntent":"Publish","NServiceBus.ContentType":"application/json","NServiceBus.Version":"9.2.4","NServiceBus.EnclosedMessageTypes":"Catalog.Events.BundleChanged","NServiceBus.ProcessingEndpoint":"Pricing"},"Body":"eyJCdW5kbGUiOjE5LCJJdGVtcyI6MH0=","S3BodyKey":null}"#,
    ),
];

#[test]
fn undoing_removes_the_failure_data_and_nothing_else() {
    for case in Case::all() {
        let name = case.name.as_str();
        let listed = |table: &[(&str, &'static str)]| {
            table
                .iter()
                .find(|(case, _)| *case == name)
                .map(|(_, text)| *text)
        };
        let undone = case.undo().unwrap();
        let (before, after) = (&case.message, &undone.message);
        assert_eq!(
            header_names(after),
            listed(&KEPT).unwrap_or_default(),
            "{name}"
        );
        match listed(&BODIES) {
            Some(body) => assert_eq!(body_text(after), body),
            None => assert_eq!(after.body, before.body, "{name}"),
        }
        assert_eq!(after.key, before.key, "{name}");
        assert_eq!(undone.warning.is_some(), name == "symfony-php-serialized");
        if ![
            "easynetq-wrapper",
            "sneakers-retry-info",
            "celery-rejected-after-retries",
        ]
        .contains(&name)
        {
            assert_eq!(after.properties, before.properties, "{name}");
            assert!(
                after
                    .headers
                    .0
                    .iter()
                    .all(|header| before.headers.0.contains(header))
            );
        }
    }
}

#[test]
fn wrappers_give_back_the_original_properties() {
    let message = Case::named("easynetq-wrapper").undone();
    let properties = &message.properties;
    assert_eq!(
        properties.text("type"),
        Some("Crm.Messages.LeadCreated, Crm.Messages")
    );
    assert_eq!(
        properties.text("message_id"),
        Some("848ab9c7-20bb-441a-a146-c8c3bc361d75")
    );
    assert_eq!(
        properties.get("delivery_mode"),
        Some(&Value::Int(2, Width::U8))
    );
    assert_eq!(message.headers.text("tenant"), Some("north"));

    let properties = Case::named("sneakers-retry-info").undone().properties;
    assert_eq!(properties.text("content_type"), Some("application/json"));
    assert_eq!(
        properties.text("message_id"),
        Some("9dc06958-1388-4494-a64e-5860ce2c3679")
    );
}

#[test]
fn celery_gets_its_retries_back_and_keeps_only_a_future_expiry() {
    let task =
        Case::named("celery-rejected-after-retries").header("eta", "2020-01-01T00:00:00+00:00");
    let headers = task
        .clone()
        .header("expires", "2020-01-01T00:00:00.5")
        .undone()
        .headers;
    assert_eq!(headers.get("retries"), Some(&Value::int(0)));
    assert_eq!(
        [headers.get("eta"), headers.get("expires")],
        [Some(&Value::Null); 2]
    );
    let future = "2999-01-01T00:00:00+00:00";
    assert_eq!(
        task.header("expires", future)
            .undone()
            .headers
            .text("expires"),
        Some(future)
    );
}

/// Runbooks quote these, so they must not change.
#[test]
fn group_ids_are_the_same_in_every_release() {
    let ids = [
        "native-rejected",
        "spring-kafka-dlt",
        "watermill-poison",
        "envelope-a",
    ]
    .map(|name| Case::named(name).envelope().group);
    assert_eq!(ids, ["h2798vz5", "t2q8832m", "djfzv94k", "xjx68dzk"]);
}
