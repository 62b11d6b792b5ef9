//! A team's rules for changing a queue. The config fills them in; the plan enforces them.

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::limits::{Ceilings, GuardLimits, Limits};
use super::request::{Period, Rate};
use crate::journal::run::Action;
use crate::message::{Class, Envelope};

/// Unset means no rule.
#[derive(Clone, Debug, Default, PartialEq)]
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

/// What policy needs to know of a message. Few messages differ in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subject {
    /// Which of `Policies::event_types` apply.
    rules: Vec<usize>,
    class: Class,
    quarantined: bool,
    /// Older than a deduplication window.
    stale: bool,
    /// It is to go somewhere other than its source.
    pub(super) redirected: bool,
}

/// What is about to be done.
#[derive(Clone, Debug)]
pub struct Act {
    pub action: Action,
    pub edits: bool,
    /// Nobody is shown the plan and asked.
    pub unattended: bool,
    /// By a plan that someone else has signed.
    pub approved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objection {
    Forbidden(String),
    /// An approved plan lifts it.
    NeedsApproval(String),
    Caution(String),
}

impl Policies {
    /// Whether moving messages to a queue of one's choice could get round a rule.
    pub fn restrict_changes(&self) -> bool {
        let event_types = self.event_types.iter().map(|(_, policy)| policy);
        event_types.chain([&self.queue]).any(|policy| {
            let descriptive = Policy {
                owner: policy.owner.clone(),
                runbook: policy.runbook.clone(),
                review_deadline: policy.review_deadline,
                quarantine_queue: policy.quarantine_queue.clone(),
                ..Policy::default()
            };
            *policy != descriptive
        })
    }

    pub fn subject(
        &self,
        envelope: &Envelope,
        stored_at: Option<Timestamp>,
        quarantined: bool,
        now: Timestamp,
    ) -> Subject {
        let applies = |index: &usize| {
            envelope
                .event_type
                .as_ref()
                .is_some_and(|name| self.event_types[*index].0.matches(name))
        };
        let rules = (0..self.event_types.len()).filter(applies).collect();
        let mut subject = Subject {
            rules,
            class: envelope.class,
            quarantined,
            stale: false,
            redirected: false,
        };
        if let Some(window) = self.dedup_window(&subject) {
            let times = [
                envelope.sent_at,
                envelope.first_failed_at,
                envelope.failed_at,
                stored_at,
            ];
            let first = times.into_iter().flatten().min();
            subject.stale = first.is_some_and(|first| {
                first < now && first.duration_until(now).unsigned_abs() > window
            });
        }
        subject
    }

    fn applying<'a>(&'a self, subject: &'a Subject) -> impl Iterator<Item = &'a Policy> {
        std::iter::once(&self.queue).chain(
            subject
                .rules
                .iter()
                .map(|index| &self.event_types[*index].1),
        )
    }

    fn dedup_window(&self, subject: &Subject) -> Option<Duration> {
        self.applying(subject)
            .filter_map(|policy| policy.dedup_window)
            .min()
    }

    /// Whether `other` asks for approval wherever these do.
    pub fn approvals_hold_in(&self, other: &Self) -> bool {
        let asked = |policies: &Self| {
            let all = || {
                policies
                    .event_types
                    .iter()
                    .map(|(_, policy)| policy)
                    .chain([&policies.queue])
            };
            let kinds: [fn(&Policy) -> bool; 4] = [
                |policy| policy.approve_replay,
                |policy| policy.approve_discard,
                |policy| policy.approve_edit,
                |policy| policy.approve_release,
            ];
            kinds.map(|kind| all().any(kind))
        };
        asked(self)
            .into_iter()
            .zip(asked(other))
            .all(|(here, there)| there || !here)
    }

    /// The tightest limits among all that apply. They protect consumers, so only a replay has any.
    pub fn ceilings<'a>(
        &'a self,
        action: Action,
        subjects: impl Iterator<Item = &'a Subject>,
    ) -> Ceilings {
        let all = subjects
            .flat_map(|subject| self.applying(subject))
            .chain([&self.queue]);
        let all: Vec<_> = all.filter(|_| action == Action::Replay).collect();
        Ceilings {
            rate: all.iter().filter_map(|policy| policy.max_rate).min(),
            batch: all.iter().filter_map(|policy| policy.max_batch).min(),
            flags: all
                .iter()
                .flat_map(|policy| policy.require_flags.clone())
                .collect(),
        }
    }

    pub fn objections(&self, subject: &Subject, act: &Act, limits: &Limits) -> Vec<Objection> {
        let mut found: Vec<_> = self
            .applying(subject)
            .flat_map(|policy| policy.objections(subject, act, limits))
            .collect();
        if let Some(window) = self
            .dedup_window(subject)
            .filter(|_| subject.stale && act.action == Action::Replay)
        {
            let window = Period(window);
            let text = format!(
                "some messages are older than the consumer's deduplication window of {window}, so it may act on them twice; --since {window} leaves them out"
            );
            found.push(if act.unattended && !act.approved {
                Objection::NeedsApproval(text)
            } else {
                Objection::Caution(text)
            });
        }
        found.retain(|objection| {
            !(act.approved && matches!(objection, Objection::NeedsApproval(_)))
        });
        found
    }
}

impl Policy {
    fn objections(&self, subject: &Subject, act: &Act, limits: &Limits) -> Vec<Objection> {
        use Objection::{Forbidden, NeedsApproval};

        let (replay, discard) = (act.action == Action::Replay, act.action == Action::Discard);
        let class = subject.class.name();
        let mut found = Vec::new();
        if (replay || discard)
            && !subject.quarantined
            && self.quarantine_classes.contains(&subject.class)
        {
            found.push(Forbidden(format!("policy sends {class} failures to quarantine; use `dlq quarantine`, or leave that class out")));
        }
        let approvals = [
            (replay && self.approve_replay, "a replay"),
            (discard && self.approve_discard, "a discard"),
            // A message sent where nobody reads it is as good as discarded.
            (
                replay && subject.redirected && self.approve_discard,
                "a replay to another queue than the source, as for a discard",
            ),
            (act.edits && self.approve_edit, "an edit"),
            (
                subject.quarantined && self.approve_release && act.action != Action::Restore,
                "leaving quarantine",
            ),
        ];
        for (_, what) in approvals.into_iter().filter(|(needed, _)| *needed) {
            found.push(NeedsApproval(format!(
                "policy asks for an approved plan for {what}"
            )));
        }
        if !replay {
            return found;
        }
        if let Some(most) = self.max_rate.filter(|most| limits.rate > Rate::of(*most)) {
            found.push(Forbidden(format!(
                "policy allows a rate of {most} a second at most; pass --rate {most} or less"
            )));
        }
        if let Some(most) = self
            .max_batch
            .filter(|most| limits.window.unwrap_or(limits.widest_window) > *most)
        {
            found.push(Forbidden(format!(
                "policy allows a batch of {most} at most; pass --batch {most} or less"
            )));
        }
        if let Some(flag) = self
            .require_flags
            .iter()
            .find(|flag| !limits.flags.contains(flag))
        {
            found.push(Forbidden(format!(
                "policy requires a flag; pass --require-flag {flag}"
            )));
        }
        if self.forbid_no_guard && limits.guard.is_none() {
            found.push(Forbidden("policy does not allow --no-guard".to_owned()));
        }
        // Otherwise these would be --no-guard by another name.
        let loosened = |guard: &GuardLimits| {
            guard.canary == 0 || guard.watch.is_zero() || guard.max_failure_percent >= 100.0
        };
        if self.forbid_no_guard && limits.guard.as_ref().is_some_and(loosened) {
            found.push(Forbidden("policy does not allow --no-guard, nor --canary 0, --watch 0s or --max-failure-rate 100".to_owned()));
        }
        if act.unattended
            && self
                .unattended_classes
                .as_ref()
                .is_some_and(|classes| !classes.contains(&subject.class))
        {
            found.push(NeedsApproval(format!("policy does not allow an unattended replay of {class} failures; run it at a terminal without --yes")));
        }
        found
    }
}
