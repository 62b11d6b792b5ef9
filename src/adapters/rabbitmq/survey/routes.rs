//! Where each queue's dead letters end up, from one listing of the virtual host's bindings.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use crate::adapters::rabbitmq::management::Management;
use crate::adapters::rabbitmq::routing::{Binding, Exchange, Exchanges};
use crate::broker::survey::DeadRoute;
use crate::error::Result;

#[derive(Deserialize)]
struct Named<T> {
    #[serde(alias = "source")]
    name: String,
    #[serde(flatten)]
    rest: T,
}

pub struct Topology {
    exchanges: Exchanges,
    /// By queue, the routing keys that its messages can have; `None` is any.
    keys: HashMap<String, BTreeSet<Option<String>>>,
    queues: HashSet<String>,
}

impl Topology {
    pub async fn load(api: &Management, queues: HashSet<String>) -> Result<Self> {
        let [exchanges, bindings, policies] =
            ["exchanges", "bindings", "policies"].map(|what| [what, api.vhost()]);
        let (exchanges, bindings, policies) = tokio::join!(
            api.get::<Vec<Named<Exchange>>>(&exchanges, &[("disable_stats", "true")]),
            api.get::<Vec<Named<Binding>>>(&bindings, &[]),
            api.get::<Vec<Named<Value>>>(&policies, &[]),
        );
        // Reading policies takes a further tag; without it, an exchange keeps its doubt.
        let policies = policies.unwrap_or_default();
        let exchanges = exchanges?
            .into_iter()
            .map(|Named { name, rest }| (name, with_policy(rest, &policies)));
        let mut topology = Self {
            exchanges: Exchanges(exchanges.collect()),
            keys: HashMap::new(),
            queues,
        };
        for Named {
            name,
            rest: binding,
        } in bindings?
            .into_iter()
            .filter(|binding| !binding.name.is_empty())
        {
            let Some(exchange) = topology.exchanges.0.get_mut(&name) else {
                continue;
            };
            if binding.destination_type == "queue" {
                let key = &binding.routing_key;
                let is_literal = match exchange.kind.as_str() {
                    "topic" => !key.split('.').any(|word| word == "*" || word == "#"),
                    kind => kind == "direct",
                };
                let keys = topology
                    .keys
                    .entry(binding.destination.clone())
                    .or_default();
                keys.insert(is_literal.then(|| key.clone()));
            }
            exchange.bindings.push(binding);
        }
        Ok(topology)
    }

    /// Without a dead-letter routing key, a message keeps the one that it came with.
    pub fn route(&self, source: &str, exchange: &str, key: Option<&str>) -> DeadRoute {
        let details = self.exchanges.0.get(exchange);
        if !exchange.is_empty() && details.is_none() {
            let leak = format!(
                "its dead-letter exchange {exchange} does not exist, so dead letters are dropped"
            );
            return DeadRoute::To {
                queues: Vec::new(),
                leak: Some(leak),
            };
        }
        let keys: Vec<Option<&str>> = match (key, self.keys.get(source)) {
            (None, Some(keys)) => keys.iter().map(Option::as_deref).collect(),
            (key, _) => vec![key.or(Some(source))],
        };
        let (mut queues, mut lost) = (BTreeSet::new(), None);
        for key in keys {
            let mut reached = self.exchanges.reach(exchange, key);
            reached.retain(|queue| self.queues.contains(*queue));
            lost = lost.or(reached.is_empty().then_some(key));
            queues.extend(reached.into_iter().map(str::to_owned));
        }
        if lost.is_some()
            && !exchange.is_empty()
            && details.is_some_and(|details| details.policy.is_some())
        {
            return DeadRoute::Unknown(format!(
                "the policy of the exchange {exchange} cannot be read, and may name an alternate exchange"
            ));
        }
        let leak = lost.map(|key| {
            let exchange = if exchange.is_empty() { "(the default one)" } else { exchange };
            let what = key.map_or("its messages".to_owned(), |key| format!("the key {key}"));
            format!("its dead-letter exchange {exchange} routes {what} to no queue, so dead letters are dropped")
        });
        DeadRoute::To {
            queues: queues.into_iter().collect(),
            leak,
        }
    }
}

/// Turns the exchange's policy, if it is among these, into the argument that it stands for.
fn with_policy(mut exchange: Exchange, policies: &[Named<Value>]) -> Exchange {
    if let Some(policy) = policies
        .iter()
        .find(|policy| exchange.policy.as_ref() == Some(&policy.name))
    {
        exchange.policy = None;
        if let Some(arguments) = exchange.arguments.as_object_mut() {
            let alternate = &policy.rest["definition"]["alternate-exchange"];
            arguments
                .entry("alternate-exchange")
                .or_insert_with(|| alternate.clone());
        }
    }
    exchange
}
