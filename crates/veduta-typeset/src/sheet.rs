//! What the layouts read, as `sheet.json`, with the job's size and language added.

use serde::Serialize;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Sheet {
    pub layout: &'static str,
    pub theme: &'static str,
    pub title: String,
    pub subtitle: Option<String>,
    /// A painting, already cut to the page.
    pub background: Option<Placed>,
    pub columns: Vec<Column>,
    pub items: Vec<Entry>,
    /// The column that a ranking's bars or a timeline's dates come from.
    pub measure: Option<usize>,
    /// A chart's y axis, lowest first.
    pub ticks: Vec<Tick>,
    pub notes: Vec<String>,
    pub sources: Vec<String>,
    pub words: Words,
}

/// One of the job's files.
#[derive(Debug, Clone, Serialize)]
pub struct Placed {
    pub path: String,
    pub width: u32,
    pub height: u32,
    /// It has a shape of its own, so it gets no edge.
    pub cutout: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Column {
    pub label: String,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Entry {
    pub subject: String,
    pub note: Option<String>,
    pub image: Option<Placed>,
    /// One for each column; none where the value is missing.
    pub cells: Vec<Option<Cell>>,
    pub caption: Option<String>,
    pub speech: Vec<Speech>,
    pub at: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Cell {
    pub text: String,
    pub note: Option<String>,
    pub number: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Speech {
    pub text: String,
    pub at: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Tick {
    pub value: f64,
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Words {
    pub missing: &'static str,
    pub sources: &'static str,
}
