//! A plan as it is shown: in full by `dry-run`, and briefly before a change asks.

use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Job, Survey};
use crate::broker::Coverage;
use crate::commands::look::Queue;
use crate::journal::run::Action;
use crate::message::Text;
use crate::replay::guard::expected_duration;
use crate::replay::plan::Reach;
use crate::replay::plan_file::PlannedGroup;
use crate::replay::request::{Period, Rate};
use crate::triage::redact::{Redactor, View, scrub_id};
use crate::ui::{self, Block, Page, Report, Table};

const GROUPS_SHOWN: usize = 10;

#[derive(Serialize)]
pub struct Preview {
    action: Action,
    queue: String,
    selected: u64,
    complete: bool,
    /// Why not all of the queue was read.
    incomplete: Option<String>,
    read: u64,
    depth: Option<u64>,
    bytes: u64,
    /// Selected, but known already to stay in the queue.
    left: u64,
    rate: Rate,
    guard: Option<GuardView>,
    expected_seconds: Option<f64>,
    groups: Vec<PlannedGroup>,
    targets: Vec<TargetView>,
    /// On Kafka, how many messages each rule gave a partition.
    partition_rules: IndexMap<&'static str, u64>,
    /// Every finding, the refusals first.
    warnings: Vec<String>,
    refusals: Vec<String>,
    edited: u64,
    edited_fields: Vec<String>,
    /// For each message of the sample, a line for each changed field.
    diffs: Vec<Vec<String>>,
    sample: Vec<View>,
    owner: Option<String>,
    runbook: Option<String>,
    #[serde(skip)]
    total: Option<u64>,
    #[serde(skip)]
    pub next: Vec<(String, String)>,
}

#[derive(Serialize)]
struct GuardView {
    canary: usize,
    watch: Period,
    max_failure_rate: f64,
    max_backlog: u64,
}

#[derive(Serialize)]
struct TargetView {
    target: Text,
    consumer: Option<Text>,
    count: u64,
    depth: Option<u64>,
    consumers: Option<u64>,
    receivers: Vec<String>,
}

impl Preview {
    pub fn new(queue: &Queue, job: &Job, survey: &Survey, reveal: bool) -> Self {
        let Survey {
            plan,
            intake,
            findings,
            preflight,
            ..
        } = survey;
        let redactor = Redactor::new(reveal, &queue.settings.show_fields);
        let limits = &preflight.limits;
        let targets = intake
            .routes
            .all()
            .iter()
            .zip(&plan.routes)
            .map(|(routed, share)| {
                let info = routed.target.info();
                TargetView {
                    target: scrub_id(&routed.route.target).into(),
                    consumer: routed
                        .route
                        .consumer
                        .as_deref()
                        .map(|name| scrub_id(name).into()),
                    count: share.count,
                    depth: info.load.waiting,
                    consumers: info.load.consumers,
                    receivers: info.receivers.clone(),
                }
            });
        let edit = job.request.edit().ok().flatten();
        let diffs = plan.samples.iter().filter_map(|sample| {
            let before = queue.triage.undo(&sample.message).ok()?.message;
            Some(edit.as_ref()?.diff(
                before.body_bytes(),
                sample.edited.as_ref()?.expose(),
                &redactor,
            ))
        });
        let total = survey.expected_total();
        let to_send = total.map(|total| total.saturating_sub(plan.left.total()));
        let refusals: Vec<_> = findings
            .refusals
            .iter()
            .chain(&findings.approvals)
            .cloned()
            .collect();
        let mut groups: Vec<_> = plan.groups.values().cloned().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        Self {
            action: job.action,
            queue: queue.info.name.clone(),
            selected: plan.selected,
            complete: plan.is_complete(),
            incomplete: match &plan.reach {
                Reach::End(Coverage::Complete) => None,
                Reach::Streaming => Some(
                    "The rest is read as the run goes; `dlq dry-run` counts it beforehand."
                        .to_owned(),
                ),
                Reach::Full(why) | Reach::End(Coverage::Partial(why)) => Some(why.clone()),
            },
            read: intake.found.read,
            depth: intake.scan.depth(),
            bytes: plan.bytes,
            left: plan.left.total(),
            rate: limits.rate,
            guard: limits.guard.as_ref().map(|guard| GuardView {
                canary: guard.canary,
                watch: Period(guard.watch),
                max_failure_rate: guard.max_failure_percent,
                max_backlog: guard.max_backlog,
            }),
            expected_seconds: to_send
                .and_then(|count| expected_duration(count, limits.rate, limits.guard.as_ref()))
                .map(|time| (time.as_secs_f64() * 10.0).round() / 10.0),
            groups,
            targets: targets.collect(),
            partition_rules: plan.partition_rules.clone(),
            warnings: refusals.iter().chain(&findings.warnings).cloned().collect(),
            refusals,
            edited: plan.edited,
            edited_fields: plan.edited_fields.iter().cloned().collect(),
            diffs: diffs.collect(),
            sample: plan
                .samples
                .iter()
                .map(|sample| redactor.view(&sample.message, &sample.envelope))
                .collect(),
            owner: queue.settings.policy.queue.owner.clone(),
            runbook: queue.settings.policy.queue.runbook.clone(),
            total,
            next: Vec::new(),
        }
    }

    fn extent(&self) -> String {
        match self.total {
            _ if self.complete => ui::counted(self.selected, "message"),
            Some(total) => format!("about {}", ui::counted(total, "message")),
            None => format!("at least {}", ui::counted(self.selected, "message")),
        }
    }

    fn headline(&self) -> String {
        let (verb, preposition) = match self.action {
            Action::Replay => ("Replay", "from"),
            Action::Discard => ("Discard", "from"),
            Action::Quarantine => ("Quarantine", "from"),
            Action::Restore => ("Restore", "to"),
        };
        format!("{verb} {} {preposition} {}", self.extent(), self.queue)
    }

    pub fn question(&self) -> String {
        format!("{}?", self.headline())
    }

    /// Without the sample and the refusals, which the error gives.
    pub fn brief(&self) -> Page {
        let mut blocks = vec![
            Block::Heading(format!("Plan: {}", self.headline())),
            Block::Facts(self.facts()),
        ];
        if !self.groups.is_empty() {
            blocks.push(self.group_table());
        }
        if self.action == Action::Replay && !self.targets.is_empty() {
            blocks.push(self.target_table());
        }
        blocks.extend(self.diffs.first().map(|lines| Block::Code(lines.clone())));
        let warnings = &self.warnings[self.refusals.len()..];
        if !warnings.is_empty() {
            blocks.extend([
                Block::Heading("Warnings".to_owned()),
                Block::Bullets(warnings.to_vec()),
            ]);
        }
        Page { blocks }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = vec![(
            "Selected",
            format!("{}, {}", ui::count(self.selected), ui::bytes(self.bytes)),
        )];
        if let Some(why) = &self.incomplete {
            let depth = self
                .depth
                .map(|depth| format!(" of about {}", ui::count(depth)))
                .unwrap_or_default();
            facts.push(("Read", format!("{}{depth}. {why}", ui::count(self.read))));
        }
        if self.action == Action::Replay {
            let rate =
                self.rate
                    .per_second()
                    .map_or("as fast as the broker allows".to_owned(), |rate| {
                        let ramp = self
                            .guard
                            .as_ref()
                            .map(|_| format!("from {} ", rate.div_ceil(8)));
                        format!("{}up to {rate} a second", ramp.unwrap_or_default())
                    });
            let time = self.expected_seconds.map(|seconds| {
                format!(
                    ", about {} in all",
                    ui::duration(Duration::from_secs_f64(seconds))
                )
            });
            facts.push(("Pace", rate + &time.unwrap_or_default()));
            facts.push(("Guard", self.guard.as_ref().map_or("off".to_owned(), |guard| {
                let GuardView { canary, watch, max_failure_rate, max_backlog } = guard;
                format!("canary of {canary}, watch of {watch}; stops over {max_failure_rate}% failing or a backlog of {}", ui::count(*max_backlog))
            })));
        }
        for (rule, count) in &self.partition_rules {
            facts.push(("Partition", format!("for {}, {rule}", ui::count(*count))));
        }
        if self.action == Action::Quarantine {
            facts.extend(
                self.targets
                    .first()
                    .map(|target| ("To", target.target.to_string())),
            );
        }
        if self.edited > 0 {
            facts.push((
                "Edited",
                format!(
                    "{} in {}",
                    ui::count(self.edited),
                    self.edited_fields.join(", ")
                ),
            ));
        }
        facts.extend(self.owner.clone().map(|owner| ("Owner", owner)));
        facts.extend(self.runbook.clone().map(|runbook| ("Runbook", runbook)));
        facts
    }

    fn group_table(&self) -> Block {
        let row = |group: &PlannedGroup| {
            vec![
                group.group.to_string(),
                ui::count(group.count),
                group.reason.as_deref().unwrap_or("-").to_owned(),
                group.class.name().to_owned(),
            ]
        };
        let mut rows: Vec<_> = self.groups.iter().take(GROUPS_SHOWN).map(row).collect();
        let others = self.selected
            - self
                .groups
                .iter()
                .take(GROUPS_SHOWN)
                .map(|group| group.count)
                .sum::<u64>();
        if others > 0 {
            rows.push(vec![
                "others".to_owned(),
                ui::count(others),
                String::new(),
                String::new(),
            ]);
        }
        Block::Table(Table {
            columns: vec!["Group", "Messages", "Reason", "Class"],
            rows,
        })
    }

    fn target_table(&self) -> Block {
        let known = |figure: Option<u64>| figure.map_or("unknown".to_owned(), ui::count);
        let shared = self
            .targets
            .iter()
            .any(|target| !target.receivers.is_empty());
        let row = |target: &TargetView| {
            let consumer = target
                .consumer
                .as_ref()
                .map(|name| format!(" ({name})"))
                .unwrap_or_default();
            let mut row = vec![
                format!("{}{consumer}", target.target),
                ui::count(target.count),
                known(target.depth),
                known(target.consumers),
            ];
            row.extend(shared.then(|| target.receivers.join(", ")));
            row
        };
        let mut columns = vec!["Target", "Messages", "Depth", "Consumers"];
        columns.extend(shared.then_some("Received by at least"));
        Block::Table(Table {
            columns,
            rows: self.targets.iter().map(row).collect(),
        })
    }
}

impl Report for Preview {
    fn page(&self) -> Page {
        let mut page = self.brief();
        if !self.refusals.is_empty() {
            page.blocks.extend([
                Block::Heading("Would be refused".to_owned()),
                Block::Bullets(self.refusals.clone()),
            ]);
        }
        if let Some(view) = self.sample.first() {
            page.blocks.push(Block::Heading("Sample".to_owned()));
            page.blocks.extend(ui::message_blocks(view));
        }
        page.blocks.push(Block::Line(
            "This was a dry run: nothing was sent or removed.".to_owned(),
        ));
        page.blocks.extend(
            self.next
                .iter()
                .cloned()
                .map(|(label, command)| Block::Next { label, command }),
        );
        page
    }
}
