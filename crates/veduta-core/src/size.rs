//! A picture's size: in pixels, and on paper where it is to be printed.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const SIDES: std::ops::RangeInclusive<u32> = 32..=8192;
const DOTS_PER_INCH: f64 = 300.0;
const INCH: f64 = 25_400.0;
/// The most that PDF allows.
const LONGEST_PAPER: f64 = 200.0 * INCH;

const NAMED: [(&str, &str); 15] = [
    ("a0", "841x1189mm"),
    ("a1", "594x841mm"),
    ("a2", "420x594mm"),
    ("a3", "297x420mm"),
    ("a4", "210x297mm"),
    ("a5", "148x210mm"),
    ("a6", "105x148mm"),
    ("letter", "8.5x11in"),
    ("usletter", "8.5x11in"),
    ("legal", "8.5x14in"),
    ("tabloid", "11x17in"),
    ("slide", "1920x1080"),
    ("square", "1080x1080"),
    ("post", "1080x1350"),
    ("story", "1080x1920"),
];
/// In micrometres, and nothing for pixels.
const UNITS: [(&str, f64); 11] = [
    ("", 0.0),
    ("px", 0.0),
    ("pixels", 0.0),
    ("mm", 1e3),
    ("毫米", 1e3),
    ("cm", 1e4),
    ("厘米", 1e4),
    ("in", INCH),
    ("inch", INCH),
    ("inches", INCH),
    ("英寸", INCH),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
    /// Its sides on paper, in micrometres.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paper: Option<[u32; 2]>,
}

impl Size {
    pub const DEFAULT: Self = Self::new(1536, 1024);

    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height, paper: None }
    }

    pub fn pair(self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// With its longer side across, or else down.
    pub fn turned(self, is_landscape: bool) -> Self {
        let other = Self { width: self.height, height: self.width, paper: self.paper.map(|[a, b]| [b, a]) };
        if (self.width > self.height) == is_landscape { self } else { other }
    }

    /// Pixels to the inch, on paper.
    pub fn resolution(self) -> Option<f64> {
        self.inches().map(|[across, _]| f64::from(self.width) / across)
    }

    pub fn inches(self) -> Option<[f64; 2]> {
        self.paper.map(|sides| sides.map(|side| f64::from(side) / INCH))
    }

    /// At 300 dots an inch, or as many as the longest side allows.
    fn on_paper(sides: [f64; 2]) -> Self {
        let density = (DOTS_PER_INCH / INCH).min(f64::from(*SIDES.end()) / sides[0].max(sides[1]));
        let [width, height] = sides.map(|side| (side * density).round() as u32);
        Self { width, height, paper: Some(sides.map(|side| side.round() as u32)) }
    }

    fn measured(text: &str) -> Option<Self> {
        let side = |side: &str| {
            let (number, unit) = side.split_at(side.find(char::is_alphabetic).unwrap_or(side.len()));
            Some((number.parse::<f64>().ok()?, UNITS.iter().find(|(name, _)| *name == unit)?.1))
        };
        let (across, down) = text.split_once(['x', '×', '*'])?;
        match (side(across)?, side(down)?) {
            ((width, 0.0), (height, 0.0)) => (width.fract() == 0.0 && height.fract() == 0.0)
                .then_some(Self::new(width as u32, height as u32)),
            ((width, own), (height, unit)) => {
                Some([width * if own > 0.0 { own } else { unit }, height * unit])
                    .filter(|sides| sides.iter().all(|side| (1.0..=LONGEST_PAPER).contains(side)))
                    .map(Self::on_paper)
            }
        }
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = text.to_lowercase().replace([' ', '_'], "").replace("pxx", "x").replace(',', ".");
        let (plain, is_landscape) = [("landscape", true), ("portrait", false)]
            .into_iter()
            .find_map(|(way, is_landscape)| {
                Some((plain.strip_suffix(way)?.trim_end_matches('-'), Some(is_landscape)))
            })
            .unwrap_or((&plain, None));
        let measures = NAMED.iter().find(|(name, _)| *name == plain).map_or(plain, |(_, measures)| measures);
        let size = Self::measured(measures).ok_or_else(|| {
            format!("`{text}` is not a size; write pixels such as 1536x1024, a paper such as A4, A3-landscape or Letter, or up to 5 m such as 50x70cm or 8x10in")
        })?;
        if !SIDES.contains(&size.width) || !SIDES.contains(&size.height) {
            return Err(format!("each side must be {} to {} pixels, not {text}", SIDES.start(), SIDES.end()));
        }
        Ok(is_landscape.map_or(size, |is_landscape| size.turned(is_landscape)))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
