//! Keeping the order of messages that share a key.

use foldhash::{HashMap, HashSet};

pub const HELD_BACK: &str =
    "held back to keep order: an earlier message of the same key failed again or was left";
pub const BLOCKED: &str = "its FIFO group is blocked by an earlier message that is not selected; --allow-reorder passes over that";
pub const OVERTAKES: &str =
    "the selection skips an earlier dead letter of the same key, so the order changes";

/// Past this many keys, skipping is no longer noticed; it bounds memory on a huge topic.
const MOST_SKIPPED_KEYS: usize = 3_000_000;

/// For each key that failed or was left, the place in the queue from which it is held back.
#[derive(Default)]
pub struct Holds(HashMap<u64, u64>);

impl Holds {
    pub fn hold(&mut self, key: Option<u64>, from: u64) {
        if let Some(key) = key {
            self.0
                .entry(key)
                .and_modify(|held| *held = from.min(*held))
                .or_insert(from);
        }
    }

    pub fn holds(&self, key: Option<u64>, place: u64) -> bool {
        key.and_then(|key| self.0.get(&key))
            .is_some_and(|from| place >= *from)
    }
}

/// The keys of dead letters that the selection passed over.
#[derive(Default)]
pub struct Skips(HashSet<u64>);

impl Skips {
    pub fn add(&mut self, key: Option<u64>) {
        if self.0.len() < MOST_SKIPPED_KEYS {
            self.0.extend(key);
        }
    }

    pub fn contains(&self, key: Option<u64>) -> bool {
        key.is_some_and(|key| self.0.contains(&key))
    }
}
