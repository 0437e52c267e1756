//! A table and how it was read, as programs are told of it.

use schemars::JsonSchema;
use serde::Serialize;
use veduta_core::text::Language;
use veduta_table::{SetAside, Table, Type};

#[derive(Serialize, JsonSchema)]
pub struct Heading {
    name: String,
    #[serde(rename = "type")]
    #[schemars(extend("enum" = ["number", "date", "duration", "text", "yes/no", "picture"]))]
    kind: &'static str,
    unit: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Described<Column = Heading> {
    name: String,
    /// Its file or folder.
    source: String,
    rows: usize,
    columns: Vec<Column>,
    /// The rows of the file that make its header, from 1.
    header: Vec<u32>,
    /// The first of the rows that are no data.
    set_aside: Vec<SetAside>,
    notes: Vec<String>,
}

impl Heading {
    pub fn new(name: &str, ty: &Type) -> Self {
        Self { name: name.to_owned(), kind: ty.kind.name(), unit: ty.unit_in(Language::English) }
    }
}

impl<Column> Described<Column> {
    pub fn new(table: &Table, column: impl Fn(&veduta_table::Column) -> Column) -> Self {
        Self {
            name: table.name.clone(),
            source: table.source.clone(),
            rows: table.rows,
            columns: table.columns.iter().map(column).collect(),
            header: table.header.clone(),
            set_aside: table.set_aside.clone(),
            notes: notes(table),
        }
    }
}

/// What was decided in reading a table, and what is in doubt.
pub fn notes(table: &Table) -> Vec<String> {
    let doubts = table
        .columns
        .iter()
        .filter_map(|column| column.doubt.as_ref())
        .chain(&table.overlap)
        .map(|why| format!("In doubt: {why}."));
    let totals = table.columns.iter().filter(|column| !column.totals.is_empty());
    let totals =
        totals.map(|column| format!("Left out unless a query names them: {}.", column.totals.join(", ")));
    let odd = table
        .parts
        .iter()
        .flat_map(|part| &part.odd)
        .take(10)
        .filter(|_| table.parts.len() == 1 && table.form != veduta_table::Form::Pages);
    let odd = odd.map(|cell| {
        format!("\"{}\" in {} is not of its column's type, so it has no value.", cell.text, cell.place)
    });
    table.notes.iter().cloned().chain(doubts).chain(totals).chain(odd).collect()
}
