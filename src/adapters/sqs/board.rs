//! Where leases are posted: the queue's tags or, for a role that may not tag, files on this machine.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::call::{Cause, Failure, Patience, call};
use super::queue::Queue;
use crate::broker::{Claim, Holder};
use crate::error::{Doing, Error, Result};
use crate::message::LetterHash;

const LEASE: &str = "dlq:lease:";
const PROGRESS: &str = "dlq:progress:";
const STOP: &str = "dlq:stop:";
const VERSION: &str = "1";
/// The longest value of a tag.
const VALUE_LENGTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Tags,
    Local,
}

pub struct Board {
    pub queue: Arc<Queue>,
    folder: PathBuf,
}

/// One run's entry.
pub struct Post {
    /// Sorts by when the lease was asked for.
    pub id: String,
    pub place: Place,
    pub live: bool,
    pub holder: Holder,
    pub stopped_by: Option<String>,
}

pub struct Reading {
    /// Oldest first.
    pub posts: Vec<Post>,
    /// Why the tags could not be read.
    pub blind: Option<Error>,
}

/// A server that lacks the call is treated like one that denies it.
pub fn is_unavailable(failure: &Failure) -> bool {
    matches!(failure.cause, Cause::Denied | Cause::Rejected)
}

impl Board {
    pub fn new(queue: Arc<Queue>, state_dir: &Path) -> Self {
        let name = format!("sqs-{}", LetterHash::of_bytes(queue.url.as_bytes()));
        Self {
            queue,
            folder: state_dir.join("leases").join(name),
        }
    }

    pub async fn read(&self) -> Result<Reading> {
        let queue = &self.queue;
        let request = queue.client.list_queue_tags().queue_url(&queue.url);
        let reply = call("ListQueueTags", queue.name(), Patience::URGENT, || {
            let timed = request.clone().customize().interceptor(queue.clock.clone());
            timed.send()
        });
        let (tags, blind) = match reply.await {
            Ok(reply) => (reply.tags.unwrap_or_default(), None),
            Err(failure) if is_unavailable(&failure) => (HashMap::new(), Some(failure.error)),
            Err(failure) => return Err(failure.error),
        };
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let files = files.filter_map(|file| {
            let text = fs::read_to_string(file.path()).ok()?;
            Some((file.file_name().into_string().ok()?, text))
        });
        let now = queue.clock.now_ms();
        let mut posts = parse(&tags.into_iter().collect(), Place::Tags, now);
        posts.extend(parse(&files.collect(), Place::Local, now));
        posts.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Reading { posts, blind })
    }

    pub async fn post(
        &self,
        place: Place,
        id: &str,
        claim: &Claim,
        expires_ms: i64,
        progress: &str,
    ) -> Result<(), Failure> {
        let values = [
            (format!("{LEASE}{id}"), lease_value(claim, expires_ms)),
            (format!("{PROGRESS}{id}"), encode(progress, VALUE_LENGTH)),
        ];
        self.write(place, values.into()).await
    }

    pub async fn post_stop(&self, post: &Post, by: &str) -> Result<(), Failure> {
        let value = (format!("{STOP}{}", post.id), encode(by, VALUE_LENGTH));
        self.write(post.place, [value].into()).await
    }

    async fn write(&self, place: Place, values: HashMap<String, String>) -> Result<(), Failure> {
        let queue = &self.queue;
        if place == Place::Local {
            let written = self.write_files(&values);
            let written = written.doing(|| format!("cannot write in {}", self.folder.display()));
            let cause = Cause::Setup;
            return written.map_err(|error| Failure { cause, error });
        }
        let request = queue.client.tag_queue().queue_url(&queue.url);
        let reply = call("TagQueue", queue.name(), Patience::URGENT, || {
            request.clone().set_tags(Some(values.clone())).send()
        });
        reply.await.map(drop)
    }

    fn write_files(&self, values: &HashMap<String, String>) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        for (key, value) in values {
            let file = tempfile::NamedTempFile::new_in(&self.folder)?;
            fs::write(&file, value)?;
            file.persist(self.folder.join(key))?;
        }
        Ok(())
    }

    pub async fn take_down(&self, place: Place, id: &str) -> Result<(), Failure> {
        let keys = [LEASE, PROGRESS, STOP].map(|prefix| format!("{prefix}{id}"));
        if place == Place::Local {
            for key in keys {
                // Most have no stop file, and a lease that stays lapses.
                let _ = fs::remove_file(self.folder.join(key));
            }
            return Ok(());
        }
        let queue = &self.queue;
        let request = queue.client.untag_queue().queue_url(&queue.url);
        let reply = call("UntagQueue", queue.name(), Patience::BRIEF, || {
            request.clone().set_tag_keys(Some(keys.to_vec())).send()
        });
        reply.await.map(drop)
    }
}

fn parse(values: &BTreeMap<String, String>, place: Place, now_ms: i64) -> Vec<Post> {
    let post = |(key, value): (&String, &String)| {
        let id = key.strip_prefix(LEASE)?;
        let text = |prefix| values.get(&format!("{prefix}{id}")).map(|v| decode(v));
        // Every version starts with its number and the expiry.
        let fields: Vec<_> = value.split('/').collect();
        let expires_ms: i64 = fields.get(1)?.parse().ok()?;
        let claim = claim(&fields);
        Some(Post {
            id: id.to_owned(),
            place,
            live: expires_ms > now_ms && !claim.as_ref().is_some_and(Claim::is_abandoned),
            holder: Holder {
                claim,
                progress: text(PROGRESS).filter(|line| !line.is_empty()),
            },
            stopped_by: text(STOP),
        })
    };
    values.iter().filter_map(post).collect()
}

fn lease_value(claim: &Claim, expires_ms: i64) -> String {
    let (since, pid) = (claim.since.as_second(), claim.pid);
    let (action, run) = (encode(&claim.action, 16), encode(&claim.run, 56));
    let (host, actor) = (encode(&claim.host, 70), encode(&claim.actor, 66));
    format!("{VERSION}/{expires_ms}/{since}/{pid}/{action}/{run}/{host}/{actor}")
}

fn claim(fields: &[&str]) -> Option<Claim> {
    let [VERSION, _, since, pid, action, run, host, actor] = *fields else {
        return None;
    };
    Some(Claim {
        run: decode(run),
        action: decode(action),
        actor: decode(actor),
        host: decode(host),
        pid: pid.parse().ok()?,
        since: Timestamp::from_second(since.parse().ok()?).ok()?,
    })
}

/// Percent-encoding with `=`, since a tag may hold few signs and `%` is not one of them.
fn encode(text: &str, most: usize) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b' ')
        .remove(b'-')
        .remove(b'_')
        .remove(b'.')
        .remove(b':')
        .remove(b'@');
    let mut encoded = String::new();
    for character in text.split_inclusive(|_| true) {
        let next = utf8_percent_encode(character, ESCAPED).to_string();
        if encoded.len() + next.len() > most {
            break;
        }
        encoded.push_str(&next.replace('%', "="));
    }
    encoded
}

fn decode(text: &str) -> String {
    let escaped = text.replace('=', "%");
    let text = percent_decode_str(&escaped).decode_utf8_lossy();
    text.replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tags_of_version_1_are_read() {
        let tags = include_str!("../../../tests/fixtures/v1/sqs-lease-tags.json");
        let post = parse(&serde_json::from_str(tags).unwrap(), Place::Tags, 0).remove(0);
        assert_eq!(post.holder.claim.unwrap().actor, "on/call");
        assert_eq!(post.holder.progress.unwrap(), "sent 2 of 5");
        assert_eq!(post.stopped_by.unwrap(), "approver");
    }

    #[test]
    fn any_claim_fits_in_a_tag_and_lapses() {
        let mut claim = Claim::new("r-1", "replay", "ön/call=50%, (ops)");
        let values = [(format!("{LEASE}1"), lease_value(&claim, 2_000))].into();
        let post = parse(&values, Place::Tags, 1_999).remove(0);
        assert!(post.live);
        assert_eq!(post.holder.claim.unwrap().actor, claim.actor);
        assert!(!parse(&values, Place::Tags, 2_000)[0].live);

        let long = "é".repeat(300);
        (claim.run, claim.action) = (long.clone(), long.clone());
        (claim.host, claim.actor, claim.pid) = (long.clone(), long, u32::MAX);
        let value = lease_value(&claim, Timestamp::now().as_millisecond());
        assert!(value.len() <= VALUE_LENGTH);
        assert!(
            value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "/=".contains(c))
        );
    }
}
