//! Each parser that the project wrote, with what must hold for any input. A failure is a panic.

use std::path::Path;
use std::sync::LazyLock;

use bytes::Bytes;
use dlq::adapters::kafka::Ranges;
use dlq::adapters::kafka::properties::ClientFile;
use dlq::adapters::rabbitmq::convert as amqp;
use dlq::adapters::sqs::address::Address;
use dlq::broker::{Letter, QueueInfo, Tls};
use dlq::config::{Config, url};
use dlq::journal::archive::codec;
use dlq::journal::audit::{Audit, Witness};
use dlq::journal::run::{History, events};
use dlq::message::{Message, Value, line};
use dlq::replay::edit::Edit;
use dlq::replay::plan_file::PlanFile;
use dlq::replay::request::{Period, Rate};
use dlq::triage::groups::{By, Groups};
use dlq::triage::redact::{Redactor, scrub};
use dlq::triage::{Rules, Triage};
use jiff::Timestamp;
use serde_json::Value as Json;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "line",
        run: a_line,
        seeds: || CASES.lines().map(Vec::from).collect(),
    },
    Target {
        name: "dialects",
        run: a_dead_letter,
        seeds: || from_cases(|message| Some(archived(message))),
    },
    Target {
        name: "error",
        run: an_error_text,
        seeds: error_texts,
    },
    Target {
        name: "edit",
        run: an_edit,
        seeds: || from_cases(|message| Some([message.body_bytes(); 2].join(&0))),
    },
    Target {
        name: "amqp",
        run: amqp_properties,
        seeds: || from_cases(delivered),
    },
    Target {
        name: "argument",
        run: an_argument,
        seeds: || ARGUMENTS.lines().map(Vec::from).collect(),
    },
    Target {
        name: "journal",
        run: a_journal,
        seeds: || vec![JOURNAL.into()],
    },
    Target {
        name: "ledger",
        run: ledger_ranges,
        seeds: || vec![b"[[0,2],[2,5],[9,12],[10,11]]".into()],
    },
    Target {
        name: "file",
        run: a_file,
        seeds: || FILES.map(Vec::from).into(),
    },
];

const CASES: &str = include_str!("../fixtures/dialect-cases.jsonl");
const ARGUMENTS: &str = include_str!("seeds/arguments.txt");
const JOURNAL: &str = include_str!("seeds/journal.jsonl");
const FILES: [&str; 4] = [
    include_str!("../fixtures/v1/config.toml"),
    include_str!("../fixtures/v1/plan.json"),
    include_str!("../fixtures/v1/state/audit.jsonl"),
    include_str!("seeds/client.properties"),
];
const EMAIL: &str = "planted.secret@example.com";

static TRIAGE: LazyLock<Triage> =
    LazyLock::new(|| Triage::new(&QueueInfo::default(), &Rules::default()).unwrap());

fn cases() -> impl Iterator<Item = Message> {
    CASES
        .lines()
        .map(|case| line::read(case.as_bytes()).unwrap())
}

fn from_cases(seed: fn(&Message) -> Option<Vec<u8>>) -> Vec<Vec<u8>> {
    cases().filter_map(|message| seed(&message)).collect()
}

fn error_texts() -> Vec<Vec<u8>> {
    from_cases(|message| Some(TRIAGE.history(message).stack_trace?.into()))
}

fn archived(message: &Message) -> Vec<u8> {
    let mut bytes = Vec::new();
    codec::write(message, &mut bytes);
    bytes
}

/// As the adapter gets it: an empty exchange and routing key, the properties, and no body.
fn delivered(message: &Message) -> Option<Vec<u8>> {
    let properties = amqp::encode(message)?;
    let length = (properties.len() as u32 + 2).to_be_bytes();
    Some([&length[..], &[0, 0], &properties].concat())
}

fn survives_storage(message: &Message) {
    let from_archive = codec::read_all(archived(message).into()).unwrap();
    assert_eq!(from_archive, std::slice::from_ref(message));
    let mut text = Vec::new();
    line::write(message, &mut text);
    assert_eq!(&line::read(&text).unwrap(), message);
}

/// All that a look and a replay do with a message. Gives the error as it is shown.
fn triage(message: Message) -> String {
    let letter = Letter {
        message,
        ..Letter::default()
    };
    let (envelope, redactor) = (TRIAGE.envelope(&letter), Redactor::new(false, &[]));
    TRIAGE.history(&letter.message);
    if let Ok(undone) = TRIAGE.undo(&letter.message) {
        assert_eq!(undone.message.broker, letter.message.broker);
    }
    let view = serde_json::to_value(redactor.view(&letter.message, &envelope)).unwrap();
    let mut groups = Groups::new(vec![By::Shape], redactor);
    groups.add(&letter, &envelope);
    groups.finish(None);
    view["error"].to_string()
}

fn a_line(input: &[u8]) {
    line::leading_sources(input);
    if let Ok(message) = line::read(input) {
        survives_storage(&message);
        triage(message);
    }
}

/// In the archive's encoding, where a change to a byte rarely breaks the whole.
fn a_dead_letter(input: &[u8]) {
    for message in codec::read_all(Bytes::copy_from_slice(input)).unwrap_or_default() {
        survives_storage(&message);
        triage(message);
    }
}

fn an_error_text(input: &[u8]) {
    let text = format!("{} {EMAIL}", String::from_utf8_lossy(input));
    assert!(!scrub(&text).contains(EMAIL));
    assert!(!dlq::ui::plain(&text).contains(['\x1b', '\r', '\u{9b}']));
    let mut message = Message::default();
    let headers = &mut message.headers;
    headers.push("x-exception-stacktrace", Value::text(text.as_str()));
    headers.push("x-exception-message", Value::text(text.as_str()));
    assert!(!triage(message).contains(EMAIL));
}

/// A body, a zero byte, and what the operator saved in its place.
fn an_edit(input: &[u8]) {
    let mut halves = input.splitn(2, |byte| *byte == 0);
    let (Some(body), Some(saved)) = (halves.next(), halves.next()) else {
        return;
    };
    let edit = Edit::replacement(saved.into());
    let Ok(outcome) = edit.apply(body) else {
        return;
    };
    let edited = outcome.map_or(body.into(), |(edited, _)| edited);
    edit.diff(body, &edited, &Redactor::new(false, &[]));
    if let Ok(wanted) = serde_json::from_slice::<Json>(saved)
        && serde_json::from_slice::<Json>(body).is_ok()
    {
        assert_eq!(serde_json::from_slice::<Json>(&edited).unwrap(), wanted);
    }
}

fn amqp_properties(input: &[u8]) {
    amqp::major_version(Bytes::copy_from_slice(input));
    if let Some(message) = amqp::decode(input.into()) {
        amqp::died_at(&message);
        survives_storage(&message);
        let sent = delivered(&message).unwrap();
        assert_eq!(delivered(&amqp::decode(sent.clone()).unwrap()), Some(sent));
    }
}

fn an_argument(input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let now = Timestamp::from_second(1_800_000_000).unwrap();
    let _ = dlq::select::time::parse("--since", text, now);
    let _ = (text.parse::<Rate>(), text.parse::<Period>());
    let _ = (text.parse::<By>(), Address::parse(text));
    url::without_login(text);
    url::mask_password(text);
    if let Ok(url) = url::BrokerUrl::parse(text) {
        let _ = (url.user(), url.password(), url.place());
    }
    dlq::watch::names::sources(text);
}

fn a_journal(input: &[u8]) {
    if let Ok(history) = History::of(events(input, "the journal".into())) {
        let counts = history.counts();
        let left: u64 = history.left().iter().map(|group| group.count).sum();
        let sent = counts.resolved + counts.failed_again + counts.unverified();
        assert_eq!(sent + left, counts.selected);
    }
}

fn ledger_ranges(input: &[u8]) {
    if let Ok(done) = serde_json::from_slice::<Ranges>(input) {
        let span = 3..40;
        let open: Vec<_> = span.clone().filter(|at| !done.contains(*at)).collect();
        assert_eq!(done.missing_from(&span), open.len() as u64);
        let trimmed = done.trim(&span);
        assert!(open.iter().all(|at| trimmed.contains(at)));
    }
}

/// Read as a config, a plan, an audit file and a Kafka client's properties.
fn a_file(input: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path: &Path = file.path();
    std::fs::write(path, input).unwrap();
    if let Ok(config) = Config::load(path) {
        let _ = config.settings("orders.dlq");
    }
    let _ = PlanFile::parse(path);
    let _ = Audit::new(path.into(), Witness::default()).verify(None);
    // A store's location would make it open a file of the fuzzer's choosing.
    if !String::from_utf8_lossy(input)
        .to_lowercase()
        .contains("location")
    {
        let _ = ClientFile::read(path, &Tls::default());
    }
}
