//! Surveying a broker and pairing each queue with its config, for `list`, `check` and `doctor`.

use super::context::Context;
use super::process::printable;
use crate::broker::survey::Scope;
use crate::config::Role;
use crate::error::Result;
use crate::watch::discover::Watched;
use crate::watch::figures::Figure;
use crate::watch::names;

pub struct Surveyed {
    pub queues: Vec<Watched>,
    pub gaps: Vec<String>,
}

/// The named queues, or else all of them.
pub async fn survey(context: &Context, command: &str, named: &[String]) -> Result<Surveyed> {
    context.require(Role::Metadata, command, "*")?;
    let wanted = |name: &str| {
        let configured = context
            .settings(name)
            .ok()
            .and_then(|settings| settings.check.dead_letter);
        configured.unwrap_or_else(|| names::is_dead_letter(name))
    };
    let scope = if named.is_empty() {
        Scope::All(&wanted)
    } else {
        Scope::Named(named)
    };
    let surveying = async { context.broker().await?.survey(scope).await };
    let survey = context.until_interrupted(surveying).await?;
    let queues = survey.queues.into_iter().map(|mut facts| {
        // What was typed as a queue's name may be a URL with a password.
        if let Some(why) = &facts.unread {
            (facts.name, facts.unread) = (printable(&facts.name), Some(printable(why)));
        }
        let settings = context.settings(&facts.name)?;
        Ok(Watched {
            facts,
            thresholds: settings.check,
            policy: settings.policy,
        })
    });
    Ok(Surveyed {
        queues: queues.collect::<Result<_>>()?,
        gaps: survey.gaps,
    })
}

/// Why a queue could not be read, if it could not.
pub fn unread(queue: &Watched) -> Option<String> {
    Some(format!(
        "{}: {}",
        queue.facts.name,
        queue.facts.unread.as_ref()?
    ))
}

/// A figure for a table.
pub fn cell(figure: &Figure, show: impl Fn(f64) -> String) -> String {
    match figure {
        Figure::Is(value) => show(*value),
        Figure::AtBest(value, _) => format!("{} or worse", show(*value)),
        Figure::Moot => "-".to_owned(),
        Figure::Unknown(_) => "unknown".to_owned(),
    }
}

pub fn count_cell(figure: &Figure) -> String {
    cell(figure, |value| crate::ui::count(value.round() as u64))
}
