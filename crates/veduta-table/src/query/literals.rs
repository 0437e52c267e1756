//! A literal is never data. It may steer a result, and may not be one or shift one.

use super::plan::{Aggregate, Arithmetic, ColumnOf, Expr, Function, Op, Plan, Relation};
use super::units::is_power_of_ten;
use crate::quantity::{self, Notation};
use crate::{Value, unit};

/// Between units of time and of storage, which headers seldom state.
const FACTORS: [f64; 12] =
    [7.0, 12.0, 24.0, 52.0, 60.0, 365.0, 365.25, 1024.0, 1440.0, 3600.0, 86400.0, 1_048_576.0];

struct Rule {
    /// The numbers in the user's own words.
    asked: Vec<f64>,
}

pub fn check(plan: &Plan, request: &str) -> Result<(), String> {
    let numbers = quantity::find_all(request, Notation::DecimalPoint).into_iter().map(|found| found.quantity);
    // "Plus 20%" is also 0.2, 1.2 and 0.8.
    let forms = numbers.flat_map(|number| {
        let share = (number.unit == "%").then_some(number.value / 100.0);
        share.into_iter().flat_map(|share| [share, 1.0 + share, 1.0 - share]).chain([number.value])
    });
    let rule = Rule { asked: forms.collect() };
    plan.outputs.iter().try_for_each(|output| rule.data(&output.expr)).map_err(|literal| {
        format!(
            "the literal {literal} would become data, and every figure must come from the tables. A literal may be a condition, a bin's \
            width, a group's label, the 0 or 1 of a count, a power of ten or a unit's factor, or a number from the request"
        )
    })
}

fn is_constant(expr: &Expr) -> bool {
    expr.parts().iter().all(|part| {
        !matches!(part.op, Op::Column(_) | Op::Aggregate { .. } | Op::Rank(_)) && part.subquery().is_none()
    })
}

fn is_ratio(expr: &Expr) -> bool {
    expr.parts()
        .iter()
        .any(|part| part.op == Op::Arithmetic(Arithmetic::Divide) && part.args[1].value().is_none())
}

/// How many amounts a sum adds. Divided by that, it is their mean.
fn terms(expr: &Expr) -> usize {
    if expr.op == Op::Arithmetic(Arithmetic::Add) { expr.args.iter().map(terms).sum() } else { 1 }
}

impl Rule {
    fn is_asked(&self, number: f64) -> bool {
        self.asked.iter().any(|asked| (asked.abs() - number.abs()).abs() <= asked.abs() * 1e-9)
    }

    /// One of several results, where a label or a count's 0 or 1 may stand.
    fn choice(&self, expr: &Expr) -> Result<(), Value> {
        match expr.value() {
            Some(Value::Number(number)) if !(*number == 0.0 || *number == 1.0 || self.is_asked(*number)) => {
                Err(Value::Number(*number))
            }
            Some(_) => Ok(()),
            None => self.data(expr),
        }
    }

    /// What an amount is multiplied by, which may be one more or less than a rate: a price less its discount.
    fn factor(&self, expr: &Expr) -> Result<(), Value> {
        match (&expr.op, &expr.args[..]) {
            (Op::Arithmetic(Arithmetic::Add | Arithmetic::Subtract), [one, rate])
                if one.number() == Some(1.0) =>
            {
                self.data(rate)
            }
            _ => self.data(expr),
        }
    }

    fn operand(&self, operator: Arithmetic, literal: f64, other: &Expr) -> bool {
        self.is_asked(literal)
            || match operator {
                Arithmetic::Multiply | Arithmetic::Divide => {
                    let converts = |factor| {
                        !other.ty.unit.is_empty() && unit::converted_by(&other.ty.unit, factor).is_some()
                    };
                    is_power_of_ten(literal)
                        || operator == Arithmetic::Divide && terms(other) as f64 == literal
                        || FACTORS.contains(&literal)
                        || converts(literal)
                        || converts(1.0 / literal)
                }
                Arithmetic::Add | Arithmetic::Subtract => {
                    // A bin's upper edge, or a ratio as a change.
                    other.op == Op::Bin(literal)
                        || literal == 0.0
                        || is_ratio(other) && literal == if other.ty.unit == "%" { 100.0 } else { 1.0 }
                }
                Arithmetic::Remainder => true,
            }
    }

    /// Fails with the literal that `expr`'s value would owe something to.
    fn data(&self, expr: &Expr) -> Result<(), Value> {
        let all = |args: &[Expr]| args.iter().try_for_each(|arg| self.data(arg));
        if is_constant(expr) {
            let literal = expr
                .parts()
                .into_iter()
                .rev()
                .find_map(|part| part.value().filter(|value| !value.is_blank()));
            return literal
                .filter(|value| !value.number().is_some_and(|number| self.is_asked(number)))
                .cloned()
                .map_or(Ok(()), Err);
        }
        match &expr.op {
            Op::Column(ColumnOf { relation: Relation::Plan(plan), at, .. }) => {
                self.data(&plan.outputs[*at].expr)
            }
            Op::Scalar(plan) => self.data(&plan.outputs[0].expr),
            Op::Arithmetic(operator) => {
                let [a, b] = [&expr.args[0], &expr.args[1]];
                match (a.number().map(|number| (number, b))).or(b.number().map(|number| (number, a))) {
                    Some((literal, _)) if *operator == Arithmetic::Remainder && a.value().is_some() => {
                        Err(Value::Number(literal))
                    }
                    Some((literal, other)) if self.operand(*operator, literal, other) => self.data(other),
                    _ if matches!(operator, Arithmetic::Multiply | Arithmetic::Divide) && !is_constant(a) => {
                        self.data(a).and_then(|()| self.factor(b))
                    }
                    _ => all(&expr.args),
                }
            }
            // Rounding to a multiple, or numbering bins.
            Op::Function(Function::Floor | Function::Ceiling)
                if expr.args[0].op == Op::Arithmetic(Arithmetic::Divide)
                    && expr.args[0].args[1].value().is_some() =>
            {
                self.data(&expr.args[0].args[0])
            }
            Op::Case => expr
                .args
                .iter()
                .skip(1)
                .step_by(2)
                .chain(expr.args.last())
                .try_for_each(|result| self.choice(result)),
            Op::Function(Function::FirstGiven) | Op::Lag(_) => {
                all(&expr.args[..1]).and_then(|()| expr.args[1..].iter().try_for_each(|arg| self.choice(arg)))
            }
            Op::Function(Function::Joined) => expr.args.iter().try_for_each(|arg| self.choice(arg)),
            Op::Aggregate { function: Aggregate::Count, .. } | Op::Rank(_) | Op::Column(_) => Ok(()),
            Op::Aggregate { .. } | Op::Function(_) | Op::Over(_) | Op::Negate | Op::Bin(_) => {
                all(&expr.args[..1])
            }
            _ => Ok(()),
        }
    }
}
