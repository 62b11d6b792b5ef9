use std::time::Duration;

use futures::FutureExt;
use serde::Serialize;
use serde_json::json;

use super::context::Context;
use super::status::HolderView;
use crate::broker::Broker;
use crate::error::{Error, Exit, Result};
use crate::journal::audit::Event;
use crate::ui::{self, Block, Page, Report};

const PATIENCE: Duration = Duration::from_secs(30);
const EXAMPLES: &str = "\
Examples:
  dlq stop orders.dlq
  dlq stop orders.dlq --why 'checkout latency is up'";

/// Stop whatever is changing a queue, from any machine; never asks
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The dead-letter queue
    queue: String,

    /// The reason, for the record
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,

    /// Accepted for scripts that pass it to every change
    #[arg(long, short = 'y', hide = true)]
    yes: bool,
}

#[derive(Serialize)]
struct Stopped {
    queue: String,
    /// A run was asked to stop, and has let go of the queue.
    stopped: bool,
    holder: Option<HolderView>,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let broker = context.broker().await?;
    let queue = broker.queue(&args.queue).await?.name;
    let why = args.why.as_deref().map(crate::triage::redact::scrub);
    let event = Event {
        action: "stop",
        queue: &queue,
        operation: None,
        details: json!({ "why": why }),
    };
    context.state()?.audit().record(event)?;
    let holder = HolderView::of(broker.request_stop(&args.queue, &context.actor).await?);
    if let Some(holder) = &holder {
        ui::notice(&format!("Asked {} to stop.", holder.description));
        let waited = tokio::time::timeout(
            PATIENCE,
            released(&*broker, &args.queue, &holder.description),
        );
        let waited = context.until_interrupted(waited.map(Ok)).await?;
        waited.map_err(|_| {
            Error::failed(format!(
                "{queue} is still held by {} after {}",
                holder.description,
                ui::duration(PATIENCE)
            ))
            .hint("if it is at its question, it will send nothing; otherwise end that process")
        })??;
    }
    context.print(&Stopped {
        queue,
        stopped: holder.is_some(),
        holder,
    })?;
    Ok(Exit::DONE)
}

async fn released(broker: &dyn Broker, queue: &str, holder: &str) -> Result<()> {
    while HolderView::of(broker.holder(queue).await?)
        .is_some_and(|now| now.description == holder || now.is_silent())
    {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    Ok(())
}

impl Report for Stopped {
    fn page(&self) -> Page {
        let line = match &self.holder {
            Some(holder) => format!(
                "Stopped {}. It can be resumed where it ran.",
                holder.description
            ),
            None => format!(
                "Nobody is changing {}, so there was nothing to stop.",
                self.queue
            ),
        };
        Page {
            blocks: vec![Block::Line(line)],
        }
    }
}
