//! Watching a whole broker: finding its dead-letter queues, judging their figures against
//! thresholds, and auditing their set-up. Nothing here knows a broker's client.

pub mod discover;
pub mod doctor;
pub mod figures;
pub mod judge;
pub mod names;
pub mod samples;
mod thresholds;

pub use thresholds::Thresholds;
