//! Originals on disk: compressed, encrypted and synced by batch. Each session of an operation
//! writes a segment of its own, so nothing is ever appended after a torn batch.

pub mod codec;
mod read;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use tokio::sync::oneshot;

pub use read::Reader;

use super::keys::Keys;
use super::{Operation, files, names_in, open_private, unwritable, write_private};
use crate::broker::Vault;
use crate::error::{Doing, Error, Result};
use crate::message::Message;

const SIGNATURE: &[u8] = b"dlq-archive 1\n";
const SEGMENT_PREFIX: &str = "archive-";
const PRUNED_MARKER: &str = "pruned";
const ZSTD_LEVEL: i32 = 1;
/// Compressed in one go, while it is still in the processor's cache.
const PIECE: usize = 120 << 10;
/// A frame starts with its length and that length's complement, each a little-endian `u64`.
const FRAME_HEADER: usize = 16;

/// The file is handed from each batch to the next. After a failed write the error is handed on
/// instead, because a batch behind half a frame could not be read.
type Turn = oneshot::Receiver<Result<File>>;

/// Concurrent `store` calls encode in parallel, and are written in the order of their first poll.
pub struct Writer {
    path: Arc<Path>,
    keys: Arc<Keys>,
    next_turn: Mutex<Turn>,
}

impl Writer {
    pub(super) fn create(operation: &Operation) -> Result<Self> {
        operation.keys.own()?;
        let number = operation.segments()?.len() + 1;
        let path = operation.dir.join(format!("{SEGMENT_PREFIX}{number:06}"));
        if path.exists() {
            return Err(Error::failed(format!(
                "a part of the archive in {} is missing",
                operation.dir.display()
            ))
            .hint("start a new run instead of resuming this one"));
        }
        let file = append(open_private(&path)?, SIGNATURE, &path)?;
        let (give, turn) = oneshot::channel();
        let _ = give.send(Ok(file));
        Ok(Self {
            path: path.into(),
            keys: Arc::clone(&operation.keys),
            next_turn: Mutex::new(turn),
        })
    }
}

#[async_trait]
impl Vault for Writer {
    async fn store(&self, messages: Vec<Message>) -> Result<()> {
        if messages.is_empty() {
            return Ok(());
        }
        let (path, keys) = (Arc::clone(&self.path), Arc::clone(&self.keys));
        let (hand_on, next_turn) = oneshot::channel();
        let task = {
            // Spawned under the lock, so that no batch waits for one queued behind it.
            let mut last = self
                .next_turn
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let turn = std::mem::replace(&mut *last, next_turn);
            tokio::task::spawn_blocking(move || {
                let frame = frame(messages, &keys);
                let file = turn
                    .blocking_recv()
                    .doing(|| "an earlier batch was not archived")?;
                let file = file.and_then(|file| append(file, &frame?, &path));
                let outcome = file.as_ref().map(drop).map_err(Clone::clone);
                let _ = hand_on.send(file);
                outcome
            })
        };
        task.await.doing(|| "cannot write the archive")?
    }
}

/// An empty frame closes the segment: damage to its last batch then cannot pass for a torn write.
impl Drop for Writer {
    fn drop(&mut self) {
        let turn = self
            .next_turn
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        if let Ok(Ok(mut file)) = turn.try_recv() {
            let _ = file.write_all(&frame_header(0));
        }
    }
}

fn append(mut file: File, bytes: &[u8], path: &Path) -> Result<File> {
    let written = file.write_all(bytes).and_then(|()| file.sync_data());
    written
        .map(|()| file)
        .map_err(|cause| unwritable(path, &cause))
}

fn frame_header(length: u64) -> [u8; FRAME_HEADER] {
    (u128::from(!length) << 64 | u128::from(length)).to_le_bytes()
}

fn frame(messages: Vec<Message>, keys: &Keys) -> Result<Vec<u8>> {
    let mut frame = Vec::with_capacity(messages.iter().map(Message::weight).sum());
    frame.resize(FRAME_HEADER, 0);
    let mut encrypting = keys.encrypting(frame)?;
    let pack = || -> io::Result<Vec<u8>> {
        let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
        let (mut encoded, mut messages) = (Vec::with_capacity(2 * PIECE), messages.into_iter());
        while let Some(message) = messages.next() {
            codec::write(&message, &mut encoded);
            if encoded.len() >= PIECE || messages.len() == 0 {
                encrypting.write_all(&compressor.compress(&encoded)?)?;
                encoded.clear();
            }
        }
        encrypting.finish()
    };
    let mut frame = pack().doing(|| "cannot encode a batch for the archive")?;
    let header = frame_header((frame.len() - FRAME_HEADER) as u64);
    frame[..FRAME_HEADER].copy_from_slice(&header);
    Ok(frame)
}

impl Operation {
    /// The archive's files, oldest first.
    pub fn segments(&self) -> Result<Vec<PathBuf>> {
        let names = names_in(&self.dir)?.into_iter();
        Ok(names
            .filter(|name| name.starts_with(SEGMENT_PREFIX))
            .map(|name| self.dir.join(name))
            .collect())
    }

    pub fn is_pruned(&self) -> bool {
        self.dir.join(PRUNED_MARKER).exists()
    }

    /// Deletes the archive and keeps the record. The caller holds the lock.
    pub fn prune(&self) -> Result<()> {
        // The marker comes first, so that half an archive is never taken for the whole.
        let marker = self.dir.join(PRUNED_MARKER);
        write_private(&marker, b"")?;
        for path in self.segments()? {
            std::fs::remove_file(&path).map_err(|cause| unwritable(&path, &cause))?;
        }
        files::sync_folder_of(&marker).map_err(|cause| unwritable(&self.dir, &cause))
    }
}
