//! `make`, `edit`, `revise`, `refresh` and `resume`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, BufReader};
use veduta_agent::Stop;
use veduta_core::episode::Episode;
use veduta_core::event::Halt;
use veduta_core::outcome::Status;
use veduta_store::Store;

use crate::cli::{Make, Output, SetupFlags};
use crate::config::Setup;
use crate::launch::{BrandFile, Launcher, Order, OwnedRun, Provenance, Upload, open_store};
use crate::output::folder::{Folder, REPORT};
use crate::output::{StoredRun, progress, terminal};

/// A follow-up that was refused made no version, so after one "last" is still the run that it was to revise.
fn version_named(store: &Store, name: &str) -> Result<String> {
    let id = store.resolve(name)?;
    let episode = Episode::from_events(&store.events(&id)?);
    let is_refused = name == "last" && episode.ending.is_some_and(|ending| ending.images.is_empty());
    Ok(episode.revision.filter(|_| is_refused).map_or(id, |revision| revision.parent))
}

/// Sets everything up and starts the run, with the folder that its files will go to.
pub async fn begin(
    mut order: Order,
    options: &Make,
    assemble: fn(Arc<Store>, Setup) -> Result<Launcher>,
) -> Result<(Launcher, OwnedRun, Folder)> {
    let (_busy, store) = (progress::spinner("Getting ready"), open_store()?);
    let _pause = store.pause_sweeps()?;
    order.revises = order.revises.map(|name| version_named(&store, &name)).transpose()?;
    let setup = match &order.revises {
        Some(parent) => Provenance::of(&store.events(parent)?).setup.with(&options.setup)?,
        None => Setup::load(&store, &options.setup)?,
    };
    order.pictures.extend(options.images.iter().map(|path| Upload::read(path)).collect::<Result<Vec<_>>>()?);
    if options.outlines.len() > options.locked.len() {
        return Err(crate::wrong("each --lock-mask belongs to one --lock"));
    }
    for (at, path) in options.locked.iter().enumerate() {
        order.locked.push((
            Upload::read(path)?,
            options.outlines.get(at).map(|path| Upload::read(path)).transpose()?,
        ));
    }
    let launcher = assemble(store, setup)?;
    launcher.warnings()?.iter().for_each(|warning| terminal::notice(format!("warning: {warning}")));
    let Make { count, theme, review, mode, seed, .. } = *options;
    let order = Order {
        sizes: options.sizes.clone(),
        formats: options.output.formats.clone(),
        brand: options.brand.as_deref().map(BrandFile::read).transpose()?,
        count: count.map(usize::from),
        theme,
        cast: options.cast.clone(),
        review,
        mode,
        seed,
        ..order
    };
    let mut folder = None;
    let owned = launcher
        .begin(order, |id| {
            Ok(Some(folder.insert(Folder::claim(options.output.folder.as_deref(), id)?).path.clone()))
        })
        .await?;
    Ok((launcher, owned, folder.ok_or_else(|| anyhow::anyhow!("the run has no folder"))?))
}

pub async fn make(order: Order, options: Make) -> Result<ExitCode> {
    let (launcher, owned, folder) = begin(order, &options, Launcher::warm).await?;
    if let Some(revision) = &owned.run.episode.revision {
        terminal::notice(format!(
            "Starting from the latest pictures of run {}. To start from another version, revise that run.",
            revision.parent
        ));
    }
    finish(&launcher, owned, &folder, &options.output).await
}

pub async fn refresh(run: String, libraries: Vec<PathBuf>, no_web: bool, output: Output) -> Result<ExitCode> {
    // It needs no model and no key, though a later revision will want the run's own.
    fn without_models(store: Arc<Store>, setup: Setup) -> Result<Launcher> {
        let mut launcher =
            Launcher::warm(store, Setup { policy: None, vision: None, painter: None, ..setup.clone() })?;
        launcher.setup = setup;
        Ok(launcher)
    }
    let options =
        Make { output, setup: SetupFlags { libraries, no_web, ..SetupFlags::default() }, ..Make::default() };
    let order = Order { revises: Some(run), is_refresh: true, ..Order::default() };
    let (launcher, owned, folder) = begin(order, &options, without_models).await?;
    finish(&launcher, owned, &folder, &options.output).await
}

pub async fn resume(
    name: &str,
    approve: bool,
    repaint: bool,
    flags: &SetupFlags,
    output: &Output,
) -> Result<ExitCode> {
    let store = open_store()?;
    let pause = store.pause_sweeps()?;
    let id = store.resolve(name)?;
    let provenance = Provenance::of(&store.events(&id)?);
    let launcher = Launcher::new(store, provenance.setup.with(flags)?)?;
    let mut owned = launcher.reopen(&id)?;
    drop(pause);
    let folder = Folder::claim(output.folder.as_deref().or(provenance.folder.as_deref()), &id)?;
    let caps = owned.run.episode.settings.caps.with(flags.max_turns, flags.max_paints, flags.max_cost);
    owned.run.repaint = repaint;
    owned.run.resume(caps, approve)?;
    if provenance.outside && flags.policy.is_none() && owned.run.episode.ending.is_none() {
        terminal::notice(format!(
            "Run {id} is open again. An outside agent drives it: go on with `veduta step {id}`, or resume with --policy."
        ));
        return Ok(ExitCode::SUCCESS);
    }
    finish(&launcher, owned, &folder, output).await
}

fn stop_on_ctrl_c(stop: Stop, id: String) {
    tokio::spawn(async move {
        terminal::asked_to_stop().await;
        terminal::notice("Stopping, once any painting under way has arrived. Ctrl-C again quits at once.");
        stop.request();
        terminal::asked_to_stop().await;
        terminal::notice(format!("`veduta resume {id}` goes on from here."));
        std::process::exit(130);
    });
}

async fn is_approved(owned: &OwnedRun) -> bool {
    terminal::notice(format!("{}\nPaint this? [y/N]", terminal::review(&owned.run.episode)));
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    tokio::select! {
        answer = lines.next_line() => answer.ok().flatten().is_some_and(|answer| terminal::is_yes(&answer)),
        () = terminal::asked_to_stop() => false,
    }
}

async fn finish(
    launcher: &Launcher,
    mut owned: OwnedRun,
    folder: &Folder,
    output: &Output,
) -> Result<ExitCode> {
    let id = owned.run.id.clone();
    if !owned.run.episode.is_refresh() {
        launcher.announce_hosts()?;
    }
    stop_on_ctrl_c(owned.run.stop.clone(), id.clone());
    let policy = launcher.policy(&owned.run.episode);
    loop {
        let (spinner, listener) = progress::of_run();
        owned.run.listener = Some(listener);
        let driven = owned.run.drive(&*policy).await;
        spinner.finish_and_clear();
        driven.map_err(|cause| {
            anyhow::Error::from(cause)
                .context(format!("run {id} stopped; once this is mended, `veduta resume {id}` goes on"))
        })?;
        if owned.run.episode.ending.as_ref().is_none_or(|ending| ending.halt != Some(Halt::Review))
            || !is_approved(&owned).await
        {
            break;
        }
        owned.run.resume(owned.run.episode.settings.caps, true)?;
    }
    let record = StoredRun::load(&launcher.store, &id)?.with_formats(&output.formats);
    let manifest = folder.deliver(&launcher.store, &record, Some(&*launcher.harness.typesetter))?;
    if output.json {
        terminal::print_json(&manifest)?;
    } else if record.outcome.status != Status::Failed {
        terminal::print(format!(
            "{}\n{}",
            terminal::summary(&record, &manifest),
            folder.path.join(REPORT).display()
        ))?;
    }
    if record.outcome.status == Status::Failed {
        terminal::notice(format!(
            "error: run {id} made no picture. {}\n{}",
            record.message().unwrap_or_default(),
            terminal::receipt(&record.usage)
        ));
    }
    Ok(ExitCode::from(match record.outcome.status {
        Status::Passed | Status::Unchecked => 0,
        Status::Partial => 3,
        Status::Failed => 1,
    }))
}
