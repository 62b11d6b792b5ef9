use indexmap::IndexMap;
use serde::Serialize;

use super::change::Outcome;
use super::context::Context;
use super::report::outcome;
use crate::broker::{Claim, Holder};
use crate::config::Role;
use crate::error::{Exit, Result};
use crate::journal::run::{Run, records};
use crate::ui::{Block, Page, Report};

const RECENT: usize = 10;
const EXAMPLES: &str = "\
Examples:
  dlq status orders.dlq            who is changing it now, on any machine, and your last run
  dlq status                       your recent operations, with their IDs";

/// Show who holds a queue, and how your recent operations went
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The dead-letter queue; without one, no broker is asked
    queue: Option<String>,
}

#[derive(Serialize)]
struct Status {
    queue: Option<String>,
    /// `None` where no broker was asked.
    held: Option<bool>,
    holder: Option<HolderView>,
    /// Newest first, from this machine's state folder.
    operations: Vec<Outcome>,
    #[serde(skip)]
    stop: String,
}

#[derive(Serialize)]
pub struct HolderView {
    #[serde(flatten)]
    claim: Option<Claim>,
    progress: Option<String>,
    #[serde(skip)]
    pub description: String,
}

impl HolderView {
    /// `None` for a claim whose process is known to be gone.
    pub fn of(holder: Option<Holder>) -> Option<Self> {
        let holder =
            holder.filter(|holder| !holder.claim.as_ref().is_some_and(Claim::is_abandoned))?;
        Some(Self {
            description: holder.describe(),
            claim: holder.claim,
            progress: holder.progress,
        })
    }

    pub fn is_silent(&self) -> bool {
        self.claim.is_none()
    }
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let queue = args.queue.as_deref().unwrap_or_default();
    context.require(Role::Metadata, "status", queue)?;
    let mut status = Status {
        queue: None,
        held: None,
        holder: None,
        operations: Vec::new(),
        stop: String::new(),
    };
    let mut origin = None;
    if let Some(address) = &args.queue {
        let broker = context.broker().await?;
        status.queue = Some(broker.queue(address).await?.name);
        status.holder = HolderView::of(broker.holder(address).await?);
        status.held = Some(status.holder.is_some());
        status.stop = context.command_line(&["stop", address]);
        origin = Some(context.origin()?);
    }
    let wanted = if args.queue.is_some() { 1 } else { RECENT };
    for stored in records(&context.state()?)? {
        let (operation, record) = stored?;
        let here = origin
            .as_ref()
            .is_none_or(|origin| origin.url == record.origin.url);
        if here
            && status
                .queue
                .as_ref()
                .is_none_or(|queue| *queue == record.queue)
            && let Some(run) = Run::load(operation)?
        {
            // Only a verdict that is still open is worth a look at the queue.
            let refresh = status.held == Some(false) && run.history.counts().unverified() > 0;
            status
                .operations
                .push(outcome(context, "status", run, refresh).await?);
        }
        if status.operations.len() == wanted {
            break;
        }
    }
    context.print(&status)?;
    Ok(Exit::DONE)
}

impl Status {
    /// A list for each broker, since queues on different ones often share a name.
    fn recent(&self) -> Page {
        let mut lists = IndexMap::<_, Vec<_>>::new();
        for operation in &self.operations {
            lists
                .entry(&operation.broker)
                .or_default()
                .push(operation.headline());
        }
        let list = |(broker, lines)| {
            [
                Block::Heading(format!("On {broker}")),
                Block::Bullets(lines),
            ]
        };
        let mut blocks: Vec<_> = lists.into_iter().flat_map(list).collect();
        if blocks.is_empty() {
            blocks.push(Block::Line(
                "No operation has been run from here.".to_owned(),
            ));
        }
        Page { blocks }
    }
}

impl Report for Status {
    fn page(&self) -> Page {
        let Some(queue) = &self.queue else {
            return self.recent();
        };
        let Some(holder) = &self.holder else {
            let mut blocks = vec![Block::Line(format!("Nobody is changing {queue}."))];
            blocks.extend(self.operations.iter().flat_map(|last| last.page().blocks));
            return Page { blocks };
        };
        let mut blocks = vec![Block::Line(format!(
            "{queue} is held by {}.",
            holder.description
        ))];
        blocks.extend(
            holder
                .progress
                .clone()
                .map(|progress| Block::Facts(vec![("Progress", progress)])),
        );
        blocks.push(Block::Next {
            label: "To stop it".to_owned(),
            command: self.stop.clone(),
        });
        Page { blocks }
    }
}
