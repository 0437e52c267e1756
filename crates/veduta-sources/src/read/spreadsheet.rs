//! Excel and OpenDocument workbooks, with cells as the sheet shows them.

use std::collections::HashMap;
use std::io::Cursor;

use calamine::{Reader, SheetVisible, Sheets};

use super::cell_format::shown;
use super::{docx, table};
use crate::Record;

pub fn records(bytes: &[u8], name: &str) -> Result<Vec<Record>, String> {
    let unreadable = |cause: calamine::Error| {
        format!("it is damaged or locked ({cause}); save an unlocked copy as XLSX or CSV")
    };
    if bytes.starts_with(b"PK") {
        docx::check_unpacked_size(bytes)?;
    }
    let mut workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let mut records = Vec::new();
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let range = workbook.worksheet_range(&sheet.name).map_err(unreadable)?;
        let formats = number_formats(bytes, &sheet.name).unwrap_or_default();
        let (top, left) = range.start().unwrap_or_default();
        let rows = range.rows().zip(top..).map(|(row, y)| {
            row.iter()
                .zip(left..)
                .map(|(cell, x)| shown(cell, formats.get(&(y, x)).map_or("", String::as_str)))
                .collect()
        });
        let mut rows: Vec<Vec<String>> = rows.collect();
        let merged = match &mut workbook {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(&sheet.name).ok(),
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(&sheet.name).ok(),
            _ => None,
        };
        // Down only, so that a title merged across the table stays one cell.
        for area in merged.iter().flatten().filter(|area| area.start.0 >= top && area.start.1 >= left) {
            let (first, column) = ((area.start.0 - top) as usize, (area.start.1 - left) as usize);
            let mut cells = rows
                .iter_mut()
                .skip(first)
                .take(area.end.0.saturating_sub(area.start.0) as usize + 1)
                .filter_map(|row| row.get_mut(column));
            let value = cells.next().cloned().unwrap_or_default();
            cells.for_each(|cell| cell.clone_from(&value));
        }
        let label = if sheets.len() > 1 { format!("{name}: {}", sheet.name) } else { name.to_owned() };
        records.extend(table::records(rows, &label));
    }
    Ok(records)
}

/// Each styled cell's number format, by row and column. The workbook reader gives values without them.
fn number_formats(bytes: &[u8], sheet: &str) -> Option<HashMap<(u32, u32), String>> {
    let part = |name: &str| String::from_utf8(docx::embedded(bytes, name).ok()?).ok();
    let [workbook, links, styles] =
        [part("xl/workbook.xml")?, part("xl/_rels/workbook.xml.rels")?, part("xl/styles.xml")?];
    let [workbook, links, styles] =
        [&workbook, &links, &styles].map(|xml| roxmltree::Document::parse(xml).ok());
    let (workbook, links, styles) = (workbook?, links?, styles?);
    let link =
        docx::attribute(workbook.descendants().find(|node| node.attribute("name") == Some(sheet))?, "id")?;
    let target = links.descendants().find(|node| node.attribute("Id") == Some(link))?.attribute("Target")?;
    let code = |style: roxmltree::Node| {
        let id = style.attribute("numFmtId").unwrap_or("0");
        let custom = styles
            .descendants()
            .find(|node| node.has_tag_name("numFmt") && node.attribute("numFmtId") == Some(id));
        let built_in = [
            ("1", "0"),
            ("2", "0.00"),
            ("3", "#,##0"),
            ("4", "#,##0.00"),
            ("9", "0%"),
            ("10", "0.00%"),
            ("17", "mmm-yy"),
            ("37", "#,##0"),
            ("38", "#,##0"),
            ("39", "#,##0.00"),
            ("40", "#,##0.00"),
        ];
        let built_in = built_in.iter().find(|(known, _)| *known == id).map(|(_, code)| *code);
        custom.and_then(|node| node.attribute("formatCode")).or(built_in).map(str::to_owned)
    };
    let codes: Vec<Option<String>> = styles
        .descendants()
        .find(|node| node.has_tag_name("cellXfs"))?
        .children()
        .filter(|node| node.is_element())
        .map(code)
        .collect();
    codes.iter().flatten().next()?;
    let cells = part(&format!("xl/{}", target.trim_start_matches("/xl/")))?;
    let cells = roxmltree::Document::parse(&cells).ok()?;
    let format_of = |cell: roxmltree::Node| {
        let code = codes.get(cell.attribute("s")?.parse::<usize>().ok()?)?.clone()?;
        let place = cell.attribute("r")?;
        let (letters, row) = place.split_at(place.find(|c: char| c.is_ascii_digit())?);
        let column = letters.bytes().take(3).fold(0, |column, letter| column * 26 + u32::from(letter & 31));
        Some(((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?), code))
    };
    Some(cells.descendants().filter(|node| node.has_tag_name("c")).filter_map(format_of).collect())
}
