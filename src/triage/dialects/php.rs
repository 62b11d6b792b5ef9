//! Symfony Messenger: stamps in headers, or in a body that PHP serialized.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;

use super::facts::{Facts, Field::*};
use super::json::{self, Object};
use super::{Evidence, HEADERS, HeaderDialect};
use crate::triage::Undone;

macro_rules! stamp {
    ($name:literal) => {
        concat!(
            r"X-Message-Stamp-Symfony\Component\Messenger\Stamp\",
            $name,
            "Stamp"
        )
    };
}

pub static SYMFONY: HeaderDialect = HeaderDialect {
    name: "symfony-messenger",
    signs: &[
        stamp!("ErrorDetails"),
        stamp!("Redelivery"),
        stamp!("SentToFailureTransport"),
    ],
    read: read_stamps,
    fields: &[("type", EventType)],
    strip: &[
        stamp!("ErrorDetails"),
        stamp!("Redelivery"),
        stamp!("SentToFailureTransport"),
        stamp!("Delay"),
    ],
    ..HEADERS
};

fn read_stamps(evidence: &Evidence, facts: &mut Facts) {
    // Oldest first.
    let stamps = |name| -> Vec<Object> {
        let items = json::items(evidence.headers.text(name).unwrap_or_default());
        items.into_iter().filter_map(Object::parse).collect()
    };
    if let Some(details) = stamps(stamp!("ErrorDetails")).last() {
        facts.map(
            details,
            &[("exceptionClass", Exception), ("exceptionMessage", Error)],
        );
    }
    let redeliveries = stamps(stamp!("Redelivery"));
    let count = |stamp: &Object| stamp.raw("retryCount")?.parse::<u32>().ok();
    facts.set_from(
        Retries,
        redeliveries
            .iter()
            .filter_map(count)
            .max()
            .map(|n| n.to_string()),
    );
    if let (Some(first), Some(last)) = (redeliveries.first(), redeliveries.last()) {
        facts.set_from(FirstFailedAt, first.text("redeliveredAt"));
        facts.set_from(FailedAt, last.text("redeliveredAt"));
    }
    facts.came_another_way |= evidence
        .headers
        .get(stamp!("SentToFailureTransport"))
        .is_some();
}

const SERIALIZED_START: &[u8] = br#"O:36:\"Symfony\\Component\\Messenger\\Envelope\""#;
const BASE64_START: &[u8] = b"TzozNjpcIlN5bWZvbnlcXENvbXBvbmVudFxcTWVzc2VuZ2Vy";

/// The serialized envelope, without its base64 and its backslashes.
fn serialized(body: &[u8]) -> Option<Vec<u8>> {
    let escaped = match body.starts_with(BASE64_START) {
        true => Cow::from(BASE64_STANDARD.decode(body).ok()?),
        false => Cow::from(body),
    };
    let mut bytes = escaped
        .starts_with(SERIALIZED_START)
        .then(|| escaped.iter().copied())?;
    let unescaped = std::iter::from_fn(|| match bytes.next()? {
        b'\\' => bytes.next().map(|byte| if byte == b'0' { 0 } else { byte }),
        byte => Some(byte),
    });
    Some(unescaped.collect())
}

/// The `<length>:"<text>"` that follows the last `marker`.
fn string_after<'a>(envelope: &'a [u8], marker: &str) -> Option<Cow<'a, str>> {
    let (length, rest) = envelope.rsplit_once_str(marker)?.1.split_once_str(":\"")?;
    Some(
        rest.get(..length.to_str().ok()?.parse().ok()?)?
            .to_str_lossy(),
    )
}

pub fn read_serialized(body: &[u8], facts: &mut Facts) {
    let Some(envelope) = serialized(body) else {
        return;
    };
    facts.begin(SYMFONY.name);
    let markers = [
        (Exception, "ErrorDetailsStamp\0exceptionClass\";s:"),
        (Error, "ErrorDetailsStamp\0exceptionMessage\";s:"),
        (EventType, "Envelope\0message\";O:"),
    ];
    facts.take(
        markers
            .into_iter()
            .filter_map(|(field, marker)| Some((field, string_after(&envelope, marker)?))),
    );
    let counts = envelope
        .split_str("RedeliveryStamp\0retryCount\";i:")
        .skip(1);
    let count = |rest: &[u8]| {
        rest.split_once_str(";")?
            .0
            .to_str()
            .ok()?
            .parse::<u32>()
            .ok()
    };
    facts.set_from(
        Retries,
        counts.filter_map(count).max().map(|n| n.to_string()),
    );
    facts.came_another_way |= envelope.contains_str("SentToFailureTransportStamp");
}

pub fn warn_if_serialized(body: &[u8], undone: &mut Undone) {
    if serialized(body).is_some_and(|envelope| envelope.contains_str("SentToFailureTransportStamp"))
    {
        undone.warning = Some(
            "Symfony's failure stamps are inside its PHP-serialized body and cannot be removed, so \
             a second failure may drop it; `messenger:failed:retry` avoids that",
        );
    }
}
