//! A spreadsheet's cell as the sheet shows it, where its format adds to its meaning.

use calamine::{Data, ExcelDateTime};
use veduta_core::quantity;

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

/// Fifteen digits is all that a spreadsheet keeps; the rest is binary noise.
fn exact(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

fn number(value: f64, code: &str) -> String {
    let Format { before, digits, after, is_percent } = Format::parse(code);
    // For exponents, fractions, phone numbers and scaling by thousands, the plain value is never wrong.
    if digits.is_empty() || digits.ends_with(',') || after.contains(['0', '#', '?']) {
        return exact(value).to_string();
    }
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let (most, least) = (fraction.len().min(15), fraction.matches('0').count());
    let scale = 10f64.powi(most as i32);
    let size = exact(value.abs() * if is_percent { 100.0 } else { 1.0 } * scale).round() / scale;
    let fixed = format!("{size:.most$}");
    let (units, decimals) = fixed.split_once('.').unwrap_or((&fixed, ""));
    let units = if whole.contains(',') {
        quantity::written(size.trunc())
    } else {
        format!("{units:0>0$}", whole.matches('0').count())
    };
    let decimals = format!("{:0<least$}", decimals.trim_end_matches('0'));
    let (sign, point) = (if value < 0.0 { "-" } else { "" }, if decimals.is_empty() { "" } else { "." });
    format!("{sign}{}{units}{point}{decimals}{}", before.trim_start(), after.trim_end())
}

fn moment(moment: &ExcelDateTime, code: &str) -> String {
    if moment.is_duration() {
        let seconds = (moment.as_f64() * 86400.0).round() as i64;
        return format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let time = if second == 0 {
        format!("{hour:02}:{minute:02}")
    } else {
        format!("{hour:02}:{minute:02}:{second:02}")
    };
    match ['y', 'm', 'd'].map(|part| code.to_ascii_lowercase().contains(part)) {
        _ if moment.as_f64() < 1.0 => time,
        [true, false, false] => year.to_string(),
        [true, true, false] => format!("{year}-{month:02}"),
        _ if time == "00:00" => format!("{year}-{month:02}-{day:02}"),
        _ => format!("{year}-{month:02}-{day:02} {time}"),
    }
}

pub fn shown(cell: &Data, code: &str) -> String {
    match cell {
        Data::Float(value) => number(*value, code),
        Data::Int(value) => number(*value as f64, code),
        Data::DateTime(time) => moment(time, code),
        Data::Error(_) => String::new(),
        other => other.to_string(),
    }
}
