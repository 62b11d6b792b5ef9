//! The promises, checked against what really happened in the world.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use dlq::journal::run::{Action, Fate};
use dlq::message::Message;

use crate::world::{Slot, State, number};

/// At the very moment that a message leaves the queue.
pub fn removal(state: &mut State, slot: &Slot, run: &str) {
    let (files, hash, number) = (
        &state.files[run],
        slot.message.hash(),
        number(&slot.message),
    );
    let history = files.history();
    let problems = [
        (!files.archive.contains(&hash), "unarchived"),
        (
            !files
                .entries()
                .iter()
                .any(|(seq, entry)| entry.hash == hash && history.fate(*seq).is_done()),
            "off the record",
        ),
        (slot.returned, "although it arrived later"),
        (
            !is_selected(state, &slot.message),
            "although it was not selected",
        ),
    ];
    let found = problems.into_iter().filter(|(broken, _)| *broken);
    state
        .violations
        .extend(found.map(|(_, how)| format!("message {number} was removed {how}")));
}

fn is_selected(state: &State, message: &Message) -> bool {
    !state.scenario.selective || message.headers.text("kafka_dlt-original-topic") == Some("orders")
}

pub fn all(state: &State) -> Result<(), String> {
    let checks = [conservation, order, rate, reports, completion];
    let broken: Vec<_> = state
        .violations
        .iter()
        .cloned()
        .chain(checks.iter().filter_map(|check| check(state).err()))
        .collect();
    if broken.is_empty() {
        Ok(())
    } else {
        Err(broken.join("; "))
    }
}

fn met(state: &State, fault: &str) -> usize {
    state.faults.get(fault).map_or(0, |count| *count as usize)
}

/// Every message is in the dead-letter queue, at its target, or discarded and restorable.
fn conservation(state: &State) -> Result<(), String> {
    let mut surplus = HashMap::<usize, isize>::new();
    let mut add =
        |message: &Message, copies| *surplus.entry(number(message)).or_default() += copies;
    state.originals.iter().for_each(|message| add(message, -1));
    state
        .dlq
        .iter()
        .filter(|slot| !slot.returned)
        .for_each(|slot| add(&slot.message, 1));
    state
        .sent
        .iter()
        .filter(|sent| sent.delivered)
        .for_each(|sent| add(&sent.message, 1));
    for files in state
        .files
        .values()
        .filter(|_| state.scenario.action == Action::Discard)
    {
        let history = files.history();
        for (seq, entry) in files.entries() {
            if history.is_restorable(seq) && files.archive.contains(&entry.hash) {
                add(
                    state
                        .originals
                        .iter()
                        .find(|message| message.hash() == entry.hash)
                        .unwrap(),
                    1,
                );
            }
        }
    }
    if let Some((number, _)) = surplus.iter().find(|(_, surplus)| **surplus < 0) {
        return Err(format!("message {number} is lost"));
    }
    let troubled = state
        .processes
        .iter()
        .filter(|process| process.troubled)
        .count();
    let bound = troubled * state.scenario.window + met(state, "duplicate delivery");
    match surplus.values().sum::<isize>() as usize {
        duplicates if duplicates > bound => Err(format!(
            "{duplicates} duplicates, where the bound is {bound}"
        )),
        _ => Ok(()),
    }
}

/// Two operators who split a queue cannot keep order between them; the lease is there for that.
fn order(state: &State) -> Result<(), String> {
    let (mut latest, mut seen) = (HashMap::new(), HashSet::new());
    for sent in state
        .sent
        .iter()
        .filter(|sent| sent.delivered && met(state, "second operator") == 0)
    {
        let number = number(&sent.message);
        if let Some(key) = sent.message.key.as_ref().filter(|_| seen.insert(number))
            && let Some(before) = latest.insert(key, number).filter(|before| *before > number)
        {
            return Err(format!(
                "out of order: message {number} arrived after {before}"
            ));
        }
    }
    Ok(())
}

fn rate(state: &State) -> Result<(), String> {
    let Some(rate) = state.scenario.rate.map(|rate| rate as usize) else {
        return Ok(());
    };
    for process in 0..state.processes.len() {
        let times: Vec<_> = state
            .sent
            .iter()
            .filter(|sent| sent.process == process)
            .map(|sent| sent.at)
            .collect();
        if times
            .windows(rate + 1)
            .any(|span| span[rate] - span[0] < Duration::from_secs(1))
        {
            return Err(format!("more than {rate} were sent in a second"));
        }
    }
    Ok(())
}

fn reports(state: &State) -> Result<(), String> {
    for (run, files) in &state.files {
        let (history, entries) = (files.history(), files.entries());
        let counts = history.counts();
        let left: u64 = history.left().iter().map(|group| group.count).sum();
        if counts.resolved + counts.failed_again + counts.unverified() + left
            != entries.len() as u64
        {
            return Err(format!("the report of {run} does not add up: {counts:?}"));
        }
        let delivered = state.sent.iter().filter(|sent| sent.delivered).count() as u64;
        if state.scenario.action == Action::Replay && counts.done > delivered {
            return Err(format!(
                "{run} reports {} sent, but {delivered} were delivered",
                counts.done
            ));
        }
        // Without its mark, a return cannot be told from that of an identical twin.
        let wrongly =
            |(by, seq): &&(String, u64)| by == run && history.fate(*seq) == Fate::Resolved;
        if let Some((_, seq)) = state
            .failed
            .iter()
            .find(wrongly)
            .filter(|_| !state.scenario.consumer_drops_headers && state.files.len() == 1)
        {
            return Err(format!("{run} reports {seq} resolved, but it failed again"));
        }
    }
    Ok(())
}

/// What a finished run leaves of its selection, it accounts for.
fn completion(state: &State) -> Result<(), String> {
    let history = state.files["first"].history();
    let remaining = state
        .dlq
        .iter()
        .filter(|slot| !slot.returned && is_selected(state, &slot.message))
        .count();
    let explained = (history.counts().left() + history.stuck()) as usize;
    if history.listed && state.files.len() == 1 && remaining > explained {
        return Err(format!(
            "{remaining} selected messages remain, but the report explains {explained}"
        ));
    }
    Ok(())
}
