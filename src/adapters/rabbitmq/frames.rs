//! The few AMQP frames that carry messages and their confirms.

use std::io;

use bytes::{Buf, BufMut, Bytes};
use lapin::ErrorKind;
use lapin::protocol::AMQPError;

use super::convert;
use super::mail::{Content, Event};
use crate::message::Message;

pub const METHOD: u8 = 1;
pub const HEADER: u8 = 2;
const BODY: u8 = 3;
pub const HEARTBEAT: u8 = 8;
const TLS_ALERT: u8 = 0x15;
const FRAME_END: u8 = 0xce;
/// Type, channel and length.
const FRAME_HEAD: usize = 7;
/// Class, weight and body size, before a content header's properties.
const CONTENT_HEAD: usize = 12;
/// What a frame must have room for besides the properties.
pub const PROPERTIES_OVERHEAD: usize = FRAME_HEAD + CONTENT_HEAD + 1;
/// The most that RabbitMQ can be set to take.
const LARGEST_BODY: u64 = 512 << 20;

pub const PUBLISH: [u8; 4] = [0, 60, 0, 40];
/// With no answer wanted.
pub const CONFIRM_SELECT: [u8; 5] = [0, 85, 0, 10, 1];

pub struct Frame<'a> {
    pub kind: u8,
    pub channel: u16,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Takes the first frame off `input`, if all of it is there.
    pub fn next(input: &mut &'a [u8]) -> io::Result<Option<Self>> {
        let Some((mut head, rest)) = input.split_at_checked(FRAME_HEAD) else {
            return Ok(None);
        };
        let (kind, channel, length) = (head.get_u8(), head.get_u16(), head.get_u32() as usize);
        match kind {
            METHOD | HEADER | BODY | HEARTBEAT => {}
            TLS_ALERT => return Err(io::Error::other("the port expects TLS (amqps://)")),
            _ => return Err(io::Error::other("the port does not speak AMQP 0-9-1")),
        }
        let Some((payload, [end, rest @ ..])) = rest.split_at_checked(length) else {
            return Ok(None);
        };
        if *end != FRAME_END {
            return Err(malformed());
        }
        *input = rest;
        Ok(Some(Self {
            kind,
            channel,
            payload,
        }))
    }
}

pub fn put_frame(out: &mut impl BufMut, kind: u8, channel: u16, parts: &[&[u8]]) {
    out.put_u8(kind);
    out.put_u16(channel);
    out.put_u32(parts.iter().map(|part| part.len() as u32).sum());
    parts.iter().for_each(|part| out.put_slice(part));
    out.put_u8(FRAME_END);
}

/// Publishes to the message's `exchange` and `routing_key` properties. `None`, with nothing
/// written, if it has no AMQP form in frames of that size.
pub fn put_publish(
    out: &mut Vec<u8>,
    channel: u16,
    message: &Message,
    mandatory: bool,
    frame_max: usize,
) -> Option<()> {
    let short = |name| {
        let text = message.properties.text(name)?;
        Some(([u8::try_from(text.len()).ok()?], text.as_bytes()))
    };
    let (exchange, key) = (short("exchange")?, short("routing_key")?);
    let properties = convert::encode(message)?;
    if properties.len() + PROPERTIES_OVERHEAD > frame_max {
        return None;
    }
    let (body, flags) = (message.body_bytes(), [mandatory.into()]);
    let address = [&exchange.0, exchange.1, &key.0, key.1].concat();
    put_frame(out, METHOD, channel, &[&PUBLISH, &[0, 0], &address, &flags]);
    let size = (body.len() as u64).to_be_bytes();
    put_frame(out, HEADER, channel, &[&[0, 60, 0, 0], &size, &properties]);
    for chunk in body.chunks(frame_max - FRAME_HEAD - 1) {
        put_frame(out, BODY, channel, &[chunk]);
    }
    Some(())
}

pub enum Meaning {
    /// Not about a message.
    Other,
    /// Part of a message that has more to come.
    Part,
    Event(Event),
    /// The channel ends, with the broker's reason if it was the one to close it.
    End(Option<lapin::Error>),
    Greeting {
        major: u32,
    },
}

/// Gathers one channel's frames into events.
#[derive(Default)]
pub struct Assembly {
    /// The exchange and routing key of the message whose header comes next.
    address: Vec<u8>,
    content: Option<Content>,
    missing: usize,
}

impl Assembly {
    pub fn add(&mut self, frame: &Frame<'_>) -> io::Result<Meaning> {
        let meaning = match frame.kind {
            METHOD => self.method(frame.payload),
            HEADER => self.header(frame.payload),
            BODY => self.body(frame.payload),
            _ => Some(Meaning::Other),
        };
        meaning.ok_or_else(malformed)
    }

    fn method(&mut self, mut input: &[u8]) -> Option<Meaning> {
        let name = (input.try_get_u16().ok()?, input.try_get_u16().ok()?);
        let (tag, redelivered) = match name {
            // basic.deliver
            (60, 60) => {
                short(&mut input)?;
                (input.try_get_u64().ok()?, input.try_get_u8().ok()? & 1 == 1)
            }
            // basic.return
            (60, 50) => {
                reply(&mut input)?;
                (0, false)
            }
            // basic.ack, basic.nack
            (60, method @ (80 | 120)) => {
                return Some(Meaning::Event(Event::Confirm {
                    tag: input.try_get_u64().ok()?,
                    multiple: input.try_get_u8().ok()? & 1 == 1,
                    acked: method == 80,
                }));
            }
            // channel.close, channel.close-ok
            (20, 40) => return Some(Meaning::End(refusal(input))),
            (20, 41) => return Some(Meaning::End(None)),
            // connection.start
            (10, 10) => {
                let major = convert::major_version(Bytes::copy_from_slice(input.get(2..)?));
                let major = major.unwrap_or_default();
                return Some(Meaning::Greeting { major });
            }
            _ => return Some(Meaning::Other),
        };
        input.clone_into(&mut self.address);
        let content = Content {
            tag,
            redelivered,
            data: Vec::new(),
        };
        (self.content.replace(content).is_none()).then_some(Meaning::Part)
    }

    fn header(&mut self, payload: &[u8]) -> Option<Meaning> {
        let (head, properties) = payload.split_at_checked(CONTENT_HEAD)?;
        let size = Some((&head[4..]).get_u64()).filter(|size| *size <= LARGEST_BODY)?;
        let data = &mut self.content.as_mut().filter(|c| c.data.is_empty())?.data;
        let length = self.address.len() + properties.len();
        self.missing = size as usize;
        data.reserve_exact(4 + length + self.missing);
        data.put_u32(length as u32);
        data.extend_from_slice(&self.address);
        data.extend_from_slice(properties);
        self.body(&[])
    }

    fn body(&mut self, part: &[u8]) -> Option<Meaning> {
        let content = self.content.as_mut().filter(|c| !c.data.is_empty())?;
        self.missing = self.missing.checked_sub(part.len())?;
        content.data.extend_from_slice(part);
        Some(match self.content.take_if(|_| self.missing == 0) {
            Some(whole) => Meaning::Event(Event::Content(whole)),
            None => Meaning::Part,
        })
    }
}

fn short<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::from(input.try_get_u8().ok()?);
    input.split_off(..length)
}

fn reply<'a>(input: &mut &'a [u8]) -> Option<(u16, &'a [u8])> {
    Some((input.try_get_u16().ok()?, short(input)?))
}

fn refusal(mut input: &[u8]) -> Option<lapin::Error> {
    let (code, text) = reply(&mut input)?;
    // The broker may cut the text in the middle of a character.
    let text = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    Some(ErrorKind::ProtocolError(AMQPError::from_id(code, text.into())?).into())
}

fn malformed() -> io::Error {
    io::Error::other("the broker sent a malformed AMQP frame")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn frames_out_of_place_or_cut_short_are_errors_and_never_panic(
            frames in proptest::collection::vec((
                METHOD..=BODY,
                proptest::sample::select(&[[0, 60, 0, 60], [0, 60, 0, 50], [0, 60, 0, 80], [0, 20, 0, 40], [0, 10, 0, 10], [0; 4]][..]),
                proptest::collection::vec(prop_oneof![4 => Just(0u8), 1 => any::<u8>()], 0..16),
            ), 1..5),
        ) {
            let (mut assembly, mut begun) = (Assembly::default(), false);
            for (kind, name, rest) in frames {
                let payload = [&name[..], &rest].concat();
                let meaning = assembly.add(&Frame { kind, channel: 1, payload: &payload });
                begun |= kind == METHOD;
                prop_assert!(begun || meaning.is_err());
            }
        }
    }
}
