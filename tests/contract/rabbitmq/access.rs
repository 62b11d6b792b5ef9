//! Logging in, TLS and permissions.

use super::{BULK, Host, names};
use crate::support::rigs::rabbitmq::RabbitRig;
use crate::support::{Brokers, Rig, Sandbox, closed_address, letters};

fn over_tls(url: &str, files: &[(&str, &str)]) -> Sandbox {
    let brokers = Brokers::shared();
    let sandbox = Sandbox::new()
        .env("DLQ_BROKER", url)
        .flag("--management", brokers.get("RABBITMQ_TLS_MANAGEMENT"));
    (files.iter()).fold(sandbox, |sandbox, (flag, file)| {
        sandbox.flag(flag, brokers.cert(file))
    })
}

const CA: (&str, &str) = ("--ca-file", "ca.pem");
const CERT: (&str, &str) = ("--cert-file", "client.pem");
const KEY: (&str, &str) = ("--key-file", "client.key");

#[test]
fn tls_with_a_private_ca_and_a_client_certificate() {
    // A quorum queue, so that the management API must answer over TLS too.
    let rig = RabbitRig::quorum();
    rig.dead_letter(&letters("a", 3, &["TIMEOUT"]));
    let url = rig.brokers.get("RABBITMQ_TLS_URL");
    let group = format!("group {} --format json", rig.dlq());
    let bundled = over_tls(url, &[CA, ("--cert-file", "client-bundle.pem")]);
    assert_eq!(bundled.dlq(&group).ok().json()["total"], 3);

    let by_certificate = over_tls(&url.replace("guest:guest@", "nobody@"), &[CA, CERT, KEY])
        .flag("--sasl-mechanism", "EXTERNAL")
        .flag("--delivery-limit", "20");
    by_certificate
        .dlq(&format!("replay {} {BULK}", rig.dlq()))
        .ok();
    assert_eq!(rig.depth(rig.source()), 3);
}

#[test]
fn tls_failures_name_their_cause() {
    let brokers = Brokers::shared();
    let (url, plain) = (brokers.get("RABBITMQ_TLS_URL"), brokers.get("RABBITMQ_URL"));
    let cases = [
        (over_tls(url, &[CERT, KEY]), "--ca-file"),
        (
            over_tls(url, &[("--ca-file", "other-ca.pem"), CERT, KEY]),
            "--ca-file",
        ),
        (over_tls(url, &[CA]), "client certificate"),
        (
            over_tls(&plain.replace("amqp:", "amqps:"), &[CA]),
            "TLS port",
        ),
        (over_tls(&url.replace("amqps:", "amqp:"), &[]), "amqps://"),
    ];
    for (sandbox, cause) in cases {
        sandbox.dlq("inspect any").exits(1).says(cause);
    }
    over_tls(plain, &[CA])
        .dlq("inspect any")
        .exits(2)
        .says("not encrypted");
}

#[test]
fn connection_failures_are_told_apart_and_show_no_password() {
    let host = Host::new();
    let outsider = Host::new();
    let stranger = outsider.user([".*"; 3]);
    let url = host.url("guest");
    let http = host
        .brokers
        .get("RABBITMQ_MANAGEMENT")
        .replace("http:", "amqp:");
    let cases = [
        (url.replace(":guest@", ":hunter2@"), "authentication failed"),
        (host.url(&stranger), "virtual host"),
        (
            format!("amqp://u:hunter2@{}", closed_address()),
            "refused the connection",
        ),
        // No DNS label can be this long, so the resolver fails without asking anyone.
        (format!("amqp://{}.invalid", "x".repeat(70)), "DNS"),
        (http, "AMQP"),
        (url, "there is no queue"),
    ];
    for (url, cause) in cases {
        let output = Sandbox::new().env("DLQ_BROKER", url).dlq("inspect any");
        output.exits(1).says(cause).never_says("hunter2");
    }
}

#[test]
fn the_next_node_is_tried_when_one_is_down() {
    let host = Host::new();
    host.queue("dead", "classic", &[]);
    let url = host
        .url("guest")
        .replace('@', &format!("@{},", closed_address()));
    Sandbox::new().env("DLQ_BROKER", url).dlq("group dead").ok();
}

#[test]
fn the_documented_permissions_are_enough_and_less_changes_nothing() {
    let (host, dead) = (Host::new(), letters("a", 4, &["TIMEOUT"]));
    host.shop("classic", &[], &[]);
    host.kill(&dead);
    let (ours, readable) = (r"^dlq\.", r"^(dead$|dlq\.)");
    let replay = format!("replay dead {BULK}");

    let stranger = host.login(&host.user([ours, "", ours]));
    stranger
        .dlq("group dead")
        .exits(1)
        .says("permission denied");
    let reader = host.login(&host.user(["", "", "^dead$"]));
    assert_eq!(
        reader.dlq("group dead --format json").ok().json()["total"],
        4
    );
    reader.dlq(&replay).exits(6).says("permission");
    let remover = host.login(&host.user([ours, "", readable]));
    remover.dlq(&replay).exits(6).says("write");
    assert_eq!((host.depth("dead"), host.depth("orders")), (4, 0));

    remover
        .dlq("discard dead --limit 1 --all --why test --yes")
        .ok();
    let sender = host.login(&host.user([ours, r"^amq\.default$", readable]));
    sender.dlq(&replay).ok();
    assert_eq!(host.drain_ids("orders"), names(&dead[1..]));
}
