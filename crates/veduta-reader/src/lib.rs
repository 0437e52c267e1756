//! A request and a library's tables to a brief, a query and a page, with no model. Nothing here does I/O.
//!
//! ```text
//! request ─▶ demands ─▶ lexer ─▶ grammar ─▶ ask ─▶ resolve ─▶ query ─▶ sql, plan
//! ```
//!
//! Every word of a request for data is taken by a rule or is filler. One that is neither is handed back, never dropped.

mod ask;
mod blocks;
pub mod checkpoint;
mod choose;
mod claims;
mod demands;
mod diagrams;
mod digest;
pub mod edits;
mod follow_up;
pub mod given;
mod grammar;
mod kinds;
mod lexer;
mod listed;
mod mentions;
mod periods;
mod plan;
mod resolve;
pub mod scene;
mod sql;
mod term;
mod topic;
mod view;
mod wording;
mod words;

use std::sync::Arc;

pub use choose::{mentions, suggestions, unknown_words};
pub use claims::{summaries_in, summary_said_of, unbacked_words};
pub use demands::{Demands, requirements};
pub use edits::standing;
pub use listed::read;
pub use mentions::{Mention, Mentions, is_of_pictures};
pub use plan::{Gap, Part, Plan};
pub use topic::{Topic, wants_data};
use veduta_table::Table;
use veduta_table::query::Answer;
pub use view::{is_averaged, is_links, is_place, is_stock};

/// Runs a query, to learn something of the rows. The error says why it is refused.
pub type Probe<'a> = &'a mut dyn FnMut(&str) -> Result<Answer, String>;

#[derive(Clone, Copy)]
pub struct Library<'a> {
    pub tables: &'a [Arc<Table>],
    /// What its folders are called.
    pub names: &'a [String],
    pub today: jiff::civil::Date,
}

/// Words that were not understood, with the columns and values that they may mean.
#[derive(Debug, Clone, PartialEq)]
pub struct Unknown {
    pub words: String,
    pub meanings: Vec<String>,
}

/// Why a request has no plan.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Unread {
    /// For the user. Empty where there is no table.
    pub why: String,
    /// Every word was understood, so it is a request for these data.
    pub is_sure: bool,
    /// Some word of it is a column or a value.
    pub names_data: bool,
}
