//! A query given as columns and a summary, which leaves no quoting or grouping to get wrong.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Order, Query};
use veduta_core::text::Language;
use veduta_table::query::selection::{Filter, Selection, Sorting, Step, Summary, Term};
use veduta_table::{Column, Kind, Table, Value, names};

pub const NO_SUMMARY: &str = "none";
pub const COUNT: &str = "COUNT(*)";
pub const SUMMARIES: [(&str, Summary); 6] = [
    ("SUM", Summary::Sum),
    ("AVG", Summary::Mean),
    ("MEDIAN", Summary::Median),
    ("MIN", Summary::Minimum),
    ("MAX", Summary::Maximum),
    ("COUNT", Summary::Count),
];

fn column<'a>(table: &'a Table, wanted: &str) -> Result<&'a Column, String> {
    let (all, wanted) = (|| table.columns.iter().map(|own| own.name.as_str()), wanted.trim().trim_matches(['`', '"']));
    names::matching(wanted, all()).first().map(|at| &table.columns[*at]).ok_or_else(|| {
        format!("{} has no column \"{wanted}\". The nearest are {}", table.name, names::nearest(wanted, all(), '"'))
    })
}

fn applied(text: &str) -> Option<(&str, &str)> {
    text.trim().strip_suffix(')')?.split_once('(').map(|(function, argument)| (function.trim(), argument))
}

fn term(table: &Table, text: &str) -> Result<Term, String> {
    let plain = column(table, text).map(|own| Term::of(&own.name));
    let Some((function, argument)) = applied(text).filter(|_| plain.is_err()) else { return plain };
    let step = serde_json::from_value::<Step>(function.to_lowercase().into()).ok();
    let aggregate = SUMMARIES.iter().find(|(name, _)| name.eq_ignore_ascii_case(function)).map(|(_, own)| *own);
    match (step, aggregate) {
        (None, None) => plain,
        (_, Some(Summary::Count)) if argument.trim() == "*" => Ok(Term { aggregate, ..Term::default() }),
        _ => Ok(Term { step, aggregate, ..Term::of(&column(table, argument)?.name) }),
    }
}

fn selection(table: &Table, query: &Query) -> Result<Selection, String> {
    let summary = query.summary.iter().filter(|own| !own.trim().is_empty() && !own.eq_ignore_ascii_case(NO_SUMMARY));
    let terms: Vec<Term> = query.columns.iter().chain(summary.clone()).map(|text| term(table, text)).try_collect()?;
    let (measures, mut groups): (Vec<_>, Vec<_>) =
        veduta_core::unique(terms).into_iter().partition(|term| term.aggregate.is_some());
    if measures.is_empty() && summary.count() > 0 {
        return Err(format!("`summary` is \"{COUNT}\", \"{NO_SUMMARY}\", or a function of a column, such as \"SUM(name)\""));
    }
    let of = |term: &Term| table.columns.iter().find(|own| Some(&own.name) == term.column.as_ref());
    groups.retain(|group| measures.iter().all(|measure| measure.column != group.column));
    // In "models by origin" the names are what is counted, and no groups.
    let names_rows = |group: &Term| of(group).is_some_and(|own| own.values.len() * 3 > table.rows * 2);
    if measures.iter().any(|measure| measure.column.is_none()) && !groups.iter().all(names_rows) {
        groups.retain(|group| !names_rows(group));
    }
    let kind = |term: &Term| of(term).map_or(Kind::Number, |own| own.ty.kind);
    let is_summed = !measures.is_empty();
    let by = if is_summed { Some(groups.len()) } else { groups.iter().position(|term| kind(term).is_measure()) };
    let order = match (query.order, query.limit, &groups[..]) {
        (Some(Order::Given), ..) => None,
        (Some(order), ..) => Some(Sorting { by: by.unwrap_or(0), descending: order == Order::Descending }),
        (None, Some(_), _) => by.map(|by| Sorting { by, descending: true }),
        (None, None, [only]) if is_summed && kind(only) == Kind::Text => Some(Sorting { by: 1, descending: true }),
        (None, None, [first, ..]) if is_summed && kind(first) != Kind::Text => Some(Sorting { by: 0, descending: false }),
        _ => None,
    };
    let filters = query.conditions.iter().map(|own| {
        let values = own.values.iter().unique().cloned().map(Value::Text).collect();
        Ok::<_, String>(Filter { column: column(table, &own.column)?.name.clone(), test: own.test, values })
    });
    Ok(Selection { table: table.name.clone(), groups, measures, filters: filters.try_collect()?, order, limit: query.limit })
}

pub fn sql(query: &Query, tables: &[Arc<Table>], language: Language) -> Result<String, String> {
    let all = || tables.iter().map(|table| table.name.as_str());
    let candidates = match &query.table {
        Some(name) => names::matching(name, all()).into_iter().map(|at| &tables[at]).collect_vec(),
        None => tables.iter().collect(),
    };
    let (fitting, faults): (Vec<_>, Vec<_>) =
        candidates.into_iter().map(|table| selection(table, query).map(|own| (table, own))).partition_result();
    match (&fitting[..], faults.into_iter().next()) {
        ([(table, selection)], _) => selection.sql(table, &Vec::new(), language),
        ([], Some(why)) => Err(why),
        ([], None) if tables.is_empty() => Err("there are no tables; give a spreadsheet or a folder with --library".into()),
        ([], None) => {
            let name = query.table.as_deref().unwrap_or_default();
            Err(format!("there is no table \"{name}\". The nearest are {}", names::nearest(name, all(), '"')))
        }
        (several, _) => Err(format!("give `table`: {}", several.iter().take(10).map(|(table, _)| &table.name).join(" or "))),
    }
}
