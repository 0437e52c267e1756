//! The SQL checker. Whatever it admits has a reading, and becomes one SELECT.
#![no_main]

use std::sync::{Arc, LazyLock};

use veduta_table::grid::Grid;
use veduta_table::query::{Context, check};
use veduta_table::text::Language;
use veduta_table::{Table, import};

static TABLES: LazyLock<Vec<Arc<Table>>> = LazyLock::new(|| {
    let table = |name: &str, lines: &str| {
        let read = import::plain(Grid::from_rows(lines.lines().map(|line| line.split('|'))));
        Arc::new(Table { name: name.into(), ..read.table })
    };
    vec![
        table(
            "t",
            "shop|day|fee ($)|n|paid|took\nMill|2024-01-05|30|2|yes|1:05:00\nWeir|2024-02-11||7|no|0:20:00",
        ),
        table("u", "shop|year|area (m²)\nMill|1990|40\nWeir|2004|85"),
    ]
});

libfuzzer_sys::fuzz_target!(|sql: &str| {
    let earlier = [("q1".to_owned(), "SELECT shop, sum(n) AS n FROM t GROUP BY shop".to_owned())];
    match check(
        sql,
        Context { tables: &TABLES, earlier: &earlier, request: "12", language: Language::English },
    ) {
        Ok(plan) => {
            assert!(
                [Language::English, Language::Chinese]
                    .iter()
                    .all(|language| !plan.reading(*language).is_empty())
            );
            let engine_sql = plan.engine_sql();
            assert!(engine_sql.starts_with("SELECT "));
            assert!(
                engine_sql
                    .split('\'')
                    .step_by(2)
                    .all(|outside| !outside.contains(';') && !outside.contains("--"))
            );
        }
        Err(why) => assert!(!why.is_empty()),
    }
});
