//! The queues of a folder. A file has no route and no limit, so only its depth is of interest.

use super::Folder;
use super::queue::names_in;
use crate::broker::survey::{QueueFacts, Scope, Setup, Survey, one_by_one};
use crate::error::{Doing, Result};

pub(super) async fn survey(folder: &Folder, scope: Scope<'_>) -> Result<Survey> {
    let (counted, others) = match scope {
        Scope::Named(names) => (names.to_vec(), Vec::new()),
        Scope::All(wanted) => {
            let names =
                names_in(&folder.dir).doing(|| format!("cannot list {}", folder.dir.display()))?;
            names.into_iter().partition(|name| wanted(name))
        }
    };
    let mut survey = one_by_one(folder, Scope::Named(&counted)).await?;
    survey
        .queues
        .extend(others.iter().map(|name| QueueFacts::named(name)));
    for facts in survey
        .queues
        .iter_mut()
        .filter(|facts| facts.unread.is_none())
    {
        facts.setup = Some(Setup::default());
    }
    Ok(survey)
}
