//! Reading a laid-out page back against its sheet: every row once, to scale, with its own label.
//!
//! A layout tags what stands for each value. The names are listed in `layouts/marks.typ`.

mod diagrams;
mod fills;
mod items;
mod plots;

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Fault, FaultKind, Sheet};

const REPORTED: usize = 3;
/// Layouts put edges on whole pixels.
const SLACK: f64 = 1.6;

/// Left, top, right and bottom, in pixels.
pub type Bounds = [f64; 4];

/// What was drawn inside one tag.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    pub name: String,
    /// Which block of the page it is in.
    pub block: usize,
    pub text: String,
    pub ink: Option<Bounds>,
    pub type_size: f64,
    /// Its rectangles and dots.
    pub shapes: Vec<Bounds>,
    /// What those cover, where they have straight sides.
    pub area: f64,
    /// The corners of its lines.
    pub points: Vec<[f64; 2]>,
    /// Of its first shape, or else of its text.
    pub colour: Option<[u8; 3]>,
}

pub fn hull(a: Bounds, b: Bounds) -> Bounds {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
}

/// Across for 0, and down for 1.
fn middle(bounds: Bounds, way: usize) -> f64 {
    bounds[way].midpoint(bounds[way + 2])
}

/// How far a point lies outside a box.
fn distance([x, y]: [f64; 2], [left, top, right, bottom]: Bounds) -> f64 {
    (left - x).max(x - right).max(top - y).max(y - bottom).max(0.0)
}

/// Without what typesetting may change: spaces, case, and the order of right-to-left words.
fn essence(text: &str) -> String {
    let kept = text.chars().filter(|c| {
        !c.is_whitespace()
            && !c.is_control()
            && !veduta_core::bidi::is_control(*c)
            && !"\u{ad}\u{200b}\u{200c}\u{200d}\u{2060}\u{fe0f}\u{feff}".contains(*c)
    });
    let capitals = kept.flat_map(char::to_uppercase);
    if text.contains(|c| ('\u{590}'..='\u{8ff}').contains(&c)) {
        capitals.sorted().collect()
    } else {
        capitals.collect()
    }
}

impl Tag {
    fn reads(&self, text: &str) -> bool {
        // A verse sets its syllables over their characters, without the stops between them.
        let letters = |text: &str| essence(text).replace(|c: char| !c.is_alphabetic(), "");
        let is_wording =
            !text.contains(char::is_numeric) && text.chars().filter(|c| c.is_alphabetic()).count() > 8;
        essence(&self.text) == essence(text) || is_wording && letters(&self.text) == letters(text)
    }

    pub fn hull(&self) -> Option<Bounds> {
        self.shapes.iter().copied().chain(self.ink).reduce(hull)
    }
}

struct Reader<'a> {
    tags: &'a [&'a Tag],
    unread: HashMap<&'a str, Vec<&'a Tag>>,
    faults: Vec<Fault>,
}

impl<'a> Reader<'a> {
    fn report(&mut self, kind: FaultKind, detail: String) {
        if self.faults.iter().filter(|fault| fault.kind == kind).count() < REPORTED {
            self.faults.push(Fault { kind, detail });
        }
    }

    /// A tag that may be absent.
    fn take(&mut self, name: &str, what: &str) -> Option<&'a Tag> {
        let found = self.unread.remove(name)?;
        if found.len() > 1 {
            self.report(FaultKind::Undrawn, format!("{what} is drawn {} times", found.len()));
        }
        found.first().copied()
    }

    fn need(&mut self, name: &str, what: &str) -> Option<&'a Tag> {
        let found = self.take(name, what);
        if found.is_none() {
            self.report(FaultKind::Undrawn, format!("{what} is not drawn"));
        }
        found
    }

    /// A tag that must be there, with this text.
    fn need_text(&mut self, name: &str, text: &str) -> Option<&'a Tag> {
        self.need(name, &format!("\"{text}\"")).inspect(|tag| self.expect_text(tag, text))
    }

    fn expect_text(&mut self, tag: &Tag, text: &str) {
        if !tag.reads(text) {
            self.report(
                FaultKind::Mislabelled,
                format!("\"{}\" stands where \"{text}\" belongs", tag.text.trim()),
            );
        }
    }
}

/// Whether a block has anything to read back.
fn has_marks(sheet: &Sheet) -> bool {
    sheet.plot.is_some()
        || sheet.items.iter().any(|item| item.cells.iter().any(Option::is_some))
        || ["table", "steps", "flow", "labels", "qr", "text"].contains(&sheet.layout.as_str())
}

pub fn apply_to(sheet: &Sheet) -> bool {
    sheet.parts().iter().any(has_marks)
}

fn check_block(sheet: &Sheet, tags: &[&Tag]) -> Vec<Fault> {
    let unread = tags.iter().copied().into_group_map_by(|tag| tag.name.as_str());
    let mut reader = Reader { tags, unread, faults: Vec::new() };
    match (&sheet.plot, sheet.layout.as_str()) {
        (Some(plot), "pie") => fills::check_pie(&mut reader, plot),
        (Some(plot), "heatmap") => fills::check_heatmap(&mut reader, plot),
        (Some(plot), "map") => fills::check_map(&mut reader, plot),
        (Some(plot), layout) => plots::check(&mut reader, layout, plot),
        (None, _) => diagrams::check(&mut reader, sheet),
    }
    let is_mark = |name: &&str| {
        ["bar:", "line:", "dots:", "value:", "subject:", "fill:", "edge:", "leader:", "disc:"]
            .iter()
            .any(|kind| name.starts_with(kind))
    };
    if let Some(stray) = reader.unread.keys().copied().filter(is_mark).min() {
        reader.report(FaultKind::Undrawn, format!("the mark {stray} stands for no row"));
    }
    reader.faults
}

pub fn check(sheet: &Sheet, tags: &[Tag]) -> Vec<Fault> {
    let blocks = sheet.parts().iter().enumerate().filter(|(_, block)| has_marks(block));
    blocks
        .flat_map(|(at, block)| check_block(block, &tags.iter().filter(|tag| tag.block == at).collect_vec()))
        .collect()
}

/// The marks of plots whose values are printed, each after its block.
pub fn valued(tags: &[Tag]) -> impl Iterator<Item = (usize, usize)> {
    tags.iter().filter_map(|tag| Some((tag.block, tag.name.strip_prefix("value:")?.parse().ok()?)))
}
