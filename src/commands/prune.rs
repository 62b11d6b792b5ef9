//! `dlq prune`: deletes archives whose retention is over. The audit file and the runs' journals
//! stay, so reports and `audit --id` still work.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::context::Context;
use crate::config::Role;
use crate::error::{Doing, Error, Exit, Result};
use crate::journal::audit::Event;
use crate::journal::run::Run;
use crate::journal::{Operation, State};
use crate::replay::request::Period;
use crate::ui::{self, Block, Page, Report, Table};

const EXAMPLES: &str = "\
Examples:
  dlq prune --dry-run              what would go, and what must stay
  dlq prune --yes                  from cron
  dlq prune --older-than 90d";

const USUAL_RETENTION: Duration = Duration::from_hours(30 * 24);

/// Delete archived messages whose retention is over; they can then no longer be restored
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only runs that ended longer ago; never less than the config's retention [default: that, or 30d]
    #[arg(long, value_name = "DURATION")]
    older_than: Option<Period>,

    /// The reason, for the audit file
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,

    /// Show what would go, and delete nothing
    #[arg(long)]
    dry_run: bool,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

#[derive(Serialize)]
struct Pruning {
    dry_run: bool,
    retention_seconds: u64,
    /// How many archives went, or would go, and their size.
    pruned: u64,
    bytes: u64,
    archives: Vec<Archive>,
}

#[derive(Serialize)]
struct Archive {
    operation: String,
    queue: Option<String>,
    ended_at: Option<Timestamp>,
    bytes: u64,
    /// Why it stays; `None` if it is due.
    kept: Option<Kept>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kept {
    Running,
    Resumable,
    Recent,
    Unreadable,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    context.require(
        if args.dry_run {
            Role::Metadata
        } else {
            Role::Discard
        },
        "prune",
        "",
    )?;
    let (retention, state) = (retention(&args, context)?, context.state()?);
    let mut archives = Vec::new();
    for id in state.operation_ids()? {
        archives.extend(examine(&state, &id, retention)?.map(|(archive, _)| archive));
    }
    let mut report = Pruning::new(true, retention, archives);
    if !args.dry_run {
        if report.pruned > 0 && !args.yes {
            confirm(&report).await?;
        }
        let mut archives = Vec::new();
        for archive in report.archives {
            if context.interrupt.is_cancelled() {
                return Err(Error {
                    message: "interrupted; `dlq audit --action prune` lists what went".to_owned(),
                    ..Error::interrupted()
                });
            }
            archives.extend(match archive.kept {
                None => prune(&state, &archive.operation, retention, args.why.as_deref())?,
                Some(_) => Some(archive),
            });
        }
        report = Pruning::new(false, retention, archives);
    }
    context.print(&report)?;
    let unreadable = report
        .archives
        .iter()
        .any(|archive| archive.kept == Some(Kept::Unreadable));
    Ok(if unreadable {
        Exit::PARTIAL
    } else {
        Exit::DONE
    })
}

fn retention(args: &Args, context: &Context) -> Result<Duration> {
    match (args.older_than, context.config.retention()) {
        (Some(asked), Some(least)) if asked.0 < least => {
            let refusal =
                Error::refused(format!("policy keeps archives for {}", ui::duration(least))).hint(
                    format!(
                        "leave out --older-than, or change `retention` in {}",
                        context.config.name()
                    ),
                );
            Err(context.on_record(refusal, "prune", ""))
        }
        (asked, set) => Ok(asked
            .map(|period| period.0)
            .or(set)
            .unwrap_or(USUAL_RETENTION)),
    }
}

async fn confirm(report: &Pruning) -> Result<()> {
    ui::show(&report.page());
    if !ui::is_interactive() {
        return Err(Error::usage("there is no terminal to ask at")
            .hint("add --yes to delete these archives"));
    }
    let agreed = ui::confirm(format!(
        "Delete {} for good?",
        ui::counted(report.pruned, "archive")
    ))
    .await?;
    agreed
        .then_some(())
        .ok_or_else(|| Error::refused("declined; nothing was deleted"))
}

/// Judges it again, under its lock: it may have been resumed or restored while we asked.
fn prune(
    state: &State,
    id: &str,
    retention: Duration,
    why: Option<&str>,
) -> Result<Option<Archive>> {
    let Some((archive, locked)) = examine(state, id, retention)? else {
        return Ok(None);
    };
    if archive.kept.is_none() {
        state.audit().record(Event {
            action: "prune",
            queue: archive.queue.as_deref().unwrap_or_default(),
            operation: Some(id),
            details: json!({ "why": why, "bytes": archive.bytes, "retention": ui::duration(retention) }),
        })?;
        locked.prune()?;
    }
    Ok(Some(archive))
}

/// `None` if it has no archive. Unless it is running, the operation comes back locked.
fn examine(state: &State, id: &str, retention: Duration) -> Result<Option<(Archive, Operation)>> {
    let mut operation = state.operation(id)?;
    let mut archive = Archive {
        operation: id.to_owned(),
        queue: None,
        ended_at: None,
        bytes: 0,
        kept: None,
    };
    let segments = operation.segments()?;
    if segments.is_empty() {
        return Ok(None);
    }
    let idle = operation.try_lock()?;
    for path in segments {
        let reading = || format!("cannot read {}", path.display());
        let metadata = path.metadata().doing(reading)?;
        archive.bytes += metadata.len();
        // A look that renewed a queue has an archive and no journal.
        archive.ended_at = Timestamp::try_from(metadata.modified().doing(reading)?).ok();
    }
    match Run::load(state.operation(id)?) {
        Ok(Some(Run {
            record, history, ..
        })) => {
            archive.queue = Some(record.queue);
            archive.kept = history.can_resume().then_some(Kept::Resumable);
            archive.ended_at = history.ending.map(|ending| ending.at).or(archive.ended_at);
        }
        Ok(None) => {}
        Err(error) => {
            ui::notice(&format!("Keeping {id}: {error}"));
            archive.kept = Some(Kept::Unreadable);
        }
    }
    let age = archive
        .ended_at
        .and_then(|at| Duration::try_from(Timestamp::now().duration_since(at)).ok());
    let recent = age
        .is_none_or(|age| age < retention)
        .then_some(Kept::Recent);
    archive.kept = (!idle).then_some(Kept::Running).or(archive.kept).or(recent);
    Ok(Some((archive, operation)))
}

impl Pruning {
    fn new(dry_run: bool, retention: Duration, archives: Vec<Archive>) -> Self {
        let due = || archives.iter().filter(|archive| archive.kept.is_none());
        let (pruned, bytes) = (
            due().count() as u64,
            due().map(|archive| archive.bytes).sum(),
        );
        Self {
            dry_run,
            retention_seconds: retention.as_secs(),
            pruned,
            bytes,
            archives,
        }
    }
}

impl Report for Pruning {
    fn page(&self) -> Page {
        let gone = if self.dry_run {
            "Would delete"
        } else {
            "Deleted"
        };
        let row = |archive: &Archive| {
            let fate = match archive.kept {
                None if self.dry_run => "due",
                None => "deleted",
                Some(Kept::Running) => "kept: going on",
                Some(Kept::Resumable) => "kept: can be resumed",
                Some(Kept::Unreadable) => "kept: its journal cannot be read",
                Some(Kept::Recent) => return None,
            };
            let ended = archive.ended_at.map(ui::moment).unwrap_or_default();
            let queue = archive.queue.clone().unwrap_or_default();
            Some(vec![
                archive.operation.clone(),
                queue,
                ended,
                ui::bytes(archive.bytes),
                fate.to_owned(),
            ])
        };
        let rows: Vec<_> = self.archives.iter().filter_map(row).collect();
        let summary = format!(
            "{gone} {} ({}); {} within the retention of {}.",
            ui::counted(self.pruned, "archive"),
            ui::bytes(self.bytes),
            self.archives.len() - rows.len(),
            ui::duration(Duration::from_secs(self.retention_seconds)),
        );
        let columns = vec!["Operation", "Queue", "Ended", "Size", "Archive"];
        let table = (!rows.is_empty()).then_some(Block::Table(Table { columns, rows }));
        Page {
            blocks: table.into_iter().chain([Block::Line(summary)]).collect(),
        }
    }

    fn rows_member(&self) -> Option<&'static str> {
        Some("archives")
    }
}
