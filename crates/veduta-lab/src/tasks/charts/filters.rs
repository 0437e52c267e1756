//! A condition on a chart's rows, with its words in the slot `filter`.

use veduta_core::text::{Language, has_han};
use veduta_sources::tables::Tables;
use veduta_table::query::quoted;
use veduta_table::query::selection::{Filter, Test};
use veduta_table::{Column, Kind, Value};

use super::columns::{Columns, groups_of, is_measure};
use crate::tasks::words::Words;

/// A value that Chinese cannot say would leave the request half in English.
pub fn has_sayable_values(column: &Column, language: Language) -> bool {
    column.ty.kind == Kind::Text
        && groups_of(column) > 1
        && column.values.iter().all(|value| has_han(value) == (language == Language::Chinese))
}

/// The middle value of a column, to two digits where it is no year.
fn middle(column: &Column, columns: &Columns, tables: &Tables) -> Option<f64> {
    let (name, table) = (quoted(&column.name, '"'), quoted(&columns.table.name, '"'));
    let sql = format!(
        "SELECT {name} FROM {table} WHERE {name} IS NOT NULL ORDER BY 1 LIMIT 1 OFFSET {}",
        (columns.table.rows - column.blanks) / 2
    );
    let value = tables.answer(&sql, &[], "", Language::English).ok()?.rows.first()?[0].number()?;
    if column.ty.kind == Kind::YEAR { Some(value) } else { format!("{value:.1e}").parse().ok() }
}

pub fn draw(columns: &mut Columns, tables: &Tables, words: &mut Words) -> Option<Filter> {
    let language = words.language;
    let is_amount = |own: &Column| is_measure(own) && own.ty.kind == Kind::Number && own.ty.scale == 1.0;
    let by_value = words
        .chance(65)
        .then(|| columns.take(|own| has_sayable_values(own, language) && !own.is_key))
        .flatten();
    let column = by_value.or_else(|| columns.take(|own| is_amount(own) || own.ty.kind == Kind::YEAR))?;
    let (value, choices) = match column.ty.kind {
        Kind::Text => {
            let value = words.random.choice(&column.values)?.clone();
            // A word that only this column holds needs no column beside it.
            let is_telling = value.chars().filter(|c| c.is_alphabetic()).count() > language.pick(3, 1)
                && columns.table.columns.iter().filter(|own| own.values.contains(&value)).count() == 1;
            let is = if is_telling { "filter.of" } else { "filter.is" };
            (
                value,
                vec![(Test::Is, "filter.is"), (Test::Is, is), (Test::Is, is), (Test::IsNot, "filter.is_not")],
            )
        }
        Kind::Number => (
            middle(column, columns, tables)?.to_string(),
            vec![(Test::Above, "filter.above"), (Test::Below, "filter.below")],
        ),
        _ => (
            middle(column, columns, tables)?.to_string(),
            vec![(Test::Is, "filter.in"), (Test::AtLeast, "filter.since")],
        ),
    };
    let ((test, rule), said) = (words.random.choice(choices)?, columns.said(column, words)?);
    words.set("c", said).set("v", &value).keep("filter", rule);
    Some(Filter { column: column.name.clone(), test, values: vec![Value::Text(value)] })
}
