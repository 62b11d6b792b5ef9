//! An operation's archive as a queue to read from, so that a restore runs on the same engine.
//! "Removing" a message from it records, in that operation's journal, that it is back.

use std::collections::VecDeque;
use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::broker::{
    Arrivals, Coverage, Letter, PORTION_BYTES, Portion, Read, Receipt, Removable, Removal, Scan,
    Source, Vault,
};
use crate::error::{Error, Result};
use crate::journal::run::{Entry, Event, History, Log, Run, entries};
use crate::message::{LetterHash, Message};

/// How many journal entries are looked for at a time; it bounds memory.
const SOUGHT_AT_ONCE: usize = 150_000;

pub struct ArchiveScan {
    depth: u64,
    log: Log,
    search: Arc<Mutex<Search>>,
}

pub type Entries = Box<dyn Iterator<Item = Result<(u64, Entry)>> + Send>;
pub type Batches = Box<dyn Iterator<Item = Result<Vec<Message>>> + Send>;
/// Reads the archive from its start.
pub type OpenArchive = Box<dyn Fn() -> Result<Batches> + Send>;

struct Search {
    open_archive: OpenArchive,
    history: History,
    entries: Entries,
    sought: HashMap<LetterHash, VecDeque<u64>>,
    archive: Batches,
    unsearched: std::vec::IntoIter<Message>,
    /// The archive has been started afresh since `sought` was filled.
    wrapped: bool,
    missing: usize,
}

impl ArchiveScan {
    /// `run` is locked.
    pub fn open(run: Run) -> Result<Self> {
        let Run {
            operation, history, ..
        } = run;
        let log = Log::open(&operation, History::default())?;
        let entries = Box::new(entries(&operation)?);
        let open_archive = move || Ok(Box::new(operation.archived()?) as Batches);
        Self::over(history, entries, Box::new(open_archive), log)
    }

    /// `log` continues the journal that `history` and `entries` come from.
    pub fn over(
        history: History,
        entries: Entries,
        open_archive: OpenArchive,
        log: Log,
    ) -> Result<Self> {
        let depth = (0..history.counts().selected)
            .filter(|seq| history.is_restorable(*seq))
            .count() as u64;
        let search = Search {
            entries,
            archive: open_archive()?,
            open_archive,
            history,
            sought: HashMap::default(),
            unsearched: Vec::new().into_iter(),
            wrapped: false,
            missing: 0,
        };
        Ok(Self {
            depth,
            log,
            search: Arc::new(Mutex::new(search)),
        })
    }
}

impl Source for Mutex<Search> {
    fn claim(&self) -> Result<Portion<'_>> {
        self.lock().next()
    }
}

impl Search {
    fn next(&mut self) -> Result<Portion<'static>> {
        loop {
            if self.sought.is_empty() && !self.seek_more()? {
                return Ok(Portion::End(match self.missing {
                    0 => Coverage::Complete,
                    missing => Coverage::Partial(format!(
                        "{missing} originals are not in the archive, which was pruned or damaged"
                    )),
                }));
            }
            if self.unsearched.len() > 0 {
                return Ok(Portion::of(self.find()));
            }
            match self.archive.next().transpose()? {
                Some(batch) => self.unsearched = batch.into_iter(),
                None if self.wrapped => {
                    self.missing += self
                        .sought
                        .drain()
                        .map(|(_, seqs)| seqs.len())
                        .sum::<usize>()
                }
                None => (self.archive, self.wrapped) = ((self.open_archive)()?, true),
            }
        }
    }

    fn seek_more(&mut self) -> Result<bool> {
        self.wrapped = false;
        while self.sought.len() < SOUGHT_AT_ONCE
            && let Some((seq, entry)) = self.entries.next().transpose()?
        {
            if self.history.is_restorable(seq) {
                self.sought
                    .entry(entry.hash)
                    .or_insert_with(|| VecDeque::with_capacity(1))
                    .push_back(seq);
            }
        }
        Ok(!self.sought.is_empty())
    }

    fn find(&mut self) -> Vec<Letter> {
        let (mut letters, mut bytes) = (Vec::new(), 0);
        while !self.sought.is_empty()
            && bytes < PORTION_BYTES
            && let Some(message) = self.unsearched.next()
        {
            bytes += message.weight();
            let hash = message.hash();
            let Some(seqs) = self.sought.get_mut(&hash) else {
                continue;
            };
            letters.extend(seqs.pop_front().map(|seq| Letter {
                receipt: Receipt(seq, 0),
                message,
                hash: Some(hash),
                ..Letter::default()
            }));
            if seqs.is_empty() {
                self.sought.remove(&hash);
            }
        }

        letters
    }
}

#[async_trait]
impl Scan for ArchiveScan {
    fn depth(&self) -> Option<u64> {
        Some(self.depth)
    }

    async fn read(&self) -> Result<Read> {
        <dyn Source>::read(self.search.clone()).await
    }

    fn source(&self) -> Option<Arc<dyn Source>> {
        Some(self.search.clone())
    }

    async fn keep(&self, _letters: Vec<Letter>) -> Result<()> {
        Ok(())
    }

    async fn remove(
        &self,
        letters: &[Removable],
        why: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        let seqs = letters.iter().map(|letter| letter.receipt().0).collect();
        self.log.note(&Event::Restored {
            by: why.claim.run.clone(),
            seqs,
        });
        self.log.sync().await.map(|()| Vec::new())
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        Err(Error::failed("an archive has no later arrivals"))
    }

    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

/// The vault of a restore: its messages come from an archive, and stay there.
pub struct AlreadyArchived;

#[async_trait]
impl Vault for AlreadyArchived {
    async fn store(&self, _messages: Vec<Message>) -> Result<()> {
        Ok(())
    }
}
