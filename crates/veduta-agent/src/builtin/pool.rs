//! Which subjects a request is about, before any filter: those it names, those one link away, or a whole collection.

use std::ops::Range;

use veduta_core::lexicon::concepts;
use veduta_core::text::{has_han, name_key};
use veduta_core::unique;
use veduta_sources::{Catalog, Collection, Error, Named, Result};

use super::attributes::{Subject, Vocabulary};
use super::links::{self, Attachment, Reached};
use super::phrases::{self, concepts_of};
use super::roles::Sense::{Above, And, AtLeast, AtMost, Below, Both, By, Not};
use super::values::listed;
use super::words::{self, Kind, Sentence};

const SAMPLE: usize = 12;
const MAX_COLLECTIONS: usize = 200;
const MAX_MEMBERS: usize = 200_000;

#[derive(Default)]
pub struct Pool {
    pub subjects: Vec<Subject>,
    /// They were each named or linked to, and not taken as a whole collection.
    pub is_chosen: bool,
    /// Names at the end of a link that have no page.
    pub unknown: Vec<String>,
    /// The word for them, as the request has it.
    pub noun: Option<Range<usize>>,
    /// Subjects that the request names only to measure others against.
    pub named: Vec<Subject>,
}

struct Shelf {
    collection: Collection,
    concepts: Vec<String>,
    sample: Vec<Subject>,
}

pub struct Finder<'a> {
    catalog: &'a dyn Catalog,
    request: &'a str,
    shelves: Vec<Shelf>,
    named: Vec<Subject>,
}

/// A table's row of totals or averages, which is no subject.
fn is_summary(title: &str) -> bool {
    let names = [
        "total",
        "totals",
        "grand total",
        "subtotal",
        "sum",
        "average",
        "mean",
        "median",
        "合 计",
        "总 计",
        "小 计",
    ];
    // A name would have a capital: "Colgate Total".
    names.contains(&name_key(title).as_str())
        || [" average", " total", "平均", "平均分", "平均值"].iter().any(|end| title.ends_with(end))
}

impl<'a> Finder<'a> {
    pub async fn new(catalog: &'a dyn Catalog, request: &'a str) -> Result<(Self, Sentence<'a>)> {
        let wanted = concepts(request);
        let mut collections: Vec<Collection> = catalog
            .collections()
            .await?
            .into_iter()
            .filter(|collection| !collection.label.is_empty())
            .collect();
        collections.sort_by_cached_key(|collection| {
            (
                !concepts(&collection.label).iter().any(|concept| wanted.contains(concept)),
                std::cmp::Reverse(collection.size),
            )
        });
        let mut shelves = Vec::new();
        for collection in collections.into_iter().take(MAX_COLLECTIONS) {
            let sample = Subject::gather(catalog.members(&collection.id, SAMPLE).await?);
            shelves.push(Shelf { concepts: concepts(&collection.label), collection, sample });
        }
        let searched =
            if catalog.is_open_ended() { words::only_possible_names(request) } else { request.to_owned() };
        let mut names = catalog.names_in(&searched).await?;
        let named = Subject::gather(
            catalog.records(&unique(names.iter().map(|name| name.title.clone())), request).await?,
        );
        let finder = Self { catalog, request, shelves, named };
        let vocabulary = finder.vocabulary();
        names.retain(|name| finder.is_meant_as_name(name, &vocabulary));
        Ok((finder, words::split(request, &names)))
    }

    fn vocabulary(&self) -> Vocabulary {
        Vocabulary::of(self.named.iter().chain(self.shelves.iter().flat_map(|shelf| &shelf.sample)))
    }

    fn subject(&self, title: &str) -> Option<&Subject> {
        self.named
            .iter()
            .find(|subject| subject.title == title)
            .or_else(|| self.named.iter().find(|subject| subject.is_called(title)))
    }

    /// "Moon" is a row, but "which moon" means the table; "Spring survey" is a page only in name.
    fn is_meant_as_name(&self, name: &Named, vocabulary: &Vocabulary) -> bool {
        let Some(subject) = self.subject(&name.title) else { return false };
        let written = &self.request[name.span.clone()];
        let said = concepts(written);
        let is_plain = !written.starts_with(char::is_uppercase)
            && (subject.title.starts_with(char::is_uppercase) || self.catalog.is_open_ended());
        let names_shelf =
            self.shelves.iter().any(|shelf| said.iter().all(|concept| shelf.concepts.contains(concept)));
        let has_facts = subject.entries().any(|entry| entry.label.is_keyed());
        let is_label = || vocabulary.matching(&said).first().is_some_and(|(_, excess)| *excess < 0.5);
        let is_role =
            || words::split(written, &[]).words.iter().all(|word| matches!(word.kind, Kind::Role(_)));
        let is_total = said == ["total"];
        !(is_total || (names_shelf && (is_plain || !has_facts)) || (is_plain && (is_label() || is_role())))
    }

    async fn load(&self, titles: &[String]) -> Result<Vec<Subject>> {
        Ok(Subject::gather(self.catalog.records(titles, self.request).await?))
    }

    /// Every member of some shelves, with what other files say of each.
    async fn members(&self, shelves: &[&Shelf]) -> Result<Vec<Subject>> {
        if shelves.iter().map(|shelf| shelf.collection.size).sum::<usize>() > MAX_MEMBERS {
            return Err(Error(format!(
                "that means going through more than {MAX_MEMBERS} entries; name the subjects instead"
            )));
        }
        let mut records = Vec::new();
        for shelf in shelves {
            records.extend(self.catalog.members(&shelf.collection.id, MAX_MEMBERS).await?);
        }
        records.retain(|record| !is_summary(&record.title));
        if self.shelves.len() > shelves.len() && records.len() <= 2000 {
            let titles: Vec<String> = records.iter().map(|record| record.title.clone()).collect();
            records.extend(self.catalog.records(&titles, self.request).await?);
        }
        Ok(Subject::gather(records))
    }

    /// The first words that name a shelf, and the shelves that they name.
    fn noun(&self, sentence: &Sentence, vocabulary: &Vocabulary) -> Option<(Range<usize>, Vec<&Shelf>)> {
        let in_phrases: Vec<Range<usize>> = phrases::attributes(sentence, vocabulary, true)
            .into_iter()
            .map(|phrase| phrase.words)
            .filter(|words| words.len() > 1)
            .collect();
        let is_free = |at: usize| sentence.words.get(at).is_some_and(|word| word.is_open());
        let named_by = |words: &Range<usize>| -> Vec<&Shelf> {
            let said = concepts_of(&sentence.words[words.clone()]);
            self.shelves
                .iter()
                .filter(|shelf| said.iter().all(|concept| shelf.concepts.contains(concept)))
                .collect()
        };
        let longest = |start: usize| {
            let end = (start + 1..)
                .take_while(|end| is_free(end - 1) && !named_by(&(start..*end)).is_empty())
                .last()?;
            let is_one_character = has_han(sentence.slice(&(start..end)))
                && end == start + 1
                && (is_free(end) || start > 0 && is_free(start - 1))
                && sentence.slice(&(start..end)).chars().count() == 1;
            (!is_one_character).then_some(start..end)
        };
        let mut found: Vec<Range<usize>> = (0..sentence.words.len())
            .filter(|at| !sentence.follows(*at, &[Not]))
            .filter_map(longest)
            .collect();
        // "revenue by quarter": the word that heads the names beats the one that only names the file.
        let heads_names = |words: &Range<usize>| {
            let said = concepts_of(&sentence.words[words.clone()]);
            named_by(words)
                .iter()
                .flat_map(|shelf| shelf.sample.first())
                .any(|subject| concepts(&subject.records[0].name_column) == said)
        };
        found.sort_by_key(|words| {
            (
                in_phrases.iter().any(|phrase| {
                    phrase.contains(&words.start) && phrase.len() > words.len() && phrase.start < words.start
                }),
                !heads_names(words),
            )
        });
        found.into_iter().next().map(|words| (words.clone(), named_by(&words)))
    }

    /// A column such as "Planet" whose cells are the titles on another shelf tells what those are called.
    async fn noun_by_link(
        &self,
        sentence: &Sentence<'_>,
        vocabulary: &Vocabulary,
    ) -> Result<Option<(Range<usize>, Vec<&Shelf>)>> {
        for phrase in phrases::attributes(sentence, vocabulary, true) {
            let holders = self
                .shelves
                .iter()
                .flat_map(|shelf| &shelf.sample)
                .filter_map(|subject| subject.under(&phrase.labels[0], None));
            let titles: Vec<String> =
                holders.take(4).flat_map(|entry| listed(&entry.field.text)).map(str::to_owned).collect();
            let linked = self.load(&titles).await?;
            let is_home = |shelf: &&Shelf| {
                shelf.sample.iter().any(|subject| linked.iter().any(|found| found.title == subject.title))
                    && shelf.sample.iter().all(|s| s.under(&phrase.labels[0], None).is_none())
            };
            let homes: Vec<&Shelf> = self.shelves.iter().filter(is_home).collect();
            if !homes.is_empty() && !sentence.follows(phrase.words.start, &[By, And]) {
                return Ok(Some((phrase.words, homes)));
            }
        }
        Ok(None)
    }

    /// The shelves that have the most of the attributes and values asked for.
    fn by_content(&self, sentence: &Sentence) -> Vec<&Shelf> {
        let implied: Vec<Vec<String>> = sentence
            .words
            .iter()
            .filter_map(|word| if let Kind::Role(role) = &word.kind { Some(&role.implies) } else { None })
            .flatten()
            .map(|word| concepts(word))
            .collect();
        let score = |shelf: &Shelf| {
            let vocabulary = Vocabulary::of(&shelf.sample);
            let labels: usize = phrases::attributes(sentence, &vocabulary, false)
                .iter()
                .map(|phrase| 1 + usize::from(phrase.exact))
                .sum();
            labels
                + 3 * phrases::conditions(sentence, &shelf.sample, false).len()
                + usize::from(implied.iter().any(|wanted| !vocabulary.matching(wanted).is_empty()))
        };
        let scores: Vec<usize> = self.shelves.iter().map(score).collect();
        let best = scores.iter().copied().max().filter(|best| *best > 0 || self.shelves.len() == 1);
        self.shelves
            .iter()
            .zip(scores)
            .filter(|(_, score)| Some(*score) == best)
            .map(|(shelf, _)| shelf)
            .collect()
    }

    async fn by_link(
        &self,
        sentence: &mut Sentence<'_>,
        noun: Option<&(Range<usize>, Vec<&Shelf>)>,
    ) -> Result<Option<Reached>> {
        let mut attributes = phrases::attributes(sentence, &self.vocabulary(), false);
        if let Some((noun, _)) = noun {
            let mut without = sentence.clone();
            without.take(noun.clone(), true);
            attributes.extend(phrases::attributes(&without, &self.vocabulary(), false));
        }
        for names in links::name_lists(sentence) {
            let anchors: Vec<&Subject> =
                sentence.words[names.clone()].iter().filter_map(|word| self.subject(word.name()?)).collect();
            let says_how = |noun: &Range<usize>| {
                attributes.iter().any(|phrase| {
                    phrase.words != *noun
                        && links::attachment(sentence, &phrase.words, &names) == Some(Attachment::Toward)
                        && phrase.words.end >= names.start.saturating_sub(1)
                })
            };
            if let Some((noun, shelves)) = noun
                .filter(|(noun, _)| links::attachment(sentence, noun, &names).is_some() && !says_how(noun))
            {
                let members = self.members(shelves).await?;
                let is_outside =
                    anchors.iter().all(|anchor| !members.iter().any(|member| member.title == anchor.title));
                let titles = unique(
                    anchors
                        .iter()
                        .filter(|_| is_outside)
                        .flat_map(|anchor| links::backward(&members, anchor, None)),
                );
                if !titles.is_empty() {
                    sentence.take(noun.start.min(names.start)..noun.end.max(names.end), true);
                    return Ok(Some(Reached { titles, unknown: Vec::new() }));
                }
            }
            for phrase in &attributes {
                let Some(how) = links::attachment(sentence, &phrase.words, &names)
                    .filter(|_| !phrase.words.contains(&names.start))
                else {
                    continue;
                };
                let has_it = |shelf: &&Shelf| {
                    shelf.sample.iter().any(|subject| {
                        phrase.labels.iter().take(6).any(|label| subject.under(label, None).is_some())
                    })
                };
                let is_own = anchors.iter().all(|anchor| anchor.under(&phrase.labels[0], None).is_some());
                let others = if is_own && how != Attachment::Toward {
                    Vec::new()
                } else {
                    self.members(&self.shelves.iter().filter(has_it).collect::<Vec<_>>()).await?
                };
                let mut ends = Vec::new();
                for anchor in &anchors {
                    ends.extend(links::follow(self.catalog, anchor, phrase, how, &others).await?);
                }
                if ends.is_empty() {
                    continue;
                }
                let all = |list: fn(&Reached) -> &Vec<String>| {
                    let shared = |title: &&String| {
                        !sentence.has(&[Both]) || ends.iter().all(|end| list(end).contains(title))
                    };
                    unique(ends.iter().flat_map(list).filter(shared).cloned())
                };
                let own =
                    anchors.iter().filter(|_| how == Attachment::AndIts).map(|anchor| anchor.title.clone());
                let reached = Reached {
                    titles: own.chain(all(|end| &end.titles)).collect(),
                    unknown: all(|end| &end.unknown),
                };
                sentence.take(phrase.words.start.min(names.start)..phrase.words.end.max(names.end), true);
                return Ok(Some(reached));
            }
        }
        Ok(None)
    }

    /// The names that are not part of a label ("distance from the Sun"), a threshold or an exclusion.
    fn take_names(&self, sentence: &mut Sentence) -> Vec<String> {
        let in_labels: Vec<Range<usize>> = phrases::attributes(sentence, &self.vocabulary(), true)
            .into_iter()
            .map(|phrase| phrase.words)
            .collect();
        let mut titles = Vec::new();
        for at in 0..sentence.words.len() {
            let is_threshold = sentence.follows(at, &[Above, Below, AtLeast, AtMost]);
            if let Some(title) = sentence.words[at]
                .name()
                .filter(|_| !sentence.words[at].used && !is_threshold && !sentence.is_negated(at))
                && !in_labels.iter().any(|words| words.contains(&at))
            {
                titles.push(title.to_owned());
                sentence.take(at..at + 1, false);
            }
        }
        unique(titles)
    }

    pub async fn pool(self, sentence: &mut Sentence<'_>) -> Result<Pool> {
        let vocabulary = self.vocabulary();
        let mut noun = self.noun(sentence, &vocabulary);
        let reached = self.by_link(sentence, noun.as_ref()).await?.unwrap_or_default();
        let span_of_time = super::narrow::time_span(sentence).is_some();
        let titles = unique(reached.titles.into_iter().chain(if span_of_time {
            Vec::new()
        } else {
            self.take_names(sentence)
        }));
        let is_chosen = !titles.is_empty();
        if !is_chosen && noun.as_ref().is_none_or(|(words, _)| sentence.is_owned(words.start)) {
            let start = noun.as_ref().map_or(usize::MAX, |(words, _)| words.start);
            noun = self
                .noun_by_link(sentence, &vocabulary)
                .await?
                .filter(|(words, _)| words.start < start)
                .or(noun);
        }
        let subjects = match &noun {
            _ if is_chosen => self.load(&titles).await?,
            Some((_, shelves)) => {
                // Of several tables that the word fits, those that also have what is asked.
                let fitting: Vec<&Shelf> = self
                    .by_content(sentence)
                    .into_iter()
                    .filter(|shelf| shelves.iter().any(|named| named.collection == shelf.collection))
                    .collect();
                let is_table = |shelf: &&Shelf| !shelf.collection.id.ends_with('/');
                self.members(if fitting.is_empty() || !shelves.iter().all(is_table) {
                    shelves
                } else {
                    &fitting
                })
                .await?
            }
            None => self.members(&self.by_content(sentence)).await?,
        };
        // A word that names the file may also name a column: "revenue" in revenue.csv.
        let is_column = |words: &Range<usize>| {
            let said = concepts_of(&sentence.words[words.clone()]);
            let heads_names = subjects
                .iter()
                .flat_map(|subject| &subject.records)
                .any(|record| concepts(&record.name_column).iter().any(|own| said.contains(own)));
            !heads_names
                && Vocabulary::of(subjects.iter().take(SAMPLE))
                    .matching(&said)
                    .first()
                    .is_some_and(|(label, excess)| *excess < 0.5 && label.is_keyed())
        };
        let noun = noun.map(|(words, _)| words).filter(|words| !is_column(words));
        noun.iter().for_each(|words| {
            sentence.take(words.clone(), !is_chosen || sentence.words.iter().any(|word| word.selects))
        });
        Ok(Pool { subjects, is_chosen, unknown: reached.unknown, noun, named: self.named })
    }
}
