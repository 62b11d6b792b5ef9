//! One pass over a queue. SQS has no peek, so what is read is held until the scan closes.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::call::Patience;
use super::census::{Census, Ending};
use super::holds::{Holds, hold_time};
use super::queue::Queue;
use super::receive::{Inbox, Receiver, Shared};
use super::{Session, lock};
use crate::broker::{
    Arrivals, Coverage, Letter, Read, Receipt, Removable, Removal, Scan, ScanOptions,
};
use crate::error::{Error, Result};

/// SQS allows about 120,000 messages in flight, and other readers need some.
const MOST_HELD: u64 = 110_000;
const TICK: Duration = Duration::from_millis(250);

pub struct SqsScan {
    shared: Arc<Shared>,
    depth: u64,
    tasks: Mutex<Option<(DropGuard, [JoinHandle<()>; 2])>>,
}

impl SqsScan {
    pub async fn start(session: &Session, queue: Arc<Queue>, options: ScanOptions) -> Result<Self> {
        let holds = Arc::new(Holds::new(queue.clone()));
        let (attributes, permitted) = tokio::join!(
            queue.attributes(Patience::BRIEF),
            holds.check_permissions(options.leased)
        );
        let attributes = attributes?;
        if let (Some(redrive), false) = (attributes.redrive(), options.allow_redrive_policy) {
            return Err(Error::refused(format!(
                "{} has a redrive policy of its own: each look counts as a receive, and after {} \
                 a message moves to {}",
                queue.name(),
                redrive.max_receives,
                redrive.to.name
            ))
            .hint(
                "check that this is the dead-letter queue; --allow-redrive-policy reads it anyway",
            ));
        }
        permitted?;
        let at_start = attributes.counters(queue.name())?;
        let mut run = None;
        if let Some(tenure) = lock(&session.tenures).get_mut(&queue.url)
            && options.leased
        {
            tenure.holds = Arc::downgrade(&holds);
            run = Some(tenure.run.clone());
        }
        let census = Census {
            fifo: queue.is_fifo(),
            leased: options.leased,
            resuming: options.resuming,
            lag: queue.counter_lag,
            at_start,
            ..Census::default()
        };
        let began = queue.clock.now_ms();
        let boundary = options.boundary.and_then(|text| text.parse().ok());
        let shared = Arc::new(Shared {
            queue,
            holds: holds.clone(),
            origins: session.origins.clone(),
            hold_limit: options.hold_limit.clamp(1, MOST_HELD),
            wanted: options.wanted,
            watched: options.watched,
            run,
            began,
            boundary: boundary.unwrap_or(began),
            inbox: Mutex::new(Inbox {
                census,
                ..Inbox::default()
            }),
            delivered: tokio::sync::Notify::new(),
        });
        let closing = CancellationToken::new();
        let tasks = [
            tokio::spawn(Receiver::new(shared.clone()).run(closing.clone())),
            tokio::spawn(maintain(holds, closing.clone())),
        ];
        Ok(Self {
            shared,
            depth: at_start.total(),
            tasks: Mutex::new(Some((closing.drop_guard(), tasks))),
        })
    }

    fn at_hand(&self) -> Result<Option<Read>> {
        let mut inbox = lock(&self.shared.inbox);
        let tally = self.shared.holds.tally();
        let letters = std::mem::take(&mut inbox.letters);
        inbox.asked = letters.is_empty();
        if !letters.is_empty() {
            inbox.bytes -= weight(&letters);
            return Ok(Some(Read::Letters(letters)));
        }
        Ok(match (&inbox.ending, &inbox.failure) {
            (Some((Ending::Complete, _)), _) => Some(Read::End(Coverage::Complete)),
            (Some((Ending::Partial(why), _)), _) => Some(Read::End(Coverage::Partial(why.clone()))),
            (_, Some(failure)) => return Err(failure.clone()),
            _ if tally.removing > 0 => None,
            (Some((Ending::Blocked(why), removed)), _) if *removed == tally.removed => {
                Some(Read::Full(why.clone()))
            }
            _ if tally.held < self.shared.hold_limit => None,
            _ => Some(Read::Full(format!(
                "reached the limit of {} messages held at once; raise --scan-limit (SQS allows \
                 {MOST_HELD}), or replay or discard some first",
                self.shared.hold_limit
            ))),
        })
    }

    fn is_all_readable(&self) -> bool {
        let shared = &self.shared;
        lock(&shared.inbox).has_ended()
            && !shared.queue.is_fifo()
            && shared.holds.tally().held < shared.hold_limit
    }

    async fn count_unseen(&self) -> Result<u64> {
        let Shared { queue, holds, .. } = &*self.shared;
        let (asked, removed) = (Instant::now(), holds.tally().removed);
        let counters = queue.counters(Patience::WATCHFUL).await?;
        let (after, census) = (holds.tally(), &mut lock(&self.shared.inbox).census);
        let unseen = census.unseen(counters, asked, removed);
        // Deletes under way can mask as many arrivals.
        if after.removing > 0 || after.removed > removed {
            census.growth.unread.get_or_insert(0);
        }
        Ok(unseen)
    }

    /// A delete can succeed and remove nothing. Where exact counters show that, this waits for
    /// the message to come back, so that it is deleted again.
    async fn sweep(&self) {
        let Shared { queue, holds, .. } = &*self.shared;
        let hidden_at_start = {
            let inbox = lock(&self.shared.inbox);
            let complete = matches!(inbox.ending, Some((Ending::Complete, _)));
            if !complete || !inbox.census.lag.is_zero() || holds.tally().removed == 0 {
                return;
            }
            inbox.census.missing()
        };
        let give_up = Instant::now() + hold_time(self.depth) + Duration::from_secs(2);
        while let Ok(now) = queue.counters(Patience::URGENT).await {
            let held = holds.tally().held;
            let readable = now.visible > 0 && !queue.is_fifo();
            let astray = readable || now.in_flight > held + hidden_at_start;
            if !astray || held >= self.shared.hold_limit || Instant::now() > give_up {
                return;
            }
            lock(&self.shared.inbox).sweeping = true;
            holds.changed.notify_one();
            sleep(TICK).await;
        }
    }
}

fn weight(letters: &[Letter]) -> usize {
    letters.iter().map(|letter| letter.message.weight()).sum()
}

async fn maintain(holds: Arc<Holds>, closing: CancellationToken) {
    // A renewal is never cut off, or it could land after the release.
    while closing.run_until_cancelled(sleep(TICK)).await.is_some() {
        holds.maintain().await;
    }
}

#[async_trait]
impl Scan for SqsScan {
    fn depth(&self) -> Option<u64> {
        Some(self.depth)
    }

    fn boundary(&self) -> Option<String> {
        Some(self.shared.boundary.to_string())
    }

    async fn read(&self) -> Result<Read> {
        loop {
            let read = self.at_hand()?;
            self.shared.holds.changed.notify_one();
            match read {
                Some(read) => return Ok(read),
                None => self.shared.delivered.notified().await,
            }
        }
    }

    async fn keep(&self, _: Vec<Letter>) -> Result<()> {
        Ok(())
    }

    async fn remove(
        &self,
        letters: &[Removable],
        _: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        let receipts = letters.iter().map(Removable::receipt).collect();
        let left = self.shared.holds.remove(receipts).await;
        self.shared.delivered.notify_one();
        let why = "SQS did not delete it, as its hold had lapsed or the server failed";
        Ok(left?.into_iter().map(|one| (one, why.to_owned())).collect())
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        let shared = &self.shared;
        let all_readable = self.is_all_readable();
        let counted = self.count_unseen().await?;
        let mut inbox = lock(&shared.inbox);
        let letters = std::mem::take(&mut inbox.arrivals);
        if let (Some(failure), true) = (&inbox.failure, letters.is_empty()) {
            return Err(failure.clone());
        }
        inbox.bytes -= weight(&letters);
        shared.holds.changed.notify_one();
        Ok(Arrivals {
            letters,
            unseen: if all_readable { 0 } else { counted },
            unread: inbox.census.growth.unread.filter(|_| !all_readable),
        })
    }

    async fn close(&self) -> Result<()> {
        let Some((closing, [receiver, maintainer])) = lock(&self.tasks).take() else {
            return Ok(());
        };
        self.sweep().await;
        drop(closing);
        let _ = maintainer.await;
        // Releasing also ends the polls that are still waiting; what they catch is released next.
        let holds = &self.shared.holds;
        let (released, _) = tokio::join!(holds.release(), receiver);
        released?;
        holds.release().await
    }
}
