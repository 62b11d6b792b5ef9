//! How to reach a broker, once flags, environment and config are settled.

use std::fmt;
use std::path::PathBuf;

/// A password or token: no `Display`, and `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Connection {
    /// The broker URL without its password, safe to print. It may list several hosts.
    pub url: String,
    /// From the URL or from `--user`, percent-decoded.
    pub user: Option<String>,
    /// From the URL, the environment, a file or a command.
    pub password: Option<Secret>,
    pub tls: Tls,
    /// RabbitMQ: `--management`, which may carry credentials of its own.
    pub management: Option<Secret>,
    /// RabbitMQ: `--delivery-limit`.
    pub delivery_limit: Option<DeliveryLimit>,
    /// SQS and MSK: `--aws-profile`.
    pub aws_profile: Option<String>,
    /// `--sasl-mechanism`: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL.
    pub sasl_mechanism: Option<String>,
    /// Kafka: `--kafka-properties`, a Java or librdkafka client file.
    pub kafka_properties: Option<PathBuf>,
    /// Kafka: `--ledger`, a topic name or `file:PATH`.
    pub ledger: Option<String>,
    /// Where a local lock can stand in for a lease that the broker denies.
    pub state_dir: PathBuf,
    /// The age identities that open an encrypted export.
    pub identity_files: Vec<PathBuf>,
}

/// PEM files: `--ca-file`, `--cert-file`, `--key-file`. Certificates are always verified.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// `--tls`, for Kafka, whose URL does not say. Any of the files implies it.
    pub enabled: bool,
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeliveryLimit {
    None,
    Of(u32),
}
