//! Typed header and property values, wide enough for every broker.

use std::fmt;

use bytes::Bytes;

/// The AMQP integer types. Other brokers' integers are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64, Width),
    /// Floats are kept as their bits, so that NaN survives and compares equal.
    F32(u32),
    F64(u64),
    Decimal {
        scale: u8,
        value: u32,
    },
    /// An AMQP timestamp, in seconds.
    Timestamp(u64),
    /// An AMQP long string (not always UTF-8), an SQS `String`, a Kafka header that is UTF-8.
    Text(Bytes),
    /// An AMQP byte array, an SQS `Binary`, a Kafka header that is not UTF-8.
    Bytes(Bytes),
    /// Any other SQS attribute (`Number`, `String.label`, ...), with its exact text or bytes.
    Typed {
        data_type: Box<str>,
        value: Bytes,
    },
    Array(Vec<Value>),
    Table(Fields),
}

impl Value {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into().into())
    }

    pub fn int(number: i64) -> Self {
        Self::Int(number, Width::I64)
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(bytes) | Self::Bytes(bytes) | Self::Typed { value: bytes, .. } => {
                Some(bytes)
            }
            _ => None,
        }
    }

    /// The text, whichever type carries it: AMQP clients also send text as byte arrays.
    pub fn as_str(&self) -> Option<&str> {
        simdutf8::basic::from_utf8(self.as_bytes()?).ok()
    }

    /// An integer, or decimal text that spells one.
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Int(number, _) => Some(*number),
            Self::Timestamp(seconds) => i64::try_from(*seconds).ok(),
            // Tools that rewrite a file's JSON turn 1 into 1.0.
            Self::F64(bits) => Some(f64::from_bits(*bits))
                .filter(|n| n.fract() == 0.0)
                .map(|n| n as i64),
            _ => self.as_str()?.parse().ok(),
        }
    }

    fn weight(&self) -> usize {
        match self {
            Self::Array(items) => items
                .iter()
                .map(|item| size_of::<Self>() + item.weight())
                .sum(),
            Self::Table(fields) => fields.weight(),
            other => other.as_bytes().map_or(0, <[u8]>::len),
        }
    }
}

/// Header values can be secrets, so text and bytes show only their length.
impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("Null"),
            Self::Bool(_) => f.write_str("Bool"),
            Self::Int(_, width) => width.fmt(f),
            Self::F32(_) => f.write_str("F32"),
            Self::F64(_) => f.write_str("F64"),
            Self::Decimal { .. } => f.write_str("Decimal"),
            Self::Timestamp(_) => f.write_str("Timestamp"),
            Self::Text(bytes) => write!(f, "Text({})", bytes.len()),
            Self::Bytes(bytes) => write!(f, "Bytes({})", bytes.len()),
            Self::Typed { data_type, value } => write!(f, "{data_type}({})", value.len()),
            Self::Array(items) => items.fmt(f),
            Self::Table(fields) => fields.fmt(f),
        }
    }
}

/// Named values in their original order. Kafka allows a name to repeat, and to be any bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields(pub Vec<(Bytes, Value)>);

impl Fields {
    /// The last value of that name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.all(name).next_back()
    }

    pub fn all<'a>(&'a self, name: &str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.0
            .iter()
            .filter(move |(key, _)| key == name.as_bytes())
            .map(|(_, value)| value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&[u8], &Value)> {
        self.0.iter().map(|(name, value)| (&name[..], value))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn push(&mut self, name: impl Into<Bytes>, value: Value) {
        self.0.push((name.into(), value));
    }

    /// Replaces the last value of that name in place, or appends one.
    pub fn set(&mut self, name: impl Into<Bytes>, value: Value) {
        let name = name.into();
        match self.0.iter_mut().rfind(|(key, _)| *key == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name, value)),
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.remove_where(|key| key == name.as_bytes());
    }

    pub fn remove_where(&mut self, mut unwanted: impl FnMut(&[u8]) -> bool) {
        self.0.retain(|(name, _)| !unwanted(name));
    }

    pub(super) fn weight(&self) -> usize {
        let entry = size_of::<(Bytes, Value)>();
        self.iter()
            .map(|(name, value)| entry + name.len() + value.weight())
            .sum()
    }
}

impl<N: Into<Bytes>> FromIterator<(N, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
        )
    }
}
