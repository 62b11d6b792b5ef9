//! The lease is an exclusive queue on the reading connection, so it ends together with the hold
//! on the messages. Others learn who has it, and ask for a stop, by publishing to it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use lapin::Channel;
use lapin::options::{QueueDeclareOptions, QueueDeleteOptions};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::admission::{QueueType, queue_type};
use super::connect::Link;
use super::convert;
use super::frames::put_publish;
use super::mail::Subscription;
use super::outlet::write;
use super::publish::{RabbitPublisher, address, check_publishing, unless_blocked};
use super::session::{
    NOT_FOUND, RESOURCE_LOCKED, Session, code, failure, locked, own_name, patiently, short_name,
};
use super::target::Roads;
use crate::broker::{Claim, Holder, Lease, LeaseState, Publisher};
use crate::error::{Error, Kind, Result};
use crate::message::{Message, Value};

const REPLIES: &str = "amq.rabbitmq.reply-to";
const ANSWER_LIMIT: Duration = Duration::from_secs(3);
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Question {
    version: u32,
    stop_by: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    version: u32,
    #[serde(flatten)]
    holder: Holder,
}

/// An exclusive queue used as a lock. The broker frees it when the connection ends.
pub struct Exclusive {
    session: Arc<Session>,
    name: ShortString,
}

impl Exclusive {
    /// `None` if someone has it.
    pub async fn take(session: &Arc<Session>, name: ShortString) -> Result<Option<Self>> {
        if !locked(&session.owned).insert(name.clone()) {
            return Ok(None);
        }
        let lock = Self {
            session: session.clone(),
            name,
        };
        let exclusive = QueueDeclareOptions {
            exclusive: true,
            ..QueueDeclareOptions::default()
        };
        match declare(session, &lock.name, exclusive, of_type("classic")).await {
            Ok(()) => Ok(Some(lock)),
            Err(cause) if code(&cause) == Some(RESOURCE_LOCKED) => Ok(None),
            Err(cause) => Err(failure(format!("cannot declare {}", lock.name), &cause)),
        }
    }

    pub async fn release(self) {
        let name = self.name.clone();
        let delete = |channel: Channel| async move {
            (channel.queue_delete(name, QueueDeleteOptions::default())).await
        };
        // If this fails the connection is gone, and the queue with it.
        let _ = self.session.request(delete).await;
    }
}

impl Drop for Exclusive {
    fn drop(&mut self) {
        locked(&self.session.owned).remove(&self.name);
    }
}

fn of_type(kind: &str) -> FieldTable {
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), AMQPValue::LongString(kind.into()));
    arguments
}

async fn declare(
    session: &Session,
    name: &ShortString,
    options: QueueDeclareOptions,
    arguments: FieldTable,
) -> lapin::Result<()> {
    let name = name.clone();
    let declare =
        |channel: Channel| async move { channel.queue_declare(name, options, arguments).await };
    session.request(declare).await.map(drop)
}

pub struct RabbitLease {
    roads: Arc<Roads>,
    queue: String,
    shown: Arc<Mutex<(Holder, LeaseState)>>,
    held: Mutex<Option<(Exclusive, DropGuard)>>,
}

impl RabbitLease {
    pub async fn take(roads: &Arc<Roads>, queue: &str, claim: &Claim) -> Result<Self> {
        let session = &roads.session;
        let refused = |error: Error| match error.kind {
            Kind::Denied => Error::refused(format!("cannot take the lease on {queue}: {error}"))
                .hint("changing a queue needs configure and read permission on ^dlq\\."),
            _ => error,
        };
        let name = own_name("lease", queue);
        // A holder that has just died is gone at the second or third try.
        let mut tries = 0;
        let lock = loop {
            if let Some(lock) = Exclusive::take(session, name.clone())
                .await
                .map_err(refused)?
            {
                break lock;
            }
            tries += 1;
            match holder(session, queue).await? {
                Some(holder) if holder.claim.is_some() || tries > 1 => {
                    return Err(holder.refusal(queue));
                }
                None if tries > 20 => return Err(Holder::default().refusal(queue)),
                _ => sleep(Duration::from_millis(100)).await,
            }
        };
        let listening = session.subscribe(name, None, FieldTable::default());
        let questions = match listening.await {
            Ok(questions) => questions,
            Err(cause) => {
                lock.release().await;
                return Err(refused(failure("cannot read it", &cause)));
            }
        };
        let holder = Holder {
            claim: Some(claim.clone()),
            progress: None,
        };
        let shown = Arc::new(Mutex::new((holder, LeaseState::Held)));
        let released = CancellationToken::new();
        let serving = serve(session.clone(), questions, shown.clone());
        tokio::spawn(released.clone().run_until_cancelled_owned(serving));
        *locked(&session.run) = Some(claim.run.clone());
        Ok(Self {
            roads: roads.clone(),
            queue: queue.to_owned(),
            shown,
            held: Mutex::new(Some((lock, released.drop_guard()))),
        })
    }
}

#[async_trait]
impl Lease for RabbitLease {
    fn state(&self) -> LeaseState {
        locked(&self.shown).1.clone()
    }

    fn report(&self, progress: String) {
        locked(&self.shown).0.progress = Some(progress);
    }

    async fn publisher(&self) -> Result<Box<dyn Publisher>> {
        check_publishing(&self.roads.session).await?;
        Ok(Box::new(RabbitPublisher {
            roads: self.roads.clone(),
            lanes: HashMap::new(),
        }))
    }

    async fn create_sibling(&self, name: &str) -> Result<()> {
        let session = &self.roads.session;
        match session.counts(name).await {
            Err(error) if error.kind == Kind::Missing => {}
            other => return other.map(drop),
        }
        let mut arguments = of_type("classic");
        if queue_type(session, &self.queue).await? == QueueType::Quorum {
            arguments = of_type("quorum");
            if session.major >= 4 {
                arguments.insert("x-delivery-limit".into(), AMQPValue::LongInt(-1));
            }
        }
        let durable = QueueDeclareOptions {
            durable: true,
            ..QueueDeclareOptions::default()
        };
        (declare(session, &short_name(name)?, durable, arguments).await)
            .map_err(|cause| failure(format!("cannot create {name}"), &cause))
    }

    async fn release(&self) {
        let held = locked(&self.held).take();
        if let Some((lock, _serving)) = held {
            self.roads.remove_fanouts().await;
            lock.release().await;
        }
    }
}

async fn serve(
    session: Arc<Session>,
    mut questions: Subscription,
    shown: Arc<Mutex<(Holder, LeaseState)>>,
) {
    let mut asked = Vec::new();
    let why = loop {
        match questions.receive(&mut asked).await {
            Ok(true) => {}
            Ok(false) => break "the lease queue was deleted, or its connection closed".to_owned(),
            Err(cause) => break failure("the lease ended", &cause).message,
        }
        for message in asked.drain(..).filter_map(|one| convert::decode(one.data)) {
            let Ok(Question { stop_by, .. }) = serde_json::from_slice(message.body_bytes()) else {
                continue;
            };
            let mut shown = locked(&shown);
            if let Some(by) = stop_by {
                shown.1 = LeaseState::StopRequested { by };
            }
            // Answers go only to a direct reply address, never to a queue that the asker names.
            let asker = message.properties.text("reply_to");
            if let Some(asker) = asker.filter(|asker| asker.starts_with(REPLIES)) {
                tokio::spawn(answer(session.clone(), asker.to_owned(), shown.0.clone()));
            }
        }
    };
    locked(&shown).1 = LeaseState::Lost(why);
}

async fn answer(session: Arc<Session>, asker: String, holder: Holder) -> Option<()> {
    let link = session.publishing().await.ok()?;
    let channel = patiently(link.connection.create_channel()).await.ok()?;
    let _inbox = link.mail.open(&channel);
    let answer = Answer {
        version: VERSION,
        holder,
    };
    (say(&link, &channel, &asker, &answer, Message::default()).await).ok()
}

async fn say(
    link: &Link,
    channel: &Channel,
    to: &str,
    what: &impl Serialize,
    mut message: Message,
) -> lapin::Result<()> {
    let body = serde_json::to_vec(what).map_err(std::io::Error::from)?;
    message.body = Some(bytes::Bytes::from(body).into());
    address(&mut message, "", to);
    let mut frames = Vec::new();
    put_publish(&mut frames, channel.id(), &message, false, link.frame_max());
    write(link, channel, frames).await
}

async fn is_held(session: &Session, queue: &str) -> Result<bool> {
    match session.find(&own_name("lease", queue)).await {
        Err(cause) if code(&cause) == Some(NOT_FOUND) => Ok(false),
        Err(cause) if code(&cause) != Some(RESOURCE_LOCKED) => {
            Err(failure(format!("cannot tell who holds {queue}"), &cause))
        }
        _ => Ok(true),
    }
}

pub async fn holder(session: &Session, queue: &str) -> Result<Option<Holder>> {
    if !is_held(session, queue).await? {
        return Ok(None);
    }
    // A user who may not publish still learns that the queue is held.
    match ask(session, queue, None).await {
        Ok(Some(holder)) => Ok(Some(holder)),
        _ => Ok(is_held(session, queue).await?.then(Holder::default)),
    }
}

pub async fn request_stop(session: &Session, queue: &str, by: &str) -> Result<Option<Holder>> {
    if !is_held(session, queue).await? {
        return Ok(None);
    }
    let answer = ask(session, queue, Some(by)).await?;
    Ok(Some(answer.unwrap_or_default()))
}

/// `None` if the question was sent and nobody answered.
async fn ask(session: &Session, queue: &str, stop_by: Option<&str>) -> Result<Option<Holder>> {
    let link = session.publishing().await?;
    let question = Question {
        version: VERSION,
        stop_by: stop_by.map(str::to_owned),
    };
    let mut like = Message::default();
    like.properties.push("reply_to", Value::text(REPLIES));
    let exchange = async {
        let channel = link.connection.create_channel().await?;
        let names = (REPLIES.into(), "");
        let replies = Subscription::start(&link.mail, channel, names, None, FieldTable::default());
        let (mut replies, mut answers) = (replies.await?, Vec::new());
        let to = own_name("lease", queue);
        say(&link, &replies.channel, to.as_str(), &question, like).await?;
        let answered = timeout(ANSWER_LIMIT, replies.receive(&mut answers)).await;
        answered.ok().transpose()?;
        Ok(answers.pop())
    };
    let delivery = (unless_blocked(&link, exchange).await?)
        .map_err(|cause| failure(format!("cannot reach the holder of {queue}"), &cause))?;
    let message = delivery.and_then(|delivery| convert::decode(delivery.data));
    let answer = message.and_then(|m| serde_json::from_slice::<Answer>(m.body_bytes()).ok());
    Ok(answer.map(|answer| answer.holder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_and_an_answer_of_version_1_are_read() {
        let sample = include_str!("../../../tests/fixtures/v1/rabbitmq-lease.jsonl");
        let (question, answer) = sample.split_once('\n').unwrap();
        let question: Question = serde_json::from_str(question).unwrap();
        assert_eq!(question.stop_by.unwrap(), "approver");
        let answer: Answer = serde_json::from_str(answer).unwrap();
        assert_eq!(answer.holder.claim.unwrap().actor, "oncall");
    }
}
