//! CSV and its relatives.

const SAMPLE_ROWS: usize = 100;

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// How well a separator fits: the rows that have as many cells as the usual one, then that number.
fn fit(text: &str, separator: u8) -> (usize, usize) {
    let widths: Vec<usize> =
        reader(text, separator).records().take(SAMPLE_ROWS).flatten().map(|row| row.len()).collect();
    let rows_of = |width: usize| widths.iter().filter(|other| **other == width).count();
    widths.iter().filter(|width| **width > 1).map(|&width| (rows_of(width), width)).max().unwrap_or_default()
}

pub fn is_tab_separated(text: &str) -> bool {
    let (rows, _) = fit(text, b'\t');
    rows >= 2
        && rows * 10 >= text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE_ROWS).count() * 8
        && !text.contains(":\t")
}

pub fn rows(text: &str) -> Result<Vec<Vec<String>>, String> {
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| Some((*rest.as_bytes().first()?, rest.split_once('\n')?.1)));
    let (separator, text) = declared.unwrap_or_else(|| {
        // Later ones win ties, since a comma also stands inside numbers and lists.
        (b",|;\t".iter().copied().max_by_key(|separator| fit(text, *separator).0).unwrap_or(b','), text)
    });
    // A quote opens a cell only at its very start, and people type a space first.
    let text = text.replace(&format!("{} \"", separator as char), &format!("{}\"", separator as char));
    let (_, width) = fit(&text, separator);
    let mut rows: Vec<Vec<String>> = Vec::new();
    for row in reader(&text, separator).records() {
        let row = row.map_err(|cause| format!("it is not valid CSV ({cause})"))?;
        let line = row.position().map_or(0, csv::Position::line);
        let header_width = rows.iter().take(20).map(Vec::len).find(|cells| *cells > 1 && *cells * 2 > width);
        if let Some(cells) =
            header_width.filter(|cells| row.iter().skip(*cells).any(|cell| !cell.trim().is_empty()))
        {
            let sign = separator as char;
            return Err(format!(
                "line {line} has {} cells under a header of {cells}; put quotes around any value that holds a \"{sign}\"",
                row.len()
            ));
        }
        if width > 1
            && row.iter().any(|cell| {
                cell.lines().filter(|part| part.matches(separator as char).count() + 1 == width).count() > 1
            })
        {
            return Err(format!("a quote on line {line} is never closed; close or remove it"));
        }
        rows.push(row.iter().map(str::to_owned).collect());
    }
    Ok(rows)
}
