//! Filtering by number, sorting, and keeping the top few.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use veduta_core::action::Order;
use veduta_core::lexicon::concepts;
use veduta_core::quantity::{self, Located, Quantity};
use veduta_core::text::has_han;
use veduta_core::{date, unit};

use super::attributes::{Label, Subject, Vocabulary};
use super::phrases::Phrase;
use super::values;
use super::words::{Kind, Sentence};

/// The subjects so far, and what is known of the request.
pub struct Narrowing<'a, 'b> {
    pub sentence: &'a mut Sentence<'b>,
    pub subjects: &'a mut Vec<Subject>,
    pub phrases: &'a [Phrase],
    pub vocabulary: &'a Vocabulary,
    pub year: Option<u16>,
    /// Attributes that the request only implies, or only filters by. They are shown too.
    pub implied: Vec<Arc<Label>>,
    pub remarks: Vec<String>,
}

pub struct Sorting {
    pub label: Arc<Label>,
    pub order: Order,
    /// All values are in one unit, so bars can show them.
    pub has_one_unit: bool,
}

/// "from 2020 to 2023", as the words and the years.
pub fn time_span(sentence: &Sentence) -> Option<(Range<usize>, RangeInclusive<f64>)> {
    (0..sentence.words.len().saturating_sub(2)).find_map(|at| {
        let year = |at: usize| sentence.words[at].name().and_then(date::parse).map(|moment| moment.day_first);
        let joins =
            matches!(sentence.lower(at + 1).as_str(), "to" | "through" | "until" | "-" | "–" | "到" | "至")
                || (at > 0 && sentence.words[at - 1].is(&["between"]));
        Some((at..at + 3, year(at)?..=year(at + 2).filter(|_| joins)?))
    })
}

pub fn measure(subject: &Subject, label: &Label, year: Option<u16>) -> Option<Quantity> {
    let entry = subject.under(label, year)?;
    let as_date = || {
        date::parse(values::shown(&entry.field.text)).filter(|moment| {
            moment.day_first.to_bits() == moment.month_first.to_bits()
                || moment.day_first.is_nan() != moment.month_first.is_nan()
        })
    };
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
    values::quantity_of(&entry).or_else(|| {
        let moment = as_date()?;
        Some(Quantity { value: moment.day_first.max(moment.month_first), unit: unit(), step: 0.0 })
    })
}

impl Narrowing<'_, '_> {
    fn measures(&self, label: &Label) -> Vec<Option<Quantity>> {
        self.subjects.iter().map(|subject| measure(subject, label, self.year)).collect()
    }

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

    fn phrase_at(&self, at: Option<usize>) -> Option<Arc<Label>> {
        self.numeric(self.phrases.iter().find(|phrase| at.is_some_and(|at| phrase.words.contains(&at)))?)
    }

    pub fn implied_by(&self, words: &[&str]) -> Option<Arc<Label>> {
        let named = |exact: bool| {
            words.iter().find_map(|word| {
                let found = self.vocabulary.matching(&concepts(word)).into_iter();
                found
                    .filter(|(_, excess)| *excess < if exact { 0.9 } else { 2.5 })
                    .map(|(label, _)| label)
                    .find(|label| self.is_numeric(label))
            })
        };
        named(true).or_else(|| named(false))
    }

    fn implied_at(&self, at: usize) -> Option<Arc<Label>> {
        if let Kind::Role(role) = &self.sentence.words[at].kind {
            self.implied_by(&role.implies)
        } else {
            None
        }
    }

    fn number_at(&self, at: Option<usize>) -> Option<(usize, Located)> {
        at.and_then(|at| match &self.sentence.words.get(at).filter(|word| !word.used)?.kind {
            Kind::Number(number) => Some((at, number.clone())),
            _ => None,
        })
    }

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

    fn left_out(&mut self, label: &Label, titles: &[String]) {
        if !titles.is_empty() {
            let more =
                if titles.len() > 8 { format!(" and {} more", titles.len() - 8) } else { String::new() };
            self.remarks.push(format!(
                "Left out for want of a comparable \"{}\": {}{more}.",
                label.shown(),
                titles[..titles.len().min(8)].join(", ")
            ));
        }
    }

    /// Applies each "over 5 km", "between 2 and 4" and "larger than Mars". One that fits no attribute is an error.
    pub fn filter(&mut self, named: &[Subject]) -> Result<(), String> {
        for at in 0..self.sentence.words.len() {
            let Kind::Role(role) = self.sentence.words[at].kind.clone() else { continue };
            let holds: fn(f64, f64) -> bool = match role.name {
                _ if self.sentence.words[at].used => continue,
                "above" => |value, limit| value > limit,
                "below" => |value, limit| value < limit,
                "at-least" | "or-more" | "between" => |value, limit| value >= limit,
                "at-most" | "or-less" => |value, limit| value <= limit,
                _ => continue,
            };
            let place = if role.name.starts_with("or-") {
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
                place.filter(|_| number.is_some() || (rival.is_some() && role.name != "between"))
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
            let upper = self.number_at(Some(place + 2)).filter(|_| role.name == "between");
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

    fn find_role(&self, roles: &[&str]) -> Option<usize> {
        self.sentence.words.iter().position(|word| !word.used && word.is(roles))
    }

    /// The attribute to sort by, and which way, if the request asks for an order.
    fn wanted_order(&self) -> Option<(Option<Arc<Label>>, Order)> {
        let extreme = self.find_role(&["most", "least"]);
        extreme.or(self.find_role(&["top", "bottom", "rank", "in-order", "ascending", "descending"]))?;
        let is = |at: Option<usize>, roles: &[&str]| at.is_some_and(|at| self.sentence.words[at].is(roles));
        let order = match self.find_role(&["ascending", "descending"]).or(extreme) {
            stated @ Some(_) => is(stated, &["ascending", "least"]),
            None => self.sentence.has(&["bottom", "in-order"]) && !self.sentence.has(&["top"]),
        };
        let after_by = (0..self.sentence.words.len())
            .filter(|at| self.sentence.words[*at].is(&["by", "in-order"]))
            .find_map(|at| self.phrase_at(self.sentence.from(at + 1)));
        let (beside, implied) = extreme.map_or((None, None), |at| {
            let next = if has_han(&self.sentence.lower(at)) {
                self.sentence.before(at)
            } else {
                self.sentence.from(at + 1)
            };
            (self.phrase_at(next), self.implied_at(at))
        });
        // "The cheapest cakes, by weight" is about price; "the largest, by population" is about population.
        let is_specific = extreme.is_some_and(
            |at| matches!(&self.sentence.words[at].kind, Kind::Role(role) if role.implies.len() == 1),
        );
        let chosen = if is_specific { [beside, implied, after_by] } else { [beside, after_by, implied] };
        let is_vague = extreme.is_none_or(
            |at| matches!(&self.sentence.words[at].kind, Kind::Role(role) if role.implies.len() != 1),
        );
        let any = self.phrases.iter().find_map(|phrase| self.numeric(phrase)).filter(|_| is_vague);
        // "In order, with their weights" asks for the subjects' own sequence, and not for an order by weight.
        let is_bare = ["in order,", "in order."].iter().any(|words| self.sentence.text.contains(words))
            && extreme.is_none()
            && !self.sentence.has(&["by", "top", "bottom", "rank"]);
        let own = if is_bare { self.implied_by(&["order", "position", "distance"]) } else { None };
        Some((
            own.or(chosen.into_iter().flatten().next()).or(any),
            if order { Order::Ascending } else { Order::Descending },
        ))
    }

    /// Which places of the sorted list to keep.
    fn wanted_places(&mut self, noun: Option<&Range<usize>>, is_chosen: bool) -> Option<Range<usize>> {
        let cue = self.find_role(&["top", "bottom"]).or(self.find_role(&["most", "least"]))?;
        let is_count = |(_, number): &(usize, Located)| {
            number.quantity.step == 1.0 && (1.0..=1000.0).contains(&number.quantity.value)
        };
        let near = [
            self.sentence.from(cue + 1),
            self.sentence.before(cue),
            noun.and_then(|noun| self.sentence.before(noun.start)),
            self.sentence.from(0),
        ];
        let anywhere = (0..self.sentence.words.len()).map(Some);
        let count = near.into_iter().chain(anywhere).find_map(|at| self.number_at(at).filter(is_count));
        let ordinal = self.sentence.words.iter().enumerate().find_map(|(at, word)| {
            if let Kind::Ordinal(place) = word.kind { Some((at, place)) } else { None }
        });
        let last_word = noun.map(|noun| self.sentence.lower(noun.end - 1));
        let is_singular = last_word
            .map_or(self.sentence.lower(0).starts_with("wh") || has_han(self.sentence.text), |word| {
                !word.ends_with('s') && word != "people"
            });
        let only_orders =
            self.sentence.has(&["first", "rank", "in-order", "ascending", "descending", "compare", "versus"])
                || self.sentence.words[cue].is(&["top", "bottom"]);
        let places = match (count, ordinal) {
            (Some((at, number)), _) => Some((at, 0..number.quantity.value as usize)),
            (None, Some((at, place))) => Some((at, place.checked_sub(1)?..place)),
            (None, None) => {
                (is_singular && !only_orders && !(is_chosen && noun.is_none())).then_some((cue, 0..1))
            }
        }?;
        let measured = [self.sentence.from(cue + 1), self.sentence.before(cue)]
            .map(|at| self.phrases.iter().find(|phrase| at.is_some_and(|at| phrase.words.contains(&at))));
        let marked = measured
            .into_iter()
            .flatten()
            .map(|phrase| phrase.words.clone())
            .chain([cue..cue + 1, places.0..places.0 + 1]);
        marked.for_each(|words| self.sentence.take(words, true));
        Some(places.1)
    }

    pub fn sort(&mut self, noun: Option<&Range<usize>>, is_chosen: bool) -> Result<Option<Sorting>, String> {
        let Some((label, order)) = self.wanted_order() else { return Ok(None) };
        let needs_order = self.find_role(&["most", "least", "top", "bottom"]);
        let Some(label) = label else {
            let follows_by = |phrase: &&Phrase| {
                self.sentence.before(phrase.words.start).is_some_and(|at| self.sentence.words[at].is(&["by"]))
            };
            if let Some(phrase) = self.phrases.iter().find(follows_by) {
                return Err(format!(
                    "\"{}\" cannot be ordered, since its values are not numbers or dates; write them so, such as \"65 s\"",
                    phrase.labels[0].shown()
                ));
            }
            let unclear = |at| {
                format!(
                    "nothing says what \"{}\" is measured by; add \"by\" and an attribute that the source has",
                    self.sentence.lower(at)
                )
            };
            return needs_order.map_or(Ok(None), |at| Err(unclear(at)));
        };
        if needs_order.is_none()
            && self.sentence.has(&["in-order"])
            && !self.sentence.text.contains("order of")
            && !self.sentence.has(&["by"])
        {
            self.remarks.push(format!(
                "The order is by {}; say \"in order of\" an attribute for another.",
                label.shown()
            ));
        }
        let places = self.wanted_places(noun, is_chosen);
        let measures = self.measures(&label);
        let units: Vec<&String> = measures.iter().flatten().map(|quantity| &quantity.unit).collect();
        let usual = units
            .iter()
            .take(50)
            .max_by_key(|unit| units.iter().take(50).filter(|other| other == unit).count())
            .copied()
            .cloned()
            .unwrap_or_default();
        let key = |quantity: Quantity| {
            Some((quantity.value * unit::conversion(&quantity.unit, &usual)?, quantity.unit))
        };
        if let Some(odd) = measures
            .iter()
            .position(|measure| measure.clone().is_some_and(|quantity| key(quantity).is_none()))
        {
            return Err(format!(
                "\"{}\" cannot be ordered, since {} gives it in another kind of unit than the rest",
                label.shown(),
                self.subjects[odd].title
            ));
        }
        let mut keyed: Vec<_> =
            measures.into_iter().map(|measure| measure.and_then(key)).zip(self.subjects.drain(..)).collect();
        let signed = |key: &Option<(f64, String)>| {
            key.as_ref()
                .map_or(f64::INFINITY, |(value, _)| if order == Order::Descending { -value } else { *value })
        };
        keyed.sort_by(|a, b| signed(&a.0).total_cmp(&signed(&b.0)));
        if let Some(places) = places {
            let unmeasured: Vec<String> =
                keyed.extract_if(.., |(key, _)| key.is_none()).map(|(_, subject)| subject.title).collect();
            self.left_out(&label, &unmeasured);
            let last = keyed.get(places.end - 1).map(|(key, _)| signed(key));
            let tied: Vec<&str> = keyed
                .iter()
                .skip(places.end)
                .take_while(|(key, _)| Some(signed(key)) == last)
                .take(8)
                .map(|(_, subject)| subject.title.as_str())
                .collect();
            self.remarks.extend(
                (!tied.is_empty())
                    .then(|| format!("Tied for the last place, and not shown: {}.", tied.join(", "))),
            );
            keyed = keyed.into_iter().take(places.end).skip(places.start).collect();
        }
        let has_one_unit =
            veduta_core::outcome::unique(keyed.iter().filter_map(|(key, _)| Some(&key.as_ref()?.1))).len()
                <= 1;
        self.subjects.extend(keyed.into_iter().map(|(_, subject)| subject));
        self.implied.push(label.clone());
        Ok(Some(Sorting { label, order, has_one_unit }))
    }
}
