//! Pipelined publishing, where success is a confirm without a return.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all, maybe_done, ready};
use lapin::options::{BasicPublishOptions, BasicQosOptions, ConfirmSelectOptions};
use lapin::types::ShortString;
use lapin::{Channel, Confirmation};
use tokio::time::{Instant, sleep};

use super::convert;
use super::session::{PATIENCE, Session, failure, locked, own_name, patiently};
use super::target::{Capacity, Roads};
use super::wire::{self, PROPERTIES_OVERHEAD};
use crate::broker::{Confirms, Delivery, Outgoing, Publisher};
use crate::error::{Error, Result};
use crate::message::{LetterHash, Message, Text, Value};

pub const ALARM: &str = "RabbitMQ is blocking publishers, because of a memory or disk alarm";
/// Several steps at the start of a command ask whether they can publish; one trial serves them.
const TRIAL_HOLDS: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

/// A channel for one destination, so that its troubles touch no other.
pub struct Lane {
    connection: Arc<lapin::Connection>,
    channel: Arc<Channel>,
    target: Text,
    /// Fingerprints of what the broker could not route.
    returned: Arc<Mutex<HashSet<LetterHash>>>,
    /// Ends once every earlier batch has its answers, with why confirms have stopped, if they have.
    settled: Shared<BoxFuture<'static, Option<String>>>,
}

impl Lane {
    pub async fn open(session: &Session, target: &str) -> Result<Self> {
        let connection = session.publishing().await?;
        Ok(Self {
            channel: confirming(session, &connection).await?,
            connection,
            target: target.into(),
            returned: Arc::default(),
            settled: ready(None).boxed().shared(),
        })
    }

    /// Publishes each message to its `exchange` and `routing_key` properties.
    pub fn send(&mut self, batch: Vec<Message>) -> Confirms {
        let unroutable = format!("unroutable: the queue {} does not exist", self.target);
        if !locked(&self.returned).is_empty() {
            return ready(vec![Delivery::Refused(unroutable); batch.len()]).boxed();
        }
        let room = properties_room(&self.connection);
        let publishes: Vec<_> = (batch.iter())
            .map(|message| publish(&self.channel, message, true, room))
            .collect();
        let (connection, returned) = (self.connection.clone(), self.returned.clone());
        let (earlier, target) = (self.settled.clone(), self.target.clone());
        let (done, settled) = tokio::sync::oneshot::channel();
        let settled = settled.map(|broken| broken.unwrap_or_else(|gone| Some(gone.to_string())));
        self.settled = settled.boxed().shared();
        let answers = tokio::spawn(async move {
            let mut broken = earlier.await;
            let mut answers =
                await_confirms(publishes, &mut broken, &connection, &returned, &target).await;
            let returned = locked(&returned);
            for (answer, message) in answers.iter_mut().zip(&batch) {
                if !returned.is_empty() && returned.contains(&fingerprint(message)) {
                    *answer = Delivery::Refused(unroutable.clone());
                }
            }
            let _ = done.send(broken);
            answers
        });
        answers.map(|answers| answers.unwrap_or_default()).boxed()
    }
}

type Publish = BoxFuture<'static, lapin::Result<Confirmation>>;

/// Queues the frames before it returns, so that the order of calls is the order on the wire.
fn publish(
    channel: &Arc<Channel>,
    message: &Message,
    mandatory: bool,
    room: usize,
) -> Option<Publish> {
    let name = |name| ShortString::try_new(message.properties.text(name)?).ok();
    let (exchange, key) = (name("exchange")?, name("routing_key")?);
    let properties = convert::encode(message).filter(|encoded| encoded.len() <= room)?;
    let (channel, body) = (channel.clone(), message.body.clone().unwrap_or_default());
    let options = BasicPublishOptions {
        mandatory,
        immediate: false,
    };
    let mut publish = Box::pin(maybe_done(async move {
        let properties = wire::wrap(properties);
        let written = channel.basic_publish(exchange, key, options, body.expose(), properties);
        written.await?.await
    }));
    publish.as_mut().now_or_never();
    Some(Box::pin(async move {
        publish.as_mut().await;
        let answer = publish.as_mut().take_output();
        answer.unwrap_or(Ok(Confirmation::NotRequested))
    }))
}

/// lapin hangs a return on whichever confirm comes next, which may be that of an earlier message.
/// So returns are only collected here, in publish order, and matched by content afterwards.
async fn await_confirms(
    publishes: Vec<Option<Publish>>,
    broken: &mut Option<String>,
    connection: &lapin::Connection,
    returned: &Mutex<HashSet<LetterHash>>,
    target: &str,
) -> Vec<Delivery> {
    let mut answers = Vec::with_capacity(publishes.len());
    for publish in publishes {
        let outcome = match (publish, &*broken) {
            (None, _) => {
                answers.push(Delivery::Refused(UNSENDABLE.to_owned()));
                continue;
            }
            (Some(_), Some(why)) => Err(String::clone(why)),
            (Some(publish), None) => {
                (patiently(publish).await).map_err(|cause| match connection.status().blocked() {
                    true => ALARM.to_owned(),
                    false => failure(format!("no confirm from {target}"), &cause).message,
                })
            }
        };
        answers.push(match outcome {
            Ok(confirmation) => {
                let acked = confirmation.is_ack();
                let back = confirmation.take_message();
                let back = back.and_then(|back| convert::decode(back.delivery.data));
                if let Some(message) = back {
                    locked(returned).insert(fingerprint(&message));
                }
                match acked {
                    true => Delivery::Confirmed { new_id: None },
                    false => Delivery::Refused(format!("{target} refused it, and may be full")),
                }
            }
            Err(why) => Delivery::Unknown(broken.insert(why).clone()),
        });
    }
    answers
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

pub fn properties_room(connection: &lapin::Connection) -> usize {
    match connection.configuration().frame_max() as usize {
        0 => usize::MAX,
        frame => frame.saturating_sub(PROPERTIES_OVERHEAD),
    }
}

pub fn address(message: &mut Message, exchange: &str, key: &str) {
    message.properties.set("exchange", Value::text(exchange));
    message.properties.set("routing_key", Value::text(key));
}

async fn confirming(session: &Session, connection: &lapin::Connection) -> Result<Arc<Channel>> {
    let tried = locked(&session.tried_channel).take();
    let open = async {
        if let Some(channel) = tried.filter(|channel| channel.status().connected()) {
            return Ok(channel);
        }
        let channel = connection.create_channel().await?;
        (channel.confirm_select(ConfirmSelectOptions::default())).await?;
        Ok(Arc::new(channel))
    };
    (unless_blocked(connection, open).await?).map_err(|cause| failure("cannot publish", &cause))
}

/// Gives up as soon as an alarm blocks the connection, with `Kind::Refused`.
pub async fn unless_blocked<T>(
    connection: &lapin::Connection,
    request: impl Future<Output = lapin::Result<T>>,
) -> Result<lapin::Result<T>> {
    let blocked = async {
        while !connection.status().blocked() {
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
    let connection = session.publishing().await?;
    let channel = confirming(session, &connection).await?;
    let nowhere = own_name("nowhere", &format!("{:x}", fastrand::u128(..)));
    address(&mut message, exchange, nowhere.as_str());
    let publish = publish(&channel, &message, false, properties_room(&connection));
    let publish = publish.ok_or_else(|| Error::failed(UNSENDABLE))?;
    // An alarm lets the first publish through, and blocks whatever follows it.
    let answered = async {
        publish.await?;
        channel.basic_qos(1, BasicQosOptions::default()).await?;
        *locked(&session.tried_channel) = Some(channel.clone());
        Ok(())
    };
    unless_blocked(&connection, answered).await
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
