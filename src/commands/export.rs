//! `dlq export`: a snapshot that `--broker file:DIR` reads.

use std::fs::{DirBuilder, File};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;
use tempfile::{NamedTempFile, TempPath};

use super::context::Context;
use super::look::{Look, ScanArgs, Seen};
use crate::adapters::file::shortfall::Shortfall;
use crate::config::Role;
use crate::error::{Error, Exit, Result};
use crate::journal::audit::Event;
use crate::journal::seal::Sealer;
use crate::message::line::{self, Content};
use crate::select::{Selection, Sifted};
use crate::triage::redact::Redactor;
use crate::ui::{self, Block, Page, Report};

const EXAMPLES: &str = "\
Examples:
  dlq export orders.dlq --to incident
  dlq --broker file:incident group orders.dlq
  dlq export orders.dlq --since 2h --reveal --to incident-in-clear";

/// Copy a queue to a folder, to study with --broker file:DIR; the queue stays as it is
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The dead-letter queue or topic
    queue: String,
    /// The folder to write QUEUE.jsonl in
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Write the messages in clear, not encrypted; this is audited
    #[arg(long)]
    reveal: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    scan: ScanArgs,
}

#[derive(Serialize)]
struct Exported {
    queue: String,
    file: String,
    encrypted: bool,
    /// Needed, beside `file`, to open an encrypted export.
    key_file: Option<String>,
    exported: u64,
    complete: bool,
    incomplete: Option<String>,
    #[serde(skip)]
    next: String,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    context.require(Role::Payload, "export", &args.queue)?;
    let (selection, reveal) = (&args.selection, args.reveal);
    let look = Look::begin(
        context,
        "export",
        &args.queue,
        selection,
        &args.scan,
        reveal,
    )
    .await?;
    let queue = &look.queue.info;
    // Everything that can fail without a message does so first: a look is not free.
    let path = args.to.join(line::file_name(&queue.name));
    let snapshot = Arc::new(Snapshot {
        sealer: (!reveal)
            .then(|| Sealer::new(&context.keys()))
            .transpose()?,
        redactor: look.redactor.clone(),
        sources: queue.sources.clone(),
    });
    // The name stays here: an interrupt does not wait for the threads that write.
    let (file, draft) = draft(&args.to, &path)?.into_parts();
    let (shared, written) = (Arc::clone(&snapshot), path.clone());
    let write = move |file: &mut BufWriter<File>, lines: &mut Vec<Result<Vec<u8>>>| {
        lines.drain(..).try_for_each(|line| {
            (file.write_all(&line?)).map_err(|cause| unwritable(&written, &cause))
        })
    };
    let (line, file) = (
        move |item| shared.line(&item),
        BufWriter::with_capacity(256 << 10, file),
    );
    let reading = look.read_prepared(context, selection.limit, line, file, write);
    let (file, seen) = reading.await?;
    let key_file = snapshot
        .finish(file, draft, &path, &args.to, &seen)
        .map_err(|cause| unwritable(&path, &cause))?;
    context.state()?.audit().record(Event {
        action: "export.end",
        queue: &queue.name,
        operation: None,
        details: json!({
            "file": std::path::absolute(&path).unwrap_or(path.clone()).to_string_lossy(),
            "encrypted": !reveal,
            "exported": seen.selected,
            "complete": seen.complete(),
        }),
    })?;
    let broker = format!("file:{}", args.to.display());
    let next = ["dlq", "--broker", &broker, "group", &queue.name];
    context.print(&Exported {
        next: shlex::try_join(next).unwrap_or_default(),
        queue: queue.name.clone(),
        file: path.display().to_string(),
        encrypted: !reveal,
        key_file: key_file.map(|path| path.display().to_string()),
        exported: seen.selected,
        complete: seen.complete(),
        incomplete: seen.caveat(),
    })?;
    Ok(seen.exit())
}

/// The file takes its name only when it is whole.
fn draft(folder: &Path, path: &Path) -> Result<NamedTempFile> {
    if path.symlink_metadata().is_ok() {
        return Err(Error::failed(format!("{} exists already", path.display()))
            .hint("name another folder with --to, or remove that file"));
    }
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created
        .and_then(|()| NamedTempFile::new_in(folder))
        .map_err(|cause| unwritable(path, &cause))
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::failed(format!("cannot write {}: {cause}", path.display()))
        .hint("name a folder with --to that you can write to and that has room")
}

struct Snapshot {
    sealer: Option<Sealer>,
    redactor: Redactor,
    sources: Vec<String>,
}

impl Snapshot {
    fn line(&self, item: &Sifted) -> Result<Vec<u8>> {
        let (letter, message) = (&item.letter, &item.letter.message);
        if letter.sealed.is_some() {
            return Err(
                Error::denied("this export is encrypted to a key that is not here")
                    .hint("name its author's key, or the team's, with --identity FILE"),
            );
        }
        let seal = |sealer: &Sealer| {
            sealer.seal(message, self.redactor.envelope_of(message, &item.envelope))
        };
        let sealed = self.sealer.as_ref().map(seal).transpose()?;
        let content = sealed
            .as_ref()
            .map_or(Content::Clear(message), Content::Sealed);
        // Only a single source can stand in for one that a message does not record.
        let sources = if self.sources.len() == 1 {
            &self.sources[..]
        } else {
            &[]
        };
        let mut out = Vec::with_capacity(message.weight() * 3 / 2 + 1024);
        line::write_record(content, letter.stored_at, sources, &mut out);
        Ok(out)
    }

    /// Gives the path of the key file.
    fn finish(
        &self,
        file: BufWriter<File>,
        draft: TempPath,
        path: &Path,
        folder: &Path,
        seen: &Seen,
    ) -> io::Result<Option<PathBuf>> {
        file.into_inner()?.sync_all()?;
        let key_file = self
            .sealer
            .as_ref()
            .map(|sealer| sealer.save_key(folder))
            .transpose()?;
        let unread = seen.depth.and_then(|depth| depth.checked_sub(seen.read));
        let shortfall = Shortfall::of(unread.filter(|unread| *unread > 0));
        Shortfall::store((!seen.complete()).then_some(shortfall), path)?;
        draft.persist_noclobber(path)?;
        File::open(folder)?.sync_all().map(|()| key_file)
    }
}

impl Report for Exported {
    fn page(&self) -> Page {
        let (count, file) = (ui::counted(self.exported, "message"), &self.file);
        let protection = match &self.key_file {
            Some(key) => format!(
                "The messages are encrypted, and their redacted envelopes are in clear. Keep {key} \
                 beside the file."
            ),
            None => {
                "The messages are in clear: handle the file as you would the payloads.".to_owned()
            }
        };
        let mut blocks = vec![
            Block::Heading(format!("Exported {count} of {} to {file}", self.queue)),
            Block::Line(protection),
        ];
        blocks.extend(self.incomplete.clone().map(Block::Line));
        blocks.push(Block::Next {
            label: "See the causes".into(),
            command: self.next.clone(),
        });
        Page { blocks }
    }
}
