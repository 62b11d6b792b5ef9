//! The sender: it hands archived messages to the broker as the rate, the window and the guard allow.

use std::collections::VecDeque;

use futures::FutureExt;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::settle::{Flight, Passenger};
use super::{Session, State};
use crate::broker::{Archived, Delivery, Outgoing, Publisher};
use crate::journal::run::{Entry, Revision};
use crate::replay::guard::Guard;
use crate::replay::intake::{HELD_BACK, Step};
use crate::replay::pace::Pacer;
use crate::replay::request::Rate;

/// A window is sent in several parts, so that one travels while another is confirmed.
const PARTS: usize = 4;

/// What is still needed of a candidate once its original is archived.
pub struct Ticket {
    pub seq: u64,
    pub place: u64,
    pub key: Option<u64>,
    pub entry: Entry,
    pub revision: Option<Revision>,
    pub weight: usize,
}

pub struct Ready {
    pub ticket: Ticket,
    pub step: Step,
    pub archived: Archived,
}

impl Session<'_> {
    pub(super) async fn send(
        &self,
        mut chunks: mpsc::Receiver<Vec<Ready>>,
        mut publisher: Option<Box<dyn Publisher>>,
        out: mpsc::UnboundedSender<Flight>,
    ) {
        let mut waiting = VecDeque::new();
        let mut pacer = Pacer::new(self.engine.preflight.limits.rate);
        while let Some(Some(part)) = self
            .halt
            .run_until_cancelled(self.next_part(&mut chunks, &mut waiting, &mut pacer))
            .await
        {
            let (passengers, outgoing) = part;
            let (began, count) = (Instant::now(), outgoing.len());
            let sending = match &mut publisher {
                Some(publisher) if count > 0 => publisher.send(outgoing).await,
                _ => Ok(std::future::ready(Vec::new()).boxed()),
            };
            let confirms = sending.unwrap_or_else(|error| {
                let refused = vec![Delivery::Refused(error.message.clone()); count];
                self.stop_for_broker(error);
                std::future::ready(refused).boxed()
            });
            // The settler outlives the sender.
            let _ = out.send(Flight {
                passengers,
                confirms,
                began,
            });
            tokio::task::yield_now().await;
        }
    }

    /// `None` when there is nothing more to send.
    async fn next_part(
        &self,
        chunks: &mut mpsc::Receiver<Vec<Ready>>,
        waiting: &mut VecDeque<Ready>,
        pacer: &mut Pacer,
    ) -> Option<(Vec<Passenger>, Vec<Outgoing>)> {
        loop {
            self.drop_held_back(waiting);
            if waiting.is_empty() {
                waiting.extend(chunks.recv().await?);
                continue;
            }
            let (rate, room) = self.room(waiting);
            if rate != pacer.rate() {
                *pacer = Pacer::new(rate);
            }
            // What wakes the sender can be the very failure that stopped the run.
            if self.halt.is_cancelled() {
                return None;
            }
            if room == 0 {
                self.wake_sender.notified().await;
                continue;
            }
            let excused = waiting
                .iter()
                .take(room)
                .take_while(|ready| matches!(ready.step, Step::Excuse))
                .count();
            match if excused > 0 {
                Ok(excused)
            } else {
                pacer.take(room)
            } {
                Ok(count) => return Some(self.board(waiting, count)),
                Err(wait) => tokio::time::sleep(wait).await,
            }
        }
    }

    fn drop_held_back(&self, waiting: &mut VecDeque<Ready>) {
        let (mut left, mut weight) = (Vec::new(), 0);
        while waiting
            .front()
            .is_some_and(|ready| self.state.lock().holds_back(ready))
            && let Some(Ready { ticket, .. }) = waiting.pop_front()
        {
            weight += ticket.weight;
            left.push((HELD_BACK.to_owned(), ticket.seq, ticket.entry.name()));
        }
        if !left.is_empty() {
            self.release(left.len(), weight);
            self.leave(left);
        }
    }

    /// The rate now, and how many from the front of `waiting` the window and the guard admit.
    fn room(&self, waiting: &VecDeque<Ready>) -> (Rate, usize) {
        let (state, limits) = (self.state.lock(), &self.engine.preflight.limits);
        let rate = state.guard.as_ref().map_or(limits.rate, Guard::rate);
        let window = limits.window_at(rate, state.round_trip);
        let at_once = rate
            .per_second()
            .map_or(usize::MAX, |rate| rate as usize / 50 + 1);
        let part = (window / PARTS).max(10).min(at_once);
        let most = window.saturating_sub(state.in_flight).min(part);
        let mut allowed = u64::MAX;
        let admitted = waiting
            .iter()
            .take(most)
            .enumerate()
            .take_while(|(before, ready)| {
                if let (Step::Send { route, .. }, Some(guard)) = (&ready.step, &state.guard) {
                    allowed = allowed.min(guard.room(*route));
                }
                (*before as u64) < allowed && !state.holds_back(ready)
            });
        (rate, admitted.count())
    }

    fn board(
        &self,
        waiting: &mut VecDeque<Ready>,
        count: usize,
    ) -> (Vec<Passenger>, Vec<Outgoing>) {
        let state = &mut *self.state.lock();
        state.in_flight += count;
        let (mut passengers, mut batch) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for Ready {
            ticket,
            step,
            archived,
        } in waiting.drain(..count)
        {
            let mut passenger = Passenger {
                ticket,
                archived,
                route: None,
            };
            if let Step::Send { outgoing, route } = step {
                passenger.route = Some(route);
                state.hand(route, &passenger.ticket);
                batch.push(*outgoing);
            }
            passengers.push(passenger);
        }
        (passengers, batch)
    }
}

impl State {
    fn holds_back(&self, ready: &Ready) -> bool {
        matches!(ready.step, Step::Send { .. })
            && self.holds.holds(ready.ticket.key, ready.ticket.place)
    }

    fn hand(&mut self, route: usize, ticket: &Ticket) {
        let Some(guard) = &mut self.guard else {
            return;
        };
        guard.hand(route);
        let index = ticket.seq as usize;
        self.handed.resize(self.handed.len().max(index + 1), false);
        self.handed[index] = true;
        if let Some(likeness) = ticket.entry.likeness {
            self.returns.sent(likeness, ticket.seq, ticket.key);
        }
    }
}
