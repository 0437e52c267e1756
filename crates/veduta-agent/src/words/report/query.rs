//! The query that gives a picture's figures from a table.

use itertools::Itertools;
use veduta_core::evidence::ImageId;
use veduta_core::text::has_han;
use veduta_table::{Column, Table};

use super::names_in;
use crate::{Failure, Run};

fn name(text: &str) -> String {
    veduta_table::query::quoted(text, '"')
}

/// A ledger is summed up by the columns whose values the picture has, and any other table is taken whole.
pub async fn query_of(run: &Run, image: ImageId, table: &Table) -> Result<String, Failure> {
    let blob = run
        .episode
        .draft(image)
        .map_or(&run.episode.evidence.pictures[image.index()].blob, |draft| &draft.art);
    let is_chinese = table
        .columns
        .iter()
        .flat_map(|column| column.values.iter().chain([&column.name]))
        .any(|own| has_han(own));
    let (_, survey) = run.survey(blob, is_chinese).await?;
    let is_shown =
        |column: &&Column| names_in(&survey, column.values.iter().take(200).map(String::as_str)) >= 2;
    let is_period = |column: &&Column| {
        column.ty.kind.is_date()
            && !matches!(
                column.ty.kind,
                veduta_table::Kind::Date(
                    veduta_table::period::Grain::Day | veduta_table::period::Grain::Time
                )
            )
    };
    let keys = table
        .columns
        .iter()
        .filter(|column| !column.ty.kind.is_measure() && (is_shown(column) || is_period(column)))
        .collect_vec();
    let kinds: usize =
        keys.iter().map(|key| key.values.len().max(key.levels).max(1)).fold(1, usize::saturating_mul);
    let is_ledger = !keys.is_empty()
        && !keys.iter().any(|key| key.is_key || key.values.is_empty() && key.levels == 0)
        && table.rows > kinds;
    if !is_ledger {
        return Ok(format!("SELECT * FROM {}", name(&table.name)));
    }
    let measure = |column: &Column| {
        format!(
            "{}({1}) AS {1}",
            if veduta_reader::edits::adds_up(column) { "SUM" } else { "AVG" },
            name(&column.name)
        )
    };
    let (measures, keys) = (
        table.columns.iter().filter(|column| column.ty.kind.is_measure()).map(measure),
        keys.iter().map(|key| name(&key.name)).join(", "),
    );
    Ok(format!(
        "SELECT {} FROM {} GROUP BY {keys}",
        [keys.clone()].into_iter().chain(measures).join(", "),
        name(&table.name)
    ))
}
