//! Opening a queue for reading, the same way for every command.

use std::sync::Arc;

use super::context::Context;
use crate::broker::{Broker, QueueInfo, ScanOptions};
use crate::config::QueueSettings;
use crate::error::Result;
use crate::triage::Triage;

/// `--scan-limit`, `--rotate`, `--allow-redrive-policy`.
#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
pub struct ScanArgs {}

/// A queue that exists, with its config.
pub struct Queue {
    pub broker: Arc<dyn Broker>,
    /// As the operator gave it: what the broker's methods take.
    pub address: String,
    pub info: QueueInfo,
    pub settings: QueueSettings,
    pub triage: Arc<Triage>,
}

impl Queue {
    pub async fn open(
        _context: &Context,
        _broker: Arc<dyn Broker>,
        _address: &str,
    ) -> Result<Self> {
        todo!()
    }

    /// Options for a plain look, with a `Safekeeping` that announces, audits under `command` and
    /// archives in an operation of its own.
    pub fn scan_options(
        &self,
        _context: &Context,
        _command: &str,
        _args: &ScanArgs,
    ) -> Result<ScanOptions> {
        todo!()
    }

    /// Exit 5 if a run holds the queue and reading would disturb it.
    pub async fn refuse_if_held(&self) -> Result<()> {
        todo!()
    }
}
