//! Broker URLs. The password is taken out first, and a URL that cannot be read is never quoted:
//! there is no telling which part of it is secret.

use std::fmt;
use std::path::Path;

use percent_encoding::percent_decode_str;

use crate::broker::Secret;
use crate::error::{Doing, Error, Result};

const FORMS: &str =
    "use amqp://USER@HOST:PORT/VHOST, amqps://..., sqs://REGION, kafka://HOST:PORT or file:DIR";

/// Displays without its password.
#[derive(Clone, Debug)]
pub struct BrokerUrl {
    scheme: String,
    /// Still percent-encoded.
    user: Option<String>,
    password: Option<Secret>,
    /// Hosts, path and query; or the folder.
    rest: String,
}

impl BrokerUrl {
    pub fn parse(text: &str) -> Result<Self> {
        let wrong = |cause: &str| Error::usage(format!("the broker URL {cause}")).hint(FORMS);
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        let rest = match (scheme.as_str(), rest.strip_prefix("//")) {
            ("file", slashless) => {
                let rest = slashless.unwrap_or(rest).to_owned();
                if rest.is_empty() {
                    return Err(wrong("names no folder"));
                }
                return Ok(Self {
                    scheme,
                    user: None,
                    password: None,
                    rest,
                });
            }
            ("amqp" | "amqps" | "kafka" | "sqs", Some(rest)) => rest,
            _ => return Err(wrong("does not start with a known scheme")),
        };
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = login
            .split_once(':')
            .map_or((login, None), |(user, password)| (user, Some(password)));
        if login.contains('/') || user.contains(['?', '#']) {
            return Err(wrong("has a / before its @, so its host is unclear")
                .hint("write / in a password as %2F and @ in a virtual host as %40, or put the password in DLQ_PASSWORD"));
        }
        if scheme == "sqs" && !login.is_empty() {
            return Err(wrong("has a login, which SQS does not take")
                .hint("use sqs://REGION, with the usual AWS variables or --aws-profile"));
        }
        let hosts = rest.split(['/', '?', '#']).next().unwrap_or_default();
        if !hosts.split(',').all(has_plain_port) {
            return Err(wrong(
                "has a port that is not a number from 1 to 65535, or a login without its @",
            ));
        }
        let query = rest
            .split_once('?')
            .unwrap_or_default()
            .1
            .to_ascii_lowercase();
        if ["pass", "pwd", "secret", "token"]
            .iter()
            .any(|word| query.contains(word))
        {
            return Err(wrong("has a secret after its ?")
                .hint("put the password in DLQ_PASSWORD or --password-file"));
        }
        Ok(Self {
            scheme,
            user: (!user.is_empty()).then(|| user.to_owned()),
            password: password.map(|password| Secret::new(decoded(password))),
            rest: rest.to_owned(),
        })
    }

    /// With the folder of a `file:` URL passed through `locate`.
    #[must_use]
    pub fn located(mut self, locate: impl FnOnce(&Path) -> std::path::PathBuf) -> Self {
        if self.scheme == "file" {
            self.rest = locate(Path::new(&self.rest)).display().to_string();
        }
        self
    }

    /// The same from any working folder. No shell expands the `~` of `file:~/x`, so we do.
    pub fn absolute(self) -> Result<Self> {
        if self.scheme != "file" {
            return Ok(self);
        }
        let folder = super::locate(Path::new(""), Path::new(&self.rest));
        let folder = std::path::absolute(folder).doing(|| "cannot find the working folder")?;
        Ok(self.located(|_| folder.components().collect()))
    }

    pub fn user(&self) -> Option<String> {
        self.user.as_deref().map(decoded)
    }

    pub fn password(&self) -> Option<Secret> {
        self.password.clone()
    }

    pub fn takes_login(&self) -> bool {
        !matches!(self.scheme.as_str(), "file" | "sqs")
    }

    /// Equal for two spellings of one broker, whoever logs in.
    pub fn place(&self) -> String {
        if self.scheme == "file" {
            let real =
                std::fs::canonicalize(&self.rest).unwrap_or_else(|_| self.rest.as_str().into());
            return format!("file:{}", real.display());
        }
        let address = self.rest.split('?').next().unwrap_or_default();
        let (hosts, path) = address.split_once('/').unwrap_or((address, ""));
        let usual_port = match self.scheme.as_str() {
            "amqp" => ":5672",
            "amqps" => ":5671",
            _ => ":9092",
        };
        let hosts = hosts.to_ascii_lowercase();
        let mut hosts: Vec<_> = hosts
            .split(',')
            .map(|host| host.trim_end_matches(usual_port))
            .collect();
        hosts.sort_unstable();
        let path = decoded(path);
        let path = if path == "/" { "" } else { &path };
        format!("{}://{}/{path}", self.scheme, hosts.join(","))
    }
}

impl fmt::Display for BrokerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            scheme, user, rest, ..
        } = self;
        match user {
            _ if scheme == "file" => write!(f, "file:{rest}"),
            Some(user) => write!(f, "{scheme}://{user}@{rest}"),
            None => write!(f, "{scheme}://{rest}"),
        }
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn has_plain_port(host: &str) -> bool {
    let after_ipv6 = host.strip_prefix('[').and_then(|host| host.split_once(']'));
    let port = after_ipv6.map_or(host, |(_, rest)| rest).split_once(':');
    port.is_none_or(|(_, port)| port.parse::<std::num::NonZeroU16>().is_ok())
}

/// Anything that looks like `user:password@host`, with the password starred out.
pub fn mask_password(text: &str) -> String {
    let Some((login, host)) = text.rsplit_once('@') else {
        return text.to_owned();
    };
    let start = login.find("://").map_or(0, |scheme| scheme + 3);
    match login[start..].find(':') {
        Some(colon) => format!("{}:***@{host}", &login[..start + colon]),
        None => text.to_owned(),
    }
}

/// An HTTP URL without its login.
pub fn without_login(text: &str) -> String {
    let Some((login, host)) = text.rsplit_once('@') else {
        return text.to_owned();
    };
    let scheme = login.find("://").map_or("", |end| &login[..end + 3]);
    format!("{scheme}{host}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_is_taken_out_and_decoded() {
        for (typed, password) in [("p%2Fw", "p/w"), ("p@w#?:", "p@w#?:"), ("p w", "p w")] {
            let url = BrokerUrl::parse(&format!("AMQP://on%40call:{typed}@a:1,[::1]:2/v")).unwrap();
            assert_eq!(url.to_string(), "amqp://on%40call@a:1,[::1]:2/v");
            assert_eq!(url.user().unwrap(), "on@call");
            assert_eq!(url.password().unwrap().expose(), password);
        }
    }

    #[test]
    fn spellings_of_one_broker_share_a_place() {
        let place = |url| BrokerUrl::parse(url).unwrap().place();
        assert_eq!(place("amqp://a:b@Host:5672/%2f"), place("amqp://host"));
        assert_eq!(place("kafka://a:1,b:2"), place("kafka://b:2,a:1"));
        assert_ne!(place("amqp://host/live"), place("amqp://host/test"));
        assert_ne!(place("sqs://eu-west-1"), place("sqs://us-east-1"));
    }
}
