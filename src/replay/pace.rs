//! Spacing sends evenly, with no opening burst.

use std::num::NonZeroU32;
use std::time::Duration;

use governor::clock::Clock;
use governor::middleware::NoOpMiddleware;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use tokio::time::Instant;

use super::request::Rate;

/// The span that never holds more than the rate. It is over a second because the trip to the
/// broker varies, so that messages can arrive closer together than they left.
const SPAN: Duration = Duration::from_millis(1025);

/// The runtime's clock, which a simulation can replace.
#[derive(Clone, Copy)]
struct RuntimeClock(Instant);

impl Clock for RuntimeClock {
    type Instant = Duration;

    fn now(&self) -> Duration {
        self.0.elapsed()
    }
}

type Limiter = RateLimiter<NotKeyed, InMemoryState, RuntimeClock, NoOpMiddleware<Duration>>;

pub struct Pacer {
    rate: Rate,
    limiter: Option<Limiter>,
}

impl Pacer {
    /// Starts with nothing saved up, so a change of rate is no burst either.
    pub fn new(rate: Rate) -> Self {
        let limiter = rate.per_second().map(|rate| {
            // A late wake-up may catch up by 20 ms' worth. The steady rate is lower by as much,
            // so that no span ever holds more than `rate`.
            let slack = rate / 50;
            let burst = NonZeroU32::MIN.saturating_add(slack);
            let period = SPAN / (rate - slack) + Duration::from_nanos(1);
            let quota = Quota::with_period(period)
                .expect("the period is rounded up")
                .allow_burst(burst);
            let limiter = Limiter::direct_with_clock(quota, RuntimeClock(Instant::now()));
            let _ = limiter.check_n(burst);
            limiter
        });
        Self { rate, limiter }
    }

    pub fn rate(&self) -> Rate {
        self.rate
    }

    /// How many of `wanted` may go now, or how long until one may.
    pub fn take(&self, wanted: usize) -> Result<usize, Duration> {
        let Some(limiter) = &self.limiter else {
            return Ok(wanted);
        };
        limiter
            .check()
            .map_err(|later| later.wait_time_from(limiter.clock().now()))?;
        Ok(1 + (1..wanted).take_while(|_| limiter.check().is_ok()).count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn no_second_holds_more_than_the_rate_and_little_is_wasted() {
        for rate in [1, 7, 50, 333, 5000] {
            let (pacer, start) = (Pacer::new(Rate::of(rate)), Instant::now());
            let mut times = Vec::new();
            while start.elapsed() < Duration::from_secs(20) {
                match pacer.take(usize::MAX) {
                    Ok(count) => times.extend(std::iter::repeat_n(start.elapsed(), count)),
                    Err(wait) => tokio::time::sleep(wait).await,
                }
            }
            let rate = rate as usize;
            let jitter = Duration::from_millis(25);
            assert!(
                times
                    .windows(rate + 1)
                    .all(|span| span[rate] - span[0] >= Duration::from_secs(1) + jitter)
            );
            assert!(
                times.len() * 100 >= rate * 20 * 95,
                "{} at {rate}",
                times.len()
            );
        }
    }
}
