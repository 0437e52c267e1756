//! A document's table, whose cells may be merged or struck out.

use veduta_table::Reason;
use veduta_table::grid::Grid;

const MAX_SPAN: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Cell {
    /// Without what is struck out.
    pub text: String,
    pub struck: String,
    /// How many more rows and columns it covers.
    pub down: usize,
    pub across: usize,
}

/// "km<sup>2</sup>" is km², and "5<sup>1</sup>" must not become 51.
pub fn raised(text: &str) -> String {
    let lift = |c: char| {
        "0123456789-−"
            .chars()
            .zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻".chars())
            .find(|(plain, _)| *plain == c)
            .map(|(_, raised)| raised)
    };
    match text.trim() {
        "" | "st" | "nd" | "rd" | "th" | "*" | "†" | "‡" | "®" | "™" => text.to_owned(),
        mark if mark.starts_with('[') => String::new(),
        mark => mark.chars().map(lift).collect::<Option<String>>().unwrap_or_else(|| format!("^{mark}")),
    }
}

/// Rows list only the cells that start in them. A row whose first cell is struck out is so as a whole.
pub fn grid(rows: Vec<Vec<Cell>>) -> Grid {
    let mut grid = Grid::default();
    // For each column, the row after the last that a cell above covers.
    let mut free_from: Vec<usize> = Vec::new();
    for (row, cells) in rows.iter().enumerate() {
        let first = cells.iter().find(|cell| !(cell.text.trim().is_empty() && cell.struck.trim().is_empty()));
        let is_struck = first.is_some_and(|cell| cell.text.trim().is_empty());
        grid.concealed_rows.extend(is_struck.then_some((row, Reason::StruckOut)));
        let mut column = 0;
        for cell in cells {
            column += free_from.iter().skip(column).take_while(|free| **free > row).count();
            grid.move_to(row, column);
            grid.push(if is_struck && cell.text.trim().is_empty() { &cell.struck } else { &cell.text });
            let (bottom, right) = (row + cell.down.min(rows.len()), column + cell.across.min(MAX_SPAN));
            if (bottom, right) != (row, column) {
                grid.merges.push([row, column, bottom, right]);
                free_from.resize(free_from.len().max(right + 1), 0);
                free_from[column..=right].fill(bottom + 1);
            }
            column = right + 1;
        }
        grid.end_row();
    }
    grid
}
