//! Dates in running text, as positions on a time axis.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::period::{Dated, MONTHS, Period, calendar_position};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// This only finds a date. [`Dated`] reads it, as it does a cell.
static WITH_MONTH: LazyLock<Regex> = LazyLock::new(|| {
    let names = MONTHS.iter().flat_map(|name| [*name, name.get(..4).unwrap_or(name), &name[..3]]).join("|");
    let forms = [
        r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
        r"[0-9]{3,4} ?年 ?[0-9]{1,2} ?月(?: ?[0-9]{1,2} ?日)?",
        r"[0-9]{1,2}(?:st|nd|rd|th)?[- ]MONTH[-, ]+[0-9]{3,4}",
        r"MONTH (?:[0-9]{1,2}(?:st|nd|rd|th)?,? )?[0-9]{3,4}",
        r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
        r"^[0-9]{4}-(?:0[1-9]|1[0-2])$",
    ];
    pattern(&forms.join("|").replace("MONTH", &format!(r"(?i-u:\b(?:{names}))\.?")))
});

static YEAR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:c\.\ ?|circa\ |AD\ |公元)?(?<before>前)?(?:Q(?<early>[1-4])[\ -]?)?(?<year>[0-9]{1,4})\ ?年?
          (?:[\ -]?Q(?<late>[1-4]))?\ ?(?:(?<bc>BCE?)|AD|CE)?\ ?(?:[(（].*)?$",
    )
});

/// A stretch of time in decimal years. It is wide where day and month could be either way round.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub day_first: f64,
    pub month_first: f64,
}

impl Moment {
    fn at(year: f64) -> Self {
        Self { day_first: year, month_first: year }
    }
}

pub fn is_full_date(text: &str) -> bool {
    WITH_MONTH.is_match(text)
}

/// A date, or a step in time that has no year: "March", "Q2", "Week 3".
pub fn is_period(text: &str) -> bool {
    static COUNTED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:(?i-u:(?:week|day|month|term) [0-9]+)\.?|第?[0-9一二三四五六七八九十]+(?:月|周))$")
    });
    let text = text.trim();
    parse(text).is_some() || calendar_position(text).is_some() || COUNTED.is_match(text)
}

fn number(parts: &Captures, name: &str) -> Option<f64> {
    parts.name(name)?.as_str().parse().ok()
}

fn position(period: Option<Period>) -> f64 {
    period.map_or(f64::NAN, |Period { start, .. }| {
        let days = f64::from(start.month() - 1) * 31.0 + f64::from(start.day() - 1);
        f64::from(start.year()) + days / 372.0
    })
}

pub fn parse(text: &str) -> Option<Moment> {
    let text = text.trim();
    if let Some(parts) = YEAR.captures(text) {
        let year = number(&parts, "year")?;
        let quarter = number(&parts, "early").or(number(&parts, "late")).unwrap_or(1.0);
        let bc = parts.name("bc").or(parts.name("before")).is_some();
        return Some(Moment::at(if bc { -year } else { year + (quarter - 1.0) / 4.0 }));
    }
    let found = WITH_MONTH.find(text)?.as_str();
    // Prose may mix its separators, and dots there do not show that the day comes first.
    let has_name = found.contains(|c: char| c.is_ascii_alphabetic());
    let plain = if has_name { found.replace('-', " ") } else { found.replace('.', "/") };
    let Dated { day_first, month_first } = Dated::since(1, &plain)?;
    Some(Moment { day_first: position(day_first), month_first: position(month_first) })
}

/// Puts dates on one axis. Fails where their order depends on whether 01/02 is in January or February.
pub fn on_one_axis(moments: &[Moment]) -> Option<Vec<f64>> {
    let reading = |pick: fn(&Moment) -> f64| {
        Some(moments.iter().map(pick).collect::<Vec<_>>())
            .filter(|years| years.iter().all(|year| !year.is_nan()))
    };
    let order = |years: &[f64]| {
        let mut order: Vec<usize> = (0..years.len()).collect();
        order.sort_by(|a, b| years[*a].total_cmp(&years[*b]));
        order
    };
    match (reading(|moment| moment.day_first), reading(|moment| moment.month_first)) {
        (Some(a), Some(b)) => (order(&a) == order(&b)).then_some(a),
        (a, b) => a.or(b),
    }
}
