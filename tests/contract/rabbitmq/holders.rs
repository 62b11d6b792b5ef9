//! Messages that someone has taken and not acknowledged are neither consumed nor gone.

use futures::StreamExt;
use serde_json::{Value, json};

use super::{Host, names};
use crate::support::rigs::rabbitmq::manage;
use crate::support::{block_on, letters, wait_until};

const GUARDED: &str = "replay dead --all --yes --watch 3s --format json";

/// The consumer hangs with `live` messages of its own, and goes on prefetching.
fn a_hung_consumer_does_not_pass_the_canary(kind: &str, live: usize) {
    let (host, dead) = (Host::new(), letters("a", 30, &["TIMEOUT"]));
    host.shop(kind, &[], &[]);
    host.kill(&dead);
    let (worker, sandbox) = (host.amqp(), host.sandbox());
    let _hung = worker.consume("orders", 250);
    host.publish("shop", "order.new", &letters("live", live, &["TIMEOUT"]));
    let run = sandbox.dlq(GUARDED).exits(3).json();
    assert_eq!((&run["sent"], &run["resolved"]), (&json!(5), &json!(0)));
    let id = run["replay_id"].as_str().unwrap();
    let report = sandbox.dlq(&format!("report {id} --format json")).json();
    assert_eq!(report["resolved"], 0, "{report}");
    assert_eq!(host.drain_ids("dead"), names(&dead[5..]));
}

#[test]
fn a_hung_consumer_of_a_classic_queue_with_live_traffic_does_not_pass_the_canary() {
    a_hung_consumer_does_not_pass_the_canary("classic", 20);
}

#[test]
fn a_hung_consumer_of_a_quorum_queue_does_not_pass_the_canary() {
    a_hung_consumer_does_not_pass_the_canary("quorum", 0);
}

#[test]
fn without_the_api_what_a_consumer_took_stays_unverified() {
    let host = Host::new();
    host.shop("classic", &[], &[]);
    host.kill(&letters("a", 3, &["TIMEOUT"]));
    let (worker, sandbox) = (host.amqp(), host.without_api("guest"));
    let _hung = worker.consume("orders", 250);
    let run = sandbox.dlq("replay dead --all --yes --watch 1s --format json");
    let run = run.ok().says("stays unverified").json();
    let id = run["replay_id"].as_str().unwrap();
    let report = sandbox.dlq(&format!("report {id} --format json")).json();
    for result in [&run, &report] {
        assert_eq!(result["unverified"], 3, "{result}");
    }
}

/// A cancelled consumer is what the broker has of a killed command until its channels are closed.
#[test]
fn messages_held_without_a_consumer_make_a_look_partial_and_are_listed_once() {
    for kind in ["classic", "quorum"] {
        let host = Host::new();
        let path = format!("queues/{}/dead", host.name);
        host.shop(kind, &[], &[]);
        host.publish("", "dead", &letters("a", 10, &["TIMEOUT"]));
        let (other, sandbox) = (host.amqp(), host.sandbox());
        let mut consumer = other.consume("dead", 4);
        assert_eq!(block_on(consumer.by_ref().take(4).count()), 4);
        let cancel = other
            .channel
            .basic_cancel(consumer.tag(), Default::default());
        block_on(cancel).unwrap();
        let answer = sandbox.dlq("group dead --format json").exits(4).json();
        assert_eq!(answer["total"], 6, "{kind}");

        let listed = || sandbox.dlq("list --format json").json()["queues"][0]["depth"].clone();
        wait_until("the statistics show what is held", || {
            let shown = manage(&host.brokers, "GET", &path, Value::Null).unwrap();
            shown["messages_unacknowledged"] == 4
        });
        assert_eq!(listed(), 10, "{kind}");

        drop(other);
        wait_until("they are back", || host.depth("dead") == 10);
        assert_eq!(listed(), 10, "{kind}");
        let answer = sandbox.dlq("group dead --format json").ok().json();
        assert_eq!(answer["total"], 10, "{kind}");
    }
}

#[test]
fn a_look_just_after_a_kill_sees_everything_or_says_that_it_did_not() {
    for kind in ["classic", "quorum"] {
        let host = Host::new();
        host.queue("dead", kind, &[]);
        host.queue("orders", kind, &[]);
        host.publish("", "dead", &letters("a", 6000, &["TIMEOUT"]));
        let sandbox = host.sandbox();
        let slow = "replay dead --all --to orders --yes --no-guard --rate 1 --batch 1";
        let mut run = sandbox.start(slow);
        run.wait_until("some have arrived", || host.depth("orders") > 0);
        run.signal(libc::SIGKILL);
        run.wait();
        let mut look = None;
        wait_until("the lease is free", || {
            let output = look.insert(sandbox.dlq("group dead --format json"));
            output.code != 5
        });
        let answer = look.unwrap().json();
        let found = answer["total"].as_u64().unwrap() as usize + host.depth("orders");
        assert!(found >= 6000 || answer["complete"] == false, "{answer}");
    }
}
