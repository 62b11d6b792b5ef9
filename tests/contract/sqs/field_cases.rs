//! Ways in which other tools have lost or changed SQS messages.

use aws_sdk_sqs::types::{
    MessageSystemAttributeName as System, MessageSystemAttributeNameForSends,
    MessageSystemAttributeValue, QueueAttributeName,
};
use serde_json::json;

use super::*;
use crate::operator::{assert_has, text};
use crate::support::block_on;

fn with_attributes(body: &str, count: usize) -> Entry {
    (0..count).fold(entry(body), |entry, n| {
        entry.message_attributes(format!("app-{n}"), attribute("String", "kept"))
    })
}

#[test]
fn a_message_with_ten_attributes_never_loses_one_or_its_only_id() {
    let rig = SqsRig::standard();
    let own_id = String::from_utf8(Letter::new("own", "TIMEOUT", 0).body).unwrap();
    let originals = [("nine", 9), (&own_id, 10), ("ten", 10)]
        .map(|(body, count)| dead_letter(&rig, with_attributes(body, count)));
    let operator = Operator::on(&rig);
    let result = replay(&operator, "")
        .exits(4)
        .says("--allow-unmarked")
        .json();
    assert_has(&result, json!({"sent": 2, "left": 1}));

    let copies = rig.drain(rig.source());
    for original in &originals[..2] {
        let copy = copies.iter().find(|one| one.body == original.body).unwrap();
        assert_eq!(copy.app_headers(), original.app_headers());
        let [old, new] = [original, copy].map(|one| one.message_id.as_deref().unwrap());
        let record = operator.run(&format!("audit --id {old} --format json"));
        record.ok().says(new);
    }
    assert_untouched(&rig, 1);

    replay(&operator, "--allow-unmarked").ok();
    let copy = &rig.drain(rig.source())[0];
    assert_eq!(copy.app_headers(), originals[2].app_headers());
    assert_eq!((copy.headers.len(), remaining(&rig)), (10, (0, 0)));
}

#[test]
fn deduplication_swallows_no_replay_and_the_first_id_is_kept() {
    for explicit in [Some("producer-1".to_owned()), None] {
        let rig = SqsRig::fifo();
        let mut source = rig.source().to_owned();
        if explicit.is_none() {
            source = format!("content-{source}");
            let policy = rig.sqs.attribute(rig.source(), "RedrivePolicy");
            let by_content = QueueAttributeName::ContentBasedDeduplication;
            let attributes = [(by_content.as_str(), "true"), ("RedrivePolicy", &policy)];
            rig.sqs.create(&source, &attributes);
        }
        let first = entry("same").message_group_id("cust-1");
        let first = first.set_message_deduplication_id(explicit);
        rig.sqs.send(&source, &[first.build().unwrap()]);
        let original = fail_in(&rig, &source);
        for round in ["1", "2"] {
            replay(&Operator::on(&rig), "").ok();
            let copy = fail_in(&rig, &source);
            let expected = json!({"original-id": original.message_id, "replay-count": round});
            assert_has(&mark(&copy), expected);
            assert_eq!((copy.body, copy.headers.len()), (b"same".into(), 1));
        }
        let delete = rig.sqs.client.delete_queue();
        block_on(delete.queue_url(rig.sqs.url(&source)).send()).unwrap();
    }
}

#[test]
fn an_empty_receive_is_not_an_empty_queue() {
    let rig = SqsRig::standard();
    let ids = fill(&rig, 200);
    let turns = Turns::default();
    let (operator, _proxy) = behind(&rig, move |call| {
        if call.is("ReceiveMessage") && turns.next() % 7 < 4 {
            return Reply::ok(json!({}));
        }
        call.forward()
    });
    assert_eq!(operator.inspect("--all"), ids);
    replay(&operator, "").ok();
    assert_moved_once(&rig, &ids);
}

#[test]
fn attributes_the_trace_and_the_tenant_arrive_unchanged() {
    let rig = SqsRig::standard();
    let bytes = |data_type| {
        let value = MessageAttributeValue::builder().data_type(data_type);
        value.binary_value(vec![0, 0xff, 0xfe].into()).build()
    };
    let trace = "Root=1-5759e988-bd862e3fe1be46a994272793";
    let header = MessageSystemAttributeValue::builder().data_type("String");
    let original = entry("é\t😀\r\n")
        .message_group_id("tenant-1")
        .message_attributes("app-text", attribute("String", "ü"))
        .message_attributes("app-number", attribute("Number", "1.5"))
        .message_attributes("app-cents", attribute("Number.cents", "1999"))
        .message_attributes("app-bytes", bytes("Binary").unwrap())
        .message_attributes("app-image", bytes("Binary.png").unwrap())
        .message_system_attributes(
            MessageSystemAttributeNameForSends::AwsTraceHeader,
            header.string_value(trace).build().unwrap(),
        );
    let original = dead_letter(&rig, original);
    replay(&Operator::on(&rig), "").ok();

    let received = &rig.sqs.drain(rig.source())[0];
    assert_eq!(
        received.attributes().unwrap()[&System::AwsTraceHeader],
        trace
    );
    let copy = seen(received);
    assert_eq!(copy.app_headers(), original.app_headers());
    assert_eq!(text(&mark(&copy)["original-id"]), original.id());
    assert_eq!((copy.body, copy.key), (original.body, original.key));
}

#[test]
fn fifo_groups_keep_their_id_and_order() {
    let rig = SqsRig::fifo();
    fill_groups(&rig, &["cust-1", "cust-2"], 3);
    let (operator, proxy) = behind(&rig, Call::forward);
    replay(&operator, "").ok();
    let copies = rig.drain(rig.source());
    assert_eq!(order_of(&copies, "cust-1"), [0, 1, 2]);
    assert_eq!(order_of(&copies, "cust-2"), [0, 1, 2]);
    for send in proxy.calls(|call| call.does("SendMessage")) {
        let groups = Vec::from_iter(send.entries().iter().map(|one| &one["MessageGroupId"]));
        assert!(groups.len() == 1 || groups.len() == 2 && groups[0] != groups[1]);
    }
}

#[test]
fn denied_is_not_empty() {
    let rig = SqsRig::standard();
    fill(&rig, 40);
    let (operator, _proxy) = behind(&rig, refusing("ReceiveMessage", 403, "AccessDenied"));
    for output in [operator.run("inspect DLQ"), replay(&operator, "")] {
        assert_eq!(output.exits(1).says("sqs:ReceiveMessage").stdout, "");
    }
    assert_untouched(&rig, 40);
}

#[test]
fn a_deep_fifo_group_is_seen_in_part_and_replayed_in_full() {
    let rig = SqsRig::fifo();
    fill_groups(&rig, &["cust"], 30);
    let operator = Operator::on(&rig);
    let look = operator.run("inspect DLQ --all --format jsonl").exits(4);
    assert_eq!(look.says("about 30").says("FIFO").jsonl().len(), 10);
    assert_untouched(&rig, 30);

    replay(&operator, "").ok();
    let order = order_of(&rig.drain(rig.source()), "cust");
    assert_eq!((order, remaining(&rig)), (Vec::from_iter(0..30), (0, 0)));
}
