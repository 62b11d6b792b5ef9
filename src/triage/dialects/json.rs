//! One level of a JSON object at a time. Members stay as their text, so depth costs nothing and an
//! edit keeps every other value exactly.

use std::borrow::Cow;
use std::fmt;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::facts::Lookup;
use crate::message::{Fields, Message, Text, Value};

/// An object with more members is no envelope.
const MAX_MEMBERS: usize = 10_000;

#[derive(Clone, Default)]
pub struct Object<'a>(Vec<(Text, &'a str)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let object = parser.deserialize_map(Self::default()).ok()?;
        parser.end().ok().map(|()| object)
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.0.iter().map(|(name, json)| (name.as_str(), *json))
    }

    /// A member's JSON.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.0
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|(_, json)| *json)
    }

    pub fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        scalar(self.raw(name)?)
    }

    /// A member that is an object; empty if it is anything else.
    pub fn child(&self, name: &str) -> Self {
        self.raw(name).and_then(Self::parse).unwrap_or_default()
    }

    /// The JSON at a path of names and indexes.
    pub fn at(&self, path: &[String]) -> Option<&'a str> {
        let (first, rest) = path.split_first()?;
        rest.iter()
            .try_fold(self.raw(first)?, |json, step| match step.parse::<usize>() {
                Ok(index) if json.starts_with('[') => items(json).get(index).copied(),
                _ => Self::parse(json)?.raw(step),
            })
    }

    /// The object as JSON, with each member as `edit` gives it, or without it.
    pub fn rewritten<'b>(&self, edit: impl Fn(&str, &'a str) -> Option<&'b str>) -> String {
        let member = |(name, json)| {
            let json = edit(name, json)?;
            Some(format!("{}:{json}", serde_json::Value::from(name)))
        };
        format!(
            "{{{}}}",
            self.members()
                .filter_map(member)
                .collect::<Vec<_>>()
                .join(",")
        )
    }

    /// The members as headers.
    pub fn to_fields(&self) -> Fields {
        let header = |(name, json): (&str, &str)| (name.to_owned(), value(json));
        self.members().map(header).collect()
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, json)) = map.next_entry::<Text, &RawValue>()? {
            if self.0.len() == MAX_MEMBERS {
                return Err(de::Error::custom("too many members"));
            }
            self.0.push((name, json.get()));
        }
        Ok(self)
    }
}

impl Lookup for Object<'_> {
    fn lookup(&self, name: &str) -> Option<Cow<'_, str>> {
        self.text(name)
    }
}

/// A string's content or a number's digits.
pub fn scalar(json: &str) -> Option<Cow<'_, str>> {
    match json.as_bytes().first()? {
        b'"' if !json.contains('\\') => Some(json.get(1..json.len() - 1)?.into()),
        b'"' => serde_json::from_str::<String>(json).ok().map(Cow::from),
        b'-' | b'0'..=b'9' => Some(json.into()),
        _ => None,
    }
}

/// An array's items; none if it is anything else.
pub fn items(json: &str) -> Vec<&str> {
    let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
    items.into_iter().map(RawValue::get).collect()
}

/// JSON as a header's value. What is nested too deep to parse stays JSON text.
pub fn value(json: &str) -> Value {
    fn convert(json: serde_json::Value) -> Value {
        use serde_json::Value as Json;
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) => Value::int(integer),
                None => Value::F64(number.as_f64().unwrap_or_default().to_bits()),
            },
            Json::String(text) => Value::text(text),
            Json::Array(items) => Value::Array(items.into_iter().map(convert).collect()),
            Json::Object(members) => Value::Table(
                members
                    .into_iter()
                    .map(|(name, json)| (name, convert(json)))
                    .collect(),
            ),
        }
    }
    serde_json::from_str(json).map_or_else(|_| Value::text(json), convert)
}

/// Replaces the body, compressed if the old one was.
pub fn replace_body(message: &mut Message, body: impl Into<Vec<u8>>) {
    let mut body = body.into();
    if message.body_bytes().starts_with(&[0x1f, 0x8b]) {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let compressed = encoder.write_all(&body).and_then(|()| encoder.finish());
        body = compressed.expect("compressing to memory does not fail");
    }
    message.body = Some(body.into());
}
