//! Tables, joins, and the columns that they bring into view.

use std::sync::Arc;

use itertools::Itertools;
use sqlparser::ast::{self, JoinConstraint, JoinOperator, TableFactor};

use super::{Binder, Bound, MAX_INPUTS, parse, unsupported};
use crate::query::Context;
use crate::query::plan::{ColumnOf, Comparison, Expr, Input, Op, Output, Plan, Relation};
use crate::{Value, names};

pub struct Visible {
    table: String,
    name: String,
    expr: Expr,
    /// `USING` made it one with a column of an earlier table.
    is_merged: bool,
}

/// "sales.csv" reaches us in two parts.
fn dotted(name: &ast::ObjectName) -> String {
    name.0
        .iter()
        .map(|part| part.as_ident().map_or_else(|| part.to_string(), |ident| ident.value.clone()))
        .join(".")
}

fn is_key_of(condition: &Expr, input: usize) -> bool {
    let is_only = |side: &Expr, own: bool| {
        side.columns().next().is_some() && side.columns().all(|column| (column.input == input) == own)
    };
    matches!(condition.op, Op::Compare(Comparison::Equal) | Op::Same)
        && [[0, 1], [1, 0]]
            .iter()
            .any(|[a, b]| is_only(&condition.args[*a], true) && is_only(&condition.args[*b], false))
}

/// Every joined table must be tied to the others by a key, in `ON` or in `WHERE`.
pub fn require_keys(plan: &Plan) -> Bound<()> {
    let is_keyed = |input: &Input| {
        input
            .on
            .iter()
            .chain(&plan.filter)
            .flat_map(Expr::conjuncts)
            .any(|condition| is_key_of(condition, input.id))
    };
    // One row, such as a grand total, multiplies nothing.
    let is_one_row = |input: &Input| matches!(&input.relation, Relation::Plan(plan) if plan.groups.as_ref().is_some_and(Vec::is_empty));
    match plan.inputs.iter().skip(1).all(|input| is_keyed(input) || is_one_row(input)) {
        true => Ok(()),
        false => {
            Err("a join needs a key, as in JOIN b ON a.id = b.id; a cross join would multiply the rows"
                .into())
        }
    }
}

impl Binder<'_> {
    /// Binds a query that sees no row of those around it.
    fn apart(&mut self, bind: impl FnOnce(&mut Self) -> Bound<Plan>) -> Bound<Plan> {
        let own = self.scopes.pop();
        let plan = bind(self);
        self.scopes.extend(own);
        plan
    }

    fn relation(&mut self, name: &str) -> Bound<Relation> {
        if let Some(at) =
            self.named.iter().rposition(|named| named.alias.name.value.eq_ignore_ascii_case(name))
        {
            let later = self.named.split_off(at);
            let plan =
                self.apart(|binder| binder.query(&later[0].query)).map(|plan| renamed(plan, &later[0].alias));
            self.named.extend(later);
            return Ok(Relation::Plan(Arc::new(plan?)));
        }
        let Context { tables, earlier, .. } = self.context;
        if let Some(at) = earlier.iter().position(|(id, _)| id.eq_ignore_ascii_case(name)) {
            let (scopes, named) = (std::mem::take(&mut self.scopes), std::mem::take(&mut self.named));
            self.context.earlier = &earlier[..at];
            let plan = parse(&earlier[at].1).and_then(|query| self.query(&query));
            (self.context.earlier, self.scopes, self.named) = (earlier, scopes, named);
            return Ok(Relation::Plan(Arc::new(plan?)));
        }
        let by_name = names::matching(name, tables.iter().map(|table| table.name.as_str()));
        let is_file = |at: &usize| {
            tables[*at].source.eq_ignore_ascii_case(name) && tables[*at].form == crate::Form::AsWritten
        };
        let found = if by_name.is_empty() { (0..tables.len()).filter(is_file).collect() } else { by_name };
        match found[..] {
            [only] => Ok(Relation::Table(tables[only].clone())),
            _ if tables.is_empty() => {
                Err("there are no tables; give a spreadsheet or a folder with --library".into())
            }
            _ => {
                let known = tables
                    .iter()
                    .map(|table| table.name.as_str())
                    .chain(earlier.iter().map(|(id, _)| id.as_str()));
                Err(format!(
                    "there is no table \"{}\". The nearest are {}",
                    crate::text::clip(name, 80),
                    names::nearest(name, known, '"')
                ))
            }
        }
    }

    fn input(&mut self, factor: &TableFactor) -> Bound<Input> {
        let (relation, name, alias) = match factor {
            TableFactor::Table { name, alias, args: None, version: None, sample: None, .. } => {
                (self.relation(&dotted(name))?, dotted(name), alias)
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                let plan = self.apart(|binder| binder.query(subquery))?;
                (Relation::Plan(Arc::new(alias.iter().fold(plan, renamed))), String::new(), alias)
            }
            other => return Err(format!("{}. A query reads only the library's tables", unsupported(other))),
        };
        self.inputs += 1;
        if self.inputs > MAX_INPUTS {
            return Err(format!(
                "a query may read tables and subqueries {MAX_INPUTS} times in all; simplify it"
            ));
        }
        let (id, table) = (self.inputs, alias.as_ref().map_or(name, |alias| alias.name.value.clone()));
        let types = match &relation {
            Relation::Table(table) => table.columns.iter().map(|column| column.ty.clone()).collect_vec(),
            Relation::Plan(plan) => plan.outputs.iter().map(|output| output.expr.ty.clone()).collect(),
        };
        for (at, ty) in types.into_iter().enumerate() {
            let column = ColumnOf { input: id, relation: relation.clone(), at };
            let name = alias
                .as_ref()
                .and_then(|alias| alias.columns.get(at))
                .map_or(column.name(), |own| &own.name.value)
                .to_owned();
            self.scope().columns.push(Visible {
                table: table.clone(),
                name,
                expr: Expr::new(Op::Column(column), [], ty),
                is_merged: false,
            });
        }
        Ok(Input { id, relation, on: None, is_optional: false })
    }

    fn using(&mut self, names: &[ast::ObjectName], earlier: usize) -> Bound<Expr> {
        let mut conditions = Vec::new();
        for name in names.iter().map(dotted) {
            let (left, right) = self.scope().columns.split_at_mut(earlier);
            let find = |side: &[Visible]| {
                let found = names::matching(&name, side.iter().map(|column| column.name.as_str()));
                found
                    .first()
                    .copied()
                    .ok_or_else(|| format!("both tables need a column \"{name}\" to be joined on it"))
            };
            let (a, b) = (find(left)?, find(right)?);
            right[b].is_merged = true;
            let (a, b) = (left[a].expr.clone(), right[b].expr.clone());
            conditions.push(self.compare(Comparison::Equal, a, b)?);
        }
        Ok(Expr::condition(Op::And, conditions))
    }

    pub fn from(&mut self, from: &[ast::TableWithJoins]) -> Bound<Vec<Input>> {
        let mut inputs = Vec::new();
        for tables in from {
            inputs.push(self.input(&tables.relation)?);
            for join in &tables.joins {
                let (constraint, is_optional) = match &join.join_operator {
                    JoinOperator::Join(on) | JoinOperator::Inner(on) | JoinOperator::CrossJoin(on) => {
                        (on, false)
                    }
                    JoinOperator::Left(on) | JoinOperator::LeftOuter(on) => (on, true),
                    _ => return Err(
                        "only JOIN and LEFT JOIN are supported; put first the table whose rows must all stay"
                            .into(),
                    ),
                };
                let earlier = self.scope().columns.len();
                let input = self.input(&join.relation)?;
                let on = match constraint {
                    JoinConstraint::On(condition) => Some(self.condition(condition)?),
                    JoinConstraint::Using(names) => Some(self.using(names, earlier)?),
                    JoinConstraint::None => None,
                    _ => return Err("name the join's key, with ON or USING".into()),
                };
                inputs.push(Input { on, is_optional, ..input });
            }
        }
        if inputs.is_empty() {
            Err("a query needs FROM and a table; a literal is never data".into())
        } else {
            Ok(inputs)
        }
    }

    pub fn column(&mut self, table: Option<&str>, name: &str) -> Bound<Expr> {
        let is_in_view = |column: &&Visible| {
            table.map_or(!column.is_merged, |table| names::key(table) == names::key(&column.table))
        };
        for (depth, scope) in self.scopes.iter().rev().enumerate() {
            let columns = scope.columns.iter().filter(is_in_view).collect_vec();
            let found = names::matching(name, columns.iter().map(|column| column.name.as_str()));
            let alias = scope
                .aliases
                .iter()
                .rfind(|(alias, _)| table.is_none() && depth == 0 && alias.eq_ignore_ascii_case(name));
            match (&found[..], alias) {
                ([only], alias) if alias.is_none() || columns[*only].name.eq_ignore_ascii_case(name) => {
                    return Ok(columns[*only].expr.clone());
                }
                (_, Some((_, expr))) => {
                    self.terms += expr.parts().len()
                        + expr.parts().iter().filter_map(|part| part.subquery()).count() * 500;
                    return Ok(expr.clone());
                }
                ([], None) => {}
                (several, None) => {
                    let full = several
                        .iter()
                        .map(|at| format!("{}.\"{}\"", columns[*at].table, columns[*at].name))
                        .join(" or ");
                    return Err(format!("\"{name}\" could be {full}; say which"));
                }
            }
        }
        let all = || self.scopes.iter().rev().flat_map(|scope| &scope.columns);
        if let Some(table) = table.filter(|_| all().filter(is_in_view).count() == 0) {
            return Err(format!(
                "\"{table}\" is not in FROM, which has {}",
                names::nearest(table, all().map(|column| column.table.as_str()), '"')
            ));
        }
        let is_value = |column: &&Visible| {
            column.expr.source_column().is_some_and(|own| own.values.iter().any(|value| value == name))
        };
        let hint = all()
            .find(is_value)
            .map(|column| format!(". As a value of \"{}\", it goes in single quotes", column.name));
        let nearest = names::nearest(name, all().filter(is_in_view).map(|column| column.name.as_str()), '"');
        Err(format!(
            "there is no column \"{}\". The nearest are {nearest}{}",
            crate::text::clip(name, 80),
            hint.unwrap_or_default()
        ))
    }

    pub fn all_columns(
        &mut self,
        table: Option<&ast::ObjectName>,
        options: &ast::WildcardAdditionalOptions,
    ) -> Bound<Vec<Output>> {
        let excluded = match &options.opt_exclude {
            _ if options.opt_ilike.is_some()
                || options.opt_except.is_some()
                || options.opt_replace.is_some()
                || options.opt_rename.is_some() =>
            {
                return Err(unsupported(options));
            }
            Some(ast::ExcludeSelectItem::Single(name)) => vec![self.column(None, &dotted(name))?],
            Some(ast::ExcludeSelectItem::Multiple(names)) => {
                names.iter().map(|name| self.column(None, &dotted(name))).try_collect()?
            }
            None => Vec::new(),
        };
        let table = table.map(dotted);
        let is_chosen = |column: &&Visible| {
            table.as_ref().map_or(!column.is_merged, |table| names::key(table) == names::key(&column.table))
                && !excluded.contains(&column.expr)
        };
        let chosen = self.scope().columns.iter().filter(is_chosen);
        let outputs = chosen
            .map(|column| Output { alias: None, name: column.name.clone(), expr: column.expr.clone() })
            .collect_vec();
        self.terms += outputs.len();
        if outputs.is_empty() {
            Err(format!("\"{}\" is not in FROM", table.unwrap_or_default()))
        } else {
            Ok(outputs)
        }
    }
}

fn renamed(mut plan: Plan, alias: &ast::TableAlias) -> Plan {
    for (output, own) in plan.outputs.iter_mut().zip(&alias.columns) {
        (output.name, output.alias) = (own.name.value.clone(), Some(own.name.value.clone()));
    }
    plan
}

/// A value as its column spells it, where the query has it in another case.
pub fn as_listed(column: &Expr, text: &str) -> Value {
    let values = column.source_column().map_or(&[][..], |column| &column.values);
    let alike = values.iter().filter(|value| value.to_lowercase() == text.trim().to_lowercase());
    Value::Text(alike.exactly_one().map_or(text, String::as_str).to_owned())
}
