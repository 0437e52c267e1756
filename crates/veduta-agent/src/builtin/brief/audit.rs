//! Words that would change the answer, and that nothing has applied.

use super::Reader;
use crate::builtin::roles::Sense::Between;
use crate::builtin::roles::{AFTER_LIMIT, BEFORE_LIMIT};
use crate::builtin::words::{Kind, Word};

impl Reader<'_> {
    /// An "or" between two ways of choosing subjects that was not applied as one.
    pub(super) fn has_stray_or(&self) -> bool {
        let words = &self.sentence.words;
        let selects = |words: &[Word]| words.iter().any(|word| word.selects);
        (0..words.len()).any(|at| {
            let joins_names = self.sentence.from(at + 1).is_some_and(|next| words[next].name().is_some());
            self.sentence.is_or(at)
                && !words[at].used
                && !joins_names
                && selects(&words[..at])
                && selects(&words[at..])
        })
    }

    /// Comparisons and numbers that chose nothing. A count of the subjects, as in "the eight planets", needs not.
    pub(super) fn unapplied(&self) -> Vec<String> {
        let sentence = &self.sentence;
        let is_attribute = |at: Option<usize>| {
            at.is_some_and(|at| sentence.words[at].kind == Kind::Content && sentence.words[at].used)
        };
        let is_unapplied = |(at, word): &(usize, &Word)| match &word.kind {
            _ if word.used => false,
            Kind::Number(_) if sentence.is_date(*at) => is_attribute(sentence.before(*at)),
            Kind::Number(number) => {
                let value = number.quantity.value;
                value < 1000.0 && value != 1.0 && value != self.pool.subjects.len() as f64
            }
            _ if word.is(&[Between]) => false,
            _ if word.is(&BEFORE_LIMIT) => {
                is_attribute(sentence.before(*at)) && is_attribute(sentence.from(at + 1))
            }
            _ => word.is(&AFTER_LIMIT) && is_attribute(sentence.before(*at)),
        };
        let words = sentence.words.iter().enumerate().filter(is_unapplied);
        words.map(|(at, _)| sentence.slice(&(at..at + 1)).to_owned()).collect()
    }

    /// "Revenue per employee", where the source has both.
    pub(super) fn asks_ratio(&self) -> bool {
        let is_attribute = |word: &Word| word.kind == Kind::Content && word.used && !word.selects;
        let words = self.sentence.words.windows(3).enumerate();
        words.into_iter().any(|(at, near)| {
            self.sentence.lower(at + 1) == "per"
                && !near[1].used
                && is_attribute(&near[0])
                && is_attribute(&near[2])
        })
    }
}
