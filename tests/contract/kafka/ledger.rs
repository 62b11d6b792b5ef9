//! The ledger: what it hides, who may write it, and what becomes of it.

use std::collections::BTreeMap;

use rdkafka::admin::AdminOptions;
use rdkafka::{Message, Offset, TopicPartitionList};
use serde_json::Value;

use super::{Topics, keys, on, shown_keys};
use crate::operator::{BULK, Operator};
use crate::support::rigs::kafka::Record;
use crate::support::{block_on, wait_until};

const FIXTURE: &str = include_str!("../../fixtures/v1/kafka-ledger.jsonl");
const FIXTURE_TIME: i64 = 1_767_225_600_000;
const COMPACT: &[(&str, &str)] = &[("cleanup.policy", "compact")];

fn discard(operator: &Operator<'_>, selection: &str) {
    operator
        .run(&format!("discard DLQ {selection} --why test --yes"))
        .ok();
}

/// The rows that compaction would leave.
fn rows(topics: &Topics) -> Vec<Value> {
    let records = topics.kafka.read(&topics.ledger);
    let latest: BTreeMap<_, _> = records.iter().map(|r| (r.key(), r.payload())).collect();
    let values = latest.into_values().flatten();
    values
        .map(|json| serde_json::from_slice(json).unwrap())
        .collect()
}

fn recreate(topics: &Topics) {
    topics.kafka.delete(&[&topics.dlq]);
    wait_until("the topic is gone", || {
        topics.kafka.partitions(&topics.dlq) == 0
    });
    topics.kafka.create(&topics.dlq, 1, &[]);
}

#[test]
fn only_a_change_creates_the_ledger_and_its_plan_says_so() {
    let topics = Topics::new(1);
    topics.park(&["a", "b"]);
    let operator = topics.operator();

    for look in ["inspect DLQ", "group DLQ", "status DLQ"] {
        operator.run(look).ok();
    }
    operator
        .run("dry-run DLQ --all --no-guard")
        .ok()
        .says("will be created");
    assert_eq!(topics.kafka.partitions(&topics.ledger), 0);

    operator
        .run("discard DLQ --key a --why duplicate --yes")
        .ok()
        .says("was just created");
    assert_eq!(
        (topics.pending(), topics.depth()),
        (vec!["b".to_owned()], 1)
    );
    let rows = rows(&topics);
    assert_eq!(rows.len(), 1, "the claim is gone: {rows:?}");
    assert_eq!(
        (&rows[0]["action"], &rows[0]["why"]),
        (&"discard".into(), &"duplicate".into())
    );
}

#[test]
fn operators_who_start_at_once_send_each_record_once() {
    let topics = Topics::new(1);
    let names: Vec<_> = (0..60).map(|n| format!("k{n}")).collect();
    topics.kafka.send(names.iter().map(|key| topics.dead(key)));

    let operators = [(); 4].map(|()| topics.operator());
    let runs = (operators.each_ref()).map(|one| one.start("replay DLQ --all --no-guard --yes"));
    let codes = runs.map(|run| run.wait().code);

    assert!(
        codes.contains(&0) && codes.iter().all(|code| [0, 5].contains(code)),
        "{codes:?}"
    );
    assert_eq!(keys(&topics.replayed()), names);
    assert_eq!(rows(&topics).len(), 1, "a paced run leaves one row");
}

#[test]
fn a_recreated_topic_starts_without_marks() {
    let topics = Topics::new(1);
    topics.park(&["a", "b", "c"]);
    discard(&topics.operator(), "--all");

    recreate(&topics);
    topics.park(&["x", "y"]);

    assert_eq!(topics.pending(), ["x", "y"]);
    discard(&topics.operator(), "--key y");
    assert_eq!(topics.pending(), ["x"]);
    assert_eq!(rows(&topics).len(), 1, "the old topic's row is trimmed");
}

#[test]
fn marks_of_deleted_records_are_trimmed_and_others_kept() {
    let topics = Topics::new(1);
    topics.park(&["a", "b", "c", "d", "e"]);
    discard(&topics.operator(), "--key a");
    discard(&topics.operator(), "--key b --key c");
    let mut before = TopicPartitionList::new();
    (before.add_partition_offset(&topics.dlq, 0, Offset::Offset(2))).unwrap();
    block_on(
        topics
            .kafka
            .admin()
            .delete_records(&before, &AdminOptions::new()),
    )
    .unwrap();

    discard(&topics.operator(), "--key e");

    assert_eq!(rows(&topics).len(), 2);
    assert_eq!(
        (topics.pending(), topics.depth()),
        (vec!["d".to_owned()], 1)
    );
}

#[test]
fn a_file_ledger_hides_records_from_its_own_machine_only() {
    let topics = Topics::new(1);
    topics.park(&["a", "b"]);
    let local = topics.operator_at(on("KAFKA").flag("--ledger", "file:marks/ledger.jsonl"));

    assert_eq!(shown_keys(&local), ["a", "b"]);
    assert!(!local.sandbox.path().join("marks").exists());
    local
        .run(&format!("replay DLQ --key a {BULK}"))
        .ok()
        .says("other machines");

    assert_eq!(shown_keys(&local), ["b"]);
    assert_eq!(topics.pending(), ["a", "b"]);
    assert_eq!(keys(&topics.replayed()), ["a"]);
}

#[test]
fn a_ledger_that_cannot_be_trusted_is_never_taken_for_empty() {
    let cases = [
        ("order-1", "{}", "did not write"),
        ("marks/TOPIC/1", "{\"version\":1", "damaged"),
        ("marks/TOPIC/1", "{\"version\":2}", "upgrade"),
    ];
    for (key, value, complaint) in cases {
        let topics = Topics::new(1);
        topics.park(&["a"]);
        topics.kafka.create(&topics.ledger, 1, COMPACT);
        let key = key.replace("TOPIC", &topics.dlq);
        let row = Record::to(&topics.ledger).key(key.as_bytes());
        topics.kafka.send([row.payload(value.as_bytes())]);

        topics
            .operator()
            .run("inspect DLQ")
            .exits(1)
            .says(complaint);
        topics.replay_all().exits(1).says(complaint);
        assert_eq!(topics.kafka.ends(&topics.source), [0]);
    }
}

#[test]
fn a_ledger_with_retention_is_refused() {
    let topics = Topics::new(1);
    topics.park(&["a"]);
    topics
        .kafka
        .create(&topics.ledger, 1, &[("cleanup.policy", "compact,delete")]);

    topics.replay_all().exits(6).says("cleanup.policy");

    assert_eq!(topics.kafka.ends(&topics.ledger), [0]);
}

/// The fixture marks offsets 0, 1 and 3 of a topic with no ID, and has seen `d` at offset 3.
fn fixture_topic(names: &[&str]) -> (Topics, String) {
    let topics = Topics::with(1, &[], &[("retention.ms", "-1")]);
    topics.kafka.send(names.iter().map(|key| {
        let record = Record::to(&topics.dlq).key(key.as_bytes());
        record.timestamp(FIXTURE_TIME)
    }));
    let ledger = FIXTURE.replace("orders-dlt", &topics.dlq);
    (topics, ledger)
}

fn with_file<'a>(topics: &'a Topics, ledger: &str) -> Operator<'a> {
    let sandbox = on("KAFKA");
    let path = sandbox.write("ledger.jsonl", ledger);
    topics.operator_at(sandbox.flag("--ledger", format!("file:{path}")))
}

#[test]
fn a_version_1_ledger_opens_as_a_file_and_as_a_topic() {
    let (topics, ledger) = fixture_topic(&["a", "b", "c", "d", "e"]);
    topics.kafka.create(&topics.ledger, 1, COMPACT);
    for line in ledger.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let value = row["value"].is_object().then(|| row["value"].to_string());
        topics.kafka.send([Record {
            key: row["key"].as_str().map(str::as_bytes),
            payload: value.as_deref().map(str::as_bytes),
            ..Record::to(&topics.ledger).timestamp(FIXTURE_TIME)
        }]);
    }

    for operator in [with_file(&topics, &ledger), topics.operator()] {
        assert_eq!(shown_keys(&operator), ["c", "e"]);
        // Its claim has lapsed.
        discard(&operator, "--key e");
        assert_eq!(shown_keys(&operator), ["c"]);
    }
}

#[test]
fn without_topic_ids_a_recreated_topic_is_noticed_by_its_records() {
    for names in [&["a", "b", "c", "other", "e"][..], &["a", "b"]] {
        let (topics, ledger) = fixture_topic(names);
        with_file(&topics, &ledger)
            .run("inspect DLQ")
            .exits(1)
            .says("recreated");
    }
}
