//! Admin calls about the cluster and its topics.

use std::collections::HashMap;
use std::ffi::{CString, c_char};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{ptr, slice};

use rdkafka::bindings as c;
use rdkafka::bindings::rd_kafka_AclOperation_t as Operation;

use super::{Client, Code, Fault, Owned, Reason, array, c_string, event_fault, millis, text};

const TIME_LIMIT: Duration = Duration::from_secs(10);

pub type Config = HashMap<String, String>;

#[derive(Clone, Copy, Debug)]
pub struct Cluster {
    pub brokers: usize,
    /// Without Describe on the cluster, a listing of groups silently omits the denied ones.
    pub lists_every_group: bool,
}

#[derive(Clone, Debug)]
pub struct Topic {
    pub name: String,
    /// `None` before Kafka 2.8, and on some compatible services.
    pub id: Option<String>,
    pub partitions: i32,
    /// False only where the broker says so.
    pub may_read: bool,
    pub may_write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    /// The end of what is settled: it stops at the oldest open transaction.
    Stable,
    End,
}

/// The options and the answers' queue for one or more calls.
pub(super) struct Request<'a> {
    client: &'a Client,
    pub options: Owned<c::rd_kafka_AdminOptions_t>,
    pub queue: Owned<c::rd_kafka_queue_t>,
    /// Give up once the cluster has turned the client away, where librdkafka would try on.
    impatient: bool,
}

impl<'a> Request<'a> {
    pub fn new(client: &'a Client) -> Self {
        let (any, mut reason) = (c::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_ANY, Reason::new());
        // SAFETY: the handle is live; options for "any" call accept every setting.
        let options = unsafe {
            let options = c::rd_kafka_AdminOptions_new(client.handle(), any);
            let (limit, why) = (millis(TIME_LIMIT), reason.buffer());
            c::rd_kafka_AdminOptions_set_request_timeout(options, limit, why, Reason::SIZE);
            Owned(options, c::rd_kafka_AdminOptions_destroy)
        };
        Self {
            client,
            options,
            queue: client.queue(),
            impatient: false,
        }
    }

    fn with_permissions(self) -> Self {
        // SAFETY: the options are live.
        let error = unsafe {
            c::rd_kafka_AdminOptions_set_include_authorized_operations(self.options.0, 1)
        };
        drop(Owned(error, c::rd_kafka_error_destroy));
        self
    }

    pub fn answer(&self) -> Result<Owned<c::rd_kafka_event_t>, Fault> {
        let deadline = Instant::now() + TIME_LIMIT + Duration::from_secs(1);
        while Instant::now() < deadline {
            // SAFETY: the queue is live.
            let event = unsafe { c::rd_kafka_queue_poll(self.queue.0, 50) };
            if let Some(event) = Owned::new(event, c::rd_kafka_event_destroy) {
                return event_fault(&event).map(|()| event);
            }
            if self.impatient && self.client.shared().rebuffed.load(Ordering::Acquire) {
                return Err(Fault::new(Code::AllBrokersDown, "no broker can be reached"));
            }
        }
        Err(Fault::new(Code::OperationTimedOut, "timed out"))
    }
}

pub(super) struct Names {
    _owned: Vec<CString>,
    pub pointers: Vec<*const c_char>,
}

impl Names {
    pub fn new(names: &[&str]) -> Result<Self, Fault> {
        let owned = names.iter().map(|name| c_string(name));
        let owned = owned.collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            pointers: owned.iter().map(|name| name.as_ptr()).collect(),
            _owned: owned,
        })
    }
}

pub(super) fn partition_list(
    partitions: &[(&str, i32)],
    offset: i64,
) -> Result<Owned<c::rd_kafka_topic_partition_list_t>, Fault> {
    // SAFETY: the list copies each name, and returns the element that it added.
    unsafe {
        let list = c::rd_kafka_topic_partition_list_new(0);
        let list = Owned(list, c::rd_kafka_topic_partition_list_destroy);
        for (topic, partition) in partitions {
            let topic = c_string(topic)?;
            (*c::rd_kafka_topic_partition_list_add(list.0, topic.as_ptr(), *partition)).offset =
                offset;
        }
        Ok(list)
    }
}

fn permits(operations: &[Operation], wanted: Operation) -> bool {
    operations.contains(&wanted) || operations.contains(&Operation::RD_KAFKA_ACL_OPERATION_ALL)
}

impl Client {
    /// The first call, which fails as soon as the cluster turns the client away.
    pub fn greet(&self) -> Result<Cluster, Fault> {
        let mut request = Request::new(self).with_permissions();
        request.impatient = true;
        // SAFETY: the result lives as long as the event.
        unsafe {
            c::rd_kafka_DescribeCluster(self.handle(), request.options.0, request.queue.0);
            let event = request.answer()?;
            let result = c::rd_kafka_event_DescribeCluster_result(event.0);
            let granted =
                array(|n| c::rd_kafka_DescribeCluster_result_authorized_operations(result, n));
            Ok(Cluster {
                brokers: array(|n| c::rd_kafka_DescribeCluster_result_nodes(result, n)).len(),
                lists_every_group: permits(granted, Operation::RD_KAFKA_ACL_OPERATION_DESCRIBE),
            })
        }
    }

    /// Every topic that this login may describe, with its number of partitions.
    pub fn all_topics(&self) -> Result<Vec<(String, i32)>, Fault> {
        let (mut found, limit) = (ptr::null(), millis(TIME_LIMIT));
        // SAFETY: on success `found` is ours, and is read before it is destroyed.
        unsafe {
            let all = ptr::null_mut();
            Fault::check(c::rd_kafka_metadata(
                self.handle(),
                1,
                all,
                &raw mut found,
                limit,
            ))?;
            let topics = match usize::try_from((*found).topic_cnt) {
                Ok(count @ 1..) => slice::from_raw_parts((*found).topics, count),
                _ => &[],
            };
            let topics = topics.iter().map(|t| (text(t.topic), t.partition_cnt));
            let topics = topics.collect();
            c::rd_kafka_metadata_destroy(found);
            Ok(topics)
        }
    }

    /// An answer for each of these distinct names.
    pub fn topics(&self, names: &[&str]) -> Result<HashMap<String, Result<Topic, Fault>>, Fault> {
        let (request, mut names) = (Request::new(self).with_permissions(), Names::new(names)?);
        // SAFETY: the names are copied, and the result lives as long as the event.
        unsafe {
            let (pointers, count) = (names.pointers.as_mut_ptr(), names.pointers.len());
            let wanted = c::rd_kafka_TopicCollection_of_topic_names(pointers, count);
            let wanted = Owned(wanted, c::rd_kafka_TopicCollection_destroy);
            c::rd_kafka_DescribeTopics(self.handle(), wanted.0, request.options.0, request.queue.0);
            let event = request.answer()?;
            let result = c::rd_kafka_event_DescribeTopics_result(event.0);
            let topics = array(|n| c::rd_kafka_DescribeTopics_result_topics(result, n));
            let name = |topic| text(c::rd_kafka_TopicDescription_name(topic));
            Ok((topics.iter())
                .map(|&topic| (name(topic), read_topic(name(topic), topic)))
                .collect())
        }
    }

    /// The settings of each of these distinct topics.
    pub fn configs(&self, names: &[&str]) -> Result<HashMap<String, Result<Config, Fault>>, Fault> {
        let (request, names) = (Request::new(self), Names::new(names)?);
        // SAFETY: the resources are copied, and the result lives as long as the event.
        unsafe {
            let kind = c::rd_kafka_ResourceType_t::RD_KAFKA_RESOURCE_TOPIC;
            let resources: Vec<_> = (names.pointers.iter())
                .map(|&name| c::rd_kafka_ConfigResource_new(kind, name))
                .filter_map(|new| Owned::new(new, c::rd_kafka_ConfigResource_destroy))
                .collect();
            let mut pointers: Vec<_> = resources.iter().map(|resource| resource.0).collect();
            let (pointers, count) = (pointers.as_mut_ptr(), pointers.len());
            let (options, queue) = (request.options.0, request.queue.0);
            c::rd_kafka_DescribeConfigs(self.handle(), pointers, count, options, queue);
            let event = request.answer()?;
            let result = c::rd_kafka_event_DescribeConfigs_result(event.0);
            let read = |&resource| {
                let entries = array(|n| c::rd_kafka_ConfigResource_configs(resource, n));
                let config = entries.iter().map(|&entry| {
                    let name = text(c::rd_kafka_ConfigEntry_name(entry));
                    (name, text(c::rd_kafka_ConfigEntry_value(entry)))
                });
                let config = Fault::check(c::rd_kafka_ConfigResource_error(resource))
                    .map(|()| config.collect());
                (text(c::rd_kafka_ConfigResource_name(resource)), config)
            };
            let found = array(|n| c::rd_kafka_DescribeConfigs_result_resources(result, n));
            Ok(found.iter().map(read).collect())
        }
    }

    /// An offset for each of these distinct partitions, in the same order.
    pub fn offsets(
        &self,
        partitions: &[(&str, i32)],
        edge: Edge,
    ) -> Result<Vec<Result<i64, Fault>>, Fault> {
        use c::rd_kafka_IsolationLevel_t as Isolation;
        const LATEST: i64 = -1;
        const EARLIEST: i64 = -2;
        let wanted = if edge == Edge::Start {
            EARLIEST
        } else {
            LATEST
        };
        let isolation = match edge {
            Edge::Stable => Isolation::RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED,
            _ => Isolation::RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED,
        };
        let (request, list) = (Request::new(self), partition_list(partitions, wanted)?);
        // SAFETY: the list is copied, and the result lives as long as the event.
        let mut found: HashMap<_, _> = unsafe {
            let error = c::rd_kafka_AdminOptions_set_isolation_level(request.options.0, isolation);
            Fault::check_object(Owned(error, c::rd_kafka_error_destroy).0)?;
            c::rd_kafka_ListOffsets(self.handle(), list.0, request.options.0, request.queue.0);
            let event = request.answer()?;
            let result = c::rd_kafka_event_ListOffsets_result(event.0);
            (array(|n| c::rd_kafka_ListOffsets_result_infos(result, n)).iter())
                .map(|&info| &*c::rd_kafka_ListOffsetsResultInfo_topic_partition(info))
                .map(|at| {
                    let offset = Fault::check(at.err).map(|()| at.offset);
                    ((text(at.topic), at.partition), offset)
                })
                .collect()
        };
        let answer = |&(topic, partition): &(&str, i32)| match found
            .remove(&(topic.to_owned(), partition))
        {
            Some(Ok(..0)) | None => Err(Fault::new(Code::LeaderNotAvailable, "no leader")),
            Some(offset) => offset,
        };
        Ok(partitions.iter().map(answer).collect())
    }

    pub fn create_topic(
        &self,
        name: &str,
        partitions: i32,
        replicas: i32,
        config: &[(&str, &str)],
    ) -> Result<(), Fault> {
        let (request, name, mut reason) = (Request::new(self), c_string(name)?, Reason::new());
        // SAFETY: the topic and its strings are copied, and the result lives as long as the event.
        unsafe {
            let why = reason.buffer();
            let new =
                c::rd_kafka_NewTopic_new(name.as_ptr(), partitions, replicas, why, Reason::SIZE);
            let mut new =
                Owned::new(new, c::rd_kafka_NewTopic_destroy).ok_or_else(|| reason.fault())?;
            for (key, value) in config {
                let (key, value) = (c_string(key)?, c_string(value)?);
                Fault::check(c::rd_kafka_NewTopic_set_config(
                    new.0,
                    key.as_ptr(),
                    value.as_ptr(),
                ))?;
            }
            let (options, queue) = (request.options.0, request.queue.0);
            c::rd_kafka_CreateTopics(self.handle(), &raw mut new.0, 1, options, queue);
            let event = request.answer()?;
            let result = c::rd_kafka_event_CreateTopics_result(event.0);
            (array(|n| c::rd_kafka_CreateTopics_result_topics(result, n)).iter()).try_for_each(
                |&topic| {
                    let detail = c::rd_kafka_topic_result_error_string(topic);
                    Fault::check_with(c::rd_kafka_topic_result_error(topic), detail)
                },
            )
        }
    }
}

/// # Safety
/// `topic` is live.
unsafe fn read_topic(
    name: String,
    topic: *const c::rd_kafka_TopicDescription_t,
) -> Result<Topic, Fault> {
    unsafe {
        Fault::check_object(c::rd_kafka_TopicDescription_error(topic))?;
        let id = c::rd_kafka_TopicDescription_topic_id(topic);
        let high = c::rd_kafka_Uuid_most_significant_bits(id);
        let low = c::rd_kafka_Uuid_least_significant_bits(id);
        let granted = array(|n| c::rd_kafka_TopicDescription_authorized_operations(topic, n));
        let may = |operation| granted.is_empty() || permits(granted, operation);
        let partitions = array(|n| c::rd_kafka_TopicDescription_partitions(topic, n));
        Ok(Topic {
            name,
            id: ((high, low) != (0, 0)).then(|| format!("{high:016x}{low:016x}")),
            partitions: partitions.len() as i32,
            may_read: may(Operation::RD_KAFKA_ACL_OPERATION_READ),
            may_write: may(Operation::RD_KAFKA_ACL_OPERATION_WRITE),
        })
    }
}
