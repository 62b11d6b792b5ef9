//! Any message survives a line, in clear or sealed.

use dlq::journal::keys::Keys;
use dlq::journal::seal::{Opener, Sealer};
use dlq::message::line::{self, Content};
use dlq::message::{Envelope, Message, Value};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::arbitrary::message;
use super::seeded;

fn through_a_line(message: &Message) -> dlq::error::Result<Message> {
    let mut out = Vec::new();
    line::write(message, &mut out);
    assert_eq!(memchr::memchr(b'\n', &out), Some(out.len() - 1));
    line::read(&out)
}

#[test]
fn any_message_survives_a_line_and_an_export() {
    let folder = tempfile::tempdir().unwrap();
    let keys = Keys::new(Some(folder.path().join("key.txt")), Vec::new(), Vec::new());
    let sealer = Sealer::new(&keys).unwrap();
    sealer.save_key(folder.path()).unwrap();
    let opener = Opener::new(folder.path(), keys.identity_files());
    let check = |message: Message| {
        prop_assert_eq!(&through_a_line(&message).unwrap(), &message);
        let (sealed, mut out) = (
            sealer.seal(&message, Envelope::default()).unwrap(),
            Vec::new(),
        );
        line::write_record(Content::Sealed(&sealed), None, &[], &mut out);
        let letter = opener.letter(line::read_record(&out).unwrap()).unwrap();
        prop_assert_eq!(letter.message, message);
        Ok(())
    };
    TestRunner::new(seeded(300)).run(&message(), check).unwrap();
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
        line::read(endless.as_bytes())
            .unwrap_err()
            .message
            .contains("nested")
    );
}

#[test]
fn an_sqs_number_keeps_its_digits() {
    let text = r#"{"headers":[["price",1.10],["big",123456789012345678901234567890]],"broker":"sqs","body":"x"}"#;
    let headers = line::read(text.as_bytes()).unwrap().headers;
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
        let error = line::read(text.as_bytes()).unwrap_err().message;
        assert!(
            error.contains(cause) && !error.contains("secret"),
            "{text}: {error}"
        );
    }
}
