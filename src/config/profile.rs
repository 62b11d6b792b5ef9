//! How to reach a broker. The same settings are flags and the keys of a profile.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;

use super::url::{BrokerUrl, without_login};
use crate::broker::DeliveryLimit;
use crate::error::{Error, Result};

#[derive(Clone, Default, clap::Args, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table with a `broker` key"
)]
#[command(next_help_heading = "Connection", about = None, long_about = None)]
pub struct Profile {
    #[arg(skip)]
    pub(super) broker: Option<ProfileUrl>,

    /// Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub user: Option<String>,

    /// Read the password from this environment variable
    #[arg(long, global = true, hide_short_help = true, value_name = "VARIABLE")]
    password_env: Option<String>,

    /// Read the password from the first line of this file
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    password_file: Option<PathBuf>,

    /// Read the password from the first line that this shell command prints
    #[arg(long, global = true, hide_short_help = true, value_name = "COMMAND")]
    password_command: Option<String>,

    /// Kafka: connect over TLS (RabbitMQ: use amqps://)
    #[arg(long, global = true, hide_short_help = true)]
    pub tls: bool,

    /// Trust the certificate authorities in this PEM file
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,

    /// Present this PEM client certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    pub cert_file: Option<PathBuf>,

    /// The PEM key of the client certificate
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    pub key_file: Option<PathBuf>,

    /// PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub sasl_mechanism: Option<String>,

    /// RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host's usual port]
    #[arg(long, global = true, hide_short_help = true, value_name = "URL")]
    pub management: Option<String>,

    /// RabbitMQ: a quorum queue's delivery limit, where the HTTP API cannot tell
    #[arg(long, global = true, hide_short_help = true, value_name = "N|none")]
    pub delivery_limit: Option<Limit>,

    /// SQS and MSK: the AWS profile
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    pub aws_profile: Option<String>,

    /// Kafka: a Java or librdkafka client properties file
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    pub kafka_properties: Option<PathBuf>,

    /// Kafka: where handled records are marked [default: dlq-ledger]
    #[arg(
        long,
        global = true,
        hide_short_help = true,
        value_name = "TOPIC|file:PATH"
    )]
    pub ledger: Option<String>,
}

pub enum PasswordSource {
    Variable(String),
    File(PathBuf),
    Command(String),
}

impl Profile {
    pub fn password_source(&self) -> Result<Option<PasswordSource>> {
        let sources = [
            self.password_env.clone().map(PasswordSource::Variable),
            self.password_file.clone().map(PasswordSource::File),
            self.password_command.clone().map(PasswordSource::Command),
        ];
        let mut sources = sources.into_iter().flatten();
        match (sources.next(), sources.next()) {
            (source, None) => Ok(source),
            _ => Err(Error::usage("the password has more than one source")
                .hint("keep one of the variable, the file and the command")),
        }
    }

    /// These settings, with the gaps filled from `base`.
    #[must_use]
    pub fn over(self, base: Self) -> Self {
        Self {
            user: self.user.or(base.user),
            tls: self.tls || base.tls,
            ca_file: self.ca_file.or(base.ca_file),
            cert_file: self.cert_file.or(base.cert_file),
            key_file: self.key_file.or(base.key_file),
            sasl_mechanism: self.sasl_mechanism.or(base.sasl_mechanism),
            management: self.management.or(base.management),
            delivery_limit: self.delivery_limit.or(base.delivery_limit),
            aws_profile: self.aws_profile.or(base.aws_profile),
            kafka_properties: self.kafka_properties.or(base.kafka_properties),
            ledger: self.ledger.or(base.ledger),
            ..base
        }
    }

    /// With its paths counted from the config's folder.
    pub(super) fn located(mut self, folder: &Path) -> Self {
        let paths = [
            &mut self.password_file,
            &mut self.ca_file,
            &mut self.cert_file,
            &mut self.key_file,
            &mut self.kafka_properties,
        ];
        for path in paths.into_iter().flatten() {
            *path = super::locate(folder, path);
        }
        if let Some(path) = self
            .ledger
            .as_ref()
            .and_then(|ledger| ledger.strip_prefix("file:"))
        {
            self.ledger = Some(format!(
                "file:{}",
                super::locate(folder, Path::new(path)).display()
            ));
        }
        self
    }

    /// As words for a command to paste. The password command is left out: it may hold a secret.
    pub fn flags(&self) -> Vec<String> {
        let shown = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let limit = self.delivery_limit.map(|limit| match limit.0 {
            DeliveryLimit::None => "none".to_owned(),
            DeliveryLimit::Of(limit) => limit.to_string(),
        });
        let values = [
            ("--user", self.user.clone()),
            ("--password-env", self.password_env.clone()),
            ("--password-file", shown(&self.password_file)),
            ("--ca-file", shown(&self.ca_file)),
            ("--cert-file", shown(&self.cert_file)),
            ("--key-file", shown(&self.key_file)),
            ("--sasl-mechanism", self.sasl_mechanism.clone()),
            (
                "--management",
                self.management.as_deref().map(without_login),
            ),
            ("--delivery-limit", limit),
            ("--aws-profile", self.aws_profile.clone()),
            ("--kafka-properties", shown(&self.kafka_properties)),
            ("--ledger", self.ledger.clone()),
        ];
        let given = values
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        given
            .flatten()
            .chain(self.tls.then(|| "--tls".to_owned()))
            .collect()
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ProfileUrl(pub BrokerUrl);

impl TryFrom<String> for ProfileUrl {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let explained =
            |error: Error| format!("{error}; {}", error.hint.as_deref().unwrap_or_default());
        BrokerUrl::parse(&text).map(Self).map_err(explained)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Limit(pub DeliveryLimit);

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // RabbitMQ itself spells "no limit" as -1.
        if text.eq_ignore_ascii_case("none") || text == "-1" {
            return Ok(Self(DeliveryLimit::None));
        }
        let limit = text.parse().map_err(|_| "give a whole number, or `none`")?;
        Ok(Self(DeliveryLimit::Of(limit)))
    }
}

impl TryFrom<toml::Value> for Limit {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        value
            .as_str()
            .map_or_else(|| value.to_string().parse(), str::parse)
    }
}
