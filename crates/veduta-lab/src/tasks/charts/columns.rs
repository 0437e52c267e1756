//! The part that each of a table's columns can play in a chart.

use itertools::Itertools;
use veduta_core::text::{Language, name_key};
use veduta_table::{Column, Form, Kind, Table, names};

use crate::tasks::words::Words;

const MAX_VALUE_CHARS: usize = 40;

pub struct Columns<'a> {
    pub table: &'a Table,
    /// Those that have no part yet, in random order.
    spare: Vec<&'a Column>,
}

pub fn is_time(column: &Column) -> bool {
    column.ty.kind.is_date()
        || column.ty.kind == Kind::Number && name_key(&names::in_words(&column.name)).ends_with("year")
}

pub fn is_measure(column: &Column) -> bool {
    let is_one_unit = !column.ty.is_mixed && column.unit_column.is_none();
    column.ty.kind.is_measure()
        && is_one_unit
        && !names::is_code(&column.name)
        && !veduta_reader::is_place(&names::in_words(&column.name))
        && !is_time(column)
        && !(1..=8).contains(&column.levels)
}

/// How many groups it makes, if it is a column to group by.
pub fn groups_of(column: &Column) -> usize {
    match column.ty.kind {
        Kind::Text if column.values.iter().all(|value| value.chars().count() <= MAX_VALUE_CHARS) => {
            column.values.len()
        }
        Kind::YesNo => 2,
        Kind::Number if column.levels <= 8 && !names::is_code(&column.name) => column.levels,
        _ => 0,
    }
}

/// With more, a column names single rows.
pub fn most_groups(rows: usize) -> usize {
    rows * 2 / 3
}

impl<'a> Columns<'a> {
    pub fn of(table: &'a Table, words: &mut Words) -> Self {
        // A table of pages has a column for every remark in them.
        let is_everyday =
            |said: &str| table.form != Form::Pages || said.split(' ').count() <= 3 && !said.contains("note");
        let is_chinese = words.language == Language::Chinese;
        let is_usable = |own: &&Column| {
            // "Value" says nothing, and Chinese has no noun for the groups of a yes or no.
            !(names::is_value(&own.name) || is_chinese && own.ty.kind == Kind::YesNo)
                && own.doubt.is_none()
                && own.blanks * 2 < table.rows
                && words.label(&own.name).is_some_and(|said| is_everyday(&said))
        };
        let mut spare = table.columns.iter().filter(is_usable).collect_vec();
        words.random.shuffle(&mut spare);
        Self { table, spare }
    }

    pub fn take(&mut self, fits: impl Fn(&Column) -> bool) -> Option<&'a Column> {
        Some(self.spare.remove(self.spare.iter().position(|column| fits(column))?))
    }

    /// One that many rows share a value of.
    pub fn group(&mut self, most: usize) -> Option<&'a Column> {
        let rows = self.table.rows;
        self.take(|column| (2..=most.min(most_groups(rows))).contains(&groups_of(column)))
    }

    pub fn said(&self, column: &Column, words: &mut Words) -> Option<String> {
        words.loose_label(&column.name, self.table.columns.iter().map(|own| own.name.as_str()))
    }
}
