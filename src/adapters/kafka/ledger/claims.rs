//! The ledger's rows that say who is changing a topic, and ask them to stop.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Ledger, Stored, put};
use crate::broker::{Claim, Holder};
use crate::error::Result;

pub const CLAIM: &str = "claim";
pub const STOP: &str = "stop";
/// A claim lapses this long after it was last written.
pub const LIFETIME: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
struct Notice {
    claim: Claim,
    /// It has won; until then it only asks.
    held: bool,
    progress: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stop {
    by: String,
}

/// A claim as the ledger has it.
pub struct Post {
    pub token: String,
    /// Lower for one that asked earlier.
    pub order: i64,
    pub held: bool,
    pub holder: Holder,
    written_ms: i64,
}

impl Post {
    pub fn is_live(&self, now_ms: i64) -> bool {
        now_ms - self.written_ms < LIFETIME.as_millis() as i64
            && !self.holder.claim.as_ref().is_some_and(Claim::is_abandoned)
    }
}

fn key(kind: &str, topic: &str, token: &str) -> String {
    format!("{kind}/{topic}/{token}")
}

impl Ledger {
    /// The claims on a topic, live or not, in the order in which they were made.
    pub fn posts(&self, topic: &str) -> Result<Vec<Post>> {
        let post = |row: Stored<Notice>| Post {
            token: row.key.rsplit('/').next().unwrap_or_default().to_owned(),
            order: row.order,
            held: row.value.held,
            holder: Holder {
                claim: Some(row.value.claim),
                progress: row.value.progress,
            },
            written_ms: row.written_ms,
        };
        let mut posts: Vec<_> = self.rows(CLAIM, topic)?.into_iter().map(post).collect();
        posts.sort_by_key(|post| post.order);
        Ok(posts)
    }

    /// Makes or renews a claim, and returns the ledger's time.
    pub fn post(
        &self,
        topic: &str,
        token: &str,
        claim: &Claim,
        held: bool,
        progress: Option<String>,
    ) -> Result<i64> {
        let notice = Notice {
            claim: claim.clone(),
            held,
            progress,
        };
        self.log.append(&[put(key(CLAIM, topic, token), &notice)])
    }

    /// Deletes claims and the stops that name them.
    pub fn take_down(&self, topic: &str, tokens: &[&str]) -> Result<()> {
        let keys = |token| [CLAIM, STOP].map(|kind| key(kind, topic, token));
        self.delete(tokens.iter().copied().flat_map(keys))
    }

    /// Returns the ledger's time.
    pub fn post_stops(&self, topic: &str, posts: &[Post], by: &str) -> Result<i64> {
        let stop = Stop { by: by.to_owned() };
        let stops = (posts.iter()).map(|post| put(key(STOP, topic, &post.token), &stop));
        self.log.append(&stops.collect::<Vec<_>>())
    }

    /// Who has asked the run of this claim to stop.
    pub fn stopped_by(&self, topic: &str, token: &str) -> Result<Option<String>> {
        let (wanted, stops) = (key(STOP, topic, token), self.rows::<Stop>(STOP, topic)?);
        let ours = stops.into_iter().find(|row| row.key == wanted);
        Ok(ours.map(|row| row.value.by))
    }
}
