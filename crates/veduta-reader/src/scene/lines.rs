//! Quotations, and who says them.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::text::{Kind, Token, quoted};

use super::frames::frames;
use super::outside;
use crate::words;

/// Words in quotation marks, and who says them if anyone does.
#[derive(Debug, Clone, PartialEq)]
pub struct Line<'a> {
    pub text: &'a str,
    /// A name, or else the words that stand for one: "she", "the dog".
    pub speaker: Option<&'a str>,
    /// Someone says it, as against a sign or a title.
    pub is_spoken: bool,
}

pub fn lines(description: &str) -> Vec<Line<'_>> {
    let (text, quotes) = (outside(description), quoted(description));
    let mut lines = Vec::<Line>::new();
    for (at, quote) in quotes.iter().enumerate() {
        let from = at.checked_sub(1).map_or(0, |before| quotes[before].end);
        let within = |span: Range<usize>| {
            text.tokens.iter().filter(|token| span.contains(&token.span.start)).cloned().collect_vec()
        };
        let (before, after) = (
            within(from..quote.start),
            within(quote.end..quotes.get(at + 1).map_or(description.len(), |next| next.start)),
        );
        let is_mark =
            |token: &Token| token.kind == Kind::Mark && !["'", "’", "-"].contains(&token.folded.as_str());
        let lead = before.rsplit(is_mark).find(|clause| !clause.is_empty()).unwrap_or_default();
        let trail = after.split(is_mark).find(|clause| !clause.is_empty()).unwrap_or_default();
        let is_name = |token: &Token| {
            token.kind == Kind::Word
                && description[token.span.clone()].starts_with(char::is_uppercase)
                && !words::is_grammar(std::slice::from_ref(token))
        };
        let verb = words::members("speaks", lead).last().filter(|verb| lead.len() - verb.end <= 4);
        let subject = match (
            verb,
            words::members("speaks", trail).next().filter(|verb| verb.start <= 1 && lead.is_empty()),
        ) {
            (Some(verb), _) => Some(&lead[..verb.start]),
            (None, Some(verb)) => Some(if verb.start == 0 { &trail[verb.end..] } else { &trail[..1] }),
            _ => Some(lead).filter(|name| {
                before.last().is_some_and(|mark| mark.folded == ":")
                    && matches!(name, [only] if is_name(only))
            }),
        };
        let is_thing = |subject: &&[Token]| {
            let end = subject.len()
                - usize::from(
                    subject.last().is_some_and(|last| ["that", "which"].contains(&last.folded.as_str())),
                );
            words::members("surfaces", &subject[..end]).any(|thing| thing.end == end)
                || subject.last().is_some_and(|last| last.folded == "it")
        };
        let subject = subject.filter(|subject| !is_thing(subject));
        let speaker = subject.and_then(|subject| {
            let from = frames(subject).last().map_or(0, |(frame, _)| frame.end);
            let subject = &subject[from
                + subject[from..]
                    .iter()
                    .take_while(|token| ["and", "then", "里", "中"].contains(&token.folded.as_str()))
                    .count()..];
            let words = subject
                .iter()
                .position(is_name)
                .map_or(&subject[..subject.len().min(4)], |name| &subject[name..=name]);
            Some(&description[words.first()?.span.start..words.last()?.span.end])
        });
        // In `She says "A", then "B"`, both are hers.
        let same = lines.last().filter(|last| {
            last.is_spoken
                && (lead.iter().all(|token| ["and", "then"].contains(&token.folded.as_str()))
                    || subject.is_some() && speaker.is_none())
        });
        let (speaker, is_spoken) =
            same.map_or((speaker, subject.is_some()), |last| (speaker.or(last.speaker), true));
        lines.push(Line { text: &description[quote.clone()], speaker, is_spoken });
    }
    lines
}
