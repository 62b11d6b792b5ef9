//! A queue's file as a destination.

use std::fs::File;
use std::path::Path;

use async_trait::async_trait;

use super::blocking;
use super::queue::QueueFile;
use crate::broker::{
    Concern, Consent, Finding, Load, Outgoing, Purpose, Target, TargetInfo, Verdict,
};
use crate::error::{Kind, Result};

/// Properties that say where a dead letter stood, and would mislead about its copy.
const OF_THE_DEAD_LETTER: [&[u8]; 4] = [
    b"partition",
    b"offset",
    b"DeadLetterQueueSourceArn",
    b"ApproximateReceiveCount",
];

pub struct FileTarget {
    queue: Option<QueueFile>,
    info: TargetInfo,
}

impl FileTarget {
    pub async fn examine(dir: &Path, name: &str) -> Result<Self> {
        let usable = QueueFile::existing(dir, name).and_then(|queue| {
            queue
                .is_writable()
                .map_err(|cause| queue.failure("write to", &cause))?;
            Ok(queue)
        });
        let mut target = Self {
            queue: usable.as_ref().ok().cloned(),
            info: TargetInfo::default(),
        };
        match usable {
            Ok(_) => target.info.load = target.load().await?,
            Err(error) if error.kind == Kind::Missing => {
                let text = format!("{error}; create it, or name another target with --to");
                target
                    .info
                    .findings
                    .push(Finding::new(Concern::Missing, text));
            }
            Err(error) => target
                .info
                .findings
                .push(Finding::new(Concern::Denied, error.message)),
        }
        Ok(target)
    }
}

#[async_trait]
impl Target for FileTarget {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    async fn load(&self) -> Result<Load> {
        let Some(queue) = self.queue.clone() else {
            return Ok(Load::default());
        };
        blocking(move || {
            // A consumer need not announce itself, so without its file nothing is known.
            let presence = File::open(queue.beside("consumer")).ok();
            let consumers = presence.map(|file| u64::from(file.try_lock().is_err()));
            Ok(Load {
                waiting: Some(queue.snapshot()?.depth()?),
                consumers,
                ..Load::default()
            })
        })
        .await
    }

    async fn prepare(&self, outgoing: &mut Outgoing, _consent: Consent) -> Result<Verdict> {
        if outgoing.purpose == Purpose::Replay {
            let message = &outgoing.message;
            if message.key.is_none()
                && message.body.is_none()
                && outgoing.envelope.source_offset.is_some()
            {
                return Ok(Verdict::Leave(
                    "it only points to a record in Kafka; replay it there".to_owned(),
                ));
            }
            outgoing
                .message
                .properties
                .remove_where(|name| OF_THE_DEAD_LETTER.contains(&name));
        }
        outgoing.mark.write(&mut outgoing.message);
        Ok(Verdict::Send)
    }
}
