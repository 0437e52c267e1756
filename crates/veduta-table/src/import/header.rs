//! Which rows of a table are its header, and what they call each column.

use std::ops::Range;

use itertools::Itertools;

use super::region::{Region, is_figure, is_words};
use crate::figure::is_amount;
use crate::figure::{self, Figure};
use crate::period::{Dated, Period, calendar_position};
use crate::unit;

pub const SAMPLE_ROWS: usize = 200;
const MAX_HEADER_ROWS: usize = 5;

pub struct Header {
    /// Among the region's rows. Empty if there is no header.
    pub rows: Range<usize>,
    /// One for each of the region's columns, empty where nothing heads it.
    pub names: Vec<String>,
    /// The grid's columns that hold numbers or dates.
    pub figures: Vec<usize>,
}

struct Sample<'a> {
    region: &'a Region<'a>,
    rows: &'a [usize],
    /// How many cells a row of data usually fills.
    usual: usize,
    /// Each column of figures, and whether they are periods.
    figures: Vec<(usize, bool)>,
}

impl<'a> Sample<'a> {
    fn of(region: &'a Region<'a>) -> Self {
        let rows = &region.rows[..region.rows.len().min(SAMPLE_ROWS)];
        let widths =
            rows.iter().map(|row| region.filled(*row)).filter(|width| *width > 1).sorted().collect_vec();
        let usual = widths.get(widths.len() * 3 / 4).copied().unwrap_or(1);
        let mut sample = Self { region, rows, usual, figures: Vec::new() };
        let wide = rows.iter().copied().filter(|row| sample.is_wide(*row)).collect_vec();
        let lower = &wide[(wide.len() / 3).max(1).min(wide.len().saturating_sub(1))..];
        let of_figures = |&column: &usize| {
            let cells =
                lower.iter().map(|row| region.grid.cell(*row, column)).filter(|cell| !figure::is_blank(cell));
            let share = |test: fn(&str) -> bool| cells.clone().filter(|cell| test(cell)).count() * 2;
            let count = cells.clone().count();
            (count > 0 && share(is_figure) >= count)
                .then(|| (column, share(|cell| is_figure(cell) && !is_amount(cell)) > count))
        };
        sample.figures = region.columns.iter().filter_map(of_figures).collect();
        sample
    }

    fn is_wide(&self, row: usize) -> bool {
        self.region.filled(row) >= self.usual.min(2).max(self.usual / 3)
    }

    fn is_complete(&self, row: usize) -> bool {
        self.region.cells(row).all(|cell| !cell.is_empty()) && self.region.cells(row).all_unique()
    }

    fn over_figures(&self, row: usize) -> impl Iterator<Item = (&str, bool)> + Clone {
        self.figures
            .iter()
            .map(move |(column, of_periods)| (self.region.grid.cell(row, *column), *of_periods))
    }

    /// Whether a row has periods of our own time, each next to the one before.
    fn counts_on(&self, at: usize) -> bool {
        let periods = self
            .rows
            .get(at)
            .into_iter()
            .flat_map(|row| self.over_figures(*row))
            .filter_map(|(cell, _)| Period::parse(cell))
            .collect_vec();
        periods.len() > 1
            && periods.iter().all(|period| (1800..2110).contains(&period.start.year()))
            && periods.iter().tuple_windows().all(|(a, b)| a.end() == b.start || b.end() == a.start)
    }

    /// Whether a row has words, or periods, where the rows below have figures.
    fn is_heading(&self, at: usize) -> bool {
        let row = self.rows[at];
        let cells = self
            .over_figures(row)
            .filter(|(cell, _)| !figure::is_blank(cell) || cell.eq_ignore_ascii_case("x"));
        let words = cells.clone().filter(|(cell, _)| !is_figure(cell)).count();
        let is_whole =
            |above: usize| self.is_complete(self.rows[above]) && self.region.filled(self.rows[above]) > 1;
        let is_dated =
            |above: usize| self.over_figures(self.rows[above]).any(|(cell, _)| Period::parse(cell).is_some());
        let is_under_header = at > 0 && is_whole(at - 1);
        let periods = cells.clone().filter(|(cell, _)| Period::parse(cell).is_some());
        let has_dates = self.figures.iter().any(|(_, of_periods)| *of_periods);
        let headings = words
            + match self.counts_on(at) && !(has_dates && self.counts_on(at + 1)) {
                true if !(is_under_header && is_dated(at - 1)) => periods.count(),
                // Under a whole header, 2010 is an amount unless its neighbours count on from it.
                _ if is_under_header => 0,
                _ => periods.filter(|(_, of_periods)| !of_periods).count(),
            };
        self.is_wide(row)
            && headings * 2 > cells.count()
            && headings * 2 >= self.figures.len()
            && !self.region.is_remark(row)
    }

    /// A first row of data can have a word for a figure. Its other cells give it away.
    fn is_odd_data(&self, at: usize) -> bool {
        let (row, region) = (self.rows[at], self.region);
        if at == 0 || !self.is_complete(self.rows[at - 1]) || !self.is_heading(at - 1) {
            return false;
        }
        // "Monday, Closed" above the other days' hours.
        let is_dated = |row: &usize| {
            let first = region.grid.cell(*row, region.columns[0]);
            calendar_position(first).is_some() || Dated::parse(first).is_some()
        };
        let is_in_series = self.rows.get(at..at + 2).is_some_and(|rows| rows.iter().all(is_dated));
        if is_in_series || !self.is_complete(row) {
            return is_in_series;
        }
        let recurs = region.columns.iter().any(|&column| {
            let is_same = |other: &&usize| region.grid.cell(**other, column) == region.grid.cell(row, column);
            self.rows[at + 1..]
                .iter()
                .filter(is_same)
                .any(|other| !region.cells(*other).eq(region.cells(row)))
        });
        let is_plain =
            |(cell, _): (&str, bool)| cell.starts_with(|c: char| !c.is_alphabetic() || c.is_lowercase());
        let is_typed_in = self
            .over_figures(row)
            .all(|cell| is_plain(cell) && !is_unit(cell.0) && Period::parse(cell.0).is_none());
        let is_brief = region.cells(self.rows[at - 1]).any(|cell| !cell.contains(' '));
        recurs || is_typed_in && is_brief
    }

    /// A header of numbers, such as sizes or a data frame's 0, 1, 2.
    fn is_numbered(&self, row: usize) -> bool {
        let numbers =
            self.over_figures(row).filter_map(|(cell, _)| Figure::parse(cell)?.with_point).collect_vec();
        let steps = numbers.iter().tuple_windows().map(|(a, b)| b - a).collect_vec();
        steps.len() > 1 && steps[0] > 0.0 && steps.iter().all_equal()
            || self.region.cells(row).next() == Some("")
    }

    fn last_header_row(&self) -> Option<usize> {
        let (region, positions) = (self.region, 0..self.rows.len());
        let is_full = |at: &usize| {
            let distinct = region.cells(self.rows[*at]).filter(|cell| !cell.is_empty()).unique().count();
            distinct >= self.usual.min(2).max(self.usual * 3 / 4) && !region.is_remark(self.rows[*at])
        };
        if self.figures.is_empty() {
            return positions.clone().find(is_full).or(Some(0));
        }
        let is_data = |at: usize| {
            let row = self.rows[at];
            self.is_wide(row)
                && self.over_figures(row).any(|(cell, _)| is_figure(cell))
                && !self.is_heading(at)
        };
        let first = positions.clone().find(|at| self.is_heading(*at));
        // A few lines of particulars may stand above a header, but no rows as full as its own.
        let is_late = |first: &usize| (0..*first).filter(|at| is_data(*at) && is_full(at)).count() > 1;
        let Some(first) = first.filter(|first| !is_late(first)) else {
            let top = positions.clone().find(is_full)?;
            return (self.is_numbered(self.rows[top]) || !is_data(top)).then_some(top);
        };
        let data = (first..self.rows.len()).find(|at| is_data(*at)).unwrap_or(self.rows.len());
        (first..data).rfind(|at| self.is_heading(*at) && !self.is_odd_data(*at))
    }

    /// Whether `upper` groups or names the columns that `names` leave unclear.
    fn belongs_above(&self, upper: usize, lower: usize, names: &[String]) -> bool {
        let region = self.region;
        let above = region.cells(upper).collect_vec();
        if region.is_remark(upper)
            || above[1..].iter().all(|cell| cell.is_empty())
            || above.iter().any(|cell| is_amount(cell))
        {
            return false;
        }
        // A table's number and its title.
        let corner = region.cells(lower).next().unwrap_or_default();
        if above.len() > 3
            && above[2..].iter().all(|cell| cell.is_empty())
            && !above[0].is_empty()
            && !corner.is_empty()
            && above[0] != corner
        {
            return false;
        }
        let fills_gap = above.iter().zip(names).any(|(cell, name)| name.is_empty() && !cell.is_empty());
        let is_merged = above.iter().tuple_windows().any(|(a, b)| a == b && !a.is_empty());
        let shares_corner =
            above[0].is_empty() && region.filled(upper) > 1 || Some(above[0]) == region.cells(lower).next();
        let is_of_units =
            self.over_figures(lower).all(|(cell, _)| is_unit(cell) || !is_words(cell) && !is_figure(cell));
        let repeats = !names.iter().filter(|name| !name.is_empty()).all_unique();
        fills_gap || is_merged || shares_corner || repeats || is_of_units && !self.figures.is_empty()
    }
}

fn unbracketed(cell: &str) -> &str {
    cell.trim_matches(['(', ')', '[', ']', '（', '）'])
}

fn is_unit(cell: &str) -> bool {
    let is_calendar =
        ["year", "month", "day", "week", "hour", "年", "日"].contains(&cell.to_lowercase().as_str());
    unit::whole_measure(unbracketed(cell)).is_some() && !is_calendar
}

/// Each name under the heading that spans it. A heading runs on to the right over empty cells.
fn under(headings: impl Iterator<Item = String>, names: Vec<String>) -> Vec<String> {
    let mut spanning = String::new();
    let joined = |(at, (heading, name)): (usize, (String, String))| {
        if !heading.is_empty() || name.is_empty() || at == 1 {
            spanning = heading;
        }
        match &spanning {
            above if above.is_empty() || name.starts_with(above.as_str()) => name,
            above if is_unit(&name) && !is_unit(above) => format!("{above} ({})", unbracketed(&name)),
            above if is_unit(above) && !name.is_empty() => format!("{name} ({})", unbracketed(above)),
            above => format!("{above} {name}").trim().to_owned(),
        }
    };
    headings.zip(names).enumerate().map(joined).collect()
}

pub fn find(region: &Region) -> Header {
    let sample = Sample::of(region);
    let figures = sample.figures.iter().map(|(column, _)| *column).collect();
    if let Some(number) = region.grid.corrections.header_row {
        let above = region.rows.partition_point(|row| *row + 1 < number as usize);
        let own = region.rows.get(above).filter(|row| **row + 1 == number as usize);
        let names = own.map_or(vec![String::new(); region.columns.len()], |row| {
            region.cells(*row).map(str::to_owned).collect()
        });
        return Header { rows: above..above + usize::from(own.is_some()), names, figures };
    }
    let Some(last) = sample.last_header_row() else {
        let start = region.rows.iter().position(|row| sample.is_wide(*row)).unwrap_or(0);
        return Header { rows: start..start, names: vec![String::new(); region.columns.len()], figures };
    };
    let labels = |at: usize| {
        let unmarked = |cell: &str| {
            let is_unit = crate::text::split_bracket(cell).1.is_some_and(is_unit);
            if is_unit { cell } else { figure::without_marks(cell) }.to_owned()
        };
        region.cells(region.rows[at]).map(unmarked)
    };
    let (mut first, mut names) = (last, labels(last).collect_vec());
    while first > 0
        && last - first + 1 < MAX_HEADER_ROWS
        && (region.rows[first - 1] + 1 == region.rows[first]
            || region.rows.get(last + 1) != Some(&(region.rows[last] + 1)))
        && sample.belongs_above(region.rows[first - 1], region.rows[first], &names)
    {
        first -= 1;
        names = under(labels(first), names);
    }
    // A row of units may fill only a few cells, and so not look like a header.
    let is_ratio = |cell: &str| {
        cell.len() <= 10
            && cell
                .split_once('/')
                .is_some_and(|(above, _)| above.len() > 1 && above.chars().all(char::is_alphabetic))
    };
    let holds_units = |row: &&usize| {
        let is_over_figures = |column: &usize| sample.figures.iter().any(|(own, _)| own == column);
        let mut cells = region.columns.iter().zip(region.cells(**row)).filter(|(_, cell)| !cell.is_empty());
        cells.all(|(column, cell)| is_over_figures(column) && (is_unit(cell) || is_ratio(cell)))
    };
    if let Some(row) = region.rows.get(last + 1).filter(holds_units) {
        let with_unit = |(name, unit): (String, &str)| {
            if unit.is_empty() { name } else { format!("{name} ({})", unbracketed(unit)) }
        };
        return Header {
            rows: first..last + 2,
            names: names.into_iter().zip(region.cells(*row)).map(with_unit).collect(),
            figures,
        };
    }
    // A name for the first column may have a row of its own, under the names of the others.
    let own = region.rows.get(last + 1).filter(|row| region.filled(**row) == 1 && region.columns.len() > 2);
    let own = own.map(|row| region.grid.cell(*row, region.columns[0])).filter(|cell| is_words(cell));
    let is_over_periods = || {
        region
            .rows
            .get(last + 2)
            .is_some_and(|row| Period::parse(region.grid.cell(*row, region.columns[0])).is_some())
    };
    let own = own.filter(|cell| {
        cell.ends_with("(Labels)")
            || cell.ends_with("(Codes)")
            || super::dates::heads_dates(cell) && is_over_periods()
    });
    own.into_iter().for_each(|own| own.clone_into(&mut names[0]));
    Header { rows: first..last + 1 + usize::from(own.is_some()), names, figures }
}
