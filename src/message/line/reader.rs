//! Reads a line straight into a message, whose texts share one allocation.

use std::cell::RefCell;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::{Bytes, BytesMut};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Record, VERSION, WIDTH_TAGS, fault};
use crate::error::{Error, Result};
use crate::message::{BrokerKind, Fields, Message, Payload, Value};

/// Of tables and arrays within a header.
const MAX_DEPTH: usize = 256;
/// serde_json stops at 128 levels, and one of ours can take three, so a fresh parser takes over.
const LEVELS_PER_PARSER: usize = 32;

/// Reads one line. The error names the cause, never a value.
pub fn read_record(line: &[u8]) -> Result<Record> {
    let text = simdutf8::basic::from_utf8(line).map_err(|_| {
        Error::failed("it is not UTF-8")
            .hint("save the file as UTF-8; bytes go in {\"$base64\": ...}")
    })?;
    parse(text).map_err(|error| fault::explain(text, &error))
}

/// The `sources` of a line that `write_record` began, which need not be whole.
pub fn leading_sources(start: &[u8]) -> Vec<String> {
    let prefix = format!("{{\"version\":{VERSION},\"sources\":");
    let list = start.strip_prefix(prefix.as_bytes()).unwrap_or_default();
    Vec::deserialize(&mut serde_json::Deserializer::from_slice(list)).unwrap_or_default()
}

fn parse(text: &str) -> serde_json::Result<Record> {
    let texts = &RefCell::new(BytesMut::with_capacity(text.len()));
    let mut parser = serde_json::Deserializer::from_str(text);
    let mut record = parser.deserialize_map(Line(Node { texts, depth: 0 }))?;
    parser.end()?;
    if record.message.broker == BrokerKind::Sqs {
        restore_number_attributes(&mut record.message, text)?;
    }
    Ok(record)
}

/// On SQS a bare number is a `Number` attribute, whose exact text counts.
fn restore_number_attributes(message: &mut Message, text: &str) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Raw<'a> {
        #[serde(borrow)]
        headers: &'a RawValue,
    }
    let is_number = |(_, value): &(Bytes, Value)| matches!(value, Value::Int(..) | Value::F64(_));
    if !message.headers.0.iter().any(is_number) {
        return Ok(());
    }
    let headers = serde_json::from_str::<Raw>(text)?.headers.get();
    let values: Vec<&RawValue> = if headers.starts_with('[') {
        let pairs: Vec<(IgnoredAny, &RawValue)> = serde_json::from_str(headers)?;
        pairs.into_iter().map(|(_, value)| value).collect()
    } else {
        let members: indexmap::IndexMap<String, &RawValue> = serde_json::from_str(headers)?;
        members.into_values().collect()
    };
    for (header, raw) in message.headers.0.iter_mut().zip(values) {
        if is_number(header) && !raw.get().starts_with('{') {
            header.1 = number(raw.get().to_owned());
        }
    }
    Ok(())
}

fn number(digits: String) -> Value {
    Value::Typed {
        data_type: "Number".into(),
        value: digits.into(),
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum Member {
    Version,
    Broker,
    Key,
    Properties,
    Headers,
    Body,
    StoredAt,
    Sealed,
    #[serde(other)]
    Unknown,
}

struct Line<'a>(Node<'a>);

impl<'de> Visitor<'de> for Line<'de> {
    type Value = Record;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one JSON object on each line")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record, A::Error> {
        let (mut record, mut has_body) = (Record::default(), false);
        while let Some(member) = map.next_key()? {
            let message = &mut record.message;
            match member {
                Member::Version => {
                    if let Some(version) = map.next_value::<Option<u64>>()?.filter(|v| *v > VERSION)
                    {
                        let why = format!("it is in format version {version}; upgrade dlq");
                        return Err(de::Error::custom(why));
                    }
                }
                Member::Broker => {
                    message.broker = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                Member::Key => message.key = payload(map.next_value_seed(self.0)?, "key")?,
                Member::Properties => message.properties = map.next_value_seed(Pairs(self.0))?,
                Member::Headers => message.headers = map.next_value_seed(Pairs(self.0))?,
                Member::Body => {
                    message.body = payload(map.next_value_seed(self.0)?, "body")?;
                    has_body = true;
                }
                Member::StoredAt => {
                    let text = map.next_value::<Option<&str>>()?;
                    let time = text.map(str::parse).transpose();
                    record.stored_at =
                        time.map_err(|_| de::Error::custom("`stored_at` is not an RFC 3339 time"))?;
                }
                Member::Sealed => record.sealed = map.next_value()?,
                Member::Unknown => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        if !has_body && record.sealed.is_none() {
            return Err(de::Error::custom("it has no `body` member"));
        }
        Ok(record)
    }
}

fn payload<E: de::Error>(value: Value, member: &str) -> Result<Option<Payload>, E> {
    match value {
        Value::Null => Ok(None),
        Value::Text(bytes) | Value::Bytes(bytes) => Ok(Some(bytes.into())),
        _ => Err(E::custom(format!(
            "`{member}` must be a string (JSON is given as text), {{\"$base64\": ...}} or null"
        ))),
    }
}

fn bytes<E: de::Error>(value: Option<Value>, what: &str) -> Result<Bytes, E> {
    match value {
        Some(Value::Text(bytes) | Value::Bytes(bytes)) => Ok(bytes),
        _ => Err(E::custom(format!("{what} must be a string"))),
    }
}

/// Implements `DeserializeSeed` for a visitor that takes whatever JSON comes.
macro_rules! seed {
    ($($visitor:ident),*) => {$(
        impl<'de> DeserializeSeed<'de> for $visitor<'de> {
            type Value = <Self as Visitor<'de>>::Value;

            fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
                from.deserialize_any(self)
            }
        }
    )*};
}
seed!(Pairs, Pair);

/// `[name, value]` pairs, or an object.
struct Pairs<'a>(Node<'a>);

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of [name, value] pairs or an object")
    }

    fn visit_unit<E>(self) -> Result<Fields, E> {
        Ok(Fields::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Fields, A::Error> {
        let mut fields = Vec::with_capacity(8);
        while let Some(pair) = items.next_element_seed(Pair(self.0))? {
            fields.push(pair);
        }
        Ok(Fields(fields))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Fields, A::Error> {
        match self.0.visit_map(map)? {
            Value::Table(fields) => Ok(fields),
            _ => Err(de::Error::custom("headers and properties must have names")),
        }
    }
}

struct Pair<'a>(Node<'a>);

impl<'de> Visitor<'de> for Pair<'de> {
    type Value = (Bytes, Value);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a [name, value] pair")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let name = bytes(items.next_element_seed(self.0)?, "a header's name")?;
        let value = items.next_element_seed(self.0)?;
        Ok((
            name,
            value.ok_or_else(|| de::Error::invalid_length(1, &self))?,
        ))
    }
}

/// Any value.
#[derive(Clone, Copy)]
struct Node<'a> {
    texts: &'a RefCell<BytesMut>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for Node<'de> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        if self.depth % LEVELS_PER_PARSER != LEVELS_PER_PARSER - 1 {
            return from.deserialize_any(self);
        }
        if self.depth > MAX_DEPTH {
            let why = format!("a value is nested more than {MAX_DEPTH} deep");
            return Err(de::Error::custom(why));
        }
        let mut parser = serde_json::Deserializer::from_str(<&RawValue>::deserialize(from)?.get());
        parser.deserialize_any(self).map_err(de::Error::custom)
    }
}

impl<'de> Node<'de> {
    fn deeper(self) -> Self {
        Self {
            depth: self.depth + 1,
            ..self
        }
    }

    /// The value of `{"$tag": ...}`, or `None` if the name is no tag of ours.
    fn tagged<A: MapAccess<'de>>(self, tag: &[u8], map: &mut A) -> Result<Option<Value>, A::Error> {
        fn float<T: std::str::FromStr, E: de::Error>(text: &str) -> Result<T, E> {
            text.parse().map_err(|_| E::custom("a float is not valid"))
        }
        let decoded = |text: Value| {
            let bytes = text
                .as_bytes()
                .and_then(|text| BASE64_STANDARD.decode(text).ok());
            bytes.ok_or_else(|| <A::Error as de::Error>::custom("a value is not valid base64"))
        };
        let inner = self.deeper();
        Ok(Some(match tag {
            b"$base64" => Value::Bytes(decoded(map.next_value_seed(inner)?)?.into()),
            b"$text" => Value::Text(decoded(map.next_value_seed(inner)?)?.into()),
            b"$timestamp" => Value::Timestamp(map.next_value()?),
            b"$table" => Value::Table(map.next_value_seed(Pairs(inner))?),
            b"$f32" => Value::F32(float::<f32, A::Error>(map.next_value()?)?.to_bits()),
            b"$f64" => Value::F64(float::<f64, A::Error>(map.next_value()?)?.to_bits()),
            b"$f32bits" => Value::F32(map.next_value()?),
            b"$f64bits" => Value::F64(map.next_value()?),
            b"$decimal" => {
                let (scale, value) = map.next_value()?;
                Value::Decimal { scale, value }
            }
            b"$typed" => {
                let (data_type, value) = map.next_value_seed(Pair(inner))?;
                Value::Typed {
                    data_type: String::from_utf8_lossy(&data_type).into(),
                    value: bytes::<A::Error>(Some(value), "a typed value")?,
                }
            }
            _ => match WIDTH_TAGS.iter().find(|(_, name)| name.as_bytes() == tag) {
                Some((width, _)) => Value::Int(map.next_value()?, *width),
                None => return Ok(None),
            },
        }))
    }
}

impl<'de> Visitor<'de> for Node<'de> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::int(number))
    }

    fn visit_u64<E>(self, large: u64) -> Result<Value, E> {
        Ok(i64::try_from(large).map_or_else(|_| number(large.to_string()), Value::int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::F64(number.to_bits()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        let mut texts = self.texts.borrow_mut();
        texts.extend_from_slice(text.as_bytes());
        Ok(Value::Text(texts.split().freeze()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut values = Vec::new();
        while let Some(value) = items.next_element_seed(self.deeper())? {
            values.push(value);
        }
        Ok(Value::Array(values))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Fields::default();
        while let Some(name) = map.next_key_seed(Node { depth: 0, ..self })? {
            let name = bytes::<A::Error>(Some(name), "a name")?;
            if fields.is_empty()
                && name.starts_with(b"$")
                && let Some(value) = self.tagged(&name, &mut map)?
            {
                return match map.next_key::<IgnoredAny>()? {
                    None => Ok(value),
                    Some(_) => Err(de::Error::custom("a `$` tag must be alone in its object")),
                };
            }
            fields.push(name, map.next_value_seed(self.deeper())?);
        }
        Ok(Value::Table(fields))
    }
}
