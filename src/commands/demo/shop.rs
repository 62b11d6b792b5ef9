//! The demo's world: a shop whose order consumer dead-letters as Spring Kafka does.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use jiff::Timestamp;
use serde_json::json;

use crate::adapters::file::queue::QueueFile;
use crate::error::{Doing, Result};
use crate::message::{BrokerKind, Message, Value, line};

const ORDERS: &str = "orders";
pub const DEAD_LETTERS: &str = "orders.dlq";
pub const OLD_DEAD_LETTERS: &str = "orders.last-week.dlq";
const MINUTE: i64 = 60_000;

pub struct Shop {
    orders: QueueFile,
    dead_letters: QueueFile,
    /// Locked while the consumer runs.
    _presence: File,
}

impl Shop {
    pub fn create(dir: &Path) -> Result<Self> {
        let now = Timestamp::now().as_millisecond();
        let files = [
            (ORDERS, Vec::new()),
            (DEAD_LETTERS, incident(now, 48_000)),
            (
                OLD_DEAD_LETTERS,
                incident(now - 7 * 24 * 60 * MINUTE, 31_000),
            ),
        ];
        for (name, lines) in files {
            fs::write(QueueFile::named(dir, name)?.path(), lines)
                .doing(|| "cannot fill the sandbox")?;
        }
        Self::open(dir)
    }

    pub fn open(dir: &Path) -> Result<Self> {
        let orders = QueueFile::existing(dir, ORDERS)?;
        let presence = orders
            .open_beside("consumer")
            .and_then(|file| file.lock_shared().map(|()| file));
        let _presence = presence.doing(|| "cannot start the consumer")?;
        Ok(Self {
            orders,
            dead_letters: QueueFile::existing(dir, DEAD_LETTERS)?,
            _presence,
        })
    }

    /// Returns only on an error. The payment gateway is back; the bugs are still there.
    pub async fn consume(&self) -> Result<()> {
        loop {
            tokio::time::sleep(Duration::from_millis(40)).await;
            self.work()?;
        }
    }

    fn work(&self) -> Result<()> {
        let consuming = || "the simulated consumer failed";
        let _lock = self.orders.lock().doing(consuming)?;
        let waiting = Bytes::from(fs::read(self.orders.path()).doing(consuming)?);
        let mut failed = Vec::new();
        for text in waiting
            .split(|byte| *byte == b'\n')
            .filter(|text| !text.is_empty())
        {
            let message = line::read(text)?;
            if let Some(error) =
                bug(&serde_json::from_slice(message.body_bytes()).unwrap_or_default())
            {
                line::write(
                    &dead(message, &error, Timestamp::now().as_millisecond()),
                    &mut failed,
                );
            }
        }
        if !failed.is_empty() {
            self.dead_letters.append(&failed).doing(consuming)?;
        }
        if !waiting.is_empty() {
            // A new file, so that a reader of the old one is not cut short.
            let empty = self.orders.beside("empty");
            File::create(&empty)
                .and_then(|_| fs::rename(&empty, self.orders.path()))
                .doing(consuming)?;
        }
        Ok(())
    }
}

fn bug(order: &serde_json::Value) -> Option<String> {
    if order["shipping"]["postcode"].is_null() {
        return Some("java.lang.NullPointerException: Cannot invoke \"String.trim()\" because \"postcode\" is null".to_owned());
    }
    let quantity = order["quantity"]
        .as_i64()
        .filter(|quantity| *quantity < 1)?;
    Some(format!(
        "java.lang.IllegalArgumentException: Quantity must be positive: {quantity}"
    ))
}

/// Three hours of dead letters: a trickle of bad orders, a bug that came with a release, and a
/// short outage.
fn incident(end: i64, first_order: u32) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(first_order.into());
    let causes = [
        (12, 1..180, Some("10115"), -1),
        (61, 1..95, None, 1),
        (240, 22..34, Some("20095"), 1),
    ];
    let mut orders = Vec::new();
    for (count, minutes_ago, postcode, sign) in causes {
        let span = minutes_ago.start * MINUTE..minutes_ago.end * MINUTE;
        orders.extend((0..count).map(|_| {
            (
                end - random.i64(span.clone()),
                postcode,
                sign * random.i64(1..4),
            )
        }));
    }
    orders.sort_unstable();
    let mut lines = Vec::new();
    for (number, (at, postcode, quantity)) in (first_order..).zip(orders) {
        let order = json!({
            "orderId": number,
            "email": format!("customer{}@example.com", random.u32(1000..9999)),
            "quantity": quantity,
            "shipping": { "country": "DE", "postcode": postcode },
        });
        let timeout = || {
            format!(
                "java.net.SocketTimeoutException: No answer from 10.0.4.{}:8443 after {} ms",
                random.u8(10..14),
                random.u32(5000..5040)
            )
        };
        let error = bug(&order).unwrap_or_else(timeout);
        let message = Message {
            broker: BrokerKind::Kafka,
            key: Some(format!("order-{number}").into()),
            headers: [("__TypeId__", Value::text("com.example.shop.OrderPlaced"))]
                .into_iter()
                .collect(),
            body: Some(order.to_string().into()),
            ..Message::default()
        };
        let mut message = dead(message, &error, at);
        message.properties.push("partition", Value::int(0));
        message
            .properties
            .push("offset", Value::int((number - first_order).into()));
        line::write(&message, &mut lines);
    }
    lines
}

fn dead(mut message: Message, error: &str, at: i64) -> Message {
    let wrapper = "org.springframework.kafka.listener.ListenerExecutionFailedException";
    let trace = format!(
        "{wrapper}: Listener failed\n\tat java.base/java.lang.Thread.run(Thread.java:1583)\n\
         Caused by: {error}\n\tat com.example.shop.Checkout.place(Checkout.java:88)\n"
    );
    message.properties.set("timestamp", Value::int(at));
    for (name, text) in [
        ("kafka_dlt-exception-fqcn", wrapper),
        ("kafka_dlt-exception-stacktrace", &trace),
        ("kafka_dlt-original-topic", ORDERS),
        ("kafka_dlt-original-consumer-group", "checkout"),
    ] {
        message.headers.push(name, Value::text(text));
    }
    message
}
