//! The real scan of a restore, over a run's files on the fake disk.

use async_trait::async_trait;
use dlq::broker::{Arrivals, Letter, Read, Receipt, Removable, Removal, Scan};
use dlq::error::Result;
use dlq::journal::run::{History, Log};
use dlq::replay::restore::{ArchiveScan, Batches};

use crate::disk::Disk;
use crate::world::World;

pub struct Archive {
    scan: ArchiveScan,
    world: World,
    process: usize,
}

impl Archive {
    pub fn open(world: &World, process: usize, run: &str) -> Result<Self> {
        let state = &mut *world.lock();
        let files = state.files.get_mut(run).unwrap();
        files.cut_torn_line();
        let batches = files.archive.clone();
        let scan = ArchiveScan::over(
            files.history(),
            Box::new(files.entries().into_iter().map(Ok)),
            Box::new(move || Ok(Box::new(batches.clone().into_iter().map(Ok)) as Batches)),
            Log::new(Box::new(Disk::new(world, process, run)), History::default()),
        )?;
        Ok(Self {
            scan,
            world: world.clone(),
            process,
        })
    }
}

#[async_trait]
impl Scan for Archive {
    fn depth(&self) -> Option<u64> {
        self.scan.depth()
    }

    async fn read(&self) -> Result<Read> {
        self.world.step(self.process).await;
        // It reads on another thread. Nothing else may run meanwhile, or a seed would not repeat.
        futures::executor::block_on(tokio::task::unconstrained(self.scan.read()))
    }

    async fn keep(&self, letters: Vec<Letter>) -> Result<()> {
        self.scan.keep(letters).await
    }

    async fn remove(
        &self,
        letters: &[Removable],
        why: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        self.scan.remove(letters, why).await
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        self.scan.arrivals().await
    }

    async fn close(&self) -> Result<()> {
        self.scan.close().await
    }
}
