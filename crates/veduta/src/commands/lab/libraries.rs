//! The harness for the library that a task names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use veduta_agent::Harness;
use veduta_lab::env::Supply;
use veduta_lab::task::World;

use crate::launch::Launcher;
use crate::wrong;

/// Each holds its index open.
const KEPT: usize = 1024;

/// The files and folders in a collection, by name.
pub fn members(collection: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = |cause| {
        wrong(format!("--collection {} is no folder that can be read: {cause}", collection.display()))
    };
    let entries = collection
        .canonicalize()
        .and_then(|folder| folder.read_dir()?.collect::<Result<Vec<_>, _>>())
        .map_err(unreadable)?;
    let mut paths: Vec<_> = entries
        .iter()
        .filter(|own| !own.file_name().to_string_lossy().starts_with('.'))
        .map(|own| own.path())
        .collect();
    paths.sort();
    Ok(paths)
}

/// Which library a task gets.
pub enum Libraries {
    /// The one that it names, unless the launcher has its own.
    AsNamed,
    /// The launcher's, since a client may not name paths.
    Own,
    /// The one of its name among these.
    Among(Vec<PathBuf>),
}

impl Libraries {
    pub fn or_among(self, collection: Option<&Path>) -> Result<Self> {
        collection.map_or(Ok(self), |folder| Ok(Self::Among(members(folder)?)))
    }

    /// Each library is opened once, when a task first needs it.
    pub fn supply(self, base: &Launcher) -> Result<Supply> {
        if matches!(self, Self::Among(_)) && !base.setup.library.is_empty() {
            return Err(wrong("beside --collection, a library would be added to every task; leave it out"));
        }
        let (base, opened) =
            (base.with_documents(Vec::new())?, Mutex::<HashMap<Vec<PathBuf>, Arc<Harness>>>::default());
        Ok(Box::new(move |world| {
            let paths = match (world, &self) {
                (World::Library(paths), Self::AsNamed) if base.setup.library.is_empty() => paths.clone(),
                (World::Library(paths), Self::Among(members)) => {
                    let member = |path: &PathBuf| {
                        let found = members.iter().find(|own| own.file_name() == path.file_name());
                        found.cloned().ok_or_else(|| {
                            wrong(format!(
                                "the collection has no library {:?}",
                                path.file_name().unwrap_or_default()
                            ))
                        })
                    };
                    paths.iter().map(member).collect::<Result<_>>()?
                }
                _ => return Ok(base.harness.clone()),
            };
            let mut opened = opened.lock().unwrap_or_else(PoisonError::into_inner);
            if !opened.contains_key(&paths) {
                if opened.len() >= KEPT {
                    opened.clear();
                }
                opened.insert(paths.clone(), base.with_documents(paths.clone())?.harness);
            }
            Ok(opened[&paths].clone())
        }))
    }
}
