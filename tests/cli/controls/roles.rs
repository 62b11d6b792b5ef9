use super::{DISCARD, REDRIVE, Team};
use crate::support::PLANTED_EMAIL;

const PAYLOAD_READS: [&str; 5] = [
    "inspect orders.dlq --reveal",
    "inspect orders.dlq --grep planted",
    "group orders.dlq --where .payload",
    "dry-run orders.dlq --no-guard --grep planted",
    "export orders.dlq --all --to snapshot --reveal",
];

fn with_role(role: &str) -> Team {
    Team::with(&format!("[roles]\n{role} = [\"on*\"]"))
}

#[test]
fn metadata_can_look_but_neither_read_payloads_nor_change_anything() {
    let team = with_role("metadata");
    assert_eq!(team.allows("group orders.dlq")["total"], 6);
    team.allows("inspect orders.dlq");
    team.allows("dry-run orders.dlq --all --no-guard");
    let changes = [
        format!("{REDRIVE} --all"),
        format!("{DISCARD} --all"),
        "quarantine orders.dlq --all --why review --yes".to_owned(),
        "export orders.dlq --all --to snapshot".to_owned(),
        "dry-run orders.dlq --all --no-guard --edit .a=1".to_owned(),
        "prune --yes".to_owned(),
    ];
    for line in PAYLOAD_READS
        .into_iter()
        .chain(changes.iter().map(String::as_str))
    {
        team.refuses(line).says("role").never_says(PLANTED_EMAIL);
        let command = line.split(' ').next().unwrap();
        assert_eq!(
            team.oncall.audit().pop().unwrap()["action"],
            format!("{command}.refused")
        );
    }
    assert!(!team.oncall.path().join("snapshot").exists());
}

#[test]
fn payload_reads_payloads_and_changes_nothing() {
    let team = with_role("payload");
    team.oncall.dlq(PAYLOAD_READS[0]).ok().says(PLANTED_EMAIL);
    for line in &PAYLOAD_READS[1..] {
        team.oncall.dlq(line).ok();
    }
    team.refuses(&format!("{REDRIVE} --all"));
}

#[test]
fn replay_and_discard_are_separate_and_do_not_search() {
    for (role, allowed, other) in [("replay", REDRIVE, DISCARD), ("discard", DISCARD, REDRIVE)] {
        let team = with_role(role);
        team.refuses("quarantine orders.dlq --all --to orders --why review --yes")
            .says("role");
        team.refuses(&format!("{other} --all")).says("role");
        team.refuses(&format!("{allowed} --grep planted"))
            .says("payload role");
        assert_eq!(team.allows(&format!("{allowed} --all"))["selected"], 6);
    }
}

#[test]
fn someone_with_no_role_cannot_look() {
    let stranger = with_role("metadata");
    for line in ["group orders.dlq", "list", "status orders.dlq", "audit"] {
        stranger
            .colleague("visitor")
            .dlq(line)
            .exits(6)
            .says("metadata role");
    }
}

#[test]
fn losing_a_role_ends_resume_and_restore() {
    let mut team = Team::with("");
    let (discard, replay) = (
        team.discard("--id m-5"),
        super::archive::interrupted_replay(&team),
    );
    team.oncall = team.oncall.config("[roles]\nmetadata = [\"*\"]");
    team.refuses(&format!("replay --resume {replay} --yes"))
        .says("role");
    team.refuses(&format!("restore {discard} --yes"))
        .says("role");
}
