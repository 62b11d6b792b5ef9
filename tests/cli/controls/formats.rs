//! Files as version 1 wrote them. Every later release must open these, so `scripts/make-samples`
//! is only for a version that has not been released.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use dlq::config::Config;
use dlq::journal::State;
use dlq::journal::audit::Witness;
use dlq::journal::keys::Keys;
use dlq::journal::run::Run;
use dlq::replay::plan_file::PlanFile;
use dlq::replay::signed::{Approvers, ListedKey};
use serde_json::json;

use crate::support::Sandbox;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/v1")
        .join(name)
}

fn with_old_state() -> (Sandbox, State) {
    let sandbox = Sandbox::new();
    let copied = sandbox
        .program("cp")
        .arg("-R")
        .arg(fixture("state"))
        .arg(".")
        .status();
    assert!(copied.unwrap().success());
    let keys = Keys::reading(vec![fixture("test-only-key.txt")]);
    let state = State::open(&sandbox.state_dir(), Witness::default(), keys.into()).unwrap();
    (sandbox, state)
}

/// A member of the last audit event with this action.
fn audited(sandbox: &Sandbox, action: &str, member: &str) -> String {
    let events = sandbox.audit();
    let event = events.iter().rfind(|event| event["action"] == action);
    event.unwrap()[member].as_str().unwrap().into()
}

#[test]
fn the_audit_file_verifies_and_goes_on() {
    let sandbox = with_old_state().0.config("[roles]\nmetadata = [\"*\"]");
    let head = audited(&sandbox, "discard.end", "hash");
    sandbox.dlq("prune").exits(6);
    let found = sandbox
        .dlq(&format!("audit verify --head {head} --format json"))
        .ok()
        .json();
    assert_eq!([&found["head_line"], &found["lines"]], [9, 10]);
}

#[test]
fn the_run_journal_tells_its_story() {
    let (sandbox, state) = with_old_state();
    let [replay, discard] =
        ["replay.end", "discard.end"].map(|action| audited(&sandbox, action, "operation"));
    let report = sandbox
        .dlq(&format!("report {discard} --format json"))
        .ok()
        .json();
    assert_eq!([&report["selected"], &report["discarded"]], [1, 1]);
    assert_eq!(report["why"], "obsolete");
    sandbox
        .dlq("audit --id m-1")
        .ok()
        .says("unverified; edited .currency; target orders");
    let request = state
        .unseal(&Run::open(&state, &replay).unwrap().record.sealed_request)
        .unwrap();
    assert!(String::from_utf8(request).unwrap().contains(".currency="));
}

#[test]
fn the_archive_holds_the_originals_that_the_journal_names() {
    let (sandbox, state) = with_old_state();
    let run = Run::open(&state, &audited(&sandbox, "replay.end", "operation")).unwrap();
    let messages: Vec<_> = run
        .operation
        .archived()
        .unwrap()
        .flat_map(Result::unwrap)
        .collect();
    assert_eq!(messages[1].body_bytes(), br#"{"n":1,"currency":"eur"}"#);
    let mut hashes = Vec::new();
    run.each_entry(|_, entry, _| hashes.push(entry.hash))
        .unwrap();
    assert_eq!(
        hashes,
        messages
            .iter()
            .map(dlq::message::Message::hash)
            .collect::<Vec<_>>()
    );
}

#[test]
fn the_config_still_approves_the_plan() {
    let config = Config::load(&fixture("config.toml")).unwrap();
    let policy = config.settings("orders.dlq").unwrap().policy.queue;
    assert_eq!((policy.max_rate, policy.approve_edit), (Some(100), true));

    let file = PlanFile::parse(&fixture("plan.json")).unwrap();
    let listed = config.approver_keys().map(|(name, key)| ListedKey {
        name,
        key,
        may_approve: true,
    });
    let signer = Approvers(listed.collect()).judge(
        &file.signatures[0],
        &file.signed_bytes(),
        &file.plan.author,
        None,
    );
    assert_eq!(signer.unwrap().name, "approver");
}

#[test]
fn marks_a_log_of_removals_and_the_note_of_a_partial_export_are_read() {
    let sandbox = Sandbox::new();
    let sample = |name| std::fs::read_to_string(fixture("leftovers").join(name)).unwrap();
    sandbox.write("dead.incomplete.json", sample("dead.incomplete.json"));
    let queue = sandbox.write("dead.jsonl", sample("dead.jsonl"));
    // The log applies only to the very file that it was written for.
    let inode = format!("\"inode\":{}", std::fs::metadata(queue).unwrap().ino());
    sandbox.write(
        ".dead.removed",
        sample(".dead.removed").replace("\"inode\":0", &inode),
    );

    let look = sandbox.dlq("--broker file:. inspect dead --format jsonl");
    let letters = look.exits(4).says("7").jsonl();
    let members = ["id", "source", "reason", "replays"];
    let read = letters
        .iter()
        .map(|letter| members.map(|name| &letter[name]));
    assert_eq!(
        json!(Vec::from_iter(read)),
        json!([
            ["m-0", "orders", "rejected", 2],
            ["m-1", "orders", "rejected", 2]
        ])
    );
}
