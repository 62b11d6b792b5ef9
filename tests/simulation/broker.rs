//! A broker on which reading holds a message, as on RabbitMQ and SQS, seen from one process.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use dlq::broker::{
    Arrivals, Broker, Claim, Confirms, Consent, Coverage, Delivery, Holder, Lease, LeaseState,
    Letter, Load, Outgoing, Publisher, QueueInfo, Read, Receipt, Removable, Removal, Route, Scan,
    ScanOptions, Target, TargetInfo, Verdict,
};
use dlq::error::{Error, Result};
use dlq::message::{BrokerKind, Payload};
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use crate::world::{Bug, Sent, Slot, State, World};

#[derive(Clone)]
pub struct Client {
    world: World,
    process: usize,
    /// The last message that was in the queue when the scan began.
    last_uid: u64,
    seen: Arc<Mutex<HashSet<u64>>>,
    info: TargetInfo,
}

impl Client {
    pub fn new(world: &World, process: usize) -> Self {
        let state = world.lock();
        let last_uid = state.dlq.last().map_or(0, |slot| slot.uid);
        let info = TargetInfo {
            load: load(&state),
            ..TargetInfo::default()
        };
        Self {
            world: world.clone(),
            process,
            last_uid,
            seen: Arc::default(),
            info,
        }
    }

    /// Holds up to `most` unseen messages of the backlog, or of the later arrivals.
    fn take(&self, state: &mut State, backlog: bool, most: usize) -> Vec<Letter> {
        let mut seen = self.seen.lock();
        let free = |slot: &&mut Slot| {
            slot.held_by.is_none()
                && (slot.uid <= self.last_uid) == backlog
                && seen.insert(slot.uid)
        };
        let hold = |slot: &mut Slot| {
            slot.held_by = Some(self.process);
            Letter {
                receipt: Receipt(slot.uid, 0),
                message: slot.message.clone(),
                ..Letter::default()
            }
        };
        state
            .dlq
            .iter_mut()
            .filter(free)
            .take(most)
            .map(hold)
            .collect()
    }

    fn unread(&self, state: &State, backlog: bool) -> usize {
        let seen = self.seen.lock();
        state
            .dlq
            .iter()
            .filter(|slot| (slot.uid <= self.last_uid) == backlog && !seen.contains(&slot.uid))
            .count()
    }
}

fn load(state: &State) -> Load {
    Load {
        waiting: Some(state.target.len() as u64),
        consumers: Some(1),
        ..Load::default()
    }
}

fn unused<T>() -> Result<T> {
    Err(Error::failed("the engine has no business calling this"))
}

#[async_trait]
impl Broker for Client {
    fn kind(&self) -> BrokerKind {
        BrokerKind::RabbitMq
    }

    async fn queue(&self, _: &str) -> Result<QueueInfo> {
        unused()
    }

    async fn scan(&self, _: &str, _: ScanOptions) -> Result<Arc<dyn Scan>> {
        unused()
    }

    async fn target(&self, _: &str, _: &Route) -> Result<Arc<dyn Target>> {
        Ok(Arc::new(self.clone()))
    }

    async fn lease(&self, _: &str, _: &Claim) -> Result<Arc<dyn Lease>> {
        unused()
    }

    async fn holder(&self, _: &str) -> Result<Option<Holder>> {
        unused()
    }

    async fn request_stop(&self, _: &str, _: &str) -> Result<Option<Holder>> {
        unused()
    }

    async fn close(&self) {}
}

#[async_trait]
impl Scan for Client {
    fn depth(&self) -> Option<u64> {
        None
    }

    async fn read(&self) -> Result<Read> {
        self.world.step(self.process).await;
        let state = &mut *self.world.lock();
        let held = state
            .dlq
            .iter()
            .filter(|slot| slot.held_by == Some(self.process))
            .count();
        let most = state
            .random
            .usize(1..20)
            .min(state.scenario.hold_limit.saturating_sub(held));
        let mut letters = self.take(state, true, most);
        if !letters.is_empty() && state.fault("duplicate delivery", self.process) {
            letters.push(letters[0].clone());
            state.duplicate_deliveries += 1;
        }
        Ok(match self.unread(state, true) {
            _ if !letters.is_empty() => Read::Letters(letters),
            0 => Read::End(Coverage::Complete),
            _ if most == 0 => Read::Full("the hold limit".to_owned()),
            _ => Read::End(Coverage::Partial("someone else holds some".to_owned())),
        })
    }

    async fn keep(&self, _: Vec<Letter>) -> Result<()> {
        Ok(())
    }

    async fn remove(
        &self,
        letters: &[Removable],
        why: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        self.world.step(self.process).await;
        let (mut stuck, mut removed) = (Vec::new(), Vec::new());
        {
            let state = &mut *self.world.lock();
            if state.fault("failed removal", self.process) || state.bug == Some(Bug::NeverFinish) {
                return Err(Error::failed("the connection was cut"));
            }
            for receipt in letters.iter().map(Removable::receipt) {
                let Some(index) = state.dlq.iter().position(|slot| slot.uid == receipt.0) else {
                    continue;
                };
                if state.fault("expired hold", self.process) {
                    state.dlq[index].held_by = None;
                    stuck.push((receipt, "its hold had expired".to_owned()));
                    // A removal that reports failure may have taken effect all the same.
                    if state.random.bool() {
                        continue;
                    }
                }
                removed.push(state.dlq.remove(index));
            }
            crate::check::removal(state, &removed, &why.claim.run);
        }
        self.world.step(self.process).await;
        Ok(stuck)
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        sleep(Duration::from_millis(2)).await;
        let state = &mut *self.world.lock();
        let letters = if self.unread(state, true) == 0 {
            self.take(state, false, usize::MAX)
        } else {
            Vec::new()
        };
        Ok(Arrivals {
            unread: None,
            letters,
            unseen: self.unread(state, false) as u64,
        })
    }

    async fn close(&self) -> Result<()> {
        self.world.step(self.process).await;
        self.world.lock().release(self.process);
        Ok(())
    }
}

#[async_trait]
impl Target for Client {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    async fn load(&self) -> Result<Load> {
        Ok(load(&self.world.lock()))
    }

    async fn prepare(&self, outgoing: &mut Outgoing, _: Consent) -> Result<Verdict> {
        outgoing.mark.write(&mut outgoing.message);
        Ok(Verdict::Send)
    }
}

#[async_trait]
impl Lease for Client {
    fn state(&self) -> LeaseState {
        self.world.lock().processes[self.process].lease.clone()
    }

    fn report(&self, _: String) {}

    async fn publisher(&self) -> Result<Box<dyn Publisher>> {
        Ok(Box::new(Channel {
            client: self.clone(),
            cut: false,
            refused_keys: HashSet::new(),
        }))
    }

    async fn create_sibling(&self, _: &str) -> Result<()> {
        unused()
    }

    async fn release(&self) {}
}

struct Channel {
    client: Client,
    /// Nothing gets through any more.
    cut: bool,
    refused_keys: HashSet<Payload>,
}

impl Channel {
    fn publish(&mut self, state: &mut State, outgoing: Outgoing) -> Delivery {
        let (process, message) = (self.client.process, outgoing.message);
        let lost = self.cut || state.fault("lost confirm", process);
        let blocked = message
            .key
            .as_ref()
            .is_some_and(|key| self.refused_keys.contains(key));
        let refused = blocked || state.fault("refused send", process);
        let delivered = !refused && !self.cut && (!lost || state.random.bool());
        self.cut = lost;
        self.refused_keys
            .extend(message.key.clone().filter(|_| refused));
        for _ in 0..1 + usize::from(state.bug == Some(Bug::SendTwice)) {
            state.target.extend(delivered.then(|| message.clone()));
            state.sent.push(Sent {
                at: Instant::now(),
                process,
                message: message.clone(),
                delivered,
            });
        }
        match (lost, refused) {
            (true, _) if state.bug != Some(Bug::RemoveBeforeConfirm) => {
                Delivery::Unknown("no confirm".to_owned())
            }
            (false, true) => Delivery::Refused("the target is full".to_owned()),
            _ => Delivery::Confirmed { new_id: None },
        }
    }
}

#[async_trait]
impl Publisher for Channel {
    async fn send(&mut self, mut batch: Vec<Outgoing>) -> Result<Confirms> {
        let (world, process) = (self.client.world.clone(), self.client.process);
        let (deliveries, delay): (Vec<_>, _) = {
            let state = &mut *world.lock();
            if state.bug == Some(Bug::SendOutOfOrder) {
                batch.reverse();
            }
            let delay = if state.fault("late confirm", process) {
                4000
            } else {
                state.random.u64(..30)
            };
            (
                batch
                    .into_iter()
                    .map(|outgoing| self.publish(state, outgoing))
                    .collect(),
                delay,
            )
        };
        let confirms = async move {
            sleep(Duration::from_millis(delay)).await;
            world.step(process).await;
            deliveries
        };
        Ok(confirms.boxed())
    }
}
