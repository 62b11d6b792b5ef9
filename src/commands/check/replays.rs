//! How each queue's latest replay went, from the runs in the state folder.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::journal::run::{Action, Counts, Run, records};
use crate::journal::{Origin, State};
use crate::watch::figures::Figure;

/// An older replay says nothing about the consumer of today.
const RECENT: SignedDuration = SignedDuration::from_hours(24);

/// By queue, the last recent replay on this broker that sent anything.
pub fn latest(state: &State, origin: &Origin) -> Result<HashMap<String, Counts>> {
    let (now, mut latest) = (Timestamp::now(), HashMap::new());
    for stored in records(state)? {
        let (operation, record) = stored?;
        if now.duration_since(record.started) > RECENT {
            break;
        }
        let is_ours = record.action == Action::Replay && record.origin.url == origin.url;
        if is_ours && !latest.contains_key(&record.queue) {
            let counts = Run::load(operation)?.map(|run| run.history.counts());
            latest.extend(
                counts
                    .filter(|counts| counts.done > 0)
                    .map(|counts| (record.queue, counts)),
            );
        }
    }
    Ok(latest)
}

/// Of the messages that have a verdict, the share that failed again.
pub fn failure_percent(latest: &Result<HashMap<String, Counts>>, queue: &str) -> Figure {
    match latest.as_ref().map(|latest| latest.get(queue)) {
        Err(error) => Figure::Unknown(error.message.clone()),
        Ok(None) => Figure::Moot,
        Ok(Some(counts)) => match counts.resolved + counts.failed_again {
            0 => Figure::Unknown("no message of the latest replay has a verdict".to_owned()),
            judged => Figure::Is(100.0 * counts.failed_again as f64 / judged as f64),
        },
    }
}
