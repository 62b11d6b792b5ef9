//! Which fields an edit changed. Their names go on the record, so none may come from a value.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashSet;

use super::splice::is_same;
use crate::triage::body::{self, Body, Json};

/// A revision names no more fields than this, and a diff shows no more.
const MAX_CHANGES: usize = 100;
const MASK: &str = "<new name>";

pub struct Change {
    pub path: String,
    /// The path with `[]` for every index, as `show_fields` has it.
    pub field: String,
    pub before: Option<Json>,
    pub after: Option<Json>,
}

/// Which names may be shown, of those that the original does not have.
#[derive(Clone, Copy)]
pub enum Names<'a> {
    All,
    /// A person typed them: all but the original's values.
    Typed,
    /// As `Typed`, of those that this expression spells out. It computed any other.
    WrittenIn(&'a str),
}

pub fn between(before: &[u8], after: &[u8], names: Names<'_>) -> Vec<Change> {
    let [before, after] = [before, after].map(|body| Body::decode(Some(body)).into_input());
    let mut comparison = Comparison {
        names,
        original: before.as_ref(),
        words: OnceCell::new(),
        found: Vec::new(),
    };
    comparison.compare(before.as_ref(), after.as_ref(), "", "");
    comparison.found
}

struct Comparison<'a> {
    names: Names<'a>,
    original: Option<&'a Json>,
    /// Gathered only if the edit adds a name.
    words: OnceCell<Words>,
    found: Vec<Change>,
}

#[derive(Default)]
struct Words {
    names: HashSet<String>,
    /// In lower case.
    values: HashSet<String>,
}

impl Words {
    fn gather(&mut self, json: &Json) {
        match json {
            Json::Obj(members) => members.iter().for_each(|(name, value)| {
                self.names.insert(body::path_name(name).into_owned());
                self.gather(value);
            }),
            Json::Arr(items) => items.iter().for_each(|item| self.gather(item)),
            _ => drop(self.values.insert(body::spelling(json).to_lowercase())),
        }
    }
}

impl Comparison<'_> {
    fn compare(&mut self, before: Option<&Json>, after: Option<&Json>, path: &str, field: &str) {
        if self.found.len() == MAX_CHANGES || before.zip(after).is_some_and(|(a, b)| is_same(a, b))
        {
            return;
        }
        match (before, after) {
            (Some(Json::Obj(old)), Some(Json::Obj(new))) => {
                let kept = old.keys().map(|name| (name, false));
                let added = new.keys().filter(|name| !old.contains_key(*name));
                for (name, is_new) in kept.chain(added.map(|name| (name, true))) {
                    let label = if is_new {
                        self.label(name)
                    } else {
                        body::path_name(name)
                    };
                    let mut step = String::new();
                    body::push_member(&mut step, &label);
                    let (path, field) = (format!("{path}{step}"), format!("{field}{step}"));
                    self.compare(old.get(name), new.get(name), &path, &field);
                }
            }
            (Some(Json::Arr(old)), Some(Json::Arr(new))) => {
                let root = if path.is_empty() { "." } else { "" };
                for index in 0..old.len().max(new.len()) {
                    let (path, field) =
                        (format!("{root}{path}[{index}]"), format!("{root}{field}[]"));
                    self.compare(old.get(index), new.get(index), &path, &field);
                }
            }
            _ => self.found.push(Change {
                path: if path.is_empty() { "." } else { path }.to_owned(),
                field: field.to_owned(),
                before: before.cloned(),
                after: after.map(|value| self.relabelled(value)),
            }),
        }
    }

    fn label<'n>(&self, name: &'n Json) -> Cow<'n, str> {
        let name = body::path_name(name);
        let is_typed = match self.names {
            Names::All => return name,
            Names::Typed => true,
            Names::WrittenIn(expression) => has_word(expression, &name),
        };
        let words = self.words.get_or_init(|| {
            let mut words = Words::default();
            self.original
                .into_iter()
                .for_each(|json| words.gather(json));
            words
        });
        if words.names.contains(&*name) || is_typed && !words.values.contains(&name.to_lowercase())
        {
            name
        } else {
            MASK.into()
        }
    }

    fn relabelled(&self, json: &Json) -> Json {
        match json {
            Json::Obj(members) => {
                let mut shown = jaq_json::Map::default();
                for (name, value) in members.iter() {
                    let mut label = Json::from(self.label(name).into_owned());
                    if shown.contains_key(&label) {
                        label = format!("{MASK} #{}", shown.len() + 1).into();
                    }
                    shown.insert(label, self.relabelled(value));
                }
                Json::obj(shown)
            }
            Json::Arr(items) => items.iter().map(|item| self.relabelled(item)).collect(),
            _ => json.clone(),
        }
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}
