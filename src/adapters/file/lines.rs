//! Reading a queue's file a block at a time.

use bytes::Bytes;
use rayon::prelude::*;

use super::queue::Snapshot;
use crate::broker::{Letter, Receipt};
use crate::error::{Error, Kind, Result};
use crate::journal::seal::Opener;
use crate::message::line;

const BLOCK: u64 = 1 << 20;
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

/// About a MiB of whole lines.
pub fn block(snapshot: &Snapshot, position: u64, end: u64) -> Result<Vec<u8>> {
    let mut length = BLOCK;
    loop {
        let mut block = snapshot.bytes(position, length.min(end - position))?;
        if position + length >= end {
            return Ok(block);
        }
        if let Some(newline) = memchr::memrchr(b'\n', &block) {
            block.truncate(newline + 1);
            return Ok(block);
        }
        if length == LONGEST_LINE {
            return Err(broken(
                snapshot,
                position,
                Error::failed("it is longer than the limit of 256 MiB"),
            ));
        }
        length *= 4;
    }
}

/// The messages of the next block from `*position`, which moves past them.
pub fn read(
    snapshot: &Snapshot,
    opener: &Opener,
    position: &mut u64,
    end: u64,
) -> Result<Vec<Letter>> {
    let block = block(snapshot, *position, end)?;
    if *position == 0 && (block.starts_with(b"\xff\xfe") || block.starts_with(b"\xfe\xff")) {
        return Err(
            Error::failed(format!("{} is UTF-16", snapshot.queue.path().display()))
                .hint("save it as UTF-8"),
        );
    }
    let lines: Vec<_> = split(&block, *position)
        .filter(|line| !snapshot.removed.contains(line.start))
        .collect();
    // A copy, since a selected message that shared the block would keep all of it in memory.
    let letter =
        |line: &Line<'_>| opener.letter(line::read_record(&Bytes::copy_from_slice(line.text))?);
    let parse = |line: &Line<'_>| match letter(line) {
        Ok(letter) => Ok(Letter {
            receipt: Receipt(line.start, line.end),
            ..letter
        }),
        Err(error) => Err((line.start, error)),
    };
    let parsed: Vec<_> = lines.par_iter().with_min_len(32).map(parse).collect();
    *position += block.len() as u64;
    parsed
        .into_iter()
        .collect::<Result<_, _>>()
        .map_err(|(start, error)| match error.kind {
            Kind::Missing => error,
            _ => broken(snapshot, start, error),
        })
}

/// The queues that fed the one which this file was exported from, as its first line names them.
pub fn sources(snapshot: &Snapshot) -> Result<Vec<String>> {
    let start = snapshot.bytes(0, snapshot.end.min(4096))?;
    Ok(line::leading_sources(&start))
}

fn broken(snapshot: &Snapshot, start: u64, cause: Error) -> Error {
    let newlines = |offset: u64| {
        let block = snapshot
            .bytes(offset, BLOCK.min(start - offset))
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
