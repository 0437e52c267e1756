//! All that a simulated picture can show, and the words for it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use veduta_core::text::{Language, tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    /// The subject's colour and shape.
    Look,
    Count,
    Hat,
    Style,
    /// No prompt can ask for it, so only a reference keeps it the same across a set.
    Stripe,
    Figure,
}

pub const SHAPES: [&str; 8] = ["disc", "square", "diamond", "wedge", "cross", "ring", "gate", "glass"];
pub const COLOURS: [&str; 6] = ["teal", "purple", "orange", "brown", "pink", "olive"];
const COUNTS: [(&str, &str); 3] = [("one", "一只"), ("two", "两只"), ("three", "三只")];
const HATS: [(&str, &str); 4] = [("red", "红"), ("blue", "蓝"), ("green", "绿"), ("gold", "金")];
const STYLES: [(&str, &str); 4] = [("ink", "水墨"), ("pastel", "粉彩"), ("mint", "薄荷"), ("sand", "沙画")];
const STRIPES: [(&str, &str); 4] = [("alpha", "甲"), ("beta", "乙"), ("gamma", "丙"), ("delta", "丁")];

impl Aspect {
    pub const ALL: [Self; 6] = [Self::Look, Self::Count, Self::Hat, Self::Style, Self::Stripe, Self::Figure];

    pub fn values(self) -> std::ops::Range<u8> {
        match self {
            Self::Look => 0..(SHAPES.len() * COLOURS.len()) as u8,
            Self::Figure => 10..100,
            other => 0..other.words().len() as u8,
        }
    }

    fn words(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Count => &COUNTS,
            Self::Hat => &HATS,
            Self::Style => &STYLES,
            Self::Stripe => &STRIPES,
            Self::Look | Self::Figure => &[],
        }
    }

    pub fn word(self, value: u8, language: Language) -> String {
        let value = usize::from(value);
        match self {
            Self::Look => {
                format!("{} {}", COLOURS[value / SHAPES.len() % COLOURS.len()], SHAPES[value % SHAPES.len()])
            }
            Self::Figure => value.to_string(),
            other => other
                .words()
                .get(value)
                .map_or("", |(english, chinese)| language.pick(english, chinese))
                .to_owned(),
        }
    }

    pub fn claim(self, value: u8) -> String {
        let word = self.word(value, Language::English);
        match self {
            Self::Look => format!("The subject is a {word}"),
            Self::Count => format!("The count of the subject is {word}"),
            Self::Hat => format!("The hats are {word}"),
            Self::Style => format!("The style is {word}"),
            Self::Stripe => format!("The stripe is {word}"),
            Self::Figure => format!("The label is {word}"),
        }
    }

    pub fn other_than(self, value: Option<u8>, random: &mut fastrand::Rng) -> u8 {
        std::iter::repeat_with(|| random.u8(self.values()))
            .find(|other| Some(*other) != value)
            .unwrap_or_default()
    }

    /// Each value of this aspect that some text names.
    pub fn named_in(self, text: &str) -> Vec<u8> {
        let words: Vec<String> = tokens(text).into_iter().map(|token| token.folded).collect();
        self.among(text, &words)
    }

    fn among(self, text: &str, words: &[String]) -> Vec<u8> {
        let position = |list: &[&str], word: &str| list.iter().position(|known| *known == word);
        let found: Vec<usize> = match self {
            Self::Figure => words
                .iter()
                .filter_map(|word| word.parse().ok())
                .filter(|figure| (10..100).contains(figure))
                .collect(),
            Self::Look => words
                .windows(2)
                .filter_map(|pair| {
                    Some(position(&COLOURS, &pair[0])? * SHAPES.len() + position(&SHAPES, &pair[1])?)
                })
                .collect(),
            other => other
                .words()
                .iter()
                .enumerate()
                .filter(|(_, (english, chinese))| {
                    words.iter().any(|word| word == english) || text.contains(chinese)
                })
                .map(|(at, _)| at)
                .collect(),
        };
        found.into_iter().map(|value| value as u8).unique().collect_vec()
    }
}

/// A value for some or all aspects. A photo has only a look, and a carrier adds a figure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Scene([Option<u8>; 6]);

impl std::ops::Index<Aspect> for Scene {
    type Output = Option<u8>;

    fn index(&self, aspect: Aspect) -> &Option<u8> {
        &self.0[aspect as usize]
    }
}

impl std::ops::IndexMut<Aspect> for Scene {
    fn index_mut(&mut self, aspect: Aspect) -> &mut Option<u8> {
        &mut self.0[aspect as usize]
    }
}

impl Scene {
    pub fn from_fn(value: impl FnMut(Aspect) -> Option<u8>) -> Self {
        Self(Aspect::ALL.map(value))
    }

    pub fn with(mut self, aspect: Aspect, value: impl Into<Option<u8>>) -> Self {
        self[aspect] = value.into();
        self
    }

    /// The first value of each aspect that some text names.
    pub fn named_in(text: &str) -> Self {
        let words: Vec<String> = tokens(text).into_iter().map(|token| token.folded).collect();
        Self::from_fn(|aspect| aspect.among(text, &words).first().copied())
    }

    pub fn stated(self) -> impl Iterator<Item = (Aspect, u8)> {
        Aspect::ALL.into_iter().filter_map(move |aspect| Some((aspect, self[aspect]?)))
    }

    pub fn is_painted(self) -> bool {
        self[Aspect::Style].is_some()
    }

    /// "teal disc two red ink beta 47".
    pub fn words(self) -> String {
        self.stated()
            .map(|(aspect, value)| aspect.word(value, Language::English))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
