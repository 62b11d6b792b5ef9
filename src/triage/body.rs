//! Bodies decoded for reading: a copy, never what is sent.

use std::borrow::Cow;

/// The bytes, inflated up to a limit if they are gzip.
pub fn inflated(_body: &[u8]) -> Cow<'_, [u8]> {
    todo!()
}
