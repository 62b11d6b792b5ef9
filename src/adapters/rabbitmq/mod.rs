//! RabbitMQ classic and quorum queues, over AMQP 0-9-1. `docs/rabbitmq.md` states what holds.

mod admission;
mod connect;
pub mod convert;
mod depth;
mod frames;
mod gauge;
mod hold;
mod lease;
mod mail;
mod management;
mod outlet;
mod pass;
mod preflight;
mod publish;
mod reader;
mod rotate;
mod routing;
mod scan;
mod session;
mod survey;
mod target;
mod wire;

use std::sync::Arc;

use async_trait::async_trait;

use self::session::Session;
use self::target::Roads;
use crate::broker::survey::{Scope, Survey};
use crate::broker::{
    Broker, Claim, Connection, DeliveryLimit, Holder, Lease, QueueInfo, Route, Scan, ScanOptions,
    Target,
};
use crate::error::Result;
use crate::message::BrokerKind;

pub async fn connect(connection: &Connection) -> Result<Arc<dyn Broker>> {
    let session = Arc::new(Session::open(connection).await?);
    Ok(Arc::new(RabbitMq {
        roads: Arc::new(Roads::new(session.clone())),
        session,
        delivery_limit: connection.delivery_limit,
    }))
}

struct RabbitMq {
    session: Arc<Session>,
    roads: Arc<Roads>,
    delivery_limit: Option<DeliveryLimit>,
}

#[async_trait]
impl Broker for RabbitMq {
    fn kind(&self) -> BrokerKind {
        BrokerKind::RabbitMq
    }

    async fn queue(&self, queue: &str) -> Result<QueueInfo> {
        let settings = async { Ok(self.session.management.glance(queue).await.ok()) };
        let (counts, settings) = tokio::try_join!(self.session.counts(queue), settings)?;
        let settings = settings.unwrap_or_default();
        if settings.kind == "stream" {
            return Err(admission::stream_refusal(queue));
        }
        Ok(QueueInfo {
            name: queue.to_owned(),
            depth: Some(counts.ready),
            is_consumed: counts.consumers > 0,
            retention: settings.ttl(),
            reading_holds: true,
            ..QueueInfo::default()
        })
    }

    async fn survey(&self, scope: Scope<'_>) -> Result<Survey> {
        survey::survey(&self.session, scope).await
    }

    async fn scan(&self, queue: &str, options: ScanOptions) -> Result<Arc<dyn Scan>> {
        let scan = scan::RabbitScan::open(&self.roads, queue, self.delivery_limit, options);
        Ok(Arc::new(scan.await?))
    }

    async fn target(&self, queue: &str, route: &Route) -> Result<Arc<dyn Target>> {
        let target = target::RabbitTarget::examine(&self.roads, queue, route);
        Ok(Arc::new(target.await?))
    }

    async fn lease(&self, queue: &str, claim: &Claim) -> Result<Arc<dyn Lease>> {
        let lease = lease::RabbitLease::take(&self.roads, queue, claim);
        // Its answer is kept for the publisher, which is asked for next.
        let early_check = async {
            if claim.action != "discard" {
                let _ = publish::check_publishing(&self.session).await;
            }
        };
        Ok(Arc::new(tokio::join!(lease, early_check).0?))
    }

    async fn holder(&self, queue: &str) -> Result<Option<Holder>> {
        lease::holder(&self.session, queue).await
    }

    async fn request_stop(&self, queue: &str, by: &str) -> Result<Option<Holder>> {
        lease::request_stop(&self.session, queue, by).await
    }

    async fn close(&self) {
        self.session.close().await;
    }
}
