//! Counts, aggregates, arithmetic, bins, and the numbers of a top N.

use itertools::Itertools;
use veduta_core::text::{Language, tokens};
use veduta_table::period::Grain;
use veduta_table::{Kind, unit};

use super::{Grammar, Rewrite, replace};
use crate::ask::{self, Aggregate, Expr, Named, Operator, Sort, Step, When};
use crate::term::Term::{self, Amount, Field, Figure, Rows, Unit, Value, Word as W};
use crate::view::{Place, Role};
use crate::words::{self, Word, Word::*};

pub fn aggregate_of(term: &Term) -> Option<Aggregate> {
    Some(match term {
        W(Sum) => Aggregate::Sum,
        W(Mean) => Aggregate::Mean,
        W(Median) => Aggregate::Median,
        W(Minimum) => Aggregate::Minimum,
        W(Maximum) => Aggregate::Maximum,
        _ => return None,
    })
}

pub fn step_of(term: &Term) -> Option<Step> {
    Some(match term {
        W(Hour) => Step::Hour,
        W(Weekday) => Step::Weekday,
        W(Day) => Step::Day,
        W(Week) => Step::Week,
        W(Month) => Step::Month,
        W(Quarter) => Step::Quarter,
        W(Year) => Step::Year,
        _ => return None,
    })
}

/// Whether the next term is brought in as a group.
pub fn groups_next(before: &[Term]) -> bool {
    matches!(before, [.., W(By | Each | Per | Split | Color | Facet)])
}

impl Grammar<'_> {
    fn is_money(&self, amount: &Expr) -> bool {
        amount.field().map(|at| &self.view.fields[at]).is_some_and(|field| {
            unit::is_currency(&field.column.ty.unit) || words::mentions("money", &field.name())
        })
    }

    /// The one measure whose name has a word of a list.
    fn measure_named(&self, list: &str) -> Option<Expr> {
        let named = self
            .view
            .with_role(Role::Amount)
            .filter(|at| words::mentions(list, &self.view.fields[*at].name()));
        named.exactly_one().ok().map(Expr::Field)
    }

    fn is_of(&self, list: &str, amount: &Expr) -> bool {
        amount.field().is_some_and(|at| words::mentions(list, &self.view.fields[at].name()))
    }

    fn is_owner(&self, field: usize, before: &[Term], after: &[Term]) -> bool {
        let (view, is_group) = (self.view, groups_next(before));
        let is_summed = self.has_groups || before.iter().any(|term| aggregate_of(term).is_some());
        let passed = after.iter().take_while(|term| matches!(term, W(With | Have)) && !is_group).count();
        let Some(Field(next, _) | Amount(Expr::Field(next)) | Value(Named { field: next, .. })) =
            after.get(passed)
        else {
            return false;
        };
        let is_value = matches!(after[passed], Value(_));
        let is_tested =
            matches!(after.get(passed + 1), Some(W(Above | Below | AtLeast | AtMost | More(_) | Between)))
                || is_value;
        let Place::Joined(join) = view.fields[*next].place else { return false };
        let is_named =
            field == view.joins[join].from || Some(field) == view.subject_in(view.joins[join].table);
        is_named
            && *next != field
            && (passed == 0 && !is_value && view.fields[*next].role == Role::Label
                || is_tested && is_summed && !is_group)
    }

    /// Two words for one thing, as in "gross revenue" and "the North region".
    pub(super) fn repeats(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let is_percentage =
            |amount: &Expr| amount.field().is_some_and(|at| self.view.fields[at].column.ty.unit == "%");
        let periods = self.view.fields.iter().find_map(|field| {
            if let Place::Yearly(members) = &field.place { Some(members.len() as f64) } else { None }
        });
        let is_year = |term: &Term| {
            *term == W(Year) || matches!(term, Field(at, _) if self.view.fields[*at].place == Place::Periods)
        };
        match rest {
            [first @ (Amount(_) | W(Sum | Mean | Count | Share)), second, ..] if first == second => {
                replace(1, [])
            }
            [Figure(count), Term::Family(members), ..] if count.count() == Some(members.len() as u32) => {
                replace(1, [])
            }
            [Term::Family(members), ..] => {
                let each = members.iter().flat_map(|at| [W(And), Amount(Expr::Field(*at))]);
                replace(1, each.skip(1).collect_vec())
            }
            [W(BestSellers), ..] => {
                let goods = words::list("goods")
                    .find_map(|word| self.columns.field_named(self.view, word, Role::Label));
                let noun =
                    goods.map(|at| if Some(at) == self.view.subject { Rows(true) } else { Field(at, true) });
                let (_, roles) = words::at(&tokens("bestselling")).next()?;
                replace(1, [W(roles[0]), noun.or(self.view.has_names().then_some(Rows(true)))?])
            }
            [Field(first, _), Field(second, _), ..] if first == second => replace(1, []),
            [Rows(_), Rows(_), ..] if !groups_next(before) => replace(1, []),
            [Rows(_), Rows(_), ..] => replace(2, [rest[1].clone()]),
            [Value(named), Field(field, _), ..] if named.field == *field => replace(2, [rest[0].clone()]),
            [Field(field, _), W(By | Equal), Value(named), ..]
                if named.field == *field && !groups_next(before) =>
            {
                replace(2, [])
            }
            [Field(field, _), Value(named), ..]
                if named.field == *field
                    && !groups_next(before)
                    && !matches!(before, [.., W(And | Comma)] if before.contains(&W(By))) =>
            {
                replace(1, [])
            }
            [Amount(amount), W(Share), ..] if is_percentage(amount) => replace(2, [rest[0].clone()]),
            // "The year that they were founded".
            [year, Field(date, _), ..] | [Field(date, _), year, ..]
                if is_year(year)
                    && !is_year(&Field(*date, false))
                    && self.view.fields[*date].column.ty.kind == Kind::YEAR
                    && !groups_next(before) =>
            {
                replace(2, [Field(*date, false)])
            }
            [Amount(Expr::Field(at)), W(Per), year, ..]
                if is_year(year) && words::mentions("yearly", &self.view.fields[*at].column.name) =>
            {
                replace(3, [rest[0].clone()])
            }
            // Chinese puts "each" after what it groups by, too.
            [W(Each), after @ ..]
                if self.language == Language::Chinese
                    && matches!(before, [.., Field(..) | Rows(_) | Value(_)])
                    && matches!(after, [W(Have | Count | HowMuch | MakesUp | Verb), ..]) =>
            {
                replace(1, [])
            }
            [W(OverAll), Field(..) | Rows(_), ..]
                if before.iter().any(|term| matches!(term, Field(..) | W(Sum | Mean))) =>
            {
                replace(2, [])
            }
            // "Harvested weight", "order value".
            [Rows(false), Amount(_), ..]
                if self.language == Language::English
                    && matches!(before, [.., W(Share | Per | Divided | To | Sum | Mean | Median)]) =>
            {
                replace(1, [])
            }
            // "Which manager's fields".
            [Field(own, _) | Value(Named { field: own, .. }), Field(owner, _), ..]
                if self.view.joins.iter().enumerate().any(|(at, join)| {
                    self.view.fields[*own].place == Place::Joined(at)
                        && own != owner
                        && (join.from == *owner || self.view.subject_in(join.table) == Some(*owner))
                }) =>
            {
                replace(2, [rest[0].clone()])
            }
            [W(Verb), W(By | With), Value(_), ..] => replace(2, []),
            [W(Verb), Value(_), ..] if before.iter().any(|term| matches!(term, Amount(_))) => replace(1, []),
            // A budget is set beside its actuals, and not plotted against them.
            [Amount(a), W(Versus), Amount(b), after @ ..]
                if [(a, b), (b, a)]
                    .iter()
                    .any(|(a, b)| self.is_of("budgets", a) && self.is_of("scenarios", b))
                    && !after.contains(&W(Scatter))
                    && !before.contains(&W(Scatter)) =>
            {
                replace(2, [rest[0].clone(), W(And)])
            }
            [side @ W(Above | Below), Amount(budget), ..]
                if self.is_of("budgets", budget)
                    && !before.iter().any(|term| matches!(term, Amount(_)))
                    && let Some(actual) = self.measure_named("actuals") =>
            {
                let is_grouped = before.iter().any(|term| matches!(term, Field(..)));
                let [actual, budget] = [actual, budget.clone()]
                    .map(|own| Amount(if is_grouped { own.aggregate(Aggregate::Sum) } else { own }));
                replace(2, [actual, side.clone(), budget])
            }
            [W(But), W(With), ..] => replace(1, []),
            [W(But), ..] if before.last() == Some(&W(Comma)) => replace(1, [W(And)]),
            [W(SumOfMoney), after @ ..] => {
                let money = self
                    .view
                    .with_role(Role::Amount)
                    .map(Expr::Field)
                    .filter(|amount| self.is_money(amount))
                    .exactly_one()
                    .ok();
                let is_named =
                    matches!(before.last(), Some(Amount(_))) || matches!(after.first(), Some(Amount(_)));
                replace(
                    1,
                    std::iter::once(W(Sum)).chain(money.filter(|_| !is_named).map(Amount)).collect_vec(),
                )
            }
            [W(Nor), ..] => replace(1, [W(And), W(Not)]),
            // "Under warranty", and "with ads against without".
            [W(Below), Field(at, _), ..] if self.view.fields[*at].role == Role::Flag => replace(1, []),
            [flag @ Field(at, _), W(Versus | And | Or), W(No | Not), after @ ..]
                if self.view.fields[*at].role == Role::Flag && after.iter().all(|term| *term == W(Stop)) =>
            {
                replace(3, [W(By), flag.clone()])
            }
            [W(YearByYear), ..] => replace(1, [W(OverTime), W(By), W(Year)]),
            [W(GrowthRate), ..] => replace(1, [W(Growth), W(Share)]),
            [W(CountDifferent), ..] => replace(1, [W(Count), W(Different)]),
            // "One line for each region".
            [one, W(Line | Bars | Facet | Color | Scatter), ..]
                if *one == Rows(false) || matches!(one, Figure(own) if own.count() == Some(1)) =>
            {
                replace(1, [])
            }
            // "Supplier country", and "suppliers with a long lead time", speak only of what the supplier has.
            [Field(owner, _), after @ ..] if self.is_owner(*owner, before, after) => replace(1, []),
            [W(Vary), after @ ..] => match after
                .iter()
                .position(|term| matches!(term, Field(..) | Amount(_)))
                .filter(|at| *at < 3 && !rest.contains(&W(OverTime)))
            {
                Some(at) if at > 0 => replace(2, [W(Relation), W(By)]),
                _ => replace(1, [W(Change)]),
            },
            // "Does higher A mean lower B?"
            [W(More(_)), first @ Amount(_), after @ ..] if !rest.contains(&W(Than)) => {
                let passed =
                    after.iter().take_while(|term| matches!(term, W(Mean | Count | Have) | Rows(_))).count();
                let [W(More(_)), second @ Amount(_), ..] = &after[passed..] else { return None };
                replace(passed + 4, [W(Relation), second.clone(), W(By), first.clone()])
            }
            // "Q4's sales against Q3".
            [first @ Figure(own), after @ ..]
                if own.when.is_some() && !rest.iter().any(|term| matches!(term, W(More(_)))) =>
            {
                let passed = after
                    .iter()
                    .take_while(|term| matches!(term, Amount(_)) || aggregate_of(term).is_some())
                    .count();
                let is_compared =
                    matches!(&after[passed..], [W(Than | Versus), Figure(other), ..] if other.when.is_some());
                replace(passed + 1, [&after[..passed], std::slice::from_ref(first)].concat())
                    .filter(|_| passed > 0 && is_compared)
            }
            [W(Not), W(Share), ..] => replace(2, []),
            [W(Year | Month), Figure(figure), ..]
                if figure.when.is_some()
                    && before.last().is_none_or(|last| !groups_next(before) && *last != W(Sum))
                    && self.language == Language::English
                    && !matches!(before, [.., W(Most(_))])
                    && (rest[0] == W(Year)) == matches!(figure.when, Some(When::Year(_)))
                    && !before.is_empty()
                    && matches!(before, [.., Amount(_) | Field(..) | Rows(_) | Value(_)]) =>
            {
                replace(1, [])
            }
            // "Over all five years".
            [W(By | Above), Figure(figure), ..]
                if figure
                    .number
                    .as_ref()
                    .is_some_and(|count| count.unit == "year" && Some(count.value) == periods) =>
            {
                replace(2, [W(AllTime)])
            }
            _ => None,
        }
    }

    pub(super) fn bins(&mut self, _: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let width = |figure: &crate::term::Figure| {
            Some([Term::Bins(ask::Bins::Width(
                figure.number.as_ref().filter(|width| width.value > 0.0)?.value,
            ))])
        };
        match rest {
            [W(Count), W(Bins), Figure(count), ..] => {
                replace(3, [Term::Bins(ask::Bins::Count(count.count()?))])
            }
            [W(BinWidth | Bins), Figure(size), ..] => replace(2, width(size)?),
            [W(Per), Figure(size), W(Bins), ..] => replace(3, width(size)?),
            [Figure(count), W(Bins), ..]
                if count.count().is_some_and(|count| count <= 60) && self.language == Language::English =>
            {
                replace(2, [Term::Bins(ask::Bins::Count(count.count()?))])
            }
            [Figure(size), W(Bins), ..] => replace(2, width(size)?),
            [W(Bins), ..] => replace(1, [Term::Bins(ask::Bins::Any)]),
            _ => None,
        }
    }

    /// "Top five", "the three longest", and the orders that adjectives give.
    pub(super) fn limits(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let limit = |figure: &crate::term::Figure| {
            figure
                .number
                .clone()
                .filter(|number| figure.count().is_some() || number.unit == "%")
                .map(Term::Limit)
        };
        let sort = |quality: &words::Quality| {
            [Term::Sort(Sort {
                quality: Some(*quality),
                is_ascending: Some(quality.is_low),
                ..Sort::default()
            })]
        };
        let is_bounded = matches!(before, [.., W(Above | Below | AtLeast | AtMost | Than | Equal)]);
        match rest {
            [W(From), W(Most(first) | More(first)), W(To), W(Most(last) | More(last)), ..]
                if first != last =>
            {
                replace(4, sort(first))
            }
            [W(Most(first) | More(first)), W(To), W(Most(last) | More(last)), ..] if first != last => {
                replace(3, sort(first))
            }
            [W(Most(quality)), W(First), ..] => replace(2, sort(quality)),
            [W(Most(quality)), Amount(_), W(First), ..] => {
                replace(3, [sort(quality)[0].clone(), W(By), rest[1].clone()])
            }
            [W(Top | Bottom | Most(_)), Figure(count), ..]
                if !matches!(rest.get(2), Some(W(OrMore | OrLess))) =>
            {
                replace(2, [rest[0].clone(), limit(count)?])
            }
            [W(First), Figure(count), ..] => replace(2, [W(Top), limit(count)?]),
            [Figure(count), W(Top | Bottom | Most(_)), ..] if !is_bounded && count.count().is_some() => {
                replace(1, [limit(count)?])
            }
            // "The second longest", as Chinese says it.
            [Term::Place(_), W(More(quality)), ..] => replace(2, [rest[0].clone(), W(Most(*quality))]),
            _ => None,
        }
    }

    /// What a word for counting makes of the term beside it.
    fn counted(&mut self, term: &Term) -> Option<Term> {
        match term {
            Rows(_) => Some(Amount(Expr::Count)),
            Field(field, _) if self.view.fields[*field].role == Role::Label && !self.view.is_link(*field) => {
                Some(Amount(Expr::Different(*field)))
            }
            Field(field, _) if self.view.is_link(*field) => {
                self.view.links.map(|_| Amount(Expr::Links(*field)))
            }
            // "The number of visitors" is a column, while "the number of sales" is likelier one of rows.
            Amount(amount @ Expr::Field(_)) => {
                self.parse.strain += if self.is_money(amount) { 4 } else { 0 };
                self.parse.ask.is_how_much = true;
                Some(term.clone())
            }
            _ => None,
        }
    }

    pub(super) fn counts(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let repeated_id =
            self.view.fields.iter().take(2).position(|field| field.is_identifier() && !field.column.is_key);
        let counts_next = |after: &[Term]| matches!(after, [Rows(_) | Field(..) | Amount(_) | Value(_), ..]);
        match rest {
            // An order may have several lines.
            [W(Count), W(Different), Rows(_), ..] if repeated_id.is_some() => {
                replace(3, [Amount(Expr::Different(repeated_id?))])
            }
            [W(Count), W(Different), Field(at, _), ..] => replace(3, [self.counted(&Field(*at, true))?]),
            [W(Count), W(Different), ..] => replace(2, [W(Count)]),
            // "How many days" are the different ones, and no count for each day.
            [W(Count), step, after @ ..]
                if self.language == Language::English
                    && step_of(step).is_some()
                    && !matches!(before, [.., Rows(_) | Field(..)])
                    && !matches!(after, [Rows(_) | Amount(_), ..]) =>
            {
                let grain = if *step == W(Day) { Grain::Day } else { Grain::Year };
                let has_grain = |at: &usize| {
                    matches!(step, W(Day | Year)) && self.view.fields[*at].column.ty.kind == Kind::Date(grain)
                };
                let time = self.view.time.filter(has_grain).filter(|_| self.view.long.is_none());
                replace(2, [time.map_or(Term::Unknown, |at| Amount(Expr::Different(at)))])
            }
            // "Count brand" is a count for each.
            [W(Count), Field(at, false), after @ ..]
                if self.language == Language::English
                    && !after.iter().any(|term| groups_next(std::slice::from_ref(term)))
                    && !self.view.is_link(*at)
                    && before.iter().all(|term| !matches!(term, Field(..))) =>
            {
                replace(1, [Amount(Expr::Count), W(By)])
            }
            [W(Different), Field(..), ..] => replace(2, [self.counted(&rest[1])?]),
            [W(Most(quality)), link @ Field(at, _), ..]
                if quality.targets().eq(["*"]) && self.view.is_link(*at) =>
            {
                replace(2, [rest[0].clone(), self.counted(link)?])
            }
            [W(Count), Rows(_), Amount(Expr::Field(_)), ..] if self.language == Language::Chinese => {
                replace(2, [W(Count)])
            }
            // A line of a till's export may sell several.
            [W(Count), Value(named), after @ ..]
                if words::mentions("goods", &self.view.fields[named.field].name())
                    && !matches!(after, [Rows(_) | Field(..) | Amount(_), ..])
                    && let Some(quantity) = self.measure_named("quantities") =>
            {
                replace(1, [Amount(quantity.aggregate(Aggregate::Sum)), W(Altogether)])
            }
            [W(Count), next, ..] if counts_next(&rest[1..]) => replace(2, [self.counted(next)?]),
            [first, W(Count), after @ ..]
                if !counts_next(after)
                    && (!groups_next(before) || matches!(first, Amount(_)))
                    && !matches!(first, Field(at, _) if self.view.fields[*at].role != Role::Label) =>
            {
                replace(2, [self.counted(first)?])
            }
            _ => None,
        }
    }

    /// "How many late orders".
    pub(super) fn counts_past_tests(&mut self, _: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let [W(Count), after @ ..] = rest else { return None };
        let tests = after.iter().take_while(|term| matches!(term, Term::Test(_))).count();
        let counted = self.counted(after.get(tests).filter(|_| tests > 0)?)?;
        replace(tests + 2, [&after[..tests], &[counted]].concat())
    }

    pub(super) fn aggregates(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let of = |word: &Term, amount: &Expr| match (aggregate_of(word)?, amount) {
            (Aggregate::Sum, Expr::Count | Expr::Different(_)) => Some(Amount(amount.clone())),
            (aggregate, Expr::Field(_)) => Some(Amount(amount.clone().aggregate(aggregate))),
            (aggregate, Expr::Aggregate(own, _)) => (aggregate == *own).then(|| Amount(amount.clone())),
            _ => None,
        };
        let adds_up = |amount: &Expr| {
            amount.field().is_none_or(|at| self.view.fields[at].likely_convention() == Some(Aggregate::Sum))
        };
        match rest {
            [W(Mean), step, Amount(amount), ..]
            | [step, W(Mean), Amount(amount), ..]
            | [W(Mean), W(Per), step, Amount(amount), ..]
                if step_of(step).is_some()
                    && adds_up(amount)
                    && !groups_next(before)
                    && (rest[0] == W(Mean) || self.language == Language::Chinese) =>
            {
                self.parse.ask.inner_step = step_of(step);
                let length = rest.iter().position(|term| matches!(term, Amount(_)))?;
                replace(length + 1, [Amount(amount.clone())])
            }
            [first, W(And | Comma), second, Amount(amount), ..]
                if aggregate_of(first).is_some() && first != second && aggregate_of(second).is_some() =>
            {
                replace(3, [of(first, amount)?, W(And), second.clone()])
            }
            [W(Sum), W(Count), ..] => replace(1, []),
            [word, Amount(amount), ..] if aggregate_of(word).is_some() => replace(2, [of(word, amount)?]),
            [Amount(amount), word, after @ ..] if !matches!(after, [Amount(_), ..]) => {
                replace(2, [of(word, amount)?])
            }
            _ => None,
        }
    }

    fn field_in(&self, wanted: &str) -> Option<Expr> {
        let mut fields =
            self.view.with_role(Role::Amount).filter(|at| self.view.fields[*at].column.ty.unit == wanted);
        fields.next().filter(|_| fields.next().is_none()).map(Expr::Field)
    }

    fn heads(&self) -> Option<Expr> {
        let found = ["population", "人数", "staff", "guests", "visitors"]
            .iter()
            .find_map(|word| self.columns.field_for(self.view, word, Role::Amount));
        found.map(Expr::Field)
    }

    pub(super) fn arithmetic(&mut self, before: &[Term], rest: &[Term]) -> Option<Rewrite> {
        let view = self.view;
        let combine = |length: usize, a: &Expr, operator: Operator, b: &Expr| {
            // A ratio of groups is the ratio of their sums, however it is asked for.
            let side = |side: &Expr| match side {
                Expr::Field(_) | Expr::Aggregate(Aggregate::Mean, _)
                    if !matches!(operator, Operator::Plus | Operator::Minus)
                        && (a.is_summary() || b.is_summary()) =>
                {
                    side.bare().aggregate(Aggregate::Sum)
                }
                _ => side.clone(),
            };
            let whole = match (operator, a) {
                (Operator::Times, Expr::Aggregate(aggregate, _)) => {
                    a.bare().combined(operator, b.bare()).aggregate(*aggregate)
                }
                _ => side(a).combined(operator, side(b)),
            };
            // A ratio may be named, and then spelt out.
            let whole = if matches!(a, Expr::Combined(own, _, last) if *own == operator && last.bare() == b.bare())
            {
                a.clone()
            } else {
                whole
            };
            replace(length, [Amount(whole)]).filter(|_| a.bare() != b.bare())
        };
        let is_group = |amount: &Expr| matches!(amount, Expr::Field(at) if view.fields[*at].is_discrete() && view.fields[*at].convention() != Some(Aggregate::Sum));
        let is_chinese = self.language == Language::Chinese;
        match rest {
            [Amount(a), W(Per | Divided), Amount(b), ..] if !is_group(b) || rest[1] == W(Divided) => {
                combine(3, a, Operator::Ratio, b)
            }
            [Amount(a @ Expr::Aggregate(..)), W(By), Amount(b @ Expr::Aggregate(Aggregate::Sum, _)), ..]
                if self.has_groups
                    && !before.iter().any(|term| matches!(term, W(Sort | Rank | Top | Bottom | Scatter))) =>
            {
                combine(3, a, Operator::Ratio, b)
            }
            [Amount(a), W(Per), Unit(unit), ..] => combine(3, a, Operator::Ratio, &self.field_in(unit)?),
            [Amount(a), W(PerHead), ..] | [W(PerHead), Amount(a), ..] => {
                combine(2, a, Operator::Ratio, &self.heads()?)
            }
            [W(Per), Unit(unit), Amount(a), ..] if is_chinese => {
                combine(3, a, Operator::Ratio, &self.field_in(unit)?)
            }
            [W(Per | Each), Amount(b), Amount(a), ..] if is_chinese && !is_group(b) => {
                combine(3, a, Operator::Ratio, b)
            }
            [Amount(a), W(Per), Rows(_), ..] | [W(Per), Rows(_), Amount(a), ..]
                if !view.has_names() && !matches!(a, Expr::Count) =>
            {
                let is_set = a.is_summary() || before.iter().any(|term| aggregate_of(term).is_some());
                replace(3, [Amount(if is_set { a.clone() } else { a.clone().aggregate(Aggregate::Mean) })])
            }
            [W(Ratio), Amount(a), W(To | And | Versus), Amount(b), ..]
            | [Amount(a), W(To | And), Amount(b), W(Ratio), ..] => combine(4, a, Operator::Ratio, b),
            [Amount(a), Amount(b), W(Ratio), ..] if is_chinese => combine(3, a, Operator::Ratio, b),
            [W(Ratio), W(Between), Amount(_), ..] => replace(2, [W(Ratio)]),
            [Amount(a), W(Plus), Amount(b), W(Altogether), W(Each), ..] => combine(4, a, Operator::Plus, b),
            [Amount(a), W(Plus), Amount(b), ..] => combine(3, a, Operator::Plus, b),
            [Amount(a), W(Per), W(Hour), ..] => combine(
                3,
                a,
                Operator::Ratio,
                &Expr::Field(self.columns.field_for(view, "hours", Role::Amount)?),
            ),
            [Amount(a), W(Minus), Amount(b), ..] => combine(3, a, Operator::Minus, b),
            [W(Growth), W(Between), Amount(a), W(And), Amount(b), ..] => combine(5, a, Operator::Minus, b),
            [Amount(a), W(And), Amount(b), W(Growth), ..] if is_chinese => combine(4, a, Operator::Minus, b),
            [Amount(a), W(Times), Amount(b), ..] => combine(3, a, Operator::Times, b),
            [Amount(a), W(Share | MakesUp), Amount(b), after @ ..]
                if a.bare() != b.bare() && *b != Expr::Count =>
            {
                combine(3 + usize::from(after.first() == Some(&W(Word::Share))), a, Operator::Percent, b)
            }
            _ => None,
        }
    }
}
