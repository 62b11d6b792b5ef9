//! Whether a plan may run: the targets' health, the team's policy, and what the messages show.

use indexmap::IndexSet;

use super::examine::NO_SOURCE;
use super::intake::Routed;
use super::limits::{self, Limits, Surroundings};
use super::plan::{Plan, RouteShare};
use super::policy::{Act, Objection, Policies, Subject};
use super::request::Flags;
use crate::broker::{Concern, Finding, Purpose, QueueInfo};
use crate::journal::run::Action;
use crate::message::BrokerKind;

/// Messages that died of a full or slow queue need it nearly empty: this share of `--max-backlog`.
const BACKPRESSURE_DIVISOR: u64 = 10;

/// The rules of one run. They judge the plan, and whatever a deep queue brings up later.
pub struct Preflight {
    pub act: Act,
    pub limits: Limits,
    policies: Policies,
    max_backlog: u64,
}

#[derive(Default)]
pub struct Findings {
    pub warnings: IndexSet<String>,
    pub refusals: IndexSet<String>,
    /// Refusals that an approved plan lifts.
    pub approvals: IndexSet<String>,
}

impl Findings {
    pub fn first_refusal(&self) -> Option<&String> {
        self.refusals.first().or(self.approvals.first())
    }
}

impl Preflight {
    pub fn new(
        act: Act,
        flags: &Flags,
        policies: Policies,
        plan: &Plan,
        routes: &[Routed],
        broker: BrokerKind,
        queue: &QueueInfo,
    ) -> Self {
        let retry_cycle = routes
            .iter()
            .filter_map(|routed| routed.target.info().retry_cycle)
            .max();
        let ceilings = policies.ceilings(act.action, plan.subjects.iter());
        let limits = Limits::settle(
            act.action,
            flags,
            ceilings,
            &Surroundings {
                broker,
                queue,
                retry_cycle,
            },
        );
        Self {
            max_backlog: limits::max_backlog(flags, limits.rate),
            act,
            limits,
            policies,
        }
    }

    pub fn of_plan(&self, plan: &Plan, routes: &[Routed], queue: &QueueInfo) -> Findings {
        let mut findings = Findings::default();
        queue
            .findings
            .iter()
            .for_each(|finding| self.weigh(finding.clone(), &mut findings));
        for (routed, share) in routes.iter().zip(&plan.routes) {
            self.of_route(routed, *share, &mut findings);
        }
        plan.subjects
            .iter()
            .for_each(|subject| self.of_subject(subject, &mut findings));
        if plan
            .left
            .0
            .get(NO_SOURCE)
            .is_some_and(|(count, _)| *count == plan.selected)
        {
            findings.refusals.insert("the source of these messages is unknown: they do not say which queue they came from; name one with --to QUEUE".to_owned());
            return findings;
        }
        for (texts, verb, concern) in [
            (&plan.left, " will be left", Concern::Warning),
            (&plan.hazards, "", Concern::Unhealthy),
            (&plan.notes, "", Concern::Warning),
        ] {
            for (text, (count, names)) in &texts.0 {
                let more = if *count > names.len() as u64 {
                    ", ..."
                } else {
                    ""
                };
                let text = format!(
                    "{count} of {}{verb}: {text} ({}{more})",
                    plan.selected,
                    names.join(", ")
                );
                self.weigh(Finding::new(concern, text), &mut findings);
            }
        }
        findings
    }

    pub fn of_subject(&self, subject: &Subject, findings: &mut Findings) {
        for objection in self.policies.objections(subject, &self.act, &self.limits) {
            match objection {
                Objection::Forbidden(text) => findings.refusals.insert(text),
                Objection::NeedsApproval(text) => findings.approvals.insert(text),
                Objection::Caution(text) => findings.warnings.insert(text),
            };
        }
    }

    pub fn of_route(&self, routed: &Routed, share: RouteShare, findings: &mut Findings) {
        let (info, name) = (routed.target.info(), &routed.route.target);
        info.findings
            .iter()
            .for_each(|finding| self.weigh(finding.clone(), findings));
        if routed.route.purpose == Purpose::Park || !routed.is_reachable() {
            return;
        }
        let mut add = |concern, text| self.weigh(Finding::new(concern, text), findings);
        if info.load.consumers == Some(0) {
            let next = match self.limits.guard {
                Some(_) => "start one, or pass --no-guard to queue the messages for later",
                None => "the messages will wait there",
            };
            add(
                Concern::Unhealthy,
                format!("{name} has no consumers; {next}"),
            );
        }
        let most = self.max_backlog
            / if share.backpressure {
                BACKPRESSURE_DIVISOR
            } else {
                1
            };
        match info.load.waiting {
            Some(waiting) if waiting > most => {
                let cause = if share.backpressure {
                    ", and these messages died because it was behind"
                } else {
                    ""
                };
                add(
                    Concern::Unhealthy,
                    format!(
                        "{name} has a backlog of {waiting}{cause}; let it fall to {most}, or raise --max-backlog"
                    ),
                );
            }
            Some(_) if info.load.consumers.is_none() => add(
                Concern::Warning,
                format!("the broker does not say whether {name} has consumers"),
            ),
            Some(_) => {}
            None => add(
                Concern::Warning,
                format!(
                    "the broker does not show whether {name} is being consumed, so what is sent stays unverified"
                ),
            ),
        }
        if let Some((guard, cycle)) = self
            .limits
            .guard
            .as_ref()
            .zip(info.retry_cycle)
            .filter(|(guard, cycle)| guard.watch < *cycle)
        {
            let [watch, cycle] = [guard.watch, cycle].map(super::request::Period);
            add(
                Concern::Warning,
                format!(
                    "a failure takes up to {cycle} to come back from {name}, longer than the watch of {watch}"
                ),
            );
        }
    }

    fn weigh(&self, finding: Finding, findings: &mut Findings) {
        let refused = match finding.concern {
            Concern::Missing | Concern::Denied | Concern::Lossy => true,
            Concern::Unhealthy => self.limits.guard.is_some() && self.act.action == Action::Replay,
            Concern::Warning => false,
        };
        if refused {
            &mut findings.refusals
        } else {
            &mut findings.warnings
        }
        .insert(finding.text);
    }
}
