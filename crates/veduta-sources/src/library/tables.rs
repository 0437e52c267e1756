//! A library's tables: storing each file's, naming them, and the other ways to see them.

use std::collections::HashSet;
use std::sync::{Arc, PoisonError};

use itertools::Itertools;
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};
use veduta_table::corrections::Corrections;
use veduta_table::{Form, Table, derive, names};

use super::index::{file_stem, folder_of};
use super::{Library, decoded};
use crate::read::Format;
use crate::read::rows::RowForm;
use crate::tables::{Reach, Tables, stored};
use crate::{Error, Result};

/// A sheet or heading names its table where a file has several.
fn names_for(path: &str, tables: &[&Table]) -> Vec<String> {
    let name = |table: &&Table| match table.label.as_str() {
        label if label.is_empty() || tables.len() == 1 || label.chars().count() > 60 => {
            file_stem(path).to_owned()
        }
        label => label.to_owned(),
    };
    names::distinct(tables.iter().map(name))
}

/// Gives a file's tables their names, and says where their rows will be stored.
pub fn identify(
    tables: Vec<&mut Table>,
    path: &str,
    hash: &str,
    corrections: &Corrections,
    notes: &[String],
) {
    let names = names_for(path, &tables.iter().map(|table| &**table).collect_vec());
    let file = format!("{:.24x}", Sha256::digest(format!("{hash} {:?} {corrections:?}", Format::of(path))));
    for (place, (table, name)) in tables.into_iter().zip(names).enumerate() {
        (table.name, table.source) = (name, path.to_owned());
        table.notes.extend_from_slice(notes);
        let part = &mut table.parts[0];
        (part.stored, part.file, part.hash) = (stored::name(&file, place), path.to_owned(), hash.to_owned());
    }
}

pub fn add(index: &Connection, file: Option<i64>, table: &Table, form: Option<&RowForm>) -> Result<i64> {
    let [body, form] =
        [serde_json::to_string(table).ok(), form.and_then(|form| serde_json::to_string(form).ok())];
    let mut insert =
        index.prepare_cached("INSERT INTO tables (file, stored, row_form, body) VALUES (?, ?, ?, ?)")?;
    Ok(insert.insert(params![file, table.parts[0].stored, form, body])?)
}

/// Changes with each write to the index, by another process or by this one.
pub type Generation = (i64, u64);

/// A workbook or folder: its name, what its members are called, and each one's label and place among the tables.
type Family = (String, &'static str, Vec<(String, usize)>);

/// Each group of tables with one header, as one table. Where they cannot be one, they say why.
fn stack(tables: &mut [Table], groups: Vec<Family>) -> Vec<Table> {
    let mut stacked = Vec::new();
    for (name, heading, members) in groups {
        let alike = members.into_iter().into_group_map_by(|(_, at)| derive::header_key(&tables[*at]));
        for members in
            alike.into_values().filter(|members| members.len() > 1).sorted_by_key(|members| members[0].1)
        {
            let labels = names::distinct(members.iter().map(|(label, _)| label.clone()));
            match derive::stacked(
                &name,
                heading,
                &labels.into_iter().zip(members.iter().map(|(_, at)| &tables[*at])).collect_vec(),
            ) {
                Ok(table) if heading == "File" => stacked
                    .push(Table { source: format!("{}/", folder_of(&table.source).unwrap_or(".")), ..table }),
                Ok(table) => stacked.push(table),
                Err(why) => tables[members[0].1]
                    .notes
                    .push(format!("It is not offered as one with the tables that share its header: {why}.")),
            }
        }
    }
    stacked
}

impl Library {
    fn stacks(&self, tables: &mut [Table]) -> Vec<Table> {
        let written = (0..tables.len()).filter(|at| tables[*at].form == Form::AsWritten).collect_vec();
        let files = written.chunk_by(|a, b| tables[*a].source == tables[*b].source).collect_vec();
        let labelled = |at: &usize| (tables[*at].name.clone(), *at);
        let of_files = files.iter().filter(|file| file.len() > 1).map(|file| {
            let path = &tables[file[0]].source;
            let heading = if Format::of(path) == Some(Format::Spreadsheet) { "Sheet" } else { "Table" };
            (file_stem(path).to_owned(), heading, file.iter().map(labelled).collect())
        });
        let alone = files.iter().filter(|file| file.len() == 1).map(|file| labelled(&file[0]));
        let folders = alone.into_group_map_by(|(_, at)| folder_of(&tables[*at].source)).into_iter().sorted();
        let of_folders =
            folders.map(|(folder, members)| (self.folder_name(folder).to_owned(), "File", members));
        let groups = of_files.chain(of_folders).collect();
        stack(tables, groups)
    }

    pub(super) fn shared_tables(&self, reach: Reach) -> Result<Tables> {
        let mut loaded = self.loaded[reach as usize].lock().unwrap_or_else(PoisonError::into_inner);
        // Taken before they are read, so that a write meanwhile has them read again.
        let generation = {
            let index = self.index();
            (index.pragma_query_value(None, "data_version", |row| row.get(0))?, index.total_changes())
        };
        let tables = match loaded.take() {
            Some((own, tables)) if own == generation => tables,
            _ => self.all_tables(reach)?,
        };
        *loaded = Some((generation, tables.clone()));
        Ok(tables)
    }

    fn all_tables(&self, reach: Reach) -> Result<Tables> {
        let mut sql = "SELECT body FROM tables JOIN files ON files.id = file WHERE row_form IS NOT NULL ORDER BY path, tables.id";
        if reach == Reach::FilesAndPages {
            self.tabulate_pages()?;
            // A fact box is a table by itself only where its page is no row of one.
            sql = "SELECT body FROM tables LEFT JOIN files ON files.id = file WHERE row_form IS NOT NULL OR file IS NULL OR file NOT IN \
                (SELECT file FROM records JOIN tabulated USING (collection) WHERE is_table) ORDER BY file IS NULL, path, tables.id";
        }
        let bodies: Vec<String> =
            self.index().prepare_cached(sql)?.query_map([], |row| row.get(0))?.try_collect()?;
        let mut tables: Vec<Table> = bodies.iter().map(|body| decoded(body)).try_collect()?;
        let stacks = self.stacks(&mut tables);
        // Sheets of one name in several workbooks are told apart by their files.
        let shared: HashSet<String> =
            tables.iter().map(|table| names::key(&table.name)).duplicates().collect();
        for table in tables
            .iter_mut()
            .filter(|table| shared.contains(&names::key(&table.name)) && table.name == table.label)
        {
            table.name = format!("{} {}", file_stem(&table.source), table.name);
        }
        tables.extend(stacks);
        let distinct = names::distinct(tables.iter().map(|table| table.name.clone()));
        tables.iter_mut().zip(distinct).for_each(|(table, name)| table.name = name);
        let problems = self.problems()?;
        for table in tables.iter_mut().filter(|table| table.source.ends_with('/')) {
            let is_of_pages = table.form == Form::Pages;
            let is_alike = |file: &str| match Format::of(file) {
                Some(Format::Delimited | Format::Spreadsheet) => !is_of_pages,
                format => table.parts.iter().any(|part| {
                    is_of_pages && format != Some(Format::Unsupported) || Format::of(&part.file) == format
                }),
            };
            let mut beside = problems
                .iter()
                .map(|problem| &problem.file)
                .filter(|file| folder_of(file).unwrap_or(".") == table.source.trim_end_matches('/'));
            table.unread_part = beside.find(|file| is_alike(file)).cloned();
        }
        let long = tables.iter().filter_map(derive::long).collect_vec();
        let unread = problems.into_iter().map(|problem| problem.to_string());
        Ok(Tables {
            list: tables.into_iter().chain(long).map(Arc::new).collect(),
            unread: unread.collect(),
            names: vec![self.name.clone()],
            folders: vec![self.rows.clone()],
            ..Tables::default()
        })
    }

    /// Deletes the stored rows that no table has any more.
    pub(super) fn drop_unused_rows(&self, index: &Connection) -> Result<()> {
        let mut query = index.prepare("SELECT stored FROM tables")?;
        let used: HashSet<_> = query
            .query_map([], |row| Ok(stored::path(&self.rows, row.get_ref(0)?.as_str()?)))?
            .try_collect()?;
        let files = std::fs::read_dir(&self.rows).into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .filter(|file| !used.contains(file))
            .try_for_each(std::fs::remove_file)
            .map_err(Error::of_the_index)
    }
}
