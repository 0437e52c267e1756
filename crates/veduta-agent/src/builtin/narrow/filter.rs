//! Keeping the subjects whose value passes a threshold.

use std::ops::Range;
use std::sync::Arc;

use veduta_core::quantity::{self, Located, Quantity};
use veduta_core::unit;

use super::{Narrowing, measure};
use crate::builtin::attributes::{Label, Subject};
use crate::builtin::roles::AFTER_LIMIT;
use crate::builtin::roles::Sense::{Above, AtLeast, AtMost, Below, Between, OrLess, OrMore};
use crate::builtin::values;
use crate::builtin::words::Kind;

impl Narrowing<'_, '_> {
    /// The attribute that a comparison with `number` is about.
    fn compared(&self, role: usize, words: &Range<usize>, number: Option<&Located>) -> Option<Arc<Label>> {
        let unit_of = |label: &Label| {
            self.subjects
                .iter()
                .find_map(|subject| measure(subject, label, self.year))
                .map(|quantity| quantity.unit)
        };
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
        let nearby = [
            self.phrase_at(Some(words.end)),
            in_number,
            self.phrase_at(self.sentence.before(words.start)),
            self.implied_at(role),
        ];
        nearby.into_iter().flatten().chain(earlier).chain(by_unit.cloned()).find(suits)
    }

    /// A threshold in the terms of one subject's value. "Over 4" under "Revenue (€m)" means 4 million.
    fn threshold(number: &Located, value: &Quantity, as_written: Option<f64>) -> Option<f64> {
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

    fn keep(&mut self, label: Arc<Label>, test: impl Fn(&Quantity, Option<f64>) -> Option<bool>) {
        let (year, mut unknown) = (self.year, Vec::new());
        self.subjects.retain(|subject| {
            let written = subject.under(&label, year).and_then(|entry| {
                quantity::parse(values::shown(&entry.field.text), entry.record.notation, None)
            });
            let verdict = measure(subject, &label, year)
                .and_then(|value| test(&value, written.map(|written| written.value)));
            unknown.extend(verdict.is_none().then(|| subject.title.clone()));
            verdict == Some(true)
        });
        self.left_out(&label, &unknown);
        self.implied.push(label);
    }

    /// Applies each "over 5 km", "between 2 and 4" and "larger than Mars". One that fits no attribute is an error.
    pub fn filter(&mut self, named: &[Subject]) -> Result<(), String> {
        for at in 0..self.sentence.words.len() {
            let Kind::Role(role) = self.sentence.words[at].kind.clone() else { continue };
            let holds: fn(f64, f64) -> bool = match role.sense {
                _ if self.sentence.words[at].used => continue,
                Above => |value, limit| value > limit,
                Below => |value, limit| value < limit,
                AtLeast | OrMore | Between => |value, limit| value >= limit,
                AtMost | OrLess => |value, limit| value <= limit,
                _ => continue,
            };
            let place = if AFTER_LIMIT.contains(&role.sense) {
                self.sentence.before(at)
            } else {
                self.sentence.from(at + 1)
            };
            let rival = place.and_then(|place| {
                named.iter().find(|subject| {
                    self.sentence.words[place].name().is_some_and(|name| subject.is_called(name))
                })
            });
            let number = self.number_at(place).map(|(_, number)| number);
            let Some(place) =
                place.filter(|_| number.is_some() || (rival.is_some() && role.sense != Between))
            else {
                continue;
            };
            let is_numeral = |at: Option<usize>| {
                at.is_some_and(|at| {
                    self.sentence.lower(at).starts_with(|c| "零一二两三四五六七八九十百千万亿".contains(c))
                })
            };
            if is_numeral(Some(place)) && (is_numeral(Some(place + 1)) || is_numeral(place.checked_sub(1))) {
                return Err("a number is spelt out at length; write it in digits, such as 1.2亿".into());
            }
            let upper = self.number_at(Some(place + 2)).filter(|_| role.sense == Between);
            let words = at.min(place)..upper.as_ref().map_or(at.max(place), |(end, _)| *end) + 1;
            let last = upper.as_ref().map(|(_, upper)| upper).or(number.as_ref());
            let label = self.compared(at, &words, last).ok_or_else(|| {
                format!("it is unclear what \"{}\" measures; name the attribute", self.sentence.slice(&words))
            })?;
            let fixed = rival.and_then(|rival| measure(rival, &label, self.year));
            let lower = number.clone().map(|lower| match last.filter(|_| lower.bare) {
                // In "between 1 and 5 million", the scale and unit are said once.
                Some(upper) if upper.scaled => Located {
                    quantity: Quantity {
                        value: lower.quantity.value
                            * 10f64.powi((upper.quantity.value.log10() / 3.0) as i32 * 3),
                        ..upper.quantity.clone()
                    },
                    ..upper.clone()
                },
                Some(upper) => Located {
                    quantity: Quantity { value: lower.quantity.value, ..upper.quantity.clone() },
                    ..upper.clone()
                },
                None => lower,
            });
            self.keep(label, |value, written| {
                let limit = match (&lower, &fixed) {
                    (Some(number), _) => Self::threshold(number, value, written)?,
                    (None, fixed) => fixed
                        .as_ref()
                        .and_then(|fixed| Some(fixed.value * unit::conversion(&fixed.unit, &value.unit)?))?,
                };
                let under_upper = upper.as_ref().map_or(Some(true), |(_, upper)| {
                    Some(value.value <= Self::threshold(upper, value, written)?)
                })?;
                Some(holds(value.value, limit) && under_upper)
            });
            let attribute = self
                .phrases
                .iter()
                .find(|phrase| phrase.words.start == words.end)
                .map(|phrase| phrase.words.end);
            self.sentence.take(words.start..attribute.unwrap_or(words.end), true);
        }
        Ok(())
    }
}
