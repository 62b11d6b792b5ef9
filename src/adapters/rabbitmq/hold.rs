//! Holding messages: taking an exact number, acknowledging some, and giving the rest back in order.
//!
//! The broker's work to acknowledge among held messages is quadratic per channel, so they are
//! spread over channels, a few blocks on each, and each block has a short-lived consumer.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use lapin::Channel;
use lapin::options::BasicAckOptions;
use lapin::types::{FieldTable, ShortString};
use tokio::time::{Instant, sleep, timeout};

use super::admission::QueueType;
use super::mail::{Content, Subscription};
use super::session::{Session, count_on, locked, patiently};

pub const PER_CHANNEL: u64 = 2000;
const BLOCKS_PER_CHANNEL: u32 = 24;
const QUIET: Duration = Duration::from_millis(250);
/// How many quiet spells end a block when the queue is empty, and when it withholds messages.
const SPELLS: (u32, u32) = (8, 40);
const CLOSES_AT_ONCE: usize = 8;
pub const RETURN_LIMIT: Duration = Duration::from_secs(2);

/// Where a message is held. Ordered as the messages were taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    hold: u64,
    tag: u64,
}

struct Hold {
    channel: Channel,
    opened: Instant,
    blocks: u32,
    /// Delivery tags count from 1, so this is also the last tag.
    taken: u64,
    outstanding: BTreeSet<u64>,
    /// The number of the latest block when this channel last acknowledged; the highest number
    /// while it is doing so.
    acked_at: Option<u64>,
    /// A block was cut short, so deliveries may have come that were never seen.
    sealed: bool,
}

#[derive(Default)]
struct State {
    holds: BTreeMap<u64, Hold>,
    blocks: u64,
    /// The last consumer of a look, left in place to show other readers that messages are held.
    flag: Option<Subscription>,
}

pub struct Holds {
    session: Arc<Session>,
    queue: ShortString,
    kind: QueueType,
    state: Mutex<State>,
    acking: tokio::sync::Mutex<()>,
    /// Written while places change, and read by whoever acknowledges from another task.
    pub reshuffling: tokio::sync::RwLock<()>,
}

impl Holds {
    pub fn new(session: Arc<Session>, queue: ShortString, kind: QueueType) -> Self {
        Self {
            session,
            queue,
            kind,
            state: Mutex::default(),
            acking: tokio::sync::Mutex::default(),
            reshuffling: tokio::sync::RwLock::default(),
        }
    }

    /// Takes `count` messages, or fewer if the queue has no more to give. With `flag`, nothing
    /// may be acknowledged before [`Self::lower_flag`]. One call at a time.
    pub async fn take(&self, count: u64, flag: bool) -> lapin::Result<Vec<(Place, Content)>> {
        let (hold, mut consumer) = self.consume(count).await?;
        self.lower_flag().await?;
        let mut block = self.fill(&mut consumer, count as usize).await?;
        let whole = block.len() as u64 == count;
        if whole && flag {
            locked(&self.state).flag = Some(consumer);
        } else {
            consumer.cancel(whole).await?;
            consumer.drain(&mut block);
        }
        let mut state = locked(&self.state);
        if let Some(hold) = state.holds.get_mut(&hold) {
            hold.sealed |= !whole;
            hold.taken += block.len() as u64;
            (hold.outstanding).extend(block.iter().map(|delivery| delivery.tag));
        }
        // Dropping a channel closes it. See `flush` for why an emptied one waits two blocks.
        let latest = state.blocks;
        state.holds.retain(|&id, held| {
            let flushed = held
                .acked_at
                .is_some_and(|at| latest.saturating_sub(at) >= 2);
            let done = held.outstanding.is_empty() && held.channel.status().connected();
            id == hold || held.sealed || !(done && flushed)
        });
        let placed = block.into_iter().map(|delivery| {
            let tag = delivery.tag;
            (Place { hold, tag }, delivery)
        });
        Ok(placed.collect())
    }

    async fn consume(&self, count: u64) -> lapin::Result<(u64, Subscription)> {
        let (block, current) = {
            let mut state = locked(&self.state);
            state.blocks += 1;
            let last = state.holds.iter_mut().next_back();
            let current = last
                .filter(|(_, hold)| !hold.sealed && hold.blocks < BLOCKS_PER_CHANNEL)
                .filter(|(_, hold)| hold.taken + count <= PER_CHANNEL * 3 / 2)
                .map(|(&id, hold)| {
                    hold.blocks += 1;
                    (id, hold.channel.clone())
                });
            (state.blocks, current)
        };
        let (id, channel) = match current {
            Some(current) => current,
            None => (block, self.session.channel().await?),
        };
        (locked(&self.state).holds.entry(id)).or_insert_with(|| Hold {
            channel: channel.clone(),
            opened: Instant::now(),
            blocks: 1,
            taken: 0,
            outstanding: BTreeSet::new(),
            acked_at: None,
            sealed: false,
        });
        // A closing channel returns its consumers' messages in the order of their tags.
        let names = (self.queue.clone(), &*format!("dlq-{block:012}"));
        let (mail, prefetch) = (&self.session.reading.mail, Some(count as u16));
        let consumer = Subscription::start(mail, channel, names, prefetch, FieldTable::default());
        Ok((id, consumer.await?))
    }

    async fn fill(&self, consumer: &mut Subscription, count: usize) -> lapin::Result<Vec<Content>> {
        let mut block = Vec::with_capacity(count);
        let mut spells = 0;
        while block.len() < count {
            match timeout(QUIET, consumer.receive(&mut block)).await {
                Ok(Ok(true)) => spells = 0,
                Ok(Err(cause)) => return Err(cause),
                Ok(Ok(false)) => {
                    // Cancelled by the broker; this fails with the cause if the queue is gone.
                    self.session.find(&self.queue).await?;
                    break;
                }
                Err(_) => {
                    spells += 1;
                    let empty = self.session.find(&self.queue).await?.ready == 0;
                    if spells >= if empty { SPELLS.0 } else { SPELLS.1 } {
                        break;
                    }
                }
            }
        }
        Ok(block)
    }

    pub async fn lower_flag(&self) -> lapin::Result<()> {
        let flag = locked(&self.state).flag.take();
        match flag {
            Some(consumer) => consumer.cancel(false).await,
            None => Ok(()),
        }
    }

    /// How many of the queue's consumers may be ours. A quorum queue goes on counting a cancelled
    /// one while it holds messages.
    pub fn consumers(&self) -> u64 {
        let state = locked(&self.state);
        match self.kind {
            QueueType::Classic => state.flag.is_some().into(),
            QueueType::Quorum => state
                .holds
                .values()
                .map(|hold| u64::from(hold.blocks))
                .sum(),
        }
    }

    /// Whether the connection could run out of channels.
    pub fn crowded(&self) -> bool {
        let most = usize::from(
            self.session
                .reading
                .connection
                .configuration()
                .channel_max(),
        );
        locked(&self.state).holds.len() + 16 >= most.max(20)
    }

    pub fn holds_any(&self) -> bool {
        (locked(&self.state).holds.values()).any(|hold| !hold.outstanding.is_empty())
    }

    /// How long the oldest message has been held.
    pub fn age(&self) -> Duration {
        let state = locked(&self.state);
        let oldest = state.holds.values().find(|h| !h.outstanding.is_empty());
        oldest.map_or(Duration::ZERO, |hold| hold.opened.elapsed())
    }

    /// Whether the broker has closed a channel, and so taken its messages back.
    pub fn broken(&self) -> bool {
        let state = locked(&self.state);
        (state.holds.values()).any(|hold| !hold.channel.status().connected())
    }

    /// Removes messages from the queue. Returns those that the broker may not have heard of.
    pub async fn ack(&self, mut places: Vec<Place>) -> Vec<(Place, lapin::Error)> {
        places.sort_unstable();
        let channels = places
            .chunk_by(|a, b| a.hold == b.hold)
            .map(|places| async move {
                let failure = self.ack_on_one(places).await.err();
                (places.iter()).filter_map(move |place| Some((*place, failure.clone()?)))
            });
        join_all(channels).await.into_iter().flatten().collect()
    }

    async fn ack_on_one(&self, places: &[Place]) -> lapin::Result<()> {
        // A frame that covers older messages must not overtake the frames that name them.
        let turn = self.acking.lock().await;
        let (channel, run) = {
            let mut state = locked(&self.state);
            let gone = || std::io::Error::other("its channel has closed");
            let hold = state.holds.get_mut(&places[0].hold).ok_or_else(gone)?;
            // One frame can cover the oldest messages, if none held among them is to stay.
            let pairs = hold.outstanding.iter().zip(places);
            let run = pairs.take_while(|(tag, place)| **tag == place.tag).count();
            hold.acked_at = Some(u64::MAX);
            for place in places {
                hold.outstanding.remove(&place.tag);
            }
            (hold.channel.clone(), run)
        };
        let covering = run.checked_sub(1).map(|last| (places[last].tag, true));
        let frames = (covering.into_iter()).chain(places[run..].iter().map(|p| (p.tag, false)));
        let frames: Vec<_> = frames
            .map(|(tag, multiple)| channel.basic_ack(tag, BasicAckOptions { multiple }))
            .collect();
        patiently(try_join_all(frames)).await?;
        drop(turn);
        // An acknowledgement has no answer, but the next request on its channel does.
        count_on(&channel, &self.queue).await?;
        let mut state = locked(&self.state);
        let latest = state.blocks;
        (state.holds.entry(places[0].hold)).and_modify(|hold| hold.acked_at = Some(latest));
        Ok(())
    }

    /// Whether [`Self::flush`] is needed.
    pub fn unflushed(&self) -> bool {
        let state = locked(&self.state);
        self.kind == QueueType::Quorum && state.holds.values().any(|h| h.acked_at.is_some())
    }

    /// A busy channel sets acknowledgements for a quorum queue aside until its earlier ones are
    /// committed, and forgets them if it closes first. Adding a consumer goes through the same
    /// log, so once one is added they are on their way. This adds one to an empty queue; where
    /// there are messages, taking one does the same.
    pub async fn flush(&self) -> lapin::Result<()> {
        let (hold, consumer) = self.consume(1).await?;
        if let Some(hold) = locked(&self.state).holds.get_mut(&hold) {
            hold.sealed = true;
        }
        consumer.cancel(false).await
    }

    /// Returns held messages to their places by closing their channels, which unlike a nack keeps
    /// the order on every queue type.
    pub async fn give_back(&self) -> lapin::Result<()> {
        let (holds, flag) = {
            let mut state = locked(&self.state);
            (std::mem::take(&mut state.holds), state.flag.take())
        };
        let open = holds
            .into_values()
            .filter(|h| h.channel.status().connected());
        let mut holds: Vec<_> = open.collect();
        // The flag comes down last.
        let flagged = holds.split_off(holds.len().saturating_sub(flag.is_some().into()));
        let classic = self.kind == QueueType::Classic;
        if classic {
            // A classic queue sorts what it gets back, and does so faster newest first.
            holds.reverse();
        }
        // Scattered acknowledgements can keep the queue busy for a while.
        let acked = holds.iter().any(|hold| hold.acked_at.is_some());
        let mut patience = RETURN_LIMIT * if acked { 8 } else { 1 };
        let mut ready = None;
        let at_once = if classic { CLOSES_AT_ONCE } else { 1 };
        for wave in holds.chunks(at_once).chain(flagged.chunks(1)) {
            let returned: u64 = wave.iter().map(|hold| hold.outstanding.len() as u64).sum();
            let closes: Vec<_> = (wave.iter())
                .map(|hold| patiently(hold.channel.close(200, "done".into())))
                .collect();
            if classic && returned == 0 {
                try_join_all(closes).await?;
                continue;
            }
            let before = match ready {
                Some(ready) if classic || wave[0].acked_at.is_none() => ready,
                _ => match count_on(&wave[0].channel, &self.queue).await? {
                    // A quorum queue counts us while we hold, unless it was too busy to count.
                    counts if !classic && returned > 0 && counts.consumers == 0 => {
                        self.session.find(&self.queue).await?.ready
                    }
                    counts => counts.ready,
                },
            };
            try_join_all(closes).await?;
            // A channel's consumers give theirs back one by one; a few may expire on the way.
            let expected = before + returned - returned / 100;
            ready = Some(self.await_ready(expected, patience).await?);
            if ready < Some(expected) {
                patience /= 4;
            }
        }
        drop(flag);
        Ok(())
    }

    /// Messages come back some time after their channel has closed. Until then the next reader
    /// would miss them, and on a quorum queue the next channel's could overtake them.
    pub async fn await_ready(&self, expected: u64, patience: Duration) -> lapin::Result<u64> {
        let deadline = Instant::now() + patience;
        loop {
            let ready = self.session.find(&self.queue).await?.ready;
            if ready >= expected || Instant::now() >= deadline {
                return Ok(ready);
            }
            sleep(Duration::from_millis(2)).await;
        }
    }
}
