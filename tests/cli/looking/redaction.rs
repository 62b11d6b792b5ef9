use serde_json::{Value, json};

use super::{FORMATS, queue_of, rejected, rows, with_error, with_header};
use crate::support::{Consumer, Sandbox};

const SECRETS: [&str; 12] = [
    "jo.roe@shop.example",
    "4111111111111111",
    "Jolanda Roe",
    "Elm Street",
    "hunter2pass",
    "tenant-zanzibar",
    "DE89370400440532013000",
    "eyJhbGciOiJIUzI1NiJ9",
    "key.owner@shop.example",
    "Rumpelstiltskin",
    "7391",
    "Wolfeschlegel",
];

fn planted(id: &str) -> Value {
    let body = json!({
        "customer": {"name": "Jolanda Roe", "address": "12 Elm Street, Springfield", "pin": 7391},
        "card": 4_111_111_111_111_111_u64,
        "limits": {"jo.roe@shop.example": null, "DE89370400440532013000": null},
        "note": "for Rumpelstiltskin, write to jo.roe@shop.example today",
    });
    let error = "Jolanda Roe (jo.roe@shop.example, code 7391) of tenant-zanzibar: card \
        4111111111111111 refused by https://app:hunter2pass@psp.example near 'Elm Street'; \
        for Rumpelstiltskin, write to jo.roe@shop.example today; Key (surname)=(Wolfeschlegel) exists";
    let mut line = with_error(rejected(id, 0, body), "PaymentException", error);
    line = with_header(
        line,
        "authorization",
        "Bearer eyJhbGciOiJIUzI1NiJ9.e30.c2ln",
    );
    line = with_header(line, "tenant", "tenant-zanzibar");
    line = with_header(line, "seen-by-jo.roe@shop.example", true);
    line["key"] = "key.owner@shop.example".into();
    line
}

#[track_caller]
fn assert_clean(sandbox: &Sandbox, line: &str) {
    let output = sandbox.dlq(line).ok();
    // Wrapping could part the words of a secret.
    let text = format!("{}{}", output.stdout, output.stderr);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).collect();
    for secret in SECRETS {
        let is_there = if secret.len() > 4 {
            text.contains(secret)
        } else {
            words.contains(&secret)
        };
        assert!(!is_there, "{secret} in {output}");
    }
}

#[track_caller]
fn assert_state_is_clean(sandbox: &Sandbox) {
    for secret in SECRETS.iter().filter(|secret| secret.len() > 4) {
        let files = sandbox.state_files_with(secret);
        assert!(files.is_empty(), "{secret} in {files:?}");
    }
}

#[test]
fn no_look_prints_or_stores_a_planted_secret() {
    let (_rig, sandbox) = queue_of(&[planted("a"), planted("b"), planted("jo.roe@shop.example")]);
    for look in [
        "inspect orders.dlq",
        "inspect orders.dlq --id jo.roe@shop.example --key key.owner@shop.example",
        "group orders.dlq --grep hunter2pass --where '.customer.name == \"Jolanda Roe\"'",
        "group orders.dlq --by id,key,error,shape,.customer,.limits,header:tenant",
    ] {
        for format in FORMATS {
            assert_clean(&sandbox, &format!("{look} --format {format}"));
        }
    }
    assert_state_is_clean(&sandbox);
    assert_eq!(
        rows(&sandbox, "")[0]["error"],
        "<value> (<email>, code <value>) of <value>: card <card> refused by \
         https://<credentials>@psp.example near '<value>'; <value>; Key (surname)=<value> exists"
    );
}

#[test]
fn no_change_prints_or_stores_a_planted_secret() {
    let (rig, sandbox) = queue_of(&[planted("a"), planted("b"), planted("jo.roe@shop.example")]);
    let _consumer = Consumer::healthy(&rig);
    let edit = "--edit '.customer.name = \"Wolfeschlegel\" | del(.limits[])' --grep hunter2pass";
    for change in [
        format!("dry-run orders.dlq {edit}"),
        format!("replay orders.dlq {edit} --limit 1 --no-guard --yes"),
        "discard orders.dlq --key key.owner@shop.example --why obsolete --yes".into(),
        "audit".into(),
    ] {
        assert_clean(&sandbox, &change);
    }
    assert_state_is_clean(&sandbox);
}

#[test]
fn a_short_code_in_an_error_is_the_diagnosis_and_stays() {
    let error = "unknown currency 'XYZ' for field \"settlement_currency\"";
    let line = rejected("a", 0, json!({"settlement_currency": "XYZ"}));
    let (_rig, sandbox) = queue_of(&[with_error(line, "Oops", error)]);
    assert_eq!(rows(&sandbox, "")[0]["error"], error);
}

#[test]
fn reveal_shows_everything_and_is_on_the_record() {
    let (_rig, sandbox) = queue_of(&[planted("a")]);
    sandbox.dlq("inspect orders.dlq").ok();
    let output = sandbox
        .dlq("inspect orders.dlq --reveal --format jsonl")
        .ok();
    SECRETS
        .iter()
        .fold(output, |output, secret| output.says(secret));
    let actions: Vec<_> = sandbox
        .audit()
        .iter()
        .map(|event| event["action"].clone())
        .collect();
    assert_eq!(actions, ["inspect", "inspect.reveal"]);
    assert_state_is_clean(&sandbox);
}

#[test]
fn a_body_is_its_shape_but_for_the_configured_fields() {
    let body = json!({"status": "held", "total": 12.5, "gift": true, "note": "", "coupon": null,
        "items": [{"sku": "A-1", "name": "Tea"}], "tags": []});
    let line = with_header(rejected("a", 0, body), "tenant", "acme");
    let (_rig, sandbox) = queue_of(&[line]);
    let sandbox = sandbox.config(
        "[queues.\"orders.dlq\"]\nshow_fields = [\"status\", \".items[].sku\", \"header:tenant\"]",
    );
    let row = &rows(&sandbox, "")[0];
    let expected = json!({"status": "held", "total": "<number>", "gift": true, "note": "",
        "coupon": null, "items": [{"sku": "A-1", "name": "<string, 3>"}], "tags": []});
    assert_eq!(row["body"], expected);
    assert_eq!(row["headers"][1], json!(["tenant", "acme"]));
}
