//! Ordering the subjects, and keeping the places asked for.

use std::ops::Range;
use std::sync::Arc;

use veduta_core::action::Order;
use veduta_core::quantity::{Located, Quantity};
use veduta_core::text::has_han;
use veduta_core::unit;

use super::{Narrowing, measure};
use crate::builtin::attributes::Label;
use crate::builtin::phrases::Phrase;
use crate::builtin::roles::Sense;
use crate::builtin::roles::Sense::{
    Ascending, Bottom, By, Compare, Descending, First, InOrder, Least, Most, Rank, Top, Versus,
};
use crate::builtin::words::Kind;

pub struct Sorting {
    pub label: Arc<Label>,
    pub order: Order,
    /// All values are in one unit, so bars can show them.
    pub has_one_unit: bool,
}

impl Narrowing<'_, '_> {
    fn measures(&self, label: &Label) -> Vec<Option<Quantity>> {
        self.subjects.iter().map(|subject| measure(subject, label, self.year)).collect()
    }

    fn find_role(&self, senses: &[Sense]) -> Option<usize> {
        self.sentence.words.iter().position(|word| !word.used && word.is(senses))
    }

    /// The attribute to sort by, and which way, if the request asks for an order.
    fn wanted_order(&self) -> Option<(Option<Arc<Label>>, Order)> {
        let extreme = self.find_role(&[Most, Least]);
        extreme.or(self.find_role(&[Top, Bottom, Rank, InOrder, Ascending, Descending]))?;
        let is =
            |at: Option<usize>, senses: &[Sense]| at.is_some_and(|at| self.sentence.words[at].is(senses));
        let order = match self.find_role(&[Ascending, Descending]).or(extreme) {
            stated @ Some(_) => is(stated, &[Ascending, Least]),
            None => self.sentence.has(&[Bottom, InOrder]) && !self.sentence.has(&[Top]),
        };
        let after_by = (0..self.sentence.words.len())
            .filter(|at| self.sentence.words[*at].is(&[By, InOrder]))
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
            && !self.sentence.has(&[By, Top, Bottom, Rank]);
        let own = if is_bare { self.implied_by(&["order", "position", "distance"]) } else { None };
        Some((
            own.or(chosen.into_iter().flatten().next()).or(any),
            if order { Order::Ascending } else { Order::Descending },
        ))
    }

    /// Which places of the sorted list to keep.
    fn wanted_places(&mut self, noun: Option<&Range<usize>>, is_chosen: bool) -> Option<Range<usize>> {
        let cue = self.find_role(&[Top, Bottom]).or(self.find_role(&[Most, Least]))?;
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
        let only_orders = self.sentence.has(&[First, Rank, InOrder, Ascending, Descending, Compare, Versus])
            || self.sentence.words[cue].is(&[Top, Bottom]);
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
        let needs_order = self.find_role(&[Most, Least, Top, Bottom]);
        let Some(label) = label else {
            let follows_by = |phrase: &&Phrase| {
                self.sentence.before(phrase.words.start).is_some_and(|at| self.sentence.words[at].is(&[By]))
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
            && self.sentence.has(&[InOrder])
            && !self.sentence.text.contains("order of")
            && !self.sentence.has(&[By])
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
            veduta_core::unique(keyed.iter().filter_map(|(key, _)| Some(&key.as_ref()?.1))).len() <= 1;
        self.subjects.extend(keyed.into_iter().map(|(_, subject)| subject));
        self.implied.push(label.clone());
        Ok(Some(Sorting { label, order, has_one_unit }))
    }
}
