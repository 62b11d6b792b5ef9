//! Reading an archive back, telling a batch that a crash tore from one that was damaged later.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FRAME_HEADER, SIGNATURE, codec, frame_header};
use crate::error::{Doing, Error, Kind, Result};
use crate::journal::Operation;
use crate::journal::keys::Keys;
use crate::message::Message;

/// After an error it goes on with the next batch that can be found.
pub struct Reader {
    keys: Arc<Keys>,
    paths: std::vec::IntoIter<PathBuf>,
    segment: Option<Segment>,
}

impl Reader {
    pub(in crate::journal) fn open(operation: &Operation) -> Result<Self> {
        if operation.is_pruned() {
            let id = operation.id();
            return Err(
                Error::missing(format!("the archive of operation {id} was pruned")).hint(format!(
                    "`dlq audit --operation {id}` says when and by whom"
                )),
            );
        }
        Ok(Self {
            keys: Arc::clone(&operation.keys),
            paths: operation.segments()?.into_iter(),
            segment: None,
        })
    }

    fn next_batch(&mut self) -> Result<Option<Vec<Message>>> {
        loop {
            if let Some(segment) = &mut self.segment
                && let Some(batch) = segment.next_batch(&self.keys)?
            {
                return Ok(Some(batch));
            }
            let Some(path) = self.paths.next() else {
                return Ok(None);
            };
            self.segment = Some(Segment::open(path)?);
        }
    }
}

impl Iterator for Reader {
    type Item = Result<Vec<Message>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}

struct Segment {
    path: PathBuf,
    file: BufReader<File>,
    /// Bytes still to read; zero once the segment has ended, in whatever way.
    left: u64,
}

impl Segment {
    fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).doing(|| reading(&path))?;
        let left = file.metadata().doing(|| reading(&path))?.len();
        let mut segment = Self {
            path,
            file: BufReader::new(file),
            left,
        };
        match segment.take(SIGNATURE.len() as u64)? {
            Some(signature) if signature != SIGNATURE && segment.left > 0 => {
                Err(Error::failed(format!(
                    "{}: it is damaged, or from a newer dlq",
                    reading(&segment.path)
                ))
                .hint("upgrade dlq, or bring the file back from a backup"))
            }
            _ => Ok(segment),
        }
    }

    /// `None` if the file ends first.
    fn take(&mut self, length: u64) -> Result<Option<Vec<u8>>> {
        let Some(left) = std::mem::take(&mut self.left).checked_sub(length) else {
            return Ok(None);
        };
        let mut bytes = vec![0; length as usize];
        self.file
            .read_exact(&mut bytes)
            .doing(|| reading(&self.path))?;
        self.left = left;
        Ok(Some(bytes))
    }

    fn next_batch(&mut self, keys: &Keys) -> Result<Option<Vec<Message>>> {
        let Some(header) = self.take(FRAME_HEADER as u64)? else {
            return Ok(None);
        };
        let length = header.first_chunk().copied().map_or(0, u64::from_le_bytes);
        if header != frame_header(length) {
            self.left = 0;
            // After a power cut, a file can be longer than what reached the disk.
            let only_zeroes = (&mut self.file).bytes().all(|byte| matches!(byte, Ok(0)));
            return if only_zeroes {
                Ok(None)
            } else {
                Err(self.damaged())
            };
        }
        let Some(encrypted) = self.take(length)?.filter(|bytes| !bytes.is_empty()) else {
            return Ok(None);
        };
        let compressed = match keys.decrypt(&encrypted) {
            Ok(compressed) => compressed,
            Err(error) if error.kind != Kind::Failed => {
                return Err(Error {
                    message: format!("{}: {error}", reading(&self.path)),
                    ..error
                });
            }
            Err(_) if self.left == 0 => return Ok(None),
            Err(_) => return Err(self.damaged()),
        };
        let encoded = zstd::decode_all(&compressed[..]).ok();
        let batch = encoded.and_then(|encoded| codec::read_all(encoded.into()));
        batch.map(Some).ok_or_else(|| self.damaged())
    }

    fn damaged(&self) -> Error {
        Error::failed(format!("{}: a batch in it is damaged", reading(&self.path)))
            .hint("bring the file back from a backup")
    }
}

fn reading(path: &Path) -> String {
    format!("cannot read the archive {}", path.display())
}
