//! Writing a journal: events gather in memory, and `sync` makes them durable together.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use super::{Event, History, journal_path};
use crate::error::{Doing, Error, Result};
use crate::journal::{Operation, cut_torn_line, open_private, unwritable};

#[async_trait]
pub trait Sink: Send + Sync {
    /// Returns once the bytes are durable.
    async fn append(&self, bytes: Vec<u8>) -> Result<()>;
}

pub struct Log {
    sink: Box<dyn Sink>,
    state: Mutex<(History, Vec<u8>)>,
    /// A failed write may have left half a line, after which nothing more can be added.
    failure: tokio::sync::Mutex<Option<Error>>,
}

impl Log {
    pub fn new(sink: Box<dyn Sink>, history: History) -> Self {
        Self {
            sink,
            state: Mutex::new((history, Vec::new())),
            failure: None.into(),
        }
    }

    /// Continues the journal of an operation whose lock the caller holds.
    pub fn open(operation: &Operation, history: History) -> Result<Self> {
        let path = journal_path(operation);
        let file = open_private(&path)?;
        cut_torn_line(&file).map_err(|cause| unwritable(&path, &cause))?;
        Ok(Self::new(
            Box::new(FileSink(Arc::new((file, path)))),
            history,
        ))
    }

    pub fn note(&self, event: &Event) {
        let (history, unwritten) = &mut *self.state.lock();
        history.apply(event);
        serde_json::to_writer(&mut *unwritten, event).expect("an event has only text keys");
        unwritten.push(b'\n');
    }

    pub async fn sync(&self) -> Result<()> {
        let mut failure = self.failure.lock().await;
        let bytes = std::mem::take(&mut self.state.lock().1);
        if failure.is_none() && !bytes.is_empty() {
            *failure = self.sink.append(bytes).await.err();
        }
        failure.clone().map_or(Ok(()), Err)
    }

    pub fn read<T>(&self, look: impl FnOnce(&History) -> T) -> T {
        look(&self.state.lock().0)
    }

    pub fn take_history(&self) -> History {
        std::mem::take(&mut self.state.lock().0)
    }
}

struct FileSink(Arc<(File, PathBuf)>);

#[async_trait]
impl Sink for FileSink {
    async fn append(&self, bytes: Vec<u8>) -> Result<()> {
        let shared = Arc::clone(&self.0);
        let write = move || {
            let (file, path) = &*shared;
            let written = { file }.write_all(&bytes).and_then(|()| file.sync_data());
            written.map_err(|cause| unwritable(path, &cause))
        };
        tokio::task::spawn_blocking(write)
            .await
            .doing(|| "writing the journal")?
    }
}
