//! Which attributes a threshold is about.

use std::ops::Range;
use std::sync::Arc;

use veduta_core::quantity::Located;
use veduta_core::{unique, unit};

use super::{Narrowing, measure};
use crate::builtin::attributes::Label;
use crate::builtin::phrases::Phrase;
use crate::builtin::roles::BEFORE_LIMIT;
use crate::builtin::roles::Sense::By;

impl Narrowing<'_, '_> {
    fn unit_of(&self, label: &Label) -> Option<String> {
        Some(self.subjects.iter().find_map(|subject| measure(subject, label, self.year))?.unit)
    }

    /// The attribute that a comparison with `number` is about.
    pub(super) fn compared(
        &self,
        role: usize,
        words: &Range<usize>,
        number: Option<&Located>,
    ) -> Option<Arc<Label>> {
        let unit_of = |label: &Label| self.unit_of(label);
        let unit = number
            .filter(|number| !number.bare && number.sure_end == number.span.end)
            .map(|number| number.quantity.unit.as_str())
            .filter(|unit| !unit.is_empty());
        let suits = |label: &Arc<Label>| {
            unit.is_none_or(|unit| {
                unit_of(label).is_some_and(|own| own.is_empty() || unit::conversion(unit, &own).is_some())
            })
        };
        let in_number = number.and_then(|number| {
            let noun = self.sentence.text[number.span.clone()].rsplit(' ').next()?;
            self.implied_by(&[noun]).filter(|_| noun.starts_with(char::is_alphabetic) && noun.len() > 3)
        });
        let earlier = self
            .phrases
            .iter()
            .rev()
            .filter(|phrase| phrase.words.end <= words.start)
            .filter_map(|phrase| self.numeric(phrase));
        let by_unit = self.vocabulary.0.iter().map(|(label, _)| label).filter(|label| {
            unit.is_some_and(|unit| unit_of(label).is_some_and(|own| unit::conversion(unit, &own).is_some()))
        });
        let (same, convertible): (Vec<&Arc<Label>>, _) =
            by_unit.partition(|label| unit_of(label).as_deref() == unit);
        let by_unit = if same.is_empty() { convertible } else { same };
        // "Members under 30".
        let by_age = self
            .implied_by(&["age"])
            .filter(|_| number.is_some_and(|number| number.bare && number.quantity.value < 120.0));
        let only_one = by_unit.first().filter(|first| by_unit.iter().all(|label| label.is_like(first)));
        let nearby = [
            self.phrase_at(Some(words.end)),
            in_number,
            self.phrase_at(self.sentence.before(words.start)),
            self.implied_at(role),
            self.listed_after(words.end).first().and_then(|phrase| self.numeric(phrase)),
        ];
        nearby
            .into_iter()
            .flatten()
            .chain(earlier)
            .chain(only_one.copied().cloned())
            .chain(by_age)
            .find(suits)
    }

    /// The attributes in "Math and Reading over 80", before the word at `at`.
    pub(super) fn listed_before(&self, at: usize) -> Vec<Arc<Label>> {
        let sentence = &self.sentence;
        let Some(last) = self.phrase_holding(sentence.before(at)) else { return Vec::new() };
        let earlier = |phrase: &&Phrase| {
            let joint = sentence.before(phrase.words.start).filter(|at| sentence.words[*at].is_break())?;
            self.phrase_holding(sentence.before(joint)).filter(|_| !sentence.is_or(joint))
        };
        let listed: Vec<&Phrase> = std::iter::successors(Some(last), earlier).collect();
        let start = listed[listed.len() - 1].words.start.saturating_sub(1);
        let says_all =
            (start..at).any(|at| matches!(sentence.lower(at).as_str(), "both" | "all" | "都" | "同时"));
        let labels: Vec<Arc<Label>> = listed.iter().rev().filter_map(|phrase| self.numeric(phrase)).collect();
        let unit = |label: &Arc<Label>| self.unit_of(label);
        // After "by", the list is of what to show.
        let are_alike = unique(labels.iter().map(unit)).len() == 1 && !sentence.follows(start + 1, &[By]);
        if says_all || are_alike { labels } else { Vec::new() }
    }

    /// The attributes in "80 in Math and Reading", from the word at `at`.
    pub(super) fn listed_after(&self, at: usize) -> Vec<&Phrase> {
        let sentence = &self.sentence;
        let later = |phrase: &&Phrase| {
            let next = (phrase.words.end..sentence.words.len()).find(|at| !sentence.words[*at].is_break())?;
            let is_compared = |own: &&Phrase| {
                sentence.from(own.words.end).is_some_and(|at| sentence.words[at].is(&BEFORE_LIMIT))
            };
            self.phrase_holding(Some(next)).filter(|own| !is_compared(own))
        };
        let first = self
            .phrase_holding(sentence.from(at))
            .filter(|_| matches!(sentence.lower(at).as_str(), "in" | "of"));
        std::iter::successors(first, later).take_while(|phrase| self.numeric(phrase).is_some()).collect()
    }
}
