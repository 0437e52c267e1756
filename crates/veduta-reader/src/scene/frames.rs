//! The pictures of a set, as a request numbers them.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::text::{Kind, Token};

use super::outside;
use crate::lexer::figures::{count, ordinal};
use crate::words::{self, Word};

/// Stands for the last picture, however many there are.
pub const LAST: usize = usize::MAX;

/// The length and number of a "panel 2", "third panel" or "第二格" that `tokens` start with.
pub(crate) fn frame_at(tokens: &[Token]) -> Option<(usize, usize)> {
    let placed = ordinal(tokens).map(|(length, place)| (length, place as usize));
    if let Some((length, number)) =
        placed.or(words::member_at("last-frames", tokens).map(|length| (length, LAST)))
    {
        let noun = words::member_at("frames", &tokens[length..])
            .or(tokens.get(length).filter(|one| one.folded == "one" && number != LAST).map(|_| 1));
        return Some((length + noun?, number));
    }
    words::member_at("frames", &tokens[..1])
        .or((tokens[0].folded == "number").then_some(1))
        .filter(|_| tokens[0].kind == Kind::Word)?;
    let (length, number) = count(&tokens[1..]).filter(|(_, number)| (1..100).contains(number))?;
    // "A picture two metres wide" numbers nothing.
    (tokens[1].folded.starts_with(|c: char| c.is_ascii_digit()) || tokens[0].folded.starts_with("panel"))
        .then_some((1 + length, number))
}

pub fn frames(tokens: &[Token]) -> impl Iterator<Item = (Range<usize>, usize)> {
    (0..tokens.len())
        .filter_map(|at| frame_at(&tokens[at..]).map(|(length, number)| (at..at + length, number)))
}

/// The numbers of the pictures that a follow-up names, [`LAST`] among them.
pub fn numbered(request: &str) -> Vec<usize> {
    let tokens = outside(request).tokens;
    let is_joint = |token: &Token| {
        token.folded == ","
            || words::at(std::slice::from_ref(token)).any(|(_, roles)| roles.contains(&Word::And))
    };
    let with_more = |(frame, first): (Range<usize>, usize)| {
        let more = tokens[frame.end..]
            .iter()
            .tuples()
            .map_while(|(joint, number)| number.folded.parse().ok().filter(|_| is_joint(joint)));
        // "The first and third panels" has its noun at the end.
        let before = tokens[..frame.start]
            .rchunks_exact(2)
            .map_while(|pair| ordinal(&pair[..1]).filter(|_| is_joint(&pair[1])));
        before.map(|(_, place)| place as usize).chain([first]).chain(more).collect_vec()
    };
    frames(&tokens).flat_map(with_more).collect()
}
