//! Holds that must be renewed and released, and deletes that do not do what they say.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::json;

use super::*;
use crate::operator::assert_has;

/// Slow enough for 30 messages to outlast a hold, which is 10 seconds.
const SLOW: &str = "--no-guard --rate 2 --yes";

#[test]
fn a_selective_replay_outlasts_the_visibility_timeout() {
    let rig = SqsRig::standard();
    let letters = letters("m", 60, &["TIMEOUT", "BUG"]);
    rig.dead_letter(&letters);
    let result = Operator::on(&rig).json(&format!("replay DLQ --reason TIMEOUT {SLOW}"), 0);
    assert_has(&result, json!({"selected": 30, "sent": 30, "left": 0}));
    let [sent, kept] = [0, 1].map(|first| ids_of(letters.iter().skip(first).step_by(2)));
    assert_eq!(sorted_ids(&rig.drain(rig.source())), sent);
    assert_eq!(sorted_ids(&rig.drain(rig.dlq())), kept);
}

#[test]
fn holds_that_lapse_are_regained_and_nothing_is_sent_twice() {
    for rig in [SqsRig::standard(), SqsRig::fifo()] {
        let ids = fill(&rig, 30);
        // As at SQS's limit of 12 hours from the receive.
        let (operator, _proxy) = behind(&rig, |call| {
            if call.is("ChangeMessageVisibility") {
                return call.forward_failing(true, |entry| entry["VisibilityTimeout"] != 0);
            }
            call.forward()
        });
        operator.run(&format!("replay DLQ --all {SLOW}")).ok();
        assert_moved_once(&rig, &ids);
    }
}

#[test]
fn a_delete_refused_for_an_expired_handle_is_made_with_a_new_one() {
    let rig = SqsRig::fifo();
    let ids = fill(&rig, 5);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        let expired = call.does("DeleteMessage") && turns.next() == 0;
        if expired {
            call.forward_failing(true, |_| true)
        } else {
            call.forward()
        }
    });
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn a_message_that_returns_after_its_delete_is_deleted_again_and_not_resent() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 25);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        if call.does("DeleteMessage") && turns.next() == 0 {
            return call.pretend();
        }
        call.forward()
    });
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn a_delete_whose_reply_is_lost_does_not_resend_or_fail() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 5);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        let reply = call.forward();
        if call.does("DeleteMessage") && turns.next() == 0 {
            return Reply::lost();
        }
        reply
    });
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn entries_that_the_server_fails_once_are_tried_again() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 25);
    let tried = Mutex::new(HashSet::new());
    let (operator, _proxy) = behind(&rig, move |call| {
        if call.entries().is_empty() {
            return call.forward();
        }
        call.forward_failing(false, |entry| {
            let what = format!("{} {}", entry["ReceiptHandle"], entry["MessageBody"]);
            tried.lock().unwrap().insert(what)
        })
    });
    assert_eq!(operator.inspect("--all"), ids);
    assert_untouched(&rig, 25);
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn a_lost_receive_does_not_strand_a_fifo_group() {
    let rig = SqsRig::fifo();
    fill_groups(&rig, &["cust"], 4);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        let reply = call.forward();
        if call.is("ReceiveMessage") && turns.next() == 0 {
            return Reply::lost();
        }
        reply
    });
    assert_eq!(operator.inspect("--all").len(), 4);
    assert_untouched(&rig, 4);
}

#[test]
fn a_role_that_cannot_release_or_delete_is_refused_before_it_receives() {
    for (action, code) in [("ChangeMessageVisibility", 1), ("DeleteMessage", 6)] {
        let rig = SqsRig::standard();
        fill(&rig, 12);
        let (operator, proxy) = behind(&rig, refusing(action, 403, "AccessDenied"));
        replay(&operator, "").exits(code).says(action);
        assert_eq!(proxy.calls(|call| call.is("ReceiveMessage")).len(), 0);
        assert_untouched(&rig, 12);
    }
}

#[test]
fn a_resume_straight_after_kill_9_waits_for_the_holds_to_lapse() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 60);
    let operator = Operator::on(&rig);
    let mut run = operator.start("replay DLQ --all --no-guard --rate 20 --yes");
    run.wait_until("some are sent", || rig.depth(rig.source()) >= 10);
    run.signal(libc::SIGKILL);
    run.wait();
    assert!(rig.hidden(rig.dlq()) > 0);

    let id = &operator.operations("replay")[0];
    operator.run(&format!("replay --resume {id} --yes")).ok();
    let mut arrived = sorted_ids(&rig.drain(rig.source()));
    arrived.dedup();
    assert_eq!((arrived, remaining(&rig)), (ids, (0, 0)));
}
