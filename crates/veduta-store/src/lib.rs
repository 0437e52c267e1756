//! Runs in SQLite, and files named by their hash.

mod blobs;
mod cast;
mod downloads;
mod history;
mod locks;
mod private;
mod runs;
mod scratch;
mod sweep;
mod uploads;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use cast::Saved;
pub use history::{Search, Version};
pub use locks::{SweepPause, WorkLock};
pub use private::{DATABASE, FOLDERS, secret};
pub use runs::RunSummary;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
pub use scratch::{Kept, Scratch};
pub use sweep::Swept;
use veduta_core::event::Event;
use veduta_core::evidence::Blob;

/// One step for each format version. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "cannot use {path}: {cause}. Check its permissions and free space, or move the store with VEDUTA_HOME"
    )]
    File { path: PathBuf, cause: std::io::Error },
    #[error("the store's database failed: {0}. Check its disk, or move the store with VEDUTA_HOME")]
    Database(rusqlite::Error),
    #[error(
        "the store's database, runs.sqlite, is damaged ({0}); restore it from a backup, or start another store with VEDUTA_HOME"
    )]
    Corrupt(rusqlite::Error),
    #[error(
        "this store has format {0}, which a later Veduta wrote; upgrade Veduta, or set VEDUTA_HOME to another folder"
    )]
    TooNew(usize),
    #[error("the stored file {0} is damaged or gone; restore it from a backup, or make the picture again")]
    Damaged(PathBuf),
    #[error("run {run} has an unreadable event: {cause}")]
    Event { run: String, cause: serde_json::Error },
    #[error("there is no run `{0}`; `veduta runs` lists them")]
    NoRun(String),
    #[error("`{0}` starts the ids of several runs; give more of it")]
    Ambiguous(String),
    #[error("another process is working on run {0}; wait for it, or stop it")]
    Busy(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Corrupt(error),
            _ => Self::Database(error),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause }
}

/// Marks a file as just used, so that a sweep spares it.
fn touch(path: &Path) {
    std::fs::File::open(path).and_then(|file| file.set_modified(std::time::SystemTime::now())).ok();
}

/// Where a run's events and files go.
pub trait Archive: Send + Sync {
    /// Adds all of `events` or none.
    fn append(&self, run: &str, events: &[Event]) -> Result<()>;
    fn put(&self, bytes: &[u8], extension: &str) -> Result<Blob>;
    fn get(&self, blob: &str) -> Result<Vec<u8>>;
}

pub struct Store {
    home: PathBuf,
    database: Mutex<Connection>,
    /// Whether commits now wait for the disk. It changes only while the database is held.
    is_durable: AtomicBool,
}

impl Store {
    pub fn open(home: &Path) -> Result<Self> {
        private::prepare(home)?;
        // SQLite does not wait for its turn to switch to WAL, so first openings take turns here.
        let opening = std::fs::File::create(home.join("locks/open")).map_err(at(home))?;
        opening.lock().map_err(at(home))?;
        let mut database = Connection::open(home.join(DATABASE))?;
        database.busy_timeout(Duration::from_secs(30))?;
        database.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON",
        )?;
        let version = database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
        let pending = MIGRATIONS.get(version..).ok_or(Error::TooNew(version))?;
        if !pending.is_empty() {
            let migration = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            pending.iter().try_for_each(|step| migration.execute_batch(step))?;
            migration.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
            migration.commit()?;
        }
        Ok(Self {
            home: std::path::absolute(home).map_err(at(home))?,
            database: Mutex::new(database),
            is_durable: false.into(),
        })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    fn database(&self) -> MutexGuard<'_, Connection> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Archive for Store {
    fn append(&self, run: &str, events: &[Event]) -> Result<()> {
        self.append_events(run, events)
    }

    fn put(&self, bytes: &[u8], extension: &str) -> Result<Blob> {
        self.put_blob(bytes, extension)
    }

    fn get(&self, blob: &str) -> Result<Vec<u8>> {
        self.get_blob(blob)
    }
}
