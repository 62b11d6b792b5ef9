//! A live consumer of a rig's source queue.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use super::{Rig, Seen, wait_until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Accept,
    /// The message is dead-lettered.
    Fail,
}

#[derive(Clone)]
pub struct Handled {
    pub message: Seen,
    pub verdict: Verdict,
    pub at: Instant,
}

/// Runs until dropped.
pub struct Consumer {
    handled: Arc<Mutex<Vec<Handled>>>,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Consumer {
    /// Returns once the broker knows of the consumer. A slow one sleeps in `handle`.
    pub fn start(rig: &dyn Rig, mut handle: impl FnMut(&Seen) -> Verdict + Send + 'static) -> Self {
        let mut worker = rig.worker(20);
        let handled = Arc::new(Mutex::new(Vec::new()));
        let stop = Arc::new(AtomicBool::new(false));
        let (log, stopped) = (handled.clone(), stop.clone());
        let thread = std::thread::spawn(move || {
            while !stopped.load(Ordering::Relaxed) {
                worker.work(&mut |message| {
                    let verdict = handle(message);
                    log.lock().unwrap().push(Handled {
                        message: message.clone(),
                        verdict,
                        at: Instant::now(),
                    });
                    verdict
                });
            }
        });
        Self {
            handled,
            stop,
            thread: Some(thread),
        }
    }

    pub fn healthy(rig: &dyn Rig) -> Self {
        Self::start(rig, |_| Verdict::Accept)
    }

    pub fn broken(rig: &dyn Rig) -> Self {
        Self::start(rig, |_| Verdict::Fail)
    }

    /// Every delivery so far, in order.
    pub fn handled(&self) -> Vec<Handled> {
        self.handled.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.handled.lock().unwrap().len()
    }

    pub fn accepted(&self) -> Vec<Seen> {
        let handled = self.handled().into_iter();
        handled
            .filter(|one| one.verdict == Verdict::Accept)
            .map(|one| one.message)
            .collect()
    }

    /// Waits for at least `count` deliveries.
    #[track_caller]
    pub fn wait_for(&self, count: usize) {
        wait_until(&format!("the consumer has had {count} messages"), || {
            self.count() >= count
        });
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let ended = self.thread.take().unwrap().join();
        assert!(
            ended.is_ok() || std::thread::panicking(),
            "the consumer panicked"
        );
    }
}
