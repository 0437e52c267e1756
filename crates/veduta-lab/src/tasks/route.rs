//! A walk along links, as hops to read, queries to make and words to say.

use itertools::Itertools;
use veduta_core::action::{self, Call, Order, Query};
use veduta_core::text::Language;

use super::bank::{Bank, Concept, Fact, Link};
use super::words::Words;
use crate::task::{Hop, Split};

const MAX_TARGETS: usize = 8;

/// A concept that the walk has come to, and the hops that led there.
#[derive(Clone)]
pub struct Stop<'a> {
    pub concept: &'a Concept,
    pub after: Vec<usize>,
}

pub struct Route<'a> {
    bank: &'a Bank,
    split: Split,
    /// A query need not name its table where there is no other.
    names_table: bool,
    /// Picks each step's kind of link. It outlasts a try, so that the commonest kind does not crowd out the rest.
    kinds: fastrand::Rng,
    pub dag: Vec<Hop>,
    pub queries: Vec<Call>,
    pub stops: Vec<Stop<'a>>,
    /// Each step as a sentence, and the last one's end as a phrase.
    pub sentences: Vec<String>,
    pub phrase: String,
}

pub fn name_of(concept: &Concept, language: Language) -> &str {
    concept.chinese.as_ref().filter(|_| language == Language::Chinese).unwrap_or(&concept.name)
}

/// A label that all of `concepts` have and `words` can say, with each one's fact. Short and everyday labels are likelier.
pub fn shared<'a>(concepts: &[&'a Concept], numeric: bool, words: &mut Words) -> Option<Vec<&'a Fact>> {
    let mut labels = concepts.first()?.facts.iter().map(|fact| fact.label.as_str()).collect_vec();
    words.random.shuffle(&mut labels);
    if words.chance(60) {
        let everyday = Words::new(Language::Chinese, 0);
        labels.sort_by_cached_key(|label| everyday.label(label).is_none());
    }
    let usable = |label: &str| {
        let facts = concepts.iter().map(|concept| concept.fact(label)).collect::<Option<Vec<_>>>()?;
        let units = facts.iter().map(|fact| Some(&fact.quantity.as_ref()?.unit));
        let is_comparable = units.clone().all(|unit| unit.is_some()) && units.clone().all_equal();
        let said = words.label(label).filter(|_| is_comparable || !numeric)?;
        let is_shared = concepts[0]
            .facts
            .iter()
            .any(|own| own.label != label && words.label(&own.label).as_ref() == Some(&said));
        (!is_shared).then_some((said.split(' ').count(), facts))
    };
    labels.into_iter().filter_map(usable).take(3).min_by_key(|(length, _)| *length).map(|(_, facts)| facts)
}

/// What sort of figure a fact is, which decides the words for more and less of it.
#[derive(PartialEq)]
pub enum Measure {
    Count,
    Level,
    Size,
}

impl Measure {
    pub fn of(fact: &Fact) -> Self {
        match &fact.quantity {
            Some(own) if veduta_reader::is_averaged(&fact.label, &own.unit) => Self::Level,
            Some(own) if own.unit.is_empty() && own.step >= 1.0 && fact.label.ends_with('s') => Self::Count,
            _ => Self::Size,
        }
    }

    fn rule(&self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Level => "level",
            Self::Size => "size",
        }
    }
}

pub fn size_of(fact: &Fact) -> f64 {
    fact.quantity.as_ref().map_or(f64::NAN, |quantity| quantity.value)
}

impl<'a> Route<'a> {
    pub fn new(
        bank: &'a Bank,
        split: Split,
        names_table: bool,
        form: u64,
        words: &mut Words,
    ) -> Option<Self> {
        let concept =
            words.random.choice(bank.concepts.iter().filter(|own| own.split == split).collect_vec())?;
        let (stops, phrase) =
            (vec![Stop { concept, after: Vec::new() }], name_of(concept, words.language).to_owned());
        let sentences = vec![words.set("whom", &phrase).say("route.start")];
        Some(Self {
            bank,
            split,
            names_table,
            kinds: fastrand::Rng::with_seed(form),
            dag: Vec::new(),
            queries: Vec::new(),
            stops,
            sentences,
            phrase,
        })
    }

    pub fn here(&self) -> &Stop<'a> {
        self.stops.last().expect("a route has its start")
    }

    pub fn read(&mut self, stop: &Stop, label: &str, answer: &str) -> usize {
        let (subject, source) = (stop.concept.name.clone(), stop.concept.source.clone());
        self.dag.push(Hop {
            subject,
            label: label.to_owned(),
            answer: answer.to_owned(),
            source,
            after: stop.after.clone(),
        });
        self.dag.len() - 1
    }

    /// The rows' names and some labels. None on a source that has no table.
    pub fn query(&self, labels: &[&str]) -> Option<Query> {
        let (table, names) = self.here().concept.row_of.clone()?;
        let columns = [names].into_iter().chain(labels.iter().map(|label| (*label).to_owned())).collect();
        Some(Query { table: self.names_table.then_some(table), columns, ..Query::default() })
    }

    /// Reads a link from here that stays inside the split, and sets the slot `relation`.
    pub fn link(&mut self, words: &mut Words) -> Option<(action::Link, Vec<Stop<'a>>)> {
        let here = self.here().clone();
        let kind = self.kinds.choice(self.bank.kinds_of_link.get(&here.concept.domain)?)?;
        let stays = |link: &&Link| {
            link.targets.len() <= MAX_TARGETS
                && link.targets.iter().all(|(target, _)| self.bank.concepts[*target].split == self.split)
        };
        let link = here.concept.links.iter().find(|link| link.label == *kind).filter(stays)?;
        // A key under a heading says enough by itself.
        let parts = kind.split(' ').collect_vec();
        let said =
            words.label(&if parts.len() > 3 { parts[parts.len() - 2..].join(" ") } else { kind.clone() })?;
        // "Exports - partners" are export partners.
        // "Trails to" is no noun.
        let ends_open =
            veduta_core::text::tokens(&said).last().is_some_and(veduta_core::lexicon::is_function_word);
        let said = if ends_open { words.set("m", said).say("relation.quoted") } else { said };
        words.set("relation", if kind.contains(" - ") { said.replacen("s ", " ", 1) } else { said });
        let bank = self.bank;
        let stop = |(target, written): &(usize, String)| Stop {
            concept: &bank.concepts[*target],
            after: vec![self.read(&here, &link.label, written)],
        };
        let stops = link.targets.iter().map(stop).collect();
        Some((action::Link { from: here.concept.name.clone(), by: link.label.clone() }, stops))
    }

    /// Follows a link to its only target, or to the largest or smallest in some figure. Gives the hops that it took.
    pub fn step(&mut self, words: &mut Words) -> Option<usize> {
        let (link, targets) = self.link(words)?;
        let (stop, query, rule) = if let [only] = &targets[..] {
            (only.clone(), self.query(&[]), "only")
        } else {
            let facts = shared(&targets.iter().map(|stop| stop.concept).collect_vec(), true, words)?;
            let (sign, order, rule) = if words.chance(70) {
                (1.0, Order::Descending, "most")
            } else {
                (-1.0, Order::Ascending, "least")
            };
            let best = (0..facts.len())
                .max_set_by(|a, b| (sign * size_of(facts[*a])).total_cmp(&(sign * size_of(facts[*b]))));
            let concept = targets[best.into_iter().exactly_one().ok()?].concept;
            let after = targets
                .iter()
                .zip(&facts)
                .map(|(stop, fact)| self.read(stop, &fact.label, &fact.value))
                .collect();
            let (measure, sort) = (words.label(&facts[0].label)?, Measure::of(facts[0]).rule());
            words.set("m", measure).keep("most", &format!("{sort}.{rule}"));
            let query =
                self.query(&[&facts[0].label]).map(|own| Query { order: Some(order), limit: Some(1), ..own });
            (Stop { concept, after }, query, rule)
        };
        if self.stops.iter().any(|earlier| earlier.concept.name == stop.concept.name) {
            return None;
        }
        self.queries.extend(query.map(|own| Query { linked: Some(link), ..own }.into()));
        self.sentences.push(words.say(&format!("route.{rule}")));
        self.phrase = words.set("whom", &self.phrase).say(&format!("phrase.{rule}"));
        self.stops.push(stop);
        Some(if rule == "only" { 1 } else { 2 })
    }
}
