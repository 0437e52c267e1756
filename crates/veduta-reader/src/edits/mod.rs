//! Requests to change a picture exactly: its words, its figures, or the edits before.

mod history;
mod rewording;
mod rows;
mod sorts;
mod which;

pub use history::{Step, standing};
pub use rewording::{Rewording, Rewordings};
pub use rows::Rows;
pub use sorts::Sort;
use veduta_core::text::tokens;
pub use which::{Side, Which};

use crate::words;

/// Whether a request asks for a picture's figures to be brought up to date.
pub fn asks_update(request: &str) -> bool {
    let tokens = tokens(request);
    let has = |list| words::members(list, &tokens).next().is_some();
    has("updating") || has("word-changes") && has("figures")
}

/// Whether it speaks of a picture's figures, or of the data for them.
pub fn names_figures(request: &str) -> bool {
    words::members("figures", &tokens(request)).next().is_some()
}

/// Whether a column's values are summed over many rows, and not averaged.
pub fn adds_up(column: &veduta_table::Column) -> bool {
    !crate::view::is_averaged(&veduta_table::names::in_words(&column.name), &column.ty.unit)
}

/// The members of a list as a pattern's alternatives, the longest first.
fn any_of(list: &str) -> String {
    let mut members: Vec<&str> = words::list(list).collect();
    members.sort_by_key(|member| std::cmp::Reverse(member.len()));
    let whole = |member: &&str| {
        let edge =
            |end: Option<char>| if end.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
        format!("{}{}{}", edge(member.chars().next()), regex::escape(member), edge(member.chars().last()))
    };
    format!("(?:{})", members.iter().map(whole).collect::<Vec<_>>().join("|"))
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(&format!("(?is){source}")).expect("the pattern is valid")
}
