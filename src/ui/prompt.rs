//! Questions at a terminal.

use std::io::{self, IsTerminal};

use console::Term;
use dialoguer::{Confirm, Editor, Input, MultiSelect};

use super::{clip, plain};
use crate::error::{Doing, Error, Result};

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Defaults to no. Ctrl-C gives `Kind::Interrupted`.
pub async fn confirm(question: String) -> Result<bool> {
    let answer = interact(move || {
        Confirm::new()
            .with_prompt(plain(&question))
            .default(false)
            .wait_for_newline(true)
            .interact_opt()
    });
    Ok(answer.await?.unwrap_or(false))
}

/// The indexes of the chosen items.
pub async fn pick(question: String, items: Vec<String>) -> Result<Vec<usize>> {
    // An item that wraps would break the redrawing; the check box takes six columns.
    let room = usize::from(Term::stderr().size().1)
        .saturating_sub(7)
        .max(20);
    let chosen = interact(move || {
        let fitted = |item: &String| console::truncate_str(&plain(item), room, "…").into_owned();
        MultiSelect::new()
            .with_prompt(clip(&question, room))
            .items(items.iter().map(fitted))
            .report(false)
            .interact_opt()
    });
    Ok(chosen.await?.unwrap_or_default())
}

pub async fn ask(question: String) -> Result<String> {
    interact(move || Input::new().with_prompt(plain(&question)).interact_text()).await
}

/// The text as saved in `$EDITOR`; `None` if it was not saved.
pub async fn edit(text: String) -> Result<Option<String>> {
    let edited = interact(move || Ok(Editor::default().extension(".json").edit(&text)));
    edited
        .await?
        .doing(|| "cannot run the editor")
        .map_err(|error| error.hint("name one in VISUAL or EDITOR"))
}

async fn interact<T: Send + 'static>(
    dialogue: impl FnOnce() -> dialoguer::Result<T> + Send + 'static,
) -> Result<T> {
    let answer = tokio::task::spawn_blocking(dialogue).await;
    answer.doing(|| "cannot ask")?.map_err(|cause| {
        let cause = io::Error::from(cause);
        if io::stderr().is_terminal() {
            let _ = Term::stderr().show_cursor();
            let _ = Term::stderr().write_line("");
        }
        match cause.kind() {
            io::ErrorKind::Interrupted => Error::interrupted(),
            _ => Error::failed(format!("cannot ask at this terminal: {cause}")),
        }
    })
}
