//! Matching a request's phrases to attributes and to values, and keeping the subjects that have those values.

use veduta_core::date;
use veduta_core::text::has_han;

use super::Reader;
use crate::builtin::attributes::Vocabulary;
use crate::builtin::phrases::{self, Phrase};
use crate::builtin::roles::BEFORE_LIMIT;
use crate::builtin::roles::Sense::{Above, And, AtLeast, AtMost, Below, Between, Free, OrLess, OrMore};
use crate::builtin::words::{Kind, Sentence};

impl Reader<'_> {
    /// Exact labels first, then values, then labels that say more, then values that do.
    pub(super) fn match_phrases(&mut self, vocabulary: &Vocabulary) -> (Vec<Phrase>, Vec<String>) {
        let years = self
            .sentence
            .words
            .iter()
            .enumerate()
            .filter_map(|(at, word)| Some((at, word.concepts.first()?.parse::<u16>().ok()?)));
        let dated = |(at, year): &(usize, u16)| {
            let is_threshold =
                self.sentence.before(*at).is_some_and(|before| self.sentence.words[before].is(&BEFORE_LIMIT));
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
                sentence.words[near].is(&[Above, Below, AtLeast, AtMost, Between, OrMore, OrLess, And])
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
                    .is_some_and(|at| self.sentence.words[at].is(&[Free]))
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
}
