//! Profiles, policy and broker URLs: one TOML file, described in `docs/config.md`.

mod file;
mod people;
mod profile;
mod queue;
pub mod url;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use people::Role;
pub use profile::{PasswordSource, Profile};
pub use queue::QueueSettings;

use crate::error::{Error, Result};
use crate::message::LetterHash;
use crate::replay::policy::FlagSource;

const MAX_FILE_BYTES: u64 = 4 << 20;

/// The default is no file: no profile, no rule, and every role for everyone.
#[derive(Default)]
pub struct Config {
    /// The file and its hash.
    source: Option<(PathBuf, String)>,
    file: file::File,
    raw: toml::Table,
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path, "config")?;
        let (file, raw) = file::parse(&text).map_err(|mistake| mistake.in_file(path, &text))?;
        let digest = LetterHash::of_bytes(text.as_bytes()).to_string();
        // A link in the user's config folder usually leads to the team's checkout.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        tracing::debug!(path = %path.display(), "read the config");
        Ok(Self {
            source: Some((path, digest)),
            file,
            raw,
        })
    }

    /// A file that says nothing, as a failed download leaves it.
    pub fn is_blank(&self) -> bool {
        self.raw.is_empty() && self.source.as_ref().is_some_and(|(path, _)| path.is_file())
    }

    /// What to call it in a message.
    pub fn name(&self) -> String {
        self.source.as_ref().map_or_else(
            || "the config".to_owned(),
            |(path, _)| path.display().to_string(),
        )
    }

    /// Tells the audit file which rules were in force.
    pub fn digest(&self) -> Option<&str> {
        self.source.as_ref().map(|(_, digest)| digest.as_str())
    }

    fn folder(&self) -> &Path {
        self.source
            .as_ref()
            .and_then(|(path, _)| path.parent())
            .unwrap_or(Path::new(""))
    }

    pub fn default_profile(&self) -> Option<&str> {
        self.file
            .default_profile
            .as_ref()
            .map(|name| name.get_ref().as_str())
    }

    pub fn profile(&self, name: &str) -> Result<(url::BrokerUrl, Profile)> {
        let found = self.file.profiles.get(name).and_then(|profile| {
            let url = profile
                .broker
                .clone()?
                .0
                .located(|path| locate(self.folder(), path));
            Some((url, profile.clone().located(self.folder())))
        });
        found.ok_or_else(|| {
            let names: Vec<_> = self.file.profiles.keys().map(|name| name.get_ref().as_str()).collect();
            let hint = if names.is_empty() {
                "add a [profiles.NAME] section to ~/.config/dlq/config.toml, or name another file with --config".to_owned()
            } else {
                format!("use one of: {}", names.join(", "))
            };
            Error::usage(format!("there is no profile `{}` in {}", url::mask_password(name), self.name())).hint(hint)
        })
    }

    pub fn flag(&self, name: &str) -> Option<FlagSource> {
        Some(match self.file.flags.get(name)? {
            file::Flag::File(path) => FlagSource::File(locate(self.folder(), path)),
            file::Flag::Command(command) => FlagSource::Command(command.clone()),
        })
    }

    pub fn identity_files(&self) -> Vec<PathBuf> {
        self.file
            .archive
            .identities
            .iter()
            .map(|path| locate(self.folder(), path))
            .collect()
    }

    /// How long an archive must be kept after its run has ended, if the team has said.
    pub fn retention(&self) -> Option<Duration> {
        self.file.archive.retention.map(|period| period.0)
    }
}

/// A path as written in a file in `folder`.
fn locate(folder: &Path, path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    }
}

/// A small file that someone saved in an editor: UTF-8, or UTF-16 with its byte order mark.
pub fn read_text(path: &Path, what: &str) -> Result<String> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::failed(format!(
            "cannot read the {what} {}: {cause}",
            path.display()
        ))
    };
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| unreadable(&cause).hint("check the path and its permissions"))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(
            unreadable(&"it is larger than 4 MiB").hint("check that this is the right file")
        );
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(unreadable(&"it is not UTF-8 text").hint("save it as UTF-8"));
    }
    Ok(text.into_owned())
}
