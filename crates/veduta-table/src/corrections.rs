//! What a file's owner says of it, where it would be read otherwise.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::quantity::Notation;

/// Added to a file's name, it names the file of its corrections.
pub const ENDING: &str = ".toml";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Corrections {
    /// The row that names the columns, from 1, or 0 if none does. The rows above it are set aside.
    pub header_row: Option<u32>,
    pub decimal_mark: Option<DecimalMark>,
    /// By column name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, ColumnType>,
    /// By sheet name. A sheet that is named here takes none of the above.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sheets: BTreeMap<String, Corrections>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnType {
    Text,
    Number,
    Date,
    /// Dates in which 03/04 is the third of April.
    DayFirst,
    MonthFirst,
}

impl Corrections {
    pub fn of_sheet(&self, name: &str) -> Self {
        Self { sheets: BTreeMap::new(), ..self.sheets.get(name).unwrap_or(self).clone() }
    }

    pub(crate) fn notation(&self) -> Option<Notation> {
        self.decimal_mark.map(|mark| match mark {
            DecimalMark::Point => Notation::DecimalPoint,
            DecimalMark::Comma => Notation::DecimalComma,
        })
    }
}
