//! Reading the config file strictly: a mistake is reported with its line, but never with the
//! line's text, which may hold a password.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::people::{Role, SshKey};
use super::profile::Profile;
use super::queue::Section;
use crate::error::Error;
use crate::journal::keys::Recipient;
use crate::replay::request::Period;

const VERSION: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    version: Option<Spanned<i64>>,
    pub default_profile: Option<Spanned<String>>,
    pub(super) profiles: BTreeMap<Spanned<String>, Profile>,
    pub(super) queues: BTreeMap<String, Section>,
    pub(super) event_types: BTreeMap<Spanned<String>, Section>,
    pub flags: BTreeMap<String, Flag>,
    pub roles: Option<BTreeMap<Role, Vec<String>>>,
    pub(super) approvers: BTreeMap<String, Vec<SshKey>>,
    pub archive: Archive,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Flag {
    File(PathBuf),
    Command(String),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Archive {
    pub(super) recipients: Vec<Spanned<Recipient>>,
    pub identities: Vec<PathBuf>,
    pub retention: Option<Period>,
}

pub struct Mistake {
    offset: Option<usize>,
    cause: String,
    hint: String,
}

pub fn parse(text: &str) -> Result<(File, toml::Table), Mistake> {
    let raw: toml::Table =
        toml::from_str(text).map_err(|error| Mistake::from(error).of_pasted(text))?;
    // Before the keys are judged, since a newer file may have keys that we do not know.
    if raw
        .get("version")
        .and_then(toml::Value::as_integer)
        .is_some_and(|version| version > VERSION)
    {
        return Err(Mistake {
            offset: None,
            cause: "it is for a newer dlq".to_owned(),
            hint: "upgrade dlq".to_owned(),
        });
    }
    let file: File = toml::from_str(text)?;
    file.check()?;
    Ok((file, raw))
}

impl File {
    fn check(&self) -> Result<(), Mistake> {
        if let Some(version) = &self.version
            && *version.get_ref() != VERSION
        {
            return Err(Mistake::at(
                version,
                "there is no such version",
                "write `version = 1`",
            ));
        }
        if let Some(name) = &self.default_profile
            && !self.profiles.contains_key(name)
        {
            let names: Vec<_> = self
                .profiles
                .keys()
                .map(|name| name.get_ref().as_str())
                .collect();
            let hint = format!(
                "name one of the [profiles.NAME] sections: {}",
                names.join(", ")
            );
            return Err(Mistake::at(
                name,
                "there is no such profile",
                hint.trim_end_matches([':', ' ']),
            ));
        }
        for (name, profile) in &self.profiles {
            if profile.broker.is_none() {
                return Err(Mistake::at(
                    name,
                    "this profile has no broker",
                    "add `broker = \"URL\"` to it",
                ));
            }
            if let Err(error) = profile.password_source() {
                return Err(Mistake::at(
                    name,
                    &error.message,
                    &error.hint.unwrap_or_default(),
                ));
            }
        }
        if let Some((pattern, _)) = self
            .event_types
            .iter()
            .find(|(_, rules)| rules.is_for_queues_only())
        {
            let cause = "an event type takes only policy keys";
            return Err(Mistake::at(
                pattern,
                cause,
                "move quarantine_queue, show_fields, triage and check to a [queues.NAME] section",
            ));
        }
        let mut pairs = self.archive.recipients.windows(2);
        if let Some(pair) = pairs.find(|pair| !pair[0].get_ref().mixes_with(pair[1].get_ref())) {
            let cause = "age cannot mix post-quantum and classic recipients";
            return Err(Mistake::at(&pair[1], cause, "list only one kind"));
        }
        let sections = self.queues.values().chain(self.event_types.values());
        let mut required = sections.flat_map(|section| &section.require_flags);
        match required.find(|flag| !self.flags.contains_key(flag.get_ref())) {
            Some(flag) => Err(Mistake::at(
                flag,
                &format!("there is no flag `{}`", flag.get_ref()),
                "define it under [flags], as NAME = { file = \"PATH\" } or NAME = { command = \"COMMAND\" }",
            )),
            None => Ok(()),
        }
    }
}

impl Mistake {
    fn at<T>(place: &Spanned<T>, cause: &str, hint: &str) -> Self {
        Self {
            offset: Some(place.span().start),
            cause: cause.to_owned(),
            hint: hint.to_owned(),
        }
    }

    /// What a chat or a word processor does to text looks right, so the parser's words mislead.
    fn of_pasted(mut self, text: &str) -> Self {
        let before = self.offset.and_then(|offset| text.get(..offset));
        let start = before
            .and_then(|before| before.rfind('\n'))
            .map_or(0, |end| end + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let (cause, hint) = if line.starts_with("```") {
            ("it is a Markdown fence", "remove the ``` lines")
        } else if line.contains('\r') {
            (
                "its lines end in a carriage return alone",
                "save it with Unix or Windows line ends",
            )
        } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
            (
                "it has a no-break or other special space",
                "retype that line's spaces",
            )
        } else if line.contains(['“', '”', '‘', '’']) {
            (
                "it has curly quotes",
                "retype them as straight quotes (\"30d\")",
            )
        } else {
            return self;
        };
        (self.cause, self.hint) = (cause.to_owned(), hint.to_owned());
        self
    }

    pub fn in_file(self, path: &Path, text: &str) -> Error {
        let line = self.offset.map(|offset| {
            1 + text
                .bytes()
                .take(offset)
                .filter(|byte| *byte == b'\n')
                .count()
        });
        let line = line
            .map(|line| format!(", line {line}"))
            .unwrap_or_default();
        Error::failed(format!("{}{line}: {}", path.display(), self.cause)).hint(self.hint)
    }
}

impl From<toml::de::Error> for Mistake {
    fn from(error: toml::de::Error) -> Self {
        let message = error.message().trim();
        let (cause, hint) = unknown_name(message).unwrap_or_else(|| {
            let cause = match message.rsplit_once(", expected ") {
                // serde would quote the value.
                Some((_, wanted)) if message.starts_with("invalid ") => {
                    format!("expected {}", in_plain_words(wanted))
                }
                _ => message.to_owned(),
            };
            (
                cause,
                "retype that line as `key = value`, with text in straight quotes (\"30d\") and numbers bare"
                    .to_owned(),
            )
        });
        Self {
            offset: error.span().map(|span| span.start),
            cause,
            hint,
        }
    }
}

fn in_plain_words(wanted: &str) -> &str {
    match wanted {
        "a sequence" => "a list in [square brackets]",
        "a map" => "a table",
        "a boolean" => "true or false",
        _ if wanted.starts_with("a nonzero") => "a whole number, 1 or more",
        _ => wanted,
    }
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`" around the nearest known name.
fn unknown_name(message: &str) -> Option<(String, String)> {
    let is_key = message.starts_with("unknown field");
    if !is_key && !message.starts_with("unknown variant") {
        return None;
    }
    let mut names = message.split('`').skip(1).step_by(2);
    let (typed, known) = (names.next()?, names.collect::<Vec<_>>());
    let likeness = |name: &str| strsim::jaro_winkler(&typed.to_lowercase(), name);
    let nearest = known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let hint = match nearest {
        _ if typed == "password" => {
            "use password_env, password_file or password_command".to_owned()
        }
        Some(name) if likeness(name) > 0.85 => format!("did you mean `{name}`?"),
        _ if known.contains(&"max_rate") => format!(
            "quote a name that has dots, as in [queues.\"orders.dlq\"], or use one of: {}",
            known.join(", ")
        ),
        _ => format!("use one of: {}", known.join(", ")),
    };
    Some((
        format!("unknown {} `{typed}`", if is_key { "key" } else { "name" }),
        hint,
    ))
}
