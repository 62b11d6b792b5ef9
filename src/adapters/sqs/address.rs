//! The three ways to name a queue: a name, a URL or an ARN.

use url::Url;

use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub name: String,
    pub account: Option<String>,
    pub region: Option<String>,
    /// The URL, if that is how the queue was named.
    pub url: Option<Url>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        let address = if text.starts_with("arn:") {
            Self::from_arn(text)
        } else if text.contains("://") {
            Self::from_url(text)
        } else {
            Self::new(text, None, None)
        };
        address.ok_or_else(|| {
            // A mistyped URL may hold a password.
            let shown = text.rsplit('@').next().unwrap_or_default().escape_debug();
            Error::missing(format!("`{shown}` is not an SQS queue's name, URL or ARN")).hint(
                "a name has up to 80 letters, digits, `-` and `_`, and may end in `.fifo`; \
                 `dlq list` shows the dead-letter queues",
            )
        })
    }

    pub fn from_arn(arn: &str) -> Option<Self> {
        match arn.split(':').collect::<Vec<_>>()[..] {
            ["arn", _, "sqs", region, account, name] if is_word(region) && is_word(account) => {
                Self::new(name, Some(account), Some(region))
            }
            _ => None,
        }
    }

    fn from_url(text: &str) -> Option<Self> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| url.password().is_none())?;
        let mut path = url.path().trim_end_matches('/').rsplit('/');
        let (name, account) = (path.next()?, path.next().filter(|part| is_word(part))?);
        let address = Self::new(name, Some(account), region_of(&url))?;
        Some(Self {
            url: Some(url),
            ..address
        })
    }

    fn new(name: &str, account: Option<&str>, region: Option<&str>) -> Option<Self> {
        (name.len() <= 80 && is_word(name.strip_suffix(".fifo").unwrap_or(name))).then(|| Self {
            name: name.to_owned(),
            account: account.map(str::to_owned),
            region: region.map(str::to_owned),
            url: None,
        })
    }

    /// A bare name means the queue of that name in the account and region of `home`.
    #[must_use]
    pub fn beside(self, home: &Self) -> Self {
        Self {
            account: self.account.or_else(|| home.account.clone()),
            region: self.region.or_else(|| home.region.clone()),
            ..self
        }
    }
}

pub fn is_word(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    !text.is_empty() && text.bytes().all(allowed)
}

pub fn is_aws(url: &Url) -> bool {
    const DOMAINS: [&str; 5] = [
        ".amazonaws.com",
        ".amazonaws.com.cn",
        ".amazonaws.eu",
        ".api.aws",
        ".amazonwebservices.com.cn",
    ];
    url.host_str()
        .is_some_and(|host| DOMAINS.iter().any(|domain| host.ends_with(domain)))
}

/// From `sqs.REGION.…`, which VPC endpoints also contain, or the older `REGION.queue.…`.
fn region_of(url: &Url) -> Option<&str> {
    let labels: Vec<_> = url.host_str().filter(|_| is_aws(url))?.split('.').collect();
    labels.windows(2).find_map(|pair| match *pair {
        ["sqs" | "sqs-fips", region] | [region, "queue"] => Some(region),
        ["queue", "amazonaws"] => Some("us-east-1"),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_and_arns_give_their_account_and_region() {
        for text in [
            "arn:aws:sqs:eu-west-1:111122223333:orders.fifo",
            "https://sqs.eu-west-1.amazonaws.com/111122223333/orders.fifo",
            "https://eu-west-1.queue.amazonaws.com/111122223333/orders.fifo/",
            "https://vpce-1.sqs.eu-west-1.vpce.amazonaws.com/111122223333/orders.fifo",
        ] {
            let address = Address::parse(text).unwrap();
            assert_eq!(address.name, "orders.fifo");
            let neighbour = Address::parse("billing").unwrap().beside(&address);
            assert_eq!(neighbour.account.as_deref(), Some("111122223333"));
            assert_eq!(neighbour.region.as_deref(), Some("eu-west-1"));
        }
    }

    #[test]
    fn other_text_is_refused_without_showing_a_password() {
        for text in [
            "",
            "orders.dlq",
            "arn:aws:sns:eu-west-1:111122223333:orders",
            "arn:aws:sqs:example.org/:111122223333:orders",
            "https://oncall:hunter2@example.org/1/orders",
        ] {
            let error = Address::parse(text).unwrap_err();
            assert!(!error.message.contains("hunter2"));
        }
    }
}
