//! A consumer that did its work before it failed does not do it twice, as the ID is kept.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::operator::{Operator, assert_has};
use crate::support::{Consumer, Rig, Seen, Verdict, letters, wait_until};

on_every_broker!(
    a_write_committed_before_a_crash_is_one_row,
    a_call_accepted_before_a_timeout_is_one_effect
);

/// The idempotency key as docs/consumers.md says to find it.
fn kept_id(message: &Seen) -> String {
    let mark: Value = serde_json::from_str(message.header("dlq").unwrap_or("null")).unwrap();
    let original = mark["original-id"].as_str().map(String::from);
    original
        .or_else(|| message.message_id.clone())
        .unwrap_or_else(|| message.id())
}

/// Five messages each have their effect and then fail; the replay runs the effect again.
fn fail_after_the_effect_then_replay(
    rig: &dyn Rig,
    mut effect: impl FnMut(String) + Send + 'static,
) {
    let mut verdicts = std::iter::repeat_n(Verdict::Fail, 5);
    let consumer = Consumer::start(rig, move |message| {
        effect(kept_id(message));
        verdicts.next().unwrap_or(Verdict::Accept)
    });
    rig.publish(rig.source(), &letters("order", 5, &["TIMEOUT"]));
    wait_until("all have died", || rig.depth(rig.dlq()) == 5);
    let result = Operator::on(rig).json("replay DLQ --all --watch 1s --yes", 0);
    assert_has(&result, json!({"sent": 5, "failed_again": 0}));
    consumer.wait_for(10);
}

fn sql(database: &Path, statement: &str) -> String {
    let output = Command::new("sqlite3")
        .arg(database)
        .arg(statement)
        .output()
        .expect("sqlite3 is installed");
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn a_write_committed_before_a_crash_is_one_row(rig: &dyn Rig) {
    let dir = tempfile::tempdir().unwrap();
    let database = dir.path().join("billing.db");
    sql(
        &database,
        "CREATE TABLE invoices (message_id TEXT PRIMARY KEY)",
    );
    let consumers = database.clone();
    fail_after_the_effect_then_replay(rig, move |id| {
        sql(
            &consumers,
            &format!("INSERT INTO invoices VALUES ('{id}') ON CONFLICT DO NOTHING"),
        );
    });
    assert_eq!(sql(&database, "SELECT count(*) FROM invoices"), "5");
}

fn a_call_accepted_before_a_timeout_is_one_effect(rig: &dyn Rig) {
    let (call, gateway) = std::sync::mpsc::channel();
    fail_after_the_effect_then_replay(rig, move |key| call.send(key).unwrap());
    let calls: Vec<String> = gateway.iter().collect();
    let charges: std::collections::HashSet<_> = calls.iter().collect();
    assert_eq!((calls.len(), charges.len()), (10, 5));
}
