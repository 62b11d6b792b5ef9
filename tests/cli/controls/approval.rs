use std::fs;

use dlq::replay::plan_file::{PlanFile, SavedPlan};
use tempfile::TempDir;

use super::{DISCARD, REDRIVE, Team, actions, text};
use crate::support::{Output, Rig, Sandbox, letters};

const SAVE_REPLAY: &str = "dry-run orders.dlq --class transient --no-guard --why fixed";

/// `oncall` and `approver` have listed keys; `visitor` has one that is not listed.
struct Signers {
    team: Team,
    folder: TempDir,
}

impl Signers {
    fn requiring(approvals: &str) -> Self {
        Self::with(
            &format!("[queues.\"orders.dlq\"]\nrequire_approval = [{approvals}]"),
            "ed25519",
        )
    }

    fn with(config: &str, key_type: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let public_key = |name: &str| {
            let path = folder.path().join(name);
            let mut keygen = Sandbox::new().program("ssh-keygen");
            keygen
                .current_dir(&folder)
                .args(["-q", "-N", "", "-t", key_type, "-f"])
                .arg(&path);
            assert!(keygen.status().expect("ssh-keygen is needed").success());
            fs::read_to_string(path.with_extension("pub"))
                .unwrap()
                .trim()
                .to_owned()
        };
        let [oncall, approver, _] = ["oncall", "approver", "visitor"].map(public_key);
        let team = Team::with(&format!(
            "{config}\n[approvers]\noncall = [{oncall:?}]\napprover = [{approver:?}]"
        ));
        Self { team, folder }
    }

    fn path(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    fn save(&self, dry_run: &str) {
        self.team
            .oncall
            .dlq(&format!("{dry_run} --save-plan {}", self.path("plan")))
            .ok();
    }

    fn approve(&self, actor: &str, key: &str) -> Output {
        let line = format!(
            "approve {} --key {} --yes",
            self.path("plan"),
            self.path(key)
        );
        self.team.colleague(actor).dlq(&line)
    }

    fn save_approved(&self, dry_run: &str) {
        self.save(dry_run);
        self.approve("approver", "approver").ok();
    }

    fn run(&self, command: &str) -> String {
        format!("{command} --plan {} --yes", self.path("plan"))
    }

    /// Changes the plan and its digest, and keeps the signatures.
    fn rewrite(&self, change: impl FnOnce(&mut SavedPlan)) {
        let path = self.folder.path().join("plan");
        let mut old = PlanFile::parse(&path).unwrap();
        change(&mut old.plan);
        let mut new = PlanFile::new(old.plan);
        new.signatures = old.signatures;
        new.write(&path).unwrap();
    }

    /// Signs as `approve` would, with none of its checks.
    fn sign_by_hand(&self, key: &str) {
        let path = self.folder.path().join("plan");
        let mut file = PlanFile::parse(&path).unwrap();
        let (key, bytes) = (self.folder.path().join(key), file.signed_bytes());
        let signing = dlq::replay::signed::sign(&key, &bytes);
        file.signatures = vec![crate::support::block_on(signing).unwrap()];
        file.write(&path).unwrap();
    }
}

#[test]
fn an_approved_plan_runs_once_and_on_its_own_messages_only() {
    let signers = Signers::requiring("\"replay\"");
    let team = &signers.team;
    team.refuses(&format!("{REDRIVE} --all"))
        .says("approved plan");
    signers.save(SAVE_REPLAY);
    assert!(
        !fs::read_to_string(signers.path("plan"))
            .unwrap()
            .contains("planted")
    );
    team.refuses(&signers.run("replay")).says("approve");

    signers
        .approve("approver", "approver")
        .ok()
        .says("3 messages")
        .says("fixed")
        .says("m-4");
    team.rig.dead_letter(&letters("late", 2, &["TIMEOUT"]));
    assert_eq!(team.allows(&signers.run("replay"))["sent"], 3);
    assert_eq!(
        crate::support::ids(&team.rig.drain("orders")),
        ["m-0", "m-2", "m-4"]
    );
    assert!(
        team.oncall
            .audit()
            .iter()
            .any(|event| event["approver"] == "approver")
    );
    team.refuses(&signers.run("replay"));
}

#[test]
fn a_used_plan_is_refused_even_when_its_messages_are_back() {
    let signers = Signers::requiring("\"discard\"");
    let team = &signers.team;
    team.refuses(&format!("{DISCARD} --all"));
    signers.save_approved("dry-run orders.dlq --all --discard --why obsolete");
    team.oncall
        .dlq(&signers.run("replay"))
        .exits(2)
        .says("is a discard");
    let id = text(&team.allows(&signers.run("discard"))["operation_id"]);
    let on_record = |event: &serde_json::Value| {
        event["actor"] == "oncall" && event["approver"] == "approver" && event["why"] == "obsolete"
    };
    assert!(team.oncall.audit().iter().any(on_record));
    team.allows(&format!("restore {id} --yes"));
    team.refuses(&signers.run("discard")).says(&id);
}

#[test]
fn a_discard_that_needs_no_approval_names_its_actor_as_approver() {
    let team = Team::with("");
    team.discard("--all");
    assert!(
        team.oncall
            .audit()
            .iter()
            .any(|event| event["approver"] == "oncall" && event["why"] == "obsolete")
    );
}

#[test]
fn an_edited_plan_is_refused_but_a_reformatted_one_is_not() {
    let signers = Signers::requiring("\"replay\"");
    signers.save_approved(SAVE_REPLAY);
    let signed = fs::read_to_string(signers.path("plan")).unwrap();

    fs::write(
        signers.path("plan"),
        signed.replace("\"fixed\"", "\"other\""),
    )
    .unwrap();
    signers.team.refuses(&signers.run("replay")).says("edited");
    signers
        .approve("approver", "approver")
        .exits(6)
        .says("edited");

    fs::write(signers.path("plan"), &signed).unwrap();
    signers.rewrite(|plan| plan.letters.truncate(1));
    signers.team.refuses(&signers.run("replay")).says("edited");

    fs::write(
        signers.path("plan"),
        format!("\u{feff}{}", signed.replace('\n', "\r\n\t")),
    )
    .unwrap();
    let widened = signers
        .team
        .oncall
        .dlq(&format!("{} --rate max", signers.run("replay")));
    assert!([2, 6].contains(&widened.code), "{widened}");
    assert_eq!(signers.team.allows(&signers.run("replay"))["sent"], 3);
}

#[test]
fn an_expired_plan_can_be_neither_approved_nor_run() {
    let signers = Signers::requiring("\"replay\"");
    signers.save(SAVE_REPLAY);
    signers.rewrite(|plan| plan.expires = plan.created);
    signers
        .approve("approver", "approver")
        .exits(6)
        .says("expired");
    signers.sign_by_hand("approver");
    signers.team.refuses(&signers.run("replay")).says("expired");
}

#[test]
fn self_approval_is_refused_by_name_and_by_key() {
    let signers = Signers::requiring("\"replay\"");
    signers.save(SAVE_REPLAY);
    signers
        .approve("oncall", "approver")
        .exits(6)
        .says("self-approval");
    signers
        .approve("approver", "oncall")
        .exits(6)
        .says("self-approval");
    signers.sign_by_hand("oncall");
    signers
        .team
        .refuses(&signers.run("replay"))
        .says("self-approval");
    assert_eq!(
        actions(&signers.team.oncall.audit()).last().unwrap(),
        "replay.refused"
    );

    signers.approve("approver", "approver").ok();
    signers
        .team
        .colleague("approver")
        .dlq(&signers.run("replay"))
        .exits(6)
        .says("self-approval");
    let renamed = signers.team.colleague("somebody");
    renamed.write(
        ".ssh/id_ed25519.pub",
        fs::read(signers.path("approver.pub")).unwrap(),
    );
    renamed
        .dlq(&signers.run("replay"))
        .exits(6)
        .says("own SSH key");
    assert_eq!(signers.team.allows(&signers.run("replay"))["sent"], 3);
}

#[test]
fn an_unlisted_signer_is_refused() {
    let signers = Signers::requiring("\"replay\"");
    signers.save(SAVE_REPLAY);
    signers
        .approve("approver", "visitor")
        .exits(6)
        .says("not a listed approver");
    signers.sign_by_hand("visitor");
    signers
        .team
        .refuses(&signers.run("replay"))
        .says("not a listed approver");
}

#[test]
fn a_signer_needs_the_approve_role() {
    let roles = |approve| format!("[roles]\nreplay = [\"oncall\"]\napprove = [{approve:?}]");
    let signers = Signers::with(&roles("lead"), "ed25519");
    signers.save(SAVE_REPLAY);
    signers
        .approve("approver", "approver")
        .exits(6)
        .says("approve role");
    signers.sign_by_hand("approver");
    signers
        .team
        .refuses(&signers.run("replay"))
        .says("approve role");
    Signers::with(&roles("approver"), "ed25519").save_approved(SAVE_REPLAY);
}

#[test]
fn the_usual_key_is_found_whatever_its_type_and_nothing_is_signed_unasked() {
    for key_type in ["ed25519", "ecdsa", "rsa"] {
        let signers = Signers::with("", key_type);
        signers.save(SAVE_REPLAY);
        let (approver, line) = (
            signers.team.colleague("approver"),
            format!("approve {}", signers.path("plan")),
        );
        approver
            .dlq(&format!("{line} --yes"))
            .exits(6)
            .says("--key");
        fs::create_dir(approver.path().join(".ssh")).unwrap();
        for half in ["", ".pub"] {
            let usual = approver.path().join(format!(".ssh/id_{key_type}{half}"));
            fs::copy(signers.path(&format!("approver{half}")), usual).unwrap();
        }
        approver.dlq(&line).exits(2).says("--yes");
        approver
            .dlq(&format!("{line} --yes"))
            .ok()
            .says("Approved by approver");
        assert_eq!(actions(&approver.audit()), ["approve"]);
    }
}

#[test]
fn an_edit_can_need_approval_where_a_plain_replay_does_not() {
    let signers = Signers::requiring("\"edit\"");
    let (team, edit) = (
        &signers.team,
        "--edit '.payload.email = \"new.secret@example.com\"'",
    );
    team.refuses(&format!("{REDRIVE} --all {edit}"))
        .says("edit");
    signers.save(&format!("{SAVE_REPLAY} {edit}"));
    signers
        .approve("approver", "approver")
        .ok()
        .says(".payload.email")
        .never_says("new.secret");
    assert!(
        !fs::read_to_string(signers.path("plan"))
            .unwrap()
            .contains("new.secret")
    );
    assert_eq!(team.allows(&signers.run("replay"))["sent"], 3);
    assert!(String::from_utf8_lossy(&team.rig.drain("orders")[0].body).contains("new.secret"));
    assert_eq!(team.allows(&format!("{REDRIVE} --all"))["sent"], 3);
    team.oncall
        .dlq("audit --id m-0")
        .ok()
        .says("edited .payload.email");
}

#[test]
fn quarantine_is_left_only_by_an_approved_plan() {
    let signers = Signers::requiring("\"release\"");
    let team = &signers.team;
    team.refuses("quarantine orders.dlq --all --to orders --why review --yes");
    let moved = team.allows("quarantine orders.dlq --class permanent --why review --yes");
    team.refuses(&format!("restore {} --yes", text(&moved["operation_id"])));
    team.refuses("replay orders.dlq.quarantine --all --no-guard --yes")
        .says("quarantine");
    team.refuses("discard orders.dlq.quarantine --all --why done --yes")
        .says("quarantine");
    signers.save_approved("dry-run orders.dlq.quarantine --all --no-guard");
    assert_eq!(team.allows(&signers.run("replay"))["sent"], 3);
    assert_eq!(team.rig.depth("orders"), 3);
}

#[test]
fn a_plan_runs_only_on_its_own_broker() {
    let signers = Signers::requiring("\"replay\"");
    signers.save_approved(SAVE_REPLAY);
    let elsewhere = Team::with(signers.team.config.trim_start_matches("version = 1"));
    elsewhere
        .refuses(&signers.run("replay"))
        .says("belongs to the broker");
    let unnamed = signers.team.colleague("oncall").without_env("DLQ_BROKER");
    unnamed.dlq(&signers.run("replay")).ok();
    assert_eq!(signers.team.rig.depth("orders"), 3);
}

#[test]
fn quarantine_is_no_way_round_approval() {
    let team = Signers::requiring("\"replay\", \"discard\"").team;
    team.refuses("quarantine orders.dlq --all --to orders --why review --yes")
        .says("policy");
    team.allows("quarantine orders.dlq --all --why review --yes");
    team.refuses("replay orders.dlq.quarantine --all --no-guard --yes");
    team.refuses("discard orders.dlq.quarantine --all --why done --yes");
}
