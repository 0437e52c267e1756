//! Titles that a block's own data show to be false, though each of their words is the request's or the table's.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use veduta_core::text::{contains_phrase, find_phrase, split_bracket, tokens};
use veduta_reader::summaries_in;
use veduta_table::query::selection::Summary;
use veduta_table::{Column, Table, Value, names};

use super::Shown;

/// Everyday words do not tell a count from a total, or a median from an average.
fn loosely(summary: Summary) -> Summary {
    match summary {
        Summary::Count | Summary::Different => Summary::Sum,
        Summary::Median => Summary::Mean,
        other => other,
    }
}

fn spoken(column: &str) -> String {
    names::in_words(split_bracket(column).0)
}

/// Whether a column's name stands next to some words of a title, as in "total of Sales" and "数学的平均分".
fn adjoins(title: &str, words: &Range<usize>, column: &Column) -> bool {
    let is_link = |between: Option<&str>| between.is_some_and(|own| ["", "of", "的"].contains(&own.trim()));
    find_phrase(&tokens(title), &spoken(&column.name))
        .into_iter()
        .any(|name| is_link(title.get(words.end..name.start)) || is_link(title.get(name.end..words.start)))
}

impl Shown {
    fn has_cell_with(&self, words: &str) -> bool {
        self.rows.iter().flatten().filter_map(Value::text).any(|cell| contains_phrase(cell, words))
    }

    /// Its only subject, where the title is just the name of another.
    fn under_another_name(&self, title: &str, tables: &[Arc<Table>]) -> Option<String> {
        let subject = self.rows.iter().exactly_one().ok()?.first()?.text()?;
        let has =
            |column: &Column, name: &str| column.values.iter().any(|own| own.eq_ignore_ascii_case(name));
        let mut keys = tables.iter().flat_map(|table| &table.columns).filter(|column| column.is_key);
        (keys.any(|column| has(column, subject) && has(column, title)) && !self.has_cell_with(title))
            .then(|| subject.to_owned())
    }

    /// Its only figure, where the title works it out another way or from another column.
    fn summed_otherwise(&self, title: &str, tables: &[Arc<Table>]) -> Option<String> {
        let (at, meaning) = self.summaries.iter().exactly_one().ok()?;
        let (reads, reading) = (&self.reads[*at], &self.drawn.as_ref()?.1);
        let plain = reads.iter().fold(meaning.clone(), |text, column| text.replace(column, ""));
        let is_simple = reads.len() <= 1 && !plain.contains(['+', '−', '×', '÷']);
        let (own, _) = summaries_in(&plain).into_iter().exactly_one().ok().filter(|_| is_simple)?;
        let mut said = summaries_in(title);
        let has_own = said.iter().any(|(summary, _)| loosely(*summary) == loosely(own));
        // One character is as often part of another word, and "Total" may be a name.
        said.retain(|(summary, words)| {
            let words = &title[words.clone()];
            matches!(summary, Summary::Sum | Summary::Mean | Summary::Median)
                && words.chars().count() > 1
                && !self.has_cell_with(words)
        });
        let read = summaries_in(&names::in_words(reading));
        let is_other_way =
            |(summary, _): &(Summary, _)| read.iter().all(|(own, _)| loosely(*own) != loosely(*summary));
        let is_of_other_column = |(summary, words): &(Summary, Range<usize>)| {
            let is_drawn = |column: &Column| self.reads.iter().flatten().any(|own| *own == column.name);
            let is_read = |column: &Column| {
                reading.contains(&column.name) && read.iter().any(|(own, _)| own == summary)
            };
            let own_tables = tables.iter().filter(|table| table.columns.iter().any(is_drawn));
            own_tables.flat_map(|table| &table.columns).any(|column| {
                column.ty.kind.is_measure()
                    && !is_drawn(column)
                    && !is_read(column)
                    && adjoins(title, words, column)
            })
        };
        let names_own = reads.iter().any(|column| contains_phrase(title, &spoken(column)));
        (!has_own && said.iter().any(is_other_way) || !names_own && said.iter().any(is_of_other_column))
            .then(|| meaning.clone())
    }

    pub fn refutes(&self, title: &str, tables: &[Arc<Table>]) -> Option<String> {
        let data = self.under_another_name(title, tables).or_else(|| self.summed_otherwise(title, tables))?;
        Some(format!("the title is «{title}», and what it shows is: {data}"))
    }
}
