//! Where an exchange would send a message, worked out from its bindings.

use std::collections::{BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::management::Management;
use crate::error::{Kind, Result};

#[derive(Debug, Default)]
pub struct Exchanges(pub HashMap<String, Exchange>);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Exchange {
    #[serde(rename = "type")]
    pub kind: String,
    pub arguments: Value,
    /// Its definition is not shown, and may name an alternate exchange.
    pub policy: Option<String>,
    #[serde(skip)]
    pub bindings: Vec<Binding>,
}

#[derive(Debug, Deserialize)]
pub struct Binding {
    pub destination: String,
    pub destination_type: String,
    pub routing_key: String,
}

impl Exchange {
    fn alternate(&self) -> Option<&str> {
        self.arguments.get("alternate-exchange")?.as_str()
    }

    /// Exchange types that do not go by the key may match any binding.
    fn matches(&self, binding: &Binding, key: Option<&str>) -> bool {
        match (self.kind.as_str(), key) {
            ("direct", Some(key)) => binding.routing_key == key,
            ("topic", Some(key)) => topic_matches(&binding.routing_key, key),
            _ => true,
        }
    }
}

impl Exchanges {
    /// Fetches `root` and every exchange that it leads to. Missing ones are left out.
    pub async fn load(api: &Management, root: &str) -> Result<Self> {
        let mut found = HashMap::new();
        let mut wanted = vec![root.to_owned()];
        while let Some(name) = wanted.pop() {
            if name.is_empty() || found.contains_key(&name) {
                continue;
            }
            let path = ["exchanges", api.vhost(), &name, "bindings", "source"];
            let fetched = tokio::try_join!(
                api.get::<Exchange>(&path[..3], &[("disable_stats", "true")]),
                api.get::<Vec<Binding>>(&path, &[]),
            );
            let (exchange, bindings) = match fetched {
                Err(error) if error.kind == Kind::Missing => continue,
                other => other?,
            };
            let onward = bindings.iter().filter(|b| b.destination_type == "exchange");
            wanted.extend(onward.map(|binding| binding.destination.clone()));
            wanted.extend(exchange.alternate().map(str::to_owned));
            found.insert(
                name,
                Exchange {
                    bindings,
                    ..exchange
                },
            );
        }
        Ok(Self(found))
    }

    /// Whether a policy may add routes that [`Self::reach`] cannot see.
    pub fn has_hidden_routes(&self) -> bool {
        self.0.values().any(|exchange| exchange.policy.is_some())
    }

    /// The queues that a message with this key, or with any key if `None`, may reach. The default
    /// exchange gives the key itself, whether or not there is such a queue.
    pub fn reach<'a>(&'a self, exchange: &'a str, key: Option<&'a str>) -> BTreeSet<&'a str> {
        let (mut queues, mut visited) = (BTreeSet::new(), BTreeSet::new());
        let mut waiting = vec![exchange];
        while let Some(name) = waiting.pop() {
            if name.is_empty() {
                queues.extend(key);
            }
            let Some(exchange) = self.0.get(name).filter(|_| visited.insert(name)) else {
                continue;
            };
            let mut matched = false;
            for binding in exchange
                .bindings
                .iter()
                .filter(|b| exchange.matches(b, key))
            {
                matched = true;
                if binding.destination_type == "queue" {
                    queues.insert(&binding.destination);
                } else {
                    waiting.push(&binding.destination);
                }
            }
            if !matched || key.is_none() {
                waiting.extend(exchange.alternate());
            }
        }
        queues
    }
}

fn topic_matches(pattern: &str, key: &str) -> bool {
    let words = |text| str::split(text, '.').filter(move |_| !str::is_empty(text));
    let key: Vec<_> = words(key).collect();
    // Whether the pattern so far can end after each number of the key's words.
    let mut ends = vec![false; key.len() + 1];
    ends[0] = true;
    for part in words(pattern) {
        if part == "#" {
            (1..ends.len()).for_each(|at| ends[at] |= ends[at - 1]);
        } else {
            for at in (1..ends.len()).rev() {
                ends[at] = ends[at - 1] && (part == "*" || part == key[at - 1]);
            }
            ends[0] = false;
        }
    }
    ends[key.len()]
}

#[cfg(test)]
mod tests {
    use super::topic_matches;

    #[test]
    fn topic_patterns_match_whole_words() {
        for (pattern, key) in [("#", ""), ("a.#", "a"), ("a.*", "a.b"), ("#.c", "a.b.c")] {
            assert!(topic_matches(pattern, key), "{pattern} {key}");
        }
        for (pattern, key) in [("*", ""), ("a.*", "a"), ("a.*", "a.b.c"), ("a.#", "ab.c")] {
            assert!(!topic_matches(pattern, key), "{pattern} {key}");
        }
    }
}
