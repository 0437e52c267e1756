//! Conditions: comparisons, periods, values, and the words that deny and join them.

use itertools::Itertools;
use veduta_core::quantity::Quantity;
use veduta_table::period::{Grain, Period};
use veduta_table::unit;

use super::measures::{groups_next, step_of};
use super::{Grammar, Rewrite, passing, replace};
use crate::ask::{Aggregate, Cycle, Expr, Operand, Sign, Span, Test, When};
use crate::lexer::Columns;
use crate::lexer::figures::part_of_cycle;
use crate::term::Term::{self, Amount, Field, Rows, Value, Word as W};
use crate::term::{Comparison, Figure};
use crate::view::{Place, Role, View};
use crate::words::{Quality, Word, Word::*};

fn compared(sign: Sign, is_of_time: bool) -> Term {
    Term::Comparison(Comparison { sign, quality: None, is_of_time })
}

/// "March" in "March to June 2024" takes the year of the other end.
fn in_year_of(part: &When, other: &When) -> When {
    let (When::Part(cycle @ (Cycle::Month | Cycle::Quarter), place, _), When::Period(period, _)) =
        (part, other)
    else {
        return part.clone();
    };
    let written = format!(
        "{}-{}{place:0width$}",
        period.start.year(),
        if *cycle == Cycle::Quarter { "Q" } else { "" },
        width = 1 + usize::from(*cycle == Cycle::Month)
    );
    Period::parse(&written)
        .filter(|own| own.grain >= Grain::Quarter)
        .map_or(part.clone(), |own| When::Period(own, written))
}

/// Amounts joined by "and" or "or", from the start of `terms`: how many terms they take, and whether it is "or".
fn amounts<'t>(mut terms: impl Iterator<Item = &'t Term>) -> (usize, Vec<Expr>, bool) {
    let Some(Amount(first)) = terms.next() else { return (0, Vec::new(), false) };
    let more = terms
        .tuples()
        .map_while(
            |pair| if let (W(joint @ (And | Or)), Amount(next)) = pair { Some((*joint, next)) } else { None },
        )
        .collect_vec();
    let all = std::iter::once(first).chain(more.iter().map(|(_, amount)| *amount)).cloned().collect();
    (1 + 2 * more.len(), all, more.iter().any(|(joint, _)| *joint == Or))
}

impl Grammar<'_> {
    /// The field that an adjective measures, and whether it runs the other way.
    pub fn measured_by(&self, quality: Quality) -> Option<(usize, bool)> {
        let find = |lookup: fn(&Columns, &View, &str, Role) -> Option<usize>| {
            quality.targets().find_map(|target| {
                let word = target.trim_start_matches('-');
                let date = || self.view.with_role(Role::Time).next().filter(|_| word == "@");
                let field = [Role::Amount, Role::Time].into_iter().find_map(|role| {
                    lookup(self.columns, self.view, word, role)
                        .filter(|_| role == Role::Amount || target.starts_with('-'))
                });
                Some((field.or_else(date)?, target.starts_with('-')))
            })
        };
        let (named, alike) = (find(Columns::field_named), find(Columns::field_for));
        // Any date is the last resort.
        named.filter(|(at, _)| self.view.fields[*at].role == Role::Amount).or(alike)
    }

    /// "Longer than", also with words between its two, and as Chinese turns it round.
    pub(super) fn comparatives(&mut self, _: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let of = |quality: &Quality| {
            Term::Comparison(Comparison {
                sign: if quality.is_low { Sign::Below } else { Sign::Above },
                quality: Some(*quality),
                is_of_time: false,
            })
        };
        let near = &rest[..rest.len().min(5)];
        match rest {
            [W(More(quality)), ..] => {
                let than = near.iter().position(|term| *term == W(Than))?;
                replace(than + 1, [&rest[1..than], &[of(quality)]].concat())
            }
            [W(Than), ..] => {
                let (at, quality) = near.iter().enumerate().find_map(|(at, term)| {
                    if let W(More(quality)) = term { Some((at, quality)) } else { None }
                })?;
                match &rest[1..at] {
                    [other @ Value(_), measure @ Amount(_)] => {
                        replace(at + 1, [measure.clone(), of(quality), other.clone()])
                    }
                    between => replace(at + 1, [&[of(quality)], between].concat()),
                }
            }
            _ => None,
        }
    }

    /// Every way of saying a bound, as a comparison before its figure or as a range.
    pub(super) fn bounds(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let closing = |term: &Term| match term {
            W(OrMore) => Some(compared(Sign::AtLeast, false)),
            W(OrLess) => Some(compared(Sign::AtMost, false)),
            W(Later) => Some(compared(Sign::Above, true)),
            W(Earlier) => Some(compared(Sign::Below, true)),
            _ => None,
        };
        let zero = Term::Figure(Figure {
            number: Some(Quantity { value: 0.0, unit: String::new(), step: 1.0 }),
            when: None,
        });
        let is_opened = matches!(before, [.., Term::Comparison(_)]);
        match rest {
            [W(Between | From), Term::Figure(first), W(And | To | Until), Term::Figure(last), ..] => {
                replace(4, [Term::Range(first.clone(), last.clone())])
            }
            [Term::Figure(first), W(To), Term::Figure(last), ..] if !is_opened => {
                replace(3, [Term::Range(first.clone(), last.clone())])
            }
            [Term::Figure(_), W(Inclusive), Term::Figure(_), ..] => None,
            [Term::Figure(own), end, W(Inclusive), Term::Figure(same), ..] if own == same => replace(
                4,
                [rest[0].clone(), if matches!(end, W(OrMore | Later)) { W(OrMore) } else { W(OrLess) }],
            ),
            [Term::Figure(own), end, W(Not), Term::Figure(same), ..]
                if own == same && closing(end).is_some() =>
            {
                replace(
                    4,
                    [rest[0].clone(), if matches!(end, W(OrMore | Later)) { W(Later) } else { W(Earlier) }],
                )
            }
            [Term::Figure(_), end, ..] if closing(end).is_some() && is_opened => {
                replace(2, [rest[0].clone()])
            }
            [Term::Figure(_), end, ..] if closing(end).is_some() => {
                replace(2, [closing(end)?, rest[0].clone()])
            }
            [Term::Figure(_), amount @ Amount(_), end, ..] if closing(end).is_some() => {
                replace(3, [closing(end)?, rest[0].clone(), amount.clone()])
            }
            [W(sign @ (Negative | Positive)), after @ ..] => {
                let profit = self
                    .columns
                    .field_for(self.view, "profit", Role::Amount)
                    .map(|at| Amount(Expr::Field(at)));
                let profit = profit.filter(|_| {
                    !matches!(before, [.., Amount(amount)] if *amount != Expr::Count)
                        && !matches!(after, [Amount(_), ..])
                });
                replace(
                    1,
                    profit
                        .into_iter()
                        .chain([
                            compared(if *sign == Negative { Sign::Below } else { Sign::Above }, false),
                            zero,
                        ])
                        .collect_vec(),
                )
            }
            [W(word), ..] => {
                let comparison = match word {
                    Above | After => compared(Sign::Above, *word == After),
                    AtLeast | Since => compared(Sign::AtLeast, *word == Since),
                    Below | Before => compared(Sign::Below, *word == Before),
                    AtMost | Until => compared(Sign::AtMost, *word == Until),
                    Equal if matches!(rest, [_, Term::Figure(_), ..]) => compared(Sign::Equal, false),
                    _ => return None,
                };
                replace(1, [comparison])
            }
            _ => None,
        }
        .or_else(|| {
            let (Term::Comparison(own), [.., W(Not | No)]) = (&rest[0], before) else { return None };
            Some(Rewrite {
                back: 1,
                ahead: 1,
                into: vec![Term::Comparison(Comparison { sign: own.sign.opposite()?, ..*own })],
            })
        })
    }

    fn date_in(&self, term: Option<&Term>) -> Option<usize> {
        if let Some(Field(at, _)) = term {
            Some(*at).filter(|at| self.view.fields[*at].role == Role::Time)
        } else {
            None
        }
    }

    /// A test of the date beside it, or else of the one that the request names elsewhere, or else of the main one.
    fn dated(&self, before: &[Term], rest: &[Term], length: usize, span: Span) -> Option<Rewrite> {
        let left = self.date_in(before.last()).filter(|_| !groups_next(&before[..before.len() - 1]));
        let right = self.date_in(rest.get(length)).filter(|_| left.is_none());
        let is_stepped = left.is_none()
            && matches!(before, [.., W(Year)])
            && !groups_next(&before[..before.len() - 1])
            && !matches!(span, Span::Among(_));
        let elsewhere = || {
            let is_yearly = before.iter().chain(rest).any(|term| matches!(term, Amount(amount) if amount.field().is_some_and(|at| matches!(self.view.fields[at].place, Place::Yearly(_)))));
            before.iter().chain(rest).find_map(|term| self.date_in(Some(term))).filter(|_| !is_yearly)
        };
        // A weekday or a month of no year belongs to a column of them, if there is one.
        let of_names = || {
            let Span::Among(whens) = &span else { return None };
            let When::Part(cycle, ..) = whens[0] else { return None };
            self.view.with_role(Role::Time).find(|at| {
                self.view.fields[*at]
                    .column
                    .values
                    .first()
                    .and_then(|name| part_of_cycle(name))
                    .is_some_and(|(own, _)| own == cycle)
            })
        };
        let field = left.or(right).or_else(of_names).or_else(elsewhere).or(self.view.time)?;
        Some(Rewrite {
            back: usize::from(left.is_some() || is_stepped),
            ahead: length + usize::from(right.is_some()),
            into: vec![Term::Test(Test::Dated(field, span))],
        })
    }

    /// Tests of the measure that stands beside a bound, or that its adjective or unit points to.
    fn bounded(
        &mut self,
        before: &[Term],
        rest: &[Term],
        length: usize,
        quality: Option<Quality>,
        bounds: &[(Sign, Operand)],
    ) -> Option<Rewrite> {
        let view = self.view;
        let unit = bounds.iter().find_map(|(_, operand)| {
            if let Operand::Number(number) = operand {
                Some(&number.unit).filter(|unit| !unit.is_empty())
            } else {
                None
            }
        });
        let fits = |amount: &Expr| match (unit, amount) {
            (Some(unit), Expr::Field(at)) => {
                view.fields[*at].column.ty.unit.is_empty()
                    || unit::conversion(unit, &view.fields[*at].column.ty.unit).is_some()
            }
            _ => true,
        };
        let (passed, after) =
            (before.iter().rev().take_while(|term| matches!(term, W(Have))).count(), &rest[length..]);
        let (mut back, mut lefts, mut is_either) = amounts(before.iter().rev().skip(passed));
        let (mut ahead, mut rights, is_either_after) = amounts(after.iter());
        // In "how many orders over 500", the orders are over it, and not their number.
        if lefts == [Expr::Count]
            && !before.iter().any(|term| matches!(term, Field(..)) || step_of(term).is_some())
        {
            (back, _) = (0, lefts.clear());
        }
        if lefts.len() > 1
            && (!lefts.iter().all(fits) || groups_next(&before[..before.len() - passed - back]))
        {
            (back, _) = (1, lefts.truncate(1));
        }
        // "Over 60 in maths and reading under 70" starts a new condition.
        if matches!(after.get(ahead), Some(Term::Comparison(_) | Term::Range(..)))
            || rights.len() > 1
                && rights
                    .iter()
                    .map(|amount| amount.field().map(|at| &view.fields[at].column.ty))
                    .dedup()
                    .count()
                    > 1
        {
            (ahead, _) = (ahead.saturating_sub(2), rights.pop());
        }
        let is_plain = unit.is_none() && matches!(bounds[0].1, Operand::Number(_));
        let is_chinese = self.language == veduta_core::text::Language::Chinese;
        if lefts.is_empty() && rights.is_empty() {
            match (before.last(), after.first()) {
                (Some(W(Count)), _) => (back, lefts) = (1, vec![Expr::Count]),
                (Some(Field(at, _)), _)
                    if view.fields[*at].role == Role::Time
                        || view.fields[*at].column.ty.kind.is_measure() =>
                {
                    (back, lefts) = (1, vec![Expr::Field(*at)])
                }
                (_, Some(Rows(_)))
                    if is_plain
                        && quality.is_none_or(|own| own.targets().eq(["*"]))
                        && before.iter().any(|term| {
                            matches!(term, Field(..) | W(Month | Year | Day | Week | Quarter))
                        }) =>
                {
                    (ahead, rights) = (1, vec![Expr::Count])
                }
                (_, Some(Field(at, true)))
                    if is_plain && view.fields[*at].role == Role::Label && !view.is_link(*at) =>
                {
                    (ahead, rights) = (1, vec![Expr::Different(*at)])
                }
                _ => {}
            }
        }
        let is_same = rights.len() == 1 && lefts.first().map(Expr::bare) == Some(rights[0].bare());
        let takes_right = !rights.is_empty()
            && rights.iter().all(fits)
            && !is_same
            && (lefts.is_empty() || is_plain && !is_chinese);
        let named =
            quality.filter(|own| own.targets().next() != Some("*")).and_then(|own| self.measured_by(own));
        let mut is_inverted = false;
        let measures = match () {
            () if takes_right => {
                (back, is_either) = (0, is_either_after);
                rights
            }
            () if !lefts.is_empty()
                && lefts.iter().all(fits)
                && named.is_none_or(|(at, _)| {
                    lefts[0].field() == Some(at)
                        || matches!(before, [.., Rows(_) | Field(..), Amount(Expr::Field(_))] if !is_chinese)
                        || view.fields[at].role == Role::Time
                }) =>
            {
                (back, ahead) = (back + passed, usize::from(is_same));
                is_inverted = quality.is_some_and(|own| {
                    own.is_praise() && lefts[0].field().is_some_and(|at| view.fields[at].is_place())
                });
                lefts
            }
            () => {
                (back, ahead) = (0, 0);
                let in_unit = || {
                    view.with_role(Role::Amount).filter(|at| {
                        unit.is_some_and(|unit| {
                            unit::conversion(unit, &view.fields[*at].column.ty.unit).is_some()
                        })
                    })
                };
                let by_unit = in_unit().exactly_one().ok().or_else(|| {
                    in_unit().filter(|at| Some(&view.fields[*at].column.ty.unit) == unit).exactly_one().ok()
                });
                // Of two lengths, miles are likelier the one in kilometres than the one in metres.
                let nearest = || {
                    in_unit()
                        .map(|at| {
                            (
                                unit.and_then(|unit| unit::conversion(unit, &view.fields[at].column.ty.unit))
                                    .map_or(0, |factor| factor.log10().abs() as u32),
                                at,
                            )
                        })
                        .min_set_by_key(|(gap, _)| *gap)
                        .into_iter()
                        .exactly_one()
                        .ok()
                        .map(|(_, at)| at)
                };
                let earlier = match before {
                    [.., Term::Test(Test::Compare(earlier, ..)), W(And | Or | But)] => {
                        Some(earlier.clone()).filter(fits)
                    }
                    _ => None,
                };
                // A figure with a unit is of some column in it, and never of whatever is being counted.
                if by_unit.or_else(nearest).is_none()
                    && named.is_none()
                    && in_unit().next().is_some()
                    && unit.is_some_and(|unit| unit != "%")
                    && !before.iter().chain(rest).any(|term| matches!(term, Amount(_)))
                {
                    return None;
                }
                let by_quality = named.or_else(|| {
                    self.measured_by(quality?).filter(|_| {
                        unit.is_none() && !before.iter().chain(rest).any(|term| matches!(term, Amount(_)))
                    })
                });
                is_inverted = by_quality.is_some_and(|(_, is_inverted)| is_inverted);
                // "Above average climb".
                let averaged = if let Operand::Expr(own @ Expr::Aggregate(_, of)) = &bounds[0].1 {
                    Some(own.bare()).filter(|_| **of != Expr::Main)
                } else {
                    None
                };
                vec![
                    averaged
                        .or(by_quality.map(|(at, _)| Expr::Field(at)))
                        .or(earlier)
                        .or(by_unit.or_else(nearest).map(Expr::Field))
                        .unwrap_or(Expr::Main),
                ]
            }
        };
        let of = |measure: &Expr| {
            let test = |(sign, operand): &(Sign, Operand)| {
                Test::Compare(
                    measure.clone(),
                    if is_inverted { sign.mirrored() } else { *sign },
                    operand.clone(),
                )
            };
            bounds.iter().map(test).exactly_one().unwrap_or_else(|tests| Test::All(tests.collect()))
        };
        let tests = measures.iter().rev().map(of).exactly_one().unwrap_or_else(|tests| {
            if is_either { Test::Any(tests.collect()) } else { Test::All(tests.collect()) }
        });
        Some(Rewrite { back, ahead: length + ahead, into: vec![Term::Test(tests)] })
    }

    /// "Less in 2022 than in 2021", with the measure on either side or on neither.
    fn across_periods(before: &[Term], rest: &[Term], sign: Sign) -> Option<Rewrite> {
        fn side<'t>(terms: impl Iterator<Item = &'t Term>) -> Option<(usize, Option<&'t Expr>, When)> {
            match terms.take(2).collect_vec()[..] {
                [Term::Figure(figure), Amount(amount)] | [Amount(amount), Term::Figure(figure)] => {
                    Some((2, Some(amount), figure.when.clone()?))
                }
                [Term::Figure(figure), ..] => Some((1, None, figure.when.clone()?)),
                _ => None,
            }
        }
        let ((back, left, first), (ahead, right, second)) =
            (side(before.iter().rev())?, side(rest[1..].iter())?);
        let [left, right] =
            [left.or(right), right.or(left)].map(|amount| amount.cloned().unwrap_or(Expr::Main));
        Some(Rewrite {
            back,
            ahead: ahead + 1,
            into: vec![Term::Test(Test::Compare(left.at(first), sign, Operand::Expr(right.at(second))))],
        })
    }

    pub(super) fn comparisons(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let follows_date = self.date_in(before.last()).is_some() || matches!(before, [.., W(Year)]);
        match rest {
            [Term::Range(first, last), ..] => match (&first.when, &last.when, &first.number, &last.number) {
                (Some(from), Some(to), ..) if follows_date || self.view.time.is_some() => {
                    self.dated(before, rest, 1, Span::Range(in_year_of(from, to), in_year_of(to, from)))
                }
                // "3到6月".
                (None, Some(to @ When::Part(cycle, ..)), Some(from), _) => self.dated(
                    before,
                    rest,
                    1,
                    Span::Range(When::Part(*cycle, from.value as i32, from.value as i32), to.clone()),
                ),
                (.., Some(low), Some(high)) => {
                    // "5 to 8 million" gives its scale once.
                    let scale = if high.step > 1.0 && low.step <= 1.0 && low.value * high.step <= high.value {
                        10f64.powi(high.step.log10().round() as i32)
                    } else {
                        1.0
                    };
                    let low = Quantity {
                        value: low.value * scale,
                        unit: if low.unit.is_empty() { high.unit.clone() } else { low.unit.clone() },
                        ..*low
                    };
                    self.bounded(
                        before,
                        rest,
                        1,
                        None,
                        &[
                            (Sign::AtLeast, Operand::Number(low)),
                            (Sign::AtMost, Operand::Number(high.clone())),
                        ],
                    )
                }
                _ => None,
            },
            [Term::Comparison(Comparison { sign, quality, is_of_time }), other, ..] => {
                let of_periods = Self::across_periods(before, rest, *sign)
                    .filter(|_| !is_of_time && self.view.time.is_some());
                let is_later = quality.is_some_and(|own| own.targets().next() == Some("@"));
                // A column such as "First offered" holds years, though its name does not say so.
                let is_of_years = matches!(before, [.., Amount(Expr::Field(at))] if self.view.fields[*at].name().ends_with("ed"))
                    && self.view.time.is_none();
                let is_of_time = &(*is_of_time && !is_of_years);
                let operand = match other {
                    _ if of_periods.is_some() => return of_periods,
                    Term::Figure(Figure { when: Some(when), number })
                        if *is_of_time
                            || is_later
                            || follows_date
                            || number.is_none()
                            || !matches!(before, [.., Amount(_)])
                                && !matches!(rest.get(2), Some(Amount(_)))
                                && quality.is_none()
                                && *sign != Sign::Above
                                && *sign != Sign::Below =>
                    {
                        return self.dated(before, rest, 2, Span::Bound(*sign, when.clone()));
                    }
                    Term::Figure(figure) => {
                        Operand::Number(figure.number.clone().filter(|_| !is_of_time || follows_date)?)
                    }
                    Value(named) if Some(named.field) == self.view.subject && named.cells.len() == 1 => {
                        Operand::Subject(named.cells[0].clone())
                    }
                    Amount(amount) => Operand::Expr(amount.clone()),
                    W(Mean) => Operand::Expr(Expr::Main.aggregate(Aggregate::Mean)),
                    W(Median) => Operand::Expr(Expr::Main.aggregate(Aggregate::Median)),
                    _ => return None,
                };
                if *is_of_time && !follows_date {
                    return replace(
                        2,
                        [Term::Test(Test::Compare(Expr::Field(self.view.time?), *sign, operand))],
                    );
                }
                // "Over", as in "sales over weight", is no comparison of unlike things.
                if let (Operand::Expr(right), [.., Amount(left)], None) = (&operand, before, quality)
                    && let Some(right) = right.field().filter(|at| Some(*at) != left.field())
                {
                    let are_alike = left.field().is_some_and(|at| {
                        self.view.fields[at].column.ty == self.view.fields[right].column.ty
                    });
                    self.parse.strain +=
                        if are_alike && before.iter().any(|term| matches!(term, Rows(_) | Field(..))) {
                            0
                        } else {
                            4
                        };
                }
                self.bounded(before, rest, 2, *quality, &[(*sign, operand)])
            }
            _ => None,
        }
    }

    /// A value, a period, a yes, or a number that stands by its column.
    pub(super) fn simple_tests(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let view = self.view;
        let test = |length: usize, test: Test| replace(length, [Term::Test(test)]);
        let is_level = |term: &Term| match term {
            Amount(Expr::Field(at)) => Some(*at).filter(|at| view.fields[*at].column.levels > 0),
            Field(at, _) => Some(*at).filter(|at| view.fields[*at].column.ty.kind.is_measure()),
            _ => None,
        };
        let is_shown = groups_next(before) || matches!(before, [.., Amount(_) | Field(..), W(And | Comma)]);
        // In "customers who cancelled", a date that some rows lack picks those that have it.
        let is_event = |at: usize, after: &[Term]| {
            let follows_rows = before.iter().rfind(|term| !matches!(term, W(Have | HaveAny)));
            view.fields[at].is_event()
                && matches!(follows_rows, Some(Rows(_) | Amount(Expr::Count | Expr::Different(_))))
                && match after {
                    [W(By | Each | Per), Field(group, _), ..] => view.fields[*group].role != Role::Time,
                    _ => matches!(after, [] | [W(Stop), ..]),
                }
        };
        match rest {
            // "In 2025, using the close date" says only which date is tested.
            [Field(at, _)] | [Field(at, _), W(Stop)]
                if view.time != Some(*at)
                    && matches!(before, [.., Term::Test(Test::Dated(own, _)), W(Comma)] if own == at) =>
            {
                replace(1, [])
            }
            [Field(at, _), after @ ..] if is_event(*at, after) => test(1, Test::Has(*at)),
            [W(Not), Field(at, _), after @ ..] if is_event(*at, after) => test(2, Test::Has(*at).negated()),
            [Value(named), ..] if view.fields[named.field].place != Place::Elsewhere => {
                test(1, Test::among(vec![named.clone()]))
            }
            [W(Not | No | InsteadOf), Field(at, _) | Amount(Expr::Field(at)), W(Column), ..] => {
                replace(3, [Term::Hidden(*at)])
            }
            [W(Not), Field(at, _), after @ ..]
                if view.is_link(*at)
                    && matches!(after, [] | [Rows(_) | W(Stop), ..] | [W(HaveAny), Rows(_), ..])
                    && before.iter().any(|term| matches!(term, Rows(_))) =>
            {
                test(2, Test::Has(*at).negated())
            }
            [W(Not | InsteadOf), Field(at, _) | Amount(Expr::Field(at)), after @ ..]
                if view.fields[*at].role != Role::Flag
                    && !matches!(after, [Value(_) | Term::Figure(_), ..] | [W(By), Value(_), ..]) =>
            {
                replace(2, [Term::Hidden(*at)])
            }
            [Field(at, _) | Amount(Expr::Field(at)), W(NotAfter), ..]
                if view.fields[*at].role != Role::Flag =>
            {
                replace(2, [Term::Hidden(*at)])
            }
            [Field(at, _), after @ ..]
                if view.fields[*at].role == Role::Flag && !is_shown && after.first() != Some(&W(Column)) =>
            {
                test(1, Test::Has(*at))
            }
            [W(With | Have), Amount(Expr::Field(at)), after @ ..]
                if matches!(before, [.., Rows(_)])
                    && matches!(after, [] | [W(Stop), ..] | [Value(_), ..])
                    && crate::words::mentions("shortfalls", &view.fields[*at].name()) =>
            {
                test(2, Test::Has(*at))
            }
            [W(No), Field(at, _) | Amount(Expr::Field(at)), ..] => test(2, Test::Has(*at).negated()),
            [W(HaveAny), Field(at, _) | Amount(Expr::Field(at)), after @ ..]
                if !matches!(after, [Term::Figure(_) | W(Most(_)), ..]) =>
            {
                test(2, Test::Has(*at))
            }
            [Term::Figure(Figure { when: Some(when), .. }), ..] => {
                self.dated(before, rest, 1, Span::Among(vec![when.clone()]))
            }
            [column, Term::Figure(figure), ..] | [Term::Figure(figure), column, ..]
                if figure.when.is_none() && !groups_next(before) =>
            {
                test(
                    2,
                    Test::Compare(
                        Expr::Field(is_level(column)?),
                        Sign::Equal,
                        Operand::Number(figure.number.clone()?),
                    ),
                )
            }
            _ => None,
        }
    }

    /// Values of one column, or periods, with commas and "and" between them.
    pub(super) fn lists(&mut self, _: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let [Term::Test(first), after @ ..] = rest else { return None };
        let joints = passing(after, &[And, Or, Comma, Versus, Compare, With, From, By, Than]);
        let (Term::Test(second), is_or) = (after.get(joints)?, after[..joints].contains(&W(Or))) else {
            return None;
        };
        let joined = match (first, second) {
            (Test::Among { values, .. }, Test::Among { values: more, .. })
                if values[0].is_member && more[0].is_member && after[..joints] == [W(And)] =>
            {
                Test::All(vec![first.clone(), second.clone()])
            }
            (Test::Among { values, is_either }, Test::Among { values: more, .. })
                if values[0].field == more[0].field =>
            {
                self.parse.ask.is_comparison |=
                    after[..joints].iter().any(|joint| matches!(joint, W(Versus | Compare)));
                Test::Among { values: [&values[..], more].concat(), is_either: *is_either || is_or }
            }
            (Test::Dated(field, Span::Among(whens)), Test::Dated(own, Span::Among(more))) if field == own => {
                let earlier = whens.iter().map(|when| in_year_of(when, &more[0])).collect_vec();
                let are_alike = std::mem::discriminant(&earlier[0]) == std::mem::discriminant(&more[0]);
                // The later one that "more than" leaves over comes last, as the end of a change does.
                let all = if after[..joints].contains(&W(Than)) {
                    [&more[..], &earlier]
                } else {
                    [&earlier[..], more]
                };
                self.parse.ask.is_comparison |=
                    are_alike && after[..joints].iter().any(|joint| matches!(joint, W(Versus | Compare)));
                are_alike.then(|| Test::Dated(*field, Span::Among(all.concat())))?
            }
            _ => return None,
        };
        let rows = after[..joints].iter().filter(|term| matches!(term, Rows(_))).cloned();
        replace(joints + 2, std::iter::once(Term::Test(joined)).chain(rows).collect_vec())
    }

    pub(super) fn negations(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let denied = |test: &Test, kept: &[Term]| {
            std::iter::once(Term::Test(test.clone().negated()))
                .chain(kept.iter().filter(|term| matches!(term, Rows(_))).cloned())
                .collect_vec()
        };
        match rest {
            [W(But), ..] => replace(
                1,
                [W(
                    if matches!(before, [.., Term::Test(_)])
                        && !matches!(rest, [_, Term::Test(Test::Among { .. }), ..])
                    {
                        And
                    } else {
                        Not
                    },
                )],
            ),
            [W(word @ (Not | No | InsteadOf)), after @ ..] => {
                let passed = passing(after, &[By, From, Have, With, To]);
                let Term::Test(test) = after.get(passed)? else { return None };
                let closed = passing(&after[passed + 1..], &[]);
                let closing =
                    if after.get(passed + 1 + closed) == Some(&W(NotAfter)) { closed + 1 } else { 0 };
                self.parse.ask.adds |= *word == InsteadOf;
                replace(passed + 2 + closing, denied(test, &after[..passed + 1 + closing]))
            }
            [Term::Test(test), after @ ..] => {
                let passed = passing(after, &[]);
                (after.get(passed) == Some(&W(NotAfter))).then_some(())?;
                replace(passed + 2, denied(test, &after[..passed]))
            }
            _ => None,
        }
    }

    /// "And" binds more tightly than "or", and that more tightly than tests that merely follow each other.
    pub(super) fn connective(rest: &[Term], joint: Word) -> Option<Rewrite> {
        let [Term::Test(first), after @ ..] = rest else { return None };
        let passed = passing(after, &[joint, Comma, By, From, Have, HaveAny, With, To]);
        let Term::Test(second) = after.get(passed).filter(|_| after[..passed].contains(&W(joint)))? else {
            return None;
        };
        let both = vec![first.clone(), second.clone()];
        let rows = after[..passed].iter().filter(|term| matches!(term, Rows(_))).cloned();
        replace(
            passed + 2,
            std::iter::once(Term::Test(if joint == Or { Test::Any(both) } else { Test::All(both) }))
                .chain(rows)
                .collect_vec(),
        )
    }
}
