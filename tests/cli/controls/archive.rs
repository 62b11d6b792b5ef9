use std::fs;
use std::os::unix::fs::PermissionsExt;

use age::secrecy::ExposeSecret;

use super::{DISCARD, REDRIVE, Team, text};
use crate::support::{PLANTED_EMAIL, Rig, Running, letters};

const PRUNE_ALL: &str = "prune --older-than 0s --yes";

/// A replay that has sent something, and has minutes to go.
fn slow_replay(team: &Team) -> Running {
    team.rig.dead_letter(&letters("more", 60, &["TIMEOUT"]));
    let mut replay = team
        .oncall
        .start(&format!("{REDRIVE} --all --rate 1 --format json"));
    replay.wait_until("a message is sent", || team.rig.depth("orders") > 0);
    replay
}

pub fn interrupted_replay(team: &Team) -> String {
    let mut replay = slow_replay(team);
    replay.signal(libc::SIGINT);
    text(&replay.wait().exits(130).json()["replay_id"])
}

#[test]
fn the_state_folder_is_private_and_holds_neither_payload_nor_key() {
    let team = Team::with("");
    let id = team.discard("--grep planted.secret");
    for secret in [PLANTED_EMAIL, "planted", "AGE-SECRET-KEY"] {
        assert_eq!(
            team.oncall.state_files_with(secret),
            [] as [std::path::PathBuf; 0]
        );
    }
    let (state, key) = (
        team.oncall.state_dir(),
        team.oncall.path().join(".local/share/dlq/archive-key.txt"),
    );
    let files = fs::read_dir(state.join("operations").join(id))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in files.chain([state.join("audit.jsonl"), state.clone(), key]) {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{}",
            path.display()
        );
    }
}

#[test]
fn nothing_is_removed_without_a_key() {
    let mut team = Team::with("");
    let not_a_key = team.oncall.write("notes.txt", "not a key");
    team.oncall = team.oncall.env("DLQ_ARCHIVE_KEY", not_a_key);
    team.oncall
        .dlq(&format!("{DISCARD} --all"))
        .exits(1)
        .says("notes.txt");
    assert_eq!(team.rig.depth("orders.dlq"), 6);
}

#[test]
#[expect(deprecated, reason = "many teams have only classic X25519 recipients")]
fn the_teams_key_opens_an_archive_and_a_colleagues_does_not() {
    let (classic, post_quantum) = (
        age::x25519::Identity::generate(),
        age::pq::Identity::generate(),
    );
    let keys = [
        (classic.to_public().to_string(), classic.to_string()),
        (
            post_quantum.to_public().to_string(),
            post_quantum.to_string(),
        ),
    ];
    for (recipient, secret) in keys {
        let team = Team::with(&format!("[archive]\nrecipients = [{recipient:?}]"));
        let restore = format!("restore {} --yes", team.discard("--all"));
        let colleague = team
            .colleague("lead")
            .env("DLQ_STATE_DIR", team.oncall.state_dir().to_str().unwrap());
        colleague.dlq(&restore).exits(1).says("--identity");
        assert_eq!(team.rig.depth("orders.dlq"), 0);
        colleague.write(
            "team.txt",
            format!("# team\r\n{}\r\n", secret.expose_secret()),
        );
        colleague
            .dlq(&format!("{restore} --identity team.txt"))
            .ok();
        assert_eq!(team.rig.depth("orders.dlq"), 6);
    }
}

#[test]
fn an_archive_is_pruned_after_its_retention_and_on_the_record() {
    let team = Team::with("");
    let id = team.discard("--all");
    let report = team.oncall.dlq(&format!("report {id}"));
    report.says(&format!("restore {id}"));
    assert_eq!(team.allows("prune --yes")["pruned"], 0);
    assert_eq!(team.allows("prune --older-than 0s --dry-run")["pruned"], 1);
    team.oncall
        .dlq("prune --older-than 0s")
        .exits(2)
        .says("--yes");

    assert_eq!(team.allows(PRUNE_ALL)["pruned"], 1);
    let event = team.oncall.audit().pop().unwrap();
    assert_eq!(
        [&event["action"], &event["operation"], &event["queue"]],
        ["prune", &id, "orders.dlq"]
    );
    assert_eq!(team.oncall.state_files_with("age-encryption.org").len(), 0);
    team.oncall
        .dlq(&format!("restore {id} --yes"))
        .exits(1)
        .says("pruned");
    team.oncall
        .dlq(&format!("report {id}"))
        .ok()
        .says("obsolete")
        .says("pruned")
        .never_says(&format!("restore {id}"));
    assert_eq!(team.allows(PRUNE_ALL)["pruned"], 0);
}

#[test]
fn a_flag_cannot_shorten_the_teams_retention() {
    let team = Team::with("[archive]\nretention = \"7d\"");
    let id = team.discard("--all");
    team.refuses(PRUNE_ALL).says("policy");
    assert_eq!(team.allows("prune --older-than 8d --yes")["pruned"], 0);
    team.allows(&format!("restore {id} --yes"));

    let brief = Team::with("[archive]\nretention = \"0s\"");
    brief.discard("--all");
    assert_eq!(brief.allows("prune --yes")["pruned"], 1);
}

#[test]
fn a_run_that_is_going_on_or_can_be_resumed_is_never_pruned() {
    let team = Team::with("");
    let mut replay = slow_replay(&team);
    assert_eq!(team.allows(PRUNE_ALL)["archives"][0]["kept"], "running");
    replay.signal(libc::SIGKILL);
    replay.wait();
    let archive = &team.allows(PRUNE_ALL)["archives"][0];
    assert_eq!(archive["kept"], "resumable");
    team.allows(&format!(
        "replay --resume {} --yes --rate max",
        text(&archive["operation"])
    ));
    assert_eq!(team.allows(PRUNE_ALL)["pruned"], 1);
}
