//! Sending records, and matching the broker's answers to their batches.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::time::Duration;
use std::{mem, ptr, thread};

use rdkafka::bindings as c;
use rdkafka::bindings::rd_kafka_vtype_t as Field;
use tokio::sync::oneshot;

use super::super::lock;
use super::{Client, Code, Fault, Owned, Properties, TokenSource};
use crate::message::{Fields, Value};

/// Beyond `message.timeout.ms`, by which librdkafka itself should have answered.
const TIME_LIMIT: Duration = Duration::from_secs(45);

pub struct Draft<'a> {
    pub topic: &'a str,
    pub partition: i32,
    /// In milliseconds; `None` is now.
    pub timestamp: Option<i64>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
    pub headers: &'a Fields,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Stored {
        timestamp: i64,
    },
    /// Certainly not stored.
    Refused(Fault),
    Unknown(Fault),
}

pub struct Producer {
    // In the order in which they must be destroyed.
    topics: HashMap<String, Owned<c::rd_kafka_topic_t>>,
    client: Client,
    /// The next record's number, which librdkafka hands back with its answer.
    next: usize,
}

impl Producer {
    pub fn new(properties: &Properties, tokens: Option<TokenSource>) -> Result<Self, Fault> {
        let client = Client::new(c::rd_kafka_type_t::RD_KAFKA_PRODUCER, properties, tokens)?;
        // librdkafka asks for its producer ID after half a second, or when metadata arrives while
        // a broker other than the bootstrap one is up. These calls bring that about.
        let greeter = client.clone();
        let _ = thread::Builder::new().spawn(move || greeter.greet().and_then(|_| greeter.greet()));
        Ok(Self {
            topics: HashMap::new(),
            client,
            next: 0,
        })
    }

    /// Starts connecting to a topic's leaders, so that the first send need not wait.
    pub fn open(&mut self, topic: &str) -> Result<(), Fault> {
        if !self.topics.contains_key(topic) {
            let handle = self.client.topic_handle(topic)?;
            self.topics.insert(topic.to_owned(), handle);
        }
        Ok(())
    }

    /// Queues the records behind all earlier ones.
    pub fn send(&mut self, drafts: &[Draft<'_>]) -> Sent {
        let (first, count) = (self.next, drafts.len());
        self.next += count;
        let client = self.client.clone();
        let answers = lock(&client.shared().deliveries).expect(first, count);
        for (number, draft) in (first..).zip(drafts) {
            if let Err(fault) = self.queue(number, draft) {
                lock(&client.shared().deliveries).settle(number, failure(fault, true));
            }
        }
        Sent {
            answers,
            count,
            _client: client,
        }
    }

    fn queue(&mut self, number: usize, draft: &Draft<'_>) -> Result<(), Fault> {
        self.open(draft.topic)?;
        let topic = self.topics[draft.topic].0;
        // SAFETY: librdkafka copies all bytes, and owns the headers once it accepts the record.
        // Each field sets the member of the union that its type names.
        unsafe {
            let headers = c::rd_kafka_headers_new(draft.headers.len());
            let mut headers = Owned(headers, c::rd_kafka_headers_destroy);
            for (name, value) in draft.headers.iter() {
                let (value, size) = raw(Value::as_bytes(value));
                let (name, length) = (name.as_ptr().cast(), name.len() as isize);
                c::rd_kafka_header_add(headers.0, name, length, value, size as isize);
            }
            let mut fields = [
                Field::RD_KAFKA_VTYPE_RKT,
                Field::RD_KAFKA_VTYPE_PARTITION,
                Field::RD_KAFKA_VTYPE_MSGFLAGS,
                Field::RD_KAFKA_VTYPE_TIMESTAMP,
                Field::RD_KAFKA_VTYPE_KEY,
                Field::RD_KAFKA_VTYPE_VALUE,
                Field::RD_KAFKA_VTYPE_HEADERS,
                Field::RD_KAFKA_VTYPE_OPAQUE,
            ]
            .map(|vtype| c::rd_kafka_vu_t {
                vtype,
                u: mem::zeroed(),
            });
            fields[0].u.rkt = topic;
            fields[1].u.i32_ = draft.partition;
            fields[2].u.i = c::RD_KAFKA_MSG_F_COPY;
            fields[3].u.i64_ = draft.timestamp.unwrap_or(0);
            (fields[4].u.mem.ptr, fields[4].u.mem.size) = raw(draft.key);
            (fields[5].u.mem.ptr, fields[5].u.mem.size) = raw(draft.value);
            fields[6].u.headers = headers.0;
            fields[7].u.ptr = ptr::without_provenance_mut(number);
            let error = c::rd_kafka_produceva(self.client.handle(), fields.as_ptr(), fields.len());
            let error = Owned(error, c::rd_kafka_error_destroy);
            let queued = Fault::check_object(error.0);
            if queued.is_ok() {
                headers.0 = ptr::null_mut();
            }
            queued
        }
    }
}

/// Records on their way. librdkafka answers for each within `message.timeout.ms`.
pub struct Sent {
    answers: oneshot::Receiver<Vec<Outcome>>,
    count: usize,
    _client: Client,
}

impl Sent {
    /// An outcome for each record, in order.
    pub async fn outcomes(mut self) -> Vec<Outcome> {
        let outcomes = tokio::time::timeout(TIME_LIMIT, &mut self.answers).await;
        self.or_unknown(outcomes.ok().and_then(Result::ok))
    }

    /// As `outcomes`, on a thread that may block.
    pub fn wait(mut self) -> Vec<Outcome> {
        let outcomes = futures::executor::block_on(&mut self.answers);
        self.or_unknown(outcomes.ok())
    }

    fn or_unknown(&self, outcomes: Option<Vec<Outcome>>) -> Vec<Outcome> {
        outcomes.unwrap_or_else(|| {
            let silence = Fault::new(Code::MessageTimedOut, "the broker did not answer");
            vec![Outcome::Unknown(silence); self.count]
        })
    }
}

fn raw(bytes: Option<&[u8]>) -> (*mut c_void, usize) {
    bytes.map_or((ptr::null_mut(), 0), |bytes| {
        (bytes.as_ptr().cast_mut().cast(), bytes.len())
    })
}

/// The partition that Java's producer gives a key: its murmur2 hash, modulo the partitions.
pub fn java_partition(key: &[u8], partitions: i32) -> i32 {
    let (none, start) = (ptr::null_mut(), key.as_ptr().cast());
    // SAFETY: this partitioner reads only the key.
    unsafe {
        c::rd_kafka_msg_partitioner_murmur2(
            ptr::null(),
            start,
            key.len(),
            partitions.max(1),
            none,
            none,
        )
    }
}

/// An outage is never a refusal, even of what was not sent: the run must stop, not pass on.
fn failure(fault: Fault, certain: bool) -> Outcome {
    let outage = matches!(
        fault.code,
        Code::MessageTimedOut | Code::Fatal | Code::PurgeQueue
    );
    if certain && !outage {
        Outcome::Refused(fault)
    } else {
        Outcome::Unknown(fault)
    }
}

/// Batches that await answers, by the number of their first record.
#[derive(Default)]
pub(super) struct Deliveries(BTreeMap<usize, Batch>);

struct Batch {
    outcomes: Vec<Option<Outcome>>,
    missing: usize,
    done: oneshot::Sender<Vec<Outcome>>,
}

impl Deliveries {
    fn expect(&mut self, first: usize, count: usize) -> oneshot::Receiver<Vec<Outcome>> {
        let (done, answers) = oneshot::channel();
        if count == 0 {
            let _ = done.send(Vec::new());
        } else {
            let batch = Batch {
                outcomes: vec![None; count],
                missing: count,
                done,
            };
            self.0.insert(first, batch);
        }
        answers
    }

    fn settle(&mut self, number: usize, outcome: Outcome) {
        let Some((&first, batch)) = self.0.range_mut(..=number).next_back() else {
            return;
        };
        if let Some(slot @ None) = batch.outcomes.get_mut(number - first) {
            *slot = Some(outcome);
            batch.missing -= 1;
        }
        if batch.missing == 0
            && let Some(batch) = self.0.remove(&first)
        {
            let _ = batch
                .done
                .send(batch.outcomes.into_iter().flatten().collect());
        }
    }

    pub fn report(&mut self, event: &Owned<c::rd_kafka_event_t>) {
        // SAFETY: each message lives as long as the event.
        unsafe {
            while let Some(message) = c::rd_kafka_event_message_next(event.0).as_ref() {
                let outcome = match Fault::check(message.err) {
                    Ok(()) => Outcome::Stored {
                        timestamp: c::rd_kafka_message_timestamp(message, ptr::null_mut()),
                    },
                    Err(fault) => {
                        let unsent = c::rd_kafka_msg_status_t::RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
                        failure(fault, c::rd_kafka_message_status(message) == unsent)
                    }
                };
                self.settle(message._private.addr(), outcome);
            }
        }
    }
}
