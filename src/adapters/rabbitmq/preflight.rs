//! What stands in the way of sending to a queue, and what becomes of a message that fails there.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use super::convert::deaths;
use super::gauge::{Gauge, load};
use super::management::{Management, QueueSettings};
use super::publish::check_publishing;
use super::routing::Exchanges;
use super::target::{Capacity, Roads};
use crate::broker::{Concern, Finding, Purpose, Route, TargetInfo};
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
    pub fn parks_itself(&self) -> bool {
        self.parks_itself.load(Relaxed)
    }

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
    /// Other queues behind it that keep what they get, where this run would not see it.
    dead_ends: BTreeSet<String>,
}

impl WayBack {
    pub fn reach<'a>(&'a self, key: &'a str) -> BTreeSet<&'a str> {
        self.exchanges.reach(&self.exchange, Some(key))
    }

    pub fn leads_nowhere(&self, reached: &BTreeSet<&str>) -> bool {
        reached.iter().all(|queue| self.dead_ends.contains(*queue))
    }
}

#[derive(Default)]
pub struct Examination {
    pub info: TargetInfo,
    pub capacity: Option<Capacity>,
    pub way_back: Option<WayBack>,
    pub gauge: Option<Gauge>,
    /// Nothing can be published to it now.
    pub closed: bool,
}

pub async fn examine(roads: &Roads, queue: &str, route: &Route) -> Result<Examination> {
    let (session, target) = (&roads.session, route.target.as_str());
    let api = &session.management;
    let (counts, publishing, settings, mut reading) = tokio::join!(
        session.counts(target),
        check_publishing(session),
        api.queue(target),
        Gauge::choose(api, target),
    );
    if reading.is_err() && settings.is_ok() && session.major == 3 {
        // The settings waited for a new queue's first statistics.
        reading = Gauge::choose(api, target).await;
    }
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
        Ok(counts) => found.info.load = load(counts, reading.as_ref().ok().copied()),
        Err(error) if error.kind == Kind::Missing => {
            let text = format!(
                "messages for {target} are unroutable: {error}; create it, or name another with --to"
            );
            found.add(Concern::Missing, text);
            return Ok(found);
        }
        Err(error) => found.add(Concern::Warning, error.message),
    }
    match reading {
        Ok((gauge, _)) => found.gauge = Some(gauge),
        Err(error) if route.purpose == Purpose::Replay => found.add(
            Concern::Warning,
            format!(
                "a consumer of {target} that hangs would look like one that is done, so what is \
                 sent stays unverified: {error}"
            ),
        ),
        Err(_) => {}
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
            let concern = match roads.habits.parks_itself() {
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
        let onward = examine_onward(api, &others).await?;
        let delay = onward.iter().filter_map(retry_delay).max();
        self.info.retry_cycle = delay.map(|delay| delay * roads.habits.rounds.load(Relaxed).max(1));
        if !reached.contains(queue) && onward.is_empty() {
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
            // A queue that the exchange never reaches, such as a quarantine, was warned of above.
            let dead_ends = (onward.into_iter())
                .filter(|other| reached.contains(queue) && retry_delay(other).is_none())
                .map(|other| other.name)
                .collect();
            let exchange = exchange.to_owned();
            self.way_back = Some(WayBack {
                exchange,
                exchanges,
                dead_ends,
            });
        }
        Ok(())
    }
}

/// Those of these queues that exist.
async fn examine_onward(api: &Management, names: &[&str]) -> Result<Vec<QueueSettings>> {
    let fetches: Vec<_> = names.iter().map(|name| api.queue(name)).collect();
    let fetched = futures::future::join_all(fetches).await.into_iter();
    fetched
        .filter(|fetched| !matches!(fetched, Err(error) if error.kind == Kind::Missing))
        .collect()
}

/// How long this queue delays a message before a retry, if that is what it does.
fn retry_delay(settings: &QueueSettings) -> Option<Duration> {
    settings.dead_letter_exchange().and(settings.ttl())
}
