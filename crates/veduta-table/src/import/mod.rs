//! From a grid to its typed tables.

mod column;
mod dates;
mod header;
mod numbers;
mod parents;
mod region;
mod totals;
mod turn;
mod unit_column;

use std::sync::Arc;

use itertools::Itertools;

use self::column::Cells;
pub use self::column::{Cell, is_picture};
use self::region::Region;
pub use self::totals::may_be_total;
pub use self::turn::{is_uniform, names_attributes};
use crate::grid::{Grid, column_letters};
use crate::quantity::Notation;
use crate::text::clip;
use crate::{Column, Field, Kind, OddCell, Part, Reason, SetAside, Table, names};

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
        self.rows[row] as u32 + 1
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
        let ([group, member, _, ..], Some((Some(column), _))) = (&self.table.columns[..], self.cells.first())
        else {
            return Vec::new();
        };
        let totals = self.height() - self.table.rows;
        let is_outline = group.ty.kind == Kind::Text
            && group.blanks * 5 >= self.table.rows * 2
            && member.blanks <= totals
            && !member.ty.kind.is_measure()
            && group.values.len() > 1
            && group.values.len() + group.blanks + totals >= self.height()
            && !self.written(0, 0).is_empty();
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

/// Every table in a grid, top to bottom and then left to right. None has a name yet.
pub fn tables(grid: Grid) -> Result<Vec<Imported>, String> {
    let tables = as_laid_out(grid)?;
    let merges = tables.iter().flat_map(Imported::outline_labels).collect_vec();
    let Some(first) =
        tables.first().filter(|_| !merges.is_empty() && tables.iter().all(|table| !table.grid.is_turned))
    else {
        return Ok(tables);
    };
    let mut grid = Grid::clone(&first.grid);
    grid.merges = merges;
    let mut filled = as_laid_out(grid)?;
    for (filled, _) in
        filled.iter_mut().zip(&tables).filter(|(_, before)| !before.outline_labels().is_empty())
    {
        filled
            .table
            .notes
            .push("Its first column names each group once, so the names were repeated down.".into());
    }
    Ok(filled)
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
    typed(Arc::new(grid), names, &columns, rows)
}

fn import(grid: &Arc<Grid>, region: &Region, mut aside: Vec<(usize, Reason)>) -> Imported {
    let header = header::find(region);
    let above = &region.rows[..header.rows.start];
    aside.retain(|(row, _)| region.filled(*row) > 0);
    aside.extend(above.iter().map(|row| (*row, Reason::Title)));
    let mut body = region.body(&header, &mut aside);
    let kept_totals = totals::take(region, &header, &mut body, &mut aside);
    let has_content = |(column, name): &(usize, &String)| {
        !name.is_empty() || body.iter().any(|row| !grid.cell(*row, *column).is_empty())
    };
    let (columns, headers): (Vec<usize>, Vec<&String>) =
        region.columns.iter().copied().zip(&header.names).filter(has_content).unzip();
    let headers = headers.into_iter().cloned().collect_vec();
    let mut imported = match turn::turned(grid, &headers, &columns, &body)
        .filter(|_| grid.corrections.header_row.is_none())
    {
        Some((turned, names)) => {
            typed(Arc::new(turned), names, &[&[grid.height()], &body[..]].concat(), columns[1..].to_vec())
        }
        None => typed(grid.clone(), headers, &columns, body),
    };
    totals::mark(&mut imported, &kept_totals, &mut aside);

    let table = &mut imported.table;
    table.label.clone_from(&grid.label);
    table.title = above
        .iter()
        .map(|row| region.cells(*row).filter(|cell| !cell.is_empty()).dedup().join(" "))
        .join("\n");
    table.header = region.rows[header.rows].iter().map(|row| *row as u32 + 1).collect();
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
        SetAside { place: format!("row {}", row + 1), why, text }
    });
    let hidden = grid.hidden_columns.iter().filter_map(|&column| {
        let name = table.header.iter().map(|row| grid.cell(*row as usize - 1, column)).join(" ");
        let place = format!("column {}", column_letters(column));
        (!name.trim().is_empty()).then_some(SetAside { place, why: Reason::Hidden, text: name })
    });
    table.set_aside = listed.chain(hidden).collect();
    imported
}

fn typed(grid: Arc<Grid>, headers: Vec<String>, columns: &[usize], rows: Vec<usize>) -> Imported {
    const SHARED_FROM: usize = 20_000;
    let hint = numbers::hint(&grid, columns, &rows);
    let given = |at: usize| {
        let letters = format!("Column {}", column_letters(columns[at]));
        let names = match headers[at].as_str() {
            "" => [vec![letters.as_str()], if at == 0 { vec!["Name", "Year", "Period"] } else { Vec::new() }]
                .concat(),
            name => vec![name],
        };
        names.into_iter().find_map(|name| grid.corrections.types.get(name)).copied()
    };
    let read = |at: usize| {
        column::read(&column::Source {
            given: given(at),
            grid: &grid,
            rows: &rows,
            column: columns[at],
            header: &headers[at],
            hint,
        })
    };
    let (first, second) =
        (0..columns.len()).partition::<Vec<usize>, _>(|at| at % 2 == 0 || rows.len() < SHARED_FROM);
    let read = std::thread::scope(|scope| {
        let other =
            (!second.is_empty()).then(|| scope.spawn(|| second.iter().map(|at| read(*at)).collect_vec()));
        let own = first.iter().map(|at| read(*at)).collect_vec();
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
            row: row as u32 + 1,
            column: at,
            place: grid.place(row, columns[at]),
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
    Imported { rows, ..imported }
}
