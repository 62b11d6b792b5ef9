//! One call to SQS: its time limit, its retries, and what its failure means.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_sqs::error::{ProvideErrorMetadata, SdkError};
use tokio::time::{Instant, sleep, timeout};

use crate::error::Error;

#[derive(Clone, Copy)]
pub struct Patience {
    attempt: Duration,
    /// No attempt starts later than this after the first.
    retrying: Duration,
    /// Doing it twice does no harm, so a call whose reply was lost is made again.
    repeatable: bool,
}

impl Patience {
    /// Someone is waiting to learn what is wrong.
    pub const BRIEF: Self = Self::seconds(8, 2);
    /// A lease or a reading is growing old, so a stalled attempt must make way for another.
    pub const URGENT: Self = Self::seconds(4, 5);
    /// As urgent, for as long as the guard may go without a reading.
    pub const WATCHFUL: Self = Self::seconds(4, 15);
    /// For many calls at once: giving up early on a busy server would only add to its work.
    pub const UPKEEP: Self = Self::seconds(10, 5);
    /// In the middle of a run, which should outlast a short outage.
    pub const LASTING: Self = Self::seconds(20, 15);

    const fn seconds(attempt: u64, retrying: u64) -> Self {
        Self {
            attempt: Duration::from_secs(attempt),
            retrying: Duration::from_secs(retrying),
            repeatable: true,
        }
    }

    #[must_use]
    pub const fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }
}

/// Throttling passes by itself, and says that the server is there.
const THROTTLED_FOR: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Throttled,
    ServerFault,
    /// The request never left.
    Unreachable,
    /// The request may have been carried out.
    Unanswered,
    /// Credentials, certificates or keys: no call will do better.
    Setup,
    Denied,
    Missing,
    /// The queue has as many messages in flight as SQS allows.
    OverLimit,
    /// SQS will not take this request, or this server does not know the action.
    Rejected,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub error: Error,
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

/// `action` is the name of the permission, which batch calls share with single ones.
pub async fn call<T, E, F>(
    action: &str,
    queue: &str,
    patience: Patience,
    mut attempt: impl FnMut() -> F,
) -> Result<T, Failure>
where
    F: Future<Output = Result<T, SdkError<E>>>,
    E: ProvideErrorMetadata + StdError + 'static,
{
    let began = Instant::now();
    let mut backoff = Duration::from_millis(50);
    loop {
        // The SDK's futures are tens of kilobytes, too much to nest on a stack.
        let (cause, error) = match timeout(patience.attempt, Box::pin(attempt())).await {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(error)) => explain(action, queue, &error),
            Err(_) => unanswered(action, queue, "it timed out"),
        };
        let retrying = match cause {
            Cause::Throttled => THROTTLED_FOR,
            Cause::ServerFault | Cause::Unreachable => patience.retrying,
            Cause::Unanswered if patience.repeatable => patience.retrying,
            _ => Duration::ZERO,
        };
        tracing::debug!("{error}");
        if began.elapsed() >= retrying {
            return Err(Failure { cause, error });
        }
        sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        backoff = (backoff * 2).min(Duration::from_secs(1));
    }
}

fn explain<E>(action: &str, queue: &str, error: &SdkError<E>) -> (Cause, Error)
where
    E: ProvideErrorMetadata + StdError + 'static,
{
    match error.raw_response().map(|reply| reply.status().as_u16()) {
        Some(status @ 300..) => refusal(action, queue, status, error.code().unwrap_or_default()),
        Some(_) => unanswered(action, queue, "the reply was cut short or is not from SQS"),
        None => transport(action, queue, error),
    }
}

/// Only the code is shown: the server's text can quote a message or a session token.
fn refusal(action: &str, queue: &str, status: u16, code: &str) -> (Cause, Error) {
    let has = |parts: &[&str]| parts.iter().any(|part| code.contains(part));
    let detail = format!("HTTP {status} {}", code.escape_debug());
    let detail = detail.trim_end();
    let failed = |why: &str| Error::failed(format!("{action} on {queue} failed: {why} ({detail})"));
    if status == 429 || has(&["Throttl", "RequestLimitExceeded"]) {
        let error = failed("SQS kept throttling it").hint("try again with a lower --rate");
        (Cause::Throttled, error)
    } else if code.to_ascii_lowercase().starts_with("kms") {
        let error = Error::denied(failed("the queue's KMS key cannot be used").message).hint(
            "check that the key is enabled, and allows kms:Decrypt (also on the source's key) \
             and, to send, kms:GenerateDataKey",
        );
        (Cause::Setup, error)
    } else if has(&["NonExistentQueue", "QueueDoesNotExist"]) {
        let error = Error::missing(format!("the queue {queue} does not exist"))
            .hint("check the name, the region and the account; `dlq list` shows the queues");
        (Cause::Missing, error)
    } else if status == 401 || has(&["Token", "Signature", "Unrecognized", "InvalidSecurity"]) {
        let error = failed("authentication failed, as AWS rejected the credentials")
            .hint("renew them (`aws sso login`), check --aws-profile, and check the clock");
        (Cause::Setup, error)
    } else if has(&["OverLimit"]) {
        (Cause::OverLimit, failed("too many messages are in flight"))
    } else if status == 403 || has(&["AccessDenied"]) {
        let error = Error::denied(format!("permission denied: sqs:{action} on {queue}"))
            .hint(format!("use a role that is allowed sqs:{action} there"));
        (Cause::Denied, error)
    } else if status >= 500 && status != 501 {
        let error = failed("the server has a fault").hint("try again shortly");
        (Cause::ServerFault, error)
    } else {
        (Cause::Rejected, failed("the server rejected it"))
    }
}

fn transport(action: &str, queue: &str, error: &(dyn StdError + 'static)) -> (Cause, Error) {
    let chain: Vec<_> = std::iter::successors(Some(error), |&error| error.source()).collect();
    let root = chain.last().map(ToString::to_string).unwrap_or_default();
    let says = |part: &str| chain.iter().any(|link| link.to_string().contains(part));
    let io_kind = chain
        .iter()
        .find_map(|link| link.downcast_ref::<io::Error>())
        .map(io::Error::kind);
    let network = "check the region, AWS_ENDPOINT_URL, and the network or VPN";
    let (cause, what, hint) = if chain.iter().any(|link| link.is::<CredentialsError>()) {
        let hint = "log in (`aws sso login`), name a profile with --aws-profile, or set \
                    AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
        (Cause::Setup, "no usable AWS credentials", hint)
    } else if !says("(Connect)") && !says("connect timeout") {
        return unanswered(action, queue, &root);
    } else if says("dns error") {
        (Cause::Unreachable, "the DNS lookup failed", network)
    } else if io_kind == Some(io::ErrorKind::ConnectionRefused) {
        (Cause::Unreachable, "the connection was refused", network)
    } else if says("certificate") || says("corrupt message") || says("fatal alert") {
        let hint = "check that the endpoint speaks TLS; name a private CA with --ca-file";
        (Cause::Setup, "the TLS handshake failed", hint)
    } else {
        (Cause::Unreachable, "no connection could be made", network)
    };
    let message = format!("cannot reach SQS for {queue}: {what} ({root})");
    (cause, Error::failed(message).hint(hint))
}

fn unanswered(action: &str, queue: &str, why: &str) -> (Cause, Error) {
    let error = Error::failed(format!("SQS did not answer {action} on {queue}: {why}"))
        .hint("check the network and the endpoint, then try again");
    (Cause::Unanswered, error)
}
