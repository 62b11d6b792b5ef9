//! An operator who runs a change, and resumes it until it is done.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use dlq::broker::{Claim, Consent, Lease, LeaseState, QueueInfo, Removal, Scan, Vault};
use dlq::error::Result;
use dlq::journal::run::{Action, Log};
use dlq::message::{BrokerKind, Mark};
use dlq::replay::engine::{Engine, Start};
use dlq::replay::examine::{Aim, Examiner};
use dlq::replay::intake::{Batches, Found, Intake, Routes};
use dlq::replay::plan::Plan;
use dlq::replay::policy::{Act, Policies};
use dlq::replay::preflight::Preflight;
use dlq::replay::request::{Flags, Period, Rate};
use dlq::replay::restore::AlreadyArchived;
use dlq::replay::wanted::Wanted;
use dlq::select::Selection;
use dlq::triage::{Rules, Triage};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::archive::Archive;
use crate::broker::Client;
use crate::check;
use crate::disk::Disk;
use crate::world::{Files, Process, World};

/// The change, and then perhaps its undoing. The error is the promise that was broken.
pub async fn incident(world: &World) -> Result<(), String> {
    change(world).await;
    check::change(&world.lock())?;
    if !world.lock().scenario.restores {
        return Ok(());
    }
    let (runs, owed) = {
        let state = &mut *world.lock();
        state.scenario.action = Action::Restore;
        state.sent.clear();
        state.duplicate_deliveries = 0;
        for process in &mut state.processes {
            process.troubled = false;
        }
        let owed = state.files.values().flat_map(Files::restorable).cloned();
        (
            Vec::from_iter(state.files.keys().cloned()),
            Vec::from_iter(owed),
        )
    };
    for run in runs {
        world.lock().calm = false;
        see_through(world, &run).await;
        // One more, which must send nothing.
        world.lock().calm = true;
        attempt(world, &run).await;
    }
    check::restore(&world.lock(), &owed)
}

async fn change(world: &World) {
    let operators = async {
        let over = CancellationToken::new();
        let first = async {
            see_through(world, "first").await;
            over.cancel();
        };
        // The second takes over the moment that a lease lapses, before its holder has noticed.
        let second = async {
            let lapsed = async {
                while !world
                    .lock()
                    .processes
                    .iter()
                    .any(|process| matches!(process.lease, LeaseState::Lost(_)))
                {
                    sleep(Duration::from_millis(25)).await;
                }
            };
            if over.run_until_cancelled(lapsed).await.is_some() && world.lock().random.bool() {
                world.lock().count("second operator");
                see_through(world, "second").await;
            }
        };
        tokio::join!(first, second);
    };
    tokio::select! {
        biased;
        () = operators => {}
        () = world.consume() => {}
    }
}

/// Resumes the run, or repeats its restore, until it is done. Once the faults have ended and the
/// operator has the queue alone, one session must be enough.
async fn see_through(world: &World, run: &str) {
    world.lock().files.entry(run.to_owned()).or_default();
    for sessions in 1.. {
        let (is_last, process) = {
            let state = &mut *world.lock();
            state.calm |= sessions > state.scenario.stormy_sessions;
            let alone = state.processes.iter().all(|process| !process.running);
            (state.calm && alone, state.processes.len())
        };
        attempt(world, run).await;
        {
            let state = &mut *world.lock();
            let (files, history) = (&state.files[run], state.files[run].history());
            let unfinished = match state.scenario.action {
                Action::Restore => !files.restorable().is_empty(),
                _ => history.can_resume(),
            };
            if !unfinished {
                return;
            } else if is_last && state.processes.len() == process + 1 {
                let why = format!("{run} does not finish in the calm: {:?}", history.ending);
                return state.violations.push(why);
            }
        }
        sleep(Duration::from_secs(2)).await;
    }
}

/// One process, from its start to its end or its death.
async fn attempt(world: &World, run: &str) {
    let (killed, interrupt) = (CancellationToken::new(), CancellationToken::new());
    let process = {
        let state = &mut *world.lock();
        state.processes.push(Process {
            lease: LeaseState::Held,
            killed: killed.clone(),
            interrupt: interrupt.clone(),
            troubled: false,
            running: true,
        });
        state.processes.len() - 1
    };
    let session = Box::pin(session(world, process, run, &interrupt));
    killed.run_until_cancelled(session).await;
    let state = &mut *world.lock();
    state.release(process);
    state.processes[process].running = false;
}

fn aim(action: Action, run: &str, flags: &Flags) -> Aim {
    match action {
        Action::Discard => Aim::Discard,
        Action::Replay => Aim::Replay {
            to: Some("work".into()),
            fallback: None,
            edit: None,
            watched: !flags.no_guard,
        },
        Action::Quarantine => Aim::Park {
            to: "parked".into(),
            mark: Mark {
                quarantine_id: Some(run.into()),
                ..Mark::default()
            },
        },
        Action::Restore => Aim::Park {
            to: "dead".into(),
            mark: Mark::default(),
        },
    }
}

async fn session(
    world: &World,
    process: usize,
    run: &str,
    interrupt: &CancellationToken,
) -> Result<()> {
    let (client, opened) = (Client::new(world, process), Instant::now());
    let action = world.lock().scenario.action;
    // A restore is a new run each time, which reads the archive of the one that it undoes.
    let restore = format!("restore-{process}");
    let (scan, run): (Arc<dyn Scan>, _) = match action {
        Action::Restore => (Arc::new(Archive::open(world, process, run)?), &*restore),
        _ => (Arc::new(client.clone()), run),
    };
    let (history, entries, flags, selection, plan_size) = {
        let state = &mut *world.lock();
        let files = state.files.entry(run.to_owned()).or_default();
        files.cut_torn_line();
        let scenario = &state.scenario;
        let flags = Flags {
            rate: Some(scenario.rate.map_or(Rate::Max, Rate::of)),
            batch: NonZeroUsize::new(scenario.window),
            no_guard: !scenario.guarded,
            watch: Some(Period(Duration::from_millis(500))),
            ..Flags::default()
        };
        let source = if scenario.selective && action != Action::Restore {
            vec!["orders".to_owned()]
        } else {
            Vec::new()
        };
        (
            files.history(),
            files.entries(),
            flags,
            Selection {
                source,
                ..Selection::default()
            },
            scenario.plan_size,
        )
    };
    let queue = QueueInfo {
        name: "dead".to_owned(),
        reading_holds: true,
        ..QueueInfo::default()
    };
    let wanted = Wanted::of_run(&history, false, entries.into_iter().map(Ok))?;
    let examiner = Examiner {
        run: run.into(),
        triage: Arc::new(Triage::new(&queue, &Rules::default())?),
        aim: aim(action, run, &flags),
        filter: (!wanted.exact)
            .then(|| selection.compile(Timestamp::UNIX_EPOCH))
            .transpose()?,
        named: wanted.hashes(),
        cutoff: Some(Timestamp::UNIX_EPOCH),
    };
    let mut intake = Intake {
        scan,
        examiner: Arc::new(examiner),
        batches: Batches::default(),
        routes: Routes::new(Arc::new(client.clone()), &queue.name, &queue.name, action),
        wanted,
        policies: Policies::default(),
        consent: Consent::default(),
        limit: None,
        next_seq: history.counts().selected,
        backlog: None,
        strict_order: false,
        keeps_all: false,
        found: Found::default(),
    };
    let mut candidates = Vec::new();
    let take = |batch, _| {
        candidates.extend(batch);
        Ok(candidates.len() < plan_size)
    };
    let plan = Plan::gather(&mut intake, interrupt, take).await?;
    let act = Act {
        action,
        edits: false,
        unattended: true,
        approved: false,
    };
    let preflight = Preflight::new(
        act,
        &flags,
        Policies::default(),
        &plan,
        intake.routes.all(),
        BrokerKind::RabbitMq,
        &queue,
    );
    let disk = || Disk::new(world, process, run);
    let vault: Box<dyn Vault> = match action {
        Action::Restore => Box::new(AlreadyArchived),
        _ => Box::new(disk()),
    };
    let engine = Engine {
        preflight: &preflight,
        lease: &client,
        vault: &*vault,
        log: &Log::new(Box::new(disk()), history),
        removal: Removal {
            claim: &Claim::new(run, action.name(), "oncall"),
            why: None,
        },
        signals: &[],
        interrupt,
        show: &|_| {},
        remote: true,
        reading_holds: true,
    };
    let publisher = Some(client.publisher().await?).filter(|_| action != Action::Discard);
    engine
        .run(Start {
            intake,
            candidates,
            reach: plan.reach,
            opened,
            publisher,
        })
        .await;
    Ok(())
}
