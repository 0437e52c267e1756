//! Cells as a file lays them out, before anything is known of what they mean.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::Reason;
use crate::corrections::Corrections;
use crate::figure::is_amount;
use crate::text::{is_direction_control, single_spaced};

/// All text lies in one string, so that a million rows take little more room than their file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// Its sheet, or the heading that it stands under.
    pub label: String,
    text: String,
    /// Where each cell's text ends.
    cell_ends: Vec<u32>,
    /// How many cells there are up to the end of each row.
    row_ends: Vec<u32>,
    /// The numbers that a workbook holds as such, by cell. Their text may be rounded.
    exact: Vec<(u32, f64)>,
    pub concealed_rows: BTreeMap<usize, Reason>,
    /// By row, how far its label is set in, where it is. A step is about a space.
    pub indents: BTreeMap<usize, usize>,
    pub hidden_columns: BTreeSet<usize>,
    /// Top, left, bottom and right, all inside.
    pub merges: Vec<[usize; 4]>,
    /// For a delimited file.
    pub separator: Option<u8>,
    /// Its rows are the file's columns.
    pub is_turned: bool,
    #[serde(skip)]
    pub corrections: Corrections,
    /// In a section of a long file, the file's rows that lie between the header and its own.
    #[serde(skip)]
    passed: Range<usize>,
}

/// "A" for 0 and "AA" for 26.
pub fn column_letters(column: usize) -> String {
    let before = if column < 26 { String::new() } else { column_letters(column / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

impl Grid {
    pub(crate) const MOST_FILLED: usize = 5_000_000;

    pub fn from_rows<R: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut grid = Self::default();
        for row in rows {
            row.into_iter().for_each(|cell| grid.push(cell.as_ref()));
            grid.end_row();
        }
        grid
    }

    /// Adds a cell to the open row.
    pub fn push(&mut self, cell: &str) {
        if cell.starts_with(char::is_whitespace) && cell.contains(char::is_alphabetic) {
            self.indent(cell.len() - cell.trim_start().len());
        }
        let cell = cell.trim();
        let mut previous = 0;
        let is_tidy = cell.bytes().all(|b| {
            let follows_space = std::mem::replace(&mut previous, b) == b' ';
            b > b' ' && !matches!(b, 0xc2 | 0xcc | 0xd8 | 0xe2) || b == b' ' && !follows_space
        });
        if is_tidy {
            self.text.push_str(cell)
        } else {
            // macOS writes an accent apart from its letter.
            self.text.extend(single_spaced(&cell.replace(is_direction_control, "")).nfc())
        }
        self.cell_ends.push(self.text.len() as u32);
    }

    /// Notes that the next cell is set in, if it is the first of its row with text.
    pub fn indent(&mut self, steps: usize) {
        let start =
            self.row_ends.last().and_then(|cells| self.cell_ends.get((*cells as usize).checked_sub(1)?));
        if steps > 0 && start.map_or(0, |start| *start as usize) == self.text.len() {
            *self.indents.entry(self.height()).or_default() += steps;
        }
    }

    pub fn push_number(&mut self, shown: &str, exact: f64) {
        self.exact.push((self.cell_ends.len() as u32, exact));
        self.push(shown);
    }

    pub fn end_row(&mut self) {
        self.row_ends.push(self.cell_ends.len() as u32);
    }

    /// Adds empty rows and cells, so that the next cell is at this place.
    pub fn move_to(&mut self, row: usize, column: usize) {
        while self.height() < row {
            self.end_row();
        }
        let start = self.row_ends.last().map_or(0, |end| *end as usize);
        self.cell_ends.resize(self.cell_ends.len().max(start + column), self.text.len() as u32);
    }

    pub fn height(&self) -> usize {
        self.row_ends.len()
    }

    pub fn cell_count(&self) -> usize {
        self.cell_ends.len()
    }

    #[inline]
    fn cells_of(&self, row: usize) -> Range<usize> {
        let start = row.checked_sub(1).map_or(0, |above| self.row_ends[above]);
        start as usize..self.row_ends[row] as usize
    }

    #[inline]
    fn text_of(&self, cell: usize) -> &str {
        let start = cell.checked_sub(1).map_or(0, |before| self.cell_ends[before]);
        &self.text[start as usize..self.cell_ends[cell] as usize]
    }

    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.cells_of(row).map(|cell| self.text_of(cell))
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.cells_of(row).nth(column).map_or("", |cell| self.text_of(cell))
    }

    pub fn exact(&self, row: usize, column: usize) -> Option<f64> {
        let cell = self.cells_of(row).nth(column)? as u32;
        Some(self.exact[self.exact.binary_search_by_key(&cell, |(at, _)| *at).ok()?].1)
    }

    /// The start of the file's next section: the first `head` rows of this one again.
    pub(crate) fn next_section(&self, head: usize) -> Self {
        Self {
            label: self.label.clone(),
            separator: self.separator,
            corrections: self.corrections.clone(),
            passed: head..self.in_file(self.height()),
            ..Self::from_rows((0..head).map(|row| self.row(row)))
        }
    }

    /// Which of its file's rows a row is.
    #[inline]
    pub fn in_file(&self, row: usize) -> usize {
        if row < self.passed.start { row } else { row + self.passed.len() }
    }

    /// A place in the file, as a spreadsheet names it: "B4".
    pub fn place(&self, row: usize, column: usize) -> String {
        let (row, column) = if self.is_turned { (column, row) } else { (row, column) };
        format!("{}{}", column_letters(column), row + 1)
    }

    pub(crate) fn copy_cell(&mut self, from: &Self, row: usize, column: usize) {
        match from.exact(row, column) {
            Some(exact) => self.push_number(from.cell(row, column), exact),
            None => self.push(from.cell(row, column)),
        }
    }

    /// Repeats a merged label over the cells that it spans. An amount stays in one, or it would be counted twice.
    pub fn with_merges_filled(self) -> Self {
        let mut from = BTreeMap::new();
        for &[top, left, bottom, right] in self.merges.iter().filter(|area| area[0] < self.height()) {
            let label = self.cell(top, left);
            // A title merged across the table stays one cell.
            let is_alone = self.row(top).filter(|cell| !cell.is_empty()).count() == 1 && left == 0;
            if !is_amount(label) && !label.is_empty() {
                let columns =
                    left..=if is_alone { left } else { right.min(left + crate::import::MAX_COLUMNS) };
                let rows = top..=bottom.min(self.height() - 1);
                let places =
                    rows.flat_map(|row| columns.clone().map(move |column| ((row, column), (top, left))));
                from.extend(places.take(Self::MOST_FILLED - from.len()));
            }
        }
        if from.is_empty() {
            return self;
        }
        let mut filled = Self::default();
        for row in 0..self.height() {
            let reach =
                from.range((row, 0)..(row + 1, 0)).next_back().map_or(0, |((_, column), _)| column + 1);
            for column in 0..self.row(row).len().max(reach) {
                let (row, column) = from.get(&(row, column)).copied().unwrap_or((row, column));
                filled.copy_cell(&self, row, column);
            }
            filled.end_row();
        }
        Self {
            text: filled.text,
            cell_ends: filled.cell_ends,
            row_ends: filled.row_ends,
            exact: filled.exact,
            ..self
        }
    }
}
