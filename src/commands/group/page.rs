//! The groups as people read them: an overview, then the story of each of the largest.

use jiff::Timestamp;

use super::Report;
use crate::triage::common::Common;
use crate::triage::groups::{Group, MAX_GROUPS, Timeline};
use crate::ui::{self, Block, Table};

const LISTED: usize = 20;
const DESCRIBED: usize = 5;
const ERROR_COLUMNS: usize = 240;
const LABEL_COLUMNS: usize = 200;

pub fn blocks(report: &Report) -> Vec<Block> {
    let groups = &report.grouping.groups;
    let mut blocks = vec![Block::Heading(headline(report))];
    blocks.extend(report.seen.caveat().map(Block::Line));
    if report.seen.limited {
        blocks.push(Block::Line(
            "Reading ended at --limit; more may match.".into(),
        ));
    }
    if report.grouping.ungrouped > 0 {
        blocks.push(Block::Line(format!(
            "There are more than {} groups; {} are in small ones that were not kept.",
            ui::count(MAX_GROUPS as u64),
            ui::counted(report.grouping.ungrouped, "message"),
        )));
    }
    if groups.is_empty() {
        return blocks;
    }
    let cut = |most: usize| {
        groups.split_at(if report.lists_all {
            groups.len()
        } else {
            most.min(groups.len())
        })
    };
    let (listed, rest) = cut(LISTED);
    blocks.push(Block::Table(overview(listed)));
    if !rest.is_empty() {
        blocks.push(Block::Line(format!(
            "{} with {}; --all lists them.",
            ui::counted(rest.len() as u64, "more group"),
            ui::counted(rest.iter().map(|group| group.count).sum(), "message"),
        )));
    }
    for group in cut(DESCRIBED).0 {
        blocks.push(Block::Heading(title(group, listed)));
        blocks.push(Block::Facts(facts(group)));
    }
    blocks
}

fn headline(report: &Report) -> String {
    let (queue, total, read) = (&report.queue, report.grouping.total, report.read);
    let groups = ui::counted(report.grouping.groups.len() as u64, "group");
    match total {
        0 if read == 0 && report.complete => format!("{queue} has no dead letters"),
        0 => format!(
            "{queue}: none of {} matches",
            ui::counted(read, "dead letter")
        ),
        _ if total == read || report.seen.limited => {
            format!("{queue}: {} in {groups}", ui::counted(total, "dead letter"))
        }
        _ => {
            let (total, read) = (ui::count(total), ui::count(read));
            format!("{queue}: {total} of {read} dead letters match, in {groups}")
        }
    }
}

fn or_dash(text: Option<&str>) -> String {
    text.map_or_else(|| "-".into(), |text| ui::clip(text, LABEL_COLUMNS))
}

fn overview(groups: &[Group]) -> Table {
    let figures = |group: &Group| {
        let at_least = if group.count_is_exact { "" } else { "+" };
        let class = group.class.map_or("mixed", |class| class.name());
        [
            ui::count(group.count) + at_least,
            ui::share(group.share),
            class.into(),
        ]
    };
    if !groups[0].by.is_empty() {
        let heading = |name: &String| match name.starts_with(['.', 'h']) {
            true => &*name.clone().leak(),
            false => name.to_uppercase().replace('_', " ").leak(),
        };
        let shown = if groups[0].by.contains_key("class") {
            2
        } else {
            3
        };
        let row = |group: &Group| {
            let labels = labels(group, groups).map(|(_, label)| or_dash(label.as_deref()));
            labels
                .chain(figures(group).into_iter().take(shown))
                .collect()
        };
        let columns = groups[0].by.keys().map(heading);
        return Table {
            columns: columns
                .chain(["COUNT", "SHARE", "CLASS"].into_iter().take(shown))
                .collect(),
            rows: groups.iter().map(row).collect(),
        };
    }
    let mut table = Table {
        columns: vec!["GROUP", "COUNT", "SHARE", "CLASS"],
        rows: groups
            .iter()
            .map(|group| {
                [or_dash(group.group.as_deref())]
                    .into_iter()
                    .chain(figures(group))
                    .collect()
            })
            .collect(),
    };
    let sources = groups.iter().map(|group| or_dash(group.source.as_deref()));
    let reasons = groups
        .iter()
        .map(|group| group.reason.as_ref().map_or(0, |reason| reason.len()));
    let room_for_reasons = reasons.max().unwrap_or(0).clamp(20, 32);
    table.add_if_it_fits("SOURCE", sources.collect(), room_for_reasons);
    let room = table.room().max(20);
    let cause = |group: &Group| {
        ui::clip(
            &ui::cause(group.reason.as_deref(), group.error.as_deref()),
            room,
        )
    };
    table.add("CAUSE", groups.iter().map(cause).collect());
    table
}

/// A group's value for each `--by`. Of a shape, only what tells it from the listed others.
fn labels<'a>(
    group: &'a Group,
    listed: &'a [Group],
) -> impl Iterator<Item = (&'a str, Option<String>)> {
    let leaves = |group: &'a Group| {
        let shape = group.by.get("shape").into_iter().flatten();
        shape.flat_map(|shape| shape.split(", "))
    };
    let listed = &listed[..listed.len().min(LISTED)];
    let is_own = move |leaf: &&str| !listed.iter().all(|other| leaves(other).any(|l| l == *leaf));
    group.by.iter().map(move |(name, label)| {
        let differs = name == "shape" && listed.iter().any(|other| other.by[name] != *label);
        let label = match differs.then(|| leaves(group).filter(is_own).collect::<Vec<_>>()) {
            Some(own) if own.is_empty() => Some("only the fields that all have".into()),
            Some(own) => Some(own.join(", ")),
            None => label.clone(),
        };
        (name.as_str(), label)
    })
}

fn title(group: &Group, listed: &[Group]) -> String {
    let count = ui::counted(group.count, "message");
    let label = |(name, value): (&str, Option<String>)| {
        format!(
            "{name} {}",
            ui::clip(value.as_deref().unwrap_or("not set"), 40)
        )
    };
    let name = match group.by.is_empty() {
        true => format!("Group {}", or_dash(group.group.as_deref())),
        false => labels(group, listed)
            .map(label)
            .collect::<Vec<_>>()
            .join(", "),
    };
    match &group.source {
        Some(source) => format!("{name}: {count} from {}", ui::clip(source, LABEL_COLUMNS)),
        None => format!("{name}: {count}"),
    }
}

fn facts(group: &Group) -> Vec<(&'static str, String)> {
    let mut facts = Vec::new();
    let cause = match (&group.group, &group.reason) {
        (None, None) => "several".to_owned(),
        _ => ui::cause(group.reason.as_deref(), group.error.as_deref()),
    };
    facts.push(("Cause", ui::clip(&cause, ERROR_COLUMNS)));
    let failed = group
        .first_failed_at
        .map(|first| (first, group.last_failed_at));
    match (failed, group.first_sent_at.zip(group.last_sent_at)) {
        (Some((first, last)), _) if Some(first) == last => {
            facts.push(("Failed", ui::moment(first)))
        }
        (Some((first, last)), _) => {
            let last = last.map_or_else(|| "not recorded".into(), ui::moment);
            facts.extend([("First", ui::moment(first)), ("Last", last)]);
        }
        (None, Some((first, last))) => {
            facts.extend([
                ("First sent", ui::moment(first)),
                ("Last sent", ui::moment(last)),
            ]);
        }
        (None, None) => facts.push(("Failed", "no time recorded".into())),
    }
    facts.extend(
        group
            .timeline
            .as_ref()
            .and_then(trend)
            .map(|trend| ("Trend", trend)),
    );
    for (index, common) in group.common.iter().enumerate() {
        facts.push((if index == 0 { "Common" } else { "" }, phrase(common)));
    }
    if group.sampled < group.count && group.common.iter().any(|common| !is_envelope(common)) {
        facts.push((
            "",
            format!("(bodies and headers: a sample of {})", group.sampled),
        ));
    }
    facts.extend(
        group
            .expires_at
            .map(|at| ("Expires", format!("from {}", ui::moment(at)))),
    );
    facts.extend(group.advice.map(|advice| ("Advice", advice.to_owned())));
    facts
}

fn trend(timeline: &Timeline) -> Option<String> {
    let length =
        std::time::Duration::from_secs(timeline.step_seconds * timeline.counts.len() as u64);
    let form = match length.as_secs() {
        ..600 => "%H:%M:%S",
        600..86_400 => "%H:%M",
        86_400..2_592_000 => "%b %d %H:%M",
        _ => "%Y-%m-%d",
    };
    let label = |at: Timestamp| at.strftime(form).to_string();
    let (start, end) = (timeline.start, timeline.start.checked_add(length).ok()?);
    let bars = ui::sparkline(&timeline.counts);
    (timeline.counts.len() > 1).then(|| format!("{} {bars} {}", label(start), label(end)))
}

fn is_envelope(common: &Common) -> bool {
    !common.field.starts_with(['.', 'h', 'b'])
}

fn phrase(common: &Common) -> String {
    let field = match is_envelope(common) {
        true => common.field.replace('_', " "),
        false => common.field.replacen("header:", "header ", 1),
    };
    let is = match (common.is, &common.value) {
        ("value", Some(value)) => format!("is {}", ui::clip(value, 60)),
        ("value", None) => "has the same value".into(),
        (kind @ ("string" | "number" | "boolean"), _) => format!("is a {kind}"),
        (kind @ ("array" | "object"), _) => format!("is an {kind}"),
        (kind, _) => format!("is {kind}"),
    };
    let share = if common.share == 1.0 {
        "all".into()
    } else {
        ui::share(common.share)
    };
    match common.share_of_others {
        Some(others) => format!("{field} {is} in {share} (others: {})", ui::share(others)),
        None => format!("{field} {is} in {share}"),
    }
}
