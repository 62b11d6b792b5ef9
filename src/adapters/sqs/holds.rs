//! The messages that a scan has received and is keeping hidden: renewing, releasing and deleting
//! them. A hold is short, so that whatever a killed process held soon comes back.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_sdk_sqs::types::{
    BatchResultErrorEntry, ChangeMessageVisibilityBatchRequestEntry, DeleteMessageBatchRequestEntry,
};
use foldhash::{HashMap, HashSet};
use futures::{FutureExt, StreamExt, TryStreamExt, stream};
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, sleep};

use super::call::{Cause, Failure, Patience, call};
use super::queue::{BATCH, Queue};
use super::{WIDTH, lock};
use crate::broker::Receipt;
use crate::error::{Error, Kind, Result};

/// How long a hold that was lost may take to be regained by receiving the message again.
const REGAIN: Duration = Duration::from_secs(15);
const RECHECK: Duration = Duration::from_millis(100);

/// Grows with the number held, which keeps renewals under 200 calls a second.
pub fn hold_time(held: u64) -> Duration {
    Duration::from_secs(10 + held / 1000)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stay,
    /// `remove` is at work on it.
    Removing,
    /// It should be gone and is not: deleted as soon as there is a handle that works.
    Overdue,
}

struct Hold {
    handle: Arc<str>,
    order: u64,
    renew_at: Instant,
    lapses_at: Instant,
    fate: Fate,
}

#[derive(Default)]
struct Book {
    holds: HashMap<Receipt, Hold>,
    /// Holds whose handle SQS has refused.
    lost: HashSet<Receipt>,
    removed: HashSet<Receipt>,
    received: u64,
    removing: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub held: u64,
    pub lost: u64,
    pub removing: u64,
    pub removed: u64,
}

type Handle = (Receipt, Arc<str>);

#[derive(Clone, Copy)]
enum Action {
    Hide(Duration),
    Delete,
}

pub struct Holds {
    queue: Arc<Queue>,
    book: Mutex<Book>,
    deletes: Semaphore,
    /// Tells the receiver that there is room, or a lost hold to regain.
    pub changed: Notify,
}

impl Holds {
    pub fn new(queue: Arc<Queue>) -> Self {
        Self {
            queue,
            book: Mutex::default(),
            deletes: Semaphore::new(WIDTH),
            changed: Notify::new(),
        }
    }

    pub fn tally(&self) -> Tally {
        let book = lock(&self.book);
        Tally {
            held: (book.holds.len() - book.lost.len()) as u64,
            lost: book.lost.len() as u64,
            removing: book.removing,
            removed: book.removed.len() as u64,
        }
    }

    /// Records a delivery, and says whether it is the message's first. Only the newest handle is
    /// sure to work.
    pub fn take(&self, receipt: Receipt, handle: &str, since: Instant, time: Duration) -> bool {
        let mut book = lock(&self.book);
        book.lost.remove(&receipt);
        book.received += 1;
        let earlier = book.holds.get(&receipt).map(|hold| hold.fate);
        let earlier = earlier.or(book.removed.contains(&receipt).then_some(Fate::Overdue));
        let hold = Hold {
            handle: handle.into(),
            order: book.received,
            renew_at: since + time / 2,
            lapses_at: since + time,
            fate: earlier.unwrap_or(Fate::Stay),
        };
        book.holds.insert(receipt, hold);
        earlier.is_none()
    }

    /// Whether the message is still ours to send, after giving a lapsed hold time to be regained.
    pub async fn is_ours(&self, receipt: Receipt) -> bool {
        loop {
            {
                let (book, now) = (lock(&self.book), Instant::now());
                match book.holds.get(&receipt) {
                    Some(hold) if now > hold.lapses_at + 3 * REGAIN => return false,
                    Some(hold) if now > hold.lapses_at || book.lost.contains(&receipt) => {}
                    _ => return true,
                }
            }
            sleep(RECHECK).await;
        }
    }

    /// Renews the holds that are half spent, and deletes messages that came back after a delete.
    /// What fails is still due next time.
    pub async fn maintain(&self) {
        let now = Instant::now();
        let due = self.handles(|hold| hold.renew_at <= now && hold.fate != Fate::Overdue);
        let overdue = self.handles(|hold| hold.fate == Fate::Overdue);
        let renewal = Action::Hide(hold_time(self.tally().held));
        for (action, handles) in [(renewal, due), (Action::Delete, overdue)] {
            if let Err(failure) = self.apply(action, &handles, Patience::UPKEEP).await {
                tracing::debug!("holds were not kept up: {}", failure.error);
            }
        }
    }

    /// Returns the messages that may still be in the queue.
    pub async fn remove(&self, mut receipts: Vec<Receipt>) -> Result<Vec<Receipt>> {
        let count = receipts.len() as u64;
        lock(&self.book).removing += count;
        self.doom(&mut receipts, Fate::Removing);
        let give_up = Instant::now() + REGAIN;
        let outcome = loop {
            let handles: Vec<_> = {
                let book = lock(&self.book);
                let usable = receipts.iter().filter(|one| !book.lost.contains(one));
                usable
                    .filter_map(|one| Some((*one, book.holds.get(one)?.handle.clone())))
                    .collect()
            };
            let outcome = self.apply(Action::Delete, &handles, Patience::LASTING);
            let outcome = outcome.await;
            self.doom(&mut receipts, Fate::Removing);
            if receipts.is_empty() || outcome.is_err() || Instant::now() > give_up {
                break outcome;
            }
            sleep(RECHECK).await;
        };
        self.doom(&mut receipts, Fate::Overdue);
        lock(&self.book).removing -= count;
        self.changed.notify_one();
        outcome?;
        Ok(receipts)
    }

    /// Sets the fate of those still held, and drops the others from the list.
    fn doom(&self, receipts: &mut Vec<Receipt>, fate: Fate) {
        let mut book = lock(&self.book);
        receipts.retain(|one| {
            let hold = book.holds.get_mut(one);
            hold.map(|hold| hold.fate = fate).is_some()
        });
    }

    /// Makes everything that is held visible again. A hold that lapses meanwhile is as good.
    pub async fn release(&self) -> Result<()> {
        let time = hold_time(self.tally().held).as_secs();
        let overdue = self.handles(|hold| hold.fate == Fate::Overdue);
        // One that cannot be deleted is released with the rest.
        let _ = self.apply(Action::Delete, &overdue, Patience::UPKEEP).await;
        let give_up = Instant::now() + REGAIN;
        let hidden = || self.handles(|hold| hold.lapses_at > Instant::now());
        let (show, mut handles) = (Action::Hide(Duration::ZERO), self.handles(|_| true));
        loop {
            let outcome = self.apply(show, &handles, Patience::UPKEEP).await;
            handles = hidden();
            let held = handles.len();
            if held == 0 {
                return Ok(());
            }
            if Instant::now() > give_up {
                let why = outcome.err().map(|failure| failure.error.message);
                let why = why.as_deref().unwrap_or("SQS failed to release them");
                let name = self.queue.name();
                let error =
                    Error::failed(format!("{held} messages of {name} are still hidden: {why}"));
                return Err(error.hint(format!(
                    "none is lost; they reappear by themselves within {time} seconds"
                )));
            }
            sleep(RECHECK).await;
        }
    }

    /// Learns whether holds could be released and, if asked, deleted, before any is taken. The
    /// handle is made up, so SQS can only refuse the handle or the permission.
    pub async fn check_permissions(&self, deleting: bool) -> Result<()> {
        let nothing = [(Receipt::default(), Arc::from("dlq-permission-check"))];
        let denial = async |action| {
            let failure = self.request(action, &nothing, Patience::BRIEF).await.err();
            failure.filter(|failure| failure.cause == Cause::Denied)
        };
        let (release, delete) = tokio::join!(denial(Action::Hide(Duration::ZERO)), async {
            if deleting {
                denial(Action::Delete).await
            } else {
                None
            }
        });
        match (release, delete) {
            (Some(failure), _) => Err(failure.error),
            (_, Some(Failure { error, .. })) => Err(Error {
                kind: Kind::Refused,
                ..error
            }),
            _ => Ok(()),
        }
    }

    /// In the order received, which keeps a FIFO group's messages together.
    fn handles(&self, wanted: impl Fn(&Hold) -> bool) -> Vec<Handle> {
        let book = lock(&self.book);
        let mut holds: Vec<_> = (book.holds.iter())
            .filter(|(receipt, hold)| wanted(hold) && !book.lost.contains(receipt))
            .collect();
        holds.sort_unstable_by_key(|(_, hold)| hold.order);
        let handle = |(receipt, hold): (&Receipt, &Hold)| (*receipt, hold.handle.clone());
        holds.into_iter().map(handle).collect()
    }

    async fn apply(
        &self,
        action: Action,
        handles: &[Handle],
        patience: Patience,
    ) -> Result<(), Failure> {
        stream::iter(handles.chunks(BATCH))
            .map(Ok)
            .try_for_each_concurrent(WIDTH, |batch| async move {
                let _turn = match action {
                    Action::Delete => self.deletes.acquire().await.ok(),
                    Action::Hide(_) => None,
                };
                let asked = Instant::now();
                let failed = self.request(action, batch, patience).await?;
                self.record(action, batch, &failed, asked);
                Ok(())
            })
            .boxed()
            .await
    }

    async fn request(
        &self,
        action: Action,
        batch: &[Handle],
        patience: Patience,
    ) -> Result<Vec<BatchResultErrorEntry>, Failure> {
        let Queue { client, url, .. } = &*self.queue;
        let numbered = || (0..).zip(batch).map(|(n, one): (u8, _)| (n, &*one.1));
        match action {
            Action::Hide(time) => {
                let entry = |(n, handle): (u8, &str)| {
                    ChangeMessageVisibilityBatchRequestEntry::builder()
                        .id(n.to_string())
                        .receipt_handle(handle)
                        .visibility_timeout(time.as_secs() as i32)
                        .build()
                };
                let reply = call(
                    "ChangeMessageVisibility",
                    self.queue.name(),
                    patience,
                    || {
                        let request = client.change_message_visibility_batch().queue_url(url);
                        let entries = numbered().flat_map(entry).collect();
                        request.set_entries(Some(entries)).send()
                    },
                );
                Ok(reply.await?.failed)
            }
            Action::Delete => {
                let entry = |(n, handle): (u8, &str)| {
                    let entry = DeleteMessageBatchRequestEntry::builder().id(n.to_string());
                    entry.receipt_handle(handle).build()
                };
                let mut attempts = 0;
                let reply = call("DeleteMessage", self.queue.name(), patience, || {
                    attempts += 1;
                    let request = client.delete_message_batch().queue_url(url);
                    let entries = numbered().flat_map(entry).collect();
                    request.set_entries(Some(entries)).send()
                });
                let mut failed = reply.await?.failed;
                // Some servers refuse the handle of a message that a lost attempt has deleted.
                failed.retain(|entry| attempts == 1 || entry.code != "ReceiptHandleIsInvalid");
                Ok(failed)
            }
        }
    }

    fn record(
        &self,
        action: Action,
        batch: &[Handle],
        failed: &[BatchResultErrorEntry],
        asked: Instant,
    ) {
        let book = &mut *lock(&self.book);
        for (n, (receipt, handle)) in batch.iter().enumerate() {
            // If it was delivered again meanwhile, even a success proves nothing.
            let hold = book.holds.get_mut(receipt);
            let Some(hold) = hold.filter(|hold| Arc::ptr_eq(&hold.handle, handle)) else {
                continue;
            };
            let failure = failed.iter().find(|entry| entry.id.parse() == Ok(n));
            match (failure, action) {
                (Some(entry), _) if !entry.sender_fault => {}
                (Some(_), _) => drop(book.lost.insert(*receipt)),
                (None, Action::Hide(time)) if !time.is_zero() => {
                    (hold.renew_at, hold.lapses_at) = (asked + time / 2, asked + time);
                }
                (None, _) => {
                    book.holds.remove(receipt);
                    book.lost.remove(receipt);
                    if matches!(action, Action::Delete) {
                        book.removed.insert(*receipt);
                    }
                }
            }
        }
        self.changed.notify_one();
    }
}
