//! The years that a request names: one to read, or several to set side by side.

use veduta_core::lexicon::concepts;
use veduta_core::unique;
use veduta_sources::Record;

use super::{Column, Reader};
use crate::builtin::attributes::{Entry, Subject, Vocabulary, year_of};
use crate::builtin::roles::BEFORE_LIMIT;
use crate::builtin::roles::Sense::{Between, Not};
use crate::builtin::values;
use crate::builtin::words::Kind;

fn years_in(text: &str) -> Vec<u16> {
    concepts(text).iter().filter_map(|concept| year_of(concept)).collect()
}

/// Those in the name of its file or sheet, or in the title above its table.
fn years_of(record: &Record) -> Vec<u16> {
    years_in(&record.group.replace(['_', '-'], " "))
}

impl Reader<'_> {
    fn years_at(&self, at: usize) -> Vec<u16> {
        years_in(&self.sentence.lower(at).replace(['-', '–'], " "))
    }

    /// Each word that gives years and is no threshold. "2020 to 2024" is one word.
    fn year_words(&self) -> Vec<(usize, Vec<u16>)> {
        let sentence = &self.sentence;
        let years = |at: usize| {
            let is_threshold = sentence.follows(at, &BEFORE_LIMIT) && !sentence.follows(at, &[Between]);
            let years = self.years_at(at);
            (!is_threshold
                && !sentence.is_date(at)
                && !years.is_empty()
                && sentence.words[at].name().is_none())
            .then_some((at, years))
        };
        (0..sentence.words.len()).filter_map(years).collect()
    }

    /// Of files or sheets that each hold one year, keeps those that are asked for.
    pub(super) fn keep_named_years(&mut self) {
        let asked: Vec<u16> = self.year_words().into_iter().flat_map(|(_, years)| years).collect();
        let is_asked = |record: &Record| years_of(record).iter().any(|year| asked.contains(year));
        if !asked.is_empty() && self.pool.subjects.iter().flat_map(|subject| &subject.records).any(is_asked) {
            let records = self.pool.subjects.drain(..).flat_map(|subject| subject.records);
            let kept = records.filter(|record| years_of(record).is_empty() || is_asked(record));
            self.pool.subjects = Subject::gather(kept.collect());
        }
    }

    /// Takes the years that the source has labels for.
    pub(super) fn take_years(&mut self, vocabulary: &Vocabulary) {
        let mut known = unique(vocabulary.0.iter().filter_map(|(label, _)| label.year));
        known.sort_unstable();
        let words = self.year_words();
        let mut asked: Vec<u16> = words.iter().flat_map(|(_, years)| years).copied().collect();
        asked.sort_unstable();
        let (Some((first, _)), Some((last, _))) = (words.first(), words.last()) else { return };
        let joins = |at| self.sentence.is_to(at);
        let is_span = asked.len() == 2
            && (first == last || (*first..*last).any(joins) || self.sentence.follows(*first, &[Between]));
        let is_wanted =
            |year: &u16| if is_span { (asked[0]..=asked[1]).contains(year) } else { asked.contains(year) };
        self.years = known
            .iter()
            .copied()
            .filter(|year| is_wanted(year) != self.sentence.follows(*first, &[Not]))
            .collect();
        self.year = self.years.first().copied().filter(|_| self.years.len() == 1);
        for (at, years) in words {
            if years.iter().all(|year| known.contains(year)) {
                self.sentence.take(at..at + 1, false);
            }
        }
    }

    /// Where several years are named, an attribute that is given by year gets a column for each.
    pub(super) fn spread_over_years(&self, columns: Vec<Column>) -> Vec<Column> {
        let spread = |column: Column| match column {
            Column::Labelled(label, None) if label.year.is_some() && self.years.len() > 1 => {
                self.years.iter().map(|year| Column::Labelled(label.clone(), Some(*year))).collect()
            }
            Column::Labelled(_, Some(year)) if self.years.len() > 1 && !self.years.contains(&year) => {
                Vec::new()
            }
            other => vec![other],
        };
        columns.into_iter().flat_map(spread).collect()
    }

    /// The years, and other large numbers, that nothing on the sheet speaks of.
    pub(super) fn unmet_years(&self, columns: &[Column]) -> Vec<String> {
        let entries: Vec<Entry> = (self.pool.subjects.iter().take(20))
            .flat_map(|subject| {
                columns.iter().flat_map(|column| match column {
                    Column::Labelled(label, _) => subject.all_under(label, self.year),
                    Column::Prose(_, wanted) => {
                        values::in_prose(subject, wanted).map(|found| found.0).into_iter().collect()
                    }
                })
            })
            .collect();
        let is_met = |figure: &String| {
            entries.iter().any(|Entry { record, section, field, label }| {
                let around = [&field.text, &record.group, &record.title, &record.origin.location];
                around.into_iter().chain(&section.headings).any(|text| text.contains(figure))
                    || label.year.is_some_and(|year| year.to_string() == *figure)
            })
        };
        let figures = |at: usize| match (&self.sentence.words[at].kind, self.years_at(at)) {
            (Kind::Number(_), years) if !years.is_empty() => years.iter().map(u16::to_string).collect(),
            (Kind::Number(number), _) if number.quantity.value >= 1000.0 => vec![self.sentence.lower(at)],
            _ => Vec::new(),
        };
        let unused = (0..self.sentence.words.len()).filter(|at| !self.sentence.words[*at].used);
        unused.flat_map(figures).filter(|figure| !is_met(figure)).collect()
    }
}
