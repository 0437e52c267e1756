//! Whether rows are a task's own, however their columns are named, ordered or rounded.

use std::cmp::Ordering;

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::quantity::rounds;
use veduta_core::text::name_key;
use veduta_table::Value;
use veduta_table::query::Answer;

use crate::task::{Rows, Wanted, rows_of};

/// A figure may be rounded, by no more than this share of it.
pub const ROUNDING: f64 = 0.01;

fn cell(text: &str) -> Value {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Value::Number(number),
        _ => Value::Text(text.strip_prefix('\'').unwrap_or(text).to_owned()),
    }
}

/// A block's data file, less its header and any row with a blank.
pub fn read(file: &[u8]) -> Rows {
    let rows = csv::Reader::from_reader(file).into_records().flatten();
    rows.filter(|row| !row.iter().any(str::is_empty)).map(|row| row.iter().map(cell).collect()).collect()
}

/// As they would be read back from such a file.
fn plain(rows: &Rows) -> Rows {
    rows.iter()
        .map(|row| row.iter().map(|own| own.text().map_or_else(|| own.clone(), cell)).collect())
        .collect()
}

fn is_same(shown: &Value, exact: &Value) -> bool {
    let (Value::Number(shown), Value::Number(exact)) = (shown, exact) else {
        return shown == exact
            || name_key(&shown.to_string()) == name_key(&exact.to_string())
                && !name_key(&exact.to_string()).is_empty();
    };
    rounds(*shown, *exact, ROUNDING)
}

fn order(a: &[&Value], b: &[&Value]) -> Ordering {
    let of_cells = a.iter().zip(b).map(|(a, b)| match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.total_cmp(b),
        _ => b.number().is_some().cmp(&a.number().is_some()).then(a.text().cmp(&b.text())),
    });
    of_cells.fold(Ordering::Equal, Ordering::then)
}

fn projected<'a>(rows: &'a Rows, columns: &[usize]) -> Vec<Vec<&'a Value>> {
    rows.iter()
        .map(|row| columns.iter().map(|at| &row[*at]).collect_vec())
        .sorted_by(|a, b| order(a, b))
        .collect()
}

/// The columns of `shown` that hold the first `width` columns of `wanted`, row for row.
fn matching(shown: &Rows, wanted: &Rows, width: usize) -> Option<Vec<usize>> {
    let are_same = |own: &[usize], theirs: &[usize]| {
        let (own, theirs) = (projected(shown, own), projected(wanted, theirs));
        own.iter().flatten().zip(theirs.iter().flatten()).all(|(own, theirs)| is_same(own, theirs))
    };
    let columns = shown.first().filter(|_| shown.len() == wanted.len())?.len();
    let candidates =
        (0..width).map(|at| (0..columns).filter(|own| are_same(&[*own], &[at])).take(width).collect_vec());
    candidates
        .multi_cartesian_product()
        .find(|own| own.iter().all_unique() && are_same(own, &(0..width).collect_vec()))
}

/// Each value is in one bin, and each bin has its count. The last may be closed on the right.
fn are_bins_of(bins: &Rows, values: &Rows) -> bool {
    let edges = bins
        .iter()
        .map(|row| row.iter().map(Value::number).collect::<Option<Vec<_>>>()?.into_iter().collect_tuple());
    let Some(bins) = edges.collect::<Option<Vec<(f64, f64, f64)>>>() else { return false };
    let ends = bins.iter().skip(1).map(|(low, ..)| *low).chain([f64::INFINITY]);
    let within = |low: f64, end: f64| {
        values.iter().filter_map(|row| row[0].number()).filter(|own| (low..end).contains(own)).count()
    };
    bins.len() > 1
        && bins.iter().zip(ends).all(|((low, _, count), end)| within(*low, end) as f64 == *count)
        && bins.iter().map(|(.., count)| count).sum::<f64>() == values.len() as f64
}

impl Wanted {
    /// A result may have further columns, or have counted a histogram's bins itself.
    pub(super) fn is_in(&self, answer: &Answer) -> bool {
        let result = plain(&rows_of(answer));
        let edges = answer
            .columns
            .iter()
            .position(|column| column.bin.is_some())
            .filter(|_| answer.columns.len() == 2);
        let bins = edges.map(|at| {
            projected(&result, &[at, at, 1 - at])
                .into_iter()
                .map(|row| row.into_iter().cloned().collect())
                .collect()
        });
        self.answers.iter().map(plain).any(|rows| {
            matching(&result, &rows, rows[0].len()).is_some()
                || rows[0].len() == 1 && bins.as_ref().is_some_and(|bins| are_bins_of(bins, &rows))
        })
    }

    pub(super) fn has_labels_of(&self, drawn: &Rows) -> bool {
        self.answers.iter().any(|rows| matching(drawn, &plain(rows), self.keys).is_some())
    }

    /// A chart's rows give its colour second.
    pub(super) fn has_colours_of(&self, drawn: &Rows) -> bool {
        let is_second =
            |rows| matching(drawn, &plain(rows), self.keys).is_some_and(|at| at.get(1) == Some(&1));
        self.color.is_none() || self.answers.iter().any(is_second)
    }

    pub(super) fn is_drawn(&self, layout: Layout, drawn: &Rows) -> bool {
        self.answers.iter().map(plain).any(|rows| {
            let width = rows[0].len();
            if layout == Layout::Histogram && self.keys == 0 && width == 1 {
                return are_bins_of(drawn, &rows);
            }
            let is_in_order = |columns: Vec<usize>| {
                !self.is_ordered
                    || drawn
                        .iter()
                        .zip(&rows)
                        .all(|(own, theirs)| is_same(&own[columns[width - 1]], &theirs[width - 1]))
            };
            matching(drawn, &rows, width).is_some_and(is_in_order) && drawn[0].len() == width
        })
    }
}
