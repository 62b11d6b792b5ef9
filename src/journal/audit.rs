//! The audit file: append-only, hash-chained JSON Lines. A line ends with `prev`, the hash of the
//! line before, and `hash`, which covers every byte of the line before that member.

mod read;

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value, json};

pub use read::{Fault, Lines, Verification};

use super::files::{line_start, lock};
use super::{open_private, unwritable};
use crate::error::Result;

const VERSION: u64 = 1;
const HASH_DIGITS: usize = 64;
const FIRST_PREV: &str = "0000000000000000000000000000000000000000000000000000000000000000";
const PREV_MEMBER: &str = ",\"prev\":\"";
const HASH_MEMBER: &str = ",\"hash\":\"";

/// Who is acting, and where: part of every line.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    pub actor: String,
    /// The operating system's name for the user, which `DLQ_ACTOR` does not change.
    pub login: String,
    pub host: Option<String>,
    pub broker: Option<String>,
    /// The hash of the config in force.
    pub config: Option<String>,
}

#[derive(Clone)]
pub struct Audit {
    path: PathBuf,
    witness: Arc<Witness>,
}

pub struct Event<'a> {
    /// Starts with the command's name: `inspect`, `replay.start`, ...
    pub action: &'a str,
    pub queue: &'a str,
    pub operation: Option<&'a str>,
    /// More members, as a JSON object. Never a payload value or a credential.
    pub details: serde_json::Value,
}

impl Audit {
    pub fn new(path: PathBuf, witness: Witness) -> Self {
        Self {
            path,
            witness: Arc::new(witness),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends the event durably, with time and actor. Returns the new head hash.
    pub fn record(&self, event: Event<'_>) -> Result<String> {
        let file = open_private(&self.path)?;
        self.append(&file, event)
            .map_err(|cause| unwritable(&self.path, &cause))
    }

    pub fn head(&self) -> Result<Option<String>> {
        let Some((file, length)) = self.snapshot()? else {
            return Ok(None);
        };
        Ok(Tail::of(&file, length)
            .map_err(|cause| self.unreadable(&cause))?
            .head)
    }

    fn append(&self, mut file: &File, event: Event<'_>) -> io::Result<String> {
        lock(file, File::try_lock)?;
        let length = file.metadata()?.len();
        let tail = Tail::of(file, length)?;
        let mut members = self.members(event);
        if tail.end < length {
            members.insert("torn_bytes".to_owned(), (length - tail.end).into());
            file.set_len(tail.end)?;
        }
        members.insert(
            "prev".to_owned(),
            tail.head.as_deref().unwrap_or(FIRST_PREV).into(),
        );
        let mut covered = Value::Object(members).to_string();
        covered.pop();
        let hash = blake3::hash(covered.as_bytes()).to_string();
        let newline = if tail.lacks_newline { "\n" } else { "" };
        let line = format!("{newline}{covered}{HASH_MEMBER}{hash}\"}}\n");
        if let Err(cause) = file
            .write_all(line.as_bytes())
            .and_then(|()| file.sync_data())
        {
            // The action will not happen, so its line should not stay.
            let _ = file.set_len(tail.end);
            return Err(cause);
        }
        Ok(hash)
    }

    fn members(&self, event: Event<'_>) -> Map<String, Value> {
        let witness = &*self.witness;
        let fixed = [
            ("version", json!(VERSION)),
            ("at", json!(format!("{:.3}", jiff::Timestamp::now()))),
            ("actor", json!(witness.actor)),
            ("action", json!(event.action)),
            (
                "queue",
                json!(Some(event.queue).filter(|queue| !queue.is_empty())),
            ),
            ("operation", json!(event.operation)),
            ("login", json!(witness.login)),
            ("host", json!(witness.host)),
            ("config", json!(witness.config)),
        ];
        let mut members: Map<_, _> = fixed
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .collect();
        if let Value::Object(details) = event.details {
            for (name, value) in details {
                let taken = members.contains_key(&name) || name == "prev" || name == "hash";
                members.insert(if taken { format!("event_{name}") } else { name }, value);
            }
        }
        members
            .entry("broker")
            .or_insert_with(|| json!(witness.broker));
        members
    }
}

/// The end of the file, read without the rest of it.
struct Tail {
    head: Option<String>,
    /// Where the last whole line ends. Anything after it is a torn write.
    end: u64,
    /// The last line is whole but for its newline, as an editor may leave it.
    lacks_newline: bool,
}

impl Tail {
    fn of(file: &File, length: u64) -> io::Result<Self> {
        let read = |start: u64, end: u64| {
            let mut bytes = vec![0; (end - start) as usize];
            file.read_exact_at(&mut bytes, start).map(|()| bytes)
        };
        let end = line_start(file, length)?;
        if let Some(link) = Link::of(&read(end, length)?) {
            return Ok(Self {
                head: Some(link.hash.to_owned()),
                end: length,
                lacks_newline: true,
            });
        }
        let head = match end.checked_sub(1) {
            Some(newline) => Some(name_of(&read(line_start(file, newline)?, newline)?)),
            None => None,
        };
        Ok(Self {
            head,
            end,
            lacks_newline: false,
        })
    }
}

/// The parts of a line that chain it.
struct Link<'a> {
    covered: &'a [u8],
    prev: &'a str,
    hash: &'a str,
}

impl<'a> Link<'a> {
    fn of(line: &'a [u8]) -> Option<Self> {
        let last_member = |bytes: &'a [u8], name: &str| {
            let (rest, digits) = bytes
                .strip_suffix(b"\"")?
                .split_last_chunk::<HASH_DIGITS>()?;
            Some((
                rest.strip_suffix(name.as_bytes())?,
                std::str::from_utf8(digits).ok()?,
            ))
        };
        let (covered, hash) = last_member(line.trim_ascii_end().strip_suffix(b"}")?, HASH_MEMBER)?;
        let (_, prev) = last_member(covered, PREV_MEMBER)?;
        Some(Self {
            covered,
            prev,
            hash,
        })
    }
}

/// What the next line gives as `prev`. A damaged line must not block an incident, so it has a
/// name too, and stays for `audit verify` to find.
fn name_of(line: &[u8]) -> String {
    Link::of(line).map_or_else(
        || blake3::hash(line.trim_ascii_end()).to_string(),
        |link| link.hash.to_owned(),
    )
}
