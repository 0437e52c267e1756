//! Whether two answers are the same, however their columns are named, ordered, rounded or turned.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use veduta_core::action::Layout;
use veduta_core::fact::Fact;
use veduta_core::quantity::rounds;
use veduta_core::text::{clip, contains_phrase, name_key, split_bracket};
use veduta_reader::Plan;
use veduta_table::period::Period;
use veduta_table::query::Answer;
use veduta_table::{Table, Value, names};

/// Up to this many rows, each is tried against each, which lets a quoted part of a cell stand for the whole.
const FEW_ROWS: usize = 300;

/// What a block shows, for holding it to its request.
#[derive(Debug, Default)]
pub struct Shown {
    pub headings: Vec<String>,
    /// For a result, the tables' columns that each of them is worked out from.
    pub reads: Vec<Vec<String>>,
    /// Those that are worked out over several rows: the place of each, and what it is.
    pub summaries: Vec<(usize, String)>,
    pub rows: Vec<Vec<Value>>,
    /// The first cell of each row, in the order drawn.
    pub order: Vec<Value>,
    /// For values that were counted into bins: their column, and how many they are.
    pub binned: Option<(Vec<String>, usize)>,
    /// Its block's place on the page, and that block's layout and reading if it has them.
    pub block: usize,
    pub drawn: Option<(Layout, String)>,
}

impl Shown {
    /// The `columns` of a result.
    pub fn of_result(answer: &Answer, columns: &[usize]) -> Self {
        let binned = answer.columns.iter().find(|column| column.bin.is_some());
        let summaries =
            columns.iter().map(|at| &answer.columns[*at]).enumerate().filter(|(_, own)| own.is_summary);
        Self {
            summaries: summaries.map(|(at, own)| (at, own.meaning.clone())).collect(),
            headings: columns.iter().map(|at| answer.columns[*at].name.clone()).collect(),
            reads: columns.iter().map(|at| answer.columns[*at].reads.clone()).collect(),
            rows: answer.rows.iter().map(|row| columns.iter().map(|at| row[*at].clone()).collect()).collect(),
            binned: binned.map(|column| {
                (column.reads.clone(), answer.lineage.iter().map(|lineage| lineage.count).sum())
            }),
            ..Self::default()
        }
    }

    /// A row for each subject. Each fact is there as it is written and as a number.
    pub fn of_facts(facts: &[Fact]) -> Self {
        let cells = |fact: &Fact| {
            [Value::Text(fact.value.clone())]
                .into_iter()
                .chain(fact.quantity.as_ref().map(|own| Value::Number(own.value)))
                .collect_vec()
        };
        let subjects = facts.iter().map(|fact| &fact.subject).unique().collect_vec();
        let row = |subject: &&String| {
            std::iter::once(Value::Text((*subject).clone()))
                .chain(facts.iter().filter(|fact| fact.subject == **subject).flat_map(cells))
                .collect()
        };
        Self {
            headings: facts.iter().map(|fact| fact.label.clone()).unique().collect(),
            rows: subjects.iter().map(row).collect(),
            order: subjects.into_iter().cloned().map(Value::Text).collect(),
            ..Self::default()
        }
    }
}

/// One of the reader's cells, in the forms that another author's may take.
struct Wanted<'a> {
    value: &'a Value,
    written: Option<&'a str>,
    /// What it may be multiplied by: its column's scale, a hundredth for a percentage, or the scale of a heading.
    factors: [f64; 3],
    aliases: Vec<&'a str>,
}

/// A figure may be rounded, by no more than this share of it.
const ROUNDING: f64 = 0.05;

impl Wanted<'_> {
    fn is(&self, cell: &Value) -> bool {
        match (self.value, cell) {
            (Value::Number(own), Value::Number(shown)) => {
                self.factors.iter().chain(&[1.0]).any(|factor| rounds(*shown, own * factor, ROUNDING))
            }
            (Value::Text(own), Value::Text(shown)) if own == shown => true,
            (_, Value::Text(shown)) => {
                let own = self.value.to_string();
                let is_same_time = || {
                    Period::parse(&own)
                        .zip(Period::parse(shown))
                        .is_some_and(|(own, shown)| own.start == shown.start)
                };
                let is_quoted = || {
                    self.written.unwrap_or(&own).starts_with(shown.as_str())
                        && contains_phrase(self.written.unwrap_or(&own), shown)
                };
                self.aliases.iter().chain([&own.as_str()]).any(|name| name_key(name) == name_key(shown))
                    || is_same_time()
                    || is_quoted()
            }
            (Value::Text(own), Value::Number(shown)) => *own == shown.to_string(),
            (own, cell) => own == cell,
        }
    }
}

impl Shown {
    /// A heading that is the name of one column, over the values of another.
    pub fn misnamed(&self, tables: &[Arc<Table>]) -> Option<String> {
        let key = |name: &str| names::key(split_bracket(name).0);
        let is_other = |(heading, reads): &(&String, &Vec<String>)| {
            let kind = |table: &Table, name: &str| {
                let column = table.columns.iter().find(|column| key(&column.name) == key(name));
                column.map(|own| own.ty.kind).filter(|kind| kind.is_measure() || kind.is_date())
            };
            // A part of a date may well be headed "Year".
            let are_apart = |table: &Table, read: &str| {
                kind(table, heading)
                    .zip(kind(table, read))
                    .is_some_and(|(a, b)| a.is_measure() || b.is_measure())
            };
            reads.iter().all(|read| key(read) != key(heading))
                && tables.iter().any(|table| reads.iter().any(|read| are_apart(table, read)))
        };
        self.headings.iter().zip(&self.reads).find(is_other).map(|(heading, reads)| {
            format!("\"{heading}\" is a column of its own, and heads values of \"{}\"", reads[0])
        })
    }

    /// How it differs from the reader's answer, if it does.
    pub fn differs(&self, plan: &Plan, answer: &Answer, tables: &[Arc<Table>]) -> Option<String> {
        if let Some((column, count)) = self.binned.as_ref().filter(|_| plan.is_spread()) {
            let filled = answer.rows.iter().filter(|row| !row[0].is_blank()).count();
            return (*column != answer.columns[0].reads || ![filled, answer.rows.len()].contains(count))
                .then(|| "other values are counted".into());
        }
        let scales = [("万", 1e4), ("亿", 1e8), ("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];
        let scale = scales
            .iter()
            .find(|(word, _)| self.headings.iter().any(|heading| heading.to_lowercase().contains(word)))
            .map_or(1.0, |(_, scale)| *scale);
        let wanted = |row: usize, at: usize| {
            let (value, ty) = (&answer.rows[row][at], &answer.columns[at].ty);
            let aliases = tables
                .iter()
                .flat_map(|table| &table.aliases)
                .filter(|(_, name)| at < plan.keys && value.text() == Some(name));
            Wanted {
                value,
                written: answer.written(row, at),
                factors: [ty.scale, if ty.unit == "%" { 0.01 } else { 1.0 }, ty.scale / scale],
                aliases: aliases.map(|(alias, _)| alias.as_str()).collect(),
            }
        };
        // A point has no name, so all its cells tell it from the others.
        let keys = if plan.draws_each_row() { plan.asked } else { plan.keys };
        let mut index = HashMap::<String, Vec<usize>>::new();
        for (at, row) in self.rows.iter().enumerate().filter(|_| self.rows.len() > FEW_ROWS) {
            row.iter().for_each(|cell| index.entry(cell.to_string()).or_default().push(at));
        }
        let (all, mut is_used) = ((0..self.rows.len()).collect_vec(), vec![false; self.rows.len()]);
        let in_heading = |key: &Wanted| {
            self.headings.iter().any(|heading| contains_phrase(heading, &key.value.to_string()))
        };
        let named = |row: usize| clip(&answer.rows[row][..keys].iter().join(", "), 80);
        for row in 0..answer.rows.len() {
            let (own, values) = (
                (0..keys).map(|at| wanted(row, at)).collect_vec(),
                (keys..plan.asked).map(|at| (at, wanted(row, at))).collect_vec(),
            );
            let near = own
                .iter()
                .filter_map(|key| index.get(&key.value.to_string()))
                .min_by_key(|rows| rows.len())
                .unwrap_or(&all);
            let has_keys = |at: &&usize| {
                own.iter().all(|key| {
                    key.value.is_blank() || self.rows[**at].iter().any(|cell| key.is(cell)) || in_heading(key)
                })
            };
            if plan.draws_each_row() {
                match near.iter().filter(|at| !is_used[**at]).find(has_keys) {
                    Some(at) => is_used[*at] = true,
                    None if own.iter().any(|key| key.value.is_blank()) => {}
                    None => return Some(format!("it lacks the row {}", named(row))),
                }
                continue;
            }
            let same = near.iter().filter(has_keys).copied().collect_vec();
            same.iter().for_each(|at| is_used[*at] = true);
            let mut given = values.iter().filter(|(_, value)| !value.value.is_blank());
            if same.is_empty()
                && own.iter().all(|key| !key.value.is_blank())
                && (values.is_empty() || given.clone().next().is_some())
            {
                return Some(if keys == 0 {
                    "it has no rows".into()
                } else {
                    format!("it lacks {}", named(row))
                });
            }
            if let Some((at, value)) = given.find(|(_, value)| {
                !same.is_empty() && !same.iter().flat_map(|at| &self.rows[*at]).any(|cell| value.is(cell))
            }) {
                let of = if keys == 0 { String::new() } else { format!(" for {}", named(row)) };
                return Some(format!(
                    "{}{of} is {}, which it does not show",
                    answer.columns[*at].name,
                    clip(&value.value.to_string(), 80)
                ));
            }
        }
        let leads = plan.picks_one
            && keys == 1
            && self
                .order
                .first()
                .is_some_and(|first| (0..answer.rows.len()).any(|row| wanted(row, 0).is(first)));
        if let Some((row, _)) = self
            .rows
            .iter()
            .zip(is_used)
            .find(|(row, is_used)| !is_used && !leads && !row.iter().any(Value::is_blank))
        {
            return Some(format!("it also has {}", clip(&row[0].to_string(), 80)));
        }
        let mut unplaced =
            (0..answer.rows.len().min(FEW_ROWS)).filter(|_| plan.is_ordered && keys == 1).collect_vec();
        let places = self.order.iter().filter_map(|cell| {
            Some(unplaced.remove(unplaced.iter().position(|row| wanted(*row, 0).is(cell))?))
        });
        let is_tied =
            |a: usize, b: usize| (1..answer.columns.len()).any(|at| answer.rows[a][at] == answer.rows[b][at]);
        let swapped = places.tuple_windows().find(|(a, b)| a > b && !is_tied(*a, *b));
        swapped.map(|(a, b)| format!("{} comes before {}", named(a), named(b)))
    }
}
