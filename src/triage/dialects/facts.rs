//! What has been learnt of one message so far. The first answer for each field stands.

use std::borrow::Cow;

use bstr::ByteSlice;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::message::{Envelope, Fields, Text, Value};
use crate::triage::{History, trace};

const MAX_ERROR_BYTES: usize = 4096;
const MAX_FIELD_BYTES: usize = 1024;

/// Exceptions that say only that a handler failed.
const WRAPPERS: [&str; 3] = [
    "ListenerExecutionFailedException",
    "MessageHandlingException",
    "MessagingException",
];

/// What a header or a JSON member means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Id,
    Source,
    /// A URL whose last path segment is the source.
    SourceAddress,
    Partition,
    Offset,
    Exchange,
    RoutingKey,
    /// A reason code: the whole cause.
    Code,
    /// Why the broker gave up, which says nothing of the error.
    BrokerReason,
    /// An exception's type. List the innermost first.
    Exception,
    Error,
    Trace,
    Attempts,
    /// Attempts less the first.
    Retries,
    FailedAt,
    FirstFailedAt,
    SentAt,
    Consumer,
    ConsumerVersion,
    EventType,
    /// An event type with its .NET assembly.
    DotnetType,
    SchemaVersion,
    CorrelationId,
    Key,
}

pub type Table = &'static [(&'static str, Field)];

/// Named values, as text.
pub trait Lookup {
    fn lookup(&self, name: &str) -> Option<Cow<'_, str>>;
}

impl Lookup for Fields {
    fn lookup(&self, name: &str) -> Option<Cow<'_, str>> {
        text_of(self.get(name)?)
    }
}

pub fn text_of(value: &Value) -> Option<Cow<'_, str>> {
    match value.as_bytes() {
        Some(bytes) => Some(bytes.to_str_lossy()),
        None => Some(value.as_i64()?.to_string().into()),
    }
}

#[derive(Default)]
pub struct Facts {
    pub envelope: Envelope,
    /// The reason is a code.
    pub is_coded: bool,
    /// The source according to a framework's naming of its dead-letter queues.
    pub source_by_name: Option<Text>,
    /// Something other than the broker's dead-lettering put it here, so the queues that
    /// dead-letter into this one say nothing of its source.
    pub came_another_way: bool,
    pub history: Option<History>,
    /// The dialect being read is the one that names the source, so its partition applies.
    names_source: bool,
}

impl Facts {
    pub fn new(history: Option<History>) -> Self {
        Self {
            history,
            ..Self::default()
        }
    }

    /// Starts on a dialect. One without a name is not worth listing.
    pub fn begin(&mut self, dialect: &'static str) {
        self.names_source = self.envelope.source.is_none();
        if let Some(history) = &mut self.history
            && !dialect.is_empty()
            && !history.dialects.contains(&dialect)
        {
            history.dialects.push(dialect);
        }
    }

    pub fn map(&mut self, from: &impl Lookup, table: Table) {
        let found = |(name, field): &(&str, Field)| Some((*field, from.lookup(name)?));
        self.take(table.iter().filter_map(found));
    }

    /// Takes one dialect's values, in which an exception, its message and its trace belong together.
    pub fn take<'a>(&mut self, values: impl Iterator<Item = (Field, Cow<'a, str>)>) {
        let (mut exception, mut error, mut stack) = (None, None, None);
        for (field, text) in values {
            let part = match field {
                Field::Exception => &mut exception,
                Field::Error => &mut error,
                Field::Trace => &mut stack,
                _ => {
                    self.set(field, &text);
                    continue;
                }
            };
            if part.is_none() && !text.trim().is_empty() {
                *part = Some(text);
            }
        }
        if stack.is_none() && error.as_deref().is_some_and(trace::has_frames) {
            stack.clone_from(&error);
        }
        self.failure(exception.as_deref(), error.as_deref(), stack.as_deref());
    }

    fn failure(&mut self, exception: Option<&str>, error: Option<&str>, stack: Option<&str>) {
        if let (Some(history), Some(stack)) = (&mut self.history, stack) {
            history.stack_trace.get_or_insert_with(|| stack.to_owned());
        }
        let root = stack.and_then(trace::root);
        let (exception, error) = match &root {
            // The trace was cut short before it reached the cause that the headers name.
            Some(root) if !root.is_cause && is_outranked(root.exception, exception) => (
                exception.or(Some(root.exception)),
                error.or(Some(root.message)),
            ),
            Some(root) if root.message.is_empty() => {
                let outer = error.filter(|error| !trace::has_frames(error));
                (Some(root.exception), outer)
            }
            Some(root) => (Some(root.exception), Some(root.message)),
            None => (exception, error),
        };
        if let Some(exception) = exception {
            self.set(Field::Exception, exception);
        }
        if let Some(error) = error {
            self.set(Field::Error, error);
        }
    }

    pub fn set_from(&mut self, field: Field, text: Option<impl AsRef<str>>) {
        if let Some(text) = text {
            self.set(field, text.as_ref());
        }
    }

    pub fn set(&mut self, field: Field, text: &str) {
        // The default exchange has an empty name.
        if text.is_empty() && !matches!(field, Field::Exchange | Field::RoutingKey) {
            return;
        }
        let envelope = &mut self.envelope;
        let has_position = self.names_source && envelope.source.is_some();
        let count = || text.trim().parse::<u32>().ok();
        match field {
            Field::Id => name(&mut envelope.id, text),
            Field::Source => name(&mut envelope.source, text),
            Field::SourceAddress => {
                let path = text.split('?').next().unwrap_or(text).trim_end_matches('/');
                let queue = path.rsplit('/').next().unwrap_or(path);
                let queue = percent_encoding::percent_decode_str(queue).decode_utf8_lossy();
                self.set(Field::Source, &queue);
            }
            Field::Partition if has_position => fill(&mut envelope.source_partition, || {
                text.parse().ok().filter(|partition| *partition >= 0)
            }),
            Field::Offset if has_position => fill(&mut envelope.source_offset, || {
                text.parse().ok().filter(|offset| *offset >= 0)
            }),
            Field::Partition | Field::Offset => {}
            Field::Exchange => name(&mut envelope.exchange, text),
            Field::RoutingKey => name(&mut envelope.routing_key, text),
            Field::Code => {
                self.is_coded |= envelope.reason.is_none();
                name(&mut envelope.reason, text);
            }
            Field::BrokerReason => name(&mut envelope.reason, text),
            Field::Exception => self.set(Field::BrokerReason, trace::short_name(text)),
            Field::Error | Field::Trace => fill(&mut envelope.error, || {
                Some(shortened(text.trim(), MAX_ERROR_BYTES).to_owned())
            }),
            Field::Attempts => fill(&mut envelope.attempts, count),
            Field::Retries => fill(&mut envelope.attempts, || count()?.checked_add(1)),
            Field::FailedAt => fill(&mut envelope.failed_at, || time(text)),
            Field::FirstFailedAt => fill(&mut envelope.first_failed_at, || time(text)),
            Field::SentAt => fill(&mut envelope.sent_at, || time(text)),
            Field::Consumer => name(&mut envelope.consumer, text),
            Field::ConsumerVersion => name(&mut envelope.consumer_version, text),
            Field::EventType => name(&mut envelope.event_type, text),
            Field::DotnetType => self.set_from(Field::EventType, text.split([',', ';']).next()),
            Field::SchemaVersion => name(&mut envelope.schema_version, text),
            Field::CorrelationId => name(&mut envelope.correlation_id, text),
            // Never shortened: two keys must not become one.
            Field::Key => fill(&mut envelope.key, || Some(text.into())),
        }
    }
}

fn is_outranked(top: &str, named: Option<&str>) -> bool {
    let top = trace::short_name(top);
    let named = named.map(trace::short_name);
    WRAPPERS.contains(&top) || named.is_some_and(|named| named != top && !WRAPPERS.contains(&named))
}

pub fn fill<T>(slot: &mut Option<T>, value: impl FnOnce() -> Option<T>) {
    if slot.is_none() {
        *slot = value();
    }
}

fn name(slot: &mut Option<Text>, text: &str) {
    fill(slot, || Some(shortened(text, MAX_FIELD_BYTES).into()));
}

/// Cuts between words where it can: redaction would not recognise half a secret.
fn shortened(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let start = &text[..text.floor_char_boundary(limit)];
    let words = start.rsplit_once(char::is_whitespace);
    words.map_or(start, |(words, _)| {
        words.trim_end_matches(|c: char| c.is_ascii_digit() || c == ' ')
    })
}

/// RFC 3339, a time with no zone taken as UTC, or a count since 1970.
pub fn time(text: &str) -> Option<Timestamp> {
    let whole = text.split('.').next()?;
    if let Ok(number) = whole.parse() {
        return epoch_time(number);
    }
    let zoneless = || {
        Offset::UTC
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
    let time = text.parse::<Timestamp>().ok().or_else(zoneless)?;
    Timestamp::from_second(time.as_second()).ok()
}

/// A time in a property or a header, however a tool that rewrote the file spells it.
pub fn time_of(value: &Value) -> Option<Timestamp> {
    match (value, value.as_i64()) {
        (_, Some(number)) => epoch_time(number),
        (Value::F64(bits), None) => epoch_time(f64::from_bits(*bits) as i64),
        _ => time(value.as_str()?),
    }
}

/// A count of seconds, milliseconds, microseconds or nanoseconds.
pub fn epoch_time(number: i64) -> Option<Timestamp> {
    // Each range begins in 1973. The finer ones end in 2100, so that a stray number is no time.
    let seconds = match number {
        1..100_000_000_000 => number,
        100_000_000_000..100_000_000_000_000 => number / 1_000,
        100_000_000_000_000..4_102_444_800_000_000 => number / 1_000_000,
        100_000_000_000_000_000..4_102_444_800_000_000_000 => number / 1_000_000_000,
        _ => return None,
    };
    Timestamp::from_second(seconds).ok()
}
