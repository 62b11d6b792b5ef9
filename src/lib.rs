//! The library behind the `dlq` command. `docs/architecture.md` maps it; imports run down this
//! list of layers: commands, ui, config, replay, triage, adapters, journal, broker, message.

pub mod adapters;
pub mod broker;
pub mod commands;
pub mod config;
pub mod error;
pub mod journal;
pub mod jq;
pub mod message;
pub mod replay;
pub mod select;
pub mod triage;
pub mod ui;
pub mod watch;
