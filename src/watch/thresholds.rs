//! The settings of `check` and `doctor`, which flags and the config spell alike.

use std::str::FromStr;

use serde::Deserialize;

use super::doctor::Rule;
use crate::replay::request::Period;

/// A queue's `check` table in the config, and the threshold flags. Unset means no rule.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Thresholds")]
pub struct Thresholds {
    /// Warn above this many messages
    #[arg(long, value_name = "N")]
    pub warn_depth: Option<u64>,
    /// Critical above this many messages
    #[arg(long, value_name = "N")]
    pub critical_depth: Option<u64>,
    /// Count a depth only once every check for this long has seen it
    #[arg(long, value_name = "DURATION")]
    pub depth_for: Option<Period>,
    /// Warn above this many arrivals a minute
    #[arg(long, value_name = "N")]
    pub warn_inflow: Option<Amount>,
    /// Critical above this many arrivals a minute
    #[arg(long, value_name = "N")]
    pub critical_inflow: Option<Amount>,
    /// Warn when the oldest message is older than this
    #[arg(long, value_name = "DURATION")]
    pub warn_age: Option<Period>,
    /// Critical when the oldest message is older than this
    #[arg(long, value_name = "DURATION")]
    pub critical_age: Option<Period>,
    /// Warn when retention will delete a message sooner than this
    #[arg(long, value_name = "DURATION")]
    pub warn_time_left: Option<Period>,
    /// Critical when retention will delete a message sooner than this
    #[arg(long, value_name = "DURATION")]
    pub critical_time_left: Option<Period>,
    /// Warn when more than this share of the latest replay failed again
    #[arg(long, value_name = "PERCENT")]
    pub warn_replay_failures: Option<Amount>,
    /// Critical when more than this share of the latest replay failed again
    #[arg(long, value_name = "PERCENT")]
    pub critical_replay_failures: Option<Amount>,
    /// Whether it is a dead-letter queue, where routes and names mislead.
    #[arg(skip)]
    pub dead_letter: Option<bool>,
    /// The longest that the consumer takes over one message.
    #[arg(skip)]
    pub handler_time: Option<Period>,
    /// Findings of `doctor` that the team has accepted.
    #[arg(skip)]
    pub accept: Vec<Rule>,
}

impl Thresholds {
    /// Each setting from `self`, or else from `earlier`.
    #[must_use]
    pub fn or(self, earlier: Self) -> Self {
        Self {
            warn_depth: self.warn_depth.or(earlier.warn_depth),
            critical_depth: self.critical_depth.or(earlier.critical_depth),
            depth_for: self.depth_for.or(earlier.depth_for),
            warn_inflow: self.warn_inflow.or(earlier.warn_inflow),
            critical_inflow: self.critical_inflow.or(earlier.critical_inflow),
            warn_age: self.warn_age.or(earlier.warn_age),
            critical_age: self.critical_age.or(earlier.critical_age),
            warn_time_left: self.warn_time_left.or(earlier.warn_time_left),
            critical_time_left: self.critical_time_left.or(earlier.critical_time_left),
            warn_replay_failures: self.warn_replay_failures.or(earlier.warn_replay_failures),
            critical_replay_failures: self
                .critical_replay_failures
                .or(earlier.critical_replay_failures),
            dead_letter: self.dead_letter.or(earlier.dead_letter),
            handler_time: self.handler_time.or(earlier.handler_time),
            accept: [earlier.accept, self.accept].concat(),
        }
    }

    pub fn sets_no_limit(&self) -> bool {
        let amounts = [
            self.warn_inflow,
            self.critical_inflow,
            self.warn_replay_failures,
            self.critical_replay_failures,
        ];
        let periods = [
            self.warn_age,
            self.critical_age,
            self.warn_time_left,
            self.critical_time_left,
        ];
        self.warn_depth.or(self.critical_depth).is_none()
            && amounts.iter().all(Option::is_none)
            && periods.iter().all(Option::is_none)
    }
}

/// A number of zero or more. NaN would make a threshold that never trips.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Amount(pub f64);

impl TryFrom<f64> for Amount {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        (number.is_finite() && number >= 0.0)
            .then_some(Self(number))
            .ok_or("expected a number of zero or more")
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_end_matches('%')
            .parse()
            .unwrap_or(f64::NAN)
            .try_into()
    }
}
