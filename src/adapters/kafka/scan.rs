//! One pass over a topic, up to the end offsets that it had at the start. Reading holds nothing,
//! and removing is marking in the ledger.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::convert::{self, Place};
use super::ffi::{Edge, Feed, Fetched, Topic};
use super::ledger::marks::Marker;
use super::prefetch::Prefetch;
use super::walk::{Progress, Spans, Walk};
use super::{Session, blocking, lock};
use crate::broker::{
    Arrivals, Letter, Portion, Read, Receipt, Removable, Removal, Scan, ScanOptions, Source,
};
use crate::error::{Doing, Error, Result};

/// Keeps a row of scattered marks well within a record's size limit.
const MARKS_A_ROW: usize = 10_000;
const ARRIVAL_BYTES: usize = 8 << 20;
/// How long a transaction that is open at the start gets to finish.
const TRANSACTION_WAIT: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct Boundary {
    version: u32,
    topic_id: Option<String>,
    ends: Vec<i64>,
}

pub struct KafkaScan {
    session: Arc<Session>,
    topic: Topic,
    depth: u64,
    boundary: Boundary,
    reading: Arc<Reading>,
    tail: Option<Arc<Feed>>,
    trailing_gaps: Arc<Mutex<Spans>>,
    marker: Arc<Mutex<Option<Marker>>>,
}

/// The walk, and the feed that keeps its first client connected; `None` once the scan is closed.
struct Reading(Mutex<Option<(Walk, Feed)>>);

impl Source for Reading {
    fn claim(&self) -> Result<Portion<'_>> {
        match &mut *lock(&self.0) {
            Some((walk, _)) => walk.next(),
            None => Err(Error::failed("the scan is closed")),
        }
    }
}

impl KafkaScan {
    /// Blocks.
    pub fn start(session: Arc<Session>, queue: &str, options: &ScanOptions) -> Result<Self> {
        let (admin, ledger) = (&session.admin, &session.ledger);
        let topic = session.dead_letter_topic(queue)?;
        let client = admin.settings.reader(Prefetch::CAUTIOUS)?;
        let failed = |cause| admin.explain(&cause, "Read", queue);
        // An empty feed has the client connect while the ledger is read.
        let connecting = client.feed(queue, &[]).map_err(failed)?;
        ledger.catch_up()?;
        let (mut spans, mut shortfall) = settled_spans(&session, &topic)?;
        let marks = ledger.marks(admin, &topic, &spans)?;

        let ends: Vec<_> = (0..).zip(spans.iter().map(|span| span.end)).collect();
        let follow = || {
            admin
                .settings
                .follower()?
                .feed(queue, &ends)
                .map_err(failed)
        };
        let tail = options.watched.then(follow).transpose()?;
        if let Some(boundary) = &options.boundary {
            cut_at(boundary, &topic, &mut spans)?;
            shortfall = None;
        }
        let depth = marks.depth(&spans);
        let pending = (0..).zip(marks.0.iter().zip(&spans));
        let pending: Spans = pending
            .map(|(partition, (done, span))| (partition, done.trim(span)))
            .filter(|(_, span)| !span.is_empty())
            .collect();
        let trailing_gaps = Arc::<Mutex<Spans>>::default();
        let walk = Walk {
            admin: admin.clone(),
            client,
            topic: topic.name.clone(),
            marks,
            trailing_gaps: trailing_gaps.clone(),
            wanted: options.wanted,
            shortfall,
            progress: Progress::over(pending),
        };
        Ok(Self {
            depth,
            boundary: Boundary {
                version: 1,
                topic_id: topic.id.clone(),
                ends: spans.iter().map(|span| span.end).collect(),
            },
            reading: Arc::new(Reading(Mutex::new(Some((walk, connecting))))),
            tail: tail.map(Arc::new),
            trailing_gaps,
            marker: Arc::default(),
            session,
            topic,
        })
    }

    /// Marks these, and with them the gaps at partitions' ends, which would count as depth.
    async fn mark(&self, mut done: Spans, new: Option<Marker>) -> Result<()> {
        let (session, marker) = (self.session.clone(), self.marker.clone());
        done.append(&mut lock(&self.trailing_gaps));
        blocking(move || {
            let mut marker = lock(&marker);
            *marker = marker.take().or(new);
            match &mut *marker {
                Some(marker) if !done.is_empty() => {
                    marker.mark(&session.admin, &session.ledger, &done)
                }
                _ => Ok(()),
            }
        })
        .await
    }
}

/// Each partition's readable offsets, and why they are not all, if they are not.
fn settled_spans(session: &Session, topic: &Topic) -> Result<(Vec<Range<i64>>, Option<String>)> {
    let written = session.admin.offsets(topic, Edge::End)?;
    let began = Instant::now();
    loop {
        let spans = session.admin.spans(topic)?;
        match (spans.iter().zip(&written)).position(|(span, &end)| span.end < end) {
            None => return Ok((spans, None)),
            Some(partition) if began.elapsed() > TRANSACTION_WAIT => {
                let (name, offset) = (&topic.name, spans[partition].end);
                let why = format!(
                    "an open transaction hides the records of {name} from {partition}:{offset} on; \
                     try again once it has ended"
                );
                return Ok((spans, Some(why)));
            }
            Some(_) => thread::sleep(TRANSACTION_WAIT / 20),
        }
    }
}

/// Ends the spans where an earlier pass ended.
fn cut_at(boundary: &str, topic: &Topic, spans: &mut [Range<i64>]) -> Result<()> {
    let boundary: Boundary =
        serde_json::from_str(boundary).doing(|| "cannot read where the earlier run ended")?;
    if boundary.topic_id.is_some() && boundary.topic_id != topic.id {
        let text = format!("{} has been recreated since that run began", topic.name);
        return Err(Error::refused(text).hint("start a new run"));
    }
    for (partition, span) in spans.iter_mut().enumerate() {
        let end = boundary.ends.get(partition).copied().unwrap_or_default();
        span.end = end.clamp(span.start, span.end);
    }
    Ok(())
}

#[async_trait]
impl Scan for KafkaScan {
    fn depth(&self) -> Option<u64> {
        Some(self.depth)
    }

    fn boundary(&self) -> Option<String> {
        serde_json::to_string(&self.boundary).ok()
    }

    async fn read(&self) -> Result<Read> {
        <dyn Source>::read(self.reading.clone()).await
    }

    fn source(&self) -> Option<Arc<dyn Source>> {
        Some(self.reading.clone())
    }

    async fn keep(&self, _letters: Vec<Letter>) -> Result<()> {
        Ok(())
    }

    async fn remove(
        &self,
        letters: &[Removable],
        why: Removal<'_>,
    ) -> Result<Vec<(Receipt, String)>> {
        for (index, chunk) in letters.chunks(MARKS_A_ROW).enumerate() {
            let places = chunk.iter().map(|letter| Place::from(letter.receipt()));
            let done = places.map(|at| (at.partition, at.offset - at.gap..at.offset + 1));
            let marker = Marker::new(&self.topic, why);
            if let Err(error) = self.mark(done.collect(), Some(marker)).await {
                let unmarked = letters[index * MARKS_A_ROW..].iter();
                return Ok(unmarked
                    .map(|l| (l.receipt(), error.message.clone()))
                    .collect());
            }
        }
        Ok(Vec::new())
    }

    async fn arrivals(&self) -> Result<Arrivals> {
        let Some(tail) = self.tail.clone() else {
            return Ok(Arrivals::default());
        };
        let (session, name) = (self.session.clone(), self.topic.name.clone());
        blocking(move || {
            let (mut arrivals, mut bytes) = (Arrivals::default(), 0);
            while bytes < ARRIVAL_BYTES
                && let Some(fetched) = tail.next(Duration::ZERO)
            {
                let letter = match fetched {
                    Fetched::Record(record) => convert::letter(&record, 0),
                    Fetched::End(_) => continue,
                    Fetched::Fault(cause) => Err(cause),
                };
                let letter =
                    letter.map_err(|cause| session.admin.explain(&cause, "Read", &name))?;
                bytes += letter.message.weight();
                arrivals.letters.push(letter);
            }
            Ok(arrivals)
        })
        .await
    }

    async fn close(&self) -> Result<()> {
        // Ending a client takes a while, and nothing depends on it.
        let reading = self.reading.clone();
        tokio::task::spawn_blocking(move || {
            let walk = lock(&reading.0).take();
            drop(walk);
        });
        if !lock(&self.trailing_gaps).is_empty() {
            // Only the depth depends on it.
            let _ = self.mark(Vec::new(), None).await;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_boundary_of_version_1_is_read() {
        let sample = include_str!("../../../tests/fixtures/v1/kafka-boundary.json");
        let boundary: super::Boundary = serde_json::from_str(sample).unwrap();
        assert_eq!(boundary.ends, [5, 0, 12]);
        assert!(boundary.topic_id.is_some());
    }
}
