//! Which of several places is meant.

use veduta_core::lexicon::is_function_word;
use veduta_core::text::{Kind, tokens};

use super::Sort;
use crate::lexer::figures::ordinal;
use crate::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Top,
    Bottom,
    Left,
    Right,
    Middle,
    Largest,
    Smallest,
    Last,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Which {
    pub is_all: bool,
    /// In reading order, from 1.
    pub place: Option<usize>,
    pub sides: Vec<Side>,
    pub sort: Option<Sort>,
    /// Words that stand beside it.
    pub near: Vec<String>,
}

const SIDES: [(Side, &str); 8] = [
    (Side::Top, "side-top"),
    (Side::Bottom, "side-bottom"),
    (Side::Left, "side-left"),
    (Side::Right, "side-right"),
    (Side::Middle, "side-middle"),
    (Side::Largest, "side-largest"),
    (Side::Smallest, "side-smallest"),
    (Side::Last, "side-last"),
];

impl Which {
    pub fn read(text: &str) -> Self {
        let (tokens, mut which, mut at) = (tokens(text), Self::default(), 0);
        while let Some(token) = tokens.get(at) {
            let (rest, member) = (&tokens[at..], |list| words::member_at(list, &tokens[at..]));
            let numbered = token.folded.parse().ok().filter(|_| tokens.len() == 1).map(|place| (1, place));
            at += if let Some(length) = member("everywhere") {
                which.is_all = true;
                length
            } else if let Some((sort, length)) = Sort::named_at(rest) {
                which.sort = Some(sort);
                length
            } else if let Some((length, place)) = ordinal(rest).or(numbered) {
                which.place = Some(place as usize);
                length
            } else if let Some((side, length)) =
                SIDES.into_iter().find_map(|(side, list)| Some((side, member(list)?)))
            {
                which.sides.push(side);
                length
            } else if let Some(length) = member("surfaces").or(member("word-nouns")).or(member("beside")) {
                length
            } else {
                which.near.extend(
                    (token.kind != Kind::Mark && !is_function_word(token)).then(|| token.folded.clone()),
                );
                1
            };
        }
        which
    }
}
