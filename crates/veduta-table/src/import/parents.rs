//! Rows that no label marks as totals, but that add up the rows under them, as a country does its provinces.

use itertools::Itertools;

use super::{Cell, Imported};

/// A longer table is a ledger, and no outline.
pub const MAX_ROWS: usize = 5000;
const MAX_CHILDREN: usize = 500;
const CHECKED_COLUMNS: usize = 6;
/// A sum counts as proof once chance would give it to one table in ten to this power.
const SURE: f64 = 4.0;
/// What is added to that where only one of several columns adds up.
const IF_ALONE: f64 = 1.0;

/// A column of amounts that are never negative.
pub struct Amounts(Vec<f64>);

/// The greatest step, down to a thousandth, of which both are multiples.
fn common_step(a: f64, b: f64) -> f64 {
    let (mut a, mut b) = ((a * 1000.0).round() as u128, (b * 1000.0).round() as u128);
    while b > 0 {
        (a, b) = (b, a % b);
    }
    a as f64 / 1000.0
}

/// Those with the largest amounts first.
pub fn amounts(imported: &Imported) -> Vec<Amounts> {
    let read = |at: usize| {
        let number = |row| if let Cell::Number(number) = imported.cell(row, at) { number } else { 0.0 };
        let values = (0..imported.height()).map(number).collect_vec();
        values.iter().all(|value| *value >= 0.0).then_some(Amounts(values))
    };
    let is_amount = |column: &crate::Column| {
        column.ty.kind == crate::Kind::Number && !crate::names::is_code(&column.name)
    };
    let columns =
        imported.table.columns.iter().positions(is_amount).filter(|_| imported.height() <= MAX_ROWS);
    let peak = |column: &Amounts| column.0.iter().copied().fold(0.0, f64::max);
    columns
        .take(4 * CHECKED_COLUMNS)
        .filter_map(read)
        .sorted_by(|a, b| peak(b).total_cmp(&peak(a)))
        .take(CHECKED_COLUMNS)
        .collect()
}

/// One column's part in the question whether some rows add up to another.
struct Tally {
    stated: f64,
    sum: f64,
    /// What all of these figures are rounded to.
    step: f64,
}

impl Tally {
    /// How far rounding may have moved a sum of `count` figures. Round figures may as well be exact.
    fn slack(&self, count: f64) -> f64 {
        (self.step * count.sqrt()).min(self.stated / 1000.0)
    }

    /// The odds against so near a sum by chance, as a power of ten. None if it is not near.
    fn odds(&self, count: f64) -> Option<f64> {
        let miss = (self.sum - self.stated).abs();
        (self.stated > 0.0 && miss <= self.slack(count))
            .then(|| (self.stated / count / (2.0 * miss + self.step.max(0.001))).log10().max(0.0))
    }
}

/// How many of `below` add up to `row`, if some do beyond chance.
fn children(columns: &[Amounts], row: usize, below: impl Iterator<Item = usize>) -> Option<usize> {
    let mut tallies = columns
        .iter()
        .map(|column| Tally { stated: column.0[row], sum: 0.0, step: column.0[row] })
        .collect_vec();
    for (child, count) in below.take(MAX_CHILDREN).zip(1usize..) {
        let (before, size) = (tallies[0].sum, count as f64);
        for (tally, column) in tallies.iter_mut().zip(columns) {
            (tally.sum, tally.step) = (tally.sum + column.0[child], common_step(tally.step, column.0[child]));
        }
        let lead = &tallies[0];
        if lead.sum > lead.stated + lead.slack(size) {
            return None;
        }
        // One row that equals another is no sum, whatever small rows lie beside it.
        let has_parts = before.min(lead.sum - before) > lead.slack(size);
        if has_parts && lead.odds(size).is_some() {
            let odds = tallies
                .iter()
                .unique_by(|tally| tally.stated.to_bits())
                .filter_map(|tally| tally.odds(size))
                .collect_vec();
            let needed = SURE
                + (columns[0].0.len() as f64).log10()
                + if odds.len() == 1 && columns.len() > 1 { IF_ALONE } else { 0.0 };
            if odds.iter().sum::<f64>() >= needed {
                return Some(count);
            }
        }
    }
    None
}

pub fn find(columns: &[Amounts], rows: impl DoubleEndedIterator<Item = usize>) -> Vec<usize> {
    // The rows below that have no parent yet, the nearest last.
    let (mut open, mut parents) = (Vec::<usize>::new(), Vec::new());
    for row in rows.rev().filter(|_| !columns.is_empty()) {
        if let Some(count) = children(columns, row, open.iter().rev().copied()) {
            let first = open.split_off(open.len() - count);
            // A whole may be parted twice: into regions, and then into states.
            if let Some(count) =
                children(columns, row, open.iter().rev().copied()).filter(|second| *second > count)
            {
                open.truncate(open.len() - count);
                parents.extend(first);
            }
            parents.push(row);
        }
        open.push(row);
    }
    parents
}

/// A row that seems to hold those after it, though its figures do not prove it. `rows` are those that count as data.
pub fn suspect(imported: &Imported, columns: &[Amounts], rows: &[usize]) -> Option<usize> {
    let amounts = &columns.first()?.0;
    let indent = |row: usize| imported.grid.indents.get(&imported.rows[row]).copied().unwrap_or(0);
    let holds_indented = |at: &usize| {
        let children = rows[at + 1..]
            .iter()
            .take_while(|row| indent(**row) > indent(rows[*at]))
            .map(|row| amounts[*row])
            .collect_vec();
        children.len() > 1
            && amounts[rows[*at]] > 0.0
            && children.iter().sum::<f64>() <= amounts[rows[*at]] * 1.02
    };
    let backwards = rows.iter().rev().copied().collect_vec();
    (0..rows.len())
        .find(holds_indented)
        .map(|at| rows[at])
        .or_else(|| [rows, &backwards].into_iter().find(|rows| is_outline(amounts, rows)).map(|rows| rows[0]))
}

/// Whether the rows are, from first to last, several sums with their parts, as far as rounding lets them be.
fn is_outline(amounts: &[f64], rows: &[usize]) -> bool {
    let step = rows.iter().fold(0.0, |step, row| common_step(step, amounts[*row]));
    let (mut rest, mut groups) = (rows, 0);
    while let Some((&parent, below)) = rest.split_first() {
        let sums = below.iter().take(MAX_CHILDREN).scan(0.0, |sum, row| {
            *sum += amounts[*row];
            Some(*sum)
        });
        let is_near = |(sum, count): &(f64, usize)| {
            *count > 1
                && (sum - amounts[parent]).abs()
                    <= (step * (*count + 1) as f64 / 2.0).min(amounts[parent] / 100.0) + 1e-9
        };
        // Figures of one digit add up by chance.
        let Some((_, count)) =
            sums.zip(1..).find(is_near).filter(|_| amounts[parent] >= 20.0 * step.max(0.001))
        else {
            return false;
        };
        (rest, groups) = (&below[count..], groups + 1);
    }
    groups > 1
}
