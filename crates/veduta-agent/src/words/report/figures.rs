//! The figures in a picture's text, and other values written as they are.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::quantity::{self, Notation, Quantity};
use veduta_lettering::Area;
use veduta_reader::edits::Sort;

use crate::words::Survey;
use crate::words::survey::Text;

/// A printed figure may differ from its value by this share before it gets a further digit.
const COARSEST: f64 = 0.02;

#[derive(Debug, Clone)]
pub struct Figure {
    /// Its line in the survey.
    pub at: usize,
    pub span: Range<usize>,
    pub text: String,
    pub area: Area,
    pub quantity: Quantity,
    pub notation: Notation,
}

fn is_minus(c: char) -> bool {
    matches!(c, '-' | '−' | '–' | '—')
}

/// Dates, times, years and page numbers are none.
pub fn of(survey: &Survey) -> Vec<Figure> {
    let has_comma =
        survey.likely().any(|text| quantity::needs_decimal_comma(&text.words) && text.confidence > 85.0);
    let has_point = survey.likely().any(|text| {
        text.words
            .split('.')
            .skip(1)
            .any(|rest| (1..3).contains(&rest.chars().take_while(char::is_ascii_digit).count()))
    });
    let notation = if has_comma && !has_point { Notation::DecimalComma } else { Notation::DecimalPoint };
    let mut figures = Vec::new();
    for (at, text) in
        survey.texts.iter().enumerate().filter(|(_, text)| {
            text.is_likely() || text.words.chars().filter(char::is_ascii_digit).count() > 1
        })
    {
        let words = &text.words;
        let taken = [Sort::Date, Sort::Time, Sort::Quarter]
            .into_iter()
            .flat_map(|sort| sort.find(words))
            .collect_vec();
        for found in quantity::find_all(words, notation).into_iter().filter(|found| !found.is_range) {
            let mut span = found.span.start..found.sure_end;
            let is_year = Sort::Year.find(words).iter().any(|year| {
                year.start == span.start && (year.end == span.end || words[year.end..].starts_with('年'))
            });
            let is_page = ["page", "figure", "table", "fig.", "top"]
                .iter()
                .any(|lead| words[..span.start].trim_end().to_lowercase().ends_with(lead));
            // "Class 7B" is no seven billion.
            let is_name = words[span.clone()].starts_with(|c: char| c.is_ascii_digit())
                && words[span.clone()].ends_with(|c| ('A'..='H').contains(&c))
                && span.len() <= 3
                && span.start > 0
                && words[span.end..].starts_with(' ');
            if is_name
                || is_year && !beside_figures(survey, at)
                || is_page
                || taken.iter().any(|own| own.start < span.end && span.start < own.end)
            {
                continue;
            }
            let mut quantity = found.quantity;
            if words[..span.start].ends_with('(')
                && words[span.end..].trim_end() == ")"
                && words[..span.start].trim_start() == "("
            {
                (span, quantity.value) = (span.start - 1..span.end + 1, -quantity.value);
            }
            figures.push(Figure {
                at,
                area: text.area_of(&span),
                text: words[span.clone()].to_owned(),
                span,
                quantity,
                notation,
            });
        }
    }
    figures
}

/// In a column of plain figures, 1987 is one more. Beside 1988, it heads its column.
fn beside_figures(survey: &Survey, at: usize) -> bool {
    let plain = |text: &Text| Some((text.line.bounds, text.words.parse::<u32>().ok()?));
    let Some((own, year)) = plain(&survey.texts[at]) else { return false };
    let others = || survey.texts.iter().filter_map(plain);
    let column = others().filter(|(area, _)| *area != own && area.within(own).width() > 0).collect_vec();
    let is_heading = others().any(|(area, other)| area.shares_row(own) && other.abs_diff(year) == 1);
    !is_heading && column.iter().any(|(_, other)| *other >= 100 && !(1900..2100).contains(other))
}

impl Figure {
    fn digits(&self) -> Range<usize> {
        let is_digit = |c: char| c.is_ascii_digit();
        self.text.find(is_digit).unwrap_or(0)..self.text.rfind(is_digit).map_or(0, |last| last + 1)
    }

    fn marks(&self) -> (char, char) {
        if self.notation == Notation::DecimalComma { (',', '.') } else { ('.', ',') }
    }

    fn decimals(&self) -> usize {
        self.text[self.digits()].rsplit_once(self.marks().0).map_or(0, |(_, fraction)| fraction.len())
    }

    /// Whether it is `value`, to its last digit.
    pub fn is(&self, value: f64) -> bool {
        (self.quantity.value - value).abs() <= self.quantity.step * 0.500_001
    }

    /// What its "M" or "万" stands for.
    pub fn scale(&self) -> f64 {
        self.quantity.step * 10f64.powi(self.decimals() as i32)
    }

    /// What parts its thousands, if it is long enough to tell.
    pub fn grouping(&self) -> Option<Option<char>> {
        let digits = &self.text[self.digits()];
        let whole = digits.split(self.marks().0).next().unwrap_or_default();
        (whole.len() > 3).then(|| whole.chars().find(|c| !c.is_ascii_digit()))
    }

    /// Another value with its sign, unit, scale and decimals. What it does not show of its form, its `peers` may.
    pub fn rewritten(&self, value: f64, peers: &[&Self]) -> String {
        let grouping = peers.iter().find_map(|peer| peer.grouping());
        let negative = std::iter::once(&self)
            .chain(peers)
            .find(|own| own.quantity.value < 0.0)
            .map_or("", |own| &own.text);
        let is_money = self.scale() == 1.0 && veduta_table::unit::is_currency(&self.quantity.unit);
        let (size, (point, usual)) = (value.abs() / self.scale(), self.marks());
        let rounded = |decimals: usize| {
            let steps = 10f64.powi(decimals as i32);
            veduta_table::Value::without_noise(size * steps).round() / steps
        };
        let is_fine = |decimals: &usize| {
            self.decimals() > 0 && rounded(*decimals) != 0.0
                || (rounded(*decimals) - size).abs()
                    <= size * if is_money { COARSEST / 10.0 } else { COARSEST }
        };
        let decimals = (self.decimals()..self.decimals() + 3).find(is_fine).unwrap_or(self.decimals());
        let decimals = if is_money && decimals > self.decimals() { 2 } else { decimals };
        let plain = format!("{:.decimals$}", rounded(decimals));
        let (whole, fraction) =
            plain.split_once('.').map_or((plain.as_str(), String::new()), |(whole, fraction)| {
                (whole, format!("{point}{fraction}"))
            });
        let joint = self.grouping().or(grouping).unwrap_or(Some(usual)).map(String::from).unwrap_or_default();
        let whole = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(&joint);
        let (lead, tail) = (&self.text[..self.digits().start], &self.text[self.digits().end..]);
        let (is_negative, is_bracketed) =
            (value < 0.0 && rounded(decimals) != 0.0, negative.starts_with('('));
        let bare = format!(
            "{}{whole}{fraction}{}",
            lead.replace(|c| is_minus(c) || "+(".contains(c), ""),
            tail.trim_end_matches(')')
        );
        match (is_negative, negative.chars().find(|c| is_minus(*c))) {
            (true, _) if is_bracketed => format!("({bare})"),
            (true, minus) => format!("{}{bare}", minus.unwrap_or('-')),
            (false, _) if lead.contains('+') => format!("+{bare}"),
            (false, _) => bare,
        }
    }
}

/// Those of `figures` that stand in a row or a column and count up evenly, as an axis or a list's numbers do.
pub fn scales<'a>(figures: &[&'a Figure]) -> Vec<Vec<&'a Figure>> {
    let mut scales = Vec::<Vec<&Figure>>::new();
    for (first, is_row) in figures.iter().cartesian_product([true, false]) {
        let is_in_line = |other: &&&Figure| {
            if is_row { other.area.shares_row(first.area) } else { other.area.within(first.area).width() > 0 }
        };
        let line = figures
            .iter()
            .filter(is_in_line)
            .copied()
            .sorted_by_key(|own| if is_row { own.area.left } else { own.area.top })
            .collect_vec();
        let slope = |(a, b): (&&Figure, &&Figure)| {
            let ((ax, ay), (bx, by)) = (a.area.middle(), b.area.middle());
            (b.quantity.value - a.quantity.value) / f64::from(if is_row { bx - ax } else { by - ay })
        };
        let slopes = line.iter().tuple_windows().map(slope).collect_vec();
        let is_even = slopes.len() >= 2 && slopes.iter().all(|own| (own / slopes[0] - 1.0).abs() < 0.12);
        if is_even && !scales.iter().flatten().any(|known| std::ptr::eq(*known, *first)) {
            scales.push(line);
        }
    }
    scales
}
