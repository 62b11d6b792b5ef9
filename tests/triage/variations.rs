//! Second deaths, stacked dialects, nested wrappers and older layouts.

use base64::prelude::{BASE64_STANDARD, Engine};
use dlq::message::{Mark, Value};
use serde_json::json;

use super::{Case, body_text, gzip, header_names};

fn number(bytes: &[u8]) -> Value {
    Value::Bytes(bytes.to_vec().into())
}

#[test]
fn a_second_death_on_kafka_shows_the_latest_and_strips_both() {
    let mut case = Case::named("spring-kafka-dlt");
    let headers = &mut case.message.headers;
    headers.push("kafka_dlt-original-topic", Value::text("reservations-v2"));
    headers.push("kafka_dlt-original-partition", number(&[0, 0, 1, 2]));
    headers.push(
        "kafka_dlt-original-offset",
        number(&(1_u64 << 33).to_be_bytes()),
    );
    let trace = "a.Wrapper: x\n\tat a.B.c(B.java:1)\nCaused by: java.net.ConnectException: refused";
    headers.push("kafka_dlt-exception-stacktrace", Value::text(trace));
    case.reads(
        &json!({"source": "reservations-v2", "source_partition": 258,
        "source_offset": 1_u64 << 33, "reason": "ConnectException", "class": "transient"}),
    );
    assert_eq!(header_names(&case.undone()), "__TypeId__");
}

#[test]
fn retry_topics_lead_back_to_the_first_topic() {
    let mut case = Case::named("spring-kafka-retry-topics");
    let headers = &mut case.message.headers;
    headers.push("kafka_original-topic", Value::text("refunds-retry-1"));
    headers.push("kafka_original-offset", number(&[0; 8]));
    headers.push(
        "kafka_dlt-original-consumer-group",
        Value::text("refunder-retry-1"),
    );
    headers.push("retry_topic-attempts", number(&[5]));
    case.reads(
        &json!({"source": "refunds", "source_offset": 4410, "consumer": "refunder", "attempts": 4}),
    );
}

#[test]
fn a_trace_that_was_cut_short_yields_to_the_cause_header() {
    let trace = "org.springframework.kafka.listener.ListenerExecutionFailedException: Listener failed\n\tat a.B";
    Case::named("spring-kafka-dlt")
        .header("kafka_dlt-exception-stacktrace", trace)
        .reads(
            &json!({"reason": "IllegalArgumentException", "error_contains": "must be positive"}),
        );
}

#[test]
fn dialects_stack_field_by_field() {
    let mut case = Case::named("cloudevents-structured");
    let spring = Case::named("spring-amqp-default-exchange").message.headers;
    case.message.headers.0.extend(spring.0);
    case.reads(
        &json!({"id": "cea4bd3a-318b-48f0-833e-fa9a173997d5", "source": "shipping",
        "event_type": "com.example.door.opened", "reason": "IllegalStateException"}),
    );
    assert_eq!(header_names(&case.undone()), "__TypeId__");
}

#[test]
fn a_retry_loop_gives_only_the_time_of_its_first_death() {
    let case = Case::named("native-ttl-retry-loop-parked");
    case.reads(
        &json!({"attempts": 3, "first_failed_at": "2026-11-05T08:00:02Z", "failed_at": null,
        "exchange": "billing", "routing_key": "invoice.due"}),
    );
    assert_eq!(case.triage().history(&case.message).deaths.len(), 2);
}

#[test]
fn envelopes_are_read_inside_sns_and_gzip_and_sent_as_they_are() {
    let inner = Case::named("envelope-b");
    let sns = json!({"Type": "Notification", "MessageId": "sns-1", "TopicArn": "arn:aws:sns:x:0:t",
        "Message": body_text(&inner.message)});
    for body in [
        sns.to_string().into_bytes(),
        gzip(sns.to_string().as_bytes()),
    ] {
        let case = Case::named("sqs-redrive").body(body);
        case.reads(
            &json!({"id": "evt-88410", "id_is_assigned": false, "source": "emails",
            "reason": "DependencyUnavailable"}),
        );
        assert_eq!(case.undone().body, case.message.body);
    }
}

#[test]
fn an_edited_body_keeps_its_numbers_and_its_compression() {
    let body = |options: &str| {
        format!(
            r#"{{"queue_name":"q","actor_name":"a","args":[1.10,1e400],"options":{{{options}"pipe":1}},"message_id":"m"}}"#
        )
    };
    let case = Case::named("dramatiq-xq").body(gzip(body(r#""retries":2,"eta":5,"#).as_bytes()));
    let undone = case.undone();
    assert_eq!(undone.body_bytes()[..2], [0x1f, 0x8b]);
    assert_eq!(
        dlq::triage::body::inflated(undone.body_bytes()),
        body("").as_bytes()
    );
}

#[test]
fn a_source_is_never_guessed() {
    let source = |name, sources: &[&str]| Case::named(name).sources(sources).envelope().source;
    assert_eq!(source("envelope-a", &["fulfilment"]).unwrap(), "fulfilment");
    assert_eq!(source("envelope-a", &["fulfilment", "returns"]), None);
    assert_eq!(source("native-rejected", &["other"]).unwrap(), "orders");
    for name in [
        "spring-amqp-no-trace-no-queue",
        "symfony-stamp-headers",
        "lambda-async-dlq",
        "sns-subscription-dlq",
    ] {
        assert_eq!(source(name, &["other"]), None, "{name}");
    }
    let mut plain_spring = Case::named("spring-amqp-no-trace-no-queue");
    plain_spring.queue.name = "vouchers.dlq".into();
    assert_eq!(plain_spring.envelope().source, None);
    assert_eq!(
        plain_spring
            .sources(&["vouchers"])
            .envelope()
            .source
            .unwrap(),
        "vouchers"
    );
}

#[test]
fn a_parked_message_keeps_its_id_and_its_group() {
    let original = Case::named("sqs-redrive");
    let mut parked = original.clone();
    parked.message.properties = [("MessageId", Value::text("new"))].into_iter().collect();
    let before = original.envelope();
    let mark = Mark {
        original_id: before.id.clone(),
        source: before.source,
        reason: before.reason,
        replay_count: Some("2".into()),
        ..Mark::default()
    };
    mark.write(&mut parked.message);
    parked.reads(
        &json!({"id": before.id, "id_is_assigned": true, "group": before.group, "replays": 2}),
    );
}

#[test]
fn the_group_depends_on_the_source_and_on_a_code_alone() {
    let bridge = Case::named("eventbridge-to-queue");
    let group = bridge.envelope().group;
    assert_eq!(
        bridge
            .clone()
            .header("ERROR_MESSAGE", "other words")
            .envelope()
            .group,
        group
    );
    assert_ne!(
        bridge
            .header("TARGET_ARN", "arn:aws:sqs:x:0:other")
            .envelope()
            .group,
        group
    );
}

#[test]
fn payloads_that_only_resemble_a_dialect_are_left_alone() {
    let case = Case::of(json!({"broker": "kafka", "queue": "q", "key": "k",
        "headers": [["source_topic", "a"], ["attempts", "2"], ["task", "t"], ["retries", "3"], ["ErrorMessage", "e"]],
        "body": r#"{"failure":"none","requestContext":{},"timestamp":1,"Headers":{},"Body":"x"}"#}));
    case.reads(&json!({"source": null, "reason": null, "error": null, "attempts": null}));
    assert_eq!(case.undone(), case.message);
}

#[test]
fn old_karafka_gets_its_key_back() {
    let case = Case::of(
        json!({"broker": "kafka", "key": "4", "body": "x", "headers": [
        ["original_topic", "carts"], ["original_partition", "4"], ["original_offset", "9"],
        ["original_key", "cart-1"], ["original_price", "5"]]}),
    );
    case.reads(&json!({"source": "carts", "source_partition": 4, "key": "cart-1"}));
    let undone = case.undone();
    assert_eq!(undone.key, Some("cart-1".into()));
    assert_eq!(header_names(&undone), "original_price");
}

#[test]
fn sneakers_is_read_after_a_second_death_and_from_its_old_wrapper() {
    let info = |class: &str| json!({"error": "no", "error_class": class, "num_attempts": 2, "failed_at": "2026-01-01T00:00:00Z"});
    let twice = json!([info("Shop::New"), info("Shop::Old")]).to_string();
    Case::named("sneakers-retry-info")
        .header("retry_info", &twice)
        .reads(&json!({"reason": "New"}));

    let mut wrapper = info("Old");
    let properties = json!({"message_id": "m-1", "headers": {"x-death": [], "tenant": "t"}});
    wrapper["payload"] = "aGVs\nbG8=\n".into();
    wrapper["properties"] = BASE64_STANDARD.encode(properties.to_string()).into();
    let case =
        Case::of(json!({"broker": "rabbitmq", "queue": "w-error", "body": wrapper.to_string()}));
    case.reads(&json!({"id": "m-1", "source": "w", "reason": "Old", "attempts": 2}));
    let undone = case.undone();
    assert_eq!(
        (body_text(&undone), &*header_names(&undone)),
        ("hello", "tenant")
    );
}

#[test]
fn nservicebus_on_sqs_is_undone_inside_its_attribute() {
    let name = "NServiceBus.AmazonSQS.Headers";
    let headers = r#"{"NServiceBus.MessageId":"m","NServiceBus.FailedQ":"Sales","NServiceBus.ExceptionInfo.ExceptionType":"A.B"}"#;
    let case = Case::of(json!({"broker": "sqs", "headers": [[name, headers]], "body": "{}"}));
    case.reads(&json!({"id": "m", "source": "Sales", "reason": "B"}));
    assert_eq!(
        case.undone().headers.text(name),
        Some(r#"{"NServiceBus.MessageId":"m"}"#)
    );
}

#[test]
fn dotnet_frameworks_in_their_other_forms() {
    let details = "2 unhandled exceptions: 08.11.2026 07:30:01: A.First: x\r\n   at A.B()\r\n\r\n\
        08.11.2026 07:30:02: A.Outer: y ---> A.Last: z\r\n\r\nmore\r\n   at A.B()";
    Case::named("rebus-error")
        .header("rbs2-error-details", details)
        .reads(&json!({"reason": "Last", "attempts": 2, "error": "z\n\nmore"}));

    let mut once = Case::named("masstransit-error")
        .header(
            "MT-Fault-InputAddress",
            "rabbitmq://mq/vhost/orders?bind=true",
        )
        .header("MT-Fault-Address", "rabbitmq://mq/faults");
    once.message.headers.remove("MT-Fault-RetryCount");
    once.reads(&json!({"source": "orders", "attempts": 1}));
    assert_eq!(header_names(&once.undone()), "MT-Fault-Address");
    Case::named("masstransit-skipped")
        .reads(&json!({"reason": "skipped", "event_type": "Shop.Contracts.PointsExpired"}));
}

#[test]
fn symfony_is_read_through_base64() {
    let case = Case::named("symfony-php-serialized");
    let case = case
        .clone()
        .body(BASE64_STANDARD.encode(case.message.body_bytes()));
    case.reads(
        &json!({"reason": "ExportDeniedException", "event_type": "App\\Message\\RunExport"}),
    );
    assert!(case.undo().unwrap().warning.is_some());
}

#[test]
fn what_cannot_be_restored_is_not_sent() {
    let stream = json!({"timestamp": "2026-01-01T00:00:00Z", "KinesisBatchInfo": {},
        "requestContext": {"functionArn": "arn:aws:lambda:x:0:function:f", "condition": "RetryAttemptsExhausted"}});
    let case = Case::named("lambda-destination").body(stream.to_string());
    case.reads(&json!({"reason": "RetryAttemptsExhausted", "consumer": "f"}));
    assert!(case.undo().err().unwrap().contains("stream"));

    let wrapper = Case::named("easynetq-wrapper");
    let damaged = body_text(&wrapper.message).replace("LeadId", "\u{fffd}");
    assert!(
        wrapper
            .body(damaged)
            .undo()
            .err()
            .unwrap()
            .contains("damaged")
    );
}

#[test]
fn correlation_falls_back_in_order() {
    let id = |case: &Case| case.envelope().correlation_id.unwrap();
    let zeros = format!("00-{}-1641769c61cda8d6-01", "0".repeat(32));
    let case = Case::named("traceparent")
        .header("traceparent", &zeros)
        .header("b3", "80f198ee56343ba8-e457-1");
    assert_eq!(id(&case), "80f198ee56343ba8");
    assert_eq!(id(&case.header("X-Correlation-ID", "c-1")), "c-1");
}

#[test]
fn a_whole_number_may_be_written_with_a_point() {
    let death = json!([{"queue": "q", "reason": "rejected", "count": 2.0}]);
    Case::of(json!({"headers": [["x-death", death]], "body": ""})).reads(&json!({"attempts": 2}));
}
