//! The flags that every command takes. Their variables are read here and not by clap, which would
//! print the values in help and in usage errors.

use std::path::PathBuf;

use crate::config::Profile;
use crate::ui::Format;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options", about = None, long_about = None)]
pub struct Global {
    /// amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]
    #[arg(long, global = true, value_name = "URL")]
    pub broker: Option<String>,

    /// A broker named in the config [env: DLQ_PROFILE]
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,

    /// How to print results [default: table]
    #[arg(long, global = true, value_enum)]
    pub format: Option<Format>,

    /// Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]
    #[arg(long, global = true, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,

    /// Another age key that opens archives and exports, such as the team's
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    pub identity: Vec<PathBuf>,

    /// Log what is going on to stderr; twice for more
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,

    #[command(flatten)]
    pub connection: Profile,
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
