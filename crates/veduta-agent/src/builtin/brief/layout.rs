//! The layout that suits a sheet's rows and columns.

use veduta_core::action::{Layout, Order};
use veduta_core::{date, quantity, unique, unit};

use super::columns::entry;
use super::{Column, Reader};
use crate::builtin::attributes::{Label, are_one};
use crate::builtin::narrow::Sorting;
use crate::builtin::roles::Sense::{Bars, Line, Timeline};
use crate::builtin::values;

impl Reader<'_> {
    /// Says where the sheet is not what was asked for, in its kind or its units.
    pub(super) fn remark_on(&mut self, layout: Layout, columns: &[Column]) {
        let sentence = &self.sentence;
        if sentence.has(&[Line]) && layout != Layout::Chart {
            self.brief.remarks.push(
                "This is no line chart, which needs a row or a column for each time, and one unit.".into(),
            );
        }
        if sentence.has(&[Timeline]) && layout != Layout::Timeline {
            self.brief.remarks.push(
                "This is no timeline, which needs several subjects, each with a year or a date.".into(),
            );
        }
        let entries = self
            .pool
            .subjects
            .iter()
            .flat_map(|subject| columns.iter().filter_map(|column| entry(subject, column)));
        let units = unique(entries.filter_map(|entry| Some(values::quantity_of(&entry)?.unit)));
        for at in (1..sentence.words.len()).filter(|at| sentence.lower(at - 1) == "in") {
            let asked = sentence.lower(at);
            let unit = quantity::parse(&format!("1 {asked}"), Default::default(), None).map(|one| one.unit);
            if unit::is_listed(&asked)
                && unit.is_some_and(|unit| !units.contains(&unit))
                && units.iter().any(|unit| !unit.is_empty())
            {
                self.brief
                    .remarks
                    .push(format!("Values are printed as their source has them, and not in {asked}."));
            }
        }
    }

    /// The layout that suits the filled rows, the column that orders them, and which way.
    pub(super) fn layout_for(
        &self,
        columns: &[Column],
        sorting: Option<Sorting>,
        over_years: bool,
    ) -> (Layout, Option<usize>, Option<Order>) {
        let subjects = &self.pool.subjects;
        let wants_line = self.sentence.has(&[Line]);
        // Of one attribute's years, the subjects were ordered by the last.
        let position = |wanted: &Label| {
            let is_it = |column: &Column| matches!(column, Column::Labelled(label, _) if are_one(subjects, label, wanted));
            if self.years.len() > 1 {
                columns.iter().rposition(is_it)
            } else {
                columns.iter().position(is_it)
            }
        };
        let unit_of = |at: usize| {
            let entries = subjects.iter().filter_map(|subject| entry(subject, &columns[at]));
            let units =
                unique(entries.map(|entry| values::quantity_of(&entry).map(|quantity| quantity.unit)));
            let [unit] = <[_; 1]>::try_from(units).ok()?;
            unit.filter(|_| !self.is_dated(&columns[at]))
        };
        let has_bars = |at: &usize| unit_of(*at).is_some();
        let dated = columns.iter().position(|column| self.is_dated(column));
        let sorted = sorting.as_ref().and_then(|sorting| position(&sorting.label));
        let are_times = subjects.iter().all(|subject| date::is_period(&subject.title));
        let all_bars = || (0..columns.len()).all(|at| has_bars(&at) && unit_of(at) == unit_of(0));
        match (sorted, dated) {
            _ if over_years
                || (wants_line
                    && all_bars()
                    && (are_times && subjects.len() > 1
                        || self.brief.labels.iter().all(|label| date::is_period(label)))) =>
            {
                (Layout::Chart, None, None)
            }
            _ if subjects.len() == 1 => (Layout::Profile, None, None),
            (_, Some(at)) if self.sentence.has(&[Timeline]) => (Layout::Timeline, Some(at), None),
            (Some(at), _)
                if has_bars(&at) && sorting.as_ref().is_some_and(|sorting| sorting.has_one_unit) =>
            {
                (Layout::Ranking, Some(at), sorting.map(|sorting| sorting.order))
            }
            (None, _) if self.sentence.has(&[Bars, Line]) || (are_times && columns.len() == 1) => {
                (0..columns.len()).find(has_bars).map_or((Layout::Comparison, None, None), |at| {
                    (Layout::Ranking, Some(at), Some(Order::Given))
                })
            }
            _ => (Layout::Comparison, None, None),
        }
    }
}
