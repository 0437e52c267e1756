//! Whether a value stands whole in a field.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::evidence::Field;
use crate::lexicon::concepts;
use crate::quantity::{self, Located, Notation};
use crate::text::{clip, find_phrase, tokens};
use crate::unit;

/// Each place where `value` is written in the field: its span, or why that place is only a fragment.
pub fn places(
    field: &Field,
    notation: Notation,
    label: &str,
    value: &str,
) -> Vec<Result<Range<usize>, String>> {
    let text = &field.text;
    let words = tokens(text);
    let mut spans = find_phrase(&words, value);
    if spans.is_empty() {
        spans.extend(with_column_unit(field, notation, value));
    }
    if spans.is_empty() {
        return Vec::new();
    }
    let numbers = quantity::find_all(text, notation);
    let judge = |span: Range<usize>| match numbers.iter().find(|number| cuts(text, &span, number, label)) {
        Some(number) => Err(format!(
            "\"{value}\" is only part of \"{}\"; give the whole value, with its sign and unit",
            &text[number.span.clone()]
        )),
        None if continues(text, &span) || goes_on_in_words(text, &span) => {
            Err(format!("\"{value}\" is only part of a longer figure in \"{}\"", clip(text, 120)))
        }
        None => Ok(span),
    };
    spans.into_iter().map(judge).collect()
}

/// "6,779 km" is a fair way to cite the cell "6,779" under "Diameter (km)".
fn with_column_unit(field: &Field, notation: Notation, value: &str) -> Option<Range<usize>> {
    let (_, _, column) = unit::in_header(field.key.as_deref()?)?;
    let cell = quantity::parse(&field.text, notation, Some(&column))?;
    (value.contains(field.text.trim()) && quantity::parse(value, notation, None)? == cell)
        .then_some(0..field.text.len())
}

fn cuts(text: &str, span: &Range<usize>, number: &Located, label: &str) -> bool {
    if span.end <= number.span.start || number.span.end <= span.start {
        return false;
    }
    let figure = &text[number.span.start..span.end.min(number.span.end)];
    let rest = &text[span.end.min(number.span.end)..number.span.end];
    let is_year = !number.is_range
        && figure.len() == 4
        && figure.parse::<u16>().is_ok_and(|year| (1000..2200).contains(&year));
    let guessed_unit = span.end >= number.sure_end;
    let named_by_label = || concepts(rest).iter().all(|concept| concepts(label).contains(concept));
    // The value may be a word that only seemed to be a unit: "moons" in "95 moons".
    if span.start >= number.sure_end {
        return false;
    }
    let ends_whole = rest.is_empty()
        || (guessed_unit && (is_year || named_by_label() || rest.trim_start().starts_with("people")))
        || (is_year && rest.trim() == "年");
    span.start > number.span.start || !ends_whole
}

/// "29" in "2024-09-29", "3" in "3/4" and "30" in "10:30".
fn continues(text: &str, span: &Range<usize>) -> bool {
    let joined = |mut outward: Box<dyn Iterator<Item = char> + '_>, edge: Option<char>| {
        edge.is_some_and(|c| c.is_ascii_digit())
            && outward.next().is_some_and(|c| "-/:.,".contains(c))
            && outward.next().is_some_and(|c| c.is_ascii_digit())
    };
    let value = &text[span.clone()];
    joined(Box::new(text[..span.start].chars().rev()), value.chars().next())
        || joined(Box::new(text[span.end..].chars()), value.chars().next_back())
}

/// "minus 12", "between 10 and 15", "5 ft 11 in", "two hundred", "三千五百", "non-toxic" and a loss in brackets.
fn goes_on_in_words(text: &str, span: &Range<usize>) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let before = r"((?i-u:\b(minus|negative) |\bbetween [0-9.,]+ and )|零下|负)$";
        let after =
            r"(?-u)^ ([0-9]+/[0-9]+|[0-9]+ ?(in|inches|oz|min)\b|(hundred|thousand|million|billion)\b)";
        [before, after].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let (before, value, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
    let is_numeral = |c: char| "零一二两三四五六七八九十百千万亿".contains(c);
    let is_figure = value.starts_with(|c: char| c.is_ascii_digit());
    (is_figure && (PATTERNS[0].is_match(before) || (before.trim(), after.trim()) == ("(", ")")))
        || PATTERNS[1].is_match(after)
        || ["non-", "Non-"].iter().any(|prefix| before.ends_with(prefix))
        || (value.starts_with(is_numeral) && before.ends_with(is_numeral))
        || (value.ends_with(is_numeral) && after.starts_with(is_numeral))
}

/// What the source says around a value that changes its meaning: "less than", "not", "(2025)", "(provisional)".
pub fn qualifiers(text: &str, span: &Range<usize>) -> Vec<String> {
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| {
        let bounds = "about|around|approximately|roughly|nearly|almost|over|under|above|below|exceeding|up to|at least|at most|(?:more|less|fewer) than";
        let english = format!("(?:(?:no|not|never) )?(?:{bounds})|no longer|not|never|formerly");
        Regex::new(&format!(
            r"((?i-u:\b(?:{english})) |[不未没]?(?:超过|少于|低于|高于)|大?约|不到|不足|至少|最多|不是) ?$"
        ))
        .expect("the pattern is valid")
    });
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        let dated = "(?:[^()（）]{0,12}[^0-9,.()（）])??(?:1[89]|20)[0-9]{2}[^()（）]{0,12}";
        let unsure = r"(?i-u:est\.?|estimated?|approx\.?|provisional|preliminary|projected|forecast)|估计值?|估算|预计|预测|初步";
        Regex::new(&format!(r"^ ?(?:[(（][^()（）]{{1,30}}[)）] ?)?[(（]({dated}|{unsure})[)）]"))
            .expect("the pattern is valid")
    });
    let hedge = BEFORE.captures(&text[..span.start]).map(|found| format!("{} …", found[1].trim()));
    let date = AFTER.captures(&text[span.end..]).map(|found| found[1].to_owned());
    let rest = text[span.end..].trim_start();
    let trailing = ["以上", "以下", "以内", "左右", "or more", "or less"]
        .into_iter()
        .find(|words| rest.starts_with(words));
    hedge.into_iter().chain(trailing.map(|words| format!("… {words}"))).chain(date).collect()
}
