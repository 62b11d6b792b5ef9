//! A channel that publishes whole batches, and the broker's answers to them.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, maybe_done};
use lapin::Channel;
use tokio::sync::oneshot;

use super::connect::Link;
use super::convert::encode;
use super::frames::{CONFIRM_SELECT, METHOD, put_frame, put_publish};
use super::mail::{Event, Inbox};
use super::session::patiently;
use crate::message::Message;

pub struct Outlet {
    pub link: Arc<Link>,
    pub channel: Channel,
    /// How many messages have been sent, and so the number of the latest.
    sent: u64,
    /// Passed from batch to batch, so that they are answered in order.
    tally: oneshot::Receiver<Tally>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Acked,
    Nacked,
    /// It has no AMQP form, and was not sent.
    Unsendable,
    Unanswered,
}

pub struct Answers {
    pub each: Vec<Answer>,
    /// Why some are unanswered.
    pub failure: Option<lapin::Error>,
}

impl Outlet {
    pub async fn open(link: Arc<Link>) -> lapin::Result<Self> {
        let channel = patiently(link.connection.create_channel()).await?;
        let (hand_on, tally) = oneshot::channel();
        let _ = hand_on.send(Tally::new(link.mail.open(&channel)));
        Ok(Self {
            link,
            channel,
            sent: 0,
            tally,
        })
    }

    /// Queues the frames before it returns, so that the order of calls is the order on the wire.
    /// Later batches get their answers only once this one has been awaited.
    ///
    /// The broker acknowledges even what it cannot route. `on_return` gets those, of this batch or
    /// a later one, before their answers are given.
    pub fn publish(
        &mut self,
        batch: &[Message],
        mandatory: bool,
        on_return: impl FnMut(Vec<u8>) + Send + 'static,
    ) -> BoxFuture<'static, Answers> {
        let (id, frame_max) = (self.channel.id(), self.link.frame_max());
        let mut frames = Vec::new();
        if self.sent == 0 {
            put_frame(&mut frames, METHOD, id, &[&CONFIRM_SELECT]);
        }
        // Growing by doubling would copy them, and leave up to half unused.
        let headers = batch
            .first()
            .and_then(encode)
            .map_or(0, |first| first.len());
        let size = |message: &Message| message.body_bytes().len() + headers.min(4096) + 128;
        frames.reserve(batch.iter().map(size).sum());
        let mut each: Vec<_> = (batch.iter())
            .map(|message| put_publish(&mut frames, id, message, mandatory, frame_max))
            .map(|put| put.map_or(Answer::Unsendable, |()| Answer::Unanswered))
            .collect();
        let count = each.iter().filter(|a| **a == Answer::Unanswered).count();
        self.sent += count as u64;
        let written = write(&self.link, &self.channel, frames);
        let (hand_on, next) = oneshot::channel();
        let earlier = std::mem::replace(&mut self.tally, next);
        let channel = self.channel.clone();
        Box::pin(async move {
            // Dropping the last handle would close it before its confirms have come.
            let _open = channel;
            let Ok(mut tally) = earlier.await else {
                return Answers {
                    each,
                    failure: Some(ended()),
                };
            };
            let acks = tally.take(count, written).await;
            let sent = each.iter_mut().filter(|a| **a == Answer::Unanswered);
            sent.zip(acks).for_each(|(answer, ack)| *answer = ack);
            tally.returned.drain(..).for_each(on_return);
            let answers = Answers {
                each,
                failure: tally.failure.clone(),
            };
            let _ = hand_on.send(tally);
            answers
        })
    }
}

/// Sends frames in their turn among lapin's own, in place of an empty publish.
pub fn write(
    link: &Link,
    channel: &Channel,
    frames: Vec<u8>,
) -> BoxFuture<'static, lapin::Result<()>> {
    link.mail.post(channel, frames.into());
    let channel = channel.clone();
    let mut stand_in = Box::pin(maybe_done(async move {
        let (options, properties) = Default::default();
        let written = channel.basic_publish("".into(), "".into(), options, &[], properties);
        written.await.map(drop)
    }));
    stand_in.as_mut().now_or_never();
    Box::pin(patiently(async move {
        stand_in.as_mut().await;
        stand_in.as_mut().take_output().unwrap_or(Ok(()))
    }))
}

fn ended() -> lapin::Error {
    io::Error::from(io::ErrorKind::ConnectionAborted).into()
}

/// A channel's confirms, which may come in any order.
struct Tally {
    inbox: Inbox,
    /// How many have been taken; `answers` begins after them.
    taken: u64,
    answers: VecDeque<Answer>,
    /// How many at the front of `answers` have come.
    settled: usize,
    returned: Vec<Vec<u8>>,
    failure: Option<lapin::Error>,
}

impl Tally {
    /// Far more than are ever unconfirmed.
    const FURTHEST: u64 = 1 << 24;

    fn new(inbox: Inbox) -> Self {
        Self {
            inbox,
            taken: 0,
            answers: VecDeque::new(),
            settled: 0,
            returned: Vec::new(),
            failure: None,
        }
    }

    /// The answers for the next `count` messages; fewer after a failure.
    async fn take(
        &mut self,
        count: usize,
        written: impl Future<Output = lapin::Result<()>>,
    ) -> Vec<Answer> {
        if self.failure.is_none()
            && let Err(cause) = written.await
        {
            // The broker's own reason, if it gave one, says more.
            while let Ok(events) = self.inbox.try_recv() {
                events.into_iter().for_each(|event| self.note(event));
            }
            self.failure.get_or_insert(cause);
        }
        while self.failure.is_none() && self.settled < count {
            match patiently(self.inbox.recv().map(|events| events.ok_or_else(ended))).await {
                Ok(events) => events.into_iter().for_each(|event| self.note(event)),
                Err(cause) => self.failure = Some(cause),
            }
        }
        self.taken += count as u64;
        self.settled = self.settled.saturating_sub(count);
        let known = count.min(self.answers.len());
        self.answers.drain(..known).collect()
    }

    fn note(&mut self, event: Event) {
        let (tag, multiple, acked) = match event {
            Event::Content(content) => return self.returned.push(content.data),
            Event::Closed(cause) => return self.failure = Some(cause),
            Event::Confirm {
                tag,
                multiple,
                acked,
            } => (tag, multiple, acked),
        };
        let Some(last @ ..Self::FURTHEST) = tag.checked_sub(self.taken + 1) else {
            return;
        };
        let end = last as usize + 1;
        (self.answers).resize(self.answers.len().max(end), Answer::Unanswered);
        let first = if multiple {
            self.settled.min(end)
        } else {
            end - 1
        };
        for answer in self.answers.range_mut(first..end) {
            if *answer == Answer::Unanswered {
                *answer = if acked { Answer::Acked } else { Answer::Nacked };
            }
        }
        let come = self.answers.range(self.settled..);
        self.settled += come.take_while(|a| **a != Answer::Unanswered).count();
    }
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use super::Answer::{Acked, Nacked, Unanswered};
    use super::*;

    #[tokio::test]
    async fn confirms_out_of_order_reach_their_own_messages_and_a_gap_stays_unanswered() {
        let (broker, inbox) = tokio::sync::mpsc::unbounded_channel();
        let confirms = [(2, false, false), (4, true, true), (6, false, true)];
        for (tag, multiple, acked) in confirms {
            let confirm = Event::Confirm {
                tag,
                multiple,
                acked,
            };
            assert!(broker.send(vec![confirm]).is_ok());
        }
        drop(broker);
        let mut tally = Tally::new(inbox);
        assert_eq!(tally.take(3, ready(Ok(()))).await, [Acked, Nacked, Acked]);
        assert!(tally.failure.is_none());
        let rest = tally.take(4, ready(Ok(()))).await;
        assert_eq!(rest, [Acked, Unanswered, Acked]);
        assert!(tally.failure.is_some());
    }
}
