//! Changing a queue: plan, preflight, pacing, guard and engine.

pub mod edit;
pub mod plan_file;
pub mod policy;
pub mod request;
pub mod signed;
