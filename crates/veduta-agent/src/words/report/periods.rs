//! Which period the data are of, and the picture's own name for its period.

use itertools::Itertools;
use veduta_core::date::is_period;
use veduta_core::text::{contains_phrase, has_han};
use veduta_core::work::{Check, Checker};
use veduta_reader::edits::Sort;
use veduta_table::period::{Grain, Period, calendar_position};
use veduta_table::query::Answer;

use super::cells::{Cell, names_in};
use crate::words::{Survey, Target};

const DATED: &str = "The period that it names is the data's";
const NUMERALS: [&str; 4] = ["一", "二", "三", "四"];

fn quarter_in(text: &str) -> Option<i32> {
    calendar_position(&text[Sort::Quarter.find(text).pop()?])
}

fn month_in(text: &str) -> Option<i32> {
    let dated = Period::parse(text)
        .filter(|period| period.grain == Grain::Month)
        .map(|period| period.start.month().into());
    // "May" is as often no month.
    dated.or_else(|| {
        calendar_position(
            Sort::Month.find(text).into_iter().map(|span| &text[span]).rfind(|name| *name != "may")?,
        )
    })
}

/// A month, written as another is.
fn month_like(seen: &str, month: i32) -> String {
    let name = |form: &str| jiff::civil::date(2000, month as i8, 1).strftime(form).to_string();
    let new = if has_han(seen) {
        format!("{month}月")
    } else {
        name(if seen.len() == 3 && seen != "May" { "%b" } else { "%B" })
    };
    if seen.contains(char::is_lowercase) { new } else { new.to_uppercase() }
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
            || [quarter_in, month_in]
                .iter()
                .any(|part| part(request).is_some() && part(request) == part(period))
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
        .find(|text| quarter_in(text).is_some() || month_in(text).is_some());
    (cells, named)
}

/// The changes that make the picture name the data's quarter or month, and the verdict on its period.
pub fn renamed(survey: &Survey, period: Option<&str>, has_changed: bool) -> (Vec<Target>, Option<Check>) {
    let spans = |sort: Sort| {
        let texts = survey.texts.iter().enumerate().filter(|(_, text)| text.is_likely());
        texts
            .flat_map(move |(at, text)| {
                sort.find(&text.words).into_iter().map(move |span| (at, &text.words, span))
            })
            .collect_vec()
    };
    let unsure = |what: &str| {
        let why = format!(
            "it still says \"{what}\", and the data name no such period; if that is out of date, ask to change it"
        );
        Some(Check::unchecked(None, DATED, why)).filter(|_| has_changed)
    };
    let (quarters, months) = (spans(Sort::Quarter), spans(Sort::Month));
    let (named, part): (_, fn(&str) -> Option<i32>) =
        if quarters.is_empty() { (&months, month_in) } else { (&quarters, quarter_in) };
    let Ok(old) = named.iter().filter_map(|(_, words, span)| part(&words[span.clone()])).all_equal_value()
    else {
        return (Vec::new(), None);
    };
    // A day, as in "as of 31 March", is not known from a month.
    let has_day = quarters.is_empty()
        && spans(Sort::Date).iter().any(|(_, words, span)| {
            Sort::Number.find(&words[span.clone()]).iter().any(|number| number.len() <= 2) && !has_han(words)
                || words.contains('日')
        });
    let Some((period, new)) = period.and_then(|period| Some((period, part(period)?))).filter(|_| !has_day)
    else {
        return (Vec::new(), unsure(&named[0].1[named[0].2.clone()]));
    };
    let target = |(at, words, span): &(usize, &String, std::ops::Range<usize>), new: String| Target {
        at: *at,
        text: (*words).clone(),
        old: span.clone(),
        new,
        colour: None,
    };
    let rewritten = |seen: &str| match (quarters.is_empty(), seen.contains(|c: char| c.is_ascii_digit())) {
        (true, _) => month_like(seen, new),
        (false, true) => seen.replace(&old.to_string(), &new.to_string()),
        (false, false) => seen.replace(NUMERALS[old as usize - 1], NUMERALS[new as usize - 1]),
    };
    let mut targets = named
        .iter()
        .filter(|_| old != new)
        .map(|own| target(own, rewritten(&own.1[own.2.clone()])))
        .collect_vec();
    let years = spans(Sort::Year)
        .into_iter()
        .filter(|(at, ..)| named.iter().any(|(own, ..)| own == at))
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
