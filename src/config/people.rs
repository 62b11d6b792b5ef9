//! Who may do what, and whose keys count.

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::journal::keys::Recipient;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Metadata,
    Payload,
    Replay,
    Discard,
    Approve,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Metadata => "metadata",
            Self::Payload => "payload",
            Self::Replay => "replay",
            Self::Discard => "discard",
            Self::Approve => "approve",
        }
    }
}

impl super::Config {
    /// With no `[roles]`, everyone has all. Any role includes `metadata`.
    pub fn grants(&self, wanted: Role, actor: &str) -> bool {
        self.file.roles.as_ref().is_none_or(|roles| {
            roles
                .iter()
                .filter(|(role, _)| **role == wanted || wanted == Role::Metadata)
                .flat_map(|(_, patterns)| patterns)
                .any(|pattern| WildMatch::new(pattern).matches(actor))
        })
    }

    /// Each key under `[approvers]`, with its owner's name.
    pub fn approver_keys(&self) -> impl Iterator<Item = (&str, &ssh_key::PublicKey)> {
        let people = self.file.approvers.iter();
        people.flat_map(|(name, keys)| keys.iter().map(move |key| (name.as_str(), &key.0)))
    }

    pub fn recipients(&self) -> Vec<Recipient> {
        self.file
            .archive
            .recipients
            .iter()
            .map(|recipient| recipient.get_ref().clone())
            .collect()
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct SshKey(ssh_key::PublicKey);

impl TryFrom<String> for SshKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = ssh_key::PublicKey::from_openssh(text.trim());
        key.map(Self)
            .map_err(|_| "this is not an SSH public key; paste the line of a .pub file")
    }
}
