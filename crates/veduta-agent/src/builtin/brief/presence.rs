//! Attributes that a request asks the subjects to have or to lack, or the sheet to leave out.

use std::ops::Range;

use veduta_core::lexicon::concepts;

use super::Reader;
use crate::builtin::attributes::{Label, Subject, Vocabulary, are_one};
use crate::builtin::phrases::Phrase;
use crate::builtin::roles::BEFORE_LIMIT;
use crate::builtin::roles::Sense::{And, Not};
use crate::builtin::values;
use crate::builtin::words::Kind;

impl Reader<'_> {
    fn is_yes_or_no(&self, label: &Label) -> bool {
        let mut entries = self
            .pool
            .subjects
            .iter()
            .take(50)
            .filter_map(|subject| subject.under(label, self.year))
            .peekable();
        entries.peek().is_some() && entries.all(|entry| values::yes_or_no(&entry).is_some())
    }

    /// Keeps the subjects that have some of `label`, or those that have none.
    fn keep(&mut self, words: Range<usize>, label: &Label, has_some: bool) {
        let year = self.year;
        self.pool.subjects.retain(|subject| {
            subject.under(label, year).is_some_and(|entry| values::is_none(&entry) != has_some)
        });
        self.sentence.take(words, true);
    }

    /// "Organic products", "those that are organic", "the organic ones".
    fn describes_subjects(&self, words: &Range<usize>) -> bool {
        let sentence = &self.sentence;
        let before = words.start.checked_sub(1).map(|at| sentence.lower(at)).unwrap_or_default();
        let next = (words.end..sentence.words.len()).find(|at| {
            self.pool.noun.as_ref().is_some_and(|noun| noun.start == *at)
                || sentence.words[*at].kind != Kind::Content
        });
        let leads = next.is_some_and(|at| {
            sentence.words[at].kind == Kind::Content || matches!(sentence.lower(at).as_str(), "ones" | "的")
        });
        let only_asks = ["whether", " if ", "是否"].iter().any(|word| sentence.text.contains(word));
        !only_asks && (leads || matches!(before.as_str(), "is" | "are" | "was" | "were" | "only" | "是"))
    }

    /// "Unpaid", beside a column "Paid".
    pub(super) fn take_opposites(&mut self, vocabulary: &Vocabulary) -> Vec<Phrase> {
        let mut found = Vec::new();
        for at in 0..self.sentence.words.len() {
            let word = self.sentence.lower(at);
            let Some(plain) = word.strip_prefix("un").filter(|_| self.sentence.words[at].is_open()) else {
                continue;
            };
            let label = vocabulary.matching(&concepts(plain)).into_iter().next().map(|(label, _)| label);
            if let Some(label) = label.filter(|label| self.is_yes_or_no(label)) {
                self.keep(at..at + 1, &label, false);
                found.push(Phrase { words: at..at + 1, labels: vec![label], exact: true });
            }
        }
        found
    }

    /// "Planets with no moons" keeps those that have none, and "without gravity" leaves that attribute out.
    pub(super) fn apply_presence(&mut self, phrases: &mut Vec<Phrase>) -> Result<(), String> {
        let mut left_out_until = None;
        for Phrase { words, labels, .. } in phrases.clone() {
            let (sentence, label) = (&self.sentence, &labels[0]);
            let is_limited = |at: usize| {
                sentence.words[at].is(&BEFORE_LIMIT) || matches!(sentence.words[at].kind, Kind::Number(_))
            };
            let is_chosen = self.pool.is_chosen && !sentence.words.iter().any(|word| word.selects);
            if sentence.words[words.start].selects
                || sentence.from(words.end).is_some_and(is_limited) && !self.is_yes_or_no(label)
            {
                continue;
            }
            let lead = sentence.before(words.start);
            let not = lead.filter(|at| sentence.words[*at].is(&[Not]));
            let said = not.map(|at| sentence.lower(at)).unwrap_or_default();
            let next = sentence.lower(words.end);
            let is_removal = matches!(said.as_str(), "remove" | "drop" | "leave out" | "不要" | "去掉")
                || next.starts_with("column");
            let goes_on = lead.is_some_and(|at| sentence.words[at].is(&[And]) && left_out_until == Some(at));
            let has_none = |subject: &Subject| {
                subject.under(label, self.year).is_some_and(|entry| values::is_none(&entry))
            };
            let means_none =
                matches!(said.as_str(), "no" | "without" | "没有") && self.pool.subjects.iter().any(has_none);
            let opening = sentence.text[..sentence.words[words.start].span.start].to_lowercase();
            let means_some = [" that have ", " that has ", " which have ", " who have ", " still have "]
                .iter()
                .any(|lead| opening.ends_with(lead))
                && self.pool.subjects.iter().any(has_none);
            let is_stock = label.core() == ["stock"]
                && next != "order"
                && (opening.ends_with(" in ") || opening.ends_with("out of "));
            let selects = self.is_yes_or_no(label) && (not.is_some() || self.describes_subjects(&words));
            if !is_chosen && !is_removal && (selects || means_none || means_some || is_stock) {
                self.keep(
                    not.unwrap_or(words.start)..words.end,
                    label,
                    not.is_none() && !opening.ends_with("out of "),
                );
            } else if [" is not ", " are not ", "不是"].iter().any(|denial| opening.ends_with(denial)) {
                return Err(format!(
                    "\"{}\" is not a yes or a no; give the value that it must not have",
                    label.shown()
                ));
            } else if not.is_some() || goes_on {
                phrases.retain(|phrase| !are_one(&self.pool.subjects, &phrase.labels[0], label));
                self.unwanted.push(label.clone());
                left_out_until = Some(words.end);
            }
        }
        Ok(())
    }
}
