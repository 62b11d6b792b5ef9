//! A disk whose writes can fail or be torn.

use std::collections::HashMap;

use async_trait::async_trait;
use dlq::broker::Vault;
use dlq::error::{Error, Result};
use dlq::journal::run::{Entry, Event, History, Sink, events};
use dlq::message::{LetterHash, Message};
use parking_lot::Mutex;

use crate::world::{Bug, Files, World};

pub struct Disk {
    world: World,
    process: usize,
    run: String,
    /// Acknowledged but not written, under a planted bug.
    cached: Mutex<Vec<u8>>,
}

#[async_trait]
impl Sink for Disk {
    async fn append(&self, mut bytes: Vec<u8>) -> Result<()> {
        self.world.step(self.process).await;
        let failed = {
            let state = &mut *self.world.lock();
            if state.bug == Some(Bug::RemoveBeforeJournalSync) {
                std::mem::swap(&mut bytes, &mut self.cached.lock());
            }
            let (torn, failed) = (
                state.fault("torn write", self.process),
                state.fault("failed write", self.process),
            );
            if torn || failed {
                bytes.truncate(state.random.usize(..=bytes.len()));
            }
            if torn {
                state.processes[self.process].killed.cancel();
            }
            state
                .files
                .get_mut(&self.run)
                .unwrap()
                .journal
                .extend(bytes);
            failed
        };
        self.world.step(self.process).await;
        if failed {
            Err(Error::failed("the disk is full"))
        } else {
            Ok(())
        }
    }
}

#[async_trait]
impl Vault for Disk {
    async fn store(&self, messages: Vec<Message>) -> Result<()> {
        self.world.step(self.process).await;
        {
            let state = &mut *self.world.lock();
            if state.fault("failed write", self.process) {
                let unnoticed = state.bug == Some(Bug::RemoveBeforeArchiveSync);
                return if unnoticed {
                    Ok(())
                } else {
                    Err(Error::failed("the disk is full"))
                };
            }
            state
                .files
                .get_mut(&self.run)
                .unwrap()
                .archive
                .push(messages);
        }
        self.world.step(self.process).await;
        Ok(())
    }
}

impl Disk {
    pub fn new(world: &World, process: usize, run: &str) -> Self {
        Self {
            world: world.clone(),
            process,
            run: run.to_owned(),
            cached: Mutex::default(),
        }
    }
}

impl Files {
    pub fn archived(&self) -> HashMap<LetterHash, &Message> {
        let messages = self.archive.iter().flatten();
        messages.map(|message| (message.hash(), message)).collect()
    }

    /// The originals that a restore would bring back.
    pub fn restorable(&self) -> Vec<&Message> {
        let (history, archived) = (self.history(), self.archived());
        let entries = self.entries().into_iter();
        entries
            .filter(|(seq, _)| history.is_restorable(*seq))
            .filter_map(|(_, entry)| archived.get(&entry.hash).copied())
            .collect()
    }

    pub fn history(&self) -> History {
        History::of(events(&self.journal[..], "the journal".to_owned())).unwrap()
    }

    pub fn entries(&self) -> Vec<(u64, Entry)> {
        let listed = events(&self.journal[..], "the journal".to_owned()).filter_map(|event| {
            match event.unwrap() {
                Event::Selected { first, letters } => Some((first..).zip(letters)),
                _ => None,
            }
        });
        listed.flatten().collect()
    }

    /// As opening the real journal does.
    pub fn cut_torn_line(&mut self) {
        self.journal.truncate(
            self.journal
                .iter()
                .rposition(|byte| *byte == b'\n')
                .map_or(0, |end| end + 1),
        );
    }
}
