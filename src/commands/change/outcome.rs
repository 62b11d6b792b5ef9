//! How a run went: what a change prints at its end, and what `report` and `status` print later.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::Request;
use crate::commands::context::Context;
use crate::error::Exit;
use crate::journal::run::{Action, Counts, History, LeftGroup, Moment, Record};
use crate::ui::{self, Block, Format, Page, Report, Table};

#[derive(Serialize)]
pub struct Outcome {
    #[serde(skip_serializing_if = "Option::is_none")]
    replay_id: Option<String>,
    operation_id: String,
    action: Action,
    queue: String,
    broker: String,
    state: &'static str,
    selected: u64,
    #[serde(flatten)]
    done: Done,
    left: u64,
    stopped: Option<String>,
    /// Every message that the selection asks for was found.
    complete: bool,
    incomplete: Option<String>,
    left_reasons: Vec<LeftGroup>,
    actor: String,
    approver: String,
    why: Option<String>,
    plan: Option<String>,
    selection: Vec<String>,
    flags: Vec<String>,
    started_at: Timestamp,
    ended_at: Option<Timestamp>,
    timeline: Vec<Moment>,
    /// Since put back in the queue by a restore.
    put_back: u64,
    audit_head: Option<String>,
    next: Vec<Next>,
    #[serde(skip)]
    counts: Counts,
    #[serde(skip)]
    stuck: u64,
}

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Done {
    Replay {
        sent: u64,
        resolved: u64,
        failed_again: u64,
        unverified: u64,
        edited: u64,
    },
    Discard {
        discarded: u64,
    },
    Quarantine {
        quarantined: u64,
    },
    Restore {
        restored: u64,
    },
}

#[derive(Serialize)]
struct Next {
    label: String,
    command: String,
}

impl Outcome {
    pub fn new(
        context: &Context,
        record: &Record,
        history: &History,
        request: Option<&Request>,
        running: bool,
    ) -> Self {
        let (counts, ending) = (history.counts(), history.ending.as_ref());
        let stopped = match ending {
            Some(ending) => ending.stopped.clone(),
            None => (!running).then(|| "the process ended without a word".to_owned()),
        };
        let done = match record.action {
            Action::Replay => Done::Replay {
                sent: counts.done,
                resolved: counts.resolved,
                failed_again: counts.failed_again,
                unverified: counts.unverified(),
                edited: counts.edited,
            },
            Action::Discard => Done::Discard {
                discarded: counts.done,
            },
            Action::Quarantine => Done::Quarantine {
                quarantined: counts.done,
            },
            Action::Restore => Done::Restore {
                restored: counts.done,
            },
        };
        let mut outcome = Self {
            replay_id: (record.action == Action::Replay).then(|| record.id.clone()),
            operation_id: record.id.clone(),
            action: record.action,
            queue: record.queue.clone(),
            broker: record.origin.url.clone(),
            state: if running {
                "running"
            } else if stopped.is_some() {
                "stopped"
            } else {
                "finished"
            },
            selected: counts.selected,
            done,
            left: counts.left(),
            stopped,
            complete: history.listed,
            incomplete: ending.and_then(|ending| ending.unread.clone()),
            left_reasons: history.left(),
            actor: record.actor.clone(),
            approver: record.approver.clone(),
            why: record.why.clone(),
            plan: record.plan.clone(),
            selection: record.selection.clone(),
            flags: record.flags.clone(),
            started_at: record.started,
            ended_at: ending.map(|ending| ending.at),
            timeline: history.timeline.clone(),
            put_back: counts.restored,
            audit_head: None,
            next: Vec::new(),
            counts,
            stuck: history.stuck(),
        };
        outcome.suggest(context, record, history, request);
        outcome
    }

    fn suggest(
        &mut self,
        context: &Context,
        record: &Record,
        history: &History,
        request: Option<&Request>,
    ) {
        let (id, name, address) = (
            record.id.as_str(),
            record.action.name(),
            record.address.as_str(),
        );
        let mut add = |label: &str, words: &[&str]| {
            self.next.push(Next {
                label: label.to_owned(),
                command: context.command_line(words),
            })
        };
        let yes: &[&str] = if request.is_some_and(|request| request.yes) {
            &["--yes"]
        } else {
            &[]
        };
        if self.state == "running" {
            return add("To stop it", &["stop", address]);
        }
        if self.counts.failed_again > 0 {
            add("See why they failed again", &["group", address]);
            // A run never resends its own returns, so they need a new one.
            let again = request.and_then(|request| request.words(name, address, None));
            if let Some(words) = again.filter(|_| self.stopped.is_none()) {
                add(
                    "Once that is fixed, replay what came back",
                    &words.iter().map(String::as_str).collect::<Vec<_>>(),
                );
            }
        } else if self.selected == 0 && record.action != Action::Restore {
            add("See what is there to select", &["group", address]);
        } else if self.counts.left() > 0 && self.stopped.is_none() {
            add("See what is left", &["group", address]);
        }
        let unfinished =
            self.counts.left() > 0 || !history.listed || !history.doubtful().is_empty();
        match record.action {
            Action::Restore if self.stopped.is_some() => add(
                "To go on",
                &[&["restore", &record.selection.concat()], yes].concat(),
            ),
            Action::Restore => add("See them", &["group", address]),
            _ if history.can_resume() && unfinished => {
                add("To resume", &[&[name, "--resume", id], yes].concat())
            }
            Action::Discard if self.counts.done > self.counts.restored => {
                add("To undo", &["restore", id])
            }
            _ if request.is_some() && self.counts.done > 0 => {
                add("For the incident channel", &["report", id])
            }
            _ => {}
        }
    }

    #[must_use]
    pub fn with_audit_head(self, audit_head: Option<String>) -> Self {
        Self { audit_head, ..self }
    }

    /// For a run that was not stopped.
    pub fn exit(&self) -> Exit {
        if self.left > 0 || !self.complete {
            Exit::PARTIAL
        } else {
            Exit::DONE
        }
    }

    /// The members of the closing audit record.
    pub fn summary(&self) -> serde_json::Value {
        let mut summary = json!(self.done);
        let rest = [
            ("selected", json!(self.selected)),
            ("left", json!(self.left)),
            ("stopped", json!(self.stopped)),
            ("complete", json!(self.complete)),
            ("why", json!(self.why)),
            ("approver", json!(self.approver)),
        ];
        rest.into_iter()
            .for_each(|(name, value)| summary[name] = value);
        summary
    }

    /// Says on stderr what a format for machines would hide from whoever reads the log.
    pub fn tell(&self, format: Format) {
        if matches!(format, Format::Table | Format::Markdown)
            || self.stopped.is_none()
                && self.exit() == Exit::DONE
                && self.selected > 0
                && self.counts.failed_again == 0
        {
            return;
        }
        let mut blocks = self.trouble();
        blocks.extend(self.next_blocks());
        ui::show(&Page { blocks });
    }

    pub fn headline(&self) -> String {
        let (name, done) = (self.action.name(), self.action.done());
        let figures = match self.selected {
            0 if self.complete => "nothing matched".to_owned(),
            selected => format!(
                "{} of {} {done}",
                ui::count(self.counts.done),
                ui::count(selected)
            ),
        };
        format!(
            "{}{} {} of {} {}: {figures}",
            name[..1].to_uppercase(),
            &name[1..],
            self.operation_id,
            self.queue,
            self.state
        )
    }

    fn figures(&self) -> Option<Block> {
        let counts = self.counts;
        let mut rows = match self.action {
            Action::Replay => vec![
                (
                    "resolved",
                    counts.resolved,
                    "consumed, and did not come back",
                ),
                (
                    "failed again",
                    counts.failed_again,
                    "back in the dead-letter queue",
                ),
                ("unverified", counts.unverified(), "sent, with no verdict"),
            ],
            Action::Discard => vec![("discarded", counts.done, "in the archive")],
            Action::Quarantine => vec![("quarantined", counts.done, "in the quarantine queue")],
            Action::Restore => vec![("restored", counts.done, "back in the dead-letter queue")],
        };
        rows.push((
            "left",
            self.left,
            if self.action == Action::Restore {
                "still only in the archive"
            } else {
                "still in the dead-letter queue"
            },
        ));
        let rows = rows
            .into_iter()
            .filter(|row| row.1 > 0)
            .map(|(outcome, count, meaning)| {
                vec![outcome.to_owned(), ui::count(count), meaning.to_owned()]
            });
        (self.selected > 0).then(|| {
            Block::Table(Table {
                columns: vec!["Outcome", "Messages", "Meaning"],
                rows: rows.collect(),
            })
        })
    }

    fn trouble(&self) -> Vec<Block> {
        let mut blocks: Vec<_> = self
            .stopped
            .iter()
            .map(|why| Block::Line(format!("Stopped: {why}.")))
            .collect();
        if !self.complete {
            let why = self.incomplete.as_deref().unwrap_or("");
            blocks.push(Block::Line(format!(
                "Incomplete: part of the queue was not read, so more may match. {why}"
            )));
        }
        if self.stuck > 0 {
            blocks.push(Block::Line(format!(
                "{} of those {} could not be removed, and a resume removes them.",
                self.stuck,
                self.action.done()
            )));
        }
        let reason = |group: &LeftGroup| {
            let more = if group.count > group.examples.len() as u64 {
                ", ..."
            } else {
                ""
            };
            let names = if group.examples.is_empty() {
                String::new()
            } else {
                format!(" ({}{more})", group.examples.join(", "))
            };
            format!("{} left: {}{names}", ui::count(group.count), group.why)
        };
        if self.left > 0 && self.state != "running" {
            blocks.push(Block::Bullets(
                self.left_reasons.iter().map(reason).collect(),
            ));
        }
        blocks
    }

    fn next_blocks(&self) -> impl Iterator<Item = Block> {
        self.next.iter().map(|next| Block::Next {
            label: next.label.clone(),
            command: next.command.clone(),
        })
    }

    /// The whole story, for the incident channel.
    pub fn full_page(&self) -> Page {
        let mut facts = vec![
            ("Broker", self.broker.clone()),
            ("By", self.actor.clone()),
            (
                "Approved by",
                if self.approver == self.actor {
                    format!("{} alone", self.actor)
                } else {
                    self.approver.clone()
                },
            ),
        ];
        let optional = [
            ("Why", self.why.clone()),
            ("Plan", self.plan.clone()),
            ("Selection", Some(self.selection.join(" "))),
            ("Flags", Some(self.flags.join(" "))),
            (
                "Edited",
                (self.counts.edited > 0).then(|| ui::counted(self.counts.edited, "message")),
            ),
            (
                "Restored since",
                (self.put_back > 0).then(|| ui::counted(self.put_back, "message")),
            ),
            ("Audit head", self.audit_head.clone()),
        ];
        facts.extend(
            optional
                .into_iter()
                .filter_map(|(label, value)| Some((label, value.filter(|text| !text.is_empty())?))),
        );
        let mut blocks = vec![Block::Heading(self.headline()), Block::Facts(facts)];
        blocks.extend(self.figures());
        blocks.extend(self.trouble());
        let moments = self
            .timeline
            .iter()
            .map(|moment| format!("{:.0} {}", moment.at, moment.text));
        blocks.extend([
            Block::Heading("Timeline".to_owned()),
            Block::Bullets(moments.collect()),
        ]);
        if self.next.is_empty() {
            blocks.push(Block::Line("Nothing is left to do.".to_owned()));
        }
        blocks.extend(self.next_blocks());
        Page { blocks }
    }
}

impl Report for Outcome {
    fn page(&self) -> Page {
        let mut blocks = vec![Block::Heading(self.headline())];
        blocks.extend(self.figures());
        blocks.extend(self.trouble());
        blocks.extend(self.next_blocks());
        Page { blocks }
    }
}
