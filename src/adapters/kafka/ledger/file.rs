//! The ledger as a local file of JSON lines, for a login that may not have a ledger topic.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::super::lock;
use super::{Change, Log, Row, RowText, Table, is_row_key, unreadable};
use crate::broker::{Concern, Finding};
use crate::error::{Error, Result};

const LINE_START: &[u8] = br#"{"key":""#;

#[derive(Serialize, Deserialize)]
struct Line<'a> {
    key: String,
    at: Timestamp,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
}

pub struct FileLog {
    path: PathBuf,
    /// How many bytes and lines have been read.
    read: Mutex<(u64, i64)>,
}

impl FileLog {
    pub fn new(path: PathBuf) -> Self {
        let read = Mutex::default();
        Self { path, read }
    }

    fn failure(&self, cause: &io::Error) -> Error {
        unreadable(&self.path.to_string_lossy(), &cause.to_string())
    }

    fn read_new(&self, table: &Mutex<Table>) -> io::Result<()> {
        let (bytes, lines) = &mut *lock(&self.read);
        let mut file = match File::open(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound && *bytes == 0 => return Ok(()),
            file => file?,
        };
        file.lock_shared()?;
        file.seek(SeekFrom::Start(*bytes))?;
        let (mut file, mut text) = (BufReader::new(file), Vec::new());
        while file.read_until(b'\n', &mut text)? > 0 {
            let line = serde_json::from_slice::<Line<'_>>(&text).ok();
            match line.filter(|line| is_row_key(&line.key)) {
                Some(line) => {
                    let row = line.value.map(|value| Row {
                        value: RowText::of(value.get().as_bytes()),
                        order: *lines,
                        written_ms: line.at.as_millisecond(),
                    });
                    lock(table).apply(&line.key, row);
                }
                None if text.trim_ascii().is_empty() => {}
                None if is_torn(&text) => break,
                None => {
                    let number = *lines + 1;
                    return Err(io::Error::other(format!(
                        "line {number} is not a ledger row"
                    )));
                }
            }
            *bytes += text.len() as u64;
            *lines += i64::from(text.ends_with(b"\n"));
            text.clear();
        }
        Ok(())
    }

    fn write(&self, changes: &[Change]) -> io::Result<i64> {
        let mut options = OpenOptions::new();
        let mut file =
            (options.read(true).append(true).create(true).mode(0o600)).open(&self.path)?;
        file.lock()?;
        let (at, mut text) = (Timestamp::now(), Vec::new());
        let (start, unended) = unended_line(&file)?;
        if is_torn(&unended) {
            file.set_len(start)?;
        } else if !unended.is_empty() {
            text.push(b'\n');
        }
        for (key, value) in changes {
            let value = value.as_deref().map(serde_json::from_slice).transpose()?;
            let key = key.clone();
            serde_json::to_writer(&mut text, &Line { key, at, value })?;
            text.push(b'\n');
        }
        file.write_all(&text)?;
        file.sync_data()?;
        Ok(at.as_millisecond())
    }

    fn create(&self) -> io::Result<()> {
        let folder = self.path.parent().filter(|path| *path != Path::new(""));
        let folder = folder.unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        self.write(&[])?;
        File::open(folder)?.sync_all()
    }
}

/// Whether this is what a crash leaves of a row. That row was never reported as written.
fn is_torn(text: &[u8]) -> bool {
    let begins_row = text.starts_with(LINE_START) || LINE_START.starts_with(text);
    begins_row && !text.ends_with(b"\n") && serde_json::from_slice::<Line<'_>>(text).is_err()
}

/// What follows the last newline, and where it starts.
fn unended_line(file: &File) -> io::Result<(u64, Vec<u8>)> {
    let length = file.metadata()?.len();
    let mut window = 1;
    loop {
        let start = length.saturating_sub(window);
        let mut tail = vec![0; (length - start) as usize];
        file.read_exact_at(&mut tail, start)?;
        match memchr::memrchr(b'\n', &tail) {
            Some(at) => return Ok((start + at as u64 + 1, tail.split_off(at + 1))),
            None if start == 0 => return Ok((0, tail)),
            None => window *= 64,
        }
    }
}

impl Log for FileLog {
    fn catch_up(&self, table: &Mutex<Table>) -> Result<()> {
        self.read_new(table).map_err(|cause| self.failure(&cause))
    }

    fn prepare(&self) -> Result<()> {
        self.create().map_err(|cause| self.failure(&cause))
    }

    fn append(&self, changes: &[Change]) -> Result<i64> {
        self.write(changes).map_err(|cause| self.failure(&cause))
    }

    fn finding(&self) -> Option<Finding> {
        let new = lock(&self.read).0 == 0;
        let text = format!(
            "the ledger is the {} file {}: operators on other machines see neither this run nor \
             which records are done",
            if new { "new local" } else { "local" },
            self.path.display()
        );
        Some(Finding::new(Concern::Warning, text))
    }

    fn is_trimmable(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(path: &Path) -> Result<Vec<String>> {
        let table = Mutex::default();
        FileLog::new(path.into()).catch_up(&table)?;
        Ok(lock(&table).0.keys().cloned().collect())
    }

    #[test]
    fn a_row_cut_at_any_byte_costs_no_other_row() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.jsonl");
        let log = FileLog::new(path.clone());
        let append = |key: &str| log.append(&[(key.into(), Some(b"{}".into()))]).unwrap();
        append("marks/t/a");
        let first = fs::read(&path).unwrap().len();
        append("marks/t/b");
        let whole = fs::read(&path).unwrap();
        for cut in first..whole.len() {
            fs::write(&path, &whole[..cut]).unwrap();
            let mut expected = vec!["marks/t/a"];
            expected.extend((cut == whole.len() - 1).then_some("marks/t/b"));
            assert_eq!(keys(&path).unwrap(), expected);
            append("marks/t/c");
            expected.push("marks/t/c");
            assert_eq!(keys(&path).unwrap(), expected);
        }
    }

    #[test]
    fn another_kind_of_file_is_not_an_empty_ledger() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "notes").unwrap();
        let error = keys(file.path()).unwrap_err();
        assert!(error.message.contains("line 1 is not a ledger row"));
    }
}
