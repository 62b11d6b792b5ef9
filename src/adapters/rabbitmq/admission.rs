//! Everything that is settled before the first message is read. On a quorum queue a read spends
//! a delivery, so a refusal that came after it would wear the messages down.

use std::sync::Arc;
use std::time::Duration;

use lapin::types::{AMQPValue, FieldTable};
use tokio::time::{Instant, sleep};

use super::depth::{Depth, settled_depth};
use super::lease::{Exclusive, holder};
use super::management::QueueSettings;
use super::publish::check_publishing;
use super::session::{PRECONDITION_FAILED, Session, failure, own_name, reply, short_name};
use crate::broker::{DeliveryLimit, ScanOptions};
use crate::error::{Error, Kind, Result};

/// How long to queue behind another look.
const TURN_LIMIT: Duration = Duration::from_secs(30);
const LIFT_LIMIT: &str =
    "lift the limit with a policy (`delivery-limit` -1 on RabbitMQ 4, none before)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueType {
    Classic,
    Quorum,
}

pub struct Admission {
    pub kind: QueueType,
    pub delivery_limit: Option<u32>,
    pub ack_timeout: Option<Duration>,
    /// Keeps other `dlq` readers out. A user who may not declare it reads without.
    pub turn: Option<Exclusive>,
    pub depth: Depth,
}

pub async fn admit(
    session: &Arc<Session>,
    queue: &str,
    told: Option<DeliveryLimit>,
    options: &ScanOptions,
) -> Result<Admission> {
    let api = &session.management;
    let (kind, mut settings) = tokio::join!(queue_type(session, queue), api.glance(queue));
    let kind = kind?;
    if kind == QueueType::Quorum && settings.as_ref().is_ok_and(|shown| !shown.shows_policies()) {
        settings = api.queue(queue).await;
    }
    let delivery_limit = match kind {
        QueueType::Classic => None,
        QueueType::Quorum => delivery_limit(session, queue, told, &settings)?,
    };
    let unrenewable = |limit: u32, cause: Error| match cause.kind {
        Kind::Denied | Kind::Refused => Error::refused(format!(
            "{queue} deletes a message after {limit} returns, each look is one, and dlq could not \
             renew the queue in time: {cause}. Nothing was read"
        ))
        .hint(format!(
            "{LIFT_LIMIT}; or, with no alarm on, use a login with write on amq.default and \
             configure and read on ^dlq\\."
        )),
        _ => cause,
    };
    if let Some(limit) = delivery_limit {
        let archive = options.safekeeping.ready().await;
        archive.map_err(|cause| Error {
            message: format!(
                "{queue} may need renewing, which needs the archive: {cause}. Nothing was read"
            ),
            ..cause
        })?;
        (check_publishing(session).await).map_err(|cause| unrenewable(limit, cause))?;
    }
    let turn = match (
        await_turn(session, queue, options.leased).await,
        delivery_limit,
    ) {
        (Ok(turn), _) => Some(turn),
        (Err(cause), Some(limit)) => return Err(unrenewable(limit, cause)),
        (Err(cause), None) if cause.kind == Kind::Denied => None,
        (Err(cause), None) => return Err(cause),
    };
    let counted = async {
        if !options.leased {
            refuse_if_leased(session, queue).await?;
        }
        settled_depth(session, queue, kind, options.resuming).await
    };
    match (counted.await, turn) {
        (Ok(depth), turn) => Ok(Admission {
            kind,
            delivery_limit,
            ack_timeout: settings.ok().and_then(|settings| settings.ack_timeout()),
            turn,
            depth,
        }),
        (Err(error), Some(turn)) => {
            turn.release().await;
            Err(error)
        }
        (Err(error), None) => Err(error),
    }
}

/// Asks for a consumer that only a stream accepts: the refusal names the type. It needs no more
/// than read permission, which it also proves, and touches no message.
pub async fn queue_type(session: &Session, queue: &str) -> Result<QueueType> {
    let mut arguments = FieldTable::default();
    let offset = AMQPValue::LongString("next".into());
    arguments.insert("x-stream-offset".into(), offset);
    let probe = session.subscribe(short_name(queue)?, Some(1), arguments);
    let Err(cause) = probe.await else {
        return Err(stream_refusal(queue));
    };
    match reply(&cause) {
        Some((PRECONDITION_FAILED, text)) if text.ends_with("classic_queue") => {
            Ok(QueueType::Classic)
        }
        Some((PRECONDITION_FAILED, text)) if text.ends_with("quorum_queue") => {
            Ok(QueueType::Quorum)
        }
        // A long name pushes the type out of the text. Taking it for quorum is the safe error.
        Some((PRECONDITION_FAILED, _)) => Ok(match session.management.glance(queue).await {
            Ok(settings) if settings.kind == "classic" => QueueType::Classic,
            _ => QueueType::Quorum,
        }),
        _ => Err(failure(format!("cannot read {queue}"), &cause)),
    }
}

pub fn stream_refusal(queue: &str) -> Error {
    Error::refused(format!(
        "{queue} is a stream, from which no message can be removed; dlq works on classic and \
         quorum queues"
    ))
    .hint("copy its messages to a classic or quorum queue with a shovel, and work on that")
}

fn delivery_limit(
    session: &Session,
    queue: &str,
    told: Option<DeliveryLimit>,
    settings: &Result<QueueSettings>,
) -> Result<Option<u32>> {
    let shown = match (settings, told) {
        (Ok(settings), _) => Some(session.management.delivery_limit(settings)),
        (Err(_), Some(_)) => None,
        (Err(cause), None) => {
            return Err(Error::refused(format!(
                "{queue} is a quorum queue, which may delete a message that is read too often, \
                 and its delivery limit is unknown: {cause}. Nothing was read"
            ))
            .hint("name the API with --management URL, or state the limit with --delivery-limit N|none (RabbitMQ 4 defaults to 20)"));
        }
    };
    let limits = [shown, told].into_iter().filter_map(|limit| match limit {
        Some(DeliveryLimit::Of(limit)) => Some(limit),
        _ => None,
    });
    match limits.min() {
        Some(limit @ ..2) => Err(Error::refused(format!(
            "{queue} has a delivery limit of {limit}, so one interrupted read could delete \
             messages. Nothing was read"
        ))
        .hint(format!(
            "{LIFT_LIMIT}, or shovel the messages to a queue without one"
        ))),
        limit => Ok(limit),
    }
}

async fn refuse_if_leased(session: &Session, queue: &str) -> Result<()> {
    match holder(session, queue).await {
        Ok(Some(holder)) => Err(holder.refusal(queue)),
        Err(error) if error.kind != Kind::Denied => Err(error),
        _ => Ok(()),
    }
}

async fn await_turn(session: &Arc<Session>, queue: &str, leased: bool) -> Result<Exclusive> {
    let deadline = Instant::now() + TURN_LIMIT;
    let mut pause = Duration::from_millis(50);
    loop {
        if let Some(turn) = Exclusive::take(session, own_name("reader", queue)).await? {
            return Ok(turn);
        }
        if !leased {
            refuse_if_leased(session, queue).await?;
        }
        if Instant::now() > deadline {
            let text = format!("another dlq command is reading {queue}, which hides its messages");
            return Err(Error::new(Kind::Held, text).hint("try again when it has finished"));
        }
        sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(500));
    }
}
