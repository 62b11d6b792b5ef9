//! How many messages consumers have taken and not acknowledged. AMQP does not say, and the
//! management API says it at once only of a classic queue.

use std::time::Duration;

use serde::Deserialize;

use super::management::{Management, STATISTICS_LIMIT};
use super::session::Counts;
use crate::broker::{Finishing, Load};
use crate::error::{Error, Result};

/// A quorum queue notes its totals every five seconds.
const TICK_LIMIT: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gauge {
    /// RabbitMQ 4 asks a classic queue itself.
    Live,
    /// A quorum queue's own note, which only its leader's node has; others answer zero.
    Tick,
    /// Gathered from all nodes, which takes as long again.
    Statistics,
}

#[derive(Clone, Copy, Debug)]
pub struct Totals {
    pub ready: u64,
    pub unacknowledged: u64,
}

#[derive(Deserialize)]
struct Shown {
    #[serde(default, rename = "type")]
    kind: String,
    members: Option<Vec<String>>,
    messages_ready: Option<u64>,
    messages_unacknowledged: Option<u64>,
}

#[derive(Deserialize)]
struct Overview {
    node: String,
}

impl Gauge {
    /// The freshest that this queue has, and its first reading.
    pub async fn choose(api: &Management, queue: &str) -> Result<(Self, Totals)> {
        let shown = Self::Live.fetch(api, queue).await?;
        match (shown.totals(queue), &*shown.kind, shown.members.as_deref()) {
            (Ok(totals), "classic", _) => return Ok((Self::Live, totals)),
            (Ok(totals), "quorum", Some([only])) => {
                let overview = api.get::<Overview>(&["overview"], &[("disable_stats", "true")]);
                if overview.await.is_ok_and(|asked| asked.node == *only) {
                    return Ok((Self::Tick, totals));
                }
            }
            (_, "stream", _) => return Err(Error::failed("a stream keeps what was consumed")),
            _ => {}
        }
        Ok((Self::Statistics, Self::Statistics.read(api, queue).await?))
    }

    pub async fn read(self, api: &Management, queue: &str) -> Result<Totals> {
        self.fetch(api, queue).await?.totals(queue)
    }

    async fn fetch(self, api: &Management, queue: &str) -> Result<Shown> {
        let query: &[_] = match self {
            Self::Statistics => &[],
            _ => &[("disable_stats", "true"), ("enable_queue_totals", "true")],
        };
        api.get(&["queues", api.vhost(), queue], query).await
    }
}

impl Shown {
    fn totals(&self, queue: &str) -> Result<Totals> {
        match (self.messages_ready, self.messages_unacknowledged) {
            (Some(ready), Some(unacknowledged)) => Ok(Totals {
                ready,
                unacknowledged,
            }),
            _ => Err(Error::failed(format!(
                "the management API has no statistics for {queue}"
            ))),
        }
    }
}

pub fn load(counts: Counts, reading: Option<(Gauge, Totals)>) -> Load {
    let late = |totals: Totals, age| Finishing::Late {
        unfinished: totals.ready + totals.unacknowledged,
        age,
    };
    let (waiting, finishing) = match reading {
        // Both figures from one moment, or a message could slip between them.
        Some((Gauge::Live, totals)) => (totals.ready, Finishing::Shown),
        Some((Gauge::Tick, totals)) => (counts.ready, late(totals, TICK_LIMIT)),
        Some((Gauge::Statistics, totals)) => (counts.ready, late(totals, STATISTICS_LIMIT)),
        None => (counts.ready, Finishing::Hidden),
    };
    Load {
        waiting: Some(waiting),
        in_progress: reading.map(|(_, totals)| totals.unacknowledged),
        finishing,
        consumers: Some(counts.consumers),
    }
}
