//! Reading the audit file back, and checking its chain.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Take};

use serde::Serialize;

use super::{Audit, FIRST_PREV, Link, name_of};
use crate::error::{Error, Result};
use crate::journal::files::lock;

const MAX_FAULTS: usize = 20;

/// The lines that the file had when it was opened.
pub struct Lines<'a> {
    audit: &'a Audit,
    reader: Option<BufReader<Take<File>>>,
    line: Vec<u8>,
    number: u64,
    /// The last line was cut short by a crash, and is not given.
    pub torn: bool,
}

impl Lines<'_> {
    /// The next line and its number.
    pub fn next_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        self.line.clear();
        if let Some(reader) = &mut self.reader {
            reader
                .read_until(b'\n', &mut self.line)
                .map_err(|cause| self.audit.unreadable(&cause))?;
        }
        if !self.line.ends_with(b"\n") && Link::of(&self.line).is_none() {
            self.torn |= !self.line.is_empty();
            return Ok(None);
        }
        self.number += 1;
        Ok(Some((self.number, &self.line)))
    }
}

#[derive(Debug, Serialize)]
pub struct Fault {
    /// `None` for a cut tail.
    pub line: Option<u64>,
    pub problem: &'static str,
}

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub intact: bool,
    pub lines: u64,
    pub head: Option<String>,
    /// The line whose hash was given.
    pub head_line: Option<u64>,
    /// The last line was cut short by a crash; its action did not happen.
    pub torn: bool,
    pub fault_count: u64,
    /// The first few.
    pub faults: Vec<Fault>,
}

impl Verification {
    fn fault(&mut self, line: Option<u64>, problem: &'static str) {
        self.fault_count += 1;
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(Fault { line, problem });
        }
    }
}

impl Audit {
    pub fn lines(&self) -> Result<Lines<'_>> {
        let reader = self
            .snapshot()?
            .map(|(file, length)| BufReader::with_capacity(1 << 18, file.take(length)));
        Ok(Lines {
            audit: self,
            reader,
            line: Vec::new(),
            number: 0,
            torn: false,
        })
    }

    /// `known_head` is a hash noted earlier, or its start; without it a cut tail cannot be seen.
    pub fn verify(&self, known_head: Option<&str>) -> Result<Verification> {
        let mut found = Verification::default();
        let mut lines = self.lines()?;
        while let Some((number, line)) = lines.next_line()? {
            let before = found.head.replace(name_of(line));
            found.lines = number;
            let Some(link) = Link::of(line) else {
                found.fault(Some(number), "it is not an audit line");
                continue;
            };
            if blake3::hash(link.covered).to_hex().as_str() != link.hash {
                found.fault(Some(number), "it was edited");
            } else if link.prev != before.as_deref().unwrap_or(FIRST_PREV) {
                found.fault(
                    Some(number),
                    "it does not follow the line before: lines were removed, added or reordered",
                );
            }
            if known_head.is_some_and(|head| link.hash.starts_with(head)) {
                found.head_line = Some(number);
            }
        }
        if known_head.is_some() && found.head_line.is_none() {
            found.fault(None, "no line has the given hash: the tail was cut, the file was rewritten, or the hash is another file's");
        }
        found.torn = lines.torn;
        found.intact = found.fault_count == 0;
        Ok(found)
    }

    /// The file and its length between two appends. A long read then keeps no writer waiting.
    pub(super) fn snapshot(&self) -> Result<Option<(File, u64)>> {
        let open = || {
            let file = File::open(&self.path)?;
            lock(&file, File::try_lock_shared)?;
            let length = file.metadata()?.len();
            file.unlock()?;
            Ok::<_, io::Error>((file, length))
        };
        match open() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).map_err(|cause| self.unreadable(&cause)),
        }
    }

    pub(super) fn unreadable(&self, cause: &io::Error) -> Error {
        Error::failed(format!("cannot read {}: {cause}", self.path.display()))
            .hint("check its permissions, or name another folder with --state-dir")
    }
}
