//! Reading a dead-letter queue, and removing from it.

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Claim, Removable, Source};
use crate::error::Result;
use crate::message::{Envelope, LetterHash, Message};

/// One pass over the messages that were in a queue when it began, in the queue's order, each
/// once. Methods are called concurrently, but `read` and `arrivals` each by one task at a time.
#[async_trait]
pub trait Scan: Send + Sync {
    /// About how many messages there were at the start.
    fn depth(&self) -> Option<u64>;

    /// Where the pass ends, for brokers that can name it; see [`ScanOptions::boundary`].
    fn boundary(&self) -> Option<String> {
        None
    }

    /// The next batch: whatever is at hand, up to a few MiB. The future may be dropped, but only
    /// just before `close`.
    async fn read(&self) -> Result<Read>;

    /// What `read` reads from, if reading holds nothing and `keep` has nothing to do.
    fn source(&self) -> Option<Arc<dyn Source>> {
        None
    }

    /// These stay in the queue. They are held until `close`, or moved to the tail under `rotate`.
    async fn keep(&self, letters: Vec<Letter>) -> Result<()>;

    /// Takes messages out of the queue for good, in any order. Returns those that may still be
    /// there, with why.
    async fn remove(
        &self,
        letters: &[Removable],
        why: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>>;

    /// What has reached the queue since the pass began. Called several times a second during a
    /// watched replay, so it does not wait for more to come. While it takes long, sending pauses.
    async fn arrivals(&self) -> Result<Arrivals>;

    /// Puts back everything still held, in order, and makes removals final. Called on every path.
    async fn close(&self) -> Result<()>;
}

#[derive(Clone)]
pub struct ScanOptions {
    /// The caller holds this lease on the same `Broker`, and will remove messages.
    pub leased: bool,
    /// The caller will ask for `arrivals`.
    pub watched: bool,
    /// The most messages to hold at once, on brokers where reading holds them.
    pub hold_limit: u64,
    /// The caller wants no more than this many, so reading ahead would be waste.
    pub wanted: Option<u64>,
    /// RabbitMQ: walk past the hold limit by moving kept messages to the tail.
    pub rotate: bool,
    /// SQS: read even though the queue's own redrive policy counts each look.
    pub allow_redrive_policy: bool,
    /// Continue an earlier run: end where its pass ended, and wait for messages that it held
    /// when it was killed to become readable again.
    pub resuming: bool,
    pub boundary: Option<String>,
    pub safekeeping: Arc<dyn Safekeeping>,
}

/// What an adapter needs when merely reading forces it to rewrite a queue.
#[async_trait]
pub trait Safekeeping: Send + Sync {
    /// The claim to take the lease with, unless the scan is `leased` already.
    fn claim(&self) -> Claim;

    /// Fails if `archive` would, and leaves nothing behind. Asked before a read that could make
    /// a rewrite necessary.
    async fn ready(&self) -> Result<()> {
        Ok(())
    }

    /// Announces and audits the rewrite. Nothing may move before this succeeds.
    async fn begin(&self, why: &str) -> Result<()>;

    /// Returns once the messages are durable in the archive.
    async fn archive(&self, messages: Vec<Message>) -> Result<()>;
}

pub enum Read {
    /// At least one.
    Letters(Vec<Letter>),
    /// Nothing more can be read until something is removed: the hold limit is reached, or FIFO
    /// groups wait behind their heads. The text says which, and the way on. Returned promptly.
    Full(String),
    End(Coverage),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Coverage {
    Complete,
    /// Some messages were not seen, and why.
    Partial(String),
}

/// The adapter's own handle on a message that it has read, unique within the scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Receipt(pub u64, pub u64);

#[derive(Clone, Debug, Default)]
pub struct Letter {
    pub receipt: Receipt,
    pub message: Message,
    /// When its retention began.
    pub stored_at: Option<Timestamp>,
    /// For an encrypted export read without its key: the redacted envelope and the body's size.
    /// `message` is then empty, and can be neither searched nor sent.
    pub sealed: Option<Box<(Envelope, u64)>>,
    /// [`Message::hash`], if the adapter needed it already.
    pub hash: Option<LetterHash>,
}

#[derive(Debug, Default)]
pub struct Arrivals {
    /// Later arrivals not reported before. They stay in the queue; `read` never gives them.
    pub letters: Vec<Letter>,
    /// How many more, in all, the counters show that cannot be read now because they stand behind
    /// the backlog. It falls as they become readable.
    pub unseen: u64,
    /// At least how many were left out as too recent to count as `unseen`; `None` if surely none.
    /// They are no reason to stop, but may be returns, so nothing is resolved meanwhile, and
    /// enough of them pause the sending.
    pub unread: Option<u64>,
}

/// Why messages are being removed, for brokers that keep a record of it.
#[derive(Clone, Copy, Debug)]
pub struct Removal<'a> {
    pub claim: &'a Claim,
    pub why: Option<&'a str>,
}
