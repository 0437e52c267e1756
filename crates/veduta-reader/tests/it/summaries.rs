//! The blocks that "a one-page summary" chooses for a table.

use std::sync::Arc;

use expect_test::expect;
use itertools::Itertools;
use veduta_reader::{Library, read};
use veduta_table::grid::Grid;
use veduta_table::query::Answer;
use veduta_table::{Table, Value, import};

fn blocks(header: &str, row: fn(usize) -> String) -> String {
    let lines = std::iter::once(header.to_owned()).chain((0..60).map(row)).collect_vec();
    let grid = Grid::from_rows(lines.iter().map(|line| line.split('|')));
    let tables = [Arc::new(Table { name: "t".into(), ..import::tables(grid).unwrap().remove(0).table })];
    let library = Library { tables: &tables, names: &[], today: jiff::civil::date(2025, 6, 18) };
    let mut probe = |_: &str| Ok(Answer { rows: vec![vec![Value::Blank; 40]], ..Answer::default() });
    let page = read(&["A one-page summary"], library, &mut probe).unwrap();
    page.plans()
        .iter()
        .map(|block| format!("{:?}: {}", block.layout.unwrap(), block.sql.replace('"', "")))
        .join("\n")
}

#[test]
fn measures_alone_are_shown_by_their_spread() {
    expect![[r#"
        Number: SELECT AVG(Girth) AS Average Girth FROM t
        Number: SELECT AVG(Height) AS Average Height, COUNT(*) AS Count FROM t
        Histogram: SELECT Girth FROM t
        Scatter: SELECT Girth, Height FROM t
        Histogram: SELECT Height FROM t"#]]
    .assert_eq(&blocks("Girth|Height", |at| format!("{}.5|{}", 8 + at * 7 % 31, 60 + at * 11 % 29)));
}

#[test]
fn a_code_is_no_measure_and_a_level_or_a_flag_is_a_group() {
    let row =
        |at| format!("{}|{}|{}|{}.5", 300 + at / 2, 1 + at % 3, ["yes", "no"][at % 2], 200 + at * 7 % 53);
    expect![[r#"
        Number: SELECT AVG(Reaction) AS Average Reaction FROM t
        Number: SELECT COUNT(*) AS Count FROM t
        Bars: SELECT Dose, AVG(Reaction) AS Average Reaction FROM t GROUP BY Dose
        Bars: SELECT Rested, AVG(Reaction) AS Average Reaction FROM t GROUP BY Rested
        Histogram: SELECT Reaction FROM t"#]]
    .assert_eq(&blocks("Subject|Dose|Rested|Reaction", row));
}

#[test]
fn small_counts_and_numbered_columns_are_still_measures() {
    let daily = |at| format!("2024-{:02}-{:02}|{}", 1 + at / 20, 1 + at % 20, at * 7 % 10);
    let rounds = |at| {
        format!(
            "Ann {}|{}|{}",
            "abcdefgh".chars().cycle().skip(at).take(1 + at / 8).join(""),
            60 + at * 7 % 19,
            60 + at * 5 % 17
        )
    };
    for (page, measure) in [
        (blocks("Date|Defects", daily), "SUM(Defects)"),
        (blocks("Name|schoolid|Freq", rounds), "SUM(Freq) AS Total Freq FROM"),
        (blocks("Date|Mood", daily), "AVG(Mood)"),
        (blocks("Date|Index", daily), "AVG(Index)"),
        (blocks("Name|Round 1|Round 2", rounds), "AVG(Round 1)"),
    ] {
        assert!(page.contains(measure), "{page}");
    }
}
