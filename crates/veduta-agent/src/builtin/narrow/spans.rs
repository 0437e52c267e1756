//! Tests on dates, and on ranges of values.

use std::ops::Range;
use std::sync::Arc;

use veduta_core::{date, quantity};

use super::filter::{Holds, Test, completed, written};
use super::{Narrowing, measure};
use crate::builtin::attributes::{Label, Subject};
use crate::builtin::roles::AFTER_LIMIT;
use crate::builtin::values;

impl Narrowing<'_, '_> {
    /// "Due before 1 April 2026". Values are compared to the day or month that is given.
    pub(super) fn against_dates(
        &self,
        words: Range<usize>,
        holds: Holds,
        first: usize,
        last: Option<usize>,
    ) -> Result<Test, String> {
        let step = date::precision(&self.sentence.lower(first));
        let in_steps = |years: f64| (years / step + 1e-6).floor();
        let read = |at: usize| {
            let (text, day_first) =
                (self.sentence.lower(at), self.subjects.first().and_then(|subject| subject.day_first));
            let years = date::parse(&text).and_then(|moment| moment.read(day_first));
            years.map(in_steps).ok_or_else(|| {
                format!("\"{text}\" could be read two ways, or is no date; write it as 2026-05-01")
            })
        };
        let (limit, upper) = (read(first)?, last.map(read).transpose()?);
        let is_dated = |label: &&Arc<Label>| {
            let mut entries = self.subjects.iter().take(20).filter_map(|subject| subject.under(label, None));
            entries.any(|entry| date::is_full_date(values::shown(&entry.field.text)))
        };
        let named = self
            .phrases
            .iter()
            .rev()
            .filter(|phrase| phrase.words.end <= words.start)
            .map(|phrase| &phrase.labels[0]);
        let dated: Vec<&Arc<Label>> =
            self.vocabulary.0.iter().map(|(label, _)| label).filter(is_dated).collect();
        let label = named.filter(is_dated).chain(dated.first().copied().filter(|_| dated.len() == 1)).next();
        let label = label.ok_or_else(|| {
            format!(
                "it is unclear which date \"{}\" speaks of; name the attribute",
                self.sentence.slice(&words)
            )
        })?;
        let verdict = |subject: &Subject| {
            let value = in_steps(measure(subject, label, None)?.value);
            Some(holds(value, limit) && upper.is_none_or(|upper| value <= upper))
        };
        Ok(Test { verdicts: self.subjects.iter().map(verdict).collect(), labels: vec![label.clone()], words })
    }

    /// A date or a range that stands with no word of comparison: "issued in March 2026", "aged 30 to 40".
    pub(super) fn within(&self, at: usize) -> Result<Option<Test>, String> {
        let sentence = &*self.sentence;
        let Some((_, number)) = self.number_at(Some(at)) else { return Ok(None) };
        let is_followed = sentence.from(at + 1).is_some_and(|next| sentence.words[next].is(&AFTER_LIMIT));
        let label = self.phrase_at(sentence.before(at)).filter(|_| !is_followed);
        let follows_noun = sentence.before(at).is_some_and(|before| sentence.words[before].selects);
        let is_when = at > 0 && !is_followed && matches!(sentence.lower(at - 1).as_str(), "in" | "on" | "在");
        if sentence.is_date(at) && (label.is_some() || follows_noun && is_when) {
            return self.against_dates(at..at + 1, |value, limit| value == limit, at, None).map(Some);
        }
        let Some(label) = label else { return Ok(None) };
        let text = &sentence.text[number.span.clone()];
        let sides = [" to ", "-", "–", "~", "到", "至"].iter().find_map(|joint| text.split_once(joint));
        let end = |side: &str| quantity::find_all(side, Default::default()).pop();
        let ends = sides
            .filter(|_| number.is_range && label.year.is_none())
            .and_then(|(low, high)| end(low).zip(end(high)));
        let Some((lower, upper)) = ends else { return Ok(None) };
        let lower = completed(lower, &upper);
        let verdict = |subject: &Subject| {
            let value = measure(subject, &label, self.year)?;
            let limit = |number| Self::threshold(number, &value, written(subject, &label, self.year));
            Some((limit(&lower)?..=limit(&upper)?).contains(&value.value))
        };
        let verdicts = self.subjects.iter().map(verdict).collect();
        Ok(Some(Test { words: at..at + 1, labels: vec![label], verdicts }))
    }
}
