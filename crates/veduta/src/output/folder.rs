//! A run's folder of files. Another run's files are never written over.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use veduta_store::{Archive, Store};
use veduta_typeset::Typeset;

use super::{StoredRun, manifest, private_paths, progress, report, terminal};
use crate::wrong;

const MANIFEST: &str = "manifest.json";
pub const REPORT: &str = "report.html";

pub struct Folder {
    pub path: PathBuf,
    /// Keeps a run that starts meanwhile from choosing the same folder.
    _claim: Option<File>,
}

pub fn belongs_to(folder: &Path, run: &str) -> bool {
    std::fs::read(folder.join(MANIFEST))
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok())
        .is_some_and(|manifest| manifest["run"] == run)
}

fn has_results(folder: &Path) -> bool {
    let is_ours = |name: &str| {
        name == MANIFEST
            || name == REPORT
            || name == super::files::SLIDES
            || super::files::COMIC.contains(&name)
            || name
                .strip_suffix(".png")
                .or(name.strip_suffix(".jpg"))
                .or(name.strip_suffix(".pdf"))
                .or(name.strip_suffix(".svg"))
                .or(name.strip_prefix("data-").and_then(|rest| rest.strip_suffix(".csv")))
                .is_some_and(|stem| stem.parse::<u8>().is_ok())
    };
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| is_ours(&entry.file_name().to_string_lossy().to_lowercase()))
}

impl Folder {
    /// `wanted` itself if it is free or already this run's, and otherwise a folder inside it named for the run.
    pub fn claim(wanted: Option<&Path>, run: &str) -> Result<Self> {
        let path =
            std::path::absolute(wanted.map_or_else(|| Path::new("veduta-out").join(run), Path::to_owned))
                .map_err(wrong)?;
        let unwritable = |cause| {
            wrong(format!("cannot write into {}: {cause}; choose another folder with -o", path.display()))
        };
        std::fs::create_dir_all(&path).and_then(|()| tempfile::tempfile_in(&path)).map_err(unwritable)?;
        let claim = File::open(&path).ok();
        let is_contested = claim
            .as_ref()
            .is_some_and(|folder| matches!(folder.try_lock(), Err(std::fs::TryLockError::WouldBlock)));
        if (is_contested || has_results(&path)) && !belongs_to(&path, run) {
            return Self::claim(Some(&path.join(run)), run);
        }
        Ok(Self { path, _claim: claim })
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let write = || {
            // Opened in the usual way, so that it gets the usual permissions.
            let mut file = tempfile::Builder::new().make_in(&self.path, |path| File::create_new(path))?;
            file.as_file_mut().write_all(bytes)?;
            file.persist(self.path.join(name)).map(drop).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {}", self.path.join(name).display()))
    }

    fn write_pictures(
        &self,
        store: &Store,
        record: &StoredRun,
        typesetter: Option<&dyn Typeset>,
    ) -> Result<()> {
        let files = record.files();
        for (name, file) in record.possible_files() {
            match files.iter().any(|(due, _)| *due == name) {
                true => self.write(&name, &record.bytes_of(file, store, typesetter)?)?,
                // An earlier state of the run may have had one.
                false if name.ends_with(".pdf") => drop(std::fs::remove_file(self.path.join(name))),
                false => {}
            }
        }
        record
            .data_files()
            .into_iter()
            .flatten()
            .try_for_each(|(name, drawn)| self.write(&name, &store.get(&drawn.data)?))
    }

    /// Writes the pictures, report and manifest. The manifest that it gives has full paths, and the one that it writes none.
    pub fn deliver(
        &self,
        store: &Store,
        record: &StoredRun,
        typesetter: Option<&dyn Typeset>,
    ) -> Result<Value> {
        let _busy = progress::spinner("Writing the files");
        let manifest = manifest::build(record, |name| Some(self.path.join(name).display().to_string()));
        let mut portable = manifest::build(record, |name| Some(name.to_owned()));
        manifest::forget_the_past(&mut portable);
        private_paths::remove(&mut portable, store, record);
        let write = || {
            // The manifest goes first: it marks the other files as this run's.
            self.write(MANIFEST, format!("{}\n", terminal::json(&portable)).as_bytes())?;
            // Each encodes every picture, so they share the cores.
            std::thread::scope(|scope| {
                let report = scope.spawn(|| report::render(store, record));
                self.write_pictures(store, record, typesetter)?;
                let report = report.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                self.write(REPORT, report.as_bytes())
            })
        };
        write().with_context(|| format!("run {0} is stored, but its files were not all written; `veduta show {0} -o DIR` writes them again", record.id))?;
        Ok(manifest)
    }
}
