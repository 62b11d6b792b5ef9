//! How deep a queue is, once what other readers held has come back. The locks of a killed reader
//! are free before its messages are, and a count leaves out all that is held.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::admission::QueueType;
use super::gauge::Gauge;
use super::session::{Session, patiently, short_name};
use crate::error::Result;

/// How long to wait for other readers to let go, and for a run that is being resumed.
const SETTLE_LIMITS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_secs(10));
const GAP: Duration = Duration::from_millis(20);
/// Without a sight of what is held, a resumed run wants the count to stand still this long.
const RESUMING_GAP: Duration = Duration::from_millis(500);
/// So few new dead letters are no reason to wait.
const TRICKLE: u64 = 8;

pub struct Depth {
    pub ready: u64,
    /// Why there may be more.
    pub doubt: Option<String>,
}

pub async fn settled_depth(
    session: &Session,
    queue: &str,
    kind: QueueType,
    resuming: bool,
) -> Result<Depth> {
    let (limit, blind_gap) = match resuming {
        true => (SETTLE_LIMITS.1, RESUMING_GAP),
        false => (SETTLE_LIMITS.0, GAP),
    };
    let mut deadline = Instant::now() + limit;
    let (mut earlier, mut least_held) = (None, u64::MAX);
    let mut ask_api = kind == QueueType::Classic && session.major != 3;
    loop {
        let totals = async {
            let read = ask_api.then(|| Gauge::Live.read(&session.management, queue));
            Ok(futures::future::OptionFuture::from(read).await)
        };
        let (counts, totals) = tokio::try_join!(session.counts(queue), totals)?;
        let totals = totals.and_then(Result::ok);
        ask_api = totals.is_some();
        let (ready, held) = totals.map_or((counts.ready, 0), |t| (t.ready, t.unacknowledged));
        // A quorum queue counts whoever holds a message as a consumer.
        let blind = totals.is_none() && kind == QueueType::Classic;
        let rising = blind && earlier.is_none_or(|earlier| ready >= earlier + TRICKLE);
        if held < least_held {
            (least_held, deadline) = (held, Instant::now() + limit);
        }
        let doubt = match (counts.consumers, held) {
            (0, 0) => None,
            (0, _) => Some(format!(
                "another client holds {held} messages of {queue}, which cannot be seen until it \
                 gives them back"
            )),
            _ => Some(other_consumers(queue)),
        };
        if doubt.is_none() && !rising || Instant::now() > deadline {
            return Ok(Depth { ready, doubt });
        }
        earlier = Some(ready);
        sleep(if blind { blind_gap } else { GAP }).await;
        if blind && doubt.is_none() {
            await_returns(session, queue).await;
        }
    }
}

/// A classic queue answers a count ahead of the returns that it has yet to work through, but a new
/// consumer waits its turn. This one takes at most the head, and gives it straight back.
async fn await_returns(session: &Session, queue: &str) -> Option<()> {
    let consumer = session.subscribe(short_name(queue).ok()?, Some(1), Default::default());
    let consumer = consumer.await.ok()?;
    (patiently(consumer.channel.close(200, "done".into())).await).ok()
}

pub fn other_consumers(queue: &str) -> String {
    format!("{queue} has another consumer, and messages that it holds cannot be seen")
}
