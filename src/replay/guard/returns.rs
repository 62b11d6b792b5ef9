//! Recognising our own messages when they come back without the replay's mark.

use foldhash::HashMap;

use crate::journal::run::Likeness;

/// Between this many and twice as many of the latest keys are remembered.
const GENERATION: usize = 200_000;

#[derive(Default)]
pub struct Returns {
    newer: HashMap<u64, (u64, Option<u64>)>,
    older: HashMap<u64, (u64, Option<u64>)>,
}

impl Returns {
    pub fn sent(&mut self, likeness: Likeness, seq: u64, order_key: Option<u64>) {
        if self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        self.newer
            .extend(likeness.sent_keys().map(|key| (key, (seq, order_key))));
    }

    /// The number and key of the message that this arrival is a copy of.
    pub fn find(&self, arrival: Likeness) -> Option<(u64, Option<u64>)> {
        let find = |key| {
            self.newer
                .get(&key)
                .or_else(|| self.older.get(&key))
                .copied()
        };
        arrival.arrival_keys().into_iter().find_map(find)
    }
}
