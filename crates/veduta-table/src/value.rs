//! What a cell holds, and what a column says of all its cells.

use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};

use crate::period::Grain;
use crate::text::Language;

/// A year, a duration in seconds and a yes or no are numbers. Any other date is ISO text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Value {
    #[default]
    Blank,
    Number(f64),
    Text(String),
}

// Its numbers are never NaN.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding zero makes one of 0 and -0.
        (self.text(), self.number().map(|number| (number + 0.0).to_bits())).hash(state);
    }
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn is_blank(&self) -> bool {
        *self == Self::Blank
    }

    /// Fifteen digits is all that a spreadsheet keeps; the rest is binary noise.
    pub fn without_noise(number: f64) -> f64 {
        if number.fract() == 0.0 { number + 0.0 } else { format!("{number:.14e}").parse().unwrap_or(number) }
    }
}

/// Plain and in full, as a data file has it.
impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Blank => Ok(()),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Number,
    Date(Grain),
    Duration,
    #[default]
    Text,
    YesNo,
    Picture,
}

impl Kind {
    pub const YEAR: Self = Self::Date(Grain::Year);

    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Date(_) => "date",
            Self::Duration => "duration",
            Self::Text => "text",
            Self::YesNo => "yes/no",
            Self::Picture => "picture",
        }
    }

    /// Whether it is an amount, which can be added up and drawn to scale.
    pub fn is_measure(self) -> bool {
        matches!(self, Self::Number | Self::Duration)
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Date(_))
    }

    pub fn holds_numbers(self) -> bool {
        self.is_measure() || matches!(self, Self::YEAR | Self::YesNo)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    /// Empty for a plain count.
    pub unit: String,
    /// How many of the unit a value of 1 stands for: a million under "Revenue (€m)".
    pub scale: f64,
    /// The unit differs from row to row.
    pub is_mixed: bool,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        let unit = if kind == Kind::Duration { "s" } else { "" };
        Self { kind, unit: unit.to_owned(), scale: 1.0, is_mixed: false }
    }
}

impl Default for Type {
    fn default() -> Self {
        Kind::Text.into()
    }
}

impl Type {
    /// The unit with its scale: "€ million".
    pub fn unit_in(&self, language: Language) -> Option<String> {
        let power = self.scale.log10().round() as i32;
        let scale = match (power, language) {
            (0, _) => String::new(),
            (..0, _) if self.unit.is_empty() => {
                format!("{}{}", language.pick("per ", "每"), crate::quantity::written(1.0 / self.scale))
            }
            (3, _) => language.pick("thousand", "千").to_owned(),
            (4, Language::Chinese) => "万".to_owned(),
            (6, _) => language.pick("million", "百万").to_owned(),
            (8, Language::Chinese) => "亿".to_owned(),
            (9, _) => language.pick("billion", "十亿").to_owned(),
            (12, _) => language.pick("trillion", "万亿").to_owned(),
            _ => format!("× {}", crate::quantity::written(self.scale)),
        };
        let is_money = self.unit.ends_with(crate::unit::is_currency_sign);
        let parts =
            if is_money || scale.starts_with('×') { [&self.unit, &scale] } else { [&scale, &self.unit] };
        Some(format!("{} {}", parts[0], parts[1]).trim().to_owned()).filter(|unit| !unit.is_empty())
    }
}
