//! Originals on disk: compressed, encrypted and synced by batch.

use async_trait::async_trait;

use crate::broker::Vault;
use crate::error::Result;
use crate::message::Message;

/// Concurrent `store` calls encode in parallel, and are written in the order of their first poll.
pub struct Writer {}

#[async_trait]
impl Vault for Writer {
    async fn store(&self, _messages: Vec<Message>) -> Result<()> {
        todo!()
    }
}

pub struct Reader {}

impl Iterator for Reader {
    type Item = Result<Vec<Message>>;

    fn next(&mut self) -> Option<Self::Item> {
        todo!()
    }
}
