//! A message as one line of JSON, with nothing lost: the format of `file:` queues and exports.

use super::Message;
use crate::error::Result;

/// Appends the message and a newline.
pub fn write(_message: &Message, _out: &mut Vec<u8>) {
    todo!()
}

/// Reads one line. The error names the cause, never a value.
pub fn read(_line: &bytes::Bytes) -> Result<Message> {
    todo!()
}
