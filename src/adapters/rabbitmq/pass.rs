//! One pass over a queue: which messages are its backlog, which came later, and which are held.

mod retake;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;

use super::convert::died_at;
use super::depth::other_consumers;
use super::hold::Place;
use super::lease::Exclusive;
use super::reader::{Reader, Taken};
use super::rotate::{Rotation, has_priority, unmoved};
use super::session::locked;
use super::target::Roads;
use crate::broker::{Arrivals, Coverage, Letter, Read, Receipt, ScanOptions};
use crate::error::Result;
use crate::message::LetterHash;

/// The most bytes to hold at once: the broker keeps held messages in memory.
const BYTE_BUDGET: u64 = 512 << 20;

struct Entry {
    /// `None` while the broker has it back.
    place: Option<Place>,
    bytes: u64,
    /// By which it is recognised if it has to be taken again.
    hash: Option<LetterHash>,
}

/// The messages that the caller has been given and that are still in the queue.
#[derive(Default)]
pub struct Receipts {
    entries: foldhash::HashMap<Receipt, Entry>,
    bytes: u64,
    issued: u64,
}

impl Receipts {
    pub fn place(&self, receipt: Receipt) -> Option<Place> {
        self.entries.get(&receipt)?.place
    }

    pub fn forget(&mut self, receipt: Receipt) {
        self.bytes -= self.entries.remove(&receipt).map_or(0, |entry| entry.bytes);
    }
}

pub struct Pass {
    pub reader: Reader,
    pub roads: Arc<Roads>,
    pub options: ScanOptions,
    pub receipts: Arc<Mutex<Receipts>>,
    pub turn: Option<Exclusive>,
    /// Under `--rotate`, on a queue too deep to hold.
    pub rotation: Option<Rotation>,
    pub depth: u64,
    /// Messages that died after this came later.
    pub began: Timestamp,
    /// How long to hold before letting go and taking again.
    pub hold_time: Duration,
    pub progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    /// How much of the depth has been taken.
    counted: u64,
    /// Our own copies at the tail.
    rotated: u64,
    pub backlog: VecDeque<Vec<Letter>>,
    newcomers: Vec<Letter>,
    /// Why the pass may have missed messages.
    pub doubt: Option<String>,
    /// Nothing more will be taken as backlog.
    exhausted: bool,
    end: Option<Coverage>,
}

impl Pass {
    fn remaining(&self) -> u64 {
        match self.progress.exhausted {
            true => 0,
            false => self.depth.saturating_sub(self.progress.counted),
        }
    }

    /// How many more may be held.
    fn room(&self) -> u64 {
        let receipts = locked(&self.receipts);
        if receipts.bytes >= BYTE_BUDGET || self.reader.holds.crowded() {
            return 0;
        }
        (self.options.hold_limit).saturating_sub(receipts.entries.len() as u64)
    }

    /// Whether the messages wanted, judged by those held now, are more than can be held.
    pub fn needs_rotation(&self) -> bool {
        let wanted = self.depth.min(self.options.wanted.unwrap_or(u64::MAX));
        let receipts = locked(&self.receipts);
        let size = receipts.bytes.checked_div(receipts.entries.len() as u64);
        wanted > self.options.hold_limit || wanted * size.unwrap_or_default() > BYTE_BUDGET / 4
    }

    /// Whether to take a block before it is asked for.
    pub fn reads_ahead(&self) -> bool {
        (self.options.wanted).is_none_or(|wanted| self.progress.counted < wanted)
    }

    /// Takes blocks until there are letters to give, or says why there are none.
    pub async fn fill(&mut self) -> Result<Option<Read>> {
        while self.progress.backlog.is_empty() {
            if self.remaining() == 0 {
                return Ok(Some(Read::End(self.coverage().await?)));
            }
            let wanted = self.options.wanted.filter(|_| self.reads_ahead());
            let wanted = wanted.map_or(u64::MAX, |wanted| wanted - self.progress.counted);
            let most = self.remaining().min(self.room()).min(wanted);
            if most == 0 {
                return Ok(Some(Read::Full(self.why_full())));
            }
            let asked = self.reader.next_block(most);
            let Some(block) = self.take(asked).await? else {
                continue;
            };
            let short = (block.len() as u64) < asked;
            self.sort(block);
            if short {
                let missing = self.remaining();
                self.progress.exhausted = true;
                self.progress.doubt = Some(format!(
                    "{missing} messages expired or went to another consumer during the scan"
                ));
            }
        }
        Ok(None)
    }

    fn why_full(&self) -> String {
        let held = locked(&self.receipts).entries.len() as u64;
        let (which, way) = match held >= self.options.hold_limit {
            true => ("the scan limit", "raise --scan-limit, or "),
            false => ("as much as the broker should hold in memory", ""),
        };
        format!(
            "{held} messages are held, which is {which}; {way}walk the whole queue with --rotate"
        )
    }

    async fn coverage(&mut self) -> Result<Coverage> {
        if let Some(end) = &self.progress.end {
            return Ok(end.clone());
        }
        let Reader {
            session,
            queue,
            holds,
            ..
        } = &self.reader;
        if self.turn.is_none() && session.counts(queue).await?.consumers > holds.consumers() {
            self.progress.doubt = Some(other_consumers(queue));
        }
        let end = (self.progress.doubt.clone()).map_or(Coverage::Complete, Coverage::Partial);
        Ok(self.progress.end.insert(end).clone())
    }

    /// A block, or `None` if it had to go back and the caller should look again.
    async fn take(&mut self, most: u64) -> Result<Option<Vec<Taken>>> {
        let taken = self.reader.take(most).await;
        if self.reader.holds.broken() && self.reader.session.is_connected() {
            let worn = taken.ok().filter(|block| self.reader.wear(block).is_some());
            return self.recover(worn).await.map(|()| None);
        }
        let block = taken?;
        if self.reader.wear(&block).is_none() {
            return Ok(Some(block));
        }
        self.let_go(Some(block)).await?;
        if locked(&self.receipts).issued == 0 {
            self.depth = self.reader.ready().await?;
        } else if self.options.leased {
            self.take_again().await?;
        } else {
            self.progress.exhausted = true;
            let text = "the queue had to be renewed during the scan; run the command again";
            self.progress.doubt = Some(text.to_owned());
        }
        Ok(None)
    }

    /// Gives each message a receipt, and files it as backlog or as a newcomer.
    fn sort(&mut self, block: Vec<Taken>) {
        let run = locked(&self.reader.session.run).clone();
        let own_run = run.filter(|_| self.options.leased && !self.options.resuming);
        let mut backlog = Vec::with_capacity(block.len());
        for taken in block {
            let message = &taken.message;
            let stored_at = died_at(message);
            let late = stored_at.is_some_and(|died| died > self.began);
            let own_copy = (self.rotation.as_ref())
                .is_some_and(|rotation| taken.rotation.as_ref() == Some(&rotation.id));
            // Priorities let later messages overtake the backlog.
            let overtook = late && has_priority(message)
                || own_run.is_some() && message.headers.text("dlq-replay-id") == own_run.as_deref();
            let counted = self.remaining() > 0 && !own_copy && !overtook;
            let newcomer = !counted || late && self.options.boundary.is_some();
            self.progress.counted += u64::from(counted);
            if !newcomer {
                self.roads.habits.note(message);
                // The broker's clock may be ahead of ours.
                self.began = self.began.max(stored_at.unwrap_or_default());
            }
            let hash = self.options.leased.then(|| message.hash());
            let letter = Letter {
                receipt: self.issue(&taken, hash),
                hash,
                message: taken.message,
                stored_at,
                sealed: None,
            };
            if own_copy {
                self.progress.rotated = self.progress.rotated.saturating_sub(1);
            } else if !newcomer {
                backlog.push(letter);
            } else if self.options.watched {
                self.progress.newcomers.push(letter);
            }
        }
        if !backlog.is_empty() {
            self.progress.backlog.push_back(backlog);
        }
    }

    fn issue(&self, taken: &Taken, hash: Option<LetterHash>) -> Receipt {
        let entry = Entry {
            place: Some(taken.place),
            bytes: taken.bytes,
            hash,
        };
        let mut receipts = locked(&self.receipts);
        receipts.issued += 1;
        receipts.bytes += entry.bytes;
        let receipt = Receipt(receipts.issued, 0);
        receipts.entries.insert(receipt, entry);
        receipt
    }

    pub async fn arrivals(&mut self) -> Result<Arrivals> {
        let behind = self.remaining() + self.progress.rotated;
        let mut unseen = self.reader.ready().await?.saturating_sub(behind);
        let most = unseen.min(self.room());
        if behind == 0 && most > 0 {
            match self.take(most).await? {
                Some(block) => {
                    unseen -= block.len() as u64;
                    self.sort(block);
                }
                None => unseen = 0,
            }
        } else if self.reader.holds.broken() {
            // The count included our own messages, which the broker has just taken back.
            unseen = 0;
        }
        let letters = std::mem::take(&mut self.progress.newcomers);
        Ok(Arrivals {
            letters,
            unseen,
            unread: None,
        })
    }

    pub async fn keep(&mut self, letters: Vec<Letter>) -> Result<()> {
        let Some(rotation) = &mut self.rotation else {
            return Ok(());
        };
        let (receipts, held): (Vec<_>, Vec<_>) = {
            let receipts = locked(&self.receipts);
            let placed = |letter: Letter| {
                let place = receipts.place(letter.receipt)?;
                Some((letter.receipt, (place, letter.message)))
            };
            letters.into_iter().filter_map(placed).unzip()
        };
        if let Some((_, why)) = rotation.send_to_tail(&self.reader, held).await?.first() {
            return Err(unmoved(&self.reader.queue, why));
        }
        self.progress.rotated += receipts.len() as u64;
        let mut known = locked(&self.receipts);
        receipts
            .into_iter()
            .for_each(|receipt| known.forget(receipt));
        Ok(())
    }
}
