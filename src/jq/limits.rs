//! Ends a jq expression that runs too long, recurses too deep or takes too much memory.
//!
//! A watchdog thread passes the verdict, and the interpreter unwinds at its next term. A single
//! built-in that explodes never gets that far; then the watchdog ends the process, which loses no
//! message, as no crash does.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock, Weak};
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::last_resort::guarded;
use crate::error::{Doing, Error, Exit, Result};

/// Time is counted in ticks, so a process that was suspended is not charged for it.
const TICK: Duration = Duration::from_millis(20);
const MAX_TICKS: u32 = 250;
const GRACE_TICKS: u32 = 150;
const MAX_MEMORY: u64 = 256 << 20;
const MAX_STACK: usize = 16 << 20;
/// Only address space. The margin is for dropping and comparing deeply nested values.
const WORKER_STACK: usize = 256 << 20;
const MAX_WORKERS: usize = 8;

const TOO_LONG: &str = "ran for more than 5 seconds";
const TOO_LARGE: &str = "took more than 256 MiB of memory";
const TOO_DEEP: &str = "recursed too deeply";

static WORKERS: LazyLock<Result<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new()
        .num_threads(cores.min(MAX_WORKERS))
        .stack_size(WORKER_STACK)
        .build()
        .doing(|| "cannot start the threads that run jq expressions")
});

pub fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    Ok(WORKERS.as_ref().map_err(Error::clone)?.install(work))
}

/// What `work` gives for each item, in order. If it `runs_jq`, the whole batch goes to the threads
/// that run expressions, which saves a change of thread for each message.
pub fn filter_map<T: Send, U: Send>(
    runs_jq: bool,
    items: Vec<T>,
    work: impl Fn(T) -> Result<Option<U>> + Sync,
) -> Result<Vec<U>> {
    if runs_jq {
        let results = items
            .into_par_iter()
            .filter_map(|item| work(item).transpose());
        return on_workers(|| results.collect())?;
    }
    let mut results = Vec::with_capacity(items.len());
    for item in items {
        if let Some(result) = work(item)? {
            results.push(result);
        }
    }
    Ok(results)
}

pub struct Limits {
    flag: &'static str,
    /// For each worker, a count that is odd during a run.
    runs: [Counter; MAX_WORKERS],
    exceeded: OnceLock<&'static str>,
}

#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicU64);

pub struct Run<'a> {
    limits: &'a Limits,
    stack_start: usize,
}

impl Run<'_> {
    pub fn check(&self) {
        if self.stack_start.abs_diff(stack_position()) > MAX_STACK {
            let _ = self.limits.exceeded.set(TOO_DEEP);
        }
        if self.limits.exceeded.get().is_some() {
            // Unlike `panic!`, this prints nothing.
            panic::resume_unwind(Box::new(()));
        }
    }
}

fn stack_position() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl Limits {
    pub fn start(flag: &'static str) -> Result<Arc<Self>> {
        let limits = Arc::new(Self {
            flag,
            runs: Default::default(),
            exceeded: OnceLock::new(),
        });
        let watched = Arc::downgrade(&limits);
        std::thread::Builder::new()
            .spawn(move || watch(&watched))
            .doing(|| format!("cannot start the timer for {flag}"))?;
        Ok(limits)
    }

    pub fn enforce<T: Send>(&self, work: impl FnOnce(&Run<'_>) -> T + Send) -> Result<T> {
        let outcome = on_workers(|| {
            let counter = &self.runs[rayon::current_thread_index().unwrap_or(0)].0;
            let run = Run {
                limits: self,
                stack_start: stack_position(),
            };
            counter.fetch_add(1, Relaxed);
            let outcome = guarded(|| panic::catch_unwind(AssertUnwindSafe(|| work(&run))));
            counter.fetch_add(1, Relaxed);
            outcome
        });
        outcome?.map_err(|_| self.error())
    }

    fn error(&self) -> Error {
        let limit = self.exceeded.get().unwrap_or(&TOO_LARGE);
        Error::failed(format!("{} {limit} on one message", self.flag))
            .hint("look for a loop or a recursion that never ends, or use a simpler expression")
    }
}

/// A run as the watchdog has seen it.
#[derive(Clone, Copy, Default)]
struct Sighting {
    run: u64,
    ticks: u32,
    memory_before: u64,
}

fn watch(limits: &Weak<Limits>) {
    let mut sightings = [Sighting::default(); MAX_WORKERS];
    while let Some(limits) = limits.upgrade() {
        let memory = peak_memory();
        for (counter, seen) in limits.runs.iter().zip(&mut sightings) {
            let run = counter.0.load(Relaxed);
            if run % 2 == 0 || run != seen.run {
                *seen = Sighting {
                    run,
                    ticks: 0,
                    memory_before: memory,
                };
                continue;
            }
            seen.ticks += 1;
            let grown = memory.saturating_sub(seen.memory_before);
            if grown > MAX_MEMORY {
                let _ = limits.exceeded.set(TOO_LARGE);
            } else if seen.ticks > MAX_TICKS {
                let _ = limits.exceeded.set(TOO_LONG);
            }
            if grown > 3 * MAX_MEMORY || seen.ticks > MAX_TICKS + GRACE_TICKS {
                let error = limits.error();
                eprintln!("error: {error}, and had to be ended by force; no message is lost");
                std::process::exit(Exit::FAILED.0.into());
            }
        }
        drop(limits);
        std::thread::sleep(TICK);
    }
}

fn peak_memory() -> u64 {
    // SAFETY: `rusage` is plain integers, and `getrusage` only writes to the one it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage
    };
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    u64::try_from(usage.ru_maxrss).unwrap_or(0) * unit
}
