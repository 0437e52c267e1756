//! How long a request takes to read against a table of a million rows and 300 columns.
//!
//! The reader sees a table's columns and listed values. What it asks of the rows is counted, and not run.

use std::sync::Arc;
use std::time::Instant;

use veduta_reader::{Library, read};
use veduta_table::period::Grain;
use veduta_table::query::Answer;
use veduta_table::{Column, Kind, Part, Table, Value};

const FIRST: [&str; 20] = [
    "net", "gross", "early", "late", "home", "export", "staff", "fuel", "store", "online", "spring",
    "winter", "rail", "road", "water", "steel", "paper", "glass", "wool", "grain",
];
const AMOUNTS: [&str; 10] =
    ["sales", "cost", "weight", "hours", "margin", "volume", "delay", "rating", "stock", "returns"];
const LABELS: [&str; 5] = ["region", "supplier", "channel", "grade", "depot"];
const REQUESTS: [&str; 5] = [
    "average net sales by export region",
    "top five rail suppliers by total fuel cost since 2023, except Kavomi",
    "scatter of steel weight against road delay, coloured by wool grade",
    "monthly grain volum for paper depot Tilumo where glass rating is over 4",
    "how does the blorf of winter margin vary across store channels?",
];

fn name(number: usize) -> String {
    let syllables = ["ka", "vo", "mi", "ti", "lu", "mo", "ra", "se", "nu", "pe", "do", "zi", "be"];
    veduta_core::text::capitalised(
        &[number % 13, number / 13 % 13, number / 169].map(|at| syllables[at]).concat(),
    )
}

fn main() {
    let column = |name: String, kind: Kind, values: usize| Column {
        name,
        ty: kind.into(),
        values: (0..values).map(self::name).collect(),
        ..Column::default()
    };
    let amounts =
        FIRST.iter().flat_map(|first| AMOUNTS.map(|last| column(format!("{first} {last}"), Kind::Number, 0)));
    let labels = FIRST.iter().flat_map(|first| {
        LABELS
            .into_iter()
            .zip([8, 1999, 4, 12, 300])
            .map(move |(last, values)| column(format!("{first} {last}"), Kind::Text, values))
    });
    let columns = std::iter::once(column("date".into(), Kind::Date(Grain::Day), 0))
        .chain(amounts)
        .chain(labels)
        .collect();
    let tables = [Arc::new(Table {
        name: "ledger".into(),
        rows: 1_000_000,
        columns,
        parts: vec![Part::default()],
        ..Table::default()
    })];
    for request in REQUESTS {
        let (start, mut probes) = (Instant::now(), 0);
        let plan = read(
            &[request],
            Library { tables: &tables, names: &[], today: jiff::civil::date(2025, 6, 18) },
            &mut |_| {
                probes += 1;
                Ok(Answer { rows: vec![vec![Value::Blank; 40]], ..Answer::default() })
            },
        );
        println!(
            "{:5.1} ms, {probes} queries, {}: {request}",
            start.elapsed().as_secs_f64() * 1e3,
            if plan.is_ok() { "read" } else { "refused" }
        );
    }
}
