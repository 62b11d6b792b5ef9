//! The first promise, as types: a message can be removed only once it is archived and, if it was
//! to go somewhere, confirmed there. The fields are private so that no other path exists.

use async_trait::async_trait;

use super::{Delivery, Letter, Receipt};
use crate::error::Result;
use crate::message::Message;

#[async_trait]
pub trait Vault: Send + Sync {
    /// Returns once the messages are durable.
    async fn store(&self, messages: Vec<Message>) -> Result<()>;
}

/// A dead letter whose copy is on disk.
#[derive(Debug)]
pub struct Archived(Receipt);

impl Archived {
    pub async fn store(vault: &dyn Vault, letters: Vec<Letter>) -> Result<Vec<Self>> {
        let (archived, messages) = letters
            .into_iter()
            .map(|letter| (Self(letter.receipt), letter.message))
            .unzip();
        vault.store(messages).await?;
        Ok(archived)
    }

    /// For a message that was sent on: only a confirm lets it go.
    pub fn delivered(self, delivery: &Delivery) -> Option<Removable> {
        matches!(delivery, Delivery::Confirmed { .. }).then_some(Removable(self.0))
    }

    /// For a message that is to go nowhere.
    pub fn retired(self) -> Removable {
        Removable(self.0)
    }
}

#[derive(Debug)]
pub struct Removable(Receipt);

impl Removable {
    pub fn receipt(&self) -> Receipt {
        self.0
    }
}
