//! A column's type, decided on all its cells, and each cell's value.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::dates;
use super::numbers::{self, Hint};
use super::seen::Seen;
use crate::corrections::ColumnType;
use crate::figure;
use crate::grid::Grid;
use crate::quantity::Notation;
use crate::{Column, Kind, Type, Value};

/// A query names the odd cells that it meets among this many of a column's.
pub const MAX_ODD: usize = 1000;
const CLOSED: [&str; 5] = ["closed", "shut", "off", "休息", "闭店"];
const PICTURE_EXTENSIONS: [&str; 12] =
    ["png", "jpg", "jpeg", "webp", "svg", "gif", "tif", "tiff", "heic", "heif", "avif", "bmp"];

pub struct Source<'a> {
    pub grid: &'a Grid,
    pub rows: &'a [usize],
    pub column: usize,
    pub header: &'a str,
    pub hint: Hint,
    /// The type that its owner says it has.
    pub given: Option<ColumnType>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    Blank,
    Number(f64),
    Text(&'a str),
}

pub enum Cells {
    /// NaN for a blank.
    Numbers(Vec<f64>),
    /// Each row's place among the values.
    Coded(Vec<u32>, Vec<Value>),
}

impl Cells {
    #[inline]
    pub fn get(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Numbers(numbers) if numbers[row].is_nan() => Cell::Blank,
            Self::Numbers(numbers) => Cell::Number(numbers[row]),
            Self::Coded(codes, values) => match &values[codes[row] as usize] {
                Value::Blank => Cell::Blank,
                Value::Number(number) => Cell::Number(*number),
                Value::Text(text) => Cell::Text(text),
            },
        }
    }
}

/// One of the different things that a column's cells hold.
pub struct Spelling<'a> {
    pub text: &'a str,
    pub exact: Option<f64>,
    pub count: usize,
    /// The file's first row that has it.
    pub row: usize,
}

/// A column read as one type.
#[derive(Default)]
pub struct Typed {
    pub ty: Type,
    /// One for each spelling; none where it is not of the type.
    pub values: Vec<Option<Value>>,
    /// One for each spelling, where their units differ.
    pub units: Option<Vec<String>>,
    pub notation: Notation,
    pub doubt: Option<String>,
    pub note: Option<String>,
}

pub struct Read {
    pub column: Column,
    pub cells: Cells,
    /// The grid's rows whose cells are not of the column's type.
    pub odd: Vec<usize>,
    /// Each row's unit and the different ones, where they differ.
    pub units: Option<(Cells, Vec<String>)>,
    pub notation: Notation,
    pub note: Option<String>,
}

/// Whether two thirds of the cells that hold anything have a value.
pub fn is_mostly<T>(spellings: &[Spelling], values: &[Option<T>]) -> bool {
    let (mut read, mut odd) = (0, 0);
    for (spelling, value) in spellings.iter().zip(values) {
        match value {
            Some(_) => read += spelling.count,
            None if !figure::is_blank(spelling.text) => odd += spelling.count,
            None => {}
        }
    }
    read > 0 && read >= odd * 2
}

/// Each spelling as `parse` reads it, if most can be read. A long column of another type is given up early.
pub fn parsed<T>(spellings: &[Spelling], parse: impl Fn(&Spelling) -> Option<T>) -> Option<Vec<Option<T>>> {
    let mut spare = spellings.iter().map(|spelling| spelling.count).sum::<usize>() / 3;
    let mut values = Vec::new();
    for spelling in spellings {
        values.push(parse(spelling));
        if values[values.len() - 1].is_none() && !figure::is_blank(spelling.text) {
            spare = spare.checked_sub(spelling.count)?;
        }
    }
    is_mostly(spellings, &values).then_some(values)
}

fn simple(spellings: &[Spelling], kind: Kind, parse: impl Fn(&str) -> Option<Value>) -> Option<Typed> {
    Some(Typed {
        values: parsed(spellings, |spelling| parse(spelling.text))?,
        ty: kind.into(),
        ..Typed::default()
    })
}

pub fn is_picture(cell: &str) -> bool {
    cell.rsplit_once('.')
        .is_some_and(|(_, end)| PICTURE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(end)))
}

/// Words as written, except that one category typed in two cases is one category.
fn words(source: &Source, spellings: &[Spelling]) -> Typed {
    let is_category = spellings.len() <= Column::MAX_LISTED && !crate::names::is_code(source.header);
    let mut usual = FxHashMap::<String, &Spelling>::default();
    // In a short code, case may tell two apart: CO and Co, or mAh and MAh. "Dog" and "dog" are one word.
    let is_word =
        |text: &str| text.len() > 3 || text.len() == 3 && text.chars().skip(1).all(char::is_lowercase);
    let is_plain = |text: &str| is_word(text) && !text.contains(|c: char| c.is_ascii_digit());
    for spelling in spellings.iter().filter(|spelling| is_category && is_plain(spelling.text)) {
        let best = usual.entry(spelling.text.to_lowercase()).or_insert(spelling);
        *best = if spelling.count > best.count { spelling } else { best };
    }
    // Dots before a name indent it.
    let is_indented =
        spellings.iter().filter(|spelling| spelling.text.starts_with('.')).count() * 2 > spellings.len();
    let mut note = None;
    let mut value = |spelling: &Spelling| {
        let usual = if usual.is_empty() || !is_plain(spelling.text) {
            None
        } else {
            usual.get(&spelling.text.to_lowercase())
        };
        let text = usual.map_or(spelling.text, |usual| usual.text);
        if text != spelling.text {
            let place = source.grid.place(spelling.row, source.column);
            note.get_or_insert_with(|| {
                format!(
                    "Words that differ only in case are one value, such as \"{}\" in {place} and \"{text}\".",
                    spelling.text
                )
            });
        }
        let text = if is_indented { text.trim_start_matches(['.', ' ']) } else { text };
        Some(if figure::is_empty(text) { Value::Blank } else { Value::Text(text.to_owned()) })
    };
    let values = spellings.iter().map(&mut value).collect();
    Typed { values, note, ..Typed::default() }
}

fn typed(source: &Source, spellings: &[Spelling]) -> Typed {
    let (typed, kind) = match source.given {
        None => return detected(source, spellings),
        Some(ColumnType::Text) => return words(source, spellings),
        Some(ColumnType::Number) => (numbers::read(source, spellings), "number"),
        Some(_) => (dates::read(source, spellings), "date"),
    };
    typed.unwrap_or_else(|| Typed {
        doubt: Some(format!("it was to be read as a {kind}, and most of its cells are none")),
        ..words(source, spellings)
    })
}

fn detected(source: &Source, spellings: &[Spelling]) -> Typed {
    let per_part = if source.header.to_lowercase().contains("hour") || source.header.contains("hh:mm") {
        60.0
    } else {
        1.0
    };
    let seconds = |cell: &str| {
        Some(figure::duration(cell)? * if cell.matches(':').count() == 1 { per_part } else { 1.0 })
    };
    let has_both = || {
        [true, false].iter().all(|answer| {
            spellings.iter().any(|it| figure::yes_or_no(it.text) == Some(*answer) || it.text.len() > 1)
        })
    };
    dates::read(source, spellings)
        .or_else(|| numbers::read(source, spellings))
        .or_else(|| {
            // Opening hours are read, and not added up.
            let says_closed = |it: &Spelling| CLOSED.iter().any(|word| word.eq_ignore_ascii_case(it.text));
            simple(spellings, Kind::Duration, |cell| seconds(cell).map(Value::Number))
                .filter(|_| !spellings.iter().any(says_closed))
        })
        .or_else(|| {
            let answers = simple(spellings, Kind::YesNo, |cell| {
                Some(Value::Number(u8::from(figure::yes_or_no(cell)?).into()))
            });
            // "Maybe" is a third answer, and no fault.
            let is_whole = |typed: &Typed| {
                typed
                    .values
                    .iter()
                    .zip(spellings)
                    .all(|(value, it)| value.is_some() || figure::is_empty(it.text))
            };
            answers.filter(|typed| is_whole(typed) && has_both())
        })
        .or_else(|| {
            simple(spellings, Kind::Picture, |cell| is_picture(cell).then(|| Value::Text(cell.to_owned())))
        })
        .unwrap_or_else(|| words(source, spellings))
}

/// The different numbers, as far as shows whether they are few.
pub fn levels(numbers: impl Iterator<Item = f64>) -> Vec<f64> {
    let given = numbers.filter(|number| !number.is_nan());
    given.unique_by(|number| number.to_bits()).take(Column::MAX_LEVELS + 1).collect()
}

pub fn count_of(levels: &[f64]) -> usize {
    if levels.len() > Column::MAX_LEVELS { 0 } else { levels.len() }
}

/// In a section of a long table, `seen` holds what the others have shown of the column.
pub fn read(source: &Source, mut seen: Option<&mut Seen>) -> Read {
    let named = Column { name: source.header.to_owned(), ..Column::default() };
    let may_be_plain = source.given.is_none() && seen.as_ref().is_none_or(|seen| seen.is_plain());
    if let Some((ty, numbers)) = may_be_plain.then(|| numbers::plain(source)).flatten() {
        seen.iter_mut().for_each(|seen| seen.note_plain(source, &ty));
        let blanks = numbers.iter().filter(|number| number.is_nan()).count();
        let column = Column { ty, blanks, levels: count_of(&levels(numbers.iter().copied())), ..named };
        return Read {
            column,
            cells: Cells::Numbers(numbers),
            odd: Vec::new(),
            units: None,
            notation: Notation::DecimalPoint,
            note: None,
        };
    }
    let Source { grid, rows, column, .. } = *source;
    let earlier = seen.as_ref().map(|seen| seen.spellings()).unwrap_or_default();
    let mut found: IndexMap<(&str, Option<u64>), (usize, usize), FxBuildHasher> =
        earlier.iter().map(|kept| ((&*kept.text, None), (0, kept.row))).collect();
    let code = |&row: &usize| {
        let entry = found.entry((grid.cell(row, column), grid.exact(row, column).map(f64::to_bits)));
        let code = entry.index() as u32;
        entry.or_insert((0, grid.in_file(row))).0 += 1;
        code
    };
    let codes = rows.iter().map(code).collect_vec();
    let own_counts = found.values().map(|(count, _)| *count).collect_vec();
    let spelling = |(at, ((text, exact), (count, row))): (usize, ((_, Option<u64>), _))| Spelling {
        text,
        exact: exact.map(f64::from_bits),
        count: seen.as_ref().map_or(count, |seen| seen.count_with(at, count)),
        row,
    };
    let spellings = found.into_iter().enumerate().map(spelling).collect_vec();
    let typed = typed(source, &spellings);
    seen.iter_mut().for_each(|seen| seen.note(&spellings, &typed));
    let Typed { ty, values, units, notation, doubt, note } = typed;

    let is_odd = values
        .iter()
        .zip(&spellings)
        .map(|(value, it)| value.is_none() && !figure::is_blank(it.text))
        .collect_vec();
    let odd = rows
        .iter()
        .zip(&codes)
        .filter(|(_, code)| is_odd[**code as usize])
        .map(|(row, _)| *row)
        .take(MAX_ODD + 1)
        .collect_vec();
    let values = values.into_iter().map(Option::unwrap_or_default).collect_vec();
    let given = || values.iter().zip(&own_counts).filter(|(value, _)| !value.is_blank());
    let listed = given()
        .filter_map(|(value, _)| value.text())
        .filter(|_| matches!(ty.kind, Kind::Text | Kind::Date(crate::period::Grain::Named)));
    let column = Column {
        blanks: rows.len() - given().map(|(_, count)| count).sum::<usize>(),
        is_key: given().all(|(_, count)| *count <= 1) && note.is_none(),
        values: listed.unique().take(Column::MAX_LISTED).map(str::to_owned).collect(),
        levels: count_of(&levels(values.iter().filter_map(Value::number))),
        extent: Some(values.iter().filter_map(Value::text))
            .filter(|_| matches!(ty.kind, Kind::Date(grain) if grain != crate::period::Grain::Named))
            .and_then(|dates| dates.minmax().into_option())
            .map(|(first, last)| (first.to_owned(), last.to_owned())),
        ty,
        doubt,
        ..named
    };
    let units = units.map(|units| {
        let different = units.iter().filter(|unit| !unit.is_empty()).unique().cloned().collect();
        let units =
            units.into_iter().map(|unit| if unit.is_empty() { Value::Blank } else { Value::Text(unit) });
        (Cells::Coded(codes.clone(), units.collect()), different)
    });
    Read { column, cells: Cells::Coded(codes, values), odd, units, notation, note }
}
