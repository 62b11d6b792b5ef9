//! Apache Kafka. `docs/kafka.md` states what it guarantees.

mod admin;
mod audience;
mod connect;
mod convert;
mod cursor;
mod fault;
mod ffi;
mod iam;
mod lease;
mod ledger;
mod originals;
mod prefetch;
pub mod properties;
mod publish;
mod scan;
mod survey;
mod target;
mod walk;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::oneshot;

use self::admin::Admin;
use self::connect::Settings;
use self::ffi::Topic;
use self::lease::KafkaLease;
use self::ledger::Ledger;
pub use self::ledger::ranges::Ranges;
use self::publish::Outlets;
use self::scan::KafkaScan;
use self::target::KafkaTarget;
use crate::broker::survey::{Scope, Survey};
use crate::broker::{
    Broker, Claim, Connection, Holder, Lease, QueueInfo, Route, Scan, ScanOptions, Target,
};
use crate::error::{Doing, Error, Result};
use crate::message::BrokerKind;

pub async fn connect(connection: &Connection) -> Result<Arc<dyn Broker>> {
    let settings = Settings::new(connection)?;
    let admin = Arc::new(blocking(|| Admin::connect(settings)).await?);
    Ok(Arc::new(Kafka(Arc::new(Session {
        ledger: Ledger::new(&admin, connection.ledger.as_deref())?,
        admin,
        outlets: Mutex::default(),
    }))))
}

struct Kafka(Arc<Session>);

/// What a broker's scans, targets, leases and publishers share. Its calls block.
struct Session {
    admin: Arc<Admin>,
    ledger: Ledger,
    outlets: Mutex<Outlets>,
}

impl Session {
    fn refuse_ledger(&self, topic: &str) -> Result<()> {
        if topic == self.ledger.name {
            return Err(Error::usage(format!("{topic} is dlq's own ledger"))
                .hint("name another topic, or check --ledger"));
        }
        Ok(())
    }

    fn dead_letter_topic(&self, queue: &str) -> Result<Topic> {
        self.refuse_ledger(queue)?;
        self.admin.readable(queue)
    }

    fn describe(&self, queue: &str) -> Result<QueueInfo> {
        let topic = self.dead_letter_topic(queue)?;
        self.ledger.catch_up()?;
        let spans = self.admin.spans(&topic)?;
        let marks = self.ledger.marks(&self.admin, &topic, &spans)?;
        let config = self.admin.config(queue).ok();
        Ok(QueueInfo {
            name: topic.name,
            depth: Some(marks.depth(&spans)),
            retention: config.as_ref().and_then(admin::retention),
            findings: self.ledger.finding().into_iter().collect(),
            ..QueueInfo::default()
        })
    }

    /// The holder, who is asked to stop if `stop_by` names someone.
    fn holder(&self, queue: &str, stop_by: Option<&str>) -> Result<Option<Holder>> {
        self.admin.topic(queue, "Read")?;
        self.ledger.catch_up()?;
        let posts = self.ledger.posts(queue)?;
        // A stop goes to every claim, so that it works whatever this machine's clock says.
        let now_ms = match stop_by {
            Some(by) if !posts.is_empty() => self.ledger.post_stops(queue, &posts, by)?,
            _ => Timestamp::now().as_millisecond(),
        };
        let live = posts.into_iter().filter(|post| post.is_live(now_ms));
        Ok(live.min_by_key(|post| !post.held).map(|post| post.holder))
    }
}

/// Runs calls that block on a thread of their own, which unlike the runtime's does not hold up
/// the program's exit after Ctrl-C.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (done, result) = oneshot::channel();
    (thread::Builder::new().spawn(move || drop(done.send(work()))))
        .doing(|| "cannot start a thread")?;
    result.await.doing(|| "a call to Kafka was cut off")?
}

/// Withdrawing a claim must go on even after a panic elsewhere.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[async_trait]
impl Broker for Kafka {
    fn kind(&self) -> BrokerKind {
        BrokerKind::Kafka
    }

    async fn queue(&self, queue: &str) -> Result<QueueInfo> {
        let (session, queue) = (self.0.clone(), queue.to_owned());
        blocking(move || session.describe(&queue)).await
    }

    async fn survey(&self, scope: Scope<'_>) -> Result<Survey> {
        survey::survey(&self.0, scope).await
    }

    async fn scan(&self, queue: &str, options: ScanOptions) -> Result<Arc<dyn Scan>> {
        let (session, queue) = (self.0.clone(), queue.to_owned());
        let scan = blocking(move || KafkaScan::start(session, &queue, &options));
        Ok(Arc::new(scan.await?))
    }

    async fn target(&self, _queue: &str, route: &Route) -> Result<Arc<dyn Target>> {
        let (session, route) = (self.0.clone(), route.clone());
        let target = blocking(move || KafkaTarget::examine(session, &route));
        Ok(Arc::new(target.await?))
    }

    async fn lease(&self, queue: &str, claim: &Claim) -> Result<Arc<dyn Lease>> {
        Ok(Arc::new(
            KafkaLease::take(self.0.clone(), queue, claim).await?,
        ))
    }

    async fn holder(&self, queue: &str) -> Result<Option<Holder>> {
        let (session, queue) = (self.0.clone(), queue.to_owned());
        blocking(move || session.holder(&queue, None)).await
    }

    async fn request_stop(&self, queue: &str, by: &str) -> Result<Option<Holder>> {
        let (session, queue, by) = (self.0.clone(), queue.to_owned(), by.to_owned());
        blocking(move || session.holder(&queue, Some(&by))).await
    }

    async fn close(&self) {}
}
