use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use super::context::Context;
use crate::error::{Exit, Result};
use crate::ui;

const EXAMPLES: &str = "\
Examples:
  dlq completions bash > ~/.local/share/bash-completion/completions/dlq
  dlq completions zsh > ~/.zfunc/_dlq
  dlq completions fish > ~/.config/fish/completions/dlq.fish
  dlq completions powershell >> $PROFILE";

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell that will load it
    shell: Shell,
}

pub async fn run(args: Args, _context: &Context) -> Result<Exit> {
    // The generator panics on a failed write, so a closed pipe must not reach it.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "dlq", &mut script);
    ui::write(&String::from_utf8_lossy(&script))?;
    Ok(Exit::DONE)
}
