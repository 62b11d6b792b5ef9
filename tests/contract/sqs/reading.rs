//! Where a scan ends, and what it says of that, when receives and counters mislead.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use serde_json::json;

use super::*;
use crate::operator::assert_has;
use crate::support::Consumer;

#[test]
fn short_batches_and_second_deliveries_count_each_message_once() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 40);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        let mut call = call.clone();
        if call.is("ReceiveMessage") {
            call.body["MaxNumberOfMessages"] = 3.into();
            // These are delivered again at once, and their first handles stop working.
            if turns.next() % 3 == 0 {
                call.body["VisibilityTimeout"] = 0.into();
            }
        }
        call.forward()
    });
    assert_eq!(operator.inspect("--all"), ids);
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn messages_in_flight_elsewhere_make_a_look_partial() {
    let rig = SqsRig::standard();
    fill(&rig, 25);
    assert_eq!(rig.sqs.receive(rig.dlq()).len(), 10);
    let look = Operator::on(&rig).run("group DLQ --format json").exits(4);
    let result = look.says("in flight").json();
    assert_has(&result, json!({"total": 15, "complete": false}));
    assert_eq!(remaining(&rig), (15, 10));
}

/// Lets three receives through, and answers the rest with `reply`.
fn capped(reply: Reply) -> impl Fn(&Call) -> Reply {
    let turns = Turns::default();
    move |call| {
        if call.is("ReceiveMessage") && turns.next() >= 3 {
            return reply.clone();
        }
        call.forward()
    }
}

#[test]
fn the_cap_on_messages_in_flight_makes_a_look_partial_whether_or_not_sqs_says_so() {
    for reply in [Reply::error(403, "OverLimit"), Reply::ok(json!({}))] {
        let rig = SqsRig::standard();
        fill(&rig, 50);
        let (operator, _proxy) = behind(&rig, capped(reply));
        let result = operator.json("group DLQ", 4);
        assert_has(&result, json!({"total": 30, "complete": false}));
        assert_untouched(&rig, 50);
    }
}

#[test]
fn the_scan_limit_bounds_what_is_held_and_a_replay_streams_past_it() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 120);
    let operator = Operator::on(&rig);
    let result = operator.json("group DLQ --scan-limit 25", 4);
    assert_has(&result, json!({"total": 25, "complete": false}));
    assert_untouched(&rig, 120);
    replay(&operator, "--scan-limit 25").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn counters_that_still_show_nothing_do_not_end_a_scan() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 60);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        if call.is("ReceiveMessage") && turns.next() % 3 != 2 {
            return Reply::ok(json!({}));
        }
        let mut reply = call.forward();
        if let Some(attributes) = reply.body.get_mut("Attributes") {
            attributes["ApproximateNumberOfMessages"] = "0".into();
            attributes["ApproximateNumberOfMessagesNotVisible"] = "0".into();
        }
        reply
    });
    assert_eq!(operator.inspect("--all"), ids);
}

#[test]
fn late_counters_do_not_stop_a_healthy_replay() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 300);
    let consumer = Consumer::healthy(&rig);
    let (dlq, history) = (rig.dlq().to_owned(), Mutex::new(VecDeque::new()));
    let (operator, _proxy) = behind(&rig, move |call| {
        let reply = call.forward();
        if !(call.is("GetQueueAttributes") && call.is_on(&dlq)) {
            return reply;
        }
        let mut history = history.lock().unwrap();
        history.push_back((Instant::now(), reply));
        let is_old = |(at, _): &(Instant, _)| at.elapsed() > Duration::from_secs(5);
        while history.get(1).is_some_and(is_old) {
            history.pop_front();
        }
        history[0].1.clone()
    });
    let flags = "--all --yes --rate 200 --watch 1s --scan-limit 50";
    let result = operator.json(&format!("replay DLQ {flags}"), 0);
    assert_has(&result, json!({"sent": 300, "stopped": null}));
    consumer.wait_for(300);
    assert_eq!(sorted_ids(&consumer.accepted()), ids);
}

#[test]
fn a_wrong_local_clock_hides_no_message() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 5);
    let (operator, _proxy) = behind(&rig, |call| {
        let mut reply = call.forward();
        reply.clock = SignedDuration::from_mins(4);
        for message in reply.messages() {
            let sent = &mut message["Attributes"]["SentTimestamp"];
            let ms: i64 = sent.as_str().unwrap().parse().unwrap();
            *sent = (ms + 238_000).to_string().into();
        }
        reply
    });
    assert_eq!(operator.inspect("--all"), ids);
}

#[test]
fn a_queue_with_its_own_redrive_policy_is_read_only_with_consent() {
    let rig = SqsRig::standard();
    rig.publish(rig.source(), &letters("live", 2, &["TIMEOUT"]));
    let (operator, proxy) = behind(&rig, Call::forward);
    let look = format!("inspect {} --format jsonl", rig.source());
    operator.run(&look).exits(6).says("--allow-redrive-policy");
    assert_eq!(proxy.calls(|call| call.is("ReceiveMessage")).len(), 0);
    let consenting = operator.run(&format!("{look} --allow-redrive-policy"));
    assert_eq!(consenting.ok().jsonl().len(), 2);
}

#[test]
fn an_export_that_was_cut_short_never_reads_as_complete() {
    let rig = SqsRig::standard();
    fill(&rig, 40);
    let (sandbox, dlq) = (Sandbox::on(&rig), rig.dlq());
    let export = |flags: &str| sandbox.dlq(&format!("export {dlq} --to copy {flags}"));
    let group = || sandbox.dlq(&format!("--broker file:copy group {dlq} --format json"));
    export("--scan-limit 10").exits(4);
    let partial = group().exits(4).says("export itself was cut short");
    assert_eq!(partial.says("of about 40").json()["complete"], false);

    std::fs::remove_file(sandbox.path().join(format!("copy/{dlq}.jsonl"))).unwrap();
    export("").ok();
    assert_eq!(group().ok().json()["total"], 40);
}
