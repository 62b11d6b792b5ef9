//! A check in Prometheus's text format. A figure that is not known has no series, never a zero.

use indexmap::IndexMap;

use super::report::{Checked, Checkup};
use crate::ui;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Gauge(&'static str, &'static str);

const COMPLETE: Gauge = Gauge(
    "dlq_check_complete",
    "1 if the broker was reached and all its queues could be surveyed.",
);
const CHECKED_AT: Gauge = Gauge("dlq_check_timestamp_seconds", "When the check ran.");
const INFO: Gauge = Gauge("dlq_queue_info", "The queue's owner and runbook.");
const STATUS: Gauge = Gauge("dlq_status", "0 ok, 1 warning, 2 critical, 3 unknown.");
const DEPTH: Gauge = Gauge("dlq_messages", "Dead letters in the queue.");
const INFLOW: Gauge = Gauge(
    "dlq_inflow_messages_per_second",
    "Arrivals, averaged over about five minutes.",
);
const AGE: Gauge = Gauge("dlq_oldest_age_seconds", "Age of the oldest message.");
const TIME_LEFT: Gauge = Gauge(
    "dlq_time_left_seconds",
    "Time until retention may delete a message.",
);
const OVERDUE: Gauge = Gauge(
    "dlq_review_overdue_seconds",
    "How far a message is past its review deadline.",
);
const REPLAY: Gauge = Gauge(
    "dlq_replay_failure_ratio",
    "Share of the latest replay that failed again.",
);
const SCAN_COMPLETE: Gauge = Gauge("dlq_scan_complete", "1 if the scan read every message.");
const BY_REASON: Gauge = Gauge("dlq_messages_by_reason", "Scanned dead letters by reason.");
const BY_EVENT_TYPE: Gauge = Gauge(
    "dlq_messages_by_event_type",
    "Scanned dead letters by event type.",
);
const BY_VERSION: Gauge = Gauge(
    "dlq_messages_by_consumer_version",
    "Scanned dead letters by consumer version.",
);

pub fn render(checkup: &Checkup) -> String {
    let mut text = Exposition {
        broker: checkup.broker.as_deref().unwrap_or_default(),
        series: IndexMap::new(),
    };
    text.add(COMPLETE, &[], f64::from(checkup.unknown.is_empty()));
    text.add(CHECKED_AT, &[], checkup.at.as_second() as f64);
    checkup
        .queues
        .iter()
        .for_each(|queue| text.add_queue(queue));
    let families = text.series.into_iter();
    families
        .map(|(Gauge(name, help), series)| {
            format!("# HELP {name} {help}\n# TYPE {name} gauge\n{series}")
        })
        .collect()
}

/// The format wants all the series of a metric together.
struct Exposition<'a> {
    broker: &'a str,
    series: IndexMap<Gauge, String>,
}

impl Exposition<'_> {
    fn add_queue(&mut self, checked: &Checked) {
        let (queue, figures) = (("queue", checked.queue.as_str()), &checked.figures);
        let [owner, runbook] =
            [&checked.owner, &checked.runbook].map(|text| text.as_deref().unwrap_or_default());
        self.add(INFO, &[queue, ("owner", owner), ("runbook", runbook)], 1.0);
        self.add(STATUS, &[queue], checked.status.code().into());
        for (gauge, figure, divisor) in [
            (DEPTH, &figures.depth, 1.0),
            (INFLOW, &figures.inflow_per_minute, 60.0),
            (AGE, &figures.oldest_age_seconds, 1.0),
            (TIME_LEFT, &figures.time_left_seconds, 1.0),
            (OVERDUE, &figures.review_overdue_seconds, 1.0),
            (REPLAY, &figures.replay_failure_percent, 100.0),
        ] {
            if let Some(value) = figure.value() {
                self.add(gauge, &[queue], value / divisor);
            }
        }
        let Some(scan) = &checked.scan else { return };
        self.add(SCAN_COMPLETE, &[queue], f64::from(scan.complete));
        for (gauge, label, counts) in [
            (BY_REASON, "reason", &scan.by_reason),
            (BY_EVENT_TYPE, "event_type", &scan.by_event_type),
            (BY_VERSION, "consumer_version", &scan.by_consumer_version),
        ] {
            for (value, count) in counts {
                self.add(gauge, &[queue, (label, value)], *count as f64);
            }
        }
    }

    fn add(&mut self, gauge: Gauge, labels: &[(&str, &str)], value: f64) {
        let broker = [("broker", self.broker)];
        let labels = broker.iter().chain(labels).map(|(name, text)| {
            let text = ui::plain(text).replace('\\', r"\\").replace('"', "\\\"");
            format!("{name}=\"{text}\"")
        });
        let line = format!(
            "{}{{{}}} {value}\n",
            gauge.0,
            labels.collect::<Vec<_>>().join(",")
        );
        self.series.entry(gauge).or_default().push_str(&line);
    }
}
