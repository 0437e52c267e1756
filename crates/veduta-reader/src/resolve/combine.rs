//! The measure, how rows combine into it, and what is worked out from it: shares, changes and running totals.

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_table::unit;

use super::{Form, Query, Resolved, Resolver};
use crate::Gap;
use crate::ask::{Aggregate, Expr, Named, Operand, Operator, Sign, Test, Use};
use crate::view::{Place, Role};

/// With more rows, adding them up costs no more than finding out whether there is a need to.
const PROBED_ROWS: usize = 10_000;

impl Resolver<'_, '_> {
    /// Fills in a measure that the request leaves unsaid.
    pub(super) fn choose_measure(&mut self) -> Resolved {
        // "Over 100 altogether" is a bound on each group's sum.
        if (self.ask.is_altogether || self.ask.is_running)
            && self.query.form == Form::Groups
            && self.query.keys.iter().any(|key| !self.is_time(&key.expr))
        {
            let is_bound = |test: &Test| matches!(test, Test::Compare(left @ Expr::Field(_), _, Operand::Number(_)) if self.query.values.iter().any(|value| value.bare() == *left));
            (self.query.having, self.query.filter) = self.query.filter.iter().cloned().partition(is_bound);
        }
        // "The number of cylinders" asks for no amount where they are the groups.
        self.ask.is_how_much &= !self.query.keys.iter().any(|key| self.is_amount(&key.expr));
        // Every row has every period, so a count of rows in one is a count of what its cells hold.
        let is_of_period =
            |test: &Test| matches!(test, Test::Dated(at, _) if self.view.fields[*at].place == Place::Periods);
        if self.query.values == [Expr::Count]
            && self.query.filter.iter().any(is_of_period)
            && !self.query.filter.iter().flat_map(Test::exprs).any(|expr| self.is_amount(&expr))
        {
            self.query.values = vec![self.default_measure().unwrap_or(Expr::Count)];
        }
        let (ask, form) = (&self.ask, self.query.form);
        let bounded = self
            .query
            .filter
            .iter()
            .flat_map(Test::leaves)
            .find_map(|test| if let Test::Compare(left, ..) = test { Some(left.clone()) } else { None });
        let ranked = ask
            .rank
            .as_ref()
            .and_then(|rank| rank.by.clone())
            .filter(|by| form == Form::Rows || self.is_amount(by));
        let has_amount = self.query.values.iter().any(|value| self.is_amount(value));
        let is_of_periods = self
            .query
            .filter
            .iter()
            .flat_map(Test::fields)
            .chain(self.query.keys.iter().filter_map(|key| key.expr.field()))
            .any(|at| self.view.fields[at].place == Place::Periods);
        let is_measured = ask.aggregate.is_some()
            || ask.change.is_some() && form == Form::Rows
            || is_of_periods
            || ask.is_how_much
            || ask.is_running;
        let is_counted = ask.rows.is_some()
            && !is_of_periods
            && ask.aggregate.is_none_or(|own| own == Aggregate::Sum)
            && form == Form::Groups
            && !ask.is_how_much;
        let default = || {
            self.default_measure().or_else(|| {
                self.view
                    .fields
                    .iter()
                    .position(|field| is_of_periods && matches!(field.place, Place::Yearly(_)))
                    .map(Expr::Field)
            })
        };
        let measure = match form {
            Form::Points | Form::Bins => None,
            _ if ranked.is_some() => {
                ranked.filter(|by| !self.query.values.iter().any(|value| value.bare() == by.bare()))
            }
            _ if has_amount => None,
            // "Regions with sales over 100" are those whose sales are.
            Form::Groups
                if bounded.as_ref().is_some_and(|left| {
                    left.is_summary()
                        || (ask.rows.is_none()
                            || ask.is_running
                            || ask.is_altogether
                            || self.query.keys.iter().any(|key| key.expr.field() == self.view.subject))
                            && !self.query.keys.is_empty()
                            && !ask.is_share
                }) =>
            {
                let (bounds, others) = std::mem::take(&mut self.query.filter)
                    .into_iter()
                    .partition(|test| test.exprs().first() == bounded.as_ref());
                (self.query.having, self.query.filter) = (bounds, others);
                let left = bounded.map(|left| if let Expr::At(inner, _) = left { *inner } else { left });
                Some(
                    left.filter(|left| *left != Expr::Main)
                        .or_else(|| self.default_measure())
                        .unwrap_or(Expr::Count),
                )
            }
            Form::Groups if is_counted => Some(self.view.order_key().map_or(Expr::Count, Expr::Different)),
            Form::Groups if is_measured => Some(
                default()
                    .or((ask.aggregate.is_none_or(|own| own == Aggregate::Sum) && !ask.is_how_much)
                        .then_some(Expr::Count))
                    .ok_or_else(|| self.lacks_measure())?,
            ),
            Form::Groups => {
                // Where each row is one figure of a series, counting them tells nothing.
                let is_series = self.query.keys.iter().any(|key| self.is_time(&key.expr))
                    || ask.rank.is_some() && !self.view.has_names() && self.view.subject.is_none()
                    || self.query.keys.is_empty()
                    || self.query.filter.iter().any(|test| matches!(test, Test::Dated(..)))
                        && self.view.subject.is_none();
                let counts = self.query.keys.is_empty() && !ask.is_share;
                Some(
                    default()
                        .filter(|_| is_series)
                        .or((!counts).then_some(Expr::Count))
                        .ok_or_else(|| self.lacks_measure())?,
                )
            }
            Form::Rows if bounded.as_ref().is_some_and(|left| matches!(left, Expr::At(..))) => None,
            Form::Rows
                if is_measured
                    || ask.is_share
                    || ask.look.layout.is_some_and(Layout::is_plot)
                    || ask.rank.is_some() =>
            {
                let tested = bounded.filter(|left| *left != Expr::Main);
                Some(tested.or_else(default).ok_or_else(|| self.lacks_measure())?)
            }
            Form::Rows => None,
        };
        let place = if self.ask.rank.is_some() { 0 } else { self.query.values.len() };
        self.query.values.splice(place..place, measure);
        // A change, or the figure of a group, takes the place of an unsaid measure later.
        let is_later =
            self.ask.change.is_some() || self.query.form == Form::Groups && !self.query.keys.is_empty();
        let (unsaid, said): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.query.filter).into_iter().partition(|test| {
                test.exprs().iter().any(|expr| expr.is_summary() || is_later && *expr == Expr::Main)
                    && (self.query.form == Form::Groups || is_later)
            });
        let is_of_rows = |test: &Test| matches!(test, Test::Compare(left, _, Operand::Expr(right)) if !left.is_summary() && *left != Expr::Main && right.is_summary());
        let (of_rows, unsaid): (Vec<_>, Vec<_>) = unsaid.into_iter().partition(is_of_rows);
        self.query.having.extend(unsaid);
        let main = self
            .query
            .values
            .iter()
            .find(|value| self.is_amount(value) && **value != Expr::Count)
            .map(Expr::bare);
        let age = || self.columns.field_for(self.view, "age", Role::Amount).map(Expr::Field);
        let is_dated = said.iter().flat_map(Test::exprs).any(|expr| matches!(expr, Expr::At(..)));
        let main = age()
            .filter(|_| !is_dated && main.is_none())
            .or(main)
            .or_else(|| self.default_measure())
            .or_else(|| {
                self.view
                    .fields
                    .iter()
                    .position(|field| matches!(field.place, Place::Yearly(_)))
                    .map(Expr::Field)
            });
        for test in said.into_iter().chain(of_rows) {
            let own = test
                .exprs()
                .into_iter()
                .find(|expr| !expr.any(&|part| *part == Expr::Main))
                .filter(|_| matches!(test, Test::Compare(..)))
                .map(|expr| expr.bare());
            let test = test.map_exprs(&|expr| {
                expr.map(&|part| own.clone().or(main.clone()).filter(|_| *part == Expr::Main))
            });
            if test.exprs().iter().any(|expr| expr.any(&|part| *part == Expr::Main)) {
                return Err(self.lacks_measure());
            }
            self.query.filter.push(test);
        }
        Ok(())
    }

    /// Whether several rows share their keys.
    pub(super) fn repeats(&mut self, keys: Vec<Expr>) -> Resolved<bool> {
        let view = self.view;
        let is_key = |key: &Expr| matches!(key, Expr::Field(at) if view.fields[*at].column.is_key && view.fields[*at].place == Place::Own);
        if keys.iter().any(is_key) {
            return Ok(false);
        }
        let several = Test::Compare(
            Expr::Count,
            Sign::Above,
            Operand::Number(veduta_core::quantity::Quantity { value: 1.0, unit: String::new(), step: 1.0 }),
        );
        let keys = keys.into_iter().map(|expr| crate::ask::Mention { expr, how: Use::Plain }).collect();
        let filter = self
            .query
            .filter
            .iter()
            .filter(|test| matches!(test.leaves()[0], Test::Among { .. } | Test::Dated(..) | Test::Has(_)))
            .cloned()
            .collect();
        let probe = Query {
            keys,
            values: vec![Expr::Count],
            filter,
            having: vec![several],
            is_grouped: true,
            limit: Some(1),
            ..Query::default()
        };
        Ok(!self.run(&probe)?.rows.is_empty())
    }

    /// A measure over a group of rows, as the request or else its name says.
    pub(super) fn summarised(&self, expr: &Expr) -> Expr {
        let asked = self.ask.aggregate;
        expr.map(&|part| match part {
            Expr::Aggregate(..) => Some(part.clone()),
            Expr::Field(at)
                if self.is_amount(part) && !self.query.keys.iter().any(|key| key.expr == *part) =>
            {
                let field = &self.view.fields[*at];
                let totals = (self.ask.is_altogether
                    || self.ask.is_running
                    || self.ask.is_share && self.ask.change.is_none())
                    && !field.is_rate()
                    || self.ask.inner_step.is_some();
                Some(
                    part.clone().aggregate(
                        asked
                            .or(totals.then_some(Aggregate::Sum))
                            .or(field.likely_convention())
                            .unwrap_or(Aggregate::Mean),
                    ),
                )
            }
            Expr::Combined(operator, a, b)
                if !part.is_summary() && !part.any(&|own| matches!(own, Expr::At(..))) =>
            {
                match (operator, asked) {
                    (_, Some(aggregate)) if aggregate != Aggregate::Sum => {
                        Some(part.clone().aggregate(aggregate))
                    }
                    (Operator::Times | Operator::Plus, _) => Some(part.clone().aggregate(Aggregate::Sum)),
                    // A sum less a mean would be no difference.
                    (Operator::Minus, _) if self.adds_up(a) || self.adds_up(b) => Some(
                        a.clone()
                            .aggregate(Aggregate::Sum)
                            .combined(*operator, b.clone().aggregate(Aggregate::Sum)),
                    )
                    .filter(|_| matches!((&**a, &**b), (Expr::Field(_), Expr::Field(_)))),
                    (Operator::Ratio | Operator::Percent, _) => Some(
                        a.clone()
                            .aggregate(Aggregate::Sum)
                            .combined(*operator, b.clone().aggregate(Aggregate::Sum)),
                    ),
                    _ => None,
                }
            }
            _ => None,
        })
    }

    /// Where a table gives "Both sexes" beside each sex, that is the figure for a request that names none.
    fn pick_wholes(&mut self) {
        let used = self.query.exprs().iter().flat_map(Expr::fields).collect_vec();
        for at in self
            .view
            .with_role(Role::Label)
            .filter(|at| !used.contains(at) && self.view.fields[*at].place == Place::Own)
        {
            let column = self.view.fields[at].column;
            let is_naming = self
                .view
                .table
                .naming_column()
                .is_some_and(|own| self.view.table.columns[own].name == column.name);
            if let ([whole], false) = (&column.totals[..], column.is_key || is_naming) {
                self.query.filter.push(Test::among(vec![Named::whole(at, whole)]));
            }
        }
    }

    fn must_group(&mut self) -> Resolved<bool> {
        let (ask, query) = (&self.ask, &self.query);
        let is_explicit =
            ask.aggregate.is_some() || query.values.iter().any(Expr::is_summary) || ask.is_altogether;
        let counts = query
            .exprs()
            .iter()
            .any(|expr| expr.any(&|part| matches!(part, Expr::Count | Expr::Different(_))));
        let is_yearly = query.values.iter().any(|value| self.is_yearly(value));
        let compares_periods = !is_yearly
            && (ask.change.is_some() && query.form == Form::Groups
                || query.exprs().iter().any(|expr| expr.any(&|part| matches!(part, Expr::At(..))))
                    && self.view.long.is_none());
        match query.form {
            _ if counts || compares_periods || ask.inner_step.is_some() => return Ok(true),
            Form::Bins => return Ok(false),
            Form::Points => return Ok(is_explicit && !query.keys.is_empty()),
            Form::Rows => return Ok(is_yearly && self.spans_periods()),
            Form::Groups => {}
        }
        if !is_explicit {
            self.pick_wholes();
            self.pin_latest()?;
        }
        let (query, view) = (&self.query, self.view);
        let adds_up = query.values.iter().all(|value| self.adds_up(value));
        let mut keys = query.key_exprs();
        if keys.is_empty()
            || view.table.rows > PROBED_ROWS
                && (is_explicit || adds_up)
                && !keys.iter().any(|key| key.field() == view.subject)
        {
            return Ok(true);
        }
        if is_yearly && !keys.iter().any(|key| self.is_time(key)) && self.spans_periods() {
            return Ok(true);
        }
        keys.retain(|key| !key.field().is_some_and(|at| view.fields[at].place == Place::Periods));
        Ok(keys.is_empty() && view.table.rows > 1 && self.repeats(keys.clone())?
            || !keys.is_empty() && self.repeats(keys)?)
    }

    fn share(&mut self) {
        let keys = self.query.key_exprs();
        let is_on_key = |test: &Test| {
            test.fields().iter().all(|at| keys.contains(&Expr::Field(*at))) && self.query.form == Form::Groups
        };
        let is_undated = |test: &Test| !matches!(test, Test::Dated(..));
        let is_property = |test: &Test| {
            !matches!(test.leaves()[0], Test::Dated(..) | Test::Among { .. })
                || self.query.values.first() == Some(&Expr::Count)
                    && is_undated(test)
                    && !self
                        .ask
                        .mentions
                        .first()
                        .is_some_and(|first| keys.contains(&first.expr) && first.how == Use::Each)
        };
        let filter = &self.query.filter;
        let part = match self
            .ask
            .part
            .and_then(|at| filter.iter().position(|test| Some(test) == self.ask.tests.get(at)))
        {
            _ if self.query.form == Form::Rows => None,
            named if keys.is_empty() => {
                named.or(filter.iter().rposition(is_undated)).or(filter.len().checked_sub(1))
            }
            named => named
                .filter(|at| is_undated(&filter[*at]))
                .or(filter.iter().rposition(is_property))
                .filter(|at| !is_on_key(&filter[*at])),
        };
        // With two keys, the shares are within the dates, or within the one that comes with "each".
        let outer = self.query.keys.iter().find(|key| self.is_time(&key.expr)).or(self
            .query
            .keys
            .iter()
            .rfind(|key| key.how == Use::Each));
        let partition =
            outer.filter(|_| keys.len() > 1).map(|key| key.expr.clone()).into_iter().collect_vec();
        if part.is_none() {
            (self.query.last_tests, self.query.filter) =
                self.query.filter.iter().cloned().partition(|test| is_on_key(test) && is_undated(test));
        }
        let part = part.map(|at| self.query.filter.remove(at));
        let share = |value: Expr| match &part {
            Some(test) => {
                Expr::Only(Box::new(value.clone()), Box::new(test.clone())).combined(Operator::Percent, value)
            }
            None => {
                value.clone().combined(Operator::Percent, Expr::Overall(Box::new(value), partition.clone()))
            }
        };
        if let Some(at) = self.query.values.iter().position(|value| self.is_amount(value)) {
            self.query.values[at] = share(self.query.values[at].clone());
        }
    }

    fn convert(&mut self, wanted: &str) -> Resolved {
        let factor = |value: &Expr| match value.bare() {
            Expr::Field(at) => {
                unit::conversion(&self.view.fields[at].column.ty.unit, wanted).filter(|_| !wanted.is_empty())
            }
            _ => None,
        };
        if !self.query.exprs().iter().any(|expr| factor(expr).is_some()) {
            return Err(self.language.pick(
                format!("Nothing that was asked for can be given in {wanted}."),
                format!("所要的数值都不能换算成{wanted}。"),
            ));
        }
        let converted = |value: &Expr| {
            factor(value).filter(|factor| *factor != 1.0).map_or(value.clone(), |factor| {
                Expr::Converted(Box::new(value.clone()), factor, wanted.to_owned())
            })
        };
        self.query.values = self.query.values.iter().map(converted).collect();
        Ok(())
    }

    /// "The highest price by district" is each one's highest, where no count or noun says that some are to be picked.
    fn take_extreme(&mut self) {
        let is_extreme = |rank: &mut crate::ask::Rank| {
            (rank.noun.is_none() && rank.count.is_none()
                || self.query.keys.is_empty() && rank.skipped == 0 && rank.count <= Some(1))
                && rank.quality.is_some()
                && self.query.form == Form::Groups
                && self.query.values.iter().all(|value| !value.is_summary())
        };
        let Some(rank) = self.ask.rank.take_if(|rank| self.ask.change.is_none() && is_extreme(rank)) else {
            return;
        };
        self.ask.aggregate = Some(if rank.is_low { Aggregate::Minimum } else { Aggregate::Maximum });
        if self.query.keys.iter().any(|key| key.how == Use::By)
            && self.query.values.iter().any(|value| self.adds_up(value))
        {
            let remark = self.say(
                "Each group's own extreme row is shown. For the groups' totals, ask to rank them.",
                "图中是每组的最值。如要各组合计，请说“排名”。",
            );
            self.query.gaps.push(Gap::choice(
                self.say("an extreme or a ranking", "最值或排名"),
                remark,
                self.language,
            ));
        }
    }

    /// Where each key has one row, the mean of "Trial 1" and "Trial 2" is that of the two.
    fn across(&self) -> Option<Expr> {
        let said =
            |value: &Expr| if let Expr::Aggregate(aggregate, _) = value { Some(*aggregate) } else { None };
        let values = &self.query.values;
        let aggregate = values.iter().filter_map(said).chain(self.ask.aggregate).all_equal_value().ok()?;
        let field = |value: &Expr| if let Expr::Field(at) = value.bare() { Some(at) } else { None };
        let fields: Vec<usize> = values.iter().map(field).collect::<Option<_>>()?;
        fields.iter().map(|at| self.view.fields[*at].family()).all_equal_value().ok()??;
        (fields.len() > 1 && matches!(aggregate, Aggregate::Mean | Aggregate::Sum))
            .then_some(Expr::Across(aggregate, fields))
    }

    pub(super) fn combine(&mut self) -> Resolved {
        self.take_extreme();
        self.query.is_grouped = self.must_group()?;
        if self.query.is_grouped {
            let bare = self
                .query
                .values
                .iter()
                .filter(|value| {
                    matches!(value, Expr::Field(_))
                        && self.is_amount(value)
                        && self.ask.aggregate.is_none()
                        && !self.ask.is_altogether
                })
                .filter_map(Expr::field)
                .collect_vec();
            self.query.assumes_aggregate = !bare.is_empty();
            if bare.iter().any(|at| self.view.fields[*at].likely_convention().is_none())
                && !self.ask.is_share
                && !self.ask.is_running
            {
                let remark = self.say("Several rows go into each figure, and their average is shown. Ask for the total or the average.", "每个数值对应多行，图中是平均值。请说明要合计还是平均。");
                self.query.gaps.push(Gap::choice(
                    self.say("total or average", "合计或平均"),
                    remark,
                    self.language,
                ));
            }
            let is_across = |test: &Test| {
                self.view.long.is_none() && test.exprs().iter().any(|expr| matches!(expr, Expr::At(..)))
            };
            let (across, others): (Vec<_>, _) =
                std::mem::take(&mut self.query.filter).into_iter().partition(is_across);
            self.query.filter = others;
            self.query.having = self
                .query
                .having
                .iter()
                .chain(&across)
                .map(|test| test.map_exprs(&|expr| self.summarised(expr)))
                .collect();
            self.query.values = self.query.values.iter().map(|value| self.summarised(value)).collect();
            if let Some((step, time)) = self.ask.inner_step.zip(self.view.time) {
                self.query.inner_step = Some(self.stepped(step, time)?);
            }
        } else {
            let bare = || self.query.values.iter().map(Expr::bare).collect();
            self.query.values = self.across().map_or_else(bare, |across| vec![across]);
            self.query.having = self
                .query
                .having
                .iter()
                .map(|test| {
                    test.map_exprs(&|expr| {
                        if expr.any(&|part| *part == Expr::Main) { expr.clone() } else { expr.bare() }
                    })
                })
                .collect();
        }
        if let Some(unit) = self.ask.unit.clone() {
            self.convert(&unit)?;
        }
        self.close_levels()?;
        let has_change = self.query.form != Form::Points && self.change()?;
        if self.ask.is_share && !has_change {
            self.share();
        }
        let keys = self.query.key_exprs();
        if self.ask.is_running && keys.first().is_some_and(|key| self.is_time(key)) {
            self.query.values = self
                .query
                .values
                .iter()
                .map(|value| Expr::Running(Box::new(value.clone()), keys.clone()))
                .collect();
        }
        let main = self.query.values.iter().find(|value| self.is_amount(value)).cloned();
        for test in std::mem::take(&mut self.query.having) {
            let test = test.map_exprs(&|expr| expr.map(&|part| main.clone().filter(|_| *part == Expr::Main)));
            let has_window = test.exprs().iter().any(Expr::has_window);
            let query = &mut self.query;
            if has_window {
                &mut query.last_tests
            } else if query.is_grouped {
                &mut query.having
            } else {
                &mut query.filter
            }
            .push(test);
        }
        Ok(())
    }
}
