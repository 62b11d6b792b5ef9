//! Kafka cannot remove a record, so what is done is written down elsewhere: in a compacted topic
//! that all operators share, or in a local file. Either is a log of keyed rows, in one order for
//! everyone, folded here into a table. `docs/kafka.md` gives the format.

pub mod claims;
mod file;
pub mod marks;
pub mod ranges;
mod text;
mod topic;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::file::FileLog;
use self::text::RowText;
use self::topic::TopicLog;
pub use self::topic::is_a_ledger;
use super::admin::{Admin, is_topic_name};
use super::lock;
use crate::broker::Finding;
use crate::error::{Error, Result};

const DEFAULT_TOPIC: &str = "dlq-ledger";
const VERSION: u32 = 1;

/// A key and its new value; `None` deletes the row.
pub type Change = (String, Option<Vec<u8>>);

/// Where the rows are kept. Every call blocks.
trait Log: Send + Sync {
    /// Applies to `table` all that was appended since the last call. A log that does not exist is
    /// empty; one that cannot be read is an error.
    fn catch_up(&self, table: &Mutex<Table>) -> Result<()>;

    /// Creates the log if need be, and checks that it can be written and will forget nothing.
    fn prepare(&self) -> Result<()>;

    /// Returns, once the changes are durable, the log's time in milliseconds.
    fn append(&self, changes: &[Change]) -> Result<i64>;

    /// What the plan of a change should say about it.
    fn finding(&self) -> Option<Finding>;

    /// Whether deleting rows frees space, and every row is about this cluster.
    fn is_trimmable(&self) -> bool;
}

#[derive(Clone)]
struct Row {
    value: RowText,
    /// The position in the log at which its key first appeared.
    order: i64,
    written_ms: i64,
}

#[derive(Default)]
struct Table(BTreeMap<String, Row>);

impl Table {
    fn apply(&mut self, key: &str, row: Option<Row>) {
        match (row, self.0.get_mut(key)) {
            (Some(row), Some(old)) => (old.value, old.written_ms) = (row.value, row.written_ms),
            (Some(row), None) => drop(self.0.insert(key.to_owned(), row)),
            (None, _) => drop(self.0.remove(key)),
        }
    }
}

/// A row, decoded.
struct Stored<T> {
    key: String,
    value: T,
    order: i64,
    written_ms: i64,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    value: &'a T,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

pub struct Ledger {
    /// A topic's name, or `file:PATH`.
    pub name: String,
    log: Box<dyn Log>,
    table: Mutex<Table>,
}

impl Ledger {
    pub fn new(admin: &Arc<Admin>, name: Option<&str>) -> Result<Self> {
        let name = name.unwrap_or(DEFAULT_TOPIC);
        let log: Box<dyn Log> = match name.strip_prefix("file:") {
            Some(path) if !path.is_empty() => Box::new(FileLog::new(path.into())),
            None if is_topic_name(name) => Box::new(TopicLog::new(admin.clone(), name)),
            _ => {
                return Err(Error::usage(format!("{name:?} cannot name a ledger"))
                    .hint("give --ledger a topic's name, or file:PATH"));
            }
        };
        Ok(Self {
            name: name.to_owned(),
            log,
            table: Mutex::default(),
        })
    }

    /// Reads what is new. Marks and claims are as of the last call.
    pub fn catch_up(&self) -> Result<()> {
        self.log.catch_up(&self.table)
    }

    pub fn prepare(&self) -> Result<()> {
        self.log.prepare()
    }

    pub fn finding(&self) -> Option<Finding> {
        self.log.finding()
    }

    /// The rows `KIND/TOPIC/...`. Those of other topics are never decoded.
    fn rows<T: DeserializeOwned>(&self, kind: &str, topic: &str) -> Result<Vec<Stored<T>>> {
        self.each_row(kind, topic).collect()
    }

    /// As `rows`, decoding one at a time.
    fn each_row<T: DeserializeOwned>(
        &self,
        kind: &str,
        topic: &str,
    ) -> impl Iterator<Item = Result<Stored<T>>> {
        let prefix = format!("{kind}/{topic}/");
        let rows: Vec<_> = (lock(&self.table).0.range(prefix.clone()..))
            .take_while(|(key, _)| key.starts_with(&prefix))
            .map(|(key, row)| (key.clone(), row.clone()))
            .collect();
        let decode = |(key, row): (String, Row)| {
            let damaged = |_| unreadable(&self.name, &format!("its row {key} is damaged"));
            let text = row.value.unpacked()?;
            let Version { version } = serde_json::from_slice(&text).map_err(damaged)?;
            if version != VERSION {
                let name = &self.name;
                let text = format!(
                    "the ledger {name} has a row in format {version}, which this dlq cannot read"
                );
                return Err(Error::failed(text).hint("upgrade dlq"));
            }
            Ok(Stored {
                value: serde_json::from_slice(&text).map_err(damaged)?,
                key,
                order: row.order,
                written_ms: row.written_ms,
            })
        };
        rows.into_iter().map(decode)
    }

    fn delete(&self, keys: impl IntoIterator<Item = String>) -> Result<()> {
        let changes: Vec<Change> = keys.into_iter().map(|key| (key, None)).collect();
        if !changes.is_empty() {
            self.log.append(&changes)?;
        }
        Ok(())
    }
}

fn put<T: Serialize>(key: String, value: &T) -> Change {
    let version = VERSION;
    let json = serde_json::to_vec(&Versioned { version, value });
    (key, Some(json.expect("rows are plain data")))
}

fn is_row_key(key: &str) -> bool {
    let kind = key.split('/').next().unwrap_or_default();
    key.matches('/').count() >= 2 && [marks::KIND, claims::CLAIM, claims::STOP].contains(&kind)
}

fn unreadable(name: &str, why: &str) -> Error {
    Error::failed(format!("cannot use the ledger {name}: {why}"))
        .hint("check --ledger; without its ledger, dlq cannot tell which records are done")
}
