//! An outcome as people read it.

use super::Outcome;
use crate::error::Exit;
use crate::journal::run::{Action, LeftGroup};
use crate::ui::{self, Block, Format, Page, Report, Table};

impl Outcome {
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
            0 if self.complete && self.action == Action::Restore => {
                "nothing was left to put back".to_owned()
            }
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
            Action::Discard if self.pruned => vec![("discarded", counts.done, "gone for good")],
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
            (
                "Archive",
                self.pruned
                    .then(|| "pruned, so nothing can be restored".to_owned()),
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
