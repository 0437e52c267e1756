//! Values in the words that a page prints.

use veduta_core::quantity::written;
use veduta_core::text::{Language, capitalised, contains_phrase};
use veduta_table::period::{Grain, Period};
use veduta_table::query::Heading;
use veduta_table::{Kind, Type, Value, names};

/// The unit as a sign before or after each figure, where it is one.
fn signs(ty: &Type) -> (&str, &str) {
    match ty.unit.as_str() {
        _ if ty.scale != 1.0 => ("", ""),
        "%" => ("", "%"),
        sign if sign.ends_with(veduta_table::unit::is_currency_sign) => (sign, ""),
        _ => ("", ""),
    }
}

fn clock(seconds: f64) -> String {
    let (sign, whole) = (if seconds < 0.0 { "−" } else { "" }, seconds.abs().round() as u64);
    format!("{sign}{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60)
}

/// One way to write all the numbers of a column or an axis.
pub struct Figures<'a> {
    ty: &'a Type,
    divisor: f64,
    word: &'static str,
    decimals: usize,
    /// Small values get no more digits than the rest, unless they would be zero.
    is_rough: bool,
    short: Option<Language>,
}

impl<'a> Figures<'a> {
    /// With `digits` significant in the largest, or fewer where those say all. Only `short` ones use a word for millions.
    pub fn of(ty: &'a Type, numbers: &[f64], digits: i32, short: Option<Language>) -> Self {
        let peak = numbers.iter().fold(0f64, |peak, number| peak.max(number.abs()));
        let words: &[(f64, f64, &str)] = match short.filter(|_| ty.scale == 1.0) {
            Some(Language::English) => &[(1e12, 1e12, "tn"), (1e9, 1e9, "bn"), (1e6, 1e6, "M")],
            Some(Language::Chinese) => &[(1e12, 1e12, "万亿"), (1e8, 1e8, "亿"), (1e5, 1e4, "万")],
            None => &[],
        };
        let (_, divisor, word) =
            words.iter().copied().find(|(least, ..)| peak >= *least).unwrap_or((0.0, 1.0, ""));
        let most =
            if peak > 0.0 { (digits - 1 - (peak / divisor).log10().floor() as i32).clamp(0, 12) } else { 0 };
        let says_all = |decimals: &i32| {
            numbers
                .iter()
                .all(|number| Value::without_noise(number / divisor * 10f64.powi(*decimals)).fract() == 0.0)
        };
        let decimals = match (0..most).find(says_all).unwrap_or(most) {
            // Money has whole cents.
            1 if divisor == 1.0 && !signs(ty).0.is_empty() => 2,
            3.. if divisor == 1.0 && !signs(ty).0.is_empty() && peak >= 1.0 && !says_all(&most) => 2,
            decimals => decimals as usize,
        };
        Self { ty, divisor, word, decimals, is_rough: false, short }
    }

    pub fn with_decimals(ty: &'a Type, decimals: usize) -> Self {
        Self { ty, divisor: 1.0, word: "", decimals, is_rough: true, short: None }
    }

    pub fn write(&self, number: f64) -> String {
        if self.ty.kind == Kind::Duration {
            return clock(number);
        }
        let (size, scale) = (number.abs() / self.divisor, 10f64.powi(self.decimals as i32));
        if self.divisor > 1.0 && size < 0.1 && number != 0.0 {
            return Self::of(self.ty, &[number], 3, self.short).write(number);
        }
        let steps = Value::without_noise(size * scale);
        let digits = match steps.round() / scale {
            _ if number == 0.0 => "0".to_owned(),
            // A small value beside large ones keeps digits of its own.
            _ if steps < if self.is_rough { 0.5 } else { 100.0 } && steps.fract() != 0.0 => {
                let (size, word) = if number.abs() < 1e4 { (number.abs(), "") } else { (size, self.word) };
                let scale = 10f64.powi(2 - size.log10().floor() as i32);
                format!("{}{word}", written(Value::without_noise(size * scale).round() / scale))
            }
            rounded => {
                let fixed = format!("{rounded:.*}", self.decimals);
                format!(
                    "{}{}{}",
                    written(rounded.trunc()),
                    &fixed[fixed.find('.').unwrap_or(fixed.len())..],
                    self.word
                )
            }
        };
        let (before, after) = signs(self.ty);
        format!("{}{before}{digits}{after}", if number < 0.0 { "−" } else { "" })
    }
}

/// A number of at least `digits` that its file leaves bare, with its thousands apart.
pub fn with_separators(cell: &str, digits: usize) -> String {
    let (whole, fraction) = cell.split_at(cell.find('.').unwrap_or(cell.len()));
    let is_bare = (digits..=15).contains(&whole.trim_start_matches('-').len())
        && cell.parse::<f64>().is_ok()
        && !cell.contains(char::is_alphabetic);
    whole
        .parse()
        .ok()
        .filter(|_| is_bare)
        .map_or(cell.to_owned(), |whole| format!("{}{fraction}", written(whole)))
}

/// A value that names a row, a series or a panel.
pub fn label(value: &Value, column: &Heading, language: Language) -> String {
    match (value, column.ty.kind, column.bin) {
        (Value::Blank, ..) => language.pick("(blank)", "（空白）").into(),
        (Value::Number(flag), Kind::YesNo, _) => {
            if *flag == 0.0 { language.pick("No", "否") } else { language.pick("Yes", "是") }.into()
        }
        (Value::Number(seconds), Kind::Duration, _) => clock(*seconds),
        (Value::Number(low), _, Some(width)) => format!("{low}–{}", Value::without_noise(low + width)),
        (Value::Text(month), Kind::Date(Grain::Month), _) => Period::parse(month)
            .map_or(month.clone(), |month| {
                month.start.strftime(language.pick("%b %Y", "%Y年%-m月")).to_string()
            }),
        (Value::Text(quarter), Kind::Date(Grain::Quarter), _) => match quarter.split_once('-') {
            Some((year, quarter)) => language.pick(format!("{quarter} {year}"), format!("{year}年{quarter}")),
            None => quarter.clone(),
        },
        _ => value.to_string(),
    }
}

/// A column's name as words, with its unit unless each figure shows that.
pub fn heading(column: &Heading, language: Language) -> String {
    let name = capitalised(&names::in_words(&column.name));
    let is_shown = |unit: &String| {
        signs(&column.ty) != ("", "")
            || column.ty.kind == Kind::Duration
            || contains_phrase(&name, unit)
            || veduta_table::unit::in_header(&name).is_some()
    };
    match column.ty.unit_in(language).filter(|unit| !is_shown(unit)) {
        Some(unit) => language.pick(format!("{name} ({unit})"), format!("{name}（{unit}）")),
        None => name,
    }
}

/// A date's or number's place on an axis. Dates finer than years are in days.
pub fn position(value: &Value, kind: Kind) -> Option<f64> {
    match (value, kind) {
        (Value::Number(number), _) => Some(*number),
        (Value::Text(name), Kind::Date(Grain::Named)) => {
            veduta_table::period::calendar_position(name).map(f64::from)
        }
        (Value::Text(span), Kind::Date(Grain::Span)) => span.get(..4)?.parse().ok(),
        (Value::Text(date), Kind::Date(_)) => Period::parse(date).map(|period| days(period.start)),
        _ => None,
    }
}

pub const EPOCH: jiff::civil::DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);

pub fn days(moment: jiff::civil::DateTime) -> f64 {
    moment.duration_since(EPOCH).as_secs_f64() / 86400.0
}
