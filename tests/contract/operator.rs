//! Someone at work on a rig's dead-letter queue, and what the tests ask about the result.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::support::rigs::Kind;
use crate::support::{Letter, Output, Rig, Running, Sandbox, ration, sorted_ids, wait_until};

/// A replay with nothing to wait for.
pub const BULK: &str = "--no-guard --rate max --yes";

pub struct Operator<'a> {
    pub sandbox: Sandbox,
    dlq: &'a str,
}

impl<'a> Operator<'a> {
    pub fn on(rig: &'a dyn Rig) -> Self {
        Self::at(Sandbox::on(rig), rig)
    }

    pub fn at(sandbox: Sandbox, rig: &'a dyn Rig) -> Self {
        Self::for_queue(sandbox, rig.dlq())
    }

    pub fn for_queue(sandbox: Sandbox, dlq: &'a str) -> Self {
        Self { sandbox, dlq }
    }

    /// Starts `dlq LINE`, where `DLQ` stands for the dead-letter queue.
    pub fn start(&self, line: &str) -> Running {
        self.sandbox.spawn(&self.words(line))
    }

    /// `dlq LINE`, not yet started.
    pub fn command(&self, line: &str) -> Command {
        self.sandbox.command(&self.words(line))
    }

    /// As `start`, on a disk where no file can grow past `room` bytes.
    pub fn start_with_room(&self, line: &str, room: u64) -> Running {
        Running::start(ration::with_file_limit(self.command(line), room))
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Output {
        self.start(line).wait()
    }

    /// The JSON result of a command that must exit with `code`.
    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Value {
        self.run(&format!("{line} --format json"))
            .exits(code)
            .json()
    }

    /// Runs the command once the lease and the holds of a dead process have lapsed.
    #[track_caller]
    pub fn run_when_free(&self, rig: &dyn Rig, line: &str) -> Output {
        let (mut output, mut pause) = (None, Duration::from_secs(1));
        wait_until("the queue is free", || {
            if rig.hidden(rig.dlq()) == 0 {
                output = Some(self.run(line)).filter(|output| output.code != 5);
            }
            if output.is_none() {
                std::thread::sleep(pause);
                pause = (pause * 2).min(Duration::from_secs(8));
            }
            output.is_some()
        });
        output.unwrap()
    }

    /// The sorted IDs that `inspect` shows for a selection.
    #[track_caller]
    pub fn inspect(&self, selection: &str) -> Vec<String> {
        let lines = self
            .run(&format!("inspect DLQ {selection} --format jsonl"))
            .ok()
            .jsonl();
        sorted(lines.iter().map(|line| text(&line["id"])))
    }

    /// The audit events whose action starts with the command's name.
    pub fn audited(&self, command: &str) -> Vec<Value> {
        let mut events = self.sandbox.audit();
        events.retain(|event| text(&event["action"]).starts_with(command));
        events
    }

    /// The IDs of the operations that a command began, oldest first.
    pub fn operations(&self, command: &str) -> Vec<String> {
        let events = self.audited(&format!("{command}.start"));
        let mut ids: Vec<_> = events
            .iter()
            .filter_map(|event| event["operation"].as_str().map(String::from))
            .collect();
        ids.dedup();
        ids
    }

    fn words(&self, line: &str) -> Vec<String> {
        shlex::split(&line.replace("DLQ", self.dlq)).unwrap()
    }
}

/// Takes the dead letters that are still to be dealt with, and gives their sorted IDs.
#[track_caller]
pub fn take_pending(rig: &dyn Rig) -> Vec<String> {
    sorted_ids(&rig.take_pending())
}

/// Where `quarantine` moves the rig's dead letters by default.
pub fn quarantine_of(rig: &dyn Rig) -> String {
    match (rig.kind(), rig.dlq().strip_suffix(".fifo")) {
        (Kind::Sqs, Some(stem)) => format!("{stem}-quarantine.fifo"),
        (Kind::Sqs, None) => format!("{}-quarantine", rig.dlq()),
        _ => format!("{}.quarantine", rig.dlq()),
    }
}

pub fn sorted(ids: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut ids = Vec::from_iter(ids);
    ids.sort();
    ids
}

pub fn ids_of<'a>(letters: impl IntoIterator<Item = &'a Letter>) -> Vec<String> {
    sorted(letters.into_iter().map(|letter| letter.id.clone()))
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .into()
}

#[track_caller]
pub fn count(value: &Value) -> usize {
    value
        .as_u64()
        .unwrap_or_else(|| panic!("{value} is not a count")) as usize
}

/// Asserts that the document has these members with these values.
#[track_caller]
pub fn assert_has(document: &Value, members: Value) {
    for (name, value) in members.as_object().unwrap() {
        assert_eq!(document.get(name), Some(value), "{name} in {document:#}");
    }
}
