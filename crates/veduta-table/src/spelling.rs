//! Numbers that are spelt out, in English or Chinese.

use std::ops::Range;

use crate::quantity::{self, Notation, Quantity};
use crate::text::{Kind, Token, tokens};

const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const SCALES: [(&str, f64); 10] = [
    ("hundred", 1e2),
    ("thousand", 1e3),
    ("million", 1e6),
    ("billion", 1e9),
    ("dozen", 12.0),
    ("十", 10.0),
    ("百", 1e2),
    ("千", 1e3),
    ("万", 1e4),
    ("亿", 1e8),
];

pub fn place_in(words: &str, word: &str) -> Option<f64> {
    words.split(' ').position(|own| own == word).map(|at| at as f64)
}

/// Each start of `tokens` that spells a number, with its length and value.
pub fn spelt(tokens: &[Token]) -> Vec<(usize, f64)> {
    let (mut found, mut closed, mut section, mut digit) = (Vec::new(), 0.0, 0.0, None::<f64>);
    for (token, length) in tokens.iter().zip(1..) {
        let word = token.folded.as_str();
        let small = place_in(SMALL, word)
            .or(place_in("零 一 二 三 四 五 六 七 八 九", word))
            .or((word == "两").then_some(2.0));
        let scale = SCALES.iter().find(|(own, _)| *own == word).map(|(_, scale)| *scale);
        match (small.or(place_in(TENS, word).map(|at| at * 10.0 + 20.0)), scale, digit) {
            (Some(next), _, None | Some(0.0)) => digit = Some(next),
            (Some(next @ ..10.0), _, Some(tens @ 20.0..)) if tens % 10.0 == 0.0 => digit = Some(tens + next),
            (_, Some(scale), _) if length > 1 || word == "十" => {
                let closes = scale >= 1e4 || word == "thousand";
                let own =
                    if closes { section + digit.take().unwrap_or(0.0) } else { digit.take().unwrap_or(1.0) };
                (closed, section) =
                    if closes { (closed + own * scale, 0.0) } else { (closed, section + own * scale) };
            }
            _ => break,
        }
        found.push((length, closed + section + digit.unwrap_or(0.0)));
    }
    found
}

/// Each number that a text has in English words, with any unit that is known: "six", "eleven metres".
/// Chinese numerals are left alone, since so many names begin with one.
pub fn find_all(text: &str) -> Vec<(Range<usize>, Quantity)> {
    let (words, mut found, mut at) = (tokens(text), Vec::new(), 0);
    while at < words.len() {
        let Some((length, number)) = spelt(&words[at..]).pop().filter(|_| words[at].kind == Kind::Word)
        else {
            at += 1;
            continue;
        };
        let (start, end) = (words[at].span.start, words[at + length - 1].span.end);
        at += length;
        // "Twenty-one" and "two-thirds" are not what their first word says, nor is their last.
        if text[end..].starts_with('-') || text[..start].ends_with('-') {
            continue;
        }
        let digits = number.to_string();
        let rest = words.get(at + 2).map_or(&text[end..], |word| &text[end..word.span.end]);
        let written = format!("{digits}{rest}");
        let sure = quantity::find_all(&written, Notation::DecimalPoint).first().map(|own| own.sure_end);
        let sure = sure.unwrap_or_default().max(digits.len());
        let quantity = quantity::parse(&written[..sure], Notation::DecimalPoint, None);
        found.extend(quantity.map(|own| (start..end + sure - digits.len(), own)));
    }
    found
}

/// A value that is one such number, with at most a noun for what it counts.
pub fn parse(value: &str) -> Option<Quantity> {
    let (span, quantity) = find_all(value).into_iter().next().filter(|(span, _)| span.start == 0)?;
    let rest = value[span.end..].trim();
    rest.chars().all(|letter| letter.is_ascii_lowercase()).then_some(quantity)
}
