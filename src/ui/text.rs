//! Numbers, times and foreign text as people read them.

use std::borrow::Cow;
use std::fmt::Write;
use std::time::Duration;

use jiff::Timestamp;
use unicode_width::UnicodeWidthChar;

/// Characters that a terminal obeys or hides instead of showing: controls, direction overrides,
/// line separators and invisible tags.
pub(super) fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}'
            | '\u{e0000}'..='\u{e007f}')
}

/// The text on one line, with every active character spelt out, as in `\n` or `\u{1b}`.
pub fn plain(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_active(c) {
            let _ = write!(out, "{}", c.escape_default());
        } else {
            out.push(c);
        }
    }
    Cow::Owned(out)
}

/// The text on one line of at most `columns`, ending in `…` if it was cut.
pub fn clip(text: &str, columns: usize) -> String {
    let words: Vec<_> = text.split_whitespace().take(columns).map(plain).collect();
    let line = words.join(" ");
    let (mut used, mut cut) = (0, 0);
    for (at, c) in line.char_indices() {
        if used < columns {
            cut = at;
        }
        used += c.width().unwrap_or(0).max(1);
        if used > columns {
            return format!("{}…", &line[..cut]);
        }
    }
    line
}

/// `12,345`.
pub fn count(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 message`, `12,345 messages`.
pub fn counted(number: u64, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", count(number))
}

/// `1.5 KiB`.
pub fn bytes(number: u64) -> String {
    bytesize::ByteSize(number).display().iec().to_string()
}

/// A fraction as a percentage that is never rounded to all or to nothing.
pub fn share(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "<1%".into(),
        percent if percent > 99.0 && percent < 100.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// `2m 5s`.
pub fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let (large, small) = match seconds {
        0 if !duration.is_zero() => return format!("{}ms", duration.as_millis().max(1)),
        0..60 => return format!("{seconds}s"),
        60..3_600 => ((seconds / 60, 'm'), (seconds % 60, 's')),
        3_600..86_400 => ((seconds / 3_600, 'h'), (seconds / 60 % 60, 'm')),
        _ => ((seconds / 86_400, 'd'), (seconds / 3_600 % 24, 'h')),
    };
    match small {
        (0, _) => format!("{}{}", large.0, large.1),
        _ => format!("{}{} {}{}", large.0, large.1, small.0, small.1),
    }
}

/// `2026-03-04 05:06:07 UTC (2h 5m ago)`.
pub fn moment(at: Timestamp) -> String {
    let ahead = at.as_second() - Timestamp::now().as_second();
    let gap = duration(Duration::from_secs(ahead.unsigned_abs()));
    let at = at.strftime("%Y-%m-%d %H:%M:%S UTC");
    if ahead > 0 {
        format!("{at} (in {gap})")
    } else {
        format!("{at} ({gap} ago)")
    }
}

/// A bar for each count, scaled to the largest. Only zero is a dot.
pub fn sparkline(counts: &[u64]) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = counts.iter().copied().max().unwrap_or(0).max(1);
    let bar = |count: &u64| BARS[(count * 8).div_ceil(peak) as usize];
    counts.iter().map(bar).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_columns_not_characters() {
        assert_eq!(clip("支払いに失敗しました", 9), "支払いに…");
        assert_eq!(clip("支払いに失敗しました", 8), "支払い…");
        assert_eq!(clip("two\n  lines", 9), "two lines");
    }

    #[test]
    fn figures_keep_what_matters() {
        let shown = [0, 59, 125, 3_600, 90_000].map(|s| duration(Duration::from_secs(s)));
        assert_eq!(shown, ["0s", "59s", "2m 5s", "1h", "1d 1h"]);
        assert_eq!(
            [0.001, 0.5, 0.999, 1.0].map(share),
            ["<1%", "50%", ">99%", "100%"]
        );
        assert_eq!(sparkline(&[0, 1, 500, 1_000]), "·▁▄█");
    }
}
