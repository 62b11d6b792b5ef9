//! librdkafka's failures in the operator's words: the cause, and the next step.

use super::ffi::{Client, Code, Fault};
use crate::error::Error;

/// What librdkafka says when a connection fails, what that means, and what to do. The first match
/// wins, so the more telling come first.
const TROUBLES: &[(&[&str], &str, &str)] = &[
    (
        &["OAUTHBEARER token"],
        "authentication failed: no AWS token could be made",
        "check the AWS credentials, or name a profile with --aws-profile",
    ),
    (
        &[
            "Unsupported SASL mechanism",
            "not valid in current SASL state",
        ],
        "authentication failed: the listener does not offer this SASL mechanism",
        "check the port, and name a mechanism that it offers with --sasl-mechanism",
    ),
    (
        &["SASL authentication error", "Authentication failed"],
        "authentication failed",
        "check the user, the password and --sasl-mechanism",
    ),
    (
        &["certificate verify failed"],
        "TLS failed: the broker's certificate is not trusted, or is for another host name",
        "give its CA with --ca-file, and use a host name that the certificate lists",
    ),
    (
        &[
            "certificate required",
            "bad certificate",
            "unknown ca",
            "certificate unknown",
        ],
        "TLS failed: the broker wants a client certificate that it trusts",
        "give one with --cert-file and --key-file",
    ),
    (
        &["SSL handshake", "SSL routines", "SSL_HANDSHAKE"],
        "the TLS handshake failed",
        "check that this port speaks TLS, and whether it wants a client certificate (--cert-file)",
    ),
    (
        &["Failed to resolve"],
        "DNS lookup failed",
        "check the host name, and that this machine resolves the names that the brokers advertise",
    ),
    (
        &["Connection refused"],
        "connection refused",
        "check the host and port, that the broker is up, and the listener that it advertises",
    ),
    (
        &[
            "Disconnected",
            "Connection reset",
            "Invalid response size",
            "POLLHUP",
        ],
        "the broker closed the connection",
        "check that this is a Kafka port, and whether it needs TLS (--tls) or a login (--user)",
    ),
];

pub fn is_denial(fault: &Fault) -> bool {
    matches!(
        fault.code,
        Code::TopicAuthorizationFailed
            | Code::GroupAuthorizationFailed
            | Code::ClusterAuthorizationFailed
    )
}

pub fn is_absence(fault: &Fault) -> bool {
    matches!(
        fault.code,
        Code::UnknownTopicOrPartition | Code::UnknownTopic | Code::InvalidTopic
    )
}

pub fn denied(operation: &str, topic: &str) -> Error {
    Error::denied(format!(
        "permission denied: this login lacks {operation} on topic {topic}"
    ))
    .hint(format!("ask for an ACL that allows {operation} on {topic}"))
}

pub fn missing(topic: &str) -> Error {
    Error::missing(format!("topic {topic} does not exist"))
        .hint("check the name; `dlq list` shows the dead-letter topics")
}

/// Explains a failed call that needs the ACL `operation` on `topic`.
pub fn explain(client: &Client, fault: &Fault, operation: &str, topic: &str) -> Error {
    if is_denial(fault) {
        denied(operation, topic)
    } else if is_absence(fault) {
        missing(topic)
    } else {
        unreachable(
            client,
            fault,
            &format!("{operation} on topic {topic} failed"),
        )
    }
}

/// Explains a call that got no answer by what happened to the connections.
pub fn unreachable(client: &Client, fault: &Fault, what: &str) -> Error {
    let unanswered = matches!(
        fault.code,
        Code::AllBrokersDown
            | Code::OperationTimedOut
            | Code::TimedOutQueue
            | Code::BrokerTransportFailure
            | Code::Authentication
            | Code::SSL
            | Code::Resolve
    );
    if !unanswered {
        return Error::failed(format!("{what}: {fault}")).hint("check the cluster, then try again");
    }
    let troubles = client.troubles();
    for (signs, cause, hint) in TROUBLES {
        let shows = |trouble: &&String| signs.iter().any(|sign| trouble.contains(sign));
        if let Some(trouble) = troubles.iter().find(shows) {
            return Error::failed(format!("{what}: {cause} ({})", gist(trouble))).hint(*hint);
        }
    }
    let detail = troubles
        .first()
        .map_or(fault.text.as_str(), |text| gist(text));
    Error::failed(format!("{what}: no answer in time ({detail})"))
        .hint("check the host and port, the network or VPN, and that the broker is up")
}

/// A trouble without its thread's name, its timing and librdkafka's own advice.
fn gist(trouble: &str) -> &str {
    let told = trouble
        .strip_prefix("[thrd:")
        .and_then(|rest| rest.split_once("]: "));
    let told = told.map_or(trouble, |(_, told)| told);
    [" (after ", ", verify that ", ": connection closed by"]
        .iter()
        .fold(told, |told, tail| told.split(tail).next().unwrap_or(told))
}
