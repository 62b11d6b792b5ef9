//! Giving a pass's messages back, renewing the queue if need be, and taking them again.

use std::collections::HashMap;
use std::time::Duration;

use super::{BYTE_BUDGET, Pass};
use crate::adapters::rabbitmq::hold::RETURN_LIMIT;
use crate::adapters::rabbitmq::reader::Taken;
use crate::adapters::rabbitmq::rotate::Rotation;
use crate::adapters::rabbitmq::session::locked;
use crate::broker::Receipt;
use crate::error::{Error, Result};
use crate::message::LetterHash;

/// However few this pass may hold, an earlier one with the default limit may have returned this
/// many, and the order survives only if they are all taken again.
const USUAL_HOLD: u64 = 100_000;
/// A channel that closes sooner than this had some other trouble.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(5);

impl Pass {
    /// Lets go and takes the same messages again, before the acknowledgement timeout does it for
    /// us, or after it has.
    pub async fn refresh_if_due(&mut self) -> Result<()> {
        if self.reader.holds.broken() {
            return self.recover(None).await;
        }
        if self.options.leased && self.reader.holds.age() > self.hold_time {
            self.put_back().await?;
            self.take_again().await?;
        }
        Ok(())
    }

    pub(super) async fn recover(&mut self, worn: Option<Vec<Taken>>) -> Result<()> {
        // Fails with the real cause if the connection or the queue is gone.
        self.reader.ready().await?;
        if !self.options.leased {
            let text = format!(
                "RabbitMQ took back the messages of {}, which were held past its acknowledgement \
                 timeout",
                self.reader.queue
            );
            return Err(Error::failed(text).hint("read fewer at a time, with --scan-limit"));
        }
        let timed_out_after = self.reader.holds.age();
        if timed_out_after > SHORTEST_TIMEOUT {
            self.hold_time = self.hold_time.min(timed_out_after / 2);
        }
        self.let_go(worn).await?;
        self.take_again().await
    }

    /// Gives everything back, in order.
    pub async fn put_back(&mut self) -> Result<()> {
        let held = locked(&self.receipts).entries.len() as u64;
        let room = self.options.hold_limit.max(USUAL_HOLD).saturating_sub(held);
        let byte_room = BYTE_BUDGET.saturating_sub(locked(&self.receipts).bytes);
        let worn = match self.reader.holds.broken() {
            true => None,
            false => self.reader.gather(room, byte_room).await?,
        };
        self.let_go(worn).await
    }

    /// Gives everything back, through a renewal of the queue if a block is `worn`.
    pub(super) async fn let_go(&mut self, worn: Option<Vec<Taken>>) -> Result<()> {
        let holds = self.reader.holds.clone();
        let _no_removals = holds.reshuffling.write().await;
        for entry in locked(&self.receipts).entries.values_mut() {
            entry.place = None;
        }
        self.reader.renewed = false;
        if let Some(worn) = worn {
            let looking = std::mem::take(&mut self.reader.looking);
            let renewed = self.renew(worn).await;
            self.reader.looking = looking;
            renewed?;
        }
        self.reader.give_back().await
    }

    async fn renew(&mut self, worn: Vec<Taken>) -> Result<()> {
        let reader = &mut self.reader;
        let why = format!(
            "its messages show {} of the {} returns that RabbitMQ allows them; each is \
             archived and moved to the tail, which resets the count and keeps the order",
            reader.wear(&worn).unwrap_or_default(),
            reader.delivery_limit.unwrap_or_default(),
        );
        let options = &self.options;
        let leased = options.leased || self.rotation.is_some();
        let mut rotation = Rotation::begin(
            &self.roads,
            &reader.queue,
            &options.safekeeping,
            leased,
            &why,
        )
        .await?;
        let renewed = rotation.renew(reader, worn).await;
        rotation.end().await;
        renewed
    }

    /// Finds the messages that have receipts, which are back at the head of the queue.
    pub(super) async fn take_again(&mut self) -> Result<()> {
        loop {
            let mut sought: HashMap<LetterHash, Vec<Receipt>> = HashMap::new();
            let mut count = 0;
            for (receipt, entry) in &locked(&self.receipts).entries {
                sought
                    .entry(entry.hash.unwrap_or(LetterHash([0; 16])))
                    .or_default()
                    .push(*receipt);
                count += 1;
            }
            sought
                .values_mut()
                .for_each(|twins| twins.sort_by(|a, b| b.cmp(a)));
            // What the broker took back by itself may still be on its way.
            let back = self.reader.holds.await_ready(count, RETURN_LIMIT).await;
            back.map_err(|cause| self.reader.failed(&cause))?;
            let worn = self.seek(&mut sought, count).await?;
            if worn.is_none() {
                return Ok(());
            }
            self.let_go(worn).await?;
        }
    }

    async fn seek(
        &mut self,
        sought: &mut HashMap<LetterHash, Vec<Receipt>>,
        mut count: u64,
    ) -> Result<Option<Vec<Taken>>> {
        let mut strangers = 0;
        while count > 0 && strangers < USUAL_HOLD && !self.reader.holds.crowded() {
            // One that has expired is never found, so widen the search quickly.
            let most = count.max(strangers).min(self.reader.ready().await?);
            let block = match most {
                0 => Vec::new(),
                _ => self.reader.take(most).await?,
            };
            if block.is_empty() {
                break;
            }
            if self.reader.wear(&block).is_some() {
                return Ok(Some(block));
            }
            let mut others = Vec::new();
            for taken in block {
                let receipt = sought.get_mut(&taken.message.hash()).and_then(Vec::pop);
                let mut receipts = locked(&self.receipts);
                match receipt.and_then(|receipt| receipts.entries.get_mut(&receipt)) {
                    Some(entry) => {
                        entry.place = Some(taken.place);
                        count -= 1;
                    }
                    None => others.push(taken),
                }
            }
            strangers += others.len() as u64;
            self.sort(others);
        }
        Ok(None)
    }
}
