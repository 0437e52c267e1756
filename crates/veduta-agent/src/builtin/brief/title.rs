//! A sheet's title and subtitle.

use std::ops::Range;

use veduta_core::text::{Language, capitalised};

use super::Reader;
use crate::builtin::cues;
use crate::builtin::words::Kind;

impl Reader<'_> {
    /// The title is the request's own words for its subjects, so that it claims nothing that was not understood.
    pub(super) fn name_it(&mut self, conditions: &[String]) {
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
        let charted = self.brief.subtitle.clone();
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
        let (title, subtitle) = match (cues::title_in(sentence.text), by_noun, own_words) {
            (Some(given), ..) => (sentence.text[given].to_owned(), Some(attributes)),
            (None, _, selected) if names.len() == 1 => (names[0].clone(), charted.or(selected)),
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
