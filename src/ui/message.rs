//! One message as people read it.

use super::{Block, bytes, clip, counted, moment};
use crate::triage::redact::View;

const ERROR_COLUMNS: usize = 1_000;
const BODY_LINES: usize = 2_000;

/// A reason and its error as one phrase, without saying the reason twice.
pub fn cause(reason: Option<&str>, error: Option<&str>) -> String {
    match (reason, error.map(unwrapped)) {
        (Some(reason), Some(error)) if !error.starts_with(reason) => format!("{reason}: {error}"),
        (_, Some(text)) | (Some(text), None) => text.to_owned(),
        (None, None) => "no reason recorded".to_owned(),
    }
}

/// Spring Kafka puts the same words before every error, and a narrow column would show only those.
fn unwrapped(error: &str) -> &str {
    let is_wrapper = |start: &str| {
        start == "Listener failed"
            || start.starts_with("Listener method '") && start.ends_with("threw exception")
    };
    match error.split_once("; ") {
        Some((start, rest)) if is_wrapper(start) => unwrapped(rest),
        _ => error,
    }
}

/// A heading, what is known of the message, and its body.
pub fn message_blocks(view: &View) -> Vec<Block> {
    let text = |value: &Option<crate::message::Text>| value.as_ref().map(ToString::to_string);
    let versioned = |name, version: &Option<crate::message::Text>, word| {
        let version = version.as_ref().map(|version| format!("{word} {version}"));
        let parts: Vec<_> = [text(name), version].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    };
    let origin = [
        text(&view.source),
        view.source_partition
            .map(|number| format!("partition {number}")),
        view.source_offset.map(|number| format!("offset {number}")),
    ];
    let origin: Vec<_> = origin.into_iter().flatten().collect();
    let first_failure = view
        .first_failed_at
        .filter(|at| Some(*at) != view.failed_at);
    let facts = [
        ("Reason", text(&view.reason)),
        (
            "Error",
            view.error.as_ref().map(|error| clip(error, ERROR_COLUMNS)),
        ),
        (
            "Group",
            Some(format!("{} ({})", view.group, view.class.name())),
        ),
        ("Source", (!origin.is_empty()).then(|| origin.join(", "))),
        ("Sent", view.sent_at.map(moment)),
        ("First failed", first_failure.map(moment)),
        ("Failed", view.failed_at.map(moment)),
        ("Attempts", view.attempts.map(|number| number.to_string())),
        (
            "Replayed",
            (view.replays > 0).then(|| counted(view.replays.into(), "time")),
        ),
        (
            "Consumer",
            versioned(&view.consumer, &view.consumer_version, "version"),
        ),
        (
            "Event",
            versioned(&view.event_type, &view.schema_version, "schema"),
        ),
        ("Correlation", text(&view.correlation_id)),
        ("Key", text(&view.key)),
        (
            "Position",
            view.position.clone().filter(|_| view.id.is_some()),
        ),
        (
            "Body",
            Some(format!("{}, {}", view.body_format, bytes(view.size))),
        ),
    ];
    let known = |(label, value): (_, Option<String>)| Some((label, value?));
    let mut body = view.body.lines();
    if body.len() > BODY_LINES {
        let more = counted((body.len() - BODY_LINES) as u64, "more line");
        body.truncate(BODY_LINES);
        body.push(format!("… {more}; --format json has them"));
    }
    let mut blocks = vec![
        Block::Heading(format!(
            "Message {}",
            view.name().unwrap_or("without an ID")
        )),
        Block::Facts(facts.into_iter().filter_map(known).collect()),
    ];
    blocks.extend((!body.is_empty()).then_some(Block::Code(body)));
    blocks
}
