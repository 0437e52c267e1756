//! From a checked query to a selection, where it is no more than one.

use itertools::Itertools;

use super::{Filter, Selection, Sorting, Step, Summary, Term, Test};
use crate::Value;
use crate::period::Grain;
use crate::query::Checked;
use crate::query::plan::{Aggregate, Comparison, DatePart, Expr, Function, Op};

/// What a query calls each of its terms.
pub type Named = Vec<(Term, String)>;

fn column(expr: &Expr) -> Option<String> {
    if let Op::Column(column) = &expr.op { Some(column.name().to_owned()) } else { None }
}

fn step(function: Function) -> Option<Step> {
    Some(match function {
        Function::Truncate(Grain::Year) => Step::Year,
        Function::Truncate(Grain::Quarter) => Step::Quarter,
        Function::Truncate(Grain::Month) => Step::Month,
        Function::Truncate(Grain::Day) => Step::Day,
        Function::Week => Step::Week,
        Function::Part(DatePart::DayName) => Step::Weekday,
        Function::Part(DatePart::Hour) => Step::Hour,
        _ => return None,
    })
}

fn term(expr: &Expr) -> Option<Term> {
    let of = |inner: &Expr| Some(Term::of(&column(inner)?));
    match (&expr.op, &expr.args[..]) {
        (Op::Function(function), [inner]) => Some(Term { step: Some(step(*function)?), ..of(inner)? }),
        (Op::Aggregate { function, is_distinct, is_filtered: false }, args) => {
            let aggregate = match (function, is_distinct) {
                (Aggregate::Count, true) => Summary::Different,
                (_, true) => return None,
                (Aggregate::Count, _) => Summary::Count,
                (Aggregate::Sum, _) => Summary::Sum,
                (Aggregate::Mean, _) => Summary::Mean,
                (Aggregate::Median, _) => Summary::Median,
                (Aggregate::Minimum, _) => Summary::Minimum,
                (Aggregate::Maximum, _) => Summary::Maximum,
            };
            Some(Term { aggregate: Some(aggregate), ..args.first().map_or(Some(Term::default()), of)? })
        }
        _ => of(expr),
    }
}

fn test(comparison: Comparison) -> Test {
    match comparison {
        Comparison::Equal => Test::Is,
        Comparison::NotEqual => Test::IsNot,
        Comparison::Less => Test::Below,
        Comparison::AtMost => Test::AtMost,
        Comparison::Greater => Test::Above,
        Comparison::AtLeast => Test::AtLeast,
    }
}

/// Several tests of one kind on one column, as one.
fn joined(parts: &[Expr], test: Test) -> Option<Filter> {
    let each: Vec<Filter> = parts.iter().map(filter).collect::<Option<_>>()?;
    let values = each.iter().flat_map(|own| own.values.clone()).collect();
    let (column, own) = each.into_iter().map(|own| (own.column, own.test)).all_equal_value().ok()?;
    (own == test).then_some(Filter { column, test, values })
}

fn denial_with_blanks(parts: &[Expr]) -> Option<Filter> {
    let (denial, blank) = parts.iter().map(filter).collect_tuple()?;
    let (denial, blank) = (denial?, blank?);
    (denial.test == Test::IsNot && blank.test == Test::IsBlank && denial.column == blank.column)
        .then_some(denial)
}

fn filter(expr: &Expr) -> Option<Filter> {
    let on = |subject: &Expr, test: Test, values: Vec<Value>| {
        Some(Filter { column: column(subject)?, test, values })
    };
    match (&expr.op, &expr.args[..]) {
        (Op::Column(_), []) => on(expr, Test::Is, vec![Value::Number(1.0)]),
        (Op::Compare(how), [subject, other]) => on(subject, test(*how), vec![other.value()?.clone()]),
        (Op::During(how, _, text), [subject]) => on(subject, test(*how), vec![Value::Text(text.clone())]),
        (Op::Among, [subject, others @ ..]) => {
            on(subject, Test::Is, others.iter().map(|own| own.value().cloned()).collect::<Option<_>>()?)
        }
        (Op::IsBlank, [subject]) => on(subject, Test::IsBlank, Vec::new()),
        (Op::Like, [subject, pattern]) => {
            let words = pattern.value()?.text()?.strip_prefix('%')?.strip_suffix('%')?;
            on(subject, Test::Contains, vec![Value::Text(words.to_owned())])
                .filter(|_| !words.contains(['%', '_']))
        }
        (Op::Or, parts) => joined(parts, Test::Is).or_else(|| denial_with_blanks(parts)),
        (Op::Not, [inner]) => {
            let inner = filter(inner)?;
            let test = match inner.test {
                Test::Is => Test::IsNot,
                Test::IsBlank => Test::IsNotBlank,
                _ => return None,
            };
            Some(Filter { test, ..inner })
        }
        _ => None,
    }
}

impl Checked {
    /// None where it joins tables, computes a value or does anything else that a selection cannot say.
    pub fn selection(&self) -> Option<(Selection, Named)> {
        let plan = &self.0;
        let (_, table) = plan.tables().exactly_one().ok().filter(|_| plan.inputs.len() == 1)?;
        let is_plain =
            plan.having.is_none() && plan.qualify.is_none() && !plan.is_distinct && plan.offset == 0;
        let is_shown = |key: &Expr| plan.outputs.iter().any(|output| output.expr == *key);
        (is_plain && plan.groups.iter().flatten().all(is_shown)).then_some(())?;
        let is_group =
            |expr: &Expr| plan.groups.as_ref().map_or(!expr.ty.kind.is_measure(), |keys| keys.contains(expr));
        let outputs = plan.outputs.iter().sorted_by_key(|output| !is_group(&output.expr)).collect_vec();
        let named: Named = outputs
            .iter()
            .map(|output| Some((term(&output.expr)?, output.name.clone())))
            .collect::<Option<_>>()?;
        let mut groups = named.iter().map(|(term, _)| term.clone()).collect_vec();
        let measures = groups.split_off(outputs.iter().filter(|output| is_group(&output.expr)).count());
        let order = match &plan.order[..] {
            [] => None,
            [sort] => Some(Sorting {
                by: outputs.iter().position(|output| output.expr == sort.by)?,
                descending: sort.is_descending,
            }),
            _ => return None,
        };
        let filters = plan.filter.iter().flat_map(Expr::conjuncts).map(filter).collect::<Option<_>>()?;
        let limit = plan.limit.map(|limit| limit as u32);
        Some((Selection { table: table.name.clone(), groups, measures, filters, order, limit }, named))
    }
}
