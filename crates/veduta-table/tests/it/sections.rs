//! A table read in sections is the table read whole.

use itertools::Itertools;
use proptest::prelude::*;
use veduta_table::Table;
use veduta_table::grid::Grid;
use veduta_table::import::{self, Imported, Sections};

const ROWS: usize = 5400;

/// A header, and the cell of each row. Most show what they are only late in the table.
type Kind = (&'static str, fn(usize) -> String);
const KINDS: [Kind; 14] = [
    ("Order", |row| format!("A-{row}")),
    ("Ticket", |row| format!("T-{}", if row == ROWS - 1 { 4500 } else { row })),
    ("Shop", |row| ["Mill", "Quay", "Green"][row % 3].into()),
    ("Town", |row| if row < 1500 { "derby" } else { ["Derby", "Leeds"][row % 2] }.into()),
    ("Sold", |row| format!("{:02}/03/2024", 1 + row / 200)),
    ("Either", |row| format!("{:02}/03/2024", 1 + row / 500)),
    ("Postcode", |row| format!("{:05}", 10_400 - row / 10)),
    ("Remark", |row| if row % 4000 == 3999 { "late" } else { "" }.into()),
    ("Weight", |row| if row == 3000 { "heavy".into() } else { (row % 7).to_string() }),
    ("Depth", |row| if row % 5 == 0 { "deep".into() } else { (row % 90).to_string() }),
    ("Price", |row| format!("{}{}", if row > 4000 { "€" } else { "$" }, row % 50)),
    ("Level", |row| (row / 300).to_string()),
    ("Country", |row| if row == 5000 { "World" } else { ["Peru", "Chad", "Fiji", "Laos"][row % 4] }.into()),
    ("Stamp", |row| format!("2024-05-{:02} {:02}:{:02}", 1 + row / 1440, row / 60 % 24, row % 60)),
];

fn amount(row: usize) -> usize {
    row * 7 % 101 + 1
}

fn lines(kinds: &[Kind]) -> Vec<String> {
    let header = kinds.iter().map(|(name, _)| *name).chain(["Amount"]).join("|");
    let row = |row| kinds.iter().map(|(_, cell)| cell(row)).chain([amount(row).to_string()]).join("|");
    ["Takings".into(), header].into_iter().chain((0..ROWS).map(row)).collect()
}

fn rows_of(read: &Imported) -> Vec<String> {
    let cells =
        |row| (0..read.table.columns.len()).map(move |at| (read.cell(row, at), read.written(row, at)));
    (0..read.height()).map(|row| format!("{} {:?}", read.number_of(row), cells(row).collect_vec())).collect()
}

fn in_sections(lines: &[String], count: usize) -> Result<(Table, Vec<String>), &'static str> {
    let mut sections = Sections::default();
    loop {
        let (mut grid, mut rows) = (Grid::default(), Vec::new());
        for (at, lines) in lines.chunks(lines.len().div_ceil(count)).enumerate() {
            for line in lines {
                line.split('|').for_each(|cell| grid.push(cell));
                grid.end_row();
            }
            let section;
            (section, grid) = sections.add(grid, at + 1 == count)?;
            rows.extend(rows_of(&section));
        }
        if !sections.has_changed() {
            return Ok((sections.finish()?, rows));
        }
        sections = sections.again();
    }
}

fn assert_same(lines: &[String], count: usize) {
    let mut whole =
        import::tables(Grid::from_rows(lines.iter().map(|line| line.split('|')))).unwrap().remove(0);
    let (mut table, rows) = in_sections(lines, count).unwrap();
    assert_eq!(rows.iter().zip_eq(rows_of(&whole)).find(|(own, whole)| *own != whole), None);
    for table in [&mut table, &mut whole.table] {
        table.columns.iter_mut().for_each(|column| column.values.sort());
    }
    assert_eq!(table, whole.table);
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 24, ..super::seeded() })]

    #[test]
    fn any_columns_are_typed_on_all_their_cells(
        kinds in prop::sample::subsequence(&KINDS[..], 2..5).prop_shuffle(),
        count in 2..9usize,
    ) {
        assert_same(&lines(&[&KINDS[2..3], &kinds].concat()), count);
    }
}

#[test]
fn each_kind_of_column_reads_the_same() {
    assert_same(&lines(&KINDS), 6);
}

#[test]
fn a_total_and_a_note_at_the_foot_are_set_aside() {
    let sum: usize = (0..ROWS).map(amount).sum();
    for label in ["Total", ""] {
        let foot = [format!("{label}||{sum}"), String::new(), "Source: the tills".into()];
        let lines = [&lines(&KINDS[2..4])[..], &foot].concat();
        assert_same(&lines, 4);
        assert_eq!(in_sections(&lines, 4).unwrap().0.rows, ROWS);
    }
}

#[test]
fn what_no_section_can_settle_is_left_to_the_whole() {
    let first: usize = (0..2998).map(amount).sum();
    let subtotal = format!("Spring total||{first}");
    // The second table starts at each place around a section's end.
    let second = (2690..2712).map(|at| (at, vec!["", "Stall|Town|Rent"], "it seems to hold several tables"));
    let totals = [&subtotal, "Subtotal||5"].map(|line| (3000, vec![line], "it has totals among its rows"));
    for (at, added, why) in second.chain(totals) {
        let mut lines = lines(&KINDS[2..4]);
        lines.splice(at..at, added.into_iter().map(str::to_owned));
        assert_eq!(in_sections(&lines, 4).err(), Some(why), "{at}");
    }
}
