//! Sources on the web, behind one fetcher that guards addresses, caps bytes and time, and caches.

mod fetch;
pub mod guard;
mod pages;
mod search_engines;
mod wikidata;
mod wikimedia;

pub use fetch::{Fetcher, WebOptions};
pub use pages::Pages;
pub use search_engines::{SearchEngine, Service};
pub use wikimedia::{Sites, Wikimedia};

/// The text of a fragment of HTML.
fn plain(markup: &str) -> String {
    veduta_core::text::single_spaced(&dom_query::Document::fragment(markup).text())
}

fn now() -> Option<String> {
    Some(format!("{:.0}", jiff::Timestamp::now()))
}
