//! Reading, undoing and grouping dead letters, through the library. No broker is needed.

#[path = "../support/arbitrary.rs"]
mod arbitrary;
mod cases;
mod grouping;
mod house;
mod line;
mod robustness;
mod variations;

use dlq::broker::{Letter, QueueInfo};
use dlq::message::{Envelope, Message, Value};
use dlq::triage::{Rules, Triage, Undone};
use serde_json::Value as Json;

/// A dead letter in its queue.
#[derive(Clone)]
struct Case {
    name: String,
    queue: QueueInfo,
    rules: Rules,
    message: Message,
    json: Json,
}

impl Case {
    fn of(json: Json) -> Self {
        let text = |member: &str| json[member].as_str().unwrap_or_default().to_owned();
        Self {
            name: text("name"),
            queue: QueueInfo {
                name: text("queue"),
                ..QueueInfo::default()
            },
            rules: Rules::default(),
            message: dlq::message::line::read(json.to_string().as_bytes()).unwrap(),
            json,
        }
    }

    fn all() -> Vec<Self> {
        let lines = include_str!("../fixtures/dialect-cases.jsonl").lines();
        lines.map(|line| Self::of(line.parse().unwrap())).collect()
    }

    fn named(name: &str) -> Self {
        Self::all()
            .into_iter()
            .find(|case| case.name == name)
            .unwrap()
    }

    fn rules(mut self, toml: &str) -> Self {
        self.rules = toml::from_str(toml).unwrap();
        self
    }

    fn sources(mut self, sources: &[&str]) -> Self {
        self.queue.sources = sources.iter().map(|name| (*name).to_owned()).collect();
        self
    }

    fn header(mut self, name: &str, text: &str) -> Self {
        self.message.headers.set(name.to_owned(), Value::text(text));
        self
    }

    fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.message.body = Some(body.into().into());
        self
    }

    fn triage(&self) -> Triage {
        Triage::new(&self.queue, &self.rules).unwrap()
    }

    fn envelope(&self) -> Envelope {
        self.triage().envelope(&Letter {
            message: self.message.clone(),
            ..Letter::default()
        })
    }

    /// Asserts the envelope's members, as JSON.
    #[track_caller]
    fn reads(&self, expected: &Json) {
        let envelope = serde_json::to_value(self.envelope()).unwrap();
        for (member, value) in expected.as_object().unwrap() {
            if member == "error_contains" {
                let error = envelope["error"].as_str().unwrap_or_default();
                assert!(
                    error.contains(value.as_str().unwrap()),
                    "{}: {error}",
                    self.name
                );
            } else {
                assert_eq!(&envelope[member], value, "{}: {member}", self.name);
            }
        }
    }

    fn undo(&self) -> Result<Undone, String> {
        self.triage().undo(&self.message)
    }

    fn undone(&self) -> Message {
        self.undo().unwrap().message
    }
}

fn header_names(message: &Message) -> String {
    let names = message
        .headers
        .iter()
        .map(|(name, _)| String::from_utf8_lossy(name));
    names.collect::<Vec<_>>().join(" ")
}

fn body_text(message: &Message) -> &str {
    std::str::from_utf8(message.body_bytes()).unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    }
}
