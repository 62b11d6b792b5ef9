//! What is particular to Kafka, through the binary and judged by another client.

mod connecting;
mod field_cases;
mod ledger;
mod permissions;
mod reading;
mod targets;

use dlq::broker::Connection;
use rdkafka::Message;
use rdkafka::message::{Headers, OwnedHeaders, OwnedMessage};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::Value;

use crate::operator::{BULK, Operator};
use crate::support::rigs::kafka::{Kafka, Record, with_headers};
use crate::support::{Brokers, Output, PATIENCE, Sandbox, block_on, unique};

/// A source topic, its dead-letter topic and a ledger of their own.
struct Topics {
    kafka: Kafka,
    source: String,
    dlq: String,
    ledger: String,
}

impl Topics {
    fn new(partitions: i32) -> Self {
        Self::with(partitions, &[], &[])
    }

    fn with(partitions: i32, source: &[(&str, &str)], dlq: &[(&str, &str)]) -> Self {
        let name = unique("orders");
        let topics = Self {
            kafka: Kafka::open(Brokers::shared().get("KAFKA")),
            dlq: format!("{name}-dlt"),
            ledger: format!("{name}-ledger"),
            source: name,
        };
        topics.kafka.create(&topics.source, partitions, source);
        topics.kafka.create(&topics.dlq, partitions, dlq);
        topics
    }

    /// An operator on a machine of their own.
    fn operator(&self) -> Operator<'_> {
        self.operator_at(on("KAFKA").flag("--ledger", &self.ledger))
    }

    fn operator_at(&self, sandbox: Sandbox) -> Operator<'_> {
        Operator::for_queue(sandbox, &self.dlq)
    }

    /// The headers that Spring gives a dead letter of the source topic.
    fn failure(&self, more: &[(&str, &[u8])]) -> OwnedHeaders {
        let spring: [(&str, &[u8]); 2] = [
            ("kafka_dlt-original-topic", self.source.as_bytes()),
            ("kafka_dlt-exception-fqcn", b"java.io.IOException"),
        ];
        with_headers(with_headers(OwnedHeaders::new(), &spring), more)
    }

    /// A dead letter for the first partition.
    fn dead<'a>(&'a self, key: &'a str) -> Record<'a> {
        let record = Record::to(&self.dlq).partition(0).key(key.as_bytes());
        record.payload(key.as_bytes()).headers(self.failure(&[]))
    }

    fn park(&self, keys: &[&str]) {
        self.kafka.send(keys.iter().map(|key| self.dead(key)));
    }

    /// A producer with a transaction open, in which it has written these dead letters.
    fn transaction(&self, keys: &[&str]) -> BaseProducer {
        let mut config = self.kafka.config();
        config.set("transactional.id", unique("writer"));
        let producer: BaseProducer = config.create().unwrap();
        producer.init_transactions(PATIENCE).unwrap();
        producer.begin_transaction().unwrap();
        for key in keys {
            let record = BaseRecord::to(&self.dlq).partition(0).key(*key);
            let record = record.payload(*key).headers(self.failure(&[]));
            assert!(producer.send(record).is_ok());
        }
        producer.flush(PATIENCE).unwrap();
        producer
    }

    /// The keys of the dead letters that a new operator is shown, in order.
    #[track_caller]
    fn pending(&self) -> Vec<String> {
        shown_keys(&self.operator())
    }

    /// The depth that monitoring sees, for which no record is read.
    fn depth(&self) -> u64 {
        let connection = Connection {
            url: format!("kafka://{}", self.kafka.servers),
            ledger: Some(self.ledger.clone()),
            ..Connection::default()
        };
        let describe = async {
            dlq::adapters::connect(&connection)
                .await?
                .queue(&self.dlq)
                .await
        };
        block_on(describe).unwrap().depth.unwrap()
    }

    #[track_caller]
    fn replay_all(&self) -> Output {
        (self.operator()).run(&format!("replay DLQ --all {BULK} --format json"))
    }

    fn replayed(&self) -> Vec<OwnedMessage> {
        self.kafka.read(&self.source)
    }
}

impl Drop for Topics {
    fn drop(&mut self) {
        self.kafka.delete(&[&self.source, &self.dlq, &self.ledger]);
    }
}

/// A sandbox whose commands go to one of the shared broker's listeners.
fn on(listener: &str) -> Sandbox {
    let url = format!("kafka://{}", Brokers::shared().get(listener));
    Sandbox::new().env("DLQ_BROKER", url)
}

#[track_caller]
fn shown(operator: &Operator<'_>) -> Vec<Value> {
    let line = "inspect DLQ --all --reveal --format jsonl";
    operator.run(line).ok().jsonl()
}

#[track_caller]
fn shown_keys(operator: &Operator<'_>) -> Vec<String> {
    let key = |line: &Value| line["key"].as_str().unwrap().to_owned();
    shown(operator).iter().map(key).collect()
}

fn keys(records: &[OwnedMessage]) -> Vec<&str> {
    let keys = records.iter().map(|record| record.key().unwrap());
    keys.map(|key| str::from_utf8(key).unwrap()).collect()
}

fn headers(record: &OwnedMessage) -> Vec<(&str, Option<&[u8]>)> {
    let all = record.headers().into_iter().flat_map(Headers::iter);
    all.map(|header| (header.key, header.value)).collect()
}

fn own_headers(record: &OwnedMessage) -> Vec<(&str, Option<&[u8]>)> {
    let mut headers = headers(record);
    headers.retain(|(name, _)| !name.starts_with("dlq-"));
    headers
}

/// Bytes that no codec shrinks.
fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}
