//! Keeping the index in step with the files.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::{Duration, UNIX_EPOCH};

use itertools::Itertools;
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};
use veduta_core::evidence::Origin;
use veduta_core::text::{name_key, search_terms};
use veduta_table::Table;
use veduta_table::corrections::{self, Corrections};
use veduta_table::import::Imported;
use walkdir::WalkDir;

use super::large::INDEXED_ROWS;
use super::skipped::{Skipper, is_own_page};
use super::watch::Extent;
use super::{INDEX_FAULT, Library, long, pictures, tables};
use crate::read::rows::{self, RowForm};
use crate::read::{self, Format};
use crate::tables::stored;
use crate::{Article, Error, Result};

pub const SECTION_BITS: u32 = 20;
const MAX_FILES: usize = 1_000_000;
/// Work is kept every so many files, so that an interrupted first indexing goes on where it stopped.
const BATCH: usize = 5000;

/// A second process waits here, and then finds the work done.
pub fn take_turn(lock: &Path) -> Result<File> {
    let folder = lock.parent().unwrap_or(lock);
    let locked = std::fs::create_dir_all(folder)
        .and_then(|()| File::create(lock))
        .and_then(|file| file.lock().map(|()| file));
    locked.map_err(|cause| Error(format!("{INDEX_FAULT} cannot be written in {}: {cause}", folder.display())))
}

/// Tells a sweep that the index is in use, for as long as it is held.
pub fn mark_open(index: &Path) -> Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(index.with_extension("open"))
        .and_then(|file| file.lock_shared().map(|()| file))
        .map_err(Error::of_the_index)
}

pub fn connect(file: &Path) -> Result<Connection> {
    let mut index = Connection::open(file)?;
    index.busy_timeout(Duration::from_secs(30))?;
    index.set_prepared_statement_cache_capacity(32);
    index.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000")?;
    if !index.table_exists(None, "files")? {
        let creation = index.transaction()?;
        creation.execute_batch(include_str!("schema.sql"))?;
        creation.commit()?;
    }
    Ok(index)
}

fn stamp(metadata: &Metadata) -> String {
    let modified =
        metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    // A copy can keep both size and modification time, but not this.
    #[cfg(unix)]
    let changed = (
        std::os::unix::fs::MetadataExt::ctime(metadata),
        std::os::unix::fs::MetadataExt::ctime_nsec(metadata),
    );
    #[cfg(not(unix))]
    let changed = (0, 0);
    format!("{} {} {}.{}", metadata.len(), modified.as_nanos(), changed.0, changed.1)
}

/// A file's pages and entries, and its tables.
#[derive(Default)]
struct Read {
    articles: Vec<Article>,
    tables: Vec<(Imported, Option<RowForm>)>,
    /// A table whose rows were stored as they were read.
    long: Option<(Table, RowForm)>,
}

impl Read {
    fn of(
        mut contents: read::Contents,
        path: &str,
        bytes: Vec<u8>,
        corrections: &Corrections,
    ) -> std::result::Result<Self, String> {
        contents
            .sheets
            .iter_mut()
            .for_each(|sheet| sheet.grid.corrections = corrections.of_sheet(&sheet.grid.label));
        let hash =
            if contents.sheets.is_empty() { String::new() } else { format!("{:x}", Sha256::digest(&bytes)) };
        drop(bytes);
        let mut tables: Vec<_> =
            contents.sheets.into_iter().map(read::Sheet::tables).flatten_ok().try_collect()?;
        if let Some(note) = contents.notes.first().filter(|_| tables.is_empty()) {
            return Err(note.clone());
        }
        let named = tables.iter_mut().map(|(imported, _)| &mut imported.table).collect();
        tables::identify(named, path, &hash, corrections, &contents.notes);
        Ok(Self { articles: contents.articles, tables, long: None })
    }
}

impl Library {
    /// Reads the files that are new or changed, and forgets those that are gone. What it gives changes when any file does.
    pub fn refresh(&self, progress: &dyn Fn(usize, usize)) -> Result<[u8; 32]> {
        let mut watch = self.watch.lock().unwrap_or_else(PoisonError::into_inner);
        watch.unchanged_state().map_or_else(|| watch.during(|extent| self.walk(extent, progress)), Ok)
    }

    fn walk(&self, extent: &mut Extent, progress: &dyn Fn(usize, usize)) -> Result<[u8; 32]> {
        let (_turn, mut index) = (take_turn(&self.lock)?, self.index());
        let mut known: HashMap<String, String> = index
            .prepare("SELECT path, stamp FROM files")?
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<rusqlite::Result<_>>()?;
        let (mut changed, mut skipper, mut state) = (Vec::new(), Skipper::default(), Sha256::new());
        let walk = WalkDir::new(&self.target)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !skipper.skips(entry));
        for (count, entry) in walk.enumerate() {
            if count >= MAX_FILES {
                return Err(Error(format!(
                    "the library has more than {MAX_FILES} files; point --library at a smaller folder"
                )));
            }
            extent.note_entry(&entry);
            let (path, stamp) = match &entry {
                Ok(entry)
                    if !entry.file_type().is_file()
                        || super::shapes::is_geojson(&entry.file_name().to_string_lossy())
                        || Format::of(&entry.file_name().to_string_lossy()).is_none() =>
                {
                    continue;
                }
                Ok(entry) => {
                    let beside = entry.path().with_added_extension(&corrections::ENDING[1..]);
                    let both = entry.metadata().ok().into_iter().chain(beside.metadata());
                    (entry.path(), both.inspect(|own| extent.note_file(own)).map(|own| stamp(&own)).collect())
                }
                Err(failure) => (failure.path().unwrap_or(&self.target), String::new()),
            };
            let path = path
                .strip_prefix(&self.root)
                .unwrap_or(path)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            [&path, "\0", &stamp, "\0"].iter().for_each(|part| state.update(part));
            if known.remove(&path).is_none_or(|old| old != stamp || stamp.is_empty()) {
                changed.push((path, stamp));
            }
        }
        if known.is_empty() && changed.is_empty() {
            return Ok(state.finalize().into());
        }
        let removal = index.transaction()?;
        known.keys().try_for_each(|path| forget(&removal, path))?;
        removal.execute_batch("DELETE FROM tables WHERE file IS NULL; DELETE FROM tabulated")?;
        removal.commit()?;
        for (number, files) in changed.chunks(BATCH).enumerate() {
            let batch = index.transaction()?;
            for (done, (path, stamp)) in files.iter().enumerate() {
                progress(number * BATCH + done, changed.len());
                forget(&batch, path)?;
                self.add_file(&batch, path, stamp)?;
            }
            batch.commit()?;
        }
        self.drop_unused_rows(&index).map(|()| state.finalize().into())
    }

    /// The outer error is the machine's fault, and is not held against the file.
    fn read_file(&self, path: &str, format: Option<Format>) -> Result<std::result::Result<Read, String>> {
        if format == Some(Format::Delimited)
            && let Some(read) = self.read_long(path)?
        {
            return Ok(read);
        }
        let (format, bytes) = match self.bytes_of(path, format) {
            Ok((Format::Picture, _)) => return Ok(Ok(Read::default())),
            Ok((Format::Html, bytes)) if is_own_page(&bytes) => return Ok(Ok(Read::default())),
            Ok(found) => found,
            Err(problem) => return Ok(Err(problem)),
        };
        let contents = read::confined::within_limits(format, file_stem(path), &bytes)
            .map_err(|why| Error(format!("{INDEX_FAULT} was not finished, at {path}: {why}")))?;
        Ok(contents.and_then(|contents| Read::of(contents, path, bytes, &self.corrections_of(path)?)))
    }

    /// None for a file that is to be read whole.
    fn read_long(&self, path: &str) -> Result<Option<std::result::Result<Read, String>>> {
        let Ok((file, length)) = self.file_inside(path) else { return Ok(None) };
        if length > *long::BYTES.end() {
            return Ok(Some(Err(format!("it is over {} MB; split it", long::BYTES.end() >> 20))));
        }
        let corrections = long::BYTES.contains(&length).then(|| self.corrections_of(path));
        let Some(Ok(corrections)) = corrections else { return Ok(None) };
        let most = Format::Delimited.max_bytes();
        Ok(match long::import(&file, path, &corrections, &self.rows)? {
            Ok(long) => Some(Ok(Read { long: Some(long), ..Read::default() })),
            Err(why) => (length > most).then(|| {
                Err(format!("a file of over {} MB must be one plain table ({why}); split it", most >> 20))
            }),
        })
    }

    fn corrections_of(&self, path: &str) -> std::result::Result<Corrections, String> {
        let name = format!("{path}{}", corrections::ENDING);
        if !self.root.join(&name).exists() {
            return Ok(Corrections::default());
        }
        let read = self.bytes_of(&name, Some(Format::Text));
        let parsed = read.and_then(|(_, bytes)| {
            toml::from_str(&read::text(&bytes)).map_err(|why| why.message().to_owned())
        });
        parsed.map_err(|why| format!("its corrections in {name} cannot be read: {why}"))
    }

    /// A file's place on disk, and its length.
    fn file_inside(&self, path: &str) -> std::result::Result<(PathBuf, u64), String> {
        let file = self.root.join(path);
        let metadata = std::fs::metadata(&file).map_err(|cause| cause.to_string())?;
        // A cloned or unzipped folder may carry a link to any file of the user's.
        if !file.canonicalize().is_ok_and(|real| real.starts_with(&self.root)) {
            return Err("it is a link to somewhere outside the library; add that place with --library".into());
        }
        Ok((file, metadata.len()))
    }

    fn bytes_of(&self, path: &str, format: Option<Format>) -> std::result::Result<(Format, Vec<u8>), String> {
        let (file, length) = self.file_inside(path)?;
        let format = format.ok_or("it cannot be opened; check its permissions")?;
        if format == Format::Picture {
            return Ok((format, Vec::new()));
        }
        if length > format.max_bytes() {
            return Err(format!("it is over {} MB; split it", format.max_bytes() >> 20));
        }
        Ok((format, std::fs::read(&file).map_err(|cause| cause.to_string())?))
    }

    pub(super) fn origin_of(&self, path: &str) -> Origin {
        let modified = std::fs::metadata(self.root.join(path)).and_then(|metadata| metadata.modified());
        let time = modified.ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
        Origin { time: time.map(|time| format!("{time:.0}")), ..Origin::at(path) }
    }

    fn add_file(&self, index: &Connection, path: &str, stamp: &str) -> Result<()> {
        let format = Format::of(path);
        let read = self.read_file(path, format)?;
        let file = index
            .prepare_cached("INSERT INTO files (path, stamp, problem) VALUES (?, ?, ?)")?
            .insert(params![path, stamp, read.as_ref().err()])?;
        if format == Some(Format::Picture) && read.is_ok() {
            pictures::add(index, file, None, path, "")?;
        }
        let Read { mut articles, tables, long } = read.unwrap_or_default();
        if let Some((table, form)) = long {
            tables::add(index, Some(file), &table, Some(&form))?;
        }
        stored::write(&self.rows, &tables.iter().map(|(imported, _)| (imported, &[][..])).collect_vec())?;
        for (imported, form) in &tables {
            let id = tables::add(index, Some(file), &imported.table, form.as_ref())?;
            if let Some(form) = form.as_ref().filter(|_| imported.height() <= INDEXED_ROWS) {
                articles.extend(rows::articles(imported, form));
                index.prepare_cached("UPDATE tables SET is_indexed = 1 WHERE id = ?")?.execute([id])?;
            }
        }
        let origin = self.origin_of(path);
        articles.iter_mut().for_each(|article| article.origin = origin.clone());
        self.add_articles(index, file, path, &articles)
    }

    pub(super) fn add_articles(
        &self,
        index: &Connection,
        file: i64,
        path: &str,
        articles: &[Article],
    ) -> Result<()> {
        for article in articles {
            let (collection, label) = self.collection_of(path, article, articles.len());
            let body = serde_json::to_string(article).expect("an article has string keys");
            let id = index
                .prepare_cached("INSERT INTO records (file, title, collection, label, is_row, sections, body) VALUES (?, ?, ?, ?, ?, ?, ?)")?
                .insert(params![file, article.title, collection, label, !article.name_column.is_empty(), article.sections.len() as u32, body])?;
            add_names(index, id, article, (articles.len() == 1).then(|| file_stem(path)))?;
            add_terms(index, id, article)?;
            for shown in &article.pictures {
                if let Some(target) = pictures::resolve(path, &shown.target) {
                    pictures::add(index, file, Some(id), &target, &shown.caption)?;
                }
            }
        }
        Ok(())
    }

    /// Rows and entries belong with their table or guide, and pages with their folder.
    fn collection_of(&self, path: &str, article: &Article, articles_in_file: usize) -> (String, String) {
        let folder = folder_of(path).unwrap_or_default();
        let folder_name = self.folder_name(folder_of(path)).replace(['_', '-'], " ");
        let has_facts = || article.fields().filter(|(_, field)| field.key.is_some()).count() >= 2;
        match article.group.as_str() {
            // The introduction to a guide or table is not a subject beside them.
            "" if articles_in_file > 1 && !has_facts() => (format!("{path}#"), String::new()),
            "" => (format!("{folder}/"), folder_name),
            group => (format!("{path}#{group}"), format!("{group}: {}", article.name_column)),
        }
    }
}

pub fn folder_of(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(folder, _)| folder)
}

pub fn file_stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn add_names(index: &Connection, id: i64, article: &Article, file_name: Option<&str>) -> Result<()> {
    let aliases = article.aliases.iter().map(|alias| (1, alias.as_str()));
    for (rank, name) in
        std::iter::once((0, article.title.as_str())).chain(aliases).chain(file_name.map(|name| (2, name)))
    {
        index.prepare_cached("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)")?.execute(params![
            name_key(name),
            rank,
            id,
            name
        ])?;
    }
    Ok(())
}

fn add_terms(index: &Connection, id: i64, article: &Article) -> Result<()> {
    let terms = |texts: &mut dyn Iterator<Item = &String>| {
        texts.flat_map(|text| search_terms(text)).collect::<Vec<_>>().join(" ")
    };
    let title = terms(&mut [&article.title, &article.group].into_iter().chain(&article.aliases));
    let mut insert =
        index.prepare_cached("INSERT INTO passage_terms (rowid, title, label, text) VALUES (?, ?, ?, ?)")?;
    for (position, section) in (0..1 << SECTION_BITS).zip(&article.sections) {
        let label = terms(
            &mut section.headings.iter().chain(section.fields.iter().filter_map(|field| field.key.as_ref())),
        );
        insert.execute(params![
            id << SECTION_BITS | position,
            title,
            label,
            terms(&mut section.fields.iter().map(|field| &field.text))
        ])?;
    }
    Ok(())
}

fn forget(index: &Connection, path: &str) -> Result<()> {
    let mut find = index.prepare_cached("SELECT id FROM files WHERE path = ?")?;
    let Some(file) = find.query_map([path], |row| row.get::<_, i64>(0))?.next().transpose()? else {
        return Ok(());
    };
    let mut articles = index.prepare_cached("SELECT id, sections FROM records WHERE file = ?")?;
    for article in articles.query_map([file], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)))? {
        let (id, sections) = article?;
        for position in 0..sections {
            index
                .prepare_cached("DELETE FROM passage_terms WHERE rowid = ?")?
                .execute([id << SECTION_BITS | position])?;
        }
    }
    index
        .prepare_cached("DELETE FROM picture_terms WHERE rowid IN (SELECT id FROM pictures WHERE file = ?)")?
        .execute([file])?;
    index.prepare_cached("DELETE FROM files WHERE id = ?")?.execute([file])?;
    Ok(())
}
