//! What stands in the way of sending to a queue, and what becomes of a message that fails there.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use super::convert::deaths;
use super::management::{Management, QueueSettings};
use super::publish::check_publishing;
use super::routing::Exchanges;
use super::session::Counts;
use super::target::{Capacity, Roads};
use crate::broker::{Concern, Finding, Load, Purpose, Route, TargetInfo};
use crate::error::{Kind, Result};
use crate::message::Message;

/// How many of the queues behind a dead-letter exchange are examined for a retry delay.
const RETRY_QUEUES: usize = 8;

/// What the dead letters read so far show of how their consumers give up.
#[derive(Default)]
pub struct Habits {
    /// The application published one to the dead-letter queue, and so needs no route there.
    parks_itself: AtomicBool,
    /// The most times that one went round a retry loop.
    rounds: AtomicU32,
}

impl Habits {
    pub fn note(&self, message: &Message) {
        let mut deaths = deaths(message).peekable();
        if deaths
            .peek()
            .is_none_or(|newest| newest.text("reason") == Some("expired"))
        {
            self.parks_itself.store(true, Relaxed);
        }
        let waits = deaths.filter(|death| death.text("reason") == Some("expired"));
        for count in waits.filter_map(|death| death.get("count")?.as_i64()) {
            self.rounds.fetch_max(count.clamp(0, 100) as u32, Relaxed);
        }
    }
}

/// The dead-letter exchange of a queue that leaves each message its own routing key.
pub struct WayBack {
    exchange: String,
    exchanges: Exchanges,
}

impl WayBack {
    pub fn reach<'a>(&'a self, key: &'a str) -> BTreeSet<&'a str> {
        self.exchanges.reach(&self.exchange, Some(key))
    }
}

#[derive(Default)]
pub struct Examination {
    pub info: TargetInfo,
    pub capacity: Option<Capacity>,
    pub way_back: Option<WayBack>,
    /// Nothing can be published to it now.
    pub closed: bool,
}

impl From<Counts> for Load {
    /// The management API's count of unacknowledged messages is seconds old, so it is not used.
    fn from(counts: Counts) -> Self {
        Self {
            waiting: Some(counts.ready),
            in_progress: None,
            consumers: Some(counts.consumers),
        }
    }
}

pub async fn examine(roads: &Roads, queue: &str, route: &Route) -> Result<Examination> {
    let (session, target) = (&roads.session, route.target.as_str());
    let (counts, publishing, settings) = tokio::join!(
        session.counts(target),
        check_publishing(session),
        session.management.queue(target),
    );
    let mut found = Examination::default();
    if let Err(error) = publishing {
        let (concern, next) = match error.kind {
            Kind::Denied => (Concern::Denied, "ask for write permission on amq.default"),
            Kind::Refused => (Concern::Unhealthy, "clear the alarm first"),
            _ => return Err(error),
        };
        found.add(
            concern,
            format!("nothing can be sent to {target}: {error}; {next}"),
        );
        found.closed = true;
    }
    match counts {
        Ok(counts) => found.info.load = counts.into(),
        Err(error) if error.kind == Kind::Missing => {
            let text = format!(
                "messages for {target} are unroutable: {error}; create it, or name another with --to"
            );
            found.add(Concern::Missing, text);
            return Ok(found);
        }
        Err(error) => found.add(Concern::Warning, error.message),
    }
    let checked = match settings {
        Ok(settings) => {
            found.check_limits(&settings, queue, route.purpose);
            match route.purpose {
                Purpose::Replay => found.check_way_back(roads, &settings, queue).await,
                Purpose::Park => Ok(()),
            }
        }
        Err(error) => Err(error),
    };
    if let Err(error) = checked {
        let text = format!(
            "the length limit, TTL and dead-letter route of {target} were not checked: {error}; \
             name the API with --management"
        );
        found.add(Concern::Warning, text);
    }
    Ok(found)
}

impl Examination {
    fn add(&mut self, concern: Concern, text: String) {
        self.info.findings.push(Finding::new(concern, text));
    }

    fn check_limits(&mut self, settings: &QueueSettings, queue: &str, purpose: Purpose) {
        let (target, load) = (&settings.name, self.info.load);
        let (messages, bytes) = (settings.max_length(), settings.max_bytes());
        if settings.kind != "stream" && (messages.is_some() || bytes.is_some()) {
            self.capacity = Some(Capacity { messages, bytes });
            let full = messages.is_some() && load.waiting >= messages;
            let (concern, text) = match (full, settings.rejects_overflow()) {
                (true, false) => (
                    Concern::Lossy,
                    "is at its length limit, and would evict a message for each one sent; let it drain first",
                ),
                (true, true) => (
                    Concern::Unhealthy,
                    "is at its length limit, and refuses messages; let it drain first",
                ),
                (false, _) => (
                    Concern::Warning,
                    "has a length limit, so messages are sent only while it has room",
                ),
            };
            self.add(concern, format!("{target} {text}"));
        }
        if let Some(ttl) = settings.ttl().filter(|_| target != queue) {
            let text = format!("{target} expires a message that waits {ttl:?}");
            let unattended = purpose == Purpose::Replay && load.consumers == Some(0);
            match settings.dead_letter_exchange() {
                None if unattended || ttl.is_zero() => self.add(
                    Concern::Lossy,
                    format!("{text}, and keeps no copy; start its consumer, or give it a dead-letter exchange"),
                ),
                Some(_) if purpose == Purpose::Replay => {}
                _ => self.add(Concern::Warning, text),
            }
        }
        if settings.arguments.contains_key("x-message-deduplication") {
            let text = format!("{target} drops a message if its duplicate is still waiting there");
            self.add(Concern::Warning, text);
        }
    }

    async fn check_way_back(
        &mut self,
        roads: &Roads,
        settings: &QueueSettings,
        queue: &str,
    ) -> Result<()> {
        let (api, target) = (&roads.session.management, &settings.name);
        let Some(exchange) = settings.dead_letter_exchange() else {
            let concern = match roads.habits.parks_itself.load(Relaxed) {
                true => Concern::Warning,
                false => Concern::Unhealthy,
            };
            let text = format!(
                "{target} has no dead-letter exchange, so a message that its consumer rejects \
                 would vanish; set one with a policy"
            );
            self.add(concern, text);
            return Ok(());
        };
        let exchanges = Exchanges::load(api, exchange).await?;
        let key = settings.dead_letter_key();
        let hidden = exchanges.has_hidden_routes() || exchange.is_empty() && key.is_none();
        let reached = exchanges.reach(exchange, key);
        let others = reached.iter().copied().filter(|name| *name != queue);
        let others = Vec::from_iter(others.take(RETRY_QUEUES));
        let (existing, delay) = examine_onward(api, &others).await?;
        self.info.retry_cycle = delay.map(|delay| delay * roads.habits.rounds.load(Relaxed).max(1));
        if !reached.contains(queue) && existing == 0 {
            let concern = if hidden {
                Concern::Warning
            } else {
                Concern::Unhealthy
            };
            let text = format!(
                "the dead-letter exchange of {target} ('{exchange}') shows no route to a queue, so \
                 a second failure may vanish; bind {queue} to it"
            );
            self.add(concern, text);
            return Ok(());
        }
        if !reached.contains(queue) && delay.is_none() {
            self.info.fails_to = others.iter().map(|name| (*name).into()).collect();
        }
        if key.is_none() && !hidden {
            let exchange = exchange.to_owned();
            self.way_back = Some(WayBack {
                exchange,
                exchanges,
            });
        }
        Ok(())
    }
}

/// How many of these queues exist, and the longest that one delays a message before a retry.
async fn examine_onward(api: &Management, names: &[&str]) -> Result<(usize, Option<Duration>)> {
    let fetches: Vec<_> = names.iter().map(|name| api.queue(name)).collect();
    let (mut existing, mut delay) = (0, None);
    for fetched in futures::future::join_all(fetches).await {
        match fetched {
            Err(error) if error.kind == Kind::Missing => {}
            fetched => {
                let settings = fetched?;
                existing += 1;
                delay = delay.max(settings.dead_letter_exchange().and(settings.ttl()));
            }
        }
    }
    Ok((existing, delay))
}
