//! What may be shown of a message.

mod headers;
mod quotes;
mod scrub;
mod shape;
mod words;

use bstr::ByteSlice;
use jiff::Timestamp;
use serde_json::json;

pub use headers::{is_bookkeeping, revealed as header_value};
pub use quotes::is_failure_field;
pub use scrub::{scrub, scrub_id};
pub use shape::ShownBody;

use self::words::Words;
use super::body::{self, Body, Json};
use crate::broker::Letter;
use crate::message::{Class, Envelope, Message, Text, Value};

/// Longer error text is cut at a line or word before it is redacted.
const LONGEST_TEXT: usize = 64 << 10;

#[derive(Clone)]
pub struct Redactor {
    reveal: bool,
    /// Each of `show_fields` as a path, and as a header's name.
    shown: Vec<(String, String)>,
}

impl Redactor {
    pub fn new(reveal: bool, show_fields: &[String]) -> Self {
        let both = |field: &String| match field.strip_prefix("header:") {
            Some(name) => (String::new(), name.to_owned()),
            None => {
                let path = field.trim_start_matches('$').trim_start_matches('.');
                (format!(".{}", path.replace("[*]", "[]")), field.clone())
            }
        };
        Self {
            reveal,
            shown: show_fields.iter().map(both).collect(),
        }
    }

    pub fn reveals(&self) -> bool {
        self.reveal
    }

    /// Whether values at this path of a body, and below it, are shown.
    pub fn shows_path(&self, path: &str) -> bool {
        let covers = |shown: &str| {
            let rest = path.strip_prefix(shown).filter(|_| !shown.is_empty());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self.reveal || self.shown.iter().any(|(shown, _)| covers(shown))
    }

    pub fn shows_header(&self, name: &str) -> bool {
        self.reveal
            || self
                .shown
                .iter()
                .any(|(_, shown)| shown.eq_ignore_ascii_case(name))
    }

    /// A path, or the name of a header.
    pub fn name(&self, name: &str) -> String {
        if self.reveal {
            name.to_owned()
        } else {
            scrub(name).into_owned()
        }
    }

    /// The envelope scrubbed, and without the message's values that its error quotes.
    pub fn envelope_of(&self, message: &Message, envelope: &Envelope) -> Envelope {
        let needs_body = envelope.error.is_some() && !self.reveal;
        let body = if needs_body {
            Body::of(message)
        } else {
            Body::decode(None)
        };
        self.redact(message, &body, envelope)
    }

    fn redact(&self, message: &Message, body: &Body<'_>, envelope: &Envelope) -> Envelope {
        let mut shown = envelope.clone();
        let binary_key = message.key.as_ref().map(|key| key.expose());
        let binary_key = binary_key.filter(|key| !body::is_text(key));
        if self.reveal {
            let hex = binary_key.map(|key| format!("hex:{}", hex::encode(key)).into());
            shown.key = hex.or(shown.key);
            return shown;
        }
        for name in names_mut(&mut shown) {
            *name = name.as_deref().map(|text| scrub_id(text).into());
        }
        for key in [&mut shown.key, &mut shown.routing_key] {
            *key = key.as_deref().map(|text| scrub(text).into());
        }
        shown.key = binary_key
            .map(|key| shape::placeholder(key).into())
            .or(shown.key);
        let error = envelope.error.as_deref();
        shown.error = error.map(|error| self.failure_text_in(error, message, body, &shown));
        shown
    }

    /// An error or a stack trace of this message. `shown` is its redacted envelope.
    pub fn failure_text(&self, text: &str, message: &Message, shown: &Envelope) -> String {
        if self.reveal {
            return text.to_owned();
        }
        self.failure_text_in(text, message, &Body::of(message), shown)
    }

    fn failure_text_in(
        &self,
        text: &str,
        message: &Message,
        body: &Body<'_>,
        shown: &Envelope,
    ) -> String {
        let (text, ellipsis) = match text.len() {
            ..=LONGEST_TEXT => (text, ""),
            _ => {
                let start = &text[..text.floor_char_boundary(LONGEST_TEXT)];
                (
                    start
                        .rsplit_once(char::is_whitespace)
                        .map_or("", |(kept, _)| kept),
                    " …",
                )
            }
        };
        // Patterns go first: masking a name inside an address would hide the address from them.
        let scrubbed = scrub(text);
        let mut quotes = quotes::Quotes::new(&scrubbed);
        // With no header that holds the error, a field that equals it is where it was read from.
        let mut header_texts = message
            .headers
            .iter()
            .filter_map(|(_, value)| value.as_str());
        let is_from_body = !header_texts.any(|header| header.contains(text));
        quotes.find_body(body, &|path, value| {
            is_from_body && value.trim() == text || self.shows_value(path, value, shown)
        });
        for (name, value) in message.headers.iter() {
            let name = name.to_str_lossy();
            let is_failure = is_bookkeeping(&name) || is_failure_field(&name);
            if let Some(value) = value.as_str()
                && value != text
                && !(is_failure || self.shows_header(&name) || is_in_envelope(value, shown))
            {
                quotes.find(&name, value);
            }
        }
        quotes::mask_records(&quotes.masked()) + ellipsis
    }

    fn shows_value(&self, path: &str, value: &str, shown: &Envelope) -> bool {
        self.shows_path(path) || is_in_envelope(value, shown)
    }

    /// The value that stands at `path` in a body, as its shape unless it may be shown.
    pub fn value(&self, path: &str, value: &Json) -> Json {
        if self.reveal {
            return value.clone();
        }
        shape::shape(value, path, &|path, _| self.shows_path(path))
    }

    /// A header's value. `shown` is the message's redacted envelope.
    pub fn header(&self, name: &str, value: &Value, shown: &Envelope) -> serde_json::Value {
        if let Some(number) = headers::binary_number(name, value) {
            number
        } else if self.shows_header(name)
            || value.as_str().is_some_and(|text| {
                is_in_envelope(text, shown) || shown.error.as_deref() == Some(text)
            })
        {
            headers::revealed(value)
        } else if headers::is_fact(name) {
            headers::fact(value)
        } else {
            headers::masked(value, name == "x-death")
        }
    }

    /// The message as `inspect --format jsonl` prints it.
    pub fn view(&self, message: &Message, envelope: &Envelope) -> View {
        let body = Body::of(message);
        let shown = self.redact(message, &body, envelope);
        let header = |(name, value): (&[u8], &Value)| {
            let name = name.to_str_lossy();
            json!([self.name(&name), self.header(&name, value, &shown)])
        };
        // A short value can equal an envelope field by chance, as a quantity of 3 does schema 3.
        let is_shown = |path: &str, value: &str| {
            self.shows_path(path) || is_in_envelope(value, &shown) && is_envelope_path(path)
        };
        View {
            size: message.body_bytes().len() as u64,
            position: message.position(),
            headers: message.headers.iter().map(header).collect(),
            body_format: body.format(),
            body: if self.reveal {
                ShownBody::revealed(&body)
            } else {
                ShownBody::shape(&body, &is_shown)
            },
            id: shown.id,
            source: shown.source,
            reason: shown.reason,
            class: shown.class,
            error: shown.error,
            attempts: shown.attempts,
            first_failed_at: shown.first_failed_at.map(whole_seconds),
            failed_at: shown.failed_at.map(whole_seconds),
            consumer: shown.consumer,
            consumer_version: shown.consumer_version,
            event_type: shown.event_type,
            schema_version: shown.schema_version,
            correlation_id: shown.correlation_id,
            key: shown.key,
            group: shown.group,
            sent_at: shown.sent_at,
            source_partition: shown.source_partition,
            source_offset: shown.source_offset,
            replays: shown.replays,
        }
    }

    /// As [`Self::view`], also for a message of an export that is read without its key.
    pub fn view_letter(&self, letter: &Letter, envelope: &Envelope) -> View {
        let mut view = self.view(&letter.message, envelope);
        if let Some(sealed) = &letter.sealed {
            view.size = sealed.1;
            view.body_format = "encrypted".into();
            view.body = ShownBody::Text("<encrypted>".into());
        }
        view
    }
}

/// Every short text of an envelope that comes from its message.
pub(super) fn names_mut(envelope: &mut Envelope) -> [&mut Option<Text>; 11] {
    [
        &mut envelope.id,
        &mut envelope.source,
        &mut envelope.exchange,
        &mut envelope.routing_key,
        &mut envelope.reason,
        &mut envelope.consumer,
        &mut envelope.consumer_version,
        &mut envelope.event_type,
        &mut envelope.schema_version,
        &mut envelope.correlation_id,
        &mut envelope.key,
    ]
}

pub(super) fn whole_seconds(at: Timestamp) -> Timestamp {
    Timestamp::from_second(at.as_second()).unwrap_or(at)
}

/// Whether the value is one of the envelope's names or IDs.
pub fn is_in_envelope(value: &str, envelope: &Envelope) -> bool {
    [
        &envelope.id,
        &envelope.source,
        &envelope.exchange,
        &envelope.routing_key,
        &envelope.reason,
        &envelope.consumer,
        &envelope.consumer_version,
        &envelope.event_type,
        &envelope.schema_version,
        &envelope.correlation_id,
    ]
    .iter()
    .any(|field| field.as_deref() == Some(value))
}

fn is_envelope_path(path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or(path);
    static ENVELOPE_WORDS: Words = Words::in_any_case(&[
        "id", "type", "name", "version", "consumer", "reason", "class", "queue",
    ]);
    ENVELOPE_WORDS.are_in(name)
}

/// Everything here is redacted already. `docs/triage.md` describes the members.
#[derive(Clone, serde::Serialize)]
pub struct View {
    pub id: Option<Text>,
    pub source: Option<Text>,
    pub reason: Option<Text>,
    pub class: Class,
    pub error: Option<String>,
    pub attempts: Option<u32>,
    pub first_failed_at: Option<Timestamp>,
    pub failed_at: Option<Timestamp>,
    pub consumer: Option<Text>,
    pub consumer_version: Option<Text>,
    pub event_type: Option<Text>,
    pub schema_version: Option<Text>,
    pub correlation_id: Option<Text>,
    pub key: Option<Text>,
    pub group: Text,
    pub size: u64,
    pub sent_at: Option<Timestamp>,
    pub position: Option<String>,
    pub source_partition: Option<i32>,
    pub source_offset: Option<i64>,
    pub replays: u32,
    /// `[name, value]` pairs.
    pub headers: Vec<serde_json::Value>,
    pub body_format: String,
    pub body: ShownBody,
}

impl View {
    /// What `--id` finds it by.
    pub fn name(&self) -> Option<&str> {
        self.id.as_deref().or(self.position.as_deref())
    }
}
