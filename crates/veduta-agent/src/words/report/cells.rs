//! A result's figures, each with the names that it goes by, and where a picture has those names.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::lexicon::concepts;
use veduta_core::quantity::{self, Notation};
use veduta_core::text::split_bracket;
use veduta_table::query::Answer;
use veduta_table::{Kind, names};

use crate::words::Survey;
use crate::words::matching::matches;

#[derive(Debug, Clone)]
pub struct Cell {
    pub row: usize,
    pub column: usize,
    /// Its row's labels, and last its column's name.
    pub names: Vec<String>,
    /// With its column's scale applied.
    pub value: f64,
    pub unit: String,
}

impl Cell {
    pub fn heading(&self) -> &str {
        &self.names[self.names.len() - 1]
    }

    pub fn labels(&self) -> &[String] {
        &self.names[..self.names.len() - 1]
    }
}

pub fn of(answer: &Answer) -> Vec<Cell> {
    let amount = |row: usize, column: usize| {
        let (ty, value) = (&answer.columns[column].ty, &answer.rows[row][column]);
        // A list of key figures has a unit of its own in each row.
        let own =
            answer.written(row, column).or(value.text()).filter(|_| ty.is_mixed || ty.kind == Kind::Text);
        let whole = |text: &str| {
            let found = quantity::find_all(text, Notation::DecimalPoint).into_iter().exactly_one().ok()?;
            (found.span.start == 0 && text[found.span.end..].trim().is_empty())
                .then_some((found.quantity.value, found.quantity.unit))
        };
        own.and_then(whole).or(value
            .number()
            .filter(|_| ty.kind.is_measure())
            .map(|number| (number * ty.scale, ty.unit.clone())))
    };
    let rows = 0..answer.rows.len();
    let is_measure = |column: &usize| {
        answer.columns[*column].ty.kind.is_measure()
            || rows.clone().filter(|row| amount(*row, *column).is_some()).count() * 2 > rows.len()
    };
    let (measures, keys): (Vec<usize>, Vec<usize>) = (0..answer.columns.len()).partition(is_measure);
    let cell = |(row, column): (usize, usize)| {
        let labels = keys
            .iter()
            .map(|key| &answer.rows[row][*key])
            .filter(|value| !value.is_blank())
            .map(|value| value.number().map_or_else(|| value.to_string(), |year| year.to_string()));
        let ((value, unit), heading) =
            (amount(row, column)?, names::in_words(split_bracket(&answer.columns[column].name).0));
        Some(Cell { row, column, names: labels.chain([heading]).collect(), value, unit })
    };
    rows.clone().cartesian_product(measures.iter().copied()).filter_map(cell).collect()
}

/// One of the data's names in a picture.
#[derive(Debug, Clone)]
pub struct Label {
    pub at: usize,
    pub span: Range<usize>,
    pub name: String,
}

/// Where two names overlap, as "North" and "North East" do, the longer stands.
pub fn labels<'a>(survey: &Survey, names: impl Iterator<Item = &'a str>) -> Vec<Label> {
    let names = names.unique().map(|name| (name, concepts(name))).collect_vec();
    let mut labels = Vec::<Label>::new();
    for (at, text) in
        survey.texts.iter().enumerate().filter(|(_, text)| text.words.chars().any(char::is_alphanumeric))
    {
        let (words, meaning) = (&text.words, concepts(split_bracket(&text.words).0));
        let found = names.iter().flat_map(|(name, own)| {
            let has_digit = name.contains(|c: char| c.is_ascii_digit());
            let is_near = move |slips: usize| {
                slips == 0 && name.len() > 2
                    || !has_digit && text.confidence < 85.0 && slips * 4 <= name.chars().count()
            };
            let spelt = matches(words, split_bracket(name).0)
                .into_iter()
                .filter(move |found| found.is_exact || is_near(found.slips))
                .map(|found| (found.slips, found.span));
            let meant = (!own.is_empty() && *own == meaning).then_some((2, 0..words.len()));
            spelt.chain(meant).map(move |(slips, span)| (slips, Label { at, span, name: (*name).to_owned() }))
        });
        for (_, label) in found.sorted_by_key(|(slips, label)| (*slips, std::cmp::Reverse(label.span.len())))
        {
            if labels.iter().all(|known| {
                known.at != at || known.span.end <= label.span.start || label.span.end <= known.span.start
            }) {
                labels.push(label);
            }
        }
    }
    labels
}

/// How many of these names a picture has.
pub fn names_in<'a>(survey: &Survey, names: impl Iterator<Item = &'a str>) -> usize {
    labels(survey, names).into_iter().unique_by(|label| label.name.clone()).count()
}
