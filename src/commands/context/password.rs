//! Getting a password from where it is kept, so that it stays out of shell history.

use std::process::Stdio;
use std::time::Duration;

use crate::broker::Secret;
use crate::commands::global::variable;
use crate::config::{PasswordSource, read_text};
use crate::error::{Doing, Error, Result};

/// Long enough for a password manager to ask for its own password.
const COMMAND_LIMIT: Duration = Duration::from_secs(60);

/// Puts the terminal back as it was: Ctrl-C abandons the prompt with echo still off.
struct SavedTerminal(libc::termios);

impl SavedTerminal {
    fn now() -> Option<Self> {
        // SAFETY: all zeroes is a valid `termios`, which the call fills in.
        unsafe {
            let mut modes = std::mem::zeroed();
            (libc::tcgetattr(libc::STDIN_FILENO, &raw mut modes) == 0).then(|| Self(modes))
        }
    }
}

impl Drop for SavedTerminal {
    fn drop(&mut self) {
        // SAFETY: the modes came from `tcgetattr`.
        unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, &raw const self.0) };
    }
}

pub async fn ask(user: &str) -> Result<Secret> {
    let _terminal = SavedTerminal::now();
    let prompt = format!("Password for {}", user.escape_debug());
    let asking = move || {
        dialoguer::Password::new()
            .with_prompt(prompt)
            .report(false)
            .interact()
    };
    let answer = tokio::task::spawn_blocking(asking)
        .await
        .doing(|| "asking for the password")?;
    answer.map(Secret::new).doing(|| "cannot read the password")
}

pub async fn fetch(source: &PasswordSource) -> Result<Secret> {
    let (text, name) = match source {
        PasswordSource::Variable(name) => (
            variable(name).unwrap_or_default(),
            format!("the variable {name}"),
        ),
        PasswordSource::File(path) => (
            read_text(path, "password file")?,
            path.display().to_string(),
        ),
        PasswordSource::Command(command) => (
            output_of(command).await?,
            "the password command's output".to_owned(),
        ),
    };
    let password = text.lines().next().filter(|line| !line.is_empty());
    password.map(Secret::new).ok_or_else(|| {
        Error::failed(format!("there is no password in {name}"))
            .hint("put it there, on the first line")
    })
}

/// The command itself may hold a secret, so errors do not quote it.
async fn output_of(command: &str) -> Result<String> {
    let failure = |cause: String| {
        Error::failed(format!("the password command {cause}")).hint("run it by itself to see why")
    };
    let mut shell = tokio::process::Command::new("sh");
    shell
        .args(["-c", command])
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let child = shell
        .spawn()
        .doing(|| "cannot start the password command")?;
    let output = tokio::time::timeout(COMMAND_LIMIT, child.wait_with_output())
        .await
        .map_err(|_| {
            failure(format!(
                "gave no answer in {} seconds",
                COMMAND_LIMIT.as_secs()
            ))
        })?
        .doing(|| "cannot run the password command")?;
    if !output.status.success() {
        return Err(failure(format!("failed ({})", output.status)));
    }
    String::from_utf8(output.stdout)
        .map_err(|_| failure("printed something that is not text".to_owned()))
}
