//! Commands are hit by faults at random points, then run again; no message may be missing.
//!
//! `DLQ_CAMPAIGN=200` asks for that many kills on each kind of queue, and a tenth as many of each
//! other fault. Without it, this is the short form. `DLQ_CAMPAIGN_SEED` varies the points.

mod trial;

use std::sync::Mutex;

use trial::{Command, Fault, Trial};

use crate::support::rigs::{kafka::KafkaRig, rabbitmq::RabbitRig, sqs::SqsRig};
use crate::support::{Brokers, PrivateBroker, Rig};

/// Trials mostly wait for leases and holds to lapse, so several run at once.
const AT_ONCE: usize = 5;

fn setting(name: &str) -> Option<usize> {
    let text = std::env::var(name).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number")),
    )
}

fn campaign<R: Rig>(name: &str, fault: Fault, new_rig: impl Fn() -> R + Sync) {
    let trials = match (setting("DLQ_CAMPAIGN"), fault) {
        (Some(kills), Fault::Kill) => kills,
        (Some(kills), _) => kills.div_ceil(10),
        (None, Fault::Kill) => Command::ALL.len(),
        (None, Fault::Restart(_) | Fault::Silence) => 1,
        (None, _) => 2,
    };
    let first_seed = setting("DLQ_CAMPAIGN_SEED").unwrap_or(0);
    let lanes = if matches!(fault, Fault::Restart(_)) {
        1
    } else {
        AT_ONCE
    };
    let duplicates = Mutex::new(Vec::new());
    let lane = |command: Command, seeds: Vec<usize>| {
        let requests = Trial::new(&new_rig(), command).requests_when_undisturbed();
        for seed in seeds {
            let mut random = fastrand::Rng::with_seed(seed as u64);
            println!("{name}, {fault}: {command:?} with seed {seed}");
            // A fault that comes after the command has ended proves nothing, so it is tried earlier.
            let mut latest = requests;
            let repeated = loop {
                let at = random.usize(latest / 4..=latest);
                match Trial::new(&new_rig(), command).run(fault, at as f64 / requests as f64, at) {
                    Some(repeated) => break repeated,
                    None => latest = at.checked_sub(1).expect("the fault never struck"),
                }
            };
            duplicates.lock().unwrap().push(repeated);
        }
    };
    let plans = Command::ALL.into_iter().enumerate().take(trials);
    let plans: Vec<_> = plans
        .map(|(n, command)| {
            (
                command,
                (first_seed + n..first_seed + trials).step_by(Command::ALL.len()),
            )
        })
        .collect();
    for together in plans.chunks(lanes) {
        std::thread::scope(|scope| {
            for (command, seeds) in together {
                scope.spawn(|| lane(*command, seeds.clone().collect()));
            }
        });
    }
    let duplicates = duplicates.into_inner().unwrap();
    println!(
        "campaign: {name}, {fault}: {} trials, none lost, {} duplicates, at most {} in one trial",
        duplicates.len(),
        duplicates.iter().sum::<usize>(),
        duplicates.iter().max().unwrap(),
    );
}

macro_rules! campaigns {
    ($($module:ident: $rig:expr;)*) => {$(
        mod $module {
            use super::*;

            campaigns!(@tests $module, $rig, kill_9 Kill, cut_connections Cut, a_passing_stall Stall, lasting_silence Silence, a_full_disk FullDisk);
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
