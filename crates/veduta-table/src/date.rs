//! Dates as positions on a time axis.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

fn pattern(source: &str) -> Regex {
    let month = r"(?<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?";
    Regex::new(&format!("(?i-u:){}", source.replace("MONTH", &format!("(?i-u:{month})"))))
        .expect("the pattern is valid")
}

static WITH_MONTH: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    [
        r"(?<year>[0-9]{4})[-/.](?<month>[0-9]{1,2})[-/.](?<day>[0-9]{1,2})",
        r"(?<year>[0-9]{3,4}) ?年 ?(?<month>[0-9]{1,2}) ?月(?: ?(?<day>[0-9]{1,2}) ?日)?",
        r"(?<day>[0-9]{1,2})(?:st|nd|rd|th)?[- ]MONTH[-, ]+(?<year>[0-9]{3,4})",
        r"MONTH (?:(?<day>[0-9]{1,2})(?:st|nd|rd|th)?,? )?(?<year>[0-9]{3,4})",
        r"(?<first>[0-9]{1,2})[-/.](?<second>[0-9]{1,2})[-/.](?<year>[0-9]{4})",
        r"^(?<year>[0-9]{4})-(?<month>0[1-9]|1[0-2])$",
    ]
    .map(pattern)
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

    /// Whether the day comes first, where only one way round makes a date.
    pub fn shows_day_first(self) -> Option<bool> {
        (self.day_first.is_nan() != self.month_first.is_nan()).then_some(self.month_first.is_nan())
    }

    /// In years. None where that depends on `day_first`, and it is not known.
    pub fn read(self, day_first: Option<bool>) -> Option<f64> {
        let is_plain = self.day_first == self.month_first;
        let day_first = self.shows_day_first().or(day_first).or(is_plain.then_some(true))?;
        Some(if day_first { self.day_first } else { self.month_first })
    }
}

pub fn is_full_date(text: &str) -> bool {
    WITH_MONTH.iter().any(|date| date.is_match(text))
}

/// Where each date that has a month stands in `text`.
pub fn find_all(text: &str) -> Vec<std::ops::Range<usize>> {
    WITH_MONTH.iter().flat_map(|date| date.find_iter(text)).map(|found| found.range()).collect()
}

/// A day's or a month's share of a year, whichever the date is given to.
pub fn precision(date: &str) -> f64 {
    let parts = WITH_MONTH.iter().filter_map(|pattern| pattern.captures(date));
    if parts.into_iter().any(|parts| parts.name("day").or(parts.name("first")).is_some()) {
        1.0 / 372.0
    } else {
        1.0 / 12.0
    }
}

static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    let months = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
    let days = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?";
    pattern(&format!(
        r"^(?:(?i-u:{months}|{days}|q[1-4]|(?:week|day|month|term) [0-9]+)\.?|第?[0-9一二三四五六七八九十]+(?:月份?|季度|周))$"
    ))
});

/// A date, or a step in time that has no year: "March", "Q2", "Week 3".
pub fn is_period(text: &str) -> bool {
    parse(text).is_some() || PERIOD.is_match(text.trim())
}

fn number(parts: &Captures, name: &str) -> Option<f64> {
    parts.name(name)?.as_str().parse().ok()
}

fn position(year: f64, month: f64, day: f64) -> f64 {
    let valid = (1.0..=12.0).contains(&month) && (1.0..=31.0).contains(&day);
    if valid { year + ((month - 1.0) * 31.0 + day - 1.0) / 372.0 } else { f64::NAN }
}

pub fn parse(text: &str) -> Option<Moment> {
    let text = text.trim();
    if let Some(parts) = YEAR.captures(text) {
        let year = number(&parts, "year")?;
        let quarter = number(&parts, "early").or(number(&parts, "late")).unwrap_or(1.0);
        let bc = parts.name("bc").or(parts.name("before")).is_some();
        return Some(Moment::at(if bc { -year } else { year + (quarter - 1.0) / 4.0 }));
    }
    let parts = WITH_MONTH
        .iter()
        .filter_map(|date| date.captures(text))
        .min_by_key(|parts| parts.get_match().start())?;
    let year = number(&parts, "year")?;
    let moment = if let (Some(first), Some(second)) = (number(&parts, "first"), number(&parts, "second")) {
        Moment { day_first: position(year, second, first), month_first: position(year, first, second) }
    } else {
        let named = parts
            .name("name")
            .and_then(|name| MONTHS.iter().position(|m| name.as_str().eq_ignore_ascii_case(m)));
        let month = named.map(|index| index as f64 + 1.0).or(number(&parts, "month"))?;
        Moment::at(position(year, month, number(&parts, "day").unwrap_or(1.0)))
    };
    (!moment.day_first.is_nan() || !moment.month_first.is_nan()).then_some(moment)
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
