//! From a grid of cells to one record a row.

use std::collections::HashSet;

use veduta_core::evidence::Field;
use veduta_core::quantity::{self, Notation};
use veduta_core::text::{name_key, single_spaced};
use veduta_core::unit;

use super::{Format, aliases};
use crate::{Record, Section, Shown};

type Rows = Vec<Vec<String>>;

/// A cell that says there is no value.
pub fn is_blank(cell: &str) -> bool {
    let cell = cell.trim();
    let words = [
        "",
        "n a",
        "null",
        "nan",
        "# n a",
        "# div 0",
        "# value",
        "# ref",
        "tbd",
        "missing",
        "unknown",
        "no data",
        "无 数 据",
        "暂 无",
        "未 知",
        "缺 失",
    ];
    cell == "NA"
        || (cell.len() < 12
            && words.contains(&name_key(cell).as_str())
            && !cell.contains(|c: char| !c.is_ascii() && !c.is_alphabetic() && !"—–…".contains(c)))
}

pub fn is_picture(cell: &str) -> bool {
    Format::of(cell.trim()) == Some(Format::Picture)
}

fn is_figure(cell: &str) -> bool {
    quantity::find_all(cell, Notation::DecimalPoint).first().is_some_and(|number| number.span.start == 0)
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// What sort of thing a cell holds: text, or a figure in some unit.
fn sort_of(cell: &str) -> Option<String> {
    quantity::parse(cell, Notation::DecimalPoint, None)
        .filter(|_| is_figure(cell))
        .map(|quantity| quantity.unit)
}

fn is_uniform<'a>(cells: impl Iterator<Item = &'a String>) -> bool {
    let sorts: Vec<Option<String>> = cells.filter(|cell| !is_blank(cell)).map(|cell| sort_of(cell)).collect();
    let alike = |a: &Option<String>, b: &Option<String>| {
        a == b || a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| unit::conversion(a, b).is_some())
    };
    sorts
        .iter()
        .take(8)
        .any(|sort| sorts.iter().filter(|other| alike(sort, other)).count() * 4 >= sorts.len() * 3)
        || sorts.is_empty()
}

fn names_attributes(header: &str) -> bool {
    matches!(
        name_key(header).as_str(),
        "attribute"
            | "property"
            | "field"
            | "key"
            | "fact"
            | "feature"
            | "metric"
            | "measure"
            | "spec"
            | "属 性"
            | "指 标"
            | "参 数"
    )
}

/// A two-column fact box, whose rows are the page's own facts and not subjects.
pub fn as_fields(rows: &[Vec<String>]) -> Option<Vec<Field>> {
    let header = rows
        .first()
        .filter(|_| rows.iter().all(|row| row.len() <= 2) && rows.iter().any(|row| row.len() == 2))?;
    let labelled = filled(header) < 2
        || names_attributes(&header[0])
        || matches!(name_key(&header[1]).as_str(), "value" | "数 值" | "值" | "内 容");
    let body = &rows[usize::from(labelled)..];
    let headless = header.get(1).is_some_and(|cell| is_figure(cell) && sort_of(cell) != Some(String::new()));
    let pairs = body.iter().filter(|row| row.len() == 2 && !row[0].trim().is_empty());
    let values = || rows[1..].iter().filter_map(|row| row.get(1));
    // Dates are one sort of thing, however each is spelt.
    let is_date = |cell: &&String| veduta_core::date::parse(cell).is_some();
    let are_dates = !is_date(&header.last()?) && values().filter(is_date).count() * 4 >= values().count() * 3;
    (labelled || headless || !(are_dates || is_uniform(values()))).then(|| {
        pairs
            .map(|row| {
                Field::keyed(single_spaced(&row[0]).trim_end_matches([':', '：']), single_spaced(&row[1]))
            })
            .collect()
    })
}

/// Drops empty rows and columns, and takes off the lines above the header and the remarks below the data.
fn tidy(rows: Rows) -> (Vec<String>, Rows) {
    let mut rows: Rows = rows
        .into_iter()
        .map(|row| row.iter().map(|cell| single_spaced(cell)).collect::<Vec<_>>())
        .filter(|row| filled(row) > 0)
        .collect();
    let mut widths: Vec<usize> = rows.iter().take(200).map(|row| filled(row)).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    let distinct = |row: &[String]| row.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
    let is_header = |row: &Vec<String>| {
        let short_by_its_corner = row[0].is_empty() && filled(row) + 1 >= usual;
        let remark = row[0].ends_with([':', '：'])
            || row[0].starts_with('#') && row[0].len() > 1 && distinct(row) < usual;
        !remark && (distinct(row) >= usual.min(2).max(usual * 3 / 4) || short_by_its_corner)
    };
    let start = rows.iter().position(is_header).unwrap_or(0);
    let above = rows.drain(..start).flatten().filter(|cell| !cell.is_empty()).take(1).collect();
    let is_remark = |row: &Vec<String>| {
        filled(row) == 1
            && usual > 1
            && row.iter().any(|cell| {
                cell.contains([':', '：']) || cell.starts_with(['*', '#']) || cell.split(' ').count() > 5
            })
    };
    rows.retain(|row| !is_remark(row));
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let used: Vec<usize> = (0..width)
        .filter(|&at| rows.iter().any(|row| row.get(at).is_some_and(|cell| !cell.is_empty())))
        .collect();
    let squared = rows.into_iter().map(|mut row| {
        used.iter().map(|&at| row.get_mut(at).map(std::mem::take).unwrap_or_default()).collect()
    });
    (above, squared.collect())
}

/// A second header row leaves the corner empty or repeats it, and has words or units where the rows below have figures.
fn join_headers(rows: &mut Rows) {
    let [top, second, third, ..] = &rows[..] else { return };
    let over_figures =
        second.iter().zip(third).any(|(word, cell)| !is_blank(word) && !is_figure(word) && is_figure(cell));
    let is_numbered = top.get(1).is_some_and(|cell| cell == "0");
    let has_data = second.iter().any(|cell| is_figure(cell) && veduta_core::date::parse(cell).is_none());
    if !(second[0].is_empty() || second[0] == top[0]) || !over_figures || has_data || is_numbered {
        return;
    }
    let (second, mut above) = (rows.remove(1), String::new());
    for (header, below) in rows[0].iter_mut().zip(second) {
        if !header.is_empty() {
            above.clone_from(header);
        }
        if !is_blank(&below) && below != *header {
            let with_unit = format!("{above} ({})", below.trim_matches(['(', ')', '[', ']', '（', '）']));
            *header = if unit::in_header(&with_unit).is_some() {
                with_unit
            } else {
                format!("{above} {below}").trim().to_owned()
            };
        }
    }
}

/// Whether subjects run across the top and attributes down the side.
fn is_transposed(rows: &Rows) -> bool {
    if rows.len() < 3
        || rows.len() > 200
        || rows[0].len() < 3
        || rows[0][1..].iter().any(|header| unit::in_header(header).is_some())
    {
        return false;
    }
    let body = &rows[1..];
    let labels_have_units =
        body.iter().filter(|row| row[0].ends_with([')', '）']) && unit::in_header(&row[0]).is_some()).count()
            * 2
            >= body.len();
    let rows_agree = body.iter().all(|row| is_uniform(row[1..].iter()))
        && (1..rows[0].len()).all(|at| !is_uniform(body.iter().map(|row| &row[at])));
    names_attributes(&rows[0][0]) || labels_have_units || rows_agree
}

/// The columns that name a row: one that tells rows apart in words, or else the first two together.
fn naming_columns(header: &[String], body: &[Vec<String>]) -> Vec<usize> {
    let cells = |at: usize| body.iter().map(move |row| &row[at]).filter(|cell| !cell.is_empty());
    let is_distinct = |at: &usize| cells(*at).collect::<HashSet<_>>().len() * 10 >= body.len() * 9;
    let last_word = |at: usize| name_key(&header[at]).rsplit(' ').next().unwrap_or_default().to_owned();
    let is_code = |at: &usize| {
        matches!(
            last_word(*at).as_str(),
            "id" | "sku" | "code" | "no" | "#" | "rank" | "isbn" | "iso" | "index" | "号" | "码"
        )
    };
    let in_words = |at: &usize| {
        cells(*at).filter(|cell| !is_figure(cell) && !is_picture(cell) && cell.len() <= 120).count() * 3
            > body.len() * 2
    };
    let is_time = |at: &usize| {
        cells(*at).filter(|cell| veduta_core::date::parse(cell).is_some() && (cell.len() >= 4)).count() * 10
            >= body.len() * 9
    };
    let called_name = |at: &usize| {
        matches!(name_key(&header[*at]).as_str(), "name" | "title" | "名 称" | "姓 名" | "名 字")
    };
    let columns = || (0..header.len()).filter(|at| !is_code(at));
    let first_in_words = columns().find(in_words);
    let leading_time = columns()
        .next()
        .filter(|at| is_time(at) && is_distinct(at) && !first_in_words.is_some_and(|at| is_distinct(&at)));
    if let Some(only) = columns()
        .find(called_name)
        .filter(is_distinct)
        .or(leading_time)
        .or(first_in_words.filter(is_distinct))
    {
        return vec![only];
    }
    let over_time =
        first_in_words.zip(columns().find(|at| is_time(at) && Some(*at) != first_in_words && *at <= 2));
    match (over_time, columns().filter(in_words).find(is_distinct), first_in_words) {
        (Some((subject, time)), ..) => vec![subject, time],
        (None, Some(only), _) => vec![only],
        (None, None, Some(first)) => [first].into_iter().chain(columns().filter(in_words).nth(1)).collect(),
        (None, None, None) => vec![columns().next().unwrap_or(0)],
    }
}

pub fn records(rows: Rows, name: &str) -> Vec<Record> {
    let (above, mut rows) = tidy(rows);
    join_headers(&mut rows);
    if is_transposed(&rows) {
        rows = (0..rows[0].len()).map(|at| rows.iter().map(|row| row[at].clone()).collect()).collect();
        rows[0][0].clear();
    }
    let Some((header, body)) = rows.split_first() else { return Vec::new() };
    let body: Rows = body.iter().filter(|row| *row != header).cloned().collect();
    let naming = naming_columns(header, &body);
    let comma = body.iter().flatten().any(|cell| quantity::needs_decimal_comma(cell));
    let group = std::iter::once(name).chain(above.iter().map(String::as_str)).collect::<Vec<_>>().join(": ");
    let record = |row: Vec<String>| {
        let title = naming
            .iter()
            .map(|&at| row[at].as_str())
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(" · ");
        let (mut fields, mut pictures) = (Vec::new(), Vec::new());
        for (key, cell) in header.iter().zip(row) {
            if is_picture(&cell) {
                pictures.push(Shown { target: cell, caption: format!("{key}: {title}") });
            } else if !key.is_empty() || !cell.is_empty() {
                fields.push(Field { key: Some(key.clone()).filter(|key| !key.is_empty()), text: cell });
            }
        }
        let mut record = Record {
            title,
            group: group.clone(),
            name_column: naming.iter().map(|&at| header[at].as_str()).collect::<Vec<_>>().join(" · "),
            sections: vec![Section { headings: Vec::new(), fields }],
            pictures,
            notation: if comma { Notation::DecimalComma } else { Notation::DecimalPoint },
            ..Record::default()
        };
        aliases::collect(&mut record);
        record
    };
    body.into_iter().map(record).filter(|record| !record.title.is_empty()).collect()
}
