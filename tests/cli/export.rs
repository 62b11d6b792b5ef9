//! `dlq export`, and reading what it writes.

use std::fs;

use serde_json::{Value, json};

use crate::support::Sandbox;

const CASES: &str = include_str!("../fixtures/dialect-cases.jsonl");
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v1");

fn with_cases() -> Sandbox {
    let sandbox = Sandbox::new().env("DLQ_BROKER", "file:live");
    sandbox.write("live/dead.jsonl", CASES);
    sandbox
}

fn listed(sandbox: &Sandbox, folder: &str, flags: &str) -> Vec<Value> {
    let line = format!("--broker file:{folder} inspect dead --all --format jsonl {flags}");
    sandbox.dlq(&line).ok().jsonl()
}

#[test]
fn an_export_reads_as_its_queue_did_and_only_envelopes_show_without_the_key() {
    let sandbox = with_cases();
    let report = sandbox
        .dlq("export dead --to sealed --format json")
        .ok()
        .json();
    assert_eq!(
        (&report["exported"], &report["encrypted"]),
        (&json!(44), &json!(true))
    );
    sandbox
        .dlq("export dead --to clear --reveal")
        .ok()
        .says("in clear");
    let text = |file| fs::read_to_string(sandbox.path().join(file)).unwrap();
    assert_eq!(text("live/dead.jsonl"), CASES);
    assert!(
        !text("sealed/dead.jsonl").contains("P-90412")
            && text("clear/dead.jsonl").contains("P-90412")
    );
    assert!(
        sandbox
            .audit()
            .iter()
            .any(|event| event["action"] == "export.reveal")
    );

    let (revealed, redacted) = (
        listed(&sandbox, "live", "--reveal"),
        listed(&sandbox, "live", ""),
    );
    assert_eq!(listed(&sandbox, "sealed", "--reveal"), revealed);
    assert_eq!(listed(&sandbox, "clear", "--reveal"), revealed);

    let stranger = sandbox.env("DLQ_ARCHIVE_KEY", "another-key.txt");
    let sealed = listed(&stranger, "sealed", "");
    assert_eq!(sealed.len(), 44);
    for (sealed, open) in sealed.iter().zip(&redacted) {
        for member in [
            "id",
            "group",
            "class",
            "source",
            "reason",
            "failed_at",
            "size",
            "position",
        ] {
            assert_eq!(sealed[member], open[member], "{member}");
        }
        assert_eq!(sealed["body"], "<encrypted>");
    }
    for command in [
        "inspect dead --grep x",
        "export dead --to again",
        "discard dead --all --why x --yes",
    ] {
        let output = stranger
            .dlq(&format!("--broker file:sealed {command}"))
            .says("encrypted");
        assert_ne!(output.code, 0, "{output}");
    }
    assert_eq!(listed(&stranger, "sealed", "").len(), 44);
}

#[test]
fn an_export_never_overwrites_a_file() {
    let sandbox = with_cases();
    sandbox
        .dlq("export dead --to live")
        .exits(1)
        .says("exists already");
    assert_eq!(listed(&sandbox, "live", "").len(), 44);
}

#[test]
fn a_source_that_only_the_broker_knew_is_kept() {
    let sandbox = with_cases();
    sandbox.write(
        "live/dead.jsonl",
        r#"{"version":1,"sources":["orders"],"body":"x"}"#,
    );
    sandbox.dlq("export dead --to copy").ok();
    assert_eq!(listed(&sandbox, "copy", "")[0]["source"], "orders");
}

#[test]
fn an_export_of_version_1_still_opens() {
    let sandbox = Sandbox::new().flag("--identity", format!("{FIXTURES}/test-only-key.txt"));
    let letters = listed(&sandbox, &format!("{FIXTURES}/export"), "--reveal");
    assert_eq!(letters[0]["reason"], "IllegalArgumentException");
    assert_eq!(letters[0]["body"], json!({"sku": 1187, "quantity": -2}));
}

#[test]
fn an_interrupted_export_leaves_no_draft() {
    let sandbox = Sandbox::new().env("DLQ_BROKER", "file:live");
    sandbox.write("live/dead.jsonl", "{\"body\":\"1\"}\n".repeat(100_000));
    let slow = "--where 'last(range(20000)) > 0'";
    let mut running = sandbox.start(&format!("export dead --to out --reveal {slow}"));
    let files = || fs::read_dir(sandbox.path().join("out")).map_or(0, Iterator::count);
    running.wait_until("the draft is there", || files() == 1);
    running.signal(libc::SIGINT);
    running.wait().exits(130);
    assert_eq!(files(), 0);
}
