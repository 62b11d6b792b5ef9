//! Examining a topic, and readying a record for it: its partition, timestamp, mark and size.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use compact_str::ToCompactString;
use jiff::Timestamp;

use super::admin::{has_policy, limit, retention};
use super::audience::Audience;
use super::convert::{self, PARTITION, TIMESTAMP, number};
use super::ffi::{Config, Topic, java_partition};
use super::originals::{Originals, Pointer};
use super::{Session, blocking, fault, lock};
use crate::broker::{
    Concern, Consent, Finding, Load, Outgoing, Purpose, Route, Target, TargetInfo, Verdict,
};
use crate::error::{Error, Kind, Result};
use crate::message::{BrokerKind, Mark, Value};

const NAMED_GROUPS: usize = 10;

pub struct KafkaTarget {
    session: Arc<Session>,
    /// `None` if it is missing or denied.
    topic: Option<Topic>,
    /// `None` for a topic that records are only parked in.
    audience: Option<Arc<Audience>>,
    max_bytes: Option<usize>,
    /// A record with an older timestamp would be refused, or deleted at once.
    max_age: Option<Duration>,
    originals: Arc<Mutex<Originals>>,
    info: TargetInfo,
}

impl KafkaTarget {
    /// Blocks.
    pub fn examine(session: Arc<Session>, route: &Route) -> Result<Self> {
        let mut target = Self {
            session,
            topic: None,
            audience: None,
            max_bytes: None,
            max_age: None,
            originals: Arc::default(),
            info: TargetInfo::default(),
        };
        if let Err(error) = target.learn(route) {
            let concern = match error.kind {
                Kind::Missing => Concern::Missing,
                Kind::Denied => Concern::Denied,
                _ => return Err(error),
            };
            let hint = error.hint.unwrap_or_default();
            target.find(concern, format!("{}; {hint}", error.message));
        }
        Ok(target)
    }

    fn learn(&mut self, route: &Route) -> Result<()> {
        let (session, name) = (self.session.clone(), &route.target);
        session.refuse_ledger(name)?;
        let topic = session.admin.topic(name, "Write")?;
        match session.admin.config(name) {
            Ok(config) => self.learn_limits(name, &config),
            Err(error) => {
                let text = format!(
                    "whether {name} is compacted, and its size limit, are unknown: {error}"
                );
                self.find(Concern::Warning, text);
            }
        }
        if route.purpose == Purpose::Replay {
            let audience = Audience::find(&session.admin, &topic, route.consumer.as_deref())?;
            self.info.load = audience.load(&session.admin, &topic)?;
            self.describe_audience(name, &audience);
            self.audience = Some(Arc::new(audience));
        }
        lock(&session.outlets).admit(name, self.max_bytes);
        let may_write = self.topic.insert(topic).may_write;
        may_write
            .then_some(())
            .ok_or_else(|| fault::denied("Write", name))
    }

    fn learn_limits(&mut self, name: &str, config: &Config) {
        self.max_bytes = limit(config, "max.message.bytes").map(|bytes| bytes as usize);
        let accepted = limit(config, "message.timestamp.before.max.ms").map(Duration::from_millis);
        self.max_age = accepted.into_iter().chain(retention(config)).min();
        if has_policy(config, "compact") {
            let text = format!(
                "{name} is compacted, so a record sent there replaces any newer value of its key; \
                 send to a topic that is not, such as a retry topic, with --to"
            );
            self.find(Concern::Lossy, text);
        }
    }

    fn describe_audience(&mut self, name: &str, audience: &Audience) {
        let receivers = &audience.receivers;
        self.info.receivers.clone_from(receivers);
        if receivers.len() > 1 {
            let mut named = receivers[..receivers.len().min(NAMED_GROUPS)].join(", ");
            if receivers.len() > NAMED_GROUPS {
                named += &format!(" and {} more", receivers.len() - NAMED_GROUPS);
            }
            let text = format!(
                "every group that reads {name} receives the replay, not only the one that failed: \
                 at least {named}; a retry topic (--to) is narrower"
            );
            self.find(Concern::Warning, text);
        }
        if audience.watched.len() > 1 {
            let text = format!(
                "the dead letters name none of the groups of {name}, so the backlog is that of the \
                 running group furthest behind; check that the one that failed is running"
            );
            self.find(Concern::Warning, text);
        }
        if let Some(why) = &audience.blind {
            self.find(
                Concern::Warning,
                format!("the lag on {name} is unknown: {why}"),
            );
        } else if receivers.is_empty() {
            let text = format!(
                "no consumer group reads {name}; share groups and readers that never commit \
                 cannot be seen"
            );
            self.find(Concern::Warning, text);
        }
    }

    fn find(&mut self, concern: Concern, text: String) {
        self.info.findings.push(Finding::new(concern, text));
    }

    fn topic(&self) -> Result<&Topic> {
        (self.topic.as_ref()).ok_or_else(|| Error::missing("the target cannot be reached"))
    }

    /// Returns why the pointer must stay, if its original cannot be had.
    async fn follow(&self, pointer: Pointer, outgoing: &mut Outgoing) -> Result<Option<String>> {
        let (session, originals) = (self.session.clone(), self.originals.clone());
        let original = blocking(move || lock(&originals).fetch(&session.admin, &pointer)).await?;
        Ok(original.map(|original| outgoing.message = original).err())
    }

    /// Whether a parked record can keep its timestamp, which may be its only time of failure.
    fn accepts_stamp(&self, stamp_ms: i64) -> bool {
        let age_ms = Timestamp::now().as_millisecond().saturating_sub(stamp_ms);
        (self.max_age).is_none_or(|max| i128::from(age_ms) < max.as_millis() as i128)
    }

    /// Settles the timestamp and writes the mark. Returns whether the record is stamped anew.
    fn mark(&self, outgoing: &mut Outgoing) -> bool {
        let (message, mark) = (&mut outgoing.message, &mut outgoing.mark);
        let (earlier, stamp) = (Mark::read(message), number(message, TIMESTAMP));
        let is_parked = outgoing.purpose == Purpose::Park;
        let restamped = !is_parked || stamp.is_some_and(|stamp| !self.accepts_stamp(stamp));
        if restamped {
            message.properties.remove(TIMESTAMP);
            let sent = outgoing.envelope.sent_at.map(Timestamp::as_millisecond);
            // The envelope has whole seconds, so the record's own stamp is the finer if they agree.
            let sent = sent.filter(|sent| stamp.is_none_or(|stamp| stamp / 1000 != sent / 1000));
            let first = || Some(sent.or(stamp)?.to_compact_string());
            let known = mark.original_time.take().or(earlier.original_time.clone());
            mark.original_time = known.or_else(first);
        }
        message.broker = BrokerKind::Kafka;
        // Writing would move the mark behind the other headers.
        if *mark != earlier {
            mark.write(message);
        }
        restamped
    }
}

/// The partition, and the rule that gave it if that is worth telling.
fn partition(outgoing: &Outgoing, partitions: i32) -> (i32, Option<&'static str>) {
    let (message, envelope) = (&outgoing.message, &outgoing.envelope);
    let here = number(message, PARTITION).and_then(|number| i32::try_from(number).ok());
    let exists = |number: &i32| (0..partitions).contains(number);
    let is_origin = envelope.source.as_ref() == Some(&outgoing.target);
    let recorded = envelope.source_partition.filter(|n| is_origin && exists(n));
    // Records with no key keep the order that they have here.
    let spread = here.unwrap_or_default().rem_euclid(partitions.max(1));
    match (outgoing.purpose, recorded, &message.key) {
        (Purpose::Park, ..) => (spread, None),
        (_, Some(recorded), _) => (recorded, Some("the one that they came from")),
        (_, None, Some(key)) => (
            java_partition(key.expose(), partitions),
            Some("by Java's murmur2 hash of the key (other clients may differ)"),
        ),
        (_, None, None) => (spread, None),
    }
}

#[async_trait]
impl Target for KafkaTarget {
    fn info(&self) -> &TargetInfo {
        &self.info
    }

    async fn load(&self) -> Result<Load> {
        let (session, topic) = (self.session.clone(), self.topic()?.clone());
        match self.audience.clone() {
            Some(audience) => blocking(move || audience.load(&session.admin, &topic)).await,
            None => Ok(Load::default()),
        }
    }

    async fn prepare(&self, outgoing: &mut Outgoing, _consent: Consent) -> Result<Verdict> {
        let Some(topic) = &self.topic else {
            // Its findings refuse the run.
            return Ok(Verdict::Send);
        };
        let is_replay = outgoing.purpose == Purpose::Replay;
        let pointer = Pointer::of(outgoing).filter(|_| is_replay);
        let fetched = pointer.is_some();
        if let Some(pointer) = pointer
            && let Some(why) = self.follow(pointer, outgoing).await?
        {
            return Ok(Verdict::Leave(why));
        }
        let (partition, rule) = partition(outgoing, topic.partitions);
        let restamped = self.mark(outgoing);
        let (message, name) = (&mut outgoing.message, &topic.name);
        message
            .properties
            .set(PARTITION, Value::int(partition.into()));

        // What is to be compressed may fit after all; it goes alone, and the broker decides.
        let max_bytes = self
            .max_bytes
            .filter(|_| !self.session.admin.settings.compresses());
        Ok(match (max_bytes, rule) {
            (Some(max), _) if convert::size(message) > max => Verdict::Leave(format!(
                "it is too large for {name}, which accepts {max} bytes; raise its \
                 max.message.bytes, or set compression.type in --kafka-properties"
            )),
            _ if fetched => Verdict::SendNoting(
                "it only points to its original, which is sent in its place".to_owned(),
            ),
            _ if restamped && !is_replay => Verdict::SendNoting(format!(
                "it is older than {name} keeps records, so it gets a new timestamp"
            )),
            (_, Some(rule)) => Verdict::SendByRule(rule),
            (_, None) => Verdict::Send,
        })
    }
}
