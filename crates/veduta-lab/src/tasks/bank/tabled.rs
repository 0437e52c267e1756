//! Concepts from the tables that name their rows, and links from the tables of links.

use std::collections::HashMap;

use itertools::Itertools;
use veduta_atlas::Atlas;
use veduta_core::field::{listed, shown};
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_core::text::{Language, has_han, name_key};
use veduta_sources::tables::Tables;
use veduta_table::query::{Answer, quoted};
use veduta_table::{Column, Form, Kind, Table, names};

use super::{Bank, Concept, Fact, Link, MAX_VALUE_CHARS};

/// A result traces no more rows to their cells.
const MAX_ROWS: usize = 5000;
/// In a column of links most entries name a page. In any other, a page's name is a coincidence or prose.
const LINKED_SHARE: f64 = 0.6;

fn all_of(table: &Table, tables: &Tables, most: usize) -> Option<Answer> {
    let sql = format!("SELECT * FROM {} LIMIT {most}", quoted(&table.name, '"'));
    tables.answer(&sql, &[], "", Language::English).ok()
}

/// The pages that each page names in each column.
fn links_of(table: &Table, tables: &Tables) -> HashMap<(String, String), Vec<String>> {
    let links = tables.list.iter().find(|own| own.name.strip_suffix("_links") == Some(&table.name));
    let answer = links.and_then(|links| all_of(links, tables, veduta_table::query::MAX_RESULT_ROWS));
    let rows = answer.into_iter().flat_map(|answer| answer.rows);
    rows.map(|row| ((row[0].to_string(), row[1].to_string()), row[2].to_string())).into_group_map()
}

fn fact(answer: &Answer, row: usize, at: usize, column: &Column) -> Option<Fact> {
    let (written, cell) = (answer.written(row, at)?, &answer.rows[row][at]);
    let value = shown(written).trim();
    // A second figure in the cell, other than its year, would be a second answer.
    let rest = quantity::find_all(written.split_once(value)?.1, Notation::default());
    let is_single = rest.iter().all(|own| own.bare && (1800.0..2200.0).contains(&own.quantity.value));
    let is_plain = is_single
        && !value.ends_with(['-', ':'])
        && column.doubt.is_none()
        && !column.ty.is_mixed
        && column.ty.kind != Kind::Picture;
    let is_amount = column.ty.kind.is_measure() && !names::is_code(&column.name);
    let quantity = cell.number().filter(|_| is_amount).zip(quantity::parse(value, Notation::default(), None));
    (is_plain && !cell.is_blank() && (1..=MAX_VALUE_CHARS).contains(&value.chars().count())).then(|| Fact {
        label: column.name.clone(),
        value: value.to_owned(),
        quantity: quantity.map(|(value, own)| Quantity { value, unit: column.ty.unit.clone(), ..own }),
    })
}

/// Its rows, which will stand in the bank from `first` on.
fn concepts(table: &Table, tables: &Tables, first: usize) -> Option<Vec<Concept>> {
    let key =
        table.naming_column().filter(|at| table.columns[*at].is_key && table.columns[*at].blanks == 0)?;
    let (answer, links) = (all_of(table, tables, MAX_ROWS)?, links_of(table, tables));
    let titles = answer.rows.iter().map(|row| row[key].to_string()).collect_vec();
    let aliases = table.aliases.iter().map(|(alias, name)| (name.clone(), alias.as_str())).into_group_map();
    let names_of = |title: &str| aliases.get(title).into_iter().flatten().copied();
    let are_countries =
        titles.iter().filter(|title| title.len() > 3 && Atlas::world().find(title).is_some()).count() * 2
            > titles.len();
    let concept = |(row, title): (usize, &String)| {
        let country = || Atlas::world().in_chinese(title).filter(|_| are_countries);
        Concept {
            name: title.clone(),
            chinese: names_of(title).find(|name| has_han(name)).or_else(country).map(str::to_owned),
            row_of: Some((table.name.clone(), table.columns[key].name.clone())),
            domain: table.name.clone(),
            source: answer.lineage[row].rows.first().map_or(&table.source, |own| &own.file).clone(),
            ..Concept::default()
        }
    };
    let mut concepts = titles.iter().enumerate().map(concept).collect_vec();
    let is_common = |at: &usize| table.columns[*at].blanks * 2 <= table.rows;
    let common = (0..table.columns.len()).filter(|at| *at != key).filter(is_common).collect_vec();
    // A folder may hold a second kind of page, with keys of its own.
    let others = answer.rows.iter().filter(|row| common.iter().all(|at| row[*at].is_blank())).collect_vec();
    let is_of_others =
        |at: usize| others.iter().filter(|row| !row[at].is_blank()).count() * 2 > others.len().max(2);
    let is_asked = |(at, column): &(usize, &Column)| {
        *at != key && (is_common(at) || is_of_others(*at)) && !column.name.to_lowercase().contains("note")
    };
    for (at, column) in table.columns.iter().enumerate().filter(is_asked) {
        let targets = |row: usize| {
            let linked =
                links.get(&(titles[row].clone(), column.name.clone())).map_or(&[][..], Vec::as_slice);
            let target = |entry: &str| {
                let is_it = |title: &&String| {
                    name_key(title) == name_key(entry)
                        || names_of(title).any(|name| name_key(name) == name_key(entry))
                };
                let title = linked.iter().find(is_it)?;
                Some((first + titles.iter().position(|own| own == title)?, entry.to_owned()))
            };
            answer.rows[row][at].text().map(listed).unwrap_or_default().into_iter().map(target).collect_vec()
        };
        let has_links = links.keys().any(|(_, own)| *own == column.name);
        let cells = if has_links { (0..titles.len()).map(targets).collect_vec() } else { Vec::new() };
        let entries = || cells.iter().flatten();
        if has_links && entries().flatten().count() as f64 >= LINKED_SHARE * entries().count() as f64 {
            for (concept, cell) in concepts.iter_mut().zip(cells) {
                let whole = cell.into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
                let targets = whole.map(|all| all.into_iter().unique_by(|(target, _)| *target).collect());
                concept.links.extend(targets.map(|targets| Link { label: column.name.clone(), targets }));
            }
        } else {
            for (row, concept) in concepts.iter_mut().enumerate() {
                concept.facts.extend(fact(&answer, row, at, column));
            }
        }
    }
    Some(concepts)
}

impl Bank {
    pub fn of_tables(tables: &Tables) -> Self {
        let mut all = Vec::new();
        for table in tables.list.iter().filter(|table| matches!(table.form, Form::AsWritten | Form::Pages)) {
            all.extend(concepts(table, tables, all.len()).unwrap_or_default());
        }
        Self::new(all)
    }
}
