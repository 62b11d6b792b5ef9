//! The embedded broker: queue `q` is `DIR/q.jsonl`, a message a line. `docs/file.md` describes the
//! lock files by which other programs can take part.

mod lease;
mod lines;
mod publish;
pub mod queue;
mod removed;
mod scan;
pub mod shortfall;
mod survey;
mod target;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;

use self::queue::QueueFile;
use crate::broker::survey::{Scope, Survey};
use crate::broker::{
    Broker, Claim, Connection, Holder, Lease, QueueInfo, Route, Scan, ScanOptions, Target,
};
use crate::error::{Doing, Error, Result};
use crate::journal::seal::Opener;
use crate::message::BrokerKind;

pub async fn connect(connection: &Connection) -> Result<Arc<dyn Broker>> {
    let path = connection.url.strip_prefix("file:").unwrap_or_default();
    let dir = PathBuf::from(path.strip_prefix("//").unwrap_or(path));
    if !dir.is_dir() {
        return Err(Error::missing(format!("{} is not a folder", dir.display()))
            .hint("use file:DIR, where queue q is the file DIR/q.jsonl"));
    }
    let opener = Arc::new(Opener::new(&dir, connection.identity_files.clone()));
    Ok(Arc::new(Folder { dir, opener }))
}

struct Folder {
    dir: PathBuf,
    opener: Arc<Opener>,
}

#[async_trait]
impl Broker for Folder {
    fn kind(&self) -> BrokerKind {
        BrokerKind::File
    }

    async fn queue(&self, queue: &str) -> Result<QueueInfo> {
        let file = QueueFile::existing(&self.dir, queue)?;
        blocking(move || {
            let snapshot = file.snapshot()?;
            Ok(QueueInfo {
                name: file.name,
                depth: Some(snapshot.depth()?),
                sources: lines::sources(&snapshot)?,
                ..QueueInfo::default()
            })
        })
        .await
    }

    async fn survey(&self, scope: Scope<'_>) -> Result<Survey> {
        survey::survey(self, scope).await
    }

    async fn scan(&self, queue: &str, options: ScanOptions) -> Result<Arc<dyn Scan>> {
        let file = QueueFile::existing(&self.dir, queue)?;
        let opener = Arc::clone(&self.opener);
        Ok(Arc::new(
            blocking(move || scan::FileScan::open(file, opener, options.leased)).await?,
        ))
    }

    async fn target(&self, _queue: &str, route: &Route) -> Result<Arc<dyn Target>> {
        Ok(Arc::new(
            target::FileTarget::examine(&self.dir, &route.target).await?,
        ))
    }

    async fn lease(&self, queue: &str, claim: &Claim) -> Result<Arc<dyn Lease>> {
        lease::take(QueueFile::existing(&self.dir, queue)?, claim).await
    }

    async fn holder(&self, queue: &str) -> Result<Option<Holder>> {
        Ok(lease::holder(&QueueFile::existing(&self.dir, queue)?))
    }

    async fn request_stop(&self, queue: &str, by: &str) -> Result<Option<Holder>> {
        lease::request_stop(&QueueFile::existing(&self.dir, queue)?, by)
    }

    async fn close(&self) {}
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .doing(|| "working on a queue's file")?
}
