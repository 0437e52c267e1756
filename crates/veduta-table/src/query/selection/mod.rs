//! A query in the terms of a form: what is measured, by what, over which rows and in what order.

mod read;
mod write;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::read::Named;
use crate::Value;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// A table's name, or the id of one of the run's results.
    pub table: String,
    /// What a row stands for.
    #[serde(default)]
    pub groups: Vec<Term>,
    /// Either each has an aggregate, or none has.
    #[serde(default)]
    pub measures: Vec<Term>,
    /// A row must pass them all.
    #[serde(default)]
    pub filters: Vec<Filter>,
    pub order: Option<Sorting>,
    /// Only so many rows, and any that tie with the last.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Term {
    /// None for a count of rows.
    pub column: Option<String>,
    /// For a group of dates.
    pub step: Option<Step>,
    pub aggregate: Option<Summary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Weekday,
    Hour,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Summary {
    Sum,
    Mean,
    Median,
    Minimum,
    Maximum,
    Count,
    /// How many different values there are.
    Different,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub column: String,
    pub test: Test,
    /// Several for `is` and `is_not`, none for the tests of blanks, and otherwise one. A date may be any period, such as "2025-03".
    #[serde(default)]
    pub values: Vec<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    Is,
    IsNot,
    AtLeast,
    AtMost,
    Above,
    Below,
    Contains,
    IsBlank,
    IsNotBlank,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sorting {
    /// A place among the groups and then the measures, from 0.
    pub by: usize,
    pub descending: bool,
}

impl Term {
    pub fn of(column: &str) -> Self {
        Self { column: Some(column.to_owned()), ..Self::default() }
    }
}

impl Selection {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.groups.iter().chain(&self.measures)
    }

    /// Leaves out the rows that have a value. In a top five, no sixth takes their place.
    pub fn leave_out(&mut self, column: &str, value: Value) {
        self.limit = self.limit.map(|limit| limit.saturating_sub(1).max(1));
        if value.is_blank() {
            self.filters.push(Filter {
                column: column.to_owned(),
                test: Test::IsNotBlank,
                values: Vec::new(),
            });
            return;
        }
        let has = |test: Test, own: &Filter| own.column == column && own.test == test;
        let is_listed =
            |own: &&mut Filter| has(Test::Is, own) && own.values.len() > 1 && own.values.contains(&value);
        if let Some(listed) = self.filters.iter_mut().find(is_listed) {
            listed.values.retain(|own| *own != value);
        } else if let Some(others) = self.filters.iter_mut().find(|own| has(Test::IsNot, own)) {
            others.values.push(value);
        } else {
            self.filters.push(Filter { column: column.to_owned(), test: Test::IsNot, values: vec![value] });
        }
    }

    /// Whatever their order, and however they are shared out among filters.
    fn conditions_on(&self, column: &str) -> Vec<(u8, String)> {
        let own = self.filters.iter().filter(|own| own.column == column);
        own.flat_map(|own| {
            own.values
                .iter()
                .map(Value::to_string)
                .pad_using(1, |_| String::new())
                .map(|value| (own.test as u8, value))
        })
        .sorted()
        .collect()
    }

    /// With whatever changed between `from` and `to`.
    pub fn rebased(&self, from: &Self, to: &Self) -> Self {
        fn newer<T: PartialEq + Clone>(own: &T, from: &T, to: &T) -> T {
            if from == to { own } else { to }.clone()
        }
        let is_alike = |column: &str| self.conditions_on(column) == from.conditions_on(column);
        let added = to
            .filters
            .iter()
            .filter(|new| is_alike(&new.column) || !from.filters.contains(new))
            .cloned()
            .collect_vec();
        let gives_way = |own: &&Filter| {
            is_alike(&own.column)
                || from.filters.contains(own) && !to.filters.contains(own)
                || added.iter().any(|new| new.column == own.column && new.test != Test::IsNot)
        };
        let kept = self.filters.iter().filter(|own| !gives_way(own)).cloned().collect_vec();
        let is_new = |own: &&Term| {
            to.groups.iter().all(|group| group.column != own.column) && from.groups != to.groups
        };
        let further = self.groups.iter().skip(from.groups.len()).filter(is_new);
        let mut rebased = Self {
            table: self.table.clone(),
            groups: newer(&self.groups, &from.groups, &to.groups.iter().chain(further).cloned().collect()),
            measures: newer(&self.measures, &from.measures, &to.measures),
            filters: [kept, added].concat(),
            order: None,
            limit: newer(&self.limit, &from.limit, &to.limit),
        };
        let orderer = if from.order == to.order && from.groups == to.groups { self } else { to };
        rebased.order = orderer.order.and_then(|order| {
            let by = match order.by.checked_sub(orderer.groups.len()) {
                Some(measure) => rebased.groups.len() + measure.min(rebased.measures.len().checked_sub(1)?),
                None => order.by.min(rebased.groups.len().checked_sub(1)?),
            };
            Some(Sorting { by, ..order })
        });
        rebased
    }
}
