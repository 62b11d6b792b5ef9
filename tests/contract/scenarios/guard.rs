use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::operator::{Operator, assert_has, count, ids_of, sorted, take_pending};
use crate::support::rigs::Kind;
use crate::support::{Consumer, Letter, Rig, Verdict, ids, letters, sorted_ids, wait_until};

on_every_broker!(
    a_consumer_that_is_still_broken_costs_a_handful,
    a_consumer_that_breaks_halfway_stops_the_run,
    a_slow_consumer_keeps_a_bounded_backlog,
    unrelated_arrivals_cause_no_false_stop,
    a_canary_that_nobody_consumed_has_not_passed,
    a_failing_probe_stops_the_run,
);

fn fill(rig: &dyn Rig) -> Vec<Letter> {
    let depth = if rig.kind() == Kind::Sqs { 2000 } else { 5000 };
    let mut sent = letters("order", depth, &["TIMEOUT"]);
    if rig.dlq().ends_with(".fifo") {
        // An ElasticMQ receive takes time in the square of the number of groups.
        for (n, letter) in sent.iter_mut().enumerate() {
            letter.key = format!("cust-{}", n % 40);
        }
    }
    rig.dead_letter(&sent);
    sent
}

/// Every message was either accepted or is a dead letter, once, and the outcomes add up.
fn assert_accounted_for(rig: &dyn Rig, sent: &[Letter], consumer: Consumer, result: &Value) {
    let outcomes =
        ["resolved", "failed_again", "unverified", "left"].map(|name| count(&result[name]));
    assert_eq!(
        outcomes.iter().sum::<usize>(),
        count(&result["selected"]),
        "{result}"
    );

    consumer.wait_for(count(&result["sent"]));
    let accepted = ids(&consumer.accepted());
    let dead = match rig.kind() {
        Kind::Kafka => sent.len() + consumer.count() - accepted.len(),
        _ => sent.len() - accepted.len(),
    };
    wait_until("every failure is a dead letter again", || {
        rig.depth(rig.dlq()) >= dead
    });
    assert_eq!(consumer.count(), count(&result["sent"]));
    assert!(
        sorted(take_pending(rig).into_iter().chain(accepted)) == ids_of(sent),
        "{result}"
    );
}

fn a_consumer_that_is_still_broken_costs_a_handful(rig: &dyn Rig) {
    let sent = fill(rig);
    let consumer = Consumer::broken(rig);
    let result = Operator::on(rig).json("replay DLQ --all --yes", 3);
    assert!((1..=10).contains(&count(&result["sent"])), "{result}");
    assert_has(&result, json!({"resolved": 0}));
    assert_accounted_for(rig, &sent, consumer, &result);
}

fn a_consumer_that_breaks_halfway_stops_the_run(rig: &dyn Rig) {
    const RATE: usize = 250;
    let sent = fill(rig);
    let half = sent.len() / 2;
    let mut verdicts = std::iter::repeat_n(Verdict::Accept, half);
    let consumer = Consumer::start(rig, move |_| verdicts.next().unwrap_or(Verdict::Fail));
    let operator = Operator::on(rig);
    let mut replay = operator.start(&format!(
        "replay DLQ --all --rate {RATE} --watch 1s --yes --format json"
    ));
    // A busy machine slows the consumer, and what it has not failed yet cannot be known to fail.
    wait_until("a tenth of five seconds' worth has failed", || {
        consumer.count() > half + RATE / 2 || replay.ended()
    });
    let sent_by_then = rig.depth(rig.source()) + consumer.count();
    let result = replay.wait().exits(3).json();

    // Counted in messages, not seconds, since a busy machine slows the sending too.
    let after_the_break = count(&result["sent"])
        .checked_sub(half)
        .expect("it stopped too soon");
    println!("{after_the_break} were sent after the break, at {RATE} a second");
    assert!(
        count(&result["sent"]) <= sent_by_then + 2 * RATE,
        "{result}"
    );
    assert!(count(&result["resolved"]) <= half, "{result}");
    assert_accounted_for(rig, &sent, consumer, &result);
}

fn a_slow_consumer_keeps_a_bounded_backlog(rig: &dyn Rig) {
    let sent = fill(rig);
    let consumer = Consumer::start(rig, |_| {
        std::thread::sleep(Duration::from_millis(5));
        Verdict::Accept
    });
    let operator = Operator::on(rig);
    let mut replay = operator
        .start("replay DLQ --all --rate 1000 --watch 1s --max-backlog 600 --yes --format json");
    let mut deepest = 0;
    wait_until("the replay ends", || {
        deepest = deepest.max(rig.depth(rig.source()));
        std::thread::sleep(Duration::from_millis(250));
        replay.ended()
    });
    let result = replay.wait().ok().json();
    assert!(deepest <= 600, "the backlog reached {deepest}");
    assert_has(&result, json!({"sent": sent.len(), "resolved": sent.len()}));
    assert_accounted_for(rig, &sent, consumer, &result);
}

fn unrelated_arrivals_cause_no_false_stop(rig: &dyn Rig) {
    let sent = fill(rig);
    let consumer = Consumer::start(rig, |message| match message.cause().as_str() {
        "TIMEOUT" => Verdict::Accept,
        _ => Verdict::Fail,
    });
    let operator = Operator::on(rig);
    let mut replay = operator.start("replay DLQ --all --rate 500 --watch 1s --yes --format json");
    replay.wait_until("the canary is out", || consumer.count() > 0);
    let mut unrelated = Vec::new();
    wait_until("the replay ends", || {
        let more = letters(
            &format!("live-{}", unrelated.len()),
            // Each is a FIFO group of its own, and ElasticMQ cannot serve many.
            if rig.dlq().ends_with(".fifo") { 2 } else { 10 },
            &["VALIDATION_FAILED"],
        );
        rig.publish(rig.source(), &more);
        unrelated.extend(more);
        std::thread::sleep(Duration::from_millis(400));
        replay.ended()
    });
    let all = sent.len();
    assert_has(
        &replay.wait().ok().json(),
        json!({"selected": all, "resolved": all, "stopped": null}),
    );
    assert!(sorted_ids(&consumer.accepted()) == ids_of(&sent));

    let dead = unrelated.len() + if rig.kind() == Kind::Kafka { all } else { 0 };
    wait_until("the unrelated ones are dead letters", || {
        rig.depth(rig.dlq()) == dead
    });
    assert_eq!(take_pending(rig), ids_of(&unrelated));
}

fn a_canary_that_nobody_consumed_has_not_passed(rig: &dyn Rig) {
    let sent = letters("order", 50, &["TIMEOUT"]);
    rig.dead_letter(&sent);
    let output = Operator::on(rig).run("replay DLQ --all --watch 1s --max-latency 2s --yes");
    // SQS cannot tell beforehand that a queue has no consumer.
    let (code, most) = if rig.kind() == Kind::Sqs {
        (3, 10)
    } else {
        (6, 0)
    };
    output.exits(code);
    let waiting = ids(&rig.drain(rig.source()));
    assert!(waiting.len() <= most, "{waiting:?}");
    let somewhere: BTreeSet<_> = take_pending(rig).into_iter().chain(waiting).collect();
    assert_eq!(Vec::from_iter(somewhere), ids_of(&sent));
}

fn a_failing_probe_stops_the_run(rig: &dyn Rig) {
    let sent = letters("order", 150, &["TIMEOUT"]);
    rig.dead_letter(&sent);
    let consumer = Consumer::healthy(rig);
    let operator = Operator::on(rig);
    let mut replay = operator.start(
        "replay DLQ --all --rate 16 --watch 1s --probe 'test ! -e alarm' --yes --format json",
    );
    replay.wait_until("the canary has passed", || consumer.count() > 5);
    operator.sandbox.write("alarm", "");
    let result = replay.wait().exits(3).says("probe").says("--resume").json();
    assert_accounted_for(rig, &sent, consumer, &result);
}
