//! What a change asks of the operator besides a yes: which groups, which source, which new body.

use super::{Job, Request};
use crate::commands::context::Context;
use crate::commands::look::{Look, Queue};
use crate::error::{Error, Result};
use crate::journal::run::Action;
use crate::message::{LetterHash, Message};
use crate::select::Sifted;
use crate::triage::groups::Groups;
use crate::ui;

const MOST_OFFERED: usize = 30;

async fn look(context: &Context, queue: &Queue, job: &Job, reveal: bool) -> Result<Look> {
    let Request {
        selection, scan, ..
    } = &job.request;
    // In the audit file, the command's name alone would read as if the change had been made.
    let step = match job.action {
        Action::Replay => "replay.look",
        Action::Discard => "discard.look",
        Action::Quarantine => "quarantine.look",
        Action::Restore => "restore.look",
    };
    Look::at(context, step, queue.clone(), selection, scan, reveal).await
}

/// The IDs of the groups that the operator picks.
pub async fn groups(context: &Context, queue: &Queue, job: &Job) -> Result<Vec<String>> {
    let look = look(context, queue, job, false).await?;
    let add = |groups: &mut Groups, batch: &[Sifted]| {
        groups.add_all(batch, |item| (&item.letter, &item.envelope));
        Ok(())
    };
    let (groups, seen) = look
        .read(
            context,
            None,
            Groups::new(Vec::new(), look.redactor.clone()),
            add,
        )
        .await?;
    seen.exit();
    let mut groups = groups.finish(look.queue.info.retention).groups;
    groups.retain(|group| group.group.is_some());
    groups.truncate(MOST_OFFERED);
    let name = job.action.name();
    if groups.is_empty() {
        return Err(Error::refused(format!(
            "{} has nothing to {name}",
            look.queue.info.name
        )));
    }
    let items = groups.iter().map(|group| {
        let cause = [group.reason.as_deref(), group.error.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        let source = group.source.as_deref().unwrap_or("an unknown source");
        format!(
            "{:>7}  {}  from {source}: {}",
            ui::count(group.count),
            group.group.as_deref().unwrap_or("-"),
            cause.join(", ")
        )
    });
    let picked = ui::pick(
        format!("Which groups to {name}? (space marks, enter goes on)"),
        items.collect(),
    )
    .await?;
    if picked.is_empty() {
        return Err(Error::refused("no group was picked; nothing was changed")
            .hint("mark groups with the space bar"));
    }
    Ok(picked
        .into_iter()
        .filter_map(|index| groups[index].group.as_deref().map(str::to_owned))
        .collect())
}

pub async fn source(queue: &Queue) -> Result<String> {
    ui::notice("Some of these messages do not say which queue they came from.");
    if !queue.info.sources.is_empty() {
        ui::notice(&format!(
            "These dead-letter into {}: {}",
            queue.info.name,
            queue.info.sources.join(", ")
        ));
    }
    let answer = ui::ask("Send those to which queue?".to_owned()).await?;
    Ok(answer.trim().to_owned())
}

/// Opens the one selected message in `$EDITOR`, and gives its hash and the saved text.
pub async fn edit_by_hand(
    context: &Context,
    queue: &Queue,
    job: &Job,
) -> Result<(LetterHash, String)> {
    let look = look(context, queue, job, true).await?;
    let take = |messages: &mut Vec<Message>, batch: &[Sifted]| {
        messages.extend(batch.iter().map(|item| item.letter.message.clone()));
        Ok(())
    };
    let limit = job.request.selection.limit.map_or(2, |limit| limit.min(2));
    let (messages, _) = look.read(context, Some(limit), Vec::new(), take).await?;
    let [message] = &messages[..] else {
        let found = if messages.is_empty() {
            "none"
        } else {
            "several"
        };
        return Err(Error::usage(format!(
            "--editor repairs one message, and the selection has {found}"
        ))
        .hint("select one with --id, or use --edit JQ"));
    };
    let undone = look.queue.triage.undo(message).map_err(Error::refused)?;
    let text = String::from_utf8(undone.message.body_bytes().to_vec())
        .map_err(|_| Error::refused("the body is not text, so it cannot be edited"))?;
    let edited = ui::edit(text)
        .await?
        .ok_or_else(|| Error::refused("the edit was not saved; nothing was changed"))?;
    Ok((message.hash(), edited))
}
