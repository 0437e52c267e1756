//! Keeping the subjects whose value passes a threshold.

use std::ops::Range;
use std::sync::Arc;

use veduta_core::quantity::{self, Located, Quantity};
use veduta_core::text::has_han;
use veduta_core::{date, unique, unit};

use super::{Narrowing, measure};
use crate::builtin::attributes::{Label, Subject};
use crate::builtin::roles::AFTER_LIMIT;
use crate::builtin::roles::Sense::{Above, AtLeast, AtMost, Below, Between, Equal, Not, OrLess, OrMore};
use crate::builtin::values;
use crate::builtin::words::Kind;

/// One threshold, and whether each subject passes it. None where its value cannot be compared.
pub(super) struct Test {
    pub(super) words: Range<usize>,
    pub(super) labels: Vec<Arc<Label>>,
    pub(super) verdicts: Vec<Option<bool>>,
}

pub(super) type Holds = fn(f64, f64) -> bool;

fn in_unit_of(other: &Quantity, value: &Quantity) -> Option<f64> {
    Some(other.value * unit::conversion(&other.unit, &value.unit)?)
}

/// A value as its cell has it, before its column's scale.
pub(super) fn written(subject: &Subject, label: &Label, year: Option<u16>) -> Option<f64> {
    let entry = subject.under(label, year)?;
    Some(quantity::parse(values::shown(&entry.field.text), entry.record.notation, None)?.value)
}

/// In "between 1 and 5 million", the scale and unit are said once.
pub(super) fn completed(lower: Located, upper: &Located) -> Located {
    if !lower.bare {
        return lower;
    }
    let scale = if upper.scaled { 10f64.powi((upper.quantity.value.log10() / 3.0) as i32 * 3) } else { 1.0 };
    let quantity = Quantity { value: lower.quantity.value * scale, ..upper.quantity.clone() };
    Located { quantity, ..upper.clone() }
}

impl Narrowing<'_, '_> {
    /// A threshold in the terms of one subject's value. "Over 4" under "Revenue (€m)" means 4 million.
    pub(super) fn threshold(number: &Located, value: &Quantity, as_written: Option<f64>) -> Option<f64> {
        let unit = if number.sure_end < number.span.end { "" } else { &number.quantity.unit };
        let factor =
            if unit.is_empty() || value.unit.is_empty() { 1.0 } else { unit::conversion(unit, &value.unit)? };
        let scale = as_written
            .filter(|written| *written != 0.0 && !number.scaled)
            .map(|written| value.value / written);
        Some(
            number.quantity.value
                * factor
                * scale.filter(|scale| *scale > 999.0 && number.quantity.value.abs() < *scale).unwrap_or(1.0),
        )
    }

    /// "Actual is greater than Budget".
    fn against_attribute(&self, at: usize, place: usize, holds: Holds) -> Option<Test> {
        let (own, other) = (self.phrase_at(self.sentence.before(at))?, self.phrase_at(Some(place))?);
        let verdict = |subject: &Subject| {
            let value = measure(subject, &own, self.year)?;
            Some(holds(value.value, in_unit_of(&measure(subject, &other, self.year)?, &value)?))
        };
        let verdicts = self.subjects.iter().map(verdict).collect();
        Some(Test {
            words: at..self.phrase_holding(Some(place))?.words.end,
            labels: vec![own, other],
            verdicts,
        })
    }

    /// The test that the word at `at` makes, if it makes one.
    fn test(&self, at: usize, named: &[Subject]) -> Result<Option<Test>, String> {
        let (sentence, word) = (&*self.sentence, &self.sentence.words[at]);
        let Kind::Role(role) = &word.kind else { return self.within(at) };
        let holds: Holds = match role.sense {
            _ if word.used => return Ok(None),
            Above => |value, limit| value > limit,
            Below => |value, limit| value < limit,
            AtLeast | OrMore | Between => |value, limit| value >= limit,
            AtMost | OrLess => |value, limit| value <= limit,
            Equal if self.phrase_at(sentence.before(at)).is_some() => |value, limit| value == limit,
            _ => return Ok(None),
        };
        let place = if word.is(&AFTER_LIMIT) {
            // A unit that is not known may stand between: "80 points or more".
            let unit = sentence.before(at).filter(|near| self.number_at(Some(*near)).is_none());
            sentence.before(unit.filter(|unit| self.number_at(unit.checked_sub(1)).is_some()).unwrap_or(at))
        } else {
            sentence.from(at + 1)
        };
        let Some(place) = place else { return Ok(None) };
        if sentence.is_date(place) {
            let last = Some(place + 2).filter(|last| role.sense == Between && sentence.is_date(*last));
            return self
                .against_dates(at.min(place)..last.unwrap_or(at.max(place)) + 1, holds, place, last)
                .map(Some);
        }
        let number = self.number_at(Some(place)).map(|(_, number)| number);
        let is_named =
            |subject: &&Subject| sentence.words[place].name().is_some_and(|name| subject.is_called(name));
        let rival = named.iter().find(is_named).filter(|_| role.sense != Between && !word.is(&AFTER_LIMIT));
        if number.is_none() && rival.is_none() {
            let (said, test) = (sentence.lower(at), self.against_attribute(at, place, holds));
            // "Over" and "<" have other uses, and "more than" has none.
            let only_compares = said.ends_with("than") || has_han(&said);
            return match test {
                _ if role.sense == Between || word.is(&AFTER_LIMIT) => Ok(None),
                None if only_compares => Err(format!(
                    "\"{}\" has nothing to compare with; give a number, a subject or an attribute after it",
                    sentence.slice(&(at..place + 1))
                )),
                test => Ok(test),
            };
        }
        let is_numeral = |at: Option<usize>| {
            at.is_some_and(|at| {
                sentence.lower(at).starts_with(|c| "零一二两三四五六七八九十百千万亿".contains(c))
            })
        };
        if is_numeral(Some(place)) && (is_numeral(Some(place + 1)) || is_numeral(place.checked_sub(1))) {
            return Err("a number is spelt out at length; write it in digits, such as 1.2亿".into());
        }
        let upper = self.number_at(Some(place + 2)).filter(|_| role.sense == Between);
        let words = at.min(place)..upper.as_ref().map_or(at.max(place), |(end, _)| *end) + 1;
        let upper = upper.map(|(_, upper)| upper);
        let label = self.compared(at, &words, upper.as_ref().or(number.as_ref())).ok_or_else(|| {
            format!("it is unclear what \"{}\" measures; name the attribute", sentence.slice(&words))
        })?;
        let lower = number.map(|lower| upper.iter().fold(lower, completed));
        let after = self.listed_after(words.end);
        let further = after.iter().filter_map(|phrase| self.numeric(phrase));
        let labels = unique(self.listed_before(words.start).into_iter().chain([label]).chain(further));
        let attribute = self.phrases.iter().find(|phrase| phrase.words.start == words.end);
        let end = after.last().copied().or(attribute).map_or(words.end, |phrase| phrase.words.end);
        let one_will_do = (words.end..end).any(|at| sentence.is_or(at));
        let passes = |subject: &Subject, label: &Label| {
            let (entry, value) = (subject.under(label, self.year)?, measure(subject, label, self.year)?);
            let fixed = rival.and_then(|rival| measure(rival, label, self.year));
            let threshold = |number| Self::threshold(number, &value, written(subject, label, self.year));
            let limit = lower.as_ref().map_or_else(|| in_unit_of(fixed.as_ref()?, &value), threshold)?;
            // What happened in June 2012 is not after 2012.
            let is_date = date::is_full_date(values::shown(&entry.field.text)) && rival.is_none();
            let own = if is_date { value.value.floor() } else { value.value };
            let under_upper = upper.as_ref().map_or(Some(true), |upper| Some(own <= threshold(upper)?))?;
            let (own, limit) = if self.is_reversed(at, label) { (limit, own) } else { (own, limit) };
            Some(holds(own, limit) && under_upper)
        };
        let verdict = |subject| {
            let verdicts: Vec<Option<bool>> = labels.iter().map(|label| passes(subject, label)).collect();
            let is_decided = verdicts.contains(&Some(one_will_do));
            (is_decided || !verdicts.contains(&None)).then_some(is_decided == one_will_do)
        };
        let verdicts = self.subjects.iter().map(verdict).collect();
        Ok(Some(Test { words: words.start..end, labels, verdicts }))
    }

    /// Applies each "over 5 km", "between 2 and 4" and "larger than Mars". One that fits no attribute is an error.
    pub fn filter(&mut self, named: &[Subject]) -> Result<(), String> {
        // "And" binds closer than "or": a subject must pass every test of one of these.
        let mut alternatives: Vec<Vec<Test>> = Vec::new();
        for at in 0..self.sentence.words.len() {
            let Some(mut test) = self.test(at, named)? else { continue };
            let lead = self.phrase_holding(self.sentence.before(test.words.start));
            let start = lead.map_or(test.words.start, |phrase| phrase.words.start);
            if self.sentence.follows(start, &[Not]) {
                test.verdicts.iter_mut().flatten().for_each(|verdict| *verdict = !*verdict);
            }
            self.sentence.take(start..test.words.end, true);
            let since = alternatives.last().and_then(|tests| tests.last()).map(|last| last.words.end);
            let or = since.and_then(|since| (since..start).find(|at| self.sentence.is_or(*at)));
            or.iter().for_each(|at| self.sentence.take(*at..at + 1, true));
            match alternatives.last_mut().filter(|_| or.is_none()) {
                Some(tests) => tests.push(test),
                None => alternatives.push(vec![test]),
            }
        }
        if alternatives.is_empty() {
            return Ok(());
        }
        let all_are = |tests: &[Test], at, good: fn(Option<bool>) -> bool| {
            tests.iter().all(|test| good(test.verdicts[at]))
        };
        let passes =
            |at| alternatives.iter().any(|tests| all_are(tests, at, |verdict| verdict == Some(true)));
        for tests in &alternatives {
            for test in tests {
                let is_unknown = |at: usize| {
                    !passes(at)
                        && all_are(tests, at, |verdict| verdict != Some(false))
                        && test.verdicts[at].is_none()
                };
                let unknown = self.subjects.iter().enumerate().filter(|(at, _)| is_unknown(*at));
                let titles: Vec<String> = unknown.map(|(_, subject)| subject.title.clone()).collect();
                self.left_out(&test.labels[0], &titles);
                self.implied.extend(test.labels.iter().cloned());
            }
        }
        let mut positions = 0..;
        self.subjects.retain(|_| positions.next().is_some_and(passes));
        Ok(())
    }
}
