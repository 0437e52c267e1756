//! `query`: a library's tables and how each was read, or the rows that a query gives.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use veduta_core::quantity::written;
use veduta_core::text::Language;
use veduta_sources::Source;
use veduta_sources::tables::{Reach, Tables};
use veduta_table::query::Answer;
use veduta_table::{Kind, Table, Value};

use crate::cli::SetupFlags;
use crate::config::Setup;
use crate::launch::{open_library, open_store};
use crate::output::tables::{Described, Heading, notes};
use crate::output::terminal;
use crate::wrong;

fn cell(value: &Value, kind: Kind) -> serde_json::Value {
    match value {
        Value::Number(flag) if kind == Kind::YesNo => json!(*flag != 0.0),
        Value::Number(whole) if whole.fract() == 0.0 && whole.abs() < 9e15 => json!(*whole as i64),
        other => json!(other),
    }
}

fn table_as_text(table: &Table) -> String {
    const LISTED: usize = 12;
    let header = if table.header.is_empty() {
        String::new()
    } else {
        format!(", header in row {}", table.header.iter().join(", "))
    };
    let title = format!("{} ({}): {} rows{header}", table.name, table.source, written(table.rows as f64));
    let columns = table.columns.iter().map(|column| {
        let unit =
            column.ty.unit_in(Language::English).or(column.ty.is_mixed.then(|| "units by row".to_owned()));
        format!(
            "{}: {}",
            column.name,
            std::iter::once(column.ty.kind.name().to_owned()).chain(unit).join(", ")
        )
    });
    let aside = table
        .set_aside
        .iter()
        .take(LISTED)
        .map(|row| format!("Set aside: {} ({}) {}", row.place, row.why.name(), row.text));
    let counts =
        table.set_aside_counts.iter().map(|(why, count)| format!("{count} ({})", why.name())).join(", ");
    let more = (table.set_aside.len() > LISTED).then(|| format!("Rows set aside in all: {counts}"));
    std::iter::once(title).chain(columns).chain(aside).chain(more).chain(notes(table)).join("\n  ")
}

fn answer_as_text(answer: &Answer) -> String {
    let text = |(value, column): (&Value, &veduta_table::query::Heading)| match cell(value, column.ty.kind) {
        serde_json::Value::Bool(flag) => if flag { "yes" } else { "no" }.to_owned(),
        _ => value.to_string(),
    };
    let header = answer.columns.iter().map(|column| column.name.clone()).collect_vec();
    let rows = std::iter::once(header)
        .chain(answer.rows.iter().map(|row| row.iter().zip(&answer.columns).map(text).collect()))
        .collect_vec();
    let width = |cell: &String| unicode_width::UnicodeWidthStr::width(cell.as_str());
    let widths = (0..answer.columns.len())
        .map(|at| rows.iter().map(|row| width(&row[at])).max().unwrap_or(0).min(60))
        .collect_vec();
    let padded = |(at, cell): (usize, &String)| {
        let room = " ".repeat(widths[at].saturating_sub(width(cell)));
        if answer.columns[at].ty.kind.is_measure() {
            format!("{room}{cell}")
        } else {
            format!("{cell}{room}")
        }
    };
    format!(
        "{}\n\n{}",
        rows.iter().map(|row| row.iter().enumerate().map(padded).join("  ").trim_end().to_owned()).join("\n"),
        answer.reading
    )
}

pub fn run(sql: Option<&str>, libraries: Vec<PathBuf>, as_json: bool) -> Result<ExitCode> {
    let store = open_store()?;
    let setup = Setup::load(&store, &SetupFlags { libraries, ..SetupFlags::default() })?;
    if setup.library.is_empty() {
        return Err(wrong("there is nothing to query; name a file or folder with --library"));
    }
    let mut sources: Vec<Arc<dyn Source>> = Vec::new();
    for path in &setup.library {
        let library = open_library(&store, path)?;
        library.problems()?.iter().for_each(|problem| terminal::notice(format!("warning: {problem}")));
        sources.push(library);
    }
    let Some(sql) = sql else {
        let tables = Tables::of(&sources, Reach::FilesAndPages)?.list;
        match as_json {
            true => terminal::print_json(
                &json!({ "tables": tables.iter().map(|table| Described::new(table, |own| Heading::new(&own.name, &own.ty))).collect_vec() }),
            )?,
            false if tables.is_empty() => terminal::print("The library has no tables.")?,
            false => terminal::print(tables.iter().map(|table| table_as_text(table)).join("\n\n"))?,
        }
        return Ok(ExitCode::SUCCESS);
    };
    let answer = Tables::ask(&sources, sql, &[], "", Language::of(sql))
        .map_err(|why| if why.is_of_the_index() { why.into() } else { wrong(why) })?;
    if as_json {
        let row = |row: &Vec<Value>| {
            row.iter().zip(&answer.columns).map(|(value, column)| cell(value, column.ty.kind)).collect_vec()
        };
        terminal::print_json(&json!({
            "columns": answer.columns.iter().map(|own| Heading::new(&own.name, &own.ty)).collect_vec(),
            "rows": answer.rows.iter().map(row).collect_vec(), "reading": answer.reading, "doubts": answer.doubts,
        }))?;
    } else {
        terminal::print(answer_as_text(&answer))?;
    }
    answer.doubts.iter().for_each(|doubt| terminal::notice(format!("in doubt: {doubt}")));
    Ok(ExitCode::from(if answer.doubts.is_empty() { 0 } else { 3 }))
}
