//! Functions, aggregates and windows, as SQLite, PostgreSQL and DuckDB spell them.

use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments, WindowFrameBound};

use super::conditions::named;
use super::scalar::{numeric, shared_type};
use super::{Binder, Bound, count, unsupported};
use crate::period::Grain;
use crate::query::plan::{Aggregate, Comparison, DatePart, Expr, Function, Op, Ranking, Window};
use crate::query::units;
use crate::{Kind, Value};

const KNOWN: &str = "count, sum, avg, min, max, median, round, abs, floor, ceil, coalesce, nullif, lower, upper, year, quarter, month, \
    date_trunc, strftime, rank, dense_rank, row_number, lag and lead. One date less another gives the days between them";

fn text_of(expr: &ast::Expr) -> Option<String> {
    let ast::Expr::Value(value) = expr else { return None };
    value.value.clone().into_string()
}

fn whole(expr: &ast::Expr) -> Bound<i64> {
    expr.to_string()
        .parse::<i32>()
        .map(i64::from)
        .map_err(|_| format!("`{}` must be a whole number", crate::text::clip(&expr.to_string(), 40)))
}

/// A date that is given at least as finely as `grain`.
fn as_fine_as(date: Expr, grain: Grain) -> Bound<Expr> {
    match date.ty.kind {
        Kind::Date(own) if own >= grain || own == Grain::Span && grain == Grain::Year => Ok(date),
        Kind::Date(_) => Err(format!(
            "{} does not give the {}; use it as it is",
            named(&date),
            format!("{grain:?}").to_lowercase()
        )),
        other => Err(format!("{} is {}, and not a date", named(&date), other.name())),
    }
}

impl Binder<'_> {
    pub fn truncate(&mut self, date: Expr, grain: Grain) -> Bound<Expr> {
        let date = as_fine_as(date, grain)?;
        Ok(if date.ty.kind == Kind::Date(grain) {
            date
        } else {
            Expr::new(Op::Function(Function::Truncate(grain)), [date], Kind::Date(grain))
        })
    }

    pub fn date_part(&mut self, name: &str, date: &ast::Expr) -> Bound<Expr> {
        let date = self.expr(date)?;
        let (part, grain) = match name.to_lowercase().trim_matches('\'').trim_end_matches('s') {
            "year" => return self.truncate(date, Grain::Year),
            "quarter" => (DatePart::Quarter, Grain::Quarter),
            "month" => (DatePart::Month, Grain::Month),
            "monthname" => (DatePart::MonthName, Grain::Month),
            "day" | "dayofmonth" => (DatePart::Day, Grain::Day),
            "dow" | "dayofweek" | "weekday" => (DatePart::Weekday, Grain::Day),
            "dayname" => (DatePart::DayName, Grain::Day),
            "hour" => (DatePart::Hour, Grain::Time),
            _ => return Err(unsupported(name)),
        };
        let kind = if matches!(part, DatePart::MonthName | DatePart::DayName) {
            Kind::Date(Grain::Named)
        } else {
            Kind::Number
        };
        Ok(Expr::new(Op::Function(Function::Part(part)), [as_fine_as(date, grain)?], kind))
    }

    /// A date cut down to a period, named as `date_trunc`, `strftime` or `to_char` names it.
    fn formatted(&mut self, format: &str, date: &ast::Expr) -> Bound<Expr> {
        let grain = match format {
            "%m" | "MM" => return self.date_part("month", date),
            "%d" | "DD" => return self.date_part("day", date),
            "%w" => return self.date_part("dow", date),
            "%H" | "HH24" => return self.date_part("hour", date),
            "%B" | "%b" | "Month" | "Mon" => return self.date_part("monthname", date),
            "%A" | "%a" => return self.date_part("dayname", date),
            "%Y" | "YYYY" | "year" | "start of year" => Grain::Year,
            "quarter" => Grain::Quarter,
            "%Y-%m" | "%Y-%m-01" | "YYYY-MM" | "month" | "start of month" => Grain::Month,
            "%Y-%m-%d" | "%F" | "YYYY-MM-DD" | "day" => Grain::Day,
            "week" => {
                return Ok(Expr::new(
                    Op::Function(Function::Week),
                    [as_fine_as(self.expr(date)?, Grain::Day)?],
                    Kind::Date(Grain::Day),
                ));
            }
            _ => {
                return Err(format!(
                    "the date format '{}' is not supported; use date_trunc with 'year', 'quarter', 'month', 'week' or 'day'",
                    crate::text::clip(format, 40)
                ));
            }
        };
        let date = self.expr(date)?;
        self.truncate(date, grain)
    }

    pub fn scalar(&mut self, name: &str, args: &[&ast::Expr]) -> Bound<Expr> {
        let first_text = args.first().and_then(|first| text_of(first));
        let function = match (name, args, first_text) {
            (
                "year" | "quarter" | "month" | "day" | "dayofmonth" | "dayofweek" | "hour" | "monthname"
                | "dayname",
                [date],
                _,
            ) => return self.date_part(name, date),
            ("date_part" | "datepart", [_, date], Some(part)) => return self.date_part(&part, date),
            ("date_trunc" | "datetrunc", [_, date], Some(grain)) => {
                return self.formatted(&grain.to_lowercase(), date);
            }
            ("strftime", [_, date], Some(format)) => return self.formatted(&format, date),
            ("strftime" | "to_char" | "date", [date, format], None) => {
                return self.formatted(&text_of(format).unwrap_or_default(), date);
            }
            ("date", [literal], Some(_)) => return self.expr(literal),
            ("date", [date], None) => return self.formatted("day", date),
            ("round", [_], _) => Function::Round(0),
            ("round", [_, places], _) => Function::Round(whole(places)?.clamp(-15, 15) as i32),
            ("floor", [_], _) => Function::Floor,
            ("ceil" | "ceiling", [_], _) => Function::Ceiling,
            ("abs", [_], _) => Function::Absolute,
            ("lower", [_], _) => Function::Lower,
            ("upper", [_], _) => Function::Upper,
            ("trim", [_], _) => Function::Trim,
            ("length" | "len", [_], _) => Function::Length,
            ("left", [_, length], _) => Function::Substring(1, Some(whole(length)?)),
            ("substr" | "substring", [_, from, length @ ..], _) if length.len() < 2 => {
                Function::Substring(whole(from)?, length.first().map(|it| whole(it)).transpose()?)
            }
            ("coalesce" | "ifnull", [_, _, ..], _) if args.len() < 50 => Function::FirstGiven,
            ("nullif", [_, _], _) => Function::BlankIf,
            ("if" | "iif", [condition, yes, no], _) => {
                let args = [self.condition(condition)?, self.expr(yes)?, self.expr(no)?];
                let ty = shared_type(args[1..].iter())?;
                return Ok(Expr::new(Op::Case, args, ty));
            }
            _ => {
                return Err(format!(
                    "there is no function {} of {} arguments. There are {KNOWN}",
                    crate::text::clip(name, 40),
                    args.len()
                ));
            }
        };
        let taken =
            if matches!(function, Function::FirstGiven | Function::BlankIf) { args } else { &args[..1] };
        let args = taken.iter().map(|arg| self.expr(arg)).collect::<Bound<Vec<_>>>()?;
        let ty = match function {
            Function::FirstGiven => shared_type(args.iter())?,
            Function::BlankIf => self
                .compare(Comparison::Equal, args[0].clone(), args[1].clone())
                .map(|_| args[0].ty.clone())?,
            Function::Round(_) | Function::Floor | Function::Ceiling | Function::Absolute => {
                units::as_amount(&numeric(args[0].clone())?.ty)
            }
            Function::Length => Kind::Number.into(),
            _ => Kind::Text.into(),
        };
        Ok(Expr::new(Op::Function(function), args, ty))
    }

    fn aggregate(
        &mut self,
        function: Aggregate,
        arg: Option<&ast::Expr>,
        is_distinct: bool,
        call: &ast::Function,
    ) -> Bound<Expr> {
        let arg = arg.map(|arg| self.expr(arg)).transpose()?;
        let counts_rows = |arg: &Expr| {
            !is_distinct
                && arg.number().is_some_and(|number| {
                    function == Aggregate::Count || function == Aggregate::Sum && number == 1.0
                })
        };
        let (function, arg) =
            if arg.as_ref().is_some_and(counts_rows) { (Aggregate::Count, None) } else { (function, arg) };
        let ty = match (function, &arg) {
            (Aggregate::Count, _) => Kind::Number.into(),
            (_, None) => return Err(format!("{} needs a column", call.name)),
            (Aggregate::Minimum | Aggregate::Maximum, Some(arg)) => arg.ty.clone(),
            (_, Some(arg)) => units::as_amount(&numeric(arg.clone())?.ty),
        };
        let filter = call.filter.as_deref().map(|filter| self.condition(filter)).transpose()?;
        let op = Op::Aggregate { function, is_distinct, is_filtered: filter.is_some() };
        let args: Vec<Expr> = arg.into_iter().chain(filter).collect();
        if args.iter().any(|arg| arg.has_window() || call.over.is_none() && arg.aggregates()) {
            return Err(
                "an aggregate cannot hold another, or a window; put the inner one in a subquery".into()
            );
        }
        if call.over.is_some() && (is_distinct || function == Aggregate::Median) {
            return Err(
                "a median or a DISTINCT aggregate cannot have OVER; work it out in a subquery and join that"
                    .into(),
            );
        }
        Ok(Expr::new(op, args, ty))
    }

    fn window(&mut self, over: &ast::WindowType) -> Bound<Window> {
        let spec = match over {
            ast::WindowType::WindowSpec(spec) => spec.clone(),
            ast::WindowType::NamedWindow(name) => match self
                .scope()
                .windows
                .iter()
                .find(|known| known.0.value.eq_ignore_ascii_case(&name.value))
            {
                Some(ast::NamedWindowDefinition(_, ast::NamedWindowExpr::WindowSpec(spec))) => spec.clone(),
                _ => return Err(format!("there is no window {name}")),
            },
        };
        let reach = |bound: &WindowFrameBound, is_start: bool| match (bound, is_start) {
            (WindowFrameBound::CurrentRow, _) => Ok(Some(0)),
            (WindowFrameBound::Preceding(rows), true) | (WindowFrameBound::Following(rows), false) => {
                rows.as_deref().map(count).transpose()
            }
            _ => Err(unsupported(&spec)),
        };
        let rows = match &spec.window_frame {
            _ if spec.window_name.is_some() => return Err(unsupported(&spec)),
            None => None,
            Some(frame) => {
                let rows = [
                    reach(&frame.start_bound, true)?,
                    reach(frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow), false)?,
                ];
                match (frame.units, rows) {
                    (ast::WindowFrameUnits::Rows, _) | (_, [None, None]) => Some(rows),
                    (ast::WindowFrameUnits::Range, [None, Some(0)]) => None,
                    _ => return Err(unsupported(&spec)),
                }
            }
        };
        let partition = spec.partition_by.iter().map(|key| self.expr(key)).collect::<Bound<_>>()?;
        let order = spec
            .order_by
            .iter()
            .map(|key| self.expr(&key.expr).and_then(|by| self.sort(by, &key.options)))
            .collect::<Bound<_>>()?;
        Ok(Window { partition, order, rows })
    }

    pub fn call(&mut self, call: &ast::Function) -> Bound<Expr> {
        let name = call.name.to_string().to_lowercase();
        let (FunctionArguments::List(list), FunctionArguments::None, None) =
            (&call.args, &call.parameters, &call.null_treatment)
        else {
            return Err(unsupported(call));
        };
        let mut args = Vec::new();
        for arg in &list.args {
            match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(arg)) if list.clauses.is_empty() => args.push(arg),
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard)
                    if name == "count" && list.args.len() == 1 => {}
                _ => return Err(unsupported(call)),
            }
        }
        let is_distinct = list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
        let is_half = |arg: &ast::Expr| arg.to_string().parse() == Ok(0.5);
        let mut aggregate = |function, arg| self.aggregate(function, arg, is_distinct, call);
        let inner = match (name.as_str(), &args[..], &call.within_group[..]) {
            ("percentile_cont", [half], [sorted]) if is_half(half) => {
                aggregate(Aggregate::Median, Some(&sorted.expr))?
            }
            (_, _, [_, ..]) => return Err(unsupported(call)),
            ("quantile_cont", [arg, half], _) if is_half(half) => aggregate(Aggregate::Median, Some(arg))?,
            ("count", [] | [_], _) => aggregate(Aggregate::Count, args.first().copied())?,
            ("sum" | "total", [arg], _) => aggregate(Aggregate::Sum, Some(arg))?,
            ("avg" | "mean" | "average", [arg], _) => aggregate(Aggregate::Mean, Some(arg))?,
            ("min", [arg], _) => aggregate(Aggregate::Minimum, Some(arg))?,
            ("max", [arg], _) => aggregate(Aggregate::Maximum, Some(arg))?,
            ("median", [arg], _) => aggregate(Aggregate::Median, Some(arg))?,
            _ if is_distinct || call.filter.is_some() => return Err(unsupported(call)),
            ("rank", [], _) => Expr::new(Op::Rank(Ranking::Rank), [], Kind::Number),
            ("dense_rank", [], _) => Expr::new(Op::Rank(Ranking::Dense), [], Kind::Number),
            ("row_number", [], _) => Expr::new(Op::Rank(Ranking::RowNumber), [], Kind::Number),
            ("lag" | "lead", [arg, rest @ ..], _) if rest.len() <= 2 => {
                let steps = rest.first().map_or(Ok(1), |steps| whole(steps))?;
                let args = [
                    self.expr(arg)?,
                    rest.get(1).map_or(Ok(Expr::literal(Value::Blank)), |otherwise| self.expr(otherwise))?,
                ];
                let ty = shared_type(args.iter())?;
                Expr::new(Op::Lag(if name == "lag" { steps } else { -steps }), args, ty)
            }
            _ if call.over.is_none() => return self.scalar(&name, &args),
            _ => return Err(format!("{name} is no window function. There are {KNOWN}")),
        };
        match &call.over {
            None if matches!(inner.op, Op::Aggregate { .. }) => Ok(inner),
            None => Err(format!("{name} needs OVER (ORDER BY …)")),
            Some(over) => {
                let ty = inner.ty.clone();
                let windowed = Expr::new(Op::Over(Box::new(self.window(over)?)), [inner], ty);
                if windowed.children().any(Expr::has_window) {
                    Err("a window cannot hold another; put the inner one in a subquery".into())
                } else {
                    Ok(windowed)
                }
            }
        }
    }
}
