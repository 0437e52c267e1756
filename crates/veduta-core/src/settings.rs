//! What the user asked for, fixed when an episode starts.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::brand::Brand;
use crate::evidence::Blob;
pub use crate::size::Size;

pub const MAX_REQUEST_CHARS: usize = 20_000;
pub const MAX_PICTURES: usize = 24;
pub const MAX_SIZES: usize = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The harness checks, composites, budgets repairs and delivers the best draft.
    #[default]
    Assisted,
    /// The papers' setting: the policy sees previews and does all of that itself.
    Bare,
}

/// A file that a picture is delivered as. It always has a PNG, and a typeset one a PDF.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Png,
    #[serde(alias = "jpeg")]
    Jpg,
    Pdf,
    Svg,
    #[serde(alias = "powerpoint", alias = "ppt")]
    Pptx,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        serde_json::from_value(name.trim().trim_start_matches('.').to_lowercase().into())
            .map_err(|_| format!("Veduta writes png, jpg, pdf, svg and pptx, and no {name}"))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Caps {
    pub turns: usize,
    pub paints: usize,
    /// In US dollars.
    pub cost: f64,
}

impl Default for Caps {
    fn default() -> Self {
        Self { turns: 40, paints: 16, cost: 5.0 }
    }
}

impl Caps {
    pub fn with(self, turns: Option<usize>, paints: Option<usize>, cost: Option<f64>) -> Self {
        Self {
            turns: turns.unwrap_or(self.turns),
            paints: paints.unwrap_or(self.paints),
            cost: cost.unwrap_or(self.cost),
        }
    }
}

/// A rectangle in pixels: x, y, width, height.
pub type Region = [u32; 4];

/// The part of the first input picture that an edit may change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The policy or the vision model finds it.
    Open,
    Region(Region),
    /// A grey PNG of the input's size, white where it may change.
    Mask(Blob),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub mode: Mode,
    pub size: Option<Size>,
    /// Each delivered picture is laid out again at each of these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub more_sizes: Vec<Size>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formats: Vec<Format>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brand: Option<Box<Brand>>,
    pub count: Option<usize>,
    pub caps: Caps,
    pub theme: Option<crate::action::Theme>,
    /// Set when the run edits its first input picture.
    pub edit: Option<Scope>,
    /// Wait for the user before the first painting.
    pub review: bool,
    pub seed: u64,
    /// For experiments: this many repairs of every picture, in place of the adaptive budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repairs: Option<usize>,
    /// For experiments: tools that the policy goes without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
    /// For experiments: the policy is shown no picture.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_pictures: bool,
    /// What the request's own words require.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub brief: Vec<crate::brief::Requirement>,
    pub has_vision: bool,
    pub has_painter: bool,
    /// The painter takes pictures, so it can repair one.
    pub painter_edits: bool,
}

impl Settings {
    pub fn page(&self) -> Size {
        self.size.unwrap_or(Size::DEFAULT)
    }
}
