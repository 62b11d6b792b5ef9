//! A queue's figures, each with how far it can be trusted.

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::broker::survey::QueueFacts;

#[derive(Clone, Debug, PartialEq)]
pub enum Figure {
    Is(f64),
    /// The truth is this or worse, for this reason.
    AtBest(f64, String),
    /// There is nothing to measure, such as the age of an empty queue.
    Moot,
    Unknown(String),
}

impl Figure {
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Is(value) | Self::AtBest(value, _) => Some(*value),
            Self::Moot | Self::Unknown(_) => None,
        }
    }

    /// What is left of a figure when part of the truth is out of sight.
    #[must_use]
    pub fn at_best(self, why: &str) -> Self {
        match self {
            Self::Is(value) => Self::AtBest(value, why.to_owned()),
            other => other,
        }
    }
}

impl Serialize for Figure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value() {
            Some(value) if value.fract() == 0.0 => serializer.serialize_i64(value as i64),
            value => value
                .map(|value| (value * 1000.0).round() / 1000.0)
                .serialize(serializer),
        }
    }
}

pub fn depth(facts: &QueueFacts) -> Figure {
    facts.depth.map_or_else(
        || unknown(facts, "the broker gives no count"),
        |depth| Figure::Is(depth as f64),
    )
}

/// Seconds since the oldest message was sent.
pub fn age(facts: &QueueFacts, now: Timestamp) -> Figure {
    match facts.oldest {
        _ if facts.depth == Some(0) => Figure::Moot,
        Some(oldest) => Figure::Is(seconds_between(oldest, now)),
        None => unknown(facts, NEEDS_SCAN),
    }
}

/// Seconds until retention may delete a message.
pub fn time_left(facts: &QueueFacts, now: Timestamp) -> Figure {
    match (facts.expires, &facts.setup) {
        _ if facts.depth == Some(0) => Figure::Moot,
        (Some(expires), _) => Figure::Is(seconds_between(now, expires)),
        (None, Some(setup)) if setup.hides_retention => {
            unknown(facts, "the broker does not show its retention")
        }
        (None, Some(setup)) if setup.retention.is_none() => Figure::Moot,
        (None, _) => unknown(facts, NEEDS_SCAN),
    }
}

/// Whole seconds, and none if `to` comes first.
pub fn seconds_between(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs().max(0) as f64
}

const NEEDS_SCAN: &str = "the broker does not tell without --scan";

fn unknown(facts: &QueueFacts, otherwise: &str) -> Figure {
    Figure::Unknown(facts.unread.as_deref().unwrap_or(otherwise).to_owned())
}
