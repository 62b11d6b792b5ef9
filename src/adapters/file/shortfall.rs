//! The note beside an export that could not read all of its queue.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Shortfall {
    version: u32,
    /// About how many messages of the queue the export never saw.
    pub unread: Option<u64>,
}

fn path_beside(export: &Path) -> PathBuf {
    export.with_extension("incomplete.json")
}

impl Shortfall {
    pub fn of(unread: Option<u64>) -> Self {
        Self {
            version: VERSION,
            unread,
        }
    }

    /// Writes the note, or removes that of an earlier export of the same name.
    pub fn store(note: Option<Self>, export: &Path) -> io::Result<()> {
        let path = path_beside(export);
        match note {
            Some(note) => {
                let mut file = fs::File::create(path)?;
                file.write_all(&serde_json::to_vec(&note)?)?;
                file.sync_all()
            }
            None if path.exists() => fs::remove_file(path),
            None => Ok(()),
        }
    }

    pub(super) fn load(export: &Path) -> Result<Option<Self>> {
        let path = path_beside(export);
        match fs::read(&path) {
            // Whatever it says, it is there because messages are missing.
            Ok(bytes) => Ok(Some(
                serde_json::from_slice(&bytes).unwrap_or(Self::of(None)),
            )),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(
                Error::failed(format!("cannot read {}: {cause}", path.display()))
                    .hint("check its permissions"),
            ),
        }
    }
}
