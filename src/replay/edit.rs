//! Repairing a body on its way back. The archived original is never touched.

use crate::error::Result;
use crate::message::LetterHash;

/// Shared between threads.
pub struct Edit {}

/// What an edit changed, without any value.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Revision {
    /// Scrubbed paths, such as `.amount.currency`.
    pub fields: Vec<String>,
    pub before: LetterHash,
    pub after: LetterHash,
}

impl Edit {
    /// `--edit JQ`.
    pub fn jq(_expression: &str) -> Result<Self> {
        todo!()
    }

    /// The body that the operator saved in `$EDITOR`.
    pub fn replacement(_body: Vec<u8>) -> Self {
        todo!()
    }

    /// The new body, `None` if nothing changed, or why it cannot be edited (with no value in it).
    pub fn apply(&self, _body: &[u8]) -> Result<Option<(Vec<u8>, Revision)>, String> {
        todo!()
    }
}

/// One line for each changed field, redacted unless revealed.
pub fn diff(
    _before: &[u8],
    _after: &[u8],
    _redactor: &crate::triage::redact::Redactor,
) -> Vec<String> {
    todo!()
}
