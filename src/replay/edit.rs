//! Repairing a body on its way back. The archived original is never touched.

mod changes;
mod splice;

use changes::{Change, Names};
use splice::splice;

use crate::error::Result;
use crate::journal::run::Revision;
use crate::jq::Program;
use crate::message::LetterHash;
use crate::triage::body::{self, Content, Json};
use crate::triage::redact::{Redactor, scrub};

/// Shared between threads.
pub struct Edit(How);

enum How {
    Jq { program: Program, source: String },
    Replacement(Vec<u8>),
}

impl Edit {
    /// `--edit JQ`.
    pub fn jq(expression: &str) -> Result<Self> {
        Ok(Self(How::Jq {
            program: Program::compile("--edit", expression)?,
            source: expression.to_owned(),
        }))
    }

    /// The body that the operator saved in `$EDITOR`.
    pub fn replacement(body: Vec<u8>) -> Self {
        Self(How::Replacement(body))
    }

    pub fn runs_jq(&self) -> bool {
        matches!(self.0, How::Jq { .. })
    }

    /// The new body, `None` if nothing changed, or why it cannot be edited (with no value in it).
    pub fn apply(&self, body: &[u8]) -> Result<Option<(Vec<u8>, Revision)>, String> {
        if body::is_gzip(body) {
            return Err("the body is compressed, so it cannot be edited".into());
        }
        let edited = match &self.0 {
            How::Jq { program, .. } => rewrite(body, &|json| run(program, json))?,
            How::Replacement(saved) => replace(body, saved)?,
        };
        if edited == body {
            return Ok(None);
        }
        let changes = changes::between(body, &edited, self.names());
        let paths = changes.into_iter().map(|change| change.path);
        let revision = Revision {
            fields: paths.map(|path| scrub(&path).into_owned()).collect(),
            before: LetterHash::of_bytes(body),
            after: LetterHash::of_bytes(&edited),
        };
        Ok(Some((edited, revision)))
    }

    /// One line for each changed field, redacted unless revealed.
    pub fn diff(&self, before: &[u8], after: &[u8], redactor: &Redactor) -> Vec<String> {
        let line = |change: Change| {
            let path = redactor.name(&change.path);
            let show =
                |value: Option<Json>| value.map(|value| redactor.value(&change.field, &value));
            match (show(change.before), show(change.after)) {
                (Some(old), Some(new)) => format!("~ {path}: {old} -> {new}"),
                (Some(old), None) => format!("- {path}: {old}"),
                (None, Some(new)) => format!("+ {path}: {new}"),
                (None, None) => format!("~ {path}"),
            }
        };
        let names = if redactor.reveals() {
            Names::All
        } else {
            self.names()
        };
        let changes = changes::between(before, after, names);
        changes.into_iter().map(line).collect()
    }

    fn names(&self) -> Names<'_> {
        match &self.0 {
            How::Jq { source, .. } => Names::WrittenIn(source),
            How::Replacement(_) => Names::Typed,
        }
    }
}

fn parse(body: &[u8]) -> Result<Json, String> {
    match body::content(body) {
        Content::Json(json) => Ok(json),
        Content::Unread(limit) => Err(format!("the body is past a limit: {limit}")),
        _ => Err("the body is not JSON".into()),
    }
}

fn replace(body: &[u8], saved: &[u8]) -> Result<Vec<u8>, String> {
    match (parse(body), parse(saved)) {
        (Ok(before), Ok(after)) => splice(body, &before, &after),
        (Ok(_), Err(_)) => Err("the saved text is not valid JSON".into()),
        (Err(_), _) => Ok(saved.to_vec()),
    }
}

/// As for `--where`, the expression sees the message inside an SNS envelope.
fn rewrite(body: &[u8], edit: &impl Fn(Json) -> Result<Json, String>) -> Result<Vec<u8>, String> {
    let before = parse(body)?;
    let after = match (body::sns_message(&before), &before) {
        (Some(inner), Json::Obj(envelope)) => {
            let message = parse(inner)?;
            let inner = splice(inner, &message, &edit(message.clone())?)?;
            let mut envelope = (**envelope).clone();
            envelope.insert(Json::utf8_str("Message"), Json::utf8_str(inner));
            Json::obj(envelope)
        }
        _ => edit(before.clone())?,
    };
    splice(body, &before, &after)
}

fn run(program: &Program, input: Json) -> Result<Json, String> {
    let kind = body::type_name(&input);
    let outcome = program.run(input, |outputs| match (outputs.next(), outputs.next()) {
        (Some(Err(_)), _) | (_, Some(Err(_))) => Err("--edit ended in an error".to_owned()),
        (None, _) => Err("--edit gave no result".into()),
        (_, Some(_)) => Err("--edit gave more than one result".into()),
        // `.a == 1` typed for `.a = 1` would otherwise replace the body with `false`.
        (Some(Ok(json)), None) if is_container(kind) && !is_container(body::type_name(&json)) => {
            Err(format!(
                "--edit gave a {} instead of the whole body",
                body::type_name(&json)
            ))
        }
        (Some(Ok(json)), None) if !splice::fits(&json) => {
            Err("--edit gave a result that is too large, or is not JSON".into())
        }
        (Some(Ok(json)), None) => Ok(json),
    });
    outcome.map_err(|limit| limit.message)?
}

fn is_container(kind: &str) -> bool {
    matches!(kind, "object" | "array")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(expression: &str, body: &str) -> Result<Option<(String, Vec<String>)>, String> {
        let outcome = Edit::jq(expression).unwrap().apply(body.as_bytes())?;
        Ok(outcome.map(|(body, revision)| (String::from_utf8(body).unwrap(), revision.fields)))
    }

    #[test]
    fn untouched_fields_keep_their_order_and_exact_text() {
        let body =
            r#"{"x":1,"a":1.10,"b":-0,"c":[1E3,12345678901234567890123],"d":"\u00e9\/","e":null}"#;
        let (after, fields) = edited(r#"del(.x) | .e = "EUR" | .c += [2.50]"#, body)
            .unwrap()
            .unwrap();
        assert_eq!(
            after,
            r#"{"a":1.10,"b":-0,"c":[1E3,12345678901234567890123,2.50],"d":"\u00e9\/","e":"EUR"}"#
        );
        assert_eq!(fields, [".x", ".c[2]", ".e"]);
        assert_eq!(edited(".a = 1", "{ \"a\": 1 }\n"), Ok(None));
        assert_eq!(
            edited(".a = 1.0", r#"{"a":1}"#).unwrap().unwrap().0,
            r#"{"a":1.0}"#
        );
    }

    #[test]
    fn assigning_and_deleting_mean_what_they_do_in_jq() {
        for (expression, expected) in [
            (
                ".m.by.tool = true",
                r#"{"l":[0,1,2,3],"m":{"by":{"tool":true}}}"#,
            ),
            (
                "if .l then .m.n += 1 else . end",
                r#"{"l":[0,1,2,3],"m":{"n":1}}"#,
            ),
            ("del(.l[0], .l[1], .gone.too, .l[9])", r#"{"l":[2,3]}"#),
            ("del(.l[-1, 0, -4])", r#"{"l":[1,2]}"#),
            ("del(.l[] | select(. | IN(1, 3)))", r#"{"l":[0,2]}"#),
            ("del(.l[1:3])", r#"{"l":[0,3]}"#),
        ] {
            let (after, _) = edited(expression, r#"{"l":[0,1,2,3]}"#)
                .expect(expression)
                .unwrap();
            assert_eq!(after, expected, "{expression}");
        }
    }

    #[test]
    fn an_sns_envelope_stays_on() {
        let wrap = |inner: &str| {
            serde_json::json!({"Type": "Notification", "TopicArn": "t", "Message": inner})
                .to_string()
        };
        let outcome = edited(".a = 2", &wrap(r#"{"a":1}"#));
        assert_eq!(outcome, Ok(Some((wrap(r#"{"a":2}"#), vec![".a".into()]))));
    }

    #[test]
    fn a_doubtful_result_is_refused_without_quoting_the_body() {
        for (expression, body, why) in [
            (".a = 1", "secret", "not JSON"),
            (".a + 1", r#"{"a":"secret"}"#, "ended in an error"),
            (".a == 1", r#"{"a":"secret"}"#, "instead of the whole body"),
            ("empty", "{}", "no result"),
            ("., .", "{}", "more than one"),
            (".a = nan", "{}", "not JSON"),
            ("reduce range(60) as $n (.; [., .])", "{}", "too large"),
            ("def f: [f]; f", "{}", "recursed"),
        ] {
            let refusal = edited(expression, body).unwrap_err();
            assert!(
                refusal.contains(why) && !refusal.contains("secret"),
                "{refusal}"
            );
        }
    }

    #[test]
    fn a_name_made_from_a_value_is_never_shown() {
        let body = r#"{"who":"Zelda","pin":4711,"by":{}}"#;
        for (expression, fields) in [
            (".by[.who] = 1", r#".by."<new name>""#),
            (".by.Zelda = 1", r#".by."<new name>""#),
            (".[.who[:4] | ascii_upcase] = 1", r#"."<new name>""#),
            (".by[.pin | tostring] = 1", r#".by."<new name>""#),
            (".all = [{(.who): {(.who + \"s\"): 1}}]", ".all"),
            (
                ". + {seen: 1, \"a b\": 2} | .by.who = 3",
                r#".by.who .seen ."a b""#,
            ),
        ] {
            let (after, found) = edited(expression, body).unwrap().unwrap();
            assert_eq!(found.join(" "), fields);
            let (edit, redactor) = (Edit::jq(expression).unwrap(), Redactor::new(false, &[]));
            let diff = edit.diff(body.as_bytes(), after.as_bytes(), &redactor);
            let diff = diff.concat().to_lowercase();
            assert!(!diff.contains("zeld") && !diff.contains("4711"), "{diff}");
        }
        let by_hand = Edit::replacement(br#"{"zelda":1,"pin":4711,"by":{},"note":1}"#.to_vec());
        let (_, revision) = by_hand.apply(body.as_bytes()).unwrap().unwrap();
        assert_eq!(revision.fields, [".who", r#"."<new name>""#, ".note"]);
    }

    #[test]
    fn a_diff_hides_values_and_secret_names() {
        let (before, after) = (br#"{"a":null,"jo@shop.example":1}"#, br#"{"a":"EUR"}"#);
        let edit = Edit::replacement(after.to_vec());
        assert_eq!(
            edit.diff(before, after, &Redactor::new(false, &[])),
            [
                r#"~ .a: null -> "<string, 3>""#,
                r#"- ."<email>": "<number>""#
            ]
        );
        assert_eq!(
            edit.diff(before, after, &Redactor::new(true, &[]))[0],
            r#"~ .a: null -> "EUR""#
        );
    }
}
