//! A journal folded into one fate for each message. A running engine and a later report use the
//! same fold, so their figures agree.

use std::collections::{HashSet, VecDeque};

use jiff::Timestamp;
use serde::Serialize;

use super::{Action, Event, Seqs};
use crate::error::{Error, Result};
use crate::message::Text;

/// How many of the last removals of a killed run may not have reached the broker. It is several
/// times the largest window.
const DOUBTFUL_REMOVALS: usize = 100_000;
/// A return is known by the number in its mark, which the journal may not list.
const STRAY_NUMBERS: u64 = 100_000;
const EXAMPLES: usize = 10;
const MOMENTS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Selected, and not reached yet.
    Waiting,
    /// Still in the queue, for the reason of this number.
    Left(u8),
    /// Out of the queue. For a replay: sent, with no verdict.
    Done,
    Resolved,
    FailedAgain,
}

impl Fate {
    pub fn is_done(self) -> bool {
        !matches!(self, Self::Waiting | Self::Left(_))
    }

    /// The documented name of the outcome.
    pub fn name(self, action: Action) -> &'static str {
        match self {
            Self::Waiting | Self::Left(_) => "left",
            Self::Done if action == Action::Replay => "unverified",
            Self::Done => action.done(),
            Self::Resolved => "resolved",
            Self::FailedAgain => "failed-again",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub selected: u64,
    /// Sent, discarded, quarantined or restored.
    pub done: u64,
    pub resolved: u64,
    pub failed_again: u64,
    pub edited: u64,
    pub restored: u64,
}

impl Counts {
    pub fn unverified(&self) -> u64 {
        self.done - self.resolved - self.failed_again
    }

    pub fn left(&self) -> u64 {
        self.selected - self.done
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct LeftGroup {
    pub why: String,
    pub count: u64,
    pub examples: Vec<Text>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    pub at: Timestamp,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Ending {
    pub at: Timestamp,
    pub stopped: Option<String>,
    pub unread: Option<String>,
}

#[derive(Clone, Default)]
pub struct History {
    fates: Vec<Fate>,
    restored: Vec<bool>,
    counts: Counts,
    reasons: Vec<LeftGroup>,
    /// A quick consumer can fail a message before its confirm is on record.
    returned_early: HashSet<u64>,
    /// Done in a session that has not ended cleanly.
    unsettled: VecDeque<u64>,
    /// The same from earlier sessions, until a resume has been through the whole queue.
    inherited: HashSet<u64>,
    stuck: HashSet<u64>,
    pub listed: bool,
    pub timeline: Vec<Moment>,
    /// `None` while it runs, and after a crash.
    pub ending: Option<Ending>,
}

impl History {
    pub fn of(events: impl Iterator<Item = Result<Event>>) -> Result<Self> {
        let mut history = Self::default();
        for event in events {
            let event = event?;
            // Going through a stretch that damage has made vast could take years.
            if event.longest_stretch() > history.counts.selected + STRAY_NUMBERS {
                return Err(Error::failed(
                    "a run's journal is damaged: it names messages that were never selected",
                )
                .hint("bring the journal back from a backup"));
            }
            history.apply(&event);
        }
        Ok(history)
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn fate(&self, seq: u64) -> Fate {
        self.fates
            .get(seq as usize)
            .copied()
            .unwrap_or(Fate::Waiting)
    }

    /// Why a message is still in the queue, if a reason was recorded.
    pub fn why_left(&self, seq: u64) -> Option<&str> {
        match self.fate(seq) {
            Fate::Left(reason) => Some(&self.reasons[usize::from(reason)].why),
            _ => None,
        }
    }

    /// Why messages were left, commonest first. The counts add up to `Counts::left`.
    pub fn left(&self) -> Vec<LeftGroup> {
        let mut groups: Vec<_> = self
            .reasons
            .iter()
            .filter(|group| group.count > 0)
            .cloned()
            .collect();
        let count = self.counts.left() - groups.iter().map(|group| group.count).sum::<u64>();
        if count > 0 {
            let why = "the run did not get to them".to_owned();
            groups.push(LeftGroup {
                why,
                count,
                examples: Vec::new(),
            });
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }

    /// Done, yet perhaps still in the queue.
    pub fn doubtful(&self) -> HashSet<u64> {
        self.unsettled
            .iter()
            .chain(&self.inherited)
            .chain(&self.stuck)
            .copied()
            .collect()
    }

    /// Done, but known to be in the queue still.
    pub fn stuck(&self) -> u64 {
        self.stuck.len() as u64
    }

    pub fn is_restored(&self, seq: u64) -> bool {
        self.restored
            .get(seq as usize)
            .is_some_and(|restored| *restored)
    }

    /// Not back in the queue by any route that we know of. A removal that was reported as failed
    /// counts too: its answer may be all that was lost.
    pub fn is_restorable(&self, seq: u64) -> bool {
        matches!(self.fate(seq), Fate::Done | Fate::Resolved) && !self.is_restored(seq)
    }

    /// Stopped, interrupted or killed, and not undone since.
    pub fn can_resume(&self) -> bool {
        self.counts.restored == 0 && self.ending.as_ref().is_none_or(|end| end.stopped.is_some())
    }

    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Began { at, actor } => {
                let verb = if self.timeline.is_empty() {
                    "started"
                } else {
                    "resumed"
                };
                self.note(*at, format!("{verb} by {actor}"));
                self.returned_early.clear();
                self.inherited.extend(self.unsettled.drain(..));
                self.ending = None;
            }
            Event::Selected { letters, .. } => {
                self.fates
                    .resize(self.fates.len() + letters.len(), Fate::Waiting);
                self.counts.selected = self.fates.len() as u64;
            }
            Event::Listed => self.listed = true,
            Event::Revised { .. } => self.counts.edited += 1,
            Event::Done { seqs, .. } => seqs.iter().for_each(|seq| self.finish(seq)),
            Event::Stuck { seqs } => self.stuck.extend(seqs.iter()),
            Event::Left {
                seqs,
                why,
                examples,
            } => self.leave(seqs, why, examples),
            Event::Resolved { seqs } => {
                for seq in seqs.iter() {
                    if self.fate(seq) == Fate::Done {
                        self.set(seq, Fate::Resolved);
                    }
                }
            }
            Event::Returned { seqs } => {
                for seq in seqs.iter() {
                    if self.fate(seq).is_done() {
                        self.set(seq, Fate::FailedAgain);
                    } else {
                        self.returned_early.insert(seq);
                    }
                }
            }
            Event::Restored { seqs, .. } => {
                self.restored.resize(self.fates.len(), false);
                for seq in seqs.iter() {
                    if let Some(restored @ false) = self.restored.get_mut(seq as usize) {
                        *restored = true;
                        self.counts.restored += 1;
                    }
                }
            }
            Event::Note { at, text } if self.timeline.len() < MOMENTS => {
                self.note(*at, text.clone())
            }
            Event::Note { .. } => {}
            Event::Ended {
                at,
                stopped,
                unread,
                settled,
            } => {
                let text = stopped.as_ref().map(|why| format!("stopped: {why}"));
                self.note(*at, text.unwrap_or_else(|| "finished".to_owned()));
                if *settled {
                    self.unsettled.clear();
                }
                if stopped.is_none() && unread.is_none() {
                    self.inherited.clear();
                }
                self.ending = Some(Ending {
                    at: *at,
                    stopped: stopped.clone(),
                    unread: unread.clone(),
                });
            }
        }
    }

    fn note(&mut self, at: Timestamp, text: String) {
        self.timeline.push(Moment { at, text });
    }

    fn finish(&mut self, seq: u64) {
        if !self.fate(seq).is_done() {
            let returned = !self.returned_early.is_empty() && self.returned_early.remove(&seq);
            self.set(
                seq,
                if returned {
                    Fate::FailedAgain
                } else {
                    Fate::Done
                },
            );
        } else {
            self.stuck.remove(&seq);
            self.inherited.remove(&seq);
        }
        if self.unsettled.len() == DOUBTFUL_REMOVALS {
            self.unsettled.pop_front();
        }
        self.unsettled.push_back(seq);
    }

    fn leave(&mut self, seqs: &Seqs, why: &str, examples: &[Text]) {
        let full = self.reasons.len() >= usize::from(u8::MAX);
        let position = |why: &str| self.reasons.iter().position(|group| group.why == why);
        let why = if full && position(why).is_none() {
            "other reasons"
        } else {
            why
        };
        let reason = position(why).unwrap_or_else(|| {
            self.reasons.push(LeftGroup {
                why: why.to_owned(),
                count: 0,
                examples: Vec::new(),
            });
            self.reasons.len() - 1
        });
        let shown = &mut self.reasons[reason].examples;
        for example in examples {
            if shown.len() < EXAMPLES && !shown.contains(example) {
                shown.push(example.clone());
            }
        }
        for seq in seqs.iter() {
            if !self.fate(seq).is_done() {
                self.set(seq, Fate::Left(reason as u8));
            }
        }
    }

    fn set(&mut self, seq: u64, fate: Fate) {
        let Some(slot) = self.fates.get_mut(seq as usize) else {
            return;
        };
        let old = std::mem::replace(slot, fate);
        self.counts.done += u64::from(fate.is_done() && !old.is_done());
        if let Some(count) = self.counter(old) {
            *count -= 1;
        }
        if let Some(count) = self.counter(fate) {
            *count += 1;
        }
    }

    fn counter(&mut self, fate: Fate) -> Option<&mut u64> {
        match fate {
            Fate::Left(reason) => Some(&mut self.reasons[usize::from(reason)].count),
            Fate::Resolved => Some(&mut self.counts.resolved),
            Fate::FailedAgain => Some(&mut self.counts.failed_again),
            Fate::Waiting | Fate::Done => None,
        }
    }
}
