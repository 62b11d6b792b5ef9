//! Other queues that a second failure lands in, as when a message is replayed from quarantine.
//! Reading them would disturb whoever works on them, so their growth stands in for returns.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;
use parking_lot::Mutex;

use crate::broker::{Broker, QueueInfo};
use crate::error::Kind;
use crate::message::Text;

const MOST_QUEUES: usize = 16;

pub struct Elsewhere {
    broker: Arc<dyn Broker>,
    /// The plain name of the queue that is being replayed.
    home: String,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with whether it is to be watched. A name, a URL and an ARN can mean one queue.
    addresses: IndexMap<Text, bool>,
    /// By plain name: the address that reaches it, and its last depth.
    depths: HashMap<String, (Text, u64)>,
    growth: Growth,
}

#[derive(Clone, Copy, Default)]
pub struct Growth {
    /// In all of them, since they were first counted.
    pub messages: u64,
    /// One shrank, has a consumer or could not be counted, so a failure may have gone unnoticed.
    pub is_doubtful: bool,
}

impl Elsewhere {
    pub fn new(broker: Arc<dyn Broker>, home: &str) -> Self {
        Self {
            broker,
            home: home.to_owned(),
            state: Mutex::default(),
        }
    }

    pub fn add(&self, address: &Text) {
        let state = &mut *self.state.lock();
        if state.addresses.contains_key(address) {
            return;
        }
        if state.addresses.len() < MOST_QUEUES {
            state.addresses.insert(address.clone(), true);
        } else {
            state.growth.is_doubtful = true;
        }
    }

    pub fn queues(&self) -> Vec<Text> {
        let addresses = &self.state.lock().addresses;
        let watched = addresses.iter().filter(|(_, is_watched)| **is_watched);
        watched.map(|(address, _)| address.clone()).collect()
    }

    pub async fn measure(&self) -> Growth {
        for address in self.queues() {
            let described = self.broker.queue(&address).await;
            let state = &mut *self.state.lock();
            let was_counted = state.depths.values().any(|(first, _)| *first == address);
            let is_watched = match described {
                Ok(info) if info.name == self.home => false,
                Ok(QueueInfo {
                    name,
                    depth: Some(depth),
                    is_consumed,
                    ..
                }) => {
                    state.growth.is_doubtful |= is_consumed;
                    state.count(&address, name, depth)
                }
                // Nothing lands in a queue that was never there.
                Err(error) if error.kind == Kind::Missing && !was_counted => false,
                _ => {
                    state.growth.is_doubtful = true;
                    true
                }
            };
            state.addresses.insert(address, is_watched);
        }
        self.state.lock().growth
    }

    /// What a plan should say, if there is any such queue. Growth counts from here.
    pub async fn warning(&self) -> Option<String> {
        let is_doubtful = self.measure().await.is_doubtful;
        let names = self.queues().join(", ");
        let effect = if is_doubtful {
            "which is being consumed or cannot be counted, so the guard may not see it and nothing is resolved"
        } else {
            "so the guard counts unusual growth there as failures"
        };
        (!names.is_empty()).then(|| format!("a second failure goes to {names}, {effect}"))
    }
}

impl State {
    /// False if that queue is counted under another address.
    fn count(&mut self, address: &Text, name: String, depth: u64) -> bool {
        let (first, last) = self.depths.entry(name).or_insert((address.clone(), depth));
        if first != address {
            return false;
        }
        let before = std::mem::replace(last, depth);
        self.growth.messages += depth.saturating_sub(before);
        self.growth.is_doubtful |= depth < before;
        true
    }
}
