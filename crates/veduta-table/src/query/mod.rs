//! SQL parsed into our own typed plan, which is checked and put into words. An engine runs only what is written from the plan.

mod answer;
mod bind;
mod literals;
pub mod mend;
mod plan;
mod probes;
mod reading;
pub mod selection;
mod sql;
mod units;

use std::sync::Arc;

pub use answer::{Answer, Heading, Lineage, SourceRow, answer};
pub use sql::{ROW_BITS, SAMPLED_ROWS};

use self::plan::Plan;
use crate::text::Language;
use crate::{Table, Value};

pub const MAX_SQL_CHARS: usize = 20_000;
pub const MAX_RESULT_ROWS: usize = 100_000;

/// What a query may draw on.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub tables: &'a [Arc<Table>],
    /// The names of earlier results, each with its SQL, oldest first.
    pub earlier: &'a [(String, String)],
    /// The user's own words, whose numbers a query may compute with.
    pub request: &'a str,
    pub language: Language,
}

/// Runs SQLite's SQL over stored rows.
///
/// Stored rows are a table with the row's number as its `rowid`, and columns `c0`, `c1`… Beside SQLite's own it has the
/// functions `floor`, `ceil`, `rounded`, `remainder`, `spelt` and `calendar`, and the aggregates `median`, `only` and `sample`.
pub trait Engine {
    /// Makes a part's rows known under their stored name.
    fn load(&mut self, stored: &str) -> Result<(), String>;

    /// At most `limit` rows.
    fn rows(&mut self, sql: &str, limit: usize) -> Result<Vec<Vec<Value>>, String>;

    /// A stored row's cells as its file writes them.
    fn written(&mut self, stored: &str, row: u32) -> Result<Vec<String>, String>;
}

/// A query that has passed every check that needs no rows.
#[derive(Debug)]
pub struct Checked(Plan);

pub fn check(sql: &str, context: Context) -> Result<Checked, String> {
    let plan = bind::statement(sql, context)?;
    literals::check(&plan, context.request)?;
    Ok(Checked(plan))
}

impl Checked {
    pub fn reading(&self, language: Language) -> String {
        reading::Words(language).plan(&self.0)
    }

    /// What an engine is given to run.
    pub fn engine_sql(&self) -> String {
        sql::Writer::of(&self.0).statement(&self.0)
    }
}

/// A name or a text, as it is written in SQL.
pub fn quoted(text: &str, mark: char) -> String {
    format!("{mark}{}{mark}", text.replace('\0', "").replace(mark, &format!("{mark}{mark}")))
}
