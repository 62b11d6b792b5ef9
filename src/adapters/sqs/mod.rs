//! Amazon SQS, standard and FIFO. `docs/sqs.md` states what it guarantees.

pub mod address;
mod board;
mod call;
mod census;
mod clock;
mod connect;
mod convert;
mod holds;
mod lease;
mod origins;
mod publish;
mod queue;
mod receive;
mod scan;
mod survey;
mod target;
mod trust;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use async_trait::async_trait;
use aws_sdk_sqs::types::QueueAttributeName as Name;

use self::address::Address;
use self::board::Board;
use self::call::Patience;
use self::connect::Clients;
use self::holds::Holds;
use self::lease::SqsLease;
use self::origins::Origins;
use self::queue::Queue;
use self::scan::SqsScan;
use self::target::SqsTarget;
use crate::broker::survey::{Scope, Survey};
use crate::broker::{
    Broker, Claim, Concern, Connection, Finding, Holder, Lease, QueueInfo, Route, Scan,
    ScanOptions, Target,
};
use crate::error::Result;
use crate::message::BrokerKind;

/// The most calls of one kind under way at once, each of up to ten messages.
const WIDTH: usize = 48;
/// The most bytes in those calls. The SDK keeps several copies of each.
const WIDTH_BYTES: usize = 8 << 20;

pub async fn connect(connection: &Connection) -> Result<Arc<dyn Broker>> {
    Ok(Arc::new(Sqs(Arc::new(Session {
        clients: Clients::load(connection).await?,
        state_dir: connection.state_dir.clone(),
        origins: Arc::default(),
        destinations: Mutex::default(),
        tenures: Mutex::default(),
    }))))
}

struct Sqs(Arc<Session>);

/// What a broker's scans, targets, leases and publishers share.
struct Session {
    clients: Clients,
    state_dir: PathBuf,
    origins: Arc<Origins>,
    /// By the home queue's URL and the target, so that a send goes where preflight looked.
    destinations: Mutex<HashMap<(String, String), Address>>,
    /// By queue URL.
    tenures: Mutex<HashMap<String, Tenure>>,
}

/// A lease that this process has, and the messages that its scan holds.
#[derive(Default)]
struct Tenure {
    run: String,
    holds: Weak<Holds>,
}

impl Session {
    async fn open(&self, queue: &str) -> Result<Arc<Queue>> {
        self.clients.open(&Address::parse(queue)?).await
    }

    /// The queue that `target` means for messages of `home`.
    async fn destination(&self, home: &Queue, target: &str) -> Result<Arc<Queue>> {
        let address = match self.origins.find(target) {
            Some(address) => address,
            None => Address::parse(target)?.beside(&home.address),
        };
        let key = (home.url.clone(), target.to_owned());
        let address = lock(&self.destinations)
            .entry(key)
            .or_insert(address)
            .clone();
        self.clients.open(&address).await
    }

    async fn board(&self, queue: &str) -> Result<Board> {
        Ok(Board::new(self.open(queue).await?, &self.state_dir))
    }
}

/// Releasing holds must go on even after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[async_trait]
impl Broker for Sqs {
    fn kind(&self) -> BrokerKind {
        BrokerKind::Sqs
    }

    async fn queue(&self, queue: &str) -> Result<QueueInfo> {
        let queue = self.0.open(queue).await?;
        let name = queue.name();
        let attributes = queue.attributes(Patience::BRIEF).await?;
        let arn = attributes.text(&Name::QueueArn).unwrap_or_default();
        let (sources, being_moved) = tokio::join!(queue.sources(), queue.is_being_moved(arn));
        let mut findings = Vec::new();
        if being_moved {
            let text = format!(
                "SQS's own redrive is moving messages out of {name}; wait for it or cancel it"
            );
            findings.push(Finding::new(Concern::Warning, text));
        }
        if !queue.counter_lag.is_zero() {
            let text = format!(
                "messages of {name} are in flight while dlq holds them, so an alarm on the \
                 visible count may clear meanwhile"
            );
            findings.push(Finding::new(Concern::Warning, text));
        }
        Ok(QueueInfo {
            is_consumed: false,
            name: name.to_owned(),
            depth: Some(attributes.counters(name)?.total()),
            retention: attributes.seconds(&Name::MessageRetentionPeriod),
            // Optional: most messages name their own source.
            sources: sources.unwrap_or_default(),
            reading_holds: true,
            strict_order: queue.is_fifo(),
            counter_lag: queue.counter_lag,
            findings,
        })
    }

    async fn survey(&self, scope: Scope<'_>) -> Result<Survey> {
        survey::survey(&self.0, scope).await
    }

    async fn scan(&self, queue: &str, options: ScanOptions) -> Result<Arc<dyn Scan>> {
        let queue = self.0.open(queue).await?;
        Ok(Arc::new(SqsScan::start(&self.0, queue, options).await?))
    }

    async fn target(&self, queue: &str, route: &Route) -> Result<Arc<dyn Target>> {
        let home = self.0.open(queue).await?;
        Ok(Arc::new(SqsTarget::examine(&self.0, &home, route).await?))
    }

    async fn lease(&self, queue: &str, claim: &Claim) -> Result<Arc<dyn Lease>> {
        let board = self.0.board(queue).await?;
        let lease = SqsLease::take(self.0.clone(), board, claim).await?;
        Ok(Arc::new(lease))
    }

    async fn holder(&self, queue: &str) -> Result<Option<Holder>> {
        let reading = self.0.board(queue).await?.read().await?;
        let post = reading.posts.into_iter().find(|post| post.live);
        if let (None, Some(why)) = (&post, reading.blind) {
            tracing::warn!("{why}, so a run on another machine would not be seen");
        }
        Ok(post.map(|post| post.holder))
    }

    async fn request_stop(&self, queue: &str, by: &str) -> Result<Option<Holder>> {
        let board = self.0.board(queue).await?;
        let reading = board.read().await?;
        let Some(post) = reading.posts.into_iter().find(|post| post.live) else {
            return reading.blind.map_or(Ok(None), Err);
        };
        board.post_stop(&post, by).await?;
        Ok(Some(post.holder))
    }

    async fn close(&self) {}
}
