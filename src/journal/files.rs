//! Files that only their owner can read, and that are still there after a power cut.

use std::fs::{DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

const LOCK_LIMIT: Duration = Duration::from_secs(30);

/// Opens an owner-only file for appending and reading, creating it durably if need be.
pub fn open_private(path: &Path) -> Result<File> {
    let open = || {
        let file = OpenOptions::new()
            .read(true)
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.permissions().mode() & 0o077 != 0 {
            file.set_permissions(Permissions::from_mode(0o600))?;
        }
        if metadata.len() == 0 {
            sync_folder_of(path)?;
        }
        Ok(file)
    };
    open().map_err(|cause| unwritable(path, &cause))
}

/// Replaces an owner-only file, atomically and durably.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        draft(path, bytes)?.persist(path)?;
        sync_folder_of(path)
    };
    write().map_err(|cause| unwritable(path, &cause))
}

/// The error for a write to the state folder that failed, with the next step.
pub fn unwritable(path: impl Into<PathBuf>, cause: &io::Error) -> Error {
    let hint = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space (`dlq prune` removes old archives), or name another folder with --state-dir"
        }
        _ => "make it writable, or name another folder with --state-dir",
    };
    Error::failed(format!("cannot write {}: {cause}", path.into().display())).hint(hint)
}

/// Removes a last line that has no newline: a crash tore it, so nothing was done on its strength.
pub fn cut_torn_line(file: &File) -> io::Result<()> {
    file.set_len(line_start(file, file.metadata()?.len())?)
}

/// The offset just after the last newline before `end`, found without reading the whole file.
pub(super) fn line_start(file: &File, mut end: u64) -> io::Result<u64> {
    let mut block = [0; 4096];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(newline) = memchr::memrchr(b'\n', block) {
            return Ok(start + newline as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

/// The bytes, synced, in an owner-only file beside `path` that is ready to take its name.
pub(super) fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Creates the folder and its missing parents. One that exists keeps its permissions.
pub(super) fn ensure_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    if folder_of(path) != path {
        ensure_folder(folder_of(path))?;
    }
    match create_folder(path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        other => other,
    }
}

pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(path)?;
    sync_folder_of(path)
}

pub(super) fn sync_folder_of(path: &Path) -> io::Result<()> {
    File::open(folder_of(path))?.sync_all()
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Waits for a lock that others hold briefly, but not for ever: its holder may be suspended.
pub(super) fn lock(file: &File, attempt: fn(&File) -> Result<(), TryLockError>) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match attempt(file) {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if began.elapsed() > LOCK_LIMIT => {
                return Err(io::Error::other("another process keeps it locked"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}
