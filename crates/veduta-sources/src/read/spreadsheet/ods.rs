//! OpenDocument workbooks.

use super::{Marks, attribute, each_element, part};

/// A cell with a value is seldom repeated, and an empty one has no format to keep.
const MAX_REPEATS: usize = 1024;

/// For each sheet in turn.
pub fn marks(bytes: &[u8]) -> Option<Vec<Marks>> {
    let mut sheets: Vec<Marks> = Vec::new();
    let (mut rows, mut column) = (0..0, 0);
    each_element(&part(bytes, "content.xml")?, |name, element| {
        let count = |name: &str| {
            attribute(element, name).and_then(|count| count.parse::<u32>().ok()).unwrap_or(1).max(1) as usize
        };
        let is_hidden = || attribute(element, "visibility").is_some_and(|state| state != "visible");
        if name == "table" {
            sheets.push(Marks::default());
            (rows, column) = (0..0, 0);
        }
        let Some(marks) = sheets.last_mut() else { return };
        match name {
            "table-row" => {
                (rows, column) = (rows.end..rows.end + count("number-rows-repeated"), 0);
                marks.hidden_rows.extend(is_hidden().then(|| rows.clone()));
            }
            "table-column" | "table-cell" | "covered-table-cell" => {
                let columns = column..column + count("number-columns-repeated");
                marks.hidden_columns.extend(is_hidden().then(|| columns.clone()));
                let (down, across) = (count("number-rows-spanned") - 1, count("number-columns-spanned") - 1);
                marks.merges.extend((down + across > 0).then_some([
                    rows.start,
                    column,
                    rows.start + down,
                    column + across,
                ]));
                let format = match attribute(element, "value-type").as_deref() {
                    Some("percentage") => Some("0.##########%".to_owned()),
                    Some("currency") => {
                        attribute(element, "currency").map(|code| format!("#,##0.00\" {code}\""))
                    }
                    _ => None,
                };
                if let Some(format) = format {
                    let places = itertools::iproduct!(
                        rows.clone().take(MAX_REPEATS),
                        columns.clone().take(MAX_REPEATS)
                    );
                    marks.formats.extend(places.map(|place| (place, format.clone())));
                }
                column = columns.end;
            }
            _ => {}
        }
    });
    Some(sheets)
}
