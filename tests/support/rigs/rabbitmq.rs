//! RabbitMQ through lapin and the management API.

use futures::StreamExt;
use lapin::message::Delivery;
use lapin::options::{BasicConsumeOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Connection, ConnectionProperties};
use serde_json::{Value, json};

use super::{APP_BYTES, Kind, MOMENT, Rig, Worker};
use crate::support::{Brokers, Letter, PATIENCE, Sandbox, Seen, Verdict, block_on, unique};

/// A connection with one channel, on which publishes are confirmed. Closed when dropped.
pub struct Amqp {
    pub connection: Connection,
    pub channel: Channel,
}

impl Amqp {
    pub fn open(url: &str) -> Self {
        block_on(async {
            let connection = Connection::connect(url, ConnectionProperties::default())
                .await
                .unwrap();
            let channel = connection.create_channel().await.unwrap();
            channel.confirm_select(Default::default()).await.unwrap();
            Self {
                connection,
                channel,
            }
        })
    }

    /// Declares a durable queue.
    pub fn declare(&self, queue: &str, arguments: &[(&str, AMQPValue)]) {
        let options = QueueDeclareOptions {
            durable: true,
            ..Default::default()
        };
        block_on(
            self.channel
                .queue_declare(queue.into(), options, table(arguments)),
        )
        .unwrap();
    }

    /// `None` for a missing queue, which closes the channel.
    pub fn depth(&self, queue: &str) -> Option<usize> {
        let options = QueueDeclareOptions {
            passive: true,
            ..Default::default()
        };
        let found = block_on(self.channel.queue_declare(
            queue.into(),
            options,
            FieldTable::default(),
        ));
        Some(found.ok()?.message_count() as usize)
    }

    /// Returns once the broker has confirmed them all.
    pub fn publish<'a>(
        &self,
        exchange: &str,
        key: &str,
        messages: impl IntoIterator<Item = (BasicProperties, &'a [u8])>,
    ) {
        block_on(async {
            let mut confirms = Vec::new();
            for (properties, body) in messages {
                let sent = self.channel.basic_publish(
                    exchange.into(),
                    key.into(),
                    Default::default(),
                    body,
                    properties,
                );
                confirms.push(sent.await.unwrap());
            }
            for confirm in confirms {
                assert!(confirm.await.unwrap().is_ack());
            }
        });
    }

    /// Takes the messages that are waiting.
    pub fn drain(&self, queue: &str) -> Vec<Delivery> {
        let depth = self.depth(queue).expect("the queue exists");
        if depth == 0 {
            return Vec::new();
        }
        let mut consumer = self.consume(queue, 1000);
        block_on(async {
            let mut taken = Vec::new();
            while taken.len() < depth {
                let delivery = tokio::time::timeout(PATIENCE, consumer.next())
                    .await
                    .unwrap()
                    .unwrap()
                    .unwrap();
                delivery.ack(Default::default()).await.unwrap();
                taken.push(delivery);
            }
            self.channel
                .basic_cancel(consumer.tag(), Default::default())
                .await
                .unwrap();
            taken
        })
    }

    pub fn consume(&self, queue: &str, prefetch: u16) -> lapin::Consumer {
        block_on(async {
            self.channel
                .basic_qos(prefetch, Default::default())
                .await
                .unwrap();
            let options = BasicConsumeOptions::default();
            self.channel
                .basic_consume(queue.into(), "".into(), options, FieldTable::default())
                .await
                .unwrap()
        })
    }
}

impl Drop for Amqp {
    fn drop(&mut self) {
        // Closing the channel first makes the broker act on every acknowledgement.
        let _ = block_on(self.channel.close(200, "".into()));
        let _ = block_on(self.connection.close(200, "".into()));
    }
}

pub fn text(value: &str) -> AMQPValue {
    AMQPValue::LongString(value.into())
}

pub fn table(entries: &[(&str, AMQPValue)]) -> FieldTable {
    let mut table = FieldTable::default();
    for (name, value) in entries {
        table.insert((*name).into(), value.clone());
    }
    table
}

/// Calls the management API as its administrator; `path` follows `/api/`. An empty answer is null.
pub fn manage(brokers: &Brokers, method: &str, path: &str, body: Value) -> reqwest::Result<Value> {
    let url = format!("{}/api/{path}", brokers.get("RABBITMQ_MANAGEMENT"));
    block_on(async {
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()?;
        let mut request = client
            .request(method.parse().unwrap(), url)
            .basic_auth("guest", Some("guest"));
        if !body.is_null() {
            request = request.json(&body);
        }
        let answer = request.send().await?.error_for_status()?.bytes().await?;
        Ok(serde_json::from_slice(&answer).unwrap_or_default())
    })
}

pub struct RabbitRig {
    pub brokers: Brokers,
    source: String,
    dlq: String,
}

impl RabbitRig {
    pub fn classic() -> Self {
        Self::on(&Brokers::shared(), "classic")
    }

    pub fn quorum() -> Self {
        Self::on(&Brokers::shared(), "quorum")
    }

    pub fn on(brokers: &Brokers, queue_type: &str) -> Self {
        let source = unique("orders");
        let rig = Self {
            brokers: brokers.clone(),
            dlq: format!("{source}.dlq"),
            source,
        };
        let (amqp, queue_type) = (rig.amqp(), ("x-queue-type", text(queue_type)));
        amqp.declare(&rig.dlq, std::slice::from_ref(&queue_type));
        let exchange = ("x-dead-letter-exchange", text(""));
        amqp.declare(
            &rig.source,
            &[
                queue_type,
                exchange,
                ("x-dead-letter-routing-key", text(&rig.dlq)),
            ],
        );
        rig
    }

    /// A new connection each time, so that the rig outlives a restart of the broker.
    pub fn amqp(&self) -> Amqp {
        Amqp::open(self.brokers.get("RABBITMQ_URL"))
    }
}

impl Rig for RabbitRig {
    fn kind(&self) -> Kind {
        Kind::Rabbitmq
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn dlq(&self) -> &str {
        &self.dlq
    }

    fn address(&self) -> String {
        let url = url::Url::parse(self.brokers.get("RABBITMQ_URL")).unwrap();
        format!("{}:{}", url.host_str().unwrap(), url.port().unwrap())
    }

    fn connect(&self, sandbox: Sandbox) -> Sandbox {
        sandbox
            .env("DLQ_BROKER", self.brokers.get("RABBITMQ_URL"))
            .flag("--management", self.brokers.get("RABBITMQ_MANAGEMENT"))
    }

    fn exists(&self, queue: &str) -> bool {
        self.amqp().depth(queue).is_some()
    }

    fn publish(&self, queue: &str, letters: &[Letter]) {
        let headers = table(&[
            ("app-text", text("kept")),
            ("app-short", AMQPValue::ShortInt(7)),
            ("app-long", AMQPValue::LongLongInt(42)),
            ("app-time", AMQPValue::Timestamp(1_700_000_000)),
            ("app-bytes", AMQPValue::ByteArray(APP_BYTES.into())),
            (
                "app-table",
                AMQPValue::FieldTable(table(&[("on", AMQPValue::Boolean(true))])),
            ),
        ]);
        let common = BasicProperties::default()
            .with_delivery_mode(2)
            .with_headers(headers);
        let messages = letters.iter().map(|letter| {
            (
                common.clone().with_message_id(letter.id.as_str().into()),
                &letter.body[..],
            )
        });
        self.amqp().publish("", queue, messages);
    }

    fn depth(&self, queue: &str) -> usize {
        self.amqp().depth(queue).expect("the queue exists")
    }

    fn drain(&self, queue: &str) -> Vec<Seen> {
        self.amqp().drain(queue).iter().map(seen).collect()
    }

    fn worker(&self, prefetch: u16) -> Box<dyn Worker> {
        let amqp = self.amqp();
        let consumer = amqp.consume(&self.source, prefetch);
        Box::new(RabbitWorker {
            _amqp: amqp,
            consumer,
        })
    }
}

impl Drop for RabbitRig {
    fn drop(&mut self) {
        let quarantine = format!("{}.quarantine", self.dlq);
        for queue in [&self.source, &self.dlq, &quarantine] {
            let _ = manage(
                &self.brokers,
                "DELETE",
                &format!("queues/%2f/{queue}"),
                json!(null),
            );
        }
    }
}

struct RabbitWorker {
    _amqp: Amqp,
    consumer: lapin::Consumer,
}

impl Worker for RabbitWorker {
    fn work(&mut self, handle: &mut dyn FnMut(&Seen) -> Verdict) {
        let Ok(next) = block_on(async { tokio::time::timeout(MOMENT, self.consumer.next()).await })
        else {
            return;
        };
        let delivery = next.expect("the consumer was cancelled").unwrap();
        match handle(&seen(&delivery)) {
            Verdict::Accept => block_on(delivery.ack(Default::default())),
            Verdict::Fail => block_on(delivery.reject(Default::default())),
        }
        .unwrap();
    }
}

pub fn seen(delivery: &Delivery) -> Seen {
    let shown = |value: &AMQPValue| match value {
        AMQPValue::LongString(text) => text.to_string(),
        other => format!("{other:?}"),
    };
    let headers = delivery
        .properties
        .headers()
        .iter()
        .flat_map(FieldTable::inner);
    Seen {
        message_id: delivery
            .properties
            .message_id()
            .as_ref()
            .map(ToString::to_string),
        key: None,
        headers: headers
            .map(|(name, value)| (name.to_string(), shown(value)))
            .collect(),
        body: delivery.data.clone(),
    }
}
