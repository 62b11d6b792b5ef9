//! Messages as the tests send them and read them back.

use serde_json::json;

/// In every payload; it must never appear in default output.
pub const PLANTED_EMAIL: &str = "planted.secret@example.com";

/// A message to send. Each rig adds `app-*` headers of the types that its broker has.
#[derive(Clone, Debug)]
pub struct Letter {
    pub id: String,
    /// The Kafka key or FIFO group; the ID unless set.
    pub key: String,
    pub body: Vec<u8>,
}

impl Letter {
    /// The cause rides in the body, since RabbitMQ and SQS record none.
    pub fn new(id: &str, cause: &str, n: usize) -> Self {
        let body = json!({
            "eventId": id,
            "eventName": "OrderPlaced",
            "consumer": "billing",
            "attempts": 3,
            "failureClass": cause,
            "failedAt": format!("{:.0}", jiff::Timestamp::now()),
            "payload": {"n": n, "email": PLANTED_EMAIL},
        });
        Self {
            id: id.into(),
            key: id.into(),
            body: body.to_string().into(),
        }
    }

    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.key = key.into();
        self
    }
}

/// `count` letters with the IDs `{prefix}-0`, `{prefix}-1`..., which take the causes in turn.
pub fn letters(prefix: &str, count: usize, causes: &[&str]) -> Vec<Letter> {
    (0..count)
        .map(|n| Letter::new(&format!("{prefix}-{n}"), causes[n % causes.len()], n))
        .collect()
}

/// A message as an independent client read it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seen {
    /// The AMQP `message_id` or SQS `MessageId`.
    pub message_id: Option<String>,
    pub key: Option<String>,
    /// Text as it is; any other value in a form that shows its type.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Seen {
    /// The `eventId` in the body, else the broker's ID.
    pub fn id(&self) -> String {
        self.field("eventId")
            .or_else(|| self.message_id.clone())
            .unwrap_or_default()
    }

    pub fn cause(&self) -> String {
        self.field("failureClass").unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().rfind(|(own, _)| own == name);
        found.map(|(_, value)| value.as_str())
    }

    pub fn app_headers(&self) -> Vec<(String, String)> {
        let own = self
            .headers
            .iter()
            .filter(|(name, _)| name.starts_with("app-"));
        let mut headers: Vec<_> = own.cloned().collect();
        headers.sort();
        headers
    }

    fn field(&self, name: &str) -> Option<String> {
        let body: serde_json::Value = serde_json::from_slice(&self.body).ok()?;
        body[name].as_str().map(String::from)
    }
}

pub fn ids(seen: &[Seen]) -> Vec<String> {
    seen.iter().map(Seen::id).collect()
}

pub fn sorted_ids(seen: &[Seen]) -> Vec<String> {
    let mut ids = ids(seen);
    ids.sort();
    ids
}
