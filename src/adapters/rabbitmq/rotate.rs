//! Moving messages to the tail of their own queue: archive, publish, await the confirm, and only
//! then acknowledge. A copy starts with a delivery count of zero, so a full turn renews a queue.

use std::sync::Arc;

use super::hold::Place;
use super::lease::RabbitLease;
use super::publish::{Lane, address, check_publishing};
use super::reader::{ROTATION_HEADER, Reader, Taken};
use super::session::failure;
use super::target::Roads;
use crate::broker::{Delivery, Lease, LeaseState, Safekeeping};
use crate::error::{Error, Kind, Result};
use crate::message::{Message, Value};

/// Where a `user_id` goes that this login may not claim. It is never turned back into one, since
/// any publisher can write a header.
pub const USER_ID_HEADER: &str = "dlq-user-id";
/// The most messages that a crash can leave twice in the queue.
const WINDOW: usize = 500;

pub struct Rotation {
    pub id: String,
    roads: Arc<Roads>,
    safekeeping: Arc<dyn Safekeeping>,
    lease: Option<RabbitLease>,
    lane: Lane,
}

impl Rotation {
    /// Takes the lease, unless `leased`, and announces the rewrite.
    pub async fn begin(
        roads: &Arc<Roads>,
        queue: &str,
        safekeeping: &Arc<dyn Safekeeping>,
        leased: bool,
        why: &str,
    ) -> Result<Self> {
        check_publishing(&roads.session).await?;
        let mut rotation = Self {
            id: format!("{:x}", fastrand::u64(..)),
            roads: roads.clone(),
            safekeeping: safekeeping.clone(),
            lease: None,
            lane: Lane::open(&roads.session, queue).await?,
        };
        if !leased {
            rotation.lease = match RabbitLease::take(roads, queue, &safekeeping.claim()).await {
                // Whoever has it is waiting for our turn at reading to end.
                Err(error) if error.kind == Kind::Held => None,
                taken => Some(taken?),
            };
        }
        if let Err(error) = safekeeping.begin(why).await {
            rotation.end().await;
            return Err(error);
        }
        Ok(rotation)
    }

    pub async fn end(self) {
        if let Some(lease) = self.lease {
            lease.release().await;
        }
    }

    /// Moves held messages to the tail, in order. Returns those that the queue would not take
    /// back, and why; they are still held.
    pub async fn send_to_tail(
        &mut self,
        reader: &Reader,
        held: Vec<(Place, Message)>,
    ) -> Result<Vec<(Place, String)>> {
        let queue = &reader.queue;
        if held.is_empty() {
            return Ok(Vec::new());
        }
        let originals = held.iter().map(|(_, message)| message.clone()).collect();
        self.safekeeping.archive(originals).await?;
        if let Some(LeaseState::StopRequested { by }) = self.lease.as_ref().map(Lease::state) {
            return Err(Error::failed(format!(
                "{by} stopped the rotation of {queue}"
            )));
        }
        let mut refused = Vec::new();
        let mut held = held.into_iter().peekable();
        while held.peek().is_some() {
            let (places, mut copies): (Vec<_>, Vec<_>) = held.by_ref().take(WINDOW).unzip();
            for copy in &mut copies {
                self.ready_copy(copy, queue).await?;
            }
            let (mut moved, mut unknown) = (Vec::new(), None);
            for (place, answer) in places.into_iter().zip(self.lane.send(copies).await) {
                match answer {
                    Delivery::Confirmed { .. } => moved.push(place),
                    Delivery::Refused(why) => refused.push((place, why)),
                    Delivery::Unknown(why) => unknown = Some(why),
                }
            }
            if let Some((_, cause)) = reader.holds.ack(moved).await.first() {
                return Err(failure(format!("cannot rotate {queue}"), cause));
            }
            if let Some(why) = unknown {
                return Err(unmoved(queue, &why));
            }
        }
        Ok(refused)
    }

    async fn ready_copy(&self, copy: &mut Message, queue: &str) -> Result<()> {
        address(copy, "", queue);
        (copy.headers).remove_where(|name| {
            matches!(name, b"x-delivery-count" | b"x-acquired-count" | b"BCC")
        });
        if has_priority(copy) {
            copy.headers.push(ROTATION_HEADER, Value::text(&*self.id));
        }
        if let Some(user) = copy.properties.get("user_id").cloned()
            && !self.roads.may_claim(&user).await?
        {
            copy.properties.remove("user_id");
            copy.headers.set(USER_ID_HEADER, user);
        }
        Ok(())
    }

    /// Rotates `worn`, which is held, and then every other message.
    pub async fn renew(&mut self, reader: &mut Reader, worn: Vec<Taken>) -> Result<()> {
        reader
            .holds
            .lower_flag()
            .await
            .map_err(|cause| reader.failed(&cause))?;
        let moved = worn.len() as u64;
        let pairs = |block: Vec<Taken>| block.into_iter().map(|t| (t.place, t.message)).collect();
        let mut refused = self.send_to_tail(reader, pairs(worn)).await?.pop();
        if refused.is_none() && reader.holds.holds_any() {
            // Less worn blocks from before it, whose contents are no longer at hand.
            reader.give_back().await?;
        }
        let mut remaining = reader.ready().await?.saturating_sub(moved);
        loop {
            let asked = reader.next_block(remaining.min(reader.ready().await?));
            if asked == 0 || reader.holds.crowded() {
                break;
            }
            let mut block = reader.take(asked).await?;
            if block.is_empty() {
                break;
            }
            block.retain(|taken| taken.rotation.as_ref() != Some(&self.id));
            remaining -= block.len() as u64;
            refused = refused.or(self.send_to_tail(reader, pairs(block)).await?.pop());
        }
        reader.renewed = true;
        if reader.holds.holds_any() && refused.is_none() {
            // Copies that overtook are held, so the rest were acknowledged one by one.
            reader.gather(0, 0).await?;
        }
        refused.map_or(Ok(()), |(_, why)| Err(unmoved(&reader.queue, &why)))
    }
}

pub fn has_priority(message: &Message) -> bool {
    message.properties.get("priority").and_then(Value::as_i64) > Some(0)
}

pub fn unmoved(queue: &str, why: &str) -> Error {
    Error::failed(format!(
        "a message could not be moved to the tail of {queue}: {why}. It is still in the queue, \
         and in the archive"
    ))
    .hint("fix that, or lift the queue's delivery limit, before reading the queue again")
}
