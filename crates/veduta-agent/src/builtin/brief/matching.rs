//! Matching a request's phrases to attributes and to values, and keeping the subjects that have those values.

use std::ops::Range;

use veduta_core::date;
use veduta_core::text::has_han;

use super::Reader;
use crate::builtin::attributes::{Subject, Vocabulary};
use crate::builtin::phrases::{self, Condition, Phrase, concepts_of};
use crate::builtin::roles::Sense::{And, By, Free, Least, Most, Not};
use crate::builtin::roles::{AFTER_LIMIT, BEFORE_LIMIT};
use crate::builtin::words::{Kind, Sentence};

impl Reader<'_> {
    /// Exact labels first, then values, then labels that say more, then values that do.
    pub(super) fn match_phrases(&mut self, vocabulary: &Vocabulary) -> (Vec<Phrase>, Vec<String>) {
        let (mut found, mut stated): (Vec<Phrase>, Vec<String>) = Default::default();
        for exact in [true, false] {
            let mut fresh = phrases::attributes(&self.sentence, vocabulary, exact);
            let mut without = self.sentence.clone();
            fresh.iter().for_each(|phrase| without.take(phrase.words.clone(), false));
            self.hide_counts(&mut without);
            let is_noun = |condition: &Condition| {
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
            conditions.retain(|condition| !self.is_attribute(condition, &fresh, vocabulary, exact));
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

    pub(super) fn repeats_noun(&self, words: &Range<usize>) -> bool {
        let said = |words: &Range<usize>| concepts_of(&self.sentence.words[words.clone()]);
        self.pool.noun.as_ref().is_some_and(|noun| said(noun) == said(words))
    }

    /// Whether words that some subject has as a value stand where an attribute would.
    fn is_attribute(
        &self,
        condition: &Condition,
        phrases: &[Phrase],
        vocabulary: &Vocabulary,
        exact: bool,
    ) -> bool {
        let (sentence, Condition { words, label, .. }) = (&self.sentence, condition);
        let said = concepts_of(&sentence.words[words.clone()]);
        if self.repeats_noun(words) || sentence.is_owned(words.start) && label.excess(&said).is_some() {
            return true;
        }
        // "No pets" speaks of "Household pets", even where one of them is called Pet.
        if sentence.follows(words.start, &[Not]) {
            return label.excess(&said).is_some();
        }
        let is_compared = sentence.from(words.end).is_some_and(|next| sentence.words[next].is(&BEFORE_LIMIT));
        if is_compared
            && self.pool.noun.as_ref().is_some_and(|noun| noun.end <= words.start)
            && !vocabulary.matching(&said).is_empty()
        {
            return true;
        }
        if has_han(sentence.text) || self.pool.noun.as_ref().is_some_and(|noun| noun.start == words.end) {
            return false;
        }
        // "Population density", but not "class 7A".
        let is_compound = |phrase: &Phrase| {
            phrase.words.end == words.start && !phrase.labels.iter().take(2).any(|own| own.is_like(label))
        };
        phrases.iter().any(is_compound)
            || (sentence.follows(words.start, &[Most, Least]) && !exact)
            || (sentence.follows(words.start, &[Most, Least, By]) && !vocabulary.matching(&said).is_empty())
    }

    /// Counts and thresholds are not values to look for.
    fn hide_counts(&self, sentence: &mut Sentence) {
        for at in 0..sentence.words.len() {
            let is_year = matches!(&sentence.words[at].kind, Kind::Number(number) if number.sure_end - number.span.start == 4 && date::parse(&sentence.text[number.span.start..number.sure_end]).is_some());
            let near_role = [sentence.before(at), sentence.from(at + 1)].into_iter().flatten().any(|near| {
                [&BEFORE_LIMIT[..], &AFTER_LIMIT, &[And]].iter().any(|senses| sentence.words[near].is(senses))
            });
            // "Class 7", "floor 3".
            let follows_label =
                at > 0 && sentence.words[at - 1].used && sentence.words[at - 1].kind == Kind::Content;
            // 二班, 三年级, 周三.
            let is_value = |words: Range<usize>| {
                let said = sentence.slice(&(words.start..words.end.min(sentence.words.len())));
                has_han(said)
                    && said.chars().count() > 1
                    && self
                        .pool
                        .subjects
                        .iter()
                        .flat_map(Subject::entries)
                        .any(|entry| entry.field.text == said)
            };
            if matches!(sentence.words[at].kind, Kind::Number(_))
                && (!(is_year || follows_label) || near_role || sentence.is_date(at))
                && ![at..at + 2, at..at + 3, at.saturating_sub(1)..at + 1, at.saturating_sub(2)..at + 1]
                    .into_iter()
                    .any(is_value)
            {
                sentence.words[at].used = true;
            }
        }
    }

    /// Keeps the subjects that meet the conditions, and gives those in words. Values of one attribute are alternatives.
    fn apply(&mut self, conditions: &[Condition], phrases: &mut Vec<Phrase>) -> Vec<String> {
        let is_negated = |condition: &Condition| {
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
        // "With egg and milk" asks for both, where a subject can have both.
        let is_alternative = |one: &Condition, other: &Condition| {
            let gap = one.words.end.min(other.words.end)..one.words.start.max(other.words.start);
            let has_both = one.holds.iter().zip(&other.holds).any(|(a, b)| *a && *b);
            one.label == other.label
                && (!has_both || gap.is_empty() || gap.into_iter().any(|at| self.sentence.is_or(at)))
        };
        let alternatives: Vec<Vec<&&Condition>> = wanted
            .iter()
            .map(|one| {
                wanted.iter().filter(|other| one.words == other.words || is_alternative(one, other)).collect()
            })
            .collect();
        let meets = |at: usize| {
            !barred.iter().any(|condition| condition.holds[at])
                && alternatives.iter().all(|any| any.iter().any(|condition| condition.holds[at]))
        };
        let mut positions = 0..;
        self.pool.subjects.retain(|_| positions.next().is_some_and(meets));
        for pair in conditions.windows(2) {
            let are_barred = pair.iter().all(|own| barred.iter().any(|other| other.words == own.words));
            if are_barred || pair[0].label == pair[1].label {
                let or = (pair[0].words.end..pair[1].words.start).find(|at| self.sentence.is_or(*at));
                or.iter().for_each(|at| self.sentence.take(*at..at + 1, true));
            }
        }
        for condition in wanted.iter().filter(|condition| !condition.longer.is_empty()) {
            let (value, longer) = (&condition.value, condition.longer.join("\", \""));
            self.brief
                .remarks
                .push(format!("The source also has \"{longer}\", which is not counted as \"{value}\"."));
        }
        for condition in &barred {
            let not = self.sentence.words[..condition.words.start].iter().rposition(|word| word.is(&[Not]));
            not.iter().for_each(|at| self.sentence.take(*at..at + 1, true));
        }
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
        let stated = |condition: &&Condition, sign: &str| {
            format!("{}{sign}{}", condition.label.shown(), condition.value)
        };
        wanted
            .iter()
            .map(|condition| stated(condition, ": "))
            .chain(barred.iter().map(|condition| stated(condition, " ≠ ")))
            .collect()
    }
}
