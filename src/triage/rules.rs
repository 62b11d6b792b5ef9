//! What a team can tell triage about its own queues.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::message::Class;

/// A queue's section of the config, as far as triage is concerned.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Where messages that do not record their source came from.
    pub source: Option<String>,
    /// The part of the body that a replay sends in place of the whole.
    pub unwrap: Option<JsonPath>,
    /// More headers to remove on replay; a final `*` matches any ending.
    pub strip: Vec<String>,
    /// Where a house format keeps each envelope field.
    pub fields: IndexMap<HouseField, Place>,
    /// By group ID or reason, which may hold `*`. The first match wins.
    pub classes: IndexMap<String, Class>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HouseField {
    Id,
    Source,
    /// A code, which alone decides the group.
    Reason,
    /// An exception's type, which decides the group together with the error.
    Exception,
    Error,
    StackTrace,
    Attempts,
    FirstFailedAt,
    FailedAt,
    Consumer,
    ConsumerVersion,
    EventType,
    SchemaVersion,
    CorrelationId,
    /// What order is kept by, where the broker has no key.
    Key,
}

/// `header:NAME`, `property:NAME` or a JSON path into the body.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub enum Place {
    Header(String),
    Property(String),
    Body(JsonPath),
}

impl TryFrom<String> for Place {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("header", name)) if !name.is_empty() => Ok(Self::Header(name.to_owned())),
            Some(("property", name)) if !name.is_empty() => Ok(Self::Property(name.to_owned())),
            _ => JsonPath::try_from(text).map(Self::Body).map_err(|_| {
                "expected \"header:NAME\", \"property:NAME\" or a JSON path such as \".meta.id\""
                    .to_owned()
            }),
        }
    }
}

/// Member names and array indexes, as in `.errors[0].code`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct JsonPath(pub Vec<String>);

impl TryFrom<String> for JsonPath {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let path = text.strip_prefix('$').unwrap_or(&text);
        let steps = path.strip_prefix('.').unwrap_or_default().split(['.', '[']);
        let steps: Vec<_> = steps
            .map(|step| step.trim_end_matches(']').to_owned())
            .collect();
        if steps
            .iter()
            .any(|step| step.is_empty() || step.contains(['"', '|', '*']))
        {
            return Err("expected a JSON path of names and indexes, such as \".payload\"");
        }
        Ok(Self(steps))
    }
}
