//! One operator at a time, and the ways in which a run ends early.

use serde_json::{Value, json};

use super::CAUSES;
use crate::operator::{Operator, assert_has, count, ids_of, take_pending, text};
use crate::support::{Rig, Running, letters, sorted_ids};

on_every_rig!(
    a_second_operator_is_turned_away_but_can_stop_the_run,
    ctrl_c_stops_cleanly,
    sigterm_stops_cleanly,
    a_killed_run_resumes_within_one_window,
);

/// Each is a FIFO group of its own, and ElasticMQ slows with the square of their number.
const DEPTH: usize = 120;

/// A replay that has begun, and would take two minutes.
fn slow_replay(rig: &dyn Rig, operator: &Operator) -> Running {
    rig.dead_letter(&letters("order", DEPTH, CAUSES));
    let mut replay =
        operator.start("replay DLQ --all --no-guard --rate 1 --batch 2 --yes --format json");
    replay.wait_until("some are sent", || rig.depth(rig.source()) >= 2);
    replay
}

/// Resumes the run and returns how many messages the target got twice.
fn finish(rig: &dyn Rig, operator: &Operator, replay_id: &str) -> usize {
    let resume = format!("replay --resume {replay_id} --rate max --batch 100 --yes --format json");
    let result = operator.run_when_free(rig, &resume).ok().json();
    assert_has(
        &result,
        json!({"replay_id": replay_id, "left": 0, "stopped": null}),
    );
    let mut arrived = sorted_ids(&rig.drain(rig.source()));
    let copies = arrived.len();
    arrived.dedup();
    assert_eq!(arrived, ids_of(&letters("order", DEPTH, CAUSES)));
    assert_eq!(take_pending(rig), [""; 0]);
    copies - DEPTH
}

fn stopped_exactly(rig: &dyn Rig, operator: &Operator, result: &Value) {
    assert!(!result["stopped"].is_null(), "{result}");
    assert_eq!(count(&result["sent"]), rig.depth(rig.source()));
    assert_eq!(rig.hidden(rig.dlq()), 0);
    assert_eq!(finish(rig, operator, &text(&result["replay_id"])), 0);
}

fn a_second_operator_is_turned_away_but_can_stop_the_run(rig: &dyn Rig) {
    let (first, second) = (Operator::on(rig), Operator::on(rig));
    let replay = slow_replay(rig, &first);
    let (id, actor) = (
        &first.operations("replay")[0],
        text(&first.audited("replay")[0]["actor"]),
    );

    for line in [
        "replay DLQ --all --no-guard --yes",
        "discard DLQ --all --why stale --yes",
    ] {
        second.run(line).exits(5).says(&actor).says("replay");
    }
    second.run("status DLQ").ok().says(id);
    let look = second.run("group DLQ --format json");
    match look.code {
        0 => assert!(
            count(&look.json()["total"]) + rig.depth(rig.source()) >= DEPTH,
            "{look}"
        ),
        code => assert!(matches!(code, 4 | 5), "{look}"),
    }

    second.run("stop DLQ").ok();
    stopped_exactly(rig, &first, &replay.wait().exits(3).says("--resume").json());
}

fn a_signal_stops_cleanly(rig: &dyn Rig, signal: i32) {
    let operator = Operator::on(rig);
    let mut replay = slow_replay(rig, &operator);
    replay.signal(signal);
    stopped_exactly(rig, &operator, &replay.wait().exits(130).json());
}

fn ctrl_c_stops_cleanly(rig: &dyn Rig) {
    a_signal_stops_cleanly(rig, libc::SIGINT);
}

fn sigterm_stops_cleanly(rig: &dyn Rig) {
    a_signal_stops_cleanly(rig, libc::SIGTERM);
}

fn a_killed_run_resumes_within_one_window(rig: &dyn Rig) {
    let operator = Operator::on(rig);
    let mut replay = slow_replay(rig, &operator);
    replay.signal(libc::SIGKILL);
    replay.wait().exits(-libc::SIGKILL);
    assert!(finish(rig, &operator, &operator.operations("replay")[0]) <= 2);
}
