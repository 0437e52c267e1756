//! Dates that the reader took from the data move on with a refresh, on a page that was changed by hand too.

use itertools::Itertools;
use veduta_core::episode::Episode;
use veduta_reader::Plan;
use veduta_table::Table;
use veduta_table::query::quoted;
use veduta_table::query::selection::{Filter, Selection};

use crate::controls::Controls;

/// Whether a change by hand brought a value into a block's query.
fn was_picked(episode: &Episode, value: &str) -> bool {
    let Some(revision) = &episode.revision else { return false };
    let uses = |step: usize| {
        let pages = revision.version(step).iter().filter_map(|image| episode.page_of(*image));
        let results = pages.flat_map(|carrier| carrier.page.results());
        results.filter(|id| episode.evidence.results[id.index()].sql.contains(&quoted(value, '\''))).count()
    };
    revision.by_hand.iter().any(|step| uses(*step) > uses(step.saturating_sub(1)))
}

fn dates<'a>(selection: &'a Selection, table: &Table) -> Vec<&'a Filter> {
    let is_of_dates = |own: &&Filter| {
        table.columns.iter().any(|column| column.name == own.column && column.ty.kind.is_date())
    };
    selection.filters.iter().filter(is_of_dates).collect()
}

/// A block's query with the dates that the reader now gives its like. None where it has none, or a person picked them.
pub fn moved_on(controls: &Controls, sql: &str, planned: &[&Plan]) -> Option<String> {
    let (own, named) = controls.selection_in(sql)?;
    let table = controls.table(&own.table)?;
    let old = dates(&own, &table);
    let is_picked =
        |filter: &&Filter| filter.values.iter().any(|value| was_picked(controls.episode, &value.to_string()));
    (!old.is_empty() && !old.iter().any(is_picked)).then_some(())?;
    let shape = |filters: &[&Filter]| {
        filters.iter().map(|own| (own.column.clone(), own.test, own.values.len())).collect_vec()
    };
    let planned = planned.iter().filter_map(|plan| Some(controls.selection_in(&plan.sql)?.0));
    let alike = planned.filter(|new| new.table == own.table && shape(&dates(new, &table)) == shape(&old));
    let new = alike.max_by_key(|new| (new.groups == own.groups, new.measures == own.measures))?;
    let new = Some(dates(&new, &table)).filter(|new| *new != old)?;
    let filters = own.filters.iter().filter(|own| !old.contains(own)).chain(new).cloned().collect();
    Selection { filters, ..own.clone() }.sql(&table, &named, controls.episode.language()).ok()
}
