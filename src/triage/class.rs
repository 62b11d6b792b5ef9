//! Whether a replay can help, judged from a cause's words.

use crate::message::Class::{self, Backpressure, Permanent, Transient, Unknown};

/// Reasons that a broker gives when the consumer never saw the message.
const NEVER_DELIVERED: [&str; 2] = ["expired", "maxlen"];

/// Phrases, matched on whole words with case and punctuation ignored; a final `*` matches any
/// ending. The first row that matches wins.
const SIGNS: [(Class, &str); 3] = [
    (
        Backpressure,
        "429|too many requests|too many connections|too many clients|throttl*|rate limit*|\
         rate exceeded|ratelimit*|quota exceeded|throughput exceeded|resource exhausted|slow down|\
         overload*|backpressure|back pressure|queue full|queue is full|pool exhausted|\
         rejected execution|bulkhead*|request limit exceeded",
    ),
    (
        Transient,
        "timeout*|timed out|timedout|time out|etimedout|deadline exceeded|unavailable|\
         temporar*|transient|retriable|retryable|try again|connection refused|connection reset|\
         connection closed|connection aborted|connection error|connection failed|connection lost|\
         connect exception|socket exception|socket hang up|econnrefused|econnreset|epipe|eai again|\
         enotfound|ehostunreach|broken pipe|unreachable|no route to host|unknown host|no such host|\
         could not connect|failed to connect|unable to connect|communications link|deadlock*|\
         optimistic lock*|concurrency exception|could not serialize access|database is locked|\
         circuit breaker|broken circuit|call not permitted|offline|bad gateway|\
         internal server error|408|500|502|503|504",
    ),
    (
        Permanent,
        "invalid|validation|malformed|illegal argument|argument exception|argument null|\
         argument error|out of range|out of bounds|parse|parsing|unmarshal*|deserializ*|\
         serialization|decode|decoding|conversion|convert|mismatch*|unrecognized|unsupported|\
         not supported|unexpected token|syntax error|schema|format exception|null pointer|\
         null reference|nil pointer|class cast|key error|value error|type error|index error|\
         attribute error|reference error|no method error|key not found|no such element|arithmetic|\
         by zero|zero division|constraint|duplicate key|duplicate entry|integrity|required|missing|\
         must be|must not|too long|too large|bad request|unprocessable|poison|skipped|\
         400|404|410|413|415|422",
    ),
];

/// Words that settle it whatever else is said.
const FINAL: &str = "non retryable|non retriable|not retryable|non transient|permanent*";

/// `error` is a fingerprint's text, so that all messages of a group get one class.
pub fn of(reason: &str, error: &str) -> Class {
    if NEVER_DELIVERED.contains(&reason) && error.is_empty() {
        return Backpressure;
    }
    let (reason, error) = (words(reason), words(error));
    if says(&reason, FINAL) {
        return Permanent;
    }
    // The type knows best: a missing field called `timeout` is no timeout.
    let class = |text: &String| SIGNS.iter().find(|(_, signs)| says(text, signs));
    let is_vague = [" invalid operation exception ", " type error "].contains(&&*reason);
    let found = match is_vague {
        true => class(&error).or_else(|| says(&reason, "type error").then_some(&SIGNS[2])),
        false => class(&reason).or_else(|| class(&error)),
    };
    found.map_or(Unknown, |(class, _)| *class)
}

fn says(words: &str, signs: &str) -> bool {
    signs.split('|').any(|sign| match sign.strip_suffix('*') {
        Some(stem) => words.contains(&format!(" {stem}")),
        None => words.contains(&format!(" {sign} ")),
    })
}

/// Lower-case words with a space on each side; `SocketTimeout` and `SOCKET_TIMEOUT` give the same.
fn words(text: &str) -> String {
    let mut out = String::from(" ");
    let mut chars = text.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        let ends_acronym =
            previous.is_uppercase() && chars.peek().is_some_and(|c| c.is_lowercase());
        let starts_word = c.is_uppercase() && (previous.is_lowercase() || ends_acronym);
        if (starts_word || !c.is_alphanumeric()) && !out.ends_with(' ') {
            out.push(' ');
        }
        if c.is_alphanumeric() {
            out.extend(c.to_lowercase());
        }
        previous = c;
    }
    if !out.ends_with(' ') {
        out.push(' ');
    }
    out
}

/// One line on what to do about a class.
pub fn advice(class: Class) -> &'static str {
    match class {
        Transient => "A dependency failed. Replay once it is healthy again.",
        Permanent => "These will fail again. Fix the consumer or the message first, or discard.",
        Backpressure => "The messages are fine. Replay slowly once the consumer has caught up.",
        Unknown => "The failure data does not tell. Check the consumer's logs, then replay a few.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn causes_get_the_class_that_an_operator_would_give() {
        for (reason, error, class) in [
            ("maxlen", "", Backpressure),
            ("expired", "", Backpressure),
            ("rejected", "", Unknown),
            ("max_receives", "", Unknown),
            ("ThrottlingException", "", Backpressure),
            ("HttpError", "status 429", Backpressure),
            ("SocketTimeoutException", "Read timed out", Transient),
            ("DependencyUnavailable", "", Transient),
            ("TypeError", "fetch failed: ECONNRESET", Transient),
            ("TypeError", "x is not a function", Permanent),
            (
                "InvalidOperationException",
                "Sequence contains no elements",
                Unknown,
            ),
            ("KeyError", "'timeout'", Permanent),
            ("JSONDecodeError", "", Permanent),
            ("ADDRESS_INVALID", "", Permanent),
            ("NonRetryableException", "timeout", Permanent),
            ("", "card has expired", Unknown),
        ] {
            assert_eq!(of(reason, error), class, "{reason}: {error}");
        }
    }
}
