//! The attributes that a sheet shows, and their values.

use std::sync::Arc;

use veduta_core::action::Theme;
use veduta_core::fact::Missing;
use veduta_core::lexicon::in_chinese;
use veduta_core::text::{Language, capitalised, has_han};
use veduta_core::{date, unique};

use super::{Cell, Column, MAX_COLUMNS, MAX_SUBJECTS, Reader, Row};
use crate::builtin::attributes::{Entry, Label, Subject, Vocabulary, are_one};
use crate::builtin::narrow::{Sorting, is_time};
use crate::builtin::phrases::{self, Phrase, concepts_of};
use crate::builtin::roles::Sense::{Compare, Dark, Facts, Line, Timeline, Versus};
use crate::builtin::{cues, values};

impl Reader<'_> {
    pub(super) fn columns(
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
            if !names_rows && !labels.iter().any(|known| are_one(&self.pool.subjects, known, &label)) {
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
        let is_timeline = self.sentence.has(&[Timeline]);
        let only_pictures = self.brief.picture.as_ref().is_some_and(|kind| !kind.is_empty())
            && !self.sentence.has(&[Facts, Compare, Versus]);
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

    pub(super) fn is_dated(&self, column: &Column) -> bool {
        let cells: Vec<Cell> =
            self.pool.subjects.iter().take(20).filter_map(|subject| cell(subject, column)).collect();
        !cells.is_empty()
            && cells.iter().all(|cell| date::parse(&cell.value).is_some())
            && cells.iter().any(|cell| cell.value.len() >= 4)
            && matches!(column, Column::Labelled(label, _) if cells.iter().any(|cell| date::is_full_date(&cell.value) || date::parse(&cell.value).is_some_and(|moment| moment.day_first < 0.0))
                || self.sentence.has(&[Timeline]) && is_time(&self.pool.subjects, label)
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
            let is_new = !labels.iter().any(|known| are_one(&self.pool.subjects, known, label));
            if labels.len() < 24
                && is_new
                && !is_code(label)
                && !label.is_serial()
                && !self.unwanted.iter().any(|unwanted| are_one(&self.pool.subjects, unwanted, label))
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
        years.retain(|year| self.years.is_empty() || self.years.contains(year));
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

    pub(super) fn fill(
        &mut self,
        columns: Vec<Column>,
        sorting: Option<Sorting>,
    ) -> std::result::Result<(), String> {
        let language = Language::of(self.sentence.text);
        let subjects = &self.pool.subjects;
        if subjects.len() > MAX_SUBJECTS {
            return Err(format!(
                "that is {} subjects, and {MAX_SUBJECTS} is the most for one run; ask for the top 20, or add a condition",
                subjects.len()
            ));
        }
        let wants_line = self.sentence.has(&[Line]);
        let (mut columns, over_years) = if wants_line { self.by_year(columns) } else { (columns, false) };
        if cues::asks_change(self.sentence.text) {
            let label = language.pick("Change", "变化").to_owned();
            let (years, is_yearly) = self.by_year(columns);
            if is_yearly {
                columns = years.into_iter().rev().take(2).collect();
                self.brief.change = Some(label);
            } else {
                columns = years;
                self.brief.not_found.push(Missing { subject: String::new(), label });
            }
        }
        let mut columns = self.spread_over_years(columns);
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

        let (layout, by, order) = self.layout_for(&columns, sorting, over_years);
        if let (true, Some(Column::Labelled(label, _))) = (over_years, columns.first()) {
            self.brief.subtitle =
                Some(label.shown().replace(|c: char| c.is_ascii_digit(), "").trim().to_owned());
        }
        self.remark_on(layout, &columns);
        (self.brief.layout, self.brief.sort_by, self.brief.order) =
            (Some(layout), by.map(|at| self.brief.labels[at].clone()), order);
        self.brief.theme = self.sentence.has(&[Dark]).then_some(Theme::Dark);
        Ok(())
    }
}

pub(super) fn entry<'a>(subject: &'a Subject, column: &Column) -> Option<Entry<'a>> {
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
    let cited = |Entry { record, field, .. }: &Entry| {
        let share_a_file =
            first.record.origin.location == other.record.origin.location && !record.group.is_empty();
        format!(
            "{} in {}",
            values::shown(&field.text),
            if share_a_file { &record.group } else { &record.origin.location }
        )
    };
    Some(format!(
        "The sources disagree on {} for {}: {} (shown), but {}.",
        label.shown(),
        subject.title,
        cited(first),
        cited(other)
    ))
}
