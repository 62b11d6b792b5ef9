use serde_json::json;

use super::{DISCARD, REDRIVE, Team, actions};
use crate::support::{Consumer, Rig};

#[test]
fn a_flag_can_tighten_a_ceiling_but_not_loosen_it() {
    let team = Team::with_rules("max_rate = 40\nmax_batch = 2");
    for loose in ["--rate 41", "--rate max", "--batch 3"] {
        team.refuses(&format!("{REDRIVE} --all {loose}"))
            .says("policy");
        team.refuses(&format!("dry-run orders.dlq --no-guard --all {loose}"));
    }
    assert!(actions(&team.oncall.audit()).contains(&"replay.refused".to_owned()));
    for allowed in ["", "--rate 40 --batch 2", "--rate 30 --batch 1"] {
        assert_eq!(
            team.allows(&format!("{REDRIVE} --limit 2 {allowed}"))["sent"],
            2
        );
    }
}

#[test]
fn a_rule_for_an_event_type_binds_only_that_type() {
    let rules = |pattern| format!("[event_types.\"{pattern}\"]\nmax_rate = 5");
    let line = format!("{REDRIVE} --all --rate max");
    Team::with(&rules("Order*")).refuses(&line);
    assert_eq!(Team::with(&rules("Payment*")).allows(&line)["sent"], 6);
}

#[test]
fn a_rule_for_another_queue_is_not_in_the_way() {
    let team = Team::with("[queues.\"payments.*\"]\nrequire_approval = [\"replay\"]");
    assert_eq!(team.allows(&format!("{REDRIVE} --all"))["sent"], 6);
}

#[test]
fn the_guard_can_be_made_compulsory() {
    let team = Team::with_rules("allow_no_guard = false");
    let _consumer = Consumer::healthy(&team.rig);
    team.refuses(&format!("{REDRIVE} --all")).says("--no-guard");
    team.refuses("replay orders.dlq --all --yes --max-failure-rate 100");
    assert_eq!(
        team.allows("replay orders.dlq --limit 2 --yes --watch 200ms")["sent"],
        2
    );
}

#[test]
fn a_required_flag_must_be_on() {
    for source in ["file = \"fixed\"", "command = \"test -e fixed\""] {
        let team = Team::with(&format!(
            "flags.fix = {{ {source} }}\n[queues.\"*\"]\nrequire_flags = [\"fix\"]"
        ));
        team.refuses(&format!("{REDRIVE} --all")).says("fix");
        team.oncall.write("fixed", "");
        assert_eq!(team.allows(&format!("{REDRIVE} --all"))["sent"], 6);
    }
}

#[test]
fn only_the_listed_classes_are_replayed_unattended() {
    let team = Team::with_rules("unattended_classes = [\"transient\"]");
    team.refuses(&format!("{REDRIVE} --all")).says("unattended");
    assert_eq!(
        team.allows(&format!("{REDRIVE} --class transient"))["sent"],
        3
    );
}

#[test]
fn a_message_older_than_the_deduplication_window_is_not_replayed_unattended() {
    let team = Team::with_rules("dedup_window = \"1d\"");
    let death = json!([{"queue": "orders", "reason": "rejected", "count": 1, "time": {"$timestamp": 1_700_000_000}}]);
    let old = json!({"broker": "rabbitmq", "properties": {"message_id": "old"}, "headers": [["x-death", death]], "body": "{}"});
    team.rig.append("orders.dlq", &[old]);
    team.refuses(&format!("{REDRIVE} --all"))
        .says("deduplication");
    assert_eq!(team.allows(&format!("{REDRIVE} --since 1d"))["sent"], 6);
}

#[test]
fn a_class_that_needs_quarantine_leaves_no_other_way() {
    let team = Team::with_rules(
        "owner = \"billing\"\nquarantine_classes = [\"permanent\"]\nquarantine_queue = \"review\"",
    );
    for change in [REDRIVE, DISCARD] {
        team.refuses(&format!("{change} --all")).says("quarantine");
    }
    assert_eq!(
        team.allows(&format!("{REDRIVE} --class transient"))["sent"],
        3
    );
    team.allows("quarantine orders.dlq --class permanent --why review --yes");
    assert_eq!(team.rig.depth("review"), 3);
    assert_eq!(
        team.allows("discard review --all --why reviewed --yes")["discarded"],
        3
    );
}

#[test]
fn a_resumed_run_is_bound_by_the_policy_too() {
    let team = Team::with_rules("max_rate = 40");
    let id = super::archive::interrupted_replay(&team);
    team.refuses(&format!("replay --resume {id} --yes --rate max"));
    team.allows(&format!("replay --resume {id} --yes --rate 40"));
    assert_eq!(team.rig.depth("orders.dlq"), 0);
}

#[test]
fn with_no_rule_to_get_round_any_queue_can_be_the_quarantine() {
    let team = Team::with_rules("owner = \"billing\"");
    team.rig.append("review", &[]);
    team.allows("quarantine orders.dlq --all --to review --why review --yes");
    assert_eq!(team.rig.depth("review"), 6);
}
