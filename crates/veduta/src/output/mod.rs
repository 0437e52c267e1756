//! What a run leaves for its user: files, a manifest, a report, and words on the terminal.

mod changes;
mod files;
pub mod folder;
mod lineage;
pub mod manifest;
mod private_paths;
pub mod progress;
pub mod report;
pub mod tables;
pub mod terminal;
pub mod waits;

use anyhow::Result;
pub use files::{COMIC, File, delivered_png};
use veduta_core::episode::Episode;
use veduta_core::event::Event;
use veduta_core::ledger::{Ledger, Usage};
use veduta_core::outcome::Outcome;
use veduta_core::work::Drawn;
use veduta_store::Store;

/// A run, read back from its events.
pub struct StoredRun {
    pub id: String,
    pub events: Vec<Event>,
    pub episode: Episode,
    pub outcome: Outcome,
    pub usage: Usage,
    pub changes: Option<Vec<changes::Changed>>,
}

impl StoredRun {
    pub fn load(store: &Store, id: &str) -> Result<Self> {
        let events = store.events(id)?;
        if events.is_empty() {
            return Err(veduta_store::Error::NoRun(id.to_owned()).into());
        }
        let episode = Episode::from_events(&events);
        let usage = Ledger::from_events(&events).usage(episode.turns.len());
        let outcome = episode.outcome();
        let changes = changes::of(store, &episode, &outcome)?;
        Ok(Self { id: id.to_owned(), outcome, events, episode, usage, changes })
    }

    /// The policy's message, and why the run stopped early if it did.
    pub fn message(&self) -> Option<String> {
        let stopped = self
            .outcome
            .halt
            .as_ref()
            .filter(|_| self.episode.ending.is_some())
            .map(|halt| format!("Stopped: {halt}."));
        let (spent, cap) = (self.usage.known_cost, self.episode.settings.caps.cost);
        let overspent = (spent > cap + 0.005).then(|| {
            format!("It cost ${spent:.2}, over the cap of ${cap}, since a model charged more than its price; set its real price under [models].")
        });
        Some(
            self.outcome
                .message
                .iter()
                .cloned()
                .chain(stopped)
                .chain(overspent)
                .collect::<Vec<_>>()
                .join(" "),
        )
        .filter(|message| !message.is_empty())
    }

    /// The name and stored file of each block's rows, for each delivered picture.
    pub fn data_files(&self) -> Vec<Vec<(String, &Drawn)>> {
        let mut numbers = 1..;
        let deliveries = self.outcome.deliveries.iter();
        deliveries
            .map(|delivery| {
                delivery
                    .drawn
                    .iter()
                    .zip(&mut numbers)
                    .map(|(drawn, number)| (format!("data-{number}.csv"), drawn))
                    .collect()
            })
            .collect()
    }

    pub fn status(&self) -> &'static str {
        if self.episode.ending.is_some() { self.outcome.status.name() } else { "unfinished" }
    }
}
