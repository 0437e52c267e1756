//! The words that shape a request, from `words/`.

use std::collections::HashMap;
use std::sync::LazyLock;

use veduta_core::action::Theme;
use veduta_core::lexicon::{PhraseBook, lines};
use veduta_core::text::{Token, name_key, tokens};
use veduta_table::period::Grain;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Word {
    /// By its name in SQL.
    Aggregate(&'static str),
    Count,
    By,
    Rank,
    /// The first few from the high or the low end.
    Top {
        is_low: bool,
    },
    Most {
        is_low: bool,
    },
    Order {
        is_ascending: bool,
    },
    Bars,
    Line,
    Step(Grain),
    /// By its sign in SQL.
    Compare(&'static str),
    /// The same, for dates.
    When(&'static str),
    /// It opens a range of dates.
    From,
    Instead,
    Not,
    And,
    Number(u8),
    Theme(Theme),
    Look,
    Filler,
}

fn entries(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(file)
        .filter_map(|line| line.split_once(": "))
        .flat_map(|(role, phrases)| phrases.split(", ").map(move |phrase| (role, phrase)))
}

fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    [include_str!("../words/english.txt"), include_str!("../words/chinese.txt")].into_iter().flat_map(entries)
}

fn word(role: &str) -> Option<Word> {
    Some(match role {
        "sum" => Word::Aggregate("SUM"),
        "mean" => Word::Aggregate("AVG"),
        "median" => Word::Aggregate("MEDIAN"),
        "minimum" => Word::Aggregate("MIN"),
        "maximum" => Word::Aggregate("MAX"),
        "count" => Word::Count,
        "by" => Word::By,
        "rank" => Word::Rank,
        "top" | "bottom" => Word::Top { is_low: role == "bottom" },
        "most" | "least" => Word::Most { is_low: role == "least" },
        "ascending" | "descending" => Word::Order { is_ascending: role == "ascending" },
        "bars" => Word::Bars,
        "line" => Word::Line,
        "day" => Word::Step(Grain::Day),
        "month" => Word::Step(Grain::Month),
        "quarter" => Word::Step(Grain::Quarter),
        "year" => Word::Step(Grain::Year),
        "above" => Word::Compare(">"),
        "at-least" => Word::Compare(">="),
        "below" => Word::Compare("<"),
        "at-most" => Word::Compare("<="),
        "after" => Word::When(">"),
        "since" => Word::When(">="),
        "before" => Word::When("<"),
        "until" => Word::When("<="),
        "from" => Word::From,
        "instead" => Word::Instead,
        "not" => Word::Not,
        "and" => Word::And,
        "light" => Word::Theme(Theme::Light),
        "dark" => Word::Theme(Theme::Dark),
        "paper" => Word::Theme(Theme::Paper),
        "bright" => Word::Theme(Theme::Bright),
        "look" => Word::Look,
        "filler" => Word::Filler,
        number => Word::Number(number.parse().ok()?),
    })
}

/// The longest phrase that `tokens` start with, and how many of them it takes.
pub fn at(tokens: &[Token]) -> Option<(usize, Word)> {
    static BOOK: LazyLock<PhraseBook<Word>> = LazyLock::new(|| {
        let mut book = PhraseBook::exact();
        all()
            .filter_map(|(role, phrase)| Some((phrase, word(role)?)))
            .for_each(|(phrase, word)| book.insert(phrase, word));
        book
    });
    BOOK.longest_at(tokens).map(|(length, word)| (length, *word))
}

/// How a measure of this name is combined when a request does not say: "sales" add up, and "prices" are averaged.
pub fn convention(name: &str) -> Option<&'static str> {
    let name = format!(" {} ", name_key(name));
    let has = |wanted: &str| {
        all().any(|(role, phrase)| {
            role == wanted && name.contains(&format!(" {} ", veduta_core::text::key_of(&tokens(phrase))))
        })
    };
    has("averages").then_some("AVG").or((has("adds") || name.trim() == "total").then_some("SUM"))
}

/// Whether a measure of this name is a place in an order, so that its top is its least.
pub fn is_place(name: &str) -> bool {
    all().any(|(role, phrase)| role == "places" && name_key(phrase) == name_key(name))
}

/// What most of a column's values are, such as countries.
pub fn kind_of(values: &[String]) -> Option<&'static str> {
    static KINDS: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        entries(include_str!("../words/kinds.txt")).map(|(kind, member)| (name_key(member), kind)).collect()
    });
    let sample = &values[..values.len().min(100)];
    let kinds: Vec<&str> = sample.iter().filter_map(|value| KINDS.get(&name_key(value)).copied()).collect();
    kinds.first().copied().filter(|_| kinds.len() * 2 > sample.len())
}
