//! `group` and `inspect`, and the selection, redaction and output formats behind them.

mod formats;
mod groups;
mod limits;
mod redaction;
mod selection;

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::rigs::file::FileRig;

const FORMATS: [&str; 5] = ["table", "json", "jsonl", "markdown", "csv"];
/// 2026-03-04T05:00:00Z
const START: u64 = 1_772_600_400;

/// A sandbox whose queue `orders.dlq` holds these lines.
fn queue_of(lines: &[Value]) -> (FileRig, Sandbox) {
    let rig = FileRig::new();
    rig.append("orders.dlq", lines);
    let sandbox = Sandbox::on(&rig);
    (rig, sandbox)
}

/// A message that RabbitMQ dead-lettered `minute` minutes after [`START`].
fn rejected(id: &str, minute: u64, body: impl Into<Value>) -> Value {
    let body = match body.into() {
        bytes if bytes.get("$base64").is_some() => bytes,
        text @ Value::String(_) => text,
        json => json.to_string().into(),
    };
    let death = json!({
        "queue": "orders",
        "reason": "rejected",
        "count": 1,
        "time": {"$timestamp": START + minute * 60},
        "exchange": "",
        "routing-keys": ["orders"],
    });
    json!({
        "broker": "rabbitmq",
        "properties": {"message_id": id},
        "headers": [["x-death", [death]]],
        "body": body,
    })
}

fn with_header(mut line: Value, name: &str, value: impl Into<Value>) -> Value {
    let pair = json!([name, value.into()]);
    line["headers"].as_array_mut().unwrap().push(pair);
    line
}

/// The same message after Spring AMQP recorded an exception on it.
fn with_error(line: Value, exception: &str, error: &str) -> Value {
    let trace = format!("com.shop.{exception}: {error}\n\tat com.shop.Orders.take(Orders.java:7)");
    let line = with_header(line, "x-exception-message", error);
    with_header(line, "x-exception-stacktrace", trace)
}

fn bytes(bytes: &[u8]) -> Value {
    json!({"$base64": BASE64_STANDARD.encode(bytes)})
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

fn rows(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let line = format!("inspect orders.dlq --format jsonl {flags}");
    sandbox.dlq(&line).ok().jsonl()
}

fn groups(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let line = format!("group orders.dlq --format json {flags}");
    let mut report = sandbox.dlq(&line).ok().json();
    serde_json::from_value(report["groups"].take()).unwrap()
}

fn column(rows: &[Value], member: &str) -> Value {
    rows.iter().map(|row| row[member].clone()).collect()
}
