//! Looking at topics as producers really write them.

use rdkafka::Message;
use rdkafka::producer::{FutureProducer, Producer};

use super::{Topics, keys, shown};
use crate::operator::BULK;
use crate::support::PATIENCE;
use crate::support::rigs::kafka::Kafka;

#[test]
fn every_codec_is_read_and_written() {
    let topics = Topics::new(1);
    let (codecs, body) = (["gzip", "snappy", "lz4", "zstd"], "again ".repeat(500));
    for codec in codecs {
        let mut config = topics.kafka.config();
        let producer: FutureProducer = config.set("compression.type", codec).create().unwrap();
        let packing = Kafka {
            producer,
            ..topics.kafka.clone()
        };
        packing.send([topics.dead(codec).payload(body.as_bytes())]);
    }
    assert_eq!(topics.pending(), codecs);

    let operator = topics.operator();
    for codec in codecs {
        let file =
            (operator.sandbox).write("client.properties", format!("compression.type={codec}"));
        operator
            .run(&format!(
                "replay DLQ --key {codec} {BULK} --kafka-properties {file}"
            ))
            .ok();
    }
    let copies = topics.replayed();
    assert_eq!(keys(&copies), codecs);
    assert!(
        copies
            .iter()
            .all(|copy| copy.payload() == Some(body.as_bytes()))
    );
}

#[test]
fn aborted_records_are_not_dead_letters_and_gaps_do_not_hide_kept_ones() {
    let topics = Topics::new(1);
    topics
        .transaction(&["aborted"])
        .abort_transaction(PATIENCE)
        .unwrap();
    topics
        .transaction(&["a", "b"])
        .commit_transaction(PATIENCE)
        .unwrap();
    topics
        .transaction(&["c"])
        .commit_transaction(PATIENCE)
        .unwrap();
    topics
        .transaction(&["aborted"])
        .abort_transaction(PATIENCE)
        .unwrap();
    assert_eq!(topics.pending(), ["a", "b", "c"]);

    topics
        .operator()
        .run(&format!("replay DLQ --key a --key c {BULK}"))
        .ok();

    assert_eq!(keys(&topics.replayed()), ["a", "c"]);
    assert_eq!(topics.pending(), ["b"]);
    assert_eq!(topics.depth(), 1);
}

#[test]
fn records_behind_an_open_transaction_make_the_scan_partial() {
    let topics = Topics::new(1);
    topics.park(&["before"]);
    let open = topics.transaction(&["open"]);
    topics.park(&["behind"]);

    let output = topics.operator().run("group DLQ --format json").exits(4);
    let groups = output.says("open transaction").json();
    assert_eq!(
        (groups["total"].as_u64(), groups["complete"].as_bool()),
        (Some(1), Some(false))
    );

    open.commit_transaction(PATIENCE).unwrap();
    assert_eq!(topics.pending(), ["before", "open", "behind"]);
}

#[test]
fn many_partitions_are_read_whole_and_always_in_the_same_order() {
    let topics = Topics::new(20);
    let names: Vec<_> = (0..6000).map(|n| format!("k{n}")).collect();
    // One deep partition among shallow and empty ones.
    let partition = |n: usize| {
        if n.is_multiple_of(3) {
            (n % 17) as i32
        } else {
            4
        }
    };
    let records = names.iter().enumerate();
    (topics.kafka).send(records.map(|(n, key)| topics.dead(key).partition(partition(n))));

    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_key(|&n| partition(n));
    let expected: Vec<_> = order.iter().map(|&n| names[n].as_str()).collect();
    assert_eq!(topics.pending(), expected);
}

#[test]
fn a_header_name_is_not_cut_at_a_zero_byte() {
    let topics = Topics::new(1);
    let headers = topics.failure(&[("head\0tail", b"value")]);
    topics.kafka.send([topics.dead("k").headers(headers)]);

    let name = shown(&topics.operator())[0]["headers"][2][0].to_string();
    assert!(name.contains("head") && name.contains("tail"), "{name}");
}

#[test]
fn a_mistyped_topic_is_named_and_not_created() {
    let topics = Topics::new(1);
    topics.park(&["k"]);
    let (operator, typo) = (topics.operator(), format!("{}x", topics.source));

    operator
        .run(&format!("inspect {typo}"))
        .exits(1)
        .says("does not exist");
    operator
        .run(&format!("replay {typo} --all {BULK}"))
        .exits(1)
        .says("does not exist");
    operator
        .run(&format!("replay DLQ --all --to {typo} {BULK}"))
        .exits(6)
        .says(&typo);
    operator
        .run("inspect 'two words'")
        .exits(1)
        .says("not a topic name");

    assert_eq!(topics.kafka.partitions(&typo), 0);
    assert_eq!(topics.pending(), ["k"]);
}
