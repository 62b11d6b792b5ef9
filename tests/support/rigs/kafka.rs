//! Kafka through rdkafka, with a consumer that dead-letters as Spring Kafka does.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::{Header, Headers, OwnedHeaders, OwnedMessage};
use rdkafka::producer::{FutureProducer, FutureRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::{APP_BYTES, Kind, MOMENT, Rig, Worker};
use crate::support::{
    Brokers, Letter, PATIENCE, Sandbox, Seen, Verdict, block_on, unique, wait_until,
};

pub type Record<'a> = FutureRecord<'a, [u8], [u8]>;

#[derive(Clone)]
pub struct Kafka {
    pub servers: String,
    /// Idempotent, with Java's partitioner.
    pub producer: FutureProducer,
}

impl Kafka {
    pub fn open(servers: &str) -> Self {
        let producer = config(servers)
            .set("enable.idempotence", "true")
            .set("partitioner", "murmur2_random")
            .create()
            .unwrap();
        Self {
            servers: servers.into(),
            producer,
        }
    }

    pub fn config(&self) -> ClientConfig {
        config(&self.servers)
    }

    pub fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.config().create().unwrap()
    }

    /// Commits only when told to.
    pub fn consumer(&self, group: &str) -> BaseConsumer {
        self.config()
            .set("group.id", group)
            .set("enable.auto.commit", "false")
            .set("enable.partition.eof", "true")
            .set("auto.offset.reset", "earliest")
            .set("fetch.wait.max.ms", "100")
            .create()
            .unwrap()
    }

    /// Returns once every partition has a leader that answers.
    pub fn create(&self, topic: &str, partitions: i32, settings: &[(&str, &str)]) {
        let mut new = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        new.config = settings.into();
        block_on(self.admin().create_topics([&new], &AdminOptions::new()))
            .unwrap()
            .remove(0)
            .unwrap();
        wait_until("the topic is ready", || {
            self.partitions(topic) == partitions
                && (0..partitions).all(|n| self.try_end(topic, n).is_some())
        });
    }

    pub fn delete(&self, topics: &[&str]) {
        let options = AdminOptions::new().request_timeout(Some(Duration::from_secs(5)));
        let _ = block_on(self.admin().delete_topics(topics, &options));
    }

    /// 0 for a missing topic.
    pub fn partitions(&self, topic: &str) -> i32 {
        let metadata = self
            .producer
            .client()
            .fetch_metadata(Some(topic), PATIENCE)
            .unwrap();
        metadata.topics()[0].partitions().len() as i32
    }

    /// The end offset of each partition.
    pub fn ends(&self, topic: &str) -> Vec<i64> {
        let mut ends = None;
        wait_until("the end offsets are known", || {
            ends = (0..self.partitions(topic))
                .map(|n| self.try_end(topic, n))
                .collect();
            ends.is_some()
        });
        ends.unwrap()
    }

    fn try_end(&self, topic: &str, partition: i32) -> Option<i64> {
        let marks =
            self.producer
                .client()
                .fetch_watermarks(topic, partition, Duration::from_secs(5));
        Some(marks.ok()?.1)
    }

    /// Returns once the broker has them all.
    pub fn send<'a>(&self, records: impl IntoIterator<Item = Record<'a>>) {
        let send = |record| {
            self.producer
                .send_result(record)
                .map_err(|(cause, _)| cause)
                .unwrap()
        };
        for delivery in records.into_iter().map(send).collect::<Vec<_>>() {
            block_on(delivery).unwrap().unwrap();
        }
    }

    /// Every committed record of the topic.
    pub fn read(&self, topic: &str) -> Vec<OwnedMessage> {
        self.read_from(topic, &vec![0; self.partitions(topic) as usize])
    }

    /// The partitions and offsets of a topic that the default ledger marks as done, read by the
    /// format in `docs/kafka.md`.
    fn marked(&self, topic: &str) -> Vec<(i32, Range<i64>)> {
        #[derive(serde::Deserialize)]
        struct Row {
            offsets: HashMap<i32, Vec<(i64, i64)>>,
        }
        let (records, prefix) = (self.read("dlq-ledger"), format!("marks/{topic}/"));
        let latest: HashMap<_, _> = records
            .iter()
            .filter_map(|record| Some((record.key()?, record.payload())))
            .filter(|(key, _)| key.starts_with(prefix.as_bytes()))
            .collect();
        let mut marked = Vec::new();
        for row in latest.into_values().flatten() {
            for (partition, pairs) in serde_json::from_slice::<Row>(row).unwrap().offsets {
                marked.extend(pairs.into_iter().map(|(from, to)| (partition, from..to)));
            }
        }
        marked
    }

    fn read_from(&self, topic: &str, starts: &[i64]) -> Vec<OwnedMessage> {
        let consumer = self.consumer(&unique("reader"));
        consumer.assign(&offsets(topic, starts)).unwrap();
        let (mut records, mut ended, began) =
            (Vec::new(), vec![false; starts.len()], Instant::now());
        while ended.contains(&false) {
            assert!(began.elapsed() < PATIENCE, "cannot read {topic} to its end");
            match consumer.poll(MOMENT) {
                Some(Ok(record)) => records.push(record.detach()),
                Some(Err(KafkaError::PartitionEOF(partition))) => ended[partition as usize] = true,
                _ => {}
            }
        }
        records
    }
}

fn config(servers: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", servers)
        .set("allow.auto.create.topics", "false");
    config
}

fn offsets(topic: &str, by_partition: &[i64]) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in (0..).zip(by_partition) {
        list.add_partition_offset(topic, partition, Offset::Offset(*offset))
            .unwrap();
    }
    list
}

pub fn with_headers(mut headers: OwnedHeaders, more: &[(&str, &[u8])]) -> OwnedHeaders {
    for (key, value) in more {
        headers = headers.insert(Header {
            key,
            value: Some(*value),
        });
    }
    headers
}

pub struct KafkaRig {
    pub kafka: Kafka,
    /// The consumer group of the source topic.
    pub group: String,
    source: String,
    dlq: String,
    /// How far each topic has been drained.
    drained: Mutex<HashMap<String, Vec<i64>>>,
}

impl Default for KafkaRig {
    fn default() -> Self {
        Self::new()
    }
}

impl KafkaRig {
    pub fn new() -> Self {
        Self::on(&Brokers::shared(), 3)
    }

    pub fn on(brokers: &Brokers, partitions: i32) -> Self {
        let (kafka, source) = (Kafka::open(brokers.get("KAFKA")), unique("orders"));
        let dlq = format!("{source}-dlt");
        kafka.create(&source, partitions, &[]);
        kafka.create(&dlq, partitions, &[]);
        // A new broker makes its offsets topic on first use, and refuses group calls meanwhile.
        let group = unique("billing");
        crate::support::wait_until("the group coordinator answers", || {
            let consumer = kafka.consumer(&group);
            consumer
                .committed_offsets(offsets(&source, &[0]), PATIENCE)
                .is_ok()
        });
        Self {
            kafka,
            group,
            source,
            dlq,
            drained: Mutex::default(),
        }
    }

    /// The first offset of each partition that is neither drained nor consumed.
    fn starts(&self, topic: &str) -> Vec<i64> {
        let drained = self.drained.lock().unwrap().get(topic).cloned();
        let mut starts = drained.unwrap_or_else(|| vec![0; self.kafka.partitions(topic) as usize]);
        if topic == self.source {
            let consumer = self.kafka.consumer(&self.group);
            let committed = consumer
                .committed_offsets(offsets(topic, &starts), PATIENCE)
                .unwrap();
            for (start, entry) in starts.iter_mut().zip(committed.elements()) {
                if let Offset::Offset(offset) = entry.offset() {
                    *start = offset.max(*start);
                }
            }
        }
        starts
    }
}

impl Rig for KafkaRig {
    fn kind(&self) -> Kind {
        Kind::Kafka
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn dlq(&self) -> &str {
        &self.dlq
    }

    fn address(&self) -> String {
        self.kafka.servers.clone()
    }

    fn connect(&self, sandbox: Sandbox) -> Sandbox {
        sandbox.env("DLQ_BROKER", format!("kafka://{}", self.kafka.servers))
    }

    fn exists(&self, queue: &str) -> bool {
        self.kafka.partitions(queue) > 0
    }

    fn publish(&self, queue: &str, letters: &[Letter]) {
        let headers = with_headers(
            OwnedHeaders::new(),
            &[("app-text", b"kept"), ("app-bytes", APP_BYTES)],
        );
        let headers = headers.insert(Header::<&[u8]> {
            key: "app-null",
            value: None,
        });
        self.kafka.send(letters.iter().map(|letter| {
            Record::to(queue)
                .key(letter.key.as_bytes())
                .payload(&letter.body)
                .headers(headers.clone())
        }));
    }

    fn depth(&self, queue: &str) -> usize {
        let ends = self.kafka.ends(queue).iter().sum::<i64>();
        (ends - self.starts(queue).iter().sum::<i64>()).max(0) as usize
    }

    fn drain(&self, queue: &str) -> Vec<Seen> {
        let mut starts = self.starts(queue);
        let records = self.kafka.read_from(queue, &starts);
        for record in &records {
            starts[record.partition() as usize] = record.offset() + 1;
        }
        self.drained.lock().unwrap().insert(queue.into(), starts);
        records.iter().map(seen).collect()
    }

    /// Kafka removes nothing: these are the records that the ledger does not mark.
    fn take_pending(&self) -> Vec<Seen> {
        let done = self.kafka.marked(&self.dlq);
        let is_done = |record: &OwnedMessage| {
            done.iter().any(|(partition, offsets)| {
                *partition == record.partition() && offsets.contains(&record.offset())
            })
        };
        let records = self.kafka.read(&self.dlq);
        let pending = records.iter().filter(|record| !is_done(record));
        pending.map(seen).collect()
    }

    fn worker(&self, prefetch: u16) -> Box<dyn Worker> {
        let consumer = self.kafka.consumer(&self.group);
        consumer
            .commit(
                &offsets(&self.source, &self.starts(&self.source)),
                CommitMode::Sync,
            )
            .unwrap();
        consumer.subscribe(&[&self.source]).unwrap();
        let mut batch = Vec::new();
        wait_until("the consumer has joined its group", || {
            batch.extend(
                consumer
                    .poll(MOMENT)
                    .and_then(Result::ok)
                    .map(|record| record.detach()),
            );
            consumer.assignment().unwrap().count() > 0
        });
        Box::new(KafkaWorker {
            consumer,
            batch,
            prefetch: prefetch.into(),
            kafka: self.kafka.clone(),
            group: self.group.clone(),
            dlq: self.dlq.clone(),
        })
    }
}

impl Drop for KafkaRig {
    fn drop(&mut self) {
        let quarantine = format!("{}.quarantine", self.dlq);
        self.kafka.delete(&[&self.source, &self.dlq, &quarantine]);
    }
}

struct KafkaWorker {
    consumer: BaseConsumer,
    batch: Vec<OwnedMessage>,
    prefetch: usize,
    kafka: Kafka,
    group: String,
    dlq: String,
}

impl KafkaWorker {
    fn dead_letter<'a>(&'a self, record: &'a OwnedMessage) -> Record<'a> {
        let failure: [(&str, &[u8]); 6] = [
            ("kafka_dlt-original-topic", record.topic().as_bytes()),
            (
                "kafka_dlt-original-partition",
                &record.partition().to_be_bytes(),
            ),
            ("kafka_dlt-original-offset", &record.offset().to_be_bytes()),
            ("kafka_dlt-original-consumer-group", self.group.as_bytes()),
            (
                "kafka_dlt-exception-fqcn",
                b"java.lang.IllegalStateException",
            ),
            ("kafka_dlt-exception-message", b"the handler failed"),
        ];
        let headers = with_headers(record.headers().cloned().unwrap_or_default(), &failure);
        Record {
            key: record.key(),
            payload: record.payload(),
            ..Record::to(&self.dlq)
                .partition(record.partition())
                .headers(headers)
        }
    }
}

impl Worker for KafkaWorker {
    fn work(&mut self, handle: &mut dyn FnMut(&Seen) -> Verdict) {
        let mut batch = std::mem::take(&mut self.batch);
        while batch.len() < self.prefetch {
            match self.consumer.poll(if batch.is_empty() {
                MOMENT
            } else {
                Duration::from_millis(1)
            }) {
                Some(Ok(record)) => batch.push(record.detach()),
                Some(Err(_)) => {}
                None => break,
            }
        }
        let failed = batch
            .iter()
            .filter(|record| handle(&seen(*record)) == Verdict::Fail);
        self.kafka
            .send(failed.map(|record| self.dead_letter(record)));
        if !batch.is_empty() {
            self.consumer
                .commit_consumer_state(CommitMode::Sync)
                .unwrap();
        }
    }
}

pub fn seen(record: &impl Message) -> Seen {
    let shown = |value: Option<&[u8]>| match value.map(str::from_utf8) {
        Some(Ok(text)) => text.into(),
        _ => format!("{value:?}"),
    };
    let headers = record.headers().into_iter().flat_map(Headers::iter);
    Seen {
        message_id: None,
        key: record.key().map(|key| shown(Some(key))),
        headers: headers
            .map(|header| (header.key.into(), shown(header.value)))
            .collect(),
        body: record.payload().unwrap_or_default().into(),
    }
}
