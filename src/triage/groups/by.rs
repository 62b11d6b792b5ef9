//! What `--by` can group by.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::str::FromStr;

use clap::ValueEnum;

use super::shortened;
use crate::message::{Envelope, Message, Text};
use crate::triage::body::{self, Body, Json};
use crate::triage::redact::{self, Redactor};

const MAX_SHAPE_PATHS: usize = 1_000;
const MAX_SHAPE_ITEMS: usize = 20;

/// A field of the envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Field {
    Group,
    Reason,
    Source,
    Class,
    Error,
    Attempts,
    Consumer,
    ConsumerVersion,
    EventType,
    SchemaVersion,
    CorrelationId,
    Id,
    Key,
    #[value(alias = "source_partition")]
    Partition,
    Exchange,
    RoutingKey,
    Replays,
    FailedAt,
    FirstFailedAt,
}

impl Field {
    /// Those that are compared on every message of a group.
    pub const TRACKED: [Self; 11] = [
        Self::Group,
        Self::Reason,
        Self::Source,
        Self::Class,
        Self::ConsumerVersion,
        Self::SchemaVersion,
        Self::EventType,
        Self::Consumer,
        Self::Key,
        Self::Partition,
        Self::RoutingKey,
    ];
    /// Those that messages of one cause need not share, so that sharing them says something.
    pub const TELLING: &[Self] = Self::TRACKED.split_at(4).1;

    pub fn name(self) -> String {
        let value = self.to_possible_value();
        value
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default()
    }

    pub fn value<'a>(self, message: &Message, envelope: &'a Envelope) -> Option<Cow<'a, str>> {
        fn spelt<'a>(value: Option<impl std::fmt::Display>) -> Option<Cow<'a, str>> {
            value.map(|value| value.to_string().into())
        }
        let text = |text: &'a Option<Text>| text.as_deref().map(Cow::Borrowed);
        match self {
            Self::Group => Some(envelope.group.as_str().into()),
            Self::Reason => text(&envelope.reason),
            Self::Source => text(&envelope.source),
            Self::Class => Some(envelope.class.name().into()),
            Self::Error => envelope.error.as_deref().map(Cow::Borrowed),
            Self::Attempts => spelt(envelope.attempts),
            Self::Consumer => text(&envelope.consumer),
            Self::ConsumerVersion => text(&envelope.consumer_version),
            Self::EventType => text(&envelope.event_type),
            Self::SchemaVersion => text(&envelope.schema_version),
            Self::CorrelationId => text(&envelope.correlation_id),
            Self::Id => text(&envelope.id).or_else(|| message.position().map(Cow::Owned)),
            Self::Key => text(&envelope.key),
            Self::Partition => spelt(envelope.source_partition),
            Self::Exchange => text(&envelope.exchange),
            Self::RoutingKey => text(&envelope.routing_key),
            Self::Replays => spelt(Some(envelope.replays)),
            Self::FailedAt => spelt(envelope.failed_at.map(redact::whole_seconds)),
            Self::FirstFailedAt => spelt(envelope.first_failed_at.map(redact::whole_seconds)),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum By {
    Field(Field),
    Header(String),
    Path(Vec<Step>),
    /// Which fields the body has, and of what types.
    Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Member(String),
    Index(usize),
}

/// A group's value for one `--by`.
pub enum Label {
    Absent,
    Shown(String),
    /// Stands for a value that is not shown; the number tells it from others that look the same.
    Hidden(String, u64),
}

impl FromStr for By {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Some(name) = text.strip_prefix("header:").filter(|name| !name.is_empty()) {
            Ok(Self::Header(name.to_owned()))
        } else if text.starts_with(['.', '$']) {
            let steps = steps(text.trim_start_matches('$'));
            let help = r#"a path looks like .order.currency, .items[0].sku or ."content-type""#;
            steps.map(Self::Path).ok_or_else(|| help.to_owned())
        } else if text.eq_ignore_ascii_case("shape") {
            Ok(Self::Shape)
        } else {
            Field::from_str(&text.replace('-', "_"), true)
                .map(Self::Field)
                .map_err(|_| {
                    let names: Vec<_> = Field::value_variants().iter().map(|f| f.name()).collect();
                    format!(
                        "use shape, header:NAME, a .path in the body, or one of {}",
                        names.join(", ")
                    )
                })
        }
    }
}

fn steps(mut rest: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !rest.is_empty() {
        rest = rest.strip_prefix('.').unwrap_or(rest);
        let step;
        (step, rest) = if let Some(quoted) = rest.strip_prefix("[\"") {
            quoted
                .split_once("\"]")
                .map(|(name, rest)| (Step::Member(name.into()), rest))?
        } else if let Some(quoted) = rest.strip_prefix('"') {
            quoted
                .split_once('"')
                .map(|(name, rest)| (Step::Member(name.into()), rest))?
        } else if let Some(index) = rest.strip_prefix('[') {
            let (index, rest) = index.split_once(']')?;
            (Step::Index(index.parse().ok()?), rest)
        } else {
            let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
            let is_name = |name: &&str| !name.is_empty() && !name.contains([' ', '|', '(']);
            (Step::Member(Some(name).filter(is_name)?.into()), rest)
        };
        steps.push(step);
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

/// In jq's notation; `index` spells an array's index.
fn path_text(steps: &[Step], index: fn(usize) -> String) -> String {
    let mut path = String::new();
    for step in steps {
        match step {
            Step::Member(name) => body::push_member(&mut path, name),
            Step::Index(at) if path.is_empty() => path = format!(".[{}]", index(*at)),
            Step::Index(at) => path += &format!("[{}]", index(*at)),
        }
    }
    path
}

fn value_at(steps: &[Step], message: &Message) -> Option<Json> {
    let body = Body::of(message);
    let found = steps
        .iter()
        .try_fold(body.json()?, |json, step| match (json, step) {
            (Json::Obj(members), Step::Member(name)) => members.get(&Json::from(name.clone())),
            (Json::Arr(items), Step::Index(index)) => items.get(*index),
            _ => None,
        });
    found.cloned()
}

/// Every leaf with its type, sorted, so that neither order nor length of arrays matters.
fn shape(message: &Message) -> String {
    let body = Body::of(message);
    let Some(json) = body.json() else {
        return body.format();
    };
    let mut leaves = BTreeSet::new();
    body::walk(json, MAX_SHAPE_ITEMS, &mut |path, value| {
        let is_parent = matches!(value, Json::Arr(items) if !items.is_empty())
            || matches!(value, Json::Obj(members) if !members.is_empty());
        if !is_parent {
            let path = if path.is_empty() { "." } else { path };
            leaves.insert(format!("{path} {}", body::type_name(value)));
        }
        leaves.len() < MAX_SHAPE_PATHS
    });
    Vec::from_iter(leaves).join(", ")
}

impl By {
    /// As it is typed.
    pub fn name(&self) -> String {
        match self {
            Self::Field(field) => field.name(),
            Self::Header(name) => format!("header:{name}"),
            Self::Path(steps) => path_text(steps, |index| index.to_string()),
            Self::Shape => "shape".into(),
        }
    }

    pub fn reads_body(&self) -> bool {
        matches!(self, Self::Path(_) | Self::Shape)
    }

    /// What tells groups apart. Not redacted.
    pub(super) fn value<'a>(
        &self,
        message: &Message,
        envelope: &'a Envelope,
    ) -> Option<Cow<'a, str>> {
        let owned = match self {
            Self::Field(field) => return field.value(message, envelope),
            Self::Header(name) => redact::header_value(message.headers.get(name)?).to_string(),
            Self::Path(steps) => value_at(steps, message)?.to_string(),
            Self::Shape => shape(message),
        };
        Some(owned.into())
    }

    /// `shown` is the message's redacted envelope.
    pub(super) fn label(
        &self,
        message: &Message,
        envelope: &Envelope,
        shown: &Envelope,
        redactor: &Redactor,
    ) -> Label {
        let Some(real) = self.value(message, envelope) else {
            return Label::Absent;
        };
        let redacted = match self {
            Self::Field(field) => field.value(message, shown).map(Cow::into_owned),
            Self::Shape => Some(redactor.name(&real)),
            Self::Header(name) => {
                let value = message.headers.get(name);
                value.map(|value| redactor.header(name, value, shown).to_string())
            }
            Self::Path(steps) => {
                let path = path_text(steps, |_| String::new());
                value_at(steps, message).map(|value| redactor.value(&path, &value).to_string())
            }
        };
        let redacted = redacted.unwrap_or_default();
        let is_json = matches!(self, Self::Header(_) | Self::Path(_));
        let unquoted = serde_json::from_str::<String>(&redacted).ok();
        // A string keeps its quotes where it would otherwise read as another value.
        let is_plain = |text: &String| {
            is_json && !text.is_empty() && serde_json::from_str::<serde_json::Value>(text).is_err()
        };
        let text = shortened(unquoted.filter(is_plain).as_ref().unwrap_or(&redacted));
        if redacted == real {
            Label::Shown(text)
        } else {
            let hasher = foldhash::quality::FixedState::default();
            Label::Hidden(text, std::hash::BuildHasher::hash_one(&hasher, &real))
        }
    }
}
