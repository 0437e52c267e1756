//! CSV and its relatives.

use std::borrow::Cow;

use veduta_table::figure::is_amount;
use veduta_table::grid::Grid;

const SAMPLE_ROWS: usize = 100;
const MAX_CELLS: usize = 100_000_000;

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

/// The empty lines that the parser skipped before the record at `start`.
fn empty_lines(text: &[u8], start: usize) -> usize {
    let breaks = (start..text.len()).take_while(|at| matches!(text[*at], b'\r' | b'\n'));
    breaks.filter(|&at| text[at] == b'\r' || at == 0 || text[at - 1] != b'\r').count()
}

/// A row may be wider than the lines above it only if it is a header under a title.
fn spills(row: &csv::StringRecord, above: usize, usual: usize) -> bool {
    above > 1
        && above * 2 > usual
        && row.iter().skip(above).any(|cell| !cell.trim().is_empty())
        && (row.len() > usual || row.iter().any(is_amount))
}

pub fn grid(text: &str) -> Result<Grid, String> {
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| Some((*rest.as_bytes().first()?, rest.split_once('\n')?.1)));
    let (separator, text) = declared.unwrap_or_else(|| {
        // Later ones win ties, since a comma also stands inside numbers and lists.
        (b",|;\t".iter().copied().max_by_key(|separator| fit(text, *separator).0).unwrap_or(b','), text)
    });
    // Eurostat's TSV has commas between the columns of labels, and a backslash after the last one's name.
    let corner = text
        .split(['\t', '\n'])
        .next()
        .filter(|corner| corner.contains(',') && corner.len() < 200 && !corner.contains([' ', '"']));
    if let Some((labels, across)) = corner
        .and_then(|corner| corner.split_once('\\'))
        .filter(|(_, across)| across.to_lowercase().starts_with("time"))
    {
        return grid(&format!("{labels}{}", &text[labels.len() + across.len() + 1..]).replace(',', "\t"));
    }
    let sign = separator as char;
    // A quote opens a cell only at its very start, and people type a space first.
    let spaced = format!("{sign} \"");
    let text: Cow<str> =
        if text.contains(&spaced) { text.replace(&spaced, &format!("{sign}\"")).into() } else { text.into() };
    let (_, usual) = fit(&text, separator);
    let mut grid = Grid::default();
    grid.separator = Some(separator);
    let (mut rows, mut row, mut widest) = (reader(&text, separator), csv::StringRecord::new(), 0);
    while rows.read_record(&mut row).map_err(|cause| format!("it is not valid CSV ({cause})"))? {
        let skipped = empty_lines(text.as_bytes(), row.position().map_or(0, |start| start.byte() as usize));
        grid.move_to(grid.height() + skipped, 0);
        let line = grid.height() + 1;
        if row.len() > widest && spills(&row, widest, usual) && skipped == 0 {
            return Err(format!(
                "line {line} has {} cells under a header of {widest}; put quotes around any value that holds a \"{sign}\"",
                row.len()
            ));
        }
        widest = widest.max(row.len());
        let holds_rows = |cell: &str| {
            cell.split(['\r', '\n']).filter(|part| part.matches(sign).count() + 1 == usual).count() > 1
        };
        if usual > 1
            && memchr::memchr2(b'\n', b'\r', row.as_slice().as_bytes()).is_some()
            && row.iter().any(holds_rows)
        {
            return Err(format!("a quote on line {line} is never closed; close or remove it"));
        }
        row.iter().for_each(|cell| grid.push(cell));
        grid.end_row();
        if grid.cell_count() > MAX_CELLS {
            return Err(format!("it has over {} million cells; split it", MAX_CELLS / 1_000_000));
        }
    }
    Ok(grid)
}
