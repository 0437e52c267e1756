//! The `veduta` program.

mod cli;
mod commands;
mod config;
mod launch;
mod mcp;
mod output;
mod server;

use std::process::ExitCode;

use clap::Parser;
use veduta_sources::read::confined;

/// A call that cannot be carried out as it was made. It exits with 2.
#[derive(Debug)]
pub struct WrongCall(pub String);

impl std::fmt::Display for WrongCall {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongCall {}

pub fn wrong(why: impl ToString) -> anyhow::Error {
    WrongCall(why.to_string()).into()
}

fn main() -> ExitCode {
    let done = |result: std::io::Result<()>| result.map(|()| ExitCode::SUCCESS).map_err(Into::into);
    let result = match std::env::args_os().nth(1).as_ref().and_then(|argument| argument.to_str()) {
        Some(veduta_typeset::WORKER_COMMAND) => done(veduta_typeset::worker::serve()),
        Some(confined::WORKER_COMMAND) => done(confined::serve()),
        _ => run(cli::Cli::parse()),
    };
    result.unwrap_or_else(|error| {
        if error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        output::terminal::notice(format!("error: {error:#}"));
        let names_no_run = matches!(
            error.downcast_ref(),
            Some(veduta_store::Error::NoRun(_) | veduta_store::Error::Ambiguous(_))
        );
        ExitCode::from(if error.is::<WrongCall>() || names_no_run { 2 } else { 1 })
    })
}

fn run(cli: cli::Cli) -> anyhow::Result<ExitCode> {
    #[expect(
        deprecated,
        reason = "the other provider has post-quantum key exchange, but adds minutes of C to a first build"
    )]
    rustls::crypto::ring::default_provider().install_default().ok();
    // A run holds a lock file and several sockets, so the usual 1,024 would do for only a hundred at once.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(16).build()?;
    let result = runtime.block_on(commands::run(cli.command));
    // A prompt that nobody answered would otherwise hold the exit.
    runtime.shutdown_background();
    result
}
