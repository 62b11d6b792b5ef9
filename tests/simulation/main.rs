//! The real engine, guard and journal on a fake clock, disk and broker, with faults drawn from a
//! seed. `DLQ_SIM_SEEDS=100000` runs more seeds; `DLQ_SIM_SEED=N` runs the one that failed.

mod archive;
mod broker;
mod check;
mod disk;
mod operator;
mod world;

use std::collections::BTreeMap;

use world::{Bug, World};

/// What the seed's run broke, and which faults it met.
fn simulate(seed: u64, bug: Option<Bug>) -> (Result<(), String>, BTreeMap<&'static str, u64>) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    runtime.block_on(async {
        let world = World::new(seed, bug);
        let day = std::time::Duration::from_secs(86_400);
        let verdict = match tokio::time::timeout(day, operator::incident(&world)).await {
            Ok(verdict) => verdict,
            Err(_) => Err("hang: the incident never ended".to_owned()),
        };
        if bug.is_none() && setting("DLQ_SIM_SEED").is_some() {
            println!("{}", world.lock().story());
        }
        let faults = world.lock().faults.clone();
        (verdict, faults)
    })
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name)
        .ok()
        .map(|text| text.parse().expect(name))
}

#[test]
fn no_seed_loses_a_message_or_breaks_a_promise() {
    let one = setting("DLQ_SIM_SEED");
    let seeds = one.map_or(0..setting("DLQ_SIM_SEEDS").unwrap_or(1000), |seed| {
        seed..seed + 1
    });
    let mut met = BTreeMap::<_, u64>::new();
    let mut broken = Vec::new();
    for seed in seeds {
        let (verdict, faults) = std::panic::catch_unwind(|| simulate(seed, None))
            .unwrap_or_else(|_| (Err("panic".to_owned()), BTreeMap::new()));
        broken.extend(
            verdict
                .err()
                .map(|why| format!("DLQ_SIM_SEED={seed}: {why}, after {faults:?}")),
        );
        if broken.len() == 10 {
            break;
        }
        faults
            .into_iter()
            .for_each(|(fault, count)| *met.entry(fault).or_default() += count);
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
    println!("faults met: {met:?}");
    for fault in world::FAULTS.into_iter().filter(|_| one.is_none()) {
        assert!(met.contains_key(fault), "no seed met a {fault}");
    }
}

#[test]
fn planted_bugs_are_caught() {
    for (bug, finding) in [
        (Bug::RemoveBeforeConfirm, "lost"),
        (Bug::RemoveBeforeArchiveSync, "unarchived"),
        (Bug::RemoveBeforeJournalSync, "off the record"),
        (Bug::SendOutOfOrder, "order"),
        (Bug::SendTwice, "duplicates"),
        (Bug::RemoveBeforeConfirm, "in a restore, message"),
        (Bug::NeverFinish, "does not finish"),
    ] {
        let caught = (0..300).any(|seed| {
            simulate(seed, Some(bug))
                .0
                .is_err_and(|broken| broken.contains(finding))
        });
        assert!(caught, "{bug:?} went unnoticed");
    }
}
