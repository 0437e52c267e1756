//! The value in a field, and the names in a list.

use std::ops::Range;

use veduta_core::lexicon::concepts;
use veduta_core::quantity::{self, Quantity};
use veduta_core::text::split_bracket;
use veduta_core::{date, unit};

use super::attributes::{Entry, Subject};

const MAX_VALUE_CHARS: usize = 130;

pub fn before_remarks(text: &str) -> &str {
    [" note:", " note 1:", " Note:", "注："]
        .iter()
        .fold(text, |text, remark| text.split(remark).next().unwrap_or(text))
        .trim()
}

/// The part of a field to print: without remarks or a closing date, and cut at a clause if it is long.
pub fn shown(text: &str) -> &str {
    let text = before_remarks(text);
    let figure = quantity::find_all(text, Default::default())
        .into_iter()
        .next()
        .filter(|number| number.span.start == 0);
    if let Some(figure) = figure.filter(|_| !date::is_full_date(text)) {
        let rest = &text[figure.sure_end..];
        let end = [" (", "（", "; "].iter().filter_map(|stop| rest.find(stop)).min();
        // "3 (all elected)" stops at its bracket; "0 km (landlocked)" too.
        if let Some(end) = end.filter(|end| !rest[..*end].contains(|c: char| c.is_ascii_digit() || c == ','))
        {
            return &text[..figure.sure_end + end];
        }
    }
    let text = match split_bracket(text) {
        (value, Some(remark)) if remark.contains("est.") || date::parse(remark).is_some() => value,
        _ => text,
    };
    let Some((limit, _)) = text.char_indices().nth(MAX_VALUE_CHARS) else { return text };
    let outside_brackets = |at: &usize| text[..*at].matches('(').count() == text[..*at].matches(')').count();
    let cut = |stop: &str| text[..limit].rmatch_indices(stop).map(|(at, _)| at).find(outside_brackets);
    let later = || {
        ["; ", "；", ". ", "。"].iter().filter_map(|stop| text[limit..].find(stop)).min().map(|at| limit + at)
    };
    &text[..["; ", "；", ". ", "。", ", ", "，", "、"]
        .into_iter()
        .find_map(cut)
        .or_else(later)
        .unwrap_or(text.len())]
}

pub fn quantity_of(entry: &Entry) -> Option<Quantity> {
    let column = entry
        .field
        .key
        .as_deref()
        .or(entry.section.headings.last().map(String::as_str))
        .and_then(unit::in_header);
    quantity::parse(shown(&entry.field.text), entry.record.notation, column.as_ref().map(|column| &column.2))
}

/// "2 hours 30 minutes", in its last unit.
pub fn sum_of(entry: &Entry) -> Option<Quantity> {
    let text = shown(&entry.field.text);
    let [large, small] = &quantity::find_all(text, entry.record.notation)[..] else { return None };
    let is_whole = large.span.start == 0
        && text.get(large.span.end..small.span.start)?.trim().is_empty()
        && small.span.end == text.len();
    let factor = unit::conversion(&large.quantity.unit, &small.quantity.unit)
        .filter(|factor| is_whole && *factor > 1.0)?;
    Some(Quantity { value: large.quantity.value * factor + small.quantity.value, ..small.quantity.clone() })
}

pub fn yes_or_no(entry: &Entry) -> Option<bool> {
    match shown(&entry.field.text).to_lowercase().as_str() {
        "yes" | "y" | "true" | "✓" | "是" | "有" => Some(true),
        "no" | "n" | "false" | "✗" | "否" | "无" => Some(false),
        _ => None,
    }
}

/// "None", "no" or zero.
pub fn is_none(entry: &Entry) -> bool {
    matches!(shown(&entry.field.text).to_lowercase().as_str(), "none" | "nil" | "没有")
        || yes_or_no(entry) == Some(false)
        || quantity_of(entry).is_some_and(|quantity| quantity.value == 0.0)
}

/// The entries of a list, each without what follows its name: "Spain (Ceuta) 8 km" gives "Spain".
pub fn listed(text: &str) -> Vec<&str> {
    let parts = before_remarks(text).split([';', '；', '、', '，', '|']).flat_map(|part| part.split(", "));
    fn name(part: &str) -> &str {
        let figure = quantity::find_all(part, Default::default())
            .into_iter()
            .find(|number| number.span.start > 0 && !number.bare);
        let part = &part[..figure.map_or(part.len(), |number| number.span.start)];
        part.split(['(', '（'])
            .next()
            .unwrap_or(part)
            .trim()
            .trim_start_matches("and ")
            .trim_end_matches(['.', '。'])
    }
    parts.map(name).filter(|name| !name.is_empty()).collect()
}

/// In running text, the one figure of the one phrase that speaks of `wanted`.
pub fn in_prose<'a>(subject: &'a Subject, wanted: &[String]) -> Option<(Entry<'a>, Range<usize>)> {
    let mut found = Vec::new();
    for entry in
        subject.entries().filter(|entry| entry.field.key.is_none() && entry.record.sections.len() <= 30)
    {
        let text = entry.field.text.as_str();
        let phrases = text
            .split([';', '；', '。', '，'])
            .flat_map(|part| part.split(". "))
            .flat_map(|part| part.split(", "))
            .flat_map(|part| part.split(" and "));
        for phrase in phrases.filter(|phrase| wanted.iter().all(|concept| concepts(phrase).contains(concept)))
        {
            if let [figure] = quantity::find_all(phrase, entry.record.notation).as_slice() {
                let offset = phrase.as_ptr().addr() - text.as_ptr().addr();
                let names_it = concepts(&phrase[figure.sure_end..figure.span.end])
                    .iter()
                    .any(|concept| wanted.contains(concept));
                let is_year = figure.sure_end - figure.span.start == 4
                    && date::parse(&phrase[figure.span.start..figure.sure_end]).is_some();
                found.push((
                    entry,
                    offset + figure.span.start
                        ..offset + if names_it || is_year { figure.sure_end } else { figure.span.end },
                ));
            }
        }
    }
    let first = found.first().cloned()?;
    found
        .iter()
        .all(|(entry, span)| entry.field.text[span.clone()] == first.0.field.text[first.1.clone()])
        .then_some(first)
}
