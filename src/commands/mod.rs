//! The command line: a file for each command, each with `Args` and
//! `async fn run(args: Args, context: &Context) -> Result<Exit>`.

pub mod context;
pub mod look;
