//! `list`, `check` and `doctor` on files, and the monitoring examples.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::rigs::file::FileRig;
use crate::support::{Consumer, PLANTED_EMAIL, Rig, Running, Sandbox, letters};

const MONITORING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/monitoring");
const OWNED: &str =
    "[queues.'orders.dlq']\nowner = 'payments'\nrunbook = 'https://example.org/orders'\n";

fn filled(count: usize) -> FileRig {
    let rig = FileRig::new();
    rig.dead_letter(&letters("a", count, &["TIMEOUT"]));
    rig
}

fn promtool(sandbox: &Sandbox, script: &str) {
    let mut command: Command = sandbox.program("sh");
    command.args(["-ec", script]).env("MONITORING", MONITORING);
    Running::start(command).wait().ok();
}

/// A dead letter that records its reason, event type and time of failure.
fn failure(reason: &str, event_type: &str) -> Value {
    let body = json!({
        "eventId": "1", "eventName": event_type, "consumer": "billing", "attempts": 1,
        "failureClass": reason, "failedAt": "2020-01-01T00:00:00Z", "payload": {},
    });
    json!({"broker": "rabbitmq", "body": body.to_string()})
}

#[test]
fn list_puts_the_deepest_first_and_names_sources_and_owners() {
    let rig = filled(2);
    rig.publish("billing_error", &letters("b", 5, &["TIMEOUT"]));
    let sandbox = Sandbox::on(&rig).config(OWNED);
    let listed = sandbox.dlq("list --format jsonl").ok().jsonl();
    let rows: Vec<_> = listed
        .iter()
        .map(|row| json!([row["queue"], row["depth"], row["sources"], row["owner"]]))
        .collect();
    assert_eq!(
        rows,
        [
            json!(["billing_error", 5, [], null]),
            json!(["orders.dlq", 2, ["orders"], "payments"])
        ]
    );
    sandbox.dlq("list").ok().says("group billing_error");
}

#[test]
fn check_gives_one_line_and_a_monitoring_exit_code() {
    let rig = filled(3);
    let sandbox = Sandbox::on(&rig).config(&format!("{OWNED}check.warn_depth = 1\n"));
    let line = sandbox.dlq("check").exits(1).stdout;
    assert_eq!(
        line,
        "WARNING orders.dlq: depth 3 is over 1; owner payments; runbook https://example.org/orders\n"
    );
    sandbox
        .dlq("check --warn-depth 3")
        .ok()
        .says("OK orders.dlq");
    sandbox.dlq("check orders.dlq --critical-depth 2").exits(2);
}

#[test]
fn every_failure_of_check_is_unknown() {
    let rig = filled(0);
    for line in [
        "check typo",
        "check --nonsense",
        "check --warn-inflow NaN",
        "check --warn-age soon",
        "check --watch --scan",
        "--format yaml check",
    ] {
        Sandbox::on(&rig).dlq(line).exits(3);
    }
    Sandbox::on(&rig)
        .config("[queues.a.check]\nwarn_dept = 1\n")
        .dlq("check")
        .exits(3)
        .says("warn_dept");
    Sandbox::new().dlq("check").exits(3).says("UNKNOWN");
    Sandbox::new()
        .dlq("check --format prometheus")
        .exits(3)
        .says("dlq_check_complete{broker=\"\"} 0");
    Sandbox::new()
        .env("DLQ_BROKER", "file:.")
        .dlq("check")
        .exits(3)
        .says("no dead-letter queue");
    Sandbox::on(&rig).dlq("list --format prometheus").exits(2);
}

#[test]
fn inflow_and_a_held_depth_come_from_earlier_checks() {
    let rig = filled(1);
    let sandbox = Sandbox::on(&rig);
    sandbox
        .dlq("check --warn-inflow 2")
        .exits(3)
        .says("two checks");
    rig.dead_letter(&letters("b", 20, &["TIMEOUT"]));
    sandbox.dlq("check --warn-inflow 2").exits(1).says("inflow");
    sandbox.dlq("check --critical-depth 10 --depth-for 1h").ok();
    sandbox
        .dlq("check --critical-depth 0 --depth-for 1h")
        .exits(3);
    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox
        .dlq("check --critical-depth 10 --depth-for 1s")
        .exits(2)
        .says("has been for");
}

#[test]
fn a_review_deadline_needs_an_age_and_a_flag_cannot_extend_it() {
    let rig = FileRig::new();
    rig.append(rig.dlq(), &[failure("TIMEOUT", "PaymentTaken")]);
    let by_queue = Sandbox::on(&rig).config("[queues.'*']\nreview_deadline = '2d'\n");
    by_queue.dlq("check --warn-depth 9").exits(3).says("--scan");
    by_queue
        .dlq("check --warn-depth 9 --scan --review-deadline 9000d")
        .exits(2)
        .says("past its review deadline");
    for (pattern, code) in [("Payment*", 2), ("Refund*", 0)] {
        let by_type = Sandbox::on(&rig).config(&format!(
            "[event_types.'{pattern}']\nreview_deadline = '2d'\n"
        ));
        by_type.dlq("check --warn-depth 9 --scan").exits(code);
    }
}

#[test]
fn a_replay_that_failed_again_trips_its_threshold() {
    let rig = filled(20);
    let sandbox = Sandbox::on(&rig);
    sandbox.dlq("check --critical-replay-failures 50").ok();
    let _consumer = Consumer::broken(&rig);
    sandbox.dlq("replay orders.dlq --all --yes").exits(3);
    sandbox
        .dlq("check --critical-replay-failures 50")
        .exits(2)
        .says("100.0% of the latest replay");
}

#[test]
fn scanned_metrics_are_bounded_redacted_and_valid() {
    let rig = FileRig::new();
    let mut lines: Vec<_> = (0..100)
        .map(|number| failure(&format!("CAUSE_{number}"), PLANTED_EMAIL))
        .collect();
    lines.push(failure("CAUSE_0", "a\"} 1\ndlq_forged{b=\"\\\u{1b}[2J"));
    rig.append(rig.dlq(), &lines);
    let sandbox = Sandbox::on(&rig).config(OWNED);
    let metrics = sandbox
        .dlq("check --scan --format prometheus")
        .exits(1)
        .never_says(PLANTED_EMAIL)
        .never_says("\ndlq_forged")
        .never_says("\u{1b}")
        .stdout;
    let reasons = metrics
        .lines()
        .filter(|line| line.starts_with("dlq_messages_by_reason"));
    let counts: Vec<u64> = reasons
        .map(|line| line.rsplit(' ').next().unwrap().parse().unwrap())
        .collect();
    assert_eq!((counts.len(), counts.iter().sum()), (21, 101));
    assert!(
        sandbox
            .audit()
            .iter()
            .any(|event| event["action"] == "check")
    );
    sandbox.write("dlq.prom", metrics);
    promtool(&sandbox, "promtool check metrics < dlq.prom");
}

#[test]
fn the_example_rules_fire_and_the_examples_use_only_documented_metrics() {
    promtool(
        &Sandbox::new(),
        r#"promtool check rules "$MONITORING/alerts.yml"; promtool test rules "$MONITORING/alerts.test.yml""#,
    );
    let read = |name: &str| std::fs::read_to_string(format!("{MONITORING}/{name}")).unwrap();
    let dashboard: Value = serde_json::from_str(&read("dashboard.json")).unwrap();
    let (source, manual) = (
        read("../src/commands/check/prometheus.rs"),
        read("../docs/monitoring.md"),
    );
    for metric in regex::Regex::new(r"dlq_\w+")
        .unwrap()
        .find_iter(&format!("{dashboard}{}", read("alerts.yml")))
    {
        let metric = metric.as_str();
        assert!(
            source.contains(&format!("\"{metric}\"")) && manual.contains(&format!("`{metric}`")),
            "{metric}"
        );
    }
}

#[test]
fn watch_checks_again_until_it_is_interrupted() {
    let rig = filled(0);
    let sandbox = Sandbox::on(&rig);
    let mut watch = sandbox.start("check --watch --interval 1s");
    watch.wait_until("the first check", || has_sampled(&sandbox, 0));
    rig.publish(rig.dlq(), &letters("a", 4, &["TIMEOUT"]));
    watch.wait_until("a later check", || has_sampled(&sandbox, 4));
    watch.signal(libc::SIGINT);
    watch
        .wait()
        .exits(1)
        .says("OK orders.dlq")
        .says("WARNING orders.dlq");
}

/// Whether a check has stored a sample of this depth.
fn has_sampled(sandbox: &Sandbox, depth: u64) -> bool {
    let files = std::fs::read_dir(sandbox.state_dir())
        .into_iter()
        .flatten()
        .flatten();
    let mut texts = files.filter_map(|file| std::fs::read_to_string(file.path()).ok());
    texts.any(|text| text.contains(&format!("\"depth\":{depth},")))
}

#[test]
fn doctor_wants_an_owner_unless_the_config_accepts_none() {
    let rig = filled(0);
    Sandbox::on(&rig)
        .dlq("doctor --strict")
        .exits(1)
        .says("no-owner")
        .says("Fix: ");
    Sandbox::on(&rig).config(OWNED).dlq("doctor --strict").ok();
    Sandbox::on(&rig)
        .config("[queues.'*'.check]\naccept = ['no-owner']\n")
        .dlq("doctor --strict")
        .ok();
}

#[test]
fn long_names_stay_whole_in_eighty_columns() {
    let (rig, source) = (
        FileRig::new(),
        "commerce.order-events.fulfilment.warehouse.v2",
    );
    let queue = format!("{source}-dlt");
    rig.append(source, &[]);
    rig.append(&queue, &[failure("TIMEOUT", "OrderPlaced")]);
    let listed = Sandbox::on(&rig)
        .dlq("list")
        .ok()
        .says(&format!("Sources: {source};"));
    assert!(listed.stdout.lines().any(|line| line == queue), "{listed}");
}
