//! Any message at all, for property tests.

use dlq::message::{BrokerKind, Fields, Message, Value, Width};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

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

pub fn message() -> impl Strategy<Value = Message> {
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
