//! Each mistake gets an error that names it, and costs nothing.

use super::CAUSES;
use crate::operator::{BULK, Operator, ids_of, take_pending};
use crate::support::rigs::{file::FileRig, kafka::KafkaRig, rabbitmq::RabbitRig};
use crate::support::{Brokers, Proxy, Rig, Sandbox, closed_address, letters, unique};

on_every_rig!(
    a_mistyped_queue_is_named_and_not_created,
    a_wrong_command_line_changes_nothing,
    no_audit_record_means_no_action,
);

mod connection {
    use super::*;

    on_every_broker!(
        a_refused_connection_is_named,
        a_silent_broker_is_no_hang,
        a_full_disk_costs_nothing
    );

    fn a_refused_connection_is_named(rig: &dyn Rig) {
        let sandbox = Sandbox::on(rig).redirect(&rig.address(), &closed_address());
        let output = Operator::at(sandbox, rig).run("group DLQ").exits(1);
        output.says("refused").never_says("guest:guest");
    }

    fn a_silent_broker_is_no_hang(rig: &dyn Rig) {
        let proxy = Proxy::to(&rig.address());
        proxy.stall();
        let output = Operator::at(Sandbox::on(rig).through(&proxy), rig).run("group DLQ");
        assert_eq!(output.exits(1).stdout, "");
    }

    fn a_full_disk_costs_nothing(rig: &dyn Rig) {
        let mut sent = letters("order", 3, CAUSES);
        for letter in &mut sent {
            let noise: String = (0..30_000).map(|_| fastrand::alphanumeric()).collect();
            letter
                .body
                .splice(1..1, format!(r#""noise":"{noise}","#).bytes());
        }
        rig.dead_letter(&sent);
        let operator = Operator::on(rig);
        for line in [
            &format!("replay DLQ --all {BULK}"),
            "discard DLQ --all --why stale --yes",
        ] {
            let output = operator.start_with_room(line, 16_000).wait();
            assert!(matches!(output.code, 1 | 3), "{output}");
            output.says("too large");
        }
        assert_eq!(rig.depth(rig.source()), 0);
        assert_eq!(take_pending(rig), ids_of(&sent));
    }
}

fn a_mistyped_queue_is_named_and_not_created(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 1, CAUSES));
    let (operator, typo) = (Operator::on(rig), unique("typo"));
    for (line, code) in [
        (format!("group {typo}"), 1),
        (format!("replay {typo} --all --yes"), 1),
        (format!("replay DLQ --all --to {typo} {BULK}"), 6),
    ] {
        operator.run(&line).exits(code).says(&typo);
    }
    assert!(!rig.exists(&typo));
    assert_eq!(take_pending(rig), ["order-0"]);
}

fn a_wrong_command_line_changes_nothing(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 1, CAUSES));
    let operator = Operator::on(rig);
    for (line, names) in [
        ("replay DLQ --yes", "--all"),
        ("replay DLQ --all --no-guard", "--yes"),
        ("replay DLQ --all --yes --rate 0", "--rate"),
        ("discard DLQ --all --yes", "--why"),
        (
            "discard DLQ --why stale --yes --where '.payload |'",
            "--where",
        ),
        ("discard DLQ --why stale --yes --grep '('", "--grep"),
        ("discard DLQ --why stale --yes --since soon", "--since"),
    ] {
        operator.run(line).exits(2).says(names);
    }
    assert_eq!(rig.depth(rig.source()), 0);
    assert_eq!(take_pending(rig), ["order-0"]);
}

fn no_audit_record_means_no_action(rig: &dyn Rig) {
    rig.dead_letter(&letters("order", 1, CAUSES));
    let operator = Operator::on(rig);
    std::fs::create_dir_all(operator.sandbox.state_dir().join("audit.jsonl")).unwrap();
    for line in [
        &format!("replay DLQ --all {BULK}"),
        "discard DLQ --all --why stale --yes",
        "inspect DLQ --reveal",
    ] {
        assert_eq!(operator.run(line).exits(1).says("audit.jsonl").stdout, "");
    }
    assert_eq!(rig.depth(rig.source()), 0);
    assert_eq!(take_pending(rig), ["order-0"]);
}

#[test]
fn a_wrong_password_is_named_but_not_printed() {
    let brokers = Brokers::shared();
    let amqp = brokers
        .get("RABBITMQ_URL")
        .replace("guest:guest", "guest:not-the-one");
    let kafka = format!(
        "kafka://dlq:not-the-one@{} --sasl-mechanism SCRAM-SHA-512",
        brokers.get("KAFKA_SASL")
    );
    let management = brokers.get("RABBITMQ_MANAGEMENT");
    for broker in [format!("{amqp} --management {management}"), kafka] {
        let sandbox = Sandbox::new();
        let output = sandbox
            .dlq(&format!("-v --broker {broker} group orders.dlq"))
            .exits(1);
        output.says("password").never_says("not-the-one");
    }
}

#[test]
fn an_unknown_source_is_asked_for() {
    let rigs: [&dyn Rig; 3] = [&FileRig::new(), &RabbitRig::classic(), &KafkaRig::new()];
    for rig in rigs {
        rig.publish(rig.dlq(), &letters("order", 1, CAUSES));
        let operator = Operator::on(rig);
        let refusal = operator
            .run(&format!("replay DLQ --all {BULK}"))
            .says("--to");
        assert!(matches!(refusal.code, 4 | 6), "{refusal}");
        assert_eq!(rig.depth(rig.source()), 0);
        operator
            .run(&format!("replay DLQ --all --to {} {BULK}", rig.source()))
            .ok();
        assert_eq!(rig.depth(rig.source()), 1);
    }
}

#[test]
fn a_broken_line_is_named_by_its_number_and_kept() {
    let rig = FileRig::new();
    rig.dead_letter(&letters("order", 2, CAUSES));
    let (file, broken) = (rig.file(rig.dlq()), "{\"body\": \"cut sh\n");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap() + broken).unwrap();
    let output = Operator::on(&rig)
        .run("discard DLQ --all --why stale --yes")
        .says("line 3");
    assert!(matches!(output.code, 1 | 4), "{output}");
    assert!(std::fs::read_to_string(&file).unwrap().contains(broken));
}
