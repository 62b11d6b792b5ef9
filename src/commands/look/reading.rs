//! The one course of the commands that only look.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;

use super::drain::Sink;
use super::{Queue, ScanArgs};
use crate::commands::context::Context;
use crate::config::Role;
use crate::error::{Exit, Result};
use crate::journal::audit::Event;
use crate::select::{Filter, Selection, Sifted, sift};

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
        mut take: impl FnMut(&mut S, &[Sifted]) -> Result<()> + Send + 'static,
    ) -> Result<(S, Seen)> {
        let take = move |state: &mut S, batch: &mut Vec<Sifted>| take(state, batch);
        self.read_prepared(context, limit, |item| item, state, take)
            .await
    }

    /// As `read`, with the work that needs no order done by `prepare`, in the lanes.
    pub async fn read_prepared<S: Send + 'static, T: Send + 'static>(
        &self,
        context: &Context,
        limit: Option<u64>,
        prepare: impl Fn(Sifted) -> T + Send + Sync + 'static,
        state: S,
        take: impl FnMut(&mut S, &mut Vec<T>) -> Result<()> + Send + 'static,
    ) -> Result<(S, Seen)> {
        let mut options = self
            .queue
            .scan_options(context, self.command, &self.scan_args)?;
        options.wanted = limit.filter(|_| !self.selection.has_filter());
        let scan = self.queue.broker.scan(&self.queue.address, options).await?;
        let progress = Arc::new(Progress::start("Reading", scan.depth()));
        let (triage, filter) = (self.queue.triage.clone(), self.filter.clone());
        let sink = Sink {
            progress: Arc::downgrade(&progress),
            sieve: Arc::new(move |letters| sift(letters, &triage, &filter, &prepare)),
            limit: limit.unwrap_or(u64::MAX),
            one_lane: limit.is_some() && self.filter.minds_reading_ahead(),
            seen: Seen {
                depth: scan.depth(),
                ..Seen::default()
            },
            state,
            take: Box::new(take),
        };
        let outcome = sink.drain(context, &*scan).await;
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
