//! How unlike two images of the same words are, whatever the spaces between their letters.

use crate::fonts::Outlines;
use crate::plane::Plane;

const MARGIN: i32 = 1;
/// The cost of matching one column with two.
const STRETCH: f32 = 0.012;

/// Words at a set height, as the columns that hold ink.
pub struct Specimen {
    height: f32,
    columns: Vec<Vec<f32>>,
}

impl Specimen {
    fn new(coverage: &Plane, height: f32) -> Option<Self> {
        let (peaks, soft) = (coverage.peaks(true), coverage.softened());
        let inked = (0..soft.width).filter(|x| peaks[*x as usize] > 0.3);
        let columns: Vec<Vec<f32>> =
            inked.map(|x| (0..soft.height).map(|y| soft.at(x, y)).collect()).collect();
        (!columns.is_empty()).then_some(Self { height, columns })
    }

    /// At most `most` pixels high.
    pub fn of_ink(coverage: &Plane, most: f32) -> Option<Self> {
        let (top, bottom) = coverage.extent(false)?;
        let height = (bottom - top).clamp(4.0, most).round();
        let scale = height / (bottom - top).max(0.5);
        let corner = (0.0, top - MARGIN as f32 / scale);
        Self::new(
            &coverage.scaled(
                corner,
                scale,
                (coverage.width as f32 * scale).ceil() as i32,
                height as i32 + 2 * MARGIN,
            ),
            height,
        )
    }

    /// The same words in a font, to hold against this.
    pub fn like(&self, outlines: &Outlines) -> Option<Self> {
        Self::new(&outlines.at_height(self.height, MARGIN)?, self.height)
    }

    /// Near 0.01 for the same font, and over 0.06 for other words.
    pub fn distance(&self, other: &Self) -> f32 {
        let (ours, theirs) = (self.columns.len(), other.columns.len());
        let band = (0.7 * self.height) as usize + theirs.div_ceil(ours) + 2;
        let mut before = vec![f32::INFINITY; theirs + 1];
        before[0] = 0.0;
        for (at, column) in self.columns.iter().enumerate() {
            let (mut costs, middle) = (vec![f32::INFINITY; theirs + 1], at * theirs / ours);
            for to in middle.saturating_sub(band)..theirs.min(middle + band) {
                let squares = column.iter().zip(&other.columns[to]).map(|(a, b)| (a - b) * (a - b));
                let own = squares.sum::<f32>() / column.len() as f32;
                costs[to + 1] = (before[to] + 2.0 * own).min(before[to + 1].min(costs[to]) + own + STRETCH);
            }
            before = costs;
        }
        let width = (ours as f32 / theirs as f32).ln();
        before[theirs] / (ours + theirs) as f32 + 0.05 * width * width
    }

    pub fn distance_to(&self, outlines: &Outlines) -> f32 {
        self.like(outlines).map_or(f32::INFINITY, |other| self.distance(&other))
    }
}
