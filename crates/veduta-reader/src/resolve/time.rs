//! Steps of time, and the period that a request leaves unsaid.

use itertools::Itertools;
use veduta_table::period::{Grain, Period};
use veduta_table::{Kind, Value};

use super::{Form, Resolved, Resolver};
use crate::Gap;
use crate::ask::{Aggregate, Expr, Mention, Span, Step, Test, Use, When};
use crate::lexer::figures::part_of_cycle;
use crate::sql::member_for;
use crate::view::Place;

const MAX_DAYS: i64 = 92;
const MAX_MONTHS_IN_DAYS: i64 = 6 * 366;

pub(super) fn when_of(value: &Value) -> Option<When> {
    match value {
        Value::Number(year) => Some(When::Year(*year as i32)),
        Value::Text(text) => match part_of_cycle(text) {
            Some((cycle, place)) => Some(When::Part(cycle, place, place)),
            None => Period::parse(text).map(|period| When::Period(period, text.clone())),
        },
        Value::Blank => None,
    }
}

impl Resolver<'_, '_> {
    /// The place among the filter's tests of the one on the main date, and its span.
    pub(super) fn span(&self) -> Option<(usize, Span)> {
        let spans = self.query.filter.iter().enumerate().filter_map(|(at, test)| match test {
            Test::Dated(field, span) if Some(*field) == self.view.time => Some((at, span.clone())),
            _ => None,
        });
        spans.find_or_first(|(_, span)| !matches!(span, Span::Among(whens) if whens.len() == 1))
    }

    fn members(&self, field: usize) -> &[(Value, String)] {
        if let Place::Yearly(members) = &self.view.fields[field].place { members } else { &[] }
    }

    /// Whether a figure is made of several columns for periods.
    pub(super) fn spans_periods(&self) -> bool {
        let yearly = self.query.values.iter().flat_map(Expr::fields).find(|at| !self.members(*at).is_empty());
        let is_subject = |key: &Mention| key.expr.field() == self.view.subject;
        match self.span() {
            _ if self.ask.change.is_some() || self.ask.is_latest => false,
            Some((_, Span::Among(whens))) => {
                yearly.is_some_and(|at| {
                    whens.iter().all(|when| member_for(self.members(at), when).is_none())
                        && !matches!(self.members(at)[0].0, Value::Number(_))
                }) || whens.len() > 1 && self.query.form == Form::Groups
            }
            Some(_) => true,
            None => {
                let is_summed = self.ask.aggregate.is_some()
                    || self.ask.is_altogether
                    || self.query.values.iter().any(Expr::is_summary);
                // Months of one year add up to its total, and so do one subject's years.
                let are_months =
                    yearly.is_some_and(|at| matches!(when_of(&self.members(at)[0].0), Some(When::Part(..))));
                self.ask.is_all_time
                    || are_months
                    || is_summed
                        && (self.query.keys.iter().any(is_subject)
                            || self.view.subject.is_some_and(|at| self.named(at).len() == 1))
            }
        }
    }

    /// A field, in its latest period if it has a column for each.
    pub(super) fn in_latest(&self, at: usize) -> Expr {
        let is_filled = |(_, name): &&(Value, String)| {
            self.view
                .table
                .columns
                .iter()
                .any(|column| column.name == *name && column.blanks < self.view.table.rows)
        };
        let latest = self.members(at).iter().rfind(is_filled).and_then(|(period, _)| when_of(period));
        latest.map_or(Expr::Field(at), |when| Expr::Field(at).at(when))
    }

    /// The latest periods in which the chosen rows have a value, latest first.
    pub(super) fn latest(&mut self, measure: &Expr, step: &Expr, count: usize) -> Resolved<Vec<When>> {
        let filter = self
            .query
            .filter
            .iter()
            .filter(|test| matches!(test.leaves()[0], Test::Among { .. }))
            .cloned()
            .collect();
        let keys = vec![Mention { expr: step.clone(), how: Use::Plain }];
        let value = measure.field().map_or(Expr::Count, |at| Expr::Field(at).aggregate(Aggregate::Maximum));
        let probe = super::Query {
            keys,
            values: vec![value],
            filter,
            is_grouped: true,
            order: Some((step.clone(), true)),
            ..Default::default()
        };
        Ok(self
            .run(&probe)?
            .rows
            .iter()
            .filter(|row| !row[1].is_blank())
            .filter_map(|row| when_of(&row[0]))
            .take(count)
            .collect())
    }

    /// Where each group has one value for each period, picks the latest. Nobody means their mean unless they say so.
    pub(super) fn pin_latest(&mut self) -> Resolved {
        let (Some(time), Some(measure)) = (self.view.time, self.query.values.first().cloned()) else {
            return Ok(());
        };
        let field = &self.view.fields[time];
        let is_period = matches!(
            field.column.ty.kind,
            Kind::Date(Grain::Year | Grain::Quarter | Grain::Month | Grain::Span)
        ) && field.place == Place::Own;
        let is_free = self.span().is_none() && !self.query.keys.iter().any(|key| self.is_time(&key.expr));
        let is_stock = !self.adds_up(&measure)
            || measure.field().is_some_and(|at| crate::is_stock(&self.view.fields[at].name()));
        let keys = self.query.key_exprs();
        let with_time = [&keys[..], &[Expr::Field(time)]].concat();
        if is_free
            && is_period
            && (self.ask.is_latest
                || is_stock
                    && self.view.subject.is_none()
                    && self.repeats(keys)?
                    && !self.repeats(with_time)?)
        {
            let latest = self.latest(&measure, &Expr::Field(time), 1)?;
            self.query.filter.extend((!latest.is_empty()).then_some(Test::Dated(time, Span::Among(latest))));
            self.ask.is_latest = false;
        }
        Ok(())
    }

    /// Days are too many to draw one by one, unless each has one row.
    pub(super) fn choose_step(&mut self) -> Resolved {
        let is_daily = |key: &Mention| matches!(key.expr, Expr::Field(at) if matches!(self.view.fields[at].column.ty.kind, Kind::Date(Grain::Day | Grain::Time)) && !self.view.fields[at].column.is_key);
        let asks_days =
            self.ask.mentions.iter().any(|mention| matches!(mention.expr, Expr::Step(Step::Day, _)));
        let Some(place) = self
            .query
            .keys
            .iter()
            .position(is_daily)
            .filter(|_| self.query.form == Form::Groups && !asks_days && self.ask.rank.is_none())
        else {
            return Ok(());
        };
        let date = self.query.keys[place].expr.clone();
        let ends = self.summary(
            [Aggregate::Minimum, Aggregate::Maximum].map(|end| date.clone().aggregate(end)).to_vec(),
        )?;
        let ends = ends.iter().filter_map(|end| Period::parse(end.text()?)).collect_tuple();
        let step =
            match ends.map_or(0, |(first, last)| last.start.duration_since(first.start).as_hours() / 24) {
                days if days <= MAX_DAYS => Step::Day,
                days if days <= MAX_MONTHS_IN_DAYS => Step::Month,
                _ => Step::Year,
            };
        // One reading a day of each of some series is drawn as it is.
        let is_reading = !self.query.values.iter().any(|value| value.is_summary() || self.adds_up(value))
            && !self.repeats(self.query.key_exprs())?;
        if let Some(at) = date.field().filter(|_| !is_reading) {
            (self.query.keys[place].expr, self.query.assumes_step) = (self.stepped(step, at)?, true);
        }
        Ok(())
    }

    /// Says which of its columns a measure with one for each period stands for.
    pub(super) fn pick_periods(&mut self) -> Resolved {
        let view = self.view;
        let is_loose = |expr: &Expr| {
            self.is_yearly(&expr.map(&|part| matches!(part, Expr::At(..)).then_some(Expr::Count)))
        };
        let loose = self
            .query
            .exprs()
            .iter()
            .filter(|expr| is_loose(expr))
            .flat_map(Expr::fields)
            .filter(|at| !self.members(*at).is_empty())
            .unique()
            .collect_vec();
        let (Some(time), Some(&first)) = (view.time, loose.first()) else { return Ok(()) };
        let span = self.span();
        let ends = span.iter().flat_map(|(_, span)| match span {
            Span::Among(whens) => whens.clone(),
            Span::Range(from, to) => vec![from.clone(), to.clone()],
            Span::Bound(..) => Vec::new(),
        });
        let is_absent = |when: &When| {
            matches!((when, &self.members(first)[0].0), (When::Year(_), Value::Number(_)))
                && member_for(self.members(first), when).is_none()
        };
        let (absent, known): (Vec<When>, Vec<When>) = ends.partition(is_absent);
        let years = self.members(first).iter().map(|(year, _)| year.to_string()).join(", ");
        let lacks =
            |when: &When| Gap::period(view.fields[first].name(), when.position().0, &years, self.language);
        if known.is_empty() && !absent.is_empty() {
            return Err(lacks(&absent[0]).remark);
        }
        self.query.gaps.extend(absent.iter().map(lacks).collect_vec());
        if let Some((at, Span::Among(_))) = span {
            self.query.filter[at] = Test::Dated(time, Span::Among(known.clone()));
        }
        if self.query.keys.iter().any(|key| key.expr.field() == Some(time))
            || self.query.is_grouped && self.spans_periods()
        {
            return Ok(());
        }
        let mut periods = Vec::new();
        for at in &loose {
            periods.push(if span.is_some() {
                known.clone()
            } else {
                self.latest(&Expr::Field(*at), &Expr::Field(time), 1)?
            });
        }
        let is_in_long = |at: &usize| {
            view.long.is_some_and(|long| {
                long.columns.iter().any(|column| column.name == view.fields[*at].column.name)
            })
        };
        let is_plain = self.query.exprs().iter().all(|expr| {
            expr.fields().iter().all(is_in_long) && !expr.any(&|part| matches!(part, Expr::At(..)))
        });
        self.query.filter.retain(|test| !matches!(test, Test::Dated(own, _) if *own == time));
        if let ([when], true) = (&periods[0][..], is_plain && periods.iter().all_equal()) {
            self.query.filter.push(Test::Dated(time, Span::Among(vec![when.clone()])));
            return Ok(());
        }
        let in_period = |expr: &Expr, nth: usize| {
            expr.map(&|part| match part {
                Expr::At(..) => Some(part.clone()),
                Expr::Field(at) => loose.iter().position(|own| own == at).and_then(|own| {
                    Some(part.clone().at(periods[own].get(nth).or(periods[own].last())?.clone()))
                }),
                _ => None,
            })
        };
        let each = |exprs: &[Expr]| {
            exprs
                .iter()
                .flat_map(|expr| (0..periods[0].len().max(1)).map(|nth| in_period(expr, nth)))
                .unique()
                .collect_vec()
        };
        let (values, extras) = (each(&self.query.values), each(&self.query.extras));
        self.query = super::Query { values, extras, ..self.query.map(&|expr| in_period(expr, usize::MAX)) };
        Ok(())
    }
}
