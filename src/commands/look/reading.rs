//! The one reading loop of the commands that only look.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;

use super::{Queue, ScanArgs};
use crate::broker::{Coverage, Letter, Read, Scan};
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
        let sink = Sink {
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
        let outcome = drain(context, &*scan, sink).await;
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
    triage: Arc<Triage>,
    filter: Arc<Filter>,
    limit: u64,
    seen: Seen,
    state: S,
    take: F,
}

impl<S, F: FnMut(&mut S, &[Sifted]) -> Result<()>> Sink<S, F> {
    /// Gives the letters back, to be kept.
    fn absorb(&mut self, letters: Vec<Letter>) -> Result<Vec<Letter>> {
        let mut sifted = sift(letters, &self.triage, &self.filter)?;
        for item in &mut sifted {
            if self.seen.selected == self.limit {
                self.seen.limited |= std::mem::take(&mut item.selected);
            }
            self.seen.selected += u64::from(item.selected);
        }
        self.seen.read += sifted.len() as u64;
        let selected: Vec<bool> = sifted.iter().map(|item| item.selected).collect();
        let others: Vec<_> = sifted.extract_if(.., |item| !item.selected).collect();
        if !sifted.is_empty() {
            (self.take)(&mut self.state, &sifted)?;
        }
        // Back into the queue's order, in which a rotation must move them.
        let mut parts = [others.into_iter(), sifted.into_iter()];
        let in_order = selected
            .iter()
            .filter_map(|&part| parts[usize::from(part)].next());
        let mut letters = Vec::with_capacity(selected.len());
        letters.extend(in_order.map(|item| item.letter));
        Ok(letters)
    }
}

/// Each batch is worked through while the next one is read.
async fn drain<S, F>(context: &Context, scan: &dyn Scan, mut sink: Sink<S, F>) -> Result<Sink<S, F>>
where
    S: Send + 'static,
    F: FnMut(&mut S, &[Sifted]) -> Result<()> + Send + 'static,
{
    let progress = Progress::start("Reading", sink.seen.depth);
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
        let absorbing = async {
            let work = tokio::task::spawn_blocking(move || Ok((sink.absorb(letters)?, sink)));
            work.await.doing(|| "cannot examine the messages")?
        };
        let reading = async {
            if needs_more {
                scan.read().await.map(Some)
            } else {
                Ok(None)
            }
        };
        let both = async { tokio::try_join!(absorbing, reading) };
        let letters;
        ((letters, sink), ahead) = context.until_interrupted(both).await?;
        scan.keep(letters).await?;
        progress.update(sink.seen.read, sink.seen.depth, "");
        if sink.seen.selected == sink.limit {
            sink.seen.limited |= sink.seen.depth.is_none_or(|depth| sink.seen.read < depth);
            return Ok(sink);
        }
    }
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
