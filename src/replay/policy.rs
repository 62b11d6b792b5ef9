//! A team's rules for changing a queue. The config fills them in; the plan enforces them.

use std::path::PathBuf;
use std::time::Duration;

use crate::message::Class;

/// Unset means no rule.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub owner: Option<String>,
    pub runbook: Option<String>,
    pub review_deadline: Option<Duration>,
    pub max_rate: Option<u32>,
    pub max_batch: Option<usize>,
    pub require_flags: Vec<String>,
    /// How long the consumer remembers IDs.
    pub dedup_window: Option<Duration>,
    pub forbid_no_guard: bool,
    /// The only classes that `--yes` may replay without an approved plan.
    pub unattended_classes: Option<Vec<Class>>,
    /// Classes that must go to quarantine, and be neither replayed nor discarded from here.
    pub quarantine_classes: Vec<Class>,
    pub quarantine_queue: Option<String>,
    /// What needs a plan that someone else has signed.
    pub approve_replay: bool,
    pub approve_discard: bool,
    pub approve_edit: bool,
    /// Taking a quarantined message out, by replay or by discard.
    pub approve_release: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Policies {
    pub queue: Policy,
    /// Further rules for event types that match a pattern. Every matching rule applies.
    pub event_types: Vec<(wildmatch::WildMatch, Policy)>,
}

/// Where the state of a `--require-flag` flag is read.
#[derive(Clone, Debug, PartialEq)]
pub enum FlagSource {
    /// On while the file exists and does not say off.
    File(PathBuf),
    /// On while the shell command succeeds.
    Command(String),
}
