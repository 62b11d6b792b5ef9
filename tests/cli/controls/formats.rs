//! Files as version 1 wrote them. Never regenerate them: every later release must open these.

use std::path::{Path, PathBuf};

use dlq::config::Config;
use dlq::journal::State;
use dlq::journal::audit::Witness;
use dlq::journal::keys::Keys;
use dlq::journal::run::Run;
use dlq::replay::plan_file::PlanFile;
use dlq::replay::signed::{Approvers, ListedKey};

use crate::support::Sandbox;

const REPLAY: &str = "1mbdgksp9-2n7nz";
const DISCARD: &str = "1mbdgksxp-2m1t6";
const HEAD: &str = "19f899eb6159806638d6caa83550ff8177956fe055b418574f94c6f34c08d344";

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

#[test]
fn the_audit_file_verifies_and_goes_on() {
    let sandbox = with_old_state().0.config("[roles]\nmetadata = [\"*\"]");
    sandbox.dlq("prune").exits(6);
    let found = sandbox
        .dlq(&format!("audit verify --head {HEAD} --format json"))
        .ok()
        .json();
    assert_eq!([&found["head_line"], &found["lines"]], [9, 10]);
}

#[test]
fn the_run_journal_tells_its_story() {
    let (sandbox, state) = with_old_state();
    let report = sandbox
        .dlq(&format!("report {DISCARD} --format json"))
        .ok()
        .json();
    assert_eq!([&report["selected"], &report["discarded"]], [1, 1]);
    assert_eq!(report["why"], "obsolete");
    sandbox
        .dlq("audit --id m-1")
        .ok()
        .says("unverified; edited .currency; target orders");
    let request = state
        .unseal(&Run::open(&state, REPLAY).unwrap().record.sealed_request)
        .unwrap();
    assert!(String::from_utf8(request).unwrap().contains(".currency="));
}

#[test]
fn the_archive_holds_the_originals_that_the_journal_names() {
    let (_sandbox, state) = with_old_state();
    let run = Run::open(&state, REPLAY).unwrap();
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
