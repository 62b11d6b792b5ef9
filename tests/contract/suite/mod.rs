//! What every adapter must do alike.

mod bad_input;
mod changing;
mod lease;
mod looking;
mod main_job;
mod undo;

const CAUSES: &[&str] = &["TIMEOUT", "VALIDATION_FAILED", "DUPLICATE_ORDER"];
