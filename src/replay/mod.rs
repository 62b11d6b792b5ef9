//! Changing a queue: plan, preflight, pacing, guard and engine.

pub mod edit;
pub mod elsewhere;
pub mod engine;
pub mod examine;
pub mod guard;
pub mod intake;
pub mod limits;
mod pace;
pub mod plan;
pub mod plan_file;
pub mod policy;
pub mod preflight;
pub mod refresh;
pub mod request;
pub mod restore;
pub mod signals;
pub mod signed;
pub mod wanted;
