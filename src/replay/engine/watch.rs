//! The watchers: they feed the guard, and stop the run on its word or an operator's.

use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use tokio::time::{Instant, sleep, timeout};

use super::{Session, Snapshot, Stop};
use crate::broker::LeaseState;
use crate::journal::run::{Event, Seqs};
use crate::replay::examine::{Arrival, Examiner, Trace};
use crate::replay::guard::{Guard, Stage};

const TICK: Duration = Duration::from_millis(50);
const LOOK_EVERY: Duration = Duration::from_millis(200);
const LOOK_LIMIT: Duration = Duration::from_secs(10);
/// After a stop, messages still on their way back are given this long, so the report counts them.
const STRAGGLERS: Duration = Duration::from_millis(1500);

impl Session<'_> {
    /// Never returns.
    pub(super) async fn supervise(&self) {
        let signals = self.engine.signals.iter().map(|signal| async move {
            loop {
                sleep(signal.interval()).await;
                if let Err(why) = signal.check().await {
                    return self.stop_sending(Stop::Halted(why));
                }
            }
        });
        let ticks = async {
            loop {
                self.tick();
                sleep(TICK).await;
            }
        };
        let interrupt = async {
            self.engine.interrupt.cancelled().await;
            self.stop(Stop::Interrupted);
        };
        tokio::join!(join_all(signals), interrupt, ticks);
    }

    /// Before the first send. The lease is among them: the question may have been open for long.
    pub(super) async fn check_signals(&self) {
        self.tick();
        for signal in self.engine.signals {
            if let Err(why) = signal.check().await {
                self.stop(Stop::Halted(why));
            }
        }
    }

    /// Once everything is sent, a flag or a probe has nothing left to stop.
    fn stop_sending(&self, stop: Stop) {
        let stage = self.state.lock().guard.as_ref().map(Guard::stage);
        if !matches!(stage, Some(Stage::LastWatch | Stage::Over)) {
            self.stop(stop);
        }
    }

    fn tick(&self) {
        match self.engine.lease.state() {
            LeaseState::Held => {}
            LeaseState::StopRequested { by } => {
                self.stop(Stop::Halted(format!("{by} asked it to stop")))
            }
            LeaseState::Lost(why) => self.stop(Stop::Halted(format!(
                "the lease on the queue was lost: {why}"
            ))),
        }
        self.consult_guard();
        let (counts, listed) = self
            .engine
            .log
            .read(|history| (history.counts(), history.listed));
        let snapshot = {
            let state = self.state.lock();
            let guard = state.guard.as_ref();
            let rate = guard.map_or(self.engine.preflight.limits.rate, Guard::rate);
            Snapshot {
                stage: guard.map(Guard::stage),
                rate,
                counts,
                backlog: guard.and_then(Guard::backlog),
                listed,
            }
        };
        (self.engine.show)(&snapshot);
    }

    fn consult_guard(&self) {
        if self.halt.is_cancelled() {
            return;
        }
        let consulted = self
            .state
            .lock()
            .guard
            .as_mut()
            .map(|guard| (guard.tick(), guard.take_resolved(), guard.take_notes()));
        let Some((verdict, seqs, notes)) = consulted else {
            return;
        };
        for text in notes {
            self.engine.log.note(&Event::Note {
                at: Timestamp::now(),
                text,
            });
        }
        match verdict {
            Ok(()) if seqs.is_empty() => {}
            Ok(()) => self.engine.log.note(&Event::Resolved { seqs }),
            Err(why) => self.stop(Stop::Halted(why)),
        }
        self.wake_sender.notify_one();
    }

    /// Never returns.
    pub(super) async fn watch_brokers(&self, examiner: &Examiner) {
        let returns = async {
            while self.look_for_returns(examiner).await {
                sleep(LOOK_EVERY).await;
            }
        };
        let loads = async {
            while self.state.lock().guard.is_some() {
                self.look_at_targets().await;
                sleep(LOOK_EVERY).await;
            }
        };
        tokio::join!(returns, loads, std::future::pending::<()>());
    }

    /// A look that fails is not reported to the guard, which stops when it has been blind too long.
    async fn look_at_targets(&self) {
        let routes = self.state.lock().routes.clone();
        let looks = routes.iter().enumerate().map(|(lane, routed)| async move {
            let asked = Instant::now();
            let load = if routed.is_reachable() {
                timeout(LOOK_LIMIT, routed.target.load()).await
            } else {
                Ok(Ok(routed.target.info().load))
            };
            if let (Ok(Ok(load)), Some(guard)) = (load, &mut self.state.lock().guard) {
                guard.observe_load(lane, asked, load);
            }
        });
        join_all(looks).await;
    }

    /// False if there is no point in looking again.
    pub(super) async fn look_for_returns(&self, examiner: &Examiner) -> bool {
        if self.state.lock().guard.is_none() {
            return false;
        }
        let asked = Instant::now();
        let arrivals = match self.scan.arrivals().await {
            Ok(arrivals) => arrivals,
            Err(error) => {
                self.stop(Stop::Halted(format!(
                    "lost sight of the dead-letter queue: {error}"
                )));
                return false;
            }
        };
        let growth = self.elsewhere.measure().await;
        let recognise = |letter| {
            let arrival = Arrival::of(letter, &examiner.triage, &examiner.run);
            match arrival.trace {
                Trace::Ours(seq) => Some((seq, arrival.key)),
                Trace::Unmarked(likeness) => {
                    let state = self.state.lock();
                    let ours = state
                        .routes
                        .iter()
                        .any(|routed| arrival.may_be_from(&routed.route.target));
                    state.returns.find(likeness).filter(|_| ours)
                }
            }
        };
        let returned: Vec<_> = arrivals.letters.iter().filter_map(recognise).collect();
        {
            let state = &mut *self.state.lock();
            // What an earlier session sent says nothing about the consumer as it is now.
            let recent = |seq: u64| {
                state
                    .handed
                    .get(seq as usize)
                    .copied()
                    .unwrap_or(seq == u64::MAX)
            };
            let ours = returned.iter().filter(|(seq, _)| recent(*seq)).count();
            if let Some(guard) = &mut state.guard {
                guard.unread = arrivals.unread.or(growth.is_doubtful.then_some(0));
                let unseen = arrivals.unseen + growth.messages;
                guard.observe_arrivals(asked, arrivals.letters.len() as u64, ours as u64, unseen);
            }
        }
        self.note_returns(returned);
        self.consult_guard();
        true
    }

    pub(super) fn note_returns(&self, returned: Vec<(u64, Option<u64>)>) {
        let mut seqs = Seqs::default();
        for (seq, key) in returned {
            self.state.lock().holds.hold(key, 0);
            if seq != u64::MAX {
                seqs.push(seq);
            }
        }
        if !seqs.is_empty() {
            self.engine.log.note(&Event::Returned { seqs });
        }
    }

    pub(super) async fn last_watch(&self) {
        if self.state.lock().handed.is_empty() {
            return;
        }
        let watched = async {
            loop {
                let over = self.state.lock().guard.as_mut().is_none_or(|guard| {
                    guard.sending_is_over();
                    guard.stage() == Stage::Over
                });
                if over {
                    return;
                }
                sleep(TICK).await;
            }
        };
        if self.halt.run_until_cancelled(watched).await.is_none() {
            self.engine
                .interrupt
                .run_until_cancelled(sleep(STRAGGLERS))
                .await;
        }
    }
}
