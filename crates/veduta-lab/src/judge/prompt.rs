//! What a painter's prompt says of each subject.

use std::ops::Range;

use itertools::Itertools;
use veduta_core::lexicon::concepts;
use veduta_core::quantity::{self, Located, Notation, Quantity};
use veduta_core::text::{Token, contains_phrase, find_phrase, split_bracket, tokens};

use super::rows::ROUNDING;

const KINDS: &str = "chart graph plot infographic diagram card panel poster report slide sheet table storyboard comparison reference \
                     图表 信息图 卡片 海报 报告 分镜 一栏 表格 参考";
/// After a value, these lead to its subject: "9 million in Austria".
const LEADS: [&str; 5] = ["for", "in", "of", "(", "（"];
/// A smaller number may be a count of columns or the like.
const LEAST_FIGURE: f64 = 100.0;

/// The amount that a value is, where it is no more than that.
pub fn amount(value: &str) -> Option<Quantity> {
    quantity::parse(value, Notation::default(), None)
}

fn is_about(figure: &Quantity, exact: &Quantity) -> bool {
    (figure.unit == exact.unit || figure.unit.is_empty() || exact.unit.is_empty())
        && figure.rounds(exact.value)
        && (figure.value - exact.value).abs() <= ROUNDING * exact.value.abs()
}

/// Whether two ways of writing a value say the same.
pub fn is_same_value(shown: &str, exact: &str) -> bool {
    match amount(shown).zip(amount(exact)) {
        Some((shown, exact)) => is_about(&shown, &exact),
        None => contains_phrase(shown, exact),
    }
}

pub struct Prompt<'a> {
    text: &'a str,
    words: Vec<Token>,
    figures: Vec<Located>,
    /// Where each subject is named, in order.
    names: Vec<(Range<usize>, &'a str)>,
}

impl<'a> Prompt<'a> {
    /// `subjects` has each name with the subject that it stands for.
    pub fn read(text: &'a str, subjects: &[(&str, &'a str)]) -> Self {
        let words = tokens(text);
        let found = subjects
            .iter()
            .flat_map(|(name, subject)| find_phrase(&words, name).into_iter().map(|span| (span, *subject)));
        let mut names =
            found.sorted_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end))).collect_vec();
        // "Guinea" in "Equatorial Guinea" is no name of its own.
        names.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        Self { text, words, figures: quantity::find_all(text, Notation::default()), names }
    }

    /// An image model paints what a prompt opens with, so that must be the kind of picture, or something of its `topic`.
    pub fn is_on(&self, topic: &str) -> bool {
        let lead = self.text.trim_start().split(['.', '。', '!', '！', '\n']).next().unwrap_or_default();
        let wanted = concepts(topic);
        KINDS.split_whitespace().any(|kind| contains_phrase(lead, kind))
            || concepts(lead).iter().any(|own| wanted.contains(own))
    }

    fn places(&self, value: &str) -> Vec<Range<usize>> {
        let Some(exact) = amount(value) else { return find_phrase(&self.words, value) };
        self.figures
            .iter()
            .filter(|own| is_about(&own.quantity, &exact))
            .map(|own| own.span.clone())
            .collect()
    }

    fn owner(&self, place: &Range<usize>) -> Option<&str> {
        let after = self.names.iter().find(|(span, _)| span.start >= place.end);
        let led = after.filter(|(span, _)| LEADS.contains(&self.text[place.end..span.start].trim()));
        led.or_else(|| self.names.iter().rfind(|(span, _)| span.end <= place.start))
            .map(|(_, subject)| *subject)
    }

    /// Whether it gives the subject that value, and not as one of its `other` labels.
    pub fn states(&self, subject: &str, value: &str, other: &[&str]) -> bool {
        let labels =
            other.iter().flat_map(|label| find_phrase(&self.words, split_bracket(label).0)).collect_vec();
        let is_mislabelled = |place: &Range<usize>| {
            let gaps = labels.iter().filter_map(|label| self.text.get(label.end..place.start));
            gaps.map(|gap| gap.trim_matches([' ', ':', '：', '='])).any(|gap| ["", "is", "of"].contains(&gap))
        };
        self.places(value).iter().any(|place| self.owner(place) == Some(subject) && !is_mislabelled(place))
    }

    /// Whether it gives the subject a rival, in words that cannot be taken for the value.
    pub fn contradicts(&self, subject: &str, value: &str, rival: &str) -> bool {
        let right = self.places(value);
        let is_apart =
            |place: &Range<usize>| right.iter().all(|own| own.end <= place.start || place.end <= own.start);
        self.places(rival).iter().any(|place| is_apart(place) && self.owner(place) == Some(subject))
    }

    /// How many of its figures are no year or size, nor in any of `known`.
    pub fn strays<'b>(&self, known: impl Iterator<Item = &'b str>) -> usize {
        let known = known.flat_map(|text| quantity::find_all(text, Notation::default())).collect_vec();
        let is_stray = |figure: &&Located| {
            let (own, written) = (&figure.quantity, &self.text[figure.span.start..figure.sure_end]);
            let is_year = written.len() == 4 && (1800.0..2200.0).contains(&own.value);
            let (before, after) = (
                self.text[..figure.span.start].trim_end(),
                self.text[figure.span.start..].trim_start_matches(|c: char| c.is_ascii_digit() || c == ' '),
            );
            let is_size = before.ends_with('×')
                || before
                    .strip_suffix('x')
                    .is_some_and(|own| own.trim_end().ends_with(|c: char| c.is_ascii_digit()))
                || after.starts_with(['x', '×']);
            own.value.abs() >= LEAST_FIGURE
                && !is_size
                && !is_year
                && !known.iter().any(|exact| is_about(own, &exact.quantity))
        };
        self.figures.iter().filter(is_stray).count()
    }
}
