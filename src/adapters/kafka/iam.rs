//! Tokens for Amazon MSK's IAM authentication.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use aws_config::{BehaviorVersion, Region};
use aws_msk_iam_sasl_signer as signer;

use super::ffi::TokenSource;

const TIME_LIMIT: Duration = Duration::from_secs(8);

/// `login` holds the options of Java's `IAMLoginModule`.
pub fn tokens(
    servers: &str,
    profile: Option<String>,
    login: &BTreeMap<String, String>,
) -> TokenSource {
    let identity = Identity {
        region: region_of(servers).map(|name| Region::new(name.to_owned())),
        profile: profile.or_else(|| login.get("awsProfileName").cloned()),
        role: login.get("awsRoleArn").cloned(),
        session: login.get("awsRoleSessionName").cloned(),
    };
    let runtime = tokio::runtime::Handle::current();
    Arc::new(move || {
        let signing = identity.clone().sign();
        // A task, so that a runtime that is shutting down cancels it and nothing panics.
        let signing = runtime.spawn(async { tokio::time::timeout(TIME_LIMIT, signing).await });
        match futures::executor::block_on(signing) {
            Ok(Ok(token)) => token,
            _ => Err("the AWS credentials did not come in time".to_owned()),
        }
    })
}

#[derive(Clone)]
struct Identity {
    region: Option<Region>,
    profile: Option<String>,
    role: Option<String>,
    session: Option<String>,
}

impl Identity {
    async fn sign(self) -> Result<(String, i64), String> {
        let mut loader = aws_config::defaults(BehaviorVersion::latest());
        if let Some(region) = self.region {
            loader = loader.region(region);
        }
        if let Some(profile) = self.profile {
            loader = loader.profile_name(profile);
        }
        let mut config = loader.load().await;
        if let Some(role) = self.role {
            let assumed = aws_config::sts::AssumeRoleProvider::builder(role)
                .session_name(self.session.unwrap_or_else(|| "dlq".to_owned()))
                .configure(&config)
                .build()
                .await;
            let loader = aws_config::defaults(BehaviorVersion::latest());
            let loader = loader.region(config.region().cloned());
            config = loader.credentials_provider(assumed).load().await;
        }
        let region = config
            .region()
            .ok_or("no AWS region is set; set AWS_REGION")?;
        let credentials = config.credentials_provider().ok_or("no AWS credentials")?;
        signer::generate_auth_token_from_credentials_provider(region.clone(), credentials)
            .await
            .map_err(|cause| cause.to_string())
    }
}

/// MSK's host names end in `REGION.amazonaws.com`.
fn region_of(servers: &str) -> Option<&str> {
    servers.split_once(".amazonaws.com")?.0.rsplit('.').next()
}

#[cfg(test)]
mod tests {
    use super::region_of;

    #[test]
    fn the_region_is_read_from_an_msk_host_name() {
        let host = "b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com:9098";
        assert_eq!(region_of(host), Some("eu-west-1"));
        assert_eq!(region_of("kafka.internal:9098"), None);
    }
}
