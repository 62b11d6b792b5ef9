//! Questions about one topic, with failures explained. Every call blocks.

use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use super::connect::Settings;
use super::cursor::Cursor;
use super::fault::{self, is_absence, is_denial};
use super::ffi::{Client, Cluster, Code, Config, Edge, Fault, Topic};
use super::prefetch::Prefetch;
use super::{convert, lock};
use crate::error::{Error, Kind, Result};
use crate::message::Message;

/// How long a partition may be without a leader, or a new topic unknown, before that is an error.
const SETTLING: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(25);
const MOST_REPLICAS: usize = 3;

pub struct Admin {
    pub settings: Settings,
    pub client: Client,
    pub cluster: Cluster,
    /// A client can read a partition only once at a time.
    probing: Mutex<()>,
}

impl Admin {
    pub fn connect(settings: Settings) -> Result<Self> {
        let client = settings.reader(Prefetch::WIDEST)?;
        let cluster = client.greet().map_err(|cause| {
            let what = format!("cannot connect to Kafka at {}", settings.servers);
            fault::unreachable(&client, &cause, &what)
        })?;
        Ok(Self {
            settings,
            client,
            cluster,
            probing: Mutex::default(),
        })
    }

    pub fn explain(&self, cause: &Fault, operation: &str, topic: &str) -> Error {
        fault::explain(&self.client, cause, operation, topic)
    }

    /// `need` is the ACL to ask for if the topic is denied: each implies Describe.
    pub fn topic(&self, name: &str, need: &str) -> Result<Topic> {
        if !is_topic_name(name) {
            return Err(Error::missing(format!("{name:?} is not a topic name"))
                .hint("a topic's name has only letters, digits, '.', '_' and '-'"));
        }
        let found = self.client.topics(&[name]).map(|mut all| all.remove(name));
        match found.and_then(Option::transpose) {
            Ok(Some(topic)) => Ok(topic),
            Ok(None) => Err(fault::missing(name)),
            Err(cause) => Err(self.explain(&cause, need, name)),
        }
    }

    pub fn readable(&self, name: &str) -> Result<Topic> {
        let topic = self.topic(name, "Read")?;
        (topic.may_read.then_some(topic)).ok_or_else(|| fault::denied("Read", name))
    }

    pub fn config(&self, name: &str) -> Result<Config> {
        let found = self.client.configs(&[name]).map(|mut all| all.remove(name));
        (found.and_then(Option::transpose))
            .map_err(|cause| self.explain(&cause, "DescribeConfigs", name))?
            .ok_or_else(|| fault::missing(name))
    }

    /// An offset for each partition.
    pub fn offsets(&self, topic: &Topic, edge: Edge) -> Result<Vec<i64>> {
        let wanted: Vec<_> = (0..topic.partitions).map(|n| (&*topic.name, n)).collect();
        let began = Instant::now();
        loop {
            let found = self.client.offsets(&wanted, edge);
            match found.and_then(|found| found.into_iter().collect()) {
                Ok(offsets) => return Ok(offsets),
                Err(cause) if is_denial(&cause) || began.elapsed() > SETTLING => {
                    return Err(self.explain(&cause, "Describe", &topic.name));
                }
                // A broker can be the last to hear of a new topic; a deleted one ends the wait.
                Err(cause) if is_absence(&cause) => drop(self.topic(&topic.name, "Describe")?),
                Err(_) => {}
            }
            thread::sleep(PAUSE);
        }
    }

    /// The settled offsets of each partition.
    pub fn spans(&self, topic: &Topic) -> Result<Vec<Range<i64>>> {
        let starts = self.offsets(topic, Edge::Start)?;
        let ends = self.offsets(topic, Edge::Stable)?;
        let spans = starts.into_iter().zip(ends);
        Ok(spans.map(|(start, end)| start..end.max(start)).collect())
    }

    /// The record at an offset, if one is there.
    pub fn record(&self, topic: &str, partition: i32, offset: i64) -> Result<Option<Message>> {
        let _alone = lock(&self.probing);
        Cursor::open(&self.client, topic, partition, offset..offset + 1)
            .and_then(|mut cursor| cursor.next(convert::message)?.transpose())
            .map_err(|cause| self.explain(&cause, "Read", topic))
    }

    /// Returns once the topic can be used, and says whether this call made it. Managed services
    /// forbid some settings, so `preferred` ones are given up if need be.
    pub fn create(
        &self,
        name: &str,
        partitions: i32,
        required: &[(&str, &str)],
        preferred: &[(&str, &str)],
    ) -> Result<bool> {
        let replicas = self.cluster.brokers.clamp(1, MOST_REPLICAS) as i32;
        let create = |config: &[_]| self.client.create_topic(name, partitions, replicas, config);
        let created = match create(&[required, preferred].concat()) {
            Err(cause) if matches!(cause.code, Code::PolicyViolation | Code::InvalidConfig) => {
                create(required)
            }
            created => created,
        };
        let created = match created {
            Ok(()) => true,
            Err(cause) if cause.code == Code::TopicAlreadyExists => false,
            Err(cause) => return Err(self.explain(&cause, "Create", name)),
        };
        let began = Instant::now();
        loop {
            let topic = self.topic(name, "Write");
            match topic.and_then(|topic| self.offsets(&topic, Edge::End)) {
                Err(error) if error.kind != Kind::Denied && began.elapsed() < SETTLING => {
                    thread::sleep(PAUSE);
                }
                ready => return ready.map(|_| created),
            }
        }
    }
}

pub fn is_topic_name(name: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=249).contains(&name.len()) && name.bytes().all(allowed)
}

/// A setting that is a limit; Kafka writes "none" as a negative number or the largest.
pub fn limit(config: &Config, key: &str) -> Option<u64> {
    let number = config.get(key)?.parse().ok()?;
    (number < i64::MAX as u64).then_some(number)
}

pub fn has_policy(config: &Config, policy: &str) -> bool {
    (config.get("cleanup.policy")).is_some_and(|policies| policies.contains(policy))
}

pub fn retention(config: &Config) -> Option<Duration> {
    let millis = limit(config, "retention.ms").filter(|_| has_policy(config, "delete"));
    millis.map(Duration::from_millis)
}
