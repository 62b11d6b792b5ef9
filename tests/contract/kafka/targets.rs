//! Where records go: groups, compaction, pointers, timestamps and parking.

use rdkafka::Message;
use rdkafka::consumer::{CommitMode, Consumer as _};
use rdkafka::message::OwnedHeaders;
use rdkafka::{Offset, TopicPartitionList};

use super::{Topics, headers, keys, noise, own_headers};
use crate::operator::{BULK, Operator};
use crate::support::rigs::kafka::{KafkaRig, Record, seen, with_headers};
use crate::support::{Consumer, Letter, Rig, unique};

const HOUR_MS: i64 = 3_600_000;

fn hour_ago() -> i64 {
    jiff::Timestamp::now().as_millisecond() - HOUR_MS
}

#[test]
fn the_plan_names_every_group_and_judges_by_the_one_that_failed() {
    let rig = KafkaRig::new();
    let mut plain = Letter::new("a", "TIMEOUT", 0);
    // The usual body names a consumer, which is not the group.
    plain.body = b"text".into();
    rig.dead_letter(&[plain]);
    let other = unique("statistics");
    let mut start = TopicPartitionList::new();
    (start.add_partition_offset(rig.source(), 0, Offset::Offset(0))).unwrap();
    rig.kafka
        .consumer(&other)
        .commit(&start, CommitMode::Sync)
        .unwrap();
    let operator = Operator::on(&rig);

    operator
        .run("dry-run DLQ --all")
        .exits(6)
        .says("no consumer");
    let _consumer = Consumer::healthy(&rig);
    operator
        .run("dry-run DLQ --all")
        .ok()
        .says(&rig.group)
        .says(&other);
}

#[test]
fn a_compacted_target_is_refused_even_without_the_guard() {
    let topics = Topics::with(1, &[("cleanup.policy", "compact")], &[]);
    topics.park(&["k"]);

    topics.replay_all().exits(6).says("compacted");

    assert_eq!(topics.kafka.ends(&topics.source), [0]);
    assert_eq!(topics.pending(), ["k"]);
}

#[test]
fn a_pointer_is_replaced_by_its_original_or_left() {
    let topics = Topics::new(1);
    let trace = with_headers(OwnedHeaders::new(), &[("trace", b"t-1")]);
    topics.kafka.send(["first", "second"].map(|key| {
        let record = Record::to(&topics.source).key(key.as_bytes());
        record.payload(&b"body"[..]).headers(trace.clone())
    }));
    topics.kafka.send(["1", "99"].map(|offset| {
        let pointer: [(&str, &[u8]); 4] = [
            ("__dlq.errors.topic", topics.source.as_bytes()),
            ("__dlq.errors.partition", b"0"),
            ("__dlq.errors.offset", offset.as_bytes()),
            ("__dlq.errors.group", b"billing"),
        ];
        Record::to(&topics.dlq).headers(with_headers(OwnedHeaders::new(), &pointer))
    }));

    topics.replay_all().exits(4).says("no longer has");

    let records = topics.replayed();
    assert_eq!(keys(&records), ["first", "second", "second"]);
    assert_eq!(records[2].payload(), Some(&b"body"[..]));
    assert_eq!(own_headers(&records[2]), [("trace", Some(&b"t-1"[..]))]);
    assert_eq!(topics.depth(), 1);
}

#[test]
fn a_replay_is_stamped_anew_and_carries_its_old_time() {
    let topics = Topics::with(1, &[("message.timestamp.before.max.ms", "600000")], &[]);
    let then = hour_ago();
    topics.kafka.send([topics.dead("k").timestamp(then)]);

    topics.replay_all().ok();

    let copy = &topics.replayed()[0];
    assert!(copy.timestamp().to_millis() >= Some(then + HOUR_MS));
    let then = then.to_string();
    assert_eq!(seen(copy).header("dlq-original-time"), Some(&*then));
}

#[test]
fn records_around_the_size_limit_arrive_or_stay() {
    let topics = Topics::with(1, &[("max.message.bytes", "3000")], &[]);
    let (names, body): (Vec<_>, _) = ((0..400).map(|n| format!("{n:03}")).collect(), noise(3000));
    let sizes = names.iter().zip(2600..);
    (topics.kafka).send(sizes.map(|(key, size)| topics.dead(key).payload(&body[..size])));

    let plan = topics.operator().run("dry-run DLQ --all --no-guard");
    plan.says("accepts 3000 bytes");
    topics.replay_all().exits(4).never_says("refused it");
    let fitted = topics.replayed().len();

    // With a codec, the broker is the judge.
    let operator = topics.operator();
    let file = operator
        .sandbox
        .write("client.properties", "compression.type=snappy");
    let line = format!("replay DLQ --key 399 {BULK} --kafka-properties {file}");
    operator.run(&line).exits(4).says("too large");
    assert!(fitted > 0);
    assert_eq!(keys(&topics.replayed()), names[..fitted]);
    assert_eq!(topics.pending(), names[fitted..]);
}

#[test]
fn quarantine_keeps_partition_timestamp_and_failure_data() {
    let topics = Topics::new(3);
    topics
        .kafka
        .send([topics.dead("k").partition(2).timestamp(hour_ago())]);

    let quarantine = &format!("{}.quarantine", topics.dlq);
    topics
        .operator()
        .run("quarantine DLQ --all --why review --yes")
        .ok()
        .says(quarantine);

    let (parked, original) = (
        topics.kafka.read(quarantine),
        &topics.kafka.read(&topics.dlq)[0],
    );
    topics.kafka.delete(&[quarantine]);
    assert_eq!(keys(&parked), ["k"]);
    assert_eq!(
        (parked[0].partition(), parked[0].timestamp()),
        (2, original.timestamp())
    );
    assert_eq!(own_headers(&parked[0]), headers(original));
    assert!(topics.pending().is_empty());
}
