//! From SQL's syntax to a plan: names resolved, types worked out, and all that is outside the subset refused.

mod calls;
mod conditions;
mod from;
mod scalar;

use std::sync::Arc;

use sqlparser::ast::{
    self, GroupByExpr, LimitClause, OrderByKind, OrderBySort, SelectItem, SetExpr, Statement,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use self::from::Visible;
use super::plan::{Expr, Op, Output, Plan, Sort};
use super::reading::Words;
use super::{Context, MAX_SQL_CHARS};
use crate::names;
use crate::text::{Language, clip};

const MAX_TOKENS: usize = 4000;
const MAX_NESTING: usize = 8;
const MAX_DEPTH: usize = 100;
/// Over the whole statement, with each use of an earlier result or an alias counted anew.
const MAX_TERMS: usize = 20_000;
const MAX_INPUTS: usize = 60;

type Bound<T> = Result<T, String>;

/// What one `SELECT` can name.
#[derive(Default)]
struct Scope {
    columns: Vec<Visible>,
    aliases: Vec<(String, Expr)>,
    windows: Vec<ast::NamedWindowDefinition>,
}

struct Binder<'a> {
    context: Context<'a>,
    /// Innermost last.
    scopes: Vec<Scope>,
    /// The `WITH` queries in reach. Each is bound anew where it is used.
    named: Vec<Arc<ast::Cte>>,
    inputs: usize,
    nesting: usize,
    depth: usize,
    terms: usize,
}

pub fn parse(sql: &str) -> Bound<ast::Query> {
    let too_long = || {
        format!(
            "a query may have {} characters and {MAX_TOKENS} words; shorten it",
            crate::quantity::written(MAX_SQL_CHARS as f64)
        )
    };
    if sql.chars().count() > MAX_SQL_CHARS {
        return Err(too_long());
    }
    let unsound = |cause: String| {
        format!(
            "this is not valid SQL ({}). Put names that have spaces in double quotes, and text in single ones",
            clip(&cause, 200)
        )
    };
    let tokens = Tokenizer::new(&GenericDialect, sql)
        .tokenize_with_location()
        .map_err(|cause| unsound(cause.to_string()))?;
    let words = || tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
    if words().count() > MAX_TOKENS {
        return Err(too_long());
    }
    let statements = Parser::new(&GenericDialect).with_tokens_with_locations(tokens).parse_statements();
    let statements = statements.map_err(|cause| match cause {
        sqlparser::parser::ParserError::RecursionLimitExceeded => too_deep(),
        other => unsound(other.to_string()),
    })?;
    match <[Statement; 1]>::try_from(statements) {
        Ok([Statement::Query(query)]) => Ok(*query),
        _ => Err("give one SELECT; a query can only read the tables".into()),
    }
}

fn too_deep() -> String {
    format!("queries may nest {MAX_NESTING} deep, and brackets about 40; simplify it")
}

fn unsupported(what: impl std::fmt::Display) -> String {
    format!("`{}` is not supported; leave it out or say it another way", clip(&what.to_string(), 80))
}

pub fn statement(sql: &str, context: Context) -> Bound<Plan> {
    let mut binder =
        Binder { context, scopes: Vec::new(), named: Vec::new(), inputs: 0, nesting: 0, depth: 0, terms: 0 };
    binder.query(&parse(sql)?)
}

fn count(expr: &ast::Expr) -> Bound<u64> {
    let number = expr.to_string().parse::<u32>();
    number
        .map(u64::from)
        .map_err(|_| format!("`{}` must be a whole number, 0 or more", clip(&expr.to_string(), 40)))
}

/// The column of `expr` that a group does not have one value of.
fn ungrouped<'a>(expr: &'a Expr, plan: &Plan, groups: &[Expr]) -> Option<&'a str> {
    let inside = |inner: &'a Expr| ungrouped(inner, plan, groups);
    match &expr.op {
        _ if groups.contains(expr) => None,
        Op::Aggregate { .. } => None,
        Op::Column(column) => plan.inputs.iter().any(|input| input.id == column.input).then(|| column.name()),
        Op::Over(_) => expr.args[0].children().chain(expr.children().skip(1)).find_map(inside),
        _ => expr.children().find_map(inside),
    }
}

impl Binder<'_> {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("expressions are bound inside a SELECT")
    }

    fn query(&mut self, query: &ast::Query) -> Bound<Plan> {
        if self.nesting > MAX_NESTING {
            return Err(too_deep());
        }
        if query.with.as_ref().is_some_and(|with| with.recursive) {
            return Err("recursion is not supported; join a table of links once for each step".into());
        }
        if !query.locks.is_empty()
            || query.for_clause.is_some()
            || !query.pipe_operators.is_empty()
            || query.settings.is_some()
        {
            return Err(unsupported(query));
        }
        let in_reach = self.named.len();
        self.named.extend(query.with.iter().flat_map(|with| &with.cte_tables).cloned().map(Arc::new));
        self.nesting += 1;
        let plan = match &*query.body {
            SetExpr::Select(select) => {
                self.scopes.push(Scope { windows: select.named_window.clone(), ..Scope::default() });
                let plan = self.select(select, query);
                self.scopes.pop();
                plan
            }
            SetExpr::Query(inner)
                if query.order_by.is_none() && query.limit_clause.is_none() && query.fetch.is_none() =>
            {
                self.query(inner)
            }
            SetExpr::SetOperation { op, .. } => Err(format!(
                "{op} is not supported. Tables with one header are listed as one; otherwise use a join or IN"
            )),
            SetExpr::Values(_) => Err("VALUES would be literal data; select from a table".into()),
            other => Err(unsupported(other)),
        };
        self.nesting -= 1;
        self.named.truncate(in_reach);
        plan
    }

    fn outputs(&mut self, items: &[SelectItem]) -> Bound<Vec<Output>> {
        let mut outputs = Vec::new();
        for item in items {
            let (expr, alias) = match item {
                SelectItem::UnnamedExpr(expr) => (self.expr(expr)?, None),
                SelectItem::ExprWithAlias { expr, alias } => (self.expr(expr)?, Some(alias.value.clone())),
                SelectItem::Wildcard(options) => {
                    outputs.extend(self.all_columns(None, options)?);
                    continue;
                }
                SelectItem::QualifiedWildcard(
                    ast::SelectItemQualifiedWildcardKind::ObjectName(table),
                    options,
                ) => {
                    outputs.extend(self.all_columns(Some(table), options)?);
                    continue;
                }
                other => return Err(unsupported(other)),
            };
            self.scope().aliases.extend(alias.clone().map(|alias| (alias, expr.clone())));
            let name = alias
                .clone()
                .unwrap_or_else(|| crate::text::capitalised(&Words(self.context.language).expr(&expr)));
            let name = if let (Op::Column(column), None) = (&expr.op, &alias) {
                column.name().to_owned()
            } else {
                name
            };
            outputs.push(Output { alias, name, expr });
        }
        let distinct = names::distinct(outputs.iter().map(|output| output.name.clone()));
        outputs.iter_mut().zip(distinct).for_each(|(output, name)| output.name = name);
        if outputs.is_empty() || outputs.len() > crate::import::MAX_COLUMNS {
            Err("select 1 to 1,900 columns".into())
        } else {
            Ok(outputs)
        }
    }

    /// In `GROUP BY` and `ORDER BY`, a number is an output's position.
    fn key(&mut self, key: &ast::Expr, outputs: &[Output], prefers_alias: bool) -> Bound<Expr> {
        if let (ast::Expr::Identifier(name), true) = (key, prefers_alias)
            && let Some(output) = outputs.iter().find(|output| output.name.eq_ignore_ascii_case(&name.value))
        {
            return Ok(output.expr.clone());
        }
        let expr = self.expr(key)?;
        let Some(value) = expr.value() else { return Ok(expr) };
        let output = value.number().and_then(|position| outputs.get((position as usize).checked_sub(1)?));
        output
            .map(|output| output.expr.clone())
            .ok_or_else(|| format!("{key} is no column or column's position; a name goes in double quotes"))
    }

    fn sort(&mut self, by: Expr, options: &ast::OrderByOptions) -> Bound<Sort> {
        match &options.sort {
            Some(OrderBySort::Using(operator)) => Err(unsupported(operator)),
            sort => Ok(Sort {
                by,
                is_descending: *sort == Some(OrderBySort::Desc),
                blanks_first: options.nulls_first == Some(true),
            }),
        }
    }

    fn select(&mut self, select: &ast::Select, query: &ast::Query) -> Bound<Plan> {
        let is_foreign = select.into.is_some()
            || select.prewhere.is_some()
            || select.exclude.is_some()
            || matches!(select.distinct, Some(ast::Distinct::On(_)))
            || !(select.lateral_views.is_empty()
                && select.connect_by.is_empty()
                && select.sort_by.is_empty())
            || !(select.cluster_by.is_empty() && select.distribute_by.is_empty());
        if is_foreign {
            return Err(unsupported(select));
        }
        let mut plan = Plan {
            inputs: self.from(&select.from)?,
            is_distinct: select.distinct == Some(ast::Distinct::Distinct),
            ..Plan::default()
        };
        plan.outputs = self.outputs(&select.projection)?;
        let mut condition =
            |clause: &Option<ast::Expr>| clause.as_ref().map(|clause| self.condition(clause)).transpose();
        (plan.filter, plan.having, plan.qualify) =
            (condition(&select.selection)?, condition(&select.having)?, condition(&select.qualify)?);
        from::require_keys(&plan)?;
        let groups = match &select.group_by {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => plan
                .outputs
                .iter()
                .map(|output| output.expr.clone())
                .filter(|expr| !expr.aggregates() && !expr.has_window())
                .collect(),
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => {
                keys.iter().map(|key| self.key(key, &plan.outputs, false)).collect::<Bound<Vec<_>>>()?
            }
            other => return Err(unsupported(other)),
        };
        match query.order_by.as_ref().map(|order| &order.kind) {
            None => {}
            Some(OrderByKind::All(options)) => {
                plan.order = plan
                    .outputs
                    .iter()
                    .map(|output| self.sort(output.expr.clone(), options))
                    .collect::<Bound<_>>()?;
            }
            Some(OrderByKind::Expressions(keys)) => {
                for key in keys {
                    let by = self.key(&key.expr, &plan.outputs, true)?;
                    plan.order.push(self.sort(by, &key.options)?);
                }
            }
        }
        (plan.limit, plan.offset) = cut(select, query)?;

        let by_row =
            || plan.filter.iter().chain(&groups).chain(plan.inputs.iter().flat_map(|input| &input.on));
        if by_row().any(Expr::aggregates) || by_row().chain(&plan.having).any(Expr::has_window) {
            return Err("WHERE, ON and GROUP BY see one row at a time; use HAVING for an aggregate, and QUALIFY for a window".into());
        }
        if !groups.is_empty() || plan.having.is_some() || plan.exprs().any(Expr::aggregates) {
            let outputs = plan.outputs.iter().map(|output| &output.expr);
            let mut shown = outputs
                .chain(&plan.having)
                .chain(&plan.qualify)
                .chain(plan.order.iter().map(|sort| &sort.by));
            if let Some(name) = shown.find_map(|expr| ungrouped(expr, &plan, &groups)) {
                return Err(format!(
                    "\"{name}\" may have several values in a group. Add it to GROUP BY or aggregate it; for the row with the largest value, use ORDER BY and LIMIT 1"
                ));
            }
            plan.groups = Some(groups);
        }
        if let Some(sort) = plan
            .order
            .iter()
            .find(|sort| plan.is_distinct && plan.outputs.iter().all(|output| output.expr != sort.by))
        {
            return Err(format!(
                "with DISTINCT, select what you order by: {}",
                Words(Language::English).expr(&sort.by)
            ));
        }
        Ok(plan)
    }
}

fn cut(select: &ast::Select, query: &ast::Query) -> Bound<(Option<u64>, u64)> {
    let (limit, offset) = match &query.limit_clause {
        None => (None, None),
        Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
        Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
            (limit.as_ref(), offset.as_ref().map(|it| &it.value))
        }
        Some(other) => return Err(unsupported(other)),
    };
    let limit = match (&query.fetch, &select.top) {
        (Some(fetch), _) if fetch.percent => return Err(unsupported(fetch)),
        (Some(fetch), _) => Some(fetch.quantity.as_ref().map_or(Ok(1), count)?),
        (_, Some(ast::Top { percent: false, quantity: Some(ast::TopQuantity::Constant(count)), .. })) => {
            Some((*count).min(u32::MAX.into()))
        }
        (_, Some(top)) => return Err(unsupported(top)),
        (None, None) => limit.map(count).transpose()?,
    };
    Ok((limit, offset.map_or(Ok(0), count)?))
}
