//! The name of a dead letter in journals and plans: two can share an ID and a body, so all of it
//! is hashed, except what reading it changes. Stored formats depend on this encoding.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Fields, Message, Payload, Value};

/// Changed by a look, or by renewing a RabbitMQ queue.
const UNSTABLE_PROPERTIES: [&[u8]; 4] = [
    b"ApproximateReceiveCount",
    b"ApproximateFirstReceiveTimestamp",
    b"exchange",
    b"routing_key",
];
const UNSTABLE_HEADERS: [&[u8]; 2] = [b"x-delivery-count", b"x-acquired-count"];

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LetterHash(pub [u8; 16]);

impl LetterHash {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let mut short = [0; 16];
        short.copy_from_slice(&blake3::hash(bytes).as_bytes()[..16]);
        Self(short)
    }
}

impl Message {
    pub fn hash(&self) -> LetterHash {
        // One buffer lets the hash use its wide instructions, which small updates would not.
        let mut out = Vec::with_capacity(self.weight());
        for part in [&self.key, &self.body] {
            put(
                &mut out,
                u8::from(part.is_some()),
                part.as_ref().map_or(&[], Payload::expose),
            );
        }
        put_fields(&mut out, &self.properties, &UNSTABLE_PROPERTIES);
        put_fields(&mut out, &self.headers, &UNSTABLE_HEADERS);
        LetterHash::of_bytes(&out)
    }
}

fn put(out: &mut Vec<u8>, tag: u8, bytes: &[u8]) {
    out.push(tag);
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

fn put_fields(out: &mut Vec<u8>, fields: &Fields, skipped: &[&[u8]]) {
    for (name, value) in fields.iter().filter(|(name, _)| !skipped.contains(name)) {
        put(out, b'n', name);
        put_value(out, value);
    }
    out.push(b'.');
}

fn put_value(out: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Null => out.push(b'0'),
        Value::Bool(flag) => put(out, b'?', &[u8::from(*flag)]),
        Value::Int(number, _) => put(out, b'i', &number.to_le_bytes()),
        Value::F32(bits) => put(out, b'f', &bits.to_le_bytes()),
        Value::F64(bits) => put(out, b'f', &bits.to_le_bytes()),
        Value::Decimal { scale, value } => {
            put(out, b'd', &value.to_le_bytes());
            out.push(*scale);
        }
        Value::Timestamp(seconds) => put(out, b't', &seconds.to_le_bytes()),
        Value::Text(bytes) | Value::Bytes(bytes) => put(out, b's', bytes),
        Value::Typed { data_type, value } => {
            put(out, b'T', data_type.as_bytes());
            put(out, b's', value);
        }
        Value::Array(items) => {
            out.push(b'[');
            items.iter().for_each(|item| put_value(out, item));
            out.push(b']');
        }
        Value::Table(fields) => {
            out.push(b'{');
            put_fields(out, fields, &[]);
        }
    }
}

impl fmt::Display for LetterHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 32];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.write_str(std::str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for LetterHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for LetterHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for LetterHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut bytes = [0; 16];
        hex::decode_to_slice(String::deserialize(deserializer)?, &mut bytes)
            .map_err(serde::de::Error::custom)?;
        Ok(Self(bytes))
    }
}
