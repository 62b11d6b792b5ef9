//! What is particular to RabbitMQ.

mod access;
mod faults;
mod holders;
mod looking;
mod raw;
mod routing;

use std::cell::RefCell;

use futures::StreamExt;
use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::types::AMQPValue;
use serde_json::{Value, json};

use crate::support::rigs::rabbitmq::{Amqp, manage, seen, text};
use crate::support::{Brokers, Letter, PATIENCE, Sandbox, block_on, unique, wait_until};

const BULK: &str = "--all --yes --no-guard --rate max --format json";

/// A virtual host of one test's own, with all that is in it removed at the end.
struct Host {
    brokers: Brokers,
    name: String,
    users: RefCell<Vec<String>>,
}

impl Host {
    fn new() -> Self {
        Self::on(&Brokers::shared())
    }

    fn on(brokers: &Brokers) -> Self {
        let host = Self {
            brokers: brokers.clone(),
            name: unique("host"),
            users: RefCell::default(),
        };
        host.put(&format!("vhosts/{}", host.name), json!({}));
        host.permit("guest", [".*"; 3]);
        host
    }

    fn put(&self, path: &str, body: Value) {
        manage(&self.brokers, "PUT", path, body).unwrap();
    }

    fn permit(&self, user: &str, [configure, write, read]: [&str; 3]) {
        let rights = json!({"configure": configure, "write": write, "read": read});
        self.put(&format!("permissions/{}/{user}", self.name), rights);
    }

    /// A new user with these configure, write and read patterns. Its password is its name.
    fn user(&self, rights: [&str; 3]) -> String {
        let user = unique("oncall");
        let login = json!({"password": user, "tags": "management"});
        self.put(&format!("users/{user}"), login);
        self.permit(&user, rights);
        self.users.borrow_mut().push(user.clone());
        user
    }

    fn url(&self, user: &str) -> String {
        let shared = self.brokers.get("RABBITMQ_URL");
        (shared.replace("guest", user)).replace("%2f", &self.name)
    }

    fn amqp(&self) -> Amqp {
        Amqp::open(&self.url("guest"))
    }

    fn without_api(&self, user: &str) -> Sandbox {
        Sandbox::new().env("DLQ_BROKER", self.url(user))
    }

    fn login(&self, user: &str) -> Sandbox {
        (self.without_api(user)).flag("--management", self.brokers.get("RABBITMQ_MANAGEMENT"))
    }

    fn sandbox(&self) -> Sandbox {
        self.login("guest")
    }

    fn queue(&self, name: &str, kind: &str, arguments: &[(&str, AMQPValue)]) {
        let arguments = [arguments, &[("x-queue-type", text(kind))]].concat();
        self.amqp().declare(name, &arguments);
    }

    /// Declares the exchange if need be.
    fn bind(&self, (exchange, kind): (&str, &str), queue: &str, key: &str) {
        let vhost = &self.name;
        self.put(
            &format!("exchanges/{vhost}/{exchange}"),
            json!({"type": kind}),
        );
        let path = format!("bindings/{vhost}/e/{exchange}/q/{queue}");
        manage(&self.brokers, "POST", &path, json!({"routing_key": key})).unwrap();
    }

    /// `orders` gets the key `order.new` from `shop`, and dead-letters it, by that key alone, to
    /// `dead`.
    fn shop(&self, kind: &str, source: &[(&str, AMQPValue)], dead: &[(&str, AMQPValue)]) {
        let source = [source, &[("x-dead-letter-exchange", text("dlx"))]].concat();
        self.queue("orders", kind, &source);
        self.queue("dead", kind, dead);
        self.bind(("shop", "topic"), "orders", "order.*");
        self.bind(("dlx", "direct"), "dead", "order.new");
    }

    fn publish(&self, exchange: &str, key: &str, letters: &[Letter]) {
        let messages = letters.iter().map(|letter| {
            let properties = BasicProperties::default().with_message_id(letter.id.as_str().into());
            (properties.with_delivery_mode(2), &letter.body[..])
        });
        self.amqp().publish(exchange, key, messages);
    }

    /// Sends them to `orders`, whose consumer rejects them.
    fn kill(&self, letters: &[Letter]) {
        self.publish("shop", "order.new", letters);
        self.reject("orders", letters.len());
    }

    /// Rejects that many, and waits until they are in `dead`.
    fn reject(&self, queue: &str, count: usize) -> Vec<Delivery> {
        let (amqp, expected) = (self.amqp(), self.depth("dead") + count);
        let consumer = amqp.consume(queue, 500).take(count);
        let rejecting = consumer.then(async |delivery| {
            let delivery = delivery.unwrap();
            delivery.reject(Default::default()).await.unwrap();
            delivery
        });
        let rejected =
            block_on(async { tokio::time::timeout(PATIENCE, rejecting.collect()).await });
        wait_until("they are dead", || amqp.depth("dead") == Some(expected));
        rejected.unwrap()
    }

    fn depth(&self, queue: &str) -> usize {
        self.amqp().depth(queue).unwrap()
    }

    fn drain_ids(&self, queue: &str) -> Vec<String> {
        let deliveries = self.amqp().drain(queue);
        deliveries.iter().map(|one| seen(one).id()).collect()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let users = self.users.take().into_iter().map(|u| format!("users/{u}"));
        for path in users.chain([format!("vhosts/{}", self.name)]) {
            let _ = manage(&self.brokers, "DELETE", &path, Value::Null);
        }
    }
}

fn names<'a>(letters: impl IntoIterator<Item = &'a Letter>) -> Vec<String> {
    letters.into_iter().map(|one| one.id.clone()).collect()
}

fn delivery_limit(limit: i32) -> [(&'static str, AMQPValue); 1] {
    [("x-delivery-limit", AMQPValue::LongInt(limit))]
}

fn renewals(sandbox: &Sandbox) -> usize {
    let renewal = |event: &&Value| event["action"].as_str().unwrap().ends_with(".rotate");
    sandbox.audit().iter().filter(renewal).count()
}
