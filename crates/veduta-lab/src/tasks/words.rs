//! Wording, from the grammars in `words/`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;
use veduta_core::lexicon::{in_chinese, usual_word};
use veduta_core::text::{Language, has_han, name_key, single_spaced, split_bracket};
use veduta_table::names::in_words;

/// A longer label is a survey's question or a source's own jargon, which nobody would type.
const MAX_LABEL_WORDS: usize = 5;

#[derive(Deserialize)]
struct Grammar {
    rules: HashMap<String, Vec<String>>,
    #[serde(default)]
    labels: HashMap<String, String>,
}

static GRAMMARS: LazyLock<[Grammar; 2]> = LazyLock::new(|| {
    [include_str!("../../words/english.toml"), include_str!("../../words/chinese.toml")]
        .map(|text| toml::from_str(text).expect("the grammars are valid"))
});

pub struct Words {
    pub language: Language,
    pub random: fastrand::Rng,
    /// A source's own words, which are never read as a template.
    slots: HashMap<&'static str, String>,
}

/// The alternatives between a pair of braces, and what follows the pair.
fn alternatives(text: &str) -> (Vec<&str>, &str) {
    let (mut depth, mut start, mut found) = (0, 0, Vec::new());
    for (at, c) in text.char_indices() {
        match (c, depth) {
            ('|' | '}', 0) => {
                found.push(&text[start..at]);
                start = at + 1;
                if c == '}' {
                    break;
                }
            }
            ('{', _) => depth += 1,
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    (found, &text[start..])
}

impl Words {
    pub fn new(language: Language, seed: u64) -> Self {
        Self { language, random: fastrand::Rng::with_seed(seed), slots: HashMap::new() }
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMARS[self.language.pick(0, 1)]
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    pub fn set(&mut self, slot: &'static str, text: impl ToString) -> &mut Self {
        self.slots.insert(slot, text.to_string());
        self
    }

    /// Says a rule once, so that a slot can repeat it.
    pub fn keep(&mut self, slot: &'static str, rule: &str) -> &mut Self {
        let text = self.say(rule);
        self.set(slot, text)
    }

    fn expand(&mut self, mut template: &'static str, said: &mut String) {
        while let Some(at) = template.find(['<', '{']) {
            said.push_str(&template[..at]);
            let rest = &template[at + 1..];
            if template[at..].starts_with('{') {
                let (all, after) = alternatives(rest);
                let chosen = self.random.choice(all).unwrap_or_default();
                self.expand(chosen, said);
                template = after;
            } else {
                let (name, after) = rest.split_once('>').expect("each name in a template is closed");
                self.name(name, said);
                template = after;
            }
        }
        said.push_str(template);
    }

    fn name(&mut self, name: &str, said: &mut String) {
        if let Some(text) = self.slots.get(name) {
            return said.push_str(text);
        }
        let rule =
            self.grammar().rules.get(name).unwrap_or_else(|| panic!("no rule or slot is called {name}"));
        let template = &rule[self.random.usize(..rule.len())];
        self.expand(template, said);
    }

    pub fn say(&mut self, rule: &str) -> String {
        let mut said = String::new();
        self.name(rule, &mut said);
        // An empty slot leaves a gap before the next mark.
        let gaps = [" , ", " ? ", " : ", " . "];
        gaps.iter()
            .fold(single_spaced(&said) + " ", |text, gap| text.replace(gap, &gap[1..]))
            .trim_end()
            .to_owned()
    }

    /// Whether a text has one of a rule's phrases, outside a source's own words.
    pub fn has_any(&self, text: &str, rule: &str) -> bool {
        let names = ["m", "g", "h", "c", "v", "t", "things"].iter().filter_map(|slot| self.slots.get(slot));
        let has = |text: &str, phrase: &str| text.to_lowercase().contains(phrase);
        self.grammar().rules[rule]
            .iter()
            .any(|phrase| has(text, phrase) && !names.clone().any(|name| has(name, phrase)))
    }

    pub fn list(&self, names: &[String]) -> String {
        let (comma, and) = self.language.pick((", ", " and "), ("、", "和"));
        match names {
            [most @ .., last] if !most.is_empty() => format!("{}{and}{last}", most.join(comma)),
            _ => names.concat(),
        }
    }

    /// A column's name in this language, if it can be said in it.
    pub fn label(&self, name: &str) -> Option<String> {
        // Every try at a task asks again, of every column.
        thread_local!(static KNOWN: RefCell<HashMap<String, [Option<String>; 2]>> = RefCell::default());
        KNOWN.with_borrow_mut(|known| {
            if !known.contains_key(name) {
                known.insert(
                    name.to_owned(),
                    [Language::English, Language::Chinese].map(|own| Self::new(own, 0).translated(name)),
                );
            }
            known[name][self.language.pick(0, 1)].clone()
        })
    }

    fn translated(&self, name: &str) -> Option<String> {
        let bare = if veduta_core::unit::in_header(name).is_some() { split_bracket(name).0 } else { name };
        let own = single_spaced(&in_words(bare).replace(" - ", " "));
        let mut words = own.split(' ').collect_vec();
        if words.len() > MAX_LABEL_WORDS || !own.contains(char::is_alphabetic) {
            return None;
        }
        match (self.language, has_han(&own)) {
            (Language::English, false) => {
                let is_year = |word: &&str| word.len() == 4 && word.parse::<u16>().is_ok();
                if let [.., before, year] = &words[..]
                    && is_year(year)
                    && *before != "in"
                {
                    words.insert(words.len() - 1, "in");
                }
                let is_plain = |word: &str| word.chars().skip(1).all(|c| !c.is_uppercase());
                Some(
                    words
                        .iter()
                        .map(|word| if is_plain(word) { word.to_lowercase() } else { (*word).to_owned() })
                        .join(" "),
                )
            }
            (Language::Chinese, true) => Some(own),
            (Language::Chinese, false) => {
                let listed = self.grammar().labels.get(&name_key(&own)).map(String::as_str);
                listed.or_else(|| in_chinese(&own)).map(str::to_owned)
            }
            (Language::English, true) => None,
        }
    }

    /// The same as someone might type it: as it is headed, by its last word, or by a synonym.
    pub fn loose_label<'a>(
        &mut self,
        name: &str,
        all: impl Iterator<Item = &'a str> + Clone,
    ) -> Option<String> {
        let plain = self.label(name)?;
        let others = || all.clone().filter(|own| *own != name);
        let is_apart = |said: &str| {
            let meant = veduta_core::lexicon::concepts(said);
            let covers = |own: &str| {
                meant.iter().all(|word| veduta_core::lexicon::concepts(&in_words(own)).contains(word))
            };
            !others().any(covers)
        };
        let varied = match self.random.u8(..20) {
            _ if self.language == Language::Chinese => None,
            0..6 => return Some(name.to_owned()),
            6..10 if !plain.contains(" per ") => plain
                .rsplit(' ')
                .next()
                .filter(|last| {
                    last.len() > 3 && !last.ends_with("ed") && last.chars().all(char::is_alphabetic)
                })
                .map(str::to_owned),
            10..13 => usual_word(&plain).map(str::to_owned),
            _ => None,
        };
        // Two columns that differ only in their units or their case must be named in full.
        let is_shared =
            others().any(|own| self.label(own).is_some_and(|own| own.eq_ignore_ascii_case(&plain)));
        match varied.filter(|said| is_apart(said)) {
            _ if is_shared => (self.language == Language::English || has_han(name)).then(|| name.to_owned()),
            varied => varied.or(Some(plain)),
        }
    }

    pub fn plural(&self, label: &str) -> String {
        match label {
            _ if self.language == Language::Chinese || !label.ends_with(|c: char| c.is_ascii_lowercase()) => {
                label.to_owned()
            }
            _ if label.ends_with('s') || label.ends_with("ed") => label.to_owned(),
            _ if label.ends_with('x') || label.ends_with("ch") || label.ends_with("sh") => {
                format!("{label}es")
            }
            _ => match label.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
                Some(stem) => format!("{stem}ies"),
                None => format!("{label}s"),
            },
        }
    }

    pub fn number(&mut self, count: usize) -> String {
        let spelt = self.grammar().rules["numbers"].get(count);
        spelt.filter(|_| self.chance(40)).map_or(count.to_string(), String::clone)
    }
}
