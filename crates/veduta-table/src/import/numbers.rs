//! Columns of numbers: their decimal mark, their unit and their scale.

use itertools::Itertools;

use super::column::{Source, Spelling, Typed, is_mostly, parsed};
use super::dates;
use crate::figure::Figure;
use crate::grid::Grid;
use crate::quantity::Notation::{self, DecimalComma, DecimalPoint};
use crate::{Kind, Type, Value, unit};

const SAMPLE_ROWS: usize = 300;
/// A number with more digits than this is an identifier, and would lose some.
const MAX_DIGITS: usize = 15;

/// The table's decimal mark, for columns whose own cells do not show it. None if it could be either.
pub type Hint = Option<Notation>;

pub fn hint(grid: &Grid, columns: &[usize], rows: &[usize]) -> Hint {
    if let given @ Some(_) = grid.corrections.notation() {
        return given;
    }
    let places = rows.iter().take(SAMPLE_ROWS).cartesian_product(columns);
    let written = places
        .filter(|(row, column)| grid.exact(**row, **column).is_none())
        .map(|(row, column)| grid.cell(*row, *column));
    let needs = written
        .filter(|cell| cell.contains(['.', ',']))
        .filter_map(|cell| Figure::parse(cell)?.needs())
        .collect_vec();
    let commas = needs.iter().filter(|needs| **needs == DecimalComma).count();
    match (commas, needs.len() - commas, grid.separator) {
        (2.., points, Some(b',')) if commas > points => None,
        (2.., points, _) if commas > points => Some(DecimalComma),
        (_, 0, Some(b';')) => None,
        _ => Some(DecimalPoint),
    }
}

fn type_under(header: &str) -> Type {
    let measure = unit::in_header(header).map(|(.., measure)| measure);
    let (unit, scale) = measure.map_or((String::new(), 1.0), |measure| (measure.unit, measure.scale));
    Type { unit, scale, ..Kind::Number.into() }
}

/// The quick way, for a column of nothing but digits, a sign and a point.
pub fn plain(source: &Source) -> Option<(Type, Vec<f64>)> {
    let number = |&row: &usize| {
        let cell = source.grid.cell(row, source.column);
        match cell.strip_prefix('-').unwrap_or(cell).as_bytes() {
            [] => Some(f64::NAN),
            [b'0', b'0'..=b'9', ..] => None,
            digits if digits.iter().all(u8::is_ascii_digit) && digits.len() > MAX_DIGITS => None,
            digits
                if digits
                    .iter()
                    .all(|b| b.is_ascii_digit() || *b == b'.' && source.hint == Some(DecimalPoint)) =>
            {
                source.grid.exact(row, source.column).or_else(|| cell.parse().ok())
            }
            _ => None,
        }
    };
    let is_dated = dates::heads_dates(source.header);
    let numbers: Vec<f64> =
        source.rows.iter().map(|row| number(row).filter(|_| !is_dated)).collect::<Option<_>>()?;
    Some((type_under(source.header), numbers))
}

/// Postcodes and account numbers, whose digits are spelling.
fn are_codes(spellings: &[Spelling]) -> bool {
    let digits = || {
        spellings
            .iter()
            .map(|it| it.text)
            .filter(|text| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit()))
    };
    let is_padded =
        digits().any(|text| text.len() > 2 && text.starts_with('0')) && digits().map(str::len).all_equal();
    is_padded
        || digits().filter(|text| text.len() > MAX_DIGITS).count() * 2 > spellings.len()
            && digits().map(str::len).all_equal()
}

fn notation(
    source: &Source,
    spellings: &[Spelling],
    figures: &[Option<Figure>],
) -> (Notation, Option<String>) {
    if let Some(given) = source.grid.corrections.notation() {
        return (given, None);
    }
    let written = || {
        figures
            .iter()
            .zip(spellings)
            .filter(|(_, it)| it.exact.is_none())
            .filter_map(|(figure, it)| Some((figure.as_ref()?, it)))
    };
    let votes = |notation| {
        written()
            .filter(|(figure, _)| figure.needs() == Some(notation))
            .map(|(_, it)| it.count)
            .sum::<usize>()
    };
    let ambiguous = written().find(|(figure, _)| figure.is_ambiguous());
    match (votes(DecimalPoint), votes(DecimalComma), source.hint, ambiguous) {
        // One cell does not outvote the rest of the table.
        (0, 1, Some(DecimalPoint), _) if spellings.len() > 2 => (DecimalPoint, None),
        (points, commas, ..) if commas > points => (DecimalComma, None),
        (1.., ..) | (.., None, None) => (DecimalPoint, None),
        (.., Some(hint), _) => (hint, None),
        (.., None, Some((figure, first))) => {
            // Beside whole numbers, a mark before exactly three digits parts the thousands.
            let has_wholes = written().any(|(figure, _)| !figure.is_ambiguous());
            if has_wholes
                && written()
                    .filter(|(figure, _)| figure.is_ambiguous())
                    .map(|(_, it)| it.text.contains(','))
                    .all_equal()
            {
                return (if first.text.contains(',') { DecimalPoint } else { DecimalComma }, None);
            }
            let [a, b] = [figure.with_point, figure.with_comma].map(Option::unwrap_or_default);
            let place = source.grid.place(first.row, source.column);
            let doubt = format!(
                "\"{}\" in {place} may be {a} or {b}, and was read as {a}. Save the file as XLSX, or with no thousands separators",
                first.text
            );
            (DecimalPoint, Some(doubt))
        }
    }
}

pub fn read(source: &Source, spellings: &[Spelling]) -> Option<Typed> {
    let figure = |spelling: &Spelling| match (Figure::parse(spelling.text), spelling.exact) {
        (figure, None) => figure,
        (figure, exact) => {
            let unit = figure.map(|figure| figure.unit).unwrap_or_default();
            Some(Figure { with_point: exact, with_comma: exact, unit, scale: 1.0 })
        }
    };
    let figures = parsed(spellings, figure).filter(|_| source.given.is_some() || !are_codes(spellings))?;
    let (notation, doubt) = notation(source, spellings, &figures);
    let mut ty = type_under(source.header);
    let tallies = figures
        .iter()
        .zip(spellings)
        .filter_map(|(figure, it)| Some((figure.as_ref()?.unit.as_str(), it.count)));
    let tallies = tallies
        .into_grouping_map()
        .sum()
        .into_iter()
        .sorted_by_key(|(unit, count)| (std::cmp::Reverse(*count), *unit))
        .collect_vec();
    let total: usize = tallies.iter().map(|(_, count)| count).sum();
    // Bare cells take the unit of the others, but one stray unit does not name the column.
    let usual = tallies
        .iter()
        .find(|(unit, count)| !unit.is_empty() && (count * 2 >= total || unit::is_currency(unit)));
    let is_headed = !ty.unit.is_empty();
    if let Some((unit, _)) = usual
        .filter(|(unit, _)| !is_headed || unit::conversion(unit, &ty.unit).is_none() && tallies.len() == 1)
    {
        ty.unit = (*unit).to_owned();
    }
    let factor = |unit: &str| if unit.is_empty() { Some(1.0) } else { unit::conversion(unit, &ty.unit) };
    let factors = tallies.iter().map(|(unit, _)| (*unit, factor(unit))).collect_vec();
    let is_bare = tallies.first().is_some_and(|(unit, count)| unit.is_empty() && count * 2 > total)
        && ty.unit.is_empty();
    ty.is_mixed = !is_bare && factors.iter().any(|(_, factor)| factor.is_none());
    let value = |figure: &Option<Figure>| {
        let figure = figure.as_ref()?;
        let factor =
            if ty.is_mixed { 1.0 } else { factors.iter().find(|(unit, _)| *unit == figure.unit)?.1? };
        // A cell with a scale or another unit of its own does not take the header's scale.
        let scale = if figure.scale == 1.0 && factor == 1.0 { 1.0 } else { figure.scale * factor / ty.scale };
        let number = figure.read(notation)?;
        Some(Value::Number(if scale == 1.0 { number } else { Value::without_noise(number * scale) }))
    };
    let values = figures.iter().map(value).collect_vec();
    let converted = factors
        .iter()
        .filter(|(_, factor)| !ty.is_mixed && factor.is_some_and(|factor| factor != 1.0))
        .map(|(unit, _)| unit)
        .join(", ");
    let note = (!converted.is_empty())
        .then(|| format!("In \"{}\", values in {converted} are converted to {}.", source.header, ty.unit));
    let units = ty.is_mixed.then(|| {
        let header_unit = if is_headed { std::mem::take(&mut ty.unit) } else { String::new() };
        ty.unit.clear();
        let unit =
            |figure: &Figure| if figure.unit.is_empty() { header_unit.clone() } else { figure.unit.clone() };
        figures.iter().map(|figure| figure.as_ref().map(unit).unwrap_or_default()).collect()
    });
    is_mostly(spellings, &values).then_some(Typed { ty, values, units, notation, doubt, note })
}
