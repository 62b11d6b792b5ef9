//! Completions, man pages and the command reference come from the flag definitions.
//! `scripts/generate` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Command, CommandFactory};
use dlq::commands::Cli;

use crate::support::Sandbox;

const FOLDERS: [&str; 2] = ["completions", "man"];

/// Paths within the repository, and what they should hold.
type Files = BTreeMap<PathBuf, String>;

/// `dlq` and every command below it.
pub fn commands() -> Vec<Command> {
    fn walk(command: &Command) -> Vec<Command> {
        let shown = command
            .get_subcommands()
            .filter(|below| !below.is_hide_set());
        [command.clone()]
            .into_iter()
            .chain(shown.flat_map(walk))
            .collect()
    }
    let mut root = Cli::command().disable_help_subcommand(true).term_width(100);
    root.build();
    walk(&root)
}

fn completions() -> Files {
    let sandbox = Sandbox::new();
    let shells = [
        ("bash", "dlq.bash"),
        ("zsh", "_dlq"),
        ("fish", "dlq.fish"),
        ("powershell", "_dlq.ps1"),
    ];
    let script = |(shell, file)| {
        (
            Path::new("completions").join(file),
            sandbox.run(&["completions", shell]).ok().stdout,
        )
    };
    shells.map(script).into()
}

fn man_page(command: Command) -> (PathBuf, String) {
    let (man, mut page) = (clap_mangen::Man::new(command), Vec::new());
    man.render(&mut page).unwrap();
    (
        Path::new("man").join(man.get_filename()),
        String::from_utf8(page).unwrap(),
    )
}

fn reference() -> String {
    let mut page = String::from(
        "# Command reference\n\n\
         `scripts/generate` writes this page from the help. The global options of `dlq` work before\n\
         or after any command.\n",
    );
    for (n, command) in commands().into_iter().enumerate() {
        let name = command.get_bin_name().unwrap_or("dlq").to_owned();
        let mut command = command.mut_args(|arg| {
            let hidden = arg.is_hide_set() || n > 0 && arg.is_global_set();
            arg.hide(hidden)
        });
        let help = command.render_long_help().to_string();
        let help: Vec<_> = help.trim_end().lines().map(str::trim_end).collect();
        page += &format!("\n## {name}\n\n```text\n{}\n```\n", help.join("\n"));
    }
    page
}

#[test]
fn generated_files_match_the_flags() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut wanted = completions();
    wanted.extend(commands().into_iter().map(man_page));
    wanted.insert("docs/reference.md".into(), reference());

    if std::env::var_os("DLQ_GENERATE").is_some() {
        for folder in FOLDERS {
            let _ = fs::remove_dir_all(root.join(folder));
            fs::create_dir(root.join(folder)).unwrap();
        }
        for (path, text) in &wanted {
            fs::write(root.join(path), text).unwrap();
        }
    }
    let present = FOLDERS
        .iter()
        .flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let present = present.map(|entry| entry.unwrap().path().strip_prefix(root).unwrap().to_owned());
    let mut stale: Vec<_> = present.filter(|path| !wanted.contains_key(path)).collect();
    wanted.retain(|path, text| fs::read_to_string(root.join(path)).ok().as_ref() != Some(text));
    stale.extend(wanted.into_keys());
    assert!(
        stale.is_empty(),
        "run scripts/generate; out of date: {stale:?}"
    );
}

#[test]
fn bash_completes_commands_and_flags() {
    let sandbox = Sandbox::new();
    for (typed, offered) in [("comp", "completions"), ("group --rea", "--reason")] {
        let script = format!(
            r#"eval "$(dlq completions bash)"
            COMP_WORDS=(dlq {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _dlq dlq "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[*]}}""#
        );
        assert_eq!(sandbox.shell(&script).ok().stdout.trim(), offered);
    }
}
