//! `list`, `check` and `doctor` on real brokers.

#[cfg(feature = "kafka")]
mod kafka;
#[cfg(feature = "rabbitmq")]
mod rabbitmq;
#[cfg(feature = "sqs")]
mod sqs;

use serde_json::Value;

use crate::support::Output;

/// The rules that `doctor --format json` finds broken on one queue.
fn broken<'a>(audit: &'a Value, queue: &str) -> Vec<&'a str> {
    let findings = audit["findings"].as_array().unwrap().iter();
    let findings = findings.filter(|finding| finding["queue"] == queue);
    findings
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

/// One queue's entry in the JSON of `list` or `check`; null if it has none.
fn entry(output: &Output, queue: &str) -> Value {
    let document = output.json();
    let mut queues = document["queues"].as_array().into_iter().flatten();
    queues
        .find(|entry| entry["queue"] == queue)
        .cloned()
        .unwrap_or_default()
}
