//! The `veduta` program.

mod cli;
mod commands;
mod config;
mod mcp;
mod output;
mod server;
mod workshop;

use std::process::ExitCode;

use clap::Parser;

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
    let result =
        if std::env::args_os().nth(1).is_some_and(|argument| argument == veduta_typeset::WORKER_COMMAND) {
            veduta_typeset::worker::serve().map(|()| ExitCode::SUCCESS).map_err(Into::into)
        } else {
            run(cli::Cli::parse())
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
    // The PDF reader's panics are caught and reported as an unreadable file.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("pdf")) {
            report(panic);
        }
    }));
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
