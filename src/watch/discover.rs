//! Telling the dead-letter queues from the rest, and finding what feeds them.

use std::collections::HashMap;

use serde::Serialize;

use super::{Thresholds, names};
use crate::broker::survey::QueueFacts;
use crate::replay::policy::Policies;

/// A queue, with what the config says about it.
#[derive(Clone, Debug, Default)]
pub struct Watched {
    pub facts: QueueFacts,
    pub thresholds: Thresholds,
    pub policy: Policies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FoundBy {
    Route,
    Name,
    Config,
}

pub struct DeadLetterQueue<'a> {
    pub queue: &'a Watched,
    pub found_by: FoundBy,
    /// The queues routed to it, or else the one that its name points to.
    pub sources: Vec<&'a Watched>,
}

pub fn dead_letter_queues(queues: &[Watched]) -> Vec<DeadLetterQueue<'_>> {
    let by_name: HashMap<&str, &Watched> = queues
        .iter()
        .map(|queue| (queue.facts.name.as_str(), queue))
        .collect();
    let mut routed: HashMap<&str, Vec<&Watched>> = HashMap::new();
    for source in queues {
        for name in source.facts.targets() {
            if by_name
                .get(name.as_str())
                .is_some_and(|target| parks(&source.facts, &target.facts))
            {
                routed.entry(name).or_default().push(source);
            }
        }
    }
    let found = queues.iter().filter_map(|queue| {
        let name = queue.facts.name.as_str();
        let sources = routed.remove(name);
        let found_by = match queue.thresholds.dead_letter {
            Some(false) => return None,
            _ if sources.is_some() => FoundBy::Route,
            Some(true) => FoundBy::Config,
            None if names::is_dead_letter(name) => FoundBy::Name,
            None => return None,
        };
        let sources = sources.unwrap_or_else(|| {
            let guesses = names::sources(name);
            guesses
                .iter()
                .filter_map(|guess| by_name.get(guess.as_str()).copied())
                .take(1)
                .collect()
        });
        Some(DeadLetterQueue {
            queue,
            found_by,
            sources,
        })
    });
    found.collect()
}

/// Dead-letter routes also build delays and retry loops, in which nothing is parked.
fn parks(source: &QueueFacts, target: &QueueFacts) -> bool {
    let is_delay = |queue: &QueueFacts| names::is_delay(&queue.name) && !queue.targets().is_empty();
    let loops = target.targets().contains(&source.name);
    let expires_into_work = source.retention().is_some()
        && source.consumers == Some(0)
        && target.consumers.is_some_and(|consumers| consumers > 0);
    names::is_dead_letter(&target.name)
        || !(loops || expires_into_work || is_delay(source) || is_delay(target))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::broker::survey::{DeadRoute, Setup};

    fn queue(name: &str, target: Option<&str>) -> Watched {
        let route = target.map_or(DeadRoute::Unset, |target| DeadRoute::To {
            queues: vec![target.into()],
            leak: None,
        });
        let setup = Some(Setup {
            route,
            ..Setup::default()
        });
        Watched {
            facts: QueueFacts {
                setup,
                ..QueueFacts::named(name)
            },
            ..Watched::default()
        }
    }

    fn found(queues: &[Watched]) -> Vec<(&str, FoundBy, usize)> {
        let found = dead_letter_queues(queues).into_iter();
        found
            .map(|dead| {
                (
                    dead.queue.facts.name.as_str(),
                    dead.found_by,
                    dead.sources.len(),
                )
            })
            .collect()
    }

    #[test]
    fn retry_loops_and_delays_are_not_dead_letter_queues() {
        let queues = [
            queue("work", Some("pause")),
            queue("pause", Some("work")),
            queue("mail.delay", Some("mail")),
            queue("mail", Some("graveyard")),
            queue("graveyard", None),
            queue("work_error", None),
        ];
        assert_eq!(
            found(&queues),
            [
                ("graveyard", FoundBy::Route, 1),
                ("work_error", FoundBy::Name, 1)
            ]
        );
    }

    #[test]
    fn the_config_overrules_a_name() {
        let mut queues = [queue("login-failed", None), queue("attic", None)];
        queues[0].thresholds.dead_letter = Some(false);
        queues[1].thresholds.dead_letter = Some(true);
        assert_eq!(found(&queues), [("attic", FoundBy::Config, 0)]);
    }
}
