//! A plan as SQLite's SQL. Names are ours and literals are quoted, so no text of the query's author is run.
//!
//! Beside its outputs `o0`, `o1`… each row carries `id`, its place in the order; `n`, how many source rows stand behind it;
//! `s`, the first of those; and `u`, its unit where units differ by row.

use std::sync::Arc;

use itertools::Itertools;

use super::plan::{
    Aggregate, Arithmetic, Comparison, DatePart, Expr, Function, Input, Op, Plan, Ranking, Relation, Sort,
};
use super::quoted;
use crate::period::{Grain, MONTHS};
use crate::{Field, Kind, Part, Table, Value};

/// A source row's id is its part's place in the statement, and then this many bits for its row.
pub const ROW_BITS: u32 = 32;
pub const SAMPLED_ROWS: usize = 20;
/// SQLite joins at most 500 with `UNION ALL`.
const UNION_WIDTH: usize = 200;

pub struct Writer<'a> {
    /// Each table that the statement reads, with the place of its first part among all parts.
    tables: Vec<(&'a Arc<Table>, usize)>,
    /// Each input's columns that the statement uses.
    used: Vec<(usize, usize)>,
    /// Each input's totals that the statement names, by column.
    named: Vec<(usize, usize, &'a str)>,
}

pub fn literal(value: &Value) -> String {
    match value {
        Value::Blank => "NULL".into(),
        Value::Number(number) => format!("({number:?})"),
        Value::Text(text) => quoted(text, '\''),
    }
}

fn union(selects: &[String]) -> String {
    match selects.len() > UNION_WIDTH {
        true => union(
            &selects.chunks(UNION_WIDTH).map(|some| format!("SELECT * FROM ({})", union(some))).collect_vec(),
        ),
        false => selects.join(" UNION ALL "),
    }
}

/// The moment at which a date of this grain starts, as ISO text.
fn start(date: &str, grain: Grain) -> String {
    match grain {
        Grain::Year => format!("(CAST({date} AS INT) || '-01-01')"),
        Grain::Span | Grain::Named => format!("(substr({date}, 1, 4) || '-01-01')"),
        Grain::Quarter => format!(
            "replace(replace(replace(replace({date}, 'Q1', '01-01'), 'Q2', '04-01'), 'Q3', '07-01'), 'Q4', '10-01')"
        ),
        Grain::Month => format!("({date} || '-01')"),
        Grain::Day | Grain::Time => date.to_owned(),
    }
}

fn sign(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "<>",
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::Greater => ">",
        Comparison::AtLeast => ">=",
    }
}

fn direction(sort: &Sort) -> String {
    format!(
        "{} NULLS {}",
        if sort.is_descending { "DESC" } else { "ASC" },
        if sort.blanks_first { "FIRST" } else { "LAST" }
    )
}

impl<'a> Writer<'a> {
    pub fn of(statement: &'a Plan) -> Self {
        let plans = statement.plans();
        let tables = plans
            .iter()
            .flat_map(|plan| plan.tables())
            .map(|(_, table)| table)
            .unique_by(|table| Arc::as_ptr(table));
        let placed =
            tables.scan(0, |next, table| Some((table, std::mem::replace(next, *next + table.parts.len()))));
        let parts = || plans.iter().flat_map(|plan| plan.parts());
        let used = parts().filter_map(|part| {
            if let Op::Column(column) = &part.op { Some((column.input, column.at)) } else { None }
        });
        let tests = parts().filter(|part| matches!(part.op, Op::Compare(Comparison::Equal) | Op::Among));
        let named = tests.flat_map(|test| {
            let mut column = &test.args[0];
            while let Op::Column(super::plan::ColumnOf { relation: Relation::Plan(plan), at, .. }) =
                &column.op
            {
                column = &plan.outputs[*at].expr;
            }
            let place =
                if let Op::Column(column) = &column.op { Some((column.input, column.at)) } else { None };
            test.args[1..].iter().filter_map(move |value| Some((place?.0, place?.1, value.value()?.text()?)))
        });
        Self { tables: placed.collect(), used: used.unique().collect(), named: named.collect() }
    }

    pub fn tables(&self) -> impl Iterator<Item = &'a Arc<Table>> {
        self.tables.iter().map(|(table, _)| *table)
    }

    /// The id of a row of one of a table's parts.
    pub fn id(&self, table: &Arc<Table>, part: usize, row: u32) -> u64 {
        let first =
            self.tables.iter().find(|(known, _)| Arc::ptr_eq(known, table)).map_or(0, |(_, first)| *first);
        ((first + part) as u64) << ROW_BITS | u64::from(row)
    }

    /// The table, part and row that an id stands for.
    pub fn row_of(&self, id: u64) -> Option<(&'a Arc<Table>, &'a Part, u32)> {
        let place = (id >> ROW_BITS) as usize;
        let (table, first) = *self.tables.iter().rfind(|(_, first)| *first <= place)?;
        Some((table, table.parts.get(place - first)?, id as u32))
    }

    pub fn used_columns(&self, input: usize) -> impl Iterator<Item = usize> {
        self.used.iter().filter(move |(own, _)| *own == input).map(|(_, at)| *at)
    }

    /// For each column of an input, the labels of the total rows that are left out.
    pub fn totals(&self, input: usize, table: &'a Table) -> impl Iterator<Item = (usize, Vec<&'a String>)> {
        let unnamed = move |(at, column): (usize, &'a crate::Column)| {
            (at, column.totals.iter().filter(|label| !self.named.contains(&(input, at, label))).collect_vec())
        };
        table.columns.iter().enumerate().map(unnamed).filter(|(_, labels)| !labels.is_empty())
    }

    /// Some columns of all of a table's rows, totals included.
    pub fn rows_of(&self, table: &Arc<Table>, columns: &[usize]) -> String {
        let select = |(place, part): (usize, &Part)| {
            let field = |at: &usize| match &part.fields[*at] {
                Field::Stored(stored) => format!(", c{stored} AS o{at}"),
                Field::Constant(value) => format!(", {} AS o{at}", literal(value)),
            };
            let offset = Some(self.id(table, place, 0))
                .filter(|offset| *offset > 0)
                .map(|offset| format!(" + {offset}"));
            format!(
                "SELECT rowid{} AS id{} FROM {}",
                offset.unwrap_or_default(),
                columns.iter().map(field).join(""),
                part.stored
            )
        };
        union(&table.parts.iter().enumerate().map(select).collect_vec())
    }

    fn unit_columns(&self, input: usize, table: &Table) -> Vec<usize> {
        self.used_columns(input).filter_map(|at| table.columns[at].unit_column).unique().collect()
    }

    fn input(&self, input: &Input, is_joined: bool) -> String {
        let rows = match &input.relation {
            Relation::Plan(plan) if is_joined || !plan.order.is_empty() => self.ordered(plan, true),
            Relation::Plan(plan) => self.ordered(plan, false),
            Relation::Table(table) => {
                let totals = self.totals(input.id, table).collect_vec();
                let label = (table.form == crate::Form::Stacked).then_some(0);
                let columns = self
                    .used_columns(input.id)
                    .chain(self.unit_columns(input.id, table))
                    .chain(totals.iter().map(|(at, _)| *at));
                let rows = self.rows_of(table, &columns.chain(label).unique().collect_vec());
                let is_data = |(at, labels): &(usize, Vec<&String>)| {
                    format!(
                        "coalesce(o{at}, '') NOT IN ({})",
                        labels.iter().map(|label| quoted(label, '\'')).join(", ")
                    )
                };
                if totals.is_empty() {
                    rows
                } else {
                    format!("SELECT * FROM ({rows}) WHERE {}", totals.iter().map(is_data).join(" AND "))
                }
            }
        };
        format!("({rows}) AS i{}", input.id)
    }

    /// `FROM` with its joins, and no `WHERE`.
    pub fn joined(&self, plan: &Plan) -> String {
        let joined = |(at, input): (usize, &Input)| {
            let on = input.on.as_ref().map(|on| format!(" ON {}", self.expr(on))).unwrap_or_default();
            let word = [if input.is_optional { "LEFT JOIN" } else { "JOIN" }, "FROM"][usize::from(at == 0)];
            format!("{word} {}{on}", self.input(input, plan.inputs.len() > 1))
        };
        plan.inputs.iter().enumerate().map(joined).join(" ")
    }

    /// `FROM` and `WHERE`, to which conditions can be added with `AND`.
    pub fn source(&self, plan: &Plan) -> String {
        format!(
            "{} WHERE {}",
            self.joined(plan),
            plan.filter.as_ref().map_or("1".into(), |filter| self.expr(filter))
        )
    }

    /// A source row's unit, where units differ by row.
    pub fn unit(&self, plan: &Plan) -> String {
        let of_input = |input: &Input| match &input.relation {
            Relation::Table(table) => {
                self.unit_columns(input.id, table).iter().map(|at| format!("i{}.o{at}", input.id)).collect()
            }
            Relation::Plan(inner) if inner.outputs.iter().any(|output| output.expr.ty.is_mixed) => {
                vec![format!("i{}.u", input.id)]
            }
            Relation::Plan(_) => Vec::new(),
        };
        let units = plan.inputs.iter().flat_map(of_input).collect_vec();
        if units.is_empty() {
            "NULL".into()
        } else {
            format!("nullif(concat_ws(' and ', {}), '')", units.join(", "))
        }
    }

    fn key(&self, expr: &Expr) -> String {
        if expr.ty.kind == Kind::Date(Grain::Named) {
            format!("calendar({})", self.expr(expr))
        } else {
            self.expr(expr)
        }
    }

    /// All of a plan's rows in no order, with its sort keys as `k0`, `k1`…
    fn unordered(&self, plan: &Plan) -> String {
        // Sums that differ only by binary noise are a tie.
        let key = |sort: &Sort| {
            if sort.by.ty.kind.is_measure() && sort.by.origin().is_none() {
                format!("rounded({}, NULL)", self.expr(&sort.by))
            } else {
                self.key(&sort.by)
            }
        };
        let outputs = plan
            .outputs
            .iter()
            .enumerate()
            .map(|(at, output)| format!("{} AS o{at}", self.expr(&output.expr)));
        let keys = plan.order.iter().enumerate().map(|(at, sort)| format!("{} AS k{at}", key(sort)));
        let qualify = plan.qualify.iter().map(|condition| format!("{} AS q", self.expr(condition)));
        let is_derived = |input: &&Input| matches!(input.relation, Relation::Plan(_));
        let counts = plan
            .inputs
            .iter()
            .filter(is_derived)
            .map(|input| format!("coalesce(i{}.n, 1)", input.id))
            .collect_vec();
        // A joined row stands for as many rows as its largest part, but a grand total beside it adds none.
        let count = counts.first().filter(|_| is_derived(&&plan.inputs[0])).map_or("1", String::as_str);
        let samples = plan
            .inputs
            .iter()
            .map(|input| format!("i{}.{}", input.id, if is_derived(&input) { "s" } else { "id" }))
            .collect_vec();
        let sample = if let [only] = &samples[..] {
            only.clone()
        } else {
            format!("concat_ws(',', {})", samples.join(", "))
        };
        let (id, unit) = (format!("i{}.id", plan.inputs[0].id), self.unit(plan));
        let (carried, grouping) = match &plan.groups {
            None => (format!("{id} AS id, {count} AS n, {sample} AS s, {unit} AS u"), String::new()),
            Some(groups) => {
                let by = (!groups.is_empty())
                    .then(|| format!(" GROUP BY {}", groups.iter().map(|key| self.expr(key)).join(", ")));
                let having = plan.having.as_ref().map(|having| format!(" HAVING {}", self.expr(having)));
                let count = if count == "1" { "count(*)".into() } else { format!("total({count})") };
                let unit = if unit == "NULL" { unit } else { format!("min({unit})") };
                (
                    format!("min({id}) AS id, {count} AS n, sample({sample}) AS s, {unit} AS u"),
                    by.into_iter().chain(having).join(""),
                )
            }
        };
        let mut sql = format!(
            "SELECT {}, {carried} {}{grouping}",
            outputs.chain(keys).chain(qualify).join(", "),
            self.source(plan)
        );
        if plan.qualify.is_some() {
            sql = format!("SELECT * FROM ({sql}) WHERE q");
        }
        if plan.is_distinct {
            let outputs = (0..plan.outputs.len()).map(|at| format!("o{at}")).join(", ");
            let keys = (0..plan.order.len()).map(|at| format!(", k{at}")).join("");
            sql = format!(
                "SELECT {outputs}{keys}, min(id) AS id, total(n) AS n, sample(s) AS s, min(u) AS u FROM ({sql}) GROUP BY {outputs}"
            );
        }
        sql
    }

    fn sorting(plan: &Plan) -> Vec<String> {
        plan.order.iter().enumerate().map(|(at, sort)| format!("k{at} {}", direction(sort))).collect()
    }

    /// The rows that are inside the plan's cut, and those tied with them.
    fn cut(&self, plan: &Plan) -> String {
        let (rows, keys) = (self.unordered(plan), Self::sorting(plan));
        let order = keys.iter().map(String::as_str).chain(["id"]).join(", ");
        let (offset, end) = (plan.offset, plan.offset + plan.limit.unwrap_or(0));
        if !plan.keeps_ties() {
            let limit = plan.limit.map_or(-1, |limit| limit as i64);
            return if limit < 0 && offset == 0 {
                rows
            } else {
                format!("SELECT * FROM ({rows}) ORDER BY {order} LIMIT {limit} OFFSET {offset}")
            };
        }
        // Windows sort all that they are given, so rows past the last one inside the cut go first.
        let first = &plan.order[0];
        let last = format!("(SELECT k0 FROM whole ORDER BY {} LIMIT 1 OFFSET {})", keys[0], end - 1);
        let near = format!(
            "coalesce(k0 {} {last}, {} OR {last} IS NULL)",
            if first.is_descending { ">=" } else { "<=" },
            if first.blanks_first { "k0 IS NULL" } else { "0" }
        );
        let keys = keys.join(", ");
        format!(
            "WITH whole AS ({rows}) SELECT * FROM (SELECT *, rank() OVER peers AS tie_start, count(*) OVER peers AS tie_end, \
            row_number() OVER (ORDER BY {order}) AS place FROM whole WHERE {near} WINDOW peers AS (ORDER BY {keys})) \
            WHERE CASE WHEN k0 IS NULL THEN place > {offset} AND place <= {end} ELSE tie_end > {offset} AND tie_start <= {end} END"
        )
    }

    /// A plan's rows for another to read. Numbered, their ids follow its order and are all different.
    fn ordered(&self, plan: &Plan, is_numbered: bool) -> String {
        if !is_numbered {
            return self.cut(plan);
        }
        let outputs = (0..plan.outputs.len()).map(|at| format!("o{at}")).join(", ");
        let order = Self::sorting(plan).into_iter().chain(["id".into()]).join(", ");
        format!(
            "SELECT {outputs}, row_number() OVER (ORDER BY {order}) AS id, n, s, u FROM ({})",
            self.cut(plan)
        )
    }

    /// The outputs, and then `n`, `s` and `u`. Where nothing else orders them, rows come as in their file.
    pub fn statement(&self, plan: &Plan) -> String {
        let outputs = (0..plan.outputs.len()).map(|at| format!("o{at}")).join(", ");
        let order = Self::sorting(plan).into_iter().chain(["id".into()]).join(", ");
        format!("SELECT {outputs}, n, CAST(s AS TEXT), u FROM ({}) ORDER BY {order}", self.cut(plan))
    }

    fn function(function: Function, args: &[String], of: Kind) -> String {
        let (x, all) = (&args[0], args.join(", "));
        let date = if let Kind::Date(grain) = of { start(x, grain) } else { String::new() };
        let part = |format: &str| format!("CAST(strftime('{format}', {date}) AS INT)");
        let named = |number: String, names: &[&str], first: usize| {
            format!(
                "CASE {number} {} END",
                names.iter().zip(first..).map(|(name, at)| format!("WHEN {at} THEN '{name}'")).join(" ")
            )
        };
        match function {
            Function::Round(places) => format!("rounded({x}, {places})"),
            Function::Floor => format!("floor({x})"),
            Function::Ceiling => format!("ceil({x})"),
            Function::Absolute => format!("abs({x})"),
            Function::Lower => format!("lower({x})"),
            Function::Upper => format!("upper({x})"),
            Function::Trim => format!("trim({x})"),
            Function::Length => format!("length({x})"),
            Function::Substring(from, length) => {
                format!("substr({x}, {from}, {})", length.unwrap_or(i32::MAX.into()))
            }
            Function::Joined => format!("({})", args.join(" || ")),
            Function::AsText => x.clone(),
            Function::FirstGiven => format!("coalesce({all})"),
            Function::BlankIf => format!("nullif({all})"),
            Function::Truncate(Grain::Year) => format!("CAST(substr({x}, 1, 4) AS REAL)"),
            Function::Truncate(Grain::Quarter) => {
                format!("(substr({date}, 1, 5) || 'Q' || ((substr({date}, 6, 2) + 2) / 3))")
            }
            Function::Truncate(Grain::Month) => format!("substr({date}, 1, 7)"),
            Function::Truncate(_) => format!("substr({date}, 1, 10)"),
            Function::Week => format!("date({date}, '-6 days', 'weekday 1')"),
            Function::Part(DatePart::Quarter) => format!("(({} + 2) / 3)", part("%m")),
            Function::Part(DatePart::Month) => part("%m"),
            Function::Part(DatePart::Day) => part("%d"),
            Function::Part(DatePart::Weekday) => part("%w"),
            Function::Part(DatePart::Hour) => part("%H"),
            Function::Part(DatePart::MonthName) => named(part("%m"), &MONTHS, 1),
            Function::Part(DatePart::DayName) => named(part("%u"), &crate::period::WEEKDAYS, 1),
            Function::DaysBetween => format!("(julianday({x}) - julianday({}))", args[1]),
        }
    }

    pub fn expr(&self, expr: &Expr) -> String {
        let reads_text = matches!(
            expr.op,
            Op::Like
                | Op::Function(
                    Function::Joined | Function::AsText | Function::Substring(..) | Function::Length
                )
        );
        let arg = |arg: &Expr| match &expr.op {
            _ if reads_text && arg.ty.kind.holds_numbers() => format!("spelt({})", self.expr(arg)),
            Op::Compare(Comparison::Equal | Comparison::NotEqual) | Op::Same | Op::Among
                if !arg.ty.kind.is_measure() =>
            {
                self.expr(arg)
            }
            // 0.1 + 0.2 is 0.3 in a spreadsheet.
            Op::Compare(_) if arg.ty.kind.is_measure() && arg.origin().is_none() && arg.value().is_none() => {
                format!("rounded({}, NULL)", self.expr(arg))
            }
            Op::Compare(_) => self.key(arg),
            _ => self.expr(arg),
        };
        let args = expr.args.iter().map(arg).collect_vec();
        let first = args.first().map_or("", String::as_str);
        match &expr.op {
            Op::Column(column) => format!("i{}.o{}", column.input, column.at),
            Op::Literal(value) => literal(value),
            Op::Negate => format!("(-{first})"),
            Op::Arithmetic(Arithmetic::Add) => format!("({first} + {})", args[1]),
            Op::Arithmetic(Arithmetic::Subtract) => format!("({first} - {})", args[1]),
            Op::Arithmetic(Arithmetic::Multiply) => format!("({first} * {})", args[1]),
            Op::Arithmetic(Arithmetic::Divide) => format!("(CAST({first} AS REAL) / {})", args[1]),
            Op::Arithmetic(Arithmetic::Remainder) => format!("remainder({first}, {})", args[1]),
            Op::Bin(width) => format!("(floor(rounded({first} / {width:?}, NULL)) * {width:?})"),
            Op::Compare(comparison) => format!("({first} {} {})", sign(*comparison), args[1]),
            Op::During(comparison, period, _) => {
                let Kind::Date(grain) = expr.args[0].ty.kind else { return "NULL".into() };
                let date = start(first, grain);
                let [from, until] = [period.start, period.end()]
                    .map(|moment| moment.strftime("%F %T").to_string().replace(" 00:00:00", ""));
                match comparison {
                    Comparison::Equal => format!("({date} >= '{from}' AND {date} < '{until}')"),
                    Comparison::NotEqual => format!("({date} < '{from}' OR {date} >= '{until}')"),
                    Comparison::Less => format!("({date} < '{from}')"),
                    Comparison::AtLeast => format!("({date} >= '{from}')"),
                    Comparison::AtMost => format!("({date} < '{until}')"),
                    Comparison::Greater => format!("({date} >= '{until}')"),
                }
            }
            Op::And => format!("({})", args.join(" AND ")),
            Op::Or => format!("({})", args.join(" OR ")),
            Op::Not => format!("(NOT {first})"),
            Op::IsBlank => format!("({first} IS NULL)"),
            Op::Same => format!("({first} IS {})", args[1]),
            Op::Among => format!("({first} IN ({}))", args[1..].join(", ")),
            Op::Like => format!("({first} LIKE {})", args[1]),
            Op::Case => {
                let whens =
                    args.iter().tuples().map(|(when, then)| format!("WHEN {when} THEN {then}")).join(" ");
                format!("CASE {whens} ELSE {} END", args[args.len() - 1])
            }
            Op::Function(function) => Self::function(*function, &args, expr.args[0].ty.kind),
            Op::Aggregate { function, is_distinct, is_filtered } => {
                let name = match function {
                    Aggregate::Count => "count",
                    Aggregate::Sum => "sum",
                    Aggregate::Mean => "avg",
                    Aggregate::Minimum => "min",
                    Aggregate::Maximum => "max",
                    Aggregate::Median => "median",
                };
                let filter = args
                    .last()
                    .filter(|_| *is_filtered)
                    .map(|condition| format!(" FILTER (WHERE {condition})"));
                let over = if args.len() > usize::from(*is_filtered) { first } else { "*" };
                format!(
                    "{name}({}{over}){}",
                    if *is_distinct { "DISTINCT " } else { "" },
                    filter.unwrap_or_default()
                )
            }
            Op::Over(window) => {
                let clause = |word: &str, keys: Vec<String>| {
                    if keys.is_empty() { String::new() } else { format!("{word} {} ", keys.join(", ")) }
                };
                let partition =
                    clause("PARTITION BY", window.partition.iter().map(|key| self.expr(key)).collect());
                let order = clause(
                    "ORDER BY",
                    window
                        .order
                        .iter()
                        .map(|sort| format!("{} {}", self.key(&sort.by), direction(sort)))
                        .collect(),
                );
                let reach = |rows: Option<u64>| rows.map_or("UNBOUNDED".into(), |rows| rows.to_string());
                let frame = window.rows.map(|[back, ahead]| {
                    format!("ROWS BETWEEN {} PRECEDING AND {} FOLLOWING", reach(back), reach(ahead))
                });
                format!("{first} OVER ({partition}{order}{})", frame.unwrap_or_default())
            }
            Op::Rank(Ranking::Rank) => "rank()".into(),
            Op::Rank(Ranking::Dense) => "dense_rank()".into(),
            Op::Rank(Ranking::RowNumber) => "row_number()".into(),
            Op::Lag(steps) => {
                format!("{}({first}, {}, {})", if *steps < 0 { "lead" } else { "lag" }, steps.abs(), args[1])
            }
            Op::AmongRows(plan) => format!("({first} IN (SELECT o0 FROM ({})))", self.cut(plan)),
            Op::Exists(plan) => format!("EXISTS (SELECT 1 FROM ({}))", self.cut(plan)),
            Op::Scalar(plan) => format!("(SELECT only(o0) FROM ({}))", self.cut(plan)),
        }
    }
}
