//! Looking leaves every message in place, in order, and says how much it saw.

use futures::StreamExt;
use lapin::BasicProperties;
use lapin::types::AMQPValue;
use serde_json::json;

use super::{BULK, Host, delivery_limit, names, renewals};
use crate::support::rigs::rabbitmq::{Amqp, seen, table, text};
use crate::support::{block_on, ids, letters};

#[test]
fn a_hundred_looks_at_a_default_quorum_queue_leave_everything_in_order() {
    let (host, dead) = (Host::new(), letters("a", 60, &["TIMEOUT", "INVALID"]));
    host.shop("quorum", &[], &[]);
    host.kill(&dead);
    let sandbox = host.sandbox();
    // Whole and partial looks in turn: a partial return is what reorders a quorum queue.
    for _ in 0..50 {
        let whole = sandbox.dlq("group dead --format json").ok().json();
        assert_eq!(
            (&whole["total"], &whole["complete"]),
            (&json!(60), &json!(true))
        );
        let head = sandbox
            .dlq("inspect dead --limit 3 --format jsonl")
            .ok()
            .jsonl();
        let head: Vec<_> = head.iter().map(|one| one["id"].as_str().unwrap()).collect();
        assert_eq!(head, names(&dead[..3]));
    }
    assert_eq!(host.drain_ids("dead"), names(&dead));
}

#[test]
fn case_5_looks_outlast_a_delivery_limit_of_two() {
    let (host, dead) = (Host::new(), letters("a", 3, &["TIMEOUT"]));
    host.shop("quorum", &[], &delivery_limit(2));
    host.kill(&dead);
    let sandbox = host.sandbox();
    for _ in 0..3 {
        assert_eq!(
            sandbox
                .dlq("inspect dead --format jsonl")
                .ok()
                .jsonl()
                .len(),
            3
        );
        let plan = sandbox.dlq("dry-run dead --all --no-guard --format json");
        assert_eq!(plan.ok().json()["selected"], 3);
    }
    assert!(renewals(&sandbox) >= 5);
    sandbox.dlq(&format!("replay dead {BULK}")).ok();
    let replayed = host.reject("orders", 3);
    assert!(
        replayed
            .iter()
            .all(|one| one.routing_key.as_str() == "order.new")
    );
    assert_eq!(host.drain_ids("dead"), names(&dead));
}

#[test]
fn a_limit_set_by_policy_is_seen() {
    let (host, dead) = (Host::new(), letters("a", 3, &["TIMEOUT"]));
    let policy = json!({"pattern": "^dead$", "definition": {"delivery-limit": 3}});
    host.put(&format!("policies/{}/limit", host.name), policy);
    host.shop("quorum", &[], &[]);
    host.kill(&dead);
    let sandbox = host.sandbox();
    for _ in 0..6 {
        sandbox.dlq("group dead").ok();
    }
    assert_eq!(host.drain_ids("dead"), names(&dead));
}

#[test]
fn case_5_a_refusal_comes_before_any_read() {
    let (host, dead) = (Host::new(), letters("a", 3, &["TIMEOUT"]));
    host.shop("quorum", &[], &delivery_limit(2));
    host.publish("", "dead", &dead);
    let no_archive = host.sandbox();
    no_archive.write("state/operations", "not a folder");
    no_archive
        .dlq("inspect dead")
        .exits(1)
        .says("nothing was read");
    let unknown = host.without_api("guest").dlq("inspect dead");
    unknown
        .exits(6)
        .says("--delivery-limit")
        .says("--management");
    for rights in [["", "", ".*"], ["", ".*", ".*"]] {
        let cannot_renew = host.login(&host.user(rights)).dlq("inspect dead");
        cannot_renew.exits(6).says("nothing was read");
    }
    let left = host.amqp().drain("dead");
    assert_eq!(left.len(), 3);
    assert!(left.iter().all(|one| !one.redelivered));
}

#[test]
fn a_stated_limit_stands_in_for_the_api() {
    let (host, dead) = (Host::new(), letters("a", 3, &["TIMEOUT"]));
    host.shop("quorum", &[], &delivery_limit(2));
    host.kill(&dead);
    let sandbox = host.without_api("guest").flag("--delivery-limit", "2");
    for _ in 0..4 {
        sandbox.dlq("group dead").ok();
    }
    assert_eq!(host.drain_ids("dead"), names(&dead));
}

#[test]
fn a_renewal_keeps_priorities_and_foreign_users_and_copies_to_nobody() {
    let host = Host::new();
    host.queue("dead", "quorum", &delivery_limit(2));
    host.queue("audit", "classic", &[]);
    let shop = host.user([".*"; 3]);
    let cc = AMQPValue::FieldArray(vec![text("audit")].into());
    let messages = (0..40).map(|n| {
        let properties = BasicProperties::default()
            .with_message_id(format!("m-{n:02}").into())
            .with_priority(if n % 2 == 0 { 9 } else { 0 })
            .with_user_id(shop.as_str().into());
        let headers = table(&[("CC", cc.clone())]);
        (properties.with_headers(headers), &b"{}"[..])
    });
    Amqp::open(&host.url(&shop)).publish("", "dead", messages);
    let sandbox = host.login(&host.user([".*"; 3]));
    for _ in 0..5 {
        assert_eq!(
            sandbox.dlq("group dead --format json").ok().json()["total"],
            40
        );
    }
    assert_eq!(host.depth("audit"), 40);
    let mut left: Vec<_> = host.amqp().drain("dead").iter().map(seen).collect();
    assert!(
        left.iter()
            .all(|one| one.header("dlq-user-id") == Some(&shop))
    );
    left.sort_by_key(|one| one.id());
    let expected: Vec<_> = (0..40).map(|n| format!("m-{n:02}")).collect();
    assert_eq!(ids(&left), expected);
}

#[test]
fn case_4_a_deep_queue_is_held_in_part_or_walked_by_rotation() {
    for kind in ["classic", "quorum"] {
        let (host, dead) = (Host::new(), letters("a", 7000, &["TIMEOUT"]));
        host.queue("dead", kind, &[]);
        host.publish("", "dead", &dead);
        let sandbox = host.sandbox();
        let part = sandbox.dlq("group dead --scan-limit 5500 --format json");
        let part = part.exits(4).says("of about").says("--rotate").json();
        assert_eq!(
            (&part["total"], &part["complete"]),
            (&json!(5500), &json!(false))
        );
        sandbox.dlq("inspect dead").ok();
        let whole = sandbox.dlq("group dead --scan-limit 1000 --rotate --format json");
        assert_eq!(whole.ok().json()["total"], 7000);
        assert!(
            host.drain_ids("dead") == names(&dead),
            "{kind} lost its order"
        );
    }
}

#[test]
fn a_rotating_dry_run_keeps_the_order_unless_a_run_must_find_its_selection() {
    let (host, dead) = (Host::new(), letters("a", 3000, &["TIMEOUT", "BAD"]));
    host.queue("dead", "classic", &[]);
    let sandbox = host.sandbox();
    let rehearse = |flags: &str| {
        host.publish("", "dead", &dead);
        let line = format!("dry-run dead --discard --rotate --format json {flags}");
        sandbox.dlq(&line).ok().json()["selected"].clone()
    };
    for (flags, selected) in [("--all", 3000), ("--reason BAD", 1500)] {
        assert_eq!(rehearse(&format!("--scan-limit 500 {flags}")), selected);
        assert!(
            host.drain_ids("dead") == names(&dead),
            "{flags} lost the order"
        );
    }
    let bad: Vec<_> = names(&dead).into_iter().skip(1).step_by(2).collect();
    for (flags, selected) in [
        ("--limit 10", 10),
        ("--why spent --save-plan plan.json", 1500),
    ] {
        assert_eq!(
            rehearse(&format!("--scan-limit 2000 --reason BAD {flags}")),
            selected
        );
        let left = host.drain_ids("dead");
        assert_eq!(left.len(), 3000);
        assert!(
            left[..selected] == bad[..selected],
            "{flags} moved its selection"
        );
    }
}

#[test]
fn case_4_messages_past_the_limit_are_never_taken() {
    let host = Host::new();
    host.queue("dead", "classic", &[]);
    host.publish("", "dead", &letters("a", 500, &["TIMEOUT"]));
    let taken = |left: &[lapin::message::Delivery]| left.iter().filter(|d| d.redelivered).count();
    host.sandbox().dlq("inspect dead").ok();
    host.sandbox().dlq("group dead --scan-limit 150").exits(4);
    let left = host.amqp().drain("dead");
    assert_eq!((left.len(), taken(&left)), (500, 150));
}

#[test]
fn looks_at_once_each_see_everything_or_say_that_they_did_not() {
    let (host, dead) = (Host::new(), letters("a", 2500, &["TIMEOUT"]));
    host.queue("dead", "classic", &[]);
    host.publish("", "dead", &dead);
    let (operator, reader) = (host.sandbox(), host.login(&host.user(["", "", ".*"])));
    for (sandboxes, take_turns) in [
        ([&operator; 3], true),
        ([&reader, &reader, &operator], false),
    ] {
        for look in sandboxes.map(|one| one.start("group dead --format json")) {
            let output = look.wait();
            let answer = output.json();
            if take_turns || answer["complete"] == true {
                assert_eq!(answer["total"], 2500, "{output}");
            }
        }
    }
    assert!(host.drain_ids("dead") == names(&dead));
}

#[test]
fn messages_held_by_another_consumer_make_the_answer_partial() {
    let host = Host::new();
    host.queue("dead", "classic", &[]);
    host.publish("", "dead", &letters("a", 10, &["TIMEOUT"]));
    let other = host.amqp();
    let mut consumer = other.consume("dead", 4);
    assert_eq!(block_on(consumer.by_ref().take(4).count()), 4);
    let answer = host.sandbox().dlq("group dead --format json");
    assert_eq!(answer.exits(4).says("another consumer").json()["total"], 6);
}

#[test]
fn a_single_active_consumer_queue_is_read_whole() {
    for kind in ["classic", "quorum"] {
        let (host, dead) = (Host::new(), letters("a", 300, &["TIMEOUT"]));
        let single = [("x-single-active-consumer", AMQPValue::Boolean(true))];
        host.queue("dead", kind, &single);
        host.publish("", "dead", &dead);
        let answer = host.sandbox().dlq("group dead --format json");
        assert_eq!(answer.ok().json()["total"], 300);
        assert!(
            host.drain_ids("dead") == names(&dead),
            "{kind} lost its order"
        );
    }
}

#[test]
fn a_stream_is_refused() {
    let host = Host::new();
    host.queue("dead", "stream", &[]);
    for sandbox in [host.sandbox(), host.without_api("guest")] {
        sandbox.dlq("inspect dead").exits(6).says("is a stream");
    }
}

#[test]
fn scattered_removals_are_final_and_spare_the_rest() {
    for kind in ["classic", "quorum"] {
        let (host, dead) = (Host::new(), letters("a", 6000, &["TIMEOUT", "INVALID"]));
        host.queue("dead", kind, &[]);
        host.publish("", "dead", &dead);
        let discard = "discard dead --reason INVALID --why test --yes --format json";
        assert_eq!(host.sandbox().dlq(discard).ok().json()["discarded"], 3000);
        let left = host.drain_ids("dead");
        assert_eq!(left.len(), 3000, "{kind}");
        assert!(
            left == names(dead.iter().step_by(2)),
            "{kind} lost its order"
        );
    }
}
