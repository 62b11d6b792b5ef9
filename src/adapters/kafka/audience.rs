//! Who reads a topic, and how far behind they are. No call maps a topic to its groups, so every
//! group is asked.

use std::collections::{HashMap, HashSet};

use super::admin::Admin;
use super::fault::{self, is_denial};
use super::ffi::{Edge, Fault, Group, Topic};
use crate::broker::Load;
use crate::error::{Error, Result};

/// Each costs a fetch.
const MOST_PROBES: usize = 64;

pub struct Audience {
    /// The groups known to read the topic.
    pub receivers: Vec<String>,
    /// Those whose lag is the backlog: the one that failed, or else all.
    pub watched: Vec<String>,
    /// Why the backlog is unknown, if it is.
    pub blind: Option<String>,
    /// Where each partition ended at first: the place of a group that has committed nothing on it.
    first_ends: Vec<i64>,
    /// Commits that are one short of the end only because a transaction marker is there.
    at_marker: HashSet<(i32, i64)>,
}

impl Audience {
    pub fn find(admin: &Admin, topic: &Topic, failed: Option<&str>) -> Result<Self> {
        let mut audience = Self {
            receivers: Vec::new(),
            watched: Vec::new(),
            blind: None,
            first_ends: admin.offsets(topic, Edge::Stable)?,
            at_marker: HashSet::new(),
        };
        if let Err(cause) = audience.ask_groups(admin, topic, failed) {
            audience.watched.clear();
            audience.blind = Some(format!("its groups cannot be listed ({cause})"));
        }
        Ok(audience)
    }

    fn ask_groups(
        &mut self,
        admin: &Admin,
        topic: &Topic,
        failed: Option<&str>,
    ) -> Result<(), Fault> {
        let listed = admin.client.group_names()?;
        let mut names: Vec<_> = listed.iter().map(String::as_str).collect();
        names.sort_unstable();
        names.dedup();
        let commits = admin
            .client
            .committed(&names, &topic.name, topic.partitions)?;
        let groups = admin.client.groups(&names, &topic.name)?;
        let reads = |name: &&str| {
            commits
                .get(*name)
                .is_some_and(|offsets| !offsets.is_empty())
                || matches!(groups.get(*name), Some(Ok(group)) if group.is_assigned)
        };
        self.receivers = names
            .iter()
            .copied()
            .filter(reads)
            .map(String::from)
            .collect();

        // Connect records the connector's name, from which its group's is made.
        let has_failed = |name: &&String| {
            failed.is_some_and(|failed| {
                *name == failed || name.strip_prefix("connect-") == Some(failed)
            })
        };
        if let Some(name) = self.receivers.iter().find(has_failed) {
            self.watched = vec![name.clone()];
        } else if let Some(name) = failed.filter(|name| is_hidden(admin, name, topic)) {
            self.blind = Some(format!("this login lacks Describe on group {name}"));
        } else if self.receivers.is_empty() && !admin.cluster.lists_every_group {
            self.blind =
                Some("this login sees none of its groups; ask for Describe on them".into());
        } else {
            self.watched.clone_from(&self.receivers);
        }

        let offsets = self
            .watched
            .iter()
            .filter_map(|name| commits.get(name))
            .flatten();
        let one_short: HashSet<_> = (offsets.map(|(&partition, &offset)| (partition, offset)))
            .filter(|&(partition, offset)| self.first_ends[partition as usize] == offset + 1)
            .collect();
        let holds_nothing = |&(partition, offset): &(i32, i64)| {
            matches!(admin.record(&topic.name, partition, offset), Ok(None))
        };
        if topic.may_read {
            self.at_marker = one_short
                .into_iter()
                .take(MOST_PROBES)
                .filter(holds_nothing)
                .collect();
        }
        Ok(())
    }

    /// The figures of the watched group that is furthest behind, among those that are running.
    pub fn load(&self, admin: &Admin, topic: &Topic) -> Result<Load> {
        if self.watched.is_empty() {
            return Ok(Load {
                consumers: self.blind.is_none().then_some(0),
                ..Load::default()
            });
        }
        let names: Vec<_> = self.watched.iter().map(String::as_str).collect();
        let failed = |cause: Fault| {
            let what = format!("cannot see the groups of {}", topic.name);
            fault::unreachable(&admin.client, &cause, &what)
        };
        let mut groups = admin.client.groups(&names, &topic.name).map_err(failed)?;
        let commits = admin
            .client
            .committed(&names, &topic.name, topic.partitions);
        let (commits, spans) = (commits.map_err(failed)?, admin.spans(topic)?);
        let lag = |commits: &HashMap<i32, i64>| {
            let partitions = (0..).zip(spans.iter().zip(&self.first_ends));
            let behind = partitions.map(|(partition, (span, first_end))| {
                let place = *commits.get(&partition).unwrap_or(first_end);
                let place = place + i64::from(self.at_marker.contains(&(partition, place)));
                (span.end - place.max(span.start)).max(0) as u64
            });
            behind.sum::<u64>()
        };
        let mut loads = Vec::new();
        for name in names {
            let group = match groups.remove(name) {
                Some(Ok(group)) => group,
                Some(Err(cause)) if is_denial(&cause) => Group::default(),
                Some(Err(cause)) => return Err(failed(cause)),
                None => return Err(Error::failed(format!("group {name} has gone"))),
            };
            loads.push(Load {
                waiting: commits.get(name).map(lag),
                consumers: group.members,
                ..Load::default()
            });
        }
        let liveliness = |load: &Load| load.consumers.map_or(1, |members| 2 * members.min(1));
        let telling = loads
            .into_iter()
            .max_by_key(|load| (liveliness(load), load.waiting));
        Ok(telling.unwrap_or_default())
    }
}

fn is_hidden(admin: &Admin, group: &str, topic: &Topic) -> bool {
    if admin.cluster.lists_every_group || group.is_empty() {
        return false;
    }
    match admin.client.groups(&[group], &topic.name) {
        Ok(answers) => (answers.values()).any(|answer| answer.as_ref().is_err_and(is_denial)),
        Err(cause) => is_denial(&cause),
    }
}
