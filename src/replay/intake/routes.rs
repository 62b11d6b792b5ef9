//! The destinations of a run, each examined once.

use std::sync::Arc;

use foldhash::HashMap;

use crate::broker::{Broker, Concern, Outgoing, Route, Target};
use crate::error::Result;
use crate::journal::run::Action;
use crate::message::{BrokerKind, Text};
use crate::replay::elsewhere::Elsewhere;

const MOST_ROUTES: usize = 1000;

#[derive(Clone)]
pub struct Routed {
    pub route: Route,
    pub target: Arc<dyn Target>,
}

impl Routed {
    pub fn is_missing(&self) -> bool {
        self.has(Concern::Missing)
    }

    pub fn is_reachable(&self) -> bool {
        !self.is_missing() && !self.has(Concern::Denied)
    }

    fn has(&self, concern: Concern) -> bool {
        self.target
            .info()
            .findings
            .iter()
            .any(|finding| finding.concern == concern)
    }
}

pub struct Routes {
    pub elsewhere: Arc<Elsewhere>,
    broker: Arc<dyn Broker>,
    /// The dead-letter queue, as the operator named it and by its plain name.
    address: String,
    name: String,
    action: Action,
    known: Vec<Routed>,
    numbers: HashMap<Route, usize>,
}

impl Routes {
    pub fn new(broker: Arc<dyn Broker>, address: &str, name: &str, action: Action) -> Self {
        let (address, name) = (address.to_owned(), name.to_owned());
        Self {
            elsewhere: Arc::new(Elsewhere::new(Arc::clone(&broker), &name)),
            broker,
            address,
            name,
            action,
            known: Vec::new(),
            numbers: HashMap::default(),
        }
    }

    /// Only a consumer cares about order.
    pub fn keep_order(&self) -> bool {
        self.action == Action::Replay
    }

    /// Notes a queue that a second failure may land in.
    pub fn may_fail_to(&self, queue: &Text) {
        if self.action == Action::Replay {
            self.elsewhere.add(queue);
        }
    }

    pub fn forget(&mut self) {
        self.known.clear();
        self.numbers.clear();
    }

    pub fn get(&self, route: usize) -> &Routed {
        &self.known[route]
    }

    pub fn all(&self) -> &[Routed] {
        &self.known
    }

    /// The route's number, or why the message cannot take it.
    pub async fn find(&mut self, outgoing: &Outgoing) -> Result<Result<usize, String>> {
        // Only Kafka has a backlog for each consumer.
        let by_consumer = self.keep_order() && self.broker.kind() == BrokerKind::Kafka;
        let consumer = outgoing.envelope.consumer.clone().filter(|_| by_consumer);
        let route = Route {
            target: outgoing.target.clone(),
            consumer,
            purpose: outgoing.purpose,
        };
        if let Some(number) = self.numbers.get(&route) {
            return Ok(Ok(*number));
        }
        if self.action != Action::Restore
            && (route.target == self.name || route.target == self.address)
        {
            return Ok(Err(
                "its target is the dead-letter queue itself; name another with --to QUEUE"
                    .to_owned(),
            ));
        }
        if self.known.len() == MOST_ROUTES {
            return Ok(Err(format!(
                "one run serves {MOST_ROUTES} targets at most; run it again for the rest"
            )));
        }
        let target = self.broker.target(&self.address, &route).await?;
        target
            .info()
            .fails_to
            .iter()
            .for_each(|queue| self.may_fail_to(queue));
        self.numbers.insert(route.clone(), self.known.len());
        self.known.push(Routed { route, target });
        Ok(Ok(self.known.len() - 1))
    }
}
