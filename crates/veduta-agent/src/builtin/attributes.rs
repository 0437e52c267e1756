//! What subjects say of themselves: their headings, keys and columns.

use std::collections::HashMap;
use std::sync::Arc;

use veduta_core::date::{self, Moment};
use veduta_core::evidence::Field;
use veduta_core::lexicon::{concepts, is_generic};
use veduta_core::text::{capitalised, name_key, split_bracket, stem, tokens};
use veduta_core::{unique, unit};
use veduta_sources::read::is_blank;
use veduta_sources::{Record, Section};

/// The name of a field, taken apart.
#[derive(Debug, PartialEq)]
pub struct Label {
    heading: String,
    key: String,
    heading_concepts: Vec<String>,
    key_concepts: Vec<String>,
    /// From remarks in brackets, and words such as "total": they may be asked for, but need not be.
    optional: Vec<String>,
    pub year: Option<u16>,
}

pub fn year_of(concept: &str) -> Option<u16> {
    concept.parse().ok().filter(|year| (1500..2200).contains(year))
}

fn first_stem(text: &str) -> String {
    tokens(text).first().map(|token| stem(&token.folded)).unwrap_or_default()
}

impl Label {
    fn new(heading: &str, key: &str) -> Self {
        let mut optional = Vec::new();
        let mut year = None;
        let mut telling = |text: &str| {
            let mut name = unit::in_header(text).map_or(text, |(name, ..)| name).to_owned();
            while let Some((open, close)) =
                name.find(['(', '（']).and_then(|open| Some((open, open + name[open..].find([')', '）'])?)))
            {
                optional.extend(concepts(&name[open..close]));
                name.replace_range(open..name.ceil_char_boundary(close + 1), " ");
            }
            let (generic, mut words): (Vec<_>, Vec<_>) =
                concepts(&name).into_iter().partition(|concept| is_generic(concept));
            year = words.iter().find_map(|word| year_of(word)).or(year);
            words.retain(|word| year_of(word).is_none());
            optional.extend(generic);
            words
        };
        let (heading_concepts, key_concepts) = (telling(heading), telling(key));
        Self {
            heading: heading.to_owned(),
            key: key.to_owned(),
            heading_concepts,
            key_concepts,
            optional,
            year,
        }
    }

    /// How much more this label says than `wanted`: 0 for just that, none if it lacks a wanted word.
    pub fn excess(&self, wanted: &[String]) -> Option<f64> {
        let all = || self.key_concepts.iter().chain(&self.heading_concepts);
        wanted.iter().all(|concept| all().chain(&self.optional).any(|own| own == concept)).then_some(())?;
        // A word before those asked for makes it another thing ("school life expectancy") more than one after does.
        let unsaid = |concepts: &[String]| {
            let leading = concepts.iter().position(|concept| wanted.contains(concept)).unwrap_or(0);
            concepts.iter().filter(|concept| !wanted.contains(concept)).count() as f64 + 0.2 * leading as f64
        };
        let by_key = self.key_concepts.iter().any(|concept| wanted.contains(concept));
        let by_optional = !all().any(|concept| wanted.contains(concept));
        if by_optional && all().next().is_some() {
            return None;
        }
        // A heading over a key that answers may only group it; see how the gate reads a lower-case key.
        let heading_weight = if !by_key {
            1.0
        } else if self.key.starts_with(char::is_lowercase) {
            0.2
        } else {
            0.01
        };
        let heading: Vec<String> = self
            .heading_concepts
            .iter()
            .filter(|concept| !by_key || !self.key_concepts.contains(concept))
            .cloned()
            .collect();
        let key_weight =
            if !by_key && self.key_concepts.len() == 1 && self.key.to_lowercase().starts_with("total") {
                0.1
            } else {
                1.0
            };
        Some(key_weight * unsaid(&self.key_concepts) + heading_weight * unsaid(&heading))
    }

    /// The same thing, perhaps for another year or under another heading.
    pub fn is_like(&self, other: &Self) -> bool {
        let own = self.core();
        own == other.core()
            && !own.is_empty()
            && (self.heading_concepts == other.heading_concepts || !(self.leans() || other.leans()))
            || (own.is_empty() && other.core().is_empty() && self.key == other.key)
    }

    /// Its own first word. A table may have both "Price" and "Cost", which are otherwise one concept.
    fn wording(&self) -> String {
        first_stem(if self.key_concepts.is_empty() { &self.heading } else { &self.key })
    }

    /// Its key goes on from its heading, as in "Coal › exports", and names something else without it.
    fn leans(&self) -> bool {
        self.key.starts_with(char::is_lowercase)
            && !self.key_concepts.is_empty()
            && !self.heading_concepts.is_empty()
    }

    /// "Student ID", "学号": it numbers the subjects, and so says what they are.
    pub fn is_serial(&self) -> bool {
        self.key.ends_with('号')
            || matches!(&self.key_concepts[..], [_, last] if matches!(last.as_str(), "id" | "no"))
    }

    pub fn core(&self) -> &[String] {
        if self.key_concepts.is_empty() { &self.heading_concepts } else { &self.key_concepts }
    }

    pub fn is_remark(&self) -> bool {
        self.key_concepts.first().is_some_and(|concept| concept == "note")
    }

    /// Whether it sorts subjects into kinds. What a note says of one subject, it may leave unsaid of another.
    pub fn can_select(&self) -> bool {
        !self.is_remark()
            && !self.core().is_empty()
            && self.heading_concepts.last().is_none_or(|concept| concept != "note")
    }

    pub fn is_keyed(&self) -> bool {
        !self.key.is_empty()
    }

    /// What to print for it.
    pub fn shown(&self) -> String {
        let key_says_all = self.heading_concepts.iter().all(|concept| self.key_concepts.contains(concept));
        capitalised(&match () {
            () if self.key_concepts.is_empty() && !self.heading.is_empty() && self.year.is_none() => {
                self.heading.clone()
            }
            () if key_says_all || !self.key.starts_with(char::is_lowercase) => {
                Some(&self.key).filter(|key| !key.is_empty()).unwrap_or(&self.heading).clone()
            }
            () => format!("{}: {}", split_bracket(&self.heading).0, self.key),
        })
    }
}

/// All that the sources hold under one title.
#[derive(Debug, Clone)]
pub struct Subject {
    pub title: String,
    pub records: Vec<Record>,
    /// Whether 01/02 is in February, where the dates gathered with it show which.
    pub day_first: Option<bool>,
    /// One for each field of each record, in order.
    labels: Vec<Arc<Label>>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub record: &'a Record,
    pub section: &'a Section,
    pub field: &'a Field,
    pub label: &'a Arc<Label>,
}

impl Subject {
    /// Records under one title become one subject.
    pub fn gather(records: Vec<Record>) -> Vec<Self> {
        let mut known: HashMap<String, Arc<Label>> = HashMap::new();
        let mut positions: HashMap<String, usize> = HashMap::new();
        let mut subjects: Vec<Self> = Vec::new();
        let fields = records.iter().take(500).flat_map(Record::fields).map(|(_, field)| &field.text);
        let dates = fields.filter(|text| (8..=10).contains(&text.len())).filter_map(|text| date::parse(text));
        let day_first =
            <[bool; 1]>::try_from(unique(dates.filter_map(Moment::shows_day_first))).ok().map(|[only]| only);
        for record in records {
            let position = *positions.entry(name_key(&record.title)).or_insert_with(|| {
                subjects.push(Self {
                    title: record.title.clone(),
                    records: Vec::new(),
                    day_first,
                    labels: Vec::new(),
                });
                subjects.len() - 1
            });
            let subject = &mut subjects[position];
            if subject.records.contains(&record) {
                continue;
            }
            for (section, field) in record.fields() {
                let (heading, key) = (
                    section.headings.last().map_or("", String::as_str),
                    field.key.as_deref().unwrap_or_default(),
                );
                subject.labels.push(
                    known
                        .entry(format!("{heading}\n{key}"))
                        .or_insert_with(|| Arc::new(Label::new(heading, key)))
                        .clone(),
                );
            }
            subject.records.push(record);
        }
        subjects
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let fields = self
            .records
            .iter()
            .flat_map(|record| record.fields().map(move |(section, field)| (record, section, field)));
        fields.zip(&self.labels).map(|((record, section, field), label)| Entry {
            record,
            section,
            field,
            label,
        })
    }

    pub fn is_called(&self, name: &str) -> bool {
        let key = name_key(name);
        self.records
            .iter()
            .flat_map(|record| std::iter::once(&record.title).chain(&record.aliases))
            .any(|own| name_key(own) == key)
    }

    /// Its values under `label` or one like it, the best first: the year wanted or else the latest.
    pub fn all_under(&self, label: &Label, year: Option<u16>) -> Vec<Entry<'_>> {
        let is_of_year = |entry: &Entry, year: u16| {
            let dated = split_bracket(&entry.field.text)
                .1
                .into_iter()
                .flat_map(concepts)
                .find_map(|word| year_of(&word));
            entry.label.year.or(dated).is_none_or(|own| own == year)
        };
        let fits = |entry: &Entry| {
            entry.label.is_like(label)
                && !is_blank(&entry.field.text)
                && year.is_none_or(|year| is_of_year(entry, year))
        };
        let mut entries: Vec<Entry> = self.entries().filter(fits).collect();
        entries.sort_by_cached_key(|entry| {
            let is_reworded =
                !std::ptr::eq(&**entry.label, label) && entry.label.wording() != label.wording();
            (is_reworded, std::cmp::Reverse(entry.label.year), entry.label.optional != label.optional)
        });
        entries
    }

    pub fn under(&self, label: &Label, year: Option<u16>) -> Option<Entry<'_>> {
        self.all_under(label, year).into_iter().next()
    }
}

/// Whether two labels give the same values. Like ones do, unless a subject has both.
pub fn are_one(subjects: &[Subject], a: &Label, b: &Label) -> bool {
    let differ = |subject: &Subject| {
        let both = subject.under(a, None).zip(subject.under(b, None));
        both.is_some_and(|(a, b)| std::ptr::eq(a.section, b.section) && !std::ptr::eq(a.field, b.field))
    };
    a.is_like(b) && (a.wording() == b.wording() || !subjects.iter().take(12).any(differ))
}

/// The labels that some subjects have, in the sources' order, and how many of the subjects have each.
pub struct Vocabulary(pub Vec<(Arc<Label>, usize)>);

impl Vocabulary {
    pub fn of<'a>(subjects: impl IntoIterator<Item = &'a Subject>) -> Self {
        let mut positions: HashMap<(&str, &str), (usize, usize)> = HashMap::new();
        let mut labels: Vec<(Arc<Label>, usize)> = Vec::new();
        for (number, subject) in subjects.into_iter().enumerate() {
            for label in subject
                .labels
                .iter()
                .filter(|label| !(label.is_remark() || label.heading.is_empty() && label.key.is_empty()))
            {
                let (position, last) = positions.entry((&label.heading, &label.key)).or_insert_with(|| {
                    labels.push((label.clone(), 0));
                    (labels.len() - 1, usize::MAX)
                });
                labels[*position].1 += usize::from(std::mem::replace(last, number) != number);
            }
        }
        Self(labels)
    }

    /// The same for words as they are written. Of labels that fit alike, one in those very words comes first.
    pub fn named(&self, said: &str, wanted: &[String]) -> Vec<(Arc<Label>, f64)> {
        let (mut found, word) = (self.matching(wanted), first_stem(said));
        let alike = found.iter().take_while(|(label, _)| label.is_like(&found[0].0)).count();
        found[..alike].sort_by_cached_key(|(label, _)| label.wording() != word);
        found
    }

    /// The labels that say all of `wanted`, with their excess, the best first.
    pub fn matching(&self, wanted: &[String]) -> Vec<(Arc<Label>, f64)> {
        let most = self.0.iter().map(|(_, count)| *count).max().unwrap_or(1) as f64;
        let mut found: Vec<_> = self
            .0
            .iter()
            .filter_map(|(label, count)| Some((label, label.excess(wanted)?, *count as f64 / most)))
            .collect();
        // A label that few subjects have is a poor answer, however well its words fit.
        let cost = |(_, excess, share): &(&Arc<Label>, f64, f64)| {
            excess + if *share < 0.3 { 0.5 - share } else { 0.0 }
        };
        found.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        found.into_iter().map(|(label, excess, _)| (label.clone(), excess)).collect()
    }
}
