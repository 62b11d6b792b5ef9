//! What a broker says about its queues, learned without touching a message.

use std::time::Duration;

use jiff::Timestamp;

use super::{Broker, QueueInfo};
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Every queue's set-up. Figures that cost a call of their own are needed only for queues
    /// that a dead-letter route leads to, and for those whose name this accepts.
    All(&'a (dyn Fn(&str) -> bool + Sync)),
    /// These queues and no others, even where listing is denied.
    Named(&'a [String]),
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub queues: Vec<QueueFacts>,
    /// What could not be learned about the broker as a whole, and why.
    pub gaps: Vec<String>,
}

/// A figure that the broker does not give is `None`, never zero.
#[derive(Clone, Debug, Default)]
pub struct QueueFacts {
    pub name: String,
    /// What the broker's other methods take.
    pub address: String,
    pub depth: Option<u64>,
    /// A count that rises with each arrival and does not fall when a message is taken.
    pub arrived: Option<u64>,
    pub consumers: Option<u64>,
    /// When the oldest message was sent.
    pub oldest: Option<Timestamp>,
    /// When retention may first delete a message.
    pub expires: Option<Timestamp>,
    pub setup: Option<Setup>,
    /// Why the depth or the set-up could not be read.
    pub unread: Option<String>,
}

impl QueueFacts {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            address: name.to_owned(),
            ..Self::default()
        }
    }

    pub fn unreadable(name: &str, error: &Error) -> Self {
        Self {
            unread: Some(error.message.clone()),
            ..Self::named(name)
        }
    }

    /// The queues that this one's dead letters can reach.
    pub fn targets(&self) -> &[String] {
        match self.setup.as_ref().map(|setup| &setup.route) {
            Some(DeadRoute::To { queues, .. }) => queues,
            _ => &[],
        }
    }

    pub fn retention(&self) -> Option<Duration> {
        self.setup.as_ref()?.retention
    }
}

/// How a queue is configured. Here `None` means that there is no such limit.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub route: DeadRoute,
    /// Retention, or a message TTL.
    pub retention: Option<Duration>,
    /// There is a retention, but the broker does not say how long.
    pub hides_retention: bool,
    /// The whole queue is deleted after going unused for this long.
    pub idle_expiry: Option<Duration>,
    pub max_messages: Option<u64>,
    pub max_bytes: Option<u64>,
    /// How often a message is delivered before the broker gives up on it.
    pub max_deliveries: Option<u64>,
    /// How long a consumer may hold a message before it is delivered again.
    pub visibility: Option<Duration>,
    pub compacted: bool,
    /// It goes with its consumer, its connection or a restart of the broker.
    pub temporary: bool,
    /// `None` where the broker does not show it.
    pub encrypted: Option<bool>,
}

/// Where the broker sends the messages that fail in a queue.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DeadRoute {
    /// The broker does no dead-lettering here: that is up to the consumer.
    #[default]
    NotOffered,
    Unset,
    To {
        queues: Vec<String>,
        /// Why some or all dead letters reach no queue.
        leak: Option<String>,
    },
    /// There is a route, and this is why it could not be followed.
    Unknown(String),
}

pub fn expiry(stored: Option<Timestamp>, retention: Option<Duration>) -> Option<Timestamp> {
    stored?.checked_add(retention?).ok()
}

/// The depths of the named queues, from a broker that can describe only one queue at a time.
pub async fn one_by_one(broker: &(impl Broker + ?Sized), scope: Scope<'_>) -> Result<Survey> {
    let Scope::Named(addresses) = scope else {
        return Err(Error::failed("this broker cannot list its queues").hint("name the queues"));
    };
    let mut survey = Survey::default();
    for address in addresses {
        survey.queues.push(match broker.queue(address).await {
            Ok(QueueInfo { name, depth, .. }) => QueueFacts {
                name,
                depth,
                ..QueueFacts::named(address)
            },
            Err(error) => QueueFacts::unreadable(address, &error),
        });
    }
    Ok(survey)
}
