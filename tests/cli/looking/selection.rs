use serde_json::{Value, json};

use super::{bytes, column, groups, gzip, queue_of, rejected, rows, with_error, with_header};
use crate::support::{Sandbox, closed_address};

fn ids(sandbox: &Sandbox, flags: &str) -> String {
    let ids: Vec<String> = serde_json::from_value(column(&rows(sandbox, flags), "id")).unwrap();
    ids.join(" ")
}

fn enveloped(id: &str, hour: u64, reason: &str, version: &str) -> Value {
    let body = json!({
        "message_id": id,
        "event_type": format!("order.{id}"),
        "schema_version": hour,
        "failure": {
            "reason_code": reason,
            "consumer": format!("billing-{}", hour % 2),
            "consumer_version": version,
            "last_failed_at": format!("2026-03-04T0{hour}:00:00Z"),
        },
    });
    let mut line = rejected(id, 0, body);
    line["key"] = format!("{id}@shop.example").into();
    line
}

#[test]
fn each_flag_selects_and_flags_combine() {
    let (_rig, sandbox) = queue_of(&[
        enveloped("a", 1, "TIMEOUT", "1.0"),
        enveloped("b", 2, "VALIDATION_FAILED", "1.0"),
        enveloped("c", 3, "TIMEOUT", "2.0"),
    ]);
    let timeouts = groups(&sandbox, "")[0]["group"]
        .as_str()
        .unwrap()
        .to_owned();
    for (flags, expected) in [
        (&*format!("--group {timeouts}"), "a c"),
        ("--reason TIMEOUT", "a c"),
        ("--reason TIMEOUT --reason VALIDATION_FAILED", "a b c"),
        ("--reason TIMEOUT --consumer-version 2.0", "c"),
        ("--class permanent", "b"),
        ("--source orders --limit 2", "a b"),
        ("--source payments", ""),
        ("--event-type order.b", "b"),
        ("--schema-version 3", "c"),
        ("--consumer billing-1", "a c"),
        ("--id c --id a", "a c"),
        ("--key b@shop.example", "b"),
        ("--since '2026-03-04 02:00'", "b c"),
        (
            "--since 2026-03-04 --until 2026-03-04T03:00:00+01:00",
            "a b",
        ),
        ("--grep 'order\\.[bc]'", "b c"),
        ("--where '.schema_version > 1' --limit 1", "b"),
    ] {
        assert_eq!(ids(&sandbox, flags), expected, "{flags}");
    }
}

#[test]
fn searches_see_through_wrappings_and_escapes() {
    let order = r#"{"city":"K\u00f6ln","n":1}"#;
    let sns = json!({"Type": "Notification", "TopicArn": "arn:t", "Message": order});
    let (_rig, sandbox) = queue_of(&[
        rejected("plain", 0, order),
        rejected("gzip", 0, bytes(&gzip(order.as_bytes()))),
        rejected("sns", 0, sns),
        rejected(
            "framed",
            0,
            bytes(&[b"\0\0\0\0\x07", order.as_bytes()].concat()),
        ),
        rejected("marked", 0, format!("\u{feff}{order}")),
        rejected("text", 0, "not JSON"),
        with_header(rejected("header", 0, "{}"), "tenant", "acme"),
        with_error(rejected("error", 0, "{}"), "Oops", "disk is full"),
    ]);
    let wrapped = "plain gzip sns framed marked";
    assert_eq!(ids(&sandbox, "--where '.city == \"Köln\"'"), wrapped);
    assert_eq!(ids(&sandbox, "--grep Köln"), wrapped);
    assert_eq!(ids(&sandbox, "--where '. == \"not JSON\"'"), "text");
    assert_eq!(ids(&sandbox, "--grep 'acme|disk'"), "header error");
    assert_eq!(
        column(&rows(&sandbox, "--limit 4"), "body_format"),
        json!(["json", "gzip+json", "sns+json", "confluent schema 7+json"])
    );
}

#[test]
fn a_message_that_cannot_be_judged_does_not_match_and_is_counted() {
    let undated = json!({"broker": "rabbitmq", "properties": {"message_id": "b"}, "body": "text"});
    let (_rig, sandbox) = queue_of(&[rejected("a", 0, json!({"n": 1})), undated]);
    for (flags, notice) in [
        ("--since 2020-01-01", "no failure time: 1"),
        ("--until now", "no failure time: 1"),
        ("--where '.n == 1'", "ended in an error: 1"),
    ] {
        assert_eq!(ids(&sandbox, flags), "a");
        sandbox
            .dlq(&format!("group orders.dlq {flags}"))
            .ok()
            .says(notice);
    }
}

#[test]
fn a_filter_reaches_neither_the_environment_nor_the_process() {
    let (_rig, sandbox) = queue_of(&[rejected("a", 0, "{}")]);
    assert_eq!(ids(&sandbox, "--where 'env == {}'"), "a");
    assert_eq!(
        ids(&sandbox, "--where 'halt_error(9)' --reveal --reason none"),
        ""
    );
    assert_eq!(ids(&sandbox, "--where 'halt(9)'"), "");
}

#[test]
fn a_bad_selection_is_wrong_usage_before_any_connection() {
    let sandbox = Sandbox::new().flag("--broker", format!("amqp://{}", closed_address()));
    for (flags, cause) in [
        ("--where '.a == \"hunter2'", "not a valid jq expression"),
        ("--where '.a == hunter2'", "double quotes"),
        ("--where '$ENV.HOME'", "unknown variable"),
        ("--where 'import \"data\" as $d; $d'", "cannot import"),
        ("--grep 'hunter2('", "unclosed group"),
        ("--grep ''", "--grep is empty"),
        ("--since 03/04/2026", "day or with the month"),
        ("--since 1h --until 2h", "is after --until"),
        ("--class fatal", "transient"),
        ("--limit 0", "--limit"),
        ("--by colour", "consumer_version"),
    ] {
        let output = sandbox.dlq(&format!("group orders.dlq {flags}"));
        output.exits(2).says(cause).never_says("hunter2");
    }
}

#[test]
fn inspect_shows_twenty_and_says_that_there_are_more() {
    let lines: Vec<_> = (0..30)
        .map(|n| rejected(&format!("m-{n}"), n, "{}"))
        .collect();
    let (_rig, sandbox) = queue_of(&lines);
    let counts = ["", "--limit 25", "--all"].map(|flags| rows(&sandbox, flags).len());
    assert_eq!(counts, [20, 25, 30]);
    sandbox
        .dlq("inspect orders.dlq")
        .ok()
        .says("--all shows more");
    sandbox
        .dlq("inspect orders.dlq --all")
        .ok()
        .never_says("shows more");
}

#[test]
fn without_a_failure_time_the_time_of_sending_divides_the_queue() {
    let sent = |id: &str, minute: u64| {
        let millis = ((super::START + minute * 60) * 1000).to_string();
        json!({"broker": "sqs", "properties": {"MessageId": id, "SentTimestamp": millis}, "body": "x"})
    };
    let (_rig, sandbox) = queue_of(&[sent("a", 0), sent("b", 30)]);
    assert_eq!(ids(&sandbox, "--until 2026-03-04T05:10:00Z"), "a");
    assert_eq!(ids(&sandbox, "--since 2026-03-04T05:10:00Z"), "b");
    sandbox
        .dlq("group orders.dlq --until 2026-03-04T05:10:00Z")
        .ok()
        .says("time of sending for messages with no failure time: 2");
}

#[test]
fn a_time_in_a_file_is_read_however_it_is_spelt() {
    let times = [
        json!(1_772_600_400_u64),
        json!(1_772_600_400.25),
        json!("1772600400000"),
        json!(1_772_600_400_000_000_u64),
        json!(1_772_600_400_000_000_000_u64),
        json!("2026-03-04T06:00:00+01:00"),
    ];
    let line = |time: &serde_json::Value| {
        let headers = json!({"kafka_dlt-original-topic": "orders"});
        json!({"broker": "kafka", "properties": {"timestamp": time}, "headers": headers, "body": "x"})
    };
    let (_rig, sandbox) = queue_of(&times.each_ref().map(line));
    let failed = super::column(&super::rows(&sandbox, ""), "failed_at");
    assert_eq!(failed, json!(vec!["2026-03-04T05:00:00Z"; times.len()]));
}
