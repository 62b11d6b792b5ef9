//! Bodies decoded for reading: a copy, never what is sent.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::Read;

use bstr::ByteSlice;
pub use jaq_json::Val as Json;
use serde::de::IgnoredAny;

/// No body is inflated past this size, and no larger one is parsed.
pub const MAX_DECODED: usize = 16 << 20;
pub const MAX_DEPTH: usize = 128;
const MAX_VALUES: usize = 500_000;
const MAX_DIGITS: usize = 1_000;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The bytes, inflated up to a limit if they are gzip.
pub fn inflated(body: &[u8]) -> Cow<'_, [u8]> {
    match inflate(body) {
        Some(mut plain) => {
            plain.truncate(MAX_DECODED);
            Cow::Owned(plain)
        }
        None => Cow::Borrowed(body),
    }
}

/// One byte more than the limit shows that there was more.
fn inflate(body: &[u8]) -> Option<Vec<u8>> {
    if !is_gzip(body) {
        return None;
    }
    let mut plain = Vec::new();
    let mut reader = flate2::read::MultiGzDecoder::new(body).take(MAX_DECODED as u64 + 1);
    reader.read_to_end(&mut plain).ok().map(|_| plain)
}

pub fn is_gzip(body: &[u8]) -> bool {
    body.starts_with(GZIP_MAGIC)
}

/// What a body holds once its wrappings are off.
pub struct Body<'a> {
    /// Outermost first, such as `gzip`, `sns` or `confluent schema 7`.
    pub wrappings: Vec<String>,
    pub content: Content,
    pub bytes: Cow<'a, [u8]>,
}

pub enum Content {
    /// A tombstone.
    Absent,
    Empty,
    Json(Json),
    /// Starts like JSON but is not; the text says where it breaks.
    BrokenJson(String),
    Text,
    Binary,
    /// Past the limit that the text names, and so not decoded.
    Unread(&'static str),
}

impl<'a> Body<'a> {
    pub fn of(message: &'a crate::message::Message) -> Self {
        Self::decode(message.body.as_ref().map(|body| body.expose()))
    }

    pub fn decode(raw: Option<&'a [u8]>) -> Self {
        let mut body = Self {
            wrappings: Vec::new(),
            content: Content::Absent,
            bytes: Cow::Borrowed(raw.unwrap_or_default()),
        };
        if raw.is_none() {
            return body;
        }
        if let Some(plain) = inflate(&body.bytes) {
            body.unwrap("gzip".into(), plain);
        }
        if let Some(schema) = confluent_schema(&body.bytes) {
            body.unwrap(
                format!("confluent schema {schema}"),
                body.bytes[5..].to_vec(),
            );
        }
        body.content = content(&body.bytes);
        if let Some(inner) = body.json().and_then(sns_message).map(<[u8]>::to_vec) {
            body.unwrap("sns".into(), inner);
            body.content = content(&body.bytes);
        }
        body
    }

    fn unwrap(&mut self, wrapping: String, inner: Vec<u8>) {
        self.wrappings.push(wrapping);
        self.bytes = Cow::Owned(inner);
    }

    pub fn json(&self) -> Option<&Json> {
        match &self.content {
            Content::Json(json) => Some(json),
            _ => None,
        }
    }

    /// Such as `json` or `gzip+text`.
    pub fn format(&self) -> String {
        let content = match self.content {
            Content::Absent => "null",
            Content::Empty => "empty",
            Content::Json(_) => "json",
            Content::BrokenJson(_) => "invalid json",
            Content::Text => "text",
            Content::Binary => "binary",
            Content::Unread(_) => "not decoded",
        };
        let layers = self.wrappings.iter().map(String::as_str);
        layers.chain([content]).collect::<Vec<_>>().join("+")
    }

    /// What a jq filter sees as `.`: JSON as it is, text as a string and a tombstone as null.
    pub fn into_input(self) -> Option<Json> {
        match self.content {
            Content::Absent => Some(Json::Null),
            Content::Json(json) => Some(json),
            Content::Unread(_) => None,
            Content::Binary => Some(Json::byte_str(self.bytes.into_owned())),
            _ => Some(Json::utf8_str(self.bytes.into_owned())),
        }
    }
}

/// A zero byte, then a schema ID of four. Real IDs are small, which tells them from other data.
fn confluent_schema(bytes: &[u8]) -> Option<u32> {
    match *bytes {
        [0, 0, a, b, c, _, ..] => Some(u32::from_be_bytes([0, a, b, c])).filter(|id| *id > 0),
        _ => None,
    }
}

/// The published message, if this is an SNS envelope.
pub fn sns_message(json: &Json) -> Option<&[u8]> {
    member(json, "TopicArn")?;
    let is_notification = text(member(json, "Type")?)? == b"Notification";
    text(member(json, "Message")?).filter(|_| is_notification)
}

pub fn member<'a>(json: &'a Json, name: &'static str) -> Option<&'a Json> {
    match json {
        Json::Obj(members) => members.get(&Json::utf8_str(name)),
        _ => None,
    }
}

pub fn text(json: &Json) -> Option<&[u8]> {
    match json {
        Json::TStr(bytes) => Some(bytes),
        _ => None,
    }
}

/// The text of a string, or the JSON of any other value.
pub fn spelling(json: &Json) -> Cow<'_, str> {
    text(json).map_or_else(|| json.to_string().into(), <[u8]>::to_str_lossy)
}

pub fn is_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_none() && simdutf8::basic::from_utf8(bytes).is_ok()
}

pub fn content(bytes: &[u8]) -> Content {
    if bytes.is_empty() {
        return Content::Empty;
    }
    if bytes.len() > MAX_DECODED {
        return Content::Unread("larger than 16 MiB");
    }
    if !is_text(bytes) {
        return Content::Binary;
    }
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    // jaq's parser keeps numbers as written, but has no limits and accepts more than JSON.
    if let Err(flaw) = serde_json::from_slice::<IgnoredAny>(bytes) {
        return match bytes.trim_ascii_start().first() {
            Some(b'{' | b'[') => Content::BrokenJson(flaw.to_string()),
            _ => Content::Text,
        };
    }
    if let Some(limit) = exceeded_limit(bytes) {
        return Content::Unread(limit);
    }
    jaq_json::read::parse_single(bytes)
        .map_or_else(|flaw| Content::BrokenJson(flaw.to_string()), Content::Json)
}

/// Which limit valid JSON is past, if any.
fn exceeded_limit(json: &[u8]) -> Option<&'static str> {
    let (mut at, mut depth, mut values, mut digits) = (0, 0, 0, 0);
    while let Some(&byte) = json.get(at) {
        at += 1;
        digits = if byte.is_ascii_digit() { digits + 1 } else { 0 };
        match byte {
            b'"' => loop {
                at += memchr::memchr2(b'"', b'\\', json.get(at..)?)? + 1;
                if json[at - 1] == b'"' {
                    break;
                }
                at += 1;
            },
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth -= 1,
            b',' => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Some("nested more than 128 deep");
        } else if values > MAX_VALUES {
            return Some("more than 500,000 values");
        } else if digits > MAX_DIGITS {
            return Some("a number of more than 1,000 digits");
        }
    }
    None
}

/// Appends a member to a path in jq's notation.
pub fn push_member(path: &mut String, name: &str) {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_word) {
        path.push('.');
        path.push_str(name);
    } else {
        let _ = write!(path, ".{}", serde_json::Value::from(name));
    }
}

/// Calls `visit` with the path and value of everything in `json`, parents first, until it says no.
/// Every item of an array has the path `[]`, and only the first `items` are visited.
pub fn walk(json: &Json, items: usize, visit: &mut impl FnMut(&str, &Json) -> bool) {
    fn descend(
        json: &Json,
        path: &mut String,
        items: usize,
        visit: &mut impl FnMut(&str, &Json) -> bool,
    ) -> bool {
        let parent = path.len();
        visit(path, json)
            && match json {
                Json::Arr(values) => values.iter().take(items).all(|value| {
                    path.truncate(parent);
                    path.push_str(if parent == 0 { ".[]" } else { "[]" });
                    descend(value, path, items, visit)
                }),
                Json::Obj(members) => members.iter().all(|(name, value)| {
                    path.truncate(parent);
                    push_member(path, &path_name(name));
                    descend(value, path, items, visit)
                }),
                _ => true,
            }
    }
    descend(json, &mut String::new(), items, visit);
}

/// A member's name within a path. An overlong one is left out whole: cut short, a secret in it
/// could no longer be recognised.
pub fn path_name(name: &Json) -> Cow<'_, str> {
    match text(name) {
        Some(name) if name.len() <= 100 => name.to_str_lossy(),
        _ => "<long name>".into(),
    }
}

pub fn type_name(json: &Json) -> &'static str {
    match json {
        Json::Null => "null",
        Json::Bool(_) => "boolean",
        Json::Num(_) => "number",
        Json::TStr(_) | Json::BStr(_) => "string",
        Json::Arr(_) => "array",
        Json::Obj(_) => "object",
    }
}

/// JSON text, on one line or indented.
pub fn to_text(json: &Json, indent: Option<&str>) -> Vec<u8> {
    let style = jaq_json::write::Pp {
        indent: indent.map(String::from),
        sep_space: indent.is_some(),
        ..Default::default()
    };
    let mut out = Vec::new();
    // Writing to memory cannot fail.
    let _ = jaq_json::write::write(&mut out, &style, 0, json);
    out
}
