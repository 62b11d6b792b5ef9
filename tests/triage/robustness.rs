//! No reader panics or loses a message, whatever it is given.

use dlq::message::{Value, line};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use serde_json::json;

use super::{Case, gzip, seeded};

const SPLINTERS: &[&str] = &[
    "",
    "\"",
    "'",
    "`",
    "\\",
    "é",
    "😀",
    "\n",
    "\n\n",
    "\0",
    ":",
    ": ",
    " (",
    "=",
    "[",
    "{",
    "}",
    "/",
    "://",
    "-1",
    "99999999999999999999",
    "---> ",
    "\nCaused by: ",
    "\n\tat ",
    "null",
    ".",
    "@",
    " ",
];

type Damage = (Index, usize, &'static str);

fn damage() -> impl Strategy<Value = Vec<Damage>> {
    vec((any::<Index>(), 0..6_usize, select(SPLINTERS)), 1..5)
}

fn damaged(bytes: &[u8], damage: &[Damage]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for (at, length, splinter) in damage {
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + length), splinter.bytes());
    }
    bytes
}

fn exercise(case: &Case) {
    assert_eq!(case.envelope().group.len(), 8);
    case.triage().history(&case.message);
    if let Ok(undone) = case.undo() {
        assert_eq!(undone.message.body.is_some(), case.message.body.is_some());
    }
}

#[test]
fn damaged_cases_never_panic() {
    let cases = Case::all();
    let check = |(case, part, damage): (Index, Index, Vec<Damage>)| {
        let mut case = case.get(&cases).clone();
        if let Ok(message) = line::read(&damaged(case.json.to_string().as_bytes(), &damage)) {
            exercise(&Case {
                message,
                ..case.clone()
            });
        }
        let headers = &mut case.message.headers.0;
        let part = part.index(headers.len() + 1);
        match headers.get_mut(part) {
            Some((_, value)) => {
                *value = Value::Text(damaged(value.as_bytes().unwrap_or_default(), &damage).into())
            }
            None => case.message.body = Some(damaged(case.message.body_bytes(), &damage).into()),
        }
        exercise(&case);
        Ok(())
    };
    TestRunner::new(seeded(6000))
        .run(&(any::<Index>(), any::<Index>(), damage()), check)
        .unwrap();
}

#[test]
fn no_error_text_panics() {
    let case = Case::named("streams-processing");
    let words = &[
        "key",
        "field",
        "value",
        "A.B",
        "503",
        "x",
        "Traceback (most recent call last):",
    ][..];
    let check = |parts: Vec<&str>| {
        exercise(
            &case
                .clone()
                .header("__streams.errors.stacktrace", &parts.concat()),
        );
        exercise(&case.clone().header(
            "__streams.errors.stacktrace",
            &format!("E: {}", parts.concat()),
        ));
        Ok(())
    };
    let parts = vec(prop_oneof![select(SPLINTERS), select(words)], 0..16);
    TestRunner::new(seeded(4000)).run(&parts, check).unwrap();
}

#[test]
fn huge_deep_and_compressed_bodies_are_still_replayed() {
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    let envelope = format!(r#"{{"eventId":"e","failureClass":"DEEP","payload":{deep}}}"#);
    let case = Case::named("native-rejected").body(envelope);
    case.reads(&json!({"id": "e", "reason": "DEEP"}));
    let bomb = case.clone().body(gzip(&vec![b' '; 80 << 20]));
    bomb.reads(&json!({"reason": "rejected"}));
    for case in [case, bomb] {
        assert_eq!(case.undone().body, case.message.body);
    }
}

#[test]
fn a_huge_error_is_cut_between_words() {
    let error = "word someone@example.com ".repeat(100_000);
    let error = Case::named("watermill-poison")
        .header("reason_poisoned", &error)
        .envelope()
        .error
        .unwrap();
    assert!(error.len() <= 4096 && (error.ends_with("word") || error.ends_with(".com")));
}
