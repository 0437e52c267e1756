//! A folder or file of the user's, indexed on first use and then only where it changed.

mod index;
mod large;
mod long;
mod names;
mod pages;
mod pictures;
mod search;
mod shapes;
mod skipped;
mod tables;
mod watch;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};
use veduta_core::evidence::Passage;
use veduta_core::text::name_key;

use crate::tables::{Reach, Tables};
use crate::{Article, Candidate, Catalog, Collection, Error, Excerpt, Named, Result, Source, focus};

/// Part of the index file's name. The index is derived, so a change to what it holds starts a new one.
const INDEX_VERSION: u32 = 8;
const MAX_LOADED_BYTES: usize = 150 * 1024 * 1024;

const READ_ROWS: usize = 40;

const INDEX_FAULT: &str = "the library's index";

impl Error {
    /// The store's disk is at fault, and not the library that was named.
    pub fn is_of_the_index(&self) -> bool {
        self.0.starts_with(INDEX_FAULT)
    }

    pub(crate) fn of_the_index(cause: impl std::fmt::Display) -> Self {
        Self(format!(
            "{INDEX_FAULT} failed: {cause}. Check the store's disk; deleting its `libraries` folder is safe"
        ))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        Self::of_the_index(cause)
    }
}

pub struct Library {
    name: String,
    /// The folder, or the folder of the one file.
    root: PathBuf,
    target: PathBuf,
    index: Mutex<Connection>,
    watch: Mutex<watch::Watch>,
    /// Its tables for each reach, which all runs share until the index changes.
    loaded: [Mutex<Option<(tables::Generation, Tables)>>; 2],
    /// Locked by the one process that may change the index.
    lock: PathBuf,
    /// The folder of its tables' rows.
    rows: PathBuf,
    _open: std::fs::File,
}

/// A file that could not be read. The rest of the library is indexed without it.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub file: String,
    pub reason: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} was skipped: {}", self.file, self.reason)
    }
}

impl Library {
    /// Opens the library at `path`, with its index in `indexes`. `progress` hears of each file read, out of how many.
    pub fn open(path: &Path, indexes: &Path, progress: &dyn Fn(usize, usize)) -> Result<Self> {
        let target = path
            .canonicalize()
            .map_err(|cause| Error(format!("cannot open the library {}: {cause}", path.display())))?;
        let root = if target.is_dir() { &target } else { target.parent().unwrap_or(&target) }.to_owned();

        let file = indexes.join(format!(
            "{:.16x}-{INDEX_VERSION}.sqlite",
            Sha256::digest(target.as_os_str().as_encoded_bytes())
        ));
        let lock = file.with_extension("lock");
        let connection = index::take_turn(&lock).and_then(|_turn| index::connect(&file))?;
        let name = target.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let library = Self {
            name,
            root,
            target,
            index: Mutex::new(connection),
            watch: Mutex::default(),
            loaded: Default::default(),
            lock,
            rows: file.with_extension("tables"),
            _open: index::mark_open(&file)?,
        };
        library.refresh(progress)?;
        Ok(library)
    }

    fn index(&self) -> MutexGuard<'_, Connection> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        let index = self.index();
        let mut query =
            index.prepare("SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY path")?;
        Ok(query
            .query_map([], |row| Ok(Problem { file: row.get(0)?, reason: row.get(1)? }))?
            .collect::<rusqlite::Result<_>>()?)
    }

    fn folder_name<'a>(&'a self, folder: Option<&'a str>) -> &'a str {
        folder.and_then(|folder| folder.rsplit('/').next()).unwrap_or(&self.name)
    }

    /// The articles of a subject or a file, and how many more it has.
    fn page(&self, index: &Connection, page: &str) -> Result<(Vec<Article>, usize)> {
        let key = name_key(page);
        let (mut articles, mut count) = match names::resolve(index, &key)? {
            Some((title, _)) => {
                let count = "SELECT count(*) FROM names WHERE key = ? AND rank = 0";
                (
                    titled(index, &title)?,
                    index.query_row(count, [name_key(&title)], |row| row.get::<_, u32>(0))? as usize,
                )
            }
            None => {
                let of_file = "FROM records WHERE file = (SELECT id FROM files WHERE path = ?)";
                let count = index
                    .query_row(&format!("SELECT count(*) {of_file}"), [page], |row| row.get::<_, u32>(0))?;
                (
                    load(index, &format!("SELECT body {of_file} ORDER BY id LIMIT {READ_ROWS}"), [page])?,
                    count as usize,
                )
            }
        };
        for large in large::unindexed(index)?.iter().filter(|large| large.table.source == page) {
            articles.extend(self.rows_with(large, &[], READ_ROWS.saturating_sub(articles.len()))?);
            count += large.table.rows;
        }
        if articles.is_empty() {
            articles = self.search_large(index, page, 1000)?;
            articles.retain(|article| name_key(&article.title) == key);
            count = articles.len();
            articles.truncate(READ_ROWS);
        }
        let more = count.saturating_sub(articles.len());
        Ok((articles, more))
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.index().query_row(
            "SELECT NOT EXISTS (SELECT 1 FROM records) AND NOT EXISTS (SELECT 1 FROM tables) AND NOT EXISTS (SELECT 1 FROM pictures)",
            [],
            |row| row.get(0),
        )?)
    }
}

fn decoded<T: serde::de::DeserializeOwned>(body: &str) -> Result<T> {
    serde_json::from_str(body).map_err(|cause| {
        Error(format!("the library's index is damaged ({cause}); delete the store's `libraries` folder"))
    })
}

/// The articles whose bodies a query selects.
fn load(index: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Article>> {
    let mut query = index.prepare_cached(sql)?;
    let mut rows = query.query(parameters)?;
    let (mut articles, mut bytes) = (Vec::new(), 0);
    while let Some(row) = rows.next()? {
        let body: String = row.get(0)?;
        bytes += body.len();
        if bytes > MAX_LOADED_BYTES {
            return Err(Error(format!(
                "that takes in more than {} MB of the library; name the subjects, or point --library at one folder or file",
                MAX_LOADED_BYTES >> 20
            )));
        }
        articles.push(decoded(&body)?);
    }
    Ok(articles)
}

fn titled(index: &Connection, title: &str) -> Result<Vec<Article>> {
    let sql = "SELECT body FROM names JOIN records ON records.id = record WHERE key = ? AND rank = 0 ORDER BY record LIMIT 50";
    load(index, sql, [name_key(title)])
}

#[async_trait]
impl Source for Library {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_private(&self) -> bool {
        true
    }

    fn contents(&self) -> Result<crate::Contents> {
        let sql = "SELECT EXISTS (SELECT 1 FROM records WHERE NOT is_row), EXISTS (SELECT 1 FROM pictures)";
        let (has_pages, has_pictures) = self.index().query_row(sql, [], |row| row.try_into())?;
        Ok(crate::Contents { has_pages, has_pictures })
    }

    async fn search_text(&self, query: &str) -> Result<Vec<Passage>> {
        let index = self.index();
        let rows = self.search_large(&index, query, crate::PASSAGES_SHOWN + 1)?;
        let rows = rows.iter().map(|row| row.passage(&row.sections[0]));
        search::passages(&index, query)?
            .into_iter()
            .chain(rows)
            .map(|passage| names::annotate(&index, passage))
            .collect()
    }

    async fn read_page(&self, page: &str, wanted: &[String]) -> Result<Option<Excerpt>> {
        let index = self.index();
        let (articles, more) = self.page(&index, page)?;
        let mut reading = Excerpt { more, ..focus::read(&articles, wanted) };
        reading.passages = reading
            .passages
            .into_iter()
            .map(|passage| names::annotate(&index, passage))
            .collect::<Result<_>>()?;
        Ok((!articles.is_empty()).then_some(reading))
    }

    fn tables(&self, reach: Reach) -> Result<Tables> {
        self.shared_tables(reach)
    }

    fn shapes(&self) -> Vec<(String, Result<String>)> {
        self.geojson()
    }

    async fn search_images(&self, query: &str) -> Result<Vec<Candidate>> {
        pictures::search(&self.index(), query)
    }

    async fn all_pictures(&self, limit: usize) -> Result<Vec<Candidate>> {
        pictures::all(&self.index(), limit)
    }

    async fn fetch_picture(&self, candidate: &Candidate) -> Result<Vec<u8>> {
        self.read_picture(&candidate.address).map_err(Error)
    }

    fn catalog(&self) -> Option<&dyn Catalog> {
        Some(self)
    }
}

#[async_trait]
impl Catalog for Library {
    async fn names_in(&self, text: &str) -> Result<Vec<Named>> {
        self.index_large()?;
        names::find(&self.index(), text)
    }

    async fn articles(&self, titles: &[String], _interest: &str) -> Result<Vec<Article>> {
        let index = self.index();
        Ok(titles.iter().map(|title| titled(&index, title)).collect::<Result<Vec<_>>>()?.concat())
    }

    async fn collections(&self) -> Result<Vec<Collection>> {
        self.index_large()?;
        let index = self.index();
        let mut query = index
            .prepare_cached("SELECT collection, label, count(*) FROM records GROUP BY collection, label")?;
        let rows = query.query_map([], |row| {
            Ok(Collection { id: row.get(0)?, label: row.get(1)?, size: row.get::<_, u32>(2)? as usize })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    async fn members(&self, collection: &str, limit: usize) -> Result<Vec<Article>> {
        let limit = u32::try_from(limit).unwrap_or(u32::MAX);
        load(
            &self.index(),
            "SELECT body FROM records WHERE collection = ? ORDER BY label, id LIMIT ?",
            params![collection, limit],
        )
    }
}
