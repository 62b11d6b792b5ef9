//! Changing a queue: plan, preflight, pacing, guard and engine.

pub mod edit;
pub mod policy;
