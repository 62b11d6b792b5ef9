//! Which broker is meant, and how to log in. A flag beats a variable, which beats a
//! stored operation's broker, which beats the config's default profile.

use std::io::IsTerminal;

use super::password::{ask, fetch};
use crate::broker::{Connection, Secret, Tls};
use crate::commands::global::{Global, variable};
use crate::config::url::BrokerUrl;
use crate::config::{Config, PasswordSource, Profile};
use crate::error::{Error, Result};
use crate::journal::Origin;

pub struct Endpoint {
    url: BrokerUrl,
    profile: Option<String>,
    /// The flags, over the profile.
    settings: Profile,
    /// A password source among the flags, which beats even the URL's password.
    password_flag: Option<PasswordSource>,
}

impl Endpoint {
    pub fn choose(global: &Global, config: &Config, stored: Option<&Origin>) -> Result<Self> {
        let from_store = |origin: &Origin| match &origin.profile {
            Some(name) if config.profile(name).is_ok() => (None, Some(name.clone())),
            _ => (Some(origin.url.clone()), None),
        };
        let choices = [
            (global.broker.clone(), global.profile.clone()),
            (variable("DLQ_BROKER"), variable("DLQ_PROFILE")),
            stored.map(from_store).unwrap_or_default(),
            (None, config.default_profile().map(str::to_owned)),
        ];
        let choice = choices.into_iter().find(|choice| *choice != (None, None));
        let (url, profile, base) = match choice.unwrap_or_default() {
            (Some(url), None) => (BrokerUrl::parse(&url)?, None, Profile::default()),
            (None, Some(name)) => {
                let (url, profile) = config.profile(&name)?;
                (url, Some(name), profile)
            }
            (Some(_), Some(_)) => {
                return Err(Error::usage("both a broker and a profile are given")
                    .hint("keep one of --broker and --profile, or of DLQ_BROKER and DLQ_PROFILE"));
            }
            (None, None) => {
                return Err(Error::usage("no broker is given").hint(
                    "add --broker URL or --profile NAME, or set DLQ_BROKER; `dlq demo` needs none",
                ));
            }
        };
        Ok(Self {
            url: url.absolute()?,
            profile,
            password_flag: global.connection.password_source()?,
            settings: global.connection.clone().over(base),
        })
    }

    pub fn origin(&self) -> Origin {
        Origin {
            url: self.url.to_string(),
            profile: self.profile.clone(),
        }
    }

    /// Whoever logs in, it is the same broker.
    pub fn reaches(&self, origin: &Origin) -> bool {
        BrokerUrl::parse(&origin.url).is_ok_and(|url| url.place() == self.url.place())
    }

    pub fn flags(&self) -> Vec<String> {
        match &self.profile {
            Some(name) => vec!["--profile".to_owned(), name.clone()],
            None => vec!["--broker".to_owned(), self.url.to_string()],
        }
    }

    /// All but `state_dir` and `identity_files`.
    pub async fn connection(&self) -> Result<Connection> {
        let settings = self.settings.clone();
        let user = settings.user.or_else(|| self.url.user());
        let tls_files = [&settings.ca_file, &settings.cert_file, &settings.key_file];
        Ok(Connection {
            url: self.url.to_string(),
            password: self.password(user.as_deref()).await?,
            user,
            tls: Tls {
                enabled: settings.tls || tls_files.iter().any(|file| file.is_some()),
                ca_file: settings.ca_file,
                cert_file: settings.cert_file,
                key_file: settings.key_file,
            },
            management: settings
                .management
                .or_else(|| self.ambient("DLQ_MANAGEMENT"))
                .map(Secret::new),
            delivery_limit: settings.delivery_limit.map(|limit| limit.0),
            aws_profile: settings.aws_profile,
            sasl_mechanism: settings.sasl_mechanism,
            kafka_properties: settings.kafka_properties,
            ledger: settings.ledger,
            ..Connection::default()
        })
    }

    /// A variable that goes with DLQ_BROKER or --broker. A profile says everything for itself.
    fn ambient(&self, name: &str) -> Option<String> {
        variable(name).filter(|_| self.profile.is_none())
    }

    async fn password(&self, user: Option<&str>) -> Result<Option<Secret>> {
        if !self.url.takes_login() {
            return Ok(None);
        }
        if let Some(source) = &self.password_flag {
            return fetch(source).await.map(Some);
        }
        if let Some(password) = self.url.password() {
            return Ok(Some(password));
        }
        if let Some(source) = self.settings.password_source()? {
            return fetch(&source).await.map(Some);
        }
        // The commands that we print name the broker without the password that DLQ_BROKER has.
        let usual = variable("DLQ_BROKER").and_then(|url| BrokerUrl::parse(&url).ok());
        let same_login =
            usual.filter(|url| url.place() == self.url.place() && url.user().as_deref() == user);
        let known = same_login.and_then(|url| url.password());
        match (
            known.or_else(|| variable("DLQ_PASSWORD").map(Secret::new)),
            user,
        ) {
            (None, Some(user)) if self.should_ask() => ask(user).await.map(Some),
            (password, _) => Ok(password),
        }
    }

    fn should_ask(&self) -> bool {
        let mechanism = self.settings.sasl_mechanism.as_deref().unwrap_or_default();
        let needs_none = ["EXTERNAL", "AWS_MSK_IAM"]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(mechanism));
        !needs_none
            && self.settings.kafka_properties.is_none()
            && std::io::stdin().is_terminal()
            && std::io::stderr().is_terminal()
    }
}
