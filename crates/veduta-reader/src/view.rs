//! A table as a request sees it: with the tables that its keys lead to, and its columns for each year as one.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veduta_core::field::listed;
use veduta_core::lexicon::concepts;
use veduta_core::text::{has_han, name_key, split_bracket};
use veduta_table::period::Grain;
use veduta_table::{Column, Form, Kind, Table, Value, names};

use crate::ask::Aggregate;
use crate::words;

const MAX_JOINS: usize = 6;
/// Whether one column's values are another's is judged on this many.
const SAMPLED: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub enum Place {
    Own,
    /// In a table that a join reaches.
    Joined(usize),
    /// The periods that head columns, which only the long table has as one.
    Periods,
    /// A column for each period.
    Yearly(Vec<(Value, String)>),
    /// In a table that no join reaches, which may still list this one's rows.
    Elsewhere,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Amount,
    Label,
    Time,
    Flag,
}

pub struct Field<'a> {
    pub table: &'a Table,
    pub column: &'a Column,
    pub place: Place,
    pub role: Role,
    is_link: OnceCell<bool>,
}

pub struct Join<'a> {
    pub table: &'a Table,
    pub key: &'a Column,
    /// The field that refers to it.
    pub from: usize,
}

pub struct View<'a> {
    pub table: &'a Table,
    pub long: Option<&'a Table>,
    /// For pages, the table with a row for each link between them.
    pub links: Option<&'a Table>,
    pub fields: Vec<Field<'a>>,
    pub joins: Vec<Join<'a>>,
    /// The field that tells rows apart.
    pub subject: Option<usize>,
    pub time: Option<usize>,
    /// What its rows are called.
    pub nouns: Vec<String>,
    /// Each subject, by any of its names.
    subjects: OnceCell<FxHashMap<String, String>>,
}

pub fn is_long(table: &Table, tables: &[Arc<Table>]) -> bool {
    table.name.strip_suffix("_long").is_some_and(|wide| tables.iter().any(|other| other.name == wide))
}

pub fn is_links(table: &Table) -> bool {
    table.form == Form::Pages && table.name.ends_with("_links")
}

impl<'a> Field<'a> {
    fn new(table: &'a Table, column: &'a Column, place: Place) -> Self {
        let is_year = || names::key(&column.name) == "year" && column.levels > 0;
        let role = match column.ty.kind {
            Kind::Date(_) => Role::Time,
            Kind::Number if is_year() => Role::Time,
            Kind::Number | Kind::Duration
                if !names::is_identifier(&column.name)
                    || column.name.ends_with(" number") && column.levels > 0 =>
            {
                Role::Amount
            }
            Kind::YesNo => Role::Flag,
            _ => Role::Label,
        };
        Self { table, column, place, role, is_link: OnceCell::new() }
    }

    /// Its name as words, without its unit.
    pub fn name(&self) -> String {
        names::in_words(split_bracket(&self.column.name).0)
    }

    /// How its name says that rows combine: sales add up, and prices are averaged.
    pub fn convention(&self) -> Option<Aggregate> {
        let name =
            if names::is_value(&self.column.name) { names::in_words(&self.table.name) } else { self.name() };
        // The weights of deliveries add up, and those of cars or patients do not.
        if words::mentions("loads", &self.column.ty.unit)
            && !words::mentions("rates", &name)
            && self.is_of_events()
        {
            return Some(Aggregate::Sum);
        }

        let is_beside_budget = || {
            words::mentions("scenarios", &name)
                && self.table.columns.iter().take(30).any(|other| words::mentions("budgets", &other.name))
        };
        let is_added = || {
            words::mentions("adds", &name)
                || words::mentions("adds", &self.column.ty.unit)
                || is_beside_budget()
        };
        let is_money_off = veduta_table::unit::is_currency(&self.column.ty.unit)
            && ["discount", "discounts"].contains(&name_key(&name).as_str());
        if is_money_off {
            Some(Aggregate::Sum)
        } else if is_averaged(&name, &self.column.ty.unit) {
            Some(Aggregate::Mean)
        } else {
            is_added().then_some(Aggregate::Sum)
        }
    }

    /// Its sum means nothing, even where a request says "altogether".
    pub fn is_rate(&self) -> bool {
        self.convention() == Some(Aggregate::Mean)
            && !words::mentions("money", &self.name())
            && !["价", "length", "weight", "time", "duration", "distance"]
                .iter()
                .any(|word| self.name().to_lowercase().contains(word))
    }

    fn is_of_events(&self) -> bool {
        let columns = &self.table.columns[..self.table.columns.len().min(30)];
        columns.iter().any(|column| matches!(column.ty.kind, Kind::Date(Grain::Day | Grain::Time)))
            && !is_of_persons(self.table)
            && subject_of(self.table).is_none_or(|at| names::is_identifier(&self.table.columns[at].name))
    }

    /// The same, going by its unit or its grammar where its words say nothing.
    pub fn likely_convention(&self) -> Option<Aggregate> {
        let (name, unit) = (self.name(), &self.column.ty.unit);
        self.convention().or_else(|| match () {
            () if veduta_table::unit::is_currency(unit) || has_han(&name) || is_level(&name) => {
                Some(Aggregate::Sum)
            }
            () if name
                .split(' ')
                .any(|word| word.len() > 3 && word.ends_with('s') && !word.ends_with("ss")) =>
            {
                Some(Aggregate::Sum)
            }
            () => (!unit.is_empty()).then_some(Aggregate::Mean),
        })
    }

    /// A number that takes a few values over many rows, and so sorts them into groups.
    pub fn is_discrete(&self) -> bool {
        (1..=12).contains(&self.column.levels) && self.table.rows >= 5 * self.column.levels
    }

    /// The name that it shares with columns that differ from it by a number, as "Trial 2" does.
    pub fn family(&self) -> Option<String> {
        let name = self.name().to_lowercase();
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_member = self.role == Role::Amount
            && self.place == Place::Own
            && (1..=2).contains(&(name.len() - stem.len()));
        Some(stem.trim().to_owned()).filter(|stem| is_member && !stem.is_empty())
    }

    /// Times of day, which a table keeps apart from its dates.
    pub fn is_clock(&self) -> bool {
        self.column.ty.kind == Kind::Duration
            && ["time", "时间"].contains(&names::key(&self.column.name).as_str())
    }

    /// The date of something that many rows have not come to, such as a cancellation.
    pub fn is_event(&self) -> bool {
        self.role == Role::Time && self.column.blanks * 50 > self.table.rows
    }

    /// Its cells list several answers, which other cells give alone.
    pub fn is_multiple_choice(&self) -> bool {
        let values = &self.column.values[..self.column.values.len().min(300)];
        let is_answer = |part: &&str| values.iter().any(|value| value == part.trim());
        let lists =
            |cell: &&String| cell.split([';', ',', '|', '、', '；', '，']).filter(is_answer).nth(1).is_some();
        self.role == Role::Label && values.iter().filter(lists).nth(1).is_some()
    }

    pub fn is_identifier(&self) -> bool {
        self.role == Role::Label && names::is_identifier(&self.column.name)
    }

    /// Its numbers say which, when or where, so that their sum or mean tells nothing.
    pub fn is_numbering(&self) -> bool {
        let name = name_key(&self.name());
        // What a data frame's own row numbers are saved as.
        let counts_rows = std::ptr::eq(self.column, &self.table.columns[0])
            && (name == "index" || name.starts_with("unnamed"));
        counts_rows
            || self.column.ty.unit.is_empty()
                && words::list("numberings")
                    .any(|word| matches!(name.strip_prefix(word), Some("" | "id" | "no")))
    }

    /// Whether its top is its least, as a rank's is.
    pub fn is_place(&self) -> bool {
        is_place(&self.name())
    }
}

fn is_of_persons(table: &Table) -> bool {
    table
        .columns
        .iter()
        .take(30)
        .any(|column| words::list("personal").any(|word| word == names::key(&column.name)))
}

/// Whether most of one column's values are the other's.
fn refers_to(column: &Column, key: &Column) -> bool {
    if names::key(&column.name) == names::key(&key.name) && names::is_identifier(&key.name) {
        return column.ty.kind == key.ty.kind;
    }
    let sample = &column.values[..column.values.len().min(SAMPLED)];
    key.is_key
        && sample.len() > 1
        && sample.iter().filter(|value| key.values.contains(value)).count() * 5 >= sample.len() * 3
}

/// The columns by which another table's rows may be looked up.
fn keys(table: &Table, rows: usize) -> impl Iterator<Item = &Column> {
    let is_number = move |column: &Column| {
        column.ty.kind == Kind::Number && names::is_identifier(&column.name) && table.rows <= rows
    };
    table
        .columns
        .iter()
        .take(3)
        .filter(move |column| column.is_key && column.ty.kind == Kind::Text || is_number(column))
}

fn subject_of(table: &Table) -> Option<usize> {
    let differs = |at: &usize| table.columns[*at].values.len() * 4 >= table.rows.min(Column::MAX_LISTED) * 3;
    let is_id = |column: &Column| {
        names::is_identifier(&column.name)
            && (column.is_key || column.ty.kind == Kind::Number && column.levels == 0)
    };
    let own_id = table.columns.iter().take(2).position(is_id);
    // In a long ledger, some column of names has more values than are listed.
    let is_ledger = table.rows > Column::MAX_LISTED;
    let named = table
        .naming_column()
        .filter(differs)
        .filter(|at| !is_ledger || table.columns[*at].is_key || names::is_name(&table.columns[*at].name));
    named.or(own_id)
}

impl<'a> View<'a> {
    /// `others` are the tables that it may be joined to, and `library` is what the library is called.
    pub fn new(table: &'a Table, all: &'a [Arc<Table>], others: &[&'a Table], library: &[String]) -> Self {
        let long = all
            .iter()
            .find(|other| other.name.strip_suffix("_long") == Some(&table.name))
            .map(|long| &**long);
        let links = all
            .iter()
            .find(|other| other.name.strip_suffix("_links") == Some(&table.name))
            .map(|links| &**links);
        let yearly = long.map(|long| yearly_fields(table, long)).unwrap_or_default();
        let is_member = |column: &Column| {
            yearly.iter().any(|field| matches!(&field.place, Place::Yearly(members) if members.iter().any(|(_, name)| *name == column.name)))
        };
        let is_shown = |column: &&Column| column.ty.kind != Kind::Picture && !is_member(column);
        let mut fields = table
            .columns
            .iter()
            .filter(is_shown)
            .map(|column| Field::new(table, column, Place::Own))
            .collect_vec();
        fields.extend(yearly);
        let subject = subject_of(table)
            .and_then(|at| fields.iter().position(|field| std::ptr::eq(field.column, &table.columns[at])));
        let mut view = Self {
            table,
            long,
            links,
            fields,
            joins: Vec::new(),
            subject,
            time: None,
            nouns: Vec::new(),
            subjects: OnceCell::new(),
        };
        view.time = view.main_time();
        view.join(others);
        view.nouns = view.nouns(others, library);
        view
    }

    fn main_time(&self) -> Option<usize> {
        let dates = || self.fields.iter().positions(|field| field.role == Role::Time);
        // A download may repeat its period as a code or in its files' names, and say when it was last updated.
        let is_main = |at: &usize| {
            let (name, is_sheets) =
                (&self.fields[*at].column.name, *at == 0 && self.table.form == Form::Stacked);
            !is_sheets
                && !names::is_code(name)
                && !name_key(&names::in_words(name))
                    .split(' ')
                    .any(|word| word.starts_with("update") || word.starts_with("lastupdate"))
        };
        dates()
            .find(|at| self.fields[*at].place == Place::Periods)
            .or_else(|| dates().find(is_main))
            .or_else(|| dates().next())
    }

    fn join(&mut self, others: &[&'a Table]) {
        let own_header = veduta_table::derive::header_key(self.table);
        let mut unjoined = others
            .iter()
            .copied()
            .filter(|other| veduta_table::derive::header_key(other) != own_header)
            .collect_vec();
        let mut from = 0;
        while from < self.fields.len() && self.joins.len() < MAX_JOINS {
            let field = &self.fields[from];
            let lookup = |(at, other): (usize, &&'a Table)| {
                Some((at, keys(other, field.table.rows).find(|key| refers_to(field.column, key))?))
            };
            let Some((at, key)) =
                unjoined.iter().enumerate().filter(|_| field.role == Role::Label).find_map(lookup)
            else {
                from += 1;
                continue;
            };
            let (table, place) = (unjoined.remove(at), Place::Joined(self.joins.len()));
            let added = table
                .columns
                .iter()
                .filter(|column| !std::ptr::eq(*column, key) && column.ty.kind != Kind::Picture);
            self.fields.extend(added.map(|column| Field::new(table, column, place.clone())));
            self.joins.push(Join { table, key, from });
        }
        for table in
            unjoined.into_iter().filter(|table| self.subject.is_some() && subject_of(table).is_some()).take(3)
        {
            let worded = table.columns.iter().filter(|column| column.ty.kind == Kind::Text);
            self.fields.extend(worded.map(|column| Field::new(table, column, Place::Elsewhere)));
        }
    }

    fn nouns(&self, others: &[&Table], library: &[String]) -> Vec<String> {
        let table = self.table;
        let file =
            table.source.trim_end_matches('/').rsplit('/').next().and_then(|name| name.split('.').next());
        let title = table.title.lines().filter(|line| line.len() < 60);
        let mut nouns = [&table.name, &table.label]
            .into_iter()
            .map(String::as_str)
            .chain(file)
            .chain(title)
            .map(str::to_owned)
            .collect_vec();
        // Where bare years head the columns, the table is named for its measure.
        let is_named_for_measure = self.has_names()
            && self
                .fields
                .iter()
                .any(|field| matches!(field.place, Place::Yearly(_)) && names::is_value(&field.column.name));
        if is_named_for_measure
            && self.subject.is_some_and(|at| !names::is_name(&self.fields[at].column.name))
        {
            nouns.clear();
        }
        if is_of_persons(table) {
            nouns.extend(words::list("persons").map(str::to_owned));
        }
        let Some(subject) = self.subject.map(|at| self.fields[at].column) else { return nouns };
        nouns.extend(library.iter().filter(|_| !is_named_for_measure).cloned());
        // What other tables call these rows, and what their names or kinds say that they are.
        let referring = others
            .iter()
            .flat_map(|other| other.columns.iter().take(12))
            .filter(|column| !names::is_name(&column.name));
        nouns.extend(
            referring
                .filter(|column| !std::ptr::eq(*column, subject) && refers_to(column, subject))
                .map(|column| column.name.clone()),
        );
        let is_kind = |field: &&Field| {
            std::ptr::eq(field.column, subject)
                || field.place == Place::Own && concepts(&field.column.name) == ["type"]
        };
        for field in self.fields.iter().filter(is_kind) {
            let heads = field
                .column
                .values
                .iter()
                .take(SAMPLED)
                .filter_map(|value| name_key(value).rsplit_once(' ').map(|(_, last)| last.to_owned()));
            let least = if field.column.is_key { field.column.values.len().min(SAMPLED) * 3 / 4 } else { 1 };
            nouns.extend(
                heads
                    .counts()
                    .into_iter()
                    .filter(|(_, count)| *count >= least)
                    .map(|(head, _)| head)
                    .sorted(),
            );
        }
        if names::is_name(&subject.name) && table.form != Form::Pages {
            nouns.extend(words::list("persons").map(str::to_owned));
        }
        nouns
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = usize> {
        self.fields.iter().positions(move |field| field.role == role && field.place != Place::Elsewhere)
    }

    /// The field that tells orders apart, where each has several rows.
    pub fn order_key(&self) -> Option<usize> {
        let lines = self.table.lines.as_ref()?;
        self.fields.iter().position(|field| field.column.name == lines.key)
    }

    /// The field that names the rows of another table in this view.
    pub fn subject_in(&self, table: &Table) -> Option<usize> {
        let column = &table.columns[subject_of(table)?];
        self.fields.iter().position(|field| std::ptr::eq(field.column, column))
    }

    /// A code that leads to another table is shown as the name that it has there.
    pub fn spelt_out(&self, field: usize) -> usize {
        let join = self.joins.iter().find(|join| join.from == field && self.fields[field].is_identifier());
        join.and_then(|join| self.subject_in(join.table)).unwrap_or(field)
    }

    /// Its rows are things with names, and not entries of a ledger.
    pub fn has_names(&self) -> bool {
        self.subject.is_some_and(|at| !self.fields[at].is_identifier())
    }

    pub fn subject_named(&self, name: &str) -> Option<&str> {
        let all = self.subjects.get_or_init(|| {
            let own =
                self.subject.iter().flat_map(|at| &self.fields[*at].column.values).map(|name| (name, name));
            let others = self.table.aliases.iter().map(|(alias, name)| (alias, name));
            others.chain(own).map(|(name, subject)| (name_key(name), subject.clone())).collect()
        });
        all.get(&name_key(name)).map(String::as_str)
    }

    /// Whether a field's cells name this table's rows, as "Neighbours" does.
    pub fn is_link(&self, at: usize) -> bool {
        let field = &self.fields[at];
        *field.is_link.get_or_init(|| {
            let cells = field.column.values.iter().take(SAMPLED).filter(|cell| cell.len() < 1000);
            let members = cells.flat_map(|cell| listed(cell)).collect_vec();
            let known = members.iter().filter(|member| self.subject_named(member).is_some()).count();
            // A column that gives each row's own name again links nothing.
            let is_own_name = || {
                self.subject_in(field.table) == Some(at)
                    || field.column.is_key && words::mentions("generic", &field.column.name)
            };
            field.role == Role::Label
                && known > 0
                && known * 4 >= members.len().min(4 * SAMPLED)
                && !is_own_name()
        })
    }
}

/// The long table's period, and each of its measures with the columns that it stands for.
fn yearly_fields<'a>(wide: &'a Table, long: &'a Table) -> Vec<Field<'a>> {
    let is_own = |column: &Column| {
        wide.columns.iter().any(|own| own.name == column.name && own.ty.kind == column.ty.kind)
    };
    let Some(period) = long.columns.iter().position(|column| column.ty.kind.is_date() && !is_own(column))
    else {
        return Vec::new();
    };
    let members = |at: usize| {
        let member = |part: &veduta_table::Part| {
            let veduta_table::Field::Constant(period) = &part.fields[period] else { return None };
            let column = wide.parts[0].fields.iter().position(|field| *field == part.fields[at])?;
            Some((period.clone(), wide.columns[column].name.clone()))
        };
        long.parts.iter().take(long.parts.len() / wide.parts.len()).filter_map(member).collect()
    };
    let measures = (period + 1..long.columns.len()).map(|at| (at, Place::Yearly(members(at))));
    std::iter::once((period, Place::Periods))
        .chain(measures)
        .map(|(at, place)| Field::new(long, &long.columns[at], place))
        .collect()
}

/// Whether a measure's rows are averaged where a request does not say.
pub fn is_averaged(name: &str, unit: &str) -> bool {
    let tokens = veduta_core::text::tokens(name);
    let last = |list| words::members(list, &tokens).last().map(|found| found.end);
    unit == "%"
        || words::mentions("averages", name)
            && last("averages") >= last("adds").filter(|_| !name.to_lowercase().contains("av"))
}

/// Whether a measure adds up over subjects and not over time, by its name.
pub fn is_stock(name: &str) -> bool {
    let concepts = veduta_core::lexicon::concepts(name);
    concepts.iter().any(|concept| ["population", "area", "stock"].contains(&concept.as_str()))
        || is_level(name)
}

/// Whether a measure says how much there is at one moment, by its name.
pub fn is_level(name: &str) -> bool {
    words::mentions("levels", name) && !words::mentions("movements", name)
}

/// Whether a column holds places in a ranking, where 1 is the best, by its name.
pub fn is_place(name: &str) -> bool {
    let name = name_key(name);
    words::list("places")
        .any(|word| name == name_key(word) || word.starts_with("rank") && name.ends_with(word))
}
