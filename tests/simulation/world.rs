//! Everything outside the process: the queues, the consumer, the disk, and the dice.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use dlq::broker::LeaseState;
use dlq::journal::run::Action;
use dlq::message::{BrokerKind, Mark, Message, Value};
use parking_lot::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

pub const FAULTS: [&str; 13] = [
    "crash",
    "torn write",
    "failed write",
    "lost confirm",
    "late confirm",
    "refused send",
    "duplicate delivery",
    "expired hold",
    "failed removal",
    "lost lease",
    "second operator",
    "remote stop",
    "interrupt",
];

/// The types keep these out of the engine, so they are planted where it meets the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    RemoveBeforeConfirm,
    RemoveBeforeArchiveSync,
    RemoveBeforeJournalSync,
    SendOutOfOrder,
    SendTwice,
    NeverFinish,
}

#[derive(Debug)]
pub struct Scenario {
    pub action: Action,
    /// The change is undone afterwards.
    pub restores: bool,
    /// After this many sessions of a run, the faults end and the consumer is mended.
    pub stormy_sessions: usize,
    pub has_ids: bool,
    pub guarded: bool,
    pub rate: Option<u32>,
    pub window: usize,
    pub hold_limit: usize,
    /// The plan is made from this many messages; the rest stream.
    pub plan_size: usize,
    /// Only the messages of one source are selected.
    pub selective: bool,
    pub consumer_pause: Duration,
    pub failure_odds: f64,
    pub consumer_drops_headers: bool,
    fault_odds: f64,
}

pub struct Slot {
    pub uid: u64,
    pub message: Message,
    pub held_by: Option<usize>,
    /// Put there by the consumer during the incident.
    pub returned: bool,
}

pub struct Sent {
    pub at: Instant,
    pub process: usize,
    pub message: Message,
    pub delivered: bool,
}

pub struct Process {
    pub lease: LeaseState,
    pub killed: CancellationToken,
    pub interrupt: CancellationToken,
    /// It met a fault that can leave a window in doubt.
    pub troubled: bool,
    pub running: bool,
}

#[derive(Default)]
pub struct Files {
    pub journal: Vec<u8>,
    /// In batches.
    pub archive: Vec<Vec<Message>>,
}

pub struct State {
    pub random: fastrand::Rng,
    pub scenario: Scenario,
    pub bug: Option<Bug>,
    pub calm: bool,
    pub faults: BTreeMap<&'static str, u64>,
    pub duplicate_deliveries: usize,
    pub originals: Vec<Message>,
    pub dlq: Vec<Slot>,
    pub target: VecDeque<Message>,
    pub sent: Vec<Sent>,
    /// The replay ID and number of each message that the consumer failed at its last try.
    pub failed: Vec<(String, u64)>,
    pub processes: Vec<Process>,
    pub files: BTreeMap<String, Files>,
    pub violations: Vec<String>,
    next_uid: u64,
}

#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

impl World {
    pub fn new(seed: u64, bug: Option<Bug>) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let scenario = Scenario {
            action: match random.u8(..6) {
                0 => Action::Discard,
                1 => Action::Quarantine,
                _ => Action::Replay,
            },
            restores: random.u8(..3) == 0,
            stormy_sessions: random.usize(1..8),
            has_ids: seed % 2 == 1,
            guarded: random.bool(),
            rate: random.bool().then(|| random.u32(8..120)),
            window: random.usize(1..12),
            hold_limit: if random.bool() {
                usize::MAX
            } else {
                random.usize(20..40)
            },
            plan_size: if random.bool() {
                usize::MAX
            } else {
                random.usize(1..30)
            },
            selective: random.u8(..3) == 0,
            consumer_pause: Duration::from_millis(random.u64(1..60)),
            failure_odds: [0.0, 0.0, 0.05, 1.0][random.usize(..4)],
            consumer_drops_headers: random.u8(..4) == 0,
            fault_odds: [0.002, 0.01, 0.03][random.usize(..3)],
        };
        let mut originals: Vec<Message> = Vec::new();
        for number in 0..random.usize(1..60) {
            let twin = originals
                .last()
                .filter(|last| last.key.is_none() && random.u8(..3) == 0)
                .cloned();
            originals.push(twin.unwrap_or_else(|| original(number, scenario.has_ids, &mut random)));
        }
        let mut state = State {
            random,
            scenario,
            bug,
            calm: false,
            faults: BTreeMap::new(),
            duplicate_deliveries: 0,
            originals: originals.clone(),
            dlq: Vec::new(),
            target: VecDeque::new(),
            sent: Vec::new(),
            failed: Vec::new(),
            processes: Vec::new(),
            files: BTreeMap::new(),
            violations: Vec::new(),
            next_uid: 0,
        };
        originals
            .into_iter()
            .for_each(|message| state.enqueue(message, false));
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock()
    }

    /// Before and after every effect: time passes, and the process may be killed or disturbed.
    pub async fn step(&self, process: usize) {
        let pause = {
            let state = &mut *self.lock();
            if state.fault("crash", process) {
                state.processes[process].killed.cancel();
            } else if state.rare_fault("lost lease", process) {
                state.processes[process].lease = LeaseState::Lost("it lapsed".to_owned());
            } else if state.rare_fault("remote stop", process) {
                state.processes[process].lease = LeaseState::StopRequested {
                    by: "oncall".to_owned(),
                };
            } else if state.rare_fault("interrupt", process) {
                state.processes[process].interrupt.cancel();
            }
            Duration::from_millis(state.random.u64(0..8))
        };
        sleep(pause).await;
        if self.lock().processes[process].killed.is_cancelled() {
            std::future::pending().await
        }
    }

    pub async fn consume(&self) {
        loop {
            let pause = self.lock().scenario.consumer_pause;
            sleep(pause).await;
            let state = &mut *self.lock();
            let Some(mut message) = state.target.pop_front() else {
                continue;
            };
            if state.scenario.action != Action::Replay {
                continue;
            }
            let mark = Mark::read(&message);
            let name: (String, u64) = (
                mark.replay_id.unwrap().into(),
                mark.replay_seq.unwrap().parse().unwrap(),
            );
            state.failed.retain(|earlier| *earlier != name);
            if state.calm || state.random.f64() >= state.scenario.failure_odds {
                continue;
            }
            state.failed.push(name);
            if state.scenario.consumer_drops_headers {
                Mark::strip(&mut message);
            }
            message
                .headers
                .push("kafka_dlt-original-topic", Value::text("orders"));
            message
                .properties
                .set("timestamp", Value::int(i64::from(i32::MAX) * 1000));
            state.enqueue(message, true);
        }
    }
}

impl State {
    fn enqueue(&mut self, message: Message, returned: bool) {
        self.next_uid += 1;
        self.dlq.push(Slot {
            uid: self.next_uid,
            message,
            held_by: None,
            returned,
        });
    }

    pub fn fault(&mut self, name: &'static str, process: usize) -> bool {
        let struck = !self.calm && self.random.f64() < self.scenario.fault_odds;
        if struck {
            self.count(name);
            self.processes[process].troubled |=
                !["late confirm", "refused send", "remote stop", "interrupt"].contains(&name);
        }
        struck
    }

    fn rare_fault(&mut self, name: &'static str, process: usize) -> bool {
        self.random.u8(..8) == 0 && self.fault(name, process)
    }

    pub fn count(&mut self, name: &'static str) {
        *self.faults.entry(name).or_default() += 1;
    }

    /// For whoever looks into a seed that failed.
    pub fn story(&self) -> String {
        let originals = Vec::from_iter(self.originals.iter().map(number));
        let left = Vec::from_iter(
            self.dlq
                .iter()
                .map(|slot| (number(&slot.message), slot.returned)),
        );
        let sent = self.sent.iter();
        let sent =
            Vec::from_iter(sent.map(|sent| (sent.process, number(&sent.message), sent.delivered)));
        let mut story = format!(
            "{:?}\noriginals: {originals:?}\nsent (process, message, delivered): {sent:?}\n\
             failed (run, number): {:?}\nin the queue (message, returned): {left:?}\n",
            self.scenario, self.failed,
        );
        for (run, files) in &self.files {
            story += &format!("{run}:\n{}\n", String::from_utf8_lossy(&files.journal));
        }
        story
    }

    pub fn release(&mut self, process: usize) {
        for slot in self
            .dlq
            .iter_mut()
            .filter(|slot| slot.held_by == Some(process))
        {
            slot.held_by = None;
        }
    }
}

fn original(number: usize, has_id: bool, random: &mut fastrand::Rng) -> Message {
    let source = if random.u8(..4) == 0 {
        "refunds"
    } else {
        "orders"
    };
    Message {
        broker: BrokerKind::Kafka,
        key: random
            .bool()
            .then(|| format!("{source}-{}", random.u8(..5)).into()),
        headers: [("kafka_dlt-original-topic", Value::text(source))]
            .into_iter()
            .chain(has_id.then(|| ("ce_id", Value::text(format!("m-{number}")))))
            .collect(),
        body: Some(number.to_string().into()),
        ..Message::default()
    }
}

/// Which original a message is, or is a copy of. Twins share a number.
pub fn number(message: &Message) -> usize {
    str::from_utf8(message.body_bytes())
        .unwrap()
        .parse()
        .unwrap()
}
