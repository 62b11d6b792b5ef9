//! What every command starts from: the global flags, settled against environment and config.

mod endpoint;
mod password;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use etcetera::BaseStrategy;
use serde_json::json;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::global::{Global, path_variable, variable};
use crate::broker::Broker;
use crate::config::{Config, QueueSettings, Role};
use crate::error::{Error, Result};
use crate::journal::State;
use crate::journal::audit::{Event, Witness};
use crate::journal::keys::Keys;
use crate::replay::plan_file::PlanFile;
use crate::replay::policy::FlagSource;
use crate::replay::signed::{self, Approvers, ListedKey, Runner};
use crate::ui::Format;
use endpoint::Endpoint;

pub use crate::journal::Origin;

const CLOSE_LIMIT: Duration = Duration::from_secs(5);

pub struct Context {
    /// `--format`, if given.
    pub format: Option<Format>,
    pub actor: String,
    /// Cancelled by Ctrl-C, SIGTERM or SIGHUP. A second signal ends the process at once.
    pub interrupt: CancellationToken,
    pub config: Config,
    global: Global,
    login: String,
    keys: Arc<Keys>,
    endpoint: OnceLock<Endpoint>,
    broker: OnceCell<Arc<dyn Broker>>,
}

impl Context {
    pub(super) fn new(global: Global, reads_config: bool) -> Result<Self> {
        let folders = etcetera::choose_base_strategy().ok();
        let usual = folders
            .as_ref()
            .map(|base| base.config_dir().join("dlq/config.toml"));
        // A dangling link is an error to report, not a reason to run without the team's policy.
        let usual = usual.filter(|path| path.symlink_metadata().is_ok());
        let named = global
            .config
            .clone()
            .or_else(|| path_variable("DLQ_CONFIG"));
        let config = match named.or(usual) {
            Some(path) if reads_config => Config::load(&path)?,
            _ => Config::default(),
        };
        if config.is_blank() {
            crate::ui::notice(&format!(
                "{} is empty, so no policy applies.",
                config.name()
            ));
        }
        let own_key = path_variable("DLQ_ARCHIVE_KEY")
            .or_else(|| Some(folders?.data_dir().join("dlq/archive-key.txt")));
        let identities = [global.identity.clone(), config.identity_files()].concat();
        let login = whoami::username().unwrap_or_else(|_| "unknown".to_owned());
        Ok(Self {
            format: global.format,
            actor: variable("DLQ_ACTOR").unwrap_or_else(|| login.clone()),
            interrupt: CancellationToken::new(),
            keys: Arc::new(Keys::new(own_key, identities, config.recipients())),
            config,
            global,
            login,
            endpoint: OnceLock::new(),
            broker: OnceCell::new(),
        })
    }

    pub fn print(&self, report: &impl crate::ui::Report) -> Result<()> {
        crate::ui::print(self.format.unwrap_or_default(), report)
    }

    /// For work that can be dropped halfway with nothing changed.
    pub async fn until_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = self.interrupt.run_until_cancelled(work).await;
        outcome.unwrap_or_else(|| Err(Error::interrupted()))
    }

    /// Opens the state folder, creating it on first use.
    pub fn state(&self) -> Result<State> {
        let witness = Witness {
            actor: self.actor.clone(),
            login: self.login.clone(),
            host: whoami::hostname().ok(),
            broker: self.endpoint.get().map(|endpoint| endpoint.origin().url),
            config: self.config.digest().map(str::to_owned),
        };
        State::open(&self.state_dir()?, witness, self.keys())
    }

    fn state_dir(&self) -> Result<PathBuf> {
        let named = self
            .global
            .state_dir
            .clone()
            .or_else(|| path_variable("DLQ_STATE_DIR"));
        let usual = || {
            Some(
                etcetera::choose_base_strategy()
                    .ok()?
                    .state_dir()?
                    .join("dlq"),
            )
        };
        named.or_else(usual).ok_or_else(|| {
            Error::failed("there is no home folder to keep the audit file in")
                .hint("name a folder with --state-dir or DLQ_STATE_DIR")
        })
    }

    /// Encrypts to this user's key and the team's; decrypts with every key at hand.
    pub fn keys(&self) -> Arc<Keys> {
        Arc::clone(&self.keys)
    }

    /// Connects once; `main` closes the connection.
    pub async fn broker(&self) -> Result<Arc<dyn Broker>> {
        let connect = || async {
            let mut connection = self.endpoint()?.connection().await?;
            connection.state_dir = self.state_dir()?;
            connection.identity_files = self.keys.identity_files();
            tracing::debug!(url = connection.url, "connecting");
            crate::adapters::connect(&connection).await
        };
        self.until_interrupted(self.broker.get_or_try_init(connect))
            .await
            .cloned()
    }

    /// As `broker`, for a stored operation or plan: falls back on its profile and URL if none is
    /// given now, and refuses a different broker.
    pub async fn broker_of(&self, origin: &Origin) -> Result<Arc<dyn Broker>> {
        let endpoint = self.settle_endpoint(Some(origin))?;
        if !endpoint.reaches(origin) {
            let (stored, given) = (&origin.url, endpoint.origin().url);
            return Err(Error::refused(format!(
                "this belongs to the broker {stored}, not to {given}"
            ))
            .hint(format!("run it with --broker {stored}")));
        }
        self.broker().await
    }

    /// The broker in use, for storing.
    pub fn origin(&self) -> Result<Origin> {
        Ok(self.endpoint()?.origin())
    }

    fn endpoint(&self) -> Result<&Endpoint> {
        self.settle_endpoint(None)
    }

    fn settle_endpoint(&self, stored: Option<&Origin>) -> Result<&Endpoint> {
        if let Some(endpoint) = self.endpoint.get() {
            return Ok(endpoint);
        }
        let endpoint = Endpoint::choose(&self.global, &self.config, stored)?;
        Ok(self.endpoint.get_or_init(|| endpoint))
    }

    pub(super) async fn close(&self) {
        if let Some(broker) = self.broker.get()
            && tokio::time::timeout(CLOSE_LIMIT, broker.close())
                .await
                .is_err()
        {
            tracing::debug!("the broker did not answer our goodbye");
        }
    }

    pub fn settings(&self, queue: &str) -> Result<QueueSettings> {
        self.config.settings(queue)
    }

    /// Refuses (exit 6), on the record, unless the actor has the role. With no roles configured,
    /// everyone has all.
    pub fn require(&self, role: Role, command: &str, queue: &str) -> Result<()> {
        if self.config.grants(role, &self.actor) {
            return Ok(());
        }
        let (actor, role) = (&self.actor, role.name());
        let refusal = Error::refused(format!(
            "this {command} needs the {role} role, which {actor} does not have"
        ))
        .hint(format!(
            "ask someone who has it, or to be added to `{role}` under [roles] in {}",
            self.config.name()
        ));
        Err(self.on_record(refusal, command, queue))
    }

    /// Audits a refusal as `COMMAND.refused`, and gives it back, or else the audit's own failure.
    pub fn on_record(&self, refusal: Error, command: &str, queue: &str) -> Error {
        let event = Event {
            action: &format!("{command}.refused"),
            queue,
            operation: None,
            details: json!({ "cause": refusal.message }),
        };
        self.state()
            .and_then(|state| state.audit().record(event))
            .err()
            .unwrap_or(refusal)
    }

    /// A flag named in the config, or else a file of that path.
    pub fn flag(&self, name: &str) -> Result<FlagSource> {
        Ok(self
            .config
            .flag(name)
            .unwrap_or_else(|| FlagSource::File(name.into())))
    }

    pub fn approvers(&self) -> Approvers<'_> {
        let listed = |(name, key)| ListedKey {
            name,
            key,
            may_approve: self.config.grants(Role::Approve, name),
        };
        Approvers(self.config.approver_keys().map(listed).collect())
    }

    /// Who approved a plan that is about to run; `None` if it is unsigned. A signature that is
    /// bad, unlisted, the author's or the actor's is refused, on the record.
    pub fn approver(&self, file: &PlanFile, command: &str) -> Result<Option<String>> {
        let keys = signed::usual_keys()
            .into_iter()
            .map(|(_, key)| key)
            .collect();
        let approver = self.approvers().of(
            file,
            &Runner {
                name: &self.actor,
                keys,
            },
        );
        approver.map_err(|refusal| self.on_record(refusal, command, &file.plan.queue))
    }

    /// `dlq`, the global flags that reach this broker again (no credentials), then the words,
    /// quoted for a shell.
    pub fn command_line(&self, words: &[impl AsRef<str>]) -> String {
        let global = &self.global;
        let mut flags = self.endpoint.get().map(Endpoint::flags).unwrap_or_default();
        flags.extend(global.connection.flags());
        let paths = [("config", &global.config), ("state-dir", &global.state_dir)];
        let paths = paths
            .into_iter()
            .filter_map(|(name, path)| Some((name, path.as_ref()?)));
        for (name, path) in paths.chain(global.identity.iter().map(|path| ("identity", path))) {
            flags.extend([format!("--{name}"), path.display().to_string()]);
        }
        let words = flags
            .iter()
            .map(String::as_str)
            .chain(words.iter().map(AsRef::as_ref));
        let quoted = shlex::Quoter::new()
            .allow_nul(true)
            .join(words)
            .unwrap_or_default();
        format!("dlq {quoted}")
    }
}
