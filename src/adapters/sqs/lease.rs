//! The lease. Tags overwrite blindly, so each run posts its own with an expiry, reads back, and
//! withdraws if another is live.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_sqs::types::QueueAttributeName as Name;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::address::Address;
use super::board::{Board, Place, Post, is_unavailable};
use super::call::{Failure, Patience, call};
use super::publish::SqsPublisher;
use super::{Session, Tenure, lock};
use crate::broker::{Claim, Lease, LeaseState, Publisher};
use crate::error::{Error, Result};

const LIFETIME_MS: i64 = 30_000;
/// An account has 30 tag calls a second for all its queues.
const READ_EVERY: Duration = Duration::from_millis(700);
const POST_EVERY: Duration = Duration::from_secs(2);
/// How long the first of two that asked at once waits for the second to withdraw.
const CONTEST: Duration = Duration::from_secs(3);

pub struct SqsLease {
    session: Arc<Session>,
    posting: Arc<Posting>,
    keeper: Mutex<Option<(DropGuard, JoinHandle<()>)>>,
}

struct Posting {
    board: Board,
    place: Place,
    id: String,
    claim: Claim,
    status: Mutex<Status>,
}

struct Status {
    state: LeaseState,
    progress: String,
    /// When a stop would last have been noticed, and when the post was last renewed.
    read_ms: i64,
    posted_ms: i64,
}

impl SqsLease {
    pub async fn take(session: Arc<Session>, board: Board, claim: &Claim) -> Result<Self> {
        let queue = board.queue.clone();
        let reading = board.read().await?;
        if let Some(post) = reading.posts.iter().find(|post| post.live) {
            return Err(post.holder.refusal(queue.name()));
        }
        for lapsed in &reading.posts {
            // Only tidiness: a lapsed post binds nobody.
            let _ = board.take_down(lapsed.place, &lapsed.id).await;
        }
        let now = queue.clock.now_ms();
        let mut posting = Posting {
            board,
            place: Place::Tags,
            id: format!("{now}-{:08x}", fastrand::u32(..)),
            claim: claim.clone(),
            status: Mutex::new(Status {
                state: LeaseState::Held,
                progress: String::new(),
                read_ms: now,
                posted_ms: now,
            }),
        };
        let untaggable = match reading.blind {
            Some(why) => Some(why),
            None => match posting.post().await {
                Err(failure) if is_unavailable(&failure) => Some(failure.error),
                posted => posted.map(|()| None)?,
            },
        };
        if let Some(why) = untaggable {
            tracing::warn!(
                "{why}, so the lease is a lock on this machine only: operators elsewhere can \
                 neither see nor stop this run"
            );
            posting.place = Place::Local;
            posting.post().await?;
        }
        if let Err(error) = posting.contest().await {
            posting.withdraw().await;
            return Err(error);
        }
        let tenure = Tenure {
            run: claim.run.clone(),
            ..Tenure::default()
        };
        lock(&session.tenures).insert(queue.url.clone(), tenure);
        let (posting, releasing) = (Arc::new(posting), CancellationToken::new());
        let keeper = tokio::spawn(posting.clone().keep(releasing.clone()));
        Ok(Self {
            session,
            posting,
            keeper: Mutex::new(Some((releasing.drop_guard(), keeper))),
        })
    }
}

impl Posting {
    async fn post(&self) -> Result<(), Failure> {
        let now = self.board.queue.clock.now_ms();
        let progress = lock(&self.status).progress.clone();
        let (place, id, claim) = (self.place, &self.id, &self.claim);
        (self
            .board
            .post(place, id, claim, now + LIFETIME_MS, &progress))
        .await?;
        lock(&self.status).posted_ms = now;
        Ok(())
    }

    async fn withdraw(&self) {
        if self.board.take_down(self.place, &self.id).await.is_err() {
            // A role that may tag but not untag can still mark its lease as over.
            let _ = (self.board.post(self.place, &self.id, &self.claim, 0, "")).await;
        }
    }

    fn rival<'a>(&self, posts: &'a [Post]) -> Option<&'a Post> {
        posts.iter().find(|post| post.live && post.id != self.id)
    }

    async fn contest(&self) -> Result<()> {
        let queue = &self.board.queue;
        let began = Instant::now();
        if !queue.counter_lag.is_zero() {
            // On AWS, a rival's tag takes a moment to show.
            sleep(READ_EVERY).await;
        }
        loop {
            let posts = self.board.read().await?.posts;
            let waited = began.elapsed() > CONTEST;
            match self.rival(&posts) {
                Some(rival) if rival.id < self.id || waited => {
                    return Err(rival.holder.refusal(queue.name()));
                }
                // A reading without our own post is stale, and could lack a rival's too.
                None if waited || posts.iter().any(|post| post.id == self.id) => return Ok(()),
                _ => sleep(READ_EVERY / 3).await,
            }
        }
    }

    async fn keep(self: Arc<Self>, releasing: CancellationToken) {
        let mut posted = (Instant::now(), true);
        // A renewal is never cut off, or it could land after the release.
        while (releasing.run_until_cancelled(sleep(READ_EVERY)).await).is_some() {
            if matches!(self.state(), LeaseState::Lost(_)) {
                return;
            }
            let first_progress = posted.1 && !lock(&self.status).progress.is_empty();
            if first_progress || posted.0.elapsed() >= POST_EVERY {
                posted = (Instant::now(), posted.1 && !first_progress);
                // Failures that last show as a lapse.
                let _ = self.post().await;
            }
            if let Ok(reading) = self.board.read().await
                && (reading.blind.is_none() || self.place == Place::Local)
            {
                self.heed(&reading.posts);
            }
        }
    }

    fn heed(&self, posts: &[Post]) {
        let ours = posts.iter().find(|post| post.id == self.id);
        let mut status = lock(&self.status);
        status.read_ms = self.board.queue.clock.now_ms();
        if let Some(rival) = self.rival(posts).filter(|rival| rival.id < self.id) {
            let holder = rival.holder.describe();
            status.state = LeaseState::Lost(format!("{holder} took the queue first"));
        } else if let Some(by) = ours.and_then(|post| post.stopped_by.clone()) {
            status.state = LeaseState::StopRequested { by };
        }
    }

    fn state(&self) -> LeaseState {
        let mut status = lock(&self.status);
        if self.board.queue.clock.now_ms() > status.posted_ms.min(status.read_ms) + LIFETIME_MS {
            status.state = LeaseState::Lost("its tag could not be renewed in time".to_owned());
        }
        status.state.clone()
    }
}

#[async_trait]
impl Lease for SqsLease {
    fn state(&self) -> LeaseState {
        self.posting.state()
    }

    fn report(&self, progress: String) {
        lock(&self.posting.status).progress = progress;
    }

    async fn publisher(&self) -> Result<Box<dyn Publisher>> {
        let home = self.posting.board.queue.clone();
        Ok(Box::new(SqsPublisher::new(self.session.clone(), home)))
    }

    async fn create_sibling(&self, name: &str) -> Result<()> {
        let home = &self.posting.board.queue;
        let name = &Address::parse(name)?.name;
        if name.ends_with(".fifo") != home.is_fifo() {
            return Err(Error::usage(format!(
                "{name} and {} must both end in .fifo, or neither",
                home.name()
            ))
            .hint("choose another name for the queue"));
        }
        let ours = home.attributes(Patience::BRIEF).await?;
        let inherited = [
            Name::FifoQueue,
            Name::KmsMasterKeyId,
            Name::MaximumMessageSize,
        ];
        let mut attributes: HashMap<_, _> = inherited
            .into_iter()
            .filter(|name| *name != Name::FifoQueue || home.is_fifo())
            .filter_map(|name| ours.text(&name).map(|value| (name, value.to_owned())))
            .collect();
        let longest = Duration::from_secs(14 * 24 * 3600).as_secs();
        attributes.insert(Name::MessageRetentionPeriod, longest.to_string());
        let request = home.client.create_queue().queue_name(name);
        let created = call("CreateQueue", name, Patience::BRIEF, || {
            let attributes = Some(attributes.clone());
            request.clone().set_attributes(attributes).send()
        });
        let created = created.await;
        // It may have been there already; and SQS creates queues only in the caller's account.
        match self.session.destination(home, name).await {
            Ok(_) => Ok(()),
            Err(missing) => Err(created.err().map_or(missing, Error::from)),
        }
    }

    async fn release(&self) {
        let Some((releasing, keeper)) = lock(&self.keeper).take() else {
            return;
        };
        drop(releasing);
        let _ = keeper.await;
        self.posting.withdraw().await;
        lock(&self.session.tenures).remove(&self.posting.board.queue.url);
    }
}
