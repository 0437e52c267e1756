//! Titles that a block's own data show to be false, though each of their words is the request's or the table's.

use std::sync::Arc;

use itertools::Itertools;
use veduta_core::lexicon::concepts;
use veduta_core::text::{contains_phrase, split_bracket};
use veduta_reader::{summaries_in, summary_said_of};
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
        let is_read = |column: &Column| self.reads.first().is_none_or(|reads| reads.contains(&column.name));
        (keys.any(|column| is_read(column) && has(column, subject) && has(column, title))
            && !self.has_cell_with(title))
        .then(|| subject.to_owned())
    }

    /// Its only figure, where the title works it out another way or from another column.
    fn summed_otherwise(&self, title: &str, tables: &[Arc<Table>]) -> Option<String> {
        let (at, meaning) = self.summaries.iter().exactly_one().ok().filter(|_| self.binned.is_none())?;
        let (reads, reading) = (&self.reads[*at], &self.drawn.as_ref()?.1);
        let plain = reads.iter().fold(meaning.clone(), |text, column| text.replace(column, ""));
        let is_simple = reads.len() <= 1 && !plain.contains(['+', '−', '×', '÷']);
        let (own, _) = summaries_in(&plain).into_iter().exactly_one().ok().filter(|_| is_simple)?;
        let (read, said) = (summaries_in(&names::in_words(reading)), concepts(title));
        let has_own_way = summaries_in(title).iter().any(|(summary, _)| loosely(*summary) == loosely(own));
        let has_own_column =
            reads.iter().flat_map(|column| concepts(&spoken(column))).any(|word| said.contains(&word));
        let is_drawn = |column: &Column| self.reads.iter().flatten().any(|own| *own == column.name);
        let is_false = |column: &Column| match summary_said_of(title, &spoken(&column.name)) {
            Some(summary) if is_drawn(column) => {
                !has_own_way && read.iter().all(|(own, _)| loosely(*own) != loosely(summary))
            }
            // Another column may rightly be named for the rows that it picks or orders.
            Some(summary) => {
                !(has_own_column
                    || reading.contains(&column.name) && read.iter().any(|(own, _)| *own == summary))
            }
            None => false,
        };
        let own_tables = tables.iter().filter(|table| table.columns.iter().any(is_drawn));
        let mut measures = own_tables.flat_map(|table| &table.columns).filter(|own| own.ty.kind.is_measure());
        measures.any(is_false).then(|| meaning.clone())
    }

    pub fn refutes(&self, title: &str, tables: &[Arc<Table>]) -> Option<String> {
        let data = self.under_another_name(title, tables).or_else(|| self.summed_otherwise(title, tables))?;
        Some(format!("the title is «{title}», and what it shows is: {data}"))
    }
}
