//! Ordering the subjects, and keeping the places asked for.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use veduta_core::action::Order;
use veduta_core::quantity::{Located, Quantity};
use veduta_core::text::{has_han, name_key};
use veduta_core::unit;

use super::{Narrowing, is_time, measure};
use crate::builtin::attributes::{Label, Subject};
use crate::builtin::phrases::{Phrase, concepts_of, leftovers};
use crate::builtin::roles::Sense;
use crate::builtin::roles::Sense::{
    And, Ascending, Bottom, By, Compare, Descending, First, InOrder, Least, Most, Rank, Top, Versus,
};
use crate::builtin::values;
use crate::builtin::words::Kind;

/// A subject, after its value and that value's own unit.
type Ranked = (Option<(f64, String)>, Subject);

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
        let is_about_time = extreme.is_some_and(|at| self.implies(at).contains(&"date"));
        let fits = |label: &Arc<Label>| is_vague && (!is_about_time || is_time(self.subjects, label));
        let any = self.phrases.iter().filter_map(|phrase| self.numeric(phrase)).find(fits);
        // "In order, with their weights" asks for the subjects' own sequence, and not for an order by weight.
        let is_bare = ["in order,", "in order."].iter().any(|words| self.sentence.text.contains(words))
            && extreme.is_none()
            && !self.sentence.has(&[By, Top, Bottom, Rank]);
        let own = if is_bare { self.implied_by(&["order", "position", "distance"]) } else { None };
        let label = own.or(chosen.into_iter().flatten().next()).or(any);
        let is_undirected = self.find_role(&[Most, Least, Top, Bottom, Ascending, Descending]).is_none();
        let rises = match &label {
            Some(label) if is_undirected && is_time(self.subjects, label) => true,
            Some(label) if self.find_role(&[Ascending, Descending]).is_none() => {
                order != extreme.is_some_and(|at| self.is_reversed(at, label))
            }
            _ => order,
        };
        Some((label, if rises { Order::Ascending } else { Order::Descending }))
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
            || (self.sentence.words[cue].is(&[Top, Bottom]) && noun.is_none_or(|noun| noun.start != cue + 1));
        let places = match (count, ordinal) {
            (Some((at, number)), _) if number.quantity.unit == "%" => Some((
                at,
                0..(self.subjects.len() as f64 * number.quantity.value / 100.0).ceil().max(1.0) as usize,
            )),
            (Some((at, number)), _) => Some((at, 0..number.quantity.value as usize)),
            (None, Some((at, place))) => Some((at, place.checked_sub(1)?..place)),
            (None, None) => {
                (is_singular && !only_orders && !(is_chosen && noun.is_none())).then_some((cue, 0..1))
            }
        }?;
        let measured =
            [self.sentence.from(cue + 1), self.sentence.before(cue)].map(|at| self.phrase_holding(at));
        let mut marked: Vec<_> = measured.into_iter().flatten().map(|phrase| phrase.words.clone()).collect();
        // The count takes its measure word along: 前两名.
        let counted = usize::from(matches!(self.sentence.lower(places.0 + 1).as_str(), "名" | "位"));
        marked.extend([cue..cue + 1, places.0..places.0 + 1 + counted]);
        marked.into_iter().for_each(|words| self.sentence.take(words, true));
        Some(places.1)
    }

    /// The attribute in "the largest of each kind", within whose values the places are counted.
    fn grouping(&mut self, noun: Option<&Range<usize>>, cue: usize) -> Result<Option<Arc<Label>>, String> {
        for at in 0..self.sentence.words.len() {
            if !matches!(self.sentence.lower(at).as_str(), "each" | "every" | "per" | "各" | "各个" | "每个")
            {
                continue;
            }
            if at < cue && noun.is_some_and(|noun| noun.start == at + 1) {
                return Err(
                    "\"each\" comes before the subjects; ask as in \"the largest city of each province\""
                        .into(),
                );
            }
            // In "with each one's colour", a list of attributes follows.
            let is_listed = at > 0 && matches!(self.sentence.lower(at - 1).as_str(), "with" | "and");
            if let Some(phrase) =
                self.phrase_holding(Some(at + 1)).filter(|phrase| phrase.words.start == at + 1 && !is_listed)
            {
                let (words, label) = (at..phrase.words.end, phrase.labels[0].clone());
                self.sentence.take(words, true);
                return Ok(Some(label));
            }
        }
        Ok(None)
    }

    /// In "the highest density" or "the top three by density", words that name nothing in the source.
    fn unknown_measure(&self) -> Option<&str> {
        let is_measure = |words: &Range<usize>| {
            let ends_clause = self.sentence.words.get(words.end).is_none_or(|next| !next.used);
            let is_in_prose = || {
                let wanted = concepts_of(&self.sentence.words[words.clone()]);
                self.subjects.iter().take(3).all(|subject| values::in_prose(subject, &wanted).is_some())
            };
            self.sentence.follows(words.start, &[Most, Least, By])
                && ends_clause
                && self.sentence.slice(words).is_ascii()
                && !is_in_prose()
        };
        leftovers(self.sentence).into_iter().find(is_measure).map(|words| self.sentence.slice(&words))
    }

    /// "The highest and the lowest", "top 3 and bottom 3".
    fn wants_both_ends(&self) -> bool {
        let ends = [[Most, Least], [Top, Bottom]].map(|pair| pair.map(|sense| self.find_role(&[sense])));
        ends.into_iter().any(|ends| match ends {
            [Some(a), Some(b)] => self.sentence.follows(a.max(b), &[And]),
            _ => false,
        })
    }

    /// Keeps `places` of the sorted subjects, or of each group of them.
    fn keep_places(
        &mut self,
        ranked: Vec<Ranked>,
        places: Range<usize>,
        group: Option<&Label>,
    ) -> Vec<Ranked> {
        let mut seen: HashMap<String, (usize, Option<f64>)> = HashMap::new();
        let (mut kept, mut tied) = (Vec::new(), Vec::new());
        for (key, subject) in ranked {
            let kind =
                group.and_then(|label| subject.under(label, None)).map(|entry| name_key(&entry.field.text));
            let (place, last) = seen.entry(kind.unwrap_or_default()).or_default();
            let value = key.as_ref().map(|(value, _)| *value);
            if places.contains(place) {
                *last = value;
                kept.push((key, subject));
            } else if *place >= places.end && *last == value && tied.len() < 8 {
                tied.push(subject.title);
            }
            *place += 1;
        }
        if !tied.is_empty() {
            self.remarks.push(format!("Tied for the last place, and not shown: {}.", tied.join(", ")));
        }
        kept
    }

    pub fn sort(&mut self, noun: Option<&Range<usize>>, is_chosen: bool) -> Result<Option<Sorting>, String> {
        let Some((label, order)) = self.wanted_order() else { return Ok(None) };
        let needs_order = self.find_role(&[Most, Least, Top, Bottom]);
        if let Some(unknown) = needs_order.and_then(|_| self.unknown_measure()) {
            return Err(format!(
                "there is no \"{unknown}\" to order by; name an attribute that the source has"
            ));
        }
        let Some(label) = label else {
            let follows_by = |phrase: &&Phrase| self.sentence.follows(phrase.words.start, &[By]);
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
        if self.wants_both_ends() {
            return Err(
                "the request asks for both ends of an order; ask for each by itself, or rank them all".into(),
            );
        }
        if let Some(word) =
            needs_order.map(|at| self.sentence.lower(at)).filter(|word| word == "best" || word == "worst")
        {
            let end = if order == Order::Descending { "highest" } else { "lowest" };
            self.remarks.push(format!(
                "\"{word}\" is read as the {end} {}; say \"highest\" or \"lowest\" to be sure.",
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
        if places.is_none() {
            let is_unread =
                |(key, subject): &&Ranked| key.is_none() && subject.under(&label, self.year).is_some();
            let unread: Vec<&str> =
                keyed.iter().filter(is_unread).take(8).map(|(_, subject)| subject.title.as_str()).collect();
            if !unread.is_empty() {
                self.remarks.push(format!(
                    "Put last, since their \"{}\" is not one number: {}.",
                    label.shown(),
                    unread.join(", ")
                ));
            }
        }
        if let Some(places) = places {
            let unmeasured: Vec<String> =
                keyed.extract_if(.., |(key, _)| key.is_none()).map(|(_, subject)| subject.title).collect();
            self.left_out(&label, &unmeasured);
            let group = self.grouping(noun, needs_order.unwrap_or(0))?;
            keyed = self.keep_places(keyed, places, group.as_deref());
        }
        let has_one_unit =
            veduta_core::unique(keyed.iter().filter_map(|(key, _)| Some(&key.as_ref()?.1))).len() <= 1;
        self.subjects.extend(keyed.into_iter().map(|(_, subject)| subject));
        self.implied.push(label.clone());
        Ok(Some(Sorting { label, order, has_one_unit }))
    }
}
