use std::fs;

use dlq::journal::audit::{Audit, Event, Witness};
use serde_json::{Value, json};

use super::{REDRIVE, Team, actions, text};
use crate::support::Sandbox;

fn record(sandbox: &Sandbox, actor: &str, action: &str, queue: &str) -> String {
    fs::create_dir_all(sandbox.state_dir()).unwrap();
    let witness = Witness {
        actor: actor.to_owned(),
        ..Witness::default()
    };
    let event = Event {
        action,
        queue,
        operation: None,
        details: json!({"why": "a \u{1b}[2J test", "actor": "else"}),
    };
    Audit::new(sandbox.state_dir().join("audit.jsonl"), witness)
        .record(event)
        .unwrap()
}

/// Four events, their lines, and the head hash.
fn history() -> (Sandbox, Vec<String>, String) {
    let sandbox = Sandbox::new();
    record(&sandbox, "oncall", "group", "orders.dlq");
    record(&sandbox, "oncall", "replay.start", "orders.dlq");
    record(&sandbox, "lead", "replay.refused", "payments.dlq");
    let head = record(&sandbox, "lead", "discard.refused", "orders.dlq");
    let file = fs::read_to_string(sandbox.state_dir().join("audit.jsonl")).unwrap();
    (
        sandbox,
        file.split_inclusive('\n').map(String::from).collect(),
        head,
    )
}

#[test]
fn each_filter_picks_its_events() {
    let (sandbox, ..) = history();
    let cases: [(&str, &[&str]); 8] = [
        ("--actor oncall", &["group", "replay.start"]),
        ("--queue pay*", &["replay.refused"]),
        ("--action replay", &["replay.start", "replay.refused"]),
        ("--action refused --queue orders.dlq", &["discard.refused"]),
        (
            "--action group --action replay.start --since 1h",
            &["group", "replay.start"],
        ),
        ("--until 1h", &[]),
        ("--since 2999-01-01", &[]),
        ("--limit 1", &["discard.refused"]),
    ];
    for (filter, expected) in cases {
        assert_eq!(
            actions(
                &sandbox
                    .dlq(&format!("audit {filter} --format jsonl"))
                    .ok()
                    .jsonl()
            ),
            expected,
            "{filter}"
        );
    }
    assert_eq!(sandbox.dlq("audit --format json").ok().json()["total"], 4);
    for format in ["table", "markdown", "csv"] {
        sandbox
            .dlq(&format!("audit --format {format}"))
            .ok()
            .says("oncall")
            .never_says("\u{1b}");
    }
}

#[test]
fn verify_finds_an_edited_removed_or_reordered_line() {
    let (sandbox, lines, _) = history();
    assert_eq!(
        sandbox.dlq("audit verify --format json").ok().json()["lines"],
        4
    );
    let in_order = |order: &[usize]| {
        order
            .iter()
            .map(|index| lines[*index].as_str())
            .collect::<String>()
    };
    let cases = [
        (lines.concat().replace("payments", "invoices"), 3),
        (
            lines.concat().replace("discard.refused", "discard.start"),
            4,
        ),
        (in_order(&[1, 2, 3]), 1),
        (in_order(&[0, 2, 3]), 2),
        (in_order(&[0, 2, 1, 3]), 2),
        (in_order(&[0, 1, 1, 2, 3]), 3),
        (lines.concat() + "{}\n", 5),
    ];
    for (file, line) in cases {
        sandbox.write("state/audit.jsonl", file);
        record(&sandbox, "oncall", "group", "orders.dlq");
        assert_eq!(
            sandbox.dlq("audit verify --format json").exits(1).json()["faults"][0]["line"],
            line
        );
    }
    sandbox.dlq("audit").exits(4).says("could not read 1 line");
}

#[test]
fn verify_finds_a_cut_tail_given_the_head() {
    let (sandbox, lines, head) = history();
    record(&sandbox, "oncall", "group", "orders.dlq");
    sandbox
        .dlq(&format!("audit verify --head {}", &head[..12]))
        .ok()
        .says("line 4");
    for kept in [3, 0] {
        sandbox.write("state/audit.jsonl", lines[..kept].concat());
        sandbox
            .dlq(&format!("audit verify --head {head}"))
            .exits(1)
            .says("cut");
    }
    sandbox
        .dlq("audit verify")
        .exits(1)
        .says("nothing to verify");
}

#[test]
fn a_report_prints_a_head_that_verifies() {
    let team = Team::with("");
    let report = team
        .oncall
        .dlq(&format!("report {}", team.discard("--all")))
        .ok();
    let hashes = team
        .oncall
        .audit()
        .into_iter()
        .map(|event| text(&event["hash"]));
    let head = hashes
        .rev()
        .find(|hash| report.stdout.contains(hash))
        .expect("the report has no head hash");
    team.allows(&format!("audit verify --head {head}"));
}

#[test]
fn a_torn_line_is_replaced_and_a_whole_one_is_kept() {
    let (sandbox, lines, _) = history();
    let whole = lines.concat();
    let cases = [
        (&whole[..whole.len() - 9], 4, json!(lines[3].len() - 9)),
        (whole.trim_end(), 5, Value::Null),
    ];
    for (file, count, torn_bytes) in cases {
        sandbox.write("state/audit.jsonl", file);
        sandbox.dlq("audit verify").ok();
        record(&sandbox, "oncall", "inspect", "orders.dlq");
        assert_eq!(
            sandbox.dlq("audit verify --format json").ok().json()["lines"],
            count
        );
        assert_eq!(sandbox.audit().pop().unwrap()["torn_bytes"], torn_bytes);
    }
}

#[test]
fn concurrent_commands_keep_one_chain() {
    let sandbox = Sandbox::new().config("[roles]");
    let running: Vec<_> = (0..24).map(|_| sandbox.start("prune --yes")).collect();
    for command in running {
        command.wait().exits(6);
    }
    assert_eq!(
        sandbox
            .config("")
            .dlq("audit verify --format json")
            .ok()
            .json()["lines"],
        24
    );
}

#[test]
fn a_messages_story_is_told_by_its_id() {
    let team = Team::with("");
    team.allows("inspect orders.dlq --id m-1 --reveal");
    team.discard("--id m-0");
    let discard = team.discard("--class permanent");
    team.allows(&format!("restore {discard} --yes"));
    team.allows(&format!("{REDRIVE} --id m-1"));

    let events = team
        .oncall
        .dlq("audit --id m-1 --format jsonl")
        .ok()
        .jsonl();
    let step = |event: &Value| {
        (
            text(&event["action"]).split('.').next().unwrap().to_owned(),
            event["messages"][0]["outcome"].clone(),
        )
    };
    let mut story: Vec<_> = events.iter().map(step).collect();
    story.dedup();
    let expected = json!([
        ["inspect", null],
        ["discard", "discarded"],
        ["restore", "restored"],
        ["replay", "unverified"]
    ]);
    assert_eq!(json!(story), expected);
    team.oncall
        .dlq("audit --id m-2")
        .ok()
        .says("No event matches");
}
