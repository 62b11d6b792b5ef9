//! Runs the `dlq` binary, and judges it with clients that share no code with its adapters.

// Each test binary uses a different part.
#![allow(dead_code, unused_imports)]

pub mod arbitrary;
mod brokers;
mod consumer;
mod letter;
mod proxy;
pub mod ration;
pub mod rigs;
mod sandbox;

use std::net::TcpListener;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use brokers::{Brokers, PASSWORD, PrivateBroker};
pub use consumer::{Consumer, Verdict};
pub use letter::{Letter, PLANTED_EMAIL, Seen, ids, letters, sorted_ids};
pub use proxy::Proxy;
pub use rigs::Rig;
pub use sandbox::{Output, Running, Sandbox};

/// How long anything may take before it counts as a hang, on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// Drives the async clients from a plain `#[test]`.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A queue name that no other test uses.
pub fn unique(prefix: &str) -> String {
    format!(
        "{prefix}-{}",
        String::from_iter((0..8).map(|_| fastrand::lowercase()))
    )
}

/// A loopback `host:port` that was just ours and on which nothing listens.
pub fn closed_address() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().to_string()
}
