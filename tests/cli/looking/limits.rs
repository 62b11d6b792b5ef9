use std::fmt::Write as _;
use std::fs::File;
use std::io::Write;

use serde_json::json;

use super::{bytes, column, gzip, queue_of, rejected, rows};
use crate::support::{Output, Rig, Running, Sandbox, ration, sorted_ids};

const REPLAY: &str = "replay orders.dlq --all --no-guard --rate max --yes";
/// Of processor time, which a busy machine does not stretch.
const MOST_SECONDS: u64 = 200;

/// Runs a command under the cap on time, and asserts that it stayed within `most_mib` of memory.
#[track_caller]
fn capped(sandbox: &Sandbox, line: &str, most_mib: i64) -> Output {
    let command = sandbox.command(&shlex::split(line).unwrap());
    let running = Running::start(ration::with_time_limit(command, MOST_SECONDS));
    let (output, peak) = running.wait_with_peak_mib();
    assert!(peak < most_mib, "{peak} MiB: {output}");
    output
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
        capped(&sandbox, look, 256).ok();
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
    capped(&sandbox, REPLAY, 256).ok();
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
    let report = capped(&sandbox, "group orders.dlq --format json", 256)
        .ok()
        .json();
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
fn a_line_past_the_size_limit_is_refused() {
    let (rig, sandbox) = queue_of(&[rejected("a", 0, "{}")]);
    let mut file = File::options()
        .append(true)
        .open(rig.file("orders.dlq"))
        .unwrap();
    file.write_all(br#"{"body":""#).unwrap();
    // Sparse, so that it takes no room.
    file.set_len(4 << 30).unwrap();
    for command in ["group orders.dlq", REPLAY] {
        capped(&sandbox, command, 768)
            .exits(1)
            .says("line 2")
            .says("limit of 256 MiB");
    }
    assert_eq!(rig.depth("orders"), 0);
    sandbox.dlq("inspect orders.dlq --limit 1").ok();
}

#[test]
fn lines_of_any_length_around_a_block_are_each_read_once_in_order() {
    let kibs = [1, 255, 0, 256, 1023, 3, 1024, 2500, 2500, 0, 700, 1100];
    let letter = |(n, kib): (usize, &usize)| rejected(&format!("m{n}"), 0, "x".repeat(kib << 10));
    let (_rig, sandbox) = queue_of(&kibs.iter().enumerate().map(letter).collect::<Vec<_>>());
    assert_eq!(
        column(&rows(&sandbox, "--all"), "size"),
        json!(kibs.map(|kib| kib << 10))
    );
}

#[test]
fn nothing_far_past_a_limit_is_examined() {
    let body = |n| json!({ "n": n, "note": "x".repeat(100_000) }).to_string();
    let letters = (0..30).map(|n| rejected(&format!("m{n}"), 0, body(n)));
    let (_rig, sandbox) = queue_of(&letters.collect::<Vec<_>>());
    let flags = "orders.dlq --limit 2 --where '.n < 2 or (.n > 2 and error)' --format json";
    sandbox
        .dlq(&format!("inspect {flags}"))
        .ok()
        .never_says("passed over");
    let plan = sandbox.dlq(&format!("dry-run {flags} --no-guard")).ok();
    let plan = plan.never_says("passed over").json();
    assert_eq!(json!([plan["selected"], plan["read"]]), json!([2, 3]));
}

#[test]
fn a_header_is_read_up_to_the_nesting_limit_and_refused_past_it() {
    let (rig, sandbox) = queue_of(&[]);
    let nested = |depth| {
        let (open, close) = ("[".repeat(depth), "]".repeat(depth));
        let line = format!(r#"{{"body":"","headers":[["deep",{open}1{close}]]}}"#);
        std::fs::write(rig.file("orders.dlq"), line).unwrap();
    };
    nested(250);
    capped(&sandbox, "inspect orders.dlq --reveal --format json", 256).ok();
    capped(&sandbox, "discard orders.dlq --all --why deep --yes", 256).ok();
    nested(1_000_000);
    capped(&sandbox, "group orders.dlq", 256)
        .exits(1)
        .says("nested");
}

#[test]
fn a_filter_that_runs_away_is_ended() {
    let (_rig, sandbox) = queue_of(&[rejected("a", 0, "{}")]);
    // Which limit a greedy one meets first depends on the machine's speed.
    let any_limit = "on one message";
    for (filter, limit) in [
        ("last(range(infinite))", "more than 5 seconds"),
        ("def f: 1 + f; f", any_limit),
        (r#""x" | until(false; . + .)"#, any_limit),
        (r#""x" * 3000000000"#, any_limit),
        (r#""x" * 4000000000000000000"#, any_limit),
        (r#""[" * 30000000 | fromjson"#, any_limit),
    ] {
        let line = format!("group orders.dlq --where '{filter}'");
        // Far above the limit, since a timer enforces that.
        capped(&sandbox, &line, 4096).exits(1).says(limit);
    }
}

#[test]
fn an_edit_that_is_ended_by_force_costs_no_message() {
    let (rig, sandbox) = queue_of(&[rejected("a", 0, "{}"), rejected("b", 0, "{}")]);
    let line = format!(r#"{REPLAY} --edit '.a = ("[" * 30000000 | fromjson)'"#);
    capped(&sandbox, &line, 4096).says("on one message");
    sandbox.dlq(REPLAY).ok();
    assert_eq!(sorted_ids(&rig.drain("orders")), ["a", "b"]);
}
