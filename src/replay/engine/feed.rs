//! The first two stages: listing candidates in the journal, and archiving them ahead of the sender.

use foldhash::HashMap;
use futures::StreamExt;
use tokio::sync::mpsc;

use super::send::{Ready, Ticket};
use super::{Session, Stop};
use crate::broker::{Archived, Coverage};
use crate::error::Result;
use crate::journal::run::{Entry, Event};
use crate::message::{Class, Text};
use crate::replay::intake::{Candidate, Intake, Step, Taken};
use crate::replay::plan::{MEMORY_BUDGET, Reach, RouteShare};
use crate::replay::policy::Subject;
use crate::replay::preflight::Findings;
use crate::replay::wanted::Wish;

const CHUNK_MESSAGES: usize = 2500;
const CHUNK_WEIGHT: usize = 8 << 20;

/// Preflight's answers for what turned up after the plan was made.
#[derive(Default)]
struct LateChecks {
    routes: HashMap<usize, Option<String>>,
    subjects: HashMap<Subject, Option<String>>,
}

impl Session<'_> {
    pub(super) async fn feed(
        &self,
        mut intake: Intake,
        first: Vec<Candidate>,
        reach: Reach,
        out: mpsc::UnboundedSender<Vec<Candidate>>,
    ) {
        let mut late = LateChecks::default();
        // The plan's own targets have passed already, or were made to.
        late.routes
            .extend((0..intake.routes.all().len()).map(|route| (route, None)));
        if let Reach::End(coverage) = &reach {
            self.end_of_queue(&mut intake, coverage.clone());
        }
        if !self.sync().await {
            return;
        }
        self.pass_on(first, &out);
        if matches!(reach, Reach::End(_)) {
            return;
        }
        let rest = async {
            loop {
                while self.state.lock().open_weight > MEMORY_BUDGET {
                    self.wake_feeder.notified().await;
                }
                let removed_before = self.state.lock().removed;
                match intake.next().await? {
                    Taken::Candidates(mut candidates) => {
                        self.adopt_routes(&intake);
                        candidates
                            .iter_mut()
                            .for_each(|candidate| self.check_late(candidate, &intake, &mut late));
                        self.list(&mut candidates, &mut intake);
                        self.pass_on(candidates, &out);
                    }
                    Taken::Full(_) if self.more_is_removed(removed_before).await => {}
                    Taken::Full(why) => return Ok(Coverage::Partial(why)),
                    Taken::End(coverage) => return Ok(coverage),
                }
            }
        };
        match self.halt.run_until_cancelled(rest).await {
            Some(Ok(coverage)) => self.end_of_queue(&mut intake, coverage),
            Some(Err(error)) => self.stop_for_broker(error),
            None => {}
        }
    }

    /// Waits for a removal; false if there can be none.
    async fn more_is_removed(&self, before: u64) -> bool {
        loop {
            let (removed, open) = {
                let state = self.state.lock();
                (state.removed, state.open)
            };
            if removed > before || open == 0 {
                return removed > before;
            }
            self.wake_feeder.notified().await;
        }
    }

    fn check_late(&self, candidate: &mut Candidate, intake: &Intake, late: &mut LateChecks) {
        let preflight = self.engine.preflight;
        let refusal = |check: &dyn Fn(&mut Findings)| {
            let mut findings = Findings::default();
            check(&mut findings);
            findings.first_refusal().cloned()
        };
        let route = match candidate.step {
            Step::Send { route, .. } => Some(route),
            Step::Retire => None,
            Step::Excuse | Step::Leave(_) => return,
        };
        let subject = &candidate.subject;
        let mut why = late
            .subjects
            .entry(subject.clone())
            .or_insert_with(|| refusal(&|found| preflight.of_subject(subject, found)))
            .clone();
        if let (None, Some(route)) = (&why, route) {
            let share = RouteShare {
                count: 1,
                backpressure: candidate.envelope.class == Class::Backpressure,
            };
            let check =
                || refusal(&|found| preflight.of_route(intake.routes.get(route), share, found));
            why.clone_from(late.routes.entry(route).or_insert_with(check));
        }
        let hazard = (candidate.hazard.as_deref()).filter(|_| preflight.limits.guard.is_some());
        if let Some(why) = why.or(hazard.map(str::to_owned)) {
            candidate.step = Step::Leave(why);
            if intake.routes.keep_order() {
                self.state.lock().holds.hold(candidate.key, candidate.place);
            }
        }
    }

    /// Journals new candidates, and takes out those that will be left.
    pub(super) fn list(&self, candidates: &mut Vec<Candidate>, intake: &mut Intake) {
        let mut new = candidates
            .iter()
            .filter(|candidate| !candidate.listed)
            .peekable();
        if let Some(first) = new.peek().map(|candidate| candidate.seq) {
            let letters = new.map(|candidate| candidate.entry.clone()).collect();
            self.engine.log.note(&Event::Selected { first, letters });
        }
        let left = candidates.extract_if(.., |candidate| matches!(candidate.step, Step::Leave(_)));
        let reasons = left.filter_map(|candidate| match candidate.step {
            Step::Leave(why) => Some((why, candidate.seq, candidate.entry.name())),
            _ => None,
        });
        self.leave(reasons.collect());
        self.note_returns(std::mem::take(&mut intake.found.returned));
    }

    /// A second's worth at a time, so that a stop leaves little archived in vain.
    fn chunk_size(&self) -> usize {
        let rate = self.engine.preflight.limits.rate.per_second();
        rate.map_or(CHUNK_MESSAGES, |rate| {
            (rate as usize).clamp(20, CHUNK_MESSAGES)
        })
    }

    fn pass_on(&self, candidates: Vec<Candidate>, out: &mpsc::UnboundedSender<Vec<Candidate>>) {
        let most = self.chunk_size();
        let mut candidates = candidates.into_iter().peekable();
        while candidates.peek().is_some() {
            let (mut chunk, mut weight) = (Vec::with_capacity(most.min(candidates.len())), 0);
            while let Some(candidate) =
                candidates.next_if(|_| chunk.len() < most && weight < CHUNK_WEIGHT)
            {
                weight += candidate.weight;
                chunk.push(candidate);
            }
            let state = &mut *self.state.lock();
            state.open += chunk.len() as u64;
            state.open_weight += weight;
            // The receiver is gone only after a stop.
            let _ = out.send(chunk);
        }
    }

    /// Accounts for named messages that were not found.
    fn end_of_queue(&self, intake: &mut Intake, coverage: Coverage) {
        let why = match &coverage {
            Coverage::Complete => "not in the queue any more",
            Coverage::Partial(_) => "not in the part of the queue that could be read",
        };
        let (mut left, mut letters) = (Vec::new(), Vec::new());
        for wish in intake.wanted.take_missing() {
            match wish {
                Wish::Pending { seq, .. } | Wish::Excused { seq } => {
                    left.push((why.to_owned(), seq, Text::default()))
                }
                Wish::Planned(planned) => {
                    let entry = Entry {
                        id: planned.id,
                        target: planned.target,
                        ..Entry::of(planned.hash)
                    };
                    left.push((
                        why.to_owned(),
                        intake.next_seq + letters.len() as u64,
                        entry.name(),
                    ));
                    letters.push(entry);
                }
            }
        }
        if !letters.is_empty() {
            self.engine.log.note(&Event::Selected {
                first: intake.next_seq,
                letters,
            });
        }
        left.sort_by_key(|(_, seq, _)| *seq);
        let all_found = left.is_empty();
        self.leave(left);
        match coverage {
            Coverage::Partial(why) if !(intake.wanted.exact && all_found) => {
                self.state.lock().unread = Some(why)
            }
            _ => self.engine.log.note(&Event::Listed),
        }
    }

    pub(super) async fn archive(
        &self,
        mut chunks: mpsc::UnboundedReceiver<Vec<Candidate>>,
        out: mpsc::Sender<Vec<Ready>>,
    ) {
        // Chunks that queued up while the disk was busy share one sync.
        let enough = (self.chunk_size() / 2).max(20);
        let gathered = futures::stream::poll_fn(|context| {
            let mut chunk = std::task::ready!(chunks.poll_recv(context));
            while let Some(chunk) = chunk.as_mut().filter(|chunk| chunk.len() < enough)
                && chunk
                    .iter()
                    .map(|candidate| candidate.weight)
                    .sum::<usize>()
                    < CHUNK_WEIGHT / 2
                && let Ok(more) = chunks.try_recv()
            {
                chunk.extend(more);
            }
            std::task::Poll::Ready(chunk)
        });
        let stored = gathered
            .take_until(self.halt.cancelled())
            .map(|chunk| self.store(chunk))
            .buffered(2);
        let mut stored = std::pin::pin!(stored);
        while let Some(ready) = stored.next().await {
            match ready {
                Ok(ready) => drop(out.send(ready).await),
                Err(error) => self.stop(Stop::Failed(error)),
            }
        }
    }

    async fn store(&self, chunk: Vec<Candidate>) -> Result<Vec<Ready>> {
        let split = |candidate: Candidate| {
            let Candidate {
                seq,
                place,
                key,
                letter,
                entry,
                revision,
                step,
                weight,
                ..
            } = candidate;
            (
                letter,
                (
                    Ticket {
                        seq,
                        place,
                        key,
                        entry,
                        revision,
                        weight,
                    },
                    step,
                ),
            )
        };
        let (letters, rest): (Vec<_>, Vec<_>) = chunk.into_iter().map(split).unzip();
        let archived = Archived::store(self.engine.vault, letters).await?;
        Ok(rest
            .into_iter()
            .zip(archived)
            .map(|((ticket, step), archived)| Ready {
                ticket,
                step,
                archived,
            })
            .collect())
    }
}
