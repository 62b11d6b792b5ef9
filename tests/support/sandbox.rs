//! One operator's machine: a home folder, a state folder and an environment of its own.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::{PATIENCE, Proxy, Rig, closed_address};

/// `DLQ_TEST_BINARY` names an installed copy to test in place of this build.
static BINARY: LazyLock<String> = LazyLock::new(|| {
    std::env::var("DLQ_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_dlq").into())
});

pub struct Sandbox {
    dir: TempDir,
    env: BTreeMap<String, String>,
    flags: Vec<String>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let home = dir.path().to_str().unwrap();
        let programs = Path::new(&*BINARY).parent().unwrap();
        let env = [
            (
                "PATH",
                format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()),
            ),
            ("HOME", home.into()),
            ("TMPDIR", home.into()),
            ("XDG_CONFIG_HOME", format!("{home}/.config")),
            ("XDG_DATA_HOME", format!("{home}/.local/share")),
            ("XDG_STATE_HOME", format!("{home}/.local/state")),
            ("XDG_CACHE_HOME", format!("{home}/.cache")),
            ("DLQ_STATE_DIR", format!("{home}/state")),
            ("LANG", "C.UTF-8".into()),
            ("AWS_ACCESS_KEY_ID", "test".into()),
            ("AWS_SECRET_ACCESS_KEY", "test-only".into()),
            ("AWS_REGION", "us-east-1".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
            // So that no test can reach AWS by mistake.
            ("AWS_ENDPOINT_URL", format!("http://{}", closed_address())),
        ];
        Self {
            env: env
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
            flags: Vec::new(),
            dir,
        }
    }

    /// A sandbox whose commands go to the rig's broker.
    pub fn on(rig: &dyn Rig) -> Self {
        rig.connect(Self::new())
    }

    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    pub fn without_env(mut self, name: &str) -> Self {
        self.env.remove(name);
        self
    }

    /// A global flag for every command.
    pub fn flag(mut self, name: &str, value: impl Into<String>) -> Self {
        self.flags.extend([name.into(), value.into()]);
        self
    }

    pub fn through(self, proxy: &Proxy) -> Self {
        self.redirect(proxy.upstream(), proxy.address())
    }

    /// Replaces a `host:port` wherever the settings name it.
    pub fn redirect(mut self, from: &str, to: &str) -> Self {
        for value in self.env.values_mut().chain(&mut self.flags) {
            *value = value.replace(from, to);
        }
        self
    }

    /// The home and working folder.
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn state_dir(&self) -> PathBuf {
        PathBuf::from(&self.env["DLQ_STATE_DIR"])
    }

    /// Writes a file below the home folder and returns its path.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path.to_str().unwrap().into()
    }

    /// Writes a config file that every later command reads.
    pub fn config(self, toml: &str) -> Self {
        let path = self.write("config.toml", toml);
        self.env("DLQ_CONFIG", path)
    }

    /// Any program, with the sandbox's environment and no terminal.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(self.path())
            .stdin(Stdio::null());
        command
    }

    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = self.program(&BINARY);
        command.args(&self.flags).args(args);
        command
    }

    pub fn spawn(&self, args: &[impl AsRef<OsStr>]) -> Running {
        Running::start(self.command(args))
    }

    #[track_caller]
    pub fn run(&self, args: &[impl AsRef<OsStr>]) -> Output {
        self.spawn(args).wait()
    }

    /// As `spawn`, with the arguments written as in a shell.
    pub fn start(&self, line: &str) -> Running {
        self.spawn(&shlex::split(line).unwrap())
    }

    /// As `run`, with the arguments written as in a shell.
    #[track_caller]
    pub fn dlq(&self, line: &str) -> Output {
        self.start(line).wait()
    }

    /// Runs a bash script, with `dlq` on its PATH.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Output {
        let mut bash = self.program("bash");
        bash.args(["-c", script]);
        Running::start(bash).wait()
    }

    /// The events of the audit file, oldest first.
    pub fn audit(&self) -> Vec<Value> {
        json_lines(&fs::read_to_string(self.state_dir().join("audit.jsonl")).unwrap_or_default())
    }

    /// The files of the state folder that hold `text` in clear.
    pub fn state_files_with(&self, text: &str) -> Vec<PathBuf> {
        let (mut pending, mut found) = (vec![self.state_dir()], Vec::new());
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(
                    fs::read_dir(path)
                        .unwrap()
                        .map(|entry| entry.unwrap().path()),
                );
            } else if memchr::memmem::find(&fs::read(&path).unwrap(), text.as_bytes()).is_some() {
                found.push(path);
            }
        }
        found
    }
}

/// A process, killed if it is still there when dropped.
pub struct Running {
    child: Child,
    line: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap());
        Self {
            child: command.spawn().unwrap(),
            line: format!("{:?}", command.get_args().collect::<Vec<_>>()),
            stdout,
            stderr,
        }
    }

    /// Such as `libc::SIGINT`. A process that has ended gets nothing.
    pub fn signal(&mut self, signal: i32) {
        if !self.ended() {
            // SAFETY: the child has not been reaped, so the ID is still its own.
            unsafe { libc::kill(self.child.id().try_into().unwrap(), signal) };
        }
    }

    pub fn ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// What it has written there so far.
    pub fn stderr(&self) -> String {
        text_of(&self.stderr)
    }

    /// Waits for something that the process should bring about before it ends.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut done: impl FnMut() -> bool) {
        super::wait_until(what, || {
            let (ended, done) = (self.ended(), done());
            assert!(
                done || !ended,
                "{} ended before {what}:\n{}{}",
                self.line,
                text_of(&self.stdout),
                self.stderr()
            );
            done
        });
    }

    #[track_caller]
    pub fn wait(mut self) -> Output {
        let began = Instant::now();
        while !self.ended() {
            assert!(
                began.elapsed() < PATIENCE,
                "{} hangs:\n{}",
                self.line,
                self.stderr()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        let status = self.child.wait().unwrap();
        self.output(status)
    }

    /// As `wait`, with the most memory that the process held.
    pub fn wait_with_peak_mib(self) -> (Output, i64) {
        let (pid, mut status) = (self.child.id().try_into().unwrap(), 0);
        // SAFETY: `rusage` is plain integers.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        super::wait_until(&format!("{} has ended", self.line), || {
            // SAFETY: it writes only to what it is given.
            unsafe { libc::wait4(pid, &raw mut status, libc::WNOHANG, &raw mut usage) == pid }
        });
        let output = self.output(ExitStatus::from_raw(status));
        let unit = if cfg!(target_os = "macos") { 20 } else { 10 };
        (output, usage.ru_maxrss >> unit)
    }

    fn output(&self, status: ExitStatus) -> Output {
        Output {
            code: status.code().unwrap_or_else(|| -status.signal().unwrap()),
            stdout: text_of(&self.stdout),
            stderr: self.stderr(),
            line: self.line.clone(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // An error means that it was reaped, and that its ID may be another's by now.
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn text_of(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

#[track_caller]
fn json_lines(text: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|cause| panic!("{cause}: {line}"));
    text.lines().map(parse).collect()
}

pub struct Output {
    /// The exit code, or minus the signal that ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    line: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that stdout or stderr holds the text, in any case.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.holds(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.holds(text), "did not expect {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause}: {self}"))
    }

    #[track_caller]
    pub fn jsonl(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }

    fn holds(&self, text: &str) -> bool {
        // Prose is wrapped to the terminal's width.
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = text.to_lowercase();
        [&self.stdout, &self.stderr]
            .map(|stream| stream.to_lowercase())
            .iter()
            .any(|stream| stream.contains(&text) || unwrapped(stream).contains(&text))
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            code,
            stdout,
            stderr,
            line,
        } = self;
        write!(
            f,
            "{line}, exit {code}\n--- stdout\n{stdout:.4000}\n--- stderr\n{stderr:.4000}"
        )
    }
}
