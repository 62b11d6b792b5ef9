//! Feeds libFuzzer's inputs to the parser that `DLQ_FUZZ_TARGET` names.

#![no_main]

#[path = "../../tests/parsers/targets.rs"]
mod targets;

use std::sync::LazyLock;

use targets::{TARGETS, Target};

static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("DLQ_FUZZ_TARGET").unwrap_or_default();
    let found = TARGETS.iter().find(|target| target.name == name);
    found.expect("DLQ_FUZZ_TARGET names a target of tests/parsers/targets.rs")
});

/// Gives the corpus its start.
fn sow() {
    let corpus = std::env::var("DLQ_FUZZ_CORPUS").expect("DLQ_FUZZ_CORPUS names a folder");
    for (number, seed) in (CHOSEN.seeds)().iter().enumerate() {
        std::fs::write(format!("{corpus}/seed-{number}"), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: sow(), |input: &[u8]| (CHOSEN.run)(input));
