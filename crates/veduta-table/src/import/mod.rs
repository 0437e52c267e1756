//! From a grid to its typed tables.

mod column;
mod dates;
mod header;
mod lines;
mod numbers;
mod parents;
mod region;
mod sections;
mod seen;
mod totals;
mod turn;
mod unit_column;

use std::sync::Arc;

use itertools::Itertools;

pub use self::column::{Cell, is_picture};
use self::column::{Cells, MAX_ODD};
use self::header::Header;
use self::numbers::Hint;
use self::region::Region;
pub use self::sections::Sections;
use self::seen::Seen;
pub use self::totals::may_be_total;
pub use self::turn::{is_uniform, names_attributes};
use crate::grid::{Grid, column_letters};
use crate::quantity::Notation;
use crate::text::clip;
use crate::{Column, Field, Kind, Lines, OddCell, Part, Reason, SetAside, Table, names};

/// SQLite takes 2,000, and a column of mixed units brings another.
pub const MAX_COLUMNS: usize = 1900;
const MAX_LISTED_ASIDE: usize = 200;

/// A table with its rows.
pub struct Imported {
    pub table: Table,
    /// The notation of each column's numbers.
    pub notations: Vec<Notation>,
    grid: Arc<Grid>,
    rows: Vec<usize>,
    /// Each column's place in the grid, if it has one, and its values.
    cells: Vec<(Option<usize>, Cells)>,
}

impl Imported {
    /// How many rows are stored, those of totals that can be asked for included.
    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// A row's number in its file, from 1.
    #[inline]
    pub fn number_of(&self, row: usize) -> u32 {
        self.grid.in_file(self.rows[row]) as u32 + 1
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.cells[column].1.get(row)
    }

    #[inline]
    pub fn written(&self, row: usize, column: usize) -> &str {
        match (self.cells[column].0, self.cell(row, column)) {
            (Some(at), _) => self.grid.cell(self.rows[row], at),
            (None, Cell::Text(text)) => text,
            (None, _) => "",
        }
    }

    /// Where a pivot table writes each group's name only in its first row: the cells that each name stands for.
    fn outline_labels(&self) -> Vec<[usize; 4]> {
        let Some((Some(column), _)) = self.cells.first() else { return Vec::new() };
        let is_outline = may_be_outline(&self.table, self.height()) && !self.written(0, 0).is_empty();
        let rows = self
            .rows
            .chunk_by(|_, next| self.grid.cell(*next, *column).is_empty())
            .take_while(|_| is_outline);
        rows.filter(|rows| rows.len() > 1)
            .map(|rows| [rows[0], *column, rows[rows.len() - 1], *column])
            .collect()
    }

    /// Whether a column stands in the file, and was not added to hold another's units.
    pub fn is_written(&self, column: usize) -> bool {
        self.cells[column].0.is_some()
    }
}

/// Whether the first of a table's columns names each group once. `height` counts its totals too.
fn may_be_outline(table: &Table, height: usize) -> bool {
    let ([group, member, _, ..], totals) = (&table.columns[..], height - table.rows) else { return false };
    group.ty.kind == Kind::Text
        && group.blanks * 5 >= table.rows * 2
        && member.blanks <= totals
        && !member.ty.kind.is_measure()
        && group.values.len() > 1
        && group.values.len() + group.blanks + totals >= height
}

/// Every table in a grid, top to bottom and then left to right. None has a name yet.
pub fn tables(grid: Grid) -> Result<Vec<Imported>, String> {
    let mut tables = as_laid_out(grid)?;
    let (lines, merges): (Vec<_>, Vec<_>) = tables
        .iter()
        .map(|table| match lines::find(table) {
            Some((lines, merges)) => (Some(lines), merges),
            None => (None, table.outline_labels()),
        })
        .unzip();
    if merges.iter().any(|own| !own.is_empty()) && tables.iter().all(|table| !table.grid.is_turned) {
        let mut grid = Grid::clone(&tables[0].grid);
        grid.merges = merges.concat();
        if grid.merges.iter().map(|[top, _, bottom, _]| bottom - top + 1).sum::<usize>() > Grid::MOST_FILLED {
            return Err("it has too many cells that stand for the rows under them; split it".into());
        }
        tables = as_laid_out(grid)?;
    }
    for ((Imported { table, .. }, lines), merges) in tables.iter_mut().zip(lines).zip(merges) {
        table.notes.extend(match &lines {
            Some(Lines { key, .. }) => Some(format!(
                "Some columns are filled only in the first row of each \"{key}\". Their words were repeated down, and their amounts count once."
            )),
            None if merges.is_empty() => None,
            None => Some("Its first column names each group once, so the names were repeated down.".into()),
        });
        table.lines = lines;
    }
    Ok(tables)
}

fn as_laid_out(grid: Grid) -> Result<Vec<Imported>, String> {
    let grid = Arc::new(grid.with_merges_filled());
    let regions = region::split(&grid);
    if let Some((number, whole)) =
        grid.corrections.header_row.filter(|number| *number > 0).zip(regions.first())
        && !whole.rows[..whole.rows.len() - 1].contains(&(number as usize - 1))
    {
        return Err(format!(
            "row {number} cannot be its header, since it is empty or hidden or has no rows under it"
        ));
    }
    let mut tables = Vec::new();
    for (at, region) in regions.iter().enumerate() {
        if region.columns.len() > MAX_COLUMNS {
            return Err(format!("it has a table of over {MAX_COLUMNS} columns; split it"));
        }
        let until = regions.get(at + 1).map(|next| next.rows[0]).filter(|next| *next > region.rows[0]);
        let from = if at > 0 && regions[at - 1].columns[0] == region.columns[0] { region.rows[0] } else { 0 };
        let concealed = grid.concealed_rows.range(from..until.unwrap_or(usize::MAX));
        tables.push(import(&grid, region, concealed.map(|(row, why)| (*row, *why)).collect()));
    }
    Ok(tables)
}

/// A grid whose first row is known to be the header, and whose other rows are all data.
pub fn plain(grid: Grid) -> Imported {
    let names = grid.row(0).map(str::to_owned).collect_vec();
    let (rows, columns) = ((1..grid.height()).collect(), (0..names.len()).collect_vec());
    typed(Arc::new(grid), names, &columns, rows, None)
}

fn import(grid: &Arc<Grid>, region: &Region, mut aside: Vec<(usize, Reason)>) -> Imported {
    let header = header::find(region);
    let above = &region.rows[..header.rows.start];
    aside.retain(|(row, _)| region.filled(*row) > 0);
    aside.extend(above.iter().map(|row| (*row, Reason::Title)));
    let mut body = region.body(&header, &mut aside);
    let candidates = totals::candidates(region, &header, &body);
    let kept_totals =
        totals::take(region, &header, &candidates, &totals::Sums::default(), &mut body, &mut aside);
    let (columns, headers) = columns_in_use(region, &header, &body);
    let mut imported = match turn::turned(grid, &headers, &columns, &body)
        .filter(|_| grid.corrections.header_row.is_none())
    {
        Some((turned, names)) => typed(
            Arc::new(turned),
            names,
            &[&[grid.height()], &body[..]].concat(),
            columns[1..].to_vec(),
            None,
        ),
        None => typed(grid.clone(), headers, &columns, body, None),
    };
    totals::mark(&mut imported, &kept_totals, &mut aside);
    describe(&mut imported, region, &header, aside);
    imported
}

/// The columns that have a name or a value, with their names.
fn columns_in_use(region: &Region, header: &Header, body: &[usize]) -> (Vec<usize>, Vec<String>) {
    let has_content = |(column, name): &(usize, String)| {
        !name.is_empty() || body.iter().any(|row| !region.grid.cell(*row, *column).is_empty())
    };
    region.columns.iter().copied().zip(header.names.iter().cloned()).filter(has_content).unzip()
}

/// Says where the table stands in its file, and what was set aside.
fn describe(imported: &mut Imported, region: &Region, header: &Header, mut aside: Vec<(usize, Reason)>) {
    let (table, grid, above) = (&mut imported.table, region.grid, &region.rows[..header.rows.start]);
    table.label.clone_from(&grid.label);
    table.title = above
        .iter()
        .map(|row| region.cells(*row).filter(|cell| !cell.is_empty()).dedup().join(" "))
        .join("\n");
    table.header = region.rows[header.rows.clone()].iter().map(|row| *row as u32 + 1).collect();
    if table.header.is_empty() {
        table.notes.push("It has no header, so its columns are named by their letters.".into());
    }
    if imported.grid.is_turned {
        table.notes.push("Its subjects run across the top, so it was turned.".into());
    }
    aside.sort_by_key(|(row, _)| *row);
    table.set_aside_counts =
        aside.iter().map(|(_, why)| *why).counts().into_iter().sorted_by_key(|(why, _)| *why as u8).collect();
    let listed = aside.iter().take(MAX_LISTED_ASIDE).map(|&(row, why)| {
        let mut filled = region.cells(row).filter(|cell| !cell.is_empty());
        // What its owner hid is not repeated to a model.
        let text = if why == Reason::Hidden { String::new() } else { clip(&filled.join(", "), 120) };
        SetAside { place: format!("row {}", grid.in_file(row) + 1), why, text }
    });
    let hidden = grid.hidden_columns.iter().filter_map(|&column| {
        let name = table.header.iter().map(|row| grid.cell(*row as usize - 1, column)).join(" ");
        let place = format!("column {}", column_letters(column));
        (!name.trim().is_empty()).then_some(SetAside { place, why: Reason::Hidden, text: name })
    });
    table.set_aside = listed.chain(hidden).collect();
}

/// A column with more odd cells than are listed is in doubt as a whole.
fn doubt_odd_columns(table: &mut Table) {
    for (at, cells) in table.parts[0].odd.iter().into_group_map_by(|cell| cell.column) {
        let column = &mut table.columns[at];
        if cells.len() > MAX_ODD && column.doubt.is_none() {
            let (kind, OddCell { text, place, .. }) = (column.ty.kind.name(), cells[0]);
            column.doubt =
                Some(format!("over {MAX_ODD} of its cells are no {kind}, such as \"{text}\" in {place}"));
        }
    }
}

/// `section` is what the rest of a long table has shown: its decimal mark, and each column.
fn typed(
    grid: Arc<Grid>,
    headers: Vec<String>,
    columns: &[usize],
    rows: Vec<usize>,
    section: Option<(Hint, &mut [Seen])>,
) -> Imported {
    const SHARED_FROM: usize = 20_000;
    let is_whole = section.is_none();
    let (hint, seen) = section.unwrap_or_else(|| (numbers::hint(&grid, columns, &rows), &mut []));
    let given = |at: usize| {
        let letters = format!("Column {}", column_letters(columns[at]));
        let names = match headers[at].as_str() {
            "" => [vec![letters.as_str()], if at == 0 { vec!["Name", "Year", "Period"] } else { Vec::new() }]
                .concat(),
            name => vec![name],
        };
        names.into_iter().find_map(|name| grid.corrections.types.get(name)).copied()
    };
    let read = |(at, seen): (usize, Option<&mut Seen>)| {
        column::read(
            &column::Source {
                given: given(at),
                grid: &grid,
                rows: &rows,
                column: columns[at],
                header: &headers[at],
                hint,
            },
            seen,
        )
    };
    let mut seen = seen.iter_mut();
    let (first, second): (Vec<_>, Vec<_>) = (0..columns.len())
        .map(|at| (at, seen.next()))
        .partition(|(at, _)| at % 2 == 0 || rows.len() < SHARED_FROM);
    let read = std::thread::scope(|scope| {
        let other = (!second.is_empty()).then(|| scope.spawn(|| second.into_iter().map(read).collect_vec()));
        let own = first.into_iter().map(read).collect_vec();
        let other = other.map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        own.into_iter().interleave(other.unwrap_or_default())
    });
    let mut imported = Imported {
        table: Table::default(),
        notations: Vec::new(),
        grid: grid.clone(),
        rows: Vec::new(),
        cells: Vec::new(),
    };
    let (mut odd, mut of_units) = (Vec::new(), Vec::new());
    for (at, mut read) in read.enumerate() {
        if read.column.name.is_empty() {
            let is_corner = at == 0 && headers.len() > 1 && headers[1..].iter().all(|name| !name.is_empty());
            read.column.name = match read.column.ty.kind {
                Kind::Text
                    if is_corner
                        || at == 1
                            && headers.len() > 3
                            && imported.table.columns[0].ty.kind == Kind::Number =>
                {
                    "Name".to_owned()
                }
                Kind::YEAR if is_corner => "Year".to_owned(),
                Kind::Date(_) if is_corner => "Period".to_owned(),
                _ => format!("Column {}", column_letters(columns[at])),
            };
        }
        odd.extend(read.odd.iter().map(|&row| OddCell {
            row: grid.in_file(row) as u32 + 1,
            column: at,
            place: grid.place(grid.in_file(row), columns[at]),
            text: clip(grid.cell(row, columns[at]), 60),
        }));
        of_units.extend(read.units.map(|units| (at, units)));
        imported.table.notes.extend(read.note);
        imported.table.columns.push(read.column);
        imported.notations.push(read.notation);
        imported.cells.push((Some(columns[at]), read.cells));
    }
    let table = &mut imported.table;
    unit_column::share(&mut table.columns);
    for (at, (cells, values)) in of_units {
        table.columns[at].unit_column = Some(table.columns.len());
        table.columns.push(Column {
            name: format!("{} unit", table.columns[at].name),
            values,
            ..Column::default()
        });
        imported.cells.push((None, cells));
    }
    let distinct = names::distinct(table.columns.iter().map(|column| column.name.clone()));
    table.columns.iter_mut().zip(distinct).for_each(|(column, name)| column.name = name);
    table.rows = rows.len();
    let fields = (0..table.columns.len()).map(Field::Stored).collect();
    table.parts =
        vec![Part { fields, odd, is_turned: grid.is_turned, sheet: grid.label.clone(), ..Part::default() }];
    if is_whole {
        doubt_odd_columns(table);
    }
    Imported { rows, ..imported }
}
