//! One adapter for each broker. Only they name a client crate.

pub mod file;
#[cfg(feature = "kafka")]
pub mod kafka;
#[cfg(feature = "rabbitmq")]
pub mod rabbitmq;
#[cfg(feature = "sqs")]
pub mod sqs;

use std::sync::Arc;

use crate::broker::{Broker, Connection};
use crate::error::{Error, Result};

pub async fn connect(connection: &Connection) -> Result<Arc<dyn Broker>> {
    match connection.url.split_once(':').map(|(scheme, _)| scheme) {
        Some("file") => file::connect(connection).await,
        #[cfg(feature = "rabbitmq")]
        Some("amqp" | "amqps") => rabbitmq::connect(connection).await,
        #[cfg(feature = "sqs")]
        Some("sqs") => sqs::connect(connection).await,
        #[cfg(feature = "kafka")]
        Some("kafka") => kafka::connect(connection).await,
        _ => Err(Error::usage(format!(
            "this build of dlq has no broker for {}",
            connection.url
        ))
        .hint("use amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR")),
    }
}
