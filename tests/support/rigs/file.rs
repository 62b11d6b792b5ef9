//! Queues as plain files, with a consumer that dead-letters as RabbitMQ does.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{APP_BYTES, Kind, MOMENT, Rig, Worker};
use crate::support::{Letter, Sandbox, Seen, Verdict};

const SOURCE: &str = "orders";
const DLQ: &str = "orders.dlq";

pub struct FileRig {
    folder: Folder,
    _dir: TempDir,
}

impl Default for FileRig {
    fn default() -> Self {
        Self::new()
    }
}

impl FileRig {
    pub fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let folder = Folder(dir.path().into());
        for queue in [SOURCE, DLQ] {
            folder.append(queue, &[]);
        }
        Self { folder, _dir: dir }
    }

    pub fn dir(&self) -> &Path {
        &self.folder.0
    }

    pub fn file(&self, queue: &str) -> PathBuf {
        self.folder.file(queue)
    }

    /// Adds lines of the file format, creating the queue if need be.
    pub fn append(&self, queue: &str, lines: &[Value]) {
        self.folder.append(queue, lines);
    }
}

#[derive(Clone)]
struct Folder(PathBuf);

impl Folder {
    fn file(&self, queue: &str) -> PathBuf {
        self.0.join(format!("{queue}.jsonl"))
    }

    fn open(&self, name: String) -> File {
        File::options()
            .create(true)
            .append(true)
            .open(self.0.join(name))
            .unwrap()
    }

    fn lock(&self, queue: &str) -> File {
        let lock = self.open(format!(".{queue}.lock"));
        lock.lock().unwrap();
        lock
    }

    fn append(&self, queue: &str, lines: &[Value]) {
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let _lock = self.lock(queue);
        self.open(format!("{queue}.jsonl"))
            .write_all(text.as_bytes())
            .unwrap();
    }

    fn take(&self, queue: &str, most: usize) -> Vec<Value> {
        let _lock = self.lock(queue);
        let text = fs::read_to_string(self.file(queue)).unwrap();
        let mut lines = text
            .split_inclusive('\n')
            .filter(|line| !line.trim().is_empty());
        let taken = lines
            .by_ref()
            .take(most)
            .map(|line| serde_json::from_str(line).unwrap());
        let taken: Vec<Value> = taken.collect();
        if !taken.is_empty() {
            let rest = self.0.join(format!(".{queue}.rest"));
            fs::write(&rest, lines.collect::<String>()).unwrap();
            fs::rename(rest, self.file(queue)).unwrap();
        }
        taken
    }
}

impl Rig for FileRig {
    fn kind(&self) -> Kind {
        Kind::File
    }

    fn source(&self) -> &str {
        SOURCE
    }

    fn dlq(&self) -> &str {
        DLQ
    }

    fn address(&self) -> String {
        String::new()
    }

    fn connect(&self, sandbox: Sandbox) -> Sandbox {
        sandbox.env("DLQ_BROKER", format!("file:{}", self.dir().display()))
    }

    fn exists(&self, queue: &str) -> bool {
        self.file(queue).exists()
    }

    fn publish(&self, queue: &str, letters: &[Letter]) {
        let line = |letter: &Letter| {
            json!({
                "broker": "rabbitmq",
                "key": letter.key,
                "properties": {"message_id": letter.id},
                "headers": [
                    ["app-text", "kept"],
                    ["app-number", 42],
                    ["app-bytes", {"$base64": BASE64_STANDARD.encode(APP_BYTES)}],
                ],
                "body": match str::from_utf8(&letter.body) {
                    Ok(text) => json!(text),
                    Err(_) => json!({"$base64": BASE64_STANDARD.encode(&letter.body)}),
                },
            })
        };
        self.append(queue, &letters.iter().map(line).collect::<Vec<_>>());
    }

    fn depth(&self, queue: &str) -> usize {
        let _lock = self.folder.lock(queue);
        let text = fs::read_to_string(self.file(queue)).unwrap();
        text.lines().filter(|line| !line.trim().is_empty()).count()
    }

    fn drain(&self, queue: &str) -> Vec<Seen> {
        self.folder
            .take(queue, usize::MAX)
            .iter()
            .map(seen)
            .collect()
    }

    fn worker(&self, prefetch: u16) -> Box<dyn Worker> {
        let presence = self.folder.open(format!(".{SOURCE}.consumer"));
        presence.lock_shared().unwrap();
        Box::new(FileWorker {
            folder: self.folder.clone(),
            prefetch: prefetch.into(),
            _presence: presence,
        })
    }
}

struct FileWorker {
    folder: Folder,
    prefetch: usize,
    _presence: File,
}

impl Worker for FileWorker {
    fn work(&mut self, handle: &mut dyn FnMut(&Seen) -> Verdict) {
        let mut lines = self.folder.take(SOURCE, self.prefetch);
        if lines.is_empty() {
            std::thread::sleep(MOMENT);
        }
        lines.retain(|line| handle(&seen(line)) == Verdict::Fail);
        let death = json!(["x-death", [{
            "queue": SOURCE,
            "reason": "rejected",
            "count": 1,
            "time": {"$timestamp": jiff::Timestamp::now().as_second()},
            "exchange": "",
            "routing-keys": [SOURCE],
        }]]);
        for line in &mut lines {
            let mut headers = line["headers"].as_array().cloned().unwrap_or_default();
            headers.push(death.clone());
            line["headers"] = headers.into();
        }
        if !lines.is_empty() {
            self.folder.append(DLQ, &lines);
        }
    }
}

fn seen(line: &Value) -> Seen {
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let headers = line["headers"].as_array().into_iter().flatten();
    Seen {
        message_id: line["properties"]["message_id"].as_str().map(String::from),
        key: line["key"].as_str().map(String::from),
        headers: headers
            .map(|pair| (text(&pair[0]), text(&pair[1])))
            .collect(),
        body: match line["body"]["$base64"].as_str() {
            Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap(),
            None => text(&line["body"]).into(),
        },
    }
}
