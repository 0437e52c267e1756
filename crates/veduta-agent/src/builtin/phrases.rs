//! Matching stretches of a request to the labels and values that its subjects have.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use veduta_core::lexicon::concepts;
use veduta_core::text::has_han;
use veduta_core::unique;

use super::attributes::{Label, Subject, Vocabulary};
use super::roles::Sense::By;
use super::values;
use super::words::{Kind, Sentence, Word};

const LONGEST: usize = 10;
/// A label that says this little more than the request is the one meant.
const EXACT: f64 = 0.9;

/// Words that name an attribute.
#[derive(Debug, Clone)]
pub struct Phrase {
    pub words: Range<usize>,
    /// The best first.
    pub labels: Vec<Arc<Label>>,
    pub exact: bool,
}

/// Words that name a value, which the subjects must have under `label`.
#[derive(Debug, Clone)]
pub struct Condition {
    pub words: Range<usize>,
    pub label: Arc<Label>,
    pub value: String,
    /// One for each subject.
    pub holds: Vec<bool>,
    /// Other values that end in this one, as "Southeast Asia" does in "Asia". They may or may not be part of it.
    pub longer: Vec<String>,
}

pub fn concepts_of(words: &[Word]) -> Vec<String> {
    unique(words.iter().flat_map(|word| word.concepts.iter().cloned()))
}

/// Every stretch from `start` that could be a phrase, the longest first.
fn stretches(sentence: &Sentence, start: usize) -> Vec<Range<usize>> {
    let words = &sentence.words;
    let room = words[start..]
        .iter()
        .take(LONGEST)
        .take_while(|word| !word.used && word.kind != Kind::Punctuation)
        .count();
    let is_edge = |at: usize| !words[at].concepts.is_empty() && !words[at].is_break();
    (start + 1..=start + room)
        .rev()
        .filter(|end| is_edge(start) && is_edge(end - 1))
        .map(|end| start..end)
        .collect()
}

/// Whether unexplained words run straight on from a stretch, as "density" does in "population density".
fn runs_on(sentence: &Sentence, words: &Range<usize>) -> [bool; 2] {
    let open = |at: Option<usize>| at.and_then(|at| sentence.words.get(at)).is_some_and(Word::is_open);
    [open(words.start.checked_sub(1)), open(Some(words.end))]
}

fn phrase(
    sentence: &Sentence,
    vocabulary: &Vocabulary,
    words: Range<usize>,
    exact_only: bool,
) -> Option<Phrase> {
    let stretch = &sentence.words[words.clone()];
    // "The rivals of the rivals" names one attribute twice, and "price and cost" names two.
    let content = || stretch.iter().filter(|word| word.kind == Kind::Content).map(|word| &word.concepts);
    let is_joint =
        |at: usize| sentence.words[at].is_break() || matches!(sentence.lower(at).as_str(), "of" | "的");
    if words.clone().any(is_joint) && unique(content()).len() < content().count() {
        return None;
    }
    let found = vocabulary.named(sentence.slice(&words), &concepts_of(stretch));
    let exact = found.first()?.1 <= EXACT;
    let is_plain = stretch.iter().all(|word| matches!(word.kind, Kind::Content | Kind::Function));
    let in_a_list = words
        .start
        .checked_sub(1)
        .is_some_and(|before| sentence.words[before].is_break() || sentence.words[before].is(&[By]));
    let has_content = stretch.iter().any(|word| word.kind == Kind::Content)
        || (in_a_list && stretch.iter().all(|word| matches!(word.kind, Kind::Role(_))));
    let is_one_character = has_han(sentence.slice(&words)) && sentence.slice(&words).chars().count() == 1;
    let loosely = !exact_only
        && is_plain
        && !is_one_character
        && (has_han(sentence.text) || runs_on(sentence, &words) == [false; 2]);
    (has_content && (exact || loosely)).then(|| Phrase {
        words,
        labels: found.into_iter().map(|(label, _)| label).collect(),
        exact,
    })
}

/// The attributes that the unused words name, in order.
pub fn attributes(sentence: &Sentence, vocabulary: &Vocabulary, exact_only: bool) -> Vec<Phrase> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < sentence.words.len() {
        let next = stretches(sentence, at)
            .into_iter()
            .find_map(|words| phrase(sentence, vocabulary, words, exact_only));
        at = next.as_ref().map_or(at + 1, |phrase| phrase.words.end);
        found.extend(next);
    }
    found
}

/// "European" for "Europe".
fn is_derived(word: &str, name: &str) -> bool {
    let root = name.trim_end_matches(['a', 'e']);
    root.len() >= 3
        && word.is_ascii()
        && word.strip_prefix(root).is_some_and(|ending| matches!(ending, "an" | "ean" | "ian"))
}

/// The values that the unused words name. With `loosely`, a short value need only hold the words.
pub fn conditions(sentence: &Sentence, subjects: &[Subject], loosely: bool) -> Vec<Condition> {
    let is_value = |word: &Word| !word.used && matches!(word.kind, Kind::Content | Kind::Number(_));
    let asked: Vec<&String> =
        sentence.words.iter().filter(|word| is_value(word)).flat_map(|word| &word.concepts).collect();
    if asked.is_empty() {
        return Vec::new();
    }
    let mut known: HashMap<&str, Vec<String>> = HashMap::new();
    let mut asides = HashSet::new();
    let mut held: Vec<(usize, &Arc<Label>, &str)> = Vec::new();
    for (position, subject) in subjects.iter().enumerate() {
        for entry in subject.entries().filter(|entry| entry.label.can_select()) {
            let text = values::before_remarks(&entry.field.text);
            let parts = if loosely || text.len() > 300 {
                text.split(';').take(1).collect()
            } else {
                values::listed(text)
            };
            // "0 km (landlocked)" says a kind; "(2024 est.)" does not.
            let aside = veduta_core::text::split_bracket(&entry.field.text).1.filter(|aside| {
                entry.field.text.len() <= 50 && !aside.contains(|c: char| c.is_ascii_digit())
            });
            asides.extend(aside);
            for part in parts.into_iter().chain(aside).filter(|part| part.len() <= 50) {
                let said = known.entry(part).or_insert_with(|| concepts(part));
                if said.iter().any(|own| asked.iter().any(|word| *word == own || is_derived(word, own))) {
                    held.push((position, entry.label, part));
                }
            }
        }
    }
    let condition = |words: Range<usize>| {
        let stretch = &sentence.words[words.clone()];
        let wanted = concepts_of(stretch);
        let has = |said: &[String]| {
            wanted.iter().all(|word| said.iter().any(|own| word == own || is_derived(word, own)))
        };
        let is_short = has_han(sentence.slice(&words)) && sentence.slice(&words).chars().count() == 1;
        (stretch.iter().any(is_value) && !is_short).then_some(())?;
        let hits: Vec<_> = held
            .iter()
            .filter(|(.., part)| has(&known[part]) && (loosely || known[part].len() == wanted.len()))
            .collect();
        let count = |label: &Label| hits.iter().filter(|hit| hit.1.is_like(label)).count();
        let labels = unique(hits.iter().map(|hit| hit.1));
        let label = labels.into_iter().rev().max_by_key(|label| count(label))?;
        let mut holds = vec![false; subjects.len()];
        // "Doubly landlocked" is landlocked too.
        let qualified = held.iter().filter(|(.., part)| asides.contains(part) && has(&known[part]));
        hits.iter()
            .copied()
            .chain(qualified)
            .filter(|hit| hit.1.is_like(label))
            .for_each(|hit| holds[hit.0] = true);
        let value = if loosely { sentence.slice(&words) } else { hits.iter().find(|hit| hit.1 == label)?.2 };
        let longer = held.iter().filter(|(at, own, part)| {
            !holds[*at]
                && own.is_like(label)
                && part.len() > value.len()
                && part.ends_with(value)
                && has(&known[part])
        });
        let longer = unique(longer.map(|(.., part)| (*part).to_owned())).into_iter().take(6).collect();
        Some(Condition { value: value.to_owned(), words, label: label.clone(), holds, longer })
    };
    let mut found = Vec::new();
    let mut at = 0;
    while at < sentence.words.len() {
        let next = stretches(sentence, at).into_iter().find_map(condition);
        at = next.as_ref().map_or(at + 1, |condition| condition.words.end);
        found.extend(next);
    }
    found
}

/// The runs of words that nothing has explained.
pub fn leftovers(sentence: &Sentence) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in sentence.words.iter().enumerate().filter(|(_, word)| word.is_open()) {
        match runs.last_mut() {
            Some(run)
                if run.end == at
                    || (run.end + 1 == at && sentence.slice(&(run.start..at)).ends_with("不及"))
                    || (run.end + 1 == at
                        && matches!(sentence.lower(run.end).as_str(), "-" | "of" | "'" | "’")) =>
            {
                run.end = at + 1
            }
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
