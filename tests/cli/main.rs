//! The binary on `file:` queues. No broker is needed.

#[path = "../support/mod.rs"]
pub mod support;

mod controls;
mod demo;
mod watch;
