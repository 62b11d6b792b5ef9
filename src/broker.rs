//! What an adapter implements. A [`Broker`] can only look; sending takes a [`Publisher`], which
//! only a [`Lease`] gives, and removal takes a [`Removable`], which only the archive gives.
//!
//! No call may hang: each has a time limit, or watches the connection's heartbeat.

mod connection;
mod custody;
mod lease;
mod scan;
mod source;
pub mod survey;
mod target;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

pub use connection::{Connection, DeliveryLimit, Secret, Tls};
pub use custody::{Archived, Removable, Vault};
pub use lease::{Claim, Holder, Lease, LeaseState};
pub use scan::{
    Arrivals, Coverage, Letter, Read, Receipt, Removal, Safekeeping, Scan, ScanOptions,
};
pub use source::{PORTION_BYTES, Portion, Source};
pub use target::{
    Concern, Confirms, Consent, Delivery, Finding, Finishing, Load, Outgoing, Publisher, Purpose,
    Route, Target, TargetInfo, Verdict,
};

use crate::error::Result;
use crate::message::BrokerKind;

#[async_trait]
pub trait Broker: Send + Sync {
    fn kind(&self) -> BrokerKind;

    /// Describes a dead-letter queue without touching a message. A queue that does not exist is
    /// `Kind::Missing`, and is never created.
    async fn queue(&self, queue: &str) -> Result<QueueInfo>;

    /// Describes many queues and how they are set up, without touching a message. One that
    /// cannot be read is not an error: its facts say why.
    async fn survey(&self, scope: survey::Scope<'_>) -> Result<survey::Survey> {
        survey::one_by_one(self, scope).await
    }

    /// Starts reading the messages that are in the queue now.
    async fn scan(&self, queue: &str, options: ScanOptions) -> Result<Arc<dyn Scan>>;

    /// Examines a destination for messages of `queue`. One that is missing or denied is not an
    /// error: its [`TargetInfo`] says so.
    async fn target(&self, queue: &str, route: &Route) -> Result<Arc<dyn Target>>;

    /// Takes the queue for a change, or fails with [`Holder::refusal`].
    async fn lease(&self, queue: &str, claim: &Claim) -> Result<Arc<dyn Lease>>;

    /// Who is changing the queue now, on any machine.
    async fn holder(&self, queue: &str) -> Result<Option<Holder>>;

    /// Asks the holder, if there is one, to stop.
    async fn request_stop(&self, queue: &str, by: &str) -> Result<Option<Holder>>;

    /// Disconnects, after every scan is closed and every lease released.
    async fn close(&self);
}

#[derive(Clone, Debug, Default)]
pub struct QueueInfo {
    /// The plain name, where the operator may have given a URL or an ARN.
    pub name: String,
    /// About how many dead letters it has.
    pub depth: Option<u64>,
    /// The broker shows a consumer, so arrivals may never add to the depth.
    pub is_consumed: bool,
    /// How long after [`Letter::stored_at`] the broker deletes a message.
    pub retention: Option<Duration>,
    /// The queues that the broker says dead-letter into this one.
    pub sources: Vec<String>,
    /// Reading hides messages from other readers, so a look would disturb a run.
    pub reading_holds: bool,
    /// The broker promises order within a key (SQS FIFO), so passing over a message needs consent.
    pub strict_order: bool,
    /// How far behind the broker's counters may be.
    pub counter_lag: Duration,
    /// What the plan of a change should say, such as that the ledger will be created.
    pub findings: Vec<Finding>,
}
