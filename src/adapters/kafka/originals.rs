//! A share group's dead letter may be only a pointer, with a null key and value. Sent as it is, it
//! would be a tombstone, so the record that it points to is fetched.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::admin::Admin;
use super::convert::{self, TIMESTAMP, number};
use super::cursor::Cursor;
use super::ffi::Client;
use super::prefetch::Prefetch;
use crate::broker::Outgoing;
use crate::error::{Kind, Result};
use crate::message::{Message, Text};

/// Pointers come in about their originals' order, so each fetch keeps the records that follow.
const WINDOW: i64 = 512;
const WINDOW_BYTES: usize = 4 << 20;
/// How far a producer's clock may be ahead of the broker's.
const CLOCK_SKEW_MS: i64 = 60_000;

#[derive(Clone)]
pub struct Pointer {
    topic: Text,
    partition: i32,
    offset: i64,
    written_ms: Option<i64>,
}

impl Pointer {
    pub fn of(outgoing: &Outgoing) -> Option<Self> {
        let (message, envelope) = (&outgoing.message, &outgoing.envelope);
        if message.key.is_some() || message.body.is_some() {
            return None;
        }
        Some(Self {
            topic: envelope.source.clone()?,
            partition: envelope.source_partition?,
            offset: envelope.source_offset?,
            written_ms: number(message, TIMESTAMP),
        })
    }
}

#[derive(Default)]
pub struct Originals {
    client: Option<Client>,
    /// What each topic holds, or why it cannot be read.
    spans: HashMap<Text, Result<Vec<Range<i64>>>>,
    window_of: (Text, i32),
    window: BTreeMap<i64, Message>,
}

impl Originals {
    /// The original, or why the pointer must stay. Blocks.
    pub fn fetch(&mut self, admin: &Admin, pointer: &Pointer) -> Result<Result<Message, String>> {
        let is_near = self.window_of == (pointer.topic.clone(), pointer.partition);
        if !(is_near && self.window.contains_key(&pointer.offset)) {
            match self.move_window(admin, pointer) {
                Err(error) if matches!(error.kind, Kind::Missing | Kind::Denied) => {
                    return Ok(Err(format!("it only points to its original, and {error}")));
                }
                moved => moved?,
            }
        }
        // A record newer than its pointer belongs to a recreated topic.
        let is_older = |original: &&Message| match (number(original, TIMESTAMP), pointer.written_ms)
        {
            (Some(sent), Some(died)) => sent <= died.saturating_add(CLOCK_SKEW_MS),
            _ => true,
        };
        let gone = || {
            format!(
                "it only points to its original, which {} no longer has",
                pointer.topic
            )
        };
        Ok((self.window.get(&pointer.offset).filter(is_older).cloned()).ok_or_else(gone))
    }

    fn move_window(&mut self, admin: &Admin, pointer: &Pointer) -> Result<()> {
        let (topic, partition, offset) = (&pointer.topic, pointer.partition, pointer.offset);
        self.window.clear();
        self.window_of = (topic.clone(), partition);
        let spans = self.spans.entry(topic.clone());
        let spans = spans.or_insert_with(|| admin.spans(&admin.readable(topic)?));
        let span = spans
            .as_ref()
            .map_err(Clone::clone)?
            .get(partition as usize);
        let Some(span) = span.filter(|span| span.contains(&offset)) else {
            return Ok(());
        };
        let client = match &mut self.client {
            Some(client) => client,
            none => none.insert(admin.settings.reader(Prefetch::CAUTIOUS)?),
        };
        let failed = |cause| admin.explain(&cause, "Read", topic);
        let range = offset..span.end.min(offset + WINDOW);
        let mut cursor = Cursor::open(client, topic, partition, range).map_err(failed)?;
        let mut bytes = 0;
        while bytes < WINDOW_BYTES
            && let Some(message) = cursor.next(convert::message).map_err(failed)?
        {
            let message = message.map_err(failed)?;
            bytes += message.weight();
            self.window.insert(cursor.rest.start - 1, message);
        }
        Ok(())
    }
}
