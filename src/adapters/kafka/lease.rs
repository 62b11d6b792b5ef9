//! The lease. The ledger has one order for everyone, so each run appends a claim, reads up to it,
//! and withdraws if a live one came first.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use async_trait::async_trait;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::admin::limit;
use super::ffi::{Edge, Topic};
use super::ledger::claims::{LIFETIME, Post};
use super::publish::KafkaPublisher;
use super::{Session, blocking, lock};
use crate::broker::{Claim, Lease, LeaseState, Publisher};
use crate::error::{Kind, Result};

const READ_EVERY: Duration = Duration::from_millis(300);
const RENEW_EVERY: Duration = Duration::from_secs(5);
const REPORT_EVERY: Duration = Duration::from_secs(1);
/// A run gives up this long before others may take its claim for lapsed.
const MARGIN: Duration = Duration::from_secs(5);
const RELEASE_LIMIT: Duration = Duration::from_secs(5);
/// Room in a sibling topic for the mark that a parked record gains.
const MARK_BYTES: u64 = 16_384;

pub struct KafkaLease {
    tenure: Arc<Tenure>,
    keeper: Mutex<Option<(DropGuard, JoinHandle<()>)>>,
}

struct Tenure {
    session: Arc<Session>,
    topic: Topic,
    token: String,
    claim: Claim,
    status: Mutex<Status>,
}

struct Status {
    state: LeaseState,
    progress: Option<String>,
    /// When the claim was last written, with what progress, and the ledger's time then.
    posted: Moment,
    posted_progress: Option<String>,
    posted_ms: i64,
    /// When a stop would last have been noticed.
    read: Moment,
}

/// The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back.
#[derive(Clone, Copy)]
struct Moment(Instant, SystemTime);

impl Moment {
    fn now() -> Self {
        Self(Instant::now(), SystemTime::now())
    }

    fn elapsed(self) -> Duration {
        self.0.elapsed().max(self.1.elapsed().unwrap_or_default())
    }
}

impl KafkaLease {
    pub async fn take(session: Arc<Session>, queue: &str, claim: &Claim) -> Result<Self> {
        let (queue, claim) = (queue.to_owned(), claim.clone());
        let tenure = Arc::new(blocking(move || Tenure::win(session, &queue, claim)).await?);
        let releasing = CancellationToken::new();
        let keeper = tokio::spawn(tenure.clone().keep(releasing.clone()));
        Ok(Self {
            tenure,
            keeper: Mutex::new(Some((releasing.drop_guard(), keeper))),
        })
    }
}

impl Tenure {
    fn win(session: Arc<Session>, queue: &str, claim: Claim) -> Result<Self> {
        let topic = session.dead_letter_topic(queue)?;
        // Read first, so that nothing is written to what turns out not to be a ledger.
        session.ledger.catch_up()?;
        session.ledger.prepare()?;
        let tenure = Self {
            session,
            topic,
            token: format!("{:016x}", fastrand::u64(..)),
            claim,
            status: Mutex::new(Status {
                state: LeaseState::Held,
                progress: None,
                posted: Moment::now(),
                posted_progress: None,
                posted_ms: 0,
                read: Moment::now(),
            }),
        };
        tenure.post(false)?;
        tenure.contest().inspect_err(|_| tenure.withdraw())?;
        Ok(tenure)
    }

    fn contest(&self) -> Result<()> {
        let (ledger, name) = (&self.session.ledger, &self.topic.name);
        let (ours, live, lapsed) = self.read()?;
        // Compaction can make a holder's claim look newer than it is.
        if let Some(first) = live.iter().find(|post| post.held || post.order < ours) {
            return Err(first.holder.refusal(name));
        }
        self.post(true)?;
        let lapsed: Vec<_> = lapsed.iter().map(|post| post.token.as_str()).collect();
        ledger.take_down(name, &lapsed)?;
        let starts = self.session.admin.offsets(&self.topic, Edge::Start)?;
        ledger.trim(&self.topic, &starts)
    }

    fn post(&self, held: bool) -> Result<()> {
        let (began, progress) = (Moment::now(), lock(&self.status).progress.clone());
        let (name, ledger) = (&self.topic.name, &self.session.ledger);
        let now_ms = ledger.post(name, &self.token, &self.claim, held, progress.clone())?;
        // A renewal that comes after the lapse does not undo it.
        self.state();
        let mut status = lock(&self.status);
        (status.posted, status.posted_progress, status.posted_ms) = (began, progress, now_ms);
        Ok(())
    }

    /// Our claim's order, then the others' live claims and their lapsed ones.
    fn read(&self) -> Result<(i64, Vec<Post>, Vec<Post>)> {
        let began = Moment::now();
        self.session.ledger.catch_up()?;
        let posts = self.session.ledger.posts(&self.topic.name)?.into_iter();
        let (ours, others): (Vec<_>, Vec<_>) = posts.partition(|post| post.token == self.token);
        let mut status = lock(&self.status);
        status.read = began;
        let (live, lapsed) = (others.into_iter()).partition(|post| post.is_live(status.posted_ms));
        Ok((
            ours.first().map_or(i64::MAX, |post| post.order),
            live,
            lapsed,
        ))
    }

    fn withdraw(&self) {
        // A claim that stays lapses by itself.
        let _ = (self.session.ledger).take_down(&self.topic.name, &[&self.token]);
    }

    async fn keep(self: Arc<Self>, releasing: CancellationToken) {
        // A renewal is never cut off, or it could land after the release.
        while (releasing.run_until_cancelled(sleep(READ_EVERY)).await).is_some()
            && !matches!(self.state(), LeaseState::Lost(_))
        {
            let tenure = self.clone();
            // Failures that last show as a lapse.
            if let Err(error) = blocking(move || tenure.tend()).await {
                tracing::debug!("the lease was not renewed: {error}");
            }
        }
    }

    fn tend(&self) -> Result<()> {
        let (ours, live, _) = self.read()?;
        let stop = (self.session.ledger).stopped_by(&self.topic.name, &self.token)?;
        let mut status = lock(&self.status);
        let displaced = |post: &&Post| post.held && (post.order > ours || ours == i64::MAX);
        if let Some(rival) = live.iter().find(displaced) {
            status.state = LeaseState::Lost(format!("{} took it over", rival.holder.describe()));
            return Ok(());
        }
        if let (Some(by), LeaseState::Held) = (stop, &status.state) {
            status.state = LeaseState::StopRequested { by };
        }
        let due = match &status.posted_progress {
            posted if *posted == status.progress => RENEW_EVERY,
            Some(_) => REPORT_EVERY,
            None => Duration::ZERO,
        };
        let is_due = status.posted.elapsed() >= due;
        drop(status);
        if is_due { self.post(true) } else { Ok(()) }
    }

    fn state(&self) -> LeaseState {
        let mut status = lock(&self.status);
        if status.posted.elapsed().max(status.read.elapsed()) > LIFETIME - MARGIN {
            let why = "its claim in the ledger could not be renewed in time";
            status.state = LeaseState::Lost(why.to_owned());
        }
        status.state.clone()
    }

    fn create_sibling(&self, name: &str) -> Result<()> {
        let admin = &self.session.admin;
        match admin.topic(name, "Create") {
            Err(error) if error.kind == Kind::Missing => {}
            found => return found.map(drop),
        }
        let config = admin.config(&self.topic.name).unwrap_or_default();
        let largest = limit(&config, "max.message.bytes");
        let largest = largest.map(|bytes| (bytes + MARK_BYTES).min(i32::MAX as u64).to_string());
        let required = [
            ("cleanup.policy", "delete"),
            ("retention.ms", "-1"),
            ("retention.bytes", "-1"),
        ];
        let mut preferred = vec![("message.timestamp.type", "CreateTime")];
        preferred.extend(largest.as_deref().map(|bytes| ("max.message.bytes", bytes)));
        (admin.create(name, self.topic.partitions, &required, &preferred)).map(drop)
    }
}

#[async_trait]
impl Lease for KafkaLease {
    fn state(&self) -> LeaseState {
        self.tenure.state()
    }

    fn report(&self, progress: String) {
        lock(&self.tenure.status).progress = Some(progress);
    }

    async fn publisher(&self) -> Result<Box<dyn Publisher>> {
        Ok(Box::new(KafkaPublisher(self.tenure.session.clone())))
    }

    async fn create_sibling(&self, name: &str) -> Result<()> {
        let (tenure, name) = (self.tenure.clone(), name.to_owned());
        blocking(move || tenure.create_sibling(&name)).await
    }

    async fn release(&self) {
        let Some((releasing, keeper)) = lock(&self.keeper).take() else {
            return;
        };
        drop(releasing);
        let tenure = self.tenure.clone();
        let withdrawal = async {
            let _ = keeper.await;
            blocking(move || {
                tenure.withdraw();
                Ok(())
            })
            .await
        };
        let _ = timeout(RELEASE_LIMIT, withdrawal).await;
    }
}
