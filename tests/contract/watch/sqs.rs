use serde_json::{Value, json};

use super::{broken, entry};
use crate::sqs::proxy::{Call, FaultProxy, Reply};
use crate::support::rigs::sqs::{Sqs, SqsRig};
use crate::support::{Brokers, Rig, Sandbox, block_on, letters, unique};

/// Queues that share a prefix, which is all that the sandbox's account seems to hold.
struct Account {
    sqs: Sqs,
    prefix: String,
}

impl Account {
    fn new() -> Self {
        Self {
            sqs: Sqs::open(Brokers::shared().get("SQS_ENDPOINT")),
            prefix: unique("watch"),
        }
    }

    fn name(&self, queue: &str) -> String {
        format!("{}-{queue}", self.prefix)
    }

    fn queue(&self, queue: &str, visibility: &str, redrive: Option<(&str, u32)>) {
        let policy = redrive.map(|(target, count)| {
            json!({"deadLetterTargetArn": self.sqs.arn(&self.name(target)), "maxReceiveCount": count}).to_string()
        });
        let mut attributes = vec![("VisibilityTimeout", visibility)];
        attributes.extend(policy.as_deref().map(|policy| ("RedrivePolicy", policy)));
        self.sqs.create(&self.name(queue), &attributes);
    }

    /// Lists as AWS does, though two queues to a page, and lets `change` alter each other reply.
    fn proxy(
        &self,
        change: impl Fn(&Call, &mut Reply) + Send + Sync + 'static,
    ) -> (FaultProxy, Sandbox) {
        let prefix = self.prefix.clone();
        let proxy = FaultProxy::start(&self.sqs.endpoint, move |call| {
            let mut call = call.clone();
            if !call.is("ListQueues") {
                let mut reply = call.forward();
                change(&call, &mut reply);
                return reply;
            }
            let asked = std::mem::replace(&mut call.body, json!({"QueueNamePrefix": prefix}));
            let mut urls = call.forward().body["QueueUrls"].as_array().unwrap().clone();
            urls.sort_by_key(Value::to_string);
            let from = asked["NextToken"]
                .as_str()
                .map_or(0, |token| token.parse().unwrap());
            let to = urls.len().min(from + 2);
            let next = (to < urls.len() && asked["MaxResults"].is_number()).then(|| to.to_string());
            Reply::ok(json!({"QueueUrls": urls[from..to], "NextToken": next}))
        });
        let sandbox = Sandbox::new()
            .env("DLQ_BROKER", "sqs://")
            .env("AWS_ENDPOINT_URL", proxy.endpoint());
        (proxy, sandbox)
    }

    fn delete(&self, url: String) {
        let _ = block_on(self.sqs.client.delete_queue().queue_url(url).send());
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        let listed = block_on(
            self.sqs
                .client
                .list_queues()
                .queue_name_prefix(&self.prefix)
                .send(),
        );
        listed
            .into_iter()
            .flat_map(|listed| listed.queue_urls)
            .flatten()
            .for_each(|url| self.delete(url));
    }
}

#[test]
fn doctor_finds_each_fault_and_none_in_a_sound_pair() {
    let account = Account::new();
    for queue in ["bare", "cellar", "gone", "sound-dlq"] {
        account.queue(queue, "600", None);
    }
    account.queue("attic", "600", Some(("cellar", 3)));
    account.queue("hasty", "600", Some(("attic", 1)));
    account.queue("slow", "30", Some(("attic", 5)));
    account.queue("orphan", "600", Some(("gone", 5)));
    account.queue("sound", "600", Some(("sound-dlq", 5)));
    account.delete(account.sqs.url(&account.name("gone")));
    // The test server stores neither retention nor encryption, so they are added as AWS shows them.
    let (sound, attic) = (account.name("sound-dlq"), account.name("attic"));
    let (_proxy, sandbox) = account.proxy(move |call, reply| {
        if let Some(attributes) = reply.body.get_mut("Attributes") {
            attributes["MessageRetentionPeriod"] = if call.is_on(&sound) {
                "1209600"
            } else {
                "345600"
            }
            .into();
            attributes["SqsManagedSseEnabled"] = (!call.is_on(&attic)).to_string().into();
        }
    });
    let sandbox = sandbox
        .config("[queues.'*-dlq']\nowner = 'payments'\n[queues.'*'.check]\nhandler_time = '1m'\n");
    let audit = sandbox.dlq("doctor --format json").ok().json();
    for (queue, rules) in [
        ("bare", &["no-route"][..]),
        (
            "attic",
            &[
                "redrive-policy",
                "short-retention",
                "shared",
                "unencrypted",
                "no-owner",
            ],
        ),
        ("hasty", &["first-failure"]),
        ("slow", &["short-visibility"]),
        ("orphan", &["routes-nowhere"]),
        ("sound", &[]),
        ("sound-dlq", &[]),
    ] {
        assert_eq!(
            broken(&audit, &account.name(queue)),
            rules,
            "{queue}: {audit:#}"
        );
    }
    assert_eq!(audit["queues"], 8);
}

#[test]
fn a_denied_queue_is_unknown_and_not_empty() {
    let account = Account::new();
    let (open, closed) = (account.name("open-dlq"), account.name("closed-dlq"));
    account.queue("open-dlq", "30", None);
    account.queue("closed-dlq", "30", None);
    let denied = closed.clone();
    let (_proxy, sandbox) = account.proxy(move |call, reply| {
        if call.is_on(&denied) {
            *reply = Reply::error(403, "AccessDenied");
        }
    });
    let listed = sandbox
        .dlq("list --format json")
        .exits(4)
        .says("sqs:GetQueueAttributes");
    assert_eq!(
        (
            &entry(&listed, &open)["depth"],
            &entry(&listed, &closed)["depth"]
        ),
        (&json!(0), &Value::Null)
    );
    sandbox
        .dlq("doctor")
        .exits(4)
        .says("sqs:GetQueueAttributes");
    sandbox
        .dlq("check")
        .exits(3)
        .says(&format!("UNKNOWN {closed}"));
    let metrics = sandbox.dlq("check --format prometheus").exits(3).stdout;
    let depths: Vec<_> = metrics
        .lines()
        .filter(|line| line.starts_with("dlq_messages{"))
        .collect();
    assert!(
        matches!(depths[..], [line] if line.contains(&open)),
        "{metrics}"
    );
}

#[test]
fn no_receive_is_spent_without_a_scan() {
    let rig = SqsRig::standard();
    rig.dead_letter(&letters("a", 3, &["TIMEOUT"]));
    let proxy = FaultProxy::start(&rig.sqs.endpoint, Call::forward);
    let sandbox = Sandbox::on(&rig).env("AWS_ENDPOINT_URL", proxy.endpoint());
    let listed = entry(&sandbox.dlq("list --format json"), rig.dlq());
    assert_eq!(
        (&listed["depth"], &listed["sources"]),
        (&json!(3), &json!([rig.source()]))
    );
    sandbox.dlq("doctor").says(rig.dlq());
    sandbox
        .dlq(&format!("check {} --warn-age 1h", rig.dlq()))
        .exits(3)
        .says("--scan");
    sandbox
        .dlq(&format!("check {} --warn-time-left 1h", rig.dlq()))
        .exits(3);
    assert!(
        proxy
            .calls(|call| !call.is("GetQueue") && !call.is("ListQueues"))
            .is_empty()
    );
    sandbox
        .dlq(&format!("check {} --scan --warn-age 1h", rig.dlq()))
        .ok();
    assert_eq!(rig.depth(rig.dlq()), 3);
}
