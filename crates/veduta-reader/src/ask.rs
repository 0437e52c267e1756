//! A request for data as typed objects, before the table has filled in what it leaves unsaid.

use std::hash::{Hash, Hasher};

use veduta_core::action::Layout;
use veduta_core::quantity::Quantity;
use veduta_table::period::Period;

use crate::words::Quality;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    Sum,
    Mean,
    Median,
    Minimum,
    Maximum,
}

/// From the shortest to the longest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Hour,
    Weekday,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Ratio,
    /// A ratio, times a hundred.
    Percent,
    Plus,
    Minus,
    /// How much more the first is than the second, as a percentage of the second.
    Growth,
    Times,
}

/// Fields are numbered as in the view.
#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    Field(usize),
    /// The measure that the request is about, where a condition leaves it unsaid.
    Main,
    Step(Step, usize),
    Bin(usize, f64),
    Count,
    Different(usize),
    /// How many other rows a cell names.
    Links(usize),
    Aggregate(Aggregate, Box<Self>),
    /// Over several columns of one row.
    Across(Aggregate, Vec<usize>),
    /// In one period.
    At(Box<Self>, When),
    /// Over the rows that pass.
    Only(Box<Self>, Box<Test>),
    Combined(Operator, Box<Self>, Box<Self>),
    /// Over all the result's rows that share these keys.
    Overall(Box<Self>, Vec<Self>),
    /// Up to this step of the first key, among the rows that share the others.
    Running(Box<Self>, Vec<Self>),
    /// Likewise in the step before or, given a month or quarter, in the same one of the year before.
    Previous(Box<Self>, Vec<Self>, Option<Step>),
    /// In another unit, with the factor that gives it.
    Converted(Box<Self>, f64, String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cycle {
    Weekday,
    Month,
    Quarter,
}

#[derive(Debug, Clone, PartialEq)]
pub enum When {
    Year(i32),
    /// Any other period, as it was written.
    Period(Period, String),
    /// From one weekday, month or quarter to another, in any year. They count from 1.
    Part(Cycle, i32, i32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Below,
    AtMost,
    Equal,
    AtLeast,
    Above,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operand {
    Number(Quantity),
    Expr(Expr),
    /// The same measure of another subject.
    Subject(String),
}

/// A value as the request gives it, with the cells that it stands for.
#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    pub field: usize,
    pub text: String,
    pub cells: Vec<String>,
    /// Those cells are lists, and it is one of their members.
    pub is_member: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Span {
    Among(Vec<When>),
    Range(When, When),
    Bound(Sign, When),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    /// `is_either` where the request joins them with "or", and so does not set them side by side.
    Among {
        values: Vec<Named>,
        is_either: bool,
    },
    Compare(Expr, Sign, Operand),
    Dated(usize, Span),
    /// It is yes, more than zero, or not empty.
    Has(usize),
    /// The rows that some subjects' cells name, and that theirs name in turn. `is_exact` leaves out nearer ones.
    Linked {
        from: Vec<Named>,
        through: Vec<usize>,
        is_exact: bool,
        is_backward: bool,
    },
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// How a request brings a column in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Use {
    #[default]
    Plain,
    With,
    By,
    Versus,
    Each,
    X,
    Y,
    Color,
    Facet,
    Order,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Mention {
    pub expr: Expr,
    pub how: Use,
}

/// What a superlative picks among.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Noun {
    Rows,
    Label,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rank {
    /// None for a bare "top".
    pub quality: Option<Quality>,
    pub is_low: bool,
    pub by: Option<Expr>,
    pub noun: Option<Noun>,
    pub is_plural: bool,
    pub count: Option<u32>,
    /// As a percentage of all.
    pub share: Option<f64>,
    pub skipped: u32,
    /// All the others are wanted.
    pub is_inverted: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sort {
    pub by: Option<Expr>,
    pub quality: Option<Quality>,
    pub is_ascending: Option<bool>,
    /// By the rows' names, or by their dates.
    pub is_alphabetical: bool,
    pub is_chronological: bool,
    /// "In order", which starts from the least.
    pub is_natural: bool,
    pub is_reversed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Change {
    /// Its word asks for a difference, as "growth" does and "varies" does not.
    pub is_amount: bool,
    /// Its word is one for the size of a gap.
    pub is_difference: bool,
    /// Some(true) for "fell".
    pub is_down: Option<bool>,
    /// The step before, which each is set against.
    pub on_previous: Option<Step>,
    /// It is shown beside its measure, and not in its place.
    pub is_extra: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bins {
    Any,
    Width(f64),
    Count(u32),
}

/// What a request says of the picture.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Look {
    /// The kind that it names, or the plainer one that takes the same rows.
    pub layout: Option<Layout>,
    /// The kind that it names, where that is not `layout`.
    pub kind: Option<Layout>,
    pub is_doughnut: bool,
    /// It asks for a page of whatever the source has.
    pub is_digest: bool,
    /// It asks for things with their prices, as customers are to see them.
    pub is_menu: bool,
    /// It picks some marks out by name, so dots need theirs.
    pub names_marks: bool,
    pub is_stacked: bool,
    pub is_flat: Option<bool>,
    /// "flag", "logo" or "picture", or none if they are not wanted.
    pub pictures: Option<Option<&'static str>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ask {
    pub mentions: Vec<Mention>,
    /// How the rows themselves are mentioned, if they are.
    pub rows: Option<Use>,
    /// Their names are one of the columns that it lists.
    pub lists_names: bool,
    /// A follow-up has added to the facts that were chosen for it.
    pub keeps_facts: bool,
    pub hidden: Vec<usize>,
    pub tests: Vec<Test>,
    /// The test that a share is of, among `tests`.
    pub part: Option<usize>,
    /// For measures that have none of their own.
    pub aggregate: Option<Aggregate>,
    /// "Average monthly sales" is the mean of each month's sum.
    pub inner_step: Option<Step>,
    pub rank: Option<Rank>,
    /// How many rows the request says that there are: "the eight planets".
    pub expected: Option<u32>,
    pub sort: Option<Sort>,
    pub change: Option<Change>,
    pub bins: Option<Bins>,
    pub unit: Option<String>,
    pub look: Look,
    pub is_share: bool,
    pub is_running: bool,
    pub is_altogether: bool,
    pub is_how_much: bool,
    pub is_relation: bool,
    pub is_comparison: bool,
    pub is_distribution: bool,
    pub is_list: bool,
    pub is_over_time: bool,
    pub is_all_time: bool,
    pub is_latest: bool,
    /// In a follow-up: it adds to what there is, or takes its place.
    pub adds: bool,
    pub replaces: bool,
    /// What follow-ups have added to a top N, or taken from it.
    pub also: Vec<Named>,
    pub less: Vec<Named>,
}

// Its numbers are never NaN.
impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::mem::discriminant(self), self.fields()).hash(state);
    }
}

impl Expr {
    pub fn aggregate(self, aggregate: Aggregate) -> Self {
        Self::Aggregate(aggregate, Box::new(self))
    }

    pub fn at(self, when: When) -> Self {
        Self::At(Box::new(self), when)
    }

    pub fn combined(self, operator: Operator, other: Self) -> Self {
        Self::Combined(operator, Box::new(self), Box::new(other))
    }

    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Combined(_, a, b) => vec![a, b],
            Self::Aggregate(_, inner)
            | Self::At(inner, _)
            | Self::Only(inner, _)
            | Self::Converted(inner, ..) => vec![inner],
            Self::Overall(inner, _) | Self::Running(inner, _) | Self::Previous(inner, ..) => vec![inner],
            _ => Vec::new(),
        }
    }

    pub fn any(&self, holds: &dyn Fn(&Self) -> bool) -> bool {
        holds(self) || self.children().into_iter().any(|child| child.any(holds))
    }

    /// With each outermost part that `change` has an answer for replaced.
    pub fn map(&self, change: &dyn Fn(&Self) -> Option<Self>) -> Self {
        let inner = |inner: &Self| Box::new(inner.map(change));
        change(self).unwrap_or_else(|| match self {
            Self::Aggregate(aggregate, of) => Self::Aggregate(*aggregate, inner(of)),
            Self::At(of, when) => Self::At(inner(of), when.clone()),
            Self::Only(of, test) => Self::Only(inner(of), test.clone()),
            Self::Combined(operator, a, b) => Self::Combined(*operator, inner(a), inner(b)),
            Self::Overall(of, keys) => Self::Overall(inner(of), keys.clone()),
            Self::Running(of, keys) => Self::Running(inner(of), keys.clone()),
            Self::Previous(of, keys, in_year) => Self::Previous(inner(of), keys.clone(), *in_year),
            Self::Converted(of, factor, unit) => Self::Converted(inner(of), *factor, unit.clone()),
            leaf => leaf.clone(),
        })
    }

    pub fn fields(&self) -> Vec<usize> {
        match self {
            Self::Field(field)
            | Self::Step(_, field)
            | Self::Bin(field, _)
            | Self::Different(field)
            | Self::Links(field) => vec![*field],
            Self::Across(_, fields) => fields.clone(),
            Self::Only(inner, test) => [inner.fields(), test.fields()].concat(),
            _ => self.children().into_iter().flat_map(Self::fields).collect(),
        }
    }

    /// The field that it is mainly about.
    pub fn field(&self) -> Option<usize> {
        self.fields().first().copied()
    }

    pub fn is_summary(&self) -> bool {
        self.any(&|part| matches!(part, Self::Aggregate(..) | Self::Count | Self::Different(_)))
    }

    pub fn has_window(&self) -> bool {
        self.any(&|part| matches!(part, Self::Overall(..) | Self::Running(..) | Self::Previous(..)))
    }

    /// Without its aggregates.
    pub fn bare(&self) -> Self {
        self.map(&|part| if let Self::Aggregate(_, inner) = part { Some(inner.bare()) } else { None })
    }
}

impl Sign {
    pub fn opposite(self) -> Option<Self> {
        match self {
            Self::Below => Some(Self::AtLeast),
            Self::AtMost => Some(Self::Above),
            Self::Equal => None,
            Self::AtLeast => Some(Self::Below),
            Self::Above => Some(Self::AtMost),
        }
    }

    pub fn mirrored(self) -> Self {
        [Self::Above, Self::AtLeast, Self::Equal, Self::AtMost, Self::Below][self as usize]
    }

    pub fn sql(self) -> &'static str {
        ["<", "<=", "=", ">=", ">"][self as usize]
    }
}

impl Test {
    pub fn among(values: Vec<Named>) -> Self {
        Self::Among { values, is_either: false }
    }

    pub fn negated(self) -> Self {
        if let Self::Not(inner) = self { *inner } else { Self::Not(Box::new(self)) }
    }

    /// The simple tests that it is made of.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Not(inner) => inner.leaves(),
            Self::All(tests) | Self::Any(tests) => tests.iter().flat_map(Self::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    pub fn try_map<E>(&self, change: &mut dyn FnMut(&Self) -> Result<Self, E>) -> Result<Self, E> {
        let mut all =
            |tests: &[Self]| tests.iter().map(|test| test.try_map(change)).collect::<Result<_, E>>();
        Ok(match self {
            Self::All(tests) => Self::All(all(tests)?),
            Self::Any(tests) => Self::Any(all(tests)?),
            Self::Not(inner) => Self::Not(Box::new(inner.try_map(change)?)),
            leaf => change(leaf)?,
        })
    }

    /// With `change` applied to each side of its comparisons.
    pub fn map_exprs(&self, change: &dyn Fn(&Expr) -> Expr) -> Self {
        let Ok(changed) = self.try_map::<std::convert::Infallible>(&mut |leaf| {
            Ok(match leaf {
                Self::Compare(left, sign, Operand::Expr(right)) => {
                    Self::Compare(change(left), *sign, Operand::Expr(change(right)))
                }
                Self::Compare(left, sign, right) => Self::Compare(change(left), *sign, right.clone()),
                other => other.clone(),
            })
        });
        changed
    }

    /// What it looks at, which a list of its rows shows.
    pub fn exprs(&self) -> Vec<Expr> {
        let of_leaf = |leaf: &Self| match leaf {
            Self::Among { values, .. } => vec![Expr::Field(values[0].field)],
            Self::Compare(left, _, Operand::Expr(right)) if !right.is_summary() || left.is_summary() => {
                vec![left.clone(), right.clone()]
            }
            Self::Compare(left, ..) => vec![left.clone()],
            Self::Dated(field, _) | Self::Has(field) => vec![Expr::Field(*field)],
            _ => Vec::new(),
        };
        self.leaves().into_iter().flat_map(of_leaf).collect()
    }

    pub fn fields(&self) -> Vec<usize> {
        self.exprs().iter().flat_map(Expr::fields).collect()
    }

    /// The values that it keeps of a field.
    pub fn values_of(&self, field: usize) -> Option<&[Named]> {
        match self {
            Self::Among { values, .. } if values[0].field == field => Some(values),
            _ => None,
        }
    }
}

impl Named {
    pub fn whole(field: usize, cell: &str) -> Self {
        Self { field, text: cell.to_owned(), cells: vec![cell.to_owned()], is_member: false }
    }
}

impl When {
    /// From the start of time, for putting periods in order.
    pub fn position(&self) -> (i32, i32, i32) {
        match self {
            Self::Year(year) => (*year, 0, 0),
            Self::Period(Period { start, .. }, _) => {
                (start.year().into(), start.month().into(), start.day().into())
            }
            Self::Part(_, first, _) => (0, *first, 0),
        }
    }
}
