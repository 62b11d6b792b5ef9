//! Sending. The broker refuses a whole batch that is over a topic's limit, and librdkafka bounds
//! batches by the client, so each limit has a producer of its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use async_trait::async_trait;

use super::connect::Settings;
use super::convert::{PARTITION, TIMESTAMP, number};
use super::fault::{self, is_absence, is_denial};
use super::ffi::{Code, Draft, Outcome, Producer};
use super::{Session, lock};
use crate::broker::{Confirms, Delivery, Outgoing, Publisher};
use crate::error::{Error, Result};
use crate::message::{Payload, Text};

const LARGEST_BATCH: usize = 1_000_000;
/// Java's default, and so within the limit of any topic in use.
const CAUTIOUS_BATCH: usize = 16_384;
/// librdkafka's count of a batch leaves out some of its framing.
const FRAMING: usize = 256;

/// The way to each topic that has been examined.
#[derive(Default)]
pub struct Outlets {
    batch_bytes: HashMap<Text, usize>,
    producers: HashMap<usize, Producer>,
}

impl Outlets {
    /// `max_bytes` is the topic's limit, if it is known. The first stays, as order within the
    /// topic needs one producer.
    pub fn admit(&mut self, topic: &Text, max_bytes: Option<usize>) {
        let fitting = |max: usize| max.saturating_sub(FRAMING).clamp(1, LARGEST_BATCH);
        let bytes = max_bytes.map_or(CAUTIOUS_BATCH, fitting);
        self.batch_bytes.entry(topic.clone()).or_insert(bytes);
    }

    fn producer(&mut self, settings: &Settings, topic: &Text) -> Result<&mut Producer> {
        let unexamined = || Error::failed(format!("{topic} was not examined before sending"));
        let bytes = *self.batch_bytes.get(topic).ok_or_else(unexamined)?;
        Ok(match self.producers.entry(bytes) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(settings.writer(bytes)?),
        })
    }
}

pub struct KafkaPublisher(pub Arc<Session>);

#[async_trait]
impl Publisher for KafkaPublisher {
    async fn send(&mut self, batch: Vec<Outgoing>) -> Result<Confirms> {
        let (settings, mut outlets) = (&self.0.admin.settings, lock(&self.0.outlets));
        let runs = batch.chunk_by(|one, next| one.target == next.target);
        // All that can fail comes before the first send.
        for run in runs.clone() {
            outlets.producer(settings, &run[0].target)?;
        }
        let mut sent = Vec::new();
        for run in runs {
            let (topic, drafts) = (run[0].target.clone(), run.iter().map(draft));
            let producer = outlets.producer(settings, &topic)?;
            sent.push((topic, producer.send(&drafts.collect::<Vec<_>>())));
        }
        let mut deliveries = Vec::with_capacity(batch.len());
        Ok(Box::pin(async move {
            for (topic, sent) in sent {
                let outcomes = sent.outcomes().await.into_iter();
                deliveries.extend(outcomes.map(|outcome| delivery(outcome, &topic)));
            }
            deliveries
        }))
    }
}

/// `prepare` has left in the properties the partition, and the timestamp if it is to be kept.
fn draft(outgoing: &Outgoing) -> Draft<'_> {
    let message = &outgoing.message;
    Draft {
        topic: &outgoing.target,
        partition: number(message, PARTITION).unwrap_or_default() as i32,
        timestamp: number(message, TIMESTAMP),
        key: message.key.as_ref().map(Payload::expose),
        value: message.body.as_ref().map(Payload::expose),
        headers: &message.headers,
    }
}

fn delivery(outcome: Outcome, topic: &str) -> Delivery {
    match outcome {
        Outcome::Stored { .. } => Delivery::Confirmed { new_id: None },
        Outcome::Refused(cause) => Delivery::Refused(match cause.code {
            _ if is_denial(&cause) => fault::denied("Write", topic).message,
            _ if is_absence(&cause) => fault::missing(topic).message,
            Code::MessageSizeTooLarge => format!("it is too large for {topic}"),
            _ => format!("{topic} refused it: {cause}"),
        }),
        Outcome::Unknown(cause) => Delivery::Unknown(format!("{topic} did not confirm: {cause}")),
    }
}
