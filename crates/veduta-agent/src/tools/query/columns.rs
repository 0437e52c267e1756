//! A query given as columns and a summary, which leaves no quoting or grouping to get wrong.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::{Link, Order, Query};
use veduta_core::text::Language;
use veduta_table::query::quoted;
use veduta_table::query::selection::{Filter, Selection, Sorting, Step, Summary, Term, Test};
use veduta_table::{Column, Form, Kind, Table, Value, names};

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
    let (all, wanted) =
        (|| table.columns.iter().map(|own| own.name.as_str()), wanted.trim().trim_matches(['`', '"']));
    names::matching(wanted, all()).first().map(|at| &table.columns[*at]).ok_or_else(|| {
        format!(
            "{} has no column \"{wanted}\". The nearest are {}",
            table.name,
            names::nearest(wanted, all(), '"')
        )
    })
}

/// Most rows have a value of their own in it.
pub fn is_nearly_unique(column: &Column, table: &Table) -> bool {
    column.values.len() * 3 > table.rows * 2
}

fn applied(text: &str) -> Option<(&str, &str)> {
    text.trim().strip_suffix(')')?.split_once('(').map(|(function, argument)| (function.trim(), argument))
}

fn term(table: &Table, text: &str) -> Result<Term, String> {
    let plain = column(table, text).map(|own| Term::of(&own.name));
    let Some((function, argument)) = applied(text).filter(|_| plain.is_err()) else { return plain };
    let step = serde_json::from_value::<Step>(function.to_lowercase().into()).ok();
    let aggregate =
        SUMMARIES.iter().find(|(name, _)| name.eq_ignore_ascii_case(function)).map(|(_, own)| *own);
    match (step, aggregate) {
        (None, None) => plain,
        (_, Some(Summary::Count)) if argument.trim() == "*" => Ok(Term { aggregate, ..Term::default() }),
        _ => Ok(Term { step, aggregate, ..Term::of(&column(table, argument)?.name) }),
    }
}

fn selection(table: &Table, query: &Query) -> Result<Selection, String> {
    let summary =
        query.summary.iter().filter(|own| !own.trim().is_empty() && !own.eq_ignore_ascii_case(NO_SUMMARY));
    let terms: Vec<Term> =
        query.columns.iter().chain(summary.clone()).map(|text| term(table, text)).try_collect()?;
    let (measures, mut groups): (Vec<_>, Vec<_>) =
        terms.into_iter().unique().partition(|term| term.aggregate.is_some());
    if measures.is_empty() && summary.count() > 0 {
        return Err(format!(
            "`summary` is \"{COUNT}\", \"{NO_SUMMARY}\", or a function of a column, such as \"SUM(name)\""
        ));
    }
    let of = |term: &Term| table.columns.iter().find(|own| Some(&own.name) == term.column.as_ref());
    groups.retain(|group| measures.iter().all(|measure| measure.column != group.column));
    if let Some(link) = query.linked.as_ref().filter(|_| groups.len() + measures.len() > 1) {
        groups.retain(|group| group.column.as_ref() != Some(&link.by));
    }
    // In "models by origin" the names are what is counted, and no groups.
    let names_rows = |group: &Term| of(group).is_some_and(|own| is_nearly_unique(own, table));
    if measures.iter().any(|measure| measure.column.is_none()) && !groups.iter().all(names_rows) {
        groups.retain(|group| !names_rows(group));
    }
    // Picked rows that do not say whose they are would be bare figures.
    let naming = table.naming_column().map(|at| &table.columns[at]).filter(|own| own.is_key);
    let is_picked = query.linked.is_some()
        || query.limit.is_some()
        || query.conditions.iter().any(|own| naming.is_some_and(|name| name.name == own.column));
    if let Some(name) = naming.map(|own| Term::of(&own.name)).filter(|_| is_picked && measures.is_empty()) {
        groups.retain(|group| *group != name);
        groups.insert(0, name);
    }
    let kind = |term: &Term| of(term).map_or(Kind::Number, |own| own.ty.kind);
    let is_summed = !measures.is_empty();
    let by =
        if is_summed { Some(groups.len()) } else { groups.iter().position(|term| kind(term).is_measure()) };
    let order = match (query.order, query.limit, &groups[..]) {
        (Some(Order::Given), ..) => None,
        (Some(order), ..) => Some(Sorting { by: by.unwrap_or(0), descending: order == Order::Descending }),
        (None, Some(_), _) => by.map(|by| Sorting { by, descending: true }),
        (None, None, [only]) if is_summed && kind(only) == Kind::Text => {
            Some(Sorting { by: 1, descending: true })
        }
        (None, None, [first, ..]) if is_summed && kind(first) != Kind::Text => {
            Some(Sorting { by: 0, descending: false })
        }
        _ => None,
    };
    let filters = query.conditions.iter().map(|own| {
        let values = own.values.iter().unique().cloned().map(Value::Text).collect();
        if term(table, &own.column)?.step.is_some() {
            return Err("a condition takes a whole date and a period, such as \"2025-Q1\"; for a part of a date, give `sql`".to_owned());
        }
        Ok::<_, String>(Filter { column: column(table, &own.column)?.name.clone(), test: own.test, values })
    });
    // No row is two things at once, so either was meant.
    let either =
        |mut a: Filter, b: Filter| match a.test == Test::Is && (&a.column, a.test) == (&b.column, b.test) {
            true => {
                a.values = [a.values, b.values].concat().into_iter().unique().collect_vec();
                Ok(a)
            }
            false => Err((a, b)),
        };
    let filters = filters.try_collect::<_, Vec<_>, _>()?.into_iter().unique().coalesce(either).collect();
    Ok(Selection { table: table.name.clone(), groups, measures, filters, order, limit: query.limit })
}

pub fn links_of<'a>(pages: &Table, tables: &'a [Arc<Table>]) -> Option<&'a Table> {
    tables
        .iter()
        .map(|own| &**own)
        .find(|own| own.form == Form::Pages && own.name.strip_suffix("_links") == Some(&pages.name))
}

fn linked(link: &Link, pages: &Table, tables: &[Arc<Table>]) -> Result<String, String> {
    let links = links_of(pages, tables).ok_or_else(|| {
        format!("{} is no table of pages that name each other; leave out `linked`", pages.name)
    })?;
    let [from, by] = [&link.from, &column(pages, &link.by)?.name].map(|text| quoted(text, '\''));
    Ok(format!(
        "Name IN (SELECT Linked FROM {} WHERE Page = {from} AND Key = {by})",
        quoted(&links.name, '"')
    ))
}

/// `likeliest` is the table to take of several that have the columns.
pub fn sql(
    query: &Query,
    tables: &[Arc<Table>],
    likeliest: Option<&str>,
    language: Language,
) -> Result<String, String> {
    let all = || tables.iter().map(|table| table.name.as_str());
    let candidates = match &query.table {
        Some(name) => names::matching(name, all()).into_iter().map(|at| &tables[at]).collect_vec(),
        None => tables.iter().collect(),
    };
    let (mut fitting, faults): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .map(|table| selection(table, query).map(|own| (table, own)))
        .partition_result();
    if let Some(at) = fitting.iter().position(|(table, _)| Some(table.name.as_str()) == likeliest) {
        fitting = vec![fitting.swap_remove(at)];
    }
    match (&fitting[..], faults.into_iter().next()) {
        ([(table, selection)], _) => {
            let linked = query.linked.as_ref().map(|link| linked(link, table, tables)).transpose()?;
            selection.sql_where(linked, table, &Vec::new(), language)
        }
        ([], Some(why)) => Err(why),
        ([], None) if tables.is_empty() => {
            Err("there are no tables; give a spreadsheet or a folder with --library".into())
        }
        ([], None) => {
            let name = query.table.as_deref().unwrap_or_default();
            Err(format!("there is no table \"{name}\". The nearest are {}", names::nearest(name, all(), '"')))
        }
        (several, _) => Err(format!(
            "give `table`: {}",
            several.iter().take(10).map(|(table, _)| &table.name).join(" or ")
        )),
    }
}
