//! `dlq audit`.
use super::context::Context;
use crate::error::{Exit, Result};

/// Show who did what
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_args: Args, context: &Context) -> Result<Exit> {
    let found = context.state()?.audit().verify(None)?;
    Ok(if found.intact {
        Exit::DONE
    } else {
        Exit::FAILED
    })
}
