//! The life of the process: arguments, logs, signals, and the last words before its exit code.

use std::io::Write;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, FromArgMatches};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Cli;
use super::context::Context;
use crate::config::url::mask_password;
use crate::error::{Doing, Error, Exit, Kind, Result};

/// To a monitoring system 1 means warning and 2 critical, so a `check` that fails says unknown.
const CHECK_UNKNOWN: Exit = Exit(3);

pub fn main() -> Exit {
    let parsed = Cli::command().try_get_matches().and_then(|matches| {
        let name = matches.subcommand_name().unwrap_or_default().to_owned();
        Ok((Cli::from_arg_matches(&matches)?, name))
    });
    let (failure, name) = match parsed {
        Ok((cli, name)) => match run(cli, &name) {
            Ok(exit) => return exit,
            Err(error) => (explain(&error), Some(name)),
        },
        Err(error) => (explain_usage(error), intended_command()),
    };
    if failure != Exit::DONE && name.as_deref() == Some("check") {
        return CHECK_UNKNOWN;
    }
    failure
}

fn run(cli: Cli, name: &str) -> Result<Exit> {
    start_logs(cli.global.verbose);
    // These two must work on a machine whose config is broken.
    let reads_config = !matches!(name, "completions" | "demo");
    let context = Context::new(cli.global, reads_config)?;
    let runtime = tokio::runtime::Runtime::new().doing(|| "cannot start")?;
    let outcome = runtime.block_on(async {
        watch_signals(context.interrupt.clone()).doing(|| "cannot listen for signals")?;
        let outcome = Box::pin(cli.command.run(&context)).await;
        context.close().await;
        outcome
    });
    // An interrupted prompt leaves a thread reading the terminal for good.
    runtime.shutdown_background();
    outcome
}

/// Only our own events are logged: the client crates log frames, requests and credentials.
fn start_logs(verbosity: u8) {
    let level = match verbosity {
        0 => Level::WARN,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    // Adapters cannot reach the terminal, so their warnings to the operator come this way.
    let layer = match verbosity {
        0 => layer.without_time().with_target(false).boxed(),
        _ => layer.boxed(),
    };
    tracing_subscriber::registry()
        .with(layer)
        .with(Targets::new().with_target("dlq", level))
        .init();
}

fn watch_signals(interrupt: CancellationToken) -> std::io::Result<()> {
    // Caught, a file size limit is a failed write that can be reported.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    let hangup = (!ignores_hangup()).then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()]
        .into_iter()
        .chain(hangup)
    {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                // A closing terminal hangs up twice, which is not someone insisting.
                if interrupt.is_cancelled() && kind != SignalKind::hangup() {
                    std::process::exit(Exit::INTERRUPTED.0.into());
                }
                interrupt.cancel();
            }
        });
    }
    Ok(())
}

/// True under `nohup`, whose user wants the run to outlive the terminal.
fn ignores_hangup() -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and a null new action only reads the current one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}

fn explain(error: &Error) -> Exit {
    if error.kind != Kind::ClosedPipe {
        let mut text = format!("error: {}\n", printable(&error.message));
        if let Some(hint) = &error.hint {
            text += &format!("hint: {}\n", printable(hint));
        }
        // With stderr gone, the exit code is all that is left to say it with.
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
    error.exit()
}

/// clap quotes the argument that it rejects, which may be a broker URL in the wrong place.
fn explain_usage(mut error: clap::Error) -> Exit {
    for kind in [
        ContextKind::InvalidArg,
        ContextKind::InvalidValue,
        ContextKind::InvalidSubcommand,
    ] {
        if let Some(ContextValue::String(typed)) = error.get(kind) {
            let shown = printable(&mask_password(typed));
            if shown != *typed {
                error.insert(kind, ContextValue::String(shown));
                error.remove(ContextKind::Suggested);
            }
        }
    }
    let _ = error.print();
    if error.use_stderr() {
        Exit::USAGE
    } else {
        Exit::DONE
    }
}

fn intended_command() -> Option<String> {
    let matches = Cli::command().ignore_errors(true).try_get_matches().ok()?;
    matches.subcommand_name().map(str::to_owned)
}

/// Errors quote arguments, such as a URL given where a queue belongs, and text from brokers.
pub(super) fn printable(text: &str) -> String {
    let words = text.split(' ').map(|word| {
        if word.contains("://") {
            mask_password(word)
        } else {
            word.to_owned()
        }
    });
    crate::ui::plain(&words.collect::<Vec<_>>().join(" ")).into_owned()
}
