//! Commands are hit by faults at random points, then run again; no message may be missing.
//!
//! `DLQ_CAMPAIGN=200` asks for that many kills on each kind of queue, and a tenth as many of each
//! other fault but restarts. Without it, this is the short form. `DLQ_CAMPAIGN_SEED` varies the points.

mod trial;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use parking_lot::Mutex;
use trial::{Command, Fault, Trial};

use crate::support::rigs::{kafka::KafkaRig, rabbitmq::RabbitRig, sqs::SqsRig};
use crate::support::{Brokers, PrivateBroker, Rig};

/// Trials mostly wait for leases and holds to lapse, so several run at once.
const AT_ONCE: usize = 20;

fn setting(name: &str) -> Option<usize> {
    let text = std::env::var(name).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number")),
    )
}

/// Runs one trial to a verdict, and gives its duplicates.
fn try_seed<R: Rig>(
    new_rig: impl Fn() -> R,
    fault: Fault,
    command: Command,
    requests: usize,
    seed: usize,
) -> usize {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let resumes = random.bool();
    // A fault that comes after the command has ended proves nothing, so it is tried earlier.
    let mut latest = requests;
    loop {
        let at = random.usize(latest / 4..=latest);
        let share = at as f64 / requests as f64;
        match Trial::new(&new_rig(), command).run(fault, share, at, resumes) {
            Some(duplicates) => return duplicates,
            None => latest = at.checked_sub(1).expect("the fault never struck"),
        }
    }
}

fn campaign<R: Rig>(name: &str, fault: Fault, new_rig: impl Fn() -> R + Sync) {
    let trials = match (setting("DLQ_CAMPAIGN"), fault) {
        (Some(_), Fault::Restart(_)) | (None, Fault::Kill) => Command::ALL.len(),
        (Some(kills), Fault::Kill) => kills,
        (Some(kills), _) => kills.div_ceil(10),
        (None, Fault::Restart(_) | Fault::Silence) => 1,
        (None, _) => 2,
    };
    let lanes = match fault {
        Fault::Restart(_) => 1,
        _ => AT_ONCE.min(trials),
    };
    let first_seed = setting("DLQ_CAMPAIGN_SEED").unwrap_or(0);
    let requests = Command::ALL.map(|_| OnceLock::new());
    let (queue, duplicates, failed) = (
        Mutex::new(0..trials),
        Mutex::new(vec![]),
        Mutex::new(vec![]),
    );
    let next = || queue.lock().next();
    let lane = || {
        while let Some(trial) = next() {
            let (turn, seed) = (trial % Command::ALL.len(), first_seed + trial);
            let command = Command::ALL[turn];
            let undisturbed = || Trial::new(&new_rig(), command).requests_when_undisturbed();
            let run = || {
                let requests = *requests[turn].get_or_init(undisturbed);
                try_seed(&new_rig, fault, command, requests, seed)
            };
            match catch_unwind(AssertUnwindSafe(run)) {
                Ok(count) => duplicates.lock().push(count),
                Err(_) => failed.lock().push((command, seed)),
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..lanes {
            scope.spawn(lane);
        }
    });
    let (duplicates, failed) = (duplicates.into_inner(), failed.into_inner());
    println!(
        "campaign: {name}, {fault}: {} of {trials} trials passed, {} duplicates, at most {} in one",
        duplicates.len(),
        duplicates.iter().sum::<usize>(),
        duplicates.iter().max().unwrap_or(&0),
    );
    assert!(failed.is_empty(), "commands and seeds: {failed:?}");
}

macro_rules! campaigns {
    ($($module:ident: $rig:expr;)*) => {$(
        mod $module {
            use super::*;

            campaigns!(@tests $module, $rig, kill_9 Kill, cut_connections Cut, a_passing_stall Stall, lasting_silence Silence, a_file_size_limit FileLimit);

            #[test]
            #[ignore = "needs Linux with user namespaces"]
            fn a_full_disk() {
                campaign(stringify!($module), Fault::FullDisk, || $rig);
            }
        }
    )*};
    (@tests $module:ident, $rig:expr, $($test:ident $fault:ident),*) => {$(
        #[test]
        fn $test() {
            campaign(stringify!($module), Fault::$fault, || $rig);
        }
    )*};
}

campaigns! {
    on_classic: RabbitRig::classic();
    on_quorum: RabbitRig::quorum();
    on_standard: SqsRig::standard();
    on_fifo: SqsRig::fifo();
    on_kafka: KafkaRig::on(&Brokers::shared(), 2);
}

#[test]
fn rabbitmq_restarts() {
    let broker = PrivateBroker::start("rabbitmq", &[]);
    for queue_type in ["classic", "quorum"] {
        campaign(&format!("on_{queue_type}"), Fault::Restart(&broker), || {
            RabbitRig::on(&broker, queue_type)
        });
    }
}

#[test]
fn kafka_restarts() {
    let broker = PrivateBroker::start("kafka", &[]);
    campaign("on_kafka", Fault::Restart(&broker), || {
        KafkaRig::on(&broker, 2)
    });
}
