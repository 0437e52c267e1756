//! A query as typed objects.

use std::sync::Arc;

use crate::period::Grain;
use crate::{Column, Kind, Table, Type, Value};

/// One `SELECT`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    pub inputs: Vec<Input>,
    pub filter: Option<Expr>,
    /// Present where rows are aggregated, even into one.
    pub groups: Option<Vec<Expr>>,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
    pub outputs: Vec<Output>,
    pub is_distinct: bool,
    pub order: Vec<Sort>,
    pub limit: Option<u64>,
    pub offset: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Input {
    /// No other input of the statement has it.
    pub id: usize,
    pub relation: Relation,
    /// How it is joined to the inputs before it.
    pub on: Option<Expr>,
    /// Earlier rows with no partner in it are kept.
    pub is_optional: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Relation {
    Table(Arc<Table>),
    Plan(Arc<Plan>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    /// The query's own name for it, if it gave one.
    pub alias: Option<String>,
    pub name: String,
    pub expr: Expr,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sort {
    pub by: Expr,
    pub is_descending: bool,
    pub blanks_first: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
}

#[derive(Debug, Clone)]
pub struct ColumnOf {
    pub input: usize,
    pub relation: Relation,
    pub at: usize,
}

impl PartialEq for ColumnOf {
    fn eq(&self, other: &Self) -> bool {
        (self.input, self.at) == (other.input, other.at)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Op {
    Column(ColumnOf),
    Literal(Value),
    Negate,
    Arithmetic(Arithmetic),
    /// The lower edge of the bin of this width.
    Bin(f64),
    Compare(Comparison),
    /// A date against a period as it was written. With `Equal`, the date lies within it.
    During(Comparison, crate::period::Period, String),
    And,
    Or,
    Not,
    IsBlank,
    /// Equal, with a blank equal to a blank.
    Same,
    /// The first argument is among the others.
    Among,
    Like,
    /// Conditions and results in turn, and last what holds otherwise.
    Case,
    Function(Function),
    /// Over its first argument, if it has one. A condition on the rows comes last.
    Aggregate {
        function: Aggregate,
        is_distinct: bool,
        is_filtered: bool,
    },
    /// Its one argument is an aggregate or a window function.
    Over(Box<Window>),
    Rank(Ranking),
    /// The value so many rows before; after, if negative. A second argument stands in where there is none.
    Lag(i64),
    AmongRows(Arc<Plan>),
    Exists(Arc<Plan>),
    Scalar(Arc<Plan>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Function {
    Round(i32),
    Floor,
    Ceiling,
    Absolute,
    Lower,
    Upper,
    Trim,
    Length,
    /// From 1, and how many characters.
    Substring(i64, Option<i64>),
    Joined,
    AsText,
    FirstGiven,
    BlankIf,
    /// A date as the period that holds it.
    Truncate(Grain),
    /// The Monday of a date's week.
    Week,
    Part(DatePart),
    DaysBetween,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatePart {
    Quarter,
    Month,
    Day,
    /// From 0 for Sunday.
    Weekday,
    Hour,
    MonthName,
    DayName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    Count,
    Sum,
    Mean,
    Minimum,
    Maximum,
    Median,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    Rank,
    Dense,
    RowNumber,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Window {
    pub partition: Vec<Expr>,
    pub order: Vec<Sort>,
    /// How many rows it reaches back and ahead; none for all of them.
    pub rows: Option<[Option<u64>; 2]>,
}

impl ColumnOf {
    pub fn name(&self) -> &str {
        match &self.relation {
            Relation::Table(table) => &table.columns[self.at].name,
            Relation::Plan(plan) => &plan.outputs[self.at].name,
        }
    }
}

impl Expr {
    pub fn new(op: Op, args: impl Into<Vec<Self>>, ty: impl Into<Type>) -> Self {
        Self { op, args: args.into(), ty: ty.into() }
    }

    pub fn literal(value: Value) -> Self {
        let kind = if matches!(value, Value::Text(_)) { Kind::Text } else { Kind::Number };
        Self::new(Op::Literal(value), [], kind)
    }

    pub fn condition(op: Op, args: impl Into<Vec<Self>>) -> Self {
        Self::new(op, args, Kind::YesNo)
    }

    pub fn value(&self) -> Option<&Value> {
        if let Op::Literal(value) = &self.op { Some(value) } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        self.value()?.number()
    }

    pub fn is_null(&self) -> bool {
        self.value() == Some(&Value::Blank)
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let window = if let Op::Over(window) = &self.op { Some(window) } else { None };
        let keys = window
            .into_iter()
            .flat_map(|window| window.partition.iter().chain(window.order.iter().map(|sort| &sort.by)));
        self.args.iter().chain(keys)
    }

    /// Itself and all that is inside it, short of subqueries.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts = vec![self];
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            parts.extend(part.children());
            next += 1;
        }
        parts
    }

    pub fn subquery(&self) -> Option<&Plan> {
        if let Op::AmongRows(plan) | Op::Exists(plan) | Op::Scalar(plan) = &self.op {
            Some(plan)
        } else {
            None
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = &ColumnOf> {
        self.parts()
            .into_iter()
            .filter_map(|part| if let Op::Column(column) = &part.op { Some(column) } else { None })
    }

    /// The table's column that it is, through any number of subqueries.
    pub fn origin(&self) -> Option<(&Arc<Table>, usize)> {
        let Op::Column(column) = &self.op else { return None };
        match &column.relation {
            Relation::Table(table) => Some((table, column.at)),
            Relation::Plan(plan) => plan.outputs[column.at].expr.origin(),
        }
    }

    pub fn source_column(&self) -> Option<&Column> {
        self.origin().map(|(table, at)| &table.columns[at])
    }

    /// Whether it aggregates the rows of a group. Under a window, only an aggregate's own arguments can.
    pub fn aggregates(&self) -> bool {
        match self.op {
            Op::Aggregate { .. } => true,
            Op::Over(_) => self.args[0].children().chain(self.children().skip(1)).any(Self::aggregates),
            _ => self.children().any(Self::aggregates),
        }
    }

    pub fn has_window(&self) -> bool {
        self.parts().iter().any(|part| matches!(part.op, Op::Over(_)))
    }

    /// Whether it was worked out over several rows, here or in a subquery.
    pub fn is_summary(&self) -> bool {
        self.parts().iter().any(|part| match &part.op {
            Op::Column(ColumnOf { relation: Relation::Plan(plan), at, .. }) => {
                plan.outputs[*at].expr.is_summary()
            }
            op => matches!(op, Op::Aggregate { .. }),
        })
    }

    /// The conditions that `AND` joins in it.
    pub fn conjuncts(&self) -> Vec<&Self> {
        if self.op == Op::And { self.args.iter().flat_map(Self::conjuncts).collect() } else { vec![self] }
    }
}

impl Plan {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let conditions = self
            .inputs
            .iter()
            .flat_map(|input| &input.on)
            .chain(&self.filter)
            .chain(&self.having)
            .chain(&self.qualify);
        let outputs = self.outputs.iter().map(|output| &output.expr);
        outputs
            .chain(self.groups.iter().flatten())
            .chain(self.order.iter().map(|sort| &sort.by))
            .chain(conditions)
    }

    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        self.exprs().flat_map(Expr::parts)
    }

    /// Itself and every plan inside it.
    pub fn plans(&self) -> Vec<&Self> {
        let derived = self.inputs.iter().filter_map(|input| {
            if let Relation::Plan(plan) = &input.relation { Some(&**plan) } else { None }
        });
        std::iter::once(self)
            .chain(derived.chain(self.parts().filter_map(Expr::subquery)).flat_map(Self::plans))
            .collect()
    }

    /// The inputs that are tables, each with its id.
    pub fn tables(&self) -> impl Iterator<Item = (usize, &Arc<Table>)> {
        self.inputs.iter().filter_map(|input| {
            if let Relation::Table(table) = &input.relation { Some((input.id, table)) } else { None }
        })
    }

    /// Whether it refers to a row of a query around it, and so cannot be run alone.
    pub fn is_correlated(&self) -> bool {
        let plans = self.plans();
        let is_own = |id: usize| plans.iter().flat_map(|plan| &plan.inputs).any(|input| input.id == id);
        plans.iter().flat_map(|plan| plan.exprs()).flat_map(Expr::columns).any(|column| !is_own(column.input))
    }

    /// Whether rows that tie at its cut are all kept, as they are in a top N by an amount or a date.
    pub fn keeps_ties(&self) -> bool {
        self.limit.is_some_and(|limit| limit > 0)
            && self
                .order
                .first()
                .is_some_and(|sort| sort.by.ty.kind.is_measure() || sort.by.ty.kind.is_date())
    }

    /// Whether its rows come in an order that the query chose.
    pub fn is_ordered(&self) -> bool {
        let inherits = |input: &Input| matches!(&input.relation, Relation::Plan(plan) if plan.is_ordered());
        !self.order.is_empty() || self.groups.is_none() && self.inputs.first().is_some_and(inherits)
    }
}
