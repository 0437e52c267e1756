//! A table of two columns whose rows are the page's own facts, and not subjects.

use veduta_core::evidence::Field;
use veduta_core::quantity::{self, Notation};
use veduta_core::text::name_key;
use veduta_table::grid::Grid;
use veduta_table::import::{is_uniform, names_attributes};

use super::rows::is_figure;

const BULLETS: [char; 5] = ['•', '·', '-', '–', ' '];

fn is_one(rows: &[Vec<&str>], labelled: bool) -> bool {
    let has_unit = |cell: &&str| {
        is_figure(cell)
            && quantity::parse(cell, Notation::DecimalPoint, None)
                .is_none_or(|figure| !figure.unit.is_empty())
    };
    let values = || rows[1..].iter().filter_map(|row| row.get(1).copied());
    // Dates are one sort of thing, however each is spelt.
    let is_date = |cell: &&str| veduta_core::date::parse(cell).is_some();
    let are_dates =
        !rows[0].last().is_some_and(is_date) && values().filter(is_date).count() * 4 >= values().count() * 3;
    let has_parts = rows.iter().any(|row| row[0].starts_with('•'));
    labelled || has_parts || rows[0].get(1).is_some_and(has_unit) || !(are_dates || is_uniform(values()))
}

/// Each fact, with the row above it that it is a part of, as "• Total" is of "Area".
pub fn facts(grid: &Grid) -> Option<Vec<(Option<String>, Field)>> {
    let widths = || (0..grid.height()).map(|row| grid.row(row).len());
    widths().max().filter(|widest| *widest == 2)?;
    let grid = grid.clone().with_merges_filled();
    let shown = (0..grid.height()).filter(|row| !grid.concealed_rows.contains_key(row));
    let rows: Vec<Vec<&str>> =
        shown.map(|row| grid.row(row).collect()).filter(|row: &Vec<_>| !row.is_empty()).collect();
    let header = rows.first()?;
    let labelled = header.iter().filter(|cell| !cell.is_empty()).count() < 2
        || names_attributes(header[0])
        || matches!(name_key(header[1]).as_str(), "value" | "数 值" | "值" | "内 容");
    is_one(&rows, labelled).then_some(())?;
    let (mut facts, mut whole) = (Vec::new(), None);
    for (at, row) in rows.iter().enumerate() {
        let key = row[0].trim_start_matches(BULLETS).trim_end_matches([':', '：']);
        let is_part = row[0].starts_with(BULLETS);
        if row.len() == 2 && !key.is_empty() && (at > 0 || !labelled) {
            facts.push((whole.clone().filter(|_| is_part), Field::keyed(key, row[1])));
        }
        if !is_part {
            whole = Some(key.to_owned()).filter(|key| !key.is_empty());
        }
    }
    Some(facts)
}
