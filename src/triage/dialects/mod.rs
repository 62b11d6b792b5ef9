//! How each broker and framework records a failure, and what a replay must undo. Dialects stack,
//! and each field goes to the first that has it: house format, body, framework headers, broker.

mod aws;
mod common;
mod dotnet;
mod facts;
mod house;
mod json;
mod kafka;
mod php;
mod rabbitmq;
mod spring;
mod tasks;

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::bytes::{Match, Regex};

use super::{History, Rules, Undone, body};
use crate::broker::QueueInfo;
use crate::message::{Fields, Mark, Message};
use facts::{Facts, Table};
use json::Object;

/// The error says why the message cannot be replayed.
type Undo = Result<(), &'static str>;

/// A dialect that is written in headers.
struct HeaderDialect {
    name: &'static str,
    /// Any one of these headers shows it,
    signs: &'static [&'static str],
    /// if all of these are there too.
    needs: &'static [&'static str],
    /// Reads what `fields` cannot, and goes first.
    read: fn(&Evidence, &mut Facts),
    fields: Table,
    /// Does what `strip` cannot, and goes first.
    undo: fn(&mut Undone) -> Undo,
    /// Headers that a replay leaves out; a final `*` matches any ending.
    strip: &'static [&'static str],
    /// Exceptions to `strip`.
    spare: &'static [&'static str],
}

const HEADERS: HeaderDialect = HeaderDialect {
    name: "",
    signs: &[],
    needs: &[],
    read: |_, _| {},
    fields: &[],
    undo: |_| Ok(()),
    strip: &[],
    spare: &[],
};

/// A dialect that is written in a JSON body.
struct BodyDialect {
    name: &'static str,
    /// Members that the body has. The first is searched for before any JSON is parsed.
    signs: &'static [&'static str],
    /// Tells it from a payload that only has members of the same names.
    confirm: fn(&Object) -> bool,
    read: fn(&Object, &Evidence, &mut Facts),
    fields: Table,
    undo: fn(&Object, &mut Undone) -> Undo,
}

const BODY: BodyDialect = BodyDialect {
    name: "",
    signs: &[],
    confirm: |_| true,
    read: |_, _, _| {},
    fields: &[],
    undo: |_, _| Ok(()),
};

static BODY_DIALECTS: [&BodyDialect; 11] = [
    &house::ENVELOPE_A,
    &house::ENVELOPE_B,
    &dotnet::EASYNETQ,
    &dotnet::NSERVICEBUS_BODY,
    &dotnet::MASSTRANSIT_BODY,
    &tasks::DRAMATIQ,
    &tasks::SNEAKERS_BODY,
    &aws::LAMBDA_DESTINATION,
    &aws::SNS_ENVELOPE,
    &aws::EVENTBRIDGE_EVENT,
    &common::CLOUDEVENT_BODY,
];

static HEADER_DIALECTS: [&HeaderDialect; 25] = [
    &common::CLOUDEVENT,
    &spring::KAFKA_RETRY,
    &spring::KAFKA_DLT,
    &spring::CLOUD_STREAM_KAFKA,
    &spring::AMQP,
    &dotnet::MASSTRANSIT,
    &dotnet::NSERVICEBUS,
    &dotnet::NSERVICEBUS_ATTRIBUTE,
    &dotnet::REBUS,
    &dotnet::WOLVERINE,
    &tasks::CELERY,
    &tasks::SNEAKERS,
    &php::SYMFONY,
    &common::WATERMILL,
    &kafka::CONNECT,
    &kafka::STREAMS,
    &kafka::SMALLRYE,
    &kafka::SHARE_GROUP,
    &kafka::KARAFKA,
    &kafka::KARAFKA_OLD,
    &aws::EVENTBRIDGE,
    &aws::FAILED_DELIVERY,
    &aws::S3_POINTER,
    &spring::TYPE_ID,
    &rabbitmq::NATIVE,
];

/// For each sign, the header dialects that it shows, a bit each.
static SIGNS: LazyLock<HashMap<&'static [u8], u32>> = LazyLock::new(|| {
    let mut signs = HashMap::default();
    for (index, dialect) in HEADER_DIALECTS.iter().enumerate() {
        for sign in dialect.signs {
            *signs.entry(sign.as_bytes()).or_default() |= 1 << index;
        }
    }
    signs
});

/// Without their opening quote, or the search would stop at every quote in the body.
static BODY_SIGNS: LazyLock<Regex> = LazyLock::new(|| {
    let signs = BODY_DIALECTS.map(|dialect| format!("{}\"", regex::escape(dialect.signs[0])));
    Regex::new(&signs.join("|")).expect("escaped literals are a valid pattern")
});

fn header_dialects(headers: &Fields) -> impl Iterator<Item = &'static HeaderDialect> {
    let signs = headers.iter().filter_map(|(name, _)| SIGNS.get(name));
    let mut shown = signs.fold(0, |all, bits| all | bits);
    let next = move || {
        let dialect = HEADER_DIALECTS.get(shown.trailing_zeros() as usize)?;
        shown &= shown - 1;
        Some(*dialect)
    };
    std::iter::from_fn(next)
        .filter(|dialect| dialect.needs.iter().all(|n| headers.get(n).is_some()))
}

/// The body's members, if it may be an envelope.
fn envelope_in(body: &[u8]) -> Option<Object<'_>> {
    let is_quoted = |sign: Match| body[..sign.start()].ends_with(b"\"");
    let is_candidate =
        body.trim_ascii_start().starts_with(b"{") && BODY_SIGNS.find_iter(body).any(is_quoted);
    Object::parse(std::str::from_utf8(is_candidate.then_some(body)?).ok()?)
}

fn body_dialects(body: &Object) -> impl Iterator<Item = &'static BodyDialect> {
    let is_shown = |dialect: &&BodyDialect| {
        dialect.signs.iter().all(|sign| body.has(sign)) && (dialect.confirm)(body)
    };
    BODY_DIALECTS.into_iter().filter(is_shown)
}

fn is_listed(patterns: &[impl AsRef<str>], name: &[u8]) -> bool {
    patterns
        .iter()
        .map(AsRef::as_ref)
        .any(|pattern| match pattern.strip_suffix('*') {
            Some(prefix) => name.starts_with(prefix.as_bytes()),
            None => name == pattern.as_bytes(),
        })
}

/// What a dialect reads from.
#[derive(Clone, Copy)]
struct Evidence<'a> {
    message: &'a Message,
    /// The message's, or those that an envelope in its body carries.
    headers: &'a Fields,
    queue: &'a QueueInfo,
    /// How many envelopes have been opened to get here.
    depth: u8,
}

impl Evidence<'_> {
    fn read_body(&self, body: &[u8], facts: &mut Facts) {
        let Some(object) = envelope_in(body) else {
            return php::read_serialized(body, facts);
        };
        for dialect in body_dialects(&object) {
            facts.begin(dialect.name);
            (dialect.read)(&object, self, facts);
            facts.map(&object, dialect.fields);
        }
    }

    fn read_headers(&self, facts: &mut Facts) {
        for dialect in header_dialects(self.headers) {
            facts.begin(dialect.name);
            (dialect.read)(self, facts);
            facts.map(self.headers, dialect.fields);
        }
    }

    /// Reads a message that this one wraps.
    fn read_inner(&self, headers: &Fields, body: &[u8], facts: &mut Facts) {
        const MAX_DEPTH: u8 = 2;
        if self.depth < MAX_DEPTH {
            let inner = Evidence {
                headers,
                depth: self.depth + 1,
                ..*self
            };
            inner.read_body(body, facts);
            inner.read_headers(facts);
            common::read_correlation(headers, facts);
        }
    }
}

pub struct Reader {
    queue: QueueInfo,
    rules: Rules,
}

impl Reader {
    pub fn new(queue: &QueueInfo, rules: &Rules) -> Self {
        Self {
            queue: queue.clone(),
            rules: rules.clone(),
        }
    }

    /// Fills in `history` too, if there is one.
    pub fn read(&self, message: &Message, history: Option<History>) -> Facts {
        let mut facts = Facts::new(history);
        let evidence = Evidence {
            message,
            headers: &message.headers,
            queue: &self.queue,
            depth: 0,
        };
        let body = body::inflated(message.body_bytes());
        house::read(&self.rules, message, &body, &mut facts);
        evidence.read_body(&body, &mut facts);
        evidence.read_headers(&mut facts);
        aws::read_redrive(message, &mut facts);
        common::read_basics(message, Mark::read(message), &mut facts);
        if facts.envelope.source.is_none() {
            let only_source = match &self.queue.sources[..] {
                [only] if !facts.came_another_way => Some(only.into()),
                _ => None,
            };
            let configured = self.rules.source.as_ref().map(Into::into);
            facts.envelope.source = configured.or(facts.source_by_name.take()).or(only_source);
        }
        facts
    }

    pub fn undo(&self, message: &Message) -> Result<Undone, &'static str> {
        let mut undone = Undone {
            message: message.clone(),
            warning: None,
        };
        let body = body::inflated(message.body_bytes());
        if let Some(path) = &self.rules.unwrap {
            house::unwrap(path, &body, &mut undone)?;
        } else if let Some(object) = envelope_in(&body) {
            for dialect in body_dialects(&object) {
                (dialect.undo)(&object, &mut undone)?;
            }
        } else {
            php::warn_if_serialized(&body, &mut undone);
        }
        undo_headers(&mut undone)?;
        house::strip(&self.rules, &mut undone.message.headers);
        Ok(undone)
    }
}

fn undo_headers(undone: &mut Undone) -> Undo {
    let dialects: Vec<_> = header_dialects(&undone.message.headers).collect();
    for dialect in dialects {
        (dialect.undo)(undone)?;
        dialect.strip_from(&mut undone.message.headers);
    }
    Ok(())
}

impl HeaderDialect {
    fn strips(&self, name: &[u8]) -> bool {
        is_listed(self.strip, name) && !is_listed(self.spare, name)
    }

    fn strip_from(&self, headers: &mut Fields) {
        headers.remove_where(|name| self.strips(name));
    }
}
