//! Exports with a row for each line of an order, where only an order's first row has its total and its status.

use std::ops::Range;

use itertools::Itertools;

use super::Imported;
use crate::Lines;

/// With fewer later lines, their blanks may be chance.
const LEAST_LATER: usize = 3;

/// The rows of each group that has several.
fn groups(imported: &Imported) -> impl Iterator<Item = Range<usize>> {
    let is_start = move |row: &usize| {
        let key = imported.written(*row, 0);
        key.is_empty() || key != imported.written(row - 1, 0)
    };
    let starts = std::iter::once(0).chain((1..imported.height()).filter(is_start));
    starts
        .chain([imported.height()])
        .tuple_windows()
        .map(|(start, end)| start..end)
        .filter(|rows| rows.len() > 1)
}

/// With the cells that each group's words are to be repeated over.
pub fn find(imported: &Imported) -> Option<(Lines, Vec<[usize; 4]>)> {
    let columns = &imported.table.columns;
    let sparse =
        (1..columns.len()).filter(|at| imported.is_written(*at) && columns[*at].blanks >= LEAST_LATER);
    let sparse = Some(sparse.collect_vec()).filter(|sparse| sparse.len() > 1 && !imported.grid.is_turned)?;
    let groups = groups(imported).collect_vec();
    let later = || groups.iter().flat_map(|rows| rows.clone().skip(1).map(|row| (rows.start, row)));
    let once = sparse
        .into_iter()
        .filter(|at| later().all(|(_, row)| imported.written(row, *at).is_empty()))
        .collect_vec();
    let is_usual = |at: &&usize| groups.iter().all(|rows| !imported.written(rows.start, **at).is_empty());
    let usual = once.iter().filter(is_usual).collect_vec();
    let is_amount = |at: &usize| columns[*at].ty.kind.is_measure();
    (groups.len() > 1
        && later().count() >= LEAST_LATER
        && usual.len() > 1
        && usual.into_iter().any(is_amount))
    .then_some(())?;
    let differs = |at: &usize| {
        !once.contains(at)
            && later().any(|(first, row)| imported.written(first, *at) != imported.written(row, *at))
    };
    let (amounts, words): (Vec<usize>, Vec<usize>) = once.iter().copied().partition(is_amount);
    let name = |at: usize| columns[at].name.clone();
    let lines = Lines {
        key: name(0),
        once: amounts.into_iter().map(name).collect(),
        own: (1..columns.len()).filter(differs).map(name).collect(),
    };
    let places = words.into_iter().filter_map(|at| imported.cells[at].0);
    let merge = |(place, rows): (usize, &Range<usize>)| {
        [imported.rows[rows.start], place, imported.rows[rows.end - 1], place]
    };
    let is_given = |[top, left, ..]: &[usize; 4]| !imported.grid.cell(*top, *left).is_empty();
    Some((lines, places.cartesian_product(&groups).map(merge).filter(is_given).collect()))
}
