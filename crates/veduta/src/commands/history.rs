//! `runs` and `show`.

use std::collections::HashMap;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use veduta_core::text::{clip, single_spaced};
use veduta_store::{Archive, Store};

use crate::cli::Output;
use crate::launch::{Provenance, open_store};
use crate::output::folder::{self, Folder};
use crate::output::{StoredRun, manifest, terminal};

pub fn runs(limit: u32, as_json: bool) -> Result<ExitCode> {
    let store = open_store()?;
    let runs = store
        .runs(limit)?
        .into_iter()
        .map(|run| (StoredRun::load(&store, &run.id).map_or("unreadable", |record| record.status()), run));
    if as_json {
        terminal::print_json(&runs.map(|(status, run)| json!({ "run": run.id, "started": run.started, "status": status, "request": run.request })).collect())?;
    } else {
        for (status, run) in runs {
            terminal::print(format!(
                "{}  {:.16}Z  {status:<10}  {}",
                run.id,
                run.started,
                clip(&single_spaced(&run.request), 70)
            ))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The manifest, with the paths of the run's own files while they are there, and else of the store's.
pub fn manifest_of(store: &Store, record: &StoredRun) -> Result<Value> {
    let folder =
        Provenance::of(&record.events).folder.filter(|folder| folder::belongs_to(folder, &record.id));
    let written = |name: &str| Some(folder.as_ref()?.join(name)).filter(|file| file.exists());
    let stored = record
        .files()
        .into_iter()
        .filter_map(|(name, file)| Some((name, file.stored()?)))
        .collect::<HashMap<_, _>>();
    for (_, blob) in stored.iter().filter(|(name, _)| written(name).is_none()) {
        // Reading a stored file checks it against its hash.
        store.get(blob)?;
    }
    Ok(manifest::build(record, |name| {
        written(name)
            .or_else(|| Some(store.path_of(stored.get(name)?)))
            .map(|file| file.display().to_string())
    }))
}

pub fn show(name: &str, events: bool, output: &Output) -> Result<ExitCode> {
    let store = open_store()?;
    let pause = store.pause_sweeps()?;
    let record = StoredRun::load(&store, &store.resolve(name)?)?.with_formats(&output.formats);
    if output.folder.is_none() && !output.formats.is_empty() {
        return Err(crate::wrong("--format needs -o, the folder to write into"));
    }
    let manifest = match &output.folder {
        Some(folder) => Folder::claim(Some(folder), &record.id)?.deliver(&store, &record, None)?,
        None if events => Value::Null,
        None => manifest_of(&store, &record)?,
    };
    drop(pause);
    if events {
        record.events.iter().try_for_each(|event| terminal::print(json!(event)))?;
    } else if output.json {
        terminal::print_json(&manifest)?;
    } else {
        let facts =
            record.outcome.facts.iter().map(|fact| {
                format!("\n  {}, {}: {} ({})", fact.subject, fact.label, fact.value, fact.location)
            });
        terminal::print(format!(
            "{}\n{}{}",
            record.episode.request,
            terminal::summary(&record, &manifest),
            facts.collect::<String>()
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
