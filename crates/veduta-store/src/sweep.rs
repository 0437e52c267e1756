//! Freeing space without touching what a kept run or a saved name needs.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use crate::{Error, Result, Store, at};

const HOUR: Duration = Duration::from_secs(3600);
const HASH_LENGTH: usize = 64;

#[derive(Debug, Default, PartialEq)]
pub struct Swept {
    pub runs: usize,
    pub files: usize,
    pub bytes: u64,
}

fn size(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => std::fs::metadata(path).map_or(0, |metadata| metadata.len()),
    }
}

fn is_older(path: &Path, age: Duration) -> bool {
    std::fs::metadata(path)
        .and_then(|metadata| metadata.modified())
        .is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed >= age))
}

impl Store {
    /// Every hash that anything but the `doomed` runs mentions, in whatever field.
    fn needed(&self, doomed: &HashSet<&str>) -> Result<HashSet<String>> {
        let database = self.database();
        let mut query =
            database.prepare("SELECT run, body FROM events UNION ALL SELECT '', body FROM saved")?;
        let mut rows = query.query([])?;
        let mut hashes = HashSet::new();
        while let Some(row) = rows.next()? {
            let (run, body): (String, String) = (row.get(0)?, row.get(1)?);
            let mentioned = body
                .split(|c: char| !c.is_ascii_hexdigit())
                .filter(|word| word.len() == HASH_LENGTH && !doomed.contains(run.as_str()));
            hashes.extend(mentioned.map(str::to_owned));
        }
        Ok(hashes)
    }

    fn is_in_use(&self) -> bool {
        let locks = std::fs::read_dir(self.home.join("locks")).into_iter().flatten().flatten();
        locks
            .into_iter()
            .any(|lock| matches!(self.lock(&lock.file_name().to_string_lossy()), Err(Error::Busy(_))))
    }

    /// Removes `runs`, unless they are being worked on, and then whatever nothing needs.
    pub fn sweep(&self, runs: &[String], dry_run: bool) -> Result<Swept> {
        // A file is stored before the event that names it, so new ones are spared: for longer while a run is at work.
        let grace = if self.is_in_use() { 24 * HOUR } else { Duration::from_secs(60) };
        let doomed: HashSet<&str> =
            runs.iter().map(String::as_str).filter(|run| self.lock(run).is_ok()).collect();
        let (before, needed) = (self.needed(&HashSet::new())?, self.needed(&doomed)?);
        for run in doomed.iter().filter(|_| !dry_run) {
            self.database().execute("DELETE FROM runs WHERE id = ?", [run])?;
            std::fs::remove_file(self.home.join("locks").join(run)).ok();
        }
        let inside = |folder: &Path| -> Vec<_> {
            std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
        };
        let hashed = inside(&self.home.join("blobs"))
            .into_iter()
            .flat_map(|shard| inside(&shard))
            .chain(inside(&self.uploads()));
        let is_spare = |path: &std::path::PathBuf| {
            let hash = path.file_stem().unwrap_or_default().to_string_lossy();
            !needed.contains(&*hash) && (is_older(path, grace) || (grace < HOUR && before.contains(&*hash)))
        };
        // An index is opened through its lock file, whose time is therefore that of its last use.
        let is_idle_index =
            |path: &std::path::PathBuf| is_older(&path.with_extension("lock"), 30 * 24 * HOUR);
        let indexes = inside(&self.home.join("libraries")).into_iter().filter(is_idle_index);
        let spare: Vec<_> =
            hashed.filter(is_spare).chain(inside(&self.home.join("cache"))).chain(indexes).collect();
        let swept = Swept {
            runs: doomed.len(),
            files: spare.len(),
            bytes: spare.iter().map(|path| size(path)).sum(),
        };
        if !dry_run {
            for path in &spare {
                if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) }
                    .map_err(at(path))?;
            }
            self.database().execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")?;
        }
        Ok(swept)
    }
}
