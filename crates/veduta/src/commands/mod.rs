pub mod cast;
mod doctor;
mod gc;
pub mod history;
mod init;
pub mod lab;
mod make;
mod query;
pub mod step;
mod trust;

use std::process::ExitCode;

use anyhow::Result;

use crate::cli::{Command, Part};
use crate::launch::{Order, Upload};
use crate::output::progress;

fn within(Part { region, mask }: Part) -> Result<Order> {
    Ok(Order { region, mask: mask.as_deref().map(Upload::read).transpose()?, ..Order::default() })
}

/// Those that have no progress of their own to show, and may take a while.
fn work_of(command: &Command) -> Option<&'static str> {
    match command {
        Command::Query { .. } => Some("Querying"),
        Command::Step { .. } => Some("Playing the turn"),
        Command::Gc { .. } => Some("Sweeping"),
        Command::Doctor { .. } => Some("Checking"),
        Command::Init { .. } => Some("Looking for models"),
        _ => None,
    }
}

pub async fn run(command: Command) -> Result<ExitCode> {
    let _busy = work_of(&command).map(progress::spinner);
    match command {
        Command::Make { request, options } => {
            make::make(Order { request, ..Order::default() }, options).await
        }
        Command::Edit { picture, request, part, options } => {
            make::make(
                Order { request, pictures: vec![Upload::read(&picture)?], is_edit: true, ..within(part)? },
                options,
            )
            .await
        }
        Command::Revise { run, request, only, part, options } => {
            make::make(Order { request, revises: Some(run), only, ..within(part)? }, options).await
        }
        Command::Refresh { run, libraries, no_web, output } => {
            make::refresh(run, libraries, no_web, output).await
        }
        Command::Resume { run, approve, repaint, setup, output } => {
            make::resume(&run, approve, repaint, &setup, &output).await
        }
        Command::Start { request, revises, only, options } => {
            step::start(Order { request, revises, only, outside: true, ..Order::default() }, options).await
        }
        Command::Step { run, tool, arguments } => step::step(&run, tool, arguments).await,
        Command::Query { sql, libraries, json } => query::run(sql.as_deref(), libraries, json),
        Command::Runs { limit, json } => history::runs(limit, json),
        Command::Show { run, events, output } => history::show(&run, events, &output),
        Command::Cast(command) => cast::run(command).await,
        Command::Serve(options) => crate::server::serve(options).await,
        Command::Mcp(options) => crate::mcp::serve(options).await,
        Command::Gc { keep, older_than, dry_run } => gc::gc(keep, older_than, dry_run),
        Command::Openapi => {
            crate::output::terminal::print_json(&crate::server::description())?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <crate::cli::Cli as clap::CommandFactory>::command(),
                "veduta",
                &mut script,
            );
            std::io::Write::write_all(&mut std::io::stdout(), &script)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Lab(command) => lab::run(command).await,
        Command::Init { force } => init::init(force).await,
        Command::Trust { folder, revoke } => trust::trust(&folder, revoke),
        Command::Token => {
            crate::output::terminal::print(crate::server::token(&*crate::launch::open_store()?)?)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Doctor { setup, paint } => doctor::doctor(&setup, paint).await,
    }
}
