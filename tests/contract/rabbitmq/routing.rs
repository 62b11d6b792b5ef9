//! A replay reaches the queue that failed, as the same message, and can fail again safely.

use lapin::BasicProperties;
use lapin::types::{AMQPValue, DecimalValue};
use serde_json::{Value, json};

use super::{BULK, Host, names};
use crate::support::letters;
use crate::support::rigs::rabbitmq::{Amqp, manage, seen, table, text};

fn shop_with(count: usize, kind: &str, source: &[(&str, AMQPValue)]) -> (Host, Vec<String>) {
    let (host, dead) = (Host::new(), letters("a", count, &["TIMEOUT"]));
    host.shop(kind, source, &[]);
    host.kill(&dead);
    (host, names(&dead))
}

#[test]
fn case_1_other_subscribers_get_no_copy() {
    let host = Host::new();
    host.shop("classic", &[], &[]);
    host.queue("stats", "classic", &[]);
    for queue in ["orders", "stats"] {
        host.bind(("events", "fanout"), queue, "");
    }
    host.publish("events", "order.new", &letters("a", 1, &["TIMEOUT"]));
    host.reject("orders", 1);
    host.drain_ids("stats");
    host.sandbox().dlq(&format!("replay dead {BULK}")).ok();
    assert_eq!((host.depth("orders"), host.depth("stats")), (1, 0));
}

#[test]
fn case_2_a_second_rejection_comes_back_with_or_without_the_api() {
    for kind in ["classic", "quorum"] {
        let (host, ids) = shop_with(2, kind, &[]);
        let blind = host.without_api("guest").flag("--delivery-limit", "20");
        for sandbox in [host.sandbox(), blind] {
            sandbox.dlq(&format!("replay dead {BULK}")).ok();
            for delivery in host.reject("orders", 2) {
                assert_eq!(delivery.routing_key.as_str(), "order.new");
                assert_eq!(seen(&delivery).header("BCC"), None);
            }
        }
        assert_eq!(host.drain_ids("dead"), ids);
    }
}

#[test]
fn a_queue_named_like_the_routing_key_gets_no_copy() {
    let (host, ids) = shop_with(2, "classic", &[]);
    host.queue("order.new", "classic", &[]);
    let least = host.login(&host.user([r"^dlq\.", r"^amq\.default$", r"^(dead$|dlq\.)"]));
    let refused = least.dlq(&format!("replay dead {BULK}"));
    assert_ne!(refused.says("named like its routing key").code, 0);
    assert_eq!(host.depth("dead"), 2);

    host.sandbox().dlq(&format!("replay dead {BULK}")).ok();
    host.reject("orders", 2);
    assert_eq!((host.drain_ids("dead"), host.depth("order.new")), (ids, 0));
    let exchanges = manage(
        &host.brokers,
        "GET",
        &format!("exchanges/{}", host.name),
        Value::Null,
    );
    assert!(!exchanges.unwrap().to_string().contains("dlq.route"));
}

#[test]
fn a_second_failure_goes_only_where_the_first_did() {
    let (host, _) = shop_with(1, "classic", &[]);
    host.queue("elsewhere", "classic", &[]);
    host.bind(("dlx", "direct"), "elsewhere", "orders");
    host.sandbox().dlq(&format!("replay dead {BULK}")).ok();
    host.reject("orders", 1);
    assert_eq!(host.depth("elsewhere"), 0);
}

#[test]
fn case_3_a_foreign_user_id_is_left_or_dropped_with_consent() {
    let (host, ids) = shop_with(2, "classic", &[]);
    let shop = host.user([".*"; 3]);
    let signed = BasicProperties::default().with_message_id("signed".into());
    let signed = signed.with_user_id(shop.as_str().into());
    Amqp::open(&host.url(&shop)).publish("shop", "order.new", [(signed, &b"{}"[..])]);
    host.reject("orders", 1);
    let later = letters("b", 2, &["TIMEOUT"]);
    host.kill(&later);
    let sandbox = host.login(&host.user([".*"; 3]));

    sandbox.dlq("dry-run dead --all --no-guard").says("user_id");
    let run = sandbox.dlq(&format!("replay dead {BULK}")).exits(4).json();
    assert_eq!((&run["sent"], &run["left"]), (&json!(4), &json!(1)));
    assert_eq!(host.drain_ids("orders"), [ids, names(&later)].concat());

    sandbox
        .dlq(&format!("replay dead {BULK} --drop-user-id"))
        .ok();
    let sent = host.amqp().drain("orders");
    assert_eq!(sent[0].properties.user_id(), &None);
    assert_eq!(seen(&sent[0]).header("dlq-user-id"), Some(&*shop));
    assert_eq!(host.depth("dead"), 0);
}

#[test]
fn case_6_every_header_type_and_property_survives() {
    use AMQPValue::*;
    let headers = [
        ("i8", ShortShortInt(-8)),
        ("u8", ShortShortUInt(200)),
        ("i16", ShortInt(-1600)),
        ("u16", ShortUInt(60_000)),
        ("i32", LongInt(-32)),
        ("u32", LongUInt(4_000_000_000)),
        ("i64", LongLongInt(i64::MIN)),
        ("f32", Float(0.1)),
        ("f64", Double(-0.1)),
        (
            "decimal",
            DecimalValue(self::DecimalValue {
                scale: 2,
                value: 1999,
            }),
        ),
        ("flag", Boolean(true)),
        ("time", Timestamp(1_700_000_000)),
        ("bytes", ByteArray(vec![0, 0xff].into())),
        ("binary-text", LongString(vec![0xff; 20_000].into())),
        ("nothing", Void),
        ("list", FieldArray(vec![LongInt(1), text("two")].into())),
        (
            "table",
            FieldTable(table(&[("on", FieldTable(table(&[])))])),
        ),
    ];
    let properties = BasicProperties::default()
        .with_content_type("application/json".into())
        .with_content_encoding("identity".into())
        .with_delivery_mode(2)
        .with_priority(3)
        .with_correlation_id("c".into())
        .with_reply_to("r".into())
        .with_message_id("m".into())
        .with_timestamp(1_700_000_001)
        .with_type("t".into())
        .with_user_id("guest".into())
        .with_app_id("a".into());
    let body = vec![7; 300_000];
    for kind in ["classic", "quorum"] {
        let host = Host::new();
        host.shop(kind, &[], &[]);
        let sent = properties.clone().with_headers(table(&headers));
        host.amqp()
            .publish("shop", "order.new", [(sent.clone(), &body[..])]);
        host.reject("orders", 1);
        host.sandbox().dlq(&format!("replay dead {BULK}")).ok();

        let again = host.reject("orders", 1).remove(0);
        let arrived = again.properties.headers().clone().unwrap();
        for (name, value) in &headers {
            assert_eq!(arrived.inner().get(*name), Some(value), "{name}");
        }
        assert!(!arrived.contains_key("x-death") && again.data == body);
        assert_eq!(again.properties.with_headers(table(&headers)), sent);
        let dead = host.amqp().drain("dead").remove(0);
        let deaths = dead
            .properties
            .headers()
            .as_ref()
            .unwrap()
            .inner()
            .get("x-death");
        assert!(matches!(deaths, Some(FieldArray(deaths)) if deaths.len() == 1));
    }
}

#[test]
fn a_cc_header_does_not_route_again() {
    let host = Host::new();
    host.shop("classic", &[], &[]);
    host.queue("audit", "classic", &[]);
    let cc = table(&[("CC", AMQPValue::FieldArray(vec![text("audit")].into()))]);
    let copied = BasicProperties::default().with_headers(cc);
    host.amqp()
        .publish("shop", "order.new", [(copied, &b"{}"[..])]);
    host.reject("orders", 1);
    host.sandbox().dlq(&format!("replay dead {BULK}")).ok();
    assert_eq!((host.depth("orders"), host.depth("audit")), (1, 0));
}

fn delete_orders(host: &Host) {
    let path = format!("queues/{}/orders", host.name);
    manage(&host.brokers, "DELETE", &path, Value::Null).unwrap();
}

#[test]
fn case_7_a_target_deleted_beforehand_is_refused() {
    let (host, ids) = shop_with(3, "classic", &[]);
    delete_orders(&host);
    host.sandbox()
        .dlq(&format!("replay dead {BULK}"))
        .exits(6)
        .says("unroutable");
    assert_eq!(host.drain_ids("dead"), ids);
    assert_eq!(host.amqp().depth("orders"), None);
}

#[test]
fn case_7_a_target_deleted_during_the_run_keeps_the_rest() {
    let (host, ids) = shop_with(600, "quorum", &[]);
    let sandbox = host.sandbox();
    let mut run = sandbox.start("replay dead --all --yes --no-guard --rate 100 --format json");
    run.wait_until("some have arrived", || host.depth("orders") > 0);
    run.signal(libc::SIGSTOP);
    let arrived = host.depth("orders");
    delete_orders(&host);
    run.signal(libc::SIGCONT);
    let output = run.wait().says("unroutable");
    assert_ne!(output.code, 0);
    let sent = output.json()["sent"].as_u64().unwrap() as usize;
    // One window may have been on its way while the depth was read.
    assert!(sent <= arrived + 20, "{sent} count as sent, of {arrived}");
    assert_eq!(host.drain_ids("dead"), ids[sent..]);
}

#[test]
fn a_length_limit_evicts_nothing() {
    let (host, dead) = (Host::new(), letters("a", 8, &["TIMEOUT"]));
    host.shop("classic", &[("x-max-length", AMQPValue::LongInt(5))], &[]);
    dead.chunks(4).for_each(|some| host.kill(some));
    let sandbox = host.sandbox();
    sandbox
        .dlq(&format!("replay dead {BULK}"))
        .exits(4)
        .says("length limit");
    sandbox
        .dlq(&format!("replay dead {BULK}"))
        .exits(6)
        .says("evict");
    assert_eq!(host.drain_ids("orders"), names(&dead[..5]));
    assert_eq!(host.drain_ids("dead"), names(&dead[5..]));
}

#[test]
fn preflight_refuses_a_target_whose_failures_would_vanish() {
    let (host, _) = shop_with(1, "classic", &[]);
    host.queue("bare", "classic", &[]);
    host.queue(
        "unbound",
        "classic",
        &[("x-dead-letter-exchange", text("void"))],
    );
    let sandbox = host.sandbox();
    for (target, code) in [("bare", 6), ("unbound", 6), ("orders", 0)] {
        let worker = host.amqp();
        let _consumer = worker.consume(target, 1);
        let plan = sandbox
            .dlq(&format!("dry-run dead --all --to {target}"))
            .exits(code);
        assert_eq!(plan.to_string().contains("vanish"), code == 6, "{plan}");
    }
    let blind = host
        .without_api("guest")
        .dlq("dry-run dead --all --no-guard");
    blind.ok().says("not checked");
}

#[test]
fn preflight_refuses_a_routing_key_that_has_no_way_back() {
    let (host, _) = shop_with(1, "classic", &[]);
    host.queue("elsewhere", "classic", &[]);
    let path = format!("bindings/{}/e/dlx/q/dead/order.new", host.name);
    manage(&host.brokers, "DELETE", &path, Value::Null).unwrap();
    host.bind(("dlx", "direct"), "dead", "order.paid");
    let (sandbox, worker) = (host.sandbox(), host.amqp());
    let _consumer = worker.consume("orders", 1);
    let refuses = || {
        for command in ["dry-run dead --all", "replay dead --all --yes"] {
            sandbox.dlq(command).exits(6).says("add a binding");
        }
        let unguarded = sandbox.dlq("dry-run dead --all --no-guard");
        unguarded.ok().says("add a binding");
    };
    refuses();
    host.bind(("dlx", "direct"), "elsewhere", "order.new");
    refuses();
    host.bind(("dlx", "direct"), "dead", "order.new");
    sandbox.dlq("dry-run dead --all").ok().never_says("binding");
}

#[test]
fn the_watch_allows_for_a_retry_loop() {
    let (host, _) = shop_with(1, "classic", &[]);
    let onward = |queue| {
        [
            ("x-dead-letter-exchange", text("")),
            ("x-dead-letter-routing-key", text(queue)),
        ]
    };
    host.queue("work", "classic", &onward("wait"));
    let delay = [("x-message-ttl", AMQPValue::LongInt(45_000))];
    host.queue("wait", "classic", &[&onward("work")[..], &delay].concat());
    let plan = host
        .sandbox()
        .dlq("dry-run dead --all --to work --watch 1s");
    plan.says("45s to come back");
}
