//! A queue's `triage` section in the config.

use dlq::triage::Rules;
use serde_json::json;

use super::{Case, body_text, header_names};

const RULES: &str = r#"
source = "billing"
unwrap = ".payload"
strip = ["x-retry-*"]
classes = { "CARD_*" = "permanent" }
[fields]
id = ".meta.ids[1]"
reason = "header:x-why"
failed_at = "$.meta.failed"
key = "property:correlation_id"
"#;

fn case() -> Case {
    let body = r#"{"meta":{"ids":["a","b"],"failed":1794291178640},"payload":{"total": 1.10}}"#;
    let headers = json!([
        ["x-why", "CARD_DECLINED"],
        ["x-retry-count", 3],
        ["tenant", "t"]
    ]);
    let properties = json!({"message_id": "m", "correlation_id": "customer-7"});
    Case::of(
        json!({"broker": "rabbitmq", "properties": properties, "headers": headers, "body": body}),
    )
    .rules(RULES)
}

#[test]
fn a_house_format_is_read_and_undone() {
    case().reads(
        &json!({"id": "b", "source": "billing", "reason": "CARD_DECLINED", "class": "permanent",
        "failed_at": "2026-11-10T06:12:58Z", "key": "customer-7"}),
    );
    let undone = case().undone();
    assert_eq!(
        (body_text(&undone), &*header_names(&undone)),
        (r#"{"total": 1.10}"#, "tenant")
    );
}

#[test]
fn a_body_with_nothing_to_unwrap_is_left_unless_a_replay_unwrapped_it() {
    let bare = case().body("{}");
    assert!(bare.undo().err().unwrap().contains("unwrap"));
    assert_eq!(body_text(&bare.header("dlq-replay-id", "r").undone()), "{}");
    assert_eq!(
        body_text(&case().body(r#"{"payload":"a\nb"}"#).undone()),
        "a\nb"
    );
}

#[test]
fn a_recorded_source_outranks_the_configured_one() {
    Case::named("native-rejected")
        .rules("source = 'other'")
        .reads(&json!({"source": "orders"}));
}

#[test]
fn a_class_can_be_set_by_group() {
    let case = Case::named("native-rejected");
    let rules = format!("classes.{} = 'transient'", case.envelope().group);
    case.rules(&rules).reads(&json!({"class": "transient"}));
}

#[test]
fn mistakes_are_errors() {
    for (toml, expected) in [
        ("sorce = 'a'", "unknown field"),
        ("fields.reson = '.a'", "reason"),
        ("fields.reason = 'x-why'", "header:NAME"),
        ("unwrap = 'payload'", ".payload"),
        ("classes.A = 'poison'", "permanent"),
    ] {
        let error = toml::from_str::<Rules>(toml).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
