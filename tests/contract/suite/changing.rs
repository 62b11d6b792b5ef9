use serde_json::json;

use super::CAUSES;
use crate::operator::{BULK, Operator, assert_has, ids_of, take_pending, text};
use crate::support::rigs::Kind;
use crate::support::{Consumer, Rig, ids, letters, sorted_ids, wait_until};

on_every_rig!(
    a_replay_is_the_same_message,
    a_key_keeps_its_order,
    reaching_the_limit_is_success,
    a_replay_never_loops_on_its_own_returns,
    a_discard_is_on_the_record,
    later_arrivals_are_left_alone,
);

fn a_replay_is_the_same_message(rig: &dyn Rig) {
    let originals = rig.dead_letter(&letters("order", 6, CAUSES));
    let result = Operator::on(rig).json(&format!("replay DLQ --reason TIMEOUT {BULK}"), 0);
    assert_has(
        &result,
        json!({"selected": 2, "sent": 2, "resolved": 0, "unverified": 2, "left": 0, "stopped": null}),
    );

    let arrived = rig.drain(rig.source());
    assert_eq!(sorted_ids(&arrived), ["order-0", "order-3"]);
    for copy in arrived {
        let original = originals.iter().find(|one| one.id() == copy.id()).unwrap();
        assert_eq!((&copy.body, &copy.key), (&original.body, &original.key));
        assert_eq!(copy.app_headers(), original.app_headers());
        let headers = format!("{:?}", copy.headers);
        assert!(headers.contains(&text(&result["replay_id"])), "{headers}");
        assert!(
            !headers.contains("-death") && !headers.contains("kafka_dlt"),
            "{headers}"
        );
        if rig.kind() == Kind::Sqs {
            assert!(
                headers.contains(original.message_id.as_ref().unwrap()),
                "{headers}"
            );
        } else {
            assert_eq!(copy.message_id, original.message_id);
        }
    }
    assert_eq!(
        take_pending(rig),
        ["order-1", "order-2", "order-4", "order-5"]
    );
}

fn a_key_keeps_its_order(rig: &dyn Rig) {
    let sent = letters("order", 40, &["EVEN", "ODD"])
        .into_iter()
        .enumerate();
    let sent: Vec<_> = sent
        .map(|(n, letter)| letter.with_key(format!("customer-{}", n % 2)))
        .collect();
    let died = rig.dead_letter(&sent);
    Operator::on(rig)
        .run(&format!("replay DLQ --all {BULK}"))
        .ok();

    let arrived = rig.drain(rig.source());
    assert_eq!(sorted_ids(&arrived), ids_of(&sent));
    let promises_order = rig.kind() != Kind::Sqs || rig.dlq().ends_with(".fifo");
    for cause in ["EVEN", "ODD"].into_iter().filter(|_| promises_order) {
        let [before, after] = [&died, &arrived].map(|messages| {
            ids(&messages
                .iter()
                .filter(|one| one.cause() == cause)
                .cloned()
                .collect::<Vec<_>>())
        });
        assert_eq!(after, before);
    }
}

fn reaching_the_limit_is_success(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 12, CAUSES));
    let result = Operator::on(rig).json(&format!("replay DLQ --all --limit 5 {BULK}"), 0);
    assert_has(&result, json!({"selected": 5, "sent": 5, "left": 0}));
    assert_eq!(
        (rig.drain(rig.source()).len(), take_pending(rig).len()),
        (5, 7)
    );
}

fn a_replay_never_loops_on_its_own_returns(rig: &dyn Rig) {
    let sent = letters("order", 30, CAUSES);
    rig.dead_letter(&sent);
    let consumer = Consumer::broken(rig);
    let result = Operator::on(rig).json("replay DLQ --all --no-guard --rate 30 --yes", 0);
    assert_has(&result, json!({"selected": 30, "sent": 30}));

    let depth = if rig.kind() == Kind::Kafka { 60 } else { 30 };
    wait_until("all have died again", || rig.depth(rig.dlq()) == depth);
    assert_eq!(consumer.count(), 30);
    assert_eq!(take_pending(rig), ids_of(&sent));
}

fn a_discard_is_on_the_record(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 6, CAUSES));
    let operator = Operator::on(rig);
    let result = operator.json(
        "discard DLQ --reason DUPLICATE_ORDER --why 'already billed' --yes",
        0,
    );
    assert_has(&result, json!({"selected": 2, "discarded": 2, "left": 0}));
    assert_eq!(
        take_pending(rig),
        ["order-0", "order-1", "order-3", "order-4"]
    );
    assert_eq!(rig.depth(rig.source()), 0);

    let events = operator.audited("discard");
    assert!(
        events
            .iter()
            .all(|event| event["queue"] == rig.dlq() && event["actor"].is_string())
    );
    let record = json!(events).to_string();
    assert!(record.contains("already billed") && record.contains(&text(&result["operation_id"])));
    operator.run("audit verify").ok();
}

fn later_arrivals_are_left_alone(rig: &dyn Rig) {
    let (old, new) = (letters("old", 40, CAUSES), letters("new", 5, CAUSES));
    rig.dead_letter(&old);
    let operator = Operator::on(rig);
    let mut replay = operator.start("replay DLQ --all --no-guard --rate 20 --yes");
    replay.wait_until("it has begun", || rig.depth(rig.source()) > 0);
    rig.publish(rig.dlq(), &new);
    replay.wait().ok();
    assert_eq!(sorted_ids(&rig.drain(rig.source())), ids_of(&old));
    assert_eq!(take_pending(rig), ids_of(&new));
}
