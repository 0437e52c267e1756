use std::sync::Arc;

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
