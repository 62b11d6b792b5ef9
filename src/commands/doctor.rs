//! `dlq doctor`: what is wrong with a broker's dead-letter set-up, and how to fix it.

use clap::ValueEnum;
use serde::Serialize;

use super::context::Context;
use super::watched::survey;
use crate::error::{Exit, Result};
use crate::replay::request::Period;
use crate::ui::{self, Block, Page, Report};
use crate::watch::doctor::{Audit, audit};

/// Audit the dead-letter set-up, with a fix for each finding
///
/// Looks at routes, retention, limits and owners. It reads no message and changes nothing.
#[derive(Clone, Debug, clap::Args)]
#[command(after_help = "Examples:
  dlq --broker amqp://localhost doctor
  dlq --broker sqs://eu-west-1 doctor --handler-time 90s
  dlq --profile staging doctor --strict")]
pub struct Args {
    /// The longest that a consumer takes over one message, where the config does not say
    #[arg(long, value_name = "DURATION")]
    handler_time: Option<Period>,
    /// Exit 1 if there is any finding
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct Diagnosis {
    complete: bool,
    queues: usize,
    #[serde(flatten)]
    audit: Audit,
    #[serde(skip)]
    next: String,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let surveyed = survey(context, "doctor", &[]).await?;
    let kind = context.broker().await?.kind();
    let mut audit = audit(kind, &surveyed.queues, args.handler_time.map(|time| time.0));
    audit.unknown.splice(..0, surveyed.gaps);
    let diagnosis = Diagnosis {
        complete: audit.unknown.is_empty(),
        queues: surveyed.queues.len(),
        audit,
        next: context.command_line(&["check"]),
    };
    context.print(&diagnosis)?;
    if !diagnosis.complete {
        ui::notice("The audit is incomplete: part of the set-up could not be read.");
    }
    Ok(if args.strict && !diagnosis.audit.findings.is_empty() {
        Exit::FAILED
    } else if diagnosis.complete {
        Exit::DONE
    } else {
        Exit::PARTIAL
    })
}

impl Report for Diagnosis {
    fn page(&self) -> Page {
        let audit = &self.audit;
        let mut blocks = Vec::new();
        for findings in audit.findings.chunk_by(|a, b| a.rule == b.rule) {
            let rule = findings[0].rule.to_possible_value().unwrap_or_default();
            let problems = findings
                .iter()
                .map(|finding| format!("{}: {}", finding.queue, finding.problem));
            blocks.push(Block::Heading(rule.get_name().to_owned()));
            blocks.push(Block::Bullets(problems.collect()));
            blocks.push(Block::Line(format!("Fix: {}.", findings[0].fix)));
        }
        let not_checked = audit.not_checked.iter().map(ToString::to_string).collect();
        for (heading, lines) in [
            ("Unknown", audit.unknown.clone()),
            ("Not checked", not_checked),
        ] {
            if !lines.is_empty() {
                blocks.extend([Block::Heading(heading.to_owned()), Block::Bullets(lines)]);
            }
        }
        let totals = [
            ("Queues", self.queues),
            ("Dead-letter queues", audit.dead_letter_queues),
            ("Findings", audit.findings.len()),
            ("Accepted in the config", audit.accepted),
        ];
        blocks.push(Block::Heading("Summary".to_owned()));
        blocks.push(Block::Facts(
            totals
                .map(|(label, total)| (label, ui::count(total as u64)))
                .into(),
        ));
        blocks.push(Block::Next {
            label: "Check what they hold".to_owned(),
            command: self.next.clone(),
        });
        Page { blocks }
    }

    fn rows_member(&self) -> Option<&'static str> {
        Some("findings")
    }
}
