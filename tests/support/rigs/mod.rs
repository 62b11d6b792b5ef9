//! A source queue and its dead-letter queue, on each kind of broker.

pub mod file;
#[cfg(feature = "kafka")]
pub mod kafka;
#[cfg(feature = "rabbitmq")]
pub mod rabbitmq;
#[cfg(feature = "sqs")]
pub mod sqs;

use std::time::Instant;

use super::{Letter, PATIENCE, Sandbox, Seen, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    File,
    Rabbitmq,
    Sqs,
    Kafka,
}

/// Its queues are deleted when it is dropped.
pub trait Rig: Sync {
    fn kind(&self) -> Kind;

    fn source(&self) -> &str;

    fn dlq(&self) -> &str;

    /// The broker's `host:port`; empty for files.
    fn address(&self) -> String;

    /// Points the sandbox's commands at this broker.
    fn connect(&self, sandbox: Sandbox) -> Sandbox;

    fn exists(&self, queue: &str) -> bool;

    /// Returns once the broker has them all.
    fn publish(&self, queue: &str, letters: &[Letter]);

    /// Messages waiting to be read. On Kafka: records that the rig has not yet consumed or drained,
    /// whatever the ledger says of them.
    fn depth(&self, queue: &str) -> usize;

    /// Messages that stay hidden for a while even if their reader has died.
    fn hidden(&self, _queue: &str) -> usize {
        0
    }

    /// Takes the `depth` messages that are waiting, in the broker's order.
    fn drain(&self, queue: &str) -> Vec<Seen>;

    /// Takes the dead letters that are still to be dealt with.
    fn take_pending(&self) -> Vec<Seen> {
        self.drain(self.dlq())
    }

    /// A consumer of the source queue that takes up to `prefetch` messages at a time.
    fn worker(&self, prefetch: u16) -> Box<dyn Worker>;

    /// Publishes to the source queue and fails each message, so that the broker (on Kafka, the
    /// consumer, as Spring does) dead-letters it. Returns what the consumer saw.
    fn dead_letter(&self, letters: &[Letter]) -> Vec<Seen> {
        let wanted = self.depth(self.dlq()) + letters.len();
        self.publish(self.source(), letters);
        let (mut worker, mut seen, began) = (self.worker(500), Vec::new(), Instant::now());
        while seen.len() < letters.len() || self.depth(self.dlq()) < wanted {
            assert!(
                began.elapsed() < PATIENCE,
                "only {} were failed",
                seen.len()
            );
            worker.work(&mut |message| {
                seen.push(message.clone());
                Verdict::Fail
            });
        }
        seen
    }
}

pub trait Worker: Send {
    /// Handles and settles a few messages, or waits a moment for some.
    fn work(&mut self, handle: &mut dyn FnMut(&Seen) -> Verdict);
}

/// How long an idle worker waits in one call.
const MOMENT: std::time::Duration = std::time::Duration::from_millis(25);

/// Not UTF-8.
const APP_BYTES: &[u8] = &[0, 0xff, 0xfe, b'\n'];
