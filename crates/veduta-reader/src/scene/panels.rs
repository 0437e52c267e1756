//! Which words of a request belong to which panel.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::settings::MAX_PICTURES;
use veduta_core::text::{Kind, quoted};

use super::frames::{LAST, frames};
use crate::lexer::Text;

/// Each panel's number and its words, where the request heads them: "Panel 1:", "1." or "In the first panel".
fn headed(main: &str, text: &Text, is_loose: bool) -> Vec<(usize, Range<usize>, usize)> {
    let (tokens, word) = (&text.tokens, |at: usize| text.tokens.get(at).map_or("", |token| &token.folded));
    let opening = |frame: Range<usize>| {
        let lead = ["the", "in", "在", "then", "and"]
            .iter()
            .fold(frame.start, |start, own| start - usize::from(word(start.wrapping_sub(1)) == *own));
        let is_marked = matches!(word(frame.end), ":" | ")")
            || word(frame.end) == "."
                && word(frame.start.wrapping_sub(1)) != "in"
                && tokens[frame.start].kind == Kind::Word
                && lead == frame.start;
        let after_quote = lead > 0
            && main[tokens[lead - 1].span.end..tokens[lead].span.start].contains(['"', '”', '\'', '’', '」']);
        let opens = lead == 0
            || tokens[lead - 1].kind == Kind::Mark
            || after_quote
            || matches!(word(lead), "and" | "then");
        let closes = word(frame.end).is_empty()
            && !main[tokens[frame.end - 1].span.end..].contains(['"', '“'])
            || word(frame.end) == ".";
        let is_listed = word(frame.start) == "第" && word(frame.end) == ",";
        let end = frame.end + usize::from(matches!(word(frame.end), "里" | "中"));
        (is_marked || is_listed || is_loose && opens && !closes)
            .then(|| lead..end + usize::from(matches!(word(end), ":" | "." | ")" | ",")))
    };
    let opens_line =
        |at: usize| main[..tokens[at].span.start].trim_end_matches(' ').ends_with('\n') || at == 0;
    let numbered = (0..tokens.len()).filter_map(|at| {
        let number = word(at)
            .parse::<u8>()
            .ok()
            .filter(|_| matches!(word(at + 1), "." | ")" | "、") && opens_line(at))?;
        (!main[tokens[at + 1].span.end..].starts_with(|c: char| c.is_ascii_digit()))
            .then_some((at..at + 2, number.into()))
    });
    let marks = frames(tokens).filter_map(|(frame, number)| Some((opening(frame)?, number))).chain(numbered);
    let marks = marks
        .map(|(mark, number)| (text.span(&mark), number))
        .sorted_by_key(|(span, _)| span.start)
        .collect_vec();
    let ends = marks.iter().skip(1).map(|(next, _)| next.start).chain([main.len()]);
    marks
        .iter()
        .zip(ends)
        .map(|((mark, number), end)| (*number, mark.end.min(end)..end, mark.start))
        .collect()
}

/// The same where each ends with its number: `She says "Hi" in panel 1, and "Bye" in panel 2`.
fn trailed(main: &str, text: &Text) -> Vec<(usize, Range<usize>, usize)> {
    let (quotes, mut from, mut all) = (quoted(main), 0, Vec::new());
    for (frame, number) in frames(&text.tokens) {
        let span = text.span(&frame);
        let Some(quote) = quotes.iter().find(|quote| (from..span.start).contains(&quote.start)) else {
            continue;
        };
        let stops = text.tokens.iter().filter(|token| [".", ":", ";", "。"].contains(&token.folded.as_str()));
        let start =
            stops.map(|stop| stop.span.end).rfind(|end| (from..quote.start).contains(end)).unwrap_or(from);
        all.push((number, start..span.end, start));
        from = span.end;
    }
    all
}

/// What holds for every picture, and what each alone shows. One that the request passes over shows nothing of its own.
pub fn panels<'a>(main: &'a str, text: &Text, count: Option<usize>) -> Option<(&'a str, Vec<&'a str>)> {
    let strict = headed(main, text, false);
    let (loose, quotes) = (headed(main, text, true), quoted(main));
    let speaks = |own: &[(usize, Range<usize>, usize)]| {
        own.iter().filter(|(_, span, _)| quotes.iter().any(|quote| span.contains(&quote.start))).count()
    };
    // With no dialogue, "In panel 4 she loses the coat" is an event in a story that is told as a whole.
    let is_whole = loose.len() > 1 && loose.len() >= count.unwrap_or(0) && loose[0].0 == 1;
    let trailing = trailed(main, text);
    let found = if strict.len() > 1 && strict.len() == loose.len() {
        strict
    } else if speaks(&trailing) > speaks(&loose) && strict.len() < 2 {
        trailing
    } else if is_whole || speaks(&loose) > 0 {
        loose
    } else {
        Some(strict).filter(|strict| strict.len() > 1)?
    };
    (found.len() > 1 || count.is_some()).then_some(())?;
    let own = |span: &Range<usize>| main[span.clone()].trim_matches([' ', '\n', ',', ';', '，', '；']);
    let shared = main[..found[0].2].trim();
    let numbers = found.iter().map(|(number, ..)| *number).collect_vec();
    if !numbers.iter().tuple_windows().all(|(a, b)| a < b) {
        return Some((shared, found.iter().take(MAX_PICTURES).map(|(_, span, _)| own(span)).collect()));
    }
    let highest =
        numbers.iter().rfind(|number| **number != LAST).unwrap_or(&0) + usize::from(numbers.contains(&LAST));
    let all = count.map_or(highest, |count| count.max(highest)).min(MAX_PICTURES);
    let panel = |at: usize| {
        found
            .iter()
            .find(|(number, ..)| *number == at || *number == LAST && at == all)
            .map(|(_, span, _)| own(span))
    };
    // With no count, "Panel 3: … Panel 4: …" asks for those two.
    Some((shared, (1..=all).filter_map(|at| panel(at).or(count.map(|_| ""))).collect()))
}
