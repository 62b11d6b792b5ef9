//! Times as people type them. Without a zone they are in UTC, as `dlq` prints them.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};

use crate::error::{Error, Result};

/// `flag` names the value in the error.
pub fn parse(flag: &str, text: &str, now: Timestamp) -> Result<Timestamp> {
    read(text.trim(), now).ok_or_else(|| {
        let is_day_or_month_first = text.split(['/', '.', '-']).count() == 3
            && text
                .find(['/', '.', '-'])
                .is_some_and(|at| (1..=2).contains(&at));
        let flaw = if is_day_or_month_first {
            "could start with the day or with the month"
        } else {
            "is not a time"
        };
        Error::usage(format!("{flag} {text:?} {flaw}")).hint(
            "use an age (90m, 2h, 3d), a date (2026-03-04) or a time \
             (\"2026-03-04 05:06\" in UTC, 2026-03-04T05:06:07+01:00)",
        )
    })
}

fn read(text: &str, now: Timestamp) -> Option<Timestamp> {
    let now = now.to_zoned_datetime(TimeZone::UTC);
    let in_utc = |at: DateTime| TimeZone::UTC.to_timestamp(at).ok();
    let lower = text.to_ascii_lowercase();
    match lower.as_str() {
        "now" => return Some(now.timestamp()),
        "today" => return in_utc(now.date().into()),
        "yesterday" => return in_utc(now.date().yesterday().ok()?.into()),
        _ => {}
    }
    if let Ok(number) = text.trim_start_matches('@').parse::<i64>() {
        return match number.checked_ilog10()? + 1 {
            8 => in_utc(text.parse().ok()?),
            10 => Timestamp::from_second(number).ok(),
            13 => Timestamp::from_millisecond(number).ok(),
            _ => None,
        };
    }
    if let Ok(at) = jiff::fmt::rfc2822::parse(text) {
        return Some(at.timestamp());
    }
    let local = lower
        .trim_end_matches("utc")
        .trim_end_matches("gmt")
        .trim_end();
    if local.find(':').is_some_and(|at| at <= 2) {
        // A time of day is the last one that has passed.
        let clock = format!(
            "{}{local}",
            if local.find(':') == Some(1) { "0" } else { "" }
        );
        let is_plain = clock
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b':');
        let time = clock.parse::<Time>().ok().filter(|_| is_plain)?;
        let today = now.date().to_datetime(time);
        let days_back = i32::from(today > now.datetime());
        return in_utc(today.checked_sub(days_back.days()).ok()?);
    }
    if let Ok(age) = lower.parse::<Span>() {
        return Some(now.checked_sub(age.abs()).ok()?.timestamp());
    }
    let iso = local
        .replacen('/', "-", 2)
        .replace(" +", "+")
        .replace(" -", "-")
        .replace(" z", "z");
    if let Ok(at) = iso.parse::<Timestamp>() {
        return Some(at);
    }
    let named_month = ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];
    let spelt = |form: &&str| jiff::civil::Date::strptime(form, local.replace(',', "")).ok();
    let date = || named_month.iter().find_map(spelt).map(DateTime::from);
    in_utc(
        iso.parse()
            .ok()
            .filter(|_| !iso.contains('['))
            .or_else(date)?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Result<String> {
        let now = "2026-03-04T03:00:00Z".parse().unwrap();
        parse("--since", text, now).map(|at| at.to_string())
    }

    #[test]
    fn every_usual_spelling_gives_the_same_moment() {
        for text in [
            "2h",
            "2H",
            "120m",
            "-2h",
            "2 hours ago",
            "1h 60min",
            "PT2H",
            "01:00",
            "1:00",
            "01:00 UTC",
            "2026-03-04 01:00",
            "2026/03/04 01:00:00",
            "2026-03-04T01:00:00Z",
            " 2026-03-04 01:00:00 UTC ",
            "2026-03-04T02:00:00+01:00",
            "2026-03-03 20:00:00 -0500",
            "Wed, 04 Mar 2026 01:00:00 GMT",
            "1772586000",
            "@1772586000",
            "1772586000000",
        ] {
            assert_eq!(at(text).unwrap(), "2026-03-04T01:00:00Z", "{text}");
        }
        for text in [
            "yesterday",
            "2026-03-03",
            "20260303",
            "3 March 2026",
            "Mar 3, 2026",
        ] {
            assert_eq!(at(text).unwrap(), "2026-03-03T00:00:00Z", "{text}");
        }
        assert_eq!(at("23:30").unwrap(), "2026-03-03T23:30:00Z");
        assert_eq!(at("1w").unwrap(), "2026-02-25T03:00:00Z");
    }

    #[test]
    fn nothing_is_guessed() {
        assert!(
            at("03/04/2026")
                .unwrap_err()
                .message
                .contains("day or with the month")
        );
        for text in [
            "2",
            "soon",
            "2026-02-30",
            "2026-03-04 01:00 PST",
            "01:00+02:00",
        ] {
            assert!(at(text).is_err(), "{text}");
        }
    }
}
