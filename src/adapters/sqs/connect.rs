//! Settings and credentials from the AWS SDK's usual chain, and a client for each region.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_sqs::Client;
use aws_sdk_sqs::config::retry::RetryConfig;
use aws_sdk_sqs::config::timeout::TimeoutConfig;
use aws_sdk_sqs::config::{Builder, SharedCredentialsProvider, StalledStreamProtectionConfig};
use aws_types::service_config::ServiceConfigKey;
use url::Url;

use super::address::{Address, is_aws, is_word};
use super::call::{Patience, call};
use super::clock::Clock;
use super::queue::Queue;
use super::{lock, trust};
use crate::broker::Connection;
use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
pub const AWS_COUNTER_LAG: Duration = Duration::from_secs(60);

pub struct Clients {
    config: SdkConfig,
    endpoint: Option<Url>,
    clock: Clock,
    by_region: Mutex<HashMap<String, Client>>,
    queues: Mutex<HashMap<Address, Arc<Queue>>>,
}

impl Clients {
    pub async fn load(connection: &Connection) -> Result<Self> {
        let timeouts = TimeoutConfig::builder().connect_timeout(CONNECT_TIMEOUT);
        let mut loader =
            aws_config::defaults(BehaviorVersion::latest()).timeout_config(timeouts.build());
        if let Some(region) = named_region(&connection.url)? {
            loader = loader.region(Region::new(region.to_owned()));
        }
        if let Some(profile) = &connection.aws_profile {
            loader = loader.profile_name(profile);
        }
        let http_client = trust::http_client(&connection.tls)?;
        if let Some(client) = &http_client {
            loader = loader.http_client(client.clone());
        }
        let mut config = loader.load().await;
        if let Some(profile) = &connection.aws_profile {
            // The chain would prefer keys left in the environment, perhaps of another account.
            let mut settings =
                ProviderConfig::without_region().with_region(config.region().cloned());
            if let Some(client) = http_client {
                settings = settings.with_http_client(client);
            }
            let named = ProfileFileCredentialsProvider::builder().configure(&settings);
            let named = SharedCredentialsProvider::new(named.profile_name(profile).build());
            config = config.into_builder().credentials_provider(named).build();
        }
        Ok(Self {
            endpoint: custom_endpoint(&config)?,
            config,
            clock: Clock::default(),
            by_region: Mutex::default(),
            queues: Mutex::default(),
        })
    }

    /// Servers that imitate SQS count exactly; a scan checks that before it relies on it.
    pub fn counter_lag(&self) -> Duration {
        if self.endpoint.as_ref().is_none_or(is_aws) {
            AWS_COUNTER_LAG
        } else {
            Duration::ZERO
        }
    }

    /// The client for a region, or for the configured one.
    pub fn client(&self, region: Option<&str>) -> Result<Client> {
        let region = region
            .or(self.config.region().map(Region::as_ref))
            .or(self.counter_lag().is_zero().then_some("us-east-1"))
            .ok_or_else(|| {
                Error::usage("no AWS region is set")
                    .hint("use --broker sqs://REGION, set AWS_REGION, or give the queue's URL")
            })?;
        let mut clients = lock(&self.by_region);
        let client = clients.entry(region.to_owned()).or_insert_with(|| {
            // `call` does the timing and retrying: the SDK would repeat a send whose reply was lost.
            let config = Builder::from(&self.config)
                .region(Region::new(region.to_owned()))
                .retry_config(RetryConfig::disabled())
                .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
            Client::from_conf(config.build())
        });
        Ok(client.clone())
    }

    pub async fn open(&self, address: &Address) -> Result<Arc<Queue>> {
        if let Some(queue) = lock(&self.queues).get(address) {
            return Ok(queue.clone());
        }
        if address.url.as_ref().is_some_and(|url| !is_aws(url)) && self.endpoint.is_none() {
            return Err(Error::usage(format!(
                "the URL of {} is not an AWS one, and no other endpoint is set",
                address.name
            ))
            .hint("set AWS_ENDPOINT_URL to that server"));
        }
        let client = self.client(address.region.as_deref())?;
        let url = match &address.url {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None => look_up(&client, address).await?,
        };
        let queue = Arc::new(Queue {
            client,
            url,
            address: address.clone(),
            clock: self.clock.clone(),
            counter_lag: self.counter_lag(),
        });
        lock(&self.queues).insert(address.clone(), queue.clone());
        Ok(queue)
    }
}

async fn look_up(client: &Client, address: &Address) -> Result<String> {
    let name = &address.name;
    let request = client
        .get_queue_url()
        .queue_name(name)
        .set_queue_owner_aws_account_id(address.account.clone());
    let reply = call("GetQueueUrl", name, Patience::BRIEF, || {
        request.clone().send()
    });
    reply
        .await?
        .queue_url
        .ok_or_else(|| Error::failed(format!("SQS gave no URL for {name}")))
}

fn named_region(url: &str) -> Result<Option<&str>> {
    match url.trim_start_matches("sqs:").trim_matches('/') {
        "" => Ok(None),
        region if is_word(region) => Ok(Some(region)),
        _ => Err(Error::usage(format!("{url} does not name an AWS region"))
            .hint("use sqs:// or sqs://REGION; for another server, set AWS_ENDPOINT_URL as well")),
    }
}

/// The endpoint that the SDK will use in place of AWS's own, which it does not disclose.
fn custom_endpoint(config: &SdkConfig) -> Result<Option<Url>> {
    let key = ServiceConfigKey::builder()
        .service_id("SQS")
        .env("AWS_ENDPOINT_URL")
        .profile("endpoint_url")
        .build();
    let for_sqs = key
        .ok()
        .and_then(|key| config.service_config()?.load_config(key));
    let Some(text) = for_sqs.as_deref().or(config.endpoint_url()) else {
        return Ok(None);
    };
    match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(Error::usage("the SQS endpoint is not an http(s) URL")
            .hint("correct AWS_ENDPOINT_URL, or endpoint_url in the AWS profile")),
    }
}
