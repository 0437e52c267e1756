//! From a request to a brief: which subjects, which attributes, in what order and under what title.

use std::ops::Range;
use std::sync::Arc;

use veduta_core::action::{Layout, Order, Theme};
use veduta_core::date;
use veduta_core::fact::Missing;
use veduta_core::lexicon::{concepts, in_chinese};
use veduta_core::outcome::unique;
use veduta_core::text::{Language, capitalised, has_han};
use veduta_sources::{Catalog, Result};

use super::attributes::{Entry, Label, Subject, Vocabulary};
use super::links;
use super::narrow::{Narrowing, Sorting, time_span};
use super::phrases::{self, Phrase, concepts_of};
use super::pool::{Finder, Pool};
use super::values;
use super::words::{self, Kind, Sentence};

const MAX_SUBJECTS: usize = 60;
const MAX_COLUMNS: usize = 8;

#[derive(Debug, Clone, Default)]
pub struct Brief {
    pub title: String,
    pub subtitle: Option<String>,
    pub layout: Option<Layout>,
    pub theme: Option<Theme>,
    pub labels: Vec<String>,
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

/// The inner error says what was not found or understood.
pub async fn understand(catalog: &dyn Catalog, request: &str) -> Result<std::result::Result<Brief, String>> {
    let (finder, mut sentence) = Finder::new(catalog, request).await?;
    let pool = finder.pool(&mut sentence).await?;
    Ok(Reader { sentence, pool, brief: Brief::default(), year: None }.read())
}

struct Reader<'a> {
    sentence: Sentence<'a>,
    pool: Pool,
    brief: Brief,
    year: Option<u16>,
}

impl Reader<'_> {
    fn read(mut self) -> std::result::Result<Brief, String> {
        if self.pool.subjects.is_empty() {
            return Err(self.nothing_found());
        }
        let vocabulary = Vocabulary::of(&self.pool.subjects);
        self.exclude();
        self.find_picture();
        let (phrases, conditions) = self.match_phrases(&vocabulary);
        if links::has_further(&self.sentence, &phrases) {
            return Err("the request follows more than one link".into());
        }
        self.find_noun()?;
        let (sentence, subjects) = (&mut self.sentence, &mut self.pool.subjects);
        let mut narrowing = Narrowing {
            sentence,
            subjects,
            phrases: &phrases,
            vocabulary: &vocabulary,
            year: self.year,
            implied: Vec::new(),
            remarks: Vec::new(),
        };
        narrowing.filter(&self.pool.named)?;
        let sorting = narrowing.sort(self.pool.noun.as_ref(), self.pool.is_chosen)?;
        let size = narrowing.sentence.words.iter().position(|word| {
            word.is_open() && matches!(word.concepts.concat().as_str(), "size" | "big" | "larg")
        });
        let by_size = size.and_then(|at| {
            Some((at, narrowing.implied_by(&["area", "diameter", "length", "height", "weight"])?))
        });
        let Narrowing { mut implied, remarks, .. } = narrowing;
        if let Some((at, label)) = by_size {
            self.sentence.take(at..at + 1, false);
            implied.push(label);
        }
        self.brief.remarks = remarks;
        if self.pool.subjects.is_empty() {
            return Err(format!("nothing meets the conditions. {}", self.brief.remarks.join(" "))
                .trim_end_matches(['.', ' '])
                .to_owned());
        }
        self.brief.is_sure = phrases.iter().any(|phrase| phrase.exact) || !implied.is_empty();
        let columns = self.columns(&phrases, implied, &vocabulary);
        self.note_leftovers();
        self.fill(columns, sorting)?;
        self.name_it(&conditions);
        Ok(self.brief)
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
        if let Some((words, years)) = time_span(&self.sentence) {
            self.pool.subjects.retain(|subject| {
                date::parse(&subject.title).is_some_and(|moment| years.contains(&moment.day_first))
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
                let is_refused =
                    self.sentence.before(at).is_some_and(|before| self.sentence.words[before].is(&["not"]));
                if self.brief.picture.as_deref().is_none_or(|earlier| earlier == "picture") {
                    self.brief.picture = Some(if is_refused { String::new() } else { kind.to_owned() });
                }
                self.sentence.take(at..at + 1, false);
            }
        }
    }

    /// Exact labels first, then values, then labels that say more, then values that do.
    fn match_phrases(&mut self, vocabulary: &Vocabulary) -> (Vec<Phrase>, Vec<String>) {
        let years = self
            .sentence
            .words
            .iter()
            .enumerate()
            .filter_map(|(at, word)| Some((at, word.concepts.first()?.parse::<u16>().ok()?)));
        let dated = |(at, year): &(usize, u16)| {
            let is_threshold = self.sentence.before(*at).is_some_and(|before| {
                self.sentence.words[before].is(&["above", "below", "at-least", "at-most", "between"])
            });
            !is_threshold && vocabulary.0.iter().any(|(label, _)| label.year == Some(*year))
        };
        let years: Vec<(usize, u16)> = years.filter(dated).collect();
        self.year = years.first().filter(|_| years.len() == 1).map(|(_, year)| *year);
        years.iter().for_each(|(at, _)| self.sentence.take(*at..at + 1, false));

        let (mut found, mut stated): (Vec<Phrase>, Vec<String>) = Default::default();
        for exact in [true, false] {
            let mut fresh = phrases::attributes(&self.sentence, vocabulary, exact);
            let mut without = self.sentence.clone();
            fresh.iter().for_each(|phrase| without.take(phrase.words.clone(), false));
            self.hide_counts(&mut without);
            let is_noun = |condition: &phrases::Condition| {
                !exact && self.pool.noun.is_none() && self.is_said_of_most(&condition.words)
            };
            let mut conditions = if self.pool.subjects.len() > 1 {
                phrases::conditions(&without, &self.pool.subjects, !exact)
            } else {
                Vec::new()
            };
            // Named subjects are not filtered by a word that only turns up in their fields.
            let by_link = self.sentence.words.iter().any(|word| word.selects && word.name().is_some());
            conditions.retain(|condition| !is_noun(condition) && (!self.pool.is_chosen || by_link));
            // In "population density" the head is unknown, so "population" is not what was asked for.
            conditions.iter().for_each(|condition| without.take(condition.words.clone(), false));
            fresh.retain(|phrase| {
                has_han(self.sentence.text)
                    || !without.words.get(phrase.words.end).is_some_and(|next| {
                        next.is_open() && !self.is_said_of_most(&(phrase.words.end..phrase.words.end + 1))
                    })
            });
            fresh.iter().for_each(|phrase| self.sentence.take(phrase.words.clone(), false));
            found.extend(fresh);
            stated.extend(self.apply(&conditions, &mut found));
        }
        found.sort_by_key(|phrase| phrase.words.start);
        (found, stated)
    }

    /// Counts and thresholds are not values to look for.
    fn hide_counts(&self, sentence: &mut Sentence) {
        for at in 0..sentence.words.len() {
            let is_year = matches!(&sentence.words[at].kind, Kind::Number(number) if number.sure_end - number.span.start == 4 && date::parse(&sentence.text[number.span.start..number.sure_end]).is_some());
            let near_role = [sentence.before(at), sentence.from(at + 1)].into_iter().flatten().any(|near| {
                sentence.words[near]
                    .is(&["above", "below", "at-least", "at-most", "between", "or-more", "or-less", "and"])
            });
            // "Class 7", "floor 3".
            let follows_label =
                at > 0 && sentence.words[at - 1].used && sentence.words[at - 1].kind == Kind::Content;
            if matches!(sentence.words[at].kind, Kind::Number(_))
                && (!(is_year || follows_label) || near_role)
            {
                sentence.words[at].used = true;
            }
        }
    }

    /// Keeps the subjects that meet the conditions, and gives those in words. Values of one attribute are alternatives.
    fn apply(&mut self, conditions: &[phrases::Condition], phrases: &mut Vec<Phrase>) -> Vec<String> {
        let is_negated = |condition: &phrases::Condition| {
            let lead = phrases.iter().find(|phrase| {
                self.sentence.before(condition.words.start).is_some_and(|at| phrase.words.contains(&at))
            });
            self.sentence.is_negated(condition.words.start)
                || lead.is_some_and(|phrase| self.sentence.is_negated(phrase.words.start))
                || self
                    .sentence
                    .from(condition.words.end)
                    .is_some_and(|at| self.sentence.words[at].is(&["free"]))
        };
        let (barred, wanted): (Vec<_>, Vec<_>) =
            conditions.iter().partition(|condition| is_negated(condition));
        let meets = |at: usize| {
            !barred.iter().any(|condition| condition.holds[at])
                && wanted.iter().all(|condition| {
                    wanted.iter().any(|other| other.label == condition.label && other.holds[at])
                })
        };
        let mut positions = 0..;
        self.pool.subjects.retain(|_| positions.next().is_some_and(meets));
        for condition in conditions {
            // The attribute in "whose habitat is gardens" only introduces the value.
            let beside =
                [self.sentence.before(condition.words.start), self.sentence.from(condition.words.end)];
            let introduces = |phrase: &mut Phrase| {
                phrase.labels.iter().any(|label| label.is_like(&condition.label))
                    && beside.iter().flatten().any(|at| phrase.words.contains(at))
            };
            phrases
                .extract_if(.., introduces)
                .chain([Phrase { words: condition.words.clone(), labels: Vec::new(), exact: true }])
                .for_each(|phrase| self.sentence.take(phrase.words, true));
        }
        let stated = |condition: &&phrases::Condition, sign: &str| {
            format!("{}{sign}{}", condition.label.shown(), condition.value)
        };
        wanted
            .iter()
            .map(|condition| stated(condition, ": "))
            .chain(barred.iter().map(|condition| stated(condition, " ≠ ")))
            .collect()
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
    fn find_noun(&mut self) -> std::result::Result<(), String> {
        for words in phrases::leftovers(&self.sentence) {
            let head = words.end - 1..words.end;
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
            self.sentence.before(words.start).is_some_and(|at| self.sentence.words[at].is(&["and"]))
                && !self.sentence.slice(words).starts_with(char::is_uppercase)
        };
        let unknown = phrases::leftovers(&self.sentence)
            .into_iter()
            .any(|words| self.sentence.slice(&words).chars().count() > 1 && !is_listed(&words));
        if !is_anchored && unknown { Err(self.nothing_found()) } else { Ok(()) }
    }

    fn columns(
        &mut self,
        phrases: &[Phrase],
        implied: Vec<Arc<Label>>,
        vocabulary: &Vocabulary,
    ) -> Vec<Column> {
        let is_given = |label: &&Arc<Label>| {
            self.pool.subjects.iter().any(|subject| subject.under(label, self.year).is_some())
        };
        let used = |phrase: &Phrase| {
            let sorted_by =
                implied.iter().find(|label| phrase.labels.iter().take(4).any(|own| own == *label));
            sorted_by
                .or_else(|| phrase.labels.iter().take(4).filter(|_| self.year.is_some()).find(is_given))
                .unwrap_or(&phrase.labels[0])
                .clone()
        };
        let mut labels: Vec<Arc<Label>> = Vec::new();
        for label in phrases.iter().map(used).chain(implied.iter().cloned()) {
            let names_rows = self.pool.subjects.iter().all(|subject| {
                subject.under(&label, None).is_some_and(|entry| entry.field.text == subject.title)
            });
            if !names_rows && !labels.iter().any(|known| known.is_like(&label)) {
                labels.push(label);
            }
        }
        let mut columns: Vec<Column> =
            labels.into_iter().map(|label| Column::Labelled(label, self.year)).collect();
        for words in phrases::leftovers(&self.sentence) {
            let wanted = concepts_of(&self.sentence.words[words.clone()]);
            if self
                .pool
                .subjects
                .iter()
                .take(MAX_SUBJECTS)
                .filter(|subject| values::in_prose(subject, &wanted).is_some())
                .count()
                * 2
                >= self.pool.subjects.len().min(MAX_SUBJECTS)
            {
                columns.push(Column::Prose(capitalised(self.sentence.slice(&words)), wanted));
                self.sentence.take(words, false);
                self.brief.is_sure = true;
            }
        }
        let is_timeline = self.sentence.has(&["timeline"]);
        let only_pictures = self.brief.picture.as_ref().is_some_and(|kind| !kind.is_empty())
            && !self.sentence.has(&["facts", "compare", "versus"]);
        if (columns.is_empty() && !only_pictures)
            || (is_timeline && !columns.iter().any(|column| self.is_dated(column)))
        {
            let usual = self.usual_columns(vocabulary);
            let dated = usual.iter().position(|column| self.is_dated(column)).filter(|_| is_timeline);
            let keep = if !columns.is_empty() || dated.is_some() {
                0
            } else if self.pool.subjects.len() == 1 {
                MAX_COLUMNS
            } else {
                4
            };
            columns.extend(
                usual
                    .into_iter()
                    .enumerate()
                    .filter(|(at, _)| *at < keep || Some(*at) == dated)
                    .map(|(_, column)| column),
            );
        }
        columns
    }

    fn is_dated(&self, column: &Column) -> bool {
        let cells: Vec<Cell> =
            self.pool.subjects.iter().take(20).filter_map(|subject| cell(subject, column)).collect();
        !cells.is_empty()
            && cells.iter().all(|cell| date::parse(&cell.value).is_some())
            && cells.iter().any(|cell| cell.value.len() >= 4)
            && matches!(column, Column::Labelled(label, _) if cells.iter().any(|cell| date::is_full_date(&cell.value) || date::parse(&cell.value).is_some_and(|moment| moment.day_first < 0.0))
                || label.core().iter().any(|concept| matches!(concept.as_str(), "year" | "date" | "founded" | "birth" | "discovery" | "年" | "publish" | "releas" | "built" | "open" | "launch")))
    }

    /// With no attribute named: short values that most subjects have. On long pages, those with everyday names.
    fn usual_columns(&self, vocabulary: &Vocabulary) -> Vec<Column> {
        let sample: Vec<&Subject> = self.pool.subjects.iter().take(20).collect();
        let is_short = |label: &Label| {
            let entries =
                sample.iter().filter_map(|subject| Some((subject, subject.under(label, self.year)?)));
            entries
                .filter(|(subject, entry)| {
                    values::shown(&entry.field.text).chars().count() <= 45
                        && !subject.is_called(values::listed(&entry.field.text).first().unwrap_or(&""))
                })
                .count()
                * 2
                > sample.len()
        };
        let is_long_page = vocabulary.0.len() > 40;
        let is_everyday = |label: &Label| {
            label.core().len() == 1
                && in_chinese(&label.core()[0]).is_some()
                && label.excess(label.core()) == Some(0.0)
        };
        let is_code = |label: &Label| matches!(label.core().concat().as_str(), "id" | "sku" | "code");
        let mut labels: Vec<&Arc<Label>> = Vec::new();
        for (label, _) in &vocabulary.0 {
            let is_new = !labels.iter().any(|known| known.is_like(label));
            if labels.len() < 24
                && is_new
                && !is_code(label)
                && (!is_long_page || is_everyday(label))
                && is_short(label)
            {
                labels.push(label);
            }
        }
        labels
            .into_iter()
            .map(|label| {
                Column::Labelled(label.clone(), self.year.or(label.year.filter(|_| label.core().is_empty())))
            })
            .collect()
    }

    /// What is left is a subject or an attribute that the source lacks.
    fn note_leftovers(&mut self) {
        let sentence = &self.sentence;
        let unmet_year = |at: &usize| {
            let is_number = matches!(&sentence.words[*at].kind, Kind::Number(number) if number.quantity.value >= 1000.0)
                && !sentence.words[*at].used;
            is_number
                && !self
                    .pool
                    .subjects
                    .iter()
                    .take(5)
                    .flat_map(Subject::entries)
                    .any(|entry| entry.field.text.contains(&sentence.lower(*at)))
        };
        let years = (0..sentence.words.len()).filter(unmet_year).map(|at| at..at + 1);
        for words in phrases::leftovers(sentence).into_iter().chain(years) {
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
            if has_han(text) && text.chars().count() == 1 {
                continue;
            }
            let is_subject = is_capital
                || (among_names
                    && [sentence.before(words.start), sentence.from(words.end)]
                        .into_iter()
                        .any(|at| neighbour(at).is_some_and(|word| word.is(&["and", "versus"]))));
            self.brief.not_found.push(match is_subject {
                true => Missing { subject: text.to_owned(), label: String::new() },
                false => Missing { subject: String::new(), label: text.to_owned() },
            });
        }
        self.brief.not_found.extend(
            self.pool.unknown.iter().map(|name| Missing { subject: name.clone(), label: String::new() }),
        );
    }

    /// One attribute over its years becomes a column a year.
    fn by_year(&self, columns: Vec<Column>) -> (Vec<Column>, bool) {
        let [Column::Labelled(label, None), ..] = columns.as_slice() else { return (columns, false) };
        let mut years = unique(
            self.pool
                .subjects
                .iter()
                .flat_map(|subject| subject.all_under(label, None))
                .filter_map(|entry| entry.label.year),
        );
        years.sort_unstable();
        if years.len() < 2 || columns.len() > 1 {
            return (columns, false);
        }
        (
            years
                .iter()
                .rev()
                .take(24)
                .rev()
                .map(|year| Column::Labelled(label.clone(), Some(*year)))
                .collect(),
            true,
        )
    }

    fn fill(&mut self, columns: Vec<Column>, sorting: Option<Sorting>) -> std::result::Result<(), String> {
        let language = Language::of(self.sentence.text);
        let subjects = &self.pool.subjects;
        if subjects.len() > MAX_SUBJECTS {
            return Err(format!(
                "that is {} subjects, and {MAX_SUBJECTS} is the most for one run; ask for the top 20, or add a condition",
                subjects.len()
            ));
        }
        let wants_line = self.sentence.has(&["line"]);
        let (mut columns, over_years) = if wants_line { self.by_year(columns) } else { (columns, false) };
        if columns.is_empty() && self.brief.picture.is_none() {
            let unknown: Vec<&str> = self
                .brief
                .not_found
                .iter()
                .map(|gap| gap.label.as_str())
                .filter(|label| !label.is_empty())
                .collect();
            return Err(format!(
                "no facts were found on {}; name attributes that the source has",
                if unknown.is_empty() { subjects[0].title.clone() } else { unknown.join(", ") }
            ));
        }
        let name = |column: &Column| match column {
            Column::Prose(name, _) => name.clone(),
            Column::Labelled(_, Some(year)) if over_years => year.to_string(),
            Column::Labelled(label, year) => {
                let name = subjects
                    .iter()
                    .find_map(|subject| subject.under(label, *year))
                    .map_or_else(|| label.shown(), |entry| entry.label.shown());
                language.pick(None, in_chinese(&name).filter(|_| !has_han(&name))).map_or(name, str::to_owned)
            }
        };
        let room = if over_years { 24 } else { 12 };
        self.brief.not_found.extend(
            columns
                .drain(columns.len().min(room)..)
                .map(|column| Missing { subject: String::new(), label: name(&column) }),
        );
        self.brief.labels = columns.iter().map(name).collect();
        let has_picture =
            |subject: &Subject| subject.records.iter().any(|record| !record.pictures.is_empty());
        let row = |subject: &Subject| Row {
            subject: subject.title.clone(),
            cells: columns.iter().map(|column| cell(subject, column)).collect(),
            has_picture: has_picture(subject),
        };
        self.brief.rows = subjects.iter().map(row).collect();
        self.brief.remarks.extend(
            subjects
                .iter()
                .flat_map(|subject| columns.iter().filter_map(|column| disagreement(subject, column))),
        );

        let position = |wanted: &Label| {
            columns
                .iter()
                .position(|column| matches!(column, Column::Labelled(label, _) if label.is_like(wanted)))
        };
        let has_bars = |at: &usize| {
            let units: Vec<Option<String>> = subjects
                .iter()
                .filter_map(|subject| entry(subject, &columns[*at]))
                .map(|entry| values::quantity_of(&entry).map(|quantity| quantity.unit))
                .collect();
            units.iter().all(|unit| unit.is_some() && *unit == units[0])
                && !units.is_empty()
                && !self.is_dated(&columns[*at])
        };
        let dated = columns.iter().position(|column| self.is_dated(column));
        let sorted = sorting.as_ref().and_then(|sorting| position(&sorting.label));
        let are_times = subjects.iter().all(|subject| date::parse(&subject.title).is_some());
        let all_bars = (0..columns.len()).all(|at| has_bars(&at));
        let (layout, by, order) = match (sorted, dated) {
            _ if over_years
                || (wants_line
                    && all_bars
                    && (columns.len() == 1 && are_times
                        || self.brief.labels.iter().all(|label| date::parse(label).is_some()))) =>
            {
                (Layout::Chart, None, None)
            }
            _ if subjects.len() == 1 => (Layout::Profile, None, None),
            (_, Some(at)) if self.sentence.has(&["timeline"]) => (Layout::Timeline, Some(at), None),
            (Some(at), _)
                if has_bars(&at) && sorting.as_ref().is_some_and(|sorting| sorting.has_one_unit) =>
            {
                (Layout::Ranking, Some(at), sorting.map(|sorting| sorting.order))
            }
            (None, _) if self.sentence.has(&["bars", "line"]) || (are_times && columns.len() == 1) => {
                (0..columns.len()).find(has_bars).map_or((Layout::Comparison, None, None), |at| {
                    (Layout::Ranking, Some(at), Some(Order::Given))
                })
            }
            _ => (Layout::Comparison, None, None),
        };
        if let (true, Some(Column::Labelled(label, _))) = (over_years, columns.first()) {
            self.brief.subtitle =
                Some(label.shown().replace(|c: char| c.is_ascii_digit(), "").trim().to_owned());
        }
        (self.brief.layout, self.brief.sort_by, self.brief.order) =
            (Some(layout), by.map(|at| self.brief.labels[at].clone()), order);
        self.brief.theme = self.sentence.has(&["dark"]).then_some(Theme::Dark);
        Ok(())
    }

    /// The title is the request's own words for its subjects, so that it claims nothing that was not understood.
    fn name_it(&mut self, conditions: &[String]) {
        let (sentence, language) = (&self.sentence, Language::of(self.sentence.text));
        let list = |names: &[String]| match names {
            [most @ .., last] if !most.is_empty() => {
                format!("{}{}{last}", most.join(language.pick(", ", "、")), language.pick(" and ", "和"))
            }
            _ => names.concat(),
        };
        let lower = |(at, label): (usize, &String)| {
            let label = veduta_core::unit::in_header(label).map_or(label.as_str(), |(name, ..)| name);
            let is_acronym = label.chars().take(2).all(char::is_uppercase);
            if at == 0 || is_acronym {
                label.to_owned()
            } else {
                label.chars().take(1).flat_map(char::to_lowercase).chain(label.chars().skip(1)).collect()
            }
        };
        let attributes =
            self.brief.subtitle.take().unwrap_or_else(|| {
                list(&self.brief.labels.iter().enumerate().map(lower).collect::<Vec<_>>())
            });
        let names: Vec<String> = self.brief.rows.iter().map(|row| row.subject.clone()).collect();
        let selecting = sentence
            .words
            .iter()
            .position(|word| word.selects)
            .zip(sentence.words.iter().rposition(|word| word.selects));
        let own_words = selecting.map(|(first, last)| {
            let leads_in = first > 0
                && matches!(sentence.lower(first - 1).as_str(), "the" | "which" | "与" | "和" | "跟");
            first - usize::from(leads_in)..last + 1
        });
        let is_clean = |words: &Range<usize>| {
            sentence.slice(words).chars().count() <= 80
                && !sentence.words[words.clone()]
                    .iter()
                    .any(|word| word.is_open() || word.kind == Kind::Punctuation && !word.used)
        };
        let own_words = own_words.filter(is_clean).map(|words| {
            let title = capitalised(sentence.slice(&words));
            if title.starts_with("Which ") { format!("{title}?") } else { title }
        });
        let is_bare_noun = self.pool.noun.as_ref().is_some_and(|noun| {
            own_words.as_deref().is_some_and(|title| title.eq_ignore_ascii_case(sentence.slice(noun)))
        });
        let by_noun = own_words
            .as_ref()
            .filter(|title| is_bare_noun && title.is_ascii() && !title.ends_with('s'))
            .map(|noun| format!("{attributes} by {}", noun.to_lowercase()));
        let (title, subtitle) = match (words::title_in(sentence.text), by_noun, own_words) {
            (Some(given), ..) => (sentence.text[given].to_owned(), Some(attributes)),
            (None, _, selected) if names.len() == 1 => (names[0].clone(), selected),
            (None, Some(title), _) => (title, None),
            (None, None, Some(title)) => (title, Some(attributes)),
            (None, None, None) if names.len() <= 4 => (list(&names), Some(attributes)),
            (None, None, None) => (attributes, None),
        };
        let subtitle: Vec<String> = subtitle
            .filter(|text| (1..=110).contains(&text.chars().count()))
            .into_iter()
            .chain(conditions.iter().cloned())
            .collect();
        self.brief.title = title;
        self.brief.subtitle = Some(subtitle.join(" · ")).filter(|text| !text.is_empty());
    }
}

fn entry<'a>(subject: &'a Subject, column: &Column) -> Option<Entry<'a>> {
    match column {
        Column::Labelled(label, year) => subject.under(label, *year),
        Column::Prose(..) => None,
    }
}

fn cell(subject: &Subject, column: &Column) -> Option<Cell> {
    match column {
        Column::Labelled(..) => {
            entry(subject, column).map(|entry| Cell::of(&entry, values::shown(&entry.field.text)))
        }
        Column::Prose(_, wanted) => {
            values::in_prose(subject, wanted).map(|(entry, span)| Cell::of(&entry, &entry.field.text[span]))
        }
    }
}

/// Where two files give different values, the user is told.
fn disagreement(subject: &Subject, column: &Column) -> Option<String> {
    let Column::Labelled(label, year) = column else { return None };
    let entries = subject.all_under(label, *year);
    let first = entries.first()?;
    let says = |entry: &Entry| {
        values::quantity_of(entry).map_or_else(
            || values::shown(&entry.field.text).to_lowercase(),
            |quantity| quantity.value.to_string(),
        )
    };
    let other = entries.iter().find(|other| {
        !std::ptr::eq(other.record, first.record)
            && other.label.year == first.label.year
            && says(other) != says(first)
    })?;
    let cited =
        |entry: &Entry| format!("{} in {}", values::shown(&entry.field.text), entry.record.origin.location);
    Some(format!(
        "The sources disagree on {} for {}: {} (shown), but {}.",
        label.shown(),
        subject.title,
        cited(first),
        cited(other)
    ))
}
