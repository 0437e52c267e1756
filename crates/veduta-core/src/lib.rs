//! The episode machine, its events and evidence, and the fact gate. Nothing here does I/O.

pub mod action;
pub mod adjustment;
mod alt;
pub mod bidi;
pub mod brand;
pub mod brief;
pub mod episode;
pub mod event;
pub mod evidence;
pub mod fact;
pub mod gate;
pub mod holdings;
pub mod layer;
pub mod ledger;
pub mod message;
pub mod outcome;
pub mod page;
pub mod settings;
mod size;
pub mod work;
pub mod worker;

pub use veduta_table::{date, field, lexicon, quantity, text, unit};

/// Hears that a call is held back: why, and for how long.
pub type Waiting = fn(&str, std::time::Duration);
