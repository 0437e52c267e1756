//! How unlike two images of the same words are, whatever the spaces between their letters.

use tiny_skia::Transform;

use crate::fonts::Outlines;
use crate::plane::Plane;

/// The cost of matching one column with two.
const STRETCH: f32 = 0.012;
/// What a difference counts for: in width, in the thickness of strokes, and in their directions.
const WEIGHTS: [f32; 3] = [0.04, 0.08, 0.04];
const DIRECTIONS: usize = 12;

/// Words with a body of a set height, as the columns that hold ink.
pub struct Specimen {
    body: f32,
    columns: Vec<Vec<f32>>,
    thickness: f32,
    /// How much of its edges runs each way, which tells slant, serifs and round from square.
    directions: [f32; DIRECTIONS],
}

/// The room above and below a body, for accents and tails.
fn margin(body: f32) -> i32 {
    (0.4 * body).ceil() as i32
}

impl Specimen {
    fn new(coverage: &Plane, body: f32) -> Option<Self> {
        let (peaks, soft) = (coverage.peaks(true), coverage.softened());
        let inked = (0..soft.width).filter(|x| peaks[*x as usize] > 0.3);
        let columns: Vec<Vec<f32>> =
            inked.map(|x| (0..soft.height).map(|y| soft.at(x, y)).collect()).collect();
        let mut directions = [0.0; DIRECTIONS];
        for (y, x) in itertools::iproduct!(0..soft.height, 0..soft.width) {
            let (across, down) =
                (soft.at(x + 1, y) - soft.at(x - 1, y), soft.at(x, y + 1) - soft.at(x, y - 1));
            let length = (across * across + down * down).sqrt();
            if length > 0.05 {
                // It grows with the angle as far as a half turn, and costs no arctangent.
                let turn =
                    (1.0 - across * down.signum() / (across.abs() + down.abs())) / 2.0 * DIRECTIONS as f32;
                directions[turn as usize % DIRECTIONS] += length * (1.0 - turn.fract());
                directions[(turn as usize + 1) % DIRECTIONS] += length * turn.fract();
            }
        }
        let edges = directions.iter().sum::<f32>().max(0.1);
        (!columns.is_empty()).then(|| Self {
            body,
            columns,
            thickness: soft.sum() / edges,
            directions: directions.map(|own| own / edges),
        })
    }

    /// With a body of at most `most` pixels.
    pub fn of_ink(coverage: &Plane, most: f32) -> Option<Self> {
        let (top, bottom) = coverage.body()?;
        let body = (bottom - top).clamp(3.0, most);
        let scale = body / (bottom - top).max(0.5);
        let size = ((coverage.width as f32 * scale).ceil() as i32 + 2, body as i32 + 2 * margin(body));
        Self::new(
            &coverage.scaled((-1.0 / scale, top - margin(body) as f32 / scale), scale, size.0, size.1),
            body,
        )
    }

    fn like(&self, outlines: &Outlines) -> Option<Self> {
        let ([left, _, right, _], (top, bottom)) = outlines.bounds().zip(outlines.body())?;
        let scale = self.body / (bottom - top).max(0.05);
        let to = Transform::from_translate(-left, -top)
            .post_scale(scale, scale)
            .post_translate(2.0, margin(self.body) as f32);
        Self::new(
            &outlines.drawn(to, ((right - left) * scale) as i32 + 5, self.columns[0].len() as i32),
            self.body,
        )
    }

    fn distance(&self, other: &Self) -> f32 {
        let (ours, theirs) = (self.columns.len(), other.columns.len());
        let band = self.body as usize + theirs.div_ceil(ours) + 2;
        let (mut before, mut costs) = (vec![f32::INFINITY; theirs + 1], vec![0.0; theirs + 1]);
        before[0] = 0.0;
        for (at, column) in self.columns.iter().enumerate() {
            let middle = at * theirs / ours;
            costs.fill(f32::INFINITY);
            for to in middle.saturating_sub(band)..theirs.min(middle + band) {
                let squares = column.iter().zip(&other.columns[to]).map(|(a, b)| (a - b) * (a - b));
                let own = squares.sum::<f32>() / (1.3 * self.body);
                costs[to + 1] = (before[to] + 2.0 * own).min(before[to + 1].min(costs[to]) + own + STRETCH);
            }
            std::mem::swap(&mut before, &mut costs);
        }
        let turned = self.directions.iter().zip(other.directions).map(|(a, b)| (a - b).abs()).sum();
        let apart = [
            (ours as f32 / theirs as f32).ln().powi(2),
            (self.thickness / other.thickness).ln().powi(2),
            turned,
        ];
        before[theirs] / (ours + theirs) as f32
            + apart.iter().zip(WEIGHTS).map(|(own, weight)| own * weight).sum::<f32>()
    }

    /// To the same words in a font: near 0.01 for their own, and over 0.07 for other words.
    pub fn distance_to(&self, outlines: &Outlines) -> f32 {
        self.like(outlines).map_or(f32::INFINITY, |other| self.distance(&other))
    }

    /// Whether its strokes are as thick as another's, and its letters about as large.
    pub fn is_as_bold_as(&self, other: &Self) -> bool {
        (self.thickness / other.thickness).ln().abs() < 0.16 && (self.body / other.body).ln().abs() < 0.45
    }
}
