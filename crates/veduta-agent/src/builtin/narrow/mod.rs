//! Filtering by number, sorting, and keeping the top few.

mod compared;
mod filter;
mod sort;
mod spans;

use std::ops::Range;
use std::sync::Arc;

use veduta_core::date;
use veduta_core::lexicon::concepts;
use veduta_core::quantity::{self, Located, Quantity};

pub use self::sort::Sorting;
use super::attributes::{Label, Subject, Vocabulary, year_of};
use super::phrases::Phrase;
use super::values;
use super::words::{Kind, Sentence};
use crate::builtin::roles::Sense::Between;

/// The subjects so far, and what is known of the request.
pub struct Narrowing<'a, 'b> {
    pub sentence: &'a mut Sentence<'b>,
    pub subjects: &'a mut Vec<Subject>,
    pub phrases: &'a [Phrase],
    pub vocabulary: &'a Vocabulary,
    pub year: Option<u16>,
    /// Attributes that the request only implies, or only filters by. They are shown too.
    pub implied: Vec<Arc<Label>>,
    pub remarks: &'a mut Vec<String>,
}

/// "From 2020 to 2023" or "from March to June", where those name subjects: the words, and the two titles.
pub fn time_span(sentence: &Sentence) -> Option<(Range<usize>, [String; 2])> {
    (0..sentence.words.len().saturating_sub(2)).find_map(|at| {
        let time =
            |at: usize| sentence.words[at].name().filter(|name| date::is_period(name)).map(str::to_owned);
        let joins = sentence.is_to(at + 1) || (at > 0 && sentence.words[at - 1].is(&[Between]));
        Some((at..at + 3, [time(at)?, time(at + 2).filter(|_| joins)?]))
    })
}

pub fn measure(subject: &Subject, label: &Label, year: Option<u16>) -> Option<Quantity> {
    let entry = subject.under(label, year)?;
    let text = values::shown(&entry.field.text);
    // "公元前221年" is ordered beside "618年", which reads as a number of years.
    let unit = || {
        entry
            .field
            .text
            .ends_with('年')
            .then(|| quantity::parse("1年", entry.record.notation, None))
            .flatten()
            .map(|year| year.unit)
            .unwrap_or_default()
    };
    if date::is_full_date(text)
        && let Some(value) = date::parse(text).and_then(|moment| moment.read(subject.day_first))
    {
        return Some(Quantity { value, unit: String::new(), step: 0.0 });
    }
    values::quantity_of(&entry).or_else(|| values::sum_of(&entry)).or_else(|| {
        Some(Quantity { value: date::parse(text)?.read(subject.day_first)?, unit: unit(), step: 0.0 })
    })
}

/// Whether its values are dates, or figures that all look like years.
pub fn is_time(subjects: &[Subject], label: &Label) -> bool {
    let is_date = |text: &str| date::is_full_date(text) || text.len() == 4 && year_of(text).is_some();
    let mut entries = subjects.iter().take(20).filter_map(|subject| subject.under(label, None)).peekable();
    entries.peek().is_some() && entries.all(|entry| is_date(values::shown(&entry.field.text)))
}

impl Narrowing<'_, '_> {
    fn is_numeric(&self, label: &Label) -> bool {
        let present =
            self.subjects.iter().take(50).filter(|subject| subject.under(label, self.year).is_some());
        let numeric: Vec<bool> =
            present.map(|subject| measure(subject, label, self.year).is_some()).collect();
        numeric.iter().filter(|numeric| **numeric).count() * 2 > numeric.len()
    }

    fn numeric(&self, phrase: &Phrase) -> Option<Arc<Label>> {
        phrase
            .labels
            .iter()
            .take(if phrase.exact { 2 } else { 4 })
            .find(|label| self.is_numeric(label))
            .cloned()
    }

    fn phrase_holding(&self, at: Option<usize>) -> Option<&Phrase> {
        self.phrases.iter().find(|phrase| at.is_some_and(|at| phrase.words.contains(&at)))
    }

    fn phrase_at(&self, at: Option<usize>) -> Option<Arc<Label>> {
        self.numeric(self.phrase_holding(at)?)
    }

    pub fn implied_by(&self, words: &[&str]) -> Option<Arc<Label>> {
        let named = |exact: bool| {
            words.iter().find_map(|word| {
                let found = self.vocabulary.named(word, &concepts(word)).into_iter();
                found
                    .filter(|(_, excess)| *excess < if exact { 0.9 } else { 2.5 })
                    .map(|(label, _)| label)
                    .find(|label| self.is_numeric(label))
            })
        };
        named(true).or_else(|| named(false))
    }

    fn implies(&self, at: usize) -> &[&'static str] {
        if let Kind::Role(role) = &self.sentence.words[at].kind { &role.implies } else { &[] }
    }

    fn implied_at(&self, at: usize) -> Option<Arc<Label>> {
        let only_time = || {
            let times: Vec<_> =
                self.vocabulary.0.iter().filter(|(label, _)| is_time(self.subjects, label)).collect();
            <[_; 1]>::try_from(times).ok().map(|[(label, _)]| label.clone())
        };
        self.implied_by(self.implies(at)).or_else(|| self.implies(at).contains(&"date").then(only_time)?)
    }

    /// The oldest has the least date of birth, but the greatest age.
    fn is_reversed(&self, at: usize, label: &Label) -> bool {
        self.implies(at).contains(&"age") && label.core().iter().any(|concept| concept == "age")
    }

    fn number_at(&self, at: Option<usize>) -> Option<(usize, Located)> {
        at.and_then(|at| match &self.sentence.words.get(at).filter(|word| !word.used)?.kind {
            Kind::Number(number) => Some((at, number.clone())),
            _ => None,
        })
    }

    fn left_out(&mut self, label: &Label, titles: &[String]) {
        if !titles.is_empty() {
            let more =
                if titles.len() > 8 { format!(" and {} more", titles.len() - 8) } else { String::new() };
            self.remarks.push(format!(
                "Left out for want of a comparable \"{}\": {}{more}.",
                label
                    .shown()
                    .trim_end_matches(|c: char| label.year.is_some() && c.is_ascii_digit())
                    .trim_end(),
                titles[..titles.len().min(8)].join(", ")
            ));
        }
    }
}
