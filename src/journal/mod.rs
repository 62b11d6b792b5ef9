//! What `dlq` keeps on disk: the audit chain, and a folder for each operation.

pub mod archive;
pub mod audit;
mod files;
pub mod keys;
pub mod run;
pub mod seal;

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

pub use files::{cut_torn_line, open_private, unwritable, write_private};

use crate::error::{Doing, Error, Result};
use keys::Keys;

/// Crockford's base 32, which is in ASCII order and has no look-alikes.
const ID_DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";

/// The state folder. Everything in it is for its owner only.
#[derive(Clone)]
pub struct State {
    dir: PathBuf,
    operations: PathBuf,
    audit: audit::Audit,
    keys: Arc<Keys>,
}

impl State {
    pub fn open(dir: &Path, witness: audit::Witness, keys: Arc<Keys>) -> Result<Self> {
        files::ensure_folder(dir).map_err(|cause| unwritable(dir, &cause))?;
        Ok(Self {
            dir: dir.to_owned(),
            operations: dir.join("operations"),
            audit: audit::Audit::new(dir.join("audit.jsonl"), witness),
            keys,
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn audit(&self) -> &audit::Audit {
        &self.audit
    }

    /// Makes and locks the folder of a new operation, whose ID is short, unique and sorts by time.
    pub fn begin_operation(&self) -> Result<Operation> {
        let mut operation = self.operation_at(new_id());
        files::ensure_folder(&self.operations)
            .and_then(|()| files::create_folder(&operation.dir))
            .map_err(|cause| unwritable(&operation.dir, &cause))?;
        // `status` or `prune` may be trying the lock for an instant.
        let lock = open_private(&operation.lock_path())?;
        files::lock(&lock, File::try_lock).map_err(|cause| unwritable(&operation.dir, &cause))?;
        operation.lock = Some(lock);
        Ok(operation)
    }

    /// An earlier operation. An unknown ID is `Kind::Missing`.
    pub fn operation(&self, id: &str) -> Result<Operation> {
        let operation = self.operation_at(id.trim().to_ascii_lowercase());
        if is_id(&operation.id) && operation.dir.is_dir() {
            return Ok(operation);
        }
        Err(Error::missing(format!(
            "there is no operation {id} in {}",
            self.operations.display()
        ))
        .hint("`dlq status` lists this machine's operations; another's need its --state-dir"))
    }

    fn operation_at(&self, id: String) -> Operation {
        Operation {
            dir: self.operations.join(&id),
            id,
            keys: Arc::clone(&self.keys),
            lock: None,
        }
    }

    /// Oldest first.
    pub fn operation_ids(&self) -> Result<Vec<String>> {
        let mut ids = names_in(&self.operations)?;
        ids.retain(|id| is_id(id));
        Ok(ids)
    }

    /// Encrypts a small secret, such as a `--where` expression, to this user's own key and the
    /// team's.
    pub fn seal(&self, plain: &[u8]) -> Result<String> {
        Ok(BASE64.encode(self.keys.encrypt(plain)?))
    }

    pub fn unseal(&self, sealed: &str) -> Result<Vec<u8>> {
        let opening = |error: Error| Error {
            message: format!("cannot open the stored request: {error}"),
            ..error
        };
        let encrypted = BASE64.decode(sealed).doing(|| "it is damaged");
        encrypted
            .and_then(|encrypted| self.keys.decrypt(&encrypted))
            .map_err(opening)
    }
}

/// The time in milliseconds, then 25 random bits that tell machines apart.
fn new_id() -> String {
    let digits = |number: u64, count: u32| -> String {
        let digit = |place| char::from(ID_DIGITS[(number >> (5 * place)) as usize % 32]);
        (0..count).rev().map(digit).collect()
    };
    let now = jiff::Timestamp::now().as_millisecond().unsigned_abs();
    // The standard hasher is seeded by the operating system.
    let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), now);
    format!("{}-{}", digits(now, 9), digits(random, 5))
}

fn is_id(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte == b'-' || byte.is_ascii_alphanumeric())
}

/// Sorted; none if the folder does not exist.
fn names_in(folder: &Path) -> Result<Vec<String>> {
    let listing = || format!("cannot list {}", folder.display());
    let entries = match std::fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.doing(listing)?,
    };
    let names = entries.map(|entry| {
        Ok(entry
            .doing(listing)?
            .file_name()
            .to_string_lossy()
            .into_owned())
    });
    let mut names = names.collect::<Result<Vec<_>>>()?;
    names.sort_unstable();
    Ok(names)
}

/// One operation's folder.
pub struct Operation {
    id: String,
    dir: PathBuf,
    keys: Arc<Keys>,
    lock: Option<File>,
}

impl Operation {
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Takes the lock that a running operation holds until it is dropped; false if another has it.
    pub fn try_lock(&mut self) -> Result<bool> {
        if self.lock.is_none() {
            let file = open_private(&self.lock_path())?;
            match file.try_lock() {
                Ok(()) => self.lock = Some(file),
                Err(TryLockError::WouldBlock) => {}
                Err(TryLockError::Error(cause)) => {
                    return Err(unwritable(self.lock_path(), &cause));
                }
            }
        }
        Ok(self.lock.is_some())
    }

    fn lock_path(&self) -> PathBuf {
        self.dir.join("lock")
    }

    /// Removes the folder of an operation that ended before it changed anything.
    pub fn abandon(self) {
        if let Err(cause) = std::fs::remove_dir_all(&self.dir) {
            tracing::debug!(operation = self.id, %cause, "left an unused folder behind");
        }
    }

    /// Opens a new archive segment, which proves that the key and the disk are usable.
    pub fn archive(&self) -> Result<archive::Writer> {
        archive::Writer::create(self)
    }

    /// Every archived batch, in order. A torn last batch, never acted on, is passed over.
    pub fn archived(&self) -> Result<archive::Reader> {
        archive::Reader::open(self)
    }
}

/// Which broker an operation or plan is about. It holds no credential.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    /// With an absolute path for `file:`.
    pub url: String,
    pub profile: Option<String>,
}
