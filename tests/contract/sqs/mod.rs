//! What is particular to SQS. Faults are played by a proxy; results are read past it.

mod connecting;
mod field_cases;
mod holding;
mod leasing;
pub mod proxy;
mod reading;
mod sending;

use std::sync::atomic::{AtomicUsize, Ordering};

use aws_sdk_sqs::types::builders::SendMessageBatchRequestEntryBuilder as Entry;
use aws_sdk_sqs::types::{MessageAttributeValue, SendMessageBatchRequestEntry};
use serde_json::Value;

use self::proxy::{Call, FaultProxy, Reply};
use crate::operator::{BULK, Operator, ids_of};
use crate::support::rigs::sqs::{SqsRig, seen};
use crate::support::{Letter, Output, Rig, Sandbox, Seen, letters, sorted_ids, wait_until};

/// An operator whose every call goes through `fault`.
fn behind(
    rig: &SqsRig,
    fault: impl Fn(&Call) -> Reply + Send + Sync + 'static,
) -> (Operator<'_>, FaultProxy) {
    let proxy = FaultProxy::start(&rig.sqs.endpoint, fault);
    let sandbox = Sandbox::on(rig).env("AWS_ENDPOINT_URL", proxy.endpoint());
    (Operator::at(sandbox, rig), proxy)
}

/// A fault that answers every call of one action with an error.
fn refusing(action: &'static str, status: u16, code: &'static str) -> impl Fn(&Call) -> Reply {
    move |call| {
        if call.is(action) {
            Reply::error(status, code)
        } else {
            call.forward()
        }
    }
}

/// Numbers the occasions for a fault, from 0.
#[derive(Default)]
struct Turns(AtomicUsize);

impl Turns {
    fn next(&self) -> usize {
        self.0.fetch_add(1, Ordering::SeqCst)
    }
}

/// Dead-letters `count` messages, and returns their sorted IDs.
fn fill(rig: &SqsRig, count: usize) -> Vec<String> {
    let letters = letters("m", count, &["TIMEOUT"]);
    rig.dead_letter(&letters);
    ids_of(&letters)
}

/// Dead-letters `GROUP-0`, `GROUP-1`... for each group.
fn fill_groups(rig: &SqsRig, groups: &[&str], each: usize) {
    for group in groups {
        let keyed = |letter: Letter| letter.with_key(*group);
        let letters = letters(group, each, &["TIMEOUT"]).into_iter().map(keyed);
        rig.dead_letter(&letters.collect::<Vec<_>>());
    }
}

/// The numbers of a group's messages, in the order seen.
fn order_of(seen: &[Seen], group: &str) -> Vec<usize> {
    let own = seen.iter().filter(|one| one.key.as_deref() == Some(group));
    own.map(|one| one.id().rsplit('-').next().unwrap().parse().unwrap())
        .collect()
}

fn entry(body: &str) -> Entry {
    SendMessageBatchRequestEntry::builder()
        .id("0")
        .message_body(body)
}

fn attribute(data_type: &str, text: &str) -> MessageAttributeValue {
    let value = MessageAttributeValue::builder().data_type(data_type);
    value.string_value(text).build().unwrap()
}

/// Sends one message to the source and lets it die.
fn dead_letter(rig: &SqsRig, entry: Entry) -> Seen {
    rig.sqs.send(rig.source(), &[entry.build().unwrap()]);
    fail_in(rig, rig.source())
}

/// Fails the one message that is in the source, until it is in the dead-letter queue.
fn fail_in(rig: &SqsRig, source: &str) -> Seen {
    let (before, received) = (rig.depth(rig.dlq()), rig.sqs.receive(source));
    assert_eq!(received.len(), 1);
    rig.sqs.release(source, &received);
    wait_until("it has died", || {
        rig.sqs.receive(source).is_empty() && rig.depth(rig.dlq()) > before
    });
    seen(&received[0])
}

fn mark(seen: &Seen) -> Value {
    serde_json::from_str(seen.header("dlq").expect("it is marked")).unwrap()
}

#[track_caller]
fn replay(operator: &Operator, flags: &str) -> Output {
    operator.run(&format!("replay DLQ --all {BULK} --format json {flags}"))
}

/// The visible and the hidden messages of the dead-letter queue.
fn remaining(rig: &SqsRig) -> (usize, usize) {
    (rig.depth(rig.dlq()), rig.hidden(rig.dlq()))
}

#[track_caller]
fn assert_moved_once(rig: &SqsRig, ids: &[String]) {
    assert_eq!(sorted_ids(&rig.drain(rig.source())), ids);
    assert_eq!(remaining(rig), (0, 0));
}

#[track_caller]
fn assert_untouched(rig: &SqsRig, count: usize) {
    assert_eq!((rig.depth(rig.source()), remaining(rig)), (0, (count, 0)));
}
