//! `dlq approve`: a second person reads a plan and signs it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;

use super::context::Context;
use crate::config::Role;
use crate::error::{Error, Exit, Result};
use crate::journal::audit::Event;
use crate::replay::plan_file::{PlanFile, SavedPlan};
use crate::replay::signed::{self, same_person};
use crate::ui::{self, Block, Page, Report, Table};

const EXAMPLES: &str = "\
Examples:
  dlq approve plan.json                          sign with your key in ~/.ssh
  dlq approve plan.json --key ~/.ssh/work.pub    with a key that your SSH agent holds";

const SHOWN_IDS: usize = 10;

/// Read a plan that someone else saved, and sign it with your SSH key
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file that `dlq dry-run --save-plan` wrote; the signature is added to it
    plan: PathBuf,

    /// An SSH private key, or the .pub file of a key in your agent [default: a listed key in ~/.ssh]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

#[derive(Serialize)]
struct Approval {
    plan_id: String,
    approver: String,
    key: String,
    expires: jiff::Timestamp,
    #[serde(skip)]
    next: (String, String),
}

pub async fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut file = PlanFile::read(&args.plan)?;
    let plan = &file.plan;
    let refuse = |refusal| context.on_record(refusal, "approve", &plan.queue);
    context.require(Role::Approve, "approve", &plan.queue)?;
    if same_person(&context.actor, &plan.author) {
        return Err(refuse(signed::refusal(format!(
            "self-approval: {} made this plan",
            plan.author
        ))));
    }
    let key_file = args.key.map_or_else(|| listed_key(context), Ok)?;

    ui::show(&describe(&file));
    if !args.yes && !ui::is_interactive() {
        return Err(Error::usage("there is no terminal to ask at")
            .hint("add --yes to approve the plan above"));
    }
    if !args.yes && !ui::confirm("Approve this plan?".to_owned()).await? {
        return Err(refuse(Error::refused("declined; the plan was not signed")));
    }

    let bytes = file.signed_bytes();
    let signature = context
        .until_interrupted(signed::sign(&key_file, &bytes))
        .await?;
    let signer = context
        .approvers()
        .judge(&signature, &bytes, &plan.author, None)
        .map_err(refuse)?;
    context.state()?.audit().record(Event {
        action: "approve",
        queue: &plan.queue,
        operation: None,
        details: json!({
            "plan": file.id(),
            "change": plan.action,
            "selected": plan.letters.len(),
            "author": plan.author,
            "approver": signer.name,
            "key": signer.fingerprint,
            "why": plan.why,
            "broker": plan.origin.url,
        }),
    })?;
    let next = (
        format!("Send the file back; {} runs", plan.author),
        context.command_line(&[plan.action.name(), "--plan", &args.plan.to_string_lossy()]),
    );
    let approval = Approval {
        plan_id: file.id(),
        approver: signer.name,
        key: signer.fingerprint,
        expires: plan.expires,
        next,
    };
    if !file.signatures.contains(&signature) {
        file.signatures.push(signature);
    }
    file.write(&args.plan)?;
    context.print(&approval)?;
    Ok(Exit::DONE)
}

fn listed_key(context: &Context) -> Result<PathBuf> {
    let is_listed = |key: &ssh_key::PublicKey| {
        context
            .config
            .approver_keys()
            .any(|(_, listed)| listed.key_data() == key.key_data())
    };
    let found = signed::usual_keys()
        .into_iter()
        .find(|(_, key)| is_listed(key));
    // Given the public half, ssh-keygen asks the agent, and then looks for the private file.
    found
        .map(|(path, _)| path.with_extension("pub"))
        .ok_or_else(|| {
            Error::refused(format!(
                "none of the usual keys in ~/.ssh is under [approvers] in {}",
                context.config.name()
            ))
            .hint("name your key with --key FILE, or the team's config with --config FILE")
        })
}

fn describe(file: &PlanFile) -> Page {
    let plan = &file.plan;
    let heading = format!(
        "Plan to {} {} from {}",
        plan.action.name(),
        ui::counted(plan.letters.len() as u64, "message"),
        plan.address
    );
    let edit = plan.edit.as_ref().map(|edit| {
        let edited = plan
            .letters
            .iter()
            .filter(|letter| letter.edited.is_some())
            .count();
        format!(
            "changes {} in {}",
            edit.fields.join(" "),
            ui::counted(edited as u64, "message")
        )
    });
    let flags = crate::replay::request::Flags {
        probe: None,
        ..plan.flags.clone()
    };
    let facts = [
        ("Broker", Some(plan.origin.url.clone())),
        ("Author", Some(plan.author.clone())),
        ("Why", plan.why.clone()),
        ("Selection", Some(plan.selection.join(" "))),
        ("Messages", Some(some_ids(plan))),
        ("Targets", Some(targets(plan))),
        ("Flags", Some(flags.describe().join(" "))),
        // Already a hash, which `describe` would hash again.
        ("Probe", plan.flags.probe.clone()),
        ("Edit", edit),
        ("Expires", Some(ui::moment(plan.expires))),
        ("Plan", Some(file.id())),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(label, value)| Some((label, value.filter(|value| !value.is_empty())?)));
    let rows = plan.groups.iter().map(|group| {
        let reason = group.reason.as_deref().unwrap_or_default();
        vec![
            group.group.to_string(),
            ui::count(group.count),
            group.class.name().to_owned(),
            reason.to_owned(),
        ]
    });
    let table = Table {
        columns: vec!["Group", "Count", "Class", "Reason"],
        rows: rows.collect(),
    };
    let mut blocks = vec![
        Block::Heading(heading),
        Block::Facts(facts.collect()),
        Block::Table(table),
    ];
    blocks.extend((!plan.warnings.is_empty()).then(|| Block::Bullets(plan.warnings.clone())));
    Page { blocks }
}

fn some_ids(plan: &SavedPlan) -> String {
    let ids = plan
        .letters
        .iter()
        .filter_map(|letter| letter.id.as_deref());
    let mut shown: Vec<_> = ids.take(SHOWN_IDS + 1).collect();
    if let Some(last) = shown.get_mut(SHOWN_IDS) {
        *last = "and more, listed in the file";
    }
    shown.join(", ")
}

/// Counted from the messages themselves, which are what will run, and not from the summary.
fn targets(plan: &SavedPlan) -> String {
    let mut counts = BTreeMap::<&str, u64>::new();
    for target in plan
        .letters
        .iter()
        .filter_map(|letter| letter.target.as_deref())
    {
        *counts.entry(target).or_default() += 1;
    }
    let counts = counts
        .into_iter()
        .map(|(target, count)| format!("{target} ({})", ui::count(count)));
    counts.collect::<Vec<_>>().join(", ")
}

impl Report for Approval {
    fn page(&self) -> Page {
        let line = format!(
            "Approved by {} until {}.",
            self.approver,
            ui::moment(self.expires)
        );
        let (label, command) = self.next.clone();
        Page {
            blocks: vec![Block::Line(line), Block::Next { label, command }],
        }
    }
}
