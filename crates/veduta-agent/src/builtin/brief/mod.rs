//! From a request to a brief: which subjects, which attributes, in what order and under what title.

mod audit;
mod columns;
mod layout;
mod matching;
mod presence;
mod title;
mod years;

use std::ops::Range;
use std::sync::Arc;

use veduta_core::action::{Layout, Order, Theme};
use veduta_core::date;
use veduta_core::fact::Missing;
use veduta_core::lexicon::concepts;
use veduta_core::text::has_han;
use veduta_sources::{Catalog, Result};

use super::attributes::{Entry, Label, Subject, Vocabulary};
use super::links;
use super::narrow::{Narrowing, Sorting, time_span};
use super::phrases::{self, Phrase, concepts_of};
use super::pool::{Finder, Pool};
use super::values;
use super::words::Sentence;
use crate::builtin::roles::Sense::{And, Not, Versus};

const MAX_SUBJECTS: usize = 60;
const MAX_COLUMNS: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Brief {
    pub title: String,
    pub subtitle: Option<String>,
    pub layout: Option<Layout>,
    pub theme: Option<Theme>,
    pub labels: Vec<String>,
    /// The label of a further column, which is the first less the second.
    pub change: Option<String>,
    pub rows: Vec<Row>,
    pub sort_by: Option<String>,
    pub order: Option<Order>,
    /// The kind of picture asked for, such as "flag".
    pub picture: Option<String>,
    pub not_found: Vec<Missing>,
    pub remarks: Vec<String>,
    /// The request names an attribute or an order, so it cannot be a scene to paint.
    pub is_sure: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Row {
    pub subject: String,
    /// One for each label.
    pub cells: Vec<Option<Cell>>,
    pub has_picture: bool,
}

/// A value, and where to read it.
#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub value: String,
    /// Empty for the request itself.
    pub page: String,
    pub focus: String,
    pub location: String,
    pub headings: Vec<String>,
    pub key: Option<String>,
}

impl Cell {
    fn of(entry: &Entry, value: &str) -> Self {
        let record = entry.record;
        Self {
            value: value.to_owned(),
            page: if record.origin.is_web() { record.origin.location.clone() } else { record.title.clone() },
            focus: if entry.section.headings.is_empty() {
                "›".into()
            } else {
                entry.section.headings.join(" › ")
            },
            location: record.origin.location.clone(),
            headings: entry.section.headings.clone(),
            key: entry.field.key.clone(),
        }
    }
}

enum Column {
    Labelled(Arc<Label>, Option<u16>),
    /// Found in running text, by these concepts.
    Prose(String, Vec<String>),
}

/// What was not found or understood.
#[derive(Default)]
pub struct Doubt {
    pub why: String,
    /// The request names an attribute, so it cannot be a scene to paint.
    pub is_about_facts: bool,
}

pub async fn understand(catalog: &dyn Catalog, request: &str) -> Result<std::result::Result<Brief, Doubt>> {
    let (finder, mut sentence) = Finder::new(catalog, request).await?;
    let pool = finder.pool(&mut sentence).await?;
    let mut reader = Reader {
        sentence,
        pool,
        brief: Brief::default(),
        year: None,
        years: Vec::new(),
        unwanted: Vec::new(),
    };
    Ok(match reader.read() {
        Ok(()) => Ok(reader.brief),
        Err(why) => Err(Doubt { why, is_about_facts: reader.brief.is_sure }),
    })
}

struct Reader<'a> {
    sentence: Sentence<'a>,
    pool: Pool,
    brief: Brief,
    /// The years that are asked for and that the source has, and the only one if there is just one.
    years: Vec<u16>,
    year: Option<u16>,
    /// Attributes that the request says to leave out.
    unwanted: Vec<Arc<Label>>,
}

impl Reader<'_> {
    fn read(&mut self) -> std::result::Result<(), String> {
        if self.pool.subjects.is_empty() {
            return Err(self.nothing_found());
        }
        self.keep_named_years();
        let vocabulary = Vocabulary::of(&self.pool.subjects);
        self.exclude();
        self.find_picture();
        self.take_years(&vocabulary);
        let (mut phrases, conditions) = self.match_phrases(&vocabulary);
        if links::has_further(&self.sentence, &phrases) {
            return Err("the request follows more than one link".into());
        }
        phrases.extend(self.take_opposites(&vocabulary));
        phrases.sort_by_key(|phrase| phrase.words.start);
        self.find_noun(&mut phrases)?;
        self.brief.is_sure = phrases.iter().any(|phrase| phrase.exact);
        self.apply_presence(&mut phrases)?;
        let (implied, sorting) = self.narrow(&phrases, &vocabulary)?;
        self.brief.is_sure |= !implied.is_empty();
        if self.has_stray_or() {
            let joined = "\"or\" can join two values of one attribute, or two thresholds";
            return Err(format!("{joined}; make a sheet for each side of this one"));
        }
        if self.pool.subjects.is_empty() {
            return Err(format!("nothing meets the conditions. {}", self.brief.remarks.join(" "))
                .trim_end_matches(['.', ' '])
                .to_owned());
        }
        let columns = self.columns(&phrases, implied, &vocabulary);
        self.note_leftovers();
        let unmet = self.unmet_years(&columns).into_iter().chain(self.unapplied());
        self.brief.not_found.extend(unmet.map(|label| Missing { subject: String::new(), label }));
        if self.asks_ratio() {
            self.brief
                .remarks
                .push("No ratio was worked out; both values are shown as the source has them.".into());
        }
        self.fill(columns, sorting)?;
        self.name_it(&conditions);
        Ok(())
    }

    /// Filters and sorts the subjects. Gives the attributes that this used, and the order.
    fn narrow(
        &mut self,
        phrases: &[Phrase],
        vocabulary: &Vocabulary,
    ) -> std::result::Result<(Vec<Arc<Label>>, Option<Sorting>), String> {
        let mut narrowing = Narrowing {
            sentence: &mut self.sentence,
            subjects: &mut self.pool.subjects,
            phrases,
            vocabulary,
            year: self.years.last().copied(),
            implied: Vec::new(),
            remarks: &mut self.brief.remarks,
        };
        narrowing.filter(&self.pool.named)?;
        let sorting = narrowing.sort(self.pool.noun.as_ref(), self.pool.is_chosen)?;
        let size = narrowing.sentence.words.iter().position(|word| {
            word.is_open() && matches!(word.concepts.concat().as_str(), "size" | "big" | "larg")
        });
        if let Some(at) = size
            && let Some(label) = narrowing.implied_by(&["area", "diameter", "length", "height", "weight"])
        {
            narrowing.sentence.take(at..at + 1, false);
            narrowing.implied.push(label);
        }
        Ok((narrowing.implied, sorting))
    }

    fn nothing_found(&self) -> String {
        let unknown: Vec<String> = phrases::leftovers(&self.sentence)
            .iter()
            .take(6)
            .map(|words| format!("\"{}\"", self.sentence.slice(words)))
            .collect();
        if unknown.is_empty() {
            "the request names no subject".into()
        } else {
            format!("no subject was found for {}", unknown.join(", "))
        }
    }

    /// "except Italy", "from 2020 to 2023".
    fn exclude(&mut self) {
        if let Some((words, ends)) = time_span(&self.sentence) {
            // Months and the like have no year, and go by their place in the source.
            let titles: Vec<String> =
                self.pool.subjects.iter().map(|subject| subject.title.clone()).collect();
            let place = |title: &String| {
                let position = || titles.iter().position(|own| own == title).map(|at| at as f64);
                if date::parse(&ends[0]).is_some() {
                    date::parse(title).map(|moment| moment.day_first)
                } else {
                    position()
                }
            };
            let span =
                place(&ends[0]).zip(place(&ends[1])).map(|(first, last)| first.min(last)..=first.max(last));
            self.pool.subjects.retain(|subject| {
                span.as_ref().zip(place(&subject.title)).is_some_and(|(span, at)| span.contains(&at))
            });
            self.sentence.take(words, true);
        }
        for at in 0..self.sentence.words.len() {
            if let Some(name) = self.sentence.words[at].name().filter(|_| self.sentence.is_negated(at)) {
                self.pool.subjects.retain(|subject| !subject.is_called(name));
            }
        }
    }

    fn find_picture(&mut self) {
        let is_kind = |concept: &String| {
            matches!(concept.as_str(), "picture" | "flag" | "logo" | "illustr" | "draw" | "icon")
        };
        let shown = self
            .pool
            .subjects
            .iter()
            .take(20)
            .flat_map(|subject| &subject.records)
            .flat_map(|record| &record.pictures);
        let captions: Vec<Vec<String>> = shown.map(|shown| concepts(&shown.caption)).collect();
        let vocabulary = Vocabulary::of(self.pool.subjects.iter().take(20));
        // A word that every caption has, and that is no attribute, names the kind of picture: "cover", "map".
        let in_captions = |said: &[String]| {
            captions.len() > 1
                && captions.iter().all(|caption| caption.first() == said.first())
                && vocabulary.matching(said).is_empty()
        };
        for at in 0..self.sentence.words.len() {
            let word = &self.sentence.words[at];
            if word.is_open() && (word.concepts.iter().any(is_kind) || in_captions(&word.concepts)) {
                let kind = if matches!(word.concepts[0].as_str(), "illustr" | "draw" | "icon") {
                    "picture"
                } else {
                    &word.concepts[0]
                };
                let is_refused = self.sentence.follows(at, &[Not]);
                if self.brief.picture.as_deref().is_none_or(|earlier| earlier == "picture") {
                    self.brief.picture = Some(if is_refused { String::new() } else { kind.to_owned() });
                }
                self.sentence.take(at..at + 1, false);
            }
        }
    }

    fn is_said_of_most(&self, words: &Range<usize>) -> bool {
        let wanted = concepts_of(&self.sentence.words[words.clone()]);
        let sample: Vec<&Subject> = self.pool.subjects.iter().take(12).collect();
        let says = |subject: &&&Subject| {
            let opening: Vec<String> = subject
                .entries()
                .take(12)
                .map(|entry| entry.field.to_string())
                .chain(subject.records.iter().map(|record| record.name_column.clone()))
                .collect();
            let said = concepts(&opening.join("\n"));
            wanted.iter().all(|concept| said.contains(concept))
        };
        sample.iter().filter(says).count() * 2 >= sample.len()
    }

    /// Takes an unexplained word that most subjects use of themselves as the word for them.
    fn find_noun(&mut self, attributes: &mut Vec<Phrase>) -> std::result::Result<(), String> {
        // Beside a column "Student ID", "students" means the rows.
        let names_rows = |phrase: &Phrase| {
            let said = self.sentence.slice(&phrase.words);
            phrase.labels[0].is_serial()
                && concepts(said).len() == 1
                && !said.ends_with('号')
                && !said.eq_ignore_ascii_case("id")
        };
        if let Some(at) = attributes.iter().position(names_rows) {
            let noun = attributes.remove(at).words;
            self.sentence.take(noun.clone(), !self.pool.is_chosen);
            self.pool.noun.get_or_insert(noun);
        }
        for words in phrases::leftovers(&self.sentence) {
            let head = words.end - 1..words.end;
            if self.repeats_noun(&words) {
                self.sentence.take(words.clone(), false);
            }
            if self.pool.noun.is_none()
                && self.pool.subjects.iter().take(3).all(|subject| {
                    values::in_prose(subject, &concepts_of(&self.sentence.words[words.clone()])).is_none()
                })
            {
                let noun = [words, head]
                    .into_iter()
                    .find(|noun| self.is_said_of_most(noun) && self.sentence.slice(noun).chars().count() > 1);
                noun.iter().for_each(|noun| self.sentence.take(noun.clone(), !self.pool.is_chosen));
                self.pool.noun = noun;
            }
        }
        // "The largest volcanoes" must not be answered with whatever else has an area.
        let is_anchored = self.pool.is_chosen
            || self.pool.noun.is_some()
            || self.sentence.words.iter().any(|word| word.selects);
        let is_listed = |words: &Range<usize>| {
            self.sentence.follows(words.start, &[And])
                && !self.sentence.slice(words).starts_with(char::is_uppercase)
        };
        let unknown = phrases::leftovers(&self.sentence)
            .into_iter()
            .any(|words| self.sentence.slice(&words).chars().count() > 1 && !is_listed(&words));
        if !is_anchored && unknown { Err(self.nothing_found()) } else { Ok(()) }
    }

    /// What is left is a subject or an attribute that the source lacks.
    fn note_leftovers(&mut self) {
        let sentence = &self.sentence;
        for words in phrases::leftovers(sentence) {
            let text = sentence.slice(&words);
            let neighbour = |at: Option<usize>| at.and_then(|at| sentence.words.get(at));
            let beyond_break = [
                sentence.before(words.start).and_then(|at| sentence.before(at)),
                sentence.from(words.end).and_then(|at| sentence.from(at + 1)),
            ];
            let among_names = beyond_break
                .into_iter()
                .any(|at| neighbour(at).is_some_and(|word| word.name().is_some() && !word.selects));
            let is_capital = text.starts_with(char::is_uppercase)
                && (words.start > 0 || among_names)
                && text.to_uppercase() != text;
            if has_han(text) && text.chars().count() == 1 && !"不没非未无".contains(text) {
                continue;
            }
            let is_subject = is_capital
                || (among_names
                    && [sentence.before(words.start), sentence.from(words.end)]
                        .into_iter()
                        .any(|at| neighbour(at).is_some_and(|word| word.is(&[And, Versus]))));
            self.brief.not_found.push(match is_subject {
                true => Missing { subject: text.to_owned(), label: String::new() },
                false => Missing { subject: String::new(), label: text.to_owned() },
            });
        }
        self.brief.not_found.extend(
            self.pool.unknown.iter().map(|name| Missing { subject: name.clone(), label: String::new() }),
        );
    }
}
