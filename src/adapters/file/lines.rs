//! Reading a queue's file a block at a time.

use std::ops::Range;

use super::queue::Snapshot;
use crate::broker::{Letter, PORTION_BYTES, Receipt};
use crate::error::{Error, Kind, Result};
use crate::journal::seal::Opener;
use crate::message::line;

const BLOCK: u64 = PORTION_BYTES as u64;
/// Room for the largest message that RabbitMQ can be set to take, in base64.
const LONGEST_LINE: u64 = 256 << 20;
const BOM: &[u8] = b"\xef\xbb\xbf";

/// A line that is not blank, and the bytes of the file that it takes up.
pub struct Line<'a> {
    pub start: u64,
    pub end: u64,
    pub text: &'a [u8],
}

/// `block` stands at `offset` in its file.
pub fn split(block: &[u8], offset: u64) -> impl Iterator<Item = Line<'_>> {
    let ends = memchr::memchr_iter(b'\n', block)
        .map(|newline| newline + 1)
        .chain([block.len()]);
    let mut start = 0;
    ends.filter_map(move |end| {
        let from = std::mem::replace(&mut start, end);
        // Files that were joined can have a byte order mark on any line.
        let text = &block[from..end];
        let text = text.strip_prefix(BOM).unwrap_or(text).trim_ascii();
        (!text.is_empty()).then(|| Line {
            start: offset + from as u64,
            end: offset + end as u64,
            text,
        })
    })
}

/// The whole lines from `start` that make up the next block.
pub fn block(snapshot: &Snapshot, start: u64, end: u64) -> Result<Range<u64>> {
    if let Some(newline) = newline_in(snapshot, start + BLOCK..end.min(start + 4 * BLOCK))? {
        return Ok(start..newline + 1);
    }
    if end <= start + 4 * BLOCK {
        return Ok(start..end);
    }
    // A long line gets a block of its own, so that it cannot fail the lines before it.
    let last = memchr::memrchr(b'\n', &snapshot.bytes(start..start + BLOCK)?);
    let newline = match last {
        Some(last) => Some(start + last as u64),
        None => newline_in(snapshot, start..end.min(start + LONGEST_LINE))?,
    };
    match newline {
        Some(newline) => Ok(start..newline + 1),
        None if end - start <= LONGEST_LINE => Ok(start..end),
        None => {
            let cause = Error::failed("it is longer than the limit of 256 MiB");
            Err(broken(snapshot, start, cause))
        }
    }
}

fn newline_in(snapshot: &Snapshot, mut rest: Range<u64>) -> Result<Option<u64>> {
    let mut window = 4096;
    while !rest.is_empty() {
        let bytes = snapshot.bytes(rest.start..rest.end.min(rest.start + window))?;
        if let Some(newline) = memchr::memchr(b'\n', &bytes) {
            return Ok(Some(rest.start + newline as u64));
        }
        rest.start += window;
        window = BLOCK.min(window * 2);
    }
    Ok(None)
}

/// The messages of a block.
pub fn read(snapshot: &Snapshot, opener: &Opener, block: Range<u64>) -> Result<Vec<Letter>> {
    let (offset, block) = (block.start, snapshot.bytes(block)?);
    if offset == 0 && (block.starts_with(b"\xff\xfe") || block.starts_with(b"\xfe\xff")) {
        return Err(
            Error::failed(format!("{} is UTF-16", snapshot.queue.path().display()))
                .hint("save it as UTF-8"),
        );
    }
    let lines: Vec<_> = split(&block, offset)
        .filter(|line| !snapshot.removed.contains(line.start))
        .collect();
    let mut letters = Vec::with_capacity(lines.len());
    for Line { start, end, text } in lines {
        let mut letter = line::read_record(text)
            .and_then(|record| opener.letter(record))
            .map_err(|error| match error.kind {
                Kind::Missing => error,
                _ => broken(snapshot, start, error),
            })?;
        letter.receipt = Receipt(start, end);
        letters.push(letter);
    }
    Ok(letters)
}

/// The queues that fed the one which this file was exported from, as its first line names them.
pub fn sources(snapshot: &Snapshot) -> Result<Vec<String>> {
    let start = snapshot.bytes(0..snapshot.end.min(4096))?;
    Ok(line::leading_sources(&start))
}

fn broken(snapshot: &Snapshot, start: u64, cause: Error) -> Error {
    let newlines = |offset: u64| {
        let block = snapshot
            .bytes(offset..start.min(offset + BLOCK))
            .unwrap_or_default();
        memchr::memchr_iter(b'\n', &block).count()
    };
    let number = 1
        + (0..start)
            .step_by(BLOCK as usize)
            .map(newlines)
            .sum::<usize>();
    Error::failed(format!(
        "cannot read line {number} of {}: {cause}",
        snapshot.queue.path().display()
    ))
    .hint(
        cause
            .hint
            .as_deref()
            .unwrap_or("mend or move that line; it is still in the file"),
    )
}
