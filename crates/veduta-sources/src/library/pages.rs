//! Like pages as a table, with a row for each page and a column for each key, and a table of their links.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use rusqlite::{Connection, params};
use veduta_core::evidence::Field;
use veduta_core::text::{contains_phrase, name_key, split_bracket};
use veduta_table::field::before_remarks;
use veduta_table::import::MAX_COLUMNS;

use super::index::{file_stem, folder_of, take_turn};
use super::{Library, load, names, tables};
use crate::tables::pages::table;
use crate::tables::stored;
use crate::{Article, Result, Section};

/// A longer text is prose, and no value.
const MAX_CELL_BYTES: usize = 1000;
/// Among so few pages, a key that only one has is still a column.
const FEW_PAGES: usize = 30;

/// A field's heading and key, and its text. A date in a heading differs between pages, so it moves to the text.
fn labelled<'a>(section: &'a Section, field: &'a Field) -> ((&'a str, &'a str), String) {
    let heading = section.headings.last().map_or("", String::as_str);
    let key = field.key.as_deref().unwrap_or_default();
    let text = before_remarks(&field.text);
    match split_bracket(heading) {
        (bare, Some(date)) if veduta_core::date::parse(date).is_some() => {
            ((bare, key), format!("{text} ({date})"))
        }
        _ => ((heading, key), text.to_owned()),
    }
}

/// Each column's name, with its cell in each page that has one.
fn columns(pages: &[Article]) -> Vec<(String, HashMap<usize, String>)> {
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
    // A page that gives a value for each of its parts has its own under the part that bears its name.
    let parted = found.iter().filter(|((_, key), _)| !key.is_empty()).filter_map(
        |((heading, _), ((_, key), cells))| {
            let (row, text) = cells.iter().exactly_one().ok()?;
            contains_phrase(key, &pages[*row].title).then(|| (heading.clone(), *row, text.clone()))
        },
    );
    for (heading, row, text) in parted.collect_vec() {
        let Some((_, cells)) = found.get_mut(&(heading, String::new())) else { continue };
        // Nothing marks where the next part begins, but the other pages show what a value is.
        let opens = |value: &&String| {
            text.strip_prefix(*value).is_some_and(|rest| rest.starts_with(' ') && rest.contains(": "))
        };
        let own = cells.values().filter(opens).max_by_key(|value| value.len()).cloned().unwrap_or(text);
        cells.entry(row).or_insert(own);
    }
    found.retain(|_, (_, cells)| {
        (cells.len() > 1 || pages.len() <= FEW_PAGES)
            && cells.values().filter(|cell| cell.len() > MAX_CELL_BYTES).count() * 2 < cells.len()
    });
    let least = found.values().map(|(_, cells)| cells.len()).sorted().rev().nth(MAX_COLUMNS / 2).unwrap_or(0);
    let repeated: HashSet<String> = found.keys().map(|(_, key)| key.clone()).duplicates().collect();
    let named = found.into_iter().map(|((_, folded), ((heading, key), cells))| match () {
        () if heading.is_empty() => (key.to_owned(), cells),
        () if key.is_empty() || folded == "total" || folded == "name" => (heading.to_owned(), cells),
        () if name_key(key).contains(&name_key(heading)) => (key.to_owned(), cells),
        () if key.starts_with(char::is_lowercase) || repeated.contains(&folded) => {
            (format!("{heading} {key}"), cells)
        }
        () => (key.to_owned(), cells),
    });
    named.filter(|(_, cells)| cells.len() > least).collect()
}

fn keys(page: &Article) -> HashSet<String> {
    page.fields().filter_map(|(_, field)| field.key.as_deref()).map(name_key).collect()
}

fn pages_of(index: &Connection, collection: &str) -> Result<Vec<Article>> {
    load(index, "SELECT body FROM records WHERE collection = ? AND NOT is_row ORDER BY title", [collection])
}

/// The few loose pages beside a guide that have the same keys as its entries, and so are more of them.
fn strays(index: &Connection, entries: &[Article]) -> Result<Vec<Article>> {
    let folder = format!("{}/", folder_of(&entries[0].origin.location).unwrap_or_default());
    let count: u32 =
        index.query_row("SELECT count(*) FROM records WHERE collection = ?", [&folder], |row| row.get(0))?;
    let mut pages = if count as usize <= FEW_PAGES { pages_of(index, &folder)? } else { Vec::new() };
    let known: HashSet<String> = entries.iter().flat_map(keys).collect();
    let is_new = |page: &Article| entries.iter().all(|entry| name_key(&entry.title) != name_key(&page.title));
    pages
        .retain(|page| keys(page).intersection(&known).count() * 2 > keys(page).len().max(2) && is_new(page));
    Ok(pages)
}

impl Library {
    /// Whether the collection's pages are alike enough to be a table.
    fn tabulate(&self, index: &Connection, collection: &str) -> Result<bool> {
        let mut pages = pages_of(index, collection)?;
        if !collection.ends_with('/') && pages.len() > 1 {
            pages.extend(strays(index, &pages)?);
        }
        if collection.ends_with('/') && pages.len() <= FEW_PAGES {
            let sql = "SELECT collection FROM records WHERE NOT is_row AND collection GLOB ? || '*#?*' GROUP BY collection HAVING count(*) > 1 LIMIT 20";
            let guides: Vec<String> = index
                .prepare(sql)?
                .query_map([collection.trim_start_matches('/')], |row| row.get(0))?
                .try_collect()?;
            for guide in guides {
                let taken = strays(index, &pages_of(index, &guide)?)?;
                pages.retain(|page| !taken.contains(page));
            }
            if pages.is_empty() {
                return Ok(true);
            }
        }
        let columns = columns(&pages);
        if columns.iter().all(|(_, cells)| cells.len() < 2) && pages.iter().all(|page| keys(page).is_empty())
            || columns.is_empty()
        {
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
                        .map(|other| (vec![page.title.as_str(), key, other], page.origin.location.as_str())),
                );
            }
        }
        let header = std::iter::once("Name").chain(columns.iter().map(|(name, _)| name.as_str())).collect();
        let rows = alike()
            .map(|(row, page)| {
                (
                    std::iter::once(page.title.as_str()).chain(cells(row)).collect(),
                    page.origin.location.as_str(),
                )
            })
            .collect();
        let links = (!links.is_empty())
            .then(|| table(format!("{name}_links"), source, vec!["Page", "Key", "Linked"], links));
        let mut aliases = Vec::new();
        for (_, page) in alike() {
            let file = Some(file_stem(&page.origin.location)).filter(|_| page.group.is_empty());
            for alias in page.aliases.iter().map(String::as_str).chain(file) {
                let is_own =
                    names::resolve(index, &name_key(alias))?.is_some_and(|(title, _)| title == page.title);
                aliases.extend(
                    (is_own && name_key(alias) != name_key(&page.title))
                        .then(|| (alias.to_owned(), page.title.clone())),
                );
            }
        }
        let notes = [
            "A row for each page, and a column for each key. Long prose is left out.",
            "A row for each time that a page names another under one of its keys.",
        ];
        for ((mut imported, files), note) in
            std::iter::once(table(name.to_owned(), source, header, rows)).chain(links).zip(notes)
        {
            imported.table.notes.insert(0, note.to_owned());
            imported.table.label.clone_from(&pages[0].group);
            imported.table.aliases = std::mem::take(&mut aliases);
            stored::write(&self.rows, &[(&imported, &files)])?;
            tables::add(index, None, &imported.table, None)?;
        }
        Ok(true)
    }

    /// Makes the tables of pages that a change to the library has dropped.
    pub(super) fn tabulate_pages(&self) -> Result<()> {
        let (_turn, mut index) = (take_turn(&self.lock)?, self.index());
        let sql = "SELECT collection FROM records WHERE NOT is_row AND collection NOT IN (SELECT collection FROM tabulated) GROUP BY collection";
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
