//! `dlq audit verify`.

use serde::Serialize;

use crate::commands::context::Context;
use crate::error::{Error, Exit, Result};
use crate::journal::audit::Verification;
use crate::ui::{self, Block, Page, Report};

const EXAMPLES: &str = "\
Examples:
  dlq audit verify
  dlq audit verify --head HASH    also prove that nothing up to that hash was cut or rewritten";

/// Check that no line of the audit file was edited, removed or reordered
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A head hash noted earlier, as reports print it; its first 12 digits will do
    #[arg(long, value_name = "HASH", value_parser = hash)]
    head: Option<String>,
}

fn hash(text: &str) -> Result<String, &'static str> {
    let digits = text.trim().to_ascii_lowercase();
    let fits =
        (12..=64).contains(&digits.len()) && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    fits.then_some(digits)
        .ok_or("give 12 to 64 hexadecimal digits")
}

#[derive(Serialize)]
struct Verdict {
    file: String,
    #[serde(flatten)]
    found: Verification,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let state = context.state()?;
    let file = state.audit().path().display().to_string();
    let found = state.audit().verify(args.head.as_deref())?;
    if found.lines == 0 && found.intact {
        return Err(Error::missing(format!(
            "there is nothing to verify: {file} is missing or empty"
        ))
        .hint("name the folder that holds it with --state-dir"));
    }
    let exit = if found.intact {
        Exit::DONE
    } else {
        Exit::FAILED
    };
    context.print(&Verdict { file, found })?;
    Ok(exit)
}

impl Report for Verdict {
    fn page(&self) -> Page {
        let Self { file, found } = self;
        let verdict = if found.intact { "intact" } else { "broken" };
        let mut facts = vec![("File", file.clone()), ("Lines", ui::count(found.lines))];
        facts.extend(found.head.clone().map(|head| ("Head", head)));
        facts.extend(
            found
                .head_line
                .map(|line| ("Given hash", format!("line {line}"))),
        );
        let mut blocks = vec![
            Block::Heading(format!("The audit chain is {verdict}")),
            Block::Facts(facts),
        ];

        let faults = found.faults.iter().map(|fault| match fault.line {
            Some(line) => format!("line {line}: {}", fault.problem),
            None => fault.problem.to_owned(),
        });
        let mut remarks: Vec<_> = faults.collect();
        let more = found.fault_count - remarks.len() as u64;
        remarks.extend((more > 0).then(|| format!("and {} more", ui::count(more))));
        if found.torn {
            remarks.push(
                "the last line is incomplete, as a crash leaves it; the next event replaces it"
                    .to_owned(),
            );
        }
        if found.intact && found.head_line.is_none() {
            remarks.push("a cut tail shows only with --head and a hash noted earlier".to_owned());
        }
        blocks.extend((!remarks.is_empty()).then_some(Block::Bullets(remarks)));
        Page { blocks }
    }
}
