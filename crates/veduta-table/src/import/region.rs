//! Where the tables of a grid lie, and which of a table's rows are data.

use itertools::Itertools;

use super::header::Header;
use crate::Reason;
use crate::figure::{self, Figure, is_amount};
use crate::grid::Grid;
use crate::period::{Dated, Grain, Period};

/// Rows and columns that are in view and hold something.
#[derive(Clone)]
pub struct Region<'a> {
    pub grid: &'a Grid,
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
    /// The empty rows after each, as in a file saved with doubled line ends.
    spacing: usize,
}

pub fn is_figure(cell: &str) -> bool {
    Figure::parse(cell).is_some() || Dated::parse(cell).is_some() || figure::duration(cell).is_some()
}

pub fn is_words(cell: &str) -> bool {
    !figure::is_blank(cell) && !is_figure(cell)
}

impl<'a> Region<'a> {
    fn new(grid: &'a Grid, rows: impl Iterator<Item = usize>, columns: &[usize]) -> Self {
        let mut is_used = vec![false; columns.len()];
        let holds_something = |row: &usize| {
            let (width, mut any) = (grid.row(*row).len(), false);
            for (column, is_used) in columns.iter().take_while(|column| **column < width).zip(&mut is_used) {
                let is_known = any && *is_used;
                if !is_known && !grid.cell(*row, *column).is_empty() {
                    (any, *is_used) = (true, true);
                }
            }
            any
        };
        let rows = rows.filter(holds_something).collect_vec();
        let is_double = rows.len() > 2
            && rows.windows(2).all(|pair| pair[1] - pair[0] > 1)
            && grid.concealed_rows.is_empty();
        Self {
            grid,
            spacing: usize::from(is_double),
            rows,
            columns: columns.iter().zip(is_used).filter(|(_, used)| *used).map(|(at, _)| *at).collect(),
        }
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = &'a str> + Clone {
        let grid = self.grid;
        self.columns.iter().map(move |column| grid.cell(row, *column))
    }

    pub fn filled(&self, row: usize) -> usize {
        self.cells(row).filter(|cell| !cell.is_empty()).count()
    }

    /// A row's one cell, if it has no other.
    fn lone_cell(&self, row: usize) -> Option<&'a str> {
        self.cells(row).filter(|cell| !cell.is_empty()).exactly_one().ok()
    }

    pub fn follows_gap(&self, at: usize) -> bool {
        let between = self.rows[at.saturating_sub(1)] + 1..self.rows[at];
        between.filter(|row| !self.grid.concealed_rows.contains_key(row)).nth(self.spacing).is_some()
    }

    /// A line drawn with dashes or the like.
    fn is_rule(&self, row: usize) -> bool {
        self.columns.len() > 1 && self.cells(row).all(|cell| cell.chars().all(|c| "-–—_=".contains(c)))
    }

    pub fn is_remark(&self, row: usize) -> bool {
        const OPENINGS: [&str; 10] = [
            "note",
            "source",
            "footnote",
            "suggested citation",
            "©",
            "注",
            "说明",
            "来源",
            "数据来源",
            "资料来源",
        ];
        let first = self.cells(row).find(|cell| !cell.is_empty()).unwrap_or_default();
        let opens = || {
            OPENINGS.iter().any(|word| first.to_lowercase().starts_with(word)) && first.contains([':', '：'])
        };
        match self.lone_cell(row) {
            Some(cell) if self.columns.len() > 1 => {
                let is_marked = cell.contains([':', '：']) || cell.starts_with(['*', '#', '©', '†']);
                (is_marked || cell.split(' ').count() > 9) && !is_figure(cell)
            }
            _ => {
                (first.ends_with([':', '：']) || first.contains([':', '：']) && opens())
                    && self.filled(row) <= 2
                    && !self.cells(row).any(is_amount)
            }
        }
    }

    /// The rows under the header, less those that repeat it and the remarks.
    pub fn body(&self, header: &Header, aside: &mut Vec<(usize, Reason)>) -> Vec<usize> {
        let start = header.rows.end;
        let has_figure = |row: usize| {
            header.figures.iter().any(|column| is_figure(self.grid.cell(row, *column)))
                && self.filled(row) > 1
        };
        let last = self.rows[start..].iter().rposition(|row| has_figure(*row)).map(|at| start + at);
        let is_spaced_out = last.is_some_and(|last| last > start && self.follows_gap(last));
        let is_wordy = |row: usize| self.lone_cell(row).is_some_and(|cell| cell.split(' ').count() > 5);
        let opens_foot = |at: &usize| {
            let row = self.rows[*at];
            self.is_remark(row)
                || self.columns.len() > 1
                    && (is_wordy(row)
                        || self.follows_gap(*at) && !is_spaced_out && self.filled(row) < self.columns.len())
        };
        let foot =
            last.and_then(|last| (last + 1..self.rows.len()).find(opens_foot)).unwrap_or(self.rows.len());
        aside.extend(self.rows[foot..].iter().map(|row| (*row, Reason::Note)));
        let is_data = |row: &usize| {
            let repeats = self.rows[..start].iter().position(|above| self.cells(*above).eq(self.cells(*row)));
            let why = match repeats {
                Some(at) if at >= header.rows.start => Some(Reason::RepeatedHeader),
                Some(_) => Some(Reason::Title),
                None => (self.is_remark(*row) || self.is_rule(*row)).then_some(Reason::Note),
            };
            aside.extend(why.map(|why| (*row, why)));
            why.is_none()
        };
        self.rows[start..foot].iter().copied().filter(is_data).collect()
    }

    /// Whether a row is words or periods over a row of amounts.
    fn heads_amounts(&self, at: usize) -> bool {
        let (row, Some(&below)) = (self.rows[at], self.rows.get(at + 1)) else { return false };
        let periods = || {
            let years = self
                .cells(row)
                .filter_map(Period::parse)
                .unique_by(|period| period.start)
                .map(|period| period.start.year())
                .collect_vec();
            // Amounts of 1200 and 2500 are not two years.
            if years.iter().all(|year| (1800..2110).contains(year)) { years.len() } else { 0 }
        };
        let mut over_amounts = self.cells(row).zip(self.cells(below)).filter(|(_, below)| is_amount(below));
        !self.cells(row).any(is_amount)
            && self.filled(row) > 1
            && over_amounts.any(|(cell, _)| is_words(cell) || is_figure(cell) && periods() > 1)
    }

    /// Whether a row has a day over a day, or a label that other rows have under it. A word among its amounts is then a slip.
    fn goes_on(&self, at: usize) -> bool {
        const NEAR: usize = 50;
        let (row, below) = (self.rows[at], &self.rows[at + 1..self.rows.len().min(at + NEAR)]);
        let is_day = |cell: &str| {
            let period = Dated::parse(cell).and_then(|dated| dated.day_first.or(dated.month_first));
            period.is_some_and(|period| period.grain >= Grain::Day)
        };
        let over_amounts = || self.cells(row).zip(self.cells(below[0])).filter(|(_, under)| is_amount(under));
        let recurs = |column: usize| {
            let cell = self.grid.cell(row, column);
            let mut alike = below.iter().filter(|other| self.grid.cell(**other, column) == cell);
            is_words(cell) && alike.any(|other| self.cells(*other).any(is_amount))
        };
        self.cells(row).zip(self.cells(below[0])).any(|(own, under)| is_day(own) && is_day(under))
            || over_amounts().count() == 1 && self.columns.iter().any(|column| recurs(*column))
    }

    /// A new table starts after an empty row, where another header stands over amounts.
    fn one_under_another(self) -> Vec<Self> {
        let (mut starts, mut amounts, mut header) = (vec![0], 0, None::<usize>);
        let mut gap = None;
        for at in 0..self.rows.len() {
            let row = self.rows[at];
            gap = gap.or((at > 0 && self.follows_gap(at)).then_some(at));
            if (gap.is_some() || amounts == 0)
                && self.heads_amounts(at)
                && (amounts == 0 || !self.goes_on(at))
            {
                let repeats = header.is_some_and(|header| self.cells(header).eq(self.cells(row)));
                let is_titled = gap
                    .is_some_and(|gap| gap < at && !self.cells(self.rows[gap]).eq(self.cells(self.rows[0])));
                if let Some(gap) =
                    gap.filter(|_| amounts > usize::from(header.is_none()) && (is_titled || !repeats))
                {
                    starts.push(gap);
                    amounts = 0;
                }
                header = Some(row);
            }
            if (amounts < 2 || gap.is_some()) && self.filled(row) > 1 && self.cells(row).any(is_amount) {
                (amounts, gap) = (amounts + 1, None);
            } else if gap.is_some() && self.is_remark(row) {
                gap = None;
            }
        }
        if starts.len() == 1 {
            return vec![self];
        }
        starts.push(self.rows.len());
        let part = |(from, to): (usize, usize)| {
            Self::new(self.grid, self.rows[from..to].iter().copied(), &self.columns)
        };
        starts.into_iter().tuple_windows().map(part).collect()
    }

    /// A new table starts after an empty column, where its own labels do.
    fn side_by_side(self) -> Vec<Self> {
        let has_labels = |column: usize| {
            let cells = self
                .rows
                .iter()
                .take(50)
                .map(|row| self.grid.cell(*row, column))
                .filter(|cell| !cell.is_empty());
            cells.clone().filter(|cell| !is_amount(cell) && !figure::is_blank(cell)).count() * 4
                > cells.count() * 3
        };
        let is_apart = |at: usize| {
            (self.columns[at - 1] + 1..self.columns[at])
                .any(|column| !self.grid.hidden_columns.contains(&column))
        };
        let mut starts = vec![0];
        for at in 2..self.columns.len().saturating_sub(1) {
            let has_amounts = |columns: &[usize]| !columns.iter().all(|column| has_labels(*column));
            let (left, right) = (&self.columns[starts[starts.len() - 1]..at], &self.columns[at..]);
            if is_apart(at)
                && left.len() > 1
                && has_labels(self.columns[at])
                && has_amounts(left)
                && has_amounts(right)
            {
                starts.push(at);
            }
        }
        if starts.len() == 1 {
            return vec![self];
        }
        starts.push(self.columns.len());
        let part = |(from, to): (usize, usize)| {
            Self::new(self.grid, self.rows.iter().copied(), &self.columns[from..to])
        };
        starts.into_iter().tuple_windows().map(part).collect()
    }
}

pub fn split(grid: &Grid) -> Vec<Region<'_>> {
    let width = (0..grid.height()).map(|row| grid.row(row).len()).max().unwrap_or(0);
    let columns = (0..width).filter(|column| !grid.hidden_columns.contains(column)).collect_vec();
    let whole =
        Region::new(grid, (0..grid.height()).filter(|row| !grid.concealed_rows.contains_key(row)), &columns);
    if whole.rows.is_empty() {
        return Vec::new();
    }
    if grid.corrections.header_row.is_some() {
        return vec![whole];
    }
    whole.side_by_side().into_iter().flat_map(Region::one_under_another).collect()
}
