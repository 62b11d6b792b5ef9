//! What to do about each finding, in the broker's own terms.

use super::Rule;
use crate::message::BrokerKind::{self, Kafka, RabbitMq, Sqs};

pub fn fix(rule: Rule, kind: BrokerKind) -> &'static str {
    match (rule, kind) {
        (Rule::NoRoute, Sqs) => {
            "create a dead-letter queue, and give this one a RedrivePolicy with its ARN as deadLetterTargetArn and a maxReceiveCount of 5"
        }
        (Rule::NoRoute, _) => {
            "declare a dead-letter queue, then add dead-letter-exchange \"\" and dead-letter-routing-key with that queue's name to this queue's policy"
        }
        (Rule::RoutesNowhere, Sqs) => {
            "create that queue, or correct deadLetterTargetArn in the RedrivePolicy"
        }
        (Rule::RoutesNowhere, _) => {
            "declare the exchange and bind a dead-letter queue to it with that key, or set a dead-letter-routing-key that is bound"
        }
        (Rule::Shared, _) => "give each source a dead-letter queue of its own",
        (Rule::ShortRetention, Sqs) => {
            "set its MessageRetentionPeriod to 1209600 (14 days), and keep the source's shorter"
        }
        (Rule::ShortRetention, Kafka) => {
            "raise retention.ms on the dead-letter topic, or set it to -1"
        }
        (Rule::Ttl | Rule::ShortRetention, _) => {
            "remove message-ttl and expires from its policy, or declare it anew without x-message-ttl and x-expires"
        }
        (Rule::LengthLimit, RabbitMq) => {
            "remove max-length and max-length-bytes from its policy or arguments, and alert on depth with `dlq check`"
        }
        (Rule::LengthLimit, _) => "set retention.bytes to -1, and alert on depth with `dlq check`",
        (Rule::DeliveryLimit, _) => {
            "set delivery-limit to -1 in its policy on RabbitMQ 4 (the default is 20); on 3.x remove the limit, as -1 drops at once there"
        }
        (Rule::RedrivePolicy, _) => "remove the dead-letter queue's own RedrivePolicy",
        (Rule::FirstFailure, Sqs) => "raise maxReceiveCount in its RedrivePolicy to 5 or so",
        (Rule::FirstFailure, _) => "raise its delivery-limit to 5 or so",
        (Rule::ShortVisibility, Sqs) => {
            "raise its VisibilityTimeout to several times the handler time"
        }
        (Rule::ShortVisibility, _) => {
            "raise its consumer-timeout to several times the handler time"
        }
        (Rule::Compacted, _) => "set cleanup.policy to delete",
        (Rule::Temporary, _) => "declare it anew as durable, and neither exclusive nor auto-delete",
        (Rule::Unencrypted, _) => {
            "set SqsManagedSseEnabled to true, or name a key in KmsMasterKeyId"
        }
        (Rule::NoOwner, _) => "set owner, and a runbook, in the queue's section of the dlq config",
    }
}
