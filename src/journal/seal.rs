//! The encryption of exports. age costs a public-key operation and up to 2 KB each time, so it
//! wraps one data key for an export, in a file beside it, and that key encrypts each message.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Key, Nonce};
use parking_lot::Mutex;

use super::files::{draft, sync_folder_of};
use super::keys::Keys;
use crate::broker::Letter;
use crate::error::{Doing, Error, Kind, Result};
use crate::message::line::{self, Record, Sealed};
use crate::message::{Envelope, LetterHash, Message, Value};

fn key_path(folder: &Path, key: LetterHash) -> PathBuf {
    folder.join(format!("export-{key}.age"))
}

fn nonce(number: u64) -> Nonce {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&number.to_le_bytes());
    bytes.into()
}

pub struct Sealer {
    cipher: ChaCha20Poly1305,
    wrapped_key: Vec<u8>,
    key: LetterHash,
    /// Each message needs a nonce of its own.
    next_number: AtomicU64,
}

impl Sealer {
    pub fn new(keys: &Keys) -> Result<Self> {
        let mut secret = Key::default();
        getrandom::fill(&mut secret).doing(|| "cannot make a key")?;
        let wrapped_key = keys.encrypt(&secret)?;
        Ok(Self {
            cipher: ChaCha20Poly1305::new(&secret),
            key: LetterHash::of_bytes(&wrapped_key),
            wrapped_key,
            next_number: 0.into(),
        })
    }

    /// Writes the file without which the export cannot be opened.
    pub fn save_key(&self, folder: &Path) -> std::io::Result<PathBuf> {
        let path = key_path(folder, self.key);
        draft(&path, &self.wrapped_key)?.persist(&path)?;
        sync_folder_of(&path).map(|()| path)
    }

    pub fn seal(&self, message: &Message, redacted: Envelope) -> Result<Sealed> {
        let number = self.next_number.fetch_add(1, Relaxed);
        let mut plain = Vec::with_capacity(message.weight());
        line::write(message, &mut plain);
        let encrypted = self.cipher.encrypt(&nonce(number), &plain[..]);
        let integer = |name| message.properties.get(name)?.as_i64();
        Ok(Sealed {
            envelope: redacted,
            size: message.body_bytes().len() as u64,
            position: integer("partition").zip(integer("offset")),
            key: self.key,
            number,
            data: BASE64_STANDARD.encode(encrypted.doing(|| "cannot encrypt a message")?),
        })
    }
}

/// Turns the lines of a folder's files into letters. Shared between threads.
pub struct Opener {
    folder: PathBuf,
    keys: Keys,
    /// `None` for an export whose key is not at hand.
    ciphers: Mutex<HashMap<LetterHash, Option<Arc<ChaCha20Poly1305>>>>,
}

impl Opener {
    pub fn new(folder: &Path, identity_files: Vec<PathBuf>) -> Self {
        Self {
            folder: folder.to_owned(),
            keys: Keys::reading(identity_files),
            ciphers: Mutex::default(),
        }
    }

    /// The caller sets the receipt.
    pub fn letter(&self, record: Record) -> Result<Letter> {
        let mut letter = Letter {
            message: record.message,
            stored_at: record.stored_at,
            ..Letter::default()
        };
        let Some(sealed) = record.sealed else {
            return Ok(letter);
        };
        if let Some(cipher) = self.cipher(sealed.key)? {
            let encrypted = BASE64_STANDARD.decode(&sealed.data).unwrap_or_default();
            let plain = cipher.decrypt(&nonce(sealed.number), &encrypted[..]);
            let plain = plain.map_err(|_| Error::failed("its encrypted message is damaged"))?;
            letter.message = line::read(&plain)?;
        } else {
            if let Some((partition, offset)) = sealed.position {
                let position = [("partition", partition), ("offset", offset)];
                let position = position.map(|(name, number)| (name, Value::int(number)));
                letter.message.properties = position.into_iter().collect();
            }
            letter.sealed = Some(Box::new((sealed.envelope, sealed.size)));
        }
        Ok(letter)
    }

    fn cipher(&self, key: LetterHash) -> Result<Option<Arc<ChaCha20Poly1305>>> {
        let mut ciphers = self.ciphers.lock();
        if let Some(known) = ciphers.get(&key) {
            return Ok(known.clone());
        }
        let cipher = self.unwrap(&key_path(&self.folder, key))?.map(Arc::new);
        Ok(ciphers.entry(key).or_insert(cipher).clone())
    }

    fn unwrap(&self, path: &Path) -> Result<Option<ChaCha20Poly1305>> {
        let unusable = || format!("cannot use the export's key file {}", path.display());
        let wrapped = match std::fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                tracing::warn!(
                    "{} is missing, so only envelopes can be read",
                    path.display()
                );
                return Ok(None);
            }
            other => other.doing(unusable)?,
        };
        match self.keys.decrypt(&wrapped) {
            Ok(secret) => ChaCha20Poly1305::new_from_slice(&secret)
                .map(Some)
                .doing(unusable),
            Err(error) if error.kind == Kind::Denied => Ok(None),
            Err(error) if error.kind == Kind::Missing => Err(error),
            Err(error) => Err(error).doing(unusable),
        }
    }
}
