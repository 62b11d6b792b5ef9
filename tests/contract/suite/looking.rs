use serde_json::json;

use super::CAUSES;
use crate::operator::{Operator, assert_has, ids_of, take_pending, text};
use crate::support::rigs::Kind;
use crate::support::{PLANTED_EMAIL, Rig, Sandbox, ids, letters};

on_every_rig!(
    looking_leaves_every_message_in_order,
    inspect_shows_the_envelope,
    each_selector_picks_its_messages,
    payloads_appear_only_with_reveal,
    an_empty_queue_is_complete_and_empty,
    an_export_groups_like_its_queue,
);

fn looking_leaves_every_message_in_order(rig: &dyn Rig) {
    let sent = letters("order", 25, CAUSES);
    let died = rig.dead_letter(&sent);
    let operator = Operator::on(rig);

    assert_eq!(operator.inspect("").len(), 20);
    assert_eq!(operator.inspect("--all"), ids_of(&sent));
    let groups = operator.json("group DLQ", 0);
    assert_has(&groups, json!({"total": 25, "complete": true}));
    assert_has(
        &groups["groups"][0],
        json!({"reason": "TIMEOUT", "source": rig.source(), "count": 9}),
    );
    let plan = operator.json("dry-run DLQ --reason TIMEOUT --no-guard", 0);
    assert_has(&plan, json!({"selected": 9, "complete": true}));
    assert!(plan["targets"].to_string().contains(rig.source()), "{plan}");

    assert_eq!(rig.depth(rig.source()), 0);
    if matches!(rig.kind(), Kind::File | Kind::Rabbitmq) {
        assert_eq!(ids(&rig.drain(rig.dlq())), ids(&died));
    } else {
        assert_eq!(take_pending(rig), ids_of(&sent));
    }
}

fn inspect_shows_the_envelope(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 2, CAUSES));
    let shown = Operator::on(rig)
        .run("inspect DLQ --id order-1 --format jsonl")
        .ok()
        .jsonl();
    assert_eq!(shown.len(), 1);
    let envelope = json!({
        "id": "order-1",
        "source": rig.source(),
        "reason": "VALIDATION_FAILED",
        "attempts": 3,
        "consumer": "billing",
        "event_type": "OrderPlaced",
        "schema_version": null,
    });
    assert_has(&shown[0], envelope);
    assert!(text(&shown[0]["failed_at"]).ends_with('Z'));
    assert!(
        shown[0]["headers"]
            .as_array()
            .unwrap()
            .iter()
            .any(|pair| pair[0] == "app-text")
    );
}

fn each_selector_picks_its_messages(rig: &dyn Rig) {
    rig.dead_letter(&letters("o", 6, CAUSES));
    let operator = Operator::on(rig);
    let groups = operator.json("group DLQ --reason DUPLICATE_ORDER", 0);
    let by_group = format!("--group {}", text(&groups["groups"][0]["group"]));
    let by_the_rest = format!(
        "--source {} --consumer billing --event-type OrderPlaced --since 1h",
        rig.source()
    );
    for (selection, wanted) in [
        (
            "--reason TIMEOUT --reason VALIDATION_FAILED",
            &["o-0", "o-1", "o-3", "o-4"][..],
        ),
        (&by_group, &["o-2", "o-5"]),
        ("--where '.payload.n > 2' --grep 'o-[14]'", &["o-4"]),
        (&by_the_rest, &["o-0", "o-1", "o-2", "o-3", "o-4", "o-5"]),
        ("--until 1h", &[]),
    ] {
        assert_eq!(operator.inspect(selection), wanted, "{selection}");
    }
}

fn payloads_appear_only_with_reveal(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 2, CAUSES));
    let operator = Operator::on(rig);
    for (line, format) in [
        ("inspect DLQ --id order-0", "table"),
        ("inspect DLQ", "csv"),
        ("group DLQ", "markdown"),
        ("dry-run DLQ --all --no-guard", "json"),
    ] {
        let output = operator.run(&format!("{line} --format {format}")).ok();
        output
            .says("TIMEOUT")
            .never_says(PLANTED_EMAIL)
            .never_says("guest:guest");
    }
    operator
        .run("inspect DLQ --id order-0 --reveal")
        .ok()
        .says(PLANTED_EMAIL);
    assert!(
        operator
            .audited("inspect")
            .last()
            .unwrap()
            .to_string()
            .contains("reveal")
    );

    operator
        .run("discard DLQ --all --why stale --yes")
        .ok()
        .never_says(PLANTED_EMAIL);
    assert_eq!(
        operator.sandbox.state_files_with(PLANTED_EMAIL),
        [""; 0].map(std::path::PathBuf::from)
    );
}

fn an_empty_queue_is_complete_and_empty(rig: &dyn Rig) {
    let operator = Operator::on(rig);
    assert_has(
        &operator.json("group DLQ", 0),
        json!({"total": 0, "complete": true, "groups": []}),
    );
    assert_has(
        &operator.json("replay DLQ --all --yes", 0),
        json!({"selected": 0, "sent": 0}),
    );
}

fn an_export_groups_like_its_queue(rig: &dyn Rig) {
    let sent = letters("order", 6, CAUSES);
    rig.dead_letter(&sent);
    let operator = Operator::on(rig);
    operator.run("export DLQ --to snapshot").ok();

    let snapshot = format!("file:{}/snapshot", operator.sandbox.path().display());
    let colleague = Operator::at(Sandbox::new().env("DLQ_BROKER", snapshot), rig);
    let summary = |operator: &Operator| {
        let groups = operator.json("group DLQ", 0)["groups"].take();
        let groups = groups.as_array().unwrap().iter();
        groups
            .map(|group| json!([group["group"], group["source"], group["count"]]))
            .collect::<Vec<_>>()
    };
    assert_eq!(summary(&colleague), summary(&operator));
    assert_eq!(take_pending(rig), ids_of(&sent));
}
