//! Messages named by hash: those of a plan, or those that an earlier session of a run selected.
//! Two dead letters can be identical, so each name stands for one copy.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::plan_file::PlannedLetter;
use crate::error::Result;
use crate::journal::run::{Entry, Fate, History};
use crate::message::{LetterHash, Text};

#[derive(Clone)]
pub enum Wish {
    Planned(PlannedLetter),
    /// Selected earlier under this number, and not sent.
    Pending {
        seq: u64,
        tried: bool,
    },
    /// Confirmed earlier, so it only needs removing.
    Excused {
        seq: u64,
    },
}

/// What it would mean for two dead letters to have the same hash.
#[derive(Clone, Copy)]
pub enum Identity {
    /// They cannot: it covers a broker's own name for the message.
    Unique,
    /// They have the same ID, so they are copies of one message.
    Named,
    /// They can be two messages.
    Anonymous,
}

#[derive(Default)]
pub struct Wanted {
    wishes: HashMap<LetterHash, VecDeque<Wish>>,
    /// Nothing else is selected.
    pub exact: bool,
    /// What a plan fixes, by hash, for a resumed run as for a fresh one.
    fixed: HashMap<LetterHash, (Option<Text>, Option<LetterHash>)>,
    /// An identical message that no journal lists could follow from here on.
    twins_may_follow: bool,
    /// The queue can hold identical copies that the selection does not list.
    has_unlisted: bool,
}

impl Wanted {
    pub fn of_plan(letters: Vec<PlannedLetter>) -> Self {
        let mut wanted = Self {
            exact: true,
            ..Self::default()
        };
        wanted.fix(&letters);
        for letter in letters {
            wanted
                .wishes
                .entry(letter.hash)
                .or_default()
                .push_back(Wish::Planned(letter));
        }
        wanted
    }

    /// What is left to do of a run. `capped`: a limit or a plan may have taken only some copies.
    pub fn of_run(
        history: &History,
        capped: bool,
        entries: impl Iterator<Item = Result<(u64, Entry)>>,
    ) -> Result<Self> {
        let has_unlisted = capped || !history.listed;
        let mut wanted = Self {
            exact: history.listed,
            twins_may_follow: has_unlisted,
            has_unlisted,
            ..Self::default()
        };
        let doubtful = history.doubtful();
        for entry in entries {
            let (seq, entry) = entry?;
            let fate = history.fate(seq);
            if !fate.is_done() {
                // Unsent copies are served first: excusing one of those would lose it.
                let wishes = wanted.wishes.entry(entry.hash).or_default();
                let unsent = wishes.partition_point(|wish| matches!(wish, Wish::Pending { .. }));
                wishes.insert(
                    unsent,
                    Wish::Pending {
                        seq,
                        tried: fate != Fate::Waiting,
                    },
                );
                wanted.twins_may_follow &= fate != Fate::Waiting;
            } else if doubtful.contains(&seq) {
                wanted
                    .wishes
                    .entry(entry.hash)
                    .or_default()
                    .push_back(Wish::Excused { seq });
            }
        }
        Ok(wanted)
    }

    /// For a run of a plan that is resumed: the plan's messages that it had not come to yet.
    pub fn add_rest_of_plan(
        &mut self,
        letters: Vec<PlannedLetter>,
        entries: impl Iterator<Item = Result<(u64, Entry)>>,
    ) -> Result<()> {
        let mut rest = Self::of_plan(letters);
        for entry in entries {
            rest.wishes
                .get_mut(&entry?.1.hash)
                .and_then(VecDeque::pop_front);
        }
        for (hash, planned) in rest
            .wishes
            .into_iter()
            .filter(|(_, planned)| !planned.is_empty())
        {
            let wishes = self.wishes.entry(hash).or_default();
            planned.into_iter().for_each(|wish| wishes.push_back(wish));
            wishes
                .make_contiguous()
                .sort_by_key(|wish| matches!(wish, Wish::Excused { .. }));
        }
        (self.fixed, self.exact) = (rest.fixed, true);
        Ok(())
    }

    fn fix(&mut self, letters: &[PlannedLetter]) {
        self.fixed = letters
            .iter()
            .map(|letter| (letter.hash, (letter.target.clone(), letter.edited)))
            .collect();
    }

    pub fn is_served(&self) -> bool {
        self.wishes.is_empty()
    }

    pub fn hashes(&self) -> HashSet<LetterHash> {
        self.wishes.keys().copied().collect()
    }

    pub fn claim(&mut self, hash: LetterHash, identity: Identity) -> Option<Wish> {
        let wishes = self.wishes.get_mut(&hash)?;
        let wish = wishes.pop_front()?;
        if wishes.is_empty() {
            self.wishes.remove(&hash);
        }
        // Confirmed messages stand before the unsent ones. Past those, a match may be a twin that
        // was never listed, and in doubt it is not excused. Before them, only a twin that another
        // reader was holding can be; that is enough doubt where it may be a message of its own.
        let in_doubt = match identity {
            Identity::Unique => false,
            Identity::Named => self.twins_may_follow,
            Identity::Anonymous => self.has_unlisted,
        };
        match wish {
            Wish::Pending { tried: false, .. } => self.twins_may_follow = self.has_unlisted,
            Wish::Excused { .. } if in_doubt => return None,
            _ => {}
        }
        Some(wish)
    }

    /// Whether this target and edited body are the ones that the plan, if any, fixed.
    pub fn allows(
        &self,
        hash: LetterHash,
        target: Option<&Text>,
        edited: Option<LetterHash>,
    ) -> bool {
        self.fixed
            .get(&hash)
            .is_none_or(|fixed| fixed.0.as_ref() == target && fixed.1 == edited)
    }

    /// Those still unclaimed that were never sent.
    pub fn take_missing(&mut self) -> Vec<Wish> {
        let wishes = std::mem::take(&mut self.wishes).into_values().flatten();
        wishes
            .filter(|wish| !matches!(wish, Wish::Excused { .. }))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::run::Event;

    /// Whether a message that looks like the confirmed one of a killed run is removed unsent.
    fn is_excused(listed: bool, identity: Identity) -> bool {
        let [confirmed, unsent] = [b"a", b"b"].map(|body| LetterHash::of_bytes(body));
        let entries = || [confirmed, unsent].map(Entry::of);
        let mut history = History::default();
        history.apply(&Event::Selected {
            first: 0,
            letters: entries().into(),
        });
        history.apply(&Event::Done {
            at: jiff::Timestamp::UNIX_EPOCH,
            seqs: [0].into_iter().collect(),
            new_ids: Vec::new(),
        });
        history.listed = listed;
        let mut wanted = Wanted::of_run(&history, false, (0..).zip(entries()).map(Ok)).unwrap();
        wanted.claim(confirmed, identity).is_some()
    }

    #[test]
    fn a_message_without_an_id_is_excused_only_if_every_twin_is_listed() {
        assert!(!is_excused(false, Identity::Anonymous));
        assert!(is_excused(true, Identity::Anonymous));
        assert!(is_excused(false, Identity::Named));
    }
}
