//! Blocks of decoded messages, sized to bound memory, and what reading them costs on a quorum
//! queue: a delivery of each, and their order unless they go back with care.

use std::sync::Arc;

use super::admission::QueueType;
use super::convert;
use super::hold::{Holds, PER_CHANNEL, Place};
use super::session::{Session, failure};
use crate::error::{Error, Result};
use crate::message::Message;

/// The first block is small, since nothing is known yet of the messages' size.
const FIRST_BLOCK: u64 = 8;
const GROWTH: u64 = 16;
const BLOCK_BYTES: u64 = 8 << 20;
/// Marks a rotated copy that has a priority, and so may overtake the rest of its rotation.
pub const ROTATION_HEADER: &str = "dlq-rotation";

pub struct Taken {
    pub place: Place,
    pub message: Message,
    pub bytes: u64,
    pub redelivered: bool,
    /// The rotation that put it here, if it has a priority.
    pub rotation: Option<String>,
}

pub struct Reader {
    pub session: Arc<Session>,
    pub queue: String,
    pub holds: Arc<Holds>,
    pub kind: QueueType,
    pub delivery_limit: Option<u32>,
    /// Nothing will be acknowledged, so a consumer can stay on as a sign to other readers.
    pub looking: bool,
    /// Nothing has been read and given back since a renewal, which may itself cost a return.
    pub renewed: bool,
    block: u64,
    /// How many have been taken since the last giving back.
    blocks: u64,
    /// The last message taken had been read before, so the next may have been too.
    amid_returned: bool,
}

impl Reader {
    pub fn new(session: Arc<Session>, queue: &str, holds: Arc<Holds>, kind: QueueType) -> Self {
        Self {
            session,
            queue: queue.to_owned(),
            holds,
            kind,
            delivery_limit: None,
            looking: false,
            renewed: false,
            block: FIRST_BLOCK,
            blocks: 0,
            amid_returned: false,
        }
    }

    /// How many of `most` the next block will ask for.
    pub fn next_block(&self, most: u64) -> u64 {
        self.block.min(most)
    }

    pub async fn ready(&self) -> Result<u64> {
        Ok(self.session.counts(&self.queue).await?.ready)
    }

    pub fn failed(&self, cause: &lapin::Error) -> Error {
        failure(format!("cannot read {}", self.queue), cause)
    }

    /// Up to `most` messages, of which there must be at least one to ask for.
    pub async fn take(&mut self, most: u64) -> Result<Vec<Taken>> {
        let taken = self.holds.take(self.next_block(most), self.looking).await;
        let deliveries = taken.map_err(|cause| self.failed(&cause))?;
        self.blocks += 1;
        let mut block = Vec::with_capacity(deliveries.len());
        for (place, delivery) in deliveries {
            let bytes = delivery.data.len() as u64;
            let mut message = convert::decode(delivery.data).ok_or_else(|| {
                Error::failed(format!("a message in {} has malformed headers", self.queue))
            })?;
            let rotation = message.headers.text(ROTATION_HEADER).map(str::to_owned);
            if rotation.is_some() {
                message.headers.remove(ROTATION_HEADER);
            }
            self.amid_returned = delivery.redelivered;
            block.push(Taken {
                place,
                message,
                bytes,
                redelivered: delivery.redelivered,
                rotation,
            });
        }
        let bytes: u64 = block.iter().map(|taken| taken.bytes).sum();
        if let Some(fitting) = (BLOCK_BYTES * block.len() as u64).checked_div(bytes) {
            self.block = (self.block * GROWTH).min(fitting).clamp(1, PER_CHANNEL);
        }
        Ok(block)
    }

    /// The count of returns, if a message of the latest block is so near the delivery limit that
    /// the queue must be renewed. The head is read most often, and the last third of its limit is
    /// left for crashes, each of which is a return too.
    ///
    /// On RabbitMQ 4 a dead letter from a quorum queue arrives as redelivered, with its count from
    /// there. At the head that costs a needless renewal; further on it would upset the order, so
    /// only real danger counts.
    pub fn wear(&self, block: &[Taken]) -> Option<u64> {
        let limit = u64::from(self.delivery_limit?);
        let at_head = self.blocks == 1;
        let count = |taken: &Taken| {
            let count = taken.message.headers.get("x-delivery-count")?.as_i64()?;
            let count = u64::try_from(count).ok()?;
            let reason = convert::deaths(&taken.message)
                .next()
                .and_then(|d| d.text("reason"));
            let inherited = !at_head && count > limit && reason == Some("delivery_limit");
            (taken.redelivered && !inherited).then_some(count)
        };
        let highest = block.iter().filter_map(count).max()?;
        let threshold = match at_head {
            true => limit * 2 / 3,
            false => (limit - 1).max(limit.min(3)),
        };
        (highest >= threshold && highest > self.renewed.into()).then_some(highest)
    }

    /// Gets ready to give everything back. A quorum queue puts returned messages behind those
    /// returned earlier, so to keep the order all of those are taken too, up to `room`. Stops at
    /// a block that is too worn to give back, and returns it.
    pub async fn gather(
        &mut self,
        mut room: u64,
        mut byte_room: u64,
    ) -> Result<Option<Vec<Taken>>> {
        let mut unflushed = self.holds.unflushed();
        let mut step = 1;
        while unflushed
            || self.kind == QueueType::Quorum && self.amid_returned && room.min(byte_room) > 0
        {
            let ready = self.ready().await?;
            if ready == 0 {
                if unflushed {
                    self.holds
                        .flush()
                        .await
                        .map_err(|cause| self.failed(&cause))?;
                }
                break;
            }
            let block = self.take(step.min(ready).min(room.max(1))).await?;
            if self.wear(&block).is_some() {
                return Ok(Some(block));
            }
            byte_room = byte_room.saturating_sub(block.iter().map(|taken| taken.bytes).sum());
            if block.is_empty() || self.holds.crowded() {
                break;
            }
            room = room.saturating_sub(block.len() as u64);
            step = (step * 4).min(PER_CHANNEL);
            unflushed = false;
        }
        Ok(None)
    }

    pub async fn give_back(&mut self) -> Result<()> {
        self.amid_returned = false;
        self.blocks = 0;
        (self.holds.give_back().await)
            .map_err(|cause| failure(format!("cannot finish reading {}", self.queue), &cause))
    }
}
