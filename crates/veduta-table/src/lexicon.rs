//! Everyday synonyms, so that "inhabitants", "population" and 人口 compare equal.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::text::{Kind, Token, has_han, stem, tokens};

/// Phrases, looked up by their stems, longest first.
pub struct PhraseBook<T> {
    entries: HashMap<String, T>,
    /// For each first word, the most words in a phrase that starts with it.
    longest: HashMap<String, usize>,
    key: fn(&str) -> String,
}

impl<T> PhraseBook<T> {
    /// A book that matches any inflection of its phrases.
    pub fn stemmed() -> Self {
        Self { entries: HashMap::new(), longest: HashMap::new(), key: stem }
    }

    pub fn exact() -> Self {
        Self { entries: HashMap::new(), longest: HashMap::new(), key: str::to_owned }
    }

    fn key(&self, tokens: &[Token]) -> String {
        tokens.iter().map(|token| (self.key)(&token.folded)).collect::<Vec<_>>().join(" ")
    }

    /// The first meaning given for a phrase stays.
    pub fn insert(&mut self, phrase: &str, meaning: T) {
        let tokens = tokens(phrase);
        let longest = self.longest.entry(self.key(&tokens[..tokens.len().min(1)])).or_default();
        *longest = tokens.len().max(*longest);
        self.entries.entry(self.key(&tokens)).or_insert(meaning);
    }

    /// The longest phrase that `tokens` start with, and how many of them it takes.
    pub fn longest_at(&self, tokens: &[Token]) -> Option<(usize, &T)> {
        let longest = self.longest.get(&(self.key)(&tokens.first()?.folded))?;
        (1..=tokens.len().min(*longest))
            .rev()
            .find_map(|length| Some((length, self.entries.get(&self.key(&tokens[..length]))?)))
    }
}

/// The lines of a word file, less comments.
pub fn lines(file: &str) -> impl Iterator<Item = &str> {
    file.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn groups() -> impl Iterator<Item = impl Iterator<Item = &'static str>> {
    lines(include_str!("../words/synonyms.txt")).map(|line| line.split(", "))
}

fn book(keeps_near: bool) -> PhraseBook<usize> {
    let mut book = PhraseBook::stemmed();
    for (index, group) in groups().enumerate() {
        group
            .filter(|phrase| keeps_near || !phrase.starts_with('~'))
            .for_each(|phrase| book.insert(phrase.trim_start_matches('~'), index));
    }
    book
}

static GROUPS: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
    groups().map(|group| group.map(|phrase| phrase.trim_start_matches('~')).collect()).collect()
});
static SYNONYMS: LazyLock<PhraseBook<usize>> = LazyLock::new(|| book(true));
static EQUIVALENTS: LazyLock<PhraseBook<usize>> = LazyLock::new(|| book(false));

static FUNCTION_WORDS: LazyLock<PhraseBook<()>> = LazyLock::new(|| {
    let mut book = PhraseBook::exact();
    lines(include_str!("../words/function-words.txt"))
        .flat_map(|line| line.split(", "))
        .for_each(|word| book.insert(word, ()));
    book
});

pub fn is_function_word(token: &Token) -> bool {
    FUNCTION_WORDS.longest_at(std::slice::from_ref(token)).is_some()
}

/// The synonym group that `tokens` start with, and how many of them it takes.
pub fn synonym_at(tokens: &[Token]) -> Option<(usize, String)> {
    SYNONYMS.longest_at(tokens).map(|(length, &group)| (length, GROUPS[group][0].to_owned()))
}

/// What a label is about: its words, each reduced to its synonym group or its stem.
pub fn concepts(text: &str) -> Vec<String> {
    reduced(text, &SYNONYMS)
}

/// The same, keeping apart words that are only near in meaning, as cost and price are.
pub fn meanings(text: &str) -> Vec<String> {
    reduced(text, &EQUIVALENTS)
}

fn reduced(text: &str, book: &PhraseBook<usize>) -> Vec<String> {
    let tokens = tokens(text);
    let mut found = Vec::new();
    let mut rest = tokens.as_slice();
    while let Some(first) = rest.first() {
        // A grade or a vitamin, and not the article.
        let is_letter = &text[first.span.clone()] == "A" && (rest.len() < tokens.len() || tokens.len() == 1);
        let (length, concept) = match (book.longest_at(rest), FUNCTION_WORDS.longest_at(rest)) {
            _ if is_letter => (1, Some("a".to_owned())),
            (Some((length, &group)), _) => (length, Some(GROUPS[group][0].to_owned())),
            (None, Some((length, ()))) => (length, None),
            (None, None) => (1, (first.kind != Kind::Mark).then(|| stem(&first.folded))),
        };
        found.extend(concept.filter(|concept| !found.contains(concept)));
        rest = &rest[length..];
    }
    found
}

/// Words of a heading or key that narrow nothing: "Area › total" is simply the area.
pub fn is_generic(concept: &str) -> bool {
    matches!(concept, "total" | "name" | "number" | "valu" | "amount" | "figur")
}

/// Other ways to say what a query says, for searching in both languages.
pub fn alternatives(query: &str) -> Vec<&'static str> {
    let concepts = concepts(query);
    GROUPS
        .iter()
        .filter(|group| concepts.iter().any(|concept| concept == group[0]))
        .flatten()
        .copied()
        .collect()
}

/// The usual English for a label that is exactly one everyday word: "weight" for "mass".
pub fn usual_word(label: &str) -> Option<&'static str> {
    let tokens = tokens(label);
    let (length, &group) = EQUIVALENTS.longest_at(&tokens)?;
    (length == tokens.len()).then(|| GROUPS[group][0])
}

/// The Chinese for a label that is exactly one everyday word.
pub fn in_chinese(label: &str) -> Option<&'static str> {
    let tokens = tokens(label);
    let (length, &group) = SYNONYMS.longest_at(&tokens)?;
    GROUPS[group].iter().copied().find(|word| length == tokens.len() && has_han(word))
}
