//! A queue's file, and the lock under which it is added to or rewritten.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::removed::Removed;
use crate::error::{Error, Kind, Result};
use crate::journal::cut_torn_line;
use crate::message::line;

const LOCK_PATIENCE: Duration = Duration::from_secs(30);
/// The depth of a larger file is estimated from its start.
const COUNTED_BYTES: u64 = 32 << 20;
const SAMPLED_BYTES: u64 = 2 << 20;

#[derive(Clone)]
pub struct QueueFile {
    pub dir: PathBuf,
    pub name: String,
}

/// A queue as it was at one moment. A rewrite makes a new file, so this one stays readable.
pub struct Snapshot {
    pub queue: QueueFile,
    pub file: File,
    pub end: u64,
    pub(super) removed: Removed,
}

impl QueueFile {
    pub fn named(dir: &Path, name: &str) -> Result<Self> {
        if name.is_empty() || name.starts_with('.') || name.contains('\0') {
            return Err(
                Error::missing(format!("{name:?} cannot name a queue in a folder"))
                    .hint("a name is not empty, and does not start with a dot"),
            );
        }
        Ok(Self {
            dir: dir.to_owned(),
            name: name.to_owned(),
        })
    }

    pub fn existing(dir: &Path, name: &str) -> Result<Self> {
        let queue = Self::named(dir, name)?;
        if queue.path().is_file() {
            return Ok(queue);
        }
        let mut names = names_in(dir).unwrap_or_default();
        names.sort_by_cached_key(|other| strsim::levenshtein(other, name));
        names.truncate(5);
        let hint = if names.is_empty() {
            "that folder has no .jsonl file".to_owned()
        } else {
            format!("that folder has {}", names.join(", "))
        };
        Err(Error::missing(format!(
            "the queue {name} does not exist: there is no {}",
            queue.path().display()
        ))
        .hint(hint))
    }

    pub fn path(&self) -> PathBuf {
        self.dir.join(line::file_name(&self.name))
    }

    /// A hidden file that belongs to this queue.
    pub fn beside(&self, role: &str) -> PathBuf {
        self.dir
            .join(format!(".{}", line::file_name(&self.name)))
            .with_extension(role)
    }

    pub fn failure(&self, doing: &str, cause: &io::Error) -> Error {
        let (kind, hint) = match cause.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => (
                Kind::Denied,
                "check the permissions of the file and its folder",
            ),
            ErrorKind::NotFound => (Kind::Missing, "create the file, or check the queue's name"),
            ErrorKind::TimedOut => (Kind::Failed, "end the program that holds the queue's lock"),
            _ => (Kind::Failed, "check that the disk has room"),
        };
        Error::new(
            kind,
            format!("cannot {doing} {}: {cause}", self.path().display()),
        )
        .hint(hint)
    }

    pub fn open_beside(&self, role: &str) -> io::Result<File> {
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.beside(role))
    }

    /// Held until it is dropped. It is not empty while an append is under way, so that the next
    /// holder can cut off what a killed one left half written.
    pub fn lock(&self) -> io::Result<File> {
        let lock = self.open_beside("lock")?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(cause)) => return Err(cause),
                Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                    return Err(ErrorKind::TimedOut.into());
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_micros(500)),
            }
        }
        if lock.metadata()?.len() > 0 {
            cut_torn_line(&self.open_to_append()?)?;
            lock.set_len(0)?;
        }
        Ok(lock)
    }

    /// A look needs no lock where nothing has ever written, or where it may not write itself.
    pub fn lock_to_read(&self) -> Option<File> {
        self.beside("lock").exists().then(|| self.lock().ok())?
    }

    fn open_to_append(&self) -> io::Result<File> {
        File::options().read(true).append(true).open(self.path())
    }

    pub fn is_writable(&self) -> io::Result<()> {
        self.open_to_append().map(drop)
    }

    /// Durable when it returns. After an error the file is as it was.
    pub fn append(&self, lines: &[u8]) -> io::Result<()> {
        let lock = self.lock()?;
        let mut file = self.open_to_append()?;
        let mut last = [b'\n'];
        if let Some(offset) = file.metadata()?.len().checked_sub(1) {
            file.read_exact_at(&mut last, offset)?;
        }
        if last != [b'\n'] {
            file.write_all(b"\n")?;
        }
        let before = file.metadata()?.len();
        lock.set_len(1)?;
        let written = file.write_all(lines).and_then(|()| file.sync_data());
        if written.is_err() {
            file.set_len(before)?;
        }
        lock.set_len(0)?;
        written
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let take = || {
            let _lock = self.lock_to_read();
            let file = File::open(self.path())?;
            Ok(Snapshot {
                queue: self.clone(),
                end: file.metadata()?.len(),
                removed: Removed::load(self, &file)?,
                file,
            })
        };
        take().map_err(|cause| self.failure("read", &cause))
    }
}

impl Snapshot {
    pub fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file
            .read_exact_at(&mut bytes, range.start)
            .map_err(|cause| self.queue.failure("read", &cause))?;
        Ok(bytes)
    }

    /// Estimated, for a large file.
    pub fn depth(&self) -> Result<u64> {
        if self.end <= COUNTED_BYTES {
            return self.count();
        }
        let lines = super::lines::split(&self.bytes(0..SAMPLED_BYTES)?, 0).count();
        let live = self.end - self.removed.bytes();
        Ok((lines as u128 * u128::from(live)).div_ceil(SAMPLED_BYTES.into()) as u64)
    }

    pub fn count(&self) -> Result<u64> {
        let (mut position, mut count) = (0, 0);
        while position < self.end {
            let block = self.bytes(super::lines::block(self, position, self.end)?)?;
            let lines = super::lines::split(&block, position);
            count += lines
                .filter(|line| !self.removed.contains(line.start))
                .count() as u64;
            position += block.len() as u64;
        }
        Ok(count)
    }
}

/// The queues of a folder.
pub fn names_in(dir: &Path) -> io::Result<Vec<String>> {
    let name = |entry: fs::DirEntry| {
        Some(
            entry
                .file_name()
                .to_str()?
                .strip_suffix(".jsonl")?
                .to_owned(),
        )
    };
    let entries: Vec<_> = fs::read_dir(dir)?.collect::<io::Result<_>>()?;
    Ok(entries
        .into_iter()
        .filter_map(name)
        .filter(|name| !name.starts_with('.'))
        .collect())
}
