//! The binary on real brokers, which `scripts/brokers` starts.

#[path = "../support/mod.rs"]
pub mod support;

#[macro_use]
mod every_rig;

mod campaign;
#[cfg(feature = "kafka")]
mod kafka;
mod operator;
#[cfg(feature = "rabbitmq")]
mod rabbitmq;
mod rigs;
mod scenarios;
#[cfg(feature = "rabbitmq")]
mod secrets;
#[cfg(feature = "sqs")]
mod sqs;
mod suite;
mod watch;
