//! Reading partitions from explicit offsets, with no consumer group and so no trace.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::time::Duration;
use std::{ptr, slice};

use rdkafka::bindings as c;

use super::{Client, Code, Fault, Owned, millis};

/// Records of some partitions of one topic. A client can feed each partition only once at a time.
pub struct Feed {
    partitions: Vec<i32>,
    // In the order in which they must be destroyed.
    queue: Owned<c::rd_kafka_queue_t>,
    topic: Owned<c::rd_kafka_topic_t>,
    _client: Client,
}

pub enum Fetched<'a> {
    Record(Record<'a>),
    /// A partition has nothing, for now, from this offset on.
    End(i64),
    Fault(Fault),
}

impl Client {
    /// Starts fetching from each `(partition, offset)`.
    pub fn feed(&self, topic: &str, from: &[(i32, i64)]) -> Result<Feed, Fault> {
        let mut feed = Feed {
            partitions: Vec::new(),
            queue: self.queue(),
            topic: self.topic_handle(topic)?,
            _client: self.clone(),
        };
        for &(partition, offset) in from {
            // SAFETY: the topic and the queue are live until the partition is stopped.
            unsafe {
                if c::rd_kafka_consume_start_queue(feed.topic.0, partition, offset, feed.queue.0)
                    < 0
                {
                    Fault::check(c::rd_kafka_last_error())?;
                }
            }
            feed.partitions.push(partition);
        }
        Ok(feed)
    }
}

impl Feed {
    /// About how many records have been fetched but not taken.
    pub fn waiting(&self) -> usize {
        // SAFETY: the queue is live.
        unsafe { c::rd_kafka_queue_length(self.queue.0) }
    }

    pub fn next(&self, wait: Duration) -> Option<Fetched<'_>> {
        // SAFETY: the queue is live, and the message is ours.
        unsafe {
            let take = |wait| {
                let message = c::rd_kafka_consume_queue(self.queue.0, wait);
                Owned::new(message, c::rd_kafka_message_destroy)
            };
            // A call that may wait reads the clock several times, even if a record is at hand.
            let message = take(0).or_else(|| take(millis(wait)))?;
            Some(match Fault::check((*message.0).err) {
                Ok(()) => Fetched::Record(Record(message, PhantomData)),
                Err(fault) if fault.code == Code::PartitionEOF => Fetched::End((*message.0).offset),
                Err(fault) => Fetched::Fault(fault),
            })
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        for &partition in &self.partitions {
            // SAFETY: the topic is live, and this partition was started once.
            unsafe { c::rd_kafka_consume_stop(self.topic.0, partition) };
        }
    }
}

/// A record in librdkafka's buffer.
pub struct Record<'a>(Owned<c::rd_kafka_message_t>, PhantomData<&'a Feed>);

/// A header's name and its value, which may be null.
pub type Header<'a> = (&'a [u8], Option<&'a [u8]>);

impl Record<'_> {
    fn fields(&self) -> &c::rd_kafka_message_t {
        // SAFETY: the message is live and not null.
        unsafe { &*self.0.0 }
    }

    pub fn partition(&self) -> i32 {
        self.fields().partition
    }

    pub fn offset(&self) -> i64 {
        self.fields().offset
    }

    /// In milliseconds.
    pub fn timestamp(&self) -> Option<i64> {
        // SAFETY: the message is live, and the type need not be asked for.
        let stamp = unsafe { c::rd_kafka_message_timestamp(self.0.0, ptr::null_mut()) };
        (stamp >= 0).then_some(stamp)
    }

    pub fn key(&self) -> Option<&[u8]> {
        // SAFETY: the key lives as long as the message.
        unsafe { bytes(self.fields().key, self.fields().key_len) }
    }

    pub fn value(&self) -> Option<&[u8]> {
        // SAFETY: the value lives as long as the message.
        unsafe { bytes(self.fields().payload, self.fields().len) }
    }

    /// Fails if they cannot be parsed, which must not pass for having none.
    pub fn headers(&self) -> Result<Vec<Header<'_>>, Fault> {
        let mut all = ptr::null_mut();
        // SAFETY: the headers live as long as the message.
        unsafe {
            match c::rd_kafka_message_headers(self.0.0, &raw mut all) {
                c::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR__NOENT => return Ok(Vec::new()),
                code => Fault::check(code)?,
            }
            let header = |index| {
                let (mut name, mut value, mut size) = (ptr::null(), ptr::null(), 0);
                c::rd_kafka_header_get_all(
                    all,
                    index,
                    &raw mut name,
                    &raw mut value,
                    &raw mut size,
                );
                // No call gives a name's length, and a name may hold a zero byte. The bundled
                // librdkafka stores the value right behind the name's terminator.
                let name = match value.addr().checked_sub(name.addr() + 1) {
                    Some(length) => slice::from_raw_parts(name.cast(), length),
                    None => CStr::from_ptr(name).to_bytes(),
                };
                (name, bytes(value, size))
            };
            Ok((0..c::rd_kafka_header_cnt(all)).map(header).collect())
        }
    }
}

/// # Safety
/// `start` is null, or `length` bytes that outlive `'a`.
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Option<&'a [u8]> {
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start.cast(), length) })
}
