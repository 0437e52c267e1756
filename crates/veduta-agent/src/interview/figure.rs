//! A loose request on a table: one figure, for each of some groups, of some rows.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use veduta_core::action::{Condition, Query};
use veduta_core::text::clip;
use veduta_reader::Mentions;
use veduta_table::period::Grain;
use veduta_table::query::selection::Test;
use veduta_table::{Column, Kind, Table};

use super::keep::{self, Keep, chosen};
use super::{Interview, Pause, Step};
use crate::holdings::shown;
use crate::surface::schema::{list, object, one_of, text};
use crate::surface::{candidates, figures_in, steps_of};
use crate::tools::query::columns::{COUNT, NO_SUMMARY, SUMMARIES};

/// A column with no more values than this shows them all.
const FEW_VALUES: usize = 12;
const SAMPLED_VALUES: usize = 3;
const MAX_GROUPS: usize = 2;
const MAX_CONDITIONS: usize = 4;
const MAX_DRAFT_CHARS: usize = 200;
const MAX_YEARS: usize = 12;
const SIGNS: [(&str, Test); 6] = [
    ("=", Test::Is),
    ("!=", Test::IsNot),
    (">", Test::Above),
    ("<", Test::Below),
    (">=", Test::AtLeast),
    ("<=", Test::AtMost),
];

#[derive(Deserialize)]
struct Answer {
    /// Never run. A model reads a request best in SQL, and the fields that follow are then held to the table.
    sql: String,
    figure: String,
    for_each: Vec<String>,
    only: Vec<String>,
    keep: String,
}

fn years(column: &Column) -> Option<RangeInclusive<i32>> {
    let ((first, last), year) = (column.extent.as_ref()?, |date: &String| date.get(..4)?.parse().ok());
    Some(year(first)?..=year(last)?)
}

fn line(column: &Column, mentions: &Mentions) -> String {
    let all = column.values.iter().map(String::as_str);
    let values = match column.values.len() {
        0 if let Some(years) = years(column) => {
            return format!("- {} (date, {} to {})", column.name, years.start(), years.end());
        }
        0 => return format!("- {} ({})", column.name, column.ty.kind.name()),
        1..=FEW_VALUES => all.collect_vec(),
        _ => candidates(column, mentions, "")
            .into_iter()
            .chain(all.take(SAMPLED_VALUES))
            .chain(["…"])
            .collect(),
    };
    format!("- {}: {}", column.name, values.into_iter().unique().map(|value| clip(value, 40)).join(", "))
}

/// The last years that a column of dates has, with their quarters and months, the latest first.
fn periods(column: &Column) -> Vec<String> {
    let within = |year: i32| {
        let parts = (1..=4).map(|own| format!("-Q{own}")).chain((1..=12).map(|own| format!("-{own:02}")));
        std::iter::once(String::new()).chain(parts).map(move |part| format!("{year}{part}"))
    };
    years(column).into_iter().flatten().rev().take(MAX_YEARS).flat_map(within).collect()
}

fn conditions(column: &Column, mentions: &Mentions) -> Vec<(String, Condition)> {
    let (signs, values) = match column.ty.kind {
        Kind::Text | Kind::Date(Grain::Named) => {
            (&SIGNS[..2], candidates(column, mentions, "").into_iter().map(str::to_owned).collect())
        }
        Kind::YesNo => (&SIGNS[..1], vec!["yes".to_owned(), "no".to_owned()]),
        Kind::Date(_) if mentions.picks_time => (&SIGNS[..], periods(column)),
        Kind::Date(_) | Kind::Picture => return Vec::new(),
        _ => (&SIGNS[if column.levels > 0 { 0 } else { 2 }..], figures_in(column, mentions)),
    };
    let condition = |((sign, test), value): (&(&str, Test), String)| {
        let name = format!("{} {sign} {value}", column.name);
        (name, Condition { column: column.name.clone(), test: *test, values: vec![value] })
    };
    signs.iter().cartesian_product(values).map(condition).collect()
}

/// Where the request has a word for a mean, the figure is one.
fn figures(columns: &[&Column], mentions: &Mentions) -> Vec<(String, String)> {
    let is_allowed = |name: &&str| *name != "COUNT" && (*name == "AVG" || !mentions.averages);
    let functions = SUMMARIES.iter().map(|(name, _)| *name).filter(is_allowed);
    let measures = columns.iter().filter(|column| column.ty.kind.is_measure()).map(|column| &column.name);
    let mut all = measures
        .cartesian_product(functions)
        .map(|(column, name)| (format!("{name} {column}"), format!("{name}({column})")))
        .collect_vec();
    all.extend((all.is_empty() || !mentions.averages).then(|| ("COUNT".to_owned(), COUNT.to_owned())));
    all
}

/// Whether a draft has the condition. It may have translated a column's name, and writes a month as its first or last day.
fn is_drafted(draft: &str, condition: &Condition, kind: Kind) -> bool {
    let Condition { column, test, values } = condition;
    let (sign, value) = (SIGNS.iter().find(|(_, own)| own == test).map_or("", |(sign, _)| sign), &values[0]);
    let ends: &[&str] = match (kind, test) {
        (Kind::Text, _) => return draft.contains(&format!(" {sign} '{value}'")),
        (Kind::Date(_), Test::AtLeast | Test::Below) => &["'", "-01'"],
        (Kind::Date(_), Test::AtMost | Test::Above) => &["'", "-28'", "-29'", "-30'", "-31'"],
        (Kind::Date(_), _) => &["'"],
        _ => return format!("{draft} ").contains(&format!("{column} {sign} {value} ")),
    };
    ends.iter().any(|end| draft.contains(&format!("{column} {sign} '{value}{end}")))
}

/// A small model strays from its own draft, which is then the better guide.
fn as_drafted(answer: &Answer, all: &[(String, Condition)], columns: &[&Column]) -> Vec<Condition> {
    let kind = |own: &Condition| {
        columns.iter().find(|column| column.name == own.column).map_or(Kind::Text, |column| column.ty.kind)
    };
    let mut kept = answer.only.iter().unique().filter_map(|name| chosen(all, name)).cloned().collect_vec();
    kept.retain(|own| kind(own) != Kind::Text || answer.sql.contains(&own.values[0]));
    for (_, own) in all.iter().filter(|(_, own)| is_drafted(&answer.sql, own, kind(own))) {
        let is_new = kept.iter().all(|other| other.values != own.values);
        kept.extend(is_new.then(|| own.clone()));
    }
    kept
}

/// Settles what cannot all have been meant.
fn settle(groups: &mut Vec<String>, conditions: &mut Vec<Condition>, keep: Keep, mentions: &Mentions) {
    let picks = |own: &Condition, column: &String| own.test == Test::Is && own.column == *column;
    // A model that is asked for the top few likes to guess which they are.
    conditions.retain(|own| keep.limit.is_none() || !groups.iter().any(|group| picks(own, group)));
    let all = conditions.clone();
    conditions.retain(|own| own.test != Test::IsNot || !all.iter().any(|other| picks(other, &own.column)));
    let is_pinned = |group: &String| conditions.iter().filter(|own| picks(own, group)).count() == 1;
    match &groups[..] {
        [only] if mentions.says_each && is_pinned(only) => conditions.retain(|own| !picks(own, only)),
        _ => groups.retain(|group| !is_pinned(group)),
    }
}

impl Interview<'_> {
    pub(super) async fn figure(&self, table: &Table) -> Step<Query> {
        let (mentions, columns) = (self.mentions, shown(table, self.request, self.mentions));
        let (figures, keeps) = (figures(&columns, mentions), keep::choices(mentions));
        let conditions = columns.iter().flat_map(|column| conditions(column, mentions)).collect_vec();
        let groups =
            columns.iter().filter(|own| !own.ty.kind.is_measure() || (1..=FEW_VALUES).contains(&own.levels));
        let groups = groups.flat_map(|column| steps_of(column)).collect_vec();
        let has_bound = mentions.bounds && !mentions.figures().is_empty();
        let schema = object(json!({
            "sql": text(MAX_DRAFT_CHARS),
            "figure": one_of(figures.iter().map(|(name, _)| name)),
            "for_each": list(one_of(&groups), usize::from(mentions.says_each)..=MAX_GROUPS),
            "only": list(one_of(conditions.iter().map(|(name, _)| name)), usize::from(has_bound)..=MAX_CONDITIONS),
            "keep": one_of(keeps.iter().map(|(name, _)| name)),
        }));
        let lines = columns.iter().map(|column| line(column, mentions)).join("\n");
        let shown = format!("Table {}:\n{lines}\n\nRequest: {}", table.name, self.request);
        let answer: Answer = self.ask("figure", shown, schema).await?;

        let (summary, keep) =
            chosen(&figures, &answer.figure).zip(chosen(&keeps, &answer.keep)).ok_or(Pause::HandOver)?;
        let mut conditions = as_drafted(&answer, &conditions, &columns);
        let mut groups = answer.for_each.into_iter().unique().collect_vec();
        settle(&mut groups, &mut conditions, *keep, mentions);
        // Dates keep their own order, unless a few are picked.
        let is_sortable = matches!(&groups[..], [only] if columns.iter().any(|own| own.name == *only && !own.ty.kind.is_date()));
        let keep =
            if is_sortable || keep.limit.is_some() && !groups.is_empty() { *keep } else { Keep::default() };
        // A row that is a group by itself has nothing to sum up.
        let is_key = |name: &String| columns.iter().any(|own| own.name == *name && own.is_key);
        let measure = answer.figure.split_once(' ').filter(|_| groups.iter().any(is_key));
        groups.extend(measure.map(|(_, column)| column.to_owned()));
        Ok(Query {
            table: (self.tables.list.len() > 1).then(|| table.name.clone()),
            columns: groups,
            summary: Some(if measure.is_some() { NO_SUMMARY.to_owned() } else { summary.clone() }),
            conditions,
            order: keep.order,
            limit: keep.limit,
            ..Query::default()
        })
    }
}
