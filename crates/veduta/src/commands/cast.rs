//! Saved characters and styles.

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::Result;
use veduta_core::evidence::Picture;
use veduta_store::{Archive, Saved, Store};

use crate::cli::Cast;
use crate::config::Setup;
use crate::launch::{Launcher, Upload, open_store};
use crate::output::{StoredRun, terminal};
use crate::wrong;

/// A run's delivered picture, by its number, without any words that were set on it.
pub fn delivered(store: &Store, run: &str, number: usize) -> Result<Picture> {
    let record = StoredRun::load(store, &store.resolve(run)?)?;
    let delivery = number.checked_sub(1).and_then(|index| record.outcome.deliveries.get(index));
    let image = delivery
        .ok_or_else(|| {
            wrong(format!(
                "run {} has no picture {number}; it delivered {}",
                record.id,
                record.outcome.deliveries.len()
            ))
        })?
        .image;
    let picture = record.episode.evidence.pictures[image.index()].clone();
    let blob = record.episode.draft(image).map_or(picture.blob.clone(), |draft| draft.art.clone());
    let (width, height) = veduta_imaging::decode(&store.get(&blob)?)?.dimensions();
    Ok(Picture { blob, width, height, ..picture })
}

/// Whether something is saved under this name.
pub fn is_taken(store: &Store, name: &str) -> Result<bool> {
    Ok(store.cast()?.iter().any(|saved| saved.name.eq_ignore_ascii_case(name.trim())))
}

/// Whatever had the name is kept under another, which this gives.
pub fn save(store: &Store, saved: Saved) -> Result<Option<String>> {
    let name = saved.name.trim().to_owned();
    if !(1..=60).contains(&name.chars().count()) || saved.description.len() > 2000 {
        return Err(wrong("a name has 1 to 60 characters, and a description at most 2,000 bytes"));
    }
    let cast = store.cast()?;
    let named = |name: &str| cast.iter().find(|own| own.name.eq_ignore_ascii_case(name));
    let free = (1..).map(|number| format!("{name}-{number}")).find(|other| named(other).is_none());
    let old = named(&name).zip(free).map(|(old, name)| Saved { name, ..old.clone() });
    old.iter().chain([&Saved { name, ..saved }]).try_for_each(|own| store.save(own))?;
    Ok(old.map(|old| old.name))
}

fn may_replace(name: &str) -> Result<bool> {
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        terminal::notice(format!(
            "{name} is in use. Take the name, and keep what has it under another? [y/N]"
        ));
        std::io::stdin().read_line(&mut answer)?;
    }
    Ok(terminal::is_yes(&answer))
}

pub async fn run(command: Cast) -> Result<ExitCode> {
    let store = open_store()?;
    let _pause = store.pause_sweeps()?;
    match command {
        Cast::Save { name, images, from, picture, description, style, replace } => {
            if !replace && is_taken(&store, &name)? && !may_replace(&name)? {
                return Err(wrong(format!(
                    "{name} is in use, so nothing was saved; choose another name, or add --replace, which keeps the old one under another"
                )));
            }
            let launcher = Launcher::new(store.clone(), Setup { web: Some(false), ..Setup::default() })?;
            let mut pictures: Vec<Picture> =
                from.map(|run| delivered(&store, &run, picture)).transpose()?.into_iter().collect();
            for path in images {
                pictures.push(launcher.import(Upload::read(&path)?).await?);
            }
            let kept = save(&store, Saved { name: name.clone(), is_style: style, description, pictures })?;
            terminal::notice(format!("Saved. A request that says {name}, or --with {name}, now uses it."));
            kept.into_iter().for_each(|old| terminal::notice(format!("The one before is kept as {old}.")));
        }
        Cast::List => {
            for saved in store.cast()? {
                let kind = if saved.is_style { "style" } else { "character" };
                terminal::print(format!(
                    "{}  {kind}  {} pictures  {}",
                    saved.name,
                    saved.pictures.len(),
                    saved.description
                ))?;
            }
        }
        Cast::Forget { name } if !store.forget(&name)? => {
            return Err(wrong(format!("nothing is saved as `{name}`")));
        }
        Cast::Forget { .. } => {}
    }
    Ok(ExitCode::SUCCESS)
}
