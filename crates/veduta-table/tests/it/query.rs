use std::sync::Arc;

use expect_test::expect;
use proptest::prelude::*;
use veduta_table::Table;
use veduta_table::query::{Checked, Context, check, mend, quoted};
use veduta_table::text::Language;

fn on_till<T>(ask: impl FnOnce(Context) -> T) -> T {
    let read =
        crate::import::table("Shop|Day|Sales ($)|Weight (kg)\nMill|2024-01-05|30|2\nWeir|2024-02-11|45|7");
    let tables = [Arc::new(Table { name: "till".into(), ..read.table })];
    ask(Context {
        tables: &tables,
        earlier: &[],
        request: "if sales rose 1.07 times",
        language: Language::English,
    })
}

fn checked(sql: &str) -> Result<Checked, String> {
    on_till(|context| check(sql, context))
}

#[test]
fn a_refused_query_has_a_nearest_one_that_passes() {
    for (refused, nearest) in [
        ("SELECT shops, weigth_kg FROM tills", "SELECT Shop, `Weight (kg)` FROM till"),
        ("SELECT Shop, sum(Sales) FROM till", "SELECT Shop, sum(`Sales ($)`) FROM till GROUP BY Shop"),
        ("SELECT Day FROM till WHERE Shop = \"Mill\"", "SELECT Day FROM till WHERE Shop = 'Mill'"),
        ("SELECT Sales FROM till GROUP BY Shop", "SELECT `Sales ($)`, Shop FROM till"),
    ] {
        assert!(checked(refused).is_err(), "{refused}");
        assert_eq!(on_till(|context| mend::mended(refused, context))[0], nearest);
    }
    assert!(on_till(|context| mend::mended("SELECT profit FROM till", context)).is_empty());
}

#[test]
fn a_plan_is_put_into_words_in_both_languages() {
    let plan = checked("SELECT shop, sum(sales) FROM till WHERE year(day) = 2024 GROUP BY 1 ORDER BY 2 DESC")
        .unwrap();
    assert_eq!(
        plan.reading(Language::English),
        "Sum of Sales ($) by Shop, where year of Day is 2024, largest first"
    );
    assert!(plan.reading(Language::Chinese).contains("从大到小"));
}

#[test]
fn a_literal_is_never_data() {
    for select in ["'North', 999", "sum(Sales) + 5", "CASE WHEN Sales > 1 THEN 777 END", "Sales * 1.08"] {
        assert!(checked(&format!("SELECT {select} FROM till")).is_err(), "{select}");
    }
    for select in ["sum(Sales) / 1000", "Sales * 1.07", "sum(CASE WHEN Sales > 40 THEN 1 ELSE 0 END)"] {
        assert!(checked(&format!("SELECT {select} FROM till")).is_ok(), "{select}");
    }
}

#[test]
fn amounts_in_different_units_cannot_be_added() {
    assert!(checked("SELECT Sales + Weight FROM till").unwrap_err().contains("kg"));
}

#[test]
fn a_query_has_a_reading_or_a_remedy() {
    let queries = [
        "SELECT Shop FROM till ORDER BY Sales DESC LIMIT 3",
        "SELECT date_trunc('month', Day), avg(Weight) FROM till GROUP BY 1",
        "SELECT Shop, sum(Sales) FROM till GROUP BY Shop HAVING count(*) > 1",
        "SELECT Shop FROM till WHERE Sales > (SELECT avg(Sales) FROM till)",
        "SELECT Shop, Sails FROM till",
        "SELECT sum(Shop) FROM till",
        "WITH RECURSIVE more AS (SELECT Shop FROM till) SELECT Shop FROM more",
        "DELETE FROM till",
    ];
    let said = |sql| {
        checked(sql).map_or_else(|why| format!("refused: {why}"), |plan| plan.reading(Language::English))
    };
    expect![[r#"
        SELECT Shop FROM till ORDER BY Sales DESC LIMIT 3
          Shop, largest Sales ($) first, the first 3
        SELECT date_trunc('month', Day), avg(Weight) FROM till GROUP BY 1
          Average of Weight (kg) by month of Day
        SELECT Shop, sum(Sales) FROM till GROUP BY Shop HAVING count(*) > 1
          Sum of Sales ($) by Shop, only where number of rows is over 1
        SELECT Shop FROM till WHERE Sales > (SELECT avg(Sales) FROM till)
          Shop, where Sales ($) is over (average of Sales ($))
        SELECT Shop, Sails FROM till
          refused: there is no column "Sails". The nearest are "Sales ($)", "Shop", "Day", "Weight (kg)"
        SELECT sum(Shop) FROM till
          refused: "Shop" is text, and not a number
        WITH RECURSIVE more AS (SELECT Shop FROM till) SELECT Shop FROM more
          refused: recursion is not supported; join a table of links once for each step
        DELETE FROM till
          refused: give one SELECT; a query can only read the tables"#]]
    .assert_eq(&queries.map(|sql| format!("{sql}\n  {}", said(sql))).join("\n"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_offered_for_a_query_passes_its_checks(
        words in prop::collection::vec("Shop|Sales|Weight \\(kg\\)|shops|sum\\(Sales\\)|,|FROM till|GROUP BY|WHERE|=|'Mil'|AS|[a-z`'\"(.]{1,3}", 0..9),
    ) {
        let sql = format!("SELECT {}", words.join(" "));
        for offered in on_till(|context| mend::mended(&sql, context)) {
            prop_assert!(checked(&offered).is_ok(), "{offered}");
        }
        mend::without(&sql, |_| false);
        mend::with_groups_shown(&sql);
    }

    #[test]
    fn the_authors_words_reach_the_engine_only_inside_a_string(text in "[a-z ;'\"()*/-]{0,12}") {
        let text = format!("zebra{text}");
        let sql = format!("SELECT Sales AS {} FROM till WHERE Shop LIKE {}", quoted(&text, '"'), quoted(&text, '\''));
        let engine_sql = checked(&sql).unwrap().engine_sql();
        prop_assert!(engine_sql.split('\'').step_by(2).all(|outside| !outside.contains("zebra")), "{engine_sql}");
    }
}
