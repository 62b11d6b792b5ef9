//! The commands in the docs and in the help work as written.
//!
//! The blocks of a page that open with ` ```sh runnable ` form one script. It runs in an empty
//! folder, on the queue `orders.dlq`, whose source `orders` has a healthy consumer. In other `sh`
//! blocks, which need a broker or a person, only the commands' and flags' names are checked.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use clap::error::ErrorKind;
use dlq::commands::Cli;
use regex::Regex;

use crate::generated::commands;
use crate::support::rigs::file::FileRig;
use crate::support::{Consumer, Rig, Sandbox, letters};

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths
        .chain([root.join("README.md")])
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The fenced blocks whose opening matches `info`, joined.
fn blocks(page: &str, info: &str) -> String {
    let block = Regex::new(&format!(r"(?ms)^ *```{info}\n(.*?)^ *```$")).unwrap();
    block
        .captures_iter(page)
        .map(|found| found[1].to_owned())
        .collect()
}

/// The `dlq` commands of a script that name a command or flag that does not exist.
fn misspelt(script: &str) -> Vec<String> {
    // A command ends at an operator, a comment, or the gap before an example's description.
    let command = r#"(?m)(?:^\s*(?:\$ |if |[A-Z_]+=\S+ )*|\$\(|[|&;] )(dlq(?: (?:'[^']*'|"[^"]*"|[^\s'"|&;<>#)])+)*)"#;
    let script = Regex::new(r"\s*\\\n\s*").unwrap().replace_all(script, " ");
    let script = script.replace(" 2>", " >");
    let unknown = |line: &&str| {
        let parsed = Cli::try_parse_from(shlex::split(line).unwrap());
        parsed.is_err_and(|error| {
            matches!(
                error.kind(),
                ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand
            )
        })
    };
    let command = Regex::new(command).unwrap();
    let lines = command
        .captures_iter(&script)
        .map(|found| found.get(1).unwrap().as_str());
    lines.filter(unknown).map(String::from).collect()
}

#[test]
fn the_checker_finds_a_misspelt_flag() {
    let script = "id=$(dlq group q \\\n  --reasn X | jq .)\ndlq group q --reason 'a b'   # fine";
    assert_eq!(misspelt(script), ["dlq group q --reasn X"]);
}

#[test]
fn runnable_blocks_run() {
    let mut ran = 0;
    std::thread::scope(|scope| {
        for (path, page) in pages() {
            let script = blocks(&page, "sh runnable");
            if script.is_empty() {
                continue;
            }
            ran += 1;
            scope.spawn(move || {
                let rig = FileRig::new();
                rig.dead_letter(&letters(
                    "order",
                    90,
                    &["TIMEOUT", "VALIDATION_FAILED", "DUPLICATE_ORDER"],
                ));
                let _consumer = Consumer::healthy(&rig);
                let report = r#"trap 'echo "exit $? from: $BASH_COMMAND" >&2' ERR"#;
                let output =
                    Sandbox::on(&rig).shell(&format!("set -eo pipefail\n{report}\n{script}"));
                let last_words: Vec<_> = output.stderr.lines().rev().take(10).collect();
                assert_eq!(
                    output.code,
                    0,
                    "{}, last line first: {last_words:#?}",
                    path.display()
                );
            });
        }
    });
    assert!(ran > 0);
}

#[test]
fn other_blocks_name_real_commands_and_flags() {
    let mut wrong = Vec::new();
    for (path, page) in pages() {
        wrong.extend(
            misspelt(&blocks(&page, "(?:sh|console)"))
                .into_iter()
                .map(|line| (path.clone(), line)),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_command_has_examples_that_parse() {
    for mut command in commands() {
        let help = command.render_long_help().to_string();
        let (_, examples) = help
            .split_once("Examples:")
            .unwrap_or_else(|| panic!("no examples in:\n{help}"));
        assert_eq!(misspelt(examples), [""; 0]);
    }
}

#[test]
fn links_lead_to_files_and_the_readme_lists_every_page() {
    let link = Regex::new(r"\]\(([^)#:]+)(?:#[^)]*)?\)").unwrap();
    let pages = pages();
    let (_, readme) = pages.last().unwrap();
    let mut faults = Vec::new();
    for (path, page) in &pages {
        let name = path.file_name().unwrap().to_str().unwrap();
        if page != readme && !readme.contains(&format!("(docs/{name})")) {
            faults.push(format!("the README does not list {name}"));
        }
        let broken = link
            .captures_iter(page)
            .filter(|found| !path.with_file_name(&found[1]).exists());
        faults.extend(broken.map(|found| format!("{name} links to {}", &found[1])));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
