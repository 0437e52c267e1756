//! The tables of a run's sources, and queries over them.

mod engine;
mod functions;
pub(crate) mod pages;
pub(crate) mod stored;

use std::path::PathBuf;
use std::sync::Arc;

use veduta_core::text::Language;
use veduta_table::query::{self, Answer, Context};
use veduta_table::{Table, names};

use self::engine::Sqlite;
use crate::{Error, Result, Source};

/// Which tables are wanted. Those of pages are made from a whole folder, on first use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Files,
    FilesAndPages,
}

/// What a request is about, for a source that makes a table to suit it.
#[derive(Debug, Clone, Copy)]
pub struct About<'a> {
    /// Its words, with commas where no name can be.
    pub names: &'a str,
    /// The words that its columns may be called by.
    pub interest: &'a str,
}

#[derive(Debug, Clone, Default)]
pub struct Tables {
    pub list: Vec<Arc<Table>>,
    /// Files that could not be read, each with the reason.
    pub unread: Vec<String>,
    /// What the libraries are called.
    pub names: Vec<String>,
    /// Where the rows are stored.
    pub(crate) folders: Vec<PathBuf>,
    /// Holds the rows of a table that was made for one request.
    pub(crate) _scratch: Option<Arc<tempfile::TempDir>>,
}

impl Tables {
    /// No two have one name.
    pub fn of(sources: &[Arc<dyn Source>], reach: Reach) -> Result<Self> {
        let mut all = Self::default();
        for source in sources {
            let Self { list, unread, names, folders, .. } = source.tables(reach)?;
            all.list.extend(list);
            all.unread.extend(unread);
            all.names.extend(names);
            all.folders.extend(folders);
        }
        let distinct = names::distinct(all.list.iter().map(|table| table.name.clone()));
        let renamed = all.list.iter_mut().zip(distinct).filter(|(table, name)| table.name != *name);
        renamed.for_each(|(table, name)| Arc::make_mut(table).name = name);
        Ok(all)
    }

    /// `earlier` holds the name and SQL of each result that the query may select from. The error says what to mend.
    pub fn ask(
        sources: &[Arc<dyn Source>],
        sql: &str,
        earlier: &[(String, String)],
        request: &str,
        language: Language,
    ) -> Result<Answer> {
        let mut tables = Self::of(sources, Reach::Files)?;
        if query::check(sql, Context { tables: &tables.list, earlier, request, language }).is_err() {
            tables = Self::of(sources, Reach::FilesAndPages)?;
        }
        tables.answer(sql, earlier, request, language)
    }

    /// The same, on these tables alone.
    pub fn answer(
        &self,
        sql: &str,
        earlier: &[(String, String)],
        request: &str,
        language: Language,
    ) -> Result<Answer> {
        let context = Context { tables: &self.list, earlier, request, language };
        query::answer(sql, context, &mut Sqlite::new(&self.folders)?).map_err(Error)
    }
}
