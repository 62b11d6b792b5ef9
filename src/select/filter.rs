//! A selection, ready to be applied to messages.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashSet;
use jiff::Timestamp;
use regex::bytes::Regex;

use super::{Selection, time};
use crate::broker::Letter;
use crate::error::{Error, Result};
use crate::jq::Program;
use crate::message::{Envelope, Message, Text, Value};
use crate::triage::body::{self, Body, Content, Json};
use crate::triage::redact::scrub;

/// Shared between threads. The caller applies `--limit`.
pub struct Filter {
    flags: Selection,
    ids: HashSet<String>,
    keys: HashSet<Vec<u8>>,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    grep: Option<Regex>,
    condition: Option<Program>,
    undated: AtomicU64,
    dated_by_sending: AtomicU64,
    undecoded: AtomicU64,
    failed: AtomicU64,
}

impl Filter {
    pub(super) fn new(flags: &Selection, now: Timestamp) -> Result<Self> {
        // An unset shell variable must not turn into a selection of everything, or of nothing.
        if let Some((flag, _)) = flags.filters().find(|(_, value)| value.is_empty()) {
            return Err(Error::usage(format!("{flag} is empty"))
                .hint("give it a value; if it comes from a variable, check that it is set"));
        }
        let moment = |flag, text: &Option<String>| {
            text.as_ref()
                .map(|text| time::parse(flag, text, now))
                .transpose()
        };
        let (since, until) = (
            moment("--since", &flags.since)?,
            moment("--until", &flags.until)?,
        );
        if let (Some(since), Some(until)) = (since, until)
            && since > until
        {
            return Err(Error::usage(format!(
                "--since ({since:.0}) is after --until ({until:.0})"
            ))
            .hint("swap them: --since is the earlier time"));
        }
        let binary = |key: &String| hex::decode(key.strip_prefix("hex:")?).ok();
        let keys = flags.key.iter().map(|key| key.clone().into_bytes());
        let condition = flags.condition.as_ref();
        Ok(Self {
            flags: flags.clone(),
            ids: flags.id.iter().cloned().collect(),
            keys: keys.chain(flags.key.iter().filter_map(binary)).collect(),
            since,
            until,
            grep: flags.grep.as_deref().map(pattern).transpose()?,
            condition: condition
                .map(|code| Program::compile("--where", code))
                .transpose()?,
            undated: AtomicU64::new(0),
            dated_by_sending: AtomicU64::new(0),
            undecoded: AtomicU64::new(0),
            failed: AtomicU64::new(0),
        })
    }

    pub fn runs_jq(&self) -> bool {
        self.condition.is_some()
    }

    /// Whether judging messages past `--limit` could end the command, or show in `notices`.
    pub fn minds_reading_ahead(&self) -> bool {
        self.runs_jq() || self.since.or(self.until).is_some()
    }

    /// An error ends the command (a filter past its time limit, a sealed message).
    pub fn matches(&self, letter: &Letter, envelope: &Envelope) -> Result<bool> {
        let message = &letter.message;
        if letter.sealed.is_some() && self.needs_originals() {
            return Err(Error::failed(
                "this export is encrypted, so its messages cannot be searched",
            )
            .hint("read it with the key that it was written for, or select by group or reason"));
        }
        if !(self.matches_names(envelope)
            && self.matches_id(message, envelope)
            && self.matches_key(message, envelope)
            && self.matches_time(envelope))
        {
            return Ok(false);
        }
        if let Some(pattern) = &self.grep
            && !self.finds(pattern, message, envelope)
        {
            return Ok(false);
        }
        self.condition
            .as_ref()
            .map_or(Ok(true), |program| self.holds(program, message))
    }

    /// What the operator should know about messages that could not be judged for sure.
    pub fn notices(&self) -> Vec<String> {
        [
            (
                &self.undated,
                "--since and --until passed over messages with no failure time",
            ),
            (
                &self.dated_by_sending,
                "--since and --until went by the time of sending for messages with no failure time",
            ),
            (
                &self.undecoded,
                "the search passed over bodies too large or too deep to decode",
            ),
            (
                &self.failed,
                "--where passed over messages on which it ended in an error",
            ),
        ]
        .iter()
        .map(|(count, what)| (count.load(Relaxed), what))
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{what}: {}", indicatif::HumanCount(count)))
        .collect()
    }

    fn needs_originals(&self) -> bool {
        self.flags.reads_payloads() || self.flags.key.iter().any(|key| scrub(key) != *key)
    }

    fn matches_names(&self, envelope: &Envelope) -> bool {
        let flags = &self.flags;
        let any_of = |wanted: &[String], value: &Option<Text>| {
            wanted.is_empty()
                || value
                    .as_ref()
                    .is_some_and(|v| wanted.iter().any(|w| w == v))
        };
        let is_group = |id: &String| id.trim().eq_ignore_ascii_case(&envelope.group);
        (flags.group.is_empty() || flags.group.iter().any(is_group))
            && (flags.class.is_empty() || flags.class.contains(&envelope.class))
            && any_of(&flags.reason, &envelope.reason)
            && any_of(&flags.source, &envelope.source)
            && any_of(&flags.event_type, &envelope.event_type)
            && any_of(&flags.schema_version, &envelope.schema_version)
            && any_of(&flags.consumer, &envelope.consumer)
            && any_of(&flags.consumer_version, &envelope.consumer_version)
    }

    fn matches_id(&self, message: &Message, envelope: &Envelope) -> bool {
        self.ids.is_empty()
            || envelope
                .id
                .as_deref()
                .is_some_and(|id| self.ids.contains(id))
            || message.position().is_some_and(|at| self.ids.contains(&at))
    }

    fn matches_key(&self, message: &Message, envelope: &Envelope) -> bool {
        let binary = message.key.as_ref().map(|key| key.expose());
        self.keys.is_empty()
            || envelope
                .key
                .as_ref()
                .is_some_and(|key| self.keys.contains(key.as_bytes()))
            || binary.is_some_and(|key| !body::is_text(key) && self.keys.contains(key))
    }

    fn matches_time(&self, envelope: &Envelope) -> bool {
        if self.since.is_none() && self.until.is_none() {
            return true;
        }
        let is_late_enough = |at| self.since.is_none_or(|since| at >= since);
        // Times are shown in whole seconds, and one that is pasted back must match.
        let is_within = |at: Timestamp| {
            is_late_enough(at) && self.until.is_none_or(|t| at.as_second() <= t.as_second())
        };
        let earlier = envelope.first_failed_at.or(envelope.sent_at);
        match (envelope.failed_at, earlier) {
            (Some(at), _) => is_within(at),
            // What was sent, or first failed, after a time also failed last after it.
            (None, Some(earlier)) if self.until.is_none() && is_late_enough(earlier) => true,
            // Plain SQS records no failure at all, so the time that `group` shows stands in.
            (None, Some(sent)) if envelope.first_failed_at.is_none() => {
                self.dated_by_sending.fetch_add(1, Relaxed);
                is_within(sent)
            }
            (None, _) => passed_over(&self.undated),
        }
    }

    fn finds(&self, pattern: &Regex, message: &Message, envelope: &Envelope) -> bool {
        let texts = [envelope.error.as_deref(), envelope.id.as_deref()];
        let raw = message.body_bytes();
        if message.body.is_some() && !body::is_gzip(raw) && pattern.is_match(raw)
            || texts
                .iter()
                .flatten()
                .any(|text| pattern.is_match(text.as_bytes()))
            || message
                .key
                .as_ref()
                .is_some_and(|key| pattern.is_match(key.expose()))
            || message
                .headers
                .iter()
                .any(|(_, value)| is_found_in(pattern, value))
        {
            return true;
        }
        // Only compression and JSON's escapes can hide text from a search of the raw bytes.
        if !body::is_gzip(raw) && memchr::memchr(b'\\', raw).is_none() {
            return false;
        }
        let body = Body::of(message);
        let mut is_found = pattern.is_match(&body.bytes);
        match &body.content {
            Content::Json(json) if !is_found => body::walk(json, usize::MAX, &mut |_, value| {
                is_found = body::text(value).is_some_and(|text| pattern.is_match(text));
                !is_found
            }),
            Content::Unread(_) if !is_found => return passed_over(&self.undecoded),
            _ => {}
        }
        is_found
    }

    fn holds(&self, program: &Program, message: &Message) -> Result<bool> {
        let Some(input) = Body::of(message).into_input() else {
            return Ok(passed_over(&self.undecoded));
        };
        program.run(input, |outputs| {
            for output in outputs {
                match output {
                    Ok(Json::Null | Json::Bool(false)) => {}
                    Ok(_) => return true,
                    Err(_) => return passed_over(&self.failed),
                }
            }
            false
        })
    }
}

fn passed_over(count: &AtomicU64) -> bool {
    count.fetch_add(1, Relaxed);
    false
}

fn is_found_in(pattern: &Regex, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| is_found_in(pattern, item)),
        Value::Table(fields) => fields.iter().any(|(_, value)| is_found_in(pattern, value)),
        Value::Int(number, _) => pattern.is_match(number.to_string().as_bytes()),
        _ => value
            .as_bytes()
            .is_some_and(|bytes| pattern.is_match(bytes)),
    }
}

fn pattern(text: &str) -> Result<Regex> {
    Regex::new(text).map_err(|error| {
        // The lines before the last quote the pattern, which can hold a payload value.
        let error = error.to_string();
        let flaw = error
            .lines()
            .last()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Error::usage(format!("--grep is not a valid regular expression: {flaw}"))
            .hint(r"to search for one of ( ) [ ] { } . * + ? | ^ $ \ put a backslash before it")
    })
}
