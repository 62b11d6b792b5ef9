//! What frameworks and people call their dead-letter queues.

/// Endings that follow the source's name, longest first where one ends another.
const SUFFIXES: [&str; 15] = [
    "dead-letter-queue",
    "deadletterqueue",
    "dead-letters",
    "dead-letter",
    "dead_letter",
    "deadletter",
    "dlq",
    "dlt",
    "xq",
    "errors",
    "error",
    "skipped",
    "failed",
    "dead",
    "poison",
];
/// Parts that mark a dead-letter queue anywhere in a name, whatever the case and punctuation.
const MARKS: [&str; 5] = [
    "dlq",
    "deadletter",
    "parkinglot",
    "quarantine",
    "errorqueue",
];
const SEPARATORS: [char; 4] = ['.', '-', '_', ':'];

pub fn is_dead_letter(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let lower = lower.strip_suffix(".fifo").unwrap_or(&lower);
    // Joining the words would find "dlq" in `crawl-dl-queue`, so that mark must stand unbroken.
    let joined = lower.replace(SEPARATORS, "");
    lower.contains(MARKS[0])
        || MARKS[1..].iter().any(|mark| joined.contains(mark))
        || SUFFIXES.contains(&lower)
        || lower.starts_with("error.")
        || stem(lower).is_some()
}

/// A queue in which messages wait out a delay before they are tried again.
pub fn is_delay(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    lower.ends_with(".dq")
        || ["retry", "wait", "delay", "backoff"]
            .iter()
            .any(|word| lower.contains(word))
}

/// The consumer's framework publishes failures here itself, so its source needs no route.
pub fn is_filled_by_framework(name: &str) -> bool {
    ["_error", "-error"]
        .iter()
        .any(|suffix| name.ends_with(suffix))
}

/// The names that this queue's source would have, likeliest first.
pub fn sources(name: &str) -> Vec<String> {
    let (name, fifo) = name
        .strip_suffix(".fifo")
        .map_or((name, ""), |name| (name, ".fifo"));
    let prefixed = ["dead-letter-topic-", "dlq.", "dlq-"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix));
    // Spring Cloud Stream on Kafka: `error.<topic>.<group>`.
    let grouped = name
        .strip_prefix("error.")
        .and_then(|rest| Some(rest.rsplit_once('.')?.0));
    [stem(name), prefixed, grouped]
        .into_iter()
        .flatten()
        .map(|stem| format!("{stem}{fifo}"))
        .collect()
}

/// The first few names, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 3;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn stem(name: &str) -> Option<&str> {
    let lower = name.to_ascii_lowercase();
    let rest = SUFFIXES
        .iter()
        .find_map(|suffix| lower.strip_suffix(suffix)?.strip_suffix(SEPARATORS))?;
    Some(&name[..rest.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn framework_habits_give_the_source() {
        for (name, source) in [
            ("orders.billing.dlq", "orders.billing"),
            ("Orders_error", "Orders"),
            ("orders_skipped", "orders"),
            ("default.XQ", "default"),
            ("orders-error", "orders"),
            ("orders-dlt", "orders"),
            ("orders.DLT", "orders"),
            ("error.shop.orders.billing", "shop.orders"),
            ("dead-letter-topic-orders", "orders"),
            ("orders-dlq.fifo", "orders.fifo"),
        ] {
            assert!(is_dead_letter(name), "{name}");
            assert_eq!(sources(name), [source]);
        }
    }

    #[test]
    fn shared_queues_are_found_and_ordinary_ones_are_not() {
        for name in [
            "error",
            "EasyNetQ_Default_Error_Queue",
            "wolverine-dead-letter-queue",
            "Shop-OrdersDLQ1A2B",
        ] {
            assert!(is_dead_letter(name), "{name}");
        }
        for name in [
            "orders",
            "terror",
            "error-reports",
            "crawl-dl-queue",
            "deadlines",
            "orders-retry-0",
        ] {
            assert!(!is_dead_letter(name), "{name}");
        }
    }
}
