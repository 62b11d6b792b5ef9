//! Why a line is not a message, in words that quote none of it.

use serde_json::error::Category;

use crate::error::Error;

pub fn explain(line: &str, error: &serde_json::Error) -> Error {
    // The column is that of the last byte read, which for `-Infinity` is past the sign.
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or("");
    let is_syntax = error.classify() == Category::Syntax;
    let (cause, hint) = if line.starts_with('[') {
        (
            "it is a JSON array, not one message on each line",
            "convert the file with `jq -c '.[]'`",
        )
    } else if line == "{" {
        (
            "the JSON is spread over several lines",
            "put each message on one line, with `jq -c .`",
        )
    } else if line.starts_with("```") {
        ("it is a Markdown fence", "remove the ``` lines")
    } else if line.starts_with('#') || line.starts_with("//") {
        (
            "it is a comment, which JSON Lines does not have",
            "remove it",
        )
    } else if is_syntax && line.contains("}\r") {
        (
            "its lines end in a carriage return alone",
            r"convert the file with `tr '\r' '\n'`",
        )
    } else if is_syntax && (rest.starts_with("NaN") || rest.starts_with("Infinity")) {
        (
            "NaN and Infinity are not JSON",
            r#"write null, or {"$f64": "NaN"}"#,
        )
    } else {
        return Error::failed(parsers_cause(error));
    };
    Error::failed(cause).hint(hint)
}

fn parsers_cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let text = text
        .rsplit_once(" at line ")
        .map_or(&*text, |(start, _)| start);
    let column = error.column().max(1);
    match (error.classify(), text.rsplit_once(", expected ")) {
        (Category::Eof, _) => "the JSON is cut short (a message must be on one line)".to_owned(),
        // What comes before "expected" quotes the value.
        (Category::Data, Some((_, wanted))) => format!("expected {wanted} at column {column}"),
        (Category::Data, None) => text.to_owned(),
        _ => format!("it is not valid JSON: {text} at column {column}"),
    }
}
