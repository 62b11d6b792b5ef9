//! TLS, logins and client files, and what is said when they are wrong.

use std::fs;

use super::{Topics, keys, on};
use crate::operator::BULK;
use crate::support::{Brokers, PASSWORD, Sandbox, closed_address};

fn cert(file: &str) -> String {
    Brokers::shared().cert(file)
}

fn trusting(listener: &str) -> Sandbox {
    on(listener).flag("--ca-file", cert("ca.pem"))
}

fn logging_in(sandbox: Sandbox, password: &str) -> Sandbox {
    sandbox.flag("--user", "dlq").env("DLQ_PASSWORD", password)
}

fn with_file(sandbox: Sandbox, text: &str) -> Sandbox {
    let path = sandbox.write("client.properties", text);
    sandbox.flag("--kafka-properties", path)
}

/// Each sandbox replays a record, which takes every kind of client that dlq makes.
#[track_caller]
fn each_can_replay(sandboxes: Vec<Sandbox>) {
    let topics = Topics::new(1);
    for (count, sandbox) in (1..).zip(sandboxes) {
        topics.park(&["k"]);
        let operator = topics.operator_at(sandbox.flag("--ledger", &topics.ledger));
        let output = operator.run(&format!("replay DLQ --all {BULK}")).ok();
        output.never_says(PASSWORD).never_says("rdkafka");
        assert_eq!(keys(&topics.replayed()), vec!["k"; count]);
    }
}

#[track_caller]
fn fails(sandbox: &Sandbox, code: i32, cause: &str) {
    let output = sandbox.dlq("inspect orders-dlt").exits(code).says(cause);
    output
        .never_says(PASSWORD)
        .never_says("thrd:")
        .never_says("%3|");
}

#[test]
fn a_client_certificate_logs_in() {
    let apart = trusting("KAFKA_SSL").flag("--cert-file", cert("client.pem"));
    each_can_replay(vec![
        apart.flag("--key-file", cert("client.key")),
        trusting("KAFKA_SSL").flag("--cert-file", cert("client-bundle.pem")),
    ]);
}

#[test]
fn every_sasl_mechanism_logs_in() {
    let with = |name| logging_in(on("KAFKA_SASL"), PASSWORD).flag("--sasl-mechanism", name);
    let system_ca = on("KAFKA_SASL_SSL").env("SSL_CERT_FILE", cert("ca.pem"));
    each_can_replay(vec![
        with("PLAIN"),
        with("scram-sha-256"),
        with("SCRAM-SHA-512"),
        logging_in(trusting("KAFKA_SASL_SSL"), PASSWORD),
        logging_in(with_file(system_ca, "security.protocol=SASL_SSL"), PASSWORD),
    ]);
}

#[test]
fn java_and_librdkafka_client_files_work_as_they_are() {
    let (ca, p12, servers) = (cert("ca.pem"), cert("client.p12"), Brokers::shared());
    let java = format!(
        "# From the platform team\r\nbootstrap.servers={}\r\nsecurity.protocol=SASL_SSL\r\n\
         sasl.mechanism=SCRAM-SHA-256\r\nkey.serializer=x.StringSerializer\r\n\
         sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\r\n\
         \x20 username=\"dlq\" \\\r\n  password=\"{PASSWORD}\";\r\n\
         ssl.truststore.type=PEM\r\nssl.truststore.location={ca}\r\n",
        servers.get("KAFKA_SASL_SSL")
    );
    let inline_ca = fs::read_to_string(&ca)
        .unwrap()
        .trim()
        .replace('\n', " \\\n  ");
    let keystore = format!(
        "security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.certificates={inline_ca}\n\
         ssl.keystore.type=PKCS12\nssl.keystore.location={p12}\nssl.keystore.password={PASSWORD}\n"
    );
    let kcat = format!(
        "security.protocol=sasl_ssl\nsasl.mechanisms=PLAIN\nsasl.username=dlq\n\
         sasl.password={PASSWORD}\nssl.ca.location={ca}\nallow.auto.create.topics=true\n"
    );
    each_can_replay(vec![
        with_file(Sandbox::new().env("DLQ_BROKER", "kafka://"), &java),
        with_file(on("KAFKA_SSL"), &keystore),
        with_file(on("KAFKA_SASL_SSL"), &kcat),
    ]);
}

#[test]
fn a_closed_port_among_the_brokers_does_no_harm() {
    let url = format!(
        "kafka://{},{}",
        closed_address(),
        Brokers::shared().get("KAFKA")
    );
    each_can_replay(vec![Sandbox::new().env("DLQ_BROKER", url)]);
}

#[test]
fn a_refusal_and_a_failed_lookup_are_told_apart() {
    let at = |host: &str| Sandbox::new().env("DLQ_BROKER", format!("kafka://{host}"));
    fails(&at(&closed_address()), 1, "connection refused");
    // No resolver is asked about a name with a label of over 63 bytes.
    fails(&at(&format!("{}.invalid:9092", "x".repeat(64))), 1, "DNS");
}

#[test]
fn tls_failures_name_their_cause() {
    let stranger = on("KAFKA_SASL_SSL").flag("--ca-file", cert("other-ca.pem"));
    fails(&stranger, 1, "not trusted");
    let unverified = "security.protocol=SSL\nenable.ssl.certificate.verification=false";
    fails(
        &with_file(on("KAFKA_SASL_SSL"), unverified),
        1,
        "not trusted",
    );
    fails(&trusting("KAFKA_SSL"), 1, "--cert-file");
    fails(&trusting("KAFKA"), 1, "speaks TLS");
    fails(&on("KAFKA_SSL"), 1, "--tls");
    fails(
        &on("KAFKA_SSL").flag("--ca-file", "absent.pem"),
        1,
        "absent.pem",
    );
}

#[test]
fn login_failures_name_their_cause() {
    let wrong = format!("not-{PASSWORD}");
    fails(
        &logging_in(on("KAFKA_SASL"), &wrong),
        1,
        "authentication failed",
    );
    fails(&logging_in(on("KAFKA"), PASSWORD), 1, "--sasl-mechanism");
    fails(&on("KAFKA_SASL"), 1, "--user");
    fails(
        &on("KAFKA_SASL").flag("--user", "dlq"),
        2,
        "needs a password",
    );
    let jks = with_file(on("KAFKA_SSL"), "ssl.truststore.location=trust.jks");
    jks.write("trust.jks", [0xfe, 0xed, 0xfe, 0xed]);
    fails(&jks, 2, "keytool");
}

#[test]
fn msk_iam_signs_a_token_and_offers_it() {
    let sandbox = trusting("KAFKA_SASL_SSL")
        .flag("--sasl-mechanism", "AWS_MSK_IAM")
        .env("AWS_EC2_METADATA_DISABLED", "true")
        .env("AWS_ENDPOINT_URL", format!("http://{}", closed_address()))
        .env("AWS_ACCESS_KEY_ID", "dummy")
        .env("AWS_SECRET_ACCESS_KEY", PASSWORD);
    let sandbox = sandbox.without_env("AWS_REGION");
    fails(&sandbox, 1, "no AWS region");
    // Only with a token in hand does the client connect, and this broker takes none.
    fails(
        &sandbox.env("AWS_REGION", "eu-west-1"),
        1,
        "does not offer this SASL mechanism",
    );
}
