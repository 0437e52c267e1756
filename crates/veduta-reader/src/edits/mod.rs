//! Requests to change a picture exactly: its words, its figures, or the edits before.

mod history;
mod rewording;
mod rows;
mod sorts;
mod which;

use std::sync::LazyLock;

use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, tokens};

pub use history::{Step, is_of_the_painting, standing};
pub use rewording::{Rewording, Rewordings};
pub use rows::Rows;
pub use sorts::Sort;
pub use which::{Side, Which};

use crate::words;

/// Whether a request asks for a picture's figures to be brought up to date.
pub fn asks_update(request: &str) -> bool {
    let tokens = tokens(request);
    let has = |list| words::members(list, &tokens).next().is_some();
    has("updating") || has("word-changes") && has("figures")
}

/// Whether a follow-up says no more than "update it with the new data".
pub fn asks_refresh(request: &str) -> bool {
    let tokens = tokens(request);
    let listed = ["updating", "figures", "politeness", "surfaces", "pages", "whole-pictures"]
        .into_iter()
        .flat_map(|list| words::members(list, &tokens))
        .collect::<Vec<_>>();
    let is_idle = |at: usize| {
        listed.iter().any(|span| span.contains(&at))
            || tokens[at].kind == Kind::Mark
            || is_function_word(&tokens[at])
            || ["new", "latest", "新", "用"].contains(&tokens[at].folded.as_str())
    };
    words::members("updating", &tokens).next().is_some() && (0..tokens.len()).all(is_idle)
}

/// What an update is to be limited to, and what it is to leave alone: the clauses that say so.
pub fn limits(request: &str) -> [Vec<&str>; 2] {
    static MARKS: LazyLock<[regex::Regex; 2]> = LazyLock::new(|| {
        [
            r"(?-u:\b)(?:only|just) |只",
            r"(?-u:\b)(?:except|leave|keep|but not|don't \w+|do not \w+) |除了|不要",
        ]
        .map(|lead| pattern(&format!("(?:{lead})([^,.;，。；]+)")))
    });
    MARKS
        .each_ref()
        .map(|own| own.captures_iter(request).filter_map(|found| Some(found.get(1)?.as_str())).collect())
}

/// Whether a clause such as "the numbers" or "the layout as it is" picks out no part of the data.
pub fn is_general(clause: &str) -> bool {
    ["figures", "updating", "generalities"]
        .iter()
        .any(|list| words::members(list, &tokens(clause)).next().is_some())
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
