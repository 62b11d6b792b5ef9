//! Between a [`Message`] and AMQP's encoding of it, with every type and byte kept.

use bytes::{Buf, BufMut, Bytes};
use jiff::Timestamp;

use crate::message::{BrokerKind, Fields, Message, Value, Width};

/// The broker routes by a `CC` header again at every publish, so it travels under this name.
pub const CC_ALIAS: &str = "dlq-cc";
/// Deeper tables and arrays stay encoded, as a `Value::Typed` of one of these types.
const MAX_DEPTH: usize = 24;
const ENCODED_TABLE: &str = "amqp-table";
const ENCODED_ARRAY: &str = "amqp-array";

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Octet,
    Time,
    Headers,
}

/// In wire order; the first has the highest flag bit.
const PROPERTIES: [(&str, Shape); 14] = [
    ("content_type", Shape::Text),
    ("content_encoding", Shape::Text),
    ("headers", Shape::Headers),
    ("delivery_mode", Shape::Octet),
    ("priority", Shape::Octet),
    ("correlation_id", Shape::Text),
    ("reply_to", Shape::Text),
    ("expiration", Shape::Text),
    ("message_id", Shape::Text),
    ("timestamp", Shape::Time),
    ("type", Shape::Text),
    ("user_id", Shape::Text),
    ("app_id", Shape::Text),
    ("cluster_id", Shape::Text),
];

/// Reads a delivery's data as `frames` lays it out. All its parts share that one allocation.
pub fn decode(data: Vec<u8>) -> Option<Message> {
    let mut body = Bytes::from(data);
    let mut input = long(&mut body)?;
    let (exchange, routing_key) = (short(&mut input)?, short(&mut input)?);
    let flags = input.try_get_u16().ok()?;
    let mut properties = Fields(Vec::with_capacity(flags.count_ones() as usize + 2));
    let mut headers = Fields::default();
    for (index, (name, shape)) in PROPERTIES.into_iter().enumerate() {
        let value = match shape {
            _ if flags & (0x8000 >> index) == 0 => continue,
            Shape::Text => Value::Text(short(&mut input)?),
            Shape::Octet => Value::Int(input.try_get_u8().ok()?.into(), Width::U8),
            Shape::Time => Value::Timestamp(input.try_get_u64().ok()?),
            Shape::Headers => {
                headers = table(long(&mut input)?, 0)?;
                continue;
            }
        };
        properties.push(name, value);
    }
    properties.push("exchange", Value::Text(exchange));
    properties.push("routing_key", Value::Text(routing_key));
    Some(Message {
        broker: BrokerKind::RabbitMq,
        key: None,
        properties,
        headers,
        body: Some(body.into()),
    })
}

/// From the server properties that open a `connection.start`.
pub fn major_version(mut greeting: Bytes) -> Option<u32> {
    let server = table(long(&mut greeting)?, 0)?;
    server.text("version")?.split('.').next()?.parse().ok()
}

fn split(input: &mut Bytes, length: usize) -> Option<Bytes> {
    (length <= input.len()).then(|| input.split_to(length))
}

fn short(input: &mut Bytes) -> Option<Bytes> {
    let length = input.try_get_u8().ok()?;
    split(input, length.into())
}

fn long(input: &mut Bytes) -> Option<Bytes> {
    let length = input.try_get_u32().ok()?;
    split(input, length as usize)
}

/// Sorted by name: the broker sorts a table whenever it adds to it, and a message must read the
/// same before and after.
fn table(mut input: Bytes, depth: usize) -> Option<Fields> {
    let mut fields = Fields(Vec::with_capacity(input.len().min(8)));
    while !input.is_empty() {
        let name = short(&mut input)?;
        let name = match depth == 0 && name == CC_ALIAS {
            true => Bytes::from_static(b"CC"),
            false => name,
        };
        fields.push(name, value(&mut input, depth)?);
    }
    fields.0.sort_by(|a, b| a.0.cmp(&b.0));
    Some(fields)
}

fn value(input: &mut Bytes, depth: usize) -> Option<Value> {
    let encoded = |data_type: &str, value| Value::Typed {
        data_type: data_type.into(),
        value,
    };
    Some(match input.try_get_u8().ok()? {
        b'V' => Value::Null,
        b't' => Value::Bool(input.try_get_u8().ok()? != 0),
        b'b' => Value::Int(input.try_get_i8().ok()?.into(), Width::I8),
        b'B' => Value::Int(input.try_get_u8().ok()?.into(), Width::U8),
        b's' | b'U' => Value::Int(input.try_get_i16().ok()?.into(), Width::I16),
        b'u' => Value::Int(input.try_get_u16().ok()?.into(), Width::U16),
        b'I' => Value::Int(input.try_get_i32().ok()?.into(), Width::I32),
        b'i' => Value::Int(input.try_get_u32().ok()?.into(), Width::U32),
        b'l' | b'L' => Value::int(input.try_get_i64().ok()?),
        b'f' => Value::F32(input.try_get_u32().ok()?),
        b'd' => Value::F64(input.try_get_u64().ok()?),
        b'D' => Value::Decimal {
            scale: input.try_get_u8().ok()?,
            value: input.try_get_u32().ok()?,
        },
        b'T' => Value::Timestamp(input.try_get_u64().ok()?),
        b'S' => Value::Text(long(input)?),
        b'x' => Value::Bytes(long(input)?),
        b'F' if depth == MAX_DEPTH => encoded(ENCODED_TABLE, long(input)?),
        b'A' if depth == MAX_DEPTH => encoded(ENCODED_ARRAY, long(input)?),
        b'F' => Value::Table(table(long(input)?, depth + 1)?),
        b'A' => {
            let (mut input, mut items) = (long(input)?, Vec::new());
            while !input.is_empty() {
                items.push(value(&mut input, depth + 1)?);
            }
            Value::Array(items)
        }
        _ => return None,
    })
}

/// The message's properties and headers, or `None` if one has no AMQP form.
pub fn encode(message: &Message) -> Option<Vec<u8>> {
    let mut out = Vec::with_capacity(512);
    let mut flags = 0u16;
    out.put_u16(flags);
    for (index, (name, shape)) in PROPERTIES.into_iter().enumerate() {
        match (shape, message.properties.get(name)) {
            (Shape::Headers, _) if !message.headers.is_empty() => {
                let names = message.headers.iter().map(|(name, value)| match name {
                    b"CC" => (CC_ALIAS.as_bytes(), value),
                    _ => (name, value),
                });
                put_table(&mut out, names)?;
            }
            (Shape::Headers, _) | (_, None | Some(Value::Null)) => continue,
            (Shape::Text, Some(value)) => put_short(&mut out, value.as_bytes()?)?,
            (Shape::Octet, Some(value)) => out.put_u8(value.as_i64()?.try_into().ok()?),
            (Shape::Time, Some(Value::Timestamp(seconds))) => out.put_u64(*seconds),
            (Shape::Time, Some(value)) => out.put_i64(value.as_i64()?),
        }
        flags |= 0x8000 >> index;
    }
    out[..2].copy_from_slice(&flags.to_be_bytes());
    Some(out)
}

fn put_short(out: &mut Vec<u8>, bytes: &[u8]) -> Option<()> {
    out.put_u8(bytes.len().try_into().ok()?);
    out.put_slice(bytes);
    Some(())
}

fn put_sized(out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>) -> Option<()>) -> Option<()> {
    out.put_u32(0);
    let start = out.len();
    fill(out)?;
    let length = u32::try_from(out.len() - start).ok()?;
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    Some(())
}

fn put_table<'a>(
    out: &mut Vec<u8>,
    mut fields: impl Iterator<Item = (&'a [u8], &'a Value)>,
) -> Option<()> {
    put_sized(out, |out| {
        fields.try_for_each(|(name, value)| {
            put_short(out, name)?;
            put_value(out, value)
        })
    })
}

fn put_value(out: &mut Vec<u8>, value: &Value) -> Option<()> {
    let mut put = |tag: u8, parts: &[&[u8]]| {
        out.put_u8(tag);
        parts.iter().for_each(|part| out.put_slice(part));
    };
    let size = |bytes: &[u8]| u32::try_from(bytes.len()).ok().map(u32::to_be_bytes);
    match value {
        Value::Null => put(b'V', &[]),
        Value::Bool(flag) => put(b't', &[&[u8::from(*flag)]]),
        Value::Int(number, width) => {
            let (tag, bytes) = match width {
                Width::I8 => (b'b', 1),
                Width::U8 => (b'B', 1),
                Width::I16 => (b's', 2),
                Width::U16 => (b'u', 2),
                Width::I32 => (b'I', 4),
                Width::U32 => (b'i', 4),
                Width::I64 => (b'l', 8),
            };
            put(tag, &[&number.to_be_bytes()[8 - bytes..]]);
        }
        Value::F32(bits) => put(b'f', &[&bits.to_be_bytes()]),
        Value::F64(bits) => put(b'd', &[&bits.to_be_bytes()]),
        Value::Decimal { scale, value } => put(b'D', &[&[*scale], &value.to_be_bytes()]),
        Value::Timestamp(seconds) => put(b'T', &[&seconds.to_be_bytes()]),
        Value::Text(bytes) => put(b'S', &[&size(bytes)?, bytes]),
        Value::Bytes(bytes) => put(b'x', &[&size(bytes)?, bytes]),
        Value::Typed { data_type, value } => match &**data_type {
            ENCODED_TABLE => put(b'F', &[&size(value)?, value]),
            ENCODED_ARRAY => put(b'A', &[&size(value)?, value]),
            _ => return None,
        },
        Value::Array(items) => {
            put(b'A', &[]);
            put_sized(out, |out| items.iter().try_for_each(|v| put_value(out, v)))?;
        }
        Value::Table(fields) => {
            put(b'F', &[]);
            put_table(out, fields.iter())?;
        }
    }
    Some(())
}

/// The entries of `x-death`, newest first.
pub fn deaths(message: &Message) -> impl Iterator<Item = &Fields> {
    let entries = match message.headers.get("x-death") {
        Some(Value::Array(entries)) => entries.as_slice(),
        _ => &[],
    };
    entries.iter().filter_map(|entry| match entry {
        Value::Table(fields) => Some(fields),
        _ => None,
    })
}

/// When the broker last dead-lettered it, to the second.
pub fn died_at(message: &Message) -> Option<Timestamp> {
    Timestamp::from_second(deaths(message).next()?.get("time")?.as_i64()?).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn delivered(properties: &[u8]) -> Option<Message> {
        let length = (properties.len() as u32 + 2).to_be_bytes();
        decode([&length[..], &[0, 0], properties, b"body"].concat())
    }

    #[test]
    fn headers_nested_past_the_limit_are_sent_as_they_came() {
        let mut nested = Value::Int(-2, Width::I16);
        for _ in 0..100 {
            nested = Value::Table(Fields::from_iter([("k", Value::Array(vec![nested]))]));
        }
        let mut message = Message::default();
        message.headers.push("CC", nested);
        let bytes = encode(&message).unwrap();
        let read = delivered(&bytes).unwrap();
        assert!(read.headers.get("CC").is_some());
        assert_eq!(encode(&read).unwrap(), bytes);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn whatever_decodes_survives_a_round_trip(
            tag in proptest::sample::select(&b"VtbBsuIilfdDTSxFA?"[..]),
            rest in proptest::collection::vec(prop_oneof![Just(0u8), any::<u8>()], 0..10),
        ) {
            let size = (rest.len() as u32 + 3).to_be_bytes();
            let bytes = [&[0x20, 0], &size[..], &[1, 0xff, tag], &rest].concat();
            if let Some(message) = delivered(&bytes) {
                prop_assert_eq!(delivered(&encode(&message).unwrap()), Some(message));
            }
        }
    }
}
