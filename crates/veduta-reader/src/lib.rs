//! A request and some tables to a query and a page, with no model. Nothing here does I/O.
//!
//! Every word of a request is taken by a rule or is filler. One that is neither is handed back, never dropped.

mod grammar;
mod lexer;
mod resolve;
mod words;

use std::sync::Arc;

use itertools::Itertools;
pub use resolve::{Plan, Probe};
use veduta_core::action::Theme;
use veduta_core::text::{Kind, tokens};
use veduta_table::{Form, Table};

use self::words::Word;

/// A request that fits more tables equally well does not say which it means.
const MAX_RIVALS: usize = 8;

/// The plan for a request that one of `tables` answers better than the rest.
pub fn read(request: &str, tables: &[Arc<Table>], probe: Probe) -> Option<Plan> {
    let parses = tables.iter().filter_map(|table| Some((&**table, grammar::parse(request, table)?)));
    let best = parses.min_set_by_key(|(table, parse)| {
        (parse.leftover.len(), parse.loose_matches, !parse.names_table, table.form != Form::Stacked)
    });
    (best.len() <= MAX_RIVALS).then_some(())?;
    let plans = best.into_iter().filter_map(|(table, parse)| {
        Some((table.name.ends_with("_long"), resolve::plan(request, table, parse, probe)?))
    });
    // A table as it was written comes before its long form.
    Some(plans.min_set_by_key(|(is_long, _)| *is_long).into_iter().exactly_one().ok()?.1)
}

/// The theme that a request asks for, if it asks for nothing else.
pub fn theme(request: &str) -> Option<Theme> {
    let (tokens, mut themes, mut at) = (tokens(request), Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let (length, word) =
            words::at(&tokens[at..]).or((token.kind == Kind::Mark).then_some((1, Word::Filler)))?;
        match word {
            Word::Theme(theme) => themes.push(theme),
            Word::Filler | Word::Look | Word::Instead => {}
            _ => return None,
        }
        at += length;
    }
    themes.into_iter().exactly_one().ok()
}
