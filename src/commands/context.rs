//! What every command starts from: the global flags, settled against environment and config.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::broker::Broker;
use crate::config::{QueueSettings, Role};
use crate::error::Result;
use crate::journal::State;
use crate::replay::policy::FlagSource;
use crate::ui::Format;

pub struct Context {
    /// `--format`, if given.
    pub format: Option<Format>,
    pub actor: String,
    /// Cancelled by Ctrl-C, SIGTERM or SIGHUP. A second signal ends the process at once.
    pub interrupt: CancellationToken,
}

impl Context {
    pub fn print(&self, report: &impl crate::ui::Report) -> Result<()> {
        crate::ui::print(self.format.unwrap_or_default(), report)
    }

    /// Opens the state folder, creating it on first use.
    pub fn state(&self) -> Result<State> {
        todo!()
    }

    /// Connects once; `main` closes the connection.
    pub async fn broker(&self) -> Result<Arc<dyn Broker>> {
        todo!()
    }

    /// As `broker`, for a stored operation or plan: falls back on its profile and URL if none is
    /// given now, and refuses a different broker.
    pub async fn broker_of(&self, _origin: &Origin) -> Result<Arc<dyn Broker>> {
        todo!()
    }

    /// The broker in use, for storing.
    pub fn origin(&self) -> Result<Origin> {
        todo!()
    }

    pub fn settings(&self, _queue: &str) -> Result<QueueSettings> {
        todo!()
    }

    /// Refuses (exit 6), on the record, unless the actor has the role. With no roles configured,
    /// everyone has all.
    pub fn require(&self, _role: Role, _command: &str, _queue: &str) -> Result<()> {
        todo!()
    }

    /// A flag named in the config, or else a file of that path.
    pub fn flag(&self, _name: &str) -> Result<FlagSource> {
        todo!()
    }

    /// `dlq`, the global flags that reach this broker again (no credentials), then the words,
    /// quoted for a shell.
    pub fn command_line(&self, _words: &[impl AsRef<str>]) -> String {
        todo!()
    }
}

pub use crate::journal::Origin;
