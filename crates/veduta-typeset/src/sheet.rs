//! What the layouts read, as `sheet.json`, with the job's size and language added.

use serde::{Deserialize, Serialize};

use crate::plot::Plot;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sheet {
    pub layout: String,
    pub theme: String,
    pub title: String,
    pub subtitle: Option<String>,
    /// A painting, already cut to the page.
    pub background: Option<Placed>,
    /// The heading over a table's subjects.
    pub corner: Option<String>,
    pub columns: Vec<Column>,
    pub items: Vec<Entry>,
    /// The column that a ranking's bars or a timeline's dates come from.
    pub measure: Option<usize>,
    pub groups: Option<Groups>,
    /// Marks on axes, in place of `items`.
    pub plot: Option<Plot>,
    pub notes: Vec<String>,
    pub sources: Vec<String>,
    pub words: Words,
}

/// One of the job's files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    pub path: String,
    pub width: u32,
    pub height: u32,
    /// It has a shape of its own, so it gets no edge.
    pub cutout: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Column {
    pub label: String,
    pub note: Option<String>,
    /// A table sets it flush right.
    pub numeric: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub subject: String,
    pub note: Option<String>,
    pub image: Option<Placed>,
    /// One for each column; none where the value is missing.
    pub cells: Vec<Option<Cell>>,
    pub caption: Option<String>,
    pub speech: Vec<Speech>,
    pub at: Option<[f64; 2]>,
    /// Its places in [`Groups`].
    pub series: Option<usize>,
    pub panel: Option<usize>,
}

/// A table's colours and sections.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Groups {
    pub legend: Option<String>,
    pub series: Vec<String>,
    pub panels: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub text: String,
    pub note: Option<String>,
    pub number: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Speech {
    pub text: String,
    pub at: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub missing: String,
    pub sources: String,
}
