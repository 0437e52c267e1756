//! Tables whose subjects run across the top, with their attributes down the side.

use itertools::Itertools;

use crate::figure::{self, Figure};
use crate::grid::Grid;
use crate::period::Period;
use crate::text::name_key;
use crate::unit;

const MAX_ATTRIBUTES: usize = 200;

/// Whether most cells are one sort of thing: words, or figures of one kind of unit.
pub fn is_uniform<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    let sorts = cells
        .filter(|cell| !figure::is_blank(cell))
        .map(|cell| Some(Figure::parse(cell)?.unit))
        .collect_vec();
    let alike = |a: &Option<String>, b: &Option<String>| {
        a == b || a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| unit::conversion(a, b).is_some())
    };
    let is_usual = |sort| sorts.iter().filter(|other| alike(sort, other)).count() * 4 >= sorts.len() * 3;
    sorts.is_empty() || sorts.iter().take(8).any(is_usual)
}

pub fn names_attributes(header: &str) -> bool {
    const HEADERS: &str = "attribute|property|key|fact|feature|metric|measure|spec|属 性|指 标|参 数";
    HEADERS.split('|').contains(&name_key(header).as_str())
}

/// The grid with rows for columns, and its columns' names. A last column holds the old header.
pub fn turned(
    grid: &Grid,
    headers: &[String],
    columns: &[usize],
    body: &[usize],
) -> Option<(Grid, Vec<String>)> {
    if !(2..MAX_ATTRIBUTES).contains(&body.len()) || columns.len() < 3 {
        return None;
    }
    let labels = body.iter().map(|row| grid.cell(*row, columns[0])).collect_vec();
    if headers[1..].iter().any(|header| unit::in_header(header).is_some() && Period::parse(header).is_none())
        || !labels.iter().all_unique()
    {
        return None;
    }
    let with_units =
        labels.iter().filter(|label| label.ends_with([')', '）']) && unit::in_header(label).is_some());
    let row_agrees = |row: &usize| is_uniform(columns[1..].iter().map(|column| grid.cell(*row, *column)));
    let column_agrees = |column: &usize| is_uniform(body.iter().map(|row| grid.cell(*row, *column)));
    let rows_agree = body.iter().all(row_agrees);
    let has_units = with_units.count() * 2 >= body.len();
    let lists_attributes =
        has_units || names_attributes(&headers[0]) || !columns[1..].iter().any(column_agrees);
    if !(rows_agree && lists_attributes) {
        return None;
    }
    let mut turned = Grid::default();
    (turned.label, turned.separator, turned.is_turned) = (grid.label.clone(), grid.separator, true);
    for (header, &column) in headers.iter().zip(columns) {
        for &row in body {
            turned.move_to(column, row);
            turned.copy_cell(grid, row, column);
        }
        turned.move_to(column, grid.height());
        turned.push(header);
    }
    turned.end_row();
    Some((turned, std::iter::once("").chain(labels).map(str::to_owned).collect()))
}
