//! Excel 95 to 2003 workbooks. The record layouts are those of Microsoft's [MS-XLS].

use std::collections::HashMap;
use std::io::{Cursor, Read};

use super::Marks;

const FORMULA: usize = 0x06;
const END: usize = 0x0a;
const COLUMN: usize = 0x7d;
const SHEET: usize = 0x85;
const NUMBERS: usize = 0xbd;
const STYLE: usize = 0xe0;
const MERGES: usize = 0xe5;
const NUMBER: usize = 0x203;
const ROW: usize = 0x208;
const SHORT_NUMBER: usize = 0x27e;
const FORMAT: usize = 0x41e;

const BUILT_IN: [(usize, &str); 11] = [
    (1, "0"),
    (2, "0.00"),
    (3, "#,##0"),
    (4, "#,##0.00"),
    (9, "0%"),
    (10, "0.00%"),
    (17, "mmm-yy"),
    (37, "#,##0"),
    (38, "#,##0"),
    (39, "#,##0.00"),
    (40, "#,##0.00"),
];

/// A record's field of two bytes, counted in such fields.
fn word(body: &[u8], at: usize) -> usize {
    body.get(2 * at..2 * at + 2).map_or(0, |pair| usize::from(pair[0]) | usize::from(pair[1]) << 8)
}

/// Each record's kind and body, up to the end of the part that starts at `start`.
fn records(stream: &[u8], start: usize) -> impl Iterator<Item = (usize, &[u8])> {
    let mut rest = stream.get(start..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (kind, (body, after)) = (word(rest, 0), rest.get(4..)?.split_at_checked(word(rest, 1))?);
        rest = after;
        (kind != END).then_some((kind, body))
    })
}

fn format_code(body: &[u8], is_excel_95: bool) -> Option<String> {
    let text = body.get(if is_excel_95 { 3 } else { 5 }..)?;
    let encoding =
        if !is_excel_95 && body[4] & 1 == 1 { encoding_rs::UTF_16LE } else { encoding_rs::WINDOWS_1252 };
    Some(encoding.decode_without_bom_handling(text).0.into_owned())
}

/// For each sheet in turn.
pub fn marks(bytes: &[u8]) -> Option<Vec<Marks>> {
    let (mut file, mut stream) = (cfb::CompoundFile::open(Cursor::new(bytes)).ok()?, Vec::new());
    let is_excel_95 = !file.exists("Workbook");
    file.open_stream(if is_excel_95 { "Book" } else { "Workbook" }).ok()?.read_to_end(&mut stream).ok()?;
    let mut codes: HashMap<usize, String> =
        BUILT_IN.iter().map(|(id, code)| (*id, (*code).to_owned())).collect();
    let (mut styles, mut starts) = (Vec::new(), Vec::new());
    for (kind, body) in records(&stream, 0) {
        match kind {
            FORMAT => codes.extend(format_code(body, is_excel_95).map(|code| (word(body, 0), code))),
            STYLE => styles.push(word(body, 1)),
            SHEET => starts.push(word(body, 0) | word(body, 1) << 16),
            _ => {}
        }
    }
    let of_sheet = |start: usize| {
        let mut marks = Marks::default();
        for (kind, body) in records(&stream, start) {
            let (first, second) = (word(body, 0), word(body, 1));
            match kind {
                ROW if word(body, 6) & 0x20 != 0 => marks.hidden_rows.push(first..first + 1),
                COLUMN if word(body, 4) & 1 != 0 => marks.hidden_columns.push(first..second + 1),
                MERGES => marks.merges.extend(
                    (0..first.min(body.len() / 8))
                        .map(|area| [1, 3, 2, 4].map(|edge| word(body, 4 * area + edge))),
                ),
                NUMBER | SHORT_NUMBER | FORMULA | NUMBERS => {
                    let count = if kind == NUMBERS { body.len().saturating_sub(6) / 6 } else { 1 };
                    let format = |at: usize| {
                        Some(((first, second + at), codes.get(styles.get(word(body, 2 + 3 * at))?)?.clone()))
                    };
                    marks.formats.extend((0..count).filter_map(format));
                }
                _ => {}
            }
        }
        marks
    };
    Some(starts.into_iter().map(of_sheet).collect())
}
