//! Sending is appending: a message is confirmed once its line is on disk.

use std::path::PathBuf;

use async_trait::async_trait;
use futures::FutureExt;
use indexmap::IndexMap;

use super::blocking;
use super::queue::QueueFile;
use crate::broker::{Confirms, Delivery, Outgoing, Publisher};
use crate::error::{Kind, Result};
use crate::message::line;

pub struct FilePublisher {
    pub dir: PathBuf,
}

#[async_trait]
impl Publisher for FilePublisher {
    async fn send(&mut self, batch: Vec<Outgoing>) -> Result<Confirms> {
        let dir = self.dir.clone();
        let deliveries = blocking(move || {
            let mut lines = IndexMap::<&str, Vec<u8>>::new();
            for outgoing in &batch {
                line::write(
                    &outgoing.message,
                    lines.entry(&outgoing.target).or_default(),
                );
            }
            let append = |(name, bytes): (_, Vec<u8>)| {
                let appended = QueueFile::named(&dir, name).and_then(|queue| {
                    queue
                        .append(&bytes)
                        .map_err(|cause| queue.failure("write to", &cause))
                });
                let delivery = match appended {
                    Ok(()) => Delivery::Confirmed { new_id: None },
                    Err(error) if error.kind == Kind::Missing => {
                        Delivery::Refused(format!("unroutable: the queue {name} does not exist"))
                    }
                    Err(error) => Delivery::Unknown(error.message),
                };
                (name, delivery)
            };
            let answers: IndexMap<_, _> = lines.into_iter().map(append).collect();
            Ok(batch
                .iter()
                .map(|outgoing| answers[outgoing.target.as_str()].clone())
                .collect())
        });
        Ok(std::future::ready(deliveries.await?).boxed())
    }
}
