//! Which messages a command is about.

mod filter;
pub mod time;

pub use filter::Filter;

use crate::broker::Letter;
use crate::error::Result;
use crate::message::{Class, Envelope, LetterHash};
use crate::triage::Triage;
use crate::triage::redact::scrub_id;

/// The selection flags as typed.
#[derive(Clone, Default, PartialEq, clap::Args, serde::Serialize, serde::Deserialize)]
#[command(next_help_heading = "Selection (repeat a flag for any of several values)")]
#[command(about = None, long_about = None)]
#[group(id = "selection-flags")]
#[serde(default)]
pub struct Selection {
    /// In this group, by the ID that `dlq group` shows
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub group: Vec<String>,
    /// With this reason code or exception type
    #[arg(long)]
    pub reason: Vec<String>,
    /// Of this class
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',')]
    pub class: Vec<Class>,
    /// That failed in this queue or topic
    #[arg(long, value_name = "QUEUE")]
    pub source: Vec<String>,
    /// Of this event type
    #[arg(long, value_name = "TYPE")]
    pub event_type: Vec<String>,
    /// Of this schema version
    #[arg(long, value_name = "VERSION")]
    pub schema_version: Vec<String>,
    /// That this consumer failed on
    #[arg(long, value_name = "NAME")]
    pub consumer: Vec<String>,
    /// That this version of the consumer failed on
    #[arg(long, value_name = "VERSION")]
    pub consumer_version: Vec<String>,
    /// With this message ID, or on Kafka at this PARTITION:OFFSET
    #[arg(long)]
    pub id: Vec<String>,
    /// With this key or FIFO group; hex:00ff for a binary one
    #[arg(long)]
    pub key: Vec<String>,
    /// That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// That failed at or before this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub until: Option<String>,
    /// Whose body, headers, key or error match this regular expression
    #[arg(long, value_name = "REGEX")]
    pub grep: Option<String>,
    /// For whose decoded body this jq expression is true: '.amount > 100'
    #[arg(long = "where", value_name = "JQ")]
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// No more than the first N that match
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub limit: Option<u64>,
    /// Every message that matches; alone, the whole queue
    #[arg(long)]
    pub all: bool,
}

/// Expressions and keys can hold payload values, so they stay out of logs and panics.
impl std::fmt::Debug for Selection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.describe().fmt(f)
    }
}

impl Selection {
    /// No filter, no `--limit` and no `--all`.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether any flag looks at the messages, as `--limit` and `--all` do not.
    pub fn has_filter(&self) -> bool {
        self.filters().next().is_some()
    }

    /// Whether `--grep` or `--where` is given.
    pub fn reads_payloads(&self) -> bool {
        self.grep.is_some() || self.condition.is_some()
    }

    /// The flags as words for the audit file, plans and reports: expressions and keys by hash.
    pub fn describe(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (flag, value) in self.filters() {
            if is_private(flag, value) {
                let hash = hex::encode(LetterHash::of_bytes(value.as_bytes()).0);
                words.extend([flag.to_owned(), format!("blake3:{hash}")]);
            } else if value.starts_with('-') {
                words.push(format!("{flag}={value}"));
            } else {
                words.extend([flag, value].map(String::from));
            }
        }
        if let Some(limit) = self.limit {
            words.extend(["--limit".to_owned(), limit.to_string()]);
        }
        words.extend(self.all.then(|| "--all".to_owned()));
        words
    }

    /// The flags as words for a command to paste; `None` if they could hold payload values.
    pub fn words(&self) -> Option<Vec<String>> {
        let is_safe = !self.filters().any(|(flag, value)| is_private(flag, value));
        is_safe.then(|| self.describe())
    }

    /// Relative times count back from `now`.
    pub fn compile(&self, now: jiff::Timestamp) -> Result<Filter> {
        Filter::new(self, now)
    }

    fn filters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let lists = [
            ("--group", &self.group[..]),
            ("--reason", &self.reason),
            ("--source", &self.source),
            ("--event-type", &self.event_type),
            ("--schema-version", &self.schema_version),
            ("--consumer", &self.consumer),
            ("--consumer-version", &self.consumer_version),
            ("--id", &self.id),
            ("--key", &self.key),
            ("--since", self.since.as_slice()),
            ("--until", self.until.as_slice()),
            ("--grep", self.grep.as_slice()),
            ("--where", self.condition.as_slice()),
        ];
        lists
            .into_iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| (flag, value.as_str())))
            .chain(self.class.iter().map(|class| ("--class", class.name())))
    }
}

fn is_private(flag: &str, value: &str) -> bool {
    matches!(flag, "--key" | "--grep" | "--where") || scrub_id(value) != value
}

pub struct Sifted {
    pub letter: Letter,
    pub envelope: Envelope,
}

/// What `prepare` makes of each letter that the filter selects, in order. It blocks, so async
/// callers use `spawn_blocking`.
pub fn sift<T: Send>(
    letters: Vec<Letter>,
    triage: &Triage,
    filter: &Filter,
    prepare: impl Fn(Sifted) -> T + Sync,
) -> Result<Vec<T>> {
    crate::jq::filter_map(filter.runs_jq(), letters, |letter| {
        let envelope = triage.envelope(&letter);
        let selected = filter.matches(&letter, &envelope)?;
        Ok(selected.then(|| prepare(Sifted { letter, envelope })))
    })
}
