//! A cause's ID: a hash of its source, its reason and its error with the variable parts masked.
//! Runbooks quote these IDs, so a change to what is masked is a breaking change.

mod mask;
mod serials;
mod spelling;
mod vocabulary;

use std::cell::RefCell;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::class;
use crate::message::{Class, Envelope, Text};

/// No vowels and no look-alikes, so an ID spells no word and can be read aloud.
const ALPHABET: &[u8; 28] = b"bcdfghjkmnpqrstvwxyz23456789";
const LETTERS: u64 = 20;
const ID_LENGTH: usize = 8;
const MEMO_BYTES: usize = 512 << 10;

type Cause = (Text, Class);

/// Answers for recent questions.
#[derive(Default)]
struct Memo {
    causes: HashMap<Box<[u8]>, Cause>,
    bytes: usize,
}

impl Memo {
    fn recall(&mut self, question: &[u8], answer: impl FnOnce() -> Cause) -> Cause {
        if let Some(known) = self.causes.get(question) {
            return known.clone();
        }
        if self.bytes > MEMO_BYTES {
            self.causes.clear();
            self.bytes = 0;
        }
        self.bytes += question.len() + size_of::<Cause>();
        let cause = answer();
        self.causes.insert(question.into(), cause.clone());
        cause
    }
}

#[derive(Default)]
struct Cache {
    question: Vec<u8>,
    by_error: Memo,
    by_masked_error: Memo,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

/// The group and class of an envelope. A reason that `is_coded` is the whole cause.
pub fn cause(envelope: &Envelope, is_coded: bool) -> Cause {
    let source = envelope.source.as_deref().unwrap_or_default();
    let reason = envelope.reason.as_deref().unwrap_or_default();
    // Java's message for this is the host's name, which need not look like one.
    let is_whole_cause = is_coded || reason == "UnknownHostException";
    let error = envelope.error.as_deref().filter(|_| !is_whole_cause);
    CACHE.with_borrow_mut(
        |Cache {
             question,
             by_error,
             by_masked_error,
         }| {
            question.clear();
            for part in [source, reason] {
                question.extend_from_slice(&part.len().to_le_bytes());
                question.extend_from_slice(part.as_bytes());
            }
            let error_start = question.len();
            question.extend_from_slice(error.unwrap_or_default().as_bytes());
            serials::level(&mut question[error_start..]);
            by_error.recall(question, || {
                let mut key = [source, reason, ""].join("\0");
                let masked_start = key.len();
                mask::mask(&question[error_start..].to_str_lossy(), &mut key);
                by_masked_error.recall(key.as_bytes(), || {
                    (id(&key), class::of(reason, &key[masked_start..]))
                })
            })
        },
    )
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
