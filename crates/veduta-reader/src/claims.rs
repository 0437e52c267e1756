//! Whether a title or caption says more than what backs it.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use veduta_core::lexicon::{is_function_word, meanings};
use veduta_core::text::{Kind, contains_phrase, find_phrase, has_han, is_direction_control, stem, tokens};
use veduta_table::query::selection::Summary;

use crate::lexer::figures::count;
use crate::words::{self, Word};

/// Words that make a heading a statement, which could be false though each of its words is the request's.
fn asserts(word: Word) -> bool {
    use Word::*;
    matches!(
        word,
        Most(_)
            | More(_)
            | Than
            | Top
            | Bottom
            | Rose
            | Fell
            | Not
            | No
            | Above
            | Below
            | AtLeast
            | AtMost
            | Negative
            | Positive
            | Equal
    )
}

/// Whether a heading's word says again what the request's does: "top" for "largest", or "highest" for "maximum".
fn restates(own: Word, requested: Word) -> bool {
    use Word::*;
    match (own, requested) {
        (Top, Most(quality)) | (Most(quality), Maximum) => !quality.is_low,
        (Bottom, Most(quality)) | (Most(quality), Minimum) => quality.is_low,
        _ => own == requested,
    }
}

/// Words that only say what kind of page it is.
fn is_neutral(word: Word) -> bool {
    use Word::*;
    matches!(
        word,
        Filler
            | By
            | Each
            | Per
            | Versus
            | With
            | And
            | Or
            | Of
            | From
            | To
            | Between
            | Compare
            | Rank
            | Sort
            | InOrder
            | Profile
            | List
            | Table
            | Timeline
            | Bars
            | Line
            | Scatter
            | Histogram
            | Distribution
            | Relation
            | OverTime
            | Split
            | Picture
            | Flag
            | Logo
    )
}

/// The ways of combining rows that a text names, each with its place.
pub fn summaries_in(text: &str) -> Vec<(Summary, Range<usize>)> {
    let (all, mut found, mut at) = (tokens(text), Vec::new(), 0);
    while at < all.len() {
        let (length, roles) = words::at(&all[at..]).last().unwrap_or((1, &[]));
        let summary = match roles.first() {
            Some(Word::Sum | Word::SumOfMoney) => Some(Summary::Sum),
            Some(Word::Mean) => Some(Summary::Mean),
            Some(Word::Median) => Some(Summary::Median),
            Some(Word::Minimum) => Some(Summary::Minimum),
            Some(Word::Maximum) => Some(Summary::Maximum),
            Some(Word::Count) => Some(Summary::Count),
            _ => None,
        };
        found.extend(summary.map(|summary| (summary, all[at].span.start..all[at + length - 1].span.end)));
        at += length;
    }
    found
}

/// How a title plainly says that a column is summed up, as "average of Sales" and "销售额合计" do.
/// "Total sales tax" says nothing of Sales, and neither does "what sales mean".
pub fn summary_said_of(title: &str, column: &str) -> Option<Summary> {
    let all = tokens(title);
    let is_link = |between: Option<&str>| between.is_some_and(|own| ["", "of", "的"].contains(&own.trim()));
    let ends_phrase = |end: usize| {
        let next = all.iter().position(|token| token.span.start >= end);
        next.is_none_or(|at| all[at].kind == Kind::Mark || is_function_word(&all[at]))
    };
    let is_of = |(said, name): (&Range<usize>, Range<usize>)| {
        is_link(title.get(said.end..name.start)) && ends_phrase(name.end)
            || is_link(title.get(name.end..said.start)) && has_han(&title[said.clone()])
    };
    let names = find_phrase(&all, column);
    let is_said =
        |word: &&str| find_phrase(&all, word).iter().cartesian_product(names.iter().cloned()).any(is_of);
    Some(summaries_in(words::list("plain-summaries").find(is_said)?).first()?.0)
}

/// The word that follows each "except".
fn excluded(request: &str) -> Vec<&str> {
    let all = tokens(request);
    let after = |at: usize| {
        let (length, _) =
            words::at(&all[at..]).filter(|(_, roles)| roles.first() == Some(&Word::Not)).last()?;
        let next = all[at + length..]
            .iter()
            .find(|token| !is_function_word(token))
            .filter(|token| token.kind == Kind::Word)?;
        Some(&request[next.span.clone()])
    };
    (0..all.len()).filter_map(after).collect()
}

/// The words of `wording` that are neither quoted from `quotable`, nor names or labels found in `backing`.
///
/// The first of `quotable` is the request. Numbers are left to the fact gate.
pub fn unbacked_words(wording: &str, quotable: &[&str], backing: &[&str], subjects: &[&str]) -> Vec<String> {
    let wording = &wording.replace(is_direction_control, "");
    let roles_in = |source: &&str| {
        let tokens = tokens(source);
        (0..tokens.len())
            .flat_map(|at| {
                words::at(&tokens[at..]).filter_map(|(_, roles)| roles.first().copied()).collect_vec()
            })
            .collect_vec()
    };
    let denies =
        roles_in(&wording.as_str()).iter().any(|role| matches!(role, Word::Not | Word::No | Word::NotAfter));
    if let Some(excluded) = quotable
        .iter()
        .take(1)
        .flat_map(|request| excluded(request))
        .find(|word| !denies && contains_phrase(wording, word))
    {
        return vec![excluded.to_owned()];
    }
    // "The longest" is the request's own claim, until it is made of some subject.
    let is_of_none = !subjects.iter().any(|subject| contains_phrase(wording, subject));
    let requested = quotable.iter().take(1).flat_map(roles_in).filter(|_| is_of_none).collect_vec();
    if quotable.iter().any(|source| contains_phrase(source, wording.trim_end_matches(['.', '。']))) {
        return Vec::new();
    }
    let sources = || quotable.iter().chain(backing);
    let known: FxHashSet<String> = sources()
        .flat_map(|source| tokens(&veduta_table::names::in_words(source)))
        .map(|token| stem(&token.folded))
        .chain(sources().flat_map(|source| meanings(source)))
        .collect();
    let said = sources().take(40).flat_map(roles_in).collect_vec();
    let (all, mut unbacked, mut at) = (tokens(wording), Vec::new(), 0);
    while let Some(token) = all.get(at) {
        let (length, roles) = words::at(&all[at..]).last().unwrap_or((1, &[]));
        let length = length.max(words::member_at("neutral", &all[at..]).unwrap_or(0));
        let phrase = &wording[token.span.start..all[at + length - 1].span.end];
        let is_name = || backing.iter().any(|source| contains_phrase(source, phrase));
        let is_known = || {
            all[at..at + length].iter().all(|token| known.contains(&stem(&token.folded)))
                || meanings(phrase).iter().any(|concept| known.contains(concept))
        };
        let is_backed = match () {
            () if token.kind == Kind::Mark
                || token.folded.starts_with(|c: char| c.is_ascii_digit())
                || words::member_at("neutral", &all[at..]).is_some() =>
            {
                true
            }
            () if count(&all[at..]).is_some_and(|(_, count)| known.contains(&count.to_string())) => true,
            () if roles.first().copied().is_some_and(asserts) => {
                is_name() || requested.iter().any(|word| restates(roles[0], *word))
            }
            () if words::member_at("copulas", &all[at..]).is_some() => false,
            () => {
                is_function_word(token)
                    || roles.iter().copied().any(is_neutral)
                    || is_known()
                    || roles.first().is_some_and(|role| said.contains(role))
            }
        };
        unbacked.extend((!is_backed).then(|| phrase.to_owned()));
        at += length;
    }
    unbacked.into_iter().unique().collect()
}
