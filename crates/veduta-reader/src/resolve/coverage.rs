//! How much of a period the rows cover, and the levels that are read at its close.

use itertools::Itertools;
use jiff::ToSpan;
use veduta_table::Kind;
use veduta_table::period::{Grain, Period};

use super::time::when_of;
use super::{Query, Resolved, Resolver};
use crate::ask::{Aggregate, Expr, Mention, Span, Step, Test, Use, When};
use crate::periods::unfinished;
use crate::view::is_level;
use crate::wording::Wording;

/// Days with no rows are chance, unless the table's pace would have put this many in them.
const LEAST_ROWS_MISSED: f64 = 5.0;

impl Resolver<'_, '_> {
    pub(super) fn add_caveat(&mut self, english: &str, chinese: &str) {
        self.query.caveats.push(self.say(english, chinese));
    }

    /// The table's first and last dates.
    fn extent(&self) -> Option<[Period; 2]> {
        let time = self.view.time.filter(|_| self.view.long.is_none())?;
        let column = Some(self.view.fields[time].column).filter(|own| own.ty.kind.is_date())?;
        let (first, last) = column.extent.as_ref()?;
        Some([Period::parse(first)?, Period::parse(last)?])
    }

    /// Whether a measure would be too small for want of so many days.
    fn misses(&self, measure: &Expr, days: i32) -> bool {
        let is_summed = *measure == Expr::Count || matches!(measure, Expr::Aggregate(Aggregate::Sum, _));
        let Some([first, last]) = self.extent().filter(|_| is_summed && !self.is_level(measure)) else {
            return false;
        };
        let pace =
            self.view.table.rows as f64 / f64::from((last.end().date() - first.start.date()).get_days());
        days > 0 && (last.grain < Grain::Day || pace * f64::from(days) >= LEAST_ROWS_MISSED)
    }

    /// The date of the last row, where that leaves a period's sum short.
    pub(super) fn cut_short(&self, measure: &Expr, when: &When) -> Option<Period> {
        let [_, last] = self.extent()?;
        let days = (when.period()?.end().date() - unfinished(when, last)?).get_days();
        self.misses(measure, days).then_some(last)
    }

    /// Whether the rows begin a month or more into a period.
    pub(super) fn starts_late(&self, measure: &Expr, when: &When) -> bool {
        self.extent().zip(when.period()).is_some_and(|([first, _], period)| {
            let (start, first) = (period.start.date(), first.start.date());
            start.saturating_add(1.month()) <= first && self.misses(measure, (first - start).get_days())
        })
    }

    /// Has the page say that a period which it compares is only a part of one.
    pub(super) fn note_parts(&mut self, measure: &Expr, first: &When, last: Option<&When>) {
        if self.starts_late(measure, first) {
            self.add_caveat("The data start partway through the first period", "第一期的数据不完整");
        }
        if last.is_some_and(|last| self.cut_short(measure, last).is_some()) {
            self.note_early_stop();
        }
    }

    fn note_early_stop(&mut self) {
        self.add_caveat("The data stop partway through the last period", "最后一期的数据不完整");
    }

    /// Likewise for periods that stand side by side.
    pub(super) fn note_compared_parts(&mut self) {
        if let (Some((_, Span::Among(whens))), Some(measure)) =
            (self.span(), self.query.values.first().cloned())
            && let itertools::MinMaxResult::MinMax(first, last) =
                whens.iter().minmax_by_key(|when| when.position())
        {
            self.note_parts(&measure, first, Some(last));
        }
    }

    /// False if the request keeps the steps of some other year or years.
    pub(super) fn shows(&self, step: &When) -> bool {
        let is_by =
            |end: &When| end.period().zip(step.period()).is_none_or(|(end, own)| own.start < end.end());
        self.query.last_tests.iter().chain(&self.query.filter).all(|test| match test {
            Test::Dated(_, Span::Among(whens)) => whens.iter().any(is_by),
            Test::Dated(_, Span::Range(_, end)) => is_by(end),
            _ => true,
        })
    }

    /// Refuses a period that lies outside the table's dates.
    pub(super) fn check_dated(&self, when: &When) -> Resolved {
        let Some(([first, last], period)) = self.extent().zip(when.period()) else { return Ok(()) };
        if period.start < last.end() && first.start < period.end() {
            return Ok(());
        }
        let when = Wording { view: self.view, language: self.language }.when(when);
        let [first, last] = [first, last].map(|end| end.value(end.grain.min(Grain::Day), ""));
        Err(self.language.pick(
            format!("There are no rows for {when}. The dates run from {first} to {last}; name two periods in them."),
            format!("没有{when}的数据。日期从{first}到{last}，请在其中指定两个时期。"),
        ))
    }

    /// Whether a measure is read anew at each of the table's dates, and would otherwise be summed.
    pub(super) fn is_level(&self, measure: &Expr) -> bool {
        let view = self.view;
        let is_snapshots =
            view.time.filter(|_| view.long.is_none() && !view.has_names()).is_some_and(|time| {
                let column = view.fields[time].column;
                matches!(column.ty.kind, Kind::Date(Grain::Quarter | Grain::Month))
                    || column.is_key && column.ty.kind == Kind::Date(Grain::Day)
            });
        let field = match measure {
            Expr::Aggregate(Aggregate::Sum, of) => of,
            bare => bare,
        };
        is_snapshots
            && self.ask.aggregate.is_none_or(|asked| asked == Aggregate::Sum)
            && !self.ask.is_running
            && matches!(field, Expr::Field(at) if is_level(&view.fields[*at].name()))
    }

    /// The last date for each value of the keys.
    fn closings(&mut self, keys: Vec<Expr>, filter: Vec<Test>) -> Resolved<Vec<When>> {
        let values = vec![Expr::Field(self.view.time.unwrap_or_default()).aggregate(Aggregate::Maximum)];
        let keys = keys.into_iter().map(|expr| Mention { expr, how: Use::Plain }).collect();
        let answer = self.run(&Query { keys, values, filter, is_grouped: true, ..Query::default() })?;
        Ok(answer.rows.iter().filter_map(|row| when_of(row.last()?)).collect())
    }

    /// The dates at which a level is read for two periods.
    pub(super) fn closing_pair(
        &mut self,
        from: When,
        to: When,
        back: Option<Step>,
    ) -> Resolved<(When, When)> {
        let time = self.view.time.unwrap_or_default();
        let mut close = |when: When| -> Resolved<When> {
            let filter = vec![Test::Dated(time, Span::Among(vec![when.clone()]))];
            Ok(self.closings(Vec::new(), filter)?.pop().unwrap_or(when))
        };
        let (from, to) = (close(from)?, close(to)?);
        Ok((back.and_then(|step| to.back(step)).unwrap_or(from), to))
    }

    /// Levels do not add up over time, so each is taken at the last of the dates that go into one figure.
    pub(super) fn close_levels(&mut self) -> Resolved {
        let levels = self.query.values.iter().positions(|value| self.is_level(value)).collect_vec();
        let Some(time) = self.view.time.filter(|_| self.query.is_grouped && !levels.is_empty()) else {
            return Ok(());
        };
        let steps = self.query.key_exprs().into_iter().filter(|key| key.field() == Some(time)).collect_vec();
        let is_longer =
            |key: &Expr| matches!(key, Expr::Step(Step::Week | Step::Month | Step::Quarter | Step::Year, _));
        let has_change = self.ask.change.is_some();
        if !steps.iter().all(is_longer) || steps.is_empty() && has_change {
            return Ok(());
        }
        // A change needs the steps before those that it shows.
        let filter = if has_change { Vec::new() } else { self.query.filter.clone() };
        let grain = steps.first().and_then(|step| match step {
            Expr::Step(step, _) if *step >= Step::Month => Some(step.grain()),
            _ => None,
        });
        let dates = self.closings(steps, filter.clone())?;
        if dates.len() == self.closings(vec![Expr::Field(time)], filter)?.len() {
            return Ok(());
        }
        // Inside `Any`, it is not taken for the periods that the request names.
        let at_close = Test::Any(vec![Test::Dated(time, Span::Among(dates.clone()))]);
        match &dates[..] {
            [only] if self.ask.rank.is_none() => levels
                .iter()
                .for_each(|at| self.query.values[*at] = self.query.values[*at].clone().at(only.clone())),
            _ if levels.len() == self.query.values.len() => {
                self.query.filter.push(at_close);
                self.add_caveat("At the last reading of each period", "取每期最后一次的数值");
            }
            _ => {
                for at in levels {
                    let level = Box::new(self.query.values[at].clone());
                    self.query.values[at] = Expr::Only(level, Box::new(at_close.clone()));
                }
                self.add_caveat("Levels are at the last reading of each period", "存量取每期最后一次的数值");
            }
        }
        let last = dates.iter().filter_map(When::period).max_by_key(|date| date.start);
        let is_open = |(last, grain): (Period, Grain)| {
            When::holding(last.start.date(), grain)
                .is_some_and(|step| unfinished(&step, last).is_some() && self.shows(&step))
        };
        if last.zip(grain).is_some_and(is_open) {
            self.note_early_stop();
        }
        Ok(())
    }
}
