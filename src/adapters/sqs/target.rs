//! Examining a destination, and fitting a message and its mark into SQS's limits.

use std::sync::Arc;

use async_trait::async_trait;
use aws_sdk_sqs::types::QueueAttributeName as Name;

use super::Session;
use super::address::Address;
use super::call::{Cause, Patience, call};
use super::convert::{self, MAX_ATTRIBUTES, MESSAGE_ID, SENT_AT, SOURCE_ARN};
use super::origins::Origins;
use super::queue::{Attributes, Counters, MAX_BYTES, Queue};
use crate::broker::{
    Concern, Consent, Finding, Load, Outgoing, Purpose, Route, Target, TargetInfo, Verdict,
};
use crate::error::{Error, Kind, Result};
use crate::message::{BrokerKind, Mark, Text};

pub struct SqsTarget {
    /// `None` if it is missing or denied.
    queue: Option<Arc<Queue>>,
    /// As it was asked for, and as it calls itself.
    addresses: Vec<Address>,
    origins: Arc<Origins>,
    max_bytes: usize,
    info: TargetInfo,
}

impl SqsTarget {
    pub async fn examine(session: &Session, home: &Queue, route: &Route) -> Result<Self> {
        let mut target = Self {
            queue: None,
            addresses: Vec::new(),
            origins: session.origins.clone(),
            max_bytes: MAX_BYTES,
            info: TargetInfo::default(),
        };
        if let Err(error) = target.learn(session, home, route).await {
            let concern = match error.kind {
                Kind::Missing => Concern::Missing,
                Kind::Denied => Concern::Denied,
                _ => return Err(error),
            };
            let hint = error.hint.unwrap_or_default();
            target.find(concern, format!("{}; {hint}", error.message));
        }
        Ok(target)
    }

    async fn learn(&mut self, session: &Session, home: &Queue, route: &Route) -> Result<()> {
        let queue = session.destination(home, &route.target).await?;
        let (own, ours, permitted) = tokio::join!(
            queue.attributes(Patience::BRIEF),
            home.attributes(Patience::BRIEF),
            check_sending(&queue)
        );
        let (own, ours, name) = (own?, ours?, queue.name());
        self.info.load = load(own.counters(name)?);
        if let Some(limit) = own.number(&Name::MaximumMessageSize) {
            self.max_bytes = MAX_BYTES.min(limit as usize);
        }
        let place = |attributes: &Attributes| attributes.address().map(|a| (a.account, a.region));
        if let (Some(arn), true) = (own.text(&Name::QueueArn), place(&own) != place(&ours)) {
            let text = format!("{name} is in another account or region: {arn}");
            self.find(Concern::Warning, text);
        }
        let retention = |queue: &Attributes| queue.number(&Name::MessageRetentionPeriod);
        if route.purpose == Purpose::Replay {
            self.learn_way_back(name, &own, &ours);
        } else if retention(&own) < retention(&ours) {
            let text = format!(
                "{name} deletes messages sooner than {}; raise its MessageRetentionPeriod",
                home.name()
            );
            self.find(Concern::Warning, text);
        }
        self.addresses.push(queue.address.clone());
        self.addresses.extend(own.address());
        self.queue = Some(queue.clone());
        permitted
    }

    fn learn_way_back(&mut self, name: &str, own: &Attributes, ours: &Attributes) {
        let Some(redrive) = own.redrive() else {
            let text = format!(
                "{name} has no redrive policy, so a message that fails again is retried until it \
                 expires; give it one"
            );
            return self.find(Concern::Unhealthy, text);
        };
        let delay = own.seconds(&Name::DelaySeconds).unwrap_or_default();
        let one_try = own.seconds(&Name::VisibilityTimeout);
        self.info.retry_cycle = one_try.map(|time| delay + time * redrive.max_receives);
        if ours.address().is_some_and(|home| home != redrive.to) {
            self.info.fails_to.push(redrive.arn.into());
        }
    }

    fn find(&mut self, concern: Concern, text: String) {
        self.info.findings.push(Finding::new(concern, text));
    }

    /// Writes the mark, and says whether there was room for it.
    fn mark(&self, outgoing: &mut Outgoing) -> bool {
        let Outgoing { message, mark, .. } = outgoing;
        let earlier = Mark::read(message);
        let property = |name| message.properties.text(name).map(Text::from);
        let fill = |slot: &mut Option<Text>, value| *slot = slot.take().or(value);
        let (id, sent) = (property(MESSAGE_ID), property(SENT_AT));
        fill(&mut mark.original_id, earlier.original_id.or(id));
        fill(&mut mark.original_time, earlier.original_time.or(sent));
        if outgoing.purpose == Purpose::Park {
            if property(SOURCE_ARN).is_some() {
                mark.source.clone_from(&outgoing.envelope.source);
                mark.reason.clone_from(&outgoing.envelope.reason);
            }
            fill(&mut mark.source, earlier.source);
            fill(&mut mark.reason, earlier.reason);
        }
        message.broker = BrokerKind::Sqs;
        mark.write(message);
        let fits = message.headers.len() <= MAX_ATTRIBUTES
            && message.headers.all(Mark::SQS_ATTRIBUTE).count() <= 1
            && convert::size(message) <= self.max_bytes;
        if !fits {
            Mark::strip(message);
        }
        fits
    }
}

/// A batch of nothing can only be refused, for being empty or for want of the permission.
async fn check_sending(queue: &Queue) -> Result<()> {
    let request = queue.client.send_message_batch().queue_url(&queue.url);
    let reply = call("SendMessage", queue.name(), Patience::BRIEF, || {
        request.clone().set_entries(Some(Vec::new())).send()
    });
    match reply.await {
        Err(failure) if failure.cause == Cause::Denied => Err(failure.error),
        _ => Ok(()),
    }
}

fn load(counters: Counters) -> Load {
    Load {
        waiting: Some(counters.visible + counters.delayed),
        in_progress: Some(counters.in_flight),
        ..Load::default()
    }
}

#[async_trait]
impl Target for SqsTarget {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    async fn load(&self) -> Result<Load> {
        let queue = self.queue.as_ref();
        let queue = queue.ok_or_else(|| Error::missing("the target cannot be reached"))?;
        queue.counters(Patience::URGENT).await.map(load)
    }

    async fn prepare(&self, outgoing: &mut Outgoing, consent: Consent) -> Result<Verdict> {
        let marked = self.mark(outgoing);
        let Outgoing {
            target, message, ..
        } = &*outgoing;
        let envelope = &outgoing.envelope;
        let fifo = self.queue.as_ref().is_some_and(|queue| queue.is_fifo());
        Ok(if let Some(flaw) = convert::flaw(message) {
            Verdict::Leave(flaw.to_owned())
        } else if convert::size(message) > self.max_bytes {
            let limit = self.max_bytes;
            Verdict::Leave(format!(
                "it is larger than the {limit} bytes that {target} accepts"
            ))
        } else if fifo && message.key.is_none() {
            Verdict::Leave(format!(
                "it has no message group, which the FIFO queue {target} needs"
            ))
        } else if self.origins.disputes(target, &self.addresses) {
            Verdict::Leave(format!(
                "messages name a queue {target} in several accounts or regions; give --to an ARN"
            ))
        } else if marked {
            Verdict::Send
        } else if consent.unmarked || envelope.id.is_some() && !envelope.id_is_assigned {
            Verdict::SendNoting(
                "there is no room for the `dlq` attribute, so it goes unmarked; the record links \
                 its old MessageId to the new one"
                    .to_owned(),
            )
        } else {
            Verdict::Leave(
                "it has no ID but its MessageId, and no room for the attribute that would keep \
                 it; --allow-unmarked sends it anyway"
                    .to_owned(),
            )
        })
    }
}
