use std::sync::Arc;

use crate::broker::{Broker, Connection};
use crate::error::Result;

pub async fn connect(_connection: &Connection) -> Result<Arc<dyn Broker>> {
    todo!()
}
