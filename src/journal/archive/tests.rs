use std::fs;

use futures::future::try_join_all;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::error::Kind;
use crate::journal::State;
use crate::journal::audit::Witness;
use crate::message::{BrokerKind, Fields, Payload, Value, Width};

fn state(home: &TempDir, key: &str) -> State {
    let keys = Keys::new(Some(home.path().join(key)), Vec::new(), Vec::new());
    State::open(&home.path().join("state"), Witness::default(), keys.into()).unwrap()
}

fn batch(number: usize, size: usize) -> Vec<Message> {
    let body = Some(format!("private {number}").into());
    vec![
        Message {
            body,
            ..Message::default()
        };
        size
    ]
}

fn read(operation: &Operation) -> Result<Vec<Vec<Message>>> {
    operation.archived()?.collect()
}

/// An operation with two batches, its segment's bytes, and where the second frame starts.
async fn two_batches(state: &State) -> (Operation, Vec<u8>, usize) {
    let operation = state.begin_operation().unwrap();
    let writer = operation.archive().unwrap();
    writer.store(batch(1, 1)).await.unwrap();
    let second = writer.path.metadata().unwrap().len() as usize;
    writer.store(batch(2, 1)).await.unwrap();
    let bytes = fs::read(&writer.path).unwrap();
    (operation, bytes, second)
}

#[tokio::test]
async fn concurrent_batches_keep_their_order_and_hide_their_content() {
    let home = TempDir::new().unwrap();
    let operation = state(&home, "key").begin_operation().unwrap();
    let batches: Vec<_> = (0..8)
        .map(|number| batch(number, 1 + (7 - number) * 500))
        .collect();
    let writer = operation.archive().unwrap();
    try_join_all(batches.iter().map(|batch| writer.store(batch.clone())))
        .await
        .unwrap();

    assert_eq!(read(&operation).unwrap(), batches);
    assert_eq!(
        memchr::memmem::find(&fs::read(&writer.path).unwrap(), b"private"),
        None
    );
    let stranger = state(&home, "other key").operation(operation.id()).unwrap();
    assert_eq!(read(&stranger).unwrap_err().kind, Kind::Denied);
}

#[tokio::test]
async fn a_torn_batch_is_passed_over_and_the_next_session_is_read() {
    let home = TempDir::new().unwrap();
    let (operation, whole, second) = two_batches(&state(&home, "key")).await;
    operation
        .archive()
        .unwrap()
        .store(batch(3, 1))
        .await
        .unwrap();
    let zeroed_from = |start: usize| [&whole[..start], &vec![0; whole.len() - start]].concat();
    let cuts =
        [second + 1, second + FRAME_HEADER, whole.len() - 1].map(|end| whole[..end].to_vec());
    for torn in cuts
        .into_iter()
        .chain([second, second + 9, whole.len() - 9].map(zeroed_from))
    {
        fs::write(&operation.segments().unwrap()[0], torn).unwrap();
        assert_eq!(read(&operation).unwrap(), [batch(1, 1), batch(3, 1)]);
    }
}

#[tokio::test]
async fn later_damage_is_an_error_even_in_the_last_batch() {
    let home = TempDir::new().unwrap();
    let (operation, open, second) = two_batches(&state(&home, "key")).await;
    let path = &operation.segments().unwrap()[0];
    let closed = fs::read(path).unwrap();
    for place in [0, SIGNATURE.len(), second - 1, second + 2, open.len() - 1] {
        let mut damaged = closed.clone();
        damaged[place] ^= 0x40;
        fs::write(path, damaged).unwrap();
        assert!(
            read(&operation).unwrap_err().message.contains("damaged"),
            "at {place}"
        );
    }
}

#[test]
fn first_commands_at_once_agree_on_one_key() {
    let home = TempDir::new().unwrap();
    let sealed: Vec<_> = std::thread::scope(|scope| {
        let seal = || state(&home, "new/key").seal(b"secret").unwrap();
        [(); 4]
            .map(|()| scope.spawn(seal))
            .map(|thread| thread.join().unwrap())
            .into()
    });
    for sealed in sealed {
        assert_eq!(state(&home, "new/key").unseal(&sealed).unwrap(), b"secret");
    }
}

fn every_type() -> Vec<Message> {
    let widths = [
        Width::I8,
        Width::U8,
        Width::I16,
        Width::U16,
        Width::I32,
        Width::U32,
        Width::I64,
    ];
    let values = [
        Value::Null,
        Value::Bool(true),
        Value::Int(i64::MIN, Width::I64),
        Value::F32(f32::NAN.to_bits()),
        Value::F64((-0.5f64).to_bits()),
        Value::Decimal {
            scale: 2,
            value: 1999,
        },
        Value::Timestamp(u64::MAX),
        Value::text("é"),
        Value::Bytes(vec![0, 0xff].into()),
        Value::Typed {
            data_type: "Number.cents".into(),
            value: "10.50".into(),
        },
        Value::Array(widths.map(|width| Value::Int(7, width)).into()),
        Value::Table(Fields::from_iter([("inner", Value::Array(Vec::new()))])),
    ];
    let full = Message {
        broker: BrokerKind::RabbitMq,
        key: Some("key".into()),
        properties: Fields::from_iter([("message_id", Value::text("m-1"))]),
        headers: values
            .into_iter()
            .map(|value| ("repeated", value))
            .collect(),
        body: Some(vec![0x80; 300].into()),
    };
    let bare = |broker, body| Message {
        broker,
        body,
        ..Message::default()
    };
    vec![
        full,
        bare(BrokerKind::Kafka, None),
        bare(BrokerKind::Sqs, Some("".into())),
        bare(BrokerKind::File, None),
    ]
}

#[test]
fn every_type_in_a_version_1_archive_is_read() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1");
    let keys = Keys::reading(vec![fixtures.join("test-only-key.txt")]);
    let state = State::open(
        &fixtures.join("every-type"),
        Witness::default(),
        keys.into(),
    )
    .unwrap();
    assert_eq!(
        read(&state.operation("sample").unwrap()).unwrap(),
        [every_type()]
    );
}

fn bytes() -> impl Strategy<Value = bytes::Bytes> {
    vec(any::<u8>(), 0..140).prop_map(Into::into)
}

fn fields() -> impl Strategy<Value = Fields> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(Value::int),
        any::<u32>().prop_map(Value::F32),
        any::<u64>().prop_map(Value::F64),
        any::<(u8, u32)>().prop_map(|(scale, value)| Value::Decimal { scale, value }),
        bytes().prop_map(Value::Text),
        bytes().prop_map(Value::Bytes),
    ];
    let value = leaf.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::Array),
            vec((bytes(), inner), 0..3).prop_map(|pairs| Value::Table(Fields(pairs))),
        ]
    });
    vec((bytes(), value), 0..4).prop_map(Fields)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_message_survives_and_no_part_of_one_is_taken_for_a_whole(
        key in proptest::option::of(bytes()),
        body in proptest::option::of(bytes()),
        properties in fields(),
        headers in fields(),
        cut in any::<prop::sample::Index>(),
    ) {
        let (key, body) = (key.map(Payload::from), body.map(Payload::from));
        let message = Message { broker: BrokerKind::Kafka, key, properties, headers, body };
        let mut encoded = Vec::new();
        codec::write(&message, &mut encoded);
        let part = encoded[..=cut.index(encoded.len() - 1)].to_vec();
        prop_assert_eq!(codec::read_all(encoded.into()), Some(vec![message]));
        prop_assert_eq!(codec::read_all(part.into()), None);
    }
}
