//! Reading a queue on every core, where reading holds nothing. A message that changes threads
//! leaves the processor's cache, so each lane takes its own portion from bytes to result.

use std::sync::{Arc, mpsc};
use std::{mem, thread};

use parking_lot::Mutex;

use super::{Coverage, Letter, Read};
use crate::error::{Doing, Result};

/// About what a portion should weigh, to stay in one core's cache.
pub const PORTION_BYTES: usize = 256 << 10;
/// Portions are claimed and taken one at a time, which more lanes would only wait for.
const MOST_LANES: usize = 8;
/// No other portion is claimed beside one of this size, so memory does not grow with the cores.
const OUTSIZED: usize = 2 << 20;

/// The messages of a [`Scan`](super::Scan), for threads that may block.
pub trait Source: Send + Sync {
    /// The next part of the queue. Rather than wait for messages, it gives an empty one.
    fn claim(&self) -> Result<Portion<'_>>;
}

pub enum Portion<'a> {
    Letters {
        bytes: usize,
        /// Finishes the reading, beside other portions.
        finish: Box<dyn FnOnce() -> Result<Vec<Letter>> + 'a>,
    },
    End(Coverage),
}

impl Portion<'_> {
    pub fn of(letters: Vec<Letter>) -> Self {
        Self::Letters {
            bytes: letters.iter().map(|letter| letter.message.weight()).sum(),
            finish: Box::new(|| Ok(letters)),
        }
    }
}

impl dyn Source {
    /// What [`Scan::read`](super::Scan::read) gives.
    pub async fn read(self: Arc<Self>) -> Result<Read> {
        let read = move || {
            loop {
                match self.claim()? {
                    Portion::End(coverage) => return Ok(Read::End(coverage)),
                    Portion::Letters { finish, .. } => match finish()? {
                        letters if letters.is_empty() => {}
                        letters => return Ok(Read::Letters(letters)),
                    },
                }
            }
        };
        let read = tokio::task::spawn_blocking(read).await;
        read.doing(|| "cannot read the messages")?
    }

    /// Runs `work` on several portions at once, and `take` on each result in the queue's order,
    /// until it returns false. Gives the coverage if the end was reached. Blocks.
    ///
    /// With `one_lane`, no work is done on portions that are never taken.
    pub fn in_lanes<T>(
        &self,
        one_lane: bool,
        work: impl Fn(Vec<Letter>) -> Result<T> + Sync,
        take: impl FnMut(&mut T) -> Result<bool> + Send,
    ) -> Result<Option<Coverage>> {
        // `take` is handed from each portion to the next. The lane that ends the pass keeps it,
        // and so ends the others.
        let (hand_on, first_turn) = mpsc::sync_channel(1);
        let _ = hand_on.send(take);
        let last_turn = Mutex::new(first_turn);
        let lane = || -> Result<Option<Coverage>> {
            loop {
                let (hand_on, next_turn) = mpsc::sync_channel(1);
                let mut last = last_turn.lock();
                let (portion, turn) = (self.claim(), mem::replace(&mut *last, next_turn));
                let is_outsized = matches!(
                    portion,
                    Ok(Portion::Letters {
                        bytes: OUTSIZED..,
                        ..
                    })
                );
                let _alone = is_outsized.then_some(last);
                let mut result = match portion {
                    Ok(Portion::Letters { finish, .. }) => finish().and_then(&work),
                    Ok(Portion::End(coverage)) => return Ok(turn.recv().ok().map(|_| coverage)),
                    Err(error) => Err(error),
                };
                let Ok(mut take) = turn.recv() else {
                    return Ok(None);
                };
                if !take(result.as_mut().map_err(|error| error.clone())?)? {
                    return Ok(None);
                }
                let _ = hand_on.send(take);
            }
        };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let lanes = if one_lane { 1 } else { cores.min(MOST_LANES) };
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, lane).ok();
            let others: Vec<_> = (1..lanes).filter_map(spawn).collect();
            others.into_iter().fold(lane(), |outcome, other| {
                let other = other.join();
                let other = other.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                Ok(outcome?.or(other?))
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    use std::time::Duration;

    use super::*;
    use crate::broker::Receipt;
    use crate::error::Error;

    const PORTIONS: u64 = 200;

    /// A letter to a portion. Even ones take longer, so the next overtakes them.
    struct Numbers {
        next: AtomicU64,
        broken_from: u64,
        bytes: usize,
    }

    impl Source for Numbers {
        fn claim(&self) -> Result<Portion<'_>> {
            let number = self.next.fetch_add(1, Relaxed);
            if number >= PORTIONS {
                return Ok(Portion::End(Coverage::Complete));
            }
            let finish = Box::new(move || {
                thread::sleep(Duration::from_micros(300 * (1 - number % 2)));
                if number >= self.broken_from {
                    return Err(Error::failed(format!("portion {number}")));
                }
                Ok(vec![Letter {
                    receipt: Receipt(number, 0),
                    ..Letter::default()
                }])
            });
            Ok(Portion::Letters {
                bytes: self.bytes,
                finish,
            })
        }
    }

    fn pass(broken_from: u64, wanted: usize) -> (Vec<u64>, Result<Option<Coverage>>) {
        let source: &dyn Source = &Numbers {
            next: 0.into(),
            broken_from,
            bytes: 1,
        };
        let mut taken = Vec::new();
        let outcome = source.in_lanes(
            false,
            |letters| Ok(letters[0].receipt.0),
            |number| {
                taken.push(*number);
                Ok(taken.len() < wanted)
            },
        );
        (taken, outcome)
    }

    #[test]
    fn results_are_taken_in_order_up_to_the_end_the_first_error_or_enough() {
        let (taken, outcome) = pass(u64::MAX, usize::MAX);
        assert_eq!(taken, Vec::from_iter(0..PORTIONS));
        assert_eq!(outcome.unwrap(), Some(Coverage::Complete));

        let (taken, outcome) = pass(50, usize::MAX);
        assert_eq!(taken, Vec::from_iter(0..50));
        assert_eq!(outcome.unwrap_err().message, "portion 50");

        // A fault in what was only read ahead does not count.
        let (taken, outcome) = pass(51, 51);
        assert_eq!(taken, Vec::from_iter(0..51));
        assert_eq!(outcome.unwrap(), None);
    }

    #[test]
    fn nothing_is_read_ahead_of_an_outsized_portion_or_in_one_lane() {
        for (bytes, one_lane) in [(OUTSIZED, false), (1, true)] {
            let numbers = Numbers {
                next: 0.into(),
                broken_from: u64::MAX,
                bytes,
            };
            let alone = |number: &mut u64| {
                assert_eq!(numbers.next.load(Relaxed), *number + 1);
                Ok(true)
            };
            let source: &dyn Source = &numbers;
            let end = source.in_lanes(one_lane, |letters| Ok(letters[0].receipt.0), alone);
            assert_eq!(end.unwrap(), Some(Coverage::Complete));
        }
    }
}
