//! Marks on two axes, as bars, lines, dots or bins.

use serde::{Deserialize, Serialize};

use crate::Placed;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// Whether bars lie or stand. None leaves it to the layout.
    pub flat: Option<bool>,
    pub stacked: bool,
    pub x: Axis,
    /// The axis of values, whichever way it runs.
    pub y: Axis,
    pub legend: Option<String>,
    /// At least one. With an empty name, it gets no key.
    pub series: Vec<Series>,
    pub panels: Vec<Panel>,
}

/// Categories, or scales to choose from. All panels share it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub title: Option<String>,
    pub categories: Vec<String>,
    /// The categories follow one another, so some may go without a label.
    pub ordered: bool,
    /// The densest first.
    pub scales: Vec<Scale>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<Tick>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tick {
    pub value: f64,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub name: String,
    pub note: Option<String>,
    pub image: Option<Placed>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub title: Option<String>,
    /// A line's are sorted by series and then by `x`.
    pub marks: Vec<Mark>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Its number among all the plot's marks.
    pub row: usize,
    pub series: usize,
    /// A place on the scale, or a category's number.
    pub x: f64,
    /// A bin's upper edge.
    pub x2: Option<f64>,
    /// None is a gap in a line.
    pub y: Option<f64>,
    /// Where a stacked bar starts.
    pub base: f64,
    /// Its value in words, printed where there is room.
    pub text: Option<String>,
    /// A dot's name.
    pub label: Option<String>,
}
