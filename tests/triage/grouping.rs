//! Pairwise precision and recall of the groups, on errors in five styles.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::json;

use super::Case;

const MESSAGES_PER_CAUSE: usize = 20;

fn variable(kind: &str, rng: &mut Rng) -> Option<String> {
    let mut pick = |words: &str| {
        rng.choice(words.split(' ').collect::<Vec<_>>())
            .unwrap()
            .to_owned()
    };
    let text = |rng: &mut Rng, length, draw: fn(&mut Rng) -> char| {
        (0..length).map(|_| draw(rng)).collect()
    };
    Some(match kind {
        "word" => pick("banana pending n/a twelve gold unknown draft blue none legacy_v1"),
        "name" => pick("Amber Birch Cedar Dune Ember Fjord Grove Heath"),
        "upper" => pick("NOK SEK XYZ BTC GBP CHF"),
        "letter" => pick("< a N o x } u"),
        "host" => {
            pick("db-1.internal api.example.com stock payments-svc cache.prod.svc.cluster.local")
        }
        "duration" => pick("30s 1m30s 250ms 1.5s 2h0m0s"),
        "date" => pick("31/12/2026 2026-13-01 tomorrow 1.2.26 20261105"),
        "jsdate" => format!(
            "{} {} 0{} 2026 10:00:00 GMT+0000",
            pick("Mon Tue Sat"),
            pick("Jan May Nov"),
            pick("1 5 9")
        ),
        "email" => format!(
            "{}@example.{}",
            pick("oncall a.b+c approver7"),
            pick("com org")
        ),
        "n" => rng.u32(100..10_u32.pow(rng.clone().u32(3..8))).to_string(),
        "small" => rng.u32(1..60).to_string(),
        "port" => rng.u32(80..65_000).to_string(),
        "money" => format!("{}.{:02}", rng.u32(..900), rng.u32(..100)),
        "ip" => format!("10.{}.{}.{}", rng.u8(..), rng.u8(..), rng.u8(..)),
        "time" => jiff::Timestamp::from_second(rng.i64(1_700_000_000..1_800_000_000))
            .unwrap()
            .to_string(),
        "byte" => format!("{:x}", rng.u8(0x80..)),
        "hex" => text(rng, 12, |rng| rng.digit(16)),
        "token" => text(rng, 14, Rng::alphanumeric),
        "base64" => {
            text(rng, 60, |rng| {
                if rng.u8(..32) == 0 {
                    rng.choice(['+', '/']).unwrap()
                } else {
                    rng.alphanumeric()
                }
            }) + "="
        }
        "uuid" => [8, 4, 4, 4, 12]
            .map(|length| -> String { text(rng, length, |rng| rng.digit(16)) })
            .join("-"),
        _ => return None,
    })
}

fn filled(wording: &str, rng: &mut Rng) -> String {
    let mut parts = wording.split('<');
    let start = parts.next().unwrap().to_owned();
    let text = parts.fold(start, |text, part| {
        let value = part
            .split_once('>')
            .and_then(|(kind, rest)| Some(variable(kind, rng)? + rest));
        text + &value.unwrap_or_else(|| format!("<{part}"))
    });
    text.replace("\\n", "\n")
}

/// The error as a consumer in that language would record it.
fn recorded(style: &str, exception: &str, message: &str, line: u32) -> String {
    match style {
        "java" => format!(
            "a.ListenerException: failed\n\tat a.B.c(B.java:{line})\nCaused by: {exception}: {message}\n\tat a.B.d(B.java:1)\n\t... {line} more\n"
        ),
        "dotnet" => format!(
            "A.HandlerException: failed\n ---> {exception}: {message}\n   at A.B() in /src/B.cs:line {line}\n   --- End of inner exception stack trace ---"
        ),
        "python" => format!(
            "Traceback (most recent call last):\n  File \"a.py\", line {line}, in f\n    g()\n{exception}: {message}\n"
        ),
        "node" => format!("{exception}: {message}\n    at handle (/app/a.js:{line}:7)"),
        _ => message.to_owned(),
    }
}

fn pairs<K>(counts: &BTreeMap<K, usize>) -> f64 {
    counts
        .values()
        .map(|count| count * (count - 1) / 2)
        .sum::<usize>() as f64
}

/// Asserts precision and recall for each style, and prints the causes that were split or merged.
fn score(set: &str) {
    let mut rng = Rng::with_seed(4);
    let mut styles = BTreeMap::<&str, Vec<(&str, String)>>::new();
    for line in set.lines().filter(|line| !line.starts_with('#')) {
        let [style, exception, wording] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("not three columns: {line}");
        };
        for _ in 0..MESSAGES_PER_CAUSE {
            let error = recorded(
                style,
                exception,
                &filled(wording, &mut rng),
                rng.u32(1..300),
            );
            let case = Case::of(json!({"headers": [["reason_poisoned", error]], "body": ""}));
            styles
                .entry(style)
                .or_default()
                .push((line, case.envelope().group.into()));
        }
    }
    let mut worst = 1.0_f64;
    let all = styles.values().flatten().cloned().collect();
    for (style, messages) in styles.into_iter().chain([("all", all)]) {
        let (mut causes, mut groups, mut both) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (cause, group) in &messages {
            *causes.entry(cause).or_default() += 1;
            *groups.entry(group).or_default() += 1;
            *both.entry((cause, group)).or_default() += 1;
        }
        let (precision, recall) = (pairs(&both) / pairs(&groups), pairs(&both) / pairs(&causes));
        println!("{style}: precision {precision:.3}, recall {recall:.3}");
        worst = worst.min(precision).min(recall);
        let is_exact = |((cause, group), count): &(&(_, _), &usize)| {
            causes[cause] == **count && groups[group] == **count
        };
        let inexact: BTreeSet<_> = both
            .iter()
            .filter(|entry| !is_exact(entry))
            .map(|((cause, _), _)| cause)
            .collect();
        inexact
            .iter()
            .filter(|_| style != "all")
            .for_each(|cause| println!("  {cause}"));
    }
    assert!(worst >= 0.95, "{worst}");
}

#[test]
fn groups_match_causes() {
    score(include_str!("errors.tsv"));
}

#[test]
fn groups_match_further_causes() {
    score(include_str!("more-errors.tsv"));
}
