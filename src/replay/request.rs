//! What the operator asked for, as plain values. A run and a plan store these as they are.

use std::fmt;
use std::num::{NonZeroU32, NonZeroUsize};
use std::str::FromStr;
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

use crate::message::LetterHash;

/// How to send. Unset flags are left out when stored, so that adding one changes no plan's digest.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Sending", about = None, long_about = None)]
pub struct Flags {
    /// Send to this queue instead of each message's own source
    #[arg(long, value_name = "QUEUE")]
    #[serde(skip_serializing_if = "unset")]
    pub to: Option<String>,

    /// Most messages a second [default: 50]
    #[arg(long, value_name = "N|max")]
    #[serde(skip_serializing_if = "unset")]
    pub rate: Option<Rate>,

    /// Most messages sent but not yet removed, which is the most that a crash can repeat
    /// [default: a tenth of a second's worth, or what the round trip needs; 10000 at most]
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "unset")]
    pub batch: Option<NonZeroUsize>,

    /// Repair each JSON body with a jq filter; the archive keeps the original
    #[arg(long, value_name = "JQ")]
    #[serde(skip_serializing_if = "unset")]
    pub edit: Option<String>,

    /// SQS: send a message that has no room for the attribute that would carry its only ID
    #[arg(long)]
    #[serde(skip_serializing_if = "unset")]
    pub allow_unmarked: bool,

    /// SQS FIFO: send a message although an earlier one of its group is not selected
    #[arg(long)]
    #[serde(skip_serializing_if = "unset")]
    pub allow_reorder: bool,

    /// RabbitMQ: send without a user_id that this login may not claim
    #[arg(long)]
    #[serde(skip_serializing_if = "unset")]
    pub drop_user_id: bool,

    /// No canary, ramp, watch or health stops: a bulk redrive at --rate
    #[arg(long, help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub no_guard: bool,

    /// Messages to try first [default: 5, or one for each group and target]
    #[arg(long, value_name = "N", help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub canary: Option<usize>,

    /// How long a failure takes to come back; also the length of a ramp stage
    /// [default: 5s, or what the source's retry settings need]
    #[arg(long, value_name = "DURATION", help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub watch: Option<Period>,

    /// Stop when more than this share of recent messages comes back [default: 10]
    #[arg(long, value_name = "PERCENT", value_parser = percent, help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub max_failure_rate: Option<f64>,

    /// Stop when a target has more messages waiting [default: 1000, or 20 seconds at --rate]
    #[arg(long, value_name = "N", help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub max_backlog: Option<u64>,

    /// Stop when a message waits longer at its target
    /// [default: stop when a target takes none for three watches, and at least 15s]
    #[arg(long, value_name = "DURATION", help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub max_latency: Option<Period>,

    /// Stop when this shell command fails; it is run about once a second
    #[arg(long, value_name = "COMMAND", help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub probe: Option<String>,

    /// Send only while this flag is on: a file, or a flag named in the config
    #[arg(long, value_name = "NAME", help_heading = "Guard")]
    #[serde(skip_serializing_if = "unset")]
    pub require_flag: Vec<String>,
}

fn unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Flags {
    /// The flags of a stored run, with the pace and thresholds that are given anew.
    #[must_use]
    pub fn retuned(self, new: &Self) -> Self {
        Self {
            rate: new.rate.or(self.rate),
            batch: new.batch.or(self.batch),
            canary: new.canary.or(self.canary),
            watch: new.watch.or(self.watch),
            max_failure_rate: new.max_failure_rate.or(self.max_failure_rate),
            max_backlog: new.max_backlog.or(self.max_backlog),
            max_latency: new.max_latency.or(self.max_latency),
            ..self
        }
    }

    pub fn tunes_the_guard(&self) -> bool {
        let thresholds = self.max_failure_rate.is_some()
            || self.max_backlog.is_some()
            || self.max_latency.is_some();
        thresholds || self.canary.is_some() || self.watch.is_some() || self.probe.is_some()
    }

    /// Whether any is given that only a replay has a use for.
    pub fn is_for_a_consumer(&self) -> bool {
        self.tunes_the_guard() || self.no_guard || self.allow_reorder || self.edit.is_some()
    }

    /// The flags as words for a command to paste; `None` if they could hold secrets.
    pub fn words(&self) -> Option<Vec<String>> {
        (self.edit.is_none() && self.probe.is_none()).then(|| self.describe())
    }

    /// The flags as words for the record. An edit or a probe can hold secrets, so it goes by hash.
    pub fn describe(&self) -> Vec<String> {
        use serde_json::Value;

        let Ok(Value::Object(members)) = serde_json::to_value(self) else {
            return Vec::new();
        };
        let mut words = Vec::new();
        for (name, value) in members {
            let values = if let Value::Array(values) = value {
                values
            } else {
                vec![value]
            };
            for value in values {
                words.push(format!("--{}", name.replace('_', "-")));
                words.extend(match value {
                    Value::Bool(_) => None,
                    Value::String(text) if name == "edit" || name == "probe" => {
                        Some(by_hash(&text))
                    }
                    Value::String(text) => Some(text),
                    number => number.as_f64().map(|number| number.to_string()),
                });
            }
        }
        words
    }
}

/// Text that could hold a secret, as it goes on the record.
pub fn by_hash(text: &str) -> String {
    format!("hash:{}", LetterHash::of_bytes(text.as_bytes()))
}

fn percent(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').trim().parse().ok();
    number
        .filter(|number| (0.0..=100.0).contains(number))
        .ok_or_else(|| "give a percentage from 0 to 100".to_owned())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Rate {
    PerSecond(NonZeroU32),
    Max,
}

impl Rate {
    pub fn of(per_second: u32) -> Self {
        Self::PerSecond(NonZeroU32::new(per_second).unwrap_or(NonZeroU32::MIN))
    }

    pub fn per_second(self) -> Option<u32> {
        match self {
            Self::PerSecond(rate) => Some(rate.get()),
            Self::Max => None,
        }
    }
}

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("max") {
            return Ok(Self::Max);
        }
        let rate = text.trim_end_matches("/s").parse().map(Self::PerSecond);
        rate.map_err(|_| "give a whole number of messages a second, 1 or more, or `max`".to_owned())
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PerSecond(rate) => rate.fmt(f),
            Self::Max => f.write_str("max"),
        }
    }
}

/// A length of time as people type it: `500ms`, `30s`, `1h30m`, `2d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub Duration);

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = text.parse::<Span>().ok();
        span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok())
            .and_then(|duration| Duration::try_from(duration).ok())
            .map(Self)
            .ok_or_else(|| {
                "give a length of time with its unit, such as 500ms, 30s or 5m".to_owned()
            })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let duration = SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX);
        f.write_str(&format!("{duration:#}").replace(' ', ""))
    }
}

macro_rules! stored_as_text {
    ($($type:ty),*) => {$(
        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    )*};
}

stored_as_text!(Rate, Period);
