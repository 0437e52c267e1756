//! The reader's vocabulary, from `words/`.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use veduta_core::lexicon::lines;
use veduta_core::text::{Token, name_key, stem, tokens};

/// What a phrase does in a request. The names are the roles of `english.txt` and `chinese.txt`.
#[rustfmt::skip]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Word {
    // Combining rows.
    Sum, SumOfMoney, Altogether, Running, Mean, Median, Minimum, Maximum, Count, Different, CountDifferent, HowMuch, Verb,
    // What a column is for. One that ends in "After" follows its column.
    By, Each, Per, OverAll, Split, Color, ColorAfter, Facet, FacetAfter, X, Y, XAfter, YAfter, Versus, With,
    // Order.
    Sort, Rank, InOrder, Ascending, Descending, Reversed, Alphabetical, Chronological, Top, Bottom, First, Last,
    // The kind of picture.
    Bars, Stacked, Flat, Upright, Line, Scatter, Histogram, Table, List, Menu, BestSellers, Timeline, Profile, Compare, Undrawable,
    Pie, Doughnut, Area, Heatmap, Map, Headline, Steps, Flow, Digest,
    Relation, Distribution, Bins, BinWidth, Picture, Flag, Logo,
    // Time.
    OverTime, YearByYear, AllTime, Latest, Hour, Day, Weekday, Week, Month, Quarter, Year, ThisYear, LastYear,
    // Arithmetic.
    Share, MakesUp, Ratio, Divided, Plus, Minus, Times, PerHead, Change, Vary, Growth, GrowthRate, Rose, Fell, Previous, PreviousMonth, PreviousQuarter,
    // Conditions.
    Above, AtLeast, Below, AtMost, Equal, After, Since, Before, Until, OrMore, OrLess, Later, Earlier, Inclusive,
    Negative, Positive, Than, Between, From, To, Not, No, NotAfter, But, And, Or, Nor, Comma, Stop, Have, HaveAny, Of, LinksAway,
    // Follow-ups and questions.
    Column, Add, Instead, InsteadOf, Swap, When, Where,
    Filler,
    /// "Longest", "longer", and "how long".
    #[serde(skip)] Most(Quality),
    #[serde(skip)] More(Quality),
    #[serde(skip)] How(Quality),
}

/// An adjective, by its line in `qualities.txt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quality {
    line: usize,
    pub is_low: bool,
}

impl Quality {
    /// The words of the columns that it may measure, likeliest first.
    pub fn targets(self) -> impl Iterator<Item = &'static str> {
        qualities().nth(self.line).into_iter().flat_map(|(_, targets)| targets.split(", "))
    }

    /// Whether it measures what adds up, as "best-selling" does.
    pub fn is_of_totals(self) -> bool {
        self.targets().next().is_some_and(|first| mentions("adds", first))
    }

    /// Whether it says "best", and so turns round on a rank.
    pub fn is_praise(self) -> bool {
        self.targets().any(|target| target == "-rank")
    }
}

fn qualities() -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(include_str!("../words/qualities.txt")).filter_map(|line| line.split_once(" = "))
}

fn entries(file: &'static str, mark: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(file).filter_map(move |line| line.split_once(mark))
}

fn plain(token: &Token) -> &str {
    if token.folded == "’" { "'" } else { &token.folded }
}

fn key(tokens: &[Token]) -> String {
    tokens.iter().map(plain).join(" ")
}

struct Book<T> {
    meanings: FxHashMap<String, Vec<T>>,
    /// For each first word, the most words in a phrase that starts with it.
    longest: FxHashMap<String, usize>,
}

impl<T> Book<T> {
    fn of(phrases: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut book = Self { meanings: FxHashMap::default(), longest: FxHashMap::default() };
        for (phrase, meaning) in phrases {
            let tokens = tokens(phrase);
            let longest = book.longest.entry(key(&tokens[..tokens.len().min(1)])).or_default();
            *longest = tokens.len().max(*longest);
            book.meanings.entry(key(&tokens)).or_default().push(meaning);
        }
        book
    }

    /// Each phrase that `tokens` start with, shortest first, with its length.
    fn at(&self, tokens: &[Token]) -> impl Iterator<Item = (usize, &[T])> {
        let longest = tokens.first().and_then(|first| self.longest.get(plain(first)));
        let lengths = 1..=longest.map_or(0, |longest| tokens.len().min(*longest));
        lengths.filter_map(|length| Some((length, &self.meanings.get(&key(&tokens[..length]))?[..])))
    }

    /// The meanings of the longer words that `typed` is one slip away from.
    fn near(&self, typed: &str) -> impl Iterator<Item = &T> {
        let near = self
            .meanings
            .iter()
            .filter(|(phrase, _)| is_slip(typed, phrase))
            .sorted_by_key(|(phrase, _)| *phrase);
        near.flat_map(|(_, meanings)| meanings)
    }
}

/// Whether `typed` is `word` with a letter wrong, or two in a long word. Nobody mistypes the first.
pub fn is_slip(typed: &str, word: &str) -> bool {
    let allowed = if word.len() >= 9 { 2 } else { 1 };
    typed.len() >= 4
        && word.len() >= 5
        && typed.len().abs_diff(word.len()) <= allowed
        && typed.as_bytes()[0] == word.as_bytes()[0]
        && typed.bytes().chain(word.bytes()).all(|letter| letter.is_ascii_alphabetic())
        && strsim::osa_distance(typed, word) <= allowed
}

static WORDS: LazyLock<Book<Word>> = LazyLock::new(|| {
    let files = [include_str!("../words/english.txt"), include_str!("../words/chinese.txt")];
    let roles = files.into_iter().flat_map(|file| entries(file, ": ")).flat_map(|(role, phrases)| {
        let word =
            Word::deserialize(StrDeserializer::<Error>::new(role)).expect("each line's head is a role");
        phrases.split(", ").map(move |phrase| (phrase, word))
    });
    let adjectives = qualities().enumerate().flat_map(|(line, (forms, _))| {
        let [high, low] = [false, true].map(|is_low| Quality { line, is_low });
        let words = [Word::Most(high), Word::More(high), Word::Most(low), Word::More(low), Word::How(high)];
        forms.split('/').zip(words).flat_map(|(forms, word)| forms.split(',').map(move |form| (form, word)))
    });
    Book::of(roles.chain(adjectives).filter(|(phrase, _)| !phrase.trim().is_empty()))
});

static THESAURUS: LazyLock<Book<&str>> = LazyLock::new(|| {
    let lines = entries(include_str!("../words/thesaurus.txt"), " > ");
    Book::of(lines.flat_map(|(words, targets)| words.split(", ").cartesian_product(targets.split(", "))))
});

/// A list has a book of its own, so that asking for one pays for no phrase of another.
struct List {
    members: Vec<&'static str>,
    book: OnceLock<Book<()>>,
}

static LISTS: LazyLock<FxHashMap<&str, List>> = LazyLock::new(|| {
    let lines = entries(include_str!("../words/lists.txt"), ": ");
    let members = lines.flat_map(|(name, members)| members.split(", ").map(move |member| (name, member)));
    let lists = members.into_group_map().into_iter();
    lists.map(|(name, members)| (name, List { members, book: OnceLock::new() })).collect()
});

impl List {
    fn longest_at(&self, tokens: &[Token]) -> Option<usize> {
        let book = self.book.get_or_init(|| Book::of(self.members.iter().map(|member| (*member, ()))));
        book.at(tokens).map(|(length, _)| length).last()
    }
}

/// The phrases of the grammar that `tokens` start with, each with its length and roles.
pub fn at(tokens: &[Token]) -> impl Iterator<Item = (usize, &'static [Word])> {
    WORDS.at(tokens)
}

pub fn mistyped(typed: &str) -> impl Iterator<Item = Word> {
    WORDS.near(typed).copied().take(2)
}

pub fn is_grammar(tokens: &[Token]) -> bool {
    WORDS.meanings.contains_key(&key(tokens))
}

/// The words of columns that a phrase at the start of `tokens` may stand for, with its length.
pub fn related(tokens: &[Token]) -> Vec<(usize, Vec<&'static str>)> {
    let mut found = THESAURUS.at(tokens).map(|(length, targets)| (length, targets.to_vec())).collect_vec();
    if let Some(first) =
        tokens.first().filter(|first| found.is_empty() && !is_grammar(std::slice::from_ref(first)))
    {
        let stemmed = stem(&first.folded);
        let is_inflected = |word: &&String| word.get(..3) == stemmed.get(..3) && stem(word) == stemmed;
        let inflected =
            THESAURUS.meanings.keys().filter(is_inflected).min().map(|word| THESAURUS.meanings[word].clone());
        found.push((1, inflected.unwrap_or_else(|| THESAURUS.near(&first.folded).copied().collect())));
    }
    found
}

/// The length of the longest member of a list that `tokens` start with.
pub fn member_at(list: &str, tokens: &[Token]) -> Option<usize> {
    LISTS.get(list)?.longest_at(tokens)
}

/// Where members of a list stand among `tokens`.
pub fn members(list: &str, tokens: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let list = LISTS.get(list);
    (0..tokens.len()).filter_map(move |start| Some(start..start + list?.longest_at(&tokens[start..])?))
}

/// Whether a text has a member of a list, or its plural.
pub fn mentions(list: &str, text: &str) -> bool {
    let mut tokens = tokens(text);
    let has = |tokens: &[Token]| members(list, tokens).next().is_some();
    has(&tokens) || {
        tokens.iter_mut().for_each(|token| token.folded.truncate(token.folded.trim_end_matches('s').len()));
        has(&tokens)
    }
}

pub fn list(name: &str) -> impl Iterator<Item = &'static str> + use<> {
    LISTS.get(name).into_iter().flat_map(|list| &list.members).copied()
}

/// What most of a column's values are, such as countries.
pub fn kind_of(values: &[String]) -> Option<&'static str> {
    static KINDS: LazyLock<FxHashMap<String, &str>> = LazyLock::new(|| {
        let lines = entries(include_str!("../words/kinds.txt"), ": ");
        lines
            .flat_map(|(kind, members)| members.split(", ").map(move |name| (name_key(name), kind)))
            .collect()
    });
    let sample = &values[..values.len().min(12)];
    let short = sample.iter().filter(|value| value.len() < 40);
    let kinds = short.filter_map(|value| KINDS.get(&name_key(value)).copied()).collect_vec();
    kinds.first().copied().filter(|_| kinds.len() * 2 > sample.len())
}

impl Word {
    /// Whether it says what the data are, and so belongs in a title.
    pub fn is_of_data(self) -> bool {
        use Word::*;
        matches!(
            self,
            Sum | Mean
                | Median
                | Minimum
                | Maximum
                | Count
                | Top
                | Bottom
                | Most(_)
                | Each
                | Share
                | Distribution
                | Relation
                | OverTime
                | YearByYear
                | GrowthRate
                | Not
                | NotAfter
                | OrMore
                | OrLess
                | Running
                | Change
                | Growth
                | PerHead
                | Hour
                | Day
                | Week
                | Month
                | Quarter
                | Year
                | Previous
                | PreviousMonth
                | PreviousQuarter
                | Rose
                | Fell
                | First
        )
    }
}
