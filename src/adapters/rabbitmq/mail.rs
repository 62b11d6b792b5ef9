//! Where channels and the [`Wire`](super::wire::Wire) hand each other messages, past lapin.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::StreamExt;
use lapin::options::{BasicCancelOptions, BasicConsumeOptions, BasicQosOptions};
use lapin::types::{FieldTable, ShortString};
use lapin::{Channel, Consumer};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::session::{locked, patiently};

/// A message that the broker delivered, or returned as unroutable.
pub struct Content {
    pub tag: u64,
    pub redelivered: bool,
    /// For [`decode`](super::convert::decode).
    pub data: Vec<u8>,
}

pub enum Event {
    Content(Content),
    Confirm {
        tag: u64,
        multiple: bool,
        acked: bool,
    },
    Closed(lapin::Error),
}

/// A channel's events, in order. It ends with the channel or the connection.
pub type Inbox = UnboundedReceiver<Vec<Event>>;

struct Slot {
    inbox: UnboundedSender<Vec<Event>>,
    outbox: VecDeque<Bytes>,
}

/// One connection's, by channel.
#[derive(Clone, Default)]
pub struct Mailroom(Arc<Mutex<foldhash::HashMap<u16, Slot>>>);

impl Mailroom {
    /// Takes the place of the channel's earlier inbox.
    pub fn open(&self, channel: &Channel) -> Inbox {
        let (inbox, receiver) = unbounded_channel();
        let outbox = VecDeque::new();
        locked(&self.0).insert(channel.id(), Slot { inbox, outbox });
        receiver
    }

    /// These go out in place of lapin's next publish on the channel.
    pub fn post(&self, channel: &Channel, frames: Bytes) {
        if let Some(slot) = locked(&self.0).get_mut(&channel.id()) {
            slot.outbox.push_back(frames);
        }
    }

    pub fn collect(&self, channel: u16) -> Option<Bytes> {
        locked(&self.0).get_mut(&channel)?.outbox.pop_front()
    }

    pub fn deliver(&self, channel: u16, events: Vec<Event>) {
        if let Some(slot) = locked(&self.0).get(&channel) {
            // Nobody listens to a consumer that was only a probe.
            let _ = slot.inbox.send(events);
        }
    }

    pub fn close(&self, channel: u16) {
        locked(&self.0).remove(&channel);
    }

    pub fn close_all(&self) {
        locked(&self.0).clear();
    }
}

/// A consumer, the only one of its channel that can still get messages.
pub struct Subscription {
    pub channel: Channel,
    /// It gets no message, but learns of its own end.
    consumer: Consumer,
    inbox: Inbox,
}

impl Subscription {
    /// Takes at most `prefetch` messages; with `None`, any number, and needs no acknowledgement.
    pub async fn start(
        mail: &Mailroom,
        channel: Channel,
        (queue, tag): (ShortString, &str),
        prefetch: Option<u16>,
        arguments: FieldTable,
    ) -> lapin::Result<Self> {
        let inbox = mail.open(&channel);
        let options = BasicConsumeOptions {
            no_ack: prefetch.is_none(),
            ..BasicConsumeOptions::default()
        };
        let both = futures::future::try_join(
            channel.basic_qos(prefetch.unwrap_or(0), BasicQosOptions::default()),
            channel.basic_consume(queue, tag.into(), options, arguments),
        );
        let ((), consumer) = patiently(both).await?;
        Ok(Self {
            channel,
            consumer,
            inbox,
        })
    }

    /// Adds what comes next to `taken`. False if the consumer has ended. Safe to abandon.
    pub async fn receive(&mut self, taken: &mut Vec<Content>) -> lapin::Result<bool> {
        tokio::select! {
            biased;
            Some(events) = self.inbox.recv() => {
                taken.extend(contents(events));
                Ok(true)
            }
            end = self.consumer.next() => {
                self.drain(taken);
                end.transpose().map(|_| false)
            }
        }
    }

    /// Adds what has come already to `taken`.
    pub fn drain(&mut self, taken: &mut Vec<Content>) {
        while let Ok(events) = self.inbox.try_recv() {
            taken.extend(contents(events));
        }
    }

    /// A consumer whose prefetch is used up can get nothing more, so there is no need to wait.
    pub async fn cancel(&self, nowait: bool) -> lapin::Result<()> {
        let options = BasicCancelOptions { nowait };
        patiently(self.channel.basic_cancel(self.consumer.tag(), options)).await
    }
}

/// A closing is left for lapin to tell of, since only then does the channel's status show it.
fn contents(events: Vec<Event>) -> impl Iterator<Item = Content> {
    events.into_iter().filter_map(|event| match event {
        Event::Content(content) => Some(content),
        _ => None,
    })
}
