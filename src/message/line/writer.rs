//! Writes plain JSON where that is exact, and a `$tag` where it is not.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::Serialize;

use super::{Content, VERSION, WIDTH_TAGS};
use crate::message::{BrokerKind, Fields, Message, Payload, Value, Width};

/// Appends a line and its newline.
pub fn write_record(
    content: Content<'_>,
    stored_at: Option<Timestamp>,
    sources: &[String],
    out: &mut Vec<u8>,
) {
    let mut line = Line(out);
    line.raw("{\"version\":").json(&VERSION);
    if !sources.is_empty() {
        line.raw(",\"sources\":").json(sources);
    }
    if let Some(time) = stored_at {
        line.raw(",\"stored_at\":").json(&time);
    }
    match content {
        Content::Clear(message) => line.message(message),
        Content::Sealed(sealed) => line.raw(",\"sealed\":").json(sealed),
    }
    .raw("}\n");
}

struct Line<'a>(&'a mut Vec<u8>);

impl Line<'_> {
    fn raw(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    fn json(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(&mut *self.0, value).expect("plain values are written to memory");
        self
    }

    fn tag(&mut self, tag: &str) -> &mut Self {
        self.raw("{\"").raw(tag).raw("\":")
    }

    fn tagged(&mut self, tag: &str, value: &impl Serialize) -> &mut Self {
        self.tag(tag).json(value).raw("}")
    }

    fn base64(&mut self, tag: &str, bytes: &[u8]) -> &mut Self {
        let encoded = BASE64_STANDARD.encode(bytes);
        self.tag(tag).raw("\"").raw(&encoded).raw("\"}")
    }

    fn text_or(&mut self, tag: &str, bytes: &[u8]) -> &mut Self {
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => self.json(text),
            Err(_) => self.base64(tag, bytes),
        }
    }

    fn payload(&mut self, payload: Option<&Payload>) -> &mut Self {
        match payload {
            Some(payload) => self.text_or("$base64", payload.expose()),
            None => self.raw("null"),
        }
    }

    fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl Iterator<Item = T>,
        mut put: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        self.raw(open);
        for (index, item) in items.enumerate() {
            put(self.raw(if index == 0 { "" } else { "," }), item);
        }
        self.raw(close)
    }

    fn message(&mut self, message: &Message) -> &mut Self {
        self.raw(",\"broker\":").json(&message.broker);
        self.raw(",\"key\":").payload(message.key.as_ref());
        self.raw(",\"properties\":").table(&message.properties);
        // On SQS a bare number is a `Number` attribute.
        let tag_integers = message.broker == BrokerKind::Sqs;
        self.raw(",\"headers\":")
            .pairs(&message.headers, tag_integers);
        self.raw(",\"body\":").payload(message.body.as_ref())
    }

    fn pairs(&mut self, fields: &Fields, tag_integers: bool) -> &mut Self {
        self.list(["[", "]"], fields.iter(), |line, (name, value)| {
            line.raw("[").text_or("$base64", name).raw(",");
            match value {
                Value::Int(number, Width::I64) if tag_integers => line.tagged("$i64", number),
                _ => line.value(value),
            }
            .raw("]");
        })
    }

    fn table(&mut self, fields: &Fields) -> &mut Self {
        let is_plain = |name: &[u8]| !name.starts_with(b"$") && std::str::from_utf8(name).is_ok();
        if !fields.iter().all(|(name, _)| is_plain(name)) {
            return self.tag("$table").pairs(fields, false).raw("}");
        }
        self.list(["{", "}"], fields.iter(), |line, (name, value)| {
            line.text_or("$base64", name).raw(":").value(value);
        })
    }

    fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Null => self.raw("null"),
            Value::Bool(flag) => self.json(flag),
            Value::Int(number, Width::I64) => self.json(number),
            Value::Int(number, width) => {
                let tag = WIDTH_TAGS.iter().find(|(known, _)| known == width);
                self.tagged(tag.map_or("$i64", |(_, tag)| tag), number)
            }
            // A NaN has many spellings in bits, and only one in decimal.
            Value::F32(bits) if f32::from_bits(*bits).is_nan() => self.tagged("$f32bits", bits),
            Value::F64(bits) if f64::from_bits(*bits).is_nan() => self.tagged("$f64bits", bits),
            Value::F32(bits) => self.tagged("$f32", &format!("{:?}", f32::from_bits(*bits))),
            Value::F64(bits) => self.tagged("$f64", &format!("{:?}", f64::from_bits(*bits))),
            Value::Decimal { scale, value } => self.tagged("$decimal", &(scale, value)),
            Value::Timestamp(seconds) => self.tagged("$timestamp", seconds),
            Value::Text(bytes) => self.text_or("$text", bytes),
            Value::Bytes(bytes) => self.base64("$base64", bytes),
            Value::Typed { data_type, value } => {
                self.tag("$typed").raw("[").json(data_type).raw(",");
                self.text_or("$base64", value).raw("]}")
            }
            Value::Array(items) => self.list(["[", "]"], items.iter(), |line, item| {
                line.value(item);
            }),
            Value::Table(fields) => self.table(fields),
        }
    }
}
