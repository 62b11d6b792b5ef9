//! Any message survives a line, in clear or sealed.

use dlq::journal::keys::Keys;
use dlq::journal::seal::{Opener, Sealer};
use dlq::message::line::{self, Content};
use dlq::message::{BrokerKind, Envelope, Fields, Message, Value, Width};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use super::seeded;

fn bytes() -> impl Strategy<Value = Vec<u8>> {
    let tags = select(&["$base64", "$table", "$i8", "$other", ""][..]).prop_map(Vec::from);
    prop_oneof![
        vec(any::<u8>(), 0..12),
        any::<String>().prop_map(Vec::from),
        tags
    ]
}

fn value() -> impl Strategy<Value = Value> {
    use Width::*;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::Bool),
        (any::<i64>(), select(&[I8, U8, I16, U16, I32, U32, I64][..]))
            .prop_map(|(n, w)| Value::Int(n, w)),
        prop_oneof![any::<u32>(), Just(u32::MAX), Just(0x7f80_0000)].prop_map(Value::F32),
        prop_oneof![any::<u64>(), Just(u64::MAX), Just(1 << 63)].prop_map(Value::F64),
        any::<(u8, u32)>().prop_map(|(scale, value)| Value::Decimal { scale, value }),
        any::<u64>().prop_map(Value::Timestamp),
        bytes().prop_map(|bytes| Value::Text(bytes.into())),
        bytes().prop_map(|bytes| Value::Bytes(bytes.into())),
        (any::<String>(), bytes()).prop_map(|(name, value)| Value::Typed {
            data_type: name.into(),
            value: value.into(),
        }),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::Array),
            vec((bytes(), inner), 0..4).prop_map(|pairs| Value::Table(pairs.into_iter().collect())),
        ]
    })
}

fn message() -> impl Strategy<Value = Message> {
    use BrokerKind::*;
    let fields = || vec((bytes(), value()), 0..5).prop_map(Fields::from_iter);
    let payload = || proptest::option::of(bytes().prop_map(Into::into));
    (
        select(&[RabbitMq, Sqs, Kafka, File][..]),
        payload(),
        fields(),
        fields(),
        payload(),
    )
        .prop_map(|(broker, key, properties, headers, body)| Message {
            broker,
            key,
            properties,
            headers,
            body,
        })
}

fn through_a_line(message: &Message) -> dlq::error::Result<Message> {
    let mut out = Vec::new();
    line::write(message, &mut out);
    assert_eq!(memchr::memchr(b'\n', &out), Some(out.len() - 1));
    line::read(&out.into())
}

#[test]
fn any_message_survives_a_line_and_an_export() {
    let folder = tempfile::tempdir().unwrap();
    let keys = Keys::new(Some(folder.path().join("key.txt")), Vec::new(), Vec::new());
    let sealer = Sealer::new(&keys).unwrap();
    sealer.save_key(folder.path()).unwrap();
    let opener = Opener::new(folder.path(), keys.identity_files());
    let check = |(message, number): (Message, u64)| {
        prop_assert_eq!(&through_a_line(&message).unwrap(), &message);
        let (sealed, mut out) = (
            sealer.seal(number, &message, Envelope::default()).unwrap(),
            Vec::new(),
        );
        line::write_record(Content::Sealed(&sealed), None, &[], &mut out);
        let letter = opener
            .letter(line::read_record(&out.into()).unwrap())
            .unwrap();
        prop_assert_eq!(letter.message, message);
        Ok(())
    };
    TestRunner::new(seeded(300))
        .run(&(message(), any::<u64>()), check)
        .unwrap();
}

#[test]
fn deep_headers_survive_and_endless_ones_are_refused() {
    let mut message = Message::default();
    let wrap = |inner, _| Value::Table([("$x", inner)].into_iter().collect());
    message
        .headers
        .push("deep", (0..200).fold(Value::Null, wrap));
    assert_eq!(through_a_line(&message).unwrap(), message);

    let endless = format!(
        r#"{{"body":"","headers":[["a",{}1{}]]}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert!(
        line::read(&endless.into())
            .unwrap_err()
            .message
            .contains("nested")
    );
}

#[test]
fn an_sqs_number_keeps_its_digits() {
    let text = r#"{"headers":[["price",1.10],["big",123456789012345678901234567890]],"broker":"sqs","body":"x"}"#;
    let headers = line::read(&text.into()).unwrap().headers;
    assert_eq!(headers.text("price"), Some("1.10"));
    assert_eq!(headers.text("big"), Some("123456789012345678901234567890"));
}

#[test]
fn a_broken_line_names_the_cause_and_no_value() {
    for (text, cause) in [
        (r#"{"body":"secret"#, "cut short"),
        (r#""secret""#, "one JSON object"),
        (r#"{"secret":1}"#, "no `body`"),
        (r#"{"body":{"a":"secret"}}"#, "given as text"),
        (r#"{"body":{"$base64":"secret!"}}"#, "base64"),
        (r#"{"body":"","headers":"secret"}"#, "pairs"),
        (r#"{"body":"","headers":[["secret"]]}"#, "pair"),
        (r#"{"body":"","broker":"secret"}"#, "rabbitmq"),
        (r#"{"version":2,"body":"secret"}"#, "upgrade"),
        (r#"{"body":""} secret"#, "not valid JSON"),
        (r#"[{"body":"secret"}]"#, "JSON array"),
        ("{", "several lines"),
        ("```json", "Markdown fence"),
        ("# secret", "comment"),
        ("{\"body\":\"secret\"}\r{\"body\":\"\"}", "carriage return"),
        (r#"{"body":"","headers":[["secret",-Infinity]]}"#, "NaN"),
    ] {
        let error = line::read(&text.into()).unwrap_err().message;
        assert!(
            error.contains(cause) && !error.contains("secret"),
            "{text}: {error}"
        );
    }
}
