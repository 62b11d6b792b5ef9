//! The promises, checked against what really happened in the world.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use dlq::journal::run::{Action, Fate};
use dlq::message::{Mark, Message};

use crate::world::{Files, Slot, State, number};

/// At the very moment that messages leave the queue.
pub fn removal(state: &mut State, slots: &[Slot], run: &str) {
    let files = &state.files[run];
    let (history, archived) = (files.history(), files.archived());
    let entries = files.entries().into_iter();
    let recorded: HashSet<_> = entries
        .filter(|(seq, _)| history.fate(*seq).is_done())
        .map(|(_, entry)| entry.hash)
        .collect();
    let mut violations = Vec::new();
    for Slot {
        message, returned, ..
    } in slots
    {
        let (hash, number) = (message.hash(), number(message));
        let problems = [
            (!archived.contains_key(&hash), "unarchived"),
            (!recorded.contains(&hash), "off the record"),
            (*returned, "although it arrived later"),
            (!is_selected(state, message), "although it was not selected"),
        ];
        let found = problems.into_iter().filter(|(broken, _)| *broken);
        violations.extend(found.map(|(_, how)| format!("message {number} was removed {how}")));
    }
    state.violations.extend(violations);
}

fn is_selected(state: &State, message: &Message) -> bool {
    !state.scenario.selective || message.headers.text("kafka_dlt-original-topic") == Some("orders")
}

type Check = fn(&State) -> Result<(), String>;

/// Once the replay, discard or quarantine is over.
pub fn change(state: &State) -> Result<(), String> {
    let checks = [conservation, order, rate, reports, completion, labels];
    all(state, &checks)
}

/// Once the restores are over. `state.sent` holds only what they sent, and `owed` is what was
/// restorable before them.
pub fn restore(state: &State, owed: &[Message]) -> Result<(), String> {
    all(state, &[rate, reports])?;
    let back: Vec<_> = delivered(state).collect();
    if let Some(changed) = back.iter().find(|message| !owed.contains(message)) {
        return Err(format!("message {} came back changed", number(changed)));
    }
    balance(state, owed, back).map_err(|why| format!("in a restore, {why}"))
}

fn all(state: &State, checks: &[Check]) -> Result<(), String> {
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

fn delivered(state: &State) -> impl Iterator<Item = &Message> {
    let delivered = state.sent.iter().filter(|sent| sent.delivered);
    delivered.map(|sent| &sent.message)
}

/// Every message is in the dead-letter queue, at its target, or discarded and restorable.
fn conservation(state: &State) -> Result<(), String> {
    let waiting = state.dlq.iter().filter(|slot| !slot.returned);
    let mut found: Vec<_> = waiting.map(|slot| &slot.message).collect();
    found.extend(delivered(state));
    if state.scenario.action == Action::Discard {
        found.extend(state.files.values().flat_map(Files::restorable));
    }
    balance(state, &state.originals, found)
}

/// Nothing that is owed is missing, and the surplus is within the bound.
fn balance(state: &State, owed: &[Message], found: Vec<&Message>) -> Result<(), String> {
    let mut surplus = BTreeMap::<usize, isize>::new();
    for message in owed {
        *surplus.entry(number(message)).or_default() -= 1;
    }
    for message in &found {
        *surplus.entry(number(message)).or_default() += 1;
    }
    // Twins that share an ID are copies of one message. Two operators can merge them.
    if state.scenario.has_ids && met(state, "second operator") > 0 {
        for message in found {
            surplus
                .entry(number(message))
                .and_modify(|copies| *copies = 0.max(*copies));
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
    let bound = troubled * state.scenario.window + state.duplicate_deliveries;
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
        let delivered = delivered(state).count() as u64;
        let sends = state.scenario.action != Action::Discard
            && run.starts_with("restore") == (state.scenario.action == Action::Restore);
        if sends && counts.done > delivered {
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
    // A message that was delivered twice can be sent in the place of its twin, which then stays.
    let explained =
        (history.counts().left() + history.stuck()) as usize + state.duplicate_deliveries;
    if history.listed && state.files.len() == 1 && remaining > explained {
        return Err(format!(
            "{remaining} selected messages remain, but the report explains {explained}"
        ));
    }
    Ok(())
}

/// A quarantined copy says why it is there and where it came from.
fn labels(state: &State) -> Result<(), String> {
    let unlabelled = |message: &&Message| {
        let mark = Mark::read(message);
        let source = message.headers.text("kafka_dlt-original-topic");
        mark.quarantine_id.is_none() || source.is_none() || mark.source.as_deref() != source
    };
    match delivered(state).find(unlabelled) {
        Some(message) if state.scenario.action == Action::Quarantine => Err(format!(
            "message {} was quarantined without its mark",
            number(message)
        )),
        _ => Ok(()),
    }
}
