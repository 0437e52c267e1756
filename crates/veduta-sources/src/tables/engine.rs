//! SQLite as the engine that runs plans. It is given only SQL that was written from a checked plan.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode};
use veduta_table::Value;
use veduta_table::query::Engine;

use super::functions::{self, value_of};
use super::stored::{self, Written};
use crate::Result;

const DEADLINE: Duration = Duration::from_secs(20);
/// SQLite attaches ten files. The rows of any more are copied, through the last place.
const MAX_ATTACHED: usize = 9;
/// Joining a text to itself over and over would fill the memory.
const MAX_ROW_BYTES: i32 = 16 << 20;
const MAX_OPEN: usize = 50;

pub struct Sqlite<'a> {
    database: Connection,
    folders: &'a [PathBuf],
    attached: Vec<PathBuf>,
    written: HashMap<String, Written>,
}

fn explained(error: rusqlite::Error) -> String {
    match error.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => format!(
            "the query takes over {} s; filter its rows sooner, or join and sort fewer",
            DEADLINE.as_secs()
        ),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::CannotOpen) => {
            crate::Error::from(error).0
        }
        _ => format!("the query cannot be run: {error}"),
    }
}

impl<'a> Sqlite<'a> {
    pub fn new(folders: &'a [PathBuf]) -> Result<Self> {
        let mut database = Connection::open_in_memory()?;
        functions::register(&database)?;
        // A sort is shared between threads once it outgrows the cache.
        database.execute_batch("PRAGMA threads = 4; PRAGMA cache_size = -4000")?;
        database.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)?;
        let start = Instant::now();
        database.progress_handler(100_000, Some(move || start.elapsed() > DEADLINE))?;
        Ok(Self { database, folders, attached: Vec::new(), written: HashMap::new() })
    }

    fn folder_of(&self, stored: &str) -> std::result::Result<&'a Path, String> {
        let folder = self.folders.iter().find(|folder| stored::path(folder, stored).exists());
        folder
            .map(PathBuf::as_path)
            .ok_or_else(|| "a file changed while it was being read; ask again".to_owned())
    }

    fn attach(&mut self, file: PathBuf, stored: &str) -> rusqlite::Result<()> {
        let place = self.attached.len();
        self.database.execute(&format!("ATTACH ? AS file{place}"), [file.to_string_lossy()])?;
        if place < MAX_ATTACHED {
            self.attached.push(file);
            return Ok(());
        }
        let schema = format!("SELECT sql FROM file{place}.sqlite_schema WHERE name = ?");
        let create: String = self.database.query_row(&schema, [stored], |row| row.get(0))?;
        self.database.execute_batch(&format!(
            "{create}; INSERT INTO main.{stored} SELECT * FROM file{place}.{stored}; DETACH file{place}"
        ))
    }

    fn select(&self, sql: &str, limit: usize) -> rusqlite::Result<Vec<Vec<Value>>> {
        let mut query = self.database.prepare(sql)?;
        let width = query.column_count();
        query
            .query_map([], |row| (0..width).map(|at| row.get_ref(at).map(value_of)).collect())?
            .take(limit)
            .collect()
    }
}

impl Engine for Sqlite<'_> {
    fn load(&mut self, stored: &str) -> std::result::Result<(), String> {
        let file = stored::path(self.folder_of(stored)?, stored);
        if self.attached.contains(&file) { Ok(()) } else { self.attach(file, stored).map_err(explained) }
    }

    fn rows(&mut self, sql: &str, limit: usize) -> std::result::Result<Vec<Vec<Value>>, String> {
        self.select(sql, limit).map_err(explained)
    }

    fn written(&mut self, stored: &str, row: u32) -> std::result::Result<Vec<String>, String> {
        if self.written.len() > MAX_OPEN {
            self.written.clear();
        }
        let folder = if self.written.contains_key(stored) { Path::new("") } else { self.folder_of(stored)? };
        let written = match self.written.entry(stored.to_owned()) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => place.insert(Written::open(folder, stored).map_err(|why| why.0)?),
        };
        written.row(row).map_err(|why| why.0)
    }
}
