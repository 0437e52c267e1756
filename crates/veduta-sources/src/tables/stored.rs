//! Rows on disk. Each imported file has a SQLite file of its own, named for its content, which never changes.
//!
//! A table's typed values are in a table with its stored name. Its cells as written are in blocks of lines beside it.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rusqlite::{Connection, OpenFlags, params};
use tempfile::TempPath;
use veduta_table::Table;
use veduta_table::import::{Cell, Imported};

use crate::read::rows::written;
use crate::{Error, Result};

const BLOCK_ROWS: usize = 128;
/// Values bound to one statement. Many rows at a time cost half as much as one.
const BATCH_VALUES: usize = 512;

/// The stored name of a file's table.
pub fn name(file: &str, place: usize) -> String {
    format!("t{file}_{place}")
}

pub fn path(folder: &Path, stored: &str) -> PathBuf {
    folder.join(stored.split('_').next().unwrap_or(stored)).with_extension("sqlite")
}

fn create(database: &Connection, name: &str, table: &Table) -> rusqlite::Result<()> {
    // Under REAL, a whole number is stored in as few bytes as it needs.
    let declared =
        table.columns.iter().enumerate().map(|(at, column)| {
            format!("c{at}{}", if column.ty.kind.holds_numbers() { " REAL" } else { "" })
        });
    database.execute_batch(&format!(
        "CREATE TABLE {name} (id INTEGER PRIMARY KEY, {});
        CREATE TABLE {name}_written (first INTEGER PRIMARY KEY, lines TEXT NOT NULL)",
        declared.format(", ")
    ))
}

fn write_values(database: &Connection, name: &str, imported: &Imported) -> rusqlite::Result<()> {
    let columns = &imported.table.columns;
    let marks = format!("({})", vec!["?"; columns.len() + 1].join(","));
    let insert = |rows: usize| {
        database.prepare(&format!("INSERT INTO {name} VALUES {}", vec![marks.as_str(); rows].join(",")))
    };
    let batch = (BATCH_VALUES / columns.len()).clamp(1, imported.height().max(1));
    let mut statement = insert(batch)?;
    for start in (0..imported.height()).step_by(batch) {
        let rows = start..imported.height().min(start + batch);
        if rows.len() < batch {
            statement = insert(rows.len())?;
        }
        for (row, first) in rows.zip((1..).step_by(columns.len() + 1)) {
            // Given no id, SQLite takes the next without a search.
            let follows = row > 0 && imported.number_of(row - 1) + 1 == imported.number_of(row);
            statement.raw_bind_parameter(first, (!follows).then(|| imported.number_of(row)))?;
            for (column, place) in (0..columns.len()).zip(first + 1..) {
                match imported.cell(row, column) {
                    Cell::Blank => statement.raw_bind_parameter(place, rusqlite::types::Null),
                    Cell::Number(number) => statement.raw_bind_parameter(place, number),
                    Cell::Text(text) => statement.raw_bind_parameter(place, text),
                }?;
            }
        }
        statement.raw_execute()?;
    }
    Ok(())
}

/// A line is the row's number and its cells, with tabs between. No cell holds a tab or a line break.
fn write_cells(
    database: &Connection,
    name: &str,
    imported: &Imported,
    last_cells: &[String],
) -> rusqlite::Result<()> {
    let (mut insert, mut lines) =
        (database.prepare(&format!("INSERT INTO {name}_written VALUES (?, ?)"))?, String::new());
    for start in (0..imported.height()).step_by(BLOCK_ROWS) {
        lines.clear();
        for row in start..imported.height().min(start + BLOCK_ROWS) {
            write!(lines, "{}", imported.number_of(row)).expect("a string takes any text");
            lines.extend(
                written(imported, row)
                    .chain(last_cells.get(row).map(String::as_str))
                    .flat_map(|cell| ["\t", cell]),
            );
            lines.push('\n');
        }
        insert.execute(params![imported.number_of(start), lines])?;
    }
    Ok(())
}

/// A file of rows, which takes its place only once it is whole.
pub struct Draft {
    database: Connection,
    file: TempPath,
}

impl Draft {
    const UNNAMED: &str = "unnamed";

    fn new(folder: &Path, is_large: bool) -> Result<Self> {
        std::fs::create_dir_all(folder).map_err(Error::of_the_index)?;
        let file = tempfile::NamedTempFile::new_in(folder).map_err(Error::of_the_index)?.into_temp_path();
        let database = Connection::open_with_flags(
            &file,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        let page_size = if is_large { 65536 } else { 1024 };
        database.execute_batch(&format!(
            "PRAGMA page_size = {page_size}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN"
        ))?;
        Ok(Self { database, file })
    }

    fn add(&self, name: &str, imported: &Imported, last_cells: &[String]) -> Result<()> {
        write_values(&self.database, name, imported)?;
        Ok(write_cells(&self.database, name, imported, last_cells)?)
    }

    fn keep(self, folder: &Path, stored: &str) -> Result<()> {
        self.database.execute_batch("COMMIT")?;
        drop(self.database);
        self.file.persist(path(folder, stored)).map_err(|failure| Error::of_the_index(failure.error))
    }

    /// The rows of one long table. Its name rests on its file's hash, and so comes last.
    pub fn of_sections(folder: &Path, sections: impl IntoIterator<Item = Imported>) -> Result<Self> {
        let draft = Self::new(folder, true)?;
        for (at, section) in sections.into_iter().enumerate() {
            if at == 0 {
                create(&draft.database, Self::UNNAMED, &section.table)?;
            }
            draft.add(Self::UNNAMED, &section, &[])?;
        }
        Ok(draft)
    }

    pub fn keep_as(self, folder: &Path, stored: &str) -> Result<()> {
        self.database.execute_batch(&format!(
            "ALTER TABLE {0} RENAME TO {stored}; ALTER TABLE {0}_written RENAME TO {stored}_written",
            Self::UNNAMED
        ))?;
        self.keep(folder, stored)
    }
}

/// Stores one file's tables, each with any cells that are to follow its rows' own.
pub fn write(folder: &Path, tables: &[(&Imported, &[String])]) -> Result<()> {
    let Some((first, _)) = tables.first() else { return Ok(()) };
    let draft = Draft::new(folder, tables.iter().any(|(table, _)| table.height() > 10_000))?;
    for (imported, last_cells) in tables {
        let name = &imported.table.parts[0].stored;
        create(&draft.database, name, &imported.table)?;
        draft.add(name, imported, last_cells)?;
    }
    draft.keep(folder, &first.table.parts[0].stored)
}

/// A stored table's cells as written.
pub struct Written {
    database: Connection,
    name: String,
}

impl Written {
    pub fn open(folder: &Path, stored: &str) -> Result<Self> {
        let database = Connection::open_with_flags(path(folder, stored), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        Ok(Self { database, name: format!("{stored}_written") })
    }

    pub fn row(&self, number: u32) -> Result<Vec<String>> {
        let sql = format!("SELECT lines FROM {} WHERE first <= ? ORDER BY first DESC LIMIT 1", self.name);
        let start = format!("{number}\t");
        Ok(self.database.prepare_cached(&sql)?.query_row([number], |block| {
            let line = block.get_ref(0)?.as_str()?.lines().find_map(|line| line.strip_prefix(&start));
            Ok(line.unwrap_or_default().split('\t').map(str::to_owned).collect())
        })?)
    }

    /// The first `limit` things that `pick` makes of rows. It is shown every row that holds `word`, and others.
    pub fn find<T>(
        &self,
        word: &str,
        limit: usize,
        mut pick: impl FnMut(&[&str]) -> Option<T>,
    ) -> Result<Vec<T>> {
        let (word, mut found) = (word.to_lowercase(), Vec::new());
        let mut query = self.database.prepare(&format!("SELECT lines FROM {} ORDER BY first", self.name))?;
        let mut blocks = query.query([])?;
        while found.len() < limit
            && let Some(block) = blocks.next()?
        {
            let lines = block.get_ref(0)?.as_str().unwrap_or_default();
            let lowered = lines.to_lowercase();
            if lowered.contains(&word) {
                let holding =
                    lines.lines().zip(lowered.lines()).filter(|(_, lowered)| lowered.contains(&word));
                found.extend(
                    holding
                        .filter_map(|(line, _)| pick(&line.split('\t').skip(1).collect_vec()))
                        .take(limit - found.len()),
                );
            }
        }
        Ok(found)
    }
}
