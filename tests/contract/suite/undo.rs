//! Restore and quarantine.

use serde_json::Value;

use super::CAUSES;
use crate::operator::{BULK, Operator, count, ids_of, quarantine_of, take_pending, text};
use crate::support::rigs::rabbitmq::RabbitRig;
use crate::support::{Consumer, Rig, Seen, letters, sorted_ids, wait_until};

on_every_rig!(
    a_discard_is_undone_exactly_and_only_once,
    a_replay_can_be_undone,
    quarantine_keeps_the_cause_and_the_source,
    a_release_from_quarantine_stops_at_a_broken_consumer,
    a_release_from_quarantine_resolves_at_a_healthy_consumer,
);

/// What `inspect` makes of each message's failure.
fn failures(operator: &Operator, queue: &str) -> Vec<[Value; 5]> {
    let mut lines = operator
        .run(&format!("inspect {queue} --all --format jsonl"))
        .ok()
        .jsonl();
    lines.sort_by_key(|line| text(&line["id"]));
    let members = ["id", "source", "reason", "error", "group"];
    lines
        .iter()
        .map(|line| members.map(|name| line[name].clone()))
        .collect()
}

fn assert_same(copies: &[Seen], originals: &[Seen]) {
    for copy in copies {
        let original = originals.iter().find(|one| one.id() == copy.id()).unwrap();
        assert_eq!((&copy.body, &copy.key), (&original.body, &original.key));
        assert_eq!(copy.app_headers(), original.app_headers());
    }
}

fn a_discard_is_undone_exactly_and_only_once(rig: &dyn Rig) {
    let sent = letters("order", 6, CAUSES);
    let originals = rig.dead_letter(&sent);
    let operator = Operator::on(rig);
    let before = failures(&operator, rig.dlq());
    let discard = operator.json("discard DLQ --reason TIMEOUT --why mistake --yes", 0);
    assert_eq!(operator.inspect("--all").len(), 4);

    for _ in 0..2 {
        operator
            .run(&format!("restore {} --yes", text(&discard["operation_id"])))
            .ok();
        assert_eq!(failures(&operator, rig.dlq()), before);
    }
    let restored = rig.drain(rig.dlq());
    assert_same(&restored, &originals);
    let mut ids = sorted_ids(&restored);
    ids.dedup();
    assert_eq!(ids, ids_of(&sent));
}

fn a_replay_can_be_undone(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 3, CAUSES));
    let operator = Operator::on(rig);
    let before = failures(&operator, rig.dlq());
    let replay = operator.json(&format!("replay DLQ --all {BULK}"), 0);
    operator
        .run(&format!("restore {} --yes", text(&replay["replay_id"])))
        .ok();
    assert_eq!(failures(&operator, rig.dlq()), before);
}

fn quarantine_keeps_the_cause_and_the_source(rig: &dyn Rig) {
    let originals = rig.dead_letter(&letters("order", 3, CAUSES));
    let operator = Operator::on(rig);
    let before = failures(&operator, rig.dlq());
    let result = operator.json(
        "quarantine DLQ --reason TIMEOUT --why 'needs review' --yes",
        0,
    );
    assert_eq!(result["quarantined"], 1);
    let quarantine = quarantine_of(rig);
    assert_eq!(rig.depth(&quarantine), 1);
    assert_eq!(failures(&operator, &quarantine), before[..1]);

    operator
        .run(&format!("replay {quarantine} --all {BULK}"))
        .ok();
    let released = rig.drain(rig.source());
    assert_eq!(sorted_ids(&released), ["order-0"]);
    assert_same(&released, &originals);
    assert_eq!(take_pending(rig), ["order-1", "order-2"]);
}

/// Quarantines some messages, and gives the command that releases them.
fn release_of(count: usize, rig: &dyn Rig, operator: &Operator) -> String {
    rig.dead_letter(&letters("order", count, &["TIMEOUT"]));
    operator.run("quarantine DLQ --all --why review --yes").ok();
    format!("replay {} --all --yes", quarantine_of(rig))
}

/// Its failures land in the dead-letter queue, not in the queue that is being replayed.
fn a_release_from_quarantine_stops_at_a_broken_consumer(rig: &dyn Rig) {
    let operator = Operator::on(rig);
    let release = release_of(30, rig, &operator);
    let consumer = Consumer::broken(rig);
    let result = operator.json(&format!("{release} --watch 60s"), 3);
    assert!(text(&result["stopped"]).contains("grew by"), "{result}");
    assert!(
        count(&result["sent"]) <= 5 && result["resolved"] == 0,
        "{result}"
    );

    consumer.wait_for(count(&result["sent"]));
    let report = format!("report {}", text(&result["replay_id"]));
    wait_until("the report counts every failure", || {
        operator.json(&report, 0)["failed_again"] == result["sent"]
    });
}

fn a_release_from_quarantine_resolves_at_a_healthy_consumer(rig: &dyn Rig) {
    let operator = Operator::on(rig);
    let release = release_of(4, rig, &operator);
    let _consumer = Consumer::healthy(rig);
    let result = operator.json(&format!("{release} --watch 1s"), 0);
    assert_eq!(result["resolved"], 4, "{result}");
}

/// Failures that a reader takes at once never add to the dead-letter queue's depth.
#[test]
fn a_release_resolves_nothing_while_the_dead_letter_queue_has_a_consumer() {
    let rig = RabbitRig::classic();
    let operator = Operator::on(&rig);
    let release = release_of(4, &rig, &operator);
    let (_consumer, logger) = (Consumer::broken(&rig), rig.amqp());
    let _reading = logger.consume(rig.dlq(), 100);
    let result = operator.json(&format!("{release} --watch 1s"), 0);
    assert!(result["sent"] == 4 && result["resolved"] == 0, "{result}");
}
