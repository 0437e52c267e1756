//! A measure's change, from each step to the next or between two periods.

use itertools::Itertools;
use veduta_core::text::Language;
use veduta_table::Kind;
use veduta_table::period::Grain;

use super::time::when_of;
use super::{Form, Query, Resolved, Resolver};
use crate::Gap;
use crate::ask::{Change, Expr, Operand, Operator, Sign, Span, Step, Test, Use, When};
use crate::periods::{like_for_like, unreached};
use crate::view::Role;
use crate::wording::Wording;

impl Resolver<'_, '_> {
    fn needs_two_periods(&self) -> String {
        self.say("A change needs two periods; name them.", "计算变化需要两个时期，请说明是哪两个。")
    }

    /// Whether a change is given as a percentage or as an amount.
    fn operator(&self, change: Change, measure: &Expr) -> Operator {
        let is_percent =
            |test: &Test| matches!(test, Test::Compare(_, _, Operand::Number(bound)) if bound.unit == "%");
        // 同比 and 环比 are rates, except of what is a rate already.
        let is_rate_by_custom = self.language == Language::Chinese
            && change.on_previous.is_some()
            && !change.is_difference
            && self.ask.rank.is_none()
            && self.query.having.is_empty()
            && measure.field().is_none_or(|at| self.view.fields[at].column.ty.unit != "%");
        let quality = self.ask.rank.as_ref().and_then(|rank| rank.quality);
        let is_pace = quality.is_some_and(|own| own.targets().next() == Some("speed"));
        if self.ask.is_share || is_rate_by_custom || is_pace || self.query.having.iter().any(is_percent) {
            Operator::Growth
        } else {
            Operator::Minus
        }
    }

    /// How far apart a key's values are. None for periods that have no place in the calendar.
    fn step_of(&self, key: &Expr) -> Option<Step> {
        match (key, self.view.fields[key.field()?].column.ty.kind) {
            (Expr::Step(step, _), _) => Some(*step),
            (_, Kind::Date(Grain::Year)) => Some(Step::Year),
            (_, Kind::Date(Grain::Quarter)) => Some(Step::Quarter),
            (_, Kind::Date(Grain::Month)) => Some(Step::Month),
            (_, Kind::Date(Grain::Day | Grain::Time)) => Some(Step::Day),
            _ => None,
        }
    }

    /// Each step has to be set against the one before even where the request shows only the later.
    fn keep_earlier_steps(&mut self, time: usize, step: Step) {
        let is_whole_steps = |when: &When| when.step().is_some_and(|own| own >= step);
        let picks_steps = |test: &mut Test| match test {
            Test::Dated(at, span) if *at == time => match span {
                Span::Among(whens) => matches!(&whens[..], [only] if is_whole_steps(only)),
                Span::Range(from, to) => is_whole_steps(from) && is_whole_steps(to),
                Span::Bound(_, when) => is_whole_steps(when),
            },
            _ => false,
        };
        self.query.last_tests.extend(self.query.filter.extract_if(.., picks_steps));
    }

    /// Says so where a step's forerunner has no rows, and an earlier one takes its place. Gives the steps' ends.
    fn check_forerunners(&mut self, measure: &Expr, step: Step, back: Step) -> Resolved<(When, When)> {
        let (keys, time) = (self.query.keys.clone(), self.query.keys[0].expr.field().unwrap_or_default());
        let filter = self.query.filter.clone();
        let (count, values, is_grouped) = (keys.len(), vec![measure.clone()], self.query.is_grouped);
        let answer = self.run(&Query { keys, values, filter, is_grouped, ..Query::default() })?;
        let dated = answer.rows.iter().filter_map(|row| {
            let when = when_of(&row[0])?;
            let in_year = if step == back { 0 } else { when.position().1 };
            Some(((row[1..count].iter().join(", "), in_year), when))
        });
        let rows = dated.sorted_by_key(|(series, when)| (series.clone(), when.position())).collect_vec();
        let pairs = rows.iter().tuple_windows().filter(|((a, _), (b, _))| a == b).collect_vec();
        let first = pairs.iter().map(|(_, (_, when))| when).min_by_key(|when| when.position());
        let first = first.ok_or_else(|| self.needs_two_periods())?;
        let wording = Wording { view: self.view, language: self.language };
        let leaps =
            |from: &When, to: &When| to.back(back).is_some_and(|own| own.position() != from.position());
        if let Some(((_, from), ((series, _), to))) =
            pairs.iter().find(|((_, from), (_, to))| leaps(from, to))
        {
            let (from, to) = (wording.when(from), format!("{series} {}", wording.when(to)).trim().to_owned());
            let remark = self.language.pick(
                format!("{to} is set against {from}, since the periods between have no rows."),
                format!("{to}是与{from}相比的，因为其间的时期没有数据。"),
            );
            self.query.gaps.push(Gap::choice(to, remark, self.language));
        }
        if step != back && self.query.last_tests.is_empty() {
            self.query.last_tests.push(Test::Dated(time, Span::Bound(Sign::AtLeast, first.clone())));
        }
        let whens = rows.into_iter().map(|(_, when)| when);
        whens.minmax_by_key(When::position).into_option().ok_or_else(|| self.needs_two_periods())
    }

    /// The measure in the step before, or in the same step of the year before.
    fn previous(&mut self, change: Change, measure: &Expr) -> Resolved<Expr> {
        let time = self.query.keys[0].expr.field().unwrap_or_default();
        if let Some(step) = change.on_previous.filter(|_| self.query.assumes_step) {
            self.query.keys[0].expr = self.stepped(step, time)?;
        }
        let step = self.step_of(&self.query.keys[0].expr);
        let in_year = match (step, change.on_previous) {
            (Some(step @ (Step::Month | Step::Quarter)), Some(Step::Year)) => Some(step),
            (None, Some(Step::Year)) if self.view.fields[time].column.ty.kind == Kind::Date(Grain::Named) => {
                return Err(self.needs_two_periods());
            }
            (Some(step), Some(back)) if step != back => {
                let [step, back] = [step, back].map(|own| {
                    let wording = Wording { view: self.view, language: self.language };
                    wording.heading(&Expr::Step(own, time)).to_lowercase()
                });
                return Err(self.language.pick(
                    format!("A change on the {back} before cannot be given by {step}. Ask for it by {back}."),
                    format!("这种变化不能按{step}计算，请改为按{back}。"),
                ));
            }
            _ => None,
        };
        if let Some(step) = step {
            self.keep_earlier_steps(time, step);
        }
        // Days and years are often far apart by design, as trading days and censuses are.
        let is_of_finer = matches!(self.query.keys[0].expr, Expr::Step(Step::Year, _));
        let back = change
            .on_previous
            .or(step.filter(|step| is_of_finer || matches!(step, Step::Month | Step::Quarter)));
        let mut earlier = measure.clone();
        if let Some((step, back)) = step.zip(back) {
            let (first, latest) = self.check_forerunners(measure, step, back)?;
            let last = self.cut_short(measure, &latest).filter(|_| self.shows(&latest));
            // Only the last step is set against its forerunner, so no other misses those days.
            if let Some(rest) = last.and_then(|last| unreached(time, &latest.back(back)?, &latest, last)) {
                earlier = Expr::Only(Box::new(earlier), Box::new(rest.negated()));
                self.add_caveat(
                    "The last period so far, against the same days of the earlier one",
                    "最后一期截至目前，与此前同期相比",
                );
            }
            if first.position() < latest.position() && self.query.last_tests.is_empty() {
                self.note_parts(measure, &first, None);
            }
        }
        Ok(Expr::Previous(Box::new(earlier), self.query.key_exprs(), in_year))
    }

    /// The periods that the request names, or else the first and the last, or the last two.
    fn two_periods(&mut self, change: Change, measure: &Expr, time: usize) -> Resolved<(When, When)> {
        let mut span = self.span().map(|(at, span)| (self.query.filter.remove(at), span).1);
        // The two periods may stand apart: "2024's sales compared with 2023".
        if let (Some(Span::Among(first)), Some((at, Span::Among(second)))) = (&mut span, self.span())
            && std::mem::discriminant(&first[0]) == std::mem::discriminant(&second[0])
        {
            first.extend(second);
            self.query.filter.remove(at);
            self.ask.is_comparison = true;
        }
        let (from, to) = match span {
            Some(Span::Range(from, to)) => (from, to),
            Some(Span::Among(whens)) if whens.len() > 1 && self.ask.is_comparison => {
                whens.into_iter().minmax_by_key(When::position).into_option().ok_or("")?
            }
            Some(Span::Among(whens)) if whens.len() > 1 => (whens[0].clone(), whens[whens.len() - 1].clone()),
            Some(Span::Among(whens))
                if let Some(from) =
                    change.on_previous.or(whens[0].step()).and_then(|step| whens[0].back(step)) =>
            {
                (from, whens[0].clone())
            }
            since => {
                let step = self
                    .stepped(change.on_previous.unwrap_or(Step::Year), time)
                    .ok()
                    .filter(|_| self.view.fields[time].column.ty.kind != Kind::Date(Grain::Named))
                    .unwrap_or(Expr::Field(time));
                let all = self.latest(measure, &step, usize::MAX)?;
                let (first, last) = match since {
                    Some(Span::Bound(Sign::AtLeast | Sign::Above, from)) => (Some(from), all.first()),
                    Some(Span::Among(whens)) => all
                        .iter()
                        .tuple_windows()
                        .find(|(own, _)| **own == whens[0])
                        .map(|(own, before)| (before.clone(), own))
                        .unzip(),
                    Some(_) => (None, None),
                    None if change.on_previous.is_some() => (all.get(1).cloned(), all.first()),
                    None => {
                        let earlier = all.get(1..).unwrap_or_default();
                        let whole = earlier.iter().rfind(|when| !self.starts_late(measure, when));
                        (whole.or(earlier.last()).cloned(), all.first())
                    }
                };
                first.zip(last.cloned()).ok_or_else(|| self.needs_two_periods())?
            }
        };
        self.check_dated(&to)?;
        self.check_dated(&from)?;
        if self.is_level(measure) {
            return self.closing_pair(from, to, change.on_previous);
        }
        let last = self.cut_short(measure, &to);
        match last.and_then(|last| like_for_like(time, &from, &to, last, self.language)) {
            Some((test, caveat)) => {
                self.query.filter.push(test);
                self.query.caveats.push(caveat);
                self.note_parts(measure, &from, None);
            }
            None => self.note_parts(measure, &from, Some(&to)),
        }
        Ok((from, to))
    }

    /// Turns the measure into its change, if that is what is asked. False if it is not.
    pub(super) fn change(&mut self) -> Resolved<bool> {
        let Some(change) = self.ask.change else { return Ok(false) };
        let keys = self.query.key_exprs();
        let place = self
            .query
            .values
            .iter()
            .position(|value| self.is_amount(value))
            .ok_or_else(|| self.lacks_measure())?;
        let counts_them = self.query.values[place] == Expr::Count && self.view.long.is_some();
        let is_unsaid = self.query.values[place] == Expr::Count
            && self.ask.rows.is_none()
            && !self.ask.mentions.iter().any(|mention| mention.expr == Expr::Count)
            && self.view.with_role(Role::Amount).next().is_some();
        let measure = if counts_them {
            self.default_measure().ok_or_else(|| self.lacks_measure())?
        } else if is_unsaid {
            self.summarised(&self.default_measure().ok_or_else(|| self.lacks_measure())?)
        } else {
            self.query.values[place].clone()
        };
        let operator = self.operator(change, &measure);
        if keys.first().is_some_and(|key| self.is_time(key)) && self.query.form == Form::Groups {
            let is_stepwise = change.on_previous.is_some()
                || self.ask.is_share
                || change.is_amount && change.is_down.is_none() && !self.ask.is_over_time
                || self.ask.rank.is_some();
            if is_stepwise {
                let previous = self.previous(change, &measure)?;
                self.query.values[place] = measure.combined(operator, previous);
                self.ask.rank.iter_mut().for_each(|rank| {
                    (rank.by, rank.is_low) = (None, rank.is_low != (change.is_down == Some(true)))
                });
            }
            return Ok(is_stepwise);
        }
        let no_dates = self.say(
            "A change needs two periods, and this table has no dates.",
            "计算变化需要两个时期，而这张表没有日期。",
        );
        // Where each subject has one row, its date is one of its facts, and no period.
        let time = self
            .view
            .time
            .filter(|_| self.view.long.is_some() || !self.view.has_names() || self.query.form == Form::Groups)
            .ok_or(no_dates)?;
        let (from, to) = self.two_periods(change, &measure, time)?;
        let (before, after) = (measure.clone().at(from), measure.clone().at(to));
        let difference = after.clone().combined(operator, before.clone());
        let is_bounded = !self.query.having.is_empty();
        let picks = change.is_down.filter(|_| {
            counts_them
                || self.ask.rank.is_none()
                    && !self.ask.is_how_much
                    && !self.ask.is_share
                    && !is_bounded
                    && !keys.is_empty()
                    && (self.ask.rows == Some(Use::Plain)
                        || self.query.keys[0].how == Use::Plain && self.query.form == Form::Groups)
        });
        if let Some(is_down) = picks {
            let test = Test::Compare(
                after.clone(),
                if is_down { Sign::Below } else { Sign::Above },
                Operand::Expr(before.clone()),
            );
            if counts_them { &mut self.query.filter } else { &mut self.query.having }.push(test);
            if !counts_them {
                self.query.values.remove(place);
                self.query.extras.extend([before, after]);
            }
        } else if change.is_extra {
            self.query.values.splice(place..=place, [after, before, difference]);
            self.ask.rank.iter_mut().for_each(|rank| rank.by = None);
        } else {
            self.query.values[place] = difference;
            let is_down = change.is_down == Some(true);
            self.ask.rank.iter_mut().for_each(|rank| (rank.by, rank.is_low) = (None, rank.is_low != is_down));
            // "Fell by more than 5" is a change of less than −5.
            for test in self.query.having.iter_mut().filter(|_| is_down) {
                if let Test::Compare(_, sign, Operand::Number(bound)) = test {
                    (*sign, bound.value) = (sign.mirrored(), -bound.value);
                }
            }
        }
        Ok(true)
    }
}
