//! The schema of a query by columns: the tables' own names, and only such conditions as something could have asked for.

use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::episode::Episode;
use veduta_core::text::contains_phrase;
use veduta_reader::Mentions;
use veduta_sources::tables::Tables;
use veduta_table::period::Grain;
use veduta_table::{Column, Kind, Table};

use super::schema::{self, object, one_of};
use crate::guidance::asked::reasons;
use crate::holdings::{bearing, link_columns, names_rows, shown};
use crate::tools::query::columns::{COUNT, NO_SUMMARY, SUMMARIES};

/// An unknown word may mean any value of a column that has no more than this.
const FEW_VALUES: usize = 40;
const MAX_COLUMNS: usize = 12;
const MAX_CONDITIONS: usize = 4;

fn list(entry: Value, most: usize) -> Value {
    schema::list(entry, 1..=most)
}

/// The column, and for dates each longer step.
pub fn steps_of(column: &Column) -> Vec<String> {
    let steps: &[&str] = match column.ty.kind {
        Kind::Date(grain) if grain > Grain::Month => &["year", "quarter", "month", "week", "weekday"],
        Kind::Date(Grain::Month) => &["year", "quarter"],
        _ => &[],
    };
    steps.iter().map(|step| format!("{step}({})", column.name)).chain([column.name.clone()]).collect()
}

/// The request's figures, as a column may have them: a year in two digits, or an amount in thousands.
pub fn figures_in(column: &Column, mentions: &Mentions) -> Vec<String> {
    let forms = |number: f64| {
        [
            number,
            number / column.ty.scale,
            if (1900.0..2100.0).contains(&number) { number % 100.0 } else { number },
        ]
    };
    mentions.figures().into_iter().flat_map(forms).map(|number| number.to_string()).unique().collect()
}

/// The values that the request or a source may have picked.
pub fn candidates<'a>(column: &'a Column, mentions: &'a Mentions, reasons: &str) -> Vec<&'a str> {
    let named = mentions.named.iter().filter(|own| own.column == column.name).flat_map(|own| &own.values);
    let may_be_meant = mentions.has_unknown && column.values.len() <= FEW_VALUES;
    let is_given =
        |value: &&String| may_be_meant || reasons.contains(*value) && contains_phrase(reasons, value);
    named.chain(column.values.iter().filter(is_given)).unique().map(String::as_str).collect()
}

fn conditions(column: &Column, mentions: &Mentions, reasons: &str) -> Vec<Value> {
    let condition = |tests: &[&str], values: Value| {
        object(
            json!({ "column": one_of([column.name.as_str()]), "test": one_of(tests.iter().copied()), "values": values }),
        )
    };
    let (equal, unequal) = (["is", "is_not"], ["at_least", "at_most", "above", "below"]);
    let both = |value: Value| {
        vec![condition(&equal, list(value.clone(), MAX_COLUMNS)), condition(&unequal, list(value, 1))]
    };
    let period = json!({ "type": "string", "pattern": "^[0-9]{4}(-(Q[1-4]|[0-9]{2}(-[0-9]{2})?))?$" });
    match column.ty.kind {
        Kind::Text | Kind::Date(Grain::Named) => {
            let values = candidates(column, mentions, reasons);
            Vec::from_iter(
                (!values.is_empty())
                    .then(|| condition(&equal, list(one_of(values.iter().copied()), values.len()))),
            )
        }
        Kind::YesNo => vec![condition(&equal[..1], list(one_of(["yes", "no"]), 1))],
        Kind::Picture => Vec::new(),
        Kind::Date(_) if mentions.picks_time => both(period),
        Kind::Date(_) => Vec::new(),
        _ if mentions.figures().is_empty() => Vec::new(),
        _ => {
            let mut tests = both(one_of(figures_in(column, mentions)));
            tests.split_off(usize::from(mentions.bounds && mentions.numbers.iter().all_equal()))
        }
    }
}

/// With conditions, and where pages lead to others, with `linked`.
fn of_table(table: &Table, tables: &Tables, episode: &Episode, mentions: &Mentions) -> Vec<Value> {
    let (request, reasons) = (episode.user_words(), reasons(episode));
    let columns = shown(table, &request, mentions);
    let measures = columns.iter().filter(|column| column.ty.kind.is_measure());
    let functions = SUMMARIES.iter().map(|(name, _)| name).filter(|name| **name != "COUNT");
    let summaries =
        measures.cartesian_product(functions).map(|(column, name)| format!("{name}({})", column.name));
    // Rows that are picked by name have one value each.
    let summaries =
        summaries.chain([COUNT.to_owned()]).filter(|_| mentions.combines || !names_rows(table, mentions));
    let mut plain = object(json!({
        "columns": list(one_of(columns.iter().flat_map(|column| steps_of(column))), MAX_COLUMNS),
        "summary": one_of(summaries.chain([NO_SUMMARY.to_owned()])),
    }));
    let by = link_columns(table, tables, &request, mentions);
    let linked = (!by.is_empty()).then(|| {
        let (mut linked, from) = (plain.clone(), candidates(&table.columns[0], mentions, &reasons));
        linked["properties"]["linked"] = object(json!({ "from": one_of(from), "by": one_of(by) }));
        linked["required"] = json!(["columns", "summary", "linked"]);
        linked
    });
    let conditions = columns.iter().flat_map(|column| conditions(column, mentions, &reasons)).collect_vec();
    if !conditions.is_empty() {
        let most = conditions.len().min(MAX_CONDITIONS);
        plain["properties"]["where"] = list(json!({ "anyOf": conditions }), most);
    }
    let may_cut = mentions.picks_rank || mentions.has_unknown && !mentions.numbers.is_empty();
    let finish = |mut schema: Value| {
        if may_cut || mentions.sorts {
            schema["properties"]["order"] = one_of(["descending", "ascending"]);
        }
        if may_cut {
            schema["properties"]["limit"] = json!({ "type": "integer", "minimum": 1, "maximum": 999 });
        }
        if tables.list.len() > 1 {
            schema["properties"]["table"] = one_of([table.name.as_str()]);
        }
        schema
    };
    [plain].into_iter().chain(linked).map(finish).collect()
}

/// For each table that the opening shows.
pub fn schemas(tables: &Tables, episode: &Episode, mentions: &Mentions) -> Vec<Value> {
    bearing(tables, mentions)
        .into_iter()
        .flat_map(|table| of_table(table, tables, episode, mentions))
        .collect()
}
