//! Documents as their tables, before any picture is asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use veduta_core::text::Language;
use veduta_sources::Source;
use veduta_sources::tables::{self, Reach};
use veduta_table::corrections::Corrections;
use veduta_table::period::Grain;
use veduta_table::query::quoted;
use veduta_table::{Form, Kind, Table};

use super::Shared;
use super::failure::{Answer, Failure};
use super::studio::LanguageCode;
use super::uploads;
use crate::launch::{Documents, Launcher};
use crate::output::tables::{Described, Heading};

pub const MAX_TABLES: usize = 40;
const SHOWN_ROWS: usize = 6;
const SHOWN_COLUMNS: usize = 60;
const SOME_VALUES: usize = 100;

/// With no documents and no run, the answer is of the server's own libraries.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Asked {
    /// A run, whose own documents are to be read.
    run: Option<String>,
    /// By file name. They are remembered for any later upload of the same bytes.
    corrections: BTreeMap<String, Corrections>,
    language: LanguageCode,
}

#[derive(Serialize, JsonSchema)]
pub struct Column {
    #[serde(flatten)]
    heading: Heading,
    /// A date's finest part.
    #[schemars(with = "Option<String>")]
    grain: Option<Grain>,
    /// Some or all of a text column's different values.
    values: Vec<String>,
    /// A column of dates runs from one to the other.
    extent: Option<(String, String)>,
}

impl Column {
    pub fn new(column: &veduta_table::Column, most_values: usize) -> Self {
        Self {
            heading: Heading::new(&column.name, &column.ty),
            grain: if let Kind::Date(grain) = column.ty.kind { Some(grain) } else { None },
            values: column.values.iter().take(most_values).cloned().collect(),
            extent: column.extent.clone(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Sampled {
    #[serde(flatten)]
    table: Described<Column>,
    /// Its key among the `sheets` of its file's corrections.
    sheet: String,
    /// Its first rows as they were read, as far as 60 columns.
    sample: Vec<Row>,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    /// Where it is in its file.
    place: String,
    cells: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tables {
    /// The first 40.
    tables: Vec<Sampled>,
    /// Those in force, by file name.
    corrections: BTreeMap<String, Corrections>,
    /// Requests that these tables answer.
    suggestions: Vec<String>,
}

/// Of the documents that stand first among a launcher's libraries.
pub fn check_readable(launcher: &Launcher) -> Answer<()> {
    match launcher.libraries[0].problems()?.first() {
        Some(problem) => {
            Err(Failure::invalid(format!("{} cannot be read: {}", problem.file, problem.reason)))
        }
        None => Ok(()),
    }
}

fn sampled(all: &tables::Tables, table: &Table) -> Sampled {
    let columns = table.columns.iter().take(SHOWN_COLUMNS).map(|column| quoted(&column.name, '"')).join(", ");
    let sql = format!("SELECT {columns} FROM {} LIMIT {SHOWN_ROWS}", quoted(&table.name, '"'));
    let answer = all.answer(&sql, &[], "", Language::English).unwrap_or_default();
    let row = |(at, cells): (usize, &Vec<veduta_table::Value>)| {
        let cell = |(column, value): (usize, &veduta_table::Value)| match answer.columns[column].ty.kind {
            Kind::YesNo | Kind::Duration => {
                answer.written(at, column).map_or_else(|| value.to_string(), str::to_owned)
            }
            _ => veduta_core::text::clip(&value.to_string(), 80),
        };
        let place = answer.lineage[at].rows.first().map(|source| source.place.clone()).unwrap_or_default();
        Row { place, cells: cells.iter().enumerate().map(cell).collect() }
    };
    Sampled {
        table: Described::new(table, |column| Column::new(column, SOME_VALUES)),
        sheet: table.label.clone(),
        sample: answer.rows.iter().enumerate().map(row).collect(),
    }
}

pub async fn read(server: Shared, request: Request) -> Answer<Json<Tables>> {
    let (jobs, store) = (&server.jobs, server.jobs.store());
    let _reading = server.reading.try_acquire().map_err(|_| jobs.full())?;
    let mut form = uploads::Form::read(request).await?;
    let (sent, _pause) = (Documents::sent(store, form.take_files(&["document"])?)?, store.pause_sweeps()?);
    let mut asked: Asked = form.unpacked("asked")?.parse()?;
    let folders = asked
        .run
        .iter()
        .map(|run| jobs.documents_of(&store.resolve(run)?))
        .flatten_ok()
        .try_collect::<_, Vec<_>, _>()?;
    let mut documents = Documents::kept_in(store, &folders)?.renewed(sent);
    let mut corrected = Vec::new();
    for (at, document) in documents.0.iter_mut().enumerate() {
        if let Some(given) = asked.corrections.remove(&document.file.name) {
            document.corrections = given;
            corrected.push(at);
        }
    }
    if let Some(name) = asked.corrections.keys().next() {
        return Err(Failure::invalid(format!("there is no document called {name} to correct")));
    }
    let launcher = jobs.launcher_with(Vec::from_iter(documents.keep(store)?)).await?;
    let own = if documents.0.is_empty() {
        &launcher.libraries[..]
    } else {
        check_readable(&launcher).map(|()| &launcher.libraries[..1])?
    };
    for document in corrected.into_iter().map(|at| &documents.0[at]) {
        store.keep_corrections(&document.file.bytes, &toml::to_string(&document.corrections)?)?;
    }
    let sources = own.iter().map(|library| library.clone() as Arc<dyn Source>).collect_vec();
    let corrections = documents.0.into_iter().map(|own| (own.file.name, own.corrections)).collect();
    let described = move || {
        let (all, language) = (tables::Tables::of(&sources, Reach::FilesAndPages)?, asked.language.into());
        let shown = all.list.iter().filter(|table| matches!(table.form, Form::AsWritten | Form::Pages));
        let suggestions = veduta_reader::suggestions(veduta_agent::library(&all), language, &mut |sql| {
            all.answer(sql, &[], "", language).map_err(|why| why.0)
        });
        Answer::Ok(Tables {
            tables: shown.take(MAX_TABLES).map(|table| sampled(&all, table)).collect(),
            corrections,
            suggestions,
        })
    };
    Ok(Json(tokio::task::spawn_blocking(described).await??))
}
