//! Sending in many batch calls at once. A FIFO group has one message under way at a time, since
//! an entry can fail while the next one in its batch succeeds.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_sqs::types::SendMessageBatchRequestEntry;
use futures::FutureExt;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::call::{Cause, Failure, Patience, call};
use super::holds::Holds;
use super::queue::{BATCH, MAX_BYTES, Queue};
use super::{Session, WIDTH, WIDTH_BYTES, convert, lock};
use crate::broker::{Confirms, Delivery, Outgoing, Publisher, Receipt};
use crate::error::{Error, Result};
use crate::message::{Payload, Text};

/// How often an entry is sent that the server fails through no fault of the message.
const ENTRY_TRIES: u32 = 6;

/// Set by a failure that later sends would share, after which nothing more is sent.
type Halt = Arc<OnceLock<Error>>;

pub struct SqsPublisher {
    session: Arc<Session>,
    home: Arc<Queue>,
    lanes: HashMap<Text, (bool, mpsc::UnboundedSender<Vec<Item>>)>,
    halt: Halt,
}

struct Item {
    entry: SendMessageBatchRequestEntry,
    /// Shared with the original until its call is made, since a whole window may be waiting.
    body: Option<Payload>,
    bytes: usize,
    receipt: Option<Receipt>,
    answer: oneshot::Sender<Delivery>,
}

impl SqsPublisher {
    pub fn new(session: Arc<Session>, home: Arc<Queue>) -> Self {
        Self {
            session,
            home,
            lanes: HashMap::new(),
            halt: Halt::default(),
        }
    }

    async fn open_lane(&mut self, target: &Text) -> Result<()> {
        let queue = self.session.destination(&self.home, target).await?;
        let (sender, items) = mpsc::unbounded_channel();
        self.lanes.insert(target.clone(), (queue.is_fifo(), sender));
        let tenures = lock(&self.session.tenures);
        let tenure = tenures.get(&self.home.url);
        let courier = Arc::new(Courier {
            queue,
            holds: tenure.and_then(|tenure| tenure.holds.upgrade()),
            halt: self.halt.clone(),
        });
        tokio::spawn(Lane::default().run(courier, items));
        Ok(())
    }
}

#[async_trait]
impl Publisher for SqsPublisher {
    async fn send(&mut self, batch: Vec<Outgoing>) -> Result<Confirms> {
        if let Some(error) = self.halt.get() {
            return Err(error.clone());
        }
        let mut by_target: HashMap<Text, Vec<Item>> = HashMap::new();
        let mut answers = Vec::with_capacity(batch.len());
        for outgoing in batch {
            if !self.lanes.contains_key(&outgoing.target) {
                self.open_lane(&outgoing.target).await?;
            }
            let entry = convert::entry(&outgoing, self.lanes[&outgoing.target].0)
                .ok_or_else(|| Error::failed("a message was not prepared for SQS"))?;
            let (answer, answered) = oneshot::channel();
            answers.push(answered);
            by_target.entry(outgoing.target).or_default().push(Item {
                entry,
                bytes: convert::size(&outgoing.message),
                receipt: convert::receipt(&outgoing.message),
                body: outgoing.message.body,
                answer,
            });
        }
        for (target, items) in by_target {
            // If the lane is gone, its items answer by being dropped.
            let _ = self.lanes[&target].1.send(items);
        }
        let confirms = async move {
            let mut deliveries = Vec::with_capacity(answers.len());
            for answer in answers {
                let cut_off = |_| Delivery::Unknown("the send was cut off".to_owned());
                deliveries.push(answer.await.unwrap_or_else(cut_off));
            }
            deliveries
        };
        Ok(confirms.boxed())
    }
}

/// The messages on their way to one queue.
#[derive(Default)]
struct Lane {
    ready: VecDeque<Item>,
    /// For each FIFO group with a message ready or under way, those behind it; `None` once one
    /// has failed.
    groups: HashMap<String, Option<VecDeque<Item>>>,
}

impl Lane {
    async fn run(mut self, courier: Arc<Courier>, mut items: mpsc::UnboundedReceiver<Vec<Item>>) {
        let fifo = courier.queue.is_fifo();
        let group = |item: &Item| item.entry.message_group_id.clone().filter(|_| fifo);
        let size = |batch: &[Item]| batch.iter().map(|item| item.bytes).sum::<usize>();
        let (mut calls, mut bytes) = (JoinSet::new(), 0);
        loop {
            while calls.len() < WIDTH && bytes < WIDTH_BYTES && !self.ready.is_empty() {
                let (courier, batch) = (courier.clone(), self.pack());
                bytes += size(&batch);
                calls.spawn(async move { (courier.deliver(&batch).await, batch) });
            }
            tokio::select! {
                Some(items) = items.recv() => for item in items {
                    self.admit(group(&item), item);
                },
                Some(done) = calls.join_next() => {
                    let Ok((deliveries, batch)) = done else { return };
                    bytes -= size(&batch);
                    for (item, delivery) in batch.into_iter().zip(deliveries) {
                        if let Some(group) = group(&item) {
                            self.advance(group, &delivery);
                        }
                        let _ = item.answer.send(delivery);
                    }
                }
                else => return,
            }
        }
    }

    fn admit(&mut self, group: Option<String>, item: Item) {
        match group.as_ref().and_then(|group| self.groups.get_mut(group)) {
            Some(Some(behind)) => behind.push_back(item),
            Some(None) => hold_back(item),
            None => {
                let opened = group.map(|group| (group, Some(VecDeque::new())));
                self.groups.extend(opened);
                self.ready.push_back(item);
            }
        }
    }

    fn advance(&mut self, group: String, delivery: &Delivery) {
        let mut behind = self.groups.remove(&group).flatten().unwrap_or_default();
        if !matches!(delivery, Delivery::Confirmed { .. }) {
            behind.into_iter().for_each(hold_back);
            self.groups.insert(group, None);
        } else if let Some(next) = behind.pop_front() {
            self.ready.push_back(next);
            self.groups.insert(group, Some(behind));
        }
    }

    fn pack(&mut self) -> Vec<Item> {
        let mut bytes = 0;
        let fitting = self.ready.iter().take(BATCH).take_while(|item| {
            bytes += item.bytes;
            bytes <= MAX_BYTES
        });
        let count = fitting.count().max(1);
        self.ready.drain(..count).collect()
    }
}

fn hold_back(item: Item) {
    let why = "held back, as an earlier message of its FIFO group was not delivered";
    let _ = item.answer.send(Delivery::Refused(why.to_owned()));
}

struct Courier {
    queue: Arc<Queue>,
    holds: Option<Arc<Holds>>,
    halt: Halt,
}

impl Courier {
    async fn deliver(&self, batch: &[Item]) -> Vec<Delivery> {
        let lapsed = "its hold lapsed, so another reader may have it";
        let mut deliveries = vec![Delivery::Refused(lapsed.to_owned()); batch.len()];
        let mut ours = Vec::new();
        for (n, item) in batch.iter().enumerate() {
            match self.holds.as_ref().zip(item.receipt) {
                Some((holds, receipt)) if !holds.is_ours(receipt).await => {}
                _ => ours.push(n),
            }
        }
        let mut calls = vec![(ours, 1)];
        while let Some((entries, tries)) = calls.pop() {
            if let Some(error) = self.halt.get() {
                let refused = Delivery::Refused(format!("not sent, since {error}"));
                entries
                    .iter()
                    .for_each(|n| deliveries[*n] = refused.clone());
                continue;
            }
            match self.send(batch, &entries, &mut deliveries).await {
                Ok(again) if again.is_empty() || tries == ENTRY_TRIES => {}
                Ok(again) => {
                    sleep(Duration::from_millis(25 << tries)).await;
                    calls.push((again, tries + 1));
                }
                // One bad entry can fail the whole call, and must not cost the others.
                Err(failure) if failure.cause == Cause::Rejected && entries.len() > 1 => {
                    calls.extend(entries.iter().rev().map(|n| (vec![*n], tries)));
                }
                Err(failure) => {
                    let delivery = self.failed(failure);
                    entries
                        .iter()
                        .for_each(|n| deliveries[*n] = delivery.clone());
                }
            }
        }
        deliveries
    }

    /// Records the answers of one call, and returns the entries that are worth another.
    async fn send(
        &self,
        batch: &[Item],
        entries: &[usize],
        deliveries: &mut [Delivery],
    ) -> Result<Vec<usize>, Failure> {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let (queue, name) = (&self.queue, self.queue.name());
        let numbered = |n: &usize| {
            let mut entry = batch[*n].entry.clone();
            entry.id = n.to_string();
            let body = batch[*n].body.as_ref().map(Payload::expose);
            entry.message_body = String::from_utf8_lossy(body.unwrap_or_default()).into_owned();
            entry
        };
        // Only a FIFO queue drops the second copy of a send whose reply was lost.
        let patience = Patience::LASTING.repeatable(queue.is_fifo());
        let reply = call("SendMessage", name, patience, || {
            let request = queue.client.send_message_batch().queue_url(&queue.url);
            let entries = entries.iter().map(numbered).collect();
            request.set_entries(Some(entries)).send()
        });
        let reply = reply.await?;
        let mut again = Vec::new();
        for &n in entries {
            let sent = reply.successful.iter().find(|one| one.id.parse() == Ok(n));
            let failed = reply.failed.iter().find(|one| one.id.parse() == Ok(n));
            deliveries[n] = if let Some(failed) = failed {
                if !failed.sender_fault || failed.code.contains("Throttl") {
                    again.push(n);
                }
                Delivery::Refused(format!(
                    "{name} refused it ({})",
                    failed.code.escape_debug()
                ))
            } else if let Some(sent) = sent {
                let new_id = Some(sent.message_id.as_str().into());
                Delivery::Confirmed { new_id }
            } else {
                Delivery::Unknown(format!("the reply from {name} did not mention it"))
            };
        }
        Ok(again)
    }

    fn failed(&self, Failure { cause, error }: Failure) -> Delivery {
        let why = error.message.clone();
        if !matches!(cause, Cause::Rejected | Cause::Missing) {
            let _ = self.halt.set(error);
        }
        match cause {
            Cause::Rejected | Cause::Missing | Cause::Denied | Cause::Setup => {
                Delivery::Refused(why)
            }
            _ => Delivery::Unknown(why),
        }
    }
}
