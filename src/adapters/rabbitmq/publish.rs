//! Pipelined publishing, where success is a confirm without a return.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{join_all, ready};
use lapin::options::BasicQosOptions;
use tokio::time::{Instant, sleep};

use super::connect::Link;
use super::convert;
use super::outlet::{Answer, Outlet};
use super::session::{PATIENCE, Session, failure, locked, own_name, patiently};
use super::target::{Capacity, Roads};
use crate::broker::{Confirms, Delivery, Outgoing, Publisher};
use crate::error::{Error, Result};
use crate::message::{LetterHash, Message, Text, Value};

pub const ALARM: &str = "RabbitMQ is blocking publishers, because of a memory or disk alarm";
/// Several steps at the start of a command ask whether they can publish; one trial serves them.
const TRIAL_HOLDS: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

/// A channel for one destination, so that its troubles touch no other.
pub struct Lane {
    outlet: Outlet,
    target: Text,
    /// Fingerprints of what the broker could not route. A return does not say which publish it was.
    returned: Arc<Mutex<HashSet<LetterHash>>>,
}

impl Lane {
    pub async fn open(session: &Session, target: &str) -> Result<Self> {
        Ok(Self {
            outlet: outlet(session).await?,
            target: target.into(),
            returned: Arc::default(),
        })
    }

    /// Publishes each message to its `exchange` and `routing_key` properties.
    pub fn send(&mut self, batch: Vec<Message>) -> Confirms {
        let (target, returned) = (self.target.clone(), self.returned.clone());
        let unroutable = format!("unroutable: the queue {target} does not exist");
        if !locked(&returned).is_empty() {
            return ready(vec![Delivery::Refused(unroutable); batch.len()]).boxed();
        }
        let link = self.outlet.link.clone();
        let note_return = {
            let returned = returned.clone();
            move |data| locked(&returned).extend(convert::decode(data).as_ref().map(fingerprint))
        };
        let answers = self.outlet.publish(&batch, true, note_return);
        let deliveries = tokio::spawn(async move {
            let answers = answers.await;
            let unknown = match answers.failure {
                Some(_) if link.connection.status().blocked() => ALARM.to_owned(),
                Some(cause) => failure(format!("no confirm from {target}"), &cause).message,
                None => String::new(),
            };
            let returned = locked(&returned);
            let delivery = |(answer, message)| match answer {
                _ if !returned.is_empty() && returned.contains(&fingerprint(message)) => {
                    Delivery::Refused(unroutable.clone())
                }
                Answer::Acked => Delivery::Confirmed { new_id: None },
                Answer::Nacked => {
                    Delivery::Refused(format!("{target} refused it, and may be full"))
                }
                Answer::Unsendable => Delivery::Refused(UNSENDABLE.to_owned()),
                Answer::Unanswered => Delivery::Unknown(unknown.clone()),
            };
            answers.each.into_iter().zip(&batch).map(delivery).collect()
        });
        deliveries
            .map(|answers| answers.unwrap_or_default())
            .boxed()
    }
}

/// Only what the broker never rewrites. Twins share their fate, which at worst keeps one too many.
fn fingerprint(message: &Message) -> LetterHash {
    let parts = [
        message.properties.get("message_id"),
        message.headers.get("dlq-replay-seq"),
    ];
    let [id, seq] = parts.map(|part| part.and_then(Value::as_bytes).unwrap_or_default());
    LetterHash::of_bytes(&[id, seq, message.body_bytes()].join(&0))
}

pub const UNSENDABLE: &str = "its properties and headers do not fit an AMQP frame";

pub fn address(message: &mut Message, exchange: &str, key: &str) {
    message.properties.set("exchange", Value::text(exchange));
    message.properties.set("routing_key", Value::text(key));
}

async fn outlet(session: &Session) -> Result<Outlet> {
    let link = session.publishing().await?;
    let tried = locked(&session.tried_outlet).take();
    let open = async {
        match tried.filter(|outlet| outlet.channel.status().connected()) {
            Some(outlet) => Ok(outlet),
            None => Outlet::open(link.clone()).await,
        }
    };
    (unless_blocked(&link, open).await?).map_err(|cause| failure("cannot publish", &cause))
}

/// Gives up as soon as an alarm blocks the connection, with `Kind::Refused`.
pub async fn unless_blocked<T>(
    link: &Link,
    request: impl Future<Output = lapin::Result<T>>,
) -> Result<lapin::Result<T>> {
    let blocked = async {
        while !link.connection.status().blocked() {
            sleep(POLL).await;
        }
    };
    tokio::select! {
        biased;
        () = blocked => Err(Error::refused(ALARM).hint("clear the alarm, then try again")),
        answer = patiently(request) => Ok(answer),
    }
}

/// Publishes where no queue listens, to learn whether the broker would take such a message.
pub async fn rehearse(
    session: &Session,
    exchange: &str,
    mut message: Message,
) -> Result<lapin::Result<()>> {
    let mut outlet = outlet(session).await?;
    let nowhere = own_name("nowhere", &format!("{:x}", fastrand::u128(..)));
    address(&mut message, exchange, nowhere.as_str());
    let (link, answers) = (outlet.link.clone(), outlet.publish(&[message], false, drop));
    // An alarm lets the first publish through, and blocks whatever follows it.
    let answered = async move {
        let answers = answers.await;
        if answers.each == [Answer::Unsendable] {
            return Err(std::io::Error::other(UNSENDABLE).into());
        }
        answers.failure.map_or(Ok(()), Err)?;
        (outlet.channel.basic_qos(1, BasicQosOptions::default())).await?;
        *locked(&session.tried_outlet) = Some(outlet);
        Ok(())
    };
    unless_blocked(&link, answered).await
}

/// Fails if this login may not publish (`Kind::Denied`), or nobody can now (`Kind::Refused`).
pub async fn check_publishing(session: &Session) -> Result<()> {
    let mut tried = session.could_publish.lock().await;
    if tried.is_none_or(|at| at.elapsed() > TRIAL_HOLDS) {
        (rehearse(session, "", Message::default()).await?)
            .map_err(|cause| failure("cannot write to the default exchange", &cause))?;
        *tried = Some(Instant::now());
    }
    Ok(())
}

pub struct RabbitPublisher {
    pub roads: Arc<Roads>,
    pub lanes: HashMap<Text, Lane>,
}

#[async_trait]
impl Publisher for RabbitPublisher {
    async fn send(&mut self, batch: Vec<Outgoing>) -> Result<Confirms> {
        let total = batch.len();
        let mut parts: indexmap::IndexMap<Text, (Vec<usize>, Vec<Message>)> = Default::default();
        for (place, outgoing) in batch.into_iter().enumerate() {
            let (places, messages) = parts.entry(outgoing.target).or_default();
            places.push(place);
            messages.push(outgoing.message);
        }
        for target in parts.keys() {
            if !self.lanes.contains_key(target) {
                let lane = Lane::open(&self.roads.session, target).await?;
                self.lanes.insert(target.clone(), lane);
            }
        }
        let mut sent = Vec::new();
        for (target, (places, messages)) in parts {
            let confirms = self.send_to(&target, messages).await;
            sent.push(confirms.map(|answers| places.into_iter().zip(answers)));
        }
        Ok(Box::pin(async move {
            let mut answers = vec![Delivery::Unknown("no confirm came".to_owned()); total];
            for (place, answer) in join_all(sent).await.into_iter().flatten() {
                answers[place] = answer;
            }
            answers
        }))
    }
}

impl RabbitPublisher {
    async fn send_to(&mut self, target: &Text, messages: Vec<Message>) -> Confirms {
        let Some(lane) = self.lanes.get_mut(target) else {
            return ready(Vec::new()).boxed();
        };
        if let Err(error) = self.roads.build_fanout(target, &messages).await {
            let why = format!("unroutable: {error}");
            return ready(vec![Delivery::Refused(why); messages.len()]).boxed();
        }
        match self.roads.capacity(target) {
            None => lane.send(messages),
            Some(capacity) => {
                ready(send_within(&self.roads.session, lane, capacity, messages).await).boxed()
            }
        }
    }
}

/// A full queue confirms a message and evicts its oldest, or refuses one out of order, so this
/// sends only what there is room for, and waits for the consumers to make more.
async fn send_within(
    session: &Session,
    lane: &mut Lane,
    capacity: Capacity,
    mut messages: Vec<Message>,
) -> Vec<Delivery> {
    let total = messages.len();
    let most = capacity.in_messages_like(&messages);
    let mut answers = Vec::with_capacity(total);
    let mut deadline = Instant::now() + PATIENCE;
    while !messages.is_empty() {
        let why = match session.counts(&lane.target).await {
            Ok(counts) if counts.ready < most => {
                let room = messages.len().min((most - counts.ready) as usize);
                answers.extend(lane.send(messages.drain(..room).collect()).await);
                deadline = Instant::now() + PATIENCE;
                match answers.last() {
                    Some(Delivery::Unknown(why)) => why.clone(),
                    _ => continue,
                }
            }
            Ok(counts) if counts.consumers > 0 && most > 0 && Instant::now() < deadline => {
                sleep(POLL).await;
                continue;
            }
            Ok(_) => format!("{} is full: it is at its length limit", lane.target),
            Err(error) => format!("unroutable: {error}"),
        };
        answers.resize(total, Delivery::Refused(why));
        break;
    }
    answers
}
