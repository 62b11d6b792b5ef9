//! What may be shown of a message.

use std::borrow::Cow;

use crate::message::{Envelope, Message};

/// Text without e-mail addresses, card and account numbers, tokens and URL credentials.
pub fn scrub(_text: &str) -> Cow<'_, str> {
    todo!()
}

pub struct Redactor {}

impl Redactor {
    pub fn new(_reveal: bool, _show_fields: &[String]) -> Self {
        todo!()
    }

    pub fn envelope(&self, _envelope: &Envelope) -> Envelope {
        todo!()
    }

    /// The message as `inspect --format jsonl` prints it.
    pub fn view(&self, _message: &Message, _envelope: &Envelope) -> View {
        todo!()
    }
}

#[derive(Clone, serde::Serialize)]
pub struct View {}
