//! From flags and a client file to the settings of each kind of client.

use std::fs::File;

use super::ffi::{Client, Fault, Producer, Properties, TokenSource};
use super::iam;
use super::prefetch::Prefetch;
use super::properties::ClientFile;
use crate::broker::Connection;
use crate::error::{Doing, Error, Result};

const DEFAULT_PORT: u16 = 9092;

/// Applied after the operator's own settings.
const EVERY_CLIENT: &[(&str, &str)] = &[
    ("allow.auto.create.topics", "false"),
    ("enable.metrics.push", "false"),
    // Also how long a client waits between connecting to one broker and the next.
    ("reconnect.backoff.ms", "20"),
    ("reconnect.backoff.max.ms", "1000"),
    ("socket.connection.setup.timeout.ms", "8000"),
    ("socket.keepalive.enable", "true"),
    ("socket.timeout.ms", "15000"),
    ("topic.metadata.propagation.max.ms", "5000"),
];
const READER: &[(&str, &str)] = &[
    ("auto.offset.reset", "error"),
    ("check.crcs", "true"),
    ("enable.auto.commit", "false"),
    ("enable.auto.offset.store", "false"),
    ("enable.partition.eof", "true"),
    ("isolation.level", "read_committed"),
    ("fetch.error.backoff.ms", "100"),
    ("fetch.queue.backoff.ms", "2"),
    // No fetch may be smaller than this, which limits nothing else in a reader.
    ("message.max.bytes", "100000"),
    ("queued.max.messages.kbytes", "8192"),
];
const WRITER: &[(&str, &str)] = &[
    ("enable.idempotence", "true"),
    ("linger.ms", "1"),
    ("message.max.bytes", "100000000"),
    ("message.timeout.ms", "30000"),
    ("request.timeout.ms", "10000"),
    // The engine bounds what is in flight.
    ("queue.buffering.max.messages", "0"),
];

pub struct Settings {
    pub servers: String,
    properties: Properties,
    compression: Option<String>,
    tokens: Option<TokenSource>,
}

impl Settings {
    pub fn new(connection: &Connection) -> Result<Self> {
        let mut file = ClientFile::default();
        if let Some(path) = &connection.kafka_properties {
            file = ClientFile::read(path, &connection.tls)?;
            if !file.ignored.is_empty() {
                tracing::warn!("ignored in {}: {}", path.display(), file.ignored.join(", "));
            }
        }
        let servers = servers(&connection.url, file.properties.get("bootstrap.servers"))?;
        let compression = file.properties.remove("compression.type");
        let mut settings = Self {
            servers: servers.clone(),
            properties: file.properties,
            compression: compression.filter(|codec| codec != "none"),
            tokens: None,
        };
        settings.set("bootstrap.servers", servers);
        let (mut tls, sasl) = settings.stated_protocol()?;
        tls |= settings.apply_tls_flags(connection)?;
        let mechanism = settings.apply_login_flags(connection, sasl)?;
        if mechanism.as_deref() == Some("AWS_MSK_IAM") {
            let profile = connection.aws_profile.clone();
            settings.tokens = Some(iam::tokens(&settings.servers, profile, &file.login));
            settings.set("sasl.mechanism", "OAUTHBEARER");
            tls = true;
        }
        let protocol = match (mechanism.is_some(), tls) {
            (false, false) => "PLAINTEXT",
            (false, true) => "SSL",
            (true, false) => "SASL_PLAINTEXT",
            (true, true) => "SASL_SSL",
        };
        settings.set("security.protocol", protocol);
        settings.set_default("client.id", "dlq");
        if tls && !settings.properties.contains_key("ssl.ca.pem") {
            // The bundled OpenSSL does not know where this system keeps its CAs.
            let system = std::env::var("SSL_CERT_FILE").unwrap_or_else(|_| "probe".to_owned());
            settings.set_default("ssl.ca.location", &system);
        }
        if tls {
            settings.check_files()?;
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: impl Into<String>) {
        self.properties.insert(key.to_owned(), value.into());
    }

    fn set_default(&mut self, key: &str, value: &str) {
        if !self.properties.contains_key(key) {
            self.set(key, value);
        }
    }

    /// Whether the client file asks for TLS, and for SASL if it says.
    fn stated_protocol(&self) -> Result<(bool, Option<bool>)> {
        let stated = self.properties.get("security.protocol");
        match stated.map(|name| name.to_ascii_uppercase()).as_deref() {
            // A file with TLS settings and no protocol must not send its password in the clear.
            None => Ok((
                self.properties.keys().any(|key| key.starts_with("ssl.")),
                None,
            )),
            Some("PLAINTEXT") => Ok((false, Some(false))),
            Some("SSL") => Ok((true, Some(false))),
            Some("SASL_PLAINTEXT") => Ok((false, Some(true))),
            Some("SASL_SSL") => Ok((true, Some(true))),
            Some(_) => Err(Error::usage("security.protocol has an invalid value")
                .hint("use PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, with no quotes or comment")),
        }
    }

    /// Returns whether they ask for TLS.
    fn apply_tls_flags(&mut self, connection: &Connection) -> Result<bool> {
        let tls = &connection.tls;
        if tls.key_file.is_some() && tls.cert_file.is_none() {
            return Err(Error::usage("--key-file needs its certificate").hint("add --cert-file"));
        }
        let key_file = tls.key_file.as_ref().or(tls.cert_file.as_ref());
        let files = [
            ("ca", tls.ca_file.as_ref()),
            ("certificate", tls.cert_file.as_ref()),
            ("key", key_file),
        ];
        for (name, path) in files {
            if let Some(path) = path {
                self.properties.remove(&format!("ssl.{name}.pem"));
                self.set(&format!("ssl.{name}.location"), path.to_string_lossy());
            }
        }
        Ok(tls.enabled || files.iter().any(|(_, path)| path.is_some()))
    }

    /// Returns the SASL mechanism, if there is to be a login.
    fn apply_login_flags(
        &mut self,
        connection: &Connection,
        stated: Option<bool>,
    ) -> Result<Option<String>> {
        if let Some(user) = &connection.user {
            self.set("sasl.username", user);
        }
        if let Some(password) = &connection.password {
            self.set("sasl.password", password.expose());
        }
        let has = |key| self.properties.contains_key(key);
        let (has_user, has_password) = (has("sasl.username"), has("sasl.password"));
        let flagged = connection.user.is_some() || connection.sasl_mechanism.is_some();
        let wanted = flagged || stated.unwrap_or(has_user || has("sasl.mechanism"));
        let named = self.properties.remove("sasl.mechanism");
        let named = connection.sasl_mechanism.clone().or(named);
        // SCRAM never shows the password, even to the wrong server.
        let mechanism = named.map_or("SCRAM-SHA-512".to_owned(), |name| name.to_ascii_uppercase());
        match mechanism.as_str() {
            _ if !wanted => return Ok(None),
            "EXTERNAL" => return Ok(None),
            "AWS_MSK_IAM" => {}
            "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512" if has_user && has_password => {}
            "PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512" => {
                let lacking = if has_user { "password" } else { "user" };
                return Err(Error::usage(format!("SASL {mechanism} needs a {lacking}"))
                    .hint("give --user and a password (see `dlq --help`), or --kafka-properties"));
            }
            _ => {
                return Err(
                    Error::usage("dlq does not have that SASL mechanism for Kafka")
                        .hint("use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or AWS_MSK_IAM"),
                );
            }
        }
        self.set("sasl.mechanism", &mechanism);
        Ok(Some(mechanism))
    }

    /// OpenSSL's own words for a missing file name neither the file nor the cause.
    fn check_files(&self) -> Result<()> {
        for (key, path) in &self.properties {
            if key.ends_with(".location") && path != "probe" {
                File::open(path)
                    .doing(|| format!("cannot read the TLS file {path}"))
                    .map_err(|error| error.hint("check the path and its permissions"))?;
            }
        }
        Ok(())
    }

    pub fn compresses(&self) -> bool {
        self.compression.is_some()
    }

    fn with(&self, role: &[(&str, &str)], own: &[(&str, &str)]) -> Properties {
        let forced = EVERY_CLIENT.iter().chain(role).chain(own);
        let mut properties = self.properties.clone();
        properties.extend(forced.map(|&(key, value)| (key.to_owned(), value.to_owned())));
        properties
    }

    /// For what is there already. A fetch that waits at a partition's end holds up the next call.
    pub fn reader(&self, prefetch: Prefetch) -> Result<Client> {
        self.reader_waiting(prefetch, "5")
    }

    /// For what is yet to come.
    pub fn follower(&self) -> Result<Client> {
        let prefetch = Prefetch {
            records: 2000,
            ..Prefetch::CAUTIOUS
        };
        self.reader_waiting(prefetch, "200")
    }

    fn reader_waiting(&self, prefetch: Prefetch, millis: &str) -> Result<Client> {
        let (bytes, records) = (prefetch.bytes.to_string(), prefetch.records.to_string());
        let own = [
            ("fetch.wait.max.ms", millis),
            ("fetch.max.bytes", &bytes),
            ("max.partition.fetch.bytes", &bytes),
            ("queued.min.messages", &records),
        ];
        let properties = self.with(READER, &own);
        Client::reader(&properties, self.tokens.clone()).map_err(unusable)
    }

    /// A writer whose batches stay within `batch_bytes`.
    pub fn writer(&self, batch_bytes: usize) -> Result<Producer> {
        let codec = self.compression.as_deref().unwrap_or("none");
        let own = [
            ("batch.size", &*batch_bytes.to_string()),
            ("compression.type", codec),
        ];
        Producer::new(&self.with(WRITER, &own), self.tokens.clone()).map_err(unusable)
    }
}

fn unusable(fault: Fault) -> Error {
    Error::usage(format!("the Kafka client cannot use its settings: {fault}"))
        .hint("check the TLS files (PEM), their passwords and --kafka-properties")
}

/// The URL's hosts, or else the client file's.
fn servers(url: &str, from_file: Option<&String>) -> Result<String> {
    let rest = url.trim_start_matches("kafka:").trim_matches('/');
    let hosts = match rest.rsplit('@').next() {
        Some("") | None => from_file.map_or("", String::as_str),
        Some(hosts) => hosts,
    };
    let server = |host: &str| {
        // Java's lists may name a protocol before each host.
        let host = host.trim().rsplit("://").next()?;
        let url = url::Url::parse(&format!("kafka://{host}")).ok()?;
        let plain = url.path().is_empty() && url.query().is_none() && url.fragment().is_none();
        let port = url.port().unwrap_or(DEFAULT_PORT);
        plain.then_some(format!("{}:{port}", url.host_str()?))
    };
    let hosts = hosts.split(',').filter(|host| !host.trim().is_empty());
    match hosts.map(server).collect::<Option<Vec<_>>>() {
        Some(servers) if !servers.is_empty() => Ok(servers.join(",")),
        _ => Err(
            Error::usage("the Kafka brokers are not given as HOST:PORT").hint(
                "use kafka://HOST:PORT[,HOST:PORT...], or kafka:// with bootstrap.servers in \
             --kafka-properties",
            ),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::servers;

    #[test]
    fn servers_come_from_the_url_before_the_file() {
        let file = "SASL_SSL://c:1, d:2,".to_owned();
        let of = |url| servers(url, Some(&file)).ok();
        assert_eq!(
            of("kafka://oncall@a,[::1]:9093/").unwrap(),
            "a:9092,[::1]:9093"
        );
        assert_eq!(of("kafka://").unwrap(), "c:1,d:2");
        assert_eq!(of("kafka://a:port"), None);
        assert_eq!(of("kafka://a:1/orders"), None);
    }
}
