//! The episode machine, its events and evidence, and the fact gate. Nothing here does I/O.

pub mod action;
pub mod date;
pub mod episode;
pub mod event;
pub mod evidence;
pub mod fact;
pub mod gate;
pub mod ledger;
pub mod lexicon;
pub mod outcome;
pub mod quantity;
pub mod settings;
pub mod text;
pub mod unit;
pub mod work;

/// Without repeats, in first-seen order.
pub fn unique<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
