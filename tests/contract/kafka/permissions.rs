//! The least ACLs of each role, granted one at a time.

use std::ffi::CString;
use std::ptr;

use rdkafka::bindings as c;
use rdkafka::bindings::rd_kafka_AclOperation_t::{
    RD_KAFKA_ACL_OPERATION_CREATE as CREATE, RD_KAFKA_ACL_OPERATION_DESCRIBE as DESCRIBE,
    RD_KAFKA_ACL_OPERATION_READ as READ, RD_KAFKA_ACL_OPERATION_WRITE as WRITE,
};
use rdkafka::producer::Producer;

use super::{Topics, keys, noise, on, shown_keys};
use crate::operator::{BULK, Operator};
use crate::support::{PASSWORD, PATIENCE, unique};

fn limited(topics: &Topics) -> Operator<'_> {
    let sandbox = on("KAFKA_SASL")
        .flag("--user", "limited")
        .env("DLQ_PASSWORD", PASSWORD);
    topics.operator_at(sandbox.flag("--ledger", &topics.ledger))
}

/// Returns once the broker lets the user `limited` do these things to topics.
fn grant(topics: &Topics, grants: &[(c::rd_kafka_AclOperation_t, &str)]) {
    let client = topics.kafka.producer.client().native_ptr();
    for &(operation, topic) in grants {
        let topic = CString::new(topic).unwrap();
        // SAFETY: the client is live, and each object is destroyed once, after its last use.
        unsafe {
            let mut acl = c::rd_kafka_AclBinding_new(
                c::rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC,
                topic.as_ptr(),
                c::rd_kafka_ResourcePatternType_t::RD_KAFKA_RESOURCE_PATTERN_LITERAL,
                c"User:limited".as_ptr(),
                c"*".as_ptr(),
                operation,
                c::rd_kafka_AclPermissionType_t::RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW,
                ptr::null_mut(),
                0,
            );
            let queue = c::rd_kafka_queue_new(client);
            c::rd_kafka_CreateAcls(client, &raw mut acl, 1, ptr::null(), queue);
            let answer = c::rd_kafka_queue_poll(queue, PATIENCE.as_millis() as i32);
            assert!(!answer.is_null());
            c::rd_kafka_event_destroy(answer);
            c::rd_kafka_queue_destroy(queue);
            c::rd_kafka_AclBinding_destroy(acl);
        }
    }
    // The broker learns of changes in order, so once it has this topic it has the ACLs.
    let later = unique("barrier");
    topics.kafka.create(&later, 1, &[]);
    topics.kafka.delete(&[&later]);
}

#[test]
fn each_missing_grant_is_named_and_the_least_suffice() {
    let topics = Topics::new(1);
    topics.park(&["a", "b"]);
    let (
        operator,
        Topics {
            source,
            dlq,
            ledger,
            ..
        },
    ) = (limited(&topics), &topics);
    let lacks = |line: &str, code, operation: &str, topic: &str| {
        let output = operator.run(line).exits(code);
        output.says(&format!("lacks {operation} on topic {topic}"));
    };
    let (discard, replay) = (
        "discard DLQ --key a --why test --yes",
        format!("replay DLQ --all {BULK}"),
    );

    lacks("inspect DLQ", 1, "Read", dlq);
    grant(&topics, &[(DESCRIBE, dlq)]);
    lacks("inspect DLQ", 1, "Read", dlq);
    grant(&topics, &[(READ, dlq)]);
    lacks("inspect DLQ", 1, "Read", ledger);
    grant(&topics, &[(READ, ledger)]);
    assert_eq!(shown_keys(&operator), ["a", "b"]);

    lacks(discard, 1, "Create", ledger);
    grant(&topics, &[(CREATE, ledger)]);
    lacks(discard, 1, "Write", ledger);
    grant(&topics, &[(WRITE, ledger)]);
    operator.run(discard).ok();

    lacks(&replay, 6, "Write", source);
    grant(&topics, &[(DESCRIBE, source)]);
    lacks(&replay, 6, "Write", source);
    assert_eq!(topics.pending(), ["b"]);
    grant(&topics, &[(WRITE, source)]);
    operator
        .run(&replay)
        .ok()
        .says("lacks DescribeConfigs")
        .says("lag on")
        .says("unknown");
    assert_eq!(keys(&topics.replayed()), ["b"]);
}

#[test]
fn with_the_size_limit_unknown_a_large_record_still_costs_no_other() {
    let topics = Topics::with(1, &[("max.message.bytes", "100000")], &[]);
    let (names, body): (Vec<_>, _) = ((0..41).map(|n| format!("k{n}")).collect(), noise(300_000));
    let size = |key: &str| if key == "k20" { 300_000 } else { 10_000 };
    (topics.kafka).send(
        names
            .iter()
            .map(|key| topics.dead(key).payload(&body[..size(key)])),
    );
    let Topics {
        source,
        dlq,
        ledger,
        ..
    } = &topics;
    grant(
        &topics,
        &[
            (READ, dlq),
            (WRITE, source),
            (CREATE, ledger),
            (READ, ledger),
            (WRITE, ledger),
        ],
    );

    limited(&topics)
        .run(&format!("replay DLQ --all {BULK}"))
        .exits(4)
        .says("too large");

    let others: Vec<_> = names.iter().filter(|key| *key != "k20").collect();
    assert_eq!(keys(&topics.replayed()), others);
    assert_eq!(topics.pending(), ["k20"]);
}
