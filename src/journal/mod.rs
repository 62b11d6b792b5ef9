//! What `dlq` keeps on disk: the audit chain, and a folder for each operation.

pub mod archive;
pub mod audit;
pub mod run;

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::error::Result;

/// The state folder. Everything in it is for its owner only.
#[derive(Clone)]
pub struct State {}

impl State {
    pub fn audit(&self) -> &audit::Audit {
        todo!()
    }

    /// Makes and locks the folder of a new operation, whose ID is short, unique and sorts by time.
    pub fn begin_operation(&self) -> Result<Operation> {
        todo!()
    }

    /// An earlier operation. An unknown ID is `Kind::Missing`.
    pub fn operation(&self, _id: &str) -> Result<Operation> {
        todo!()
    }

    /// Oldest first.
    pub fn operation_ids(&self) -> Result<Vec<String>> {
        todo!()
    }

    /// Encrypts a small secret, such as a `--where` expression, to this user's own key.
    pub fn seal(&self, _plain: &[u8]) -> Result<String> {
        todo!()
    }

    pub fn unseal(&self, _sealed: &str) -> Result<Vec<u8>> {
        todo!()
    }
}

/// One operation's folder.
pub struct Operation {}

impl Operation {
    pub fn id(&self) -> &str {
        todo!()
    }

    pub fn dir(&self) -> &Path {
        todo!()
    }

    /// Takes the lock that a running operation holds until it is dropped; false if another has it.
    pub fn try_lock(&mut self) -> Result<bool> {
        todo!()
    }

    /// Removes the folder of an operation that ended before it changed anything.
    pub fn abandon(self) {
        todo!()
    }

    /// Opens a new archive segment, which proves that the key and the disk are usable.
    pub fn archive(&self) -> Result<archive::Writer> {
        todo!()
    }

    /// Every archived batch, in order. A torn last batch, never acted on, is passed over.
    pub fn archived(&self) -> Result<archive::Reader> {
        todo!()
    }
}

/// Opens an owner-only file for appending, creating it durably if need be.
pub fn open_private(_path: &Path) -> Result<File> {
    todo!()
}

/// Replaces an owner-only file, atomically and durably.
pub fn write_private(_path: &Path, _bytes: &[u8]) -> Result<()> {
    todo!()
}

/// The error for a write to the state folder that failed, with the next step.
pub fn unwritable(_path: impl Into<PathBuf>, _cause: &std::io::Error) -> crate::error::Error {
    todo!()
}

/// Which broker an operation or plan is about. It holds no credential.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    /// With an absolute path for `file:`.
    pub url: String,
    pub profile: Option<String>,
}
