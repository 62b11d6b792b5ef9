//! A cause's ID: a hash of its source, its reason and its error with the variable parts masked.
//! Runbooks quote these IDs, so a change to what is masked is a breaking change.

mod mask;
mod spelling;
mod vocabulary;

use std::cell::RefCell;

use foldhash::HashMap;

use super::class;
use crate::message::{Class, Envelope, Text};

/// No vowels and no look-alikes, so an ID spells no word and can be read aloud.
const ALPHABET: &[u8; 28] = b"bcdfghjkmnpqrstvwxyz23456789";
const LETTERS: u64 = 20;
const ID_LENGTH: usize = 8;
const CACHED_CAUSES: usize = 4096;

#[derive(Default)]
struct Cache {
    key: String,
    causes: HashMap<String, (Text, Class)>,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// The group and class of an envelope. A reason that `is_coded` is the whole cause.
pub fn cause(envelope: &Envelope, is_coded: bool) -> (Text, Class) {
    CACHE.with_borrow_mut(|Cache { key, causes }| {
        let reason = envelope.reason.as_deref().unwrap_or_default();
        key.clear();
        key.extend([
            envelope.source.as_deref().unwrap_or_default(),
            "\0",
            reason,
            "\0",
        ]);
        let error_start = key.len();
        // Java's message for this is the host's name, which need not look like one.
        let is_whole_cause = is_coded || reason == "UnknownHostException";
        if let (Some(error), false) = (&envelope.error, is_whole_cause) {
            mask::mask(error, key);
        }
        if let Some(known) = causes.get(key) {
            return known.clone();
        }
        if causes.len() == CACHED_CAUSES {
            causes.clear();
        }
        let cause = (id(key), class::of(reason, &key[error_start..]));
        causes.insert(key.clone(), cause.clone());
        cause
    })
}

/// Starts with a letter, so that no spreadsheet takes it for a number.
fn id(key: &str) -> Text {
    let mut bytes = [0; 8];
    bytes.copy_from_slice(&blake3::hash(key.as_bytes()).as_bytes()[..8]);
    let mut number = u64::from_le_bytes(bytes);
    let digit = |place| {
        let base = if place == 0 {
            LETTERS
        } else {
            ALPHABET.len() as u64
        };
        let digit = ALPHABET[(number % base) as usize];
        number /= base;
        char::from(digit)
    };
    (0..ID_LENGTH).map(digit).collect()
}
