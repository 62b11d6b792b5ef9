use std::fmt::Write;

use serde_json::{Value, json};

use super::{bytes, column, gzip, queue_of, rejected, rows};
use crate::support::{Rig, Sandbox};

/// Runs a command, with stdout in the file `output`, and gives its peak memory in MiB.
fn peak_of(sandbox: &Sandbox, line: &str) -> i64 {
    let mut command = sandbox.command(&shlex::split(line).unwrap());
    let output = std::fs::File::create(sandbox.path().join("output")).unwrap();
    let pid = command
        .stdout(output)
        .spawn()
        .map(|child| child.id())
        .unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and `wait4` writes only to what it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(pid.try_into().unwrap(), &raw mut status, 0, &raw mut usage);
        usage
    };
    assert_eq!(status, 0, "{line}");
    usage.ru_maxrss >> if cfg!(target_os = "macos") { 20 } else { 10 }
}

#[test]
fn outsized_bodies_cost_bounded_memory_and_can_still_be_replayed() {
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat(2_000);
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let wide = format!("[{}0]", "[],".repeat(1_000_000));
    let long_number = "9".repeat(1_000_000);
    let (rig, sandbox) = queue_of(&[
        rejected("bomb", 0, bytes(&bomb)),
        rejected("deep", 0, deep.clone()),
        rejected("wide", 0, wide.clone()),
        rejected("number", 0, long_number.clone()),
    ]);
    for look in [
        "group orders.dlq --by shape",
        "inspect orders.dlq --where . --grep .",
    ] {
        let peak = peak_of(&sandbox, look);
        assert!(peak < 256, "{look} took {peak} MiB");
    }
    assert_eq!(
        column(&rows(&sandbox, ""), "body"),
        json!([
            "<not decoded: larger than 16 MiB>",
            "<not decoded: nested more than 128 deep>",
            "<not decoded: more than 500,000 values>",
            "<not decoded: a number of more than 1,000 digits>",
        ])
    );
    sandbox
        .dlq("replay orders.dlq --all --no-guard --rate max --yes")
        .ok();
    let sent: Vec<_> = rig
        .drain("orders")
        .into_iter()
        .map(|seen| seen.body)
        .collect();
    assert!(sent == [bomb, deep.into(), wide.into(), long_number.into()]);
}

fn distinct_errors(count: u64) {
    let (rig, sandbox) = queue_of(&[]);
    let mut text = String::new();
    // The one large cause comes last, when the table of groups has long been full.
    for n in 0..count + 500 {
        let word: String = n
            .to_string()
            .bytes()
            .map(|digit| char::from(digit + 55))
            .collect();
        let reason = if n < count { &word } else { "Late" };
        let header = format!(r#"["exception-type","{reason}Error"],["exception-message","no"]"#);
        writeln!(
            text,
            r#"{{"broker":"rabbitmq","headers":[{header}],"body":"{{}}"}}"#
        )
        .unwrap();
    }
    std::fs::write(rig.file("orders.dlq"), text).unwrap();
    let peak = peak_of(&sandbox, "group orders.dlq --format json");
    assert!(peak < 256, "{peak} MiB");
    let report = std::fs::read(sandbox.path().join("output")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    let groups = report["groups"].as_array().unwrap();
    let grouped: u64 = groups
        .iter()
        .map(|group| group["count"].as_u64().unwrap())
        .sum();
    assert_eq!(
        json!([groups[0]["reason"], groups[0]["count"]]),
        json!(["LateError", 500])
    );
    assert!(groups.len() <= 10_000);
    assert_eq!(grouped + report["ungrouped"].as_u64().unwrap(), count + 500);
}

#[test]
fn a_large_cause_is_found_among_more_distinct_errors_than_are_kept() {
    distinct_errors(25_000);
}

#[test]
#[ignore = "slow without optimisation; run with --ignored"]
fn a_million_distinct_errors_cost_bounded_memory() {
    distinct_errors(1_000_000);
}

#[test]
fn a_filter_that_runs_away_is_ended() {
    let (_rig, sandbox) = queue_of(&[rejected("a", 0, "{}"), rejected("b", 0, "{}")]);
    for (filter, limit) in [
        ("last(range(infinite))", "more than 5 seconds"),
        ("def f: 1 + f; f", "recursed too deeply"),
        ("\"x\" | until(false; . + .)", "of memory"),
        ("\"x\" * 3000000000", "of memory"),
    ] {
        let output = sandbox.run(&["group", "orders.dlq", "--where", filter]);
        output.exits(1).says("--where").says(limit);
    }
}
