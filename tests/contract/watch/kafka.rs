use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{broken, entry};
use crate::support::rigs::kafka::{Kafka, KafkaRig, Record};
use crate::support::{Brokers, Rig, Sandbox, letters, unique, wait_until};

#[test]
fn doctor_finds_each_fault_and_none_in_a_sound_pair() {
    let kafka = Kafka::open(Brokers::shared().get("KAFKA"));
    let (bad, good) = (unique("bad"), unique("good"));
    let (bad_dlt, good_dlt) = (format!("{bad}.DLT"), format!("{good}-dlt"));
    kafka.create(&bad, 1, &[]);
    kafka.create(
        &bad_dlt,
        1,
        &[
            ("cleanup.policy", "compact,delete"),
            ("retention.bytes", "1000000"),
        ],
    );
    kafka.create(&good, 1, &[]);
    kafka.create(&good_dlt, 1, &[("retention.ms", "2592000000")]);
    let sandbox = Sandbox::new().env("DLQ_BROKER", format!("kafka://{}", kafka.servers));
    let audit = sandbox
        .config("[queues.'good-*']\nowner = 'payments'\n")
        .dlq("doctor --format json")
        .json();
    kafka.delete(&[&bad, &bad_dlt, &good, &good_dlt]);
    assert_eq!(
        broken(&audit, &bad_dlt),
        ["compacted", "length-limit", "short-retention", "no-owner"]
    );
    for sound in [&bad, &good, &good_dlt, "dlq-ledger"] {
        assert_eq!(broken(&audit, sound), [""; 0], "{sound}");
    }
}

#[test]
fn depth_and_age_leave_out_handled_records_and_inflow_does_not() {
    let rig = KafkaRig::new();
    let (sandbox, dlq) = (Sandbox::on(&rig), rig.dlq());
    sandbox.dlq(&format!("check {dlq}")).ok();
    let long_ago = Timestamp::now() - SignedDuration::from_mins(160 * 60 + 10);
    rig.kafka.send([Record::to(dlq)
        .key(b"old")
        .payload(b"{}")
        .partition(0)
        .timestamp(long_ago.as_millisecond())]);
    // A first record that does not come within seconds, as on a busy machine, leaves the age unknown.
    let mut listed = json!(null);
    wait_until("the age is known", || {
        listed = entry(&sandbox.dlq("list --format json"), dlq);
        !listed["oldest_age_seconds"].is_null()
    });
    assert_eq!(
        (&listed["depth"], &listed["sources"]),
        (&json!(1), &json!([rig.source()]))
    );
    assert!(
        listed["oldest_age_seconds"].as_u64() >= Some(160 * 3600),
        "{listed}"
    );
    let checked = |flags: &str, code: i32| {
        let mut output = None;
        wait_until(&format!("check {flags} exits {code}"), || {
            output
                .insert(sandbox.dlq(&format!("check {dlq} {flags}")))
                .code
                == code
        });
        output.unwrap()
    };
    checked("", 2).says("retention deletes a message in 7h");

    rig.dead_letter(&letters("a", 29, &["TIMEOUT"]));
    sandbox
        .dlq(&format!("discard {dlq} --key old --why test --yes"))
        .ok();
    checked("--critical-age 1h", 0).says("depth 29");
    sandbox
        .dlq(&format!("discard {dlq} --all --why test --yes"))
        .ok();
    sandbox
        .dlq(&format!("check {dlq} --critical-inflow 1"))
        .exits(2)
        .says("depth 0");
}

#[test]
fn a_ledger_is_no_dead_letter_topic_even_where_it_is_not_named() {
    let rig = KafkaRig::new();
    let (made, prepared) = (unique("dlq-marks"), unique("dlq-ledger"));
    rig.kafka
        .create(&prepared, 1, &[("cleanup.policy", "compact")]);
    rig.dead_letter(&letters("a", 1, &["TIMEOUT"]));
    let broker = format!("kafka://{}", rig.kafka.servers);
    let (sandbox, dlq) = (Sandbox::new().env("DLQ_BROKER", broker), rig.dlq());
    sandbox
        .dlq(&format!(
            "discard {dlq} --all --why test --yes --ledger {made}"
        ))
        .ok();
    let listed = sandbox.dlq("list --format json");
    rig.kafka.delete(&[&made, &prepared]);
    assert_eq!(entry(&listed, dlq)["queue"], dlq);
    listed.never_says(&made).never_says(&prepared);
}

#[test]
fn a_topic_that_may_not_be_described_is_unknown() {
    let rig = KafkaRig::new();
    let limited = Sandbox::new()
        .env(
            "DLQ_BROKER",
            format!("kafka://limited@{}", Brokers::shared().get("KAFKA_SASL")),
        )
        .env("DLQ_PASSWORD", crate::support::PASSWORD)
        .flag("--sasl-mechanism", "PLAIN");
    let checked = limited
        .dlq(&format!("check {} --format json", rig.dlq()))
        .exits(3);
    assert_eq!(entry(&checked, rig.dlq())["status"], "unknown");
    assert!(entry(&checked, rig.dlq())["depth"].is_null());
    limited.dlq("list").exits(4).says("may be incomplete");
}
