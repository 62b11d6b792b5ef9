//! Payload values that an error quotes. No pattern can tell a name or an address, but the message
//! itself can: what stands in both is a payload value.

use std::sync::LazyLock;

use base64::Engine;
use bstr::ByteSlice;
use regex::Regex;

use super::scrub::{compile, scrub};
use super::words::Words;
use crate::triage::body::{self, Body, Content, Json};

/// A value this short, of one word, is a code such as `EUR` or `V-3381`, and is the diagnosis.
const LONGEST_CODE: usize = 8;
/// A parser quotes only the start of a value, or the part around its complaint.
const FRAGMENT: usize = 16;
const MAX_QUOTED: usize = 32;
const LONGEST_SCRUBBED: usize = 4 << 10;
/// Bytes compared for one error, past which the error is withheld instead.
const MAX_WORK: usize = 256 << 20;

/// Fields whose values are private however short.
static PRIVATE_NAMES: Words = Words::in_any_case(&[
    "name", "mail", "phone", "mobile", "addr", "street", "city", "zip", "postcode", "postal",
    "birth", "dob", "ssn", "tax", "pass", "pwd", "pin", "otp", "secret", "token", "card", "cvv",
    "cvc", "iban", "account", "login", "auth", "salary", "amount", "balance", "diagnos",
]);
/// Fields in which a wrapper keeps the error itself.
static FAILURE_NAMES: Words =
    Words::in_any_case(&["error", "exception", "trace", "failure", "stamp\\"]);

/// Records printed whole: a PostgreSQL row or key, a MySQL entry, members of JSON or a Python dict.
static RECORDS: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?x) (Failing\ row\ contains\ | Key\ \([^=\n]*\)= | duplicate\ key\ value\ is\ ) \(.*\)
        | (Duplicate\ entry\ ) '.*?'
        | ([{,]\ ?\\?["'][^"'\n]{1,60}["']\ ?:\ ?) (?:"(?:[^"\\]|\\.)*"? | \\"[^"]*"? | '[^']*'? | -?[0-9][0-9.]*)"#,
    )
});

pub fn is_failure_field(path: &str) -> bool {
    FAILURE_NAMES.are_in(path)
}

pub fn mask_records(text: &str) -> String {
    if text.contains(['{', '(', '\'']) {
        RECORDS
            .replace_all(text, "${1}${2}${3}<value>")
            .into_owned()
    } else {
        text.to_owned()
    }
}

/// Marks the parts of one scrubbed text that are payload values.
pub struct Quotes<'a> {
    text: &'a str,
    is_private: Vec<bool>,
    /// What stands between quotation marks, which may be any part of a value.
    quoted: Vec<&'a str>,
    has_masks: bool,
    work: usize,
}

impl<'a> Quotes<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            is_private: vec![false; text.len()],
            quoted: quoted(text),
            has_masks: text.contains('<'),
            work: 0,
        }
    }

    /// `is_shown` says which paths and values the output shows anyway.
    pub fn find_body(&mut self, body: &Body<'_>, is_shown: &impl Fn(&str, &str) -> bool) {
        match &body.content {
            Content::Json(json) => self.find_json(json, is_shown, 2),
            Content::Absent | Content::Empty => {}
            Content::Unread(_) => self.find_in_raw(&body.bytes),
            Content::Text | Content::BrokenJson(_) | Content::Binary => {
                // PHP's serializer keeps the error in the body, where it is no payload value.
                if !body.bytes.starts_with(b"O:") {
                    self.find_in_raw(&body.bytes);
                }
            }
        }
    }

    fn find_json(&mut self, json: &Json, is_shown: &impl Fn(&str, &str) -> bool, wrappers: u8) {
        body::walk(json, usize::MAX, &mut |path, value| {
            if matches!(value, Json::TStr(_) | Json::Num(_)) {
                let value = body::spelling(value);
                if let Some(inner) = (wrappers > 0).then(|| embedded(&value)).flatten() {
                    self.find_json(&inner, is_shown, wrappers - 1);
                } else if self.may_hold(&value)
                    && !is_failure_field(path)
                    && !is_shown(path, &value)
                {
                    self.find(path, &value);
                }
            }
            self.work < MAX_WORK
        });
    }

    /// A body without fields is taken apart at the punctuation of forms, CSV, XML and JSON.
    fn find_in_raw(&mut self, bytes: &[u8]) {
        let is_separator = |c: char| c.is_control() || "\"<>=&,;|{}[]\u{fffd}".contains(c);
        let text = bytes.to_str_lossy();
        let mut name = "";
        for value in text
            .split(is_separator)
            .map(|part| part.trim_matches([' ', ':']))
        {
            if !value.is_empty() && self.work < MAX_WORK {
                if self.may_hold(value) {
                    self.find(name, value);
                }
                name = value;
            }
        }
    }

    fn may_hold(&mut self, value: &str) -> bool {
        if value.len() < 3 {
            return false;
        }
        self.work += self.text.len();
        let start = &value[..value.floor_char_boundary(FRAGMENT)];
        self.text.contains(start)
            || self.may_hold_scrubbed(value)
            || self.quoted.iter().any(|part| value.contains(part))
    }

    fn may_hold_scrubbed(&self, value: &str) -> bool {
        self.has_masks && value.len() <= LONGEST_SCRUBBED && value.contains(' ')
    }

    pub fn find(&mut self, name: &str, value: &str) {
        self.find_whole(name, value);
        for part in self.quoted.clone() {
            if value.contains(part) {
                self.find_whole(name, part);
            }
        }
    }

    fn find_whole(&mut self, name: &str, value: &str) {
        let mut letters = value.chars();
        let is_proper_noun =
            letters.next().is_some_and(char::is_uppercase) && letters.all(char::is_lowercase);
        let is_code = value.len() <= LONGEST_CODE
            && value.bytes().all(|byte| byte.is_ascii_graphic())
            && !is_proper_noun
            && !PRIVATE_NAMES.are_in(name);
        if is_code || value.len() < 3 {
            return;
        }
        self.mark(value);
        // The text is scrubbed already, so a value with a secret inside stands there scrubbed.
        if self.may_hold_scrubbed(value) {
            let scrubbed = scrub(value);
            let is_only_a_mask =
                scrubbed.starts_with('<') && scrubbed.find('>') == Some(scrubbed.len() - 1);
            if scrubbed != value && !is_only_a_mask {
                self.mark(&scrubbed);
            }
        }
    }

    fn mark(&mut self, value: &str) {
        let start = &value[..value.floor_char_boundary(FRAGMENT)];
        let text = self.text.as_bytes();
        let is_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        for (at, _) in self.text.match_indices(start) {
            let same = text[at..]
                .iter()
                .zip(value.as_bytes())
                .take_while(|(a, b)| a == b);
            let end = self.text.floor_char_boundary(at + same.count());
            self.work += end - at;
            let is_inside_word = at > 0 && is_word(at - 1) || is_word(end);
            if value.len() > LONGEST_CODE || !is_inside_word {
                self.is_private[at..end].fill(true);
            }
        }
    }

    pub fn masked(self) -> String {
        if self.work >= MAX_WORK {
            return "<withheld: the body is too large to check this text against>".into();
        }
        let mut out = String::with_capacity(self.text.len());
        for (at, c) in self.text.char_indices() {
            if !self.is_private[at] {
                out.push(c);
            } else if at == 0 || !self.is_private[at - 1] {
                out.push_str("<value>");
            }
        }
        out
    }
}

fn quoted(text: &str) -> Vec<&str> {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| compile(r#"(?-u:\B)'[^'\n]{3,}'|"[^"\n]{3,}"|`[^`\n]{3,}`"#));
    if !text.contains(['\'', '"', '`']) {
        return Vec::new();
    }
    let found = QUOTED.find_iter(text).take(MAX_QUOTED);
    found
        .map(|part| &text[part.start() + 1..part.end() - 1])
        .collect()
}

/// The original body that a wrapper carries as a string: JSON, or JSON in base64.
fn embedded(value: &str) -> Option<Json> {
    let content = if value.starts_with(['{', '[']) {
        body::content(value.as_bytes())
    } else if value.starts_with("ey") || value.starts_with("ew") {
        let compact: String = value.split_whitespace().collect();
        body::content(&base64::prelude::BASE64_STANDARD.decode(compact).ok()?)
    } else {
        return None;
    };
    match content {
        Content::Json(json) => Some(json),
        _ => None,
    }
}
