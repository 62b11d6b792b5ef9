//! The only thing `dlq` adds to a message. Every value is text, because some consumers fail on
//! any other header type; on SQS, which allows ten attributes, it is one attribute of JSON.

use std::collections::BTreeMap;

use super::{BrokerKind, Message, Text, Value};

const PREFIX: &str = "dlq-";

macro_rules! mark {
    ($($(#[$doc:meta])* $field:ident = $name:literal,)*) => {
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Mark {
            $($(#[$doc])* pub $field: Option<Text>,)*
        }

        impl Mark {
            const HEADERS: &[&str] = &[$(concat!("dlq-", $name)),*];

            fn slot(&mut self, name: &[u8]) -> Option<&mut Option<Text>> {
                $(if name == $name.as_bytes() { return Some(&mut self.$field); })*
                None
            }

            fn values(&self) -> impl Iterator<Item = (&'static str, &Text)> {
                let values = [$(self.$field.as_ref()),*];
                Self::HEADERS.iter().zip(values).filter_map(|(name, value)| Some((*name, value?)))
            }
        }
    };
}

mark! {
    /// The replay that sent it last.
    replay_id = "replay-id",
    /// Its number within that replay, by which a return is recognised.
    replay_seq = "replay-seq",
    /// How many replays it has been through.
    replay_count = "replay-count",
    /// The first ID that the broker gave it, where a copy gets a new one.
    original_id = "original-id",
    /// Its first timestamp in milliseconds, where a copy gets a new one.
    original_time = "original-time",
    /// The exchange that it was first published to, which no replay can keep.
    original_exchange = "original-exchange",
    /// Where and why it died, where moving it would lose the broker's own record of that.
    source = "source",
    reason = "reason",
    /// The operation that quarantined it, why, and who is to review it.
    quarantine_id = "quarantine-id",
    quarantine_why = "quarantine-why",
    quarantine_owner = "quarantine-owner",
    /// The dead-letter queue that it was set aside from, where a second failure lands.
    quarantine_from = "quarantine-from",
}

impl Mark {
    pub const SQS_ATTRIBUTE: &str = "dlq";

    /// The message's mark; every field is `None` on a message that `dlq` never sent.
    pub fn read(message: &Message) -> Self {
        let mut mark = Self::default();
        for (name, value) in message.headers.iter() {
            if let Some(slot) = name
                .strip_prefix(PREFIX.as_bytes())
                .and_then(|n| mark.slot(n))
            {
                *slot = value.as_str().map(Text::from);
            } else if name == Self::SQS_ATTRIBUTE.as_bytes() {
                for (name, text) in packed(value).unwrap_or_default() {
                    if let Some(slot) = mark.slot(name.as_bytes()) {
                        *slot = Some(text);
                    }
                }
            }
        }
        mark
    }

    /// Whether a header of this name is part of a mark.
    pub fn owns(name: &[u8]) -> bool {
        Self::HEADERS.iter().any(|own| own.as_bytes() == name)
    }

    pub fn strip(message: &mut Message) {
        message.headers.0.retain(|(name, value)| {
            !(Self::owns(name) || name == Self::SQS_ATTRIBUTE && packed(value).is_some())
        });
    }

    /// Replaces any earlier mark, so that marks never pile up.
    pub fn write(&self, message: &mut Message) {
        Self::strip(message);
        if message.broker != BrokerKind::Sqs {
            for (name, text) in self.values() {
                message.headers.push(name, Value::text(text.as_str()));
            }
        } else if *self != Self::default() {
            let members = self
                .values()
                .map(|(name, text)| (&name[PREFIX.len()..], text.as_str()));
            let json = serde_json::Value::from_iter(members);
            message
                .headers
                .push(Self::SQS_ATTRIBUTE, Value::text(json.to_string()));
        }
    }
}

/// The members of our SQS attribute. An application's own attribute of that name gives `None`.
fn packed(value: &Value) -> Option<BTreeMap<String, Text>> {
    let members: BTreeMap<String, Text> = serde_json::from_slice(value.as_bytes()?).ok()?;
    let ours = |name: &String| Mark::default().slot(name.as_bytes()).is_some();
    members.keys().any(ours).then_some(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_mark_replaces_the_first_and_spares_other_headers() {
        for (broker, added) in [(BrokerKind::Kafka, 2), (BrokerKind::Sqs, 1)] {
            let mut message = Message {
                broker,
                ..Message::default()
            };
            message.headers.push("dlq-team", Value::text("payments"));
            let mark = |id: &str| Mark {
                replay_id: Some(id.into()),
                replay_count: Some("1".into()),
                ..Mark::default()
            };
            mark("first").write(&mut message);
            mark("second").write(&mut message);
            assert_eq!(Mark::read(&message), mark("second"));
            assert_eq!(message.headers.len(), 1 + added);
            assert_eq!(message.headers.text("dlq-team"), Some("payments"));
        }
    }
}
