//! Between Kafka's records and messages.

use bytes::Bytes;
use jiff::Timestamp;

use super::ffi::{Fault, Record};
use crate::broker::{Letter, Receipt};
use crate::message::{BrokerKind, Fields, Message, Value};

pub const PARTITION: &str = "partition";
pub const OFFSET: &str = "offset";
pub const TIMESTAMP: &str = "timestamp";

/// What a receipt stands for. Receipts sort by partition, then offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub partition: i32,
    pub offset: i64,
    /// How many offsets just before it hold no record. Marking them with it keeps ranges whole.
    pub gap: i64,
}

const GAP_BITS: u32 = 40;
const MAX_GAP: i64 = (1 << GAP_BITS) - 1;

impl From<Place> for Receipt {
    fn from(place: Place) -> Self {
        let position = (place.partition as u128) << 64 | place.offset as u128;
        let packed = position << GAP_BITS | place.gap.clamp(0, MAX_GAP) as u128;
        Self((packed >> 64) as u64, packed as u64)
    }
}

impl From<Receipt> for Place {
    fn from(receipt: Receipt) -> Self {
        let packed = u128::from(receipt.0) << 64 | u128::from(receipt.1);
        Self {
            partition: (packed >> (64 + GAP_BITS)) as i32,
            offset: (packed >> GAP_BITS) as i64,
            gap: packed as i64 & MAX_GAP,
        }
    }
}

pub fn letter(record: &Record<'_>, gap: i64) -> Result<Letter, Fault> {
    let place = Place {
        partition: record.partition(),
        offset: record.offset(),
        gap,
    };
    Ok(Letter {
        receipt: place.into(),
        message: message(record)?,
        stored_at: (record.timestamp()).and_then(|ms| Timestamp::from_millisecond(ms).ok()),
        sealed: None,
        hash: None,
    })
}

/// Copies the record's bytes into one allocation, which its parts share.
pub fn message(record: &Record<'_>) -> Result<Message, Fault> {
    let (key, body, headers) = (record.key(), record.value(), record.headers()?);
    let header_parts = headers
        .iter()
        .flat_map(|&(name, value)| [Some(name), value]);
    let parts = [key, body].into_iter().chain(header_parts).flatten();
    let mut all = Vec::with_capacity(parts.clone().map(<[u8]>::len).sum());
    parts.for_each(|part| all.extend_from_slice(part));
    let mut all = Bytes::from(all);
    let mut take = |part: &[u8]| all.split_to(part.len());

    let (key, body) = (key.map(&mut take), body.map(&mut take));
    let headers = headers.iter().map(|&(name, value)| {
        let name = take(name);
        match value {
            None => (name, Value::Null),
            Some(value) if simdutf8::basic::from_utf8(value).is_ok() => {
                (name, Value::Text(take(value)))
            }
            Some(value) => (name, Value::Bytes(take(value))),
        }
    });
    let mut properties = Fields(Vec::with_capacity(3));
    properties.push(PARTITION, Value::int(record.partition().into()));
    properties.push(OFFSET, Value::int(record.offset()));
    if let Some(stamp) = record.timestamp() {
        properties.push(TIMESTAMP, Value::int(stamp));
    }
    Ok(Message {
        broker: BrokerKind::Kafka,
        key: key.map(Into::into),
        properties,
        headers: Fields(headers.collect()),
        body: body.map(Into::into),
    })
}

pub fn number(message: &Message, property: &str) -> Option<i64> {
    message.properties.get(property)?.as_i64()
}

/// The bytes of an uncompressed batch of this one record: what `max.message.bytes` limits.
pub fn size(message: &Message) -> usize {
    const BATCH_HEADER: usize = 61;
    /// Attributes, and the deltas of timestamp and offset.
    const RECORD_HEADER: usize = 3;
    let varint = |number: usize| (number * 2).max(1).ilog2() as usize / 7 + 1;
    let sized = |length: usize| varint(length) + length;
    let headers = (message.headers.iter())
        .map(|(name, value)| sized(name.len()) + sized(value.as_bytes().map_or(0, <[u8]>::len)));
    let record = RECORD_HEADER
        + sized(message.key.as_ref().map_or(0, |key| key.len()))
        + sized(message.body_bytes().len())
        + varint(message.headers.len())
        + headers.sum::<usize>();
    BATCH_HEADER + sized(record)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receipts_keep_their_place_and_its_order() {
        let places = [
            (0, 0, 0),
            (0, 7, 6),
            (0, i64::MAX, MAX_GAP),
            (199_999, 1, 0),
        ];
        let places = places.map(|(partition, offset, gap)| Place {
            partition,
            offset,
            gap,
        });
        let receipts = places.map(Receipt::from);
        assert!(receipts.is_sorted());
        assert_eq!(receipts.map(Place::from), places);
    }
}
