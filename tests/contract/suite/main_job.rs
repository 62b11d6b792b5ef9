//! A whole incident, as a new user would work it from the README.

use std::time::{Duration, Instant};

use serde_json::json;

use super::CAUSES;
use crate::operator::{Operator, assert_has, ids_of, take_pending, text};
use crate::support::{Consumer, Rig, letters, sorted_ids};

on_every_rig!(one_cause_is_replayed_one_discarded_and_one_kept);

fn one_cause_is_replayed_one_discarded_and_one_kept(rig: &dyn Rig) {
    // Each is a group of its own, and an ElasticMQ receive takes time in the square of those.
    let total = if rig.dlq().ends_with(".fifo") {
        150
    } else {
        2000
    };
    let sent = letters("order", total, CAUSES);
    let of_cause = |n| ids_of(sent.iter().skip(n).step_by(CAUSES.len()));
    let replayed = of_cause(0).len();
    rig.dead_letter(&sent);
    let consumer = Consumer::healthy(rig);
    let operator = Operator::on(rig);

    let groups = operator.json("group DLQ", 0);
    assert_has(&groups, json!({"total": total, "complete": true}));
    let groups = groups["groups"].as_array().unwrap();
    assert_eq!(groups.len(), 3);
    let group = |reason| {
        text(
            &groups
                .iter()
                .find(|group| group["reason"] == reason)
                .unwrap()["group"],
        )
    };

    let timeouts = format!("DLQ --group {} --rate 200 --watch 1s", group("TIMEOUT"));
    assert_has(
        &operator.json(&format!("dry-run {timeouts}"), 0),
        json!({"selected": replayed}),
    );
    assert_eq!(consumer.count(), 0);

    let began = Instant::now();
    let replay = operator.json(
        &format!("replay {timeouts} --why 'gateway is back' --yes"),
        0,
    );
    assert_has(
        &replay,
        json!({"selected": replayed, "sent": replayed, "resolved": replayed, "failed_again": 0, "left": 0}),
    );
    assert_eq!(sorted_ids(&consumer.accepted()), of_cause(0));
    for (n, handled) in (0..).zip(consumer.handled()) {
        assert!(
            handled.at - began >= Duration::from_secs(n) / 200,
            "message {n} came early"
        );
    }

    let duplicates = format!(
        "discard DLQ --group {} --why 'already billed' --yes",
        group("DUPLICATE_ORDER")
    );
    assert_has(
        &operator.json(&duplicates, 0),
        json!({"discarded": total / 3, "left": 0}),
    );
    assert_eq!(take_pending(rig), of_cause(1));

    for command in ["group", "dry-run", "replay", "discard"] {
        assert!(
            !operator.audited(command).is_empty(),
            "{command} is not on the record"
        );
    }
    operator
        .run("audit --format json")
        .ok()
        .says("gateway is back")
        .says("already billed");
    operator.run("audit verify").ok();
}
