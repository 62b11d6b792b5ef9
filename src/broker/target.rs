//! Where messages go: examining a destination, and sending to it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use serde::Serialize;

use crate::error::Result;
use crate::message::{Envelope, Mark, Message, Text};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// The queue or topic.
    pub target: Text,
    /// The consumer that failed, where known: on Kafka, the group whose lag is the backlog.
    pub consumer: Option<Text>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// To a consumer, for a fresh try.
    Replay,
    /// To a dead-letter or quarantine queue, as it is, failure data intact.
    Park,
}

/// A destination that has been examined. It cannot send.
#[async_trait]
pub trait Target: Send + Sync {
    fn info(&self) -> &TargetInfo;

    /// Fresh figures, asked for several times a second during a watched replay.
    async fn load(&self) -> Result<Load>;

    /// Readies one message for this destination: writes its mark, settles its route, and checks
    /// all that would make the broker refuse, misroute or drop it. Mostly needs no round trip.
    async fn prepare(&self, outgoing: &mut Outgoing, consent: Consent) -> Result<Verdict>;
}

#[derive(Clone, Debug, Default)]
pub struct TargetInfo {
    pub load: Load,
    /// How long a failing message takes to come back, where the retry settings show it.
    pub retry_cycle: Option<Duration>,
    /// Where the broker sends what fails here, if not to the queue that is being replayed.
    pub fails_to: Vec<Text>,
    /// Kafka: the groups that are known to receive a replay.
    pub receivers: Vec<String>,
    /// Preflight adds its own for the consumers and the backlog, from `load`.
    pub findings: Vec<Finding>,
}

/// A figure that the broker does not give is `None`, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// Messages that no consumer has taken yet; on Kafka, the group's lag.
    pub waiting: Option<u64>,
    /// Messages taken but not finished.
    pub in_progress: Option<u64>,
    pub finishing: Finishing,
    pub consumers: Option<u64>,
}

/// How the broker shows that a consumer is done with a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Finishing {
    /// It is neither `waiting` nor `in_progress`.
    #[default]
    Shown,
    /// `waiting` is fresh, but `in_progress` is up to `age` old. Then, the two made `unfinished`.
    Late { unfinished: u64, age: Duration },
    /// A consumer that hangs looks like one that is done.
    Hidden,
}

impl Load {
    /// How many messages no consumer had finished, and up to how long ago.
    pub fn unfinished(&self) -> Option<(u64, Duration)> {
        match self.finishing {
            Finishing::Shown => Some((
                self.waiting? + self.in_progress.unwrap_or(0),
                Duration::ZERO,
            )),
            Finishing::Late { unfinished, age } => Some((unfinished, age)),
            Finishing::Hidden => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub concern: Concern,
    /// A sentence that names the queue, the cause and the next step.
    pub text: String,
}

impl Finding {
    pub fn new(concern: Concern, text: impl Into<String>) -> Self {
        Self {
            concern,
            text: text.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// Always refused: the target does not exist.
    Missing,
    /// Always refused: a permission is lacking.
    Denied,
    /// Always refused: sending would itself evict, expire, overwrite or deduplicate messages.
    Lossy,
    /// Refused unless `--no-guard`: no consumers, a backlog, or no way back for a second failure.
    Unhealthy,
    /// Worth knowing, or a check that the broker could not answer.
    Warning,
}

/// Changes to a message that the operator has agreed to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Consent {
    /// `--allow-unmarked`: send an SQS message that has no room for its only ID.
    pub unmarked: bool,
    /// `--drop-user-id`: send without a `user_id` that this login may not claim.
    pub drop_user_id: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Send,
    /// Send, to the partition that this rule gives. The plan counts each rule.
    SendByRule(&'static str),
    /// Send, and warn the operator of this. Equal texts are counted together.
    SendNoting(String),
    /// Like [`Concern::Unhealthy`], for one message: it is sent only under `--no-guard`.
    SendUnguarded(String),
    /// It stays in the dead-letter queue, for this reason. Equal texts are counted together.
    Leave(String),
}

#[derive(Clone, Debug)]
pub struct Outgoing {
    pub target: Text,
    pub purpose: Purpose,
    /// For a replay, its failure data is undone already. The properties are still the dead
    /// letter's (`MessageId`, `offset`, ...): the adapter sends those that can be sent.
    pub message: Message,
    /// Read from the dead letter.
    pub envelope: Arc<Envelope>,
    /// `prepare` adds what its broker would lose (`original_id`, ...) and writes it.
    pub mark: Mark,
    /// The operation's ID, for deduplication IDs that must differ between operations.
    pub run: Text,
}

#[async_trait]
pub trait Publisher: Send {
    /// Hands over prepared messages, for any targets, behind all earlier ones, without waiting
    /// for confirms. Order is kept within a key. An error means that none of these was sent.
    async fn send(&mut self, batch: Vec<Outgoing>) -> Result<Confirms>;
}

/// One answer for each message, in the batch's order and within a time limit. The sends go on
/// whether or not this is polled.
pub type Confirms = BoxFuture<'static, Vec<Delivery>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Durable at the target. `new_id` is the ID that the broker gave the copy, if it gives one.
    Confirmed { new_id: Option<Text> },
    /// Certainly not delivered. Equal texts are counted together.
    Refused(String),
    /// Perhaps delivered. The run stops, and can be resumed.
    Unknown(String),
}
