//! The age keys: the user's own, made on first use, and the team's.

#![expect(deprecated, reason = "many teams have only classic X25519 recipients")]

use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use age::secrecy::ExposeSecret;
use age::stream::StreamWriter;
use age::{pq, x25519};

use super::files::{draft, ensure_folder, folder_of, sync_folder_of};
use crate::error::{Doing, Error, Result};

type Identities = Vec<Box<dyn age::Identity + Send + Sync>>;

/// An age public key. age does not mix the two kinds in one file, so the user's key file holds one
/// of each, and the team's kind decides. With no team it is post-quantum.
#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub enum Recipient {
    PostQuantum(Box<pq::Recipient>),
    Classic(x25519::Recipient),
}

impl Recipient {
    pub fn mixes_with(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    fn of_secret(line: &str) -> Option<Self> {
        let classic = line
            .parse()
            .map(|key: x25519::Identity| Self::Classic(key.to_public()));
        classic
            .or_else(|_| {
                line.parse()
                    .map(|key: pq::Identity| Self::PostQuantum(key.to_public().into()))
            })
            .ok()
    }

    fn for_age(&self) -> &dyn age::Recipient {
        match self {
            Self::PostQuantum(key) => &**key,
            Self::Classic(key) => key,
        }
    }
}

impl TryFrom<String> for Recipient {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim();
        let post_quantum = || text.parse().map(|key| Self::PostQuantum(Box::new(key)));
        (text.parse().map(Self::Classic).or_else(|_| post_quantum()))
            .map_err(|_| "this is not an age recipient; paste the public key, which starts `age1`")
    }
}

/// Key files are read when first needed, so a command that only looks touches none.
#[derive(Default)]
pub struct Keys {
    own_file: Option<PathBuf>,
    other_files: Vec<PathBuf>,
    team: Vec<Recipient>,
    own: OnceLock<Result<Recipient>>,
    identities: OnceLock<Result<Identities>>,
}

impl Keys {
    pub fn new(own_file: Option<PathBuf>, other_files: Vec<PathBuf>, team: Vec<Recipient>) -> Self {
        Self {
            own_file,
            other_files,
            team,
            ..Self::default()
        }
    }

    /// Keys that can only decrypt.
    pub fn reading(identity_files: Vec<PathBuf>) -> Self {
        Self::new(None, identity_files, Vec::new())
    }

    /// The files that decrypt, without an own key that has not been made yet.
    pub fn identity_files(&self) -> Vec<PathBuf> {
        let own = self.own_file.iter().filter(|path| path.exists());
        own.chain(&self.other_files).cloned().collect()
    }

    /// Starts an age file for the user and the team. It is complete only after `finish`.
    pub fn encrypting<W: Write>(&self, output: W) -> Result<StreamWriter<W>> {
        let recipients = std::iter::once(self.own()?).chain(&self.team);
        age::Encryptor::with_recipients(recipients.map(Recipient::for_age))
            .doing(|| "cannot encrypt")?
            .wrap_output(output)
            .doing(|| "cannot encrypt")
    }

    pub fn encrypt(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let mut writer = self.encrypting(Vec::new())?;
        writer
            .write_all(plain)
            .and_then(|()| writer.finish())
            .doing(|| "cannot encrypt")
    }

    /// `Kind::Denied` if no key at hand opens it; `Kind::Missing` if a key file cannot be used;
    /// `Kind::Failed` if it is damaged.
    pub fn decrypt(&self, encrypted: &[u8]) -> Result<Vec<u8>> {
        let damaged = || "the encrypted data is damaged";
        let identities = self.identities.get_or_init(|| self.read_identities());
        let identities = identities.as_ref().map_err(Clone::clone)?;
        let opened = age::Decryptor::new_buffered(encrypted).and_then(|file| {
            file.decrypt(identities.iter().map(|key| &**key as &dyn age::Identity))
        });
        if let Err(age::DecryptError::NoMatchingKeys) = opened {
            return Err(Error::denied("it is encrypted to a key that is not here")
                .hint("name its author's key, or the team's, with --identity FILE"));
        }
        let mut plain = Vec::with_capacity(encrypted.len());
        opened
            .doing(damaged)?
            .read_to_end(&mut plain)
            .doing(damaged)?;
        Ok(plain)
    }

    fn read_identities(&self) -> Result<Identities> {
        let mut identities = Vec::new();
        for path in self.identity_files() {
            let file = age::IdentityFile::from_buffer(read_key_file(&path)?.as_bytes());
            let file = file.map_err(|cause| unusable(&path, &cause))?;
            identities.extend(
                file.into_identities()
                    .map_err(|cause| unusable(&path, &cause))?,
            );
        }
        Ok(identities)
    }

    /// The public half of the user's key, which is made now if there is none.
    pub(super) fn own(&self) -> Result<&Recipient> {
        let load = || {
            let hint = "set DLQ_ARCHIVE_KEY to a path that you can write, outside the state folder";
            let path = self.own_file.as_deref().ok_or_else(|| {
                Error::failed("there is no home folder to keep the archive key in").hint(hint)
            })?;
            if !path.exists() {
                create_key(path)
                    .doing(|| format!("cannot create the archive key {}", path.display()))
                    .map_err(|error| error.hint(hint))?;
            }
            let text = read_key_file(path)?;
            let mut keys = text.lines().filter_map(Recipient::of_secret);
            keys.find(|key| self.team.iter().all(|other| key.mixes_with(other)))
                .ok_or_else(|| unusable(path, &"it holds no age key of the kind that is needed"))
        };
        self.own.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}

fn read_key_file(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|cause| unusable(path, &cause))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn unusable(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::missing(format!("cannot use the key file {}: {cause}", path.display()))
        .hint("check the path, or bring the file back from a backup: it has a line that starts AGE-SECRET-KEY-")
}

/// The file appears whole or not at all, and of two first commands at once, both use one key.
fn create_key(path: &Path) -> io::Result<()> {
    let text = format!(
        "# Opens the archives and exports of dlq. Back it up.\n{}\n{}\n",
        pq::Identity::generate().to_string().expose_secret(),
        x25519::Identity::generate().to_string().expose_secret()
    );
    ensure_folder(folder_of(path))?;
    match draft(path, text.as_bytes())?.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => sync_folder_of(path),
    }
}
