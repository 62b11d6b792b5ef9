//! Addressing a message to one queue, under its original routing key.
//!
//! The key matters: a second failure is dead-lettered by it. The default exchange reaches the
//! queue through a `BCC` header, unless a queue is named like the key and would get a copy. Then
//! the message goes through a fanout exchange of our own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use lapin::options::{ExchangeDeclareOptions, ExchangeDeleteOptions, QueueBindOptions};
use lapin::types::{FieldTable, ShortString};
use lapin::{Channel, ExchangeKind};

use super::convert;
use super::frames::PROPERTIES_OVERHEAD;
use super::gauge::{Gauge, load};
use super::preflight::{Examination, Habits, WayBack, examine};
use super::publish::{UNSENDABLE, address, rehearse};
use super::rotate::USER_ID_HEADER;
use super::session::{
    ACCESS_REFUSED, NOT_FOUND, PRECONDITION_FAILED, Session, code, failure, locked, own_name,
    short_name,
};
use crate::broker::{Consent, Load, Outgoing, Purpose, Route, Target, TargetInfo, Verdict};
use crate::error::Result;
use crate::message::{Message, Text, Value};

/// Each new key costs round trips to look up; past this many, the fanout is cheaper.
const KEYS_WORTH_CHECKING: usize = 32;
/// The default `max_message_size` of RabbitMQ 4. Only larger bodies are tried out first.
const USUAL_BODY_LIMIT: usize = 16 << 20;

/// A queue's length limits.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub messages: Option<u64>,
    pub bytes: Option<u64>,
}

impl Capacity {
    /// AMQP gives no byte count, so what waits is taken to be as large as the largest of these.
    pub fn in_messages_like(&self, messages: &[Message]) -> u64 {
        let largest = messages.iter().map(|m| m.body_bytes().len() as u64).max();
        let by_bytes = self.bytes.and_then(|bytes| bytes.checked_div(largest?));
        self.messages
            .into_iter()
            .chain(by_bytes)
            .min()
            .unwrap_or(u64::MAX)
    }
}

/// What one session has learned and built for sending, shared by its targets and publishers.
pub struct Roads {
    pub session: Arc<Session>,
    pub habits: Habits,
    capacities: Mutex<HashMap<Text, Capacity>>,
    claimable: Mutex<HashMap<Text, bool>>,
    fanouts: Mutex<HashSet<Text>>,
}

impl Roads {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            habits: Habits::default(),
            capacities: Mutex::default(),
            claimable: Mutex::default(),
            fanouts: Mutex::default(),
        }
    }

    pub fn capacity(&self, target: &str) -> Option<Capacity> {
        locked(&self.capacities).get(target).copied()
    }

    /// Whether this login may publish with that `user_id`.
    pub async fn may_claim(&self, user: &Value) -> Result<bool> {
        let Some(name) = user.as_str() else {
            return Ok(false);
        };
        if let Some(known) = locked(&self.claimable).get(name) {
            return Ok(*known);
        }
        let mut trial = Message::default();
        trial.properties.push("user_id", user.clone());
        let allowed = self.accepts(trial).await?;
        locked(&self.claimable).insert(name.into(), allowed);
        Ok(allowed)
    }

    /// Other refusals hold for every message, and preflight reports them.
    async fn accepts(&self, trial: Message) -> Result<bool> {
        let answer = rehearse(&self.session, "", trial).await?;
        match answer {
            Err(cause) if code(&cause).is_none() => Err(failure("cannot publish", &cause)),
            Err(cause) => Ok(code(&cause) != Some(PRECONDITION_FAILED)),
            Ok(()) => Ok(true),
        }
    }

    /// Declares and binds the fanout, if any of these messages is addressed to one.
    pub async fn build_fanout(&self, target: &str, messages: &[Message]) -> Result<()> {
        let mut exchanges = messages
            .iter()
            .filter_map(|m| m.properties.text("exchange"));
        let name = exchanges.find(|name| !name.is_empty());
        let Some(name) = name.filter(|name| !locked(&self.fanouts).contains(*name)) else {
            return Ok(());
        };
        let (fanout, queue) = (short_name(name)?, short_name(target)?);
        let build = |channel: Channel| async move {
            let (kind, options) = (ExchangeKind::Fanout, ExchangeDeclareOptions::default());
            (channel.exchange_declare(fanout.clone(), kind, options, FieldTable::default()))
                .await?;
            let options = QueueBindOptions::default();
            (channel.queue_bind(queue, fanout, "".into(), options, FieldTable::default())).await
        };
        let built = self.session.request(build).await;
        if built.is_err() {
            let _ = self.delete_exchange(name.into()).await;
        }
        built.map_err(|cause| failure(format!("cannot bind {target}"), &cause))?;
        locked(&self.fanouts).insert(name.into());
        Ok(())
    }

    /// One that a crash leaves behind is harmless, and the next run reuses and removes it.
    pub async fn remove_fanouts(&self) {
        let fanouts = std::mem::take(&mut *locked(&self.fanouts));
        for name in fanouts {
            let _ = self.delete_exchange(name.as_str().into()).await;
        }
    }

    async fn delete_exchange(&self, name: ShortString) -> lapin::Result<()> {
        let options = ExchangeDeleteOptions::default();
        let delete = |channel: Channel| async move { channel.exchange_delete(name, options).await };
        self.session.request(delete).await
    }

    /// Tries each permission that a fanout needs on one that does not exist, changing nothing.
    async fn may_use_fanout(&self, target: &str) -> Result<bool> {
        let absent = own_name("route", &format!("{:x}", fastrand::u128(..)));
        let (queue, exchange) = (short_name(target)?, absent.clone());
        let unbind = |channel: Channel| async move {
            (channel.queue_unbind(queue, exchange, "".into(), FieldTable::default())).await
        };
        let answers = [
            self.delete_exchange(absent.clone()).await,
            self.session.request(unbind).await,
            rehearse(&self.session, absent.as_str(), Message::default()).await?,
        ];
        let mut refusals = answers.iter().filter_map(|answer| answer.as_ref().err());
        Ok(!refusals.any(|cause| code(cause) == Some(ACCESS_REFUSED)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Road {
    Bcc,
    Fanout,
    None,
}

pub struct RabbitTarget {
    roads: Arc<Roads>,
    name: Text,
    info: TargetInfo,
    way_back: Option<WayBack>,
    gauge: Option<Gauge>,
    /// Preflight refuses every message, so there is nothing to try out.
    closed: bool,
    fanout: ShortString,
    fanout_allowed: tokio::sync::OnceCell<bool>,
    /// By routing key: the road, and whether a second failure would not come back.
    keys: Mutex<HashMap<Text, (Road, bool)>>,
}

impl RabbitTarget {
    pub async fn examine(roads: &Arc<Roads>, queue: &str, route: &Route) -> Result<Self> {
        let Examination {
            info,
            capacity,
            way_back,
            gauge,
            closed,
        } = examine(roads, queue, route).await?;
        if let Some(capacity) = capacity {
            locked(&roads.capacities).insert(route.target.clone(), capacity);
        }
        Ok(Self {
            roads: roads.clone(),
            name: route.target.clone(),
            info,
            way_back,
            gauge,
            closed,
            fanout: own_name("route", &format!("{queue}.to.{}", route.target)),
            fanout_allowed: tokio::sync::OnceCell::new(),
            keys: Mutex::default(),
        })
    }

    async fn fanout_allowed(&self) -> Result<bool> {
        let check = || self.roads.may_use_fanout(&self.name);
        self.fanout_allowed.get_or_try_init(check).await.copied()
    }

    async fn road(&self, key: &str) -> Result<(Road, bool)> {
        let checked = {
            let keys = locked(&self.keys);
            if let Some(known) = keys.get(key) {
                return Ok(*known);
            }
            keys.len()
        };
        // The BCC key is used again at the next dead-lettering, where it may match other bindings.
        let reach = |key| self.way_back.as_ref().map(|way| way.reach(key));
        let (by_key, by_name) = (reach(key), reach(&self.name));
        let [key_leads_nowhere, name_leads_nowhere] = [&by_key, &by_name].map(|reached| {
            let known = self.way_back.as_ref().zip(reached.as_ref());
            known.is_some_and(|(way, queues)| way.leads_nowhere(queues))
        });
        let strays = by_name
            .zip(by_key)
            .is_some_and(|(name, key)| !name.is_subset(&key));
        if key == self.name {
            let road = (Road::Bcc, key_leads_nowhere);
            locked(&self.keys).insert(key.into(), road);
            return Ok(road);
        }
        let prefer_fanout = match key_leads_nowhere {
            true if !name_leads_nowhere => false,
            _ => strays || checked >= KEYS_WORTH_CHECKING,
        };
        if prefer_fanout && self.fanout_allowed().await? {
            return Ok((Road::Fanout, key_leads_nowhere));
        }
        let road = if !self.names_a_queue(key).await? {
            (Road::Bcc, key_leads_nowhere && name_leads_nowhere)
        } else if self.fanout_allowed().await? {
            (Road::Fanout, key_leads_nowhere)
        } else {
            (Road::None, false)
        };
        locked(&self.keys).insert(key.into(), road);
        Ok(road)
    }

    async fn names_a_queue(&self, key: &str) -> Result<bool> {
        let Ok(name) = short_name(key) else {
            return Ok(false);
        };
        match self.roads.session.find(&name).await {
            Err(cause) if code(&cause).is_none() => Err(failure("cannot look up a queue", &cause)),
            Err(cause) => Ok(code(&cause) != Some(NOT_FOUND)),
            Ok(_) => Ok(true),
        }
    }

    async fn settle_user(&self, outgoing: &mut Outgoing, consent: Consent) -> Result<Verdict> {
        let message = &mut outgoing.message;
        let foreign = match message.properties.get("user_id") {
            Some(user) => !self.roads.may_claim(user).await?,
            None => {
                outgoing.purpose == Purpose::Replay && message.headers.get(USER_ID_HEADER).is_some()
            }
        };
        if !foreign {
            return Ok(Verdict::Send);
        }
        if outgoing.purpose == Purpose::Replay && !consent.drop_user_id {
            let why = "its user_id is another user's, which this login may not claim; use a login \
                       with the `impersonator` tag, or send it without, with --drop-user-id";
            return Ok(Verdict::Leave(why.to_owned()));
        }
        if let Some(user) = message.properties.get("user_id").cloned() {
            message.properties.remove("user_id");
            message.headers.set(USER_ID_HEADER, user);
        }
        Ok(Verdict::SendNoting(format!(
            "its user_id is another user's, so it moves to the header {USER_ID_HEADER}"
        )))
    }

    async fn unsendable(&self, message: &Message) -> Result<Option<&'static str>> {
        let room = self.roads.session.reading.frame_max() - PROPERTIES_OVERHEAD;
        // The weight overstates the encoding, so most messages need not be encoded twice.
        let light = message.weight() - message.body_bytes().len() < room;
        if !light && convert::encode(message).is_none_or(|encoded| encoded.len() > room) {
            return Ok(Some(UNSENDABLE));
        }
        if message.body_bytes().len() <= USUAL_BODY_LIMIT {
            return Ok(None);
        }
        let trial = Message {
            body: message.body.clone(),
            ..Message::default()
        };
        let fits = self.roads.accepts(trial).await?;
        Ok((!fits).then_some("its body is over the broker's max_message_size"))
    }
}

#[async_trait]
impl Target for RabbitTarget {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    async fn load(&self) -> Result<Load> {
        let session = &self.roads.session;
        let reading = async {
            let Some(gauge) = self.gauge else {
                return Ok(None);
            };
            let totals = gauge.read(&session.management, &self.name).await?;
            Ok(Some((gauge, totals)))
        };
        let (counts, reading) = tokio::try_join!(session.counts(&self.name), reading)?;
        Ok(load(counts, reading))
    }

    async fn prepare(&self, outgoing: &mut Outgoing, consent: Consent) -> Result<Verdict> {
        let replay = outgoing.purpose == Purpose::Replay;
        let envelope = outgoing.envelope.clone();
        if replay && outgoing.mark.original_exchange.is_none() {
            outgoing.mark.original_exchange = envelope.exchange.clone().filter(|e| !e.is_empty());
        }
        outgoing.mark.write(&mut outgoing.message);
        let counters = |name: &[u8]| matches!(name, b"x-delivery-count" | b"x-acquired-count");
        (outgoing.message.headers).remove_where(|name| counters(name) || name == b"BCC");
        address(&mut outgoing.message, "", &self.name);
        if self.closed {
            return Ok(Verdict::Send);
        }
        let mut verdict = self.settle_user(outgoing, consent).await?;
        if matches!(verdict, Verdict::Leave(_)) {
            return Ok(verdict);
        }
        let message = &mut outgoing.message;
        if replay {
            let key = envelope
                .routing_key
                .as_deref()
                .filter(|key| key.len() <= 255);
            let key = key.unwrap_or(&self.name);
            let (road, vanishes) = self.road(key).await?;
            match road {
                Road::Bcc if key == self.name => {}
                Road::Bcc => {
                    address(message, "", key);
                    let queue = Value::text(self.name.as_str());
                    message.headers.push("BCC", Value::Array(vec![queue]));
                }
                Road::Fanout => address(message, self.fanout.as_str(), key),
                Road::None => {
                    return Ok(Verdict::Leave(format!(
                        "another queue is named like its routing key and would get a copy; the way \
                         round needs write on {} and configure, write and read on ^dlq\\.",
                        self.name
                    )));
                }
            }
            if vanishes {
                let why = format!(
                    "if rejected again it would vanish from sight, since the dead-letter exchange \
                     of {} does not route its routing key back; add a binding for that key",
                    self.name
                );
                verdict = match self.roads.habits.parks_itself() {
                    true => Verdict::SendNoting(why),
                    false => Verdict::SendUnguarded(why),
                };
            }
        }
        let unsendable = self.unsendable(message).await?;
        Ok(unsendable.map_or(verdict, |why| Verdict::Leave(why.to_owned())))
    }
}
