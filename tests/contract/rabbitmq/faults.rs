//! Alarms and timeouts, on a node of the test's own.

use lapin::types::AMQPValue;

use super::{BULK, Host, delivery_limit, names, renewals};
use crate::support::{PrivateBroker, letters};

fn set_memory_limit(node: &PrivateBroker, share: &str) {
    node.run(&["rabbitmqctl", "set_vm_memory_high_watermark", share]);
}

#[test]
fn a_memory_alarm_stops_sending_but_not_looking() {
    let node = PrivateBroker::start("rabbitmq", &[]);
    let (host, dead) = (Host::on(&node), letters("a", 1500, &["TIMEOUT"]));
    host.shop("classic", &[], &[]);
    host.queue("limited", "quorum", &delivery_limit(5));
    host.kill(&dead);
    let sandbox = host.sandbox();
    let mut run = sandbox.start("replay dead --all --yes --no-guard --rate 20 --format json");
    run.wait_until("some have arrived", || host.depth("orders") > 0);
    set_memory_limit(&node, "0.000001");
    run.wait().exits(3).says("alarm");

    sandbox.dlq("group dead").ok();
    sandbox.dlq("group limited").exits(6).says("alarm");
    sandbox
        .dlq(&format!("replay dead {BULK}"))
        .exits(6)
        .says("alarm");

    set_memory_limit(&node, "0.9");
    sandbox.dlq(&format!("replay dead {BULK}")).ok();
    let mut arrived = host.drain_ids("orders");
    assert!(arrived.len() <= dead.len() + 20, "{}", arrived.len());
    let mut known = std::collections::HashSet::new();
    arrived.retain(|id| known.insert(id.clone()));
    assert!(arrived == names(&dead));
}

/// Replays every second message for about ten seconds; the others must stay, in order.
fn replay_slowly(host: &Host, kind: &str, arguments: &[(&str, AMQPValue)]) -> usize {
    let dead = letters("a", 200, &["TIMEOUT", "INVALID"]);
    host.shop(kind, &[], arguments);
    host.kill(&dead);
    let sandbox = host.sandbox();
    let replay = "replay dead --reason INVALID --yes --no-guard --rate 10 --format json";
    assert_eq!(sandbox.dlq(replay).ok().json()["sent"], 100);
    assert_eq!(host.drain_ids("orders"), names(dead[1..].iter().step_by(2)));
    assert_eq!(host.drain_ids("dead"), names(dead.iter().step_by(2)));
    renewals(&sandbox)
}

#[test]
fn a_slow_selective_replay_outlasts_the_acknowledgement_timeout() {
    let node = PrivateBroker::start(
        "rabbitmq",
        &[("DLQ_RABBITMQ_EXTRA", "consumer_timeout = 2000")],
    );
    // The broker checks the timeout at each tick, by default once a minute.
    node.run(&[
        "rabbitmqctl",
        "eval",
        "application:set_env(rabbit, channel_tick_interval, 500).",
    ]);
    replay_slowly(&Host::on(&node), "classic", &[]);
    assert!(replay_slowly(&Host::on(&node), "quorum", &delivery_limit(3)) > 0);
}

#[test]
fn a_known_acknowledgement_timeout_is_never_reached() {
    let host = Host::new();
    let timeout = [("x-consumer-timeout", AMQPValue::LongInt(3000))];
    let arguments = [timeout, delivery_limit(3)].concat();
    // Only letting go in time can have worn the messages enough for a renewal.
    assert!(replay_slowly(&host, "quorum", &arguments) > 0);
}
