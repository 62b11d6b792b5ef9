//! The queues of a virtual host, from the management API and passive declares. No message is read.

mod routes;

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use self::routes::Topology;
use super::gauge::Gauge;
use super::management::{Management, QueueSettings, STATISTICS_LIMIT};
use super::session::{Counts, Session};
use crate::broker::DeliveryLimit;
use crate::broker::survey::{DeadRoute, QueueFacts, Scope, Setup, Survey};
use crate::error::{Kind, Result};

/// The API's largest page.
const PAGE_SIZE: &str = "500";
/// How many queues are asked about at once.
const WIDTH: usize = 32;
const PAUSE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Page {
    items: Vec<Item>,
    page_count: u32,
}

#[derive(Deserialize)]
struct Item {
    #[serde(flatten)]
    settings: QueueSettings,
    durable: Option<bool>,
    auto_delete: Option<bool>,
    exclusive: Option<bool>,
    messages: Option<u64>,
    messages_unacknowledged: Option<u64>,
    consumers: Option<u64>,
    #[serde(default)]
    message_stats: Value,
    /// The producer's `timestamp` property, on classic queues.
    #[serde(default)]
    head_message_timestamp: Value,
}

pub(super) async fn survey(session: &Session, scope: Scope<'_>) -> Result<Survey> {
    let queues = match scope {
        Scope::All(wanted) => all(session, wanted).await?,
        Scope::Named(names) => {
            stream::iter(names.to_vec())
                .map(|name| one(session, name))
                .buffered(WIDTH)
                .try_collect()
                .await?
        }
    };
    Ok(Survey {
        queues,
        gaps: Vec::new(),
    })
}

/// Without the API, the depth is still known.
async fn one(session: &Session, name: String) -> Result<QueueFacts> {
    let api = &session.management;
    let item = api
        .get::<Item>(&["queues", api.vhost(), &name], &[])
        .await
        .ok();
    let facts = item
        .as_ref()
        .map_or_else(|| QueueFacts::named(&name), |item| item.facts(api, None));
    recount(session, facts, item.as_ref()).await
}

async fn all(session: &Session, wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<QueueFacts>> {
    let api = &session.management;
    let mut items = list(api).await?;
    let began = Instant::now();
    // The API shows a new queue's policy only with its first statistics.
    while items.values().any(Item::is_too_new) && began.elapsed() < STATISTICS_LIMIT {
        tokio::time::sleep(PAUSE).await;
        let mut later = list(api).await?;
        // Queues made meanwhile would be too new in their turn.
        later.retain(|name, _| items.contains_key(name));
        items = later;
    }
    let topology = Topology::load(api, items.keys().cloned().collect()).await?;
    let items: Vec<_> = items
        .into_values()
        .filter(|item| !item.is_a_lease())
        .collect();
    let queues: Vec<_> = items
        .iter()
        .map(|item| item.facts(api, Some(&topology)))
        .collect();
    let targets: HashSet<String> = queues
        .iter()
        .flat_map(QueueFacts::targets)
        .cloned()
        .collect();
    let counted = queues.into_iter().zip(items).map(|(mut facts, item)| {
        let is_counted =
            (targets.contains(&facts.name) || wanted(&facts.name)) && item.exclusive != Some(true);
        if item.is_too_new() {
            facts.unread = Some(
                "the management API has no statistics for it, and so shows no policy".to_owned(),
            );
        }
        async move {
            if is_counted {
                recount(session, facts, Some(&item)).await
            } else {
                Ok(facts)
            }
        }
    });
    stream::iter(counted.collect::<Vec<_>>())
        .buffered(WIDTH)
        .try_collect()
        .await
}

async fn list(api: &Management) -> Result<BTreeMap<String, Item>> {
    let mut items = BTreeMap::new();
    for number in 1.. {
        let query = [
            ("page", &*number.to_string()),
            ("page_size", PAGE_SIZE),
            ("sort", "name"),
        ];
        let page: Page = api.get(&["queues", api.vhost()], &query).await?;
        items.extend(
            page.items
                .into_iter()
                .map(|item| (item.settings.name.clone(), item)),
        );
        if number >= page.page_count {
            break;
        }
    }
    Ok(items)
}

/// The API's count is seconds old, and would call a queue empty that has just filled.
async fn recount(
    session: &Session,
    mut facts: QueueFacts,
    item: Option<&Item>,
) -> Result<QueueFacts> {
    match session.counts(&facts.name).await {
        Ok(counts) => {
            let depth = match item {
                Some(item) => item.depth(session, counts).await,
                None => counts.ready,
            };
            (facts.depth, facts.consumers) = (Some(depth), Some(counts.consumers));
        }
        Err(error) if error.kind == Kind::Denied && facts.depth.is_some() => {}
        Err(error) if session.is_connected() => {
            (facts.depth, facts.unread) = (None, Some(error.message))
        }
        Err(error) => return Err(error),
    }
    Ok(facts)
}

impl Item {
    /// With what is held. The listing's count of that is old, and those may be ready again by now.
    async fn depth(&self, session: &Session, counts: Counts) -> u64 {
        let (name, kind) = (&self.settings.name, &self.settings.kind);
        if kind == "classic"
            && session.major != 3
            && let Ok(totals) = Gauge::Live.read(&session.management, name).await
        {
            return totals.ready + totals.unacknowledged;
        }
        let held = match (counts.consumers, kind == "quorum") {
            // A quorum queue counts whoever holds a message as a consumer.
            (0, true) => 0,
            (0, false) => self.messages_unacknowledged.unwrap_or(0),
            _ => u64::MAX,
        };
        let listed = self.messages.unwrap_or(0);
        listed.clamp(counts.ready, counts.ready.saturating_add(held))
    }

    fn is_temporary(&self) -> bool {
        self.durable == Some(false)
            || self.auto_delete == Some(true)
            || self.exclusive == Some(true)
    }

    fn is_too_new(&self) -> bool {
        !self.settings.shows_policies() && !self.is_temporary()
    }

    fn is_a_lease(&self) -> bool {
        self.exclusive == Some(true) && self.settings.name.starts_with("dlq.")
    }

    fn facts(&self, api: &Management, topology: Option<&Topology>) -> QueueFacts {
        // Dead-lettering counts as no publish, so arrivals are what is there plus what was taken.
        let taken = ["ack", "deliver_no_ack", "get_no_ack"]
            .iter()
            .filter_map(|counter| self.message_stats[counter].as_u64());
        let head = self
            .head_message_timestamp
            .as_i64()
            .and_then(|second| Timestamp::from_second(second).ok());
        QueueFacts {
            depth: self.messages,
            arrived: self.messages.map(|messages| messages + taken.sum::<u64>()),
            consumers: self.consumers,
            // Some producers write milliseconds or zero there.
            oldest: head.filter(|&head| head > Timestamp::UNIX_EPOCH && head <= Timestamp::now()),
            setup: (!self.is_too_new()).then(|| self.setup(api, topology)),
            ..QueueFacts::named(&self.settings.name)
        }
    }

    fn setup(&self, api: &Management, topology: Option<&Topology>) -> Setup {
        let settings = &self.settings;
        let route = match (settings.dead_letter_exchange(), topology) {
            _ if settings.kind == "stream" => DeadRoute::NotOffered,
            (None, _) => DeadRoute::Unset,
            (Some(exchange), Some(topology)) => {
                topology.route(&settings.name, exchange, settings.dead_letter_key())
            }
            (Some(_), None) => DeadRoute::Unknown("the bindings were not read".to_owned()),
        };
        let max_deliveries = match api.delivery_limit(settings) {
            // The limit counts returns, which follow the first delivery.
            DeliveryLimit::Of(returns) if settings.kind == "quorum" => Some(u64::from(returns) + 1),
            _ => None,
        };
        Setup {
            route,
            retention: settings.ttl(),
            idle_expiry: settings.idle_expiry(),
            max_messages: settings.max_length(),
            max_bytes: settings.max_bytes(),
            max_deliveries,
            visibility: settings.ack_timeout(),
            temporary: self.is_temporary(),
            ..Setup::default()
        }
    }
}
