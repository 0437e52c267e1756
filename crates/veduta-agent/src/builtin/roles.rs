//! The words that shape any request, read from `words/requests.txt`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use veduta_core::lexicon::{PhraseBook, lines};

/// The heads of that file's lines.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sense {
    Compare,
    Versus,
    Rank,
    Bars,
    Line,
    Timeline,
    Facts,
    Top,
    Bottom,
    Descending,
    Ascending,
    First,
    By,
    InOrder,
    Most,
    Least,
    Above,
    AtLeast,
    Below,
    AtMost,
    OrMore,
    OrLess,
    Equal,
    Between,
    Not,
    Free,
    Both,
    And,
    Dark,
    Filler,
    Measure,
}

/// What comes before a limit, as in "over 5 km", and what comes after one, as in "5 km or more".
pub const BEFORE_LIMIT: [Sense; 6] =
    [Sense::Above, Sense::Below, Sense::AtLeast, Sense::AtMost, Sense::Equal, Sense::Between];
pub const AFTER_LIMIT: [Sense; 2] = [Sense::OrMore, Sense::OrLess];

#[derive(Debug, Clone, PartialEq)]
pub struct Role {
    pub sense: Sense,
    /// What an adjective measures, likeliest first.
    pub implies: Vec<&'static str>,
}

pub static ROLES: LazyLock<PhraseBook<Role>> = LazyLock::new(|| book(|sense| sense != Sense::Measure));
pub static MEASURES: LazyLock<PhraseBook<Role>> = LazyLock::new(|| book(|sense| sense == Sense::Measure));

fn book(wanted: fn(Sense) -> bool) -> PhraseBook<Role> {
    let mut book = PhraseBook::exact();
    for (head, rest) in
        lines(include_str!("../../words/requests.txt")).filter_map(|line| line.split_once(": "))
    {
        let sense =
            Sense::deserialize(StrDeserializer::<Error>::new(head)).expect("each line's head is a sense");
        let (phrases, implies) = rest
            .split_once(" | ")
            .map_or((rest, Vec::new()), |(phrases, implies)| (phrases, implies.split(", ").collect()));
        for phrase in phrases.split(", ").filter(|_| wanted(sense)) {
            book.insert(phrase, Role { sense, implies: implies.clone() });
        }
    }
    book
}
