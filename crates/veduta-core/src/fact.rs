//! A value that has passed the gate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::quantity::Quantity;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The quote stands in a passage or in the request.
    #[default]
    Quoted,
    /// A model read it off a picture.
    ModelRead,
    /// The harness computed it from `inputs`.
    Computed,
    /// A cell of a query's result.
    Queried,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fact {
    pub subject: String,
    pub label: String,
    /// As its source writes it.
    pub value: String,
    /// The id of the evidence, or "formula".
    pub source: String,
    /// The span of the source that gives the value, or the formula with its values.
    pub quote: String,
    /// The line or clause around the quote.
    pub context: String,
    /// Where the evidence came from.
    pub location: String,
    pub basis: Basis,
    /// The source's own heading, key or column.
    pub source_label: String,
    /// Small print that the picture must show: the source's label where it differs, a date, a hedge.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What the picture prints in place of `value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display: Option<String>,
    /// `display` is the policy's own wording, such as a translation.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub policy_wording: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Quantity>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Fact>,
}

impl Fact {
    pub fn shown(&self) -> &str {
        self.display.as_deref().unwrap_or(&self.value)
    }

    /// The facts that cite evidence: this one, or the inputs that it was computed from.
    pub fn cited(&self) -> &[Fact] {
        if self.basis == Basis::Computed { &self.inputs } else { std::slice::from_ref(self) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Missing {
    pub subject: String,
    pub label: String,
}
