//! What a refresh, or an update of a picture's figures, changed.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;
use veduta_core::action::Layout;
use veduta_core::episode::Episode;
use veduta_core::evidence::ImageId;
use veduta_core::layer::Change;
use veduta_core::outcome::Outcome;
use veduta_store::{Archive, Store};

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Changed {
    pub subject: String,
    pub label: String,
    /// None for a row that is new, or gone.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl std::fmt::Display for Changed {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = [&self.subject, &self.label].into_iter().filter(|part| !part.is_empty()).join(", ");
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => write!(f, "changed: {name}: {before} → {after}"),
            (None, after) => write!(f, "new: {name}: {}", after.as_deref().unwrap_or_default()),
            (Some(before), None) => write!(f, "gone: {name}: {before}"),
        }
    }
}

/// Each value that a picture's page draws, by its block, its row's name, which row of that name it is, and its column.
fn values(
    store: &Store,
    episode: &Episode,
    image: ImageId,
) -> Result<IndexMap<(usize, String, usize, String), String>> {
    let mut values = IndexMap::new();
    let pages = episode.parts(image).into_iter().filter_map(|part| episode.carrier(part));
    for (block, drawn) in pages.flat_map(|page| &page.drawn).enumerate() {
        let file = store.get(&drawn.data)?;
        let mut rows = csv::Reader::from_reader(&file[..]);
        let header = rows.headers()?.clone();
        let rows: Vec<_> = rows.records().try_collect()?;
        // Headline figures side by side are of no subject.
        let has_names = header.len() > 1
            && !(drawn.layout == Layout::Number
                && matches!(&rows[..], [only] if only[0].parse::<f64>().is_ok()));
        let names = if drawn.layout.is_plot() { header.len() - 1 } else { usize::from(has_names) };
        let mut seen = std::collections::HashMap::new();
        for row in rows {
            let subject = row.iter().take(names).join(", ");
            let repeat = *seen.entry(subject.clone()).and_modify(|count| *count += 1).or_insert(0);
            let cells = header.iter().zip(&row).skip(names).filter(|(_, cell)| !cell.is_empty());
            values.extend(
                cells.map(|(label, cell)| {
                    ((block, subject.clone(), repeat, label.to_owned()), cell.to_owned())
                }),
            );
        }
    }
    Ok(values)
}

/// None for a run of any other kind.
pub fn of(store: &Store, episode: &Episode, outcome: &Outcome) -> Result<Option<Vec<Changed>>> {
    let mut all = None::<Vec<Changed>>;
    let delivered = outcome.deliveries.iter().unique_by(|delivery| delivery.image);
    for (at, delivery) in delivered.enumerate() {
        let earlier = episode.revision.as_ref().and_then(|revision| revision.pictures.get(at));
        let known = earlier.map_or(0, |image| episode.stack_of(*image).layers.len());
        for layer in delivery
            .layers
            .iter()
            .filter(|layer| layer.number > known && matches!(layer.change, Change::Figures(_)))
        {
            all.get_or_insert_default().extend(layer.facts.iter().zip(&layer.replaced).map(
                |(fact, before)| Changed {
                    subject: fact.subject.clone(),
                    label: fact.label.clone(),
                    before: Some(before.clone()),
                    after: Some(fact.shown().to_owned()),
                },
            ));
        }
        let Some(earlier) = earlier.filter(|_| episode.is_refresh()) else { continue };
        let (before, after) = (values(store, episode, *earlier)?, values(store, episode, delivery.image)?);
        let differing =
            after.keys().chain(before.keys()).unique().filter(|key| before.get(*key) != after.get(*key));
        all.get_or_insert_default().extend(differing.map(|key| Changed {
            subject: key.1.clone(),
            label: key.3.clone(),
            before: before.get(key).cloned(),
            after: after.get(key).cloned(),
        }));
    }
    Ok(all)
}
