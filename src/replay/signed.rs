//! Approval by a second person: SSH signatures of a plan, as `ssh-keygen -Y sign` makes them.

use std::io::{ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use ssh_key::{HashAlg, PublicKey, SshSig};

use super::plan_file::PlanFile;
use crate::error::{Doing, Error, Result};

/// Keeps a signature made for anything else, such as a git commit, from approving a plan.
const NAMESPACE: &str = "dlq-plan";
const USUAL_KEYS: [&str; 5] = [
    "id_ed25519",
    "id_ed25519_sk",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_rsa",
];

/// A key that the config lists. One key may be listed under several names.
pub struct ListedKey<'a> {
    pub name: &'a str,
    pub key: &'a PublicKey,
    pub may_approve: bool,
}

pub struct Approvers<'a>(pub Vec<ListedKey<'a>>);

/// Whoever runs a plan, and so cannot be its approver.
pub struct Runner<'a> {
    pub name: &'a str,
    /// Known by its files, so that another `DLQ_ACTOR` does not make a second person.
    pub keys: Vec<PublicKey>,
}

impl Approvers<'_> {
    /// Who approved the plan; `None` if it is unsigned. If it has signatures and none of them
    /// counts, it is refused with the reason of the last.
    pub fn of(&self, file: &PlanFile, runner: &Runner<'_>) -> Result<Option<String>> {
        let signed = file.signed_bytes();
        let mut outcome = Ok(None);
        for signature in &file.signatures {
            outcome = self
                .judge(signature, &signed, &file.plan.author, Some(runner))
                .map(|signer| Some(signer.name));
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    /// Who made this signature, if it counts.
    pub fn judge(
        &self,
        armoured: &str,
        signed: &[u8],
        author: &str,
        runner: Option<&Runner<'_>>,
    ) -> Result<Signer> {
        let signature =
            SshSig::from_pem(armoured).map_err(|_| refusal("the plan's signature is damaged"))?;
        let key = PublicKey::from(signature.public_key().clone());
        key.verify(NAMESPACE, signed, &signature).map_err(|_| {
            refusal("the signature is not of this plan: the plan was edited after it was approved")
        })?;
        let fingerprint = key.fingerprint(HashAlg::Sha256).to_string();
        let is_this_key = |other: &PublicKey| other.key_data() == key.key_data();
        let owners: Vec<_> = self
            .0
            .iter()
            .filter(|listed| is_this_key(listed.key))
            .collect();
        let Some(first) = owners.first() else {
            return Err(Error::refused(format!(
                "the key {fingerprint} is not a listed approver's"
            ))
            .hint("have the plan signed with a key that is under [approvers] in the config"));
        };
        let owned_by = |name: &str| owners.iter().any(|owner| same_person(owner.name, name));
        if owned_by(author) {
            return Err(refusal(format!(
                "self-approval: the key is listed for {author}, who made the plan"
            )));
        }
        if let Some(runner) = runner {
            if owned_by(runner.name) {
                return Err(Error::refused(format!(
                    "self-approval: {} approved the plan, and cannot also run it",
                    runner.name
                ))
                .hint(format!("let {author} run it")));
            }
            if runner.keys.iter().any(is_this_key) {
                return Err(refusal(
                    "self-approval: the plan was signed with this account's own SSH key",
                ));
            }
        }
        let approver = owners.iter().find(|owner| owner.may_approve);
        let name = approver
            .ok_or_else(|| {
                refusal(format!(
                    "{} signed the plan, but does not have the approve role",
                    first.name
                ))
            })?
            .name;
        Ok(Signer {
            name: name.to_owned(),
            fingerprint,
        })
    }
}

pub struct Signer {
    pub name: String,
    pub fingerprint: String,
}

pub fn same_person(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}

pub fn refusal(cause: impl Into<String>) -> Error {
    Error::refused(cause).hint("ask another listed approver to run `dlq approve PLAN`")
}

/// The keys in `~/.ssh` that `ssh` would try by itself, each with its private file's path.
pub fn usual_keys() -> Vec<(PathBuf, PublicKey)> {
    let read = |name: &str| {
        let path = std::env::home_dir()?.join(".ssh").join(name);
        let key = PublicKey::read_openssh_file(&path.with_extension("pub")).ok()?;
        Some((path, key))
    };
    USUAL_KEYS.into_iter().filter_map(read).collect()
}

/// OpenSSH does the signing, as it does for git, so agents, passphrases and hardware keys work.
pub async fn sign(key_file: &Path, bytes: &[u8]) -> Result<String> {
    let stage = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(bytes)?;
        input.rewind().map(|()| input)
    };
    let mut keygen = tokio::process::Command::new("ssh-keygen");
    keygen
        .args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"])
        .arg(key_file);
    keygen
        .stdin(stage().doing(|| "cannot write a temporary file")?)
        .stdout(Stdio::piped());
    let child = match keygen.kill_on_drop(true).spawn() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Err(
                Error::failed("signing needs ssh-keygen, which is not installed")
                    .hint("install OpenSSH 8.2 or later"),
            );
        }
        other => other.doing(|| "cannot run ssh-keygen")?,
    };
    let output = child
        .wait_with_output()
        .await
        .doing(|| "cannot run ssh-keygen")?;
    if !output.status.success() {
        return Err(Error::failed(format!(
            "ssh-keygen could not sign with {}",
            key_file.display()
        ))
        .hint("give --key a private key, or the .pub file of one that your SSH agent holds"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
