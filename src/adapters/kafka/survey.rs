//! The topics of a cluster, asked about in bulk. No group is joined and nothing is committed.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::admin::{has_policy, is_topic_name, limit, retention};
use super::cursor::Cursor;
use super::ffi::{Config, Edge, Fault, Topic};
use super::ledger::is_a_ledger;
use super::prefetch::Prefetch;
use super::{Session, blocking, fault};
use crate::broker::survey::{QueueFacts, Scope, Setup, Survey, expiry};
use crate::error::{Kind, Result};

/// How many partitions are fetched from at once, each of which may buffer megabytes.
const WIDTH: usize = 16;
/// How long the whole survey may wait for partitions that have no leader or give no record.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long one partition may give nothing, as one of a topic that was just deleted does.
const HEAD_PATIENCE: Duration = Duration::from_secs(4);

/// The first pending offsets of one partition, and the index of its topic's facts.
type Head = (usize, i32, Range<i64>);

pub(super) async fn survey(session: &Arc<Session>, scope: Scope<'_>) -> Result<Survey> {
    let mut gaps = Vec::new();
    let topics: Vec<(String, bool)> = match scope {
        Scope::Named(names) => names.iter().map(|name| (name.clone(), true)).collect(),
        Scope::All(wanted) => {
            if !session.admin.cluster.lists_every_group {
                gaps.push("Kafka hides topics that this login may not describe, and it lacks Describe on the cluster".to_owned());
            }
            let session = session.clone();
            let names = blocking(move || session.topic_names()).await?.into_iter();
            names.map(|name| (name.clone(), wanted(&name))).collect()
        }
    };
    let (session, is_named) = (session.clone(), matches!(scope, Scope::Named(_)));
    let queues = blocking(move || session.describe_all(&topics, is_named)).await?;
    Ok(Survey { queues, gaps })
}

impl Session {
    fn topic_names(&self) -> Result<Vec<String>> {
        let topics = self.in_bulk(self.admin.client.all_topics())?.into_iter();
        let names = topics.map(|(name, _)| name);
        Ok(names
            .filter(|name| !name.starts_with("__") && *name != self.ledger.name)
            .collect())
    }

    /// Each name comes with whether its records are to be counted.
    fn describe_all(&self, wanted: &[(String, bool)], is_named: bool) -> Result<Vec<QueueFacts>> {
        let names = wanted.iter().map(|(name, _)| name.as_str());
        let names: Vec<_> = names.filter(|name| is_topic_name(name)).collect();
        let (mut topics, mut configs) = (HashMap::new(), HashMap::new());
        if !names.is_empty() {
            topics = self.in_bulk(self.admin.client.topics(&names))?;
            configs = self.in_bulk(self.admin.client.configs(&names))?;
        }
        let (mut queues, mut counted) = (Vec::new(), Vec::new());
        for (name, is_counted) in wanted {
            let topic = self
                .refuse_ledger(name)
                .and_then(|()| self.answer(&mut topics, name, "Describe"));
            let config = self.answer(&mut configs, name, "DescribeConfigs");
            match (topic, config) {
                (Err(error), _) | (_, Err(error)) if error.kind == Kind::Missing && !is_named => {}
                (_, Ok(config)) if !is_named && is_a_ledger(name, &config) => {}
                (Err(error), _) => queues.push(QueueFacts::unreadable(name, &error)),
                (Ok(topic), config) => {
                    queues.push(match config {
                        Ok(config) => QueueFacts {
                            setup: Some(setup(&config)),
                            ..QueueFacts::named(name)
                        },
                        Err(error) => QueueFacts::unreadable(name, &error),
                    });
                    counted.extend(is_counted.then_some((queues.len() - 1, topic)));
                }
            }
        }
        let heads = self.count(&counted, &mut queues)?;
        self.date(&heads, &mut queues)?;
        Ok(queues)
    }

    fn count(&self, topics: &[(usize, Topic)], queues: &mut [QueueFacts]) -> Result<Vec<Head>> {
        let partitions = topics
            .iter()
            .flat_map(|(_, topic)| (0..topic.partitions).map(|number| (&*topic.name, number)));
        let (partitions, mut heads): (Vec<_>, _) = (partitions.collect(), Vec::new());
        if partitions.is_empty() {
            return Ok(heads);
        }
        let (ledger, began) = (self.ledger.catch_up(), Instant::now());
        let starts = self.in_bulk(self.admin.client.offsets(&partitions, Edge::Start))?;
        let ends = self.in_bulk(self.admin.client.offsets(&partitions, Edge::Stable))?;
        let mut answers = starts
            .into_iter()
            .zip(ends)
            .map(|(start, end)| Ok(start?..end?));
        for (index, topic) in topics {
            let own: Vec<Result<_, Fault>> =
                answers.by_ref().take(topic.partitions as usize).collect();
            let spans = match own.into_iter().collect::<Result<Vec<_>, _>>() {
                Ok(spans) => Ok(spans),
                Err(_) if began.elapsed() < PATIENCE => self.admin.spans(topic),
                Err(cause) => Err(self.admin.explain(&cause, "Describe", &topic.name)),
            };
            let marked = ledger
                .clone()
                .and(spans)
                .and_then(|spans| Ok((self.ledger.marks(&self.admin, topic, &spans)?, spans)));
            let facts = &mut queues[*index];
            match marked {
                Ok((marks, spans)) => {
                    facts.depth = Some(marks.depth(&spans));
                    facts.arrived = Some(spans.iter().map(|span| span.end.unsigned_abs()).sum());
                    let pending = (0..).zip(marks.0.iter().zip(&spans));
                    let pending =
                        pending.map(|(number, (done, span))| (*index, number, done.trim(span)));
                    heads.extend(pending.filter(|(_, _, span)| topic.may_read && !span.is_empty()));
                }
                Err(error) => facts.unread = Some(error.message),
            }
        }
        Ok(heads)
    }

    /// A topic's age is known only if the first pending record of every partition was read.
    fn date(&self, heads: &[Head], queues: &mut [QueueFacts]) -> Result<()> {
        let client = self.admin.settings.reader(Prefetch::CAUTIOUS)?;
        let (mut stamps, mut waited) = (HashMap::<usize, Option<i64>>::new(), Duration::ZERO);
        for chunk in heads.chunks(WIDTH) {
            let open = |(index, number, span): &Head| {
                Cursor::open(&client, &queues[*index].name, *number, span.clone())
            };
            let cursors: Vec<_> = chunk.iter().map(open).collect();
            let opened = Instant::now();
            for ((index, ..), cursor) in chunk.iter().zip(cursors) {
                let began = Instant::now();
                let mut cursor = cursor.ok().filter(|_| waited < PATIENCE);
                if let Some(cursor) = &mut cursor {
                    // They are fetched together, so they share their wait.
                    cursor.patience = HEAD_PATIENCE.saturating_sub(opened.elapsed());
                }
                let stamp = match cursor.map(|mut cursor| cursor.next(|record| record.timestamp()))
                {
                    Some(Ok(None)) => continue,
                    Some(Ok(Some(stamp))) => stamp,
                    Some(Err(_)) | None => {
                        waited += began.elapsed();
                        None
                    }
                };
                // `None` sorts first, so one unread partition wins.
                stamps
                    .entry(*index)
                    .and_modify(|least| *least = stamp.min(*least))
                    .or_insert(stamp);
            }
        }
        for (index, stamp) in stamps {
            let facts = &mut queues[index];
            facts.oldest = stamp.and_then(|millis| Timestamp::from_millisecond(millis).ok());
            facts.expires = expiry(facts.oldest, facts.retention());
        }
        Ok(())
    }

    fn answer<T>(
        &self,
        answers: &mut HashMap<String, Result<T, Fault>>,
        topic: &str,
        need: &str,
    ) -> Result<T> {
        let answer = answers.remove(topic).ok_or_else(|| fault::missing(topic))?;
        answer.map_err(|cause| self.admin.explain(&cause, need, topic))
    }

    fn in_bulk<T>(&self, answer: Result<T, Fault>) -> Result<T> {
        answer.map_err(|cause| {
            fault::unreachable(&self.admin.client, &cause, "cannot survey the topics")
        })
    }
}

fn setup(config: &Config) -> Setup {
    Setup {
        retention: retention(config),
        max_bytes: limit(config, "retention.bytes").filter(|_| has_policy(config, "delete")),
        compacted: has_policy(config, "compact"),
        ..Setup::default()
    }
}
