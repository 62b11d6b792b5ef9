//! The last stages: confirm, journal, remove, in that order and never otherwise.

use std::time::Duration;

use foldhash::HashMap;
use futures::StreamExt;
use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::send::Ticket;
use super::{Session, Stop};
use crate::broker::{Archived, Confirms, Delivery, Receipt, Removable};
use crate::journal::run::{Event, Seqs};
use crate::replay::limits::MAX_WINDOW;

const REMOVALS_AT_ONCE: usize = 32;

pub struct Passenger {
    pub ticket: Ticket,
    pub archived: Archived,
    /// `None` for a message that is only to be removed.
    pub route: Option<usize>,
}

/// Messages handed over together. `confirms` answers for those that have a route.
pub struct Flight {
    pub passengers: Vec<Passenger>,
    pub confirms: Confirms,
    pub began: Instant,
}

/// Answered flights, on record and ready for removal.
#[derive(Default)]
struct Landed {
    removable: Vec<Removable>,
    seqs: Vec<u64>,
    /// Of all the passengers, whatever their answer.
    count: usize,
    weight: usize,
    began: Option<Instant>,
}

impl Session<'_> {
    pub(super) async fn settle(&self, mut flights: mpsc::UnboundedReceiver<Flight>) {
        let answered = |flight: Flight| async move {
            (flight.passengers, flight.confirms.await, flight.began)
        };
        futures::stream::poll_fn(|context| flights.poll_recv(context))
            .map(answered)
            .buffered(MAX_WINDOW)
            // Answers that came in during one sync share the next.
            .ready_chunks(MAX_WINDOW)
            .then(|answers| self.record(answers))
            .for_each_concurrent(REMOVALS_AT_ONCE, |landed| self.remove(landed))
            .await;
    }

    async fn record(&self, answers: Vec<(Vec<Passenger>, Vec<Delivery>, Instant)>) -> Landed {
        let mut landed = Landed::default();
        let (mut new_ids, mut left) = (Vec::new(), Vec::new());
        for (passengers, deliveries, began) in answers {
            landed.began = Some(began);
            let mut deliveries = deliveries.into_iter();
            for Passenger {
                ticket,
                archived,
                route,
            } in passengers
            {
                landed.count += 1;
                landed.weight += ticket.weight;
                let (removable, delivery) = match route {
                    None => (
                        Some(archived.retired()),
                        Delivery::Confirmed { new_id: None },
                    ),
                    Some(route) => {
                        let delivery = deliveries
                            .next()
                            .unwrap_or_else(|| Delivery::Unknown("no answer".to_owned()));
                        self.tell_guard(route, &ticket, &delivery);
                        (archived.delivered(&delivery), delivery)
                    }
                };
                landed.removable.extend(removable);
                match delivery {
                    Delivery::Confirmed { new_id } => {
                        landed.seqs.push(ticket.seq);
                        new_ids.push(new_id);
                        if let Some(revision) = ticket.revision.filter(|_| route.is_some()) {
                            self.engine.log.note(&Event::Revised {
                                seq: ticket.seq,
                                revision,
                            });
                        }
                    }
                    Delivery::Refused(why) => left.push((why, ticket.seq, ticket.entry.name())),
                    Delivery::Unknown(why) => {
                        self.stop(Stop::Halted(format!(
                            "the broker did not confirm a send: {why}"
                        )));
                        left.push((
                            format!("perhaps delivered, so kept: {why}"),
                            ticket.seq,
                            ticket.entry.name(),
                        ));
                    }
                }
            }
        }
        self.leave(left);
        if !landed.seqs.is_empty() {
            if new_ids.iter().all(Option::is_none) {
                new_ids.clear();
            }
            let seqs = landed.seqs.iter().copied().collect();
            self.engine.log.note(&Event::Done {
                at: Timestamp::now(),
                seqs,
                new_ids,
            });
            if !self.sync().await {
                self.engine.log.note(&Event::Stuck {
                    seqs: landed.seqs.drain(..).collect(),
                });
                landed.removable.clear();
            }
        }
        landed
    }

    fn tell_guard(&self, route: usize, ticket: &Ticket, delivery: &Delivery) {
        let confirmed = matches!(delivery, Delivery::Confirmed { .. });
        let state = &mut *self.state.lock();
        if let Some(guard) = &mut state.guard {
            guard.settle(route, ticket.seq, confirmed);
        }
        if !confirmed && state.routes[route].route.purpose == crate::broker::Purpose::Replay {
            state.holds.hold(ticket.key, ticket.place);
        }
    }

    async fn remove(&self, landed: Landed) {
        let mut removed = landed.removable.len();
        if removed > 0 {
            let stuck: Seqs = match self
                .scan
                .remove(&landed.removable, self.engine.removal)
                .await
            {
                Ok(failures) if failures.is_empty() => Seqs::default(),
                Ok(failures) => {
                    self.stop(Stop::Halted(format!(
                        "a message could not be removed: {}",
                        failures[0].1
                    )));
                    let failed: HashMap<Receipt, String> = failures.into_iter().collect();
                    let numbered = landed.removable.iter().zip(&landed.seqs);
                    numbered
                        .filter(|(letter, _)| failed.contains_key(&letter.receipt()))
                        .map(|(_, seq)| *seq)
                        .collect()
                }
                // Whether they are gone is unknown, which an unsettled end of the journal says.
                Err(error) => {
                    self.stop_for_broker(error);
                    self.state.lock().removals_in_doubt = true;
                    removed = 0;
                    Seqs::default()
                }
            };
            if !stuck.is_empty() {
                self.engine.log.note(&Event::Stuck { seqs: stuck });
            }
        }
        {
            let state = &mut *self.state.lock();
            state.in_flight -= landed.count;
            state.removed += removed as u64;
            let took = landed.began.map_or(Duration::ZERO, |began| began.elapsed());
            state.round_trip = (state.round_trip * 3 + took) / 4;
        }
        self.release(landed.count, landed.weight);
        self.wake_sender.notify_one();
    }
}
