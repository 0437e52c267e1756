//! Places by name, and their shapes on a projection. Nothing here does I/O.

mod drawing;
mod own;
mod projection;
mod world;

use std::collections::HashMap;

pub use drawing::{Drawing, Outline};
use geo::MultiPolygon;
use itertools::Itertools;
use veduta_table::text::{has_han, name_key, split_bracket};

/// What may end a place's name in one source and not in another.
const ENDINGS: [&str; 12] = [
    " county",
    " province",
    " state",
    " region",
    " district",
    " prefecture",
    "省",
    "市",
    "区",
    "县",
    "縣",
    "県",
];

pub struct Atlas {
    shapes: Vec<MultiPolygon>,
    /// The places that go by each name.
    named: HashMap<String, Vec<usize>>,
    /// Each place's first name in Chinese.
    chinese: Vec<Option<String>>,
    /// Its other places are only the surroundings of those that have data.
    is_world: bool,
}

/// "Korea, South", "The Bahamas" and "St. Kitts & Nevis" as the atlas knows them.
fn key(name: &str) -> String {
    let lower = name.to_lowercase().replace('&', " and ").replace('.', "");
    let turned = lower.split_once(", ").map_or(lower.clone(), |(last, first)| format!("{first} {last}"));
    let words = turned.split_whitespace().filter(|word| *word != "the");
    let whole = words.map(|word| if word == "st" { "saint" } else { word }).join(" ");
    let short = ENDINGS.iter().find_map(|ending| whole.strip_suffix(ending)).filter(|rest| rest.len() > 3);
    name_key(short.unwrap_or(&whole))
}

impl Atlas {
    fn new(places: impl IntoIterator<Item = (Vec<String>, MultiPolygon)>, is_world: bool) -> Self {
        let (names, shapes): (Vec<_>, Vec<_>) = places.into_iter().unzip();
        let keys =
            names.iter().enumerate().flat_map(|(at, names)| names.iter().map(move |name| (key(name), at)));
        let chinese = names.iter().map(|names| names.iter().find(|name| has_han(name)).cloned()).collect();
        Self {
            named: keys.filter(|(key, _)| !key.is_empty()).unique().into_group_map(),
            chinese,
            shapes,
            is_world,
        }
    }

    pub fn in_chinese(&self, name: &str) -> Option<&str> {
        self.chinese[self.find(name)?].as_deref()
    }

    /// The one place with this name or code.
    pub fn find(&self, name: &str) -> Option<usize> {
        let (outside, inside) = split_bracket(name);
        let turned = inside.map(|inside| format!("{inside} {outside}"));
        let mut forms = [Some(name), turned.as_deref(), Some(outside)].into_iter().flatten();
        forms.find_map(|form| self.named.get(&key(form)))?.iter().copied().exactly_one().ok()
    }
}
