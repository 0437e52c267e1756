//! Expressions, other than calls.

use sqlparser::ast::{self, BinaryOperator, DataType, UnaryOperator};

use super::conditions::{named, negated_if};
use super::{Binder, Bound, MAX_DEPTH, MAX_TERMS, unsupported};
use crate::period::Grain;
use crate::query::plan::{Arithmetic, Comparison, Expr, Function, Op};
use crate::query::units;
use crate::{Kind, Type, Value};

pub fn numeric(expr: Expr) -> Bound<Expr> {
    match expr.ty.kind.holds_numbers() {
        true => Ok(expr),
        false => Err(format!("{} is {}, and not a number", named(&expr), expr.ty.kind.name())),
    }
}

/// The one type of the results of a `CASE` or a `COALESCE`.
pub fn shared_type<'a>(results: impl Iterator<Item = &'a Expr>) -> Bound<Type> {
    let mut given: Vec<&Expr> = results.filter(|result| !result.is_null()).collect();
    given.sort_by_key(|result| result.value().is_some());
    let Some(first) = given.first() else { return Ok(Kind::Number.into()) };
    let mut ty = first.ty.clone();
    for other in &given {
        if other.ty.kind.holds_numbers() != ty.kind.holds_numbers() {
            return Err(format!(
                "{} is {} and {} is {}; the results need one type",
                named(first),
                ty.kind.name(),
                named(other),
                other.ty.kind.name()
            ));
        }
        if !ty.kind.holds_numbers() && other.ty.kind != ty.kind {
            ty = Kind::Text.into();
        }
        ty.is_mixed |= other.ty.is_mixed || units::common(first, other).is_err();
    }
    Ok(ty)
}

/// `FLOOR(x / w) * w`, and the ways in which SQLite's whole-number division says it.
fn bin(product: &Expr, width: f64) -> Option<Expr> {
    let quotient = match product.op {
        Op::Function(Function::Floor) => &product.args[0],
        _ => product,
    };
    let is_binned = quotient.op == Op::Arithmetic(Arithmetic::Divide)
        && quotient.args[1].number() == Some(width)
        && width > 0.0;
    is_binned.then(|| Expr::new(Op::Bin(width), [quotient.args[0].clone()], quotient.args[0].ty.clone()))
}

fn arithmetic(operator: Arithmetic, a: Expr, b: Expr) -> Bound<Expr> {
    let is_day = |date: &Expr| matches!(date.ty.kind, Kind::Date(Grain::Day | Grain::Time));
    if operator == Arithmetic::Subtract && is_day(&a) && is_day(&b) {
        return Ok(Expr::new(
            Op::Function(Function::DaysBetween),
            [a, b],
            Type { unit: "day".into(), ..Kind::Number.into() },
        ));
    }
    let (a, b) = (numeric(a)?, numeric(b)?);
    let binned = [(&a, &b), (&b, &a)].into_iter().find_map(|(product, width)| bin(product, width.number()?));
    match binned.filter(|_| operator == Arithmetic::Multiply) {
        Some(binned) => Ok(binned),
        None => {
            let ty = units::of_arithmetic(operator, &a, &b)?;
            Ok(Expr::new(Op::Arithmetic(operator), [a, b], ty))
        }
    }
}

fn literal(value: &ast::Value) -> Bound<Expr> {
    Ok(match value {
        ast::Value::Number(digits, _) => {
            let number = digits.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
            Expr::literal(Value::Number(number.ok_or_else(|| unsupported(digits))?))
        }
        ast::Value::SingleQuotedString(text) | ast::Value::NationalStringLiteral(text) => {
            Expr::literal(Value::Text(text.clone()))
        }
        ast::Value::Boolean(is_true) => {
            Expr::condition(Op::Literal(Value::Number(u8::from(*is_true).into())), [])
        }
        ast::Value::Null => Expr::literal(Value::Blank),
        other => return Err(unsupported(other)),
    })
}

impl Binder<'_> {
    pub fn expr(&mut self, expr: &ast::Expr) -> Bound<Expr> {
        (self.depth, self.terms) = (self.depth + 1, self.terms + 1);
        if self.depth > MAX_DEPTH || self.terms > MAX_TERMS {
            return Err(format!("a query may have {MAX_TERMS} terms, {MAX_DEPTH} deep; simplify it"));
        }
        let bound = match expr {
            ast::Expr::BinaryOp { left, op, right } => self.binary(left, op, right),
            ast::Expr::Nested(inner) => self.expr(inner),
            other => self.other(other),
        };
        self.depth -= 1;
        bound
    }

    fn binary(&mut self, left: &ast::Expr, operator: &BinaryOperator, right: &ast::Expr) -> Bound<Expr> {
        if let BinaryOperator::And | BinaryOperator::Or = operator {
            let op = if *operator == BinaryOperator::And { Op::And } else { Op::Or };
            let sides = [self.condition(left)?, self.condition(right)?];
            let flat = sides.into_iter().flat_map(|side| if side.op == op { side.args } else { vec![side] });
            return Ok(Expr::condition(op.clone(), flat.collect::<Vec<_>>()));
        }
        let (a, b) = (self.expr(left)?, self.expr(right)?);
        self.operate(operator, a, b)
    }

    #[inline(never)]
    fn operate(&mut self, operator: &BinaryOperator, a: Expr, b: Expr) -> Bound<Expr> {
        let comparison = match (operator, &b.op) {
            (BinaryOperator::Plus, _) => return arithmetic(Arithmetic::Add, a, b),
            (BinaryOperator::Minus, _) => return arithmetic(Arithmetic::Subtract, a, b),
            (BinaryOperator::Multiply, _) => return arithmetic(Arithmetic::Multiply, a, b),
            (BinaryOperator::Divide, _) => return arithmetic(Arithmetic::Divide, a, b),
            (BinaryOperator::Modulo, _) => return arithmetic(Arithmetic::Remainder, a, b),
            (BinaryOperator::DuckIntegerDivide, _) => {
                return Ok(Expr::new(
                    Op::Function(Function::Floor),
                    [arithmetic(Arithmetic::Divide, a, b)?],
                    Kind::Number,
                ));
            }
            (BinaryOperator::StringConcat, _) => {
                return Ok(Expr::new(Op::Function(Function::Joined), [a, b], Kind::Text));
            }
            // The top one may be several, when they tie.
            (BinaryOperator::Eq, Op::Scalar(plan)) if plan.keeps_ties() && plan.limit == Some(1) => {
                self.compare(Comparison::Equal, a.clone(), b.clone())?;
                return Ok(Expr::condition(Op::AmongRows(plan.clone()), [a]));
            }
            (BinaryOperator::Eq, _) => Comparison::Equal,
            (BinaryOperator::NotEq, _) => Comparison::NotEqual,
            (BinaryOperator::Lt, _) => Comparison::Less,
            (BinaryOperator::LtEq, _) => Comparison::AtMost,
            (BinaryOperator::Gt, _) => Comparison::Greater,
            (BinaryOperator::GtEq, _) => Comparison::AtLeast,
            (other, _) => return Err(unsupported(other)),
        };
        self.compare(comparison, a, b)
    }

    fn cast(&mut self, inner: &ast::Expr, to: &DataType) -> Bound<Expr> {
        let (expr, name) = (self.expr(inner)?, to.to_string().to_lowercase());
        let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
        let rounded = |expr: Expr, function| {
            let ty = if expr.ty.kind == Kind::YesNo { Kind::Number.into() } else { expr.ty.clone() };
            Expr::new(Op::Function(function), [expr], ty)
        };
        match expr.ty.kind {
            _ if expr.value().is_some() && is_among(&["date", "timestamp"]) => Ok(expr),
            Kind::Date(Grain::Time) if name == "date" => self.truncate(expr, Grain::Day),
            Kind::Date(_) if is_among(&["date", "timestamp"]) => Ok(expr),
            Kind::Text | Kind::Date(_)
                if is_among(&["text", "varchar", "char", "string"]) && expr.ty.kind != Kind::YEAR =>
            {
                Ok(expr)
            }
            _ if is_among(&["text", "varchar", "char", "string"]) => {
                Ok(Expr::new(Op::Function(Function::AsText), [expr], Kind::Text))
            }
            Kind::YEAR if is_among(&["int", "bigint", "smallint"]) => Ok(expr),
            // SQLite cuts the fraction off and the others round. Over a literal width it is a bin, which needs the floor.
            _ if is_among(&["int", "bigint", "smallint", "hugeint"]) => {
                let is_bin = expr.op == Op::Arithmetic(Arithmetic::Divide) && expr.args[1].value().is_some();
                Ok(rounded(numeric(expr)?, if is_bin { Function::Floor } else { Function::Round(0) }))
            }
            _ => match to {
                DataType::Decimal(ast::ExactNumberInfo::PrecisionAndScale(_, places))
                | DataType::Numeric(ast::ExactNumberInfo::PrecisionAndScale(_, places)) => {
                    Ok(rounded(numeric(expr)?, Function::Round((*places).clamp(0, 15) as i32)))
                }
                _ if is_among(&["real", "double", "float", "numeric", "decimal"]) => numeric(expr),
                _ => Err(format!("{} is {}, and cannot be cast to {to}", named(&expr), expr.ty.kind.name())),
            },
        }
    }

    fn case(
        &mut self,
        operand: Option<&ast::Expr>,
        whens: &[ast::CaseWhen],
        otherwise: Option<&ast::Expr>,
    ) -> Bound<Expr> {
        let mut args = Vec::new();
        for when in whens {
            args.push(match operand {
                Some(operand) => self.binary(operand, &BinaryOperator::Eq, &when.condition)?,
                None => self.condition(&when.condition)?,
            });
            args.push(self.expr(&when.result)?);
        }
        args.push(otherwise.map_or(Ok(Expr::literal(Value::Blank)), |otherwise| self.expr(otherwise))?);
        let ty = shared_type(args.iter().skip(1).step_by(2).chain(args.last()))?;
        Ok(Expr::new(Op::Case, args, ty))
    }

    #[inline(never)]
    fn other(&mut self, expr: &ast::Expr) -> Bound<Expr> {
        use ast::Expr as Sql;
        Ok(match expr {
            Sql::Identifier(name) => self.column(None, &name.value)?,
            Sql::CompoundIdentifier(parts) if parts.len() == 2 => {
                self.column(Some(&parts[0].value), &parts[1].value)?
            }
            Sql::Value(value) => literal(&value.value)?,
            Sql::TypedString(typed)
                if matches!(typed.data_type, DataType::Date | DataType::Timestamp(..)) =>
            {
                literal(&typed.value.value)?
            }
            Sql::UnaryOp { op: UnaryOperator::Not, expr } => negated_if(true, self.condition(expr)?),
            Sql::UnaryOp { op: UnaryOperator::Plus, expr } => numeric(self.expr(expr)?)?,
            Sql::UnaryOp { op: UnaryOperator::Minus, expr } => {
                let inner = numeric(self.expr(expr)?)?;
                let ty = units::as_amount(&inner.ty);
                inner.number().map_or(Expr::new(Op::Negate, [inner], ty), |number| {
                    Expr::literal(Value::Number(-number))
                })
            }
            Sql::IsNull(inner) | Sql::IsNotNull(inner) => negated_if(
                matches!(expr, Sql::IsNotNull(_)),
                Expr::condition(Op::IsBlank, [self.expr(inner)?]),
            ),
            Sql::IsTrue(inner) | Sql::IsFalse(inner) | Sql::IsNotTrue(inner) | Sql::IsNotFalse(inner) => {
                let answer =
                    literal(&ast::Value::Boolean(matches!(expr, Sql::IsTrue(_) | Sql::IsNotTrue(_))))?;
                negated_if(
                    matches!(expr, Sql::IsNotTrue(_) | Sql::IsNotFalse(_)),
                    Expr::condition(Op::Same, [self.condition(inner)?, answer]),
                )
            }
            Sql::IsDistinctFrom(a, b) | Sql::IsNotDistinctFrom(a, b) => {
                match self.binary(a, &BinaryOperator::Eq, b)? {
                    Expr { op: Op::Compare(_), args, .. } => {
                        negated_if(matches!(expr, Sql::IsDistinctFrom(..)), Expr::condition(Op::Same, args))
                    }
                    _ => return Err(unsupported(expr)),
                }
            }
            Sql::In { expr, target, negated, .. } => negated_if(*negated, self.among(expr, target)?),
            Sql::Between { expr, negated, low, high } => {
                let ends = [
                    self.binary(expr, &BinaryOperator::GtEq, low)?,
                    self.binary(expr, &BinaryOperator::LtEq, high)?,
                ];
                negated_if(*negated, Expr::condition(Op::And, ends))
            }
            Sql::Like { negated, any: false, expr, pattern, escape_char: None }
            | Sql::ILike { negated, any: false, expr, pattern, escape_char: None } => {
                negated_if(*negated, Expr::condition(Op::Like, [self.expr(expr)?, self.expr(pattern)?]))
            }
            Sql::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())?
            }
            Sql::Cast { expr, data_type, format: None, .. } => self.cast(expr, data_type)?,
            Sql::Extract { field, expr, .. } => self.date_part(&field.to_string(), expr)?,
            Sql::Floor {
                expr: inner,
                field: ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime),
            } => self.scalar("floor", &[inner])?,
            Sql::Ceil {
                expr: inner,
                field: ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime),
            } => self.scalar("ceil", &[inner])?,
            Sql::Trim { expr, trim_where: None, trim_what: None, trim_characters: None } => {
                self.scalar("trim", &[expr])?
            }
            Sql::Substring { expr, substring_from: Some(from), substring_for, .. } => self.scalar(
                "substr",
                &[&**expr, &**from].into_iter().chain(substring_for.as_deref()).collect::<Vec<_>>(),
            )?,
            Sql::Function(call) => self.call(call)?,
            Sql::Exists { subquery, negated } => {
                negated_if(*negated, Expr::condition(Op::Exists(self.query(subquery)?.into()), []))
            }
            Sql::Subquery(query) => self.subquery(query)?.1,
            other => return Err(unsupported(other)),
        })
    }
}
