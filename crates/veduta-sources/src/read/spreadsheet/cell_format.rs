//! A spreadsheet's cell as the sheet shows it, where its format adds to its meaning.

use calamine::{Data, ExcelDateTime};
use veduta_core::quantity;
use veduta_table::Value;
use veduta_table::grid::Grid;

/// A number format's first section.
#[derive(Default)]
struct Format {
    before: String,
    digits: String,
    after: String,
    is_percent: bool,
}

impl Format {
    fn parse(code: &str) -> Self {
        let (mut format, mut chars) = (Self::default(), code.chars());
        while let Some(c) = chars.next() {
            let literal: String = match c {
                ';' => break,
                '"' => chars.by_ref().take_while(|c| *c != '"').collect(),
                '\\' => chars.next().into_iter().collect(),
                // Padding to the width of the next character.
                '_' | '*' => chars.next().map(|_| String::new()).unwrap_or_default(),
                '[' => {
                    let inside: String = chars.by_ref().take_while(|c| *c != ']').collect();
                    inside
                        .strip_prefix('$')
                        .and_then(|currency| currency.split('-').next())
                        .unwrap_or_default()
                        .to_owned()
                }
                '0' | '#' | '?' | '.' | ',' if format.after.is_empty() => {
                    format.digits.push(c);
                    continue;
                }
                other => other.into(),
            };
            format.is_percent |= c == '%';
            if format.digits.is_empty() { &mut format.before } else { &mut format.after }.push_str(&literal);
        }
        format
    }
}

/// As it is shown, and unrounded. A percentage is its points.
fn number(value: f64, code: &str) -> (String, f64) {
    let Format { before, digits, after, is_percent } = Format::parse(code);
    let value = Value::without_noise(value * if is_percent { 100.0 } else { 1.0 });
    // For exponents, fractions, phone numbers and scaling by thousands, the plain value is never wrong.
    if digits.is_empty() || digits.ends_with(',') || after.contains(['0', '#', '?']) {
        return (format!("{value}{}", if is_percent { "%" } else { "" }), value);
    }
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (most, least) = (fraction.len().min(15), fraction.matches('0').count());
    let scale = 10f64.powi(most as i32);
    let size = Value::without_noise(value.abs() * scale).round() / scale;
    let fixed = format!("{size:.most$}");
    let (units, decimals) = fixed.split_once('.').unwrap_or((&fixed, ""));
    let units = if whole.contains(',') {
        quantity::written(size.trunc())
    } else {
        format!("{units:0>0$}", whole.matches('0').count())
    };
    let decimals = format!("{:0<least$}", decimals.trim_end_matches('0'));
    let (sign, point) = (if value < 0.0 { "-" } else { "" }, if decimals.is_empty() { "" } else { "." });
    (format!("{sign}{}{units}{point}{decimals}{}", before.trim_start(), after.trim_end()), value)
}

fn clock(seconds: i64) -> String {
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn moment(moment: &ExcelDateTime, code: &str) -> String {
    if moment.is_duration() {
        return clock((moment.as_f64() * 86400.0).round() as i64);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let time = if second == 0 {
        format!("{hour:02}:{minute:02}")
    } else {
        format!("{hour:02}:{minute:02}:{second:02}")
    };
    match ['y', 'm', 'd'].map(|part| code.to_ascii_lowercase().contains(part)) {
        _ if moment.as_f64() < 1.0 => format!("{hour:02}:{minute:02}:{second:02}"),
        [true, false, false] => year.to_string(),
        [true, true, false] => format!("{year}-{month:02}"),
        _ if time == "00:00" => format!("{year}-{month:02}-{day:02}"),
        _ => format!("{year}-{month:02}-{day:02} {time}"),
    }
}

pub fn push(grid: &mut Grid, cell: &Data, code: &str) {
    let (shown, exact) = match cell {
        Data::Float(value) => number(*value, code),
        Data::Int(value) => number(*value as f64, code),
        Data::DateTime(time) => return grid.push(&moment(time, code)),
        Data::DurationIso(span) => {
            let seconds = span.parse::<jiff::SignedDuration>().map(|span| clock(span.as_secs()));
            return grid.push(seconds.as_ref().unwrap_or(span));
        }
        Data::Error(_) => return grid.push(""),
        other => return grid.push(&other.to_string()),
    };
    grid.push_number(&shown, exact);
}
