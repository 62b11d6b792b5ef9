//! One queue, and the calls that describe it.

use std::collections::HashMap;
use std::time::Duration;

use aws_sdk_sqs::Client;
use aws_sdk_sqs::types::QueueAttributeName as Name;

use super::address::Address;
use super::call::{Failure, Patience, call};
use super::clock::Clock;
use crate::error::{Error, Result};

/// The most entries in one batch call.
pub const BATCH: usize = 10;
/// The most bytes in one message, and in one batch.
pub const MAX_BYTES: usize = 1 << 20;

pub struct Queue {
    pub client: Client,
    pub url: String,
    pub address: Address,
    pub clock: Clock,
    pub counter_lag: Duration,
}

impl Queue {
    pub fn name(&self) -> &str {
        &self.address.name
    }

    pub fn is_fifo(&self) -> bool {
        self.name().ends_with(".fifo")
    }

    pub async fn attributes(&self, patience: Patience) -> Result<Attributes, Failure> {
        let request = self.client.get_queue_attributes();
        let request = request.queue_url(&self.url).attribute_names(Name::All);
        let reply = call("GetQueueAttributes", self.name(), patience, || {
            let timed = request.clone().customize().interceptor(self.clock.clone());
            timed.send()
        });
        Ok(Attributes(reply.await?.attributes.unwrap_or_default()))
    }

    pub async fn counters(&self, patience: Patience) -> Result<Counters> {
        self.attributes(patience).await?.counters(self.name())
    }

    /// The names of the queues whose redrive policy points here.
    pub async fn sources(&self) -> Result<Vec<String>, Failure> {
        // Without a page size, the list ends silently at 1,000.
        let request = self.client.list_dead_letter_source_queues();
        let request = request.queue_url(&self.url).max_results(1000);
        let (mut names, mut token) = (Vec::new(), None);
        loop {
            let action = "ListDeadLetterSourceQueues";
            let page = call(action, self.name(), Patience::BRIEF, || {
                request.clone().set_next_token(token.clone()).send()
            });
            let page = page.await?;
            let urls = page.queue_urls.iter();
            names.extend(urls.filter_map(|url| url.rsplit('/').next().map(str::to_owned)));
            if page.next_token.is_none() || page.next_token == token {
                return Ok(names);
            }
            token = page.next_token;
        }
    }

    /// Whether SQS's own redrive is known to be emptying the queue.
    pub async fn is_being_moved(&self, arn: &str) -> bool {
        let request = self.client.list_message_move_tasks().source_arn(arn);
        let reply = call("ListMessageMoveTasks", self.name(), Patience::BRIEF, || {
            request.clone().send()
        });
        reply.await.is_ok_and(|reply| {
            let mut tasks = reply.results().iter();
            tasks.any(|task| task.status() == Some("RUNNING"))
        })
    }
}

pub struct Attributes(HashMap<Name, String>);

pub struct Redrive {
    pub to: Address,
    pub arn: String,
    pub max_receives: u32,
}

impl Attributes {
    pub fn text(&self, name: &Name) -> Option<&str> {
        let text = self.0.get(name)?;
        (!text.is_empty()).then_some(text)
    }

    pub fn number(&self, name: &Name) -> Option<u64> {
        self.text(name)?.parse().ok()
    }

    pub fn seconds(&self, name: &Name) -> Option<Duration> {
        self.number(name).map(Duration::from_secs)
    }

    pub fn address(&self) -> Option<Address> {
        Address::from_arn(self.text(&Name::QueueArn)?)
    }

    pub fn counters(&self, queue: &str) -> Result<Counters> {
        let visible = self.number(&Name::ApproximateNumberOfMessages);
        let in_flight = self.number(&Name::ApproximateNumberOfMessagesNotVisible);
        let delayed = self.number(&Name::ApproximateNumberOfMessagesDelayed);
        let (visible, in_flight) = visible.zip(in_flight).ok_or_else(|| {
            Error::failed(format!("the server gave no message counts for {queue}"))
                .hint("check that the endpoint is an SQS one")
        })?;
        Ok(Counters {
            visible,
            in_flight,
            delayed: delayed.unwrap_or(0),
        })
    }

    pub fn redrive(&self) -> Option<Redrive> {
        let policy = self.text(&Name::RedrivePolicy)?;
        let policy: serde_json::Value = serde_json::from_str(policy).ok()?;
        // The count is a number or a string, as it was written.
        let count = policy["maxReceiveCount"].to_string();
        let arn = policy["deadLetterTargetArn"].as_str()?;
        Some(Redrive {
            arn: arn.to_owned(),
            to: Address::from_arn(arn)?,
            max_receives: count.trim_matches('"').parse().unwrap_or(10),
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub visible: u64,
    pub in_flight: u64,
    pub delayed: u64,
}

impl Counters {
    pub fn total(self) -> u64 {
        self.visible + self.in_flight + self.delayed
    }

    /// The messages that cannot be received now, other than the `held` ones.
    pub fn hidden_beyond(self, held: u64) -> u64 {
        self.in_flight.saturating_sub(held) + self.delayed
    }
}
