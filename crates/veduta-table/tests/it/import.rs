use expect_test::expect;
use itertools::Itertools;
use proptest::prelude::*;
use veduta_table::figure::Figure;
use veduta_table::grid::Grid;
use veduta_table::import::{self, Cell, Imported};
use veduta_table::period::Period;
use veduta_table::{Column, Kind, Reason, derive, quantity};

pub fn table(lines: &str) -> Imported {
    let mut tables = import::tables(Grid::from_rows(lines.lines().map(|line| line.split('|')))).unwrap();
    assert_eq!(tables.len(), 1);
    tables.remove(0)
}

fn numbers(table: &Imported, column: usize) -> Vec<Option<f64>> {
    let number = |row| if let Cell::Number(number) = table.cell(row, column) { Some(number) } else { None };
    (0..table.height()).map(number).collect()
}

#[test]
fn a_title_a_total_and_a_note_are_set_aside() {
    let read = table("Eggs laid\nHen|Eggs\nAda|4\nBea|6\nTotal|10\nSource: the coop's diary");
    let aside: Vec<_> = read.table.set_aside.iter().map(|row| row.why).collect();
    assert_eq!(aside, [Reason::Title, Reason::Total, Reason::Note]);
    assert_eq!((read.table.rows, &read.table.header[..]), (2, &[2][..]));
}

#[test]
fn a_last_row_that_sums_the_others_is_a_total_whatever_its_label() {
    let dated: String = (1..=9).map(|day| format!("\n2024-01-0{day}|Hen {}|{}", day % 3, 10 + day)).collect();
    for foot in [
        "9 records||135",
        "Count: 9||135",
        "共9条||135",
        "Result|Every hen|135",
        "9 records||135\nTotal||135",
    ] {
        assert_eq!(table(&format!("Day|Hen|Eggs{dated}\n{foot}")).table.rows, 9, "{foot}");
    }
    for entry in ["2024-01-10|Hen 1|135", "Later|Hen 1|170"] {
        assert_eq!(table(&format!("Day|Hen|Eggs{dated}\n{entry}")).table.rows, 10, "{entry}");
    }
    let doubling: String = (0..14).map(|day| format!("\nDay {day}|{}", 1 << day)).collect();
    assert_eq!(table(&format!("When|Cells{doubling}")).table.rows, 14);
}

#[test]
fn an_accent_apart_from_its_letter_makes_no_other_value() {
    let read = table("Shop|Eggs\nCaf\u{e9}|4\nCafe\u{301}|6\nInn|5");
    assert_eq!(read.table.columns[0].values, ["Caf\u{e9}", "Inn"]);
}

#[test]
fn a_word_among_amounts_after_an_empty_row_starts_no_table() {
    let dated =
        "Day|Eggs\n2024-01-01|4\n2024-01-02|6\n2024-01-03|5\n\n2024-01-04|few\n2024-01-05|3\n2024-01-06|2";
    let labelled = "Coop|Eggs\nEast|4\nWest|6\nEast|5\n\nWest|few\nEast|3\nWest|2";
    assert_eq!([dated, labelled].map(|lines| table(lines).table.rows), [6, 6]);
}

#[test]
fn a_column_for_each_year_is_also_long() {
    let long = derive::long(&table("Hen|Eggs 2021|Eggs 2022\nAda|4|\nBea|6|7").table).unwrap();
    let columns: Vec<_> = long.columns.iter().map(|column| (column.name.as_str(), column.ty.kind)).collect();
    assert_eq!(columns, [("Hen", Kind::Text), ("Year", Kind::YEAR), ("Eggs", Kind::Number)]);
    assert_eq!((long.rows, long.columns[2].blanks), (4, 1));
}

/// Its columns with their types, and then its rows.
fn described(lines: &str) -> String {
    let read = table(lines);
    let columns = &read.table.columns;
    let heading = |column: &Column| {
        format!("{} <{}>", column.name, format!("{:?} {}", column.ty.kind, column.ty.unit).trim())
    };
    let cell = |row, column| match read.cell(row, column) {
        Cell::Number(number) => number.to_string(),
        Cell::Text(text) => text.to_string(),
        _ => "-".into(),
    };
    let rows = (0..read.height()).map(|row| (0..columns.len()).map(|column| cell(row, column)).join(" | "));
    std::iter::once(columns.iter().map(heading).join(" | ")).chain(rows).join("\n")
}

#[test]
fn each_column_is_typed_on_all_its_cells() {
    let tables = [
        "Day|Paid|Share|Late\n03/02/2024|$1,200.50|12%|yes\n25/02/2024|($80)|7.5%|no\n01/03/2024|n/a|0%|no",
        "Hof|Ernte|Preis\nAlm|1.250,5|3,20 €\nBach|980,0|12,05 €",
        "城市|人口（万人）|月份\n甲城|852.6|2024年1月\n乙城|1,204|2024年2月",
        "Parcel|Zip|Weight\nA|01234|890 g\nB|99501|1.5 kg",
    ];
    expect![[r#"
        Day <Date(Day)> | Paid <Number $> | Share <Number %> | Late <YesNo>
        2024-02-03 | 1200.5 | 12 | 1
        2024-02-25 | -80 | 7.5 | 0
        2024-03-01 | - | 0 | 0

        Hof <Text> | Ernte <Number> | Preis <Number €>
        Alm | 1250.5 | 3.2
        Bach | 980 | 12.05

        城市 <Text> | 人口（万人） <Number> | 月份 <Date(Month)>
        甲城 | 852.6 | 2024-01
        乙城 | 1204 | 2024-02

        Parcel <Text> | Zip <Text> | Weight <Number g>
        A | 01234 | 890
        B | 99501 | 1500"#]]
    .assert_eq(&tables.map(described).join("\n\n"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_amount_is_read_back_however_a_ledger_writes_it(cents in 1i64..1_000_000_000, style in 0usize..5) {
        let size = format!("{}.{:02}", quantity::written((cents / 100) as f64), cents % 100);
        let cell = [format!("-{size}"), format!("({size})"), format!("$({size})"), format!("{size}-"), format!(" −£{size} ")];
        prop_assert_eq!(Figure::parse(&cell[style]).and_then(|figure| figure.with_point), Some(-cents as f64 / 100.0));
    }

    #[test]
    fn a_date_is_read_back_however_it_is_spelt(days in 0i32..40_000, style in 0usize..5) {
        let date = jiff::civil::date(1950, 1, 1) + jiff::Span::new().days(days);
        let cell = date.strftime(["%F", "%-d %b %Y", "%B %-d, %Y", "%Y年%-m月%-d日", "%d.%m.%Y"][style]).to_string();
        prop_assert_eq!(Period::parse(&cell).map(|period| period.start.date()), Some(date));
    }

    #[test]
    fn one_odd_cell_changes_no_other(values in prop::collection::vec(1u32..900_000, 8..30), odd in "[0-9],[0-9],[0-9]|[a-z]{5} or 4", at in 1usize..8) {
        let mut cells: Vec<String> = values.iter().map(|value| format!("{:.3}", f64::from(*value) / 1000.0)).collect();
        let mut expected: Vec<_> = cells.iter().map(|cell| cell.parse().ok()).collect();
        (cells[at], expected[at]) = (odd, None);
        let rows: String = cells.iter().enumerate().map(|(row, cell)| format!("\nPart {row}|{cell}")).collect();
        prop_assert_eq!(numbers(&table(&format!("Part|Weight{rows}")), 1), expected);
    }

    #[test]
    fn no_row_of_unrelated_amounts_is_taken_for_a_sum(amounts in prop::collection::vec((100u32..99_999, 1u32..999), 5..60)) {
        let rows: String = amounts.iter().enumerate().map(|(row, (a, b))| format!("\nFarm {row}|{a}|{b}000")).collect();
        prop_assert_eq!(table(&format!("Farm|Trees|Litres{rows}")).table.rows, amounts.len());
    }

    #[test]
    fn every_filled_row_is_data_or_a_header_or_is_set_aside(rows in prop::collection::vec(prop::collection::vec("[a-c]{1,3}|[0-9]{1,3}|Total|2020|N/A", 3), 1..12)) {
        let tables = import::tables(Grid::from_rows(&rows)).unwrap();
        prop_assume!(tables.iter().all(|read| !read.table.parts[0].is_turned));
        let counted = |read: &Imported| read.table.rows + read.table.header.len() + read.table.set_aside.len();
        prop_assert_eq!(tables.iter().map(counted).sum::<usize>(), rows.len());
    }
}
