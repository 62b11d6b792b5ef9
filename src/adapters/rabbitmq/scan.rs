//! The [`Scan`] over a [`Pass`]. Taking messages runs in tasks of its own, so that it overlaps
//! the caller's work and is never abandoned half done.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{sleep, timeout};

use super::admission::admit;
use super::hold::Holds;
use super::pass::{Pass, Progress, Receipts};
use super::publish::check_publishing;
use super::reader::Reader;
use super::rotate::Rotation;
use super::session::{failure, locked, short_name};
use super::target::Roads;
use crate::broker::{
    Arrivals, DeliveryLimit, Letter, Read, Receipt, Removable, Removal, Scan, ScanOptions,
};
use crate::error::{Doing, Error, Result};

/// The broker's default acknowledgement timeout.
const ACK_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const REMOVAL_TRIES: usize = 3;
const TAKEN_BACK: &str = "RabbitMQ took it back";
const TICK: Duration = Duration::from_millis(250);
const ARRIVALS_LIMIT: Duration = Duration::from_millis(700);

type Shared = Arc<tokio::sync::Mutex<Guarded>>;

struct Guarded {
    pass: Pass,
    /// The first failure, which ends the pass even if it was met in the background.
    failure: Option<Error>,
    closed: bool,
}

impl Guarded {
    fn pass(&mut self) -> Result<&mut Pass> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None if self.closed => Err(Error::failed("the scan is closed")),
            None => Ok(&mut self.pass),
        }
    }

    fn note<T>(&mut self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    async fn refresh(&mut self) -> Result<()> {
        let outcome = self.pass()?.refresh_if_due().await;
        self.note(outcome)
    }

    async fn fill(&mut self) -> Result<Option<Read>> {
        self.refresh().await?;
        let outcome = self.pass.fill().await;
        self.note(outcome)
    }
}

pub struct RabbitScan {
    shared: Shared,
    holds: Arc<Holds>,
    receipts: Arc<Mutex<Receipts>>,
    depth: u64,
    rotating: bool,
    began: AtomicI64,
    unseen: AtomicU64,
}

impl RabbitScan {
    pub async fn open(
        roads: &Arc<Roads>,
        queue: &str,
        told: Option<DeliveryLimit>,
        options: ScanOptions,
    ) -> Result<Self> {
        let session = &roads.session;
        let admission = admit(session, queue, told, &options).await?;
        let holds = Arc::new(Holds::new(
            session.clone(),
            short_name(queue)?,
            admission.kind,
        ));
        let mut reader = Reader::new(session.clone(), queue, holds.clone(), admission.kind);
        reader.delivery_limit = admission.delivery_limit;
        let boundary = options.boundary.as_ref().and_then(|at| at.parse().ok());
        let mut progress = Progress::default();
        progress.doubt = admission.depth.doubt;
        let mut pass = Pass {
            reader,
            roads: roads.clone(),
            receipts: Arc::default(),
            turn: admission.turn,
            rotation: None,
            depth: admission.depth.ready,
            began: boundary.unwrap_or_else(Timestamp::now),
            hold_time: admission
                .ack_timeout
                .unwrap_or(ACK_TIMEOUT)
                .min(ACK_TIMEOUT)
                * 2
                / 3,
            progress,
            options,
        };
        // The first block comes now, so that a renewal is over before the depth is given out.
        if let Err(error) = start(&mut pass).await {
            let _ = finish(&mut pass, true).await;
            return Err(error);
        }
        let leased = pass.options.leased;
        let scan = Self {
            holds,
            receipts: pass.receipts.clone(),
            depth: pass.depth,
            rotating: pass.options.rotate,
            began: pass.began.as_second().into(),
            unseen: 0.into(),
            shared: Arc::new(tokio::sync::Mutex::new(Guarded {
                pass,
                failure: None,
                closed: false,
            })),
        };
        if leased {
            tokio::spawn(keep_holding(Arc::downgrade(&scan.shared)));
        }
        Ok(scan)
    }

    /// Runs work on the pass to its end, even if the caller stops waiting.
    async fn on_pass<T, F>(&self, work: impl FnOnce(OwnedMutexGuard<Guarded>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let guard = self.shared.clone().lock_owned().await;
        tokio::spawn(work(guard))
            .await
            .doing(|| "the scan failed")?
    }

    /// Acknowledges what is held now, and returns the rest, with why.
    async fn ack(&self, receipts: Vec<Receipt>) -> Vec<(Receipt, String)> {
        let _steady = self.holds.reshuffling.read().await;
        let (mut places, mut left) = (BTreeMap::new(), Vec::new());
        {
            let known = locked(&self.receipts);
            for receipt in receipts {
                match known.place(receipt) {
                    Some(place) => drop(places.insert(place, receipt)),
                    None => left.push((receipt, TAKEN_BACK.to_owned())),
                }
            }
        }
        for (place, cause) in self.holds.ack(places.keys().copied().collect()).await {
            let why = failure("its removal was not confirmed", &cause).message;
            left.extend(places.remove(&place).map(|receipt| (receipt, why)));
        }
        let mut known = locked(&self.receipts);
        places
            .into_values()
            .for_each(|receipt| known.forget(receipt));
        left
    }
}

async fn start(pass: &mut Pass) -> Result<()> {
    pass.reader.looking = !pass.options.leased && !pass.options.rotate;
    if pass.options.rotate {
        check_publishing(&pass.roads.session).await?;
    }
    pass.fill().await?;
    if pass.options.rotate && pass.needs_rotation() {
        let (options, queue) = (&pass.options, &pass.reader.queue);
        let why = "it is too deep to hold, so --rotate archives each message that stays and \
                   moves it to the tail";
        let begun = Rotation::begin(
            &pass.roads,
            queue,
            &options.safekeeping,
            options.leased,
            why,
        );
        pass.rotation = Some(begun.await?);
    }
    Ok(())
}

async fn finish(pass: &mut Pass, failed: bool) -> Result<()> {
    // After a failure, taking more would only spend deliveries.
    let mut outcome = match failed {
        true => Ok(()),
        false => pass.put_back().await,
    };
    outcome = outcome.and(pass.reader.give_back().await);
    if let Some(rotation) = pass.rotation.take() {
        rotation.end().await;
    }
    if let Some(turn) = pass.turn.take() {
        turn.release().await;
    }
    outcome
}

/// Outlasts the acknowledgement timeout even while the caller does nothing, as at a prompt.
async fn keep_holding(shared: Weak<tokio::sync::Mutex<Guarded>>) -> Option<()> {
    loop {
        sleep(TICK).await;
        shared.upgrade()?.lock().await.refresh().await.ok()?;
    }
}

#[async_trait]
impl Scan for RabbitScan {
    fn depth(&self) -> Option<u64> {
        Some(self.depth)
    }

    /// A queue has no offsets, so the pass ends at the time it began.
    fn boundary(&self) -> Option<String> {
        let began = Timestamp::from_second(self.began.load(Relaxed)).ok()?;
        Some(began.to_string())
    }

    async fn read(&self) -> Result<Read> {
        let (read, began) = self
            .on_pass(|mut guard| async move {
                let stop = guard.fill().await?;
                let letters = guard.pass.progress.backlog.pop_front();
                let read = stop.unwrap_or(Read::Letters(letters.unwrap_or_default()));
                let began = guard.pass.began;
                if matches!(read, Read::Letters(_)) && guard.pass.reads_ahead() {
                    // A failure is kept for the next call.
                    tokio::spawn(async move { guard.fill().await.is_ok() });
                }
                Ok((read, began))
            })
            .await?;
        self.began.store(began.as_second(), Relaxed);
        Ok(read)
    }

    async fn keep(&self, letters: Vec<Letter>) -> Result<()> {
        if !self.rotating {
            return Ok(());
        }
        self.on_pass(|mut guard| async move {
            guard.refresh().await?;
            let outcome = guard.pass.keep(letters).await;
            guard.note(outcome)
        })
        .await
    }

    async fn remove(
        &self,
        letters: &[Removable],
        _: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        let mut left = self
            .ack(letters.iter().map(Removable::receipt).collect())
            .await;
        let mut sent = HashSet::new();
        for _ in 0..REMOVAL_TRIES {
            if left.is_empty() {
                break;
            }
            sent.extend(
                left.iter()
                    .filter(|(_, why)| why != TAKEN_BACK)
                    .map(|(r, _)| *r),
            );
            // The acknowledgement timeout may have struck; then they are taken again first.
            let mut guard = self.shared.lock().await;
            if guard.refresh().await.is_err() {
                break;
            }
            let mut again = Vec::from_iter(left.into_iter().map(|(receipt, _)| receipt));
            again.retain(|&receipt| {
                // One that did not come back was removed by the acknowledgement in doubt.
                let mut known = locked(&self.receipts);
                let gone = known.place(receipt).is_none() && sent.contains(&receipt);
                if gone {
                    known.forget(receipt);
                }
                !gone
            });
            left = self.ack(again).await;
        }
        Ok(left)
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        // The count means something only while no block is on its way.
        let Ok(mut guard) = timeout(ARRIVALS_LIMIT, self.shared.clone().lock_owned()).await else {
            return Ok(Arrivals {
                unseen: self.unseen.load(Relaxed),
                ..Arrivals::default()
            });
        };
        let looked = tokio::spawn(async move {
            guard.refresh().await?;
            let outcome = guard.pass.arrivals().await;
            guard.note(outcome)
        });
        let arrivals = looked.await.doing(|| "the scan failed")??;
        self.unseen.store(arrivals.unseen, Relaxed);
        Ok(arrivals)
    }

    async fn close(&self) -> Result<()> {
        self.on_pass(|mut guard| async move {
            if std::mem::replace(&mut guard.closed, true) {
                return Ok(());
            }
            let failed = guard.failure.is_some();
            finish(&mut guard.pass, failed).await
        })
        .await
    }
}
