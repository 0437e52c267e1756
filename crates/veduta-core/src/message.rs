//! A message as codes and their values, for a front end to put into its user's language.
//!
//! Runs store their messages in English, as do the stores of earlier releases, so a message is known by its template.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By code, each template in English and Chinese. `{name}` stands for a value.
pub const CATALOGUE: &str = include_str!("../words/messages.json");

/// A longer text is someone's prose.
const MAX_BYTES: usize = 2000;
const MAX_JOINTS: usize = 24;
const JOINTS: [&str; 6] = ["; ", ". ", ": ", ", ", "\n- ", "\n"];
/// Values of these names are the user's own words.
const VERBATIM: [&str; 9] =
    ["column", "table", "file", "title", "subject", "name", "layout", "drawn", "wanted"];

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Phrase {
    Coded {
        code: &'static str,
        values: BTreeMap<&'static str, Vec<Phrase>>,
    },
    /// Data, a mark between phrases, or words that the catalogue lacks.
    Text(String),
}

struct Template {
    code: String,
    /// One more than there are names, with each name's value between two.
    literals: Vec<String>,
    names: Vec<String>,
}

static TEMPLATES: LazyLock<Vec<Template>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Translations {
        en: String,
    }
    let entries: BTreeMap<String, Translations> =
        serde_json::from_str(CATALOGUE).expect("the catalogue is tested");
    let template = |(code, Translations { en }): (String, Translations)| {
        let parts = || en.trim_end_matches('.').split(['{', '}']).map(str::to_owned);
        Template { code, literals: parts().step_by(2).collect(), names: parts().skip(1).step_by(2).collect() }
    };
    entries.into_iter().map(template).collect()
});

impl Template {
    /// Its values in a text that is all of it.
    fn values_in<'a>(&self, text: &'a str) -> Option<Vec<&'a str>> {
        let (first, others) = self.literals.split_first()?;
        let initial = first.ceil_char_boundary(1.min(first.len()));
        text.get(..initial)?.eq_ignore_ascii_case(&first[..initial]).then_some(())?;
        let rest = text[initial..].strip_prefix(&first[initial..])?;
        let Some((last, between)) = others.split_last() else { return rest.is_empty().then(Vec::new) };
        let (mut rest, mut values) = (rest.strip_suffix(last.as_str())?, Vec::new());
        for literal in between {
            let (value, after) = rest.split_once(literal.as_str())?;
            values.push(value);
            rest = after;
        }
        values.push(rest);
        Some(values)
    }

    fn is_verbatim(&self, at: usize) -> bool {
        self.literals[at].ends_with(['"', '`', '«', '“']) || VERBATIM.contains(&self.names[at].as_str())
    }
}

/// Phrases, and how many bytes of templates they account for.
type Matched = (usize, Vec<Phrase>);

#[derive(Default)]
struct Reader<'a>(HashMap<&'a str, Matched>);

fn as_it_is(text: &str) -> Matched {
    (0, vec![Phrase::Text(text.to_owned())])
}

impl<'a> Reader<'a> {
    fn whole(&mut self, template: &'static Template, text: &'a str) -> Option<Matched> {
        let sentence = text.trim_end_matches('.');
        let (mut known, mut values) = (template.literals.iter().map(String::len).sum(), BTreeMap::new());
        for (at, value) in template.values_in(sentence)?.into_iter().enumerate() {
            let (inside, phrases) = if template.is_verbatim(at) { as_it_is(value) } else { self.read(value) };
            known += inside;
            values.insert(template.names[at].as_str(), phrases);
        }
        let stop = (sentence != text).then(|| Phrase::Text(".".into()));
        Some((known, [Phrase::Coded { code: &template.code, values }].into_iter().chain(stop).collect()))
    }

    fn read(&mut self, text: &'a str) -> Matched {
        if let Some(known) = self.0.get(text) {
            return known.clone();
        }
        let mut best = as_it_is(text);
        let mut readings = TEMPLATES.iter().filter_map(|template| self.whole(template, text)).collect_vec();
        let is_outside_quotes = |(at, _): &(usize, &str)| text[..*at].matches('"').count().is_multiple_of(2);
        let joints = JOINTS.iter().flat_map(|joint| text.match_indices(joint)).filter(is_outside_quotes);
        for (at, joint) in joints.take(MAX_JOINTS) {
            let [(early, before), (late, after)] =
                [&text[..at], &text[at + joint.len()..]].map(|part| self.read(part));
            readings.push((early + late, [before, as_it_is(joint).1, after].concat()));
        }
        for reading in readings {
            best = if reading.0 > best.0 { reading } else { best };
        }
        self.0.insert(text, best.clone());
        best
    }
}

/// None where no part of it is a known message.
pub fn coded(text: &str) -> Option<Vec<Phrase>> {
    let (known, phrases) = Reader::default().read(Some(text.trim()).filter(|text| text.len() <= MAX_BYTES)?);
    (known > 0).then_some(phrases)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn names(template: &str) -> BTreeSet<&str> {
        template.split(['{', '}']).skip(1).step_by(2).collect()
    }

    #[test]
    fn chinese_templates_use_only_values_that_the_english_ones_give() {
        let entries: BTreeMap<String, BTreeMap<String, String>> = serde_json::from_str(CATALOGUE).unwrap();
        for (code, entry) in &entries {
            assert!(names(&entry["zh"]).is_subset(&names(&entry["en"])), "{code}");
        }
    }

    #[test]
    fn every_template_is_recognised_with_its_values_filled_in() {
        for Template { code, literals, .. } in TEMPLATES.iter() {
            assert!(coded(&literals.join("Ωx")).is_some(), "{code}");
        }
        assert_eq!(coded("Ωx"), None);
    }
}
