use lapin::options::BasicGetOptions;
use serde_json::{Value, json};

use super::{broken, entry};
use crate::support::rigs::rabbitmq::{Amqp, RabbitRig, manage};
use crate::support::{Brokers, PASSWORD, Rig, Sandbox, block_on, letters, unique, wait_until};

/// A virtual host of the test's own, since these commands see every queue in one.
struct Vhost {
    brokers: Brokers,
    name: String,
}

impl Vhost {
    fn new() -> Self {
        let vhost = Self {
            brokers: Brokers::shared(),
            name: unique("watch"),
        };
        vhost.call("PUT", "vhosts", "", json!({}));
        vhost
    }

    fn call(&self, method: &str, what: &str, rest: &str, body: Value) -> Value {
        let path = format!("{what}/{}/{rest}", self.name);
        manage(&self.brokers, method, path.trim_end_matches('/'), body).unwrap()
    }

    fn queue(&self, name: &str, arguments: Value) {
        self.call(
            "PUT",
            "queues",
            name,
            json!({"durable": true, "arguments": arguments}),
        );
    }

    /// A source that dead-letters straight to `target`.
    fn source(&self, name: &str, target: &str, mut arguments: Value) {
        arguments["x-dead-letter-exchange"] = "".into();
        arguments["x-dead-letter-routing-key"] = target.into();
        self.queue(name, arguments);
    }

    fn bind(&self, exchange: &str, kind: &str, key: &str, queue: &str) {
        self.call("PUT", "exchanges", exchange, json!({"type": kind}));
        self.call(
            "POST",
            "bindings",
            &format!("e/{exchange}/q/{queue}"),
            json!({"routing_key": key}),
        );
    }

    fn policy(&self, pattern: &str, definition: Value) {
        self.call(
            "PUT",
            "policies",
            pattern,
            json!({"pattern": format!("^{pattern}$"), "definition": definition}),
        );
    }

    fn url(&self) -> String {
        self.brokers.get("RABBITMQ_URL").replace("%2f", &self.name)
    }

    fn sandbox(&self) -> Sandbox {
        Sandbox::new()
            .env("DLQ_BROKER", self.url())
            .flag("--management", self.brokers.get("RABBITMQ_MANAGEMENT"))
    }

    fn publish(&self, queue: &str, count: usize) {
        let message = (
            lapin::BasicProperties::default().with_timestamp(1_700_000_000),
            &b"{}"[..],
        );
        Amqp::open(&self.url()).publish("", queue, vec![message; count]);
    }
}

impl Drop for Vhost {
    fn drop(&mut self) {
        for what in ["vhosts", "users"] {
            let _ = manage(
                &self.brokers,
                "DELETE",
                &format!("{what}/{}", self.name),
                Value::Null,
            );
        }
    }
}

const OWNED: &str = "[queues.'*']\nowner = 'payments'\n";

#[test]
fn doctor_finds_each_fault() {
    let vhost = Vhost::new();
    vhost.policy("capped.dlq", json!({"max-length": 10}));
    vhost.queue("bare", json!({}));
    vhost.queue("no-exchange", json!({"x-dead-letter-exchange": "gone"}));
    vhost.source("no-queue", "gone", json!({}));
    vhost.queue("wrong-key", json!({"x-dead-letter-exchange": "dlx"}));
    vhost.queue("capped.dlq", json!({}));
    vhost.bind("shop", "direct", "order.new", "wrong-key");
    vhost.bind("dlx", "direct", "wrong-key", "capped.dlq");
    vhost.queue("attic", json!({"x-message-ttl": 60_000}));
    vhost.source(
        "hasty",
        "attic",
        json!({"x-queue-type": "quorum", "x-delivery-limit": 0}),
    );
    vhost.source(
        "slow",
        "attic",
        json!({"x-consumer-timeout": 60_000, "x-message-ttl": 60_000}),
    );
    vhost.queue(
        "counted.dlq",
        json!({"x-queue-type": "quorum", "x-delivery-limit": 5}),
    );
    vhost.queue("idle.dlq", json!({"x-expires": 3_600_000}));
    vhost.call(
        "PUT",
        "queues",
        "fleeting.dlq",
        json!({"durable": true, "auto_delete": true}),
    );

    let sandbox = vhost
        .sandbox()
        .config("[queues.'*.dlq']\nowner = 'payments'\n");
    let audit = sandbox
        .dlq("doctor --handler-time 2m --strict --format json")
        .exits(1)
        .json();
    for (queue, rules) in [
        ("bare", &["no-route"][..]),
        ("no-exchange", &["routes-nowhere"]),
        ("no-queue", &["routes-nowhere"]),
        ("wrong-key", &["routes-nowhere"]),
        ("capped.dlq", &["length-limit"]),
        ("attic", &["ttl", "short-retention", "shared", "no-owner"]),
        ("hasty", &["first-failure"]),
        ("slow", &["short-visibility"]),
        ("counted.dlq", &["delivery-limit"]),
        ("idle.dlq", &["ttl"]),
        ("fleeting.dlq", &["temporary"]),
    ] {
        assert_eq!(broken(&audit, queue), rules, "{queue}: {audit:#}");
    }
    sandbox.dlq("doctor").ok().says("order.new").says("Fix: ");
}

#[test]
fn a_sound_set_up_is_listed_and_has_no_finding() {
    let vhost = Vhost::new();
    vhost.policy("orders", json!({"dead-letter-exchange": "dlx"}));
    vhost.policy("catch", json!({"alternate-exchange": "rest"}));
    vhost.queue(
        "orders",
        json!({"x-queue-type": "quorum", "x-delivery-limit": 5, "x-consumer-timeout": 600_000}),
    );
    vhost.queue(
        "invoices",
        json!({"x-dead-letter-exchange": "dlx", "x-dead-letter-routing-key": "invoice.dead"}),
    );
    vhost.queue("mail", json!({"x-dead-letter-exchange": "catch"}));
    for queue in ["attic", "cellar", "shed", "billing", "billing_error"] {
        vhost.queue(queue, json!({}));
    }
    vhost.source("mail.retry", "mail", json!({"x-message-ttl": 5000}));
    vhost.bind("shop", "topic", "order.new", "orders");
    vhost.bind("dlx", "topic", "order.#", "attic");
    vhost.bind("dlx", "topic", "invoice.*", "cellar");
    vhost.bind("rest", "fanout", "", "shed");
    vhost.call("PUT", "exchanges", "catch", json!({"type": "direct"}));

    let sandbox = vhost.sandbox().config(OWNED);
    let audit = sandbox
        .dlq("doctor --handler-time 2m --strict --format json")
        .ok()
        .json();
    assert_eq!(audit["findings"], json!([]));

    vhost.publish("cellar", 3);
    vhost.publish("shed", 1);
    let listed = sandbox.dlq("list --format jsonl").ok().jsonl();
    let rows: Vec<_> = listed
        .iter()
        .map(|row| json!([row["queue"], row["depth"], row["sources"]]))
        .collect();
    let expected = json!([
        ["cellar", 3, ["invoices"]],
        ["shed", 1, ["mail"]],
        ["attic", 0, ["orders"]],
        ["billing_error", 0, ["billing"]]
    ]);
    assert_eq!(json!(rows), expected);
}

#[test]
fn inflow_shows_while_the_queue_is_drained() {
    let vhost = Vhost::new();
    vhost.queue("orders.dlq", json!({}));
    vhost.source("orders", "orders.dlq", json!({"x-message-ttl": 0}));
    let stats = || vhost.call("GET", "queues", "orders.dlq", Value::Null);
    wait_until("the queue has statistics", || stats()["messages"] == 0);
    let (sandbox, amqp) = (vhost.sandbox(), Amqp::open(&vhost.url()));
    sandbox.dlq("check orders.dlq --critical-inflow 1").exits(3);

    vhost.publish("orders", 40);
    wait_until("they are dead", || amqp.depth("orders.dlq") == Some(40));
    amqp.drain("orders.dlq");
    wait_until("the drain is counted", || {
        stats()["message_stats"]["ack"] == 40 && stats()["messages"] == 0
    });
    sandbox
        .dlq("check orders.dlq --critical-inflow 1")
        .exits(2)
        .says("inflow")
        .says("depth 0");
}

#[test]
fn no_delivery_is_spent_without_a_scan() {
    let rig = RabbitRig::quorum();
    // One that a quorum queue has dead-lettered is marked redelivered from the start.
    rig.publish(rig.dlq(), &letters("a", 2, &["TIMEOUT"]));
    let sandbox = Sandbox::on(&rig);
    assert_eq!(
        entry(&sandbox.dlq("list --format json"), rig.dlq())["depth"],
        2
    );
    sandbox
        .dlq(&format!("check {} --warn-age 1h", rig.dlq()))
        .exits(3)
        .says("--scan");
    sandbox.dlq("doctor").says(rig.dlq());
    let amqp = rig.amqp();
    let first = block_on(
        amqp.channel
            .basic_get(rig.dlq().into(), BasicGetOptions { no_ack: true }),
    );
    assert!(!first.unwrap().unwrap().redelivered);
    amqp.drain(rig.dlq());
    rig.dead_letter(&letters("b", 1, &["TIMEOUT"]));
    sandbox
        .dlq(&format!("check {} --scan --warn-age 1h", rig.dlq()))
        .ok();
    assert_eq!(rig.depth(rig.dlq()), 1);
}

#[test]
fn a_user_without_the_api_gets_depths_and_otherwise_unknowns() {
    let vhost = Vhost::new();
    vhost.queue("orders.dlq", json!({}));
    vhost.publish("orders.dlq", 2);
    vhost.call(
        "PUT",
        "users",
        "",
        json!({"password": PASSWORD, "tags": ""}),
    );
    vhost.call(
        "PUT",
        "permissions",
        &vhost.name,
        json!({"configure": "", "write": "", "read": ".*"}),
    );
    let sandbox = vhost
        .sandbox()
        .redirect("guest:guest", &format!("{}:{PASSWORD}", vhost.name));
    sandbox
        .dlq("list")
        .exits(1)
        .says("refused")
        .never_says(PASSWORD);
    sandbox.dlq("doctor").exits(1).says("refused");
    sandbox
        .dlq("check")
        .exits(3)
        .says("refused")
        .never_says(PASSWORD);
    sandbox.dlq("check orders.dlq").exits(1).says("depth 2");
    sandbox.dlq("check orders.dlq --warn-time-left 1d").exits(3);
    sandbox
        .dlq("check typo.dlq")
        .exits(3)
        .says("no queue typo.dlq");
}

#[test]
fn a_listing_goes_past_the_first_page() {
    let vhost = Vhost::new();
    let amqp = Amqp::open(&vhost.url());
    for number in 0..501 {
        let options = lapin::options::QueueDeclareOptions {
            exclusive: true,
            ..Default::default()
        };
        block_on(amqp.channel.queue_declare(
            format!("q{number}.dlq").into(),
            options,
            Default::default(),
        ))
        .unwrap();
    }
    assert_eq!(
        vhost
            .sandbox()
            .dlq("list --format jsonl")
            .ok()
            .jsonl()
            .len(),
        501
    );
}
