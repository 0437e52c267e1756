//! A long table, read a section at a time so that its file need not fit in memory.
//!
//! It gives the table that reading the whole would, or else says why the file must be read whole.

use std::hash::BuildHasher;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::column::{MAX_ODD, count_of, levels};
use super::header::{self, Header};
use super::numbers::{self, Hint};
use super::region::{self, Region};
use super::seen::Seen;
use super::totals::{self, Sums};
use super::{Cell, Imported, MAX_COLUMNS, MAX_LISTED_ASIDE, parents};
use crate::grid::Grid;
use crate::{Column, Kind, Reason, Table};

/// An empty row this near a section's end may part two tables, which neither section would show.
const MARGIN: usize = 10;
const SEVERAL: &str = "it seems to hold several tables";
const TOTALS: &str = "it has totals among its rows";

/// Why a file cannot be read in sections.
pub type Irregular = &'static str;

/// What the first section settles.
struct Head {
    header: Header,
    /// How many of the file's rows reach to the end of the header.
    height: usize,
    /// The columns in view, and those of them that are the table's.
    columns: Vec<usize>,
    in_use: Vec<usize>,
    names: Vec<String>,
    hint: Hint,
}

#[derive(Default)]
struct Tally {
    levels: Vec<f64>,
    /// A hash of each value, for as long as they may all differ.
    hashes: Vec<u64>,
}

#[derive(Default)]
pub struct Sections {
    head: Option<Head>,
    seen: Vec<Seen>,
    /// The sections so far, as one.
    table: Option<Table>,
    tallies: Vec<Tally>,
    height: usize,
    sums: Sums,
    /// Labels that may be a total's, and were not.
    passed_labels: FxHashSet<String>,
    has_new_totals: bool,
    is_second_reading: bool,
}

impl Sections {
    /// Gives the section's rows, and the grid that the next section's are to be added to.
    pub fn add(&mut self, grid: Grid, is_last: bool) -> Result<(Imported, Grid), Irregular> {
        let (grid, is_first) = (Arc::new(grid), self.head.is_none());
        let mut region = region::split(&grid).into_iter().exactly_one().map_err(|_| SEVERAL)?;
        let head = match self.head.take() {
            Some(head) => head,
            None => Head::of(&region)?,
        };
        if !region.columns.iter().all(|column| head.columns.contains(column)) {
            return Err("it has cells outside its columns");
        }
        region.columns.clone_from(&head.columns);
        let titles = region.rows[..head.header.rows.start].iter().filter(|_| is_first);
        let mut aside = titles.map(|row| (*row, Reason::Title)).collect_vec();
        let mut body = region.body(&head.header, &mut aside);
        let (start, end) = (head.header.rows.end, region.rows.len());
        let opening = (start..end).take(if is_first { 0 } else { MARGIN });
        let closing = (start..end).rev().take(if is_last { 0 } else { MARGIN });
        if opening.chain(closing).any(|at| region.follows_gap(at))
            || !is_last && body.last() != Some(&(grid.height() - 1))
        {
            return Err(SEVERAL);
        }
        if !super::columns_in_use(&region, &head.header, &body).0.iter().all(|own| head.in_use.contains(own))
        {
            return Err("it has cells outside its columns");
        }
        self.take_totals(&region, &head.header, &mut body, &mut aside, is_last)?;
        self.seen.resize_with(head.in_use.len(), Seen::default);
        let known = Some((head.hint, &mut self.seen[..]));
        let mut section = super::typed(grid.clone(), head.names.clone(), &head.in_use, body, known);
        if super::lines::find(&section).is_some() {
            return Err("some columns are filled only in each group's first row");
        }
        let named = totals::mark_named(&mut section, &[]);
        totals::leave_out(&mut section, named, &mut aside);
        super::describe(&mut section, &region, &head.header, aside);
        self.join(&section);
        if self.is_second_reading && self.has_changed() {
            return Err("a column's type changes along it");
        }
        let next = grid.next_section(head.height);
        self.head = Some(head);
        Ok((section, next))
    }

    /// Only the last section may have totals, since any other could be of rows that are not at hand.
    fn take_totals(
        &mut self,
        region: &Region,
        header: &Header,
        body: &mut Vec<usize>,
        aside: &mut Vec<(usize, Reason)>,
        is_last: bool,
    ) -> Result<(), Irregular> {
        let candidates = totals::candidates(region, header, body);
        let labels = candidates.iter().map(|own| (body[own.at], region.grid.cell(body[own.at], own.column)));
        let labels = labels.collect_vec();
        let kept = totals::take(region, header, &candidates, &self.sums, body, aside);
        let mut gone = labels.iter().filter(|(row, _)| body.binary_search(row).is_err());
        let heads_table = self.table.is_none() && candidates.first().is_some_and(|first| first.at == 0);
        let is_open = !header.figures.is_empty()
            && (heads_table || !is_last && candidates.iter().any(totals::Candidate::is_bare));
        if is_open
            || !kept.is_empty()
            || gone.any(|(_, label)| !is_last || !label.is_empty() && self.passed_labels.contains(*label))
        {
            return Err(TOTALS);
        }
        self.passed_labels.extend(labels.into_iter().map(|(_, label)| label.to_owned()));
        Ok(())
    }

    fn join(&mut self, section: &Imported) {
        let mut table = section.table.clone();
        if let Some(earlier) = self.table.take() {
            self.has_new_totals |=
                earlier.columns.iter().zip(&table.columns).any(|(a, b)| a.totals != b.totals);
            table = joined(earlier, table);
        }
        self.height += section.height();
        self.tallies.resize_with(table.columns.len(), Tally::default);
        for ((column, tally), (place, cells)) in
            table.columns.iter().zip(&mut self.tallies).zip(&section.cells)
        {
            let Some(place) = place else { continue };
            let cells = (0..section.height()).map(|row| cells.get(row));
            let numbers = cells
                .clone()
                .filter_map(|cell| if let Cell::Number(number) = cell { Some(number) } else { None });
            tally.levels = levels(tally.levels.iter().copied().chain(numbers.clone()));
            if column.ty.kind == Kind::Number {
                let sums = self.sums.entry(*place).or_default();
                *sums = numbers.fold(*sums, |(sum, count), number| (sum + number, count + 1.0));
            }
            if !column.is_key {
                tally.hashes = Vec::new();
                continue;
            }
            tally.hashes.extend(cells.filter_map(|cell| match cell {
                Cell::Blank => None,
                Cell::Number(number) => Some(number.to_bits()),
                Cell::Text(text) => Some(FxBuildHasher.hash_one(text)),
            }));
        }
        self.table = Some(table);
    }

    /// Whether a later section has changed how an earlier one reads. The rows given so far are then void.
    pub fn has_changed(&self) -> bool {
        self.has_new_totals || self.seen.iter().any(|seen| seen.has_changed)
    }

    /// For reading the file from its start, with what all of it has shown.
    pub fn again(self) -> Self {
        let seen = self.seen.into_iter().map(Seen::completed).collect();
        Self { seen, is_second_reading: true, ..Self::default() }
    }

    pub fn finish(self) -> Result<Table, Irregular> {
        let mut table = self.table.filter(|_| self.height > parents::MAX_ROWS).ok_or("it has few rows")?;
        if super::may_be_outline(&table, self.height) {
            return Err("it names each group only once");
        }
        for (column, mut tally) in table.columns.iter_mut().zip(self.tallies) {
            tally.hashes.sort_unstable();
            column.is_key &= tally.hashes.is_sorted_by(|a, b| a < b);
            column.levels = count_of(&tally.levels);
        }
        super::doubt_odd_columns(&mut table);
        Ok(table)
    }
}

impl Head {
    fn of(region: &Region) -> Result<Self, Irregular> {
        if region.columns.len() > MAX_COLUMNS {
            return Err("it has too many columns");
        }
        let header = header::find(region);
        let is_given = region.grid.corrections.header_row.is_some_and(|number| number > 0);
        if is_given && header.rows.is_empty() || region.rows.len() < header.rows.end + header::SAMPLE_ROWS {
            return Err("its header was not found");
        }
        let body = region.body(&header, &mut Vec::new());
        let (in_use, names) = super::columns_in_use(region, &header, &body);
        Ok(Self {
            height: header.rows.end.checked_sub(1).map_or(0, |last| region.rows[last] + 1),
            columns: region.columns.clone(),
            hint: numbers::hint(region.grid, &in_use, &body),
            header,
            in_use,
            names,
        })
    }
}

/// Types are the later section's, which was read with the earlier ones in mind.
fn joined(mut earlier: Table, mut table: Table) -> Table {
    table.rows += earlier.rows;
    for (column, earlier) in table.columns.iter_mut().zip(earlier.columns) {
        column.blanks += earlier.blanks;
        column.is_key &= earlier.is_key;
        let values = earlier.values.iter().chain(&column.values).unique().take(Column::MAX_LISTED);
        column.values = values.cloned().collect();
        let extents = column.extent.take().into_iter().chain(earlier.extent);
        column.extent = extents.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
    earlier.set_aside.append(&mut table.set_aside);
    earlier.set_aside.truncate(MAX_LISTED_ASIDE);
    table.set_aside = earlier.set_aside;
    let counts = earlier.set_aside_counts.into_iter().chain(table.set_aside_counts).into_grouping_map().sum();
    table.set_aside_counts = counts.into_iter().sorted_by_key(|(why, _)| *why as u8).collect();
    let odd = earlier.parts.swap_remove(0).odd.into_iter().chain(table.parts[0].odd.drain(..));
    let by_column =
        odd.into_group_map_by(|cell| cell.column).into_iter().sorted_by_key(|(column, _)| *column);
    table.parts[0].odd = by_column.flat_map(|(_, cells)| cells.into_iter().take(MAX_ODD + 1)).collect();
    table
}
