//! CSV and its relatives.

use std::borrow::Cow;
use std::io::Read;

use sha2::{Digest, Sha256};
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

/// The separator, and the text after any line that declares it.
fn separated(text: &str) -> (u8, &str) {
    let declared = text
        .strip_prefix("sep=")
        .and_then(|rest| Some((*rest.as_bytes().first()?, rest.split_once('\n')?.1)));
    declared.unwrap_or_else(|| {
        // Later ones win ties, since a comma also stands inside numbers and lists.
        (b",|;\t".iter().copied().max_by_key(|separator| fit(text, *separator).0).unwrap_or(b','), text)
    })
}

/// Eurostat's TSV has commas between the columns of labels, and a backslash after the last one's name.
fn eurostat_corner(text: &str) -> Option<(&str, &str)> {
    let corner = text
        .split(['\t', '\n'])
        .next()
        .filter(|corner| corner.contains(',') && corner.len() < 200 && !corner.contains([' ', '"']));
    corner?.split_once('\\').filter(|(_, across)| across.to_lowercase().starts_with("time"))
}

/// Adds a file's records to grids, as its text comes.
struct Records {
    separator: u8,
    /// How many cells a row usually has, and the most so far.
    usual: Option<usize>,
    widest: usize,
}

impl Records {
    fn new(separator: u8) -> Self {
        Self { separator, usual: None, widest: 0 }
    }

    /// Where more text follows, the last record may be cut short. Its text is given back.
    fn add(&mut self, grid: &mut Grid, text: &str, is_last: bool) -> Result<String, String> {
        let (separator, sign) = (self.separator, self.separator as char);
        // A quote opens a cell only at its very start, and people type a space first.
        let spaced = format!("{sign} \"");
        let text: Cow<str> = if text.contains(&spaced) {
            text.replace(&spaced, &format!("{sign}\"")).into()
        } else {
            text.into()
        };
        let usual = *self.usual.get_or_insert_with(|| fit(&text, separator).1);
        grid.separator = Some(separator);
        let (mut rows, mut row, mut start) = (reader(&text, separator), csv::StringRecord::new(), 0);
        while rows.read_record(&mut row).map_err(|cause| format!("it is not valid CSV ({cause})"))? {
            let end = rows.position().byte() as usize;
            if end >= text.len() && !is_last {
                break;
            }
            let skipped = empty_lines(text.as_bytes(), std::mem::replace(&mut start, end));
            grid.move_to(grid.height() + skipped, 0);
            let (line, widest) = (grid.in_file(grid.height()) + 1, self.widest);
            if row.len() > widest && spills(&row, widest, usual) && skipped == 0 {
                return Err(format!(
                    "line {line} has {} cells under a header of {widest}; put quotes around any value that holds a \"{sign}\"",
                    row.len()
                ));
            }
            self.widest = widest.max(row.len());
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
        let (read, rest) = text.split_at(start);
        Ok(rest.strip_prefix('\n').filter(|_| read.ends_with('\r')).unwrap_or(rest).to_owned())
    }
}

pub fn grid(text: &str) -> Result<Grid, String> {
    let (separator, text) = separated(text);
    if let Some((labels, across)) = eurostat_corner(text) {
        return grid(&format!("{labels}{}", &text[labels.len() + across.len() + 1..]).replace(',', "\t"));
    }
    let mut grid = Grid::default();
    Records::new(separator).add(&mut grid, text, true)?;
    Ok(grid)
}

/// A long file in UTF-8, whose records are taken a section at a time.
pub struct LongFile<R> {
    file: R,
    unread: u64,
    section_bytes: u64,
    hash: Sha256,
    records: Option<Records>,
    /// The start of a record that the last section cut short.
    rest: Vec<u8>,
}

impl<R: Read> LongFile<R> {
    pub fn new(file: R, length: u64, section_bytes: u64) -> Self {
        Self { file, unread: length, section_bytes, hash: Sha256::new(), records: None, rest: Vec::new() }
    }

    /// Adds the next section to `grid`, and says whether it is the last, which is never a short one.
    pub fn fill(&mut self, grid: &mut Grid) -> Result<bool, String> {
        let is_last = self.unread < 2 * self.section_bytes;
        let (length, mut bytes) =
            (if is_last { self.unread } else { self.section_bytes }, std::mem::take(&mut self.rest));
        let carried = bytes.len();
        if carried as u64 > self.section_bytes {
            return Err("a row is too long, or a quote is never closed".into());
        }
        bytes.resize(carried + length as usize, 0);
        self.file.read_exact(&mut bytes[carried..]).map_err(|cause| cause.to_string())?;
        self.hash.update(&bytes[carried..]);
        self.unread -= length;
        // A letter may be cut in two, and no line break is part of one.
        let whole = if is_last { None } else { memchr::memrchr2(b'\n', b'\r', &bytes) };
        let (lines, cut) = bytes.split_at(whole.map_or(bytes.len(), |at| at + 1));
        let text = std::str::from_utf8(lines).ok().filter(|text| !text.contains('\0'));
        let mut text = text.ok_or("it is not in UTF-8")?;
        let records = match &mut self.records {
            Some(records) => records,
            none => {
                let separator;
                (separator, text) = separated(text.trim_start_matches('\u{feff}'));
                if eurostat_corner(text).is_some() {
                    return Err("it has two kinds of separator".into());
                }
                none.insert(Records::new(separator))
            }
        };
        self.rest = [records.add(grid, text, is_last)?.as_bytes(), cut].concat();
        Ok(is_last)
    }

    /// The SHA-256 of all that was read.
    pub fn hash(self) -> String {
        format!("{:x}", self.hash.finalize())
    }
}
