//! Config, policy, roles, approval, archives and the audit file: what each rule allows and refuses.

mod approval;
mod archive;
mod audit;
mod config;
mod connection;
mod formats;
mod policy;
mod roles;

use serde_json::Value;

use crate::support::rigs::file::FileRig;
use crate::support::{Output, Rig, Sandbox, letters};

/// Replays with no consumer and no waiting.
const REDRIVE: &str = "replay orders.dlq --no-guard --yes";
const DISCARD: &str = "discard orders.dlq --why obsolete --yes";

/// Six dead letters: `m-0`, `m-2` and `m-4` are transient, and the others permanent.
struct Team {
    rig: FileRig,
    config: String,
    /// The machine of `oncall`.
    oncall: Sandbox,
}

impl Team {
    fn with(config: &str) -> Self {
        let (rig, config) = (FileRig::new(), format!("version = 1\n{config}"));
        rig.dead_letter(&letters("m", 6, &["TIMEOUT", "VALIDATION_FAILED"]));
        let oncall = Sandbox::on(&rig).config(&config).env("DLQ_ACTOR", "oncall");
        Self {
            rig,
            config,
            oncall,
        }
    }

    fn with_rules(rules: &str) -> Self {
        Self::with(&format!("[queues.\"orders.dlq\"]\n{rules}"))
    }

    /// Another person's machine.
    fn colleague(&self, name: &str) -> Sandbox {
        Sandbox::on(&self.rig)
            .config(&self.config)
            .env("DLQ_ACTOR", name)
    }

    #[track_caller]
    fn allows(&self, line: &str) -> Value {
        self.oncall
            .dlq(&format!("{line} --format json"))
            .ok()
            .json()
    }

    /// Exit 6, with every queue as it was.
    #[track_caller]
    fn refuses(&self, line: &str) -> Output {
        let before = self.queues();
        let output = self.oncall.dlq(line).exits(6);
        assert!(self.queues() == before, "a queue changed: {output}");
        output
    }

    fn queues(&self) -> [Vec<u8>; 3] {
        ["orders", "orders.dlq", "orders.dlq.quarantine"]
            .map(|queue| std::fs::read(self.rig.file(queue)).unwrap_or_default())
    }

    /// Discards the selection, and gives the operation's ID.
    #[track_caller]
    fn discard(&self, selection: &str) -> String {
        text(&self.allows(&format!("{DISCARD} {selection}"))["operation_id"])
    }
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn actions(events: &[Value]) -> Vec<String> {
    events.iter().map(|event| text(&event["action"])).collect()
}
