//! Whether the source calls a value what the picture calls it.

use std::ops::Range;

use super::subject::clause;
use crate::evidence::{Field, Passage};
use crate::lexicon::{is_generic, meanings};
use crate::text::{clip, name_key};
use crate::unit;

/// The source's own name for a field: its nearest heading and its key.
pub fn source_label(headings: &[String], field: &Field) -> String {
    match (headings.last(), &field.key) {
        (Some(heading), Some(key)) if !name_key(key).contains(&name_key(heading)) => {
            format!("{heading} › {key}")
        }
        (_, Some(name)) | (Some(name), None) => name.clone(),
        (None, None) => String::new(),
    }
}

/// The heading and the key in a [`source_label`], less a key such as "Total" that adds nothing to its heading.
pub fn telling_parts(source_label: &str) -> Vec<&str> {
    let mut parts: Vec<&str> = source_label.split(" › ").collect();
    if let [_, .., key] = parts[..]
        && matches!(&meanings(key)[..], [only] if is_generic(only))
    {
        parts.pop();
    }
    parts
}

/// What the picture must show beside the value, where `label` says more or less than the source does.
pub fn mismatch(
    passage: &Passage,
    field: &Field,
    span: &Range<usize>,
    subject: &str,
    label: &str,
) -> Option<String> {
    let telling = |text: &str| -> Vec<String> {
        let name = unit::in_header(text).map_or(text, |(name, ..)| name);
        meanings(name).into_iter().filter(|concept| !is_generic(concept)).collect()
    };
    let claimed = telling(label);
    let sentence = &field.text[clause(&field.text, span)];
    let key = field.key.as_deref().filter(|key| name_key(key) != name_key(subject));
    let heading = passage.headings.last().filter(|heading| name_key(heading) != name_key(subject));
    let key_concepts = key.map(telling).unwrap_or_default();
    let heading_concepts = heading.map(|heading| telling(heading)).unwrap_or_default();
    let around = around(&field.text, span);
    let said: Vec<String> =
        [&key_concepts, &heading_concepts, &meanings(around)].into_iter().flatten().cloned().collect();
    let within = |some: &[String], all: &[String]| some.iter().all(|concept| all.contains(concept));

    // Running text that says anything but subject, label and value is quoted, so that an owner unknown to the run cannot hide in it.
    let rest = around.replacen(&field.text[span.clone()], " ", 1);
    let known = [meanings(subject), meanings(&passage.title), claimed.clone()].concat();
    let is_prose = key.is_none()
        && meanings(sentence).len() > meanings(&field.text[span.clone()]).len()
        && !rest.trim().starts_with(['(', '（']);
    if is_prose && passage.origin.location != crate::evidence::REQUEST && !within(&telling(&rest), &known) {
        return Some(format!("“{}”", excerpt(around, &field.text[span.clone()])));
    }
    // A lower-case key goes on from its heading ("Electricity › exports"); over a capital, a heading only groups ("Orbit › Period").
    let continues_heading =
        key.is_some_and(|key| key.starts_with(char::is_lowercase)) || (key_concepts.is_empty() && !is_prose);
    let needed = [&key_concepts[..], if continues_heading { &heading_concepts } else { &[] }].concat();
    let says_no_more = within(&claimed, &said);
    if says_no_more
        && within(&needed, &claimed)
        && (!is_prose || within(&claimed, &meanings(around)) || within(&heading_concepts, &claimed))
    {
        return None;
    }
    if is_prose && passage.origin.location != crate::evidence::REQUEST {
        return Some(format!("“{}”", excerpt(around, &field.text[span.clone()])));
    }
    Some(source_label(&passage.headings, field))
        .filter(|name| !name.is_empty() && name_key(name) != name_key(subject))
}

/// The part of the clause that speaks of this value: up to the commas on each side that lie beyond another figure.
fn around<'a>(text: &'a str, span: &Range<usize>) -> &'a str {
    let clause = clause(text, span);
    let gaps = [", ", " and ", "，", "、"];
    let has_digit = |part: &str| part.contains(|c: char| c.is_ascii_digit());
    let (before, after) = (&text[clause.start..span.start], &text[span.end..clause.end]);
    let cuts_before =
        gaps.iter().flat_map(|gap| before.match_indices(gap)).filter(|(at, _)| has_digit(&before[..*at]));
    let cuts_after =
        gaps.iter().flat_map(|gap| after.match_indices(gap)).filter(|(at, _)| has_digit(&after[*at..]));
    let start = cuts_before.map(|(at, gap)| at + gap.len()).max().unwrap_or(0);
    let end = cuts_after.map(|(at, _)| at).min().unwrap_or(after.len());
    &text[clause.start + start..span.end + end]
}

/// Enough of a long clause to show the value with the words before it.
fn excerpt(clause: &str, value: &str) -> String {
    let (before, _) = clause.split_once(value).unwrap_or_default();
    let start =
        before.char_indices().rev().nth(45).map_or(0, |(at, _)| at + before[at..].find(' ').unwrap_or(0));
    format!("{}{}", if start > 0 { "…" } else { "" }, clip(clause[start..].trim(), 80))
}
