//! The ways in which a set-up loses dead letters, or parks messages that did not deserve it.

mod fixes;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::discover::{DeadLetterQueue, FoundBy, Watched, dead_letter_queues};
use super::names;
use crate::broker::survey::{DeadRoute, Setup};
use crate::message::BrokerKind;
use crate::ui;

/// Those that lose messages come first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    RoutesNowhere,
    Temporary,
    Compacted,
    Ttl,
    LengthLimit,
    DeliveryLimit,
    RedrivePolicy,
    ShortRetention,
    NoRoute,
    FirstFailure,
    ShortVisibility,
    Shared,
    Unencrypted,
    NoOwner,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub queue: String,
    pub problem: String,
    pub fix: &'static str,
}

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub dead_letter_queues: usize,
    pub findings: Vec<Finding>,
    /// Findings left out because the config accepts them.
    pub accepted: usize,
    /// What should have been readable and was not.
    pub unknown: Vec<String>,
    /// Rules that had nothing to go on.
    pub not_checked: Vec<&'static str>,
}

type Problems = Vec<(Rule, String)>;

/// `usual_handler_time` stands in where the config gives none.
pub fn audit(kind: BrokerKind, queues: &[Watched], usual_handler_time: Option<Duration>) -> Audit {
    let dead = dead_letter_queues(queues);
    let by_name: HashMap<&str, &DeadLetterQueue> = dead
        .iter()
        .map(|dead| (dead.queue.facts.name.as_str(), dead))
        .collect();
    let parked_by_framework: HashSet<&str> = dead
        .iter()
        .filter(|dead| names::is_filled_by_framework(&dead.queue.facts.name))
        .flat_map(|dead| dead.sources.iter().map(|source| source.facts.name.as_str()))
        .collect();
    let mut audit = Audit {
        dead_letter_queues: dead.len(),
        ..Audit::default()
    };
    for queue in queues {
        let name = queue.facts.name.as_str();
        let as_dead = by_name.get(name);
        let mut problems = as_dead.map(|dead| of_ownership(dead)).unwrap_or_default();
        match (&queue.facts.setup, as_dead) {
            (None, _) => {
                let why = queue
                    .facts
                    .unread
                    .as_deref()
                    .unwrap_or("the broker does not show it");
                audit.unknown.push(format!("the set-up of {name}: {why}"));
            }
            (Some(setup), Some(dead)) => {
                problems.extend(of_limits(kind, setup));
                problems.extend(of_retention(kind, dead, setup));
                if setup.hides_retention {
                    audit.skip("retention: the broker does not show it");
                }
                if setup.encrypted.is_none() {
                    audit.skip("encryption at rest: the broker does not show it");
                }
            }
            (Some(setup), None) => {
                // A team's config usually names the dead-letter queue, not its source.
                let sections = queue
                    .facts
                    .targets()
                    .iter()
                    .filter_map(|name| by_name.get(name.as_str()));
                let inherited = sections
                    .filter_map(|dead| dead.queue.thresholds.handler_time)
                    .map(|time| time.0)
                    .max();
                let handler_time = queue
                    .thresholds
                    .handler_time
                    .map(|time| time.0)
                    .or(inherited)
                    .or(usual_handler_time);
                if setup.visibility.is_some() && handler_time.is_none() {
                    audit.skip(
                        "visibility timeouts of queues with no handler_time (or --handler-time)",
                    );
                }
                if let DeadRoute::Unknown(why) = &setup.route {
                    audit
                        .unknown
                        .push(format!("the dead-letter route of {name}: {why}"));
                }
                problems.extend(of_source(
                    setup,
                    handler_time,
                    parked_by_framework.contains(name),
                ));
            }
        }
        for (rule, problem) in problems {
            if queue.thresholds.accept.contains(&rule) {
                audit.accepted += 1;
            } else {
                audit.findings.push(Finding {
                    rule,
                    queue: name.to_owned(),
                    problem,
                    fix: fixes::fix(rule, kind),
                });
            }
        }
    }
    audit
        .findings
        .sort_by(|a, b| (a.rule, &a.queue).cmp(&(b.rule, &b.queue)));
    audit
}

impl Audit {
    fn skip(&mut self, what: &'static str) {
        if !self.not_checked.contains(&what) {
            self.not_checked.push(what);
        }
    }
}

fn of_source(setup: &Setup, handler_time: Option<Duration>, parked_by_framework: bool) -> Problems {
    let mut problems = Problems::new();
    match &setup.route {
        DeadRoute::Unset if !setup.temporary && !parked_by_framework => {
            problems.push((
                Rule::NoRoute,
                "it has no dead-letter route, so a failing message is retried until it is dropped"
                    .into(),
            ));
        }
        DeadRoute::To {
            leak: Some(leak), ..
        } => problems.push((Rule::RoutesNowhere, leak.clone())),
        _ => {}
    }
    if setup.max_deliveries == Some(1) {
        problems.push((
            Rule::FirstFailure,
            "a message gets one delivery, so one restart or timeout parks it".into(),
        ));
    }
    if let Some((timeout, handler)) = setup
        .visibility
        .zip(handler_time)
        .filter(|(timeout, handler)| timeout <= handler)
    {
        let (timeout, handler) = (ui::duration(timeout), ui::duration(handler));
        problems.push((Rule::ShortVisibility, format!("a message is delivered again after {timeout}, while its handler takes up to {handler}")));
    }
    problems
}

fn of_ownership(dead: &DeadLetterQueue) -> Problems {
    let mut problems = Problems::new();
    if dead.found_by == FoundBy::Route && dead.sources.len() > 1 {
        let names: Vec<_> = dead
            .sources
            .iter()
            .map(|source| source.facts.name.clone())
            .collect();
        problems.push((
            Rule::Shared,
            format!(
                "it is shared by {}, so one's flood hides the others' failures",
                names::some_of(&names)
            ),
        ));
    }
    if dead.queue.policy.queue.owner.is_none() {
        problems.push((Rule::NoOwner, "nobody is named as its owner".into()));
    }
    problems
}

/// What takes messages out of a dead-letter queue before anyone has decided about them.
fn of_limits(kind: BrokerKind, setup: &Setup) -> Problems {
    let fate = match &setup.route {
        DeadRoute::To { queues, .. } if !queues.is_empty() => {
            format!("moved to {}", names::some_of(queues))
        }
        DeadRoute::Unknown(_) => "moved or dropped".to_owned(),
        _ => "dropped".to_owned(),
    };
    let deliveries = if kind == BrokerKind::Sqs {
        Rule::RedrivePolicy
    } else {
        Rule::DeliveryLimit
    };
    let ttl = setup.retention.filter(|_| kind == BrokerKind::RabbitMq);
    let problems = [
        (
            Rule::Ttl,
            ttl.map(|ttl| format!("a dead letter is {fate} after {}", ui::duration(ttl))),
        ),
        (
            Rule::Ttl,
            setup.idle_expiry.map(|idle| {
                format!(
                    "the whole queue is deleted after {} without a reader",
                    ui::duration(idle)
                )
            }),
        ),
        (
            Rule::LengthLimit,
            setup
                .max_messages
                .map(|most| format!("past {} messages, dead letters are {fate}", ui::count(most))),
        ),
        (
            Rule::LengthLimit,
            setup
                .max_bytes
                .map(|most| format!("past {}, dead letters are {fate}", bytesize::ByteSize(most))),
        ),
        (
            deliveries,
            setup.max_deliveries.map(|most| {
                format!("a dead letter is {fate} once it has been looked at {most} times")
            }),
        ),
        (
            Rule::Compacted,
            setup.compacted.then(|| {
                "it is compacted, so a dead letter erases earlier ones with its key".into()
            }),
        ),
        (
            Rule::Temporary,
            setup.temporary.then(|| {
                "it goes, with its messages, when its reader leaves or the broker restarts".into()
            }),
        ),
        (
            Rule::Unencrypted,
            (setup.encrypted == Some(false))
                .then(|| "its messages are not encrypted at rest".into()),
        ),
    ];
    problems
        .into_iter()
        .filter_map(|(rule, problem)| Some((rule, problem?)))
        .collect()
}

fn of_retention(kind: BrokerKind, dead: &DeadLetterQueue, setup: &Setup) -> Option<(Rule, String)> {
    let retention = setup.retention?;
    let outlasting = dead.sources.iter().find_map(|source| {
        let name = &source.facts.name;
        match source
            .facts
            .setup
            .as_ref()
            .filter(|setup| !setup.hides_retention)?
            .retention
        {
            Some(theirs) => (theirs >= retention)
                .then(|| format!("the {} of its source {name}", ui::duration(theirs))),
            // Most RabbitMQ queues have no TTL, and the TTL rule has spoken already.
            None => (kind != BrokerKind::RabbitMq)
                .then(|| format!("its source {name}, which keeps them for ever")),
        }
    });
    let deadline = dead
        .queue
        .policy
        .queue
        .review_deadline
        .filter(|&deadline| deadline >= retention);
    let than = outlasting
        .or(deadline.map(|deadline| format!("its review deadline of {}", ui::duration(deadline))))?;
    Some((
        Rule::ShortRetention,
        format!(
            "it keeps messages for {}, no longer than {than}",
            ui::duration(retention)
        ),
    ))
}
