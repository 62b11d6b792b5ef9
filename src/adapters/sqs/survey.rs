//! The queues of an account and region, from their attributes. No message is received.

use std::collections::HashSet;

use aws_sdk_sqs::types::QueueAttributeName as Name;
use futures::{StreamExt, stream};

use super::call::{Cause, Patience, call};
use super::queue::Attributes;
use super::{Session, WIDTH};
use crate::broker::survey::{DeadRoute, QueueFacts, Scope, Setup, Survey};
use crate::error::{Kind, Result};

pub(super) async fn survey(session: &Session, scope: Scope<'_>) -> Result<Survey> {
    let addresses = match scope {
        Scope::All(_) => list(session).await?,
        Scope::Named(addresses) => addresses.to_vec(),
    };
    let is_named = matches!(scope, Scope::Named(_));
    let mut described = stream::iter(addresses)
        .map(|address| describe(session, address, is_named))
        .buffered(WIDTH);
    let mut queues = Vec::new();
    while let Some(facts) = described.next().await {
        queues.extend(facts?);
    }
    if !is_named {
        follow_routes(session, &mut queues).await?;
    }
    Ok(Survey {
        queues,
        gaps: Vec::new(),
    })
}

async fn list(session: &Session) -> Result<Vec<String>> {
    // Without a page size, the list ends silently at 1,000.
    let request = session
        .clients
        .client(None)?
        .list_queues()
        .max_results(1000);
    let (mut urls, mut token) = (Vec::new(), None);
    loop {
        let page = call("ListQueues", "this account", Patience::BRIEF, || {
            request.clone().set_next_token(token.clone()).send()
        });
        let page = page.await?;
        urls.extend(page.queue_urls.unwrap_or_default());
        if page.next_token.is_none() || page.next_token == token {
            return Ok(urls);
        }
        token = page.next_token;
    }
}

/// `None` for a listed queue that has been deleted since. A failure that every other queue would
/// meet too is an error, so that an outage is not waited out once for each.
async fn describe(
    session: &Session,
    address: String,
    is_named: bool,
) -> Result<Option<QueueFacts>> {
    let queue = match session.open(&address).await {
        Ok(queue) => queue,
        Err(error) if error.kind == Kind::Missing && !is_named => return Ok(None),
        Err(error) if matches!(error.kind, Kind::Missing | Kind::Denied) => {
            // A mistyped URL may hold a password.
            let shown = address.rsplit('@').next().unwrap_or_default();
            return Ok(Some(QueueFacts::unreadable(shown, &error)));
        }
        Err(error) => return Err(error),
    };
    let facts = match queue.attributes(Patience::BRIEF).await {
        Ok(attributes) => {
            let counters = attributes.counters(queue.name());
            QueueFacts {
                depth: counters.as_ref().ok().map(|counters| counters.total()),
                unread: counters.err().map(|error| error.message),
                setup: Some(setup(&attributes)),
                ..QueueFacts::named(queue.name())
            }
        }
        Err(failure) => match failure.cause {
            Cause::Missing if !is_named => return Ok(None),
            Cause::Missing | Cause::Denied | Cause::Rejected => {
                QueueFacts::unreadable(queue.name(), &failure.error)
            }
            _ => return Err(failure.error),
        },
    };
    Ok(Some(QueueFacts {
        address: queue.url.clone(),
        ..facts
    }))
}

fn setup(attributes: &Attributes) -> Setup {
    let redrive = attributes.redrive();
    let route = match (&redrive, attributes.text(&Name::RedrivePolicy)) {
        (Some(redrive), _) => DeadRoute::To {
            queues: vec![redrive.to.name.clone()],
            leak: None,
        },
        (None, Some(_)) => DeadRoute::Unknown("its RedrivePolicy names no queue's ARN".to_owned()),
        (None, None) => DeadRoute::Unset,
    };
    let managed = attributes
        .text(&Name::SqsManagedSseEnabled)
        .map(|enabled| enabled == "true");
    let retention = attributes.seconds(&Name::MessageRetentionPeriod);
    Setup {
        route,
        retention,
        hides_retention: retention.is_none(),
        max_deliveries: redrive.map(|redrive| redrive.max_receives.into()),
        visibility: attributes.seconds(&Name::VisibilityTimeout),
        encrypted: attributes
            .text(&Name::KmsMasterKeyId)
            .map(|_| true)
            .or(managed),
        ..Setup::default()
    }
}

/// Asks after each dead-letter queue that the list lacks: the list can be a minute behind.
async fn follow_routes(session: &Session, queues: &mut Vec<QueueFacts>) -> Result<()> {
    let mut missing: HashSet<String> = queues
        .iter()
        .flat_map(QueueFacts::targets)
        .cloned()
        .collect();
    for facts in queues.iter() {
        missing.remove(&facts.name);
    }
    for name in missing.clone() {
        if let Some(facts) = describe(session, name.clone(), false).await? {
            missing.remove(&name);
            queues.push(facts);
        }
    }
    for setup in queues.iter_mut().filter_map(|facts| facts.setup.as_mut()) {
        if let DeadRoute::To {
            queues: targets,
            leak,
        } = &mut setup.route
            && let Some(gone) = targets.pop_if(|target| missing.contains(target))
        {
            *leak = Some(format!(
                "its redrive policy names {gone}, which does not exist"
            ));
        }
    }
    Ok(())
}
