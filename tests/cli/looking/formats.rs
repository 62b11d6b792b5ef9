use std::process::Stdio;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{FORMATS, bytes, column, queue_of, rejected, rows, with_error, with_header};

const LOOKS: [&str; 4] = [
    "group orders.dlq",
    "inspect orders.dlq",
    "inspect orders.dlq --reveal",
    "group orders.dlq --by id,error,header:note,.note --reveal",
];

#[test]
fn a_json_line_has_every_documented_member() {
    let line = with_header(rejected("a", 0, json!({"n": 1})), "tenant", "acme");
    let (_rig, sandbox) = queue_of(&[line]);
    let row = &rows(&sandbox, "")[0];
    let members = "version id source reason class error attempts first_failed_at failed_at \
        consumer consumer_version event_type schema_version correlation_id key group size";
    for member in members.split(' ') {
        assert!(row.get(member).is_some(), "{member} in {row}");
    }
    assert_eq!(row["headers"][1], json!(["tenant", "<text, 4 bytes>"]));
    assert_eq!(row["body"], json!({"n": "<number>"}));
    let document = sandbox.dlq("inspect orders.dlq --format json").ok().json();
    assert_eq!(document["messages"][0]["body"], row["body"]);

    let csv = sandbox.dlq("inspect orders.dlq --format csv").ok().stdout;
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let record: std::collections::HashMap<String, String> =
        reader.deserialize().next().unwrap().unwrap();
    assert_eq!(
        [&record["id"], &record["error"], &record["size"]],
        ["a", "", "7"]
    );
}

#[test]
fn revealed_numbers_keep_their_text() {
    let body = r#"{"a":1.10,"b":12345678901234567890123}"#;
    let (_rig, sandbox) = queue_of(&[rejected("a", 0, body)]);
    sandbox
        .dlq("inspect orders.dlq --reveal --format jsonl")
        .ok()
        .says(body);
}

#[test]
fn terminal_controls_stay_text_in_every_format() {
    let text = "a\u{1b}[2J\u{1b}]0;title\u{7}\r\u{9b}31m\u{202e}\u{2066}\u{7f}z";
    let line = rejected(text, 0, json!({text: 1, "note": text}));
    let line = with_header(with_header(line, text, 1), "note", text);
    let (_rig, sandbox) = queue_of(&[with_error(line, "Oops", text), rejected("b", 0, text)]);
    for (look, format) in LOOKS
        .iter()
        .flat_map(|look| FORMATS.map(|format| (look, format)))
    {
        let output = sandbox.dlq(&format!("{look} --format {format}")).ok();
        let is_active = |c: char| c != '\n' && c.is_control() || "\u{202e}\u{2066}".contains(c);
        assert!(!output.stdout.contains(is_active), "{output}");
    }
    assert_eq!(rows(&sandbox, "")[0]["id"], text);
}

#[test]
fn markup_and_formulas_stay_text() {
    let text = "=HYPERLINK(A1) | [pay](x) <img> *now* @channel ```";
    let (_rig, sandbox) = queue_of(&[with_error(rejected("-1+1", 0, "```\n# loud"), "Oops", text)]);
    let markdown = sandbox.dlq("group orders.dlq --format markdown").ok();
    markdown.says(r"\| \[pay\]\(x) \<img\> \*now\* @&#8288;channel \`\`\`");
    let markdown = sandbox
        .dlq("inspect orders.dlq --reveal --format markdown")
        .ok();
    markdown.says("````text\n```\n# loud\n````");
    for look in LOOKS {
        let csv = sandbox.dlq(&format!("{look} --format csv")).ok().stdout;
        for record in csv::Reader::from_reader(csv.as_bytes()).records() {
            let is_formula = |cell: &str| cell.starts_with(['=', '+', '-', '@']);
            assert!(!record.unwrap().iter().any(is_formula), "{csv}");
        }
    }
}

#[test]
fn tables_fit_eighty_columns_and_keep_ids_whole() {
    let id = "82cbe8fb-39b3-4503-ae0e-e39bdb4c8e89";
    let error = "支払いサービスが応答しませんでした ".repeat(9);
    let exception = "DownstreamPaymentGatewayIsUnavailableRightNowException";
    let (_rig, sandbox) = queue_of(&[with_error(rejected(id, 0, "{}"), exception, &error)]);
    for look in [
        "group orders.dlq",
        "inspect orders.dlq",
        "group orders.dlq --by id,error",
    ] {
        let output = sandbox.dlq(look).ok().says("支払い");
        for line in output
            .stdout
            .lines()
            .filter(|line| !line.starts_with("  dlq "))
        {
            assert!(line.width() <= 80, "{output}");
        }
        assert!(
            look == "group orders.dlq" || output.stdout.lines().any(|line| line.starts_with(id)),
            "{output}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_a_look_quietly() {
    let (_rig, sandbox) = queue_of(&[rejected("a", 0, "{}")]);
    for (command, format) in [
        ("inspect", "jsonl"),
        ("inspect", "table"),
        ("group", "json"),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(&[command, "orders.dlq", "--format", format]);
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..])
        );
    }
}

fn record(offset: u64, key: Value, body: Value) -> Value {
    json!({
        "broker": "kafka",
        "key": key,
        "properties": {"partition": 0, "offset": offset, "timestamp": 1_772_600_400_000_u64},
        "headers": [
            ["kafka_dlt-original-topic", "orders"],
            ["kafka_dlt-original-partition", bytes(&7_i32.to_be_bytes())],
            ["kafka_dlt-original-offset", bytes(&5_000_000_001_i64.to_be_bytes())],
            ["kafka_dlt-original-timestamp", bytes(&1_772_600_000_000_i64.to_be_bytes())],
            ["signature", bytes(b"\xff\0\n")],
        ],
        "body": body,
    })
}

#[test]
fn tombstones_and_binary_records_are_shown_for_what_they_are() {
    let (_rig, sandbox) = queue_of(&[
        record(0, json!("k"), Value::Null),
        record(1, json!("k"), json!("")),
        record(2, bytes(b"\0\n\xff"), bytes(b"\xfe\0\n\x1b")),
    ]);
    let shown = rows(&sandbox, "");
    assert_eq!(
        column(&shown, "body"),
        json!([null, "", "<binary, 4 bytes>"])
    );
    assert_eq!(shown[2]["key"], "<binary, 3 bytes>");
    let values: Value = shown[0]["headers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pair| pair[1].clone())
        .collect();
    assert_eq!(
        values,
        json!([
            "orders",
            7,
            5_000_000_001_u64,
            1_772_600_000_000_u64,
            "<binary, 3 bytes>"
        ])
    );

    let revealed = rows(&sandbox, "--reveal --id 0:2");
    assert_eq!(column(&revealed, "body"), json!(["fe000a1b"]));
    assert_eq!(revealed[0]["key"], "hex:000aff");
    assert_eq!(
        column(&rows(&sandbox, "--key hex:000aff"), "position"),
        json!(["0:2"])
    );
}
