//! The lease in the queue's tags, and the lock that stands in for it.

use std::sync::{Arc, Barrier};

use serde_json::json;

use super::*;
use crate::support::block_on;

const SLOW: &str = "replay DLQ --all --no-guard --rate 1 --yes";

fn tags(rig: &SqsRig) -> usize {
    let request = rig.sqs.client.list_queue_tags();
    let reply = block_on(request.queue_url(rig.sqs.url(rig.dlq())).send());
    reply.unwrap().tags.unwrap_or_default().len()
}

#[test]
fn of_two_who_both_read_stale_tags_only_one_replays() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 20);
    let both_posted = Arc::new(Barrier::new(2));
    let operators = [(); 2].map(|()| {
        let (both_posted, reads, posts) = (both_posted.clone(), Turns::default(), Turns::default());
        behind(&rig, move |call| {
            if call.is("ListQueueTags") && reads.next() < 3 {
                return Reply::ok(json!({}));
            }
            let reply = call.forward();
            if call.is("TagQueue") && posts.next() == 0 {
                both_posted.wait();
            }
            reply
        })
    });
    let line = "replay DLQ --all --no-guard --rate 5 --yes";
    let runs = operators.each_ref().map(|(one, _)| one.start(line));
    let mut codes = runs.map(|run| run.wait().code);
    codes.sort_unstable();
    assert_eq!(codes, [0, 5]);
    assert_moved_once(&rig, &ids);
    assert_eq!(tags(&rig), 0);
}

#[test]
fn where_tags_are_denied_a_local_lock_excludes_and_stops() {
    for action in ["TagQueue", "ListQueueTags"] {
        let rig = SqsRig::standard();
        fill(&rig, 200);
        let (operator, _proxy) = behind(&rig, refusing(action, 403, "AccessDenied"));
        let mut run = operator.start(SLOW);
        run.wait_until("one is sent", || rig.depth(rig.source()) > 0);
        operator.run("discard DLQ --all --why x --yes").exits(5);
        operator.run("stop DLQ").ok();
        run.wait().exits(3).says("this machine only");
        assert_eq!(rig.depth(rig.source()) + rig.depth(rig.dlq()), 200);
    }
}

#[test]
fn a_stop_that_cannot_read_the_tags_does_not_claim_that_nothing_runs() {
    let rig = SqsRig::standard();
    let (operator, _proxy) = behind(&rig, refusing("ListQueueTags", 403, "AccessDenied"));
    operator.run("stop DLQ").exits(1).says("sqs:ListQueueTags");
}

#[test]
fn a_run_whose_lease_cannot_be_renewed_stops() {
    let rig = SqsRig::standard();
    fill(&rig, 200);
    let posts = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        if call.is("TagQueue") && posts.next() > 0 {
            return Reply::error(403, "AccessDenied");
        }
        call.forward()
    });
    operator.run(SLOW).exits(3).says("lease");
    assert_eq!(rig.depth(rig.source()) + rig.depth(rig.dlq()), 200);
}
