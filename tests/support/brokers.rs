//! Where the brokers of `scripts/brokers` listen.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// Of the Kafka users and of `client.p12`.
pub const PASSWORD: &str = "test-only";

#[derive(Clone)]
pub struct Brokers(HashMap<String, String>);

impl Brokers {
    /// The set that all tests share. No test may restart or reconfigure it.
    pub fn shared() -> Self {
        Self(std::env::vars().collect())
    }

    /// The value of `DLQ_TEST_{name}`.
    #[track_caller]
    pub fn get(&self, name: &str) -> &str {
        self.0.get(&format!("DLQ_TEST_{name}")).unwrap_or_else(|| {
            panic!("DLQ_TEST_{name} is not set: run scripts/test, or eval \"$(scripts/brokers start DIR)\"")
        })
    }

    /// The path of `ca.pem`, `other-ca.pem`, `client.pem`, `client.key` or `client.p12`.
    pub fn cert(&self, file: &str) -> String {
        format!("{}/{file}", self.get("CERTS"))
    }
}

/// One test's own broker, stopped when dropped.
pub struct PrivateBroker {
    broker: &'static str,
    dir: TempDir,
    brokers: Brokers,
}

impl PrivateBroker {
    /// `settings` are the script's variables, such as `DLQ_RABBITMQ_EXTRA`.
    pub fn start(broker: &'static str, settings: &[(&str, &str)]) -> Self {
        let mut private = Self {
            broker,
            dir: TempDir::new().unwrap(),
            brokers: Brokers(HashMap::new()),
        };
        let exports = succeed(private.script("start").envs(settings.iter().copied()));
        let assignments = shlex::split(&exports).unwrap();
        let pairs = assignments.iter().filter_map(|word| word.split_once('='));
        private.brokers.0 = pairs
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        private
    }

    /// `stop`, `kill`, `start` or `restart`; ports and data are kept.
    pub fn control(&self, action: &str) {
        succeed(&mut self.script(action));
    }

    /// Runs `rabbitmqctl ...` or a Kafka tool's class against it.
    pub fn run(&self, words: &[&str]) -> String {
        succeed(self.script("run").args(words))
    }

    fn script(&self, action: &str) -> Command {
        let mut command =
            Command::new(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("scripts/brokers"));
        command.arg(action).arg(self.dir.path()).arg(self.broker);
        command
    }
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

impl Deref for PrivateBroker {
    type Target = Brokers;

    fn deref(&self) -> &Brokers {
        &self.brokers
    }
}

impl Drop for PrivateBroker {
    fn drop(&mut self) {
        let _ = self.script("kill").output();
    }
}
