//! An operator who runs a change, and resumes it until it is done.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use dlq::broker::{Claim, Consent, Lease, LeaseState, QueueInfo, Removal};
use dlq::error::Result;
use dlq::journal::run::{Action, Log};
use dlq::message::BrokerKind;
use dlq::replay::engine::{Engine, Start};
use dlq::replay::examine::{Aim, Examiner};
use dlq::replay::intake::{Found, Intake, Routes};
use dlq::replay::plan::Plan;
use dlq::replay::policy::{Act, Policies};
use dlq::replay::preflight::Preflight;
use dlq::replay::request::{Flags, Period, Rate};
use dlq::replay::wanted::Wanted;
use dlq::select::Selection;
use dlq::triage::{Rules, Triage};
use jiff::Timestamp;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::broker::Client;
use crate::disk::Disk;
use crate::world::{Process, World};

/// After this many sessions, the faults end and the consumer is mended.
const STORMY_SESSIONS: usize = 6;
const MOST_SESSIONS: usize = 12;

pub async fn incident(world: &World) {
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

async fn see_through(world: &World, run: &str) {
    world.lock().files.entry(run.to_owned()).or_default();
    for sessions in 1..=MOST_SESSIONS {
        let (killed, interrupt) = (CancellationToken::new(), CancellationToken::new());
        let process = {
            let state = &mut *world.lock();
            state.calm |= sessions > STORMY_SESSIONS;
            state.processes.push(Process {
                lease: LeaseState::Held,
                killed: killed.clone(),
                interrupt: interrupt.clone(),
                troubled: false,
            });
            state.processes.len() - 1
        };
        killed
            .run_until_cancelled(session(world, process, run, &interrupt))
            .await;
        world.lock().release(process);
        if !world.lock().files[run].history().can_resume() {
            return;
        }
        sleep(Duration::from_secs(2)).await;
    }
    let state = &mut *world.lock();
    let ending = state.files[run].history().ending;
    state
        .violations
        .push(format!("{run} cannot be finished: {ending:?}"));
}

async fn session(
    world: &World,
    process: usize,
    run: &str,
    interrupt: &CancellationToken,
) -> Result<()> {
    let (history, entries, action, flags, selection, plan_size) = {
        let state = &mut *world.lock();
        let files = state.files.get_mut(run).unwrap();
        files.cut_torn_line();
        let scenario = &state.scenario;
        let flags = Flags {
            rate: Some(scenario.rate.map_or(Rate::Max, Rate::of)),
            batch: NonZeroUsize::new(scenario.window),
            no_guard: !scenario.guarded,
            watch: Some(Period(Duration::from_millis(500))),
            ..Flags::default()
        };
        let source = if scenario.selective {
            vec!["orders".to_owned()]
        } else {
            Vec::new()
        };
        (
            files.history(),
            files.entries(),
            scenario.action,
            flags,
            Selection {
                source,
                ..Selection::default()
            },
            scenario.plan_size,
        )
    };
    let (client, opened) = (Client::new(world, process), Instant::now());
    let queue = QueueInfo {
        name: "dead".to_owned(),
        reading_holds: true,
        ..QueueInfo::default()
    };
    let wanted = Wanted::of_run(&history, false, entries.into_iter().map(Ok))?;
    let examiner = Examiner {
        run: run.into(),
        triage: Arc::new(Triage::new(&queue, &Rules::default())?),
        aim: match action {
            Action::Discard => Aim::Discard,
            _ => Aim::Replay {
                to: Some("work".into()),
                fallback: None,
                edit: None,
                watched: !flags.no_guard,
            },
        },
        filter: (!wanted.exact)
            .then(|| selection.compile(Timestamp::UNIX_EPOCH))
            .transpose()?,
        named: wanted.hashes(),
        cutoff: Some(Timestamp::UNIX_EPOCH),
    };
    let mut intake = Intake {
        scan: Arc::new(client.clone()),
        examiner: Arc::new(examiner),
        routes: Routes::new(Arc::new(client.clone()), &queue.name, &queue.name, action),
        wanted,
        policies: Policies::default(),
        consent: Consent::default(),
        limit: None,
        next_seq: history.counts().selected,
        backlog: None,
        strict_order: false,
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
    let disk = || Disk {
        world: world.clone(),
        process,
        run: run.to_owned(),
        cached: Default::default(),
    };
    let engine = Engine {
        preflight: &preflight,
        lease: &client,
        vault: &disk(),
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
    let publisher = Some(client.publisher().await?);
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
