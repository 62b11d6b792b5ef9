//! Opening a queue for reading, the same way for every command.

mod drain;
mod reading;
mod safekeeping;

use std::sync::Arc;

pub use reading::{Look, Seen};

use super::context::Context;
use crate::broker::{Broker, Claim, QueueInfo, ScanOptions};
use crate::config::QueueSettings;
use crate::error::Result;
use crate::triage::Triage;

const DEFAULT_SCAN_LIMIT: u64 = 100_000;

/// `--scan-limit`, `--rotate`, `--allow-redrive-policy`.
#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
#[command(next_help_heading = "Reading", about = None, long_about = None)]
#[serde(default)]
pub struct ScanArgs {
    /// RabbitMQ and SQS: the most messages to hold at once [default: 100000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub scan_limit: Option<u64>,
    /// RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first
    #[arg(long)]
    pub rotate: bool,
    /// SQS: read although the queue's own redrive policy counts every look as a receive
    #[arg(long)]
    pub allow_redrive_policy: bool,
}

impl ScanArgs {
    /// The flags as words for a command to paste.
    pub fn words(&self) -> Vec<String> {
        let limit = self.scan_limit.map(|limit| format!("--scan-limit={limit}"));
        let rotate = self.rotate.then(|| "--rotate".to_owned());
        let redrive = self
            .allow_redrive_policy
            .then(|| "--allow-redrive-policy".to_owned());
        [limit, rotate, redrive].into_iter().flatten().collect()
    }
}

/// A queue that exists, with its config.
#[derive(Clone)]
pub struct Queue {
    pub broker: Arc<dyn Broker>,
    /// As the operator gave it: what the broker's methods take.
    pub address: String,
    pub info: QueueInfo,
    pub settings: QueueSettings,
    pub triage: Arc<Triage>,
}

impl Queue {
    pub async fn open(context: &Context, broker: Arc<dyn Broker>, address: &str) -> Result<Self> {
        let info = broker.queue(address).await?;
        let settings = context.settings(&info.name)?;
        Ok(Self {
            triage: Arc::new(Triage::new(&info, &settings.triage)?),
            address: address.to_owned(),
            broker,
            info,
            settings,
        })
    }

    /// Options for a plain look, with a `Safekeeping` that announces, audits under `command` and
    /// archives in an operation of its own.
    pub fn scan_options(
        &self,
        context: &Context,
        command: &str,
        args: &ScanArgs,
    ) -> Result<ScanOptions> {
        let keeper = safekeeping::Keeper::new(context, command, &self.info.name)?;
        Ok(ScanOptions {
            leased: false,
            watched: false,
            hold_limit: args.scan_limit.unwrap_or(DEFAULT_SCAN_LIMIT),
            wanted: None,
            rotate: args.rotate,
            allow_redrive_policy: args.allow_redrive_policy,
            resuming: false,
            boundary: None,
            safekeeping: Arc::new(keeper),
        })
    }

    /// Exit 5 if a run holds the queue and reading would disturb it.
    pub async fn refuse_if_held(&self) -> Result<()> {
        if !self.info.reading_holds {
            return Ok(());
        }
        match self.broker.holder(&self.address).await? {
            Some(holder) if !holder.claim.as_ref().is_some_and(Claim::is_abandoned) => {
                Err(holder.refusal(&self.info.name))
            }
            _ => Ok(()),
        }
    }
}
