//! "Undo", "redo the price", and the requests that still hold after them.

use itertools::Itertools;
use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, Token, stem, tokens};

use super::Sort;
use crate::lexer::figures::ordinal;
use crate::{Demands, words};

/// A longer request says more than what to take back.
const MAX_TOKENS: usize = 24;

/// A request to take edits back, or to bring them back.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Step {
    pub is_redo: bool,
    is_all: bool,
    numbers: Vec<usize>,
    sorts: Vec<Sort>,
    words: Vec<String>,
}

fn stems(tokens: &[Token]) -> impl Iterator<Item = String> {
    tokens
        .iter()
        .filter(|token| token.kind != Kind::Mark && !is_function_word(token))
        .map(|token| stem(&token.folded))
}

/// What people call an edit besides its own words.
fn other_names(request: &str) -> Vec<String> {
    let (demands, own) = (Demands::of(request), tokens(request));
    let has = |list| words::members(list, &own).next().is_some();
    let names = [
        (demands.theme.is_some(), "themes"),
        (has("colours"), "colour-names"),
        (has("removing"), "removals"),
        (demands.rewording.is_some(), "word-nouns"),
    ];
    let lists = names.into_iter().filter(|(is_so, _)| *is_so).flat_map(|(_, list)| words::list(list));
    lists.flat_map(|name| stems(&tokens(name)).collect_vec()).collect()
}

impl Step {
    pub fn read(request: &str) -> Option<Self> {
        let mut tokens = Some(tokens(request)).filter(|tokens| tokens.len() <= MAX_TOKENS)?;
        // "Undo the price but keep the date" names only the price.
        let kept = words::members("keeping", &tokens).next().map(|at| at.start);
        tokens.truncate(kept.unwrap_or(tokens.len()));
        let (is_redo, verb) = [(true, "redo"), (false, "undo")]
            .into_iter()
            .find_map(|(is_redo, list)| Some((is_redo, words::members(list, &tokens).next()?)))?;
        let is_polite = |at: usize| {
            tokens[at].kind != Kind::Word
                || words::members("politeness", &tokens).any(|span| span.contains(&at))
        };
        (0..verb.start).all(is_polite).then_some(())?;
        tokens.drain(verb);
        let (mut step, mut at) = (Self { is_redo, ..Self::default() }, 0);
        while let Some(token) = tokens.get(at) {
            let (rest, member) = (&tokens[at..], |list| words::member_at(list, &tokens[at..]));
            let is_number = token.folded.len() <= 2
                && (at == 0 || tokens[at - 1].kind != Kind::Mark || tokens[at - 1].folded == ",");
            at += if let Some(length) = member("everywhere") {
                step.is_all = true;
                length
            } else if let Some(length) = crate::scene::frame_at(rest).map(|(length, _)| length) {
                length
            } else if let Some((length, number)) =
                ordinal(rest).or(token.folded.parse().ok().filter(|_| is_number).map(|number| (1, number)))
            {
                step.numbers.push(number as usize);
                length
            } else if let Some((sort, length)) = Sort::named_at(rest) {
                step.sorts.push(sort);
                length
            } else if let Some(length) = member("edits").or(member("politeness")) {
                length
            } else {
                step.words.extend(stems(&rest[..1]));
                1
            };
        }
        // In "undo 12 June", the number is one of the edit's own words.
        if !step.words.is_empty() {
            step.words.extend(step.numbers.drain(..).map(|number| number.to_string()));
        }
        Some(step)
    }

    /// It names no edit, and so means the latest.
    pub fn is_bare(&self) -> bool {
        *self == Self { is_redo: self.is_redo, ..Self::default() }
    }

    /// The numbers of the edits that it names, of those that are given oldest first. Of equals it names the latest.
    pub fn named(&self, edits: &[(usize, &str)]) -> Vec<usize> {
        let all = edits.iter().map(|(number, _)| *number);
        if self.sorts.is_empty() && self.words.is_empty() {
            return all.filter(|number| self.is_all || self.numbers.contains(number)).collect();
        }
        let has_sort = |request: &str, sort: Sort| {
            let own = tokens(request);
            !sort.find(request).is_empty()
                || (0..own.len()).any(|at| Sort::named_at(&own[at..]).is_some_and(|(named, _)| named == sort))
        };
        let shared = |request: &str| {
            let own = stems(&tokens(request)).chain(other_names(request)).collect_vec();
            self.words.iter().filter(|word| own.contains(word)).count()
        };
        let best = |sort: Option<Sort>| {
            let fitting = edits
                .iter()
                .filter(|(_, request)| sort.map_or(shared(request) > 0, |sort| has_sort(request, sort)));
            let best = fitting.max_set_by_key(|(_, request)| shared(request));
            let earlier = if self.is_all { 0 } else { best.len().saturating_sub(1) };
            best.into_iter().skip(earlier).map(|(number, _)| *number).collect_vec()
        };
        match &self.sorts[..] {
            [] => best(None),
            sorts => sorts.iter().flat_map(|sort| best(Some(*sort))).unique().collect(),
        }
    }

    /// The requests that still hold, by their places. Each follow-up's place is also its number.
    pub fn replay(requests: &[&str]) -> Vec<usize> {
        let (mut standing, mut undone) = (Vec::new(), Vec::new());
        for (at, request) in requests.iter().enumerate() {
            match Self::read(request).filter(|_| at > 0) {
                Some(step) => {
                    let (from, to) = if step.is_redo {
                        (&mut undone, &mut standing)
                    } else {
                        (&mut standing, &mut undone)
                    };
                    let moved = step.among(requests, from);
                    from.retain(|at| !moved.contains(at));
                    to.extend(moved);
                    standing.sort_unstable();
                }
                None => standing.push(at),
            }
        }
        standing
    }

    fn among(&self, requests: &[&str], places: &[usize]) -> Vec<usize> {
        let edits = places.iter().filter(|at| **at > 0).map(|at| (*at, requests[*at])).collect_vec();
        if self.is_bare() {
            edits.last().map(|(at, _)| *at).into_iter().collect()
        } else {
            self.named(&edits)
        }
    }
}

/// The requests that still hold, once every undo and redo is carried out.
pub fn standing<'a>(requests: &[&'a str]) -> Vec<&'a str> {
    Step::replay(requests).into_iter().map(|at| requests[at]).collect()
}
