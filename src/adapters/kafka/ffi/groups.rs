//! Admin calls about consumer groups.

use std::collections::HashMap;
use std::slice;

use rdkafka::bindings as c;

use super::admin::{Names, Request, partition_list};
use super::{Client, Fault, Owned, array, text};

#[derive(Clone, Debug, Default)]
pub struct Group {
    /// `None` for a group whose readers commit offsets without joining it.
    pub members: Option<u64>,
    /// Some member has a partition of the topic that was asked about.
    pub is_assigned: bool,
}

impl Client {
    pub fn group_names(&self) -> Result<Vec<String>, Fault> {
        let request = Request::new(self);
        // SAFETY: the result lives as long as the event.
        unsafe {
            c::rd_kafka_ListConsumerGroups(self.handle(), request.options.0, request.queue.0);
            let event = request.answer()?;
            let result = c::rd_kafka_event_ListConsumerGroups_result(event.0);
            for &error in array(|n| c::rd_kafka_ListConsumerGroups_result_errors(result, n)) {
                Fault::check_object(error)?;
            }
            let groups = array(|n| c::rd_kafka_ListConsumerGroups_result_valid(result, n));
            let name = |&group| text(c::rd_kafka_ConsumerGroupListing_group_id(group));
            Ok(groups.iter().map(name).collect())
        }
    }

    /// An answer for each of these distinct groups.
    pub fn groups(
        &self,
        names: &[&str],
        topic: &str,
    ) -> Result<HashMap<String, Result<Group, Fault>>, Fault> {
        if names.is_empty() {
            return Ok(HashMap::new());
        }
        let (request, mut names) = (Request::new(self), Names::new(names)?);
        let (pointers, count) = (names.pointers.as_mut_ptr(), names.pointers.len());
        // SAFETY: the names are copied, and the result lives as long as the event.
        unsafe {
            let (options, queue) = (request.options.0, request.queue.0);
            c::rd_kafka_DescribeConsumerGroups(self.handle(), pointers, count, options, queue);
            let event = request.answer()?;
            let result = c::rd_kafka_event_DescribeConsumerGroups_result(event.0);
            let groups = array(|n| c::rd_kafka_DescribeConsumerGroups_result_groups(result, n));
            let name = |group| text(c::rd_kafka_ConsumerGroupDescription_group_id(group));
            Ok((groups.iter())
                .map(|&group| (name(group), read_group(group, topic)))
                .collect())
        }
    }

    /// What each group has committed on a topic, by partition. A denied group is left out.
    pub fn committed(
        &self,
        names: &[&str],
        topic: &str,
        partitions: i32,
    ) -> Result<HashMap<String, HashMap<i32, i64>>, Fault> {
        let wanted: Vec<_> = (0..partitions).map(|number| (topic, number)).collect();
        let (request, list) = (Request::new(self), partition_list(&wanted, 0)?);
        let mut found = HashMap::new();
        // SAFETY: each query is copied, and each result lives as long as its event.
        unsafe {
            // A call takes one group, so all are sent before any answer is awaited.
            for &name in &Names::new(names)?.pointers {
                let query = c::rd_kafka_ListConsumerGroupOffsets_new(name, list.0);
                let mut query = Owned(query, c::rd_kafka_ListConsumerGroupOffsets_destroy);
                let (options, queue) = (request.options.0, request.queue.0);
                let query = &raw mut query.0;
                c::rd_kafka_ListConsumerGroupOffsets(self.handle(), query, 1, options, queue);
            }
            for _ in names {
                let event = match request.answer() {
                    Err(fault) if fault.is_about_one_group() => continue,
                    answer => answer?,
                };
                let result = c::rd_kafka_event_ListConsumerGroupOffsets_result(event.0);
                for &group in
                    array(|n| c::rd_kafka_ListConsumerGroupOffsets_result_groups(result, n))
                {
                    if Fault::check_object(c::rd_kafka_group_result_error(group)).is_err() {
                        continue;
                    }
                    let offsets = (elements(c::rd_kafka_group_result_partitions(group)).iter())
                        .filter(|at| at.offset >= 0)
                        .map(|at| (at.partition, at.offset));
                    found.insert(
                        text(c::rd_kafka_group_result_name(group)),
                        offsets.collect(),
                    );
                }
            }
        }
        Ok(found)
    }
}

impl Fault {
    fn is_about_one_group(&self) -> bool {
        use super::Code::{GroupAuthorizationFailed, GroupIdNotFound, InvalidGroupId};
        matches!(
            self.code,
            GroupAuthorizationFailed | GroupIdNotFound | InvalidGroupId
        )
    }
}

/// # Safety
/// `group` is live.
unsafe fn read_group(
    group: *const c::rd_kafka_ConsumerGroupDescription_t,
    topic: &str,
) -> Result<Group, Fault> {
    unsafe {
        Fault::check_object(c::rd_kafka_ConsumerGroupDescription_error(group))?;
        let members = c::rd_kafka_ConsumerGroupDescription_member_count(group);
        let is_assigned = (0..members).any(|index| {
            let member = c::rd_kafka_ConsumerGroupDescription_member(group, index);
            let assignment = c::rd_kafka_MemberDescription_assignment(member);
            let partitions = elements(c::rd_kafka_MemberAssignment_partitions(assignment));
            partitions.iter().any(|at| text(at.topic) == topic)
        });
        let is_simple = c::rd_kafka_ConsumerGroupDescription_is_simple_consumer_group(group) != 0;
        Ok(Group {
            members: (members > 0 || !is_simple).then_some(members as u64),
            is_assigned,
        })
    }
}

/// # Safety
/// `list` is null or outlives `'a`.
unsafe fn elements<'a>(
    list: *const c::rd_kafka_topic_partition_list_t,
) -> &'a [c::rd_kafka_topic_partition_t] {
    match unsafe { list.as_ref() } {
        Some(list) if list.cnt > 0 => unsafe {
            slice::from_raw_parts(list.elems, list.cnt as usize)
        },
        _ => &[],
    }
}
