//! What the lexer makes of words, and the grammar of those.

use veduta_core::quantity::Quantity;

use crate::ask::{Bins, Expr, Named, Sign, Sort, Test, When};
use crate::words::{Quality, Word};

/// "2020" is both a number and a year, until a rule takes it for one.
#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    pub number: Option<Quantity>,
    pub when: Option<When>,
}

/// "Over", "since", "heavier than".
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    pub sign: Sign,
    pub quality: Option<Quality>,
    pub is_of_time: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    Word(Word),
    /// A word for the rows, and whether it is plural.
    Rows(bool),
    /// A field that holds no amounts, and whether its word is plural.
    Field(usize, bool),
    Amount(Expr),
    /// "The trials", for "Trial 1" and "Trial 2".
    Family(Vec<usize>),
    Value(Named),
    Figure(Figure),
    /// An ordinal.
    Place(u32),
    Unit(String),
    Unknown,

    Range(Figure, Figure),
    Comparison(Comparison),
    Test(Test),
    /// The number in "top five".
    Limit(Quantity),
    Sort(Sort),
    Bins(Bins),
    /// A column that is not to be shown.
    Hidden(usize),
}

impl Figure {
    /// A small whole number with no unit.
    pub fn count(&self) -> Option<u32> {
        let number = self.number.as_ref().filter(|number| number.unit.is_empty() && self.when.is_none())?;
        Some(number.value as u32)
            .filter(|count| f64::from(*count) == number.value && (1..=1000).contains(count))
    }
}
