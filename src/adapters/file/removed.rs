//! Removal without a rewrite for each batch: the byte ranges of removed lines are logged beside
//! the file, which is rewritten once, at the end. A log that a crash left behind still counts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt};

use serde::{Deserialize, Serialize};

use super::queue::QueueFile;
use crate::journal::cut_torn_line;
use crate::message::LetterHash;

const VERSION: u32 = 1;
const SAMPLED: u64 = 16 << 10;

/// A line of the log. It applies only to the very file that it was written for: if that has been
/// replaced or edited, the messages come back rather than the wrong ones vanishing.
#[derive(Serialize, Deserialize)]
struct Batch {
    version: u32,
    file: Identity,
    ranges: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    inode: u64,
    length: u64,
    /// Of the start and the end of those first `length` bytes.
    sample: LetterHash,
}

impl Identity {
    pub fn of(file: &File, length: u64) -> io::Result<Self> {
        let size = SAMPLED.min(length);
        let mut sample = vec![0; 2 * size as usize];
        let (head, tail) = sample.split_at_mut(size as usize);
        file.read_exact_at(head, 0)?;
        file.read_exact_at(tail, length - size)?;
        Ok(Self {
            inode: file.metadata()?.ino(),
            length,
            sample: LetterHash::of_bytes(&sample),
        })
    }

    pub fn fits(&self, file: &File) -> bool {
        Self::of(file, self.length).is_ok_and(|now| now == *self)
    }
}

/// Byte ranges, from start to end, with neighbours joined.
#[derive(Default)]
pub struct Removed(BTreeMap<u64, u64>);

impl Removed {
    pub fn load(queue: &QueueFile, file: &File) -> io::Result<Self> {
        let log = match fs::read(queue.beside("removed")) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            other => other?,
        };
        let (mut removed, mut checked) = (Self::default(), None);
        for batch in serde_json::Deserializer::from_slice(&log)
            .into_iter::<Batch>()
            .map_while(Result::ok)
        {
            if batch.version <= VERSION && (checked == Some(batch.file) || batch.file.fits(file)) {
                checked = Some(batch.file);
                batch
                    .ranges
                    .into_iter()
                    .for_each(|(start, end)| removed.add(start, end));
            }
        }
        Ok(removed)
    }

    pub fn add(&mut self, mut start: u64, mut end: u64) {
        if let Some((&before, &reach)) = self
            .0
            .range(..=start)
            .next_back()
            .filter(|(_, reach)| **reach >= start)
        {
            (start, end) = (before, end.max(reach));
        }
        end = self.0.remove(&end).unwrap_or(end);
        self.0.insert(start, end);
    }

    pub fn contains(&self, offset: u64) -> bool {
        self.0
            .range(..=offset)
            .next_back()
            .is_some_and(|(_, end)| offset < *end)
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|(start, end)| end - start).sum()
    }

    /// Adds these ranges to the log, durably.
    pub fn log(&self, queue: &QueueFile, file: Identity) -> io::Result<()> {
        let ranges = self.0.iter().map(|(start, end)| (*start, *end)).collect();
        let mut line = serde_json::to_vec(&Batch {
            version: VERSION,
            file,
            ranges,
        })?;
        line.push(b'\n');
        let _lock = queue.lock()?;
        let mut log = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(queue.beside("removed"))?;
        cut_torn_line(&log)?;
        log.write_all(&line)?;
        log.sync_data()
    }
}

/// Rewrites the file without its removed lines.
pub fn compact(queue: &QueueFile) -> io::Result<()> {
    if !queue.beside("removed").exists() {
        return Ok(());
    }
    let _lock = queue.lock()?;
    let path = fs::canonicalize(queue.path())?;
    let mut old = File::open(&path)?;
    let removed = Removed::load(queue, &old)?;
    let folder = path.parent().unwrap_or(&queue.dir);
    let scratch = folder.join(format!(".{}.rewrite", queue.name));
    let new = File::create(&scratch)?;
    new.set_permissions(old.metadata()?.permissions())?;
    let mut copy = || {
        let (mut out, mut position) = (BufWriter::with_capacity(1 << 20, &new), 0);
        for (start, end) in removed
            .0
            .iter()
            .map(|(start, end)| (*start, *end))
            .chain([(u64::MAX, 0)])
        {
            old.seek(SeekFrom::Start(position))?;
            io::copy(&mut (&old).take(start.saturating_sub(position)), &mut out)?;
            position = end.max(position);
        }
        out.flush()?;
        new.sync_all()
    };
    copy().inspect_err(|_| drop(fs::remove_file(&scratch)))?;
    fs::rename(&scratch, &path)?;
    // A writer that does not take the lock may have appended since the copy.
    io::copy(&mut old, &mut File::options().append(true).open(&path)?)?;
    File::open(folder)?.sync_all()?;
    fs::remove_file(queue.beside("removed"))
}
