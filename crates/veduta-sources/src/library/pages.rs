//! Like pages as a table, with a row for each page and a column for each key, and a table of their links.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use rusqlite::{Connection, params};
use sha2::{Digest, Sha256};
use veduta_core::evidence::Field;
use veduta_core::text::{name_key, split_bracket};
use veduta_table::Form;
use veduta_table::grid::Grid;
use veduta_table::import::{self, Imported, MAX_COLUMNS};

use super::index::{file_stem, take_turn};
use super::{Library, load, names, tables};
use crate::tables::stored;
use crate::{Record, Result, Section};

/// A longer text is prose, and no value.
const MAX_CELL_BYTES: usize = 1000;

/// A field's heading and key, and its text. A date in a heading differs between pages, so it moves to the text.
fn labelled<'a>(section: &'a Section, field: &'a Field) -> ((&'a str, &'a str), String) {
    let heading = section.headings.last().map_or("", String::as_str);
    let key = field.key.as_deref().unwrap_or_default();
    match split_bracket(heading) {
        (bare, Some(date)) if veduta_core::date::parse(date).is_some() => {
            ((bare, key), format!("{} ({date})", field.text))
        }
        _ => ((heading, key), field.text.clone()),
    }
}

/// Each column's name, with its cell in each page that has one.
fn columns(pages: &[Record]) -> Vec<(String, HashMap<usize, String>)> {
    let mut found = IndexMap::<(String, String), ((&str, &str), HashMap<usize, String>)>::new();
    for (row, page) in pages.iter().enumerate() {
        for (label, text) in page
            .fields()
            .map(|(section, field)| labelled(section, field))
            .filter(|(label, _)| *label != ("", ""))
        {
            let (_, cells) =
                found.entry((name_key(label.0), name_key(label.1))).or_insert((label, HashMap::new()));
            cells.entry(row).and_modify(|cell| *cell = format!("{cell}; {text}")).or_insert(text);
        }
    }
    found.retain(|_, (_, cells)| {
        cells.len() > 1 && cells.values().filter(|cell| cell.len() > MAX_CELL_BYTES).count() * 2 < cells.len()
    });
    let least = found.values().map(|(_, cells)| cells.len()).sorted().rev().nth(MAX_COLUMNS / 2).unwrap_or(0);
    let repeated: HashSet<String> = found.keys().map(|(_, key)| key.clone()).duplicates().collect();
    let named = found.into_iter().map(|((_, folded), ((heading, key), cells))| match () {
        () if heading.is_empty() => (key.to_owned(), cells),
        () if key.is_empty() || folded == "total" => (heading.to_owned(), cells),
        () if name_key(key).contains(&name_key(heading)) => (key.to_owned(), cells),
        () if key.starts_with(char::is_lowercase) || repeated.contains(&folded) => {
            (format!("{heading} {key}"), cells)
        }
        () => (key.to_owned(), cells),
    });
    named.filter(|(_, cells)| cells.len() > least).collect()
}

/// A table of `rows` under `header`, with the file that each row came from.
fn table(
    name: String,
    source: &str,
    header: Vec<&str>,
    rows: Vec<(Vec<&str>, &Record)>,
) -> (Imported, Vec<String>) {
    let (rows, files): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|(cells, page)| (cells, page.origin.location.clone())).unzip();
    let hash = format!("{:x}", Sha256::digest(serde_json::json!((&header, &rows, &files)).to_string()));
    let mut imported = import::plain(Grid::from_rows(std::iter::once(header).chain(rows)));
    let table = &mut imported.table;
    (table.name, table.source, table.form) = (name, source.to_owned(), Form::Pages);
    let part = &mut table.parts[0];
    (part.stored, part.file, part.hash) = (stored::name(&hash[..24], 0), source.to_owned(), hash);
    part.odd.iter_mut().for_each(|cell| cell.place.clone_from(&files[cell.row as usize - 2]));
    (imported, files)
}

impl Library {
    /// Whether the collection's pages are alike enough to be a table.
    fn tabulate(&self, index: &Connection, collection: &str) -> Result<bool> {
        let pages = load(
            index,
            "SELECT body FROM records WHERE collection = ? AND NOT is_row ORDER BY title",
            [collection],
        )?;
        let columns = columns(&pages);
        if columns.is_empty() {
            return Ok(false);
        }
        let (name, source) = match collection.strip_suffix('/') {
            Some("") => (self.folder_name(None), "./"),
            Some(folder) => (self.folder_name(Some(folder)), collection),
            None => (file_stem(&pages[0].origin.location), pages[0].origin.location.as_str()),
        };
        let cells =
            |row: usize| columns.iter().map(move |(_, cells)| cells.get(&row).map_or("", String::as_str));
        let alike = || pages.iter().enumerate().filter(|(row, _)| cells(*row).any(|cell| !cell.is_empty()));
        let titles: HashSet<&str> = alike().map(|(_, page)| page.title.as_str()).collect();
        let mut links = Vec::new();
        for (row, page) in alike() {
            for ((key, _), cell) in
                columns.iter().zip(cells(row)).filter(|(_, cell)| cell.len() <= MAX_CELL_BYTES)
            {
                let others = names::mentions(index, cell)?
                    .into_iter()
                    .filter_map(|mention| titles.get(mention.subject.as_str()).copied());
                links.extend(
                    others
                        .filter(|other| *other != page.title)
                        .unique()
                        .map(|other| (vec![page.title.as_str(), key, other], page)),
                );
            }
        }
        let header = std::iter::once("Name").chain(columns.iter().map(|(name, _)| name.as_str())).collect();
        let rows = alike()
            .map(|(row, page)| (std::iter::once(page.title.as_str()).chain(cells(row)).collect(), page))
            .collect();
        let links = (!links.is_empty())
            .then(|| table(format!("{name}_links"), source, vec!["Page", "Key", "Linked"], links));
        let notes = [
            "A row for each page, and a column for each key that two pages share. Long prose is left out.",
            "A row for each time that a page names another under one of its keys.",
        ];
        for ((mut imported, files), note) in
            std::iter::once(table(name.to_owned(), source, header, rows)).chain(links).zip(notes)
        {
            imported.table.notes.insert(0, note.to_owned());
            stored::write(&self.rows, &[(&imported, &files)])?;
            tables::add(index, None, &imported.table, None)?;
        }
        Ok(true)
    }

    /// Makes the tables of pages that a change to the library has dropped.
    pub(super) fn tabulate_pages(&self) -> Result<()> {
        let (_turn, mut index) = (take_turn(&self.lock)?, self.index());
        let sql = "SELECT collection FROM records WHERE NOT is_row AND collection NOT IN (SELECT collection FROM tabulated) GROUP BY collection HAVING count(*) > 1";
        let pending: Vec<String> = index.prepare(sql)?.query_map([], |row| row.get(0))?.try_collect()?;
        for collection in pending {
            let batch = index.transaction()?;
            let is_table = self.tabulate(&batch, &collection)?;
            batch.execute("INSERT INTO tabulated VALUES (?, ?)", params![collection, is_table])?;
            batch.commit()?;
        }
        Ok(())
    }
}
