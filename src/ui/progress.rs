//! Progress on stderr.

use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressState, ProgressStyle};

use super::{count, duration, notice, plain};

const LOG_EVERY: Duration = Duration::from_secs(5);
const WITH_TOTAL: &str = "{prefix} {bar:20} {human_pos}/{human_len}  {rate}  {left}";
const WITHOUT_TOTAL: &str = "{prefix} {spinner} {human_pos}  {rate}";

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes the bars off the screen while something else is written.
pub(super) fn suspend<T>(write: impl FnOnce() -> T) -> T {
    if BARS.is_hidden() {
        write()
    } else {
        BARS.suspend(write)
    }
}

/// A bar with rate and time left at a terminal; in a log, a plain line now and then. Cleared on drop.
pub struct Progress {
    bar: ProgressBar,
    shown: Mutex<Shown>,
}

struct Shown {
    /// Whether the bar has a total, and a line of detail.
    layout: (bool, bool),
    logged_at: Instant,
}

impl Progress {
    pub fn start(label: &str, total: Option<u64>) -> Self {
        let layout = (total.is_some(), false);
        let bar = ProgressBar::hidden()
            .with_style(style(layout))
            .with_prefix(plain(label).into_owned());
        bar.set_length(total.unwrap_or(0));
        let bar = BARS.add(bar);
        if !BARS.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        let logged_at = Instant::now();
        Self {
            bar,
            shown: Mutex::new(Shown { layout, logged_at }),
        }
    }

    pub fn update(&self, done: u64, total: Option<u64>, detail: &str) {
        let Ok(mut shown) = self.shown.lock() else {
            return;
        };
        let layout = (total.is_some(), !detail.is_empty());
        if std::mem::replace(&mut shown.layout, layout) != layout {
            self.bar.set_style(style(layout));
        }
        self.bar.set_length(total.unwrap_or(0).max(done));
        self.bar.set_position(done);
        self.bar.set_message(plain(detail).into_owned());
        if BARS.is_hidden() && shown.logged_at.elapsed() >= LOG_EVERY {
            shown.logged_at = Instant::now();
            let of = total.map(|total| format!(" of {}", count(total)));
            let (label, of) = (self.bar.prefix(), of.unwrap_or_default());
            let line = format!("{label}: {}{of}  {detail}", count(done));
            notice(line.trim_end());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        BARS.remove(&self.bar);
    }
}

fn style((has_total, has_detail): (bool, bool)) -> ProgressStyle {
    let bar = if has_total { WITH_TOTAL } else { WITHOUT_TOTAL };
    let detail = if has_detail { "\n{wide_msg}" } else { "" };
    ProgressStyle::with_template(&format!("{bar}{detail}"))
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .with_key(
            "rate",
            |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                let _ = write!(out, "{}/s", count(state.per_sec().round() as u64));
            },
        )
        .with_key(
            "left",
            |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                if state.pos() > 0 {
                    let left = Duration::from_secs(state.eta().as_secs());
                    let _ = write!(out, "{} left", duration(left));
                }
            },
        )
}
