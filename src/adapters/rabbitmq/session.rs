//! The two connections, and the small questions that everything else asks over them.
//!
//! A resource alarm freezes any connection that publishes, so one connection reads and holds
//! leases, and a second one, opened when first needed, publishes.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lapin::options::{BasicQosOptions, QueueDeclareOptions};
use lapin::types::{FieldTable, ShortString};
use lapin::{Channel, ErrorKind};
use tokio::time::{Instant, timeout};

use super::connect::{Endpoint, Link};
use super::mail::Subscription;
use super::management::Management;
use super::outlet::Outlet;
use crate::broker::Connection;
use crate::error::{Error, Kind, Result};

pub const ACCESS_REFUSED: u16 = 403;
pub const NOT_FOUND: u16 = 404;
pub const RESOURCE_LOCKED: u16 = 405;
pub const PRECONDITION_FAILED: u16 = 406;
pub const NOT_ALLOWED: u16 = 530;
/// How long the broker may take over one request.
pub const PATIENCE: Duration = Duration::from_secs(30);
const GOODBYE_LIMIT: Duration = Duration::from_secs(2);
/// Opened ahead of need, so that no request waits a round trip for one.
const SPARE_CHANNELS: usize = 3;
/// A quorum queue that takes longer over a count is reported as empty and without consumers.
const COUNT_TIMEOUT: Duration = Duration::from_millis(250);

pub struct Session {
    pub reading: Arc<Link>,
    pub management: Management,
    pub major: u32,
    /// The exclusive queues that this connection owns, which the broker would let it take twice.
    pub owned: Mutex<HashSet<ShortString>>,
    /// The run that took the latest lease.
    pub run: Mutex<Option<String>>,
    /// When the broker last took a trial publish.
    pub could_publish: tokio::sync::Mutex<Option<Instant>>,
    /// The channel of that trial, which the first real publish can use.
    pub tried_outlet: Mutex<Option<Outlet>>,
    endpoint: Endpoint,
    publishing: tokio::sync::Mutex<Option<Arc<Link>>>,
    idle_channels: Arc<Mutex<Vec<Channel>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Counts {
    /// Leaves out messages that anyone holds.
    pub ready: u64,
    pub consumers: u64,
}

impl Session {
    pub async fn open(settings: &Connection) -> Result<Self> {
        let mut endpoint = Endpoint::new(settings)?;
        let first = endpoint.connect("reading").await?;
        endpoint.nodes.sort_by_key(|node| *node != first.node);
        let session = Self {
            management: Management::new(settings, &first.node, &endpoint.tls, first.major)?,
            major: first.major,
            reading: Arc::new(first),
            owned: Mutex::default(),
            run: Mutex::default(),
            could_publish: tokio::sync::Mutex::default(),
            tried_outlet: Mutex::default(),
            endpoint,
            publishing: tokio::sync::Mutex::default(),
            idle_channels: Arc::default(),
        };
        (0..SPARE_CHANNELS).for_each(|_| session.open_spare());
        Ok(session)
    }

    pub async fn publishing(&self) -> Result<Arc<Link>> {
        let mut slot = self.publishing.lock().await;
        if let Some(open) = slot
            .as_ref()
            .filter(|open| open.connection.status().connected())
        {
            return Ok(open.clone());
        }
        let fresh = self.endpoint.connect("publishing").await?;
        Ok(slot.insert(Arc::new(fresh)).clone())
    }

    pub fn is_connected(&self) -> bool {
        self.reading.connection.status().connected()
    }

    fn open_spare(&self) {
        let (reading, idle) = (self.reading.clone(), self.idle_channels.clone());
        tokio::spawn(async move {
            let opened = patiently(reading.connection.create_channel()).await;
            locked(&idle).extend(opened);
        });
    }

    async fn idle_channel(&self) -> lapin::Result<Channel> {
        let idle = locked(&self.idle_channels).pop();
        match idle {
            Some(channel) => Ok(channel),
            None => patiently(self.reading.connection.create_channel()).await,
        }
    }

    /// One to keep, on which nothing was ever delivered.
    pub async fn channel(&self) -> lapin::Result<Channel> {
        self.open_spare();
        self.idle_channel().await
    }

    /// A consumer on a channel of its own.
    pub async fn subscribe(
        &self,
        queue: ShortString,
        prefetch: Option<u16>,
        arguments: FieldTable,
    ) -> lapin::Result<Subscription> {
        let (mail, channel) = (&self.reading.mail, self.channel().await?);
        Subscription::start(mail, channel, (queue, ""), prefetch, arguments).await
    }

    /// Makes a request on a channel of its own, since any refusal closes the channel.
    pub async fn request<T, F>(&self, request: impl FnOnce(Channel) -> F) -> lapin::Result<T>
    where
        F: Future<Output = lapin::Result<T>>,
    {
        let channel = self.idle_channel().await?;
        let answer = patiently(request(channel.clone())).await;
        let answer = answer.inspect_err(|_| self.open_spare())?;
        locked(&self.idle_channels).push(channel);
        Ok(answer)
    }

    /// The broker's own answer, for callers to whom a refusal means something.
    pub async fn find(&self, queue: &ShortString) -> lapin::Result<Counts> {
        self.request(|channel| async move {
            loop {
                let asked = Instant::now();
                let counts = count_on(&channel, queue).await?;
                let took = asked.elapsed();
                if counts.ready + counts.consumers > 0 || took < COUNT_TIMEOUT {
                    return Ok(counts);
                }
                // It may only be the link that is slow. The queue has no part in this request.
                channel.basic_qos(1, BasicQosOptions::default()).await?;
                if took < asked.elapsed() - took + COUNT_TIMEOUT / 2 {
                    return Ok(counts);
                }
            }
        })
        .await
    }

    pub async fn counts(&self, queue: &str) -> Result<Counts> {
        let found = self.find(&short_name(queue)?).await;
        found.map_err(
            |cause| match failure(format!("cannot look up {queue}"), &cause) {
                error if error.kind == Kind::Missing => Error::missing(format!(
                    "there is no queue {queue} in the virtual host {}",
                    self.management.vhost()
                ))
                .hint(
                    "check the name and the virtual host; `dlq list` shows the dead-letter queues",
                ),
                error => error,
            },
        )
    }

    pub async fn close(&self) {
        let publishing = self.publishing.lock().await.take();
        let goodbyes = [Some(&self.reading), publishing.as_ref()]
            .into_iter()
            .flatten()
            .map(|link| &link.connection)
            .filter(|connection| !connection.status().blocked())
            .map(|connection| timeout(GOODBYE_LIMIT, connection.close(200, "done".into())));
        futures::future::join_all(goodbyes).await;
    }
}

/// A passive declare, which creates nothing.
pub async fn count_on(channel: &Channel, queue: &ShortString) -> lapin::Result<Counts> {
    let passive = QueueDeclareOptions {
        passive: true,
        ..QueueDeclareOptions::default()
    };
    let found = patiently(channel.queue_declare(queue.clone(), passive, FieldTable::default()));
    found.await.map(|queue| Counts {
        ready: queue.message_count().into(),
        consumers: queue.consumer_count().into(),
    })
}

pub async fn patiently<T>(request: impl Future<Output = lapin::Result<T>>) -> lapin::Result<T> {
    timeout(PATIENCE, request)
        .await
        .unwrap_or_else(|_| Err(silence()))
}

pub fn silence() -> lapin::Error {
    let text = format!("no answer in {} seconds", PATIENCE.as_secs());
    std::io::Error::new(std::io::ErrorKind::TimedOut, text).into()
}

pub fn short_name(queue: &str) -> Result<ShortString> {
    // The broker would drop line breaks, and so find another queue.
    let plain = !queue.is_empty() && !queue.contains(['\0', '\r', '\n']);
    let name = ShortString::try_new(queue).ok().filter(|_| plain);
    name.ok_or_else(|| Error::missing("a RabbitMQ queue name is one line of 1 to 255 bytes"))
}

/// The name of one of our own queues or exchanges. All begin with `dlq.`, for permissions.
pub fn own_name(role: &str, subject: &str) -> ShortString {
    let plain = format!("dlq.{role}.{subject}");
    ShortString::try_new(plain)
        .unwrap_or_else(|_| format!("dlq.{role}.{}", blake3::hash(subject.as_bytes())).into())
}

/// The code and text with which the broker refused.
pub fn reply(error: &lapin::Error) -> Option<(u16, &str)> {
    match error.kind() {
        ErrorKind::ProtocolError(refusal) => {
            Some((refusal.get_id(), refusal.get_message().as_str()))
        }
        _ => None,
    }
}

pub fn code(error: &lapin::Error) -> Option<u16> {
    reply(error).map(|(code, _)| code)
}

pub fn failure(what: impl std::fmt::Display, cause: &lapin::Error) -> Error {
    match reply(cause) {
        Some((ACCESS_REFUSED, text)) if !text.contains("exclusive use") => {
            Error::denied(format!("{what}: permission denied ({text})"))
                .hint("ask for that permission; docs/rabbitmq.md lists what each role needs")
        }
        Some((NOT_FOUND, text)) if !text.contains(" is down") => {
            Error::missing(format!("{what}: {text}"))
        }
        Some((_, text)) => Error::failed(format!("{what}: {text}")),
        None => Error::failed(format!(
            "{what}: the connection to RabbitMQ failed ({cause})"
        ))
        .hint("the broker takes back what was being read; try again once it is reachable"),
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
