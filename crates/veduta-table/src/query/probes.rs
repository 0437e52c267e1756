//! The checks that need the rows. Each is a small query of its own.

use std::sync::Arc;

use itertools::Itertools;

use super::plan::{Aggregate, ColumnOf, Comparison, Expr, Op, Plan, Relation};
use super::reading::Words;
use super::sql::{Writer, literal};
use super::{Context, Engine};
use crate::text::{Language, contains_phrase};
use crate::{Field, Form, Kind, Table, Value, names};

/// A join that multiplies rows shows it long before its end.
const FIRST_JOINED_ROWS: usize = 20_000;
const NEAREST_AMONG: usize = 100_000;
const NAMED_CELLS: usize = 3;
const NAMED_BLANKS: usize = 300;

pub struct Prober<'a> {
    pub writer: &'a Writer<'a>,
    pub engine: &'a mut dyn Engine,
    pub context: Context<'a>,
}

/// Rows that a figure leaves out, since they have no value for it.
pub struct Blanks {
    pub column: String,
    pub count: usize,
    pub subjects: Vec<String>,
}

fn english(expr: &Expr) -> String {
    Words(Language::English).expr(expr)
}

/// Each aggregate's function and argument.
fn aggregated(plan: &Plan) -> impl Iterator<Item = (Aggregate, &Expr)> {
    plan.parts().filter_map(|part| match part.op {
        Op::Aggregate { function, is_filtered, .. } if part.args.len() > usize::from(is_filtered) => {
            Some((function, &part.args[0]))
        }
        _ => None,
    })
}

/// An order's total stands in its first line, and is not that line's.
fn splits_whole(plan: &Plan, table: &Table) -> Option<String> {
    let lines = table.lines.as_ref()?;
    let among = |expr: &Expr, names: &[String]| {
        let mut columns = expr.parts().into_iter().filter_map(Expr::source_column);
        columns.find(|column| names.contains(&column.name)).map(|column| column.name.clone())
    };
    let whole = aggregated(plan).find_map(|(_, amount)| among(amount, &lines.once))?;
    let part = plan.groups.iter().flatten().chain(&plan.filter).find_map(|key| among(key, &lines.own))?;
    Some(format!(
        "\"{whole}\" is that of a whole \"{}\", and cannot be parted by \"{part}\". Use an amount that each row has.",
        lines.key
    ))
}

impl Prober<'_> {
    fn first(&mut self, sql: &str) -> Result<Option<Vec<Value>>, String> {
        Ok(self.engine.rows(sql, 1)?.pop())
    }

    /// Refuses a value that no row has, since a misspelling would select nothing, or exclude nothing.
    pub fn values_occur(&mut self, plan: &Plan) -> Result<(), String> {
        for test in plan.parts() {
            let is_equality = matches!(
                test.op,
                Op::Compare(Comparison::Equal | Comparison::NotEqual) | Op::Among | Op::Same
            );
            let Some((table, at)) = test.args.first().and_then(Expr::origin).filter(|_| is_equality) else {
                continue;
            };
            let column = &table.columns[at];
            let values = test.args[1..]
                .iter()
                .filter_map(Expr::value)
                .filter(|_| column.ty.kind == Kind::Text || column.ty.kind.is_date());
            for value in
                values.filter(|value| !column.values.iter().any(|known| Some(known.as_str()) == value.text()))
            {
                let rows = self.writer.rows_of(table, &[at]);
                if self.first(&format!("SELECT 1 FROM ({rows}) WHERE o{at} = {}", literal(value)))?.is_some()
                {
                    continue;
                }
                let known = self.engine.rows(
                    &format!("SELECT DISTINCT o{at} FROM ({rows}) WHERE o{at} NOT NULL"),
                    NEAREST_AMONG,
                )?;
                let known = known.iter().flatten().map(Value::to_string).collect_vec();
                let nearest = names::nearest(&value.to_string(), known.iter().map(String::as_str), '\'');
                let hint = if value.text() == Some("") { ". For blanks, write IS NULL" } else { "" };
                return Err(format!(
                    "no row has '{}' in \"{}\". The nearest values are {nearest}{hint}",
                    crate::text::clip(&value.to_string(), 80),
                    column.name
                ));
            }
        }
        Ok(())
    }

    /// Which inputs have a row that stands in several of the joined rows. Refuses a join in which all have.
    fn repeated_inputs(&mut self, plan: &Plan) -> Result<Vec<usize>, String> {
        if plan.inputs.len() == 1 || plan.is_correlated() {
            return Ok(Vec::new());
        }
        let ids = plan.inputs.iter().map(|input| format!("i{0}.id AS i{0}", input.id)).join(", ");
        let tests = plan
            .inputs
            .iter()
            .map(|input| format!("count(i{0}) > count(DISTINCT i{0})", input.id))
            .join(", ");
        let mut repeated = Vec::new();
        for limit in [FIRST_JOINED_ROWS as i64, -1] {
            let sql = format!(
                "SELECT count(*), {tests} FROM (SELECT {ids} {} LIMIT {limit})",
                self.writer.source(plan)
            );
            let row = self.first(&sql)?.unwrap_or_default();
            repeated = plan
                .inputs
                .iter()
                .zip(&row[1..])
                .filter(|(_, is)| **is == Value::Number(1.0))
                .map(|(input, _)| input.id)
                .collect();
            let is_set = plan.is_distinct && plan.groups.is_none();
            if repeated.len() == plan.inputs.len() && !is_set {
                let keys = plan
                    .inputs
                    .iter()
                    .flat_map(|input| &input.on)
                    .flat_map(Expr::columns)
                    .map(|column| format!("\"{}\"", column.name()));
                return Err(format!(
                    "this join multiplies rows: its key ({}) has the same value several times on both sides. Join on more columns, or group one side by the key first",
                    keys.unique().join(", ")
                ));
            }
            if row[0] != Value::Number(FIRST_JOINED_ROWS as f64) {
                break;
            }
        }
        Ok(repeated)
    }

    /// Whether every column of `expr` is one that a join has repeated, here or in a subquery.
    fn is_repeated(&mut self, expr: &Expr, repeated: &[usize]) -> Result<bool, String> {
        let mut any = false;
        for column in expr.columns() {
            any = match &column.relation {
                _ if repeated.contains(&column.input) => true,
                Relation::Plan(inner) if inner.groups.is_none() && !inner.is_distinct => {
                    let repeated = self.repeated_inputs(inner)?;
                    self.is_repeated(&inner.outputs[column.at].expr, &repeated)?
                }
                _ => false,
            };
            if !any {
                break;
            }
        }
        Ok(any)
    }

    pub fn joins_hold(&mut self, plan: &Plan) -> Result<(), String> {
        let repeated = self.repeated_inputs(plan)?;
        for (_, amount) in aggregated(plan)
            .filter(|(function, _)| matches!(function, Aggregate::Sum | Aggregate::Mean | Aggregate::Median))
        {
            // A count in disguise, such as SUM(CASE … THEN 1 ELSE 0 END), is of the joined rows.
            let has_amounts = amount
                .parts()
                .iter()
                .any(|part| matches!(part.op, Op::Column(_)) && part.ty.kind.is_measure());
            let is_count = amount.op == Op::Case
                && amount.args.iter().skip(1).step_by(2).all(|result| result.value().is_some());
            if has_amounts && !is_count && self.is_repeated(amount, &repeated)? {
                return Err(format!(
                    "the join repeats \"{}\" for each row that it matches, so it would be counted several times. Aggregate each table in a subquery, and join those",
                    english(amount)
                ));
            }
        }
        Ok(())
    }

    /// Two different values of `what` among the rows that go into one figure.
    fn differs_in_a_group(
        &mut self,
        plan: &Plan,
        what: &str,
        given: &Expr,
    ) -> Result<Option<Vec<Value>>, String> {
        let windows = plan.parts().filter_map(|part| {
            if let Op::Over(window) = &part.op {
                matches!(part.args[0].op, Op::Aggregate { .. }).then_some(window)
            } else {
                None
            }
        });
        let groupings = windows
            .map(|window| &window.partition)
            .chain(&plan.groups)
            .filter(|keys| !keys.iter().any(Expr::aggregates));
        for keys in groupings.filter(|_| !plan.is_correlated() && !given.aggregates()) {
            let keys = keys.iter().map(|key| self.writer.expr(key)).chain(["NULL".into()]).join(", ");
            let (source, given) = (self.writer.source(plan), self.writer.expr(given));
            let sql = format!(
                "SELECT min({what}), max({what}) {source} AND {given} NOT NULL GROUP BY {keys} HAVING min({what}) <> max({what})"
            );
            if let Some(pair) = self.first(&sql)? {
                return Ok(Some(pair));
            }
        }
        Ok(None)
    }

    pub fn units_agree(&mut self, plan: &Plan) -> Result<(), String> {
        let unit = self.writer.unit(plan);
        for (_, amount) in
            aggregated(plan).filter(|(function, amount)| *function != Aggregate::Count && amount.ty.is_mixed)
        {
            let name = english(amount);
            if unit == "NULL" {
                return Err(format!("\"{name}\" mixes columns of different units; aggregate each by itself"));
            }
            if let Some(pair) = self.differs_in_a_group(plan, &unit, amount)? {
                let unit_column = |part: &Expr| {
                    part.origin().and_then(|(table, at)| {
                        Some(table.columns[table.columns[at].unit_column?].name.clone())
                    })
                };
                let by = amount
                    .parts()
                    .into_iter()
                    .find_map(unit_column)
                    .map_or("their unit".into(), |name| format!("\"{name}\""));
                return Err(format!(
                    "\"{name}\" has mixed units, such as {} and {}. Group or filter the rows by {by}",
                    pair[0], pair[1]
                ));
            }
        }
        Ok(())
    }

    /// Sheets with one header may be a budget and its actuals, or a copy.
    fn adds_across(&mut self, plan: &Plan, input: usize, table: &Table) -> Result<Option<String>, String> {
        const ASKING: [&str; 12] = [
            "all sheets",
            "all the sheets",
            "all files",
            "all the files",
            "every sheet",
            "every file",
            "both sheets",
            "both files",
            "across",
            "combined",
            "所有",
            "合并",
        ];
        let is_asked = ASKING.iter().any(|phrase| contains_phrase(self.context.request, phrase));
        let is_chosen =
            plan.filter.iter().flat_map(Expr::columns).any(|column| (column.input, column.at) == (input, 0));
        let Some((_, amount)) = aggregated(plan).find(|(function, _)| *function == Aggregate::Sum) else {
            return Ok(None);
        };
        if table.form != Form::Stacked || table.columns[0].ty.kind.is_date() || is_asked || is_chosen {
            return Ok(None);
        }
        Ok(self.differs_in_a_group(plan, &format!("i{input}.o0"), amount)?.map(|pair| {
            format!("A sum adds rows of \"{}\" to rows of \"{}\", which may be a copy or another version. Use one, or ask for all sheets combined.", pair[0], pair[1])
        }))
    }

    /// The cells that could not be read, among the rows that the plan would otherwise use.
    fn odd_cells(
        &mut self,
        plan: &Plan,
        input: usize,
        table: &Arc<Table>,
        at: usize,
    ) -> Result<Option<String>, String> {
        let cells = table.parts.iter().enumerate().flat_map(|(place, part)| {
            part.odd
                .iter()
                .filter(move |cell| part.fields[at] == Field::Stored(cell.column))
                .map(move |cell| (place, part, cell))
        });
        let mut cells = cells
            .map(|(place, part, cell)| (self.writer.id(table, place, cell.row), part, cell))
            .collect_vec();
        let is_it = |column: &ColumnOf| (column.input, column.at) == (input, at);
        let decides_join = plan.inputs.iter().flat_map(|input| &input.on).flat_map(Expr::columns).any(is_it);
        if !cells.is_empty() && !plan.is_correlated() && !decides_join {
            let others = plan
                .filter
                .iter()
                .flat_map(Expr::conjuncts)
                .filter(|condition| !condition.columns().any(is_it));
            let conditions = others.map(|condition| format!(" AND {}", self.writer.expr(condition))).join("");
            let ids = cells.iter().map(|(id, ..)| id).join(", ");
            let met = self.engine.rows(
                &format!(
                    "SELECT DISTINCT i{input}.id {} WHERE i{input}.id IN ({ids}){conditions}",
                    self.writer.joined(plan)
                ),
                cells.len(),
            )?;
            let met: rustc_hash::FxHashSet<u64> =
                met.iter().filter_map(|row| Some(row[0].number()? as u64)).collect();
            cells.retain(|(id, ..)| met.contains(id));
        }
        let named = cells.iter().take(NAMED_CELLS).map(|(_, part, cell)| {
            let sheet = if part.sheet.is_empty() { String::new() } else { format!(" ({})", part.sheet) };
            let file =
                if table.form == Form::Pages { String::new() } else { format!(" of {}{sheet}", part.file) };
            format!("\"{}\" in {}{file}", cell.text, cell.place)
        });
        let more =
            cells.len().checked_sub(NAMED_CELLS).filter(|more| *more > 0).map(|more| format!("{more} more"));
        let column = &table.columns[at];
        Ok((!cells.is_empty()).then(|| {
            format!(
                "In \"{}\", {} could not be read as a {}, and was left out. Correct or clear it.",
                column.name,
                named.chain(more).join(", "),
                column.ty.kind.name()
            )
        }))
    }

    /// Why the result may not be what the files mean.
    pub fn doubts(&mut self, plan: &Plan) -> Result<Vec<String>, String> {
        let mut doubts = Vec::new();
        let unit = self.writer.unit(plan);
        let mixed = plan
            .order
            .iter()
            .map(|sort| &sort.by)
            .find(|by| by.ty.is_mixed && plan.groups.is_none() && !plan.is_correlated());
        if let Some(by) = mixed {
            let sql = format!(
                "SELECT min({unit}), max({unit}) {} HAVING min({unit}) <> max({unit})",
                self.writer.source(plan)
            );
            doubts.extend(self.first(&sql)?.map(|pair| {
                format!(
                    "\"{}\" is put in order across units such as {} and {}. Filter the rows to one unit.",
                    english(by),
                    pair[0],
                    pair[1]
                )
            }));
        }
        for (input, table) in plan.tables() {
            for at in self.writer.used_columns(input) {
                let column = &table.columns[at];
                doubts.extend(
                    column
                        .doubt
                        .as_ref()
                        .map(|doubt| format!("In \"{}\" of {}, {doubt}.", column.name, table.source)),
                );
                doubts.extend(self.odd_cells(plan, input, table, at)?);
            }
            let picks = |test: &&Expr| {
                matches!(test.op, Op::Compare(Comparison::Equal) | Op::Among)
                    && test.args[0].ty.kind == Kind::Text
            };
            let is_chosen = plan.filter.iter().flat_map(Expr::conjuncts).any(|test| picks(&test));
            let compares = plan.groups.is_some() || !plan.order.is_empty();
            doubts.extend(
                table
                    .overlap
                    .iter()
                    .filter(|_| compares && !is_chosen)
                    .map(|why| format!("In {}, {why}.", table.name)),
            );
            let names_its_parts = plan
                .filter
                .iter()
                .flat_map(Expr::conjuncts)
                .filter(picks)
                .flat_map(Expr::columns)
                .any(|column| (column.input, column.at) == (input, 0));
            let lacks = table.unread_part.iter().filter(|_| !names_its_parts);
            doubts.extend(lacks.map(|file| format!("{} may lack the rows of {file}, which could not be read. Mend it, or move it out of its folder.", table.name)));
            doubts.extend(splits_whole(plan, table));
            doubts.extend(self.adds_across(plan, input, table)?);
        }
        Ok(doubts)
    }

    /// The rows that an aggregate, or a top N, passes over for want of a value.
    pub fn blanks(&mut self, plan: &Plan) -> Result<Vec<Blanks>, String> {
        let ranked =
            plan.order.first().filter(|_| plan.limit.is_some() && plan.groups.is_none()).map(|sort| &sort.by);
        let measured = aggregated(plan)
            .filter(|(function, _)| *function != Aggregate::Count)
            .map(|(_, amount)| amount)
            .chain(ranked);
        let has_blanks = |part: &&Expr| {
            part.ty.kind.is_measure() && part.source_column().is_some_and(|column| column.blanks > 0)
        };
        let columns = measured
            .flat_map(Expr::parts)
            .filter(has_blanks)
            .unique_by(|column| english(column))
            .collect_vec();
        let label = plan
            .outputs
            .iter()
            .map(|output| &output.expr)
            .find(|expr| expr.ty.kind == Kind::Text && expr.origin().is_some() && plan.groups.is_none());
        let mut found = Vec::new();
        for column in columns.into_iter().filter(|_| !plan.is_correlated()) {
            let label = label.map_or("NULL".into(), |label| self.writer.expr(label));
            let sql = format!(
                "SELECT {label}, sum(count(*)) OVER () {} AND {} IS NULL GROUP BY 1",
                self.writer.source(plan),
                self.writer.expr(column)
            );
            let rows = self.engine.rows(&sql, NAMED_BLANKS)?;
            let Some(count) = rows.first().and_then(|row| row[1].number()) else { continue };
            let subjects = rows.iter().filter_map(|row| row[0].text()).map(str::to_owned).collect();
            found.push(Blanks { column: english(column), count: count as usize, subjects });
        }
        Ok(found)
    }
}
