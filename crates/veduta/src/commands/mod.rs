mod cast;
mod doctor;
mod history;
mod init;
mod make;
pub mod step;

use std::process::ExitCode;

use anyhow::Result;

use crate::cli::Command;
use crate::workshop::{Order, Upload};

pub async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Make { request, options } => {
            make::make(Order { request, ..Order::default() }, options).await
        }
        Command::Edit { picture, request, region, mask, options } => {
            let (pictures, mask) =
                (vec![Upload::read(&picture)?], mask.as_deref().map(Upload::read).transpose()?);
            make::make(Order { request, pictures, is_edit: true, region, mask, ..Order::default() }, options)
                .await
        }
        Command::Revise { run, request, only, options } => {
            make::make(Order { request, revises: Some(run), only, ..Order::default() }, options).await
        }
        Command::Resume { run, approve, repaint, setup, output } => {
            make::resume(&run, approve, repaint, &setup, &output).await
        }
        Command::Start { request, options } => {
            step::start(Order { request, outside: true, ..Order::default() }, options).await
        }
        Command::Step { run, tool, arguments } => step::step(&run, tool, arguments).await,
        Command::Runs { limit, json } => history::runs(limit, json),
        Command::Show { run, events, output } => history::show(&run, events, &output),
        Command::Cast(command) => cast::run(command).await,
        Command::Init { force } => init::init(force).await,
        Command::Doctor { setup, paint } => doctor::doctor(&setup, paint).await,
    }
}
