//! A body as it is shown: its shape, or with `--reveal` its content.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::scrub;
use crate::triage::body::{self, Body, Content, Json};

const MAX_ITEMS: usize = 3;
const MAX_MEMBERS: usize = 200;
const MAX_VALUES: usize = 2_000;

/// Serializes as the JSON that it shows, as a string of text or hex, or as null.
#[derive(Clone)]
pub enum ShownBody {
    Absent,
    Json(Json),
    Text(String),
    Hex(Vec<u8>),
}

impl ShownBody {
    pub(super) fn revealed(body: &Body<'_>) -> Self {
        let bytes = &body.bytes[..body.bytes.len().min(body::MAX_DECODED)];
        match &body.content {
            Content::Absent => Self::Absent,
            Content::Json(json) => Self::Json(json.clone()),
            _ if body::is_text(&body.bytes) => Self::Text(String::from_utf8_lossy(bytes).into()),
            _ => Self::Hex(bytes.to_vec()),
        }
    }

    pub(super) fn shape(body: &Body<'_>, is_shown: &impl Fn(&str, &str) -> bool) -> Self {
        let length = body.bytes.len();
        match &body.content {
            Content::Absent => Self::Absent,
            Content::Empty => Self::Text(String::new()),
            Content::Json(json) => Self::Json(shape(json, "", is_shown)),
            Content::BrokenJson(flaw) => Self::Text(format!("<text, {length} bytes: {flaw}>")),
            Content::Text | Content::Binary => Self::Text(placeholder(&body.bytes)),
            Content::Unread(limit) => Self::Text(format!("<not decoded: {limit}>")),
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let lines = |text: &str| text.lines().map(String::from).collect();
        match self {
            Self::Absent => Vec::new(),
            Self::Json(json) => lines(&String::from_utf8_lossy(&body::to_text(json, Some("  ")))),
            Self::Text(text) => lines(text),
            Self::Hex(bytes) => bytes.chunks(32).map(hex::encode).collect(),
        }
    }
}

impl Serialize for ShownBody {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Absent => serializer.serialize_none(),
            Self::Json(json) => RawValue::from_string(json.to_string())
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Hex(bytes) => serializer.serialize_str(&hex::encode(bytes)),
        }
    }
}

pub(super) fn placeholder(bytes: &[u8]) -> String {
    let kind = if body::is_text(bytes) {
        "text"
    } else {
        "binary"
    };
    format!("<{kind}, {} bytes>", bytes.len())
}

/// The shape of the value that stands at `path`.
pub(super) fn shape(json: &Json, path: &str, is_shown: &impl Fn(&str, &str) -> bool) -> Json {
    let mut shaper = Shaper {
        path: path.to_owned(),
        values_left: MAX_VALUES,
        is_shown,
    };
    shaper.shape(json)
}

struct Shaper<'a, F> {
    path: String,
    values_left: usize,
    is_shown: &'a F,
}

impl<F: Fn(&str, &str) -> bool> Shaper<'_, F> {
    fn shape(&mut self, json: &Json) -> Json {
        self.values_left = self.values_left.saturating_sub(1);
        let parent = self.path.len();
        match json {
            Json::Null | Json::Bool(_) => json.clone(),
            Json::Arr(items) => {
                let mut shown = Vec::new();
                while shown.len() < items.len().min(MAX_ITEMS) && self.values_left > 0 {
                    self.path.truncate(parent);
                    self.path.push_str(if parent == 0 { ".[]" } else { "[]" });
                    shown.push(self.shape(&items[shown.len()]));
                }
                if shown.len() < items.len() {
                    shown.push(format!("<{} more>", items.len() - shown.len()).into());
                }
                Json::Arr(shown.into())
            }
            Json::Obj(members) => {
                let mut shown = jaq_json::Map::default();
                for (name, value) in members.iter() {
                    if shown.len() == MAX_MEMBERS || self.values_left == 0 {
                        let more = format!("<{} more>", members.len() - shown.len());
                        shown.insert(more.into(), "…".to_owned().into());
                        break;
                    }
                    let name = body::path_name(name);
                    self.path.truncate(parent);
                    body::push_member(&mut self.path, &name);
                    let mut label = Json::from(scrub(&name).into_owned());
                    if shown.contains_key(&label) {
                        label = format!("{} #{}", scrub(&name), shown.len() + 1).into();
                    }
                    shown.insert(label, self.shape(value));
                }
                Json::obj(shown)
            }
            _ => match body::spelling(json) {
                text if text.is_empty() || (self.is_shown)(&self.path, &text) => json.clone(),
                _ if matches!(json, Json::Num(_)) => "<number>".to_owned().into(),
                text => format!("<string, {}>", text.chars().count()).into(),
            },
        }
    }
}
