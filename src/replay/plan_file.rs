//! A saved plan: the exact messages, targets, edits and limits of a change, with no payloads.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::request::Flags;
use crate::error::{Doing, Error, Result};
use crate::journal::Origin;
use crate::journal::run::Action;
use crate::message::{Class, LetterHash, Text};

const VERSION: u32 = 1;
pub const MAX_LETTERS: usize = 500_000;
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanFile {
    version: u32,
    /// The hash of `plan`, which is also the plan's ID.
    digest: LetterHash,
    pub plan: SavedPlan,
    /// Armoured SSH signatures of [`PlanFile::signed_bytes`].
    pub signatures: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedPlan {
    pub action: Action,
    pub origin: Origin,
    pub queue: String,
    pub address: String,
    pub author: String,
    pub created: Timestamp,
    pub expires: Timestamp,
    pub why: Option<String>,
    /// How the messages were chosen, with expressions by hash.
    pub selection: Vec<String>,
    /// Without `edit`, which can hold payload values.
    pub flags: Flags,
    pub edit: Option<PlannedEdit>,
    pub groups: Vec<PlannedGroup>,
    pub warnings: Vec<String>,
    pub letters: Vec<PlannedLetter>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedEdit {
    pub expression_hash: LetterHash,
    /// The expression, encrypted to its author.
    pub sealed: String,
    pub fields: Vec<String>,
}

/// The selected messages that share a cause and a target.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedGroup {
    pub group: Text,
    pub reason: Option<Text>,
    pub class: Class,
    pub target: Option<Text>,
    pub count: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlannedLetter {
    pub hash: LetterHash,
    pub id: Option<Text>,
    pub target: Option<Text>,
    /// The hash of the body after the edit, if that changes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited: Option<LetterHash>,
}

impl PlanFile {
    pub fn new(plan: SavedPlan) -> Self {
        Self {
            version: VERSION,
            digest: digest(&plan),
            plan,
            signatures: Vec::new(),
        }
    }

    pub fn id(&self) -> String {
        self.digest.to_string()
    }

    /// The plan in one spelling, whatever a chat tool or an editor did to the file's layout.
    pub fn signed_bytes(&self) -> Vec<u8> {
        canonical(&self.plan)
    }

    /// Refuses a plan that was edited or has expired.
    pub fn read(path: &Path) -> Result<Self> {
        let file = Self::parse(path)?;
        if file.plan.expires < Timestamp::now() {
            return Err(remake(format!(
                "the plan {} expired at {:.0}",
                path.display(),
                file.plan.expires
            )));
        }
        Ok(file)
    }

    /// As `read`, whether or not it has expired.
    pub fn parse(path: &Path) -> Result<Self> {
        let name = path.display();
        let reading = || format!("cannot read the plan {name}");
        if path.metadata().doing(reading)?.len() > MAX_FILE_BYTES {
            return Err(remake(format!("{name} is larger than any plan")));
        }
        let bytes = std::fs::read(path).doing(reading)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let file: Self = serde_json::from_str(&text).map_err(|cause| {
            remake(format!(
                "{name} is not a plan, or was edited (line {})",
                cause.line()
            ))
        })?;
        if file.version > VERSION {
            return Err(
                Error::refused(format!("the plan {name} is from a newer dlq")).hint("upgrade dlq"),
            );
        }
        if file.digest != digest(&file.plan) {
            return Err(remake(format!(
                "the plan {name} was edited after it was saved"
            )));
        }
        Ok(file)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let writing = || format!("cannot write the plan {}", path.display());
        let mut json = serde_json::to_vec_pretty(self).doing(writing)?;
        json.push(b'\n');
        std::fs::write(path, json).doing(writing)
    }
}

fn canonical(plan: &SavedPlan) -> Vec<u8> {
    serde_json::to_vec(plan).expect("a plan has only text keys")
}

fn digest(plan: &SavedPlan) -> LetterHash {
    LetterHash::of_bytes(&canonical(plan))
}

fn remake(message: String) -> Error {
    Error::refused(message).hint("make a new one with `dlq dry-run QUEUE ... --save-plan FILE`")
}
