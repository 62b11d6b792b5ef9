//! A pass over a queue's file. Reading holds nothing, so any number of looks can run at once.

use std::fs::File;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::queue::{QueueFile, Snapshot};
use super::removed::{Identity, Removed, compact};
use super::shortfall::Shortfall;
use super::{blocking, lines};
use crate::broker::{
    Arrivals, Coverage, Letter, Portion, Read, Receipt, Removable, Removal, Scan, Source,
};
use crate::error::{Error, Result};
use crate::journal::seal::Opener;

const SHORTFALL: &str = "the export itself was cut short; export the queue again with a higher \
    --scan-limit, or on RabbitMQ with --rotate";

pub struct FileScan(Arc<Pass>);

struct Pass {
    snapshot: Snapshot,
    opener: Arc<Opener>,
    identity: Identity,
    depth: u64,
    leased: bool,
    /// Only for a look: a change acts on the file, and sees all of that.
    shortfall: Option<Shortfall>,
    position: Mutex<u64>,
    /// Where later arrivals have been read up to.
    tail: Mutex<u64>,
}

impl FileScan {
    pub fn open(queue: QueueFile, opener: Arc<Opener>, leased: bool) -> Result<Self> {
        let snapshot = queue.snapshot()?;
        let shortfall = Shortfall::load(&queue.path())?.filter(|_| !leased);
        let identity = Identity::of(&snapshot.file, snapshot.end)
            .map_err(|cause| queue.failure("read", &cause))?;
        let (depth, tail) = (
            if leased {
                snapshot.count()?
            } else {
                snapshot.depth()?
            },
            Mutex::new(snapshot.end),
        );
        Ok(Self(Arc::new(Pass {
            snapshot,
            opener,
            identity,
            depth,
            leased,
            shortfall,
            position: Mutex::new(0),
            tail,
        })))
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Pass) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let pass = Arc::clone(&self.0);
        blocking(move || work(&pass)).await
    }
}

impl Source for Pass {
    fn claim(&self) -> Result<Portion<'_>> {
        let (snapshot, position) = (&self.snapshot, &mut *self.position.lock());
        if *position < snapshot.end {
            let block = lines::block(snapshot, *position, snapshot.end)?;
            *position = block.end;
            return Ok(Portion::Letters {
                bytes: (block.end - block.start) as usize,
                finish: Box::new(move || lines::read(snapshot, &self.opener, block)),
            });
        }
        Ok(Portion::End(match self.shortfall {
            Some(_) => Coverage::Partial(SHORTFALL.to_owned()),
            None => Coverage::Complete,
        }))
    }
}

impl Pass {
    /// The file's length now, if it is still the file that the pass began on.
    fn length(&self) -> Result<u64> {
        let queue = &self.snapshot.queue;
        let _lock = queue.lock_to_read();
        let now = File::open(queue.path()).and_then(|file| Ok((file.metadata()?.len(), file)));
        match now.map_err(|cause| queue.failure("read", &cause))? {
            (length, file) if self.identity.fits(&file) => Ok(length),
            _ => Err(Error::failed(format!(
                "another program rewrote {} during the run",
                queue.path().display()
            ))
            .hint("let the run end first, or only append, under the queue's lock file")),
        }
    }

    fn arrivals(&self) -> Result<Arrivals> {
        let (end, tail) = (self.length()?, &mut *self.tail.lock());
        let mut arrivals = Arrivals::default();
        while *tail < end && arrivals.letters.len() < 10_000 {
            let block = lines::block(&self.snapshot, *tail, end)?;
            let letters = lines::read(&self.snapshot, &self.opener, block.clone())?;
            arrivals.letters.extend(letters);
            *tail = block.end;
        }
        Ok(arrivals)
    }
}

#[async_trait]
impl Scan for FileScan {
    fn depth(&self) -> Option<u64> {
        match &self.0.shortfall {
            Some(shortfall) => Some(self.0.depth.saturating_add(shortfall.unread?)),
            None => Some(self.0.depth),
        }
    }

    async fn read(&self) -> Result<Read> {
        <dyn Source>::read(self.0.clone()).await
    }

    fn source(&self) -> Option<Arc<dyn Source>> {
        Some(self.0.clone())
    }

    async fn keep(&self, _letters: Vec<Letter>) -> Result<()> {
        Ok(())
    }

    async fn remove(
        &self,
        letters: &[Removable],
        _why: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        let mut ranges = Removed::default();
        letters
            .iter()
            .map(Removable::receipt)
            .for_each(|Receipt(start, end)| ranges.add(start, end));
        self.with(move |pass| {
            let queue = &pass.snapshot.queue;
            pass.length()?;
            ranges
                .log(queue, pass.identity)
                .map_err(|cause| queue.failure("remove from", &cause))?;
            Ok(Vec::new())
        })
        .await
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        self.with(Pass::arrivals).await
    }

    async fn close(&self) -> Result<()> {
        if !self.0.leased {
            return Ok(());
        }
        self.with(|pass| {
            compact(&pass.snapshot.queue)
                .map_err(|cause| pass.snapshot.queue.failure("rewrite", &cause))
        })
        .await
    }
}
