//! Names, URLs, ARNs and profiles, and errors that tell their causes apart.

use std::io::{self, Write};
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::json;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::*;
use crate::support::{Brokers, closed_address};

#[test]
fn a_url_or_an_arn_brings_its_region_and_account() {
    let rig = SqsRig::standard();
    fill(&rig, 1);
    let (dlq, source) = (rig.dlq(), rig.source());
    for queue in [
        format!("arn:aws:sqs:eu-west-1:000000000000:{dlq}"),
        format!("https://sqs.eu-west-1.amazonaws.com/000000000000/{dlq}"),
    ] {
        let (operator, proxy) = behind(&rig, Call::forward);
        let line = format!(
            "dry-run {queue} --all --no-guard --to {}",
            rig.sqs.url(source)
        );
        operator.run(&line).ok();
        for call in proxy.calls(|call| call.is_on(dlq)) {
            assert!(call.signature.contains("/eu-west-1/sqs/"));
        }
        assert!(!proxy.calls(|call| call.is("ReceiveMessage")).is_empty());
    }
}

fn from_event_bridge(rig: &SqsRig, account: &str) {
    let arn = format!("arn:aws:sqs:eu-west-1:{account}:{}", rig.source());
    let rule = "arn:aws:events:us-east-1:000000000000:rule/orders";
    let letter = entry(&json!({"id": account, "detail-type": "OrderPlaced"}).to_string())
        .message_attributes("RULE_ARN", attribute("String", rule))
        .message_attributes("TARGET_ARN", attribute("String", &arn))
        .message_attributes("ERROR_CODE", attribute("String", "NO_PERMISSIONS"));
    rig.sqs.send(rig.dlq(), &[letter.build().unwrap()]);
}

#[test]
fn a_source_is_reached_in_the_account_and_region_of_its_arn() {
    let rig = SqsRig::standard();
    from_event_bridge(&rig, "111122223333");
    let (operator, proxy) = behind(&rig, Call::forward);
    replay(&operator, "").ok();
    let asked = &proxy.calls(|call| call.body["QueueName"] == rig.source())[0];
    assert_eq!(asked.body["QueueOwnerAWSAccountId"], "111122223333");
    let sent = &proxy.calls(|call| call.does("SendMessage"))[0];
    assert!(sent.signature.contains("/eu-west-1/sqs/"));
}

#[test]
fn sources_that_share_a_name_are_not_taken_for_one() {
    let rig = SqsRig::standard();
    from_event_bridge(&rig, "111122223333");
    from_event_bridge(&rig, "444455556666");
    let output = replay(&Operator::on(&rig), "");
    assert_ne!(output.says("several accounts").code, 0);
    assert_untouched(&rig, 2);
}

fn without_keys(sandbox: Sandbox) -> Sandbox {
    sandbox
        .without_env("AWS_ACCESS_KEY_ID")
        .without_env("AWS_SECRET_ACCESS_KEY")
}

#[test]
fn a_profile_gives_the_region_and_the_credentials() {
    let rig = SqsRig::standard();
    let (operator, proxy) = behind(&rig, Call::forward);
    // The environment's keys are there too, and must give way to the named profile.
    let sandbox = operator.sandbox.without_env("AWS_REGION");
    let keys = json!({"Version": 1, "AccessKeyId": "ONCALL", "SecretAccessKey": "test-only"});
    let keys = sandbox.write("keys.json", keys.to_string());
    let profile = format!("[profile oncall]\nregion=eu-north-1\ncredential_process=cat {keys}\n");
    sandbox.write(".aws/config", profile);
    let look = format!("inspect {} --aws-profile", rig.dlq());
    sandbox.dlq(&format!("{look} oncall")).ok();
    let signature = &proxy.calls(|_| true)[0].signature;
    assert!(signature.contains("=ONCALL/") && signature.contains("/eu-north-1/"));
    sandbox.dlq(&format!("{look} typo")).exits(1).says("typo");
}

/// The address of a server that answers one connection in plain HTTP.
fn plain_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let (mut client, _) = listener.accept()?;
        client.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n")?;
        io::copy(&mut client, &mut io::sink())
    });
    address
}

#[test]
fn each_way_of_not_getting_through_has_its_own_error() {
    let rig = SqsRig::standard();
    let at = |endpoint: String| Sandbox::on(&rig).env("AWS_ENDPOINT_URL", endpoint);
    let fails = |sandbox: Sandbox, cause: &str| {
        let output = sandbox.dlq(&format!("inspect {}", rig.dlq()));
        output.exits(1).says(cause).never_says("test-only");
    };
    fails(at(format!("http://{}", closed_address())), "was refused");
    // A label this long is not valid in DNS, so no query is sent.
    fails(
        at(format!("http://{}.invalid", "x".repeat(70))),
        "DNS lookup",
    );
    fails(at(format!("https://{}", plain_server())), "TLS handshake");
    fails(without_keys(Sandbox::on(&rig)), "no usable AWS credentials");
    for (status, code, cause) in [
        (403, "InvalidClientTokenId", "authentication failed"),
        (400, "ExpiredTokenException", "authentication failed"),
        (400, "AccessDeniedException", "permission denied"),
    ] {
        let (operator, _proxy) = behind(&rig, refusing("", status, code));
        fails(operator.sandbox, cause);
    }
}

/// Serves `upstream` over TLS, with a certificate from the tests' own authority.
async fn serve_tls(listener: tokio::net::TcpListener, upstream: String) {
    let chain = vec![CertificateDer::from_pem_file(Brokers::shared().cert("server.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(Brokers::shared().cert("server.key")).unwrap();
    let provider = Arc::new(aws_lc_rs::default_provider());
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(chain, key);
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    while let Ok((client, _)) = listener.accept().await {
        let (handshake, upstream) = (acceptor.accept(client), upstream.clone());
        tokio::spawn(async move {
            let mut server = tokio::net::TcpStream::connect(upstream).await?;
            tokio::io::copy_bidirectional(&mut handshake.await?, &mut server).await
        });
    }
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let rig = SqsRig::standard();
    fill(&rig, 1);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let endpoint = format!("https://{}", listener.local_addr().unwrap());
    runtime.spawn(serve_tls(listener, rig.sqs.endpoint.replace("http://", "")));
    let sandbox = Sandbox::on(&rig).env("AWS_ENDPOINT_URL", endpoint);
    let group = format!("group {} --format json", rig.dlq());
    let with = |flag: &str, file: &str| {
        sandbox.dlq(&format!("{group} {flag} {}", Brokers::shared().cert(file)))
    };
    assert_eq!(with("--ca-file", "ca.pem").ok().json()["total"], 1);
    with("--ca-file", "other-ca.pem")
        .exits(1)
        .says("TLS handshake");
    with("--ca-file", "server.key")
        .exits(2)
        .says("PEM certificates");
    with("--cert-file", "client.pem")
        .exits(2)
        .says("no client certificate");
    sandbox.dlq(&group).exits(1).says("--ca-file");
    sandbox
        .env("AWS_CA_BUNDLE", Brokers::shared().cert("ca.pem"))
        .dlq(&group)
        .ok();
}
