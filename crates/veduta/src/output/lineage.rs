//! For the report: the way from each figure of a result to the rows behind it.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use veduta_core::quantity::written;
use veduta_store::{Archive, Store};
use veduta_table::query::Answer;

use super::StoredRun;

/// A result with more rows is a line or a cloud of dots, and its data file has them all.
const MAX_FIGURES: usize = 400;

/// One for each result that a delivered picture draws.
pub fn results(store: &Store, record: &StoredRun) -> Result<Vec<Value>> {
    let language = record.episode.language();
    let blocks = || record.outcome.deliveries.iter().flat_map(|delivery| &delivery.drawn);
    let traced = |id: veduta_core::evidence::ResultId| {
        let result = &record.episode.evidence.results[id.index()];
        let answer: Answer = serde_json::from_slice(&store.get(&result.answer)?)?;
        // A query may select more than the picture shows, and the report is passed on with the picture.
        let shown = blocks()
            .filter(|drawn| drawn.result == Some(id))
            .flat_map(|drawn| drawn.columns.iter().copied())
            .sorted()
            .dedup()
            .collect_vec();
        let backing: HashSet<&String> =
            shown.iter().flat_map(|at| &answer.columns[*at].reads).chain(&answer.picked_by).collect();
        let figure = |(at, row): (usize, &Vec<veduta_table::Value>)| {
            let lineage = &answer.lineage[at];
            let sources = lineage.rows.iter().map(|source| {
                let cells = source.cells.iter().filter(|(column, _)| backing.contains(column)).collect_vec();
                json!({ "file": source.file, "place": source.place, "cells": cells })
            });
            json!({
                "cells": shown.iter().map(|at| row[*at].to_string()).collect_vec(), "conditions": answer.conditions_of(at, language),
                "count": written(lineage.count as f64), "is_cut": lineage.count > lineage.rows.len(), "rows": sources.collect_vec(),
            })
        };
        Ok(json!({
            "id": id, "sql": result.sql, "reading": answer.reading, "files": answer.files,
            "columns": shown.iter().map(|at| &answer.columns[*at].name).collect_vec(),
            "figures": answer.rows.iter().enumerate().take(MAX_FIGURES).map(figure).collect_vec(),
            "more": answer.rows.len().saturating_sub(MAX_FIGURES),
        }))
    };
    blocks().filter_map(|drawn| drawn.result).unique().map(traced).collect()
}
