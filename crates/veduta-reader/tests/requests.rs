use std::sync::Arc;

use veduta_core::action::Theme;
use veduta_reader::{Plan, read, theme};
use veduta_table::grid::Grid;
use veduta_table::query::Answer;
use veduta_table::{Table, Value, import};

const LEDGER: &str = "Date|Depot|Fuel|Sales|Unit price\n2023-04-02|Ash|Coal|40|3\n2024-01-09|Ash|Peat|25|2\n\
    2024-03-15|Elm Wood|Coal|31|4\n2024-03-15|Elm Wood|Coal|12|4\n2024-06-01|Ash|Coal|18|3";

/// Every probe is told that rows repeat.
fn plan(request: &str, lines: &str) -> Option<Plan> {
    let grid = Grid::from_rows(lines.lines().map(|line| line.split('|')));
    let table = Table { name: "t".into(), ..import::tables(grid).ok()?.remove(0).table };
    read(request, &[Arc::new(table)], &mut |_| {
        Some(Answer { rows: vec![vec![Value::Blank]], ..Answer::default() })
    })
}

#[test]
fn a_plain_request_becomes_its_query() {
    let cases = [
        ("total sales by depot", "SELECT Depot, SUM(Sales) FROM t GROUP BY Depot ORDER BY SUM(Sales) DESC"),
        (
            "unit price by fuel",
            "SELECT Fuel, AVG(Unit price) FROM t GROUP BY Fuel ORDER BY AVG(Unit price) DESC",
        ),
        (
            "the depot with the lowest sales",
            "SELECT Depot, SUM(Sales) FROM t GROUP BY Depot ORDER BY SUM(Sales) LIMIT 1",
        ),
        (
            "count by depot with sales at least 25",
            "SELECT Depot, COUNT(*) FROM t WHERE Sales >= 25 GROUP BY Depot ORDER BY COUNT(*) DESC",
        ),
        (
            "total sales by fuel where sales are over 20",
            "SELECT Fuel, SUM(Sales) FROM t WHERE Sales > 20 GROUP BY Fuel ORDER BY SUM(Sales) DESC",
        ),
        ("Count per fuel and depot", "SELECT Fuel, Depot, COUNT(*) FROM t GROUP BY Fuel, Depot"),
        (
            "the 2 depots with the lowest median sales since 2024",
            "SELECT Depot, MEDIAN(Sales) FROM t WHERE Date >= 2024 GROUP BY Depot ORDER BY MEDIAN(Sales) LIMIT 2",
        ),
        (
            "monthly sales of coal except elm wood",
            "SELECT date_trunc('month', Date), SUM(Sales) FROM t WHERE Fuel = 'Coal' AND Depot <> 'Elm Wood' GROUP BY date_trunc('month', Date)",
        ),
        (
            "depots whose total sales are over 50",
            "SELECT Depot, SUM(Sales) FROM t GROUP BY Depot HAVING SUM(Sales) > 50 ORDER BY SUM(Sales) DESC",
        ),
    ];
    for (request, sql) in cases {
        let plan = plan(request, LEDGER).expect(request);
        assert_eq!((plan.sql.replace('"', "").as_str(), plan.leftover), (sql, Vec::new()), "{request}");
    }
}

#[test]
fn a_chinese_request_becomes_its_query() {
    let plan = plan("平均重量最高的两个果园", "果园|重量\n东坡|3\n东坡|5\n西岭|4").unwrap();
    assert_eq!(
        plan.sql.replace('"', ""),
        "SELECT 果园, AVG(重量) FROM t GROUP BY 果园 ORDER BY AVG(重量) DESC LIMIT 2"
    );
}

#[test]
fn a_word_that_no_rule_takes_is_handed_back_and_kept_out_of_the_title() {
    let plan = plan("total sales by depot during cold snaps", LEDGER).unwrap();
    assert_eq!(
        (plan.leftover, plan.title.as_str()),
        (vec!["during cold snaps".to_owned()], "Sales by Depot")
    );
}

#[test]
fn what_is_not_of_the_grammar_has_no_plan() {
    assert_eq!(plan("a fox in snow", LEDGER), None);
}

#[test]
fn a_superlative_needs_its_subject_and_a_count_its_superlative() {
    for (request, word) in [("highest sales by depot", "highest"), ("3 depots by sales", "3")] {
        assert_eq!(plan(request, LEDGER).unwrap().leftover, [word]);
    }
}

#[test]
fn a_theme_is_asked_for_only_by_a_request_that_asks_nothing_else() {
    assert_eq!([theme("Make it dark."), theme("换成深色主题")], [Some(Theme::Dark); 2]);
    assert_eq!([theme("add dark chocolate"), theme("light or dark")], [None; 2]);
}
