//! Changes to queues whose messages are hard to tell apart, and flags that must be no way round
//! the guard or the policy.

use serde_json::{Value, json};

use crate::support::rigs::Rig;
use crate::support::rigs::file::FileRig;
use crate::support::{Consumer, Sandbox, wait_until};

fn dead(source: &str, body: &str) -> Value {
    let time = jiff::Timestamp::now().as_second() + 1;
    let death =
        json!({"queue": source, "reason": "rejected", "count": 1, "time": {"$timestamp": time}});
    json!({"broker": "rabbitmq", "headers": [["x-death", [death]]], "body": body})
}

#[test]
fn a_resume_never_removes_identical_copies_that_it_did_not_select() {
    let rig = FileRig::new();
    rig.append("orders.dlq", &vec![dead("orders", "same"); 100]);
    let sandbox = Sandbox::on(&rig);
    let mut run = sandbox.start("replay orders.dlq --limit 20 --no-guard --rate 5 --yes");
    wait_until("some are sent", || rig.depth("orders") >= 5);
    run.signal(libc::SIGKILL);
    run.wait();

    let status = sandbox.dlq("status --format json").exits(0).json();
    let id = status["operations"][0]["operation_id"].as_str().unwrap();
    sandbox
        .dlq(&format!("replay --resume {id} --rate max --yes"))
        .exits(0);
    assert!(rig.depth("orders") >= 20);
    assert!(
        rig.depth("orders.dlq") >= 80,
        "{} are left",
        rig.depth("orders.dlq")
    );
}

#[test]
fn a_later_dead_letter_with_the_same_body_stands_for_one_message_of_its_own_source() {
    let rig = FileRig::new();
    rig.append("orders.dlq", &vec![dead("orders", "same"); 20]);
    let (sandbox, _consumer) = (Sandbox::on(&rig), Consumer::healthy(&rig));
    let replay = sandbox
        .dlq("replay orders.dlq --all --rate 1000 --watch 200ms --yes --format json")
        .exits(0)
        .json();
    let report = format!(
        "report {} --format json",
        replay["replay_id"].as_str().unwrap()
    );
    let later = |source| {
        let mut line = dead(source, "same");
        line["key"] = json!("so that it is no twin");
        rig.append("orders.dlq", &[line]);
        sandbox.dlq(&report).exits(0);
        sandbox.dlq(&report).exits(0).json()["failed_again"].clone()
    };
    assert_eq!(later("refunds"), 0);
    assert_eq!(later("orders"), 1);
}

#[test]
fn a_huge_canary_still_stops_at_a_broken_consumer() {
    let rig = FileRig::new();
    rig.append(
        "orders.dlq",
        &(0..400)
            .map(|n| dead("orders", &n.to_string()))
            .collect::<Vec<_>>(),
    );
    let _consumer = Consumer::broken(&rig);
    let replay = Sandbox::on(&rig)
        .dlq("replay orders.dlq --all --canary 100000 --yes --format json")
        .exits(3)
        .json();
    assert!(replay["sent"].as_u64().unwrap() < 100, "{replay}");
}

#[test]
fn approval_is_not_shed_by_moving_messages_elsewhere() {
    let rig = FileRig::new();
    rig.append("orders.dlq", &[dead("orders", "1")]);
    rig.append("junk", &[]);
    let config = "version = 1\n[queues.\"*.dlq\"]\nrequire_approval = [\"discard\"]\n[queues.\"ord*\"]\nquarantine_queue = \"review\"\n";
    let sandbox = Sandbox::on(&rig).config(config);
    sandbox
        .dlq("replay orders.dlq --all --no-guard --to junk --yes")
        .exits(6)
        .says("approved plan");
    sandbox
        .dlq("quarantine orders.dlq --all --why look --yes")
        .exits(6)
        .says("fewer approvals");
    sandbox
        .dlq("replay orders.dlq --all --no-guard --yes")
        .exits(0);
}

#[test]
fn status_tells_queues_of_one_name_apart_by_their_broker() {
    let sandbox = Sandbox::new();
    for folder in ["staging", "live"] {
        sandbox.write(
            &format!("{folder}/dead.jsonl"),
            dead("orders", "1").to_string(),
        );
        let discard = format!("--broker file:{folder} discard dead --all --why old --yes");
        sandbox.dlq(&discard).ok();
    }
    sandbox.dlq("status").ok().says("/staging").says("/live");
}

#[test]
fn an_edit_that_makes_a_name_of_a_value_leaves_no_trace_of_it() {
    let rig = FileRig::new();
    rig.append(
        "orders.dlq",
        &[dead("orders", r#"{"who":"Zelda","by":{}}"#)],
    );
    let sandbox = Sandbox::on(&rig);
    let change = "orders.dlq --all --no-guard --edit '.by[.who] = 1 | .all = {(.who): 1}'";
    for line in [
        format!("dry-run {change} --format json --save-plan state/plan.json"),
        format!("replay {change} --yes"),
    ] {
        sandbox
            .dlq(&line)
            .ok()
            .says("<new name>")
            .never_says("Zelda");
    }
    assert_eq!(sandbox.state_files_with("Zelda").len(), 0);
    let sent = std::fs::read_to_string(rig.file("orders")).unwrap();
    assert_eq!(sent.matches("Zelda").count(), 3);
}
