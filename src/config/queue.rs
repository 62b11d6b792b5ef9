//! The `[queues.PATTERN]` and `[event_types.PATTERN]` sections, and how those that match add up.

use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use wildmatch::WildMatch;

use super::Config;
use crate::error::{Doing, Result};
use crate::message::Class;
use crate::replay::policy::{Policies, Policy};
use crate::replay::request::Period;
use crate::triage::Rules;
use crate::watch::Thresholds;

/// What the config says about one queue, all matching sections folded together.
#[derive(Clone, Debug, Default)]
pub struct QueueSettings {
    pub triage: Rules,
    pub show_fields: Vec<String>,
    pub policy: Policies,
    pub check: Thresholds,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of rules")]
pub(super) struct Section {
    owner: Option<String>,
    runbook: Option<String>,
    review_deadline: Option<Period>,
    max_rate: Option<NonZeroU32>,
    max_batch: Option<NonZeroUsize>,
    pub require_flags: Vec<toml::Spanned<String>>,
    dedup_window: Option<Period>,
    allow_no_guard: Option<bool>,
    unattended_classes: Option<Vec<Class>>,
    quarantine_classes: Vec<Class>,
    quarantine_queue: Option<String>,
    require_approval: Vec<Approval>,
    show_fields: Vec<String>,
    /// Typed here so that a mistake has a line; `Config::merged` gives the value.
    triage: Option<Rules>,
    check: Option<Thresholds>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Approval {
    Replay,
    Discard,
    Edit,
    Release,
}

impl Section {
    /// Whether it has keys that mean nothing for an event type.
    pub fn is_for_queues_only(&self) -> bool {
        !self.show_fields.is_empty()
            || self.triage.is_some()
            || self.check.is_some()
            || self.quarantine_queue.is_some()
    }

    /// A limit only ever tightens; a description is replaced.
    fn tighten(&self, policy: Policy) -> Policy {
        let needs = |approval| self.require_approval.contains(&approval);
        let flags = self.require_flags.iter().map(|flag| flag.get_ref().clone());
        Policy {
            owner: self.owner.clone().or(policy.owner),
            runbook: self.runbook.clone().or(policy.runbook),
            quarantine_queue: self.quarantine_queue.clone().or(policy.quarantine_queue),
            review_deadline: least(
                policy.review_deadline,
                self.review_deadline.map(|period| period.0),
            ),
            max_rate: least(policy.max_rate, self.max_rate.map(NonZeroU32::get)),
            max_batch: least(policy.max_batch, self.max_batch.map(NonZeroUsize::get)),
            dedup_window: least(
                policy.dedup_window,
                self.dedup_window.map(|period| period.0),
            ),
            require_flags: union(policy.require_flags, flags),
            forbid_no_guard: policy.forbid_no_guard || self.allow_no_guard == Some(false),
            unattended_classes: match (policy.unattended_classes, &self.unattended_classes) {
                (Some(old), Some(new)) => Some(
                    old.into_iter()
                        .filter(|class| new.contains(class))
                        .collect(),
                ),
                (old, new) => old.or_else(|| new.clone()),
            },
            quarantine_classes: union(
                policy.quarantine_classes,
                self.quarantine_classes.iter().copied(),
            ),
            approve_replay: policy.approve_replay || needs(Approval::Replay),
            approve_discard: policy.approve_discard || needs(Approval::Discard),
            approve_edit: policy.approve_edit || needs(Approval::Edit),
            approve_release: policy.approve_release || needs(Approval::Release),
        }
    }
}

fn least<T: Ord>(old: Option<T>, new: Option<T>) -> Option<T> {
    old.into_iter().chain(new).min()
}

fn union<T: PartialEq>(mut items: Vec<T>, more: impl Iterator<Item = T>) -> Vec<T> {
    for item in more {
        if !items.contains(&item) {
            items.push(item);
        }
    }
    items
}

impl Config {
    /// A quarantine queue also has the rules of the queues that feed it, or moving a message there
    /// would be a way round them.
    pub fn settings(&self, queue: &str) -> Result<QueueSettings> {
        let own = self.sections(queue);
        let mut sections = [self.inherited(queue), own.clone()].concat();
        sections.sort_by_key(|(pattern, _)| specificity(pattern));
        let rules = || sections.iter().map(|(_, section)| section);
        let event_types = self.file.event_types.iter().map(|(pattern, section)| {
            (
                WildMatch::new(pattern.get_ref()),
                section.tighten(Policy::default()),
            )
        });
        let thresholds = own.iter().filter_map(|(_, section)| section.check.clone());
        Ok(QueueSettings {
            triage: self.merged(&sections, "triage")?,
            check: thresholds.fold(Thresholds::default(), |earlier, later| later.or(earlier)),
            show_fields: union(
                Vec::new(),
                rules().flat_map(|section| section.show_fields.clone()),
            ),
            policy: Policies {
                queue: rules().fold(Policy::default(), |policy, section| section.tighten(policy)),
                event_types: event_types.collect(),
            },
        })
    }

    /// The sections that match, least specific first.
    fn sections(&self, queue: &str) -> Vec<(&str, &Section)> {
        let mut sections = self.sections_where(|pattern, _| matches(pattern, queue));
        sections.sort_by_key(|(pattern, _)| specificity(pattern));
        sections
    }

    /// The sections of every queue whose messages may be quarantined in this one.
    fn inherited(&self, queue: &str) -> Vec<(&str, &Section)> {
        let by_name: Vec<_> =
            std::iter::successors(quarantined_from(queue), |name| quarantined_from(name)).collect();
        let by_config =
            self.sections_where(|_, section| section.quarantine_queue.as_deref() == Some(queue));
        self.sections_where(|pattern, _| {
            by_name.iter().any(|name| matches(pattern, name))
                || by_config
                    .iter()
                    .any(|(feeder, _)| matches(pattern, feeder) || matches(feeder, pattern))
        })
    }

    fn sections_where(&self, wanted: impl Fn(&str, &Section) -> bool) -> Vec<(&str, &Section)> {
        let all = self
            .file
            .queues
            .iter()
            .map(|(pattern, section)| (pattern.as_str(), section));
        all.filter(|(pattern, section)| wanted(pattern, section))
            .collect()
    }

    /// The sections' tables of that name as one, the later winning key by key.
    fn merged<T: DeserializeOwned>(&self, sections: &[(&str, &Section)], name: &str) -> Result<T> {
        let mut merged = toml::Table::new();
        for (pattern, _) in sections {
            let table = self
                .raw
                .get("queues")
                .and_then(|queues| queues.get(pattern)?.get(name)?.as_table());
            if let Some(table) = table {
                merge(&mut merged, table);
            }
        }
        merged
            .try_into()
            .doing(|| format!("the `{name}` tables in {} do not fit together", self.name()))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    WildMatch::new(pattern).matches(name)
}

/// A plain name beats any pattern, and a longer pattern a shorter one.
fn specificity(pattern: &str) -> (bool, usize) {
    let literal = pattern.replace(['*', '?'], "").len();
    (literal == pattern.len(), literal)
}

/// The queue whose default quarantine has this name.
fn quarantined_from(queue: &str) -> Option<String> {
    let (stem, fifo) = queue
        .strip_suffix(".fifo")
        .map_or((queue, ""), |stem| (stem, ".fifo"));
    let stem = stem.strip_suffix("quarantine")?.strip_suffix(['.', '-'])?;
    Some(format!("{stem}{fifo}"))
}

fn merge(base: &mut toml::Table, over: &toml::Table) {
    for (key, value) in over {
        match (base.get_mut(key), value) {
            (Some(toml::Value::Table(base)), toml::Value::Table(over)) => merge(base, over),
            _ => drop(base.insert(key.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(text: &str, queue: &str) -> Policy {
        let (file, raw) = super::super::file::parse(text).ok().unwrap();
        Config {
            source: None,
            file,
            raw,
        }
        .settings(queue)
        .unwrap()
        .policy
        .queue
    }

    #[test]
    fn the_strictest_limit_and_the_most_specific_owner_win() {
        let text = r#"
            queues."pay.dlq" = { owner = "payments", max_rate = 90, allow_no_guard = true, unattended_classes = ["transient", "unknown"] }
            queues."*" = { owner = "platform", max_rate = 10, allow_no_guard = false, unattended_classes = ["transient"] }
            queues."other" = { max_rate = 1 }
        "#;
        let found = policy(text, "pay.dlq");
        assert_eq!(found.owner.as_deref(), Some("payments"));
        assert_eq!((found.max_rate, found.forbid_no_guard), (Some(10), true));
        assert_eq!(found.unattended_classes, Some(vec![Class::Transient]));
    }

    #[test]
    fn a_quarantine_queue_has_the_rules_of_its_feeders() {
        let text = r#"
            queues."pay*" = { quarantine_queue = "review" }
            queues."pay.dlq" = { require_approval = ["release"] }
            queues."a.fifo" = { require_approval = ["release"] }
        "#;
        for queue in [
            "review",
            "pay.dlq.quarantine",
            "pay.dlq-quarantine.quarantine",
            "a-quarantine.fifo",
        ] {
            assert!(policy(text, queue).approve_release, "{queue}");
        }
        assert!(!policy(text, "b.quarantine").approve_release);
    }
}
