//! The one reading loop of the commands that only look.

use std::sync::{Arc, Weak};

use jiff::Timestamp;
use serde_json::json;

use super::{Queue, ScanArgs};
use crate::broker::{Coverage, Read, Scan, Source};
use crate::commands::context::Context;
use crate::config::Role;
use crate::error::{Doing, Exit, Result};
use crate::journal::audit::Event;
use crate::select::{Filter, Selection, Sifted, sift};
use crate::triage::Triage;
use crate::triage::redact::Redactor;
use crate::ui::{self, Progress};

/// A look that is permitted and on the record.
pub struct Look {
    pub queue: Queue,
    pub redactor: Redactor,
    command: &'static str,
    selection: Selection,
    scan_args: ScanArgs,
    filter: Arc<Filter>,
}

/// How much of the queue a look saw.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub read: u64,
    pub selected: u64,
    /// About how many messages the queue had.
    pub depth: Option<u64>,
    /// The look ended at its limit, and more messages may match.
    pub limited: bool,
    /// Why the rest could not be read.
    pub cut_short: Option<String>,
}

impl Look {
    /// Checks the selection before connecting, then the roles, and writes the audit record.
    pub async fn begin(
        context: &Context,
        command: &'static str,
        address: &str,
        selection: &Selection,
        scan_args: &ScanArgs,
        reveal: bool,
    ) -> Result<Self> {
        selection.compile(Timestamp::now())?;
        let opening = async { Queue::open(context, context.broker().await?, address).await };
        let queue = context.until_interrupted(opening).await?;
        Self::at(context, command, queue, selection, scan_args, reveal).await
    }

    /// As `begin`, for a queue that is open already.
    pub async fn at(
        context: &Context,
        command: &'static str,
        queue: Queue,
        selection: &Selection,
        scan_args: &ScanArgs,
        reveal: bool,
    ) -> Result<Self> {
        let filter = Arc::new(selection.compile(Timestamp::now())?);
        let name = &queue.info.name;
        context.require(Role::Metadata, command, name)?;
        if reveal || selection.reads_payloads() {
            context.require(Role::Payload, command, name)?;
        }
        context.until_interrupted(queue.refuse_if_held()).await?;
        context.state()?.audit().record(Event {
            action: &format!("{command}{}", if reveal { ".reveal" } else { "" }),
            queue: name,
            operation: None,
            details: json!({ "broker": context.origin()?.url, "selection": selection.describe() }),
        })?;
        Ok(Self {
            redactor: Redactor::new(reveal, &queue.settings.show_fields),
            queue,
            command,
            selection: selection.clone(),
            scan_args: scan_args.clone(),
            filter,
        })
    }

    /// Hands `take` the first `limit` selected messages, a batch at a time and in order, on a
    /// thread where it may block. Every message stays in the queue.
    pub async fn read<S: Send + 'static>(
        &self,
        context: &Context,
        limit: Option<u64>,
        state: S,
        take: impl FnMut(&mut S, &[Sifted]) -> Result<()> + Send + 'static,
    ) -> Result<(S, Seen)> {
        let mut options = self
            .queue
            .scan_options(context, self.command, &self.scan_args)?;
        options.wanted = limit.filter(|_| !self.selection.has_filter());
        let scan = self.queue.broker.scan(&self.queue.address, options).await?;
        let progress = Arc::new(Progress::start("Reading", scan.depth()));
        let sink = Sink {
            progress: Arc::downgrade(&progress),
            triage: self.queue.triage.clone(),
            filter: self.filter.clone(),
            limit: limit.unwrap_or(u64::MAX),
            seen: Seen {
                depth: scan.depth(),
                ..Seen::default()
            },
            state,
            take,
        };
        let outcome = match scan.source() {
            Some(source) => {
                context
                    .until_interrupted(drain_in_lanes(source, sink))
                    .await
            }
            None => drain_holding(context, &*scan, sink).await,
        };
        drop(progress);
        let closed = scan.close().await;
        let sink = outcome?;
        closed?;
        self.filter
            .notices()
            .iter()
            .for_each(|text| ui::notice(text));
        Ok((sink.state, sink.seen))
    }

    /// `dlq COMMAND QUEUE` with this look's selection narrowed by `narrow`, to paste. `None` if
    /// that fails, or if the selection could hold payload values.
    pub fn next_command(
        &self,
        context: &Context,
        command: &str,
        narrow: impl FnOnce(&mut Selection) -> bool,
    ) -> Option<String> {
        let mut selection = Selection {
            limit: None,
            all: false,
            ..self.selection.clone()
        };
        narrow(&mut selection).then_some(())?;
        let mut words = vec![command.to_owned(), self.queue.address.clone()];
        words.extend(selection.words()?);
        words.extend(self.scan_args.words());
        Some(context.command_line(&words))
    }
}

struct Sink<S, F> {
    /// Gone once nobody waits for the look.
    progress: Weak<Progress>,
    triage: Arc<Triage>,
    filter: Arc<Filter>,
    limit: u64,
    seen: Seen,
    state: S,
    take: F,
}

impl<S, F: FnMut(&mut S, &[Sifted]) -> Result<()>> Sink<S, F> {
    /// Takes what was selected of `read` more messages, and says whether to read on.
    fn absorb(&mut self, read: usize, sifted: &[Sifted]) -> Result<bool> {
        let seen = &mut self.seen;
        let taken = (self.limit - seen.selected).min(sifted.len() as u64) as usize;
        seen.read += read as u64;
        seen.selected += taken as u64;
        if taken > 0 {
            (self.take)(&mut self.state, &sifted[..taken])?;
        }
        let has_enough = seen.selected == self.limit;
        seen.limited = has_enough
            && (taken < sifted.len() || seen.depth.is_none_or(|depth| seen.read < depth));
        let progress = self.progress.upgrade();
        let shown = progress.map(|progress| progress.update(seen.read, seen.depth, ""));
        Ok(shown.is_some() && !has_enough)
    }
}

async fn drain_in_lanes<S, F>(source: Arc<dyn Source>, mut sink: Sink<S, F>) -> Result<Sink<S, F>>
where
    S: Send + 'static,
    F: FnMut(&mut S, &[Sifted]) -> Result<()> + Send + 'static,
{
    let (triage, filter) = (sink.triage.clone(), sink.filter.clone());
    blocking(move || {
        let end = source.in_lanes(
            |letters| Ok((letters.len(), sift(letters, &triage, &filter)?)),
            |(read, sifted)| sink.absorb(*read, sifted),
        )?;
        if let Some(Coverage::Partial(why)) = end {
            sink.seen.cut_short = Some(why);
        }
        Ok(sink)
    })
    .await
}

/// Each batch is worked through while the next one is read.
async fn drain_holding<S, F>(
    context: &Context,
    scan: &dyn Scan,
    mut sink: Sink<S, F>,
) -> Result<Sink<S, F>>
where
    S: Send + 'static,
    F: FnMut(&mut S, &[Sifted]) -> Result<()> + Send + 'static,
{
    let mut ahead = None;
    loop {
        let read = match ahead.take() {
            // Keeping the batch before may have made room.
            None | Some(Read::Full(_)) => context.until_interrupted(scan.read()).await?,
            Some(read) => read,
        };
        let letters = match read {
            Read::Letters(letters) => letters,
            Read::End(Coverage::Complete) => return Ok(sink),
            Read::Full(why) | Read::End(Coverage::Partial(why)) => {
                sink.seen.cut_short = Some(why);
                return Ok(sink);
            }
        };
        // Reading can spend a message's deliveries, so none is read that may not be needed.
        let needs_more = sink.seen.selected + (letters.len() as u64) < sink.limit;
        let absorbing = blocking(move || {
            let sifted = sift(letters.clone(), &sink.triage, &sink.filter)?;
            Ok((sink.absorb(letters.len(), &sifted)?, letters, sink))
        });
        let reading = async {
            if needs_more {
                scan.read().await.map(Some)
            } else {
                Ok(None)
            }
        };
        let both = async { tokio::try_join!(absorbing, reading) };
        let (reads_on, letters);
        ((reads_on, letters, sink), ahead) = context.until_interrupted(both).await?;
        scan.keep(letters).await?;
        if !reads_on {
            return Ok(sink);
        }
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let work = tokio::task::spawn_blocking(work);
    work.await.doing(|| "cannot examine the messages")?
}

impl Seen {
    /// Whether every message that the selection asks for was seen.
    pub fn complete(&self) -> bool {
        self.cut_short.is_none()
    }

    /// `N of about M`, or `N` where the depth is unknown.
    pub fn extent(&self) -> String {
        match self.depth {
            Some(depth) => format!("{} of about {}", ui::count(self.read), ui::count(depth)),
            None => ui::count(self.read),
        }
    }

    /// For the result itself, which may be pasted without the notices.
    pub fn caveat(&self) -> Option<String> {
        let extent = self.extent();
        (!self.complete()).then(|| format!("Incomplete: only {extent} messages could be read."))
    }

    /// Says on stderr if the look was cut short.
    pub fn exit(&self) -> Exit {
        let Some(why) = &self.cut_short else {
            return Exit::DONE;
        };
        ui::notice(&format!("Read {} messages: {why}", self.extent()));
        Exit::PARTIAL
    }
}
