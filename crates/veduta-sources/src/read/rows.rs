//! A table's rows as articles, which a search finds and a fact can cite.

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use veduta_core::evidence::Field;
use veduta_core::quantity::{self, Notation};
use veduta_core::text::name_key;
use veduta_table::import::{Imported, is_picture};
use veduta_table::{Kind, Table};

use super::aliases;
use crate::{Article, Section, Shown};

/// Which columns name a row is decided on this many.
const SAMPLED: usize = 2000;

/// A cell that says there is no value.
pub fn is_blank(cell: &str) -> bool {
    let cell = cell.trim();
    let words = [
        "",
        "n a",
        "null",
        "nan",
        "# n a",
        "# div 0",
        "# value",
        "# ref",
        "tbd",
        "missing",
        "unknown",
        "no data",
        "无 数 据",
        "暂 无",
        "未 知",
        "缺 失",
    ];
    cell == "NA"
        || (cell.len() < 12
            && words.contains(&name_key(cell).as_str())
            && !cell.contains(|c: char| !c.is_ascii() && !c.is_alphabetic() && !"—–…".contains(c)))
}

pub fn is_figure(cell: &str) -> bool {
    quantity::find_all(cell, Notation::DecimalPoint).first().is_some_and(|number| number.span.start == 0)
}

/// The columns that name a row: one that tells rows apart in words, or else the first two together.
fn naming_columns(header: &[String], body: &[Vec<String>]) -> Vec<usize> {
    let cells = |at: usize| body.iter().map(move |row| &row[at]).filter(|cell| !cell.is_empty());
    let is_distinct = |at: &usize| cells(*at).collect::<HashSet<_>>().len() * 10 >= body.len() * 9;
    let last_word = |at: usize| name_key(&header[at]).rsplit(' ').next().unwrap_or_default().to_owned();
    let is_code = |at: &usize| {
        matches!(
            last_word(*at).as_str(),
            "id" | "sku" | "code" | "no" | "#" | "rank" | "isbn" | "iso" | "index" | "号" | "码"
        )
    };
    let in_words = |at: &usize| {
        cells(*at).filter(|cell| !is_figure(cell) && !is_picture(cell) && cell.len() <= 120).count() * 3
            > body.len() * 2
    };
    let is_time = |at: &usize| {
        cells(*at).filter(|cell| veduta_core::date::parse(cell).is_some() && (cell.len() >= 4)).count() * 10
            >= body.len() * 9
    };
    let called_name = |at: &usize| {
        matches!(name_key(&header[*at]).as_str(), "name" | "title" | "名 称" | "姓 名" | "名 字")
    };
    let columns = || (0..header.len()).filter(|at| !is_code(at));
    let first_in_words = columns().find(in_words);
    let leading_time = columns()
        .next()
        .filter(|at| is_time(at) && is_distinct(at) && !first_in_words.is_some_and(|at| is_distinct(&at)));
    if let Some(only) = columns()
        .find(called_name)
        .filter(is_distinct)
        .or(leading_time)
        .or(first_in_words.filter(is_distinct))
    {
        return vec![only];
    }
    let over_time =
        first_in_words.zip(columns().find(|at| is_time(at) && Some(*at) != first_in_words && *at <= 2));
    match (over_time, columns().filter(in_words).find(is_distinct), first_in_words) {
        (Some((subject, time)), ..) => vec![subject, time],
        (None, Some(only), _) => vec![only],
        (None, None, Some(first)) => [first].into_iter().chain(columns().filter(in_words).nth(1)).collect(),
        (None, None, None) => vec![columns().next().unwrap_or(0)],
    }
}

/// How a table's rows become articles.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowForm {
    pub group: String,
    header: Vec<String>,
    naming: Vec<usize>,
    notation: Notation,
}

/// A row's cells as its file writes them.
pub fn written(table: &Imported, row: usize) -> impl Iterator<Item = &str> {
    (0..table.table.columns.len()).map(move |column| table.written(row, column))
}

impl RowForm {
    pub fn of(imported: &Imported, group: &str) -> Self {
        let table = &imported.table;
        let in_file = || (0..table.columns.len()).filter(|at| imported.is_written(*at));
        let header = in_file().map(|at| table.columns[at].name.clone()).collect_vec();
        let body = (0..imported.height().min(SAMPLED))
            .map(|row| written(imported, row).map(str::to_owned).collect())
            .collect_vec();
        let notations = in_file()
            .filter(|at| table.columns[*at].ty.kind == Kind::Number)
            .map(|at| imported.notations[at]);
        let (commas, points): (Vec<_>, Vec<_>) =
            notations.partition(|notation| *notation == Notation::DecimalComma);
        Self {
            group: std::iter::once(group).chain(table.title.lines().next()).join(": "),
            naming: if header.is_empty() { Vec::new() } else { naming_columns(&header, &body) },
            notation: if !commas.is_empty() && commas.len() >= points.len() {
                Notation::DecimalComma
            } else {
                Notation::DecimalPoint
            },
            header,
        }
    }

    /// None for a row with no name.
    pub fn article(&self, cells: &[&str]) -> Option<Article> {
        let title = self.naming.iter().map(|&at| cells[at]).filter(|part| !part.is_empty()).join(" · ");
        let (mut fields, mut pictures) = (Vec::new(), Vec::new());
        for (key, &cell) in self.header.iter().zip(cells) {
            match is_picture(cell) {
                true => pictures.push(Shown { target: cell.to_owned(), caption: format!("{key}: {title}") }),
                false => fields.push(Field::keyed(key, cell)),
            }
        }
        let mut article = Article {
            title,
            group: self.group.clone(),
            name_column: self.naming.iter().map(|&at| &self.header[at]).join(" · "),
            sections: vec![Section { headings: Vec::new(), fields }],
            pictures,
            notation: self.notation,
            ..Article::default()
        };
        aliases::collect(&mut article);
        (!article.title.is_empty()).then_some(article)
    }
}

/// Whether a stored row sums up others.
pub fn is_total(table: &Table, cells: &[&str]) -> bool {
    table.columns.iter().zip(cells).any(|(column, cell)| column.totals.iter().any(|label| label == cell))
}

pub fn articles(imported: &Imported, form: &RowForm) -> Vec<Article> {
    let rows = (0..imported.height()).map(|row| written(imported, row).collect_vec());
    rows.filter(|cells| !is_total(&imported.table, cells)).filter_map(|cells| form.article(&cells)).collect()
}
