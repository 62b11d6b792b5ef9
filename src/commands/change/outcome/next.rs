//! The commands that an outcome suggests.

use serde::Serialize;

use super::Outcome;
use crate::commands::change::Request;
use crate::commands::context::Context;
use crate::journal::run::{Action, History, Record};

#[derive(Serialize)]
pub struct Next {
    pub label: String,
    pub command: String,
}

impl Outcome {
    pub(super) fn suggest(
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
        if self.counts.failed_again + self.counts.unverified() > 0 && !record.fails_to.is_empty() {
            for queue in &record.fails_to {
                add("See what failed again", &["group", queue]);
            }
        } else if self.counts.failed_again > 0 {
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
            Action::Restore if self.selected == 0 => {}
            Action::Restore => add("See them", &["group", address]),
            _ if history.can_resume() && unfinished => {
                add("To resume", &[&[name, "--resume", id], yes].concat())
            }
            Action::Discard if !self.pruned && self.counts.done > self.counts.restored => {
                add("To undo", &["restore", id])
            }
            _ if request.is_some() && self.counts.done > 0 => {
                add("For the incident channel", &["report", id])
            }
            _ => {}
        }
    }
}
