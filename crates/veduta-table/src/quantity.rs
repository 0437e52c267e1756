//! Numbers as people write them, with their sign, scale and unit.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::text::{half_width, is_word_char, split_bracket};
use crate::unit::{self, Measure};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    /// With its scale applied. For a range, its middle.
    pub value: f64,
    /// Empty for a plain count.
    pub unit: String,
    /// The value of the last digit written: 100,000 for "1.2 million".
    pub step: f64,
}

/// A quantity and where it stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Located {
    pub quantity: Quantity,
    /// From its sign or currency to the end of its unit.
    pub span: Range<usize>,
    /// Where it ends without a last word that may or may not be a unit ("95 moons").
    pub sure_end: usize,
    /// No scale or unit is written, so a column header may supply them.
    pub bare: bool,
    pub scaled: bool,
    pub is_range: bool,
}

/// Whether a lone comma or point before three digits marks thousands or decimals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notation {
    #[default]
    DecimalPoint,
    DecimalComma,
}

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x)
        (?<bound>[<>≤≥~≈]\ ?)?
        (?<sign>[-−–+])?
        (?:(?<currency>(?:US|HK|NZ|[ACRS])?[$€£¥￥₹₩₽]|USD|EUR|GBP|CNY|RMB)\ ?(?<late_sign>[-−–])?)?
        (?<digits>[0-9]{1,3}(?:[\ \u{a0}\u{202f}\u{2009}'’][0-9]{3})+(?:[.,][0-9]+)?(?-u:\b)|[0-9]+(?:[.,][0-9]+)*|\.[0-9]+)
        (?:(?:[eE]|\ ?[×x]\ ?10\^)(?<exponent>[-+−]?[0-9]{1,3})|\ ?×\ ?10(?<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}))?",
    )
    .expect("the pattern is valid")
});

/// Every quantity in `text`, in order. Digits inside a word, such as "CO2", are none.
pub fn find_all(text: &str, notation: Notation) -> Vec<Located> {
    let mut found: Vec<Located> = Vec::new();
    let mut from = 0;
    while let Some(parts) = NUMBER.captures_at(text, from) {
        let whole = parts.get_match();
        from = whole.end();
        let mut start = whole.start();
        let mut negative = parts.name("late_sign").is_some();
        let glued = text[..start].ends_with(|c| is_word_char(c) || c == '%');
        match parts.name("sign") {
            // After a word or a figure this is a hyphen.
            Some(sign)
                if sign.start() == start && (glued || found.last().is_some_and(|l| l.span.end == start)) =>
            {
                start = sign.end();
            }
            Some(sign) => negative |= sign.as_str() != "+",
            None if glued && whole.as_str().starts_with('.') => {
                from = start + 1;
                continue;
            }
            None if glued && whole.as_str().starts_with(is_word_char) => continue,
            None => {}
        }
        let Some((mut value, mut step)) = digits(&parts["digits"], notation) else { continue };
        let exponent = parts.name("exponent").or(parts.name("raised"));
        let exponent =
            exponent.and_then(|e| crate::text::fold(e.as_str()).replace('−', "-").parse::<i32>().ok());
        let reading = unit::read(&text[from..], parts.name("currency").map(|sign| sign.as_str()));
        let scale = reading.measure.scale * 10f64.powi(exponent.unwrap_or(0));
        value *= if negative { -scale } else { scale };
        step *= scale;
        if !value.is_finite() {
            continue;
        }
        let next = Located {
            bare: reading.bytes == 0 && parts.name("currency").is_none(),
            scaled: reading.measure.scale > 1.0,
            quantity: Quantity { value, unit: reading.measure.unit, step },
            span: start..from + reading.bytes,
            sure_end: from + reading.sure_bytes,
            is_range: false,
        };
        from = next.sure_end;
        if !found.last_mut().is_some_and(|last| join(text, last, &next, reading.measure.scale)) {
            found.push(next);
        }
    }
    found
}

/// Makes one quantity of "10–15 cm" and of "1亿2000万".
fn join(text: &str, last: &mut Located, next: &Located, scale: f64) -> bool {
    let Some(gap) = text.get(last.span.end..next.span.start) else { return false };
    let same_unit = last.quantity.unit.is_empty() || last.quantity.unit == next.quantity.unit;
    let dash = matches!(gap.trim(), "-" | "–" | "—" | "~" | "～" | "至" | "到");
    let low = last.quantity.value * if last.scaled { 1.0 } else { scale };
    if gap.is_empty() && last.scaled && same_unit && next.quantity.value < last.quantity.step {
        last.quantity.value += next.quantity.value;
    } else if !last.is_range && (same_unit || next.bare) && (dash || gap == " to " && last.bare) {
        last.quantity.value = (low + next.quantity.value) / 2.0;
        last.is_range = true;
    } else {
        return false;
    }
    if !next.quantity.unit.is_empty() {
        last.quantity.unit.clone_from(&next.quantity.unit);
    }
    last.quantity.step = next.quantity.step;
    last.span.end = next.span.end;
    last.sure_end = next.sure_end;
    last.bare &= next.bare;
    last.scaled |= next.scaled;
    true
}

/// The value of a run of digits and separators, and of its last digit.
fn digits(written: &str, notation: Notation) -> Option<(f64, f64)> {
    let marks: Vec<(usize, &str)> = written.match_indices(['.', ',']).collect();
    let spaced = written.contains(|c: char| !c.is_ascii_digit() && c != '.' && c != ',');
    let point = match marks.as_slice() {
        [] => None,
        [(at, mark)] => {
            let could_group =
                written.len() - at == 4 && (1..=3).contains(at) && !written.starts_with('0') && !spaced;
            let groups = if notation == Notation::DecimalComma { "." } else { "," };
            (!could_group || *mark != groups).then_some(*at)
        }
        [.., (_, before), (at, last)] if before != last => Some(*at),
        // "1.2.3" and "24.12.2026" are no numbers.
        [.., (at, _)] if written.len() - at != 4 => return None,
        _ => None,
    };
    let (whole, fraction) = written.split_at(point.unwrap_or(written.len()));
    let only_digits = |part: &str| part.chars().filter(char::is_ascii_digit).collect::<String>();
    let fraction = only_digits(fraction);
    let value = format!("0{}.{fraction}0", only_digits(whole)).parse().ok()?;
    Some((value, 10f64.powi(-i32::try_from(fraction.len()).ok()?)))
}

/// Whether a number can be read only with a decimal comma: "4,2" and "1.234,56", but not "1,234".
pub fn needs_decimal_comma(text: &str) -> bool {
    static CERTAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\D{0,4}(\d+,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+|\d{1,3}(\.\d{3})+,\d+|\d{1,3}(\.\d{3}){2,})(\s?[^\d.,]*)$")
            .expect("the pattern is valid")
    });
    CERTAIN.is_match(text.trim())
}

/// The one quantity that a value states, with the scale and unit of its column where it has none.
pub fn parse(value: &str, notation: Notation, column: Option<&Measure>) -> Option<Quantity> {
    let is_wide = value.contains(|c| matches!(c, '０'..='９'));
    let value = if is_wide { &half_width(value.trim()).replace('，', ",") } else { value.trim() };
    // Accounts put losses in brackets.
    if let Some(loss) =
        value.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).filter(|v| !v.contains('('))
    {
        return parse(loss, notation, column).map(|loss| Quantity { value: -loss.value, ..loss });
    }
    if crate::date::is_full_date(value)
        || crate::date::parse(value).is_some_and(|moment| moment.day_first < 0.0)
    {
        return None;
    }
    let (figure, _) = split_bracket(value);
    let [only] = find_all(figure, notation).try_into().ok()?;
    // "7A" is a name.
    if only.bare && figure[only.span.end..].starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let mut quantity = only.quantity;
    if let Some(column) = column {
        if !only.scaled && (quantity.unit.is_empty() || quantity.unit == column.unit) {
            quantity.value *= column.scale;
            quantity.step *= column.scale;
        }
        if quantity.unit.is_empty() {
            quantity.unit.clone_from(&column.unit);
        }
    }
    Some(quantity)
}

impl Quantity {
    /// Whether this is `exact` rounded to the digits that this one shows.
    pub fn rounds(&self, exact: f64) -> bool {
        // "9,000,000" may stand for 9,174,390: its trailing zeros are not digits of precision.
        let mut step = self.step;
        while step >= 1.0 && self.value != 0.0 && self.value % (step * 10.0) == 0.0 {
            step *= 10.0;
        }
        let off = (self.value - exact).abs();
        let near = off <= self.step * 0.500_001 || off <= exact.abs() * 0.05;
        off <= step * 0.500_001 && near && (self.value != 0.0 || exact == 0.0)
    }
}

/// A computed number, with thousands separated and at least four significant digits.
pub fn written(value: f64) -> String {
    let magnitude = if value == 0.0 { 0.0 } else { value.abs().log10().floor() };
    let fixed = format!("{:.*}", (3.0 - magnitude).clamp(0.0, 12.0) as usize, value.abs());
    let (whole, fraction) = fixed.split_once('.').unwrap_or((&fixed, ""));
    let mut text = String::from(if value < 0.0 { "−" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    match fraction.trim_end_matches('0') {
        "" => text,
        fraction => format!("{text}.{fraction}"),
    }
}

/// Whether `shown` is `exact` to as many decimals as it has, and off by no more than `share` of it.
pub fn rounds(shown: f64, exact: f64, share: f64) -> bool {
    let decimals = shown.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let gap = (shown - exact).abs();
    gap <= 1e-9 * exact.abs() || gap <= 0.5001 * 10f64.powi(-(decimals as i32)) && gap <= share * exact.abs()
}
