//! The binary on `file:` queues. No broker is needed.

mod export;
mod looking;
#[path = "../support/mod.rs"]
pub mod support;

mod controls;
mod demo;
mod docs;
mod edges;
mod generated;
mod terminal;
mod undo;
mod watch;
