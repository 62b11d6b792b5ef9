//! An incident in a sandbox, walked through with the real commands.

mod shop;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use self::shop::{DEAD_LETTERS, Shop};
use super::context::Context;
use crate::error::{Doing, Error, Exit, Result};
use crate::ui::{self, Block, Format, Page};

const EXAMPLES: &str = "\
Examples:
  dlq demo
  dlq demo --dir sandbox
  dlq demo --consume sandbox       run its consumer again, to replay to while you play";

/// Walk through an incident in a sandbox; needs no broker and no config
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An empty or new folder for the sandbox [default: a temporary one]
    #[arg(long)]
    dir: Option<PathBuf>,

    /// Only run the simulated consumer of this sandbox, until Ctrl-C
    #[arg(long, value_name = "DIR", conflicts_with = "dir")]
    consume: Option<PathBuf>,
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    if let Some(dir) = args.consume {
        let shop = Shop::open(&dir.join("queues"))?;
        ui::notice("Consuming orders; Ctrl-C ends it.");
        return context
            .interrupt
            .run_until_cancelled(shop.consume())
            .await
            .unwrap_or(Ok(()))
            .map(|()| Exit::DONE);
    }
    let sandbox = Sandbox::create(args.dir)?;
    let shop = Shop::create(&sandbox.dir.join("queues"))?;
    tokio::select! {
        toured = sandbox.tour() => toured?,
        consumed = shop.consume() => consumed?,
        () = context.interrupt.cancelled() => return Ok(Exit::INTERRUPTED),
    }
    Ok(Exit::DONE)
}

struct Sandbox {
    dir: PathBuf,
}

impl Sandbox {
    fn create(dir: Option<PathBuf>) -> Result<Self> {
        let making = || "cannot make the sandbox";
        let dir = match dir {
            Some(dir) => std::path::absolute(dir).doing(making)?,
            None => tempfile::Builder::new()
                .prefix("dlq-demo-")
                .tempdir()
                .doing(making)?
                .keep(),
        };
        if dir
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
        {
            return Err(Error::usage(format!("{} is not empty", dir.display()))
                .hint("name a new folder with --dir"));
        }
        std::fs::create_dir_all(dir.join("queues")).doing(making)?;
        std::fs::write(dir.join("config.toml"), "version = 1\n").doing(making)?;
        let sandbox = Self { dir };
        let export = |(name, value): (_, OsString)| {
            format!("export {name}={}\n", quote(&value.to_string_lossy()))
        };
        let script: String = sandbox.variables().map(export).concat();
        std::fs::write(
            sandbox.dir.join("env.sh"),
            format!("unset DLQ_PROFILE\n{script}"),
        )
        .doing(making)?;
        Ok(sandbox)
    }

    /// They keep the demo away from the user's own brokers, policy, audit file and key.
    fn variables(&self) -> [(&'static str, OsString); 4] {
        [
            (
                "DLQ_BROKER",
                format!("file:{}", self.dir.join("queues").display()).into(),
            ),
            ("DLQ_CONFIG", self.dir.join("config.toml").into()),
            ("DLQ_STATE_DIR", self.dir.join("state").into()),
            ("DLQ_ARCHIVE_KEY", self.dir.join("archive-key.txt").into()),
        ]
    }

    async fn tour(&self) -> Result<()> {
        say(format!(
            "You are paged: {DEAD_LETTERS} is filling. Its broker is a folder, file:{}.",
            self.dir.join("queues").display()
        ))?;
        self.step("What broke?", &["group", DEAD_LETTERS], Exit::DONE)
            .await?;
        let groups = self.json(&["group", DEAD_LETTERS]).await?;
        let group = |reason: &str| {
            let found = groups["groups"]
                .as_array()
                .into_iter()
                .flatten()
                .find(|group| group["reason"] == reason);
            found
                .and_then(|group| group["group"].as_str())
                .ok_or_else(|| Error::failed(format!("the demo found no {reason} group")))
        };
        let (timeouts, postcodes) = (
            group("SocketTimeoutException")?,
            group("NullPointerException")?,
        );
        let pace = ["--rate", "200", "--watch", "1s"];

        let words = [&["dry-run", DEAD_LETTERS, "--group", timeouts], &pace[..]].concat();
        self.step(
            "The payment gateway timed out, and is back. What would a replay do?",
            &words,
            Exit::DONE,
        )
        .await?;
        let words = [
            &["replay", DEAD_LETTERS, "--group", timeouts],
            &pace[..],
            &["--why", "gateway is back", "--yes"],
        ]
        .concat();
        self.step(
            "Send them back: five first, then faster while the consumer keeps up.",
            &words,
            Exit::DONE,
        )
        .await?;
        let words = [
            &["replay", DEAD_LETTERS, "--group", postcodes],
            &pace[..],
            &["--why", "fix should be out", "--yes"],
        ]
        .concat();
        self.step(
            "The postcode bug is said to be fixed. It is not, so this replay stops itself.",
            &words,
            Exit::STOPPED,
        )
        .await?;
        let words = [
            "discard",
            DEAD_LETTERS,
            "--all",
            "--why",
            "customers asked to order again",
            "--yes",
        ];
        self.step(
            "Retire the rest. They are archived first, so this can be undone.",
            &words,
            Exit::DONE,
        )
        .await?;
        self.step("All of it is on the record.", &["audit"], Exit::DONE)
            .await?;

        let path = |path: &Path| quote(&path.to_string_lossy());
        let next = |label: &str, command: String| Block::Next {
            label: label.to_owned(),
            command,
        };
        let blocks = vec![
            Block::Heading("The sandbox is yours".to_owned()),
            next(
                "Point this shell at it",
                format!(". {}", path(&self.dir.join("env.sh"))),
            ),
            next(
                "Start its consumer, if you want to replay",
                format!("dlq demo --consume {} &", path(&self.dir)),
            ),
            next(
                "Last week's dead letters are untouched",
                format!("dlq group {}", shop::OLD_DEAD_LETTERS),
            ),
        ];
        ui::write("\n")?;
        ui::print_page(Format::Table, &Page { blocks })
    }

    fn command(&self, words: &[&str]) -> Result<tokio::process::Command> {
        let mut command = tokio::process::Command::new(
            std::env::current_exe().doing(|| "cannot find dlq itself")?,
        );
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"DLQ_"))
        {
            command.env_remove(name);
        }
        command
            .args(words)
            .envs(self.variables())
            .stdin(Stdio::null())
            .kill_on_drop(true);
        Ok(command)
    }

    async fn step(&self, story: &str, words: &[&str], expected: Exit) -> Result<()> {
        let line = words
            .iter()
            .map(|word| quote(word))
            .collect::<Vec<_>>()
            .join(" ");
        ui::write(&format!(
            "\n# {story}\n{}\n",
            console::style(format!("$ dlq {line}")).bold()
        ))?;
        let status = self
            .command(words)?
            .status()
            .await
            .doing(|| "cannot run dlq")?;
        if status.code() != Some(expected.0.into()) {
            return Err(Error::failed(format!("`dlq {line}` ended with {status}"))
                .hint("its own message is above"));
        }
        if expected != Exit::DONE {
            ui::write(&format!("(exit {})\n", expected.0))?;
        }
        if ui::is_interactive() {
            tokio::time::sleep(Duration::from_millis(1500)).await;
        }
        Ok(())
    }

    async fn json(&self, words: &[&str]) -> Result<serde_json::Value> {
        let output = self
            .command(words)?
            .args(["--format", "json"])
            .output()
            .await
            .doing(|| "cannot run dlq")?;
        serde_json::from_slice(&output.stdout).doing(|| "cannot read dlq's answer")
    }
}

fn say(text: String) -> Result<()> {
    ui::print_page(
        Format::Table,
        &Page {
            blocks: vec![Block::Line(text)],
        },
    )
}

fn quote(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
