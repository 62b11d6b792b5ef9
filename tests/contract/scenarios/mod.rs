//! Guarded replays to a live consumer, on each real broker.

mod guard;
mod idempotence;
