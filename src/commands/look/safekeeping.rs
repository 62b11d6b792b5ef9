//! The record and the archive for a look that has to rewrite its queue.

use std::sync::OnceLock;

use async_trait::async_trait;
use serde_json::json;

use crate::broker::{Claim, Safekeeping, Vault};
use crate::commands::context::Context;
use crate::error::{Error, Result};
use crate::journal::audit::Event;
use crate::journal::{Operation, State, archive};
use crate::message::Message;
use crate::ui;

pub struct Keeper {
    state: State,
    actor: String,
    command: String,
    queue: String,
    /// Made on first use: most looks rewrite nothing, and leave no folder behind.
    store: OnceLock<Result<(Operation, archive::Writer)>>,
}

impl Keeper {
    pub fn new(context: &Context, command: &str, queue: &str) -> Result<Self> {
        Ok(Self {
            state: context.state()?,
            actor: context.actor.clone(),
            command: command.to_owned(),
            queue: queue.to_owned(),
            store: OnceLock::new(),
        })
    }

    fn store(&self) -> Result<&(Operation, archive::Writer)> {
        let store = self.store.get_or_init(|| {
            let operation = self.state.begin_operation()?;
            let writer = operation.archive()?;
            Ok((operation, writer))
        });
        store.as_ref().map_err(Error::clone)
    }
}

#[async_trait]
impl Safekeeping for Keeper {
    fn claim(&self) -> Claim {
        // If the operation cannot be made, `begin` says so before anything moves.
        let id = self.store().map_or("", |(operation, _)| operation.id());
        Claim::new(id, &self.command, &self.actor)
    }

    async fn ready(&self) -> Result<()> {
        let trial = self.state.begin_operation()?;
        let opened = trial.archive().map(drop);
        trial.abandon();
        opened
    }

    async fn begin(&self, why: &str) -> Result<()> {
        let id = self.store()?.0.id();
        self.state.audit().record(Event {
            action: &format!("{}.rotate", self.command),
            queue: &self.queue,
            operation: Some(id),
            details: json!({ "why": why }),
        })?;
        ui::notice(&format!(
            "Rotating {}, archived first as {id}: {why}",
            self.queue
        ));
        Ok(())
    }

    async fn archive(&self, messages: Vec<Message>) -> Result<()> {
        self.store()?.1.store(messages).await
    }
}
