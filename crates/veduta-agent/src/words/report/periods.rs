//! Which period the data are of, and the picture's own name for its period.

use itertools::Itertools;
use veduta_core::date::is_period;
use veduta_core::text::{contains_phrase, has_han};
use veduta_core::work::{Check, Checker};
use veduta_reader::edits::Sort;
use veduta_table::period::{Period, calendar_position};
use veduta_table::query::Answer;

use super::cells::{Cell, names_in};
use crate::words::{Survey, Target};

const DATED: &str = "The period that it names is the data's";

fn quarter_in(text: &str) -> Option<i32> {
    calendar_position(&text[Sort::Quarter.find(text).pop()?])
}

/// The cells of one period, where the data have several and the picture shows one: that which the request names, or
/// else the latest. Also whatever names that period.
pub fn current(
    mut cells: Vec<Cell>,
    answer: &Answer,
    survey: &Survey,
    request: &str,
) -> (Vec<Cell>, Option<String>) {
    let is_time = |name: &&String| is_period(name) || quarter_in(name).is_some();
    let periods = cells.iter().flat_map(|cell| &cell.names).filter(is_time).unique().cloned().collect_vec();
    let quarters = survey
        .likely()
        .flat_map(|text| {
            Sort::Quarter.find(&text.words).into_iter().map(|span| quarter_in(&text.words[span]))
        })
        .unique()
        .count();
    if names_in(survey, periods.iter().map(String::as_str)) > 1 && quarters != 1 || quarters > 1 {
        return (cells, None);
    }
    let is_named = |period: &&String| {
        contains_phrase(request, period)
            || quarter_in(request).is_some_and(|own| quarter_in(period) == Some(own))
    };
    let in_time = |period: &&String| Period::parse(period).map(|own| own.start);
    let chosen = periods.iter().filter(is_named).max_by_key(in_time).or(periods.iter().max_by_key(in_time));
    // Beside a column for each period, each of those is one measure with no name of its own.
    let same = |name: &String| {
        chosen.is_some_and(|chosen| {
            name == chosen
                || quarter_in(name).is_some()
                    && quarter_in(name) == quarter_in(chosen)
                    && in_time(&name) == in_time(&chosen)
        })
    };
    cells.retain(|cell| cell.names.iter().filter(is_time).all(same));
    for name in cells.iter_mut().flat_map(|cell| &mut cell.names).filter(|name| same(name)) {
        let rest = Sort::Quarter
            .find(name)
            .into_iter()
            .chain(Sort::Year.find(name))
            .sorted_by_key(|span| span.start)
            .rev()
            .fold(name.clone(), |mut rest, span| {
                rest.replace_range(span, "");
                rest
            });
        *name = if is_period(name) { String::new() } else { rest.trim_matches([' ', '-', '_']).to_owned() };
    }
    let files =
        answer.files.iter().map(|(file, _)| file.replace(['_', '-'], " ")).chain(answer.citations.clone());
    let named = chosen
        .cloned()
        .into_iter()
        .chain([request.to_owned()])
        .chain(files)
        .find(|text| quarter_in(text).is_some());
    (cells, named)
}

/// The changes that make the picture name the data's quarter, and the verdict on its period.
pub fn renamed(survey: &Survey, period: Option<&str>, has_changed: bool) -> (Vec<Target>, Option<Check>) {
    let spans = |sort: Sort| {
        let texts = survey.texts.iter().enumerate().filter(|(_, text)| text.is_likely());
        texts
            .flat_map(move |(at, text)| {
                sort.find(&text.words).into_iter().map(move |span| (at, &text.words, span))
            })
            .collect_vec()
    };
    let quarters = spans(Sort::Quarter);
    let shown = quarters
        .iter()
        .filter_map(|(_, words, span)| quarter_in(&words[span.clone()]))
        .all_equal_value()
        .ok();
    let unsure = |what: &str| {
        let why = format!(
            "it still says \"{what}\", and the data name no other; if that is out of date, ask to change it"
        );
        Some(Check::unchecked(None, DATED, why)).filter(|_| has_changed)
    };
    let (Some(old), Some((period, new))) =
        (shown, period.and_then(|period| Some((period, quarter_in(period)?))))
    else {
        let first =
            quarters.first().filter(|_| shown.is_some()).cloned().or(spans(Sort::Date).first().cloned());
        return (Vec::new(), first.and_then(|(_, words, span)| unsure(&words[span])));
    };
    let numeral = |quarter: i32, is_han: bool| {
        if is_han {
            ["一", "二", "三", "四"][quarter as usize - 1].to_owned()
        } else {
            quarter.to_string()
        }
    };
    let target = |(at, words, span): &(usize, &String, std::ops::Range<usize>), new: String| Target {
        at: *at,
        text: (*words).clone(),
        old: span.clone(),
        new,
    };
    let mut targets = quarters
        .iter()
        .filter(|_| old != new)
        .map(|own| {
            let seen = &own.1[own.2.clone()];
            let is_han = has_han(seen) && !seen.contains(|c: char| c.is_ascii_digit());
            target(own, seen.replace(&numeral(old, is_han), &numeral(new, is_han)))
        })
        .collect_vec();
    let years = spans(Sort::Year)
        .into_iter()
        .filter(|(at, ..)| quarters.iter().any(|(own, ..)| own == at))
        .collect_vec();
    let mut check = Some(Check::by(Checker::Ocr, DATED, None));
    match Sort::Year.find(period).pop().map(|span| &period[span]) {
        Some(year) => targets.extend(
            years
                .iter()
                .filter(|(_, words, span)| words[span.clone()] != *year)
                .map(|own| target(own, year.to_owned())),
        ),
        None if new < old => {
            check = years.first().map_or(check, |(_, words, span)| unsure(&words[span.clone()]))
        }
        None => {}
    }
    (targets, check)
}
