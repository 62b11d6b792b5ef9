//! One operator at a time. Message safety never rests on this; it prevents split scans and
//! doubled rates, and carries the remote stop.

use std::os::unix::fs::MetadataExt;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Publisher;
use crate::error::{Error, Kind, Result};

/// Keeps itself alive in the background, and notices a stop within about a second.
#[async_trait]
pub trait Lease: Send + Sync {
    /// Cheap: no call to the broker.
    fn state(&self) -> LeaseState;

    /// Sets the short line that `dlq status` shows elsewhere. Cheap: no call to the broker.
    fn report(&self, progress: String);

    /// Fails with `Kind::Denied`, where that can be known beforehand, if sending is not permitted.
    async fn publisher(&self) -> Result<Box<dyn Publisher>>;

    /// Creates a durable queue of the leased one's kind that deletes nothing sooner than it does.
    async fn create_sibling(&self, name: &str) -> Result<()>;

    /// Called after the scan is closed. A lease that is never released lapses by itself.
    async fn release(&self);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LeaseState {
    Held,
    StopRequested { by: String },
    Lost(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// The operation's ID, which a resumed run keeps.
    pub run: String,
    /// The command: `replay`, `discard`, ...
    pub action: String,
    pub actor: String,
    pub host: String,
    pub pid: u32,
    pub since: Timestamp,
}

impl Claim {
    pub fn new(run: &str, action: &str, actor: &str) -> Self {
        Self {
            run: run.to_owned(),
            action: action.to_owned(),
            actor: actor.to_owned(),
            host: this_host().unwrap_or_default(),
            pid: std::process::id(),
            since: Timestamp::now(),
        }
    }

    /// Whether its process was on this machine and is gone, so that nobody need wait for the
    /// claim to lapse.
    pub fn is_abandoned(&self) -> bool {
        let Ok(pid @ 1..) = libc::pid_t::try_from(self.pid) else {
            return false;
        };
        this_host().is_some_and(|host| host == self.host)
            // SAFETY: signal 0 sends nothing; it only asks whether the process exists.
            && unsafe { libc::kill(pid, 0) } != 0
            && std::io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
    }
}

fn this_host() -> Option<String> {
    let namespace = std::fs::metadata("/proc/self/ns/pid").map(|link| link.ino());
    Some(host_name(whoami::hostname().ok()?, namespace.ok()))
}

/// A container can have its machine's name and yet see none of its processes, so it gets a suffix.
fn host_name(name: String, pid_namespace: Option<u64>) -> String {
    const MACHINES_OWN: u64 = 0xEFFF_FFFC;
    match pid_namespace {
        None | Some(MACHINES_OWN) => name,
        Some(number) => format!("{name}.{:04x}", number & 0xFFFF),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Holder {
    /// `None` when the queue is held but the holder does not answer.
    pub claim: Option<Claim>,
    pub progress: Option<String>,
}

impl Holder {
    pub fn describe(&self) -> String {
        match &self.claim {
            Some(Claim {
                run,
                action,
                actor,
                host,
                since,
                ..
            }) => {
                format!("{actor} on {host} ({action} {run}, since {since:.0})")
            }
            None => "an operator who does not answer".to_owned(),
        }
    }

    /// The error, with exit 5, for whoever comes second.
    pub fn refusal(&self, queue: &str) -> Error {
        Error::new(
            Kind::Held,
            format!("{queue} is held by {}", self.describe()),
        )
        .hint("follow that run with `dlq status QUEUE`, or end it with `dlq stop QUEUE`")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_claim_from_among_our_own_processes_can_be_known_abandoned() {
        let mut claim = Claim::new("run", "replay", "oncall");
        assert!(!claim.is_abandoned());
        claim.pid = libc::pid_t::MAX as u32;
        assert!(claim.is_abandoned());
        claim.host = host_name(whoami::hostname().unwrap(), Some(0xF000_FFFF));
        assert!(!claim.is_abandoned());
    }
}
