//! Each way of giving a password, against a broker that checks it.

use crate::support::rigs::rabbitmq::{RabbitRig, manage};
use crate::support::{PLANTED_EMAIL, Rig, Sandbox, letters, unique};

const PASSWORD: &str = "pl@nted/pass word";
const IN_URL: &str = "pl%40nted%2Fpass%20word";

#[test]
fn every_source_logs_in_and_nothing_repeats_the_password() {
    let (rig, user) = (RabbitRig::classic(), unique("oncall"));
    rig.dead_letter(&letters("m", 2, &["TIMEOUT"]));
    let put = |path: String, body| manage(&rig.brokers, "PUT", &path, body).unwrap();
    put(
        format!("users/{user}"),
        serde_json::json!({"password": PASSWORD, "tags": ""}),
    );
    put(
        format!("permissions/%2F/{user}"),
        serde_json::json!({"configure": "", "write": "", "read": rig.dlq()}),
    );

    let url = format!("amqp://{user}@{}", rig.address());
    let with_password = format!("amqp://{user}:{IN_URL}@{}", rig.address());
    let profile = format!("[profiles.live]\nbroker = {url:?}\npassword_file = \"secret\"");
    let cases = [
        (Sandbox::new(), format!("--broker {with_password}")),
        (
            Sandbox::new().env("DLQ_BROKER", &with_password),
            format!("--broker {url}"),
        ),
        (
            Sandbox::new().env("DLQ_PASSWORD", PASSWORD),
            format!("--broker amqp://{} --user {user}", rig.address()),
        ),
        (
            Sandbox::new().env("MINE", PASSWORD),
            format!("--broker {url} --password-env MINE"),
        ),
        (
            Sandbox::new().env("DLQ_PASSWORD", "stale"),
            format!("--broker {url} --password-file secret"),
        ),
        (
            Sandbox::new(),
            format!("--broker {url} --password-command \"echo '{PASSWORD}'\""),
        ),
        (Sandbox::new().config(&profile), "--profile live".to_owned()),
    ];
    for (sandbox, flags) in cases {
        sandbox.write("secret", format!("{PASSWORD}\r\n"));
        let output = sandbox
            .dlq(&format!("group {} -vv {flags}", rig.dlq()))
            .ok();
        output
            .says("connecting")
            .says("TIMEOUT")
            .never_says(PLANTED_EMAIL)
            .never_says("nted/")
            .never_says("nted%");
        assert_eq!(sandbox.state_files_with("nted").len(), 0);
    }
    manage(
        &rig.brokers,
        "DELETE",
        &format!("users/{user}"),
        serde_json::Value::Null,
    )
    .unwrap();
}
