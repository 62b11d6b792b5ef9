//! The operator's own signals: `--probe` and `--require-flag`.

use std::process::Stdio;
use std::time::Duration;

use super::policy::FlagSource;
use super::request::Period;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const OFF: [&str; 5] = ["off", "false", "0", "no", "disabled"];

#[derive(Clone)]
pub enum Signal {
    Probe(String),
    Flag(String, FlagSource),
}

impl Signal {
    pub fn interval(&self) -> Duration {
        Duration::from_millis(if matches!(self, Self::Flag(_, FlagSource::File(_))) {
            200
        } else {
            1000
        })
    }

    /// Why sending may not go on. A signal that cannot be read is off.
    pub async fn check(&self) -> Result<(), String> {
        match self {
            Self::Probe(command) => run(command)
                .await
                .map_err(|why| format!("the --probe command {why}")),
            Self::Flag(name, source) => {
                let state = match source {
                    FlagSource::Command(command) => run(command)
                        .await
                        .map_err(|why| format!("its command {why}")),
                    FlagSource::File(path) => match tokio::fs::read(path).await {
                        Ok(bytes) if says_off(&bytes) => Err(format!("{} says so", path.display())),
                        Ok(_) => Ok(()),
                        Err(cause) => Err(format!("{}: {cause}", path.display())),
                    },
                };
                state.map_err(|why| format!("the required flag {name} is off ({why})"))
            }
        }
    }
}

fn says_off(bytes: &[u8]) -> bool {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    OFF.iter()
        .any(|word| text.trim().trim_matches('"').eq_ignore_ascii_case(word))
}

/// Its output is dropped: it could hold anything, and the reason for a stop goes on the record.
async fn run(command: &str) -> Result<(), String> {
    let mut shell = tokio::process::Command::new("sh");
    shell
        .args(["-c", command])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    match tokio::time::timeout(TIME_LIMIT, shell.kill_on_drop(true).status()).await {
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(Ok(status)) => Err(format!("failed with {status}")),
        Ok(Err(cause)) => Err(format!("could not be run: {cause}")),
        Err(_) => Err(format!("gave no answer in {}", Period(TIME_LIMIT))),
    }
}
