//! Figures against thresholds. A figure that a threshold needs and that is missing is unknown.

use std::time::Duration;

use serde::Serialize;

use super::Thresholds;
use super::figures::Figure;
use super::samples::Series;
use crate::replay::request::Period;
use crate::ui;

/// With no threshold set, a message this close to deletion is critical.
pub const NEAR_EXPIRY: Duration = Duration::from_secs(24 * 3600);

/// In rising order of urgency: a known breach outranks a doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Unknown,
    Warning,
    Critical,
}

impl Status {
    /// The monitoring convention.
    pub fn code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Warning => 1,
            Self::Critical => 2,
            Self::Unknown => 3,
        }
    }

    pub fn label(self) -> &'static str {
        ["OK", "WARNING", "CRITICAL", "UNKNOWN"][usize::from(self.code())]
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub check: &'static str,
    pub status: Status,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Figures {
    pub depth: Figure,
    pub inflow_per_minute: Figure,
    pub oldest_age_seconds: Figure,
    pub time_left_seconds: Figure,
    /// How long the message furthest past its review deadline has been so; zero if none is.
    pub review_overdue_seconds: Figure,
    pub replay_failure_percent: Figure,
}

pub fn judge(figures: &Figures, series: Option<&Series>, thresholds: &Thresholds) -> Vec<Problem> {
    let mut limits = thresholds.clone();
    if limits.sets_no_limit() {
        limits.warn_depth = Some(0);
        limits.critical_time_left = figures
            .time_left_seconds
            .value()
            .map(|_| Period(NEAR_EXPIRY));
    }
    let seconds =
        |periods: [Option<Period>; 2]| periods.map(|period| Some(period?.0.as_secs_f64()));
    let inflow = [limits.critical_inflow, limits.warn_inflow].map(|limit| Some(limit?.0));
    let failures =
        [limits.critical_replay_failures, limits.warn_replay_failures].map(|limit| Some(limit?.0));
    let problems = [
        depth(&figures.depth, series, &limits),
        INFLOW.judge(&figures.inflow_per_minute, inflow),
        AGE.judge(
            &figures.oldest_age_seconds,
            seconds([limits.critical_age, limits.warn_age]),
        ),
        TIME_LEFT.judge(
            &figures.time_left_seconds,
            seconds([limits.critical_time_left, limits.warn_time_left]),
        ),
        REVIEW.judge(&figures.review_overdue_seconds, [Some(0.0), None]),
        REPLAY.judge(&figures.replay_failure_percent, failures),
    ];
    problems.into_iter().flatten().collect()
}

struct Gauge {
    check: &'static str,
    noun: &'static str,
    less_is_worse: bool,
    /// From the value and the limit that it has crossed.
    describe: fn(f64, f64) -> String,
}

const DEPTH: Gauge = Gauge {
    check: "depth",
    noun: "depth",
    less_is_worse: false,
    describe: |value, limit| {
        format!(
            "depth {} is over {}",
            ui::count(value as u64),
            ui::count(limit as u64)
        )
    },
};
const INFLOW: Gauge = Gauge {
    check: "inflow",
    noun: "inflow",
    less_is_worse: false,
    describe: |value, limit| format!("inflow of {value:.1} a minute is over {limit}"),
};
const AGE: Gauge = Gauge {
    check: "age",
    noun: "oldest age",
    less_is_worse: false,
    describe: |value, limit| format!("oldest age {} is over {}", span(value), span(limit)),
};
const TIME_LEFT: Gauge = Gauge {
    check: "time_left",
    noun: "time left",
    less_is_worse: true,
    describe: |value, limit| {
        format!(
            "retention deletes a message in {}, under {}",
            span(value),
            span(limit)
        )
    },
};
const REVIEW: Gauge = Gauge {
    check: "review_deadline",
    noun: "time to the review deadline",
    less_is_worse: false,
    describe: |value, _| format!("a message is {} past its review deadline", span(value)),
};
const REPLAY: Gauge = Gauge {
    check: "replay_failures",
    noun: "replay failure rate",
    less_is_worse: false,
    describe: |value, limit| {
        format!("{value:.1}% of the latest replay failed again, over {limit}%")
    },
};

impl Gauge {
    /// `limits` are the critical one and the warning one.
    fn judge(&self, figure: &Figure, limits: [Option<f64>; 2]) -> Option<Problem> {
        let breach = [Status::Critical, Status::Warning]
            .into_iter()
            .zip(limits)
            .find_map(|(status, limit)| {
                let (value, limit) = (figure.value()?, limit?);
                let crossed = if self.less_is_worse {
                    value < limit
                } else {
                    value > limit
                };
                crossed.then(|| self.problem(status, (self.describe)(value, limit)))
            });
        breach.or_else(|| match figure {
            Figure::AtBest(_, why) | Figure::Unknown(why) if limits != [None, None] => {
                Some(self.problem(Status::Unknown, format!("{} is unknown: {why}", self.noun)))
            }
            _ => None,
        })
    }

    fn problem(&self, status: Status, text: String) -> Problem {
        Problem {
            check: self.check,
            status,
            text,
        }
    }
}

fn depth(figure: &Figure, series: Option<&Series>, limits: &Thresholds) -> Option<Problem> {
    let Some(value) = figure.value() else {
        // Whatever the thresholds, a queue that cannot be counted is not healthy.
        return DEPTH.judge(figure, [Some(0.0), None]);
    };
    let needed = limits
        .depth_for
        .map_or(0.0, |period| period.0.as_secs_f64());
    let levels = [
        (Status::Critical, limits.critical_depth),
        (Status::Warning, limits.warn_depth),
    ];
    let problems = levels.into_iter().filter_map(|(status, limit)| {
        let limit = limit.filter(|&limit| value > limit as f64)?;
        let over = (DEPTH.describe)(value, limit as f64);
        match series.map(|series| series.held_above(limit)) {
            _ if needed == 0.0 => Some(DEPTH.problem(status, over)),
            Some(held) if held.seconds >= needed => Some(DEPTH.problem(
                status,
                format!("{over} and has been for {}", span(held.seconds)),
            )),
            Some(held) if held.saw_it_rise => None,
            _ => Some(DEPTH.problem(
                Status::Unknown,
                format!(
                    "{over}, and the checks on record do not go back {}",
                    span(needed)
                ),
            )),
        }
    });
    problems.max_by_key(|problem| problem.status)
}

pub fn span(seconds: f64) -> String {
    ui::duration(Duration::from_secs_f64(seconds))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn figures(depth: f64) -> Figures {
        Figures {
            depth: Figure::Is(depth),
            inflow_per_minute: Figure::Unknown("not told".into()),
            oldest_age_seconds: Figure::AtBest(90.0, "partly read".into()),
            time_left_seconds: Figure::Moot,
            review_overdue_seconds: Figure::Moot,
            replay_failure_percent: Figure::Is(40.0),
        }
    }

    fn status(figures: &Figures, series: Option<&Series>, config: &str) -> Status {
        let problems = judge(figures, series, &toml::from_str(config).unwrap());
        problems
            .iter()
            .map(|problem| problem.status)
            .max()
            .unwrap_or(Status::Ok)
    }

    #[test]
    fn each_threshold_judges_its_own_figure() {
        for (config, expected) in [
            ("", Status::Warning),
            ("warn_depth = 5", Status::Ok),
            ("warn_depth = 1\ncritical_depth = 4", Status::Critical),
            ("warn_inflow = 1", Status::Unknown),
            ("warn_age = '1m'", Status::Warning),
            ("warn_age = '1d'", Status::Unknown),
            ("critical_time_left = '1d'", Status::Ok),
            (
                "warn_replay_failures = 10\ncritical_replay_failures = 50",
                Status::Warning,
            ),
        ] {
            assert_eq!(status(&figures(5.0), None, config), expected, "{config}");
        }
    }

    #[test]
    fn by_default_an_empty_queue_is_ok_and_a_near_expiry_is_critical() {
        assert_eq!(status(&figures(0.0), None, ""), Status::Ok);
        let expiring = Figures {
            time_left_seconds: Figure::Is(3600.0),
            ..figures(1.0)
        };
        assert_eq!(status(&expiring, None, ""), Status::Critical);
    }

    #[test]
    fn a_depth_counts_once_it_has_been_held() {
        let mut series = Series::default();
        for (minute, depth, expected) in [
            (0, 150, Status::Unknown),
            (5, 50, Status::Ok),
            (6, 150, Status::Ok),
            (15, 150, Status::Ok),
            (16, 150, Status::Critical),
            (17, 100, Status::Ok),
        ] {
            series.add(Timestamp::from_second(minute * 60).unwrap(), depth, None);
            let config = "critical_depth = 100\ndepth_for = '10m'";
            assert_eq!(
                status(&figures(depth as f64), Some(&series), config),
                expected,
                "minute {minute}"
            );
        }
    }
}
