//! What the layouts read, as `sheet.json`, with what the worker adds: size, look, script and tiles.

use serde::{Deserialize, Serialize};
use veduta_core::action::Variant;

use crate::graph::Graph;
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
    /// Where the page stands on that, as fractions: x, y, width and height. Without it, the layout places itself.
    pub panel: Option<[f64; 4]>,
    /// A sheet for each block of a board.
    pub blocks: Vec<Sheet>,
    pub options: Vec<Variant>,
    /// The items that stand out.
    pub lit: Vec<usize>,
    /// The picture of a picture block, or the drawing that labels point into.
    pub image: Option<Placed>,
    /// That picture may be cut to fill its room.
    pub fills: bool,
    pub graph: Option<Graph>,
    pub qr: Option<Qr>,
    /// The heading over a table's subjects.
    pub corner: Option<String>,
    pub columns: Vec<Column>,
    pub items: Vec<Entry>,
    /// The column that a ranking's bars or a timeline's dates come from, or that holds a number's change.
    pub measure: Option<usize>,
    pub groups: Option<Groups>,
    /// Marks on axes, in place of `items`.
    pub plot: Option<Plot>,
    pub notes: Vec<String>,
    pub sources: Vec<String>,
    pub words: Words,
}

impl Sheet {
    /// Itself, or its blocks where it has any.
    pub fn parts(&self) -> &[Self] {
        if self.blocks.is_empty() { std::slice::from_ref(self) } else { &self.blocks }
    }

    pub fn is_right_to_left(&self) -> bool {
        crate::script::of(self).is_rtl
    }
}

/// A brand's colours as `#rrggbb`, its font families and its logo. What it leaves out is the theme's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    pub colors: Vec<String>,
    pub background: Option<String>,
    pub title_color: Option<String>,
    pub text_color: Option<String>,
    pub font: Option<String>,
    pub title_font: Option<String>,
    /// Those of the job's files that are fonts.
    pub font_files: Vec<String>,
    pub logo: Option<Placed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Qr {
    /// In modules.
    side: i32,
    /// Dark stretches: x, y and length.
    runs: Vec<[i32; 3]>,
}

impl Qr {
    pub fn of(text: &str) -> Result<Self, String> {
        let code = qrcodegen::QrCode::encode_text(text, qrcodegen::QrCodeEcc::Medium)
            .map_err(|_| "that is too long for a QR code; shorten it".to_owned())?;
        let mut runs = Vec::<[i32; 3]>::new();
        for (y, x) in
            itertools::iproduct!(0..code.size(), 0..code.size()).filter(|(y, x)| code.get_module(*x, *y))
        {
            match runs.last_mut() {
                Some([left, row, length]) if *row == y && *left + *length == x => *length += 1,
                _ => runs.push([x, y, 1]),
            }
        }
        Ok(Self { side: code.size(), runs })
    }
}

/// One of the job's files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Placed {
    pub path: String,
    pub width: u32,
    pub height: u32,
    /// It has a shape of its own, so it gets no edge.
    pub cutout: bool,
    /// The diameter of its round body, as a share of its width.
    #[serde(default)]
    pub disc: Option<f64>,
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
    /// What no bubble may cover: left, top, right and bottom, as fractions of its picture.
    pub faces: Vec<[f64; 4]>,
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
