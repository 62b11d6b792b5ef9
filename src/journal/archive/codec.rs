//! Messages as bytes, with nothing lost. `docs/formats.md` gives the layout; a change to it needs
//! a new archive version.

use bytes::{Buf, Bytes};

use crate::message::{BrokerKind, Fields, Message, Payload, Value, Width};

/// Each is stored as its position here.
const BROKERS: [BrokerKind; 4] = [
    BrokerKind::File,
    BrokerKind::RabbitMq,
    BrokerKind::Sqs,
    BrokerKind::Kafka,
];
const WIDTHS: [Width; 7] = [
    Width::I8,
    Width::U8,
    Width::I16,
    Width::U16,
    Width::I32,
    Width::U32,
    Width::I64,
];

fn position<T: PartialEq>(list: &[T], item: &T) -> u8 {
    list.iter()
        .position(|other| other == item)
        .expect("the list has every variant") as u8
}

pub fn write(message: &Message, out: &mut Vec<u8>) {
    out.push(position(&BROKERS, &message.broker));
    write_payload(message.key.as_ref(), out);
    write_fields(&message.properties, out);
    write_fields(&message.headers, out);
    write_payload(message.body.as_ref(), out);
}

/// LEB128.
fn write_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn write_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    write_number(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

fn write_payload(payload: Option<&Payload>, out: &mut Vec<u8>) {
    out.push(u8::from(payload.is_some()));
    if let Some(payload) = payload {
        write_bytes(payload.expose(), out);
    }
}

fn write_fields(fields: &Fields, out: &mut Vec<u8>) {
    write_number(fields.len() as u64, out);
    for (name, value) in fields.iter() {
        write_bytes(name, out);
        write_value(value, out);
    }
}

fn write_value(value: &Value, out: &mut Vec<u8>) {
    let mut numeric = |tags: &[u8], number: u64| {
        out.extend_from_slice(tags);
        write_number(number, out);
    };
    match value {
        Value::Null => out.push(b'0'),
        Value::Bool(flag) => numeric(b"?", u64::from(*flag)),
        Value::Int(number, width) => {
            numeric(&[b'i', position(&WIDTHS, width)], number.cast_unsigned())
        }
        Value::F32(bits) => numeric(b"f", u64::from(*bits)),
        Value::F64(bits) => numeric(b"F", *bits),
        Value::Decimal { scale, value } => numeric(&[b'd', *scale], u64::from(*value)),
        Value::Timestamp(seconds) => numeric(b"t", *seconds),
        Value::Text(bytes) => {
            out.push(b's');
            write_bytes(bytes, out);
        }
        Value::Bytes(bytes) => {
            out.push(b'b');
            write_bytes(bytes, out);
        }
        Value::Typed { data_type, value } => {
            out.push(b'T');
            write_bytes(data_type.as_bytes(), out);
            write_bytes(value, out);
        }
        Value::Array(items) => {
            numeric(b"[", items.len() as u64);
            items.iter().for_each(|item| write_value(item, out));
        }
        Value::Table(fields) => {
            out.push(b'{');
            write_fields(fields, out);
        }
    }
}

/// `None` if the bytes are not whole messages. The messages share the buffer.
pub fn read_all(bytes: Bytes) -> Option<Vec<Message>> {
    let mut input = Input(bytes);
    let mut messages = Vec::new();
    while !input.0.is_empty() {
        messages.push(Message {
            broker: input.one_of(&BROKERS)?,
            key: input.payload()?,
            properties: input.fields()?,
            headers: input.fields()?,
            body: input.payload()?,
        });
    }
    Some(messages)
}

struct Input(Bytes);

impl Input {
    fn byte(&mut self) -> Option<u8> {
        self.0.try_get_u8().ok()
    }

    fn one_of<T: Copy>(&mut self, list: &[T]) -> Option<T> {
        list.get(usize::from(self.byte()?)).copied()
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return number.try_into().ok();
            }
        }
        None
    }

    fn bytes(&mut self) -> Option<Bytes> {
        let length: usize = self.number()?;
        (length <= self.0.len()).then(|| self.0.split_to(length))
    }

    fn payload(&mut self) -> Option<Option<Payload>> {
        let present = self.one_of(&[false, true])?;
        Some(if present {
            Some(self.bytes()?.into())
        } else {
            None
        })
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number::<u64>()?).map(|_| item(self)).collect()
    }

    fn fields(&mut self) -> Option<Fields> {
        self.list(|input| Some((input.bytes()?, input.value()?)))
            .map(Fields)
    }

    fn value(&mut self) -> Option<Value> {
        Some(match self.byte()? {
            b'0' => Value::Null,
            b'?' => Value::Bool(self.one_of(&[false, true])?),
            b'i' => {
                let width = self.one_of(&WIDTHS)?;
                Value::Int(self.number::<u64>()?.cast_signed(), width)
            }
            b'f' => Value::F32(self.number()?),
            b'F' => Value::F64(self.number()?),
            b'd' => Value::Decimal {
                scale: self.byte()?,
                value: self.number()?,
            },
            b't' => Value::Timestamp(self.number()?),
            b's' => Value::Text(self.bytes()?),
            b'b' => Value::Bytes(self.bytes()?),
            b'T' => Value::Typed {
                data_type: std::str::from_utf8(&self.bytes()?).ok()?.into(),
                value: self.bytes()?,
            },
            b'[' => Value::Array(self.list(Self::value)?),
            b'{' => Value::Table(self.fields()?),
            _ => return None,
        })
    }
}
