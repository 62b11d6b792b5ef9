//! A message as one line of JSON, with nothing lost: the format of `file:` queues, exports and
//! archives. `docs/file.md` describes it.

mod fault;
mod reader;
mod writer;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Envelope, LetterHash, Message, Width};
use crate::error::{Error, Result};

pub use reader::{leading_sources, read_record};
pub use writer::write_record;

const VERSION: u64 = 1;

/// A bare integer is an `I64`.
const WIDTH_TAGS: [(Width, &str); 7] = [
    (Width::I8, "$i8"),
    (Width::U8, "$u8"),
    (Width::I16, "$i16"),
    (Width::U16, "$u16"),
    (Width::I32, "$i32"),
    (Width::U32, "$u32"),
    (Width::I64, "$i64"),
];

/// All that a line can say.
#[derive(Debug, Default)]
pub struct Record {
    /// Empty if the line is `sealed`.
    pub message: Message,
    pub stored_at: Option<Timestamp>,
    pub sealed: Option<Box<Sealed>>,
}

/// An encrypted message, and what may be known of it without the key.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sealed {
    pub envelope: Envelope,
    /// Of the body.
    pub size: u64,
    /// A Kafka record's partition and offset, by which it can be selected.
    pub position: Option<(i64, i64)>,
    /// Names the file that holds the data key.
    pub key: LetterHash,
    /// Its nonce, unique in the export.
    pub number: u64,
    /// The encrypted line, in base64.
    pub data: String,
}

/// Appends the message and a newline.
pub fn write(message: &Message, out: &mut Vec<u8>) {
    write_record(Content::Clear(message), None, &[], out);
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Clear(&'a Message),
    Sealed(&'a Sealed),
}

/// Reads one line. The error names the cause, never a value.
pub fn read(line: &[u8]) -> Result<Message> {
    let record = read_record(line)?;
    match record.sealed {
        None => Ok(record.message),
        Some(_) => Err(Error::failed("the message is encrypted")),
    }
}

/// The file that holds a queue's lines. A RabbitMQ name may have a slash, which a file's may not.
pub fn file_name(queue: &str) -> String {
    format!("{}.jsonl", queue.replace('/', "%2F"))
}
