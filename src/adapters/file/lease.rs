//! The lease is a file lock, so it ends with its process. Who holds it, and a request to stop,
//! are small files beside it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::publish::FilePublisher;
use super::queue::QueueFile;
use crate::broker::{Claim, Holder, Lease, LeaseState, Publisher};
use crate::error::Result;

const BEAT: Duration = Duration::from_millis(200);
/// Someone who only asks who holds the lease takes the lock for a moment.
const TRIES: usize = 5;

struct FileLease {
    queue: QueueFile,
    claim: Claim,
    lock: Mutex<Option<File>>,
    state: Mutex<LeaseState>,
    unpublished: Mutex<Option<String>>,
}

pub async fn take(queue: QueueFile, claim: &Claim) -> Result<Arc<dyn Lease>> {
    let failure = |cause: io::Error| queue.failure("change", &cause);
    queue.is_writable().map_err(failure)?;
    let lock = queue.open_beside("lease").map_err(failure)?;
    for tries in 1.. {
        match lock.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(cause)) => return Err(failure(cause)),
            Err(TryLockError::WouldBlock) if tries == TRIES => {
                return Err(holder(&queue).unwrap_or_default().refusal(&queue.name));
            }
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
    let _ = fs::remove_file(queue.beside("stop"));
    let lease = Arc::new(FileLease {
        queue: queue.clone(),
        claim: claim.clone(),
        lock: Mutex::new(Some(lock)),
        state: Mutex::new(LeaseState::Held),
        unpublished: Mutex::default(),
    });
    lease.publish(None).map_err(failure)?;
    tokio::spawn(tend(Arc::downgrade(&lease)));
    Ok(lease)
}

pub fn holder(queue: &QueueFile) -> Option<Holder> {
    let lock = File::open(queue.beside("lease")).ok()?;
    lock.try_lock_shared().err()?;
    Some(
        serde_json::from_slice(&fs::read(queue.beside("holder")).unwrap_or_default())
            .unwrap_or_default(),
    )
}

pub fn request_stop(queue: &QueueFile, by: &str) -> Result<Option<Holder>> {
    let holder = holder(queue);
    if holder.is_some() {
        replace(queue, "stop", by.as_bytes())
            .map_err(|cause| queue.failure("stop the run on", &cause))?;
    }
    Ok(holder)
}

fn replace(queue: &QueueFile, role: &str, bytes: &[u8]) -> io::Result<()> {
    let scratch = queue.beside(&format!("{role}.new"));
    fs::write(&scratch, bytes)?;
    fs::rename(scratch, queue.beside(role))
}

async fn tend(lease: Weak<FileLease>) {
    loop {
        tokio::time::sleep(BEAT).await;
        let Some(lease) = lease.upgrade() else {
            return;
        };
        let lock = lease.lock.lock();
        if lock.is_none() {
            return;
        }
        if let Ok(by) = fs::read_to_string(lease.queue.beside("stop")) {
            *lease.state.lock() = LeaseState::StopRequested { by };
        }
        if let Some(progress) = lease.unpublished.lock().take() {
            // Progress is a courtesy; the lock alone holds the lease.
            let _ = lease.publish(Some(progress));
        }
    }
}

impl FileLease {
    fn publish(&self, progress: Option<String>) -> io::Result<()> {
        let holder = Holder {
            claim: Some(self.claim.clone()),
            progress,
        };
        replace(&self.queue, "holder", &serde_json::to_vec(&holder)?)
    }
}

#[async_trait]
impl Lease for FileLease {
    fn state(&self) -> LeaseState {
        self.state.lock().clone()
    }

    fn report(&self, progress: String) {
        *self.unpublished.lock() = Some(progress);
    }

    async fn publisher(&self) -> Result<Box<dyn Publisher>> {
        Ok(Box::new(FilePublisher {
            dir: self.queue.dir.clone(),
        }))
    }

    async fn create_sibling(&self, name: &str) -> Result<()> {
        let sibling = QueueFile::named(&self.queue.dir, name)?;
        let create = || {
            let file = File::options()
                .append(true)
                .create(true)
                .open(sibling.path())?;
            file.set_permissions(self.queue.path().metadata()?.permissions())?;
            File::open(&sibling.dir)?.sync_all()
        };
        create().map_err(|cause| sibling.failure("create", &cause))
    }

    async fn release(&self) {
        let mut lock = self.lock.lock();
        for role in ["holder", "stop"] {
            let _ = fs::remove_file(self.queue.beside(role));
        }
        lock.take();
    }
}
