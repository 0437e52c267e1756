//! The schema of a query by columns: the tables' own names, and only such conditions as something could have asked for.

use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::episode::Episode;
use veduta_core::text::contains_phrase;
use veduta_reader::Mentions;
use veduta_sources::tables::Tables;
use veduta_table::period::Grain;
use veduta_table::{Column, Kind, Table};

use super::reply::object;
use crate::guidance::asked::reasons;
use crate::holdings::{bearing, shown};
use crate::tools::query::columns::{COUNT, NO_SUMMARY, SUMMARIES};

/// An unknown word may mean any value of a column that has no more than this.
const FEW_VALUES: usize = 40;
const MAX_COLUMNS: usize = 12;

fn one_of<T: Into<Value>>(choices: impl IntoIterator<Item = T>) -> Value {
    json!({ "type": "string", "enum": Value::from_iter(choices) })
}

fn list(entry: Value, most: usize) -> Value {
    json!({ "type": "array", "items": entry, "minItems": 1, "maxItems": most })
}

fn conditions(column: &Column, mentions: &Mentions, reasons: &str) -> Vec<Value> {
    let condition = |tests: &[&str], values: Value| {
        object(json!({ "column": one_of([column.name.as_str()]), "test": one_of(tests.iter().copied()), "values": values }))
    };
    let (equal, unequal) = (["is", "is_not"], ["at_least", "at_most", "above", "below"]);
    let free = json!({ "type": "string", "maxLength": 40 });
    match column.ty.kind {
        Kind::Text | Kind::Date(Grain::Named) => {
            let named = mentions.named.iter().filter(|own| own.column == column.name).flat_map(|own| &own.values);
            let may_be_meant = mentions.has_unknown && column.values.len() <= FEW_VALUES;
            let is_given = |value: &&String| may_be_meant || reasons.contains(*value) && contains_phrase(reasons, value);
            let values = named.chain(column.values.iter().filter(is_given)).unique().map(String::as_str).collect_vec();
            Vec::from_iter((!values.is_empty()).then(|| condition(&equal, list(one_of(values.iter().copied()), values.len()))))
        }
        Kind::YesNo => vec![condition(&equal[..1], list(one_of(["yes", "no"]), 1))],
        Kind::Picture => Vec::new(),
        _ if mentions.numbers.is_empty() && !mentions.picks_time => Vec::new(),
        _ => vec![condition(&equal, list(free.clone(), MAX_COLUMNS)), condition(&unequal, list(free, 1))],
    }
}

fn of_table(table: &Table, is_alone: bool, episode: &Episode, mentions: &Mentions) -> Value {
    let columns = shown(table, &episode.user_words(), &mentions.named);
    let terms = |column: &&Column| {
        let steps: &[&str] = match column.ty.kind {
            Kind::Date(grain) if grain > Grain::Month => &["year", "quarter", "month", "week", "weekday"],
            Kind::Date(Grain::Month) => &["year", "quarter"],
            _ => &[],
        };
        steps.iter().map(|step| format!("{step}({})", column.name)).chain([column.name.clone()]).collect_vec()
    };
    let measures = columns.iter().filter(|column| column.ty.kind.is_measure());
    let functions = SUMMARIES.iter().map(|(name, _)| name).filter(|name| **name != "COUNT");
    let summaries = measures.cartesian_product(functions).map(|(column, name)| format!("{name}({})", column.name));
    let mut fields = json!({
        "table": one_of([table.name.as_str()]),
        "columns": list(one_of(columns.iter().flat_map(terms)), MAX_COLUMNS),
        "summary": one_of([NO_SUMMARY, COUNT].map(String::from).into_iter().chain(summaries)),
    });
    fields.as_object_mut().into_iter().for_each(|all| all.retain(|name, _| name != "table" || !is_alone));
    let (mut schema, reasons) = (object(fields), reasons(episode));
    let conditions = columns.iter().flat_map(|column| conditions(column, mentions, &reasons)).collect_vec();
    if !conditions.is_empty() {
        schema["properties"]["where"] = list(json!({ "anyOf": conditions }), 4);
    }
    let may_cut = mentions.picks_rank || mentions.has_unknown && !mentions.numbers.is_empty();
    if may_cut || mentions.sorts {
        schema["properties"]["order"] = one_of(["descending", "ascending"]);
    }
    if may_cut {
        schema["properties"]["limit"] = json!({ "type": "integer", "minimum": 1, "maximum": 999 });
    }
    schema
}

/// One for each table that the opening shows.
pub fn schemas(tables: &Tables, episode: &Episode, mentions: &Mentions) -> Vec<Value> {
    bearing(tables, mentions).into_iter().map(|table| of_table(table, tables.list.len() == 1, episode, mentions)).collect()
}
