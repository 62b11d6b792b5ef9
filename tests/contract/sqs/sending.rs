//! Preflight, SQS's limits on a message, and sends that fail or go unanswered.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::operator::{assert_has, text};

#[test]
fn throttling_and_server_faults_on_any_call_are_waited_out() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 80);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| match turns.next() % 8 {
        1 => Reply::error(400, "RequestThrottled"),
        3 => Reply::error(400, "KmsThrottled"),
        6 => Reply::error(503, "ServiceUnavailable"),
        _ => call.forward(),
    });
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn a_distant_server_gets_many_calls_of_each_kind_at_once() {
    const ACTIONS: [&str; 3] = ["ReceiveMessage", "SendMessage", "DeleteMessage"];
    let rig = SqsRig::standard();
    let ids = fill(&rig, 1000);
    let peaks: Arc<[AtomicUsize; 3]> = Arc::default();
    let (open, recorded) = (<[AtomicUsize; 3]>::default(), peaks.clone());
    let (operator, _proxy) = behind(&rig, move |call| {
        if let Some(kind) = ACTIONS.iter().position(|action| call.is(action)) {
            let now = open[kind].fetch_add(1, Ordering::SeqCst) + 1;
            recorded[kind].fetch_max(now, Ordering::SeqCst);
            std::thread::sleep(Duration::from_millis(300));
            open[kind].fetch_sub(1, Ordering::SeqCst);
        }
        call.forward()
    });
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
    println!("most at once, of {ACTIONS:?}: {peaks:?}");
    assert!(peaks.iter().all(|peak| peak.load(Ordering::SeqCst) > 2));
}

#[test]
fn a_denied_send_is_refused_by_preflight() {
    let rig = SqsRig::standard();
    fill(&rig, 3);
    let (operator, _proxy) = behind(&rig, refusing("SendMessage", 403, "AccessDenied"));
    let dry_run = operator.run("dry-run DLQ --all --no-guard");
    for output in [dry_run, replay(&operator, "")] {
        output.exits(6).says("sqs:SendMessage");
    }
    assert_untouched(&rig, 3);
}

#[test]
fn a_kms_error_is_named_and_loses_nothing() {
    for action in ["ReceiveMessage", "SendMessage"] {
        let rig = SqsRig::standard();
        fill(&rig, 30);
        let (operator, _proxy) = behind(&rig, refusing(action, 400, "KmsDisabled"));
        assert_ne!(replay(&operator, "").says("KmsDisabled").code, 0);
        assert_untouched(&rig, 30);
    }
}

/// Carries out the first send, and loses its reply.
fn losing_a_confirm() -> impl Fn(&Call) -> Reply {
    let turns = Turns::default();
    move |call| {
        let reply = call.forward();
        if call.does("SendMessage") && turns.next() == 0 {
            return Reply::lost();
        }
        reply
    }
}

#[test]
fn an_unanswered_send_keeps_its_dead_letter_and_stops_the_run() {
    let rig = SqsRig::standard();
    fill(&rig, 1);
    let (operator, _proxy) = behind(&rig, losing_a_confirm());
    let id = text(&replay(&operator, "").exits(3).json()["replay_id"]);
    assert_eq!((rig.depth(rig.source()), remaining(&rig)), (1, (1, 0)));
    operator.run(&format!("replay --resume {id} --yes")).ok();
    assert_eq!((rig.depth(rig.source()), remaining(&rig)), (2, (0, 0)));
}

#[test]
fn an_unanswered_fifo_send_is_repeated_and_arrives_once() {
    let rig = SqsRig::fifo();
    let ids = fill(&rig, 12);
    let (operator, _proxy) = behind(&rig, losing_a_confirm());
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

fn carries(entry: &Value, id: &str) -> bool {
    text(&entry["MessageBody"]).contains(&format!("\"{id}\""))
}

#[test]
fn a_refused_fifo_message_holds_back_the_rest_of_its_group_only() {
    let rig = SqsRig::fifo();
    fill_groups(&rig, &["a", "b"], 4);
    let (operator, _proxy) = behind(&rig, |call| {
        if call.does("SendMessage") {
            return call.forward_failing(true, |entry| carries(entry, "a-1"));
        }
        call.forward()
    });
    let result = replay(&operator, "").exits(4).json();
    assert_has(&result, json!({"sent": 5, "left": 3}));
    let copies = rig.drain(rig.source());
    assert_eq!(order_of(&copies, "a"), [0]);
    assert_eq!(order_of(&copies, "b"), [0, 1, 2, 3]);
    assert_eq!(order_of(&rig.drain(rig.dlq()), "a"), [1, 2, 3]);
}

#[test]
fn a_message_that_fails_its_whole_batch_costs_no_other() {
    let rig = SqsRig::standard();
    fill(&rig, 10);
    let (operator, _proxy) = behind(&rig, |call| {
        if call.is("SendMessage") && call.entries().iter().any(|one| carries(one, "m-4")) {
            return Reply::error(400, "InvalidParameterValue");
        }
        call.forward()
    });
    replay(&operator, "").exits(4).says("InvalidParameterValue");
    assert_eq!(rig.depth(rig.source()), 9);
    assert_eq!(sorted_ids(&rig.drain(rig.dlq())), ["m-4"]);
}

#[test]
fn batches_are_packed_by_bytes() {
    let rig = SqsRig::standard();
    for _ in 0..4 {
        dead_letter(&rig, entry(&"x".repeat(400_000)));
    }
    let (operator, proxy) = behind(&rig, Call::forward);
    replay(&operator, "").ok();
    assert_eq!((rig.depth(rig.source()), remaining(&rig)), (4, (0, 0)));
    let too_large = proxy.calls(|call| call.is("SendMessage") && call.entries().len() > 2);
    assert_eq!(too_large.len(), 0);
}

#[test]
fn what_aws_would_refuse_is_left_with_the_reason() {
    let rig = SqsRig::standard();
    let kept = || attribute("String", "kept");
    dead_letter(&rig, entry("fits"));
    dead_letter(&rig, entry("x").message_attributes("AWS.reserved", kept()));
    dead_letter(&rig, entry("x").message_attributes("dlq", kept()));
    // Attributes count towards the size, and so would the mark.
    dead_letter(
        &rig,
        entry(&"x".repeat(1_020)).message_attributes("a", kept()),
    );
    dead_letter(&rig, entry(&"x".repeat(1_000)));
    let (operator, _proxy) = behind(&rig, |call| {
        let mut reply = call.forward();
        if let Some(attributes) = reply.body.get_mut("Attributes") {
            attributes["MaximumMessageSize"] = "1024".into();
        }
        reply
    });
    let output = replay(&operator, "").exits(4).says("reserves");
    let result = output.says("1024 bytes").says("--allow-unmarked").json();
    assert_has(&result, json!({"sent": 1, "left": 4}));
    assert_eq!((rig.depth(rig.source()), remaining(&rig)), (1, (4, 0)));
}

#[test]
fn a_target_with_no_way_back_is_refused_unless_unguarded() {
    let (rig, other) = (SqsRig::standard(), SqsRig::standard());
    fill(&rig, 2);
    let (operator, to) = (Operator::on(&rig), format!("--to {}", other.dlq()));
    let guarded = operator.run(&format!("replay DLQ --all --yes {to}"));
    guarded.exits(6).says("no redrive policy");
    assert_untouched(&rig, 2);
    replay(&operator, &to).ok().says("no redrive policy");
    assert_eq!(other.depth(other.dlq()), 2);
}

#[test]
fn a_quarantined_copy_keeps_its_source_reason_and_first_id() {
    for rig in [SqsRig::standard(), SqsRig::fifo()] {
        let group = entry("plain").message_group_id("cust-1");
        let once = rig.dlq().ends_with(".fifo").then(|| "1".to_owned());
        let original = dead_letter(&rig, group.set_message_deduplication_id(once));
        let (operator, proxy) = behind(&rig, Call::forward);
        operator.run("quarantine DLQ --all --why review --yes").ok();
        let created = &proxy.calls(|call| call.is("CreateQueue"))[0];
        let parked = text(&created.body["QueueName"]);

        let look = operator.run(&format!("inspect {parked} --format jsonl"));
        let expected =
            json!({"id": original.message_id, "source": rig.source(), "reason": "max_receives"});
        assert_has(&look.ok().jsonl()[0], expected);
        operator.run(&format!("replay {parked} --all {BULK}")).ok();
        let copy = &rig.drain(rig.source())[0];
        assert_has(&mark(copy), json!({"original-id": original.message_id}));
    }
}
