//! Any message survives an export, the archive and a restore unchanged, through the binary.

use dlq::message::{Message, line};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{Sandbox, arbitrary};

fn lines(messages: &[Message]) -> Vec<u8> {
    let mut text = Vec::new();
    for message in messages {
        line::write(message, &mut text);
    }
    text
}

/// What the queue `dead` of a folder holds, by way of an export in clear.
fn contents(sandbox: &Sandbox, folder: &str) -> Vec<Message> {
    let copy = tempfile::tempdir().unwrap();
    let to = copy.path().display();
    let export = format!("--broker file:{folder} export dead --reveal --to {to}");
    sandbox.dlq(&export).ok();
    let text = std::fs::read_to_string(copy.path().join("dead.jsonl")).unwrap();
    let read = |text: &str| line::read(text.as_bytes()).unwrap();
    text.lines().map(read).collect()
}

#[test]
fn any_message_survives_export_discard_and_restore() {
    let config = Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    };
    let check = |mut messages: Vec<Message>| {
        messages.push(messages[0].clone());
        let sandbox = Sandbox::new();
        sandbox.write("live/dead.jsonl", lines(&messages));
        let on_live = |command: &str| sandbox.dlq(&format!("--broker file:live {command}")).ok();

        on_live("export dead --to sealed");
        prop_assert!(contents(&sandbox, "sealed") == messages, "by the export");

        let discard = on_live("discard dead --all --why test --yes --format json").json();
        prop_assert_eq!(&discard["discarded"], messages.len());
        let left = on_live("inspect dead --format jsonl").jsonl();
        prop_assert!(left.is_empty());
        let id = discard["operation_id"].as_str().unwrap();
        for _ in 0..2 {
            on_live(&format!("restore {id} --yes"));
        }
        let restored = contents(&sandbox, "live");
        prop_assert_eq!(restored.len(), messages.len());
        for (restored, original) in restored.iter().zip(messages.chunks(1)) {
            let [restored, original] = [std::slice::from_ref(restored), original].map(lines);
            prop_assert_eq!(String::from_utf8(restored), String::from_utf8(original));
        }
        Ok(())
    };
    TestRunner::new(config)
        .run(&vec(arbitrary::message(), 100..150), check)
        .map_err(|failure| format!("{:.2000}", failure.to_string()))
        .unwrap();
}
