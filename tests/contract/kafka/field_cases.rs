//! Ways in which moving Kafka records has gone wrong with other tools.

use rdkafka::Message;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::Producer;
use serde_json::{Value, json};

use super::{Topics, headers, keys, noise, own_headers, shown};
use crate::operator::BULK;
use crate::support::PATIENCE;
use crate::support::rigs::kafka::{Record, with_headers};

#[test]
fn each_record_returns_to_its_recorded_partition_or_else_to_javas() {
    let topics = Topics::new(12);
    let names: Vec<_> = (1001..1021).map(|n| format!("order-{n}")).collect();
    let sent = names
        .iter()
        .map(|key| Record::to(&topics.source).key(key.as_bytes()));
    topics.kafka.send(sent);
    let originals = topics.replayed();
    let hashed = |key: &str| {
        let original = originals.iter().find(|r| r.key() == Some(key.as_bytes()));
        original.unwrap().partition()
    };
    assert_eq!(hashed("order-1001"), 6, "as Java's own producer has it");
    let recorded = |n: usize| (n % 2 == 1).then(|| (hashed(&names[n]) + 5) % 12);
    topics
        .kafka
        .send(names.iter().enumerate().map(|(n, key)| match recorded(n) {
            Some(partition) => {
                let header = ("kafka_dlt-original-partition", &partition.to_be_bytes()[..]);
                topics.dead(key).headers(topics.failure(&[header]))
            }
            None => topics.dead(key),
        }));

    let plan = topics.operator().run("dry-run DLQ --all --no-guard").ok();
    let plan = plan
        .says("for 10, by Java's murmur2")
        .says("for 10, the one that they came from");
    let (_, warnings) = plan.stdout.split_once("Warnings").unwrap();
    assert!(!warnings.contains("murmur2"), "{plan}");
    topics.replay_all().ok();

    let mut copies = topics.replayed();
    copies.retain(|record| record.payload().is_some());
    assert_eq!(copies.len(), 20);
    for (copy, key) in copies.iter().zip(keys(&copies)) {
        let n = names.iter().position(|name| name == key).unwrap();
        assert_eq!(
            copy.partition(),
            recorded(n).unwrap_or(hashed(key)),
            "{key}"
        );
    }
}

#[test]
fn null_stays_null_and_empty_stays_empty() {
    let topics = Topics::new(1);
    type Part = Option<&'static [u8]>;
    let parts: [(Part, Part); 5] = [
        (Some(b"null"), None),
        (Some(b"empty"), Some(b"")),
        (Some(b"plain"), Some(b"text")),
        (Some(b""), Some(b"empty key")),
        (None, Some(b"null key")),
    ];
    topics.kafka.send(parts.map(|(key, payload)| Record {
        key,
        payload,
        ..topics.dead("")
    }));

    let lines = shown(&topics.operator());
    let bodies: Vec<_> = lines[..3].iter().map(|line| &line["body"]).collect();
    assert_eq!(bodies, [&Value::Null, &json!(""), &json!("text")]);
    topics.replay_all().ok();

    let copies = topics.replayed();
    let arrived: Vec<_> = copies.iter().map(|r| (r.key(), r.payload())).collect();
    assert_eq!(arrived, parts);
}

#[test]
fn binary_keys_and_values_are_shown_safely_and_sent_unchanged() {
    let topics = Topics::new(1);
    let (key, value) = (
        &b"\0k\n\xff\x1b[2J"[..],
        &b"\0\0\n\xfe\x1b]0;x\x07\r\nv"[..],
    );
    topics.kafka.send([topics.dead("").key(key).payload(value)]);

    for flags in ["", "--reveal"] {
        let output = topics.operator().run(&format!("inspect DLQ {flags}")).ok();
        assert!(
            !output
                .stdout
                .contains(|c: char| c.is_control() && c != '\n')
        );
    }
    topics.replay_all().ok();

    let copies = topics.replayed();
    let arrived: Vec<_> = copies.iter().map(|r| (r.key(), r.payload())).collect();
    assert_eq!(arrived, [(Some(key), Some(value))]);
}

#[test]
fn binary_headers_are_read_as_numbers_and_sent_byte_for_byte() {
    let topics = Topics::new(8);
    let own: [(&str, &[u8]); 4] = [
        ("trace", b"\0\xff\n\x80"),
        ("twice", b"one"),
        ("twice", b""),
        ("", b"nameless"),
    ];
    let failure = topics.failure(&[
        ("kafka_dlt-original-partition", &7_i32.to_be_bytes()),
        (
            "kafka_dlt-original-offset",
            &4_294_967_338_i64.to_be_bytes(),
        ),
        (
            "kafka_dlt-original-timestamp",
            &1_767_225_600_123_i64.to_be_bytes(),
        ),
    ]);
    let null = Header::<&[u8]> {
        key: "null",
        value: None,
    };
    let all = with_headers(failure, &own).insert(null);
    topics.kafka.send([topics.dead("k").headers(all)]);

    let line = topics
        .operator()
        .run("inspect DLQ --format jsonl")
        .ok()
        .jsonl();
    let number = |name: &str| {
        let mut pairs = line[0]["headers"].as_array().unwrap().iter();
        let pair = pairs.find(|pair| pair[0] == format!("kafka_dlt-original-{name}"));
        pair.unwrap()[1].to_string().replace('"', "")
    };
    let numbers = ["partition", "offset", "timestamp"].map(number);
    assert_eq!(numbers, ["7", "4294967338", "1767225600123"]);
    topics.replay_all().ok();

    let copy = &topics.replayed()[0];
    let mut expected: Vec<_> = own.map(|(name, value)| (name, Some(value))).into();
    expected.push(("null", None));
    assert_eq!(own_headers(copy), expected);
    assert_eq!(copy.partition(), 7);
}

#[test]
fn a_transaction_marker_at_the_end_is_neither_awaited_nor_counted() {
    let topics = Topics::new(2);
    let five = ["a", "b", "c", "d", "e"];
    topics
        .transaction(&five)
        .commit_transaction(PATIENCE)
        .unwrap();

    let groups = topics.operator().json("group DLQ", 0);
    assert_eq!(
        (&groups["total"], &groups["complete"]),
        (&json!(5), &json!(true))
    );
    let result = topics.replay_all().ok().json();

    assert_eq!(
        (&result["selected"], &result["sent"]),
        (&json!(5), &json!(5))
    );
    let mut copies = topics.replayed();
    copies.sort_by(|a, b| a.key().cmp(&b.key()));
    assert_eq!(keys(&copies), five);
    assert_eq!(topics.kafka.ends(&topics.dlq), [6, 0]);
    assert_eq!(topics.depth(), 0);
}

#[test]
fn stack_traces_do_not_pile_up_over_ten_deaths() {
    let topics = Topics::new(1);
    let trace = "\tat com.example.Billing.charge(Billing.java:42)\n".repeat(420);
    let (mut carried, mut sizes) = (OwnedHeaders::new(), Vec::new());
    for round in b'A'..b'K' {
        let cause = format!("com.example.Round{}Exception", round as char);
        let failure: [(&str, &[u8]); 3] = [
            ("kafka_dlt-original-topic", topics.source.as_bytes()),
            ("kafka_dlt-exception-fqcn", cause.as_bytes()),
            ("kafka_dlt-exception-stacktrace", trace.as_bytes()),
        ];
        topics
            .kafka
            .send([topics.dead("k").headers(with_headers(carried, &failure))]);
        let lines = shown(&topics.operator());
        assert_eq!(lines.len(), 1);
        assert!(cause.ends_with(lines[0]["reason"].as_str().unwrap()));

        topics.replay_all().ok();
        let copy = topics.replayed().pop().unwrap();
        let size = |(name, value): &(&str, Option<&[u8]>)| name.len() + value.unwrap().len();
        sizes.push(headers(&copy).iter().map(size).sum::<usize>());
        carried = copy.headers().unwrap().clone();
    }
    // The count of replays gains a digit.
    assert!(
        sizes.iter().all(|&size| size <= sizes[0] + 1 && size < 300),
        "{sizes:?}"
    );
}

#[test]
fn a_record_too_large_for_the_target_is_left_and_costs_no_other() {
    let topics = Topics::with(1, &[("max.message.bytes", "100000")], &[]);
    let (small, large) = (noise(10_000), noise(300_000));
    let names: Vec<_> = (0..51).map(|n| format!("k{n}")).collect();
    let body = |key: &str| if key == "k25" { &large[..] } else { &small[..] };
    (topics.kafka).send(names.iter().map(|key| topics.dead(key).payload(body(key))));

    for _ in 0..2 {
        let output = topics.operator().run(&format!("replay DLQ --all {BULK}"));
        output.exits(4).says("too large").says("0:25");
        let others: Vec<_> = names.iter().filter(|key| *key != "k25").collect();
        assert_eq!(keys(&topics.replayed()), others);
        assert_eq!(topics.pending(), ["k25"]);
    }
}
