//! The HTTP API: the only place that shows policies, and so a queue's real limits. It is often
//! absent or closed, so every caller has an answer for that.

use std::error::Error as _;
use std::sync::OnceLock;
use std::time::Duration;

use lapin::tcp::{OwnedIdentity, OwnedTLSConfig};
use lapin::uri::{AMQPScheme, AMQPUri};
use percent_encoding::percent_decode_str;
use reqwest::{Certificate, Client, Identity, StatusCode, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};
use url::Url;

use crate::broker::{Connection, DeliveryLimit, Secret};
use crate::error::{Doing, Error, Result};

const CONNECT_LIMIT: Duration = Duration::from_secs(2);
const ANSWER_LIMIT: Duration = Duration::from_secs(15);
/// Statistics come every five seconds.
pub const STATISTICS_LIMIT: Duration = Duration::from_secs(12);
const HINT: &str = "name the API with --management URL, for a user with the `management` tag";
/// What a quorum queue has from RabbitMQ 4.0 on, unless told otherwise.
const DEFAULT_DELIVERY_LIMIT: u32 = 20;

pub struct Management {
    api: Option<Api>,
    vhost: String,
    major: u32,
    /// Kept so that an unreachable API is waited for once.
    unreachable: OnceLock<Error>,
}

struct Api {
    client: Client,
    base: Url,
    user: String,
    password: Secret,
}

impl Management {
    pub fn new(
        settings: &Connection,
        node: &AMQPUri,
        tls: &OwnedTLSConfig,
        major: u32,
    ) -> Result<Self> {
        let named = settings.management.as_ref();
        let url = named.map(|url| url.expose().to_owned());
        let url = url.or_else(|| usual_url(node));
        Ok(Self {
            api: url.map(|url| Api::new(&url, node, tls)).transpose()?,
            vhost: node.vhost.clone(),
            major,
            unreachable: OnceLock::new(),
        })
    }

    pub fn vhost(&self) -> &str {
        &self.vhost
    }

    /// `GET /api/PATH`. A 404 is `Kind::Missing`, and a refused login `Kind::Denied`.
    pub async fn get<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<T> {
        let Some(api) = &self.api else {
            return Err(Error::failed("the management API's address is not known").hint(HINT));
        };
        if let Some(error) = self.unreachable.get() {
            return Err(error.clone());
        }
        let place = format!("the management API at {}", api.base);
        let broken = |error: reqwest::Error| {
            let causes = std::iter::successors(error.source(), |&cause| cause.source());
            let cause = causes.last().map_or(error.to_string(), ToString::to_string);
            let failure = Error::failed(format!("{place} gave no usable answer: {cause}"));
            let failure = failure.hint(HINT);
            if error.is_connect() {
                self.unreachable.get_or_init(|| failure.clone());
            }
            failure
        };
        let mut url = api.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("api").extend(path);
        }
        let request = api.client.get(url).query(query);
        let request = request.basic_auth(&api.user, Some(api.password.expose()));
        let response = request.send().await.map_err(broken)?;
        match response.status() {
            StatusCode::OK => response.json().await.map_err(broken),
            StatusCode::NOT_FOUND => Err(Error::missing(format!(
                "{place} does not know {}",
                path.join(" ")
            ))),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                Err(Error::denied(format!("{place} refused the user {}", api.user)).hint(HINT))
            }
            status => Err(Error::failed(format!("{place} answered {status}")).hint(HINT)),
        }
    }

    /// The queue as it is shown now, which on RabbitMQ 3 may be without its policies.
    pub async fn glance(&self, name: &str) -> Result<QueueSettings> {
        let live = (self.major != 3).to_string();
        self.get(&["queues", &self.vhost, name], &[("disable_stats", &live)])
            .await
    }

    /// The queue with its policies. RabbitMQ 3 shows those only with its first statistics.
    pub async fn queue(&self, name: &str) -> Result<QueueSettings> {
        let deadline = Instant::now() + STATISTICS_LIMIT;
        loop {
            let settings = self.glance(name).await?;
            if settings.shows_policies() {
                return Ok(settings);
            }
            if Instant::now() > deadline {
                return Err(Error::failed(format!(
                    "the management API does not show the policies of {name}"
                )));
            }
            sleep(Duration::from_millis(250)).await;
        }
    }

    /// The limit in force on a quorum queue.
    pub fn delivery_limit(&self, queue: &QueueSettings) -> DeliveryLimit {
        let before_4 = self.major == 3;
        let set: Vec<_> = (queue.values("delivery-limit").filter_map(Value::as_i64)).collect();
        // A negative limit lifts it from 4.0 on, and before that deletes at the first return.
        let binding = set.iter().filter(|&&limit| limit >= 0 || before_4).min();
        match binding {
            Some(&limit) => DeliveryLimit::Of(limit.clamp(0, u32::MAX.into()) as u32),
            None if set.is_empty() && !before_4 => DeliveryLimit::Of(DEFAULT_DELIVERY_LIMIT),
            None => DeliveryLimit::None,
        }
    }
}

/// Only beside the usual AMQP port: another port is likely a tunnel or a second broker, and the
/// usual API would then get this password and answer about different queues.
fn usual_url(node: &AMQPUri) -> Option<String> {
    let (scheme, port) = match (&node.scheme, node.authority.port) {
        (AMQPScheme::AMQP, 5672) => ("http", 15672),
        (AMQPScheme::AMQPS, 5671) => ("https", 15671),
        _ => return None,
    };
    Some(match &node.authority.host {
        host if host.contains(':') => format!("{scheme}://[{host}]:{port}"),
        host => format!("{scheme}://{host}:{port}"),
    })
}

impl Api {
    fn new(url: &str, node: &AMQPUri, tls: &OwnedTLSConfig) -> Result<Self> {
        let mut base = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| {
                Error::usage("--management is not an HTTP URL")
                    .hint("write it as http://HOST:15672")
            })?;
        let login = &node.authority.userinfo;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let user = Some(base.username()).filter(|user| !user.is_empty());
        let user = user.map_or(login.username.clone(), decoded);
        let password = Secret::new(base.password().map_or(login.password.clone(), decoded));
        // These fail only for URLs without a host.
        let _ = (base.set_username(""), base.set_password(None));
        let root = base.path().trim_end_matches('/').trim_end_matches("/api");
        base.set_path(&format!("{root}/"));
        base.set_query(None);
        base.set_fragment(None);
        let client = client(&base, tls).doing(|| "cannot set up TLS for the management API")?;
        Ok(Self {
            client,
            base,
            user,
            password,
        })
    }
}

fn client(base: &Url, tls: &OwnedTLSConfig) -> reqwest::Result<Client> {
    let mut builder = Client::builder()
        .no_proxy()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_LIMIT)
        .timeout(ANSWER_LIMIT);
    if base.scheme() == "http" {
        // Spares loading the system's certificates.
        return builder.tls_certs_only([]).build();
    }
    if let Some(pem) = &tls.cert_chain {
        builder = builder.tls_certs_merge(Certificate::from_pem_bundle(pem.as_bytes())?);
    }
    if let Some(OwnedIdentity::PKCS8 { pem, key }) = &tls.identity {
        let both = match pem == key {
            true => pem.clone(),
            false => [pem, &b"\n"[..], key].concat(),
        };
        builder = builder.identity(Identity::from_pem(&both)?);
    }
    builder.build()
}

/// A queue's arguments and policies, which the methods combine as the broker does.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct QueueSettings {
    pub name: String,
    #[serde(default, rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    /// An empty one is a list on some versions.
    #[serde(default)]
    pub effective_policy_definition: Value,
}

impl QueueSettings {
    pub fn shows_policies(&self) -> bool {
        !self.effective_policy_definition.is_null()
    }

    /// The argument, then the policy.
    fn values(&self, name: &str) -> impl Iterator<Item = &Value> {
        let argument = self.arguments.get(&format!("x-{name}"));
        (argument.into_iter()).chain(self.effective_policy_definition.get(name))
    }

    fn text(&self, name: &str) -> Option<&str> {
        self.values(name).find_map(Value::as_str)
    }

    fn least(&self, name: &str) -> Option<u64> {
        self.values(name).filter_map(Value::as_u64).min()
    }

    pub fn ttl(&self) -> Option<Duration> {
        self.least("message-ttl").map(Duration::from_millis)
    }

    pub fn idle_expiry(&self) -> Option<Duration> {
        self.least("expires").map(Duration::from_millis)
    }

    pub fn ack_timeout(&self) -> Option<Duration> {
        self.least("consumer-timeout").map(Duration::from_millis)
    }

    pub fn max_length(&self) -> Option<u64> {
        self.least("max-length")
    }

    pub fn max_bytes(&self) -> Option<u64> {
        self.least("max-length-bytes")
    }

    /// Whether, when full, it refuses new messages rather than evicting old ones. Queue types
    /// differ on whether the argument or the policy wins, so both must agree.
    pub fn rejects_overflow(&self) -> bool {
        let rejects = |mode: &Value| {
            mode == "reject-publish" || mode == "reject-publish-dlx" && self.kind != "quorum"
        };
        self.text("overflow").is_some() && self.values("overflow").all(rejects)
    }

    pub fn dead_letter_exchange(&self) -> Option<&str> {
        self.text("dead-letter-exchange")
    }

    pub fn dead_letter_key(&self) -> Option<&str> {
        self.text("dead-letter-routing-key")
    }
}
