//! Finding words in a line that a reader may have got a little wrong.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::text::{fold, is_han};

/// Characters that look alike, each group's first standing for all.
const LOOKALIKES: [&str; 9] =
    ["0oq°", "1li|!", "5s$§", ".,。、·", "-–—−_~一", "'’‘`\"“”", "¥￥y羊半", ":;", "£€"];

/// Without case, accents and spaces, each with its place in the text.
fn letters(text: &str) -> Vec<(char, Range<usize>)> {
    let plain = |(at, c): (usize, char)| {
        let own = match fold(c.encode_utf8(&mut [0; 4])).chars().next().unwrap_or(c) {
            '–' | '—' | '−' => '-',
            '’' | '‘' => '\'',
            other => other,
        };
        (own, at..at + c.len_utf8())
    };
    text.char_indices().filter(|(_, c)| !c.is_whitespace()).map(plain).collect()
}

fn shape(c: char) -> char {
    LOOKALIKES.iter().find(|group| group.contains(c)).and_then(|group| group.chars().next()).unwrap_or(c)
}

/// How a text looks, for comparing two readings.
pub fn shapes(text: &str) -> Vec<char> {
    letters(text).into_iter().map(|(c, _)| shape(c)).collect()
}

#[derive(Debug, Clone, PartialEq)]
pub struct Match {
    pub span: Range<usize>,
    pub is_exact: bool,
    /// How many of its characters do not even look like the wanted ones.
    pub slips: usize,
}

/// Whether a word or a figure ends at `at`, so that "$49" is not found in "$490" or "$49.99".
fn is_edge(text: &str, at: usize) -> bool {
    let (before, after) =
        (text[..at].chars().rev().take(2).collect_vec(), text[at..].chars().take(2).collect_vec());
    let is_digit = |c: Option<&char>| c.is_some_and(char::is_ascii_digit);
    let is_letter = |c: Option<&char>| c.is_some_and(|c| c.is_alphabetic() && !is_han(*c));
    let goes_on = |side: &[char]| {
        is_digit(side.first()) || matches!(side.first(), Some('.' | ',' | ':')) && is_digit(side.get(1))
    };
    !(is_digit(before.first()) && goes_on(&after)
        || is_digit(after.first()) && goes_on(&before)
        || is_letter(before.first()) && (is_letter(after.first()) || is_digit(after.first())))
}

/// The places of `wanted` in `text`, from left to right, with up to a third of it misread.
pub fn matches(text: &str, wanted: &str) -> Vec<Match> {
    let (have, want) = (letters(text), letters(wanted).into_iter().map(|(c, _)| c).collect_vec());
    let (allowed, looks) = ((want.len() + 1) / 3, shapes(wanted));
    let lengths = want.len().saturating_sub(allowed.min(2)).max(1)..=want.len() + allowed.min(2);
    let tried = itertools::iproduct!(0..have.len(), lengths).filter_map(|(start, length)| {
        let part = have.get(start..start + length)?;
        let span = part[0].1.start..part[length - 1].1.end;
        (is_edge(text, span.start) && is_edge(text, span.end)).then_some(())?;
        let slips = strsim::generic_levenshtein(&part.iter().map(|(c, _)| shape(*c)).collect_vec(), &looks);
        let is_exact = part.iter().map(|(c, _)| c).eq(&want);
        (slips <= allowed).then_some((length.abs_diff(want.len()), Match { span, is_exact, slips }))
    });
    let mut kept = Vec::<Match>::new();
    for (_, own) in tried.sorted_by_key(|(longer, own)| (!own.is_exact, own.slips, *longer)) {
        if kept.iter().all(|other| other.span.end <= own.span.start || own.span.end <= other.span.start) {
            kept.push(own);
        }
    }
    kept.into_iter().sorted_by_key(|own| own.span.start).collect()
}

/// How many bytes of whole words two texts share at their start, and at their end.
pub fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    let shared = |a: &mut dyn Iterator<Item = &str>,
                  b: &mut dyn Iterator<Item = &str>,
                  most: usize|
     -> (usize, usize) {
        a.zip(b)
            .take(most)
            .take_while(|(a, b)| a == b)
            .fold((0, 0), |(count, bytes), (word, _)| (count + 1, bytes + word.len() + 1))
    };
    let most = old.split(' ').count().min(new.split(' ').count()) - 1;
    let (count, start) = shared(&mut old.split(' '), &mut new.split(' '), most);
    (start, shared(&mut old.rsplit(' '), &mut new.rsplit(' '), most - count).1)
}
