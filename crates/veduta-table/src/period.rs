//! A cell that is one date or period, and its ISO form.

use jiff::ToSpan;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use crate::Value;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const NUMERALS: [&str; 12] = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"];

/// Coarsest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grain {
    /// A month, quarter or weekday of no year. It stays as written.
    Named,
    /// Such as 2017–18. It stays as written.
    Span,
    Year,
    Quarter,
    Month,
    Day,
    Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub start: DateTime,
    pub grain: Grain,
}

/// A cell read with its day first, and with its month first. Most dates are the same both ways.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dated {
    pub day_first: Option<Period>,
    pub month_first: Option<Period>,
}

fn position_in(names: &[&str], word: &str) -> Option<i32> {
    let is_spelt = |name: &str| {
        word.len() >= 3 && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    names.iter().zip(1..).find(|(name, _)| is_spelt(name)).map(|(_, at)| at)
}

/// Where a month, quarter or weekday of no year falls among its kind, from 1.
pub fn calendar_position(cell: &str) -> Option<i32> {
    let cell = cell.trim_end_matches('.');
    let counted = |number: &str, most: i32| {
        let numeral = NUMERALS.iter().zip(1..).find(|(numeral, _)| **numeral == number).map(|(_, at)| at);
        numeral.or(number.parse().ok()).filter(|at| (1..=most).contains(at))
    };
    let weekday = cell.strip_prefix('周').or(cell.strip_prefix("星期"));
    position_in(&MONTHS, cell)
        .or_else(|| position_in(&WEEKDAYS, cell))
        .or_else(|| counted(cell.trim_end_matches('份').strip_suffix('月')?, 12))
        .or_else(|| {
            counted(cell.strip_prefix(['Q', 'q']).or(cell.trim_start_matches('第').strip_suffix("季度"))?, 4)
        })
        .or_else(|| if matches!(weekday?, "日" | "天") { Some(7) } else { counted(weekday?, 6) })
}

/// A cell's numbers, and its shape with a sign for each: `Y` has three or four digits, `n` one or two, and `M` is a month's name.
fn shape_of(cell: &str) -> Option<(String, Vec<i32>)> {
    let (mut shape, mut numbers, mut rest) = (String::new(), Vec::new(), cell);
    while let Some(first) = rest.chars().next() {
        let is_alike =
            |c: char| if first.is_ascii_digit() { c.is_ascii_digit() } else { c.is_ascii_alphabetic() };
        let length = if is_alike(first) {
            rest.find(|c| !is_alike(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let (word, after) = rest.split_at(length);
        rest = after;
        if first.is_ascii_digit() {
            shape.push(match length {
                1 | 2 => 'n',
                3 if first != '0' => 'Y',
                4 => 'Y',
                _ => return None,
            });
            numbers.push(word.parse().ok()?);
        } else if let Some(month) = position_in(&MONTHS, word) {
            shape.push('M');
            numbers.push(month);
        } else if let Some((_, count)) = NUMERALS[..4].iter().zip(1..).find(|(numeral, _)| **numeral == word)
        {
            shape.push('n');
            numbers.push(count);
        } else {
            shape.push_str(match word.to_ascii_lowercase().as_str() {
                "-" | "/" | "–" | "—" | "'" | "’" => "-",
                "." if shape.ends_with('M') => "",
                "." => ".",
                "q" | "季" => "Q",
                "m" | "月" => "m",
                "年" => "y",
                " " | "," | "fy" | "cy" | "yr" | "第" | "度" | "份" | "日" => "",
                "st" | "nd" | "rd" | "th" if shape.ends_with('n') => "",
                _ if shape.is_empty() && position_in(&WEEKDAYS, word).is_some() => "",
                _ => return None,
            });
        }
    }
    Some((shape, numbers))
}

/// The date, and the time of day that follows it. A zone is passed over: the time stays as written.
fn split_time(cell: &str) -> Option<(&str, Option<[i8; 3]>)> {
    let Some(colon) = cell.find(':') else { return Some((cell, None)) };
    let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let clock = &cell[date.len()..];
    let (digits, after) =
        clock.split_at(clock.find(|c: char| !c.is_ascii_digit() && c != ':').unwrap_or(clock.len()));
    let mut parts = digits.split(':').map(str::parse::<i8>);
    let (hour, minute, second) =
        (parts.next()?.ok()?, parts.next()?.ok()?, parts.next().unwrap_or(Ok(0)).ok()?);
    let hour = match after.trim().to_ascii_lowercase().as_str() {
        "am" => hour % 12,
        "pm" => hour % 12 + 12,
        _ => hour,
    };
    Some((date.strip_suffix([' ', 'T'])?, Some([hour, minute, second])))
}

impl Dated {
    pub fn parse(cell: &str) -> Option<Self> {
        Self::since(1000, cell)
    }

    pub(crate) fn since(first_year: i32, cell: &str) -> Option<Self> {
        let cell = crate::figure::without_marks(cell);
        if cell.len() > 48 {
            return None;
        }
        let (date, time) = split_time(crate::text::split_bracket(cell).0)?;
        let (shape, numbers) = shape_of(date)?;
        let at = |year: i32, month: i32, day: i32, grain| {
            let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
            let [hour, minute, second] = time.unwrap_or_default();
            let start = date.to_datetime(jiff::civil::Time::new(hour, minute, second, 0).ok()?);
            let grain = if start.time() == jiff::civil::Time::midnight() { grain } else { Grain::Time };
            (first_year..3000).contains(&year).then_some(Period { start, grain })
        };
        // As C, Python and DuckDB read a year of two digits.
        let full = |year: i32| match year {
            _ if shape.contains('Y') => year,
            0..=68 => year + 2000,
            69..=99 => year + 1900,
            _ => year,
        };
        let quarter = |year, number: i32| at(full(year), number * 3 - 2, 1, Grain::Quarter);
        let only = match (shape.as_str(), &numbers[..]) {
            ("Y" | "Yy", &[year]) => at(year, 1, 1, Grain::Year),
            ("Y-n" | "Ymn" | "Y-mn" | "Yynm" | "YM" | "Y-M", &[year, month]) => {
                at(year, month, 1, Grain::Month).or_else(|| span(year, month).filter(|_| shape == "Y-n"))
            }
            ("Y-Y", &[first, last]) => span(first, last),
            ("MY" | "M-Y" | "M-n" | "n-Y", &[month, year]) => at(full(year), month, 1, Grain::Month),
            ("YQn" | "Y-Qn" | "YynQ", &[year, number]) => quarter(year, number),
            ("QnY" | "Qn-Y" | "Qn-n" | "nQY" | "nQn", &[number, year]) => quarter(year, number),
            ("Y-n-n" | "Y.n.n" | "Yynmn" | "Y-M-n" | "YMn", &[year, month, day]) => {
                at(year, month, day, Grain::Day)
            }
            ("nMY" | "n-M-Y" | "n-M-n" | "nMn" | "n.MY" | "n.n.Y" | "n.n.n", &[day, month, year]) => {
                at(full(year), month, day, Grain::Day).filter(|_| shape != "n.n.n" || date.len() == 8)
            }
            ("MnY" | "M-n-Y", &[month, day, year]) => at(year, month, day, Grain::Day),
            ("n-n-Y" | "n-n-n", &[first, second, year]) => {
                let [day_first, month_first] = [(second, first), (first, second)]
                    .map(|(month, day)| at(full(year), month, day, Grain::Day));
                return day_first.or(month_first).map(|_| Self { day_first, month_first });
            }
            _ => None,
        }?;
        Some(Self { day_first: Some(only), month_first: Some(only) })
    }

    /// The period, where there is only one that it can be.
    pub fn certain(self) -> Option<Period> {
        match (self.day_first, self.month_first) {
            (Some(a), Some(b)) => (a == b).then_some(a),
            (a, b) => a.or(b),
        }
    }
}

fn span(first: i32, last: i32) -> Option<Period> {
    let follows =
        if last < 100 { (first + 1) % 100 == last } else { (first + 1..first + 100).contains(&last) };
    let start = Date::new(first.try_into().ok()?, 1, 1).ok()?.into();
    (follows && (1000..3000).contains(&first)).then_some(Period { start, grain: Grain::Span })
}

impl Period {
    pub fn parse(cell: &str) -> Option<Self> {
        Dated::parse(cell)?.certain()
    }

    /// "2011-12" as a season and not as December, which only its neighbours can tell.
    pub fn as_span(self) -> Option<Self> {
        match self.grain {
            Grain::Month => span(self.start.year().into(), self.start.month().into()),
            _ => Some(self).filter(|_| self.grain == Grain::Span),
        }
    }

    /// The moment after its last.
    pub fn end(self) -> DateTime {
        self.start.saturating_add(match self.grain {
            Grain::Named | Grain::Span | Grain::Year => 1.year(),
            Grain::Quarter => 3.months(),
            Grain::Month => 1.month(),
            Grain::Day => 1.day(),
            Grain::Time => 1.second(),
        })
    }

    /// As a cell of a column of this grain.
    pub fn value(self, grain: Grain, written: &str) -> Value {
        let (year, month) = (self.start.year(), self.start.month());
        Value::Text(match grain {
            Grain::Year => return Value::Number(year.into()),
            Grain::Named | Grain::Span => {
                written.trim_start_matches(|c: char| !c.is_ascii_digit()).to_owned()
            }
            Grain::Quarter => format!("{year}-Q{}", (month + 2) / 3),
            Grain::Month => format!("{year}-{month:02}"),
            Grain::Day => self.start.date().to_string(),
            Grain::Time => self.start.strftime("%F %T").to_string(),
        })
    }
}
