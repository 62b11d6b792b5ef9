//! One command, one fault, and the count afterwards.

use std::fmt;
use std::time::{Duration, Instant};

use crate::operator::{Operator, ids_of, quarantine_of, take_pending, text};
use crate::support::ration;
use crate::support::{
    Letter, Output, PATIENCE, PrivateBroker, Proxy, Rig, Running, Sandbox, letters, sorted_ids,
    wait_until,
};

const DEPTH: usize = 100;
const WINDOW: usize = 5;
const PARTIAL: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Replay,
    Discard,
    Quarantine,
    Restore,
    Look,
}

impl Command {
    pub const ALL: [Self; 5] = [
        Self::Replay,
        Self::Discard,
        Self::Quarantine,
        Self::Restore,
        Self::Look,
    ];
}

#[derive(Clone, Copy)]
pub enum Fault<'a> {
    Kill,
    Cut,
    /// Nothing passes for three seconds.
    Stall,
    /// Nothing passes until the command has given up by itself.
    Silence,
    /// No file may grow past a size, so a write fails part-way.
    FileLimit,
    /// The state folder is on a tiny file system.
    FullDisk,
    Restart(&'a PrivateBroker),
}

impl fmt::Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kill => "kill -9",
            Self::Cut => "cut",
            Self::Stall => "stall",
            Self::Silence => "silence",
            Self::FileLimit => "file-size limit",
            Self::FullDisk => "full disk",
            Self::Restart(_) => "broker restart",
        })
    }
}

/// Five to a key, so that a look sees all of each FIFO group.
fn dead_letters() -> Vec<Letter> {
    let numbered = letters("order", DEPTH, &["TIMEOUT"])
        .into_iter()
        .enumerate();
    numbered
        .map(|(n, letter)| letter.with_key(format!("customer-{}", n / 5)))
        .collect()
}

pub struct Trial<'a> {
    rig: &'a dyn Rig,
    command: Command,
    line: String,
    operator: Operator<'a>,
    proxy: Proxy,
}

impl<'a> Trial<'a> {
    pub fn new(rig: &'a dyn Rig, command: Command) -> Self {
        rig.dead_letter(&dead_letters());
        let proxy = Proxy::to(&rig.address());
        let operator = Operator::at(Sandbox::on(rig).through(&proxy), rig);
        let change = format!("--batch {WINDOW} --why campaign --yes");
        let line = match command {
            Command::Replay => format!("replay DLQ --all --no-guard --rate max {change}"),
            Command::Discard => format!("discard DLQ --all {change}"),
            Command::Quarantine => format!("quarantine DLQ --all {change}"),
            Command::Restore => {
                let discard = operator.json(&format!("discard DLQ --all {change}"), 0);
                format!("restore {} {change}", text(&discard["operation_id"]))
            }
            Command::Look => "group DLQ".into(),
        } + " --format json";
        // A round trip leaves time for a fault to fall between a request and its answer.
        proxy.delay(Duration::from_millis(10));
        Self {
            rig,
            command,
            line,
            operator,
            proxy,
        }
    }

    pub fn requests_when_undisturbed(self) -> usize {
        let before = self.proxy.requests();
        let output = self.operator.run(&self.line).ok();
        let requests = self.proxy.requests() - before;
        assert_eq!(self.duplicates(&output), 0);
        requests
    }

    /// Strikes at the command's request number `at`, which is `share` of the way through.
    /// The work is then finished by the same command, or with `--resume` if `resumes`.
    /// Gives the number of duplicates, or `None` if the command ended before the fault.
    pub fn run(self, fault: Fault, share: f64, at: usize, resumes: bool) -> Option<usize> {
        let hit = self.strike(fault, share, at)?;
        assert!(
            matches!((hit.code, fault), (0 | 1 | 3 | 4, _) | (-9, Fault::Kill)),
            "{hit}"
        );
        self.proxy.delay(Duration::ZERO);
        wait_until("the broker has seen the command go", || {
            self.proxy.is_idle()
        });
        let resume = self.resume_line().filter(|_| resumes && hit.code != 0);
        let finished = self.finish(resume.as_ref().unwrap_or(&self.line), &hit);
        let duplicates = self.duplicates(&finished);
        let bound = if self.command == Command::Look {
            0
        } else {
            WINDOW
        };
        assert!(
            duplicates <= bound,
            "{duplicates} duplicates after {hit}\nand then {finished}"
        );
        Some(duplicates)
    }

    /// `None` if there is no run to resume.
    fn resume_line(&self) -> Option<String> {
        let action = self.line.split(' ').next()?;
        let operations = self.operator.sandbox.state_dir().join("operations");
        let run = std::fs::read_dir(operations)
            .ok()?
            .map(|entry| entry.unwrap())
            .find(|entry| entry.path().join("run.json").exists())?;
        let id = run.file_name().into_string().unwrap();
        (self.command != Command::Restore)
            .then(|| format!("{action} --resume {id} --yes --format json"))
    }

    /// A request of the dead process can still take hold of messages. The command then says that
    /// it did not see everything, and is run once more.
    fn finish(&self, line: &str, hit: &Output) -> Output {
        let mut output = self.operator.run_when_free(self.rig, line);
        if output.code == PARTIAL {
            println!("campaign: run again after {output}");
            output = self.operator.run_when_free(self.rig, &self.line);
        }
        assert_eq!(output.code, 0, "{hit}\nand then {output}");
        output
    }

    fn strike(&self, fault: Fault, share: f64, at: usize) -> Option<Output> {
        if let Fault::FileLimit | Fault::FullDisk = fault {
            let command = self.operator.command(&self.line);
            let command = match fault {
                Fault::FileLimit => ration::with_file_limit(command, (share * 8192.0) as u64),
                _ => ration::with_room(&self.operator.sandbox, &command, (share * 10.0) as u64),
            };
            let output = Running::start(command).wait();
            return match (output.code, fault) {
                (0, _) => None,
                (_, Fault::FullDisk) => Some(output.says("No space left on device")),
                // The limit can cut the error message too.
                _ => Some(output),
            };
        }
        let (at, began) = (self.proxy.requests() + at, Instant::now());
        let mut running = self.operator.start(&self.line);
        while self.proxy.requests() < at && !running.ended() && began.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
        if running.ended() {
            running.wait().ok();
            return None;
        }
        match fault {
            Fault::Kill => running.signal(libc::SIGKILL),
            Fault::Cut => self.proxy.cut(),
            Fault::Stall => {
                self.proxy.stall();
                std::thread::sleep(Duration::from_secs(3));
                self.proxy.resume();
            }
            Fault::Silence => self.proxy.stall(),
            Fault::Restart(broker) => {
                // Slows the command, so that it is still at work when the broker goes down.
                self.proxy.delay(Duration::from_secs(1));
                broker.control("restart");
                self.proxy.delay(Duration::ZERO);
            }
            Fault::FileLimit | Fault::FullDisk => unreachable!(),
        }
        let output = running.wait();
        self.proxy.resume();
        (!matches!(fault, Fault::Kill) || output.code < 0).then_some(output)
    }

    /// Asserts that every message is where the finished command should have put it.
    fn duplicates(&self, finished: &Output) -> usize {
        let rig = self.rig;
        wait_until("nothing is hidden", || rig.hidden(rig.dlq()) == 0);
        if !matches!(self.command, Command::Restore | Command::Look) {
            assert_eq!(take_pending(rig), [""; 0], "{finished}");
        }
        let mut found = match self.command {
            Command::Replay => sorted_ids(&rig.drain(rig.source())),
            Command::Quarantine => sorted_ids(&rig.drain(&quarantine_of(rig))),
            Command::Discard => {
                for id in self.operator.operations("discard") {
                    self.operator
                        .run_when_free(rig, &format!("restore {id} --yes"))
                        .ok();
                }
                take_pending(rig)
            }
            Command::Restore | Command::Look => take_pending(rig),
        };
        let copies = found.len();
        found.dedup();
        assert_eq!(found, ids_of(&dead_letters()), "LOST after {finished}");
        copies - DEPTH
    }
}
