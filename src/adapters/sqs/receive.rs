//! The task that receives for a scan: many polls at once while they bring messages, one when they
//! do not.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_sdk_sqs::types::MessageSystemAttributeName;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::call::{Cause, Failure, Patience, call};
use super::census::{Census, Ending};
use super::connect::AWS_COUNTER_LAG;
use super::holds::{Holds, Tally, hold_time};
use super::origins::Origins;
use super::queue::{BATCH, Queue};
use super::{WIDTH, WIDTH_BYTES, convert, lock};
use crate::broker::Letter;
use crate::error::{Error, Result};
use crate::message::Mark;

/// The most to receive ahead of the reader.
const AHEAD: usize = 2_000;
const AHEAD_BYTES: usize = 16 << 20;
/// Before a poll that follows a fruitless one, which may have been answered at once.
const PAUSE: Duration = Duration::from_millis(100);
/// A poll that takes this long met a busy server or an idle queue; more at once help neither.
const SLOW: Duration = Duration::from_millis(700);

/// What the receiver and the scan's callers share.
pub struct Shared {
    pub queue: Arc<Queue>,
    pub holds: Arc<Holds>,
    pub origins: Arc<Origins>,
    pub hold_limit: u64,
    pub wanted: Option<u64>,
    pub watched: bool,
    /// The leased run, whose own returns are never read as backlog.
    pub run: Option<String>,
    /// Server times in milliseconds. They differ on a resume.
    pub began: i64,
    pub boundary: i64,
    pub inbox: Mutex<Inbox>,
    pub delivered: Notify,
}

#[derive(Default)]
pub struct Inbox {
    pub census: Census,
    pub letters: Vec<Letter>,
    pub arrivals: Vec<Letter>,
    /// The weight of both lists.
    pub bytes: usize,
    /// The reader is waiting for more.
    pub asked: bool,
    /// Closing waits for messages that a delete did not remove.
    pub sweeping: bool,
    /// With the number that had been removed when it was reached.
    pub ending: Option<(Ending, u64)>,
    pub failure: Option<Error>,
}

impl Inbox {
    pub fn has_ended(&self) -> bool {
        matches!(
            self.ending,
            Some((Ending::Complete | Ending::Partial(_), _))
        )
    }
}

#[derive(Default)]
struct Haul {
    messages: usize,
    bytes: usize,
    /// Not seen before.
    fresh: usize,
    /// Of those, sent before the scan began.
    earlier: usize,
    took: Duration,
}

pub struct Receiver {
    shared: Arc<Shared>,
    polls: JoinSet<Result<Haul, Failure>>,
    width: usize,
    fruitless: bool,
    /// The most that one poll has brought.
    poll_bytes: usize,
    /// How many had been removed when last looked at.
    removed: u64,
    counters_tested: bool,
}

impl Receiver {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            polls: JoinSet::new(),
            width: 1,
            fruitless: false,
            poll_bytes: 1,
            removed: 0,
            counters_tested: false,
        }
    }

    pub async fn run(mut self, closing: CancellationToken) {
        closing.run_until_cancelled(self.receive()).await;
        // The server goes on with a poll that is dropped, and would hide what is released next.
        let finish = async { while self.polls.join_next().await.is_some() {} };
        let _ = timeout(Duration::from_secs(5), finish).await;
    }

    async fn receive(&mut self) {
        let shared = self.shared.clone();
        loop {
            self.start_polls();
            tokio::select! {
                Some(done) = self.polls.join_next() => {
                    let outcome = match done {
                        Ok(Ok(haul)) => self.weigh(&haul).await,
                        Ok(Err(failure)) => self.refused(failure),
                        Err(panic) => Err(Error::failed(format!("receiving failed: {panic}"))),
                    };
                    if let Err(error) = outcome {
                        lock(&shared.inbox).failure.get_or_insert(error);
                    }
                    shared.delivered.notify_one();
                }
                () = shared.holds.changed.notified() => {}
            }
        }
    }

    fn start_polls(&mut self) {
        let shared = self.shared.clone();
        let tally = shared.holds.tally();
        let mut inbox = lock(&shared.inbox);
        let mut width = self.width;
        if tally.removed > self.removed {
            if matches!(inbox.ending, Some((Ending::Blocked(_), _))) {
                (inbox.ending, inbox.census.quiet) = (None, Duration::ZERO);
            }
            if shared.queue.is_fifo() && !inbox.has_ended() {
                // A group may have opened, and a poll that is already waiting may not notice.
                width = (self.polls.len() + 1).clamp(width, width + 2);
                (self.fruitless, inbox.census.quiet) = (false, Duration::ZERO);
            }
            self.removed = tally.removed;
        }
        let width = width.min((WIDTH_BYTES / self.poll_bytes).max(1));
        let demand = shared.demand(&inbox, tally);
        if demand < BATCH {
            inbox.census.growth.drained_at = None;
        } else {
            inbox
                .census
                .growth
                .drained_at
                .get_or_insert_with(Instant::now);
        }
        while self.polls.len() < width {
            let count = demand.saturating_sub(self.polls.len() * BATCH).min(BATCH);
            if count == 0 {
                break;
            }
            let pause = if self.fruitless {
                PAUSE
            } else {
                Duration::ZERO
            };
            let wait = inbox.census.poll_wait();
            self.polls.spawn(shared.clone().poll(count, pause, wait));
        }
    }

    async fn weigh(&mut self, haul: &Haul) -> Result<()> {
        let shared = self.shared.clone();
        self.poll_bytes = self.poll_bytes.max(haul.bytes);
        self.fruitless = haul.messages == 0 || haul.fresh == 0 && haul.messages < BATCH;
        if haul.fresh > 0 && !std::mem::replace(&mut self.counters_tested, true) {
            shared.test_counters().await?;
        }
        let judge = {
            let mut inbox = lock(&shared.inbox);
            let ended = inbox.has_ended();
            let census = &mut inbox.census;
            let full = haul.fresh == BATCH;
            let wait = census.poll_wait() + PAUSE;
            // A server that answers late may have let the wait run out without looking.
            let late = haul.took > wait + SLOW;
            if haul.messages < BATCH && !late {
                census.growth.drained_at = Some(Instant::now());
            }
            // Past the number counted at the start, a trickle is inflow and must not prolong it.
            let progress = if census.missing() > 0 {
                haul.earlier > 0 || full
            } else {
                haul.earlier == BATCH
            };
            self.width = if (progress || full && ended) && haul.took < SLOW {
                (self.width + if census.fifo { 1 } else { 3 }).min(WIDTH)
            } else {
                (self.width / 2).max(1)
            };
            if progress {
                census.quiet = Duration::ZERO;
            } else if self.polls.is_empty() {
                census.quiet += if late { wait / 4 } else { haul.took.min(wait) };
            }
            !ended && self.polls.is_empty() && census.is_quiet()
        };
        if judge {
            let before = shared.holds.tally();
            let counters = shared.queue.counters(Patience::LASTING).await?;
            let tally = shared.holds.tally();
            let steady = before == tally && tally.removing == 0 && tally.removed == self.removed;
            let mut inbox = lock(&shared.inbox);
            let ending = inbox.census.ending(counters, tally, steady);
            inbox.ending = ending.map(|ending| (ending, tally.removed));
        }
        Ok(())
    }

    fn refused(&mut self, failure: Failure) -> Result<()> {
        if failure.cause != Cause::OverLimit {
            return Err(failure.error);
        }
        (self.width, self.fruitless) = (1, true);
        let mut inbox = lock(&self.shared.inbox);
        if self.polls.is_empty() && !inbox.has_ended() {
            let why = "the queue has as many messages in flight as SQS allows; \
                       replay or discard some, or wait for other readers";
            inbox.ending = Some((Ending::Blocked(why.to_owned()), self.removed));
        }
        Ok(())
    }
}

impl Shared {
    /// How many messages are worth asking for now.
    fn demand(&self, inbox: &Inbox, tally: Tally) -> usize {
        if inbox.failure.is_some() || inbox.bytes >= AHEAD_BYTES {
            return 0;
        }
        let census = &inbox.census;
        let batch = BATCH as u64;
        let demand = if inbox.ending.is_some() {
            let listening = self.watched || inbox.sweeping;
            if listening { u64::MAX } else { 0 }
        } else {
            let wanted = match self.wanted.map(|all| all.saturating_sub(census.letters)) {
                Some(0) if inbox.asked => batch,
                wanted => wanted.unwrap_or(u64::MAX),
            };
            // Near the end, more polls would only wait. Counters that were too low set no bound.
            let counted = census.earlier <= census.at_start.total();
            let expected = if counted && !census.fifo {
                census.missing().max(batch)
            } else {
                u64::MAX
            };
            let room = AHEAD.saturating_sub(inbox.letters.len()) as u64;
            wanted.min(expected).min(room)
        };
        let regain = if tally.lost > 0 { batch } else { 0 };
        let room = self.hold_limit.saturating_sub(tally.held);
        demand.max(regain).min(room) as usize
    }

    /// Counters that do not show the first messages held are late, whichever server this is.
    async fn test_counters(&self) -> Result<()> {
        if self.queue.counter_lag.is_zero() {
            let before = self.holds.tally().held;
            let counters = self.queue.counters(Patience::LASTING).await?;
            let after = self.holds.tally();
            if counters.in_flight + after.removing + after.removed < before {
                lock(&self.inbox).census.lag = AWS_COUNTER_LAG;
            }
        }
        Ok(())
    }

    async fn poll(
        self: Arc<Self>,
        count: usize,
        pause: Duration,
        wait: Duration,
    ) -> Result<Haul, Failure> {
        let began = Instant::now();
        if !pause.is_zero() {
            sleep(pause).await;
        }
        let queue = &self.queue;
        let time = hold_time(self.holds.tally().held);
        // Lets a retry fetch the messages of a lost reply, which would otherwise block a group.
        let attempt = queue.is_fifo().then(|| fastrand::u128(..).to_string());
        let mut asked = began;
        let reply = call("ReceiveMessage", queue.name(), Patience::LASTING, || {
            asked = Instant::now();
            (queue.client.receive_message().queue_url(&queue.url))
                .max_number_of_messages(count as i32)
                .wait_time_seconds(wait.as_secs() as i32)
                .visibility_timeout(time.as_secs() as i32)
                .message_system_attribute_names(MessageSystemAttributeName::All)
                .message_attribute_names("All")
                .set_receive_request_attempt_id(attempt.clone())
                .send()
        });
        let messages = reply.await?.messages.into_iter().flatten();
        let letters: Vec<_> = messages.filter_map(convert::letter).collect();
        let mut haul = Haul {
            messages: letters.len(),
            took: began.elapsed(),
            ..Haul::default()
        };
        let mut inbox = lock(&self.inbox);
        for (letter, handle) in letters {
            haul.bytes += letter.message.weight();
            if self.holds.take(letter.receipt, &handle, asked, time) {
                haul.fresh += 1;
                haul.earlier += usize::from(self.file(letter, &mut inbox));
            }
        }
        drop(inbox);
        self.delivered.notify_one();
        Ok(haul)
    }

    /// Puts a new message with the backlog or the arrivals. Says whether it predates the scan.
    fn file(&self, letter: Letter, inbox: &mut Inbox) -> bool {
        let sent = letter.stored_at.map_or(i64::MIN, |at| at.as_millisecond());
        let earlier = sent <= self.began;
        inbox.census.earlier += u64::from(earlier);
        inbox.census.later += u64::from(!earlier);
        let is_return = || {
            let sent_by = |run| Mark::read(&letter.message).replay_id.as_deref() == Some(run);
            self.run.as_deref().is_some_and(sent_by)
        };
        if sent <= self.boundary && !inbox.has_ended() && !is_return() {
            self.origins.note(&letter.message);
            inbox.ending = None;
            inbox.census.letters += 1;
            inbox.bytes += letter.message.weight();
            inbox.letters.push(letter);
        } else if self.watched {
            inbox.bytes += letter.message.weight();
            inbox.arrivals.push(letter);
        }
        earlier
    }
}
