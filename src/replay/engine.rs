//! The engine that every change runs on. Its stages work at once, joined by queues:
//!
//! ```text
//! feed -> archive (fsync) -> send (paced) -> confirm -> journal (fsync) -> remove
//! ```
//!
//! while watchers feed the guard. Any of them can stop the run; what is in flight is then settled,
//! and the rest stays where it is.

mod feed;
mod send;
mod settle;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::elsewhere::Elsewhere;
use super::guard::{Guard, Returns, Stage};
use super::intake::{Candidate, Holds, Intake, Routed};
use super::plan::{Reach, arrange};
use super::preflight::Preflight;
use super::request::Rate;
use super::signals::Signal;
use crate::broker::{Lease, Publisher, Removal, Scan, Vault};
use crate::error::{Error, Exit, Kind};
use crate::journal::run::{Counts, Event, Log, Seqs};
use crate::message::Text;

/// Why a run ended before its work did.
#[derive(Clone, Debug)]
pub enum Stop {
    /// By the guard, an operator or an outage.
    Halted(String),
    Interrupted,
    /// Something must be mended first, such as a full disk.
    Failed(Error),
}

impl Stop {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Halted(_) => Exit::STOPPED,
            Self::Interrupted => Exit::INTERRUPTED,
            Self::Failed(_) => Exit::FAILED,
        }
    }

    pub fn why(&self) -> String {
        match self {
            Self::Halted(why) => why.clone(),
            Self::Interrupted => "interrupted".to_owned(),
            Self::Failed(Error {
                message,
                hint: Some(hint),
                ..
            }) => format!("{message}; {hint}"),
            Self::Failed(error) => error.message.clone(),
        }
    }
}

/// How a run stands, for the live display.
pub struct Snapshot {
    pub stage: Option<Stage>,
    pub rate: Rate,
    pub counts: Counts,
    pub backlog: Option<u64>,
    /// All that is selected has been found.
    pub listed: bool,
}

/// One session of a run.
pub struct Engine<'a> {
    pub preflight: &'a Preflight,
    pub lease: &'a dyn Lease,
    pub vault: &'a dyn Vault,
    pub log: &'a Log,
    pub removal: Removal<'a>,
    pub signals: &'a [Signal],
    pub interrupt: &'a CancellationToken,
    pub show: &'a (dyn Fn(&Snapshot) + Sync),
    /// Whether the broker's errors can be outages that pass by themselves.
    pub remote: bool,
    /// The tail of the dead-letter queue cannot be read until its backlog is held.
    pub reading_holds: bool,
}

/// What the plan was made from.
pub struct Start {
    pub intake: Intake,
    pub candidates: Vec<Candidate>,
    pub reach: Reach,
    /// When the scan began.
    pub opened: Instant,
    /// `None` if nothing is to be sent.
    pub publisher: Option<Box<dyn Publisher>>,
}

/// What the stages share.
struct Session<'a> {
    engine: Engine<'a>,
    scan: Arc<dyn Scan>,
    elsewhere: Arc<Elsewhere>,
    state: Mutex<State>,
    /// No more is to be read, archived or sent.
    halt: CancellationToken,
    /// The sender may have more room.
    wake_sender: Notify,
    /// Memory has been freed, or a message removed.
    wake_feeder: Notify,
}

#[derive(Default)]
struct State {
    stop: Option<Stop>,
    unread: Option<String>,
    guard: Option<Guard>,
    routes: Vec<Routed>,
    returns: Returns,
    holds: Holds,
    /// Selected and not yet settled: how many, and their weight.
    open: u64,
    open_weight: usize,
    /// Handed to the publisher and not yet settled.
    in_flight: usize,
    removed: u64,
    removals_in_doubt: bool,
    round_trip: Duration,
    /// Which messages this session has handed over, by number.
    handed: Vec<bool>,
}

impl Engine<'_> {
    /// Runs to the end or to a stop, closes the scan, and journals how it ended.
    pub async fn run(self, start: Start) -> Option<Stop> {
        let Start {
            mut intake,
            mut candidates,
            reach,
            opened,
            publisher,
        } = start;
        let limits = &self.preflight.limits;
        self.log.note(&Event::Began {
            at: Timestamp::now(),
            actor: self.removal.claim.actor.clone(),
        });
        let elsewhere = Arc::clone(&intake.routes.elsewhere);
        let hidden =
            self.reading_holds && !matches!(reach, Reach::End(_)) || !elsewhere.queues().is_empty();
        let session = Session {
            scan: Arc::clone(&intake.scan),
            elsewhere,
            engine: self,
            state: Mutex::default(),
            halt: CancellationToken::new(),
            wake_sender: Notify::new(),
            wake_feeder: Notify::new(),
        };
        session.list(&mut candidates, &mut intake);
        if intake.routes.keep_order() {
            let canary = arrange(
                &mut candidates,
                limits.guard.as_ref().map_or(0, |guard| guard.canary),
            );
            session.state.lock().guard = limits
                .guard
                .clone()
                .map(|guard| Guard::new(guard, limits.rate, canary, hidden, opened));
        }
        session.adopt_routes(&intake);

        let examiner = Arc::clone(&intake.examiner);
        let (to_archive, unarchived) = mpsc::unbounded_channel();
        let (to_send, unsent) = mpsc::channel(1);
        let (to_settle, unsettled) = mpsc::unbounded_channel();
        let work = async {
            // Returns of an earlier session hold their keys back, so they are looked for first.
            session.look_for_returns(&examiner).await;
            session.check_signals().await;
            let pipeline = async {
                tokio::join!(
                    session.feed(intake, candidates, reach, to_archive),
                    session.archive(unarchived, to_send),
                    session.send(unsent, publisher, to_settle),
                    session.settle(unsettled),
                );
                session.last_watch().await;
            };
            tokio::select! {
                biased;
                () = pipeline => {}
                () = session.watch_brokers(&examiner) => {}
            }
        };
        tokio::select! {
            biased;
            () = session.supervise() => {}
            () = work => {}
        }
        session.finish().await
    }
}

impl Session<'_> {
    /// The first reason to stop is the one reported.
    fn stop(&self, stop: Stop) {
        self.state.lock().stop.get_or_insert(stop);
        self.halt.cancel();
    }

    fn stop_for_broker(&self, error: Error) {
        let passing = self.engine.remote && error.kind == Kind::Failed;
        let failure = Stop::Failed(error);
        self.stop(if passing {
            Stop::Halted(failure.why())
        } else {
            failure
        });
    }

    /// False, and the run stops, if the journal cannot be written.
    async fn sync(&self) -> bool {
        self.engine
            .log
            .sync()
            .await
            .map_err(|error| self.stop(Stop::Failed(error)))
            .is_ok()
    }

    fn adopt_routes(&self, intake: &Intake) {
        let state = &mut *self.state.lock();
        for routed in &intake.routes.all()[state.routes.len()..] {
            if let Some(guard) = &mut state.guard {
                guard.add_lane(routed.route.target.clone(), routed.target.info().load);
            }
            state.routes.push(routed.clone());
        }
    }

    /// Records messages that stay in the queue, grouped by why.
    fn leave(&self, left: Vec<(String, u64, Text)>) {
        let mut by_reason = indexmap::IndexMap::<String, (Seqs, Vec<Text>)>::new();
        for (why, seq, name) in left {
            let (seqs, examples) = by_reason.entry(why).or_default();
            seqs.push(seq);
            if examples.len() < 10 && !name.is_empty() {
                examples.push(name);
            }
        }
        for (why, (seqs, examples)) in by_reason {
            self.engine.log.note(&Event::Left {
                seqs,
                why,
                examples,
            });
        }
    }

    /// These are no longer in the pipeline.
    fn release(&self, count: usize, weight: usize) {
        let state = &mut *self.state.lock();
        state.open -= count as u64;
        state.open_weight -= weight;
        self.wake_feeder.notify_one();
    }

    async fn finish(self) -> Option<Stop> {
        let closed = self.scan.close().await;
        let closed = closed.map_err(|error| self.stop_for_broker(error)).is_ok();
        let (stopped, unread, settled) = {
            let state = &mut *self.state.lock();
            (
                state.stop.as_ref().map(Stop::why),
                state.unread.take(),
                closed && !state.removals_in_doubt,
            )
        };
        self.engine.log.note(&Event::Ended {
            at: Timestamp::now(),
            stopped,
            unread,
            settled,
        });
        self.sync().await;
        self.state.into_inner().stop
    }
}
